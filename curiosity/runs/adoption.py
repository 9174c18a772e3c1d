"""Keep an arm's stale runs after an edit that, retrained on one seed, changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from curiosity.runs.request import KeyedArm, Run, RunRequest
from curiosity.runs.store import Stored
from curiosity.runs.tally import Tally
from curiosity.text import count
from curiosity.workers.returned import results_digest


class Adoption:
    """Stale runs that had one key and read the same things, so that one can speak for all."""

    def __init__(self, keyed: KeyedArm, stale: dict[int, Stored], tally: Tally) -> None:
        self._keyed, self._stale, self._tally = keyed, stale, tally
        self._digests = {seed: results_digest(results) for seed, (_, results) in stale.items()}
        # Results that two seeds share, such as "solved", could come out alike by chance.
        shared = Counter(self._digests.values())
        self._telling = [seed for seed in sorted(stale) if shared[self._digests[seed]] == 1]

    def _retrained(self) -> dict[int, Run]:
        runs = (self._tally.load(RunRequest(self._keyed, seed)) for seed in sorted(self._stale))
        return {run.seed: run for run in runs if run and not run.adopted}

    def witness(self, wanted: Iterable[int]) -> RunRequest | None:
        """The run to train, unless an earlier job has trained one."""
        if not self._telling or self._retrained().keys() & self._telling:
            return None
        seed = min(set(self._telling).intersection(wanted) or self._telling)
        return RunRequest(self._keyed, seed)

    def conclude(self) -> str:
        """Adopt the runs if that is justified, and say what was done."""
        label, retrained = self._keyed.arm.label, self._retrained()
        differing = [
            seed
            for seed, run in retrained.items()
            if results_digest(run.results) != self._digests[seed]
        ]
        witness = next((retrained[seed] for seed in self._telling if seed in retrained), None)
        if differing:
            return f"{label}: nothing adopted, as seed {differing[0]} now gives other results."
        if witness is None:
            return f"{label}: nothing adopted, as its results do not tell one seed from another."
        reads = self._keyed.readings[witness.reading].observations
        requests = [RunRequest(self._keyed, seed) for seed in self._stale]
        adopted = sum(
            request.adopt(self._stale[request.seed], reads)
            for request in requests
            if not self._tally.load(request)
        )
        return (
            f"{label}: adopted {count(adopted, 'stale run')}, as seed {witness.seed} was trained "
            "again and gave identical results."
        )


def adoptions(keyed: KeyedArm, missing: set[int], tally: Tally) -> list[Adoption]:
    """One for each state of the code in which a missing seed was last trained."""
    states: dict[tuple[str, str], dict[int, Stored]] = defaultdict(dict)
    latest: dict[int, tuple[str, str]] = {}
    for header, results in keyed.store.runs_of(keyed.arm.id):
        if "reading" in header:  # format 1 cannot tell which of its runs had the same code
            state = header["fingerprint"], header["reading"]
            states[state][header["seed"]] = header, results
            latest.setdefault(header["seed"], state)
    wanted = dict.fromkeys(state for seed, state in latest.items() if seed in missing)
    return [Adoption(keyed, states[state], tally) for state in wanted if len(states[state]) > 1]
