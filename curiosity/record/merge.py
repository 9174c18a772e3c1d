"""Make one record from the records of several jobs, losing no verdict."""

from collections.abc import Iterable, Mapping, Sequence

from curiosity.errors import RecordError
from curiosity.record.queries import differing, has_alarm, is_judged
from curiosity.record.schema import ArmRecord, Claim, LaterAttempt, Record, Series


def merge(records: Sequence[Record]) -> Record:
    """A later record's claim replaces an earlier one's, unless it reached no verdict."""
    modes = sorted({record["mode"] for record in records})
    if len(modes) > 1:
        raise RecordError(f"cannot merge reports of different kinds: {' and '.join(modes)}")
    claims: dict[str, Claim] = {}
    merged = records[-1].copy()
    merged["arms"], merged["jobs"] = {}, {}
    for record in records:
        merged["jobs"].update(record["jobs"])
        add_arms(merged["arms"], record["arms"])
        for claim in record["claims"]:
            claims[claim["id"]] = _better(claims.get(claim["id"]), claim)
    if merged["baseline"]:  # a shard's problem is the whole night's
        baselines = [record["baseline"] for record in records if record["baseline"]]
        if problems := [problem for each in baselines for problem in each.get("problems", [])]:
            merged["baseline"] = merged["baseline"] | {"problems": [*dict.fromkeys(problems)]}
    return with_claims(merged, claims.values())


def with_claims(record: Record, claims: Iterable[Claim]) -> Record:
    """The record with just these claims, in order, and just the arms and jobs that they use."""
    kept = record.copy()
    kept["claims"] = sorted(
        claims, key=lambda claim: (claim["path"][0], claim["order"], claim["id"])
    )
    arms = {key for claim in kept["claims"] for key in claim["arms"]}
    jobs = {claim["job"] for claim in kept["claims"]}
    jobs |= {claim["later_attempt"]["job"] for claim in kept["claims"] if "later_attempt" in claim}
    kept["arms"] = {key: arm for key, arm in record["arms"].items() if key in arms}
    kept["jobs"] = {key: job for key, job in record["jobs"].items() if key in jobs}
    return kept


def add_arms(arms: dict[str, ArmRecord], more: Mapping[str, ArmRecord]) -> None:
    """Add `more` to `arms`. Entries with one key come from the same code, so their seeds pool."""
    for key, arm in more.items():
        if key not in arms:
            arms[key] = arm
            continue
        known, pooled = arms[key], arm.copy()
        pooled["runs"] = known["runs"] | arm["runs"]
        pooled["digests"] = known["digests"] | arm["digests"]
        if adopted := {*known.get("adopted", ()), *arm.get("adopted", ())}:
            pooled["adopted"] = sorted(adopted)
        pooled["metrics"] = known["metrics"] | {
            metric: pool_series(known["metrics"].get(metric), series)
            for metric, series in arm["metrics"].items()
        }
        arms[key] = pooled


def pool_series(known: Series | None, more: Series) -> Series:
    if known is None:
        return more
    values = dict(
        zip(known["seeds"] + more["seeds"], known["values"] + more["values"], strict=True)
    )
    return Series(name=more["name"], seeds=list(values), values=list(values.values()))


def _better(earlier: Claim | None, later: Claim) -> Claim:
    alarmed = has_alarm(later) or differing(later)
    if earlier is None or is_judged(later) or alarmed or not is_judged(earlier):
        return later
    kept = earlier.copy()
    kept["later_attempt"] = LaterAttempt(
        verdict=later["verdict"], message=later["message"] or "", job=later["job"]
    )
    return kept
