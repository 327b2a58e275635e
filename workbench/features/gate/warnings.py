"""What a reader should know beside a verdict. None of it could make that verdict wrong."""

from collections.abc import Iterator

from workbench.features.gate.first_round import FirstRound
from workbench.util.formatting import percent


def warnings_on(first_round: FirstRound) -> Iterator[str]:
    yield from _gain_missing_on_holdout(first_round)
    yield from _changes_since_accepted(first_round)
    yield from _servers_not_at_commit(first_round)


def _servers_not_at_commit(first_round: FirstRound) -> Iterator[str]:
    planned = first_round.planned
    if not (planned.options.against and planned.baseline):
        return
    tools = first_round.suite.variants[planned.baseline].mcp_tools
    for url in dict.fromkeys(tool.server.name for tool in tools if tool.server.url):
        yield (
            f"The MCP server at {url} answers both the old and the new variant, so the gate "
            "cannot see a change in that server. To catch one, gate with --accepted."
        )


def _gain_missing_on_holdout(first_round: FirstRound) -> Iterator[str]:
    baseline = first_round.planned.baseline
    candidate = first_round.planned.candidate
    if baseline is None or not first_round.holdout or first_round.unresolved:
        return
    dev_before = first_round.totals_on(baseline, holdout=False).pass_rate
    dev_after = first_round.totals_on(candidate, holdout=False).pass_rate
    holdout_before = first_round.totals_on(baseline, holdout=True).pass_rate
    holdout_after = first_round.totals_on(candidate, holdout=True).pass_rate
    if dev_before is None or dev_after is None or holdout_before is None or holdout_after is None:
        return
    if dev_after > dev_before and holdout_after <= holdout_before and holdout_after < 1:
        yield (
            f"{candidate} gains on dev ({percent(dev_before)} to {percent(dev_after)}) but "
            f"not on the holdout ({percent(holdout_before)} to {percent(holdout_after)}). "
            "It may be overfitted to the dev cases."
        )


def _changes_since_accepted(first_round: FirstRound) -> Iterator[str]:
    since = first_round.since_accepted
    if since is None:
        return
    yield from since.warnings(first_round.named)
    accepted = since.accepted
    if accepted.variant != first_round.planned.candidate:
        return
    if first_round.suite.variants[accepted.variant].version != accepted.prompt:
        yield f"{accepted.variant} has been edited since it was accepted."
    served = first_round.matrix.served(accepted.variant)
    if served and served != accepted.models:
        yield (
            f"The replies came from {', '.join(accepted.models)} when the baseline was accepted, "
            f"and come from {', '.join(served)} now."
        )
