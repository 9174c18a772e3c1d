"""Find what a night or an audit was asked to check, and did not."""

from collections.abc import Collection, Iterator

import pytest
from _pytest.mark.expression import Expression  # pytest has no public way to apply -m to names

from curiosity.plugin.collection import Collected
from curiosity.record.queries import is_judged
from curiosity.record.schema import Claim, Record


def lost_claims(
    config: pytest.Config,
    collected: Collected,
    ran: Collection[str],
    reference: Record,
    tonight: list[Claim],
) -> Iterator[str]:
    """The reference's claims that were selected and made no claim, each with the reason."""
    made = {claim["id"] for claim in tonight}
    covered = {(arm, metric) for claim in tonight for arm, metric in claim.get("confirmed", [])}
    covered |= {
        (comparison["baseline_arm"], comparison["metric_id"])
        for claim in tonight
        for comparison in claim.get("comparisons", [])
    }
    audited = {check["arm"] for claim in tonight for check in claim.get("checks", [])}
    for claim in filter(is_judged, reference["claims"]):
        if claim["id"] in made:
            continue
        if claim["id"] in ran or (collected.is_skipped(claim) and _is_selected(config, claim)):
            yield f"{claim['id']} was skipped, or made no claim"
        elif collected.is_gone(claim) and _is_selected(config, claim):
            numbers = {(read["arm"], read["metric"]) for read in claim["reads"]}
            is_night = any("comparisons" in each for each in tonight)
            if not (numbers <= covered if is_night else {arm for arm, _ in numbers} <= audited):
                yield f"{claim['id']} is gone, and no other claim reads its numbers"


def _is_selected(config: pytest.Config, claim: Claim) -> bool:
    """Whether the command would have chosen the claim, as far as its record can tell."""
    if config.option.keyword or config.option.deselect:
        return False
    file = config.rootpath / claim["path"][0]
    if config.args_source is config.ArgsSource.ARGS and not any(
        file.is_relative_to((config.invocation_params.dir / argument).resolve())
        for argument in config.args
    ):
        return False

    def is_marked(name: str, /, **arguments: object) -> bool:
        return name in claim["markers"]

    markers = config.option.markexpr
    return not markers or Expression.compile(markers).evaluate(is_marked)
