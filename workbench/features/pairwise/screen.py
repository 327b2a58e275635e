"""Judge a pair: the suite's judge picks between two variants' answers, in both orders."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.core.prices import tokens_in, total_cost
from workbench.features.pairwise.comparing import ShippingRule, compare_pair, output_of
from workbench.features.pairwise.tallies import Comparison
from workbench.live.kept import outdated_note
from workbench.live.messages import on_screen
from workbench.live.quotes import answering_cost, judging_cost, price_text
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.results.run import Run
from workbench.results.views import text
from workbench.suite.case_names import title
from workbench.suite.suite import pair_of
from workbench.util.formatting import counted, dollars, interval, p_value, percent
from workbench.util.stats import ALPHA, mcnemar
from workbench.util.values import Json, shorten

_KIND = "pair"
_OUTCOMES = ("win", "tie", "loss", "error")
_MOST_EXAMPLES = 3  # of each outcome
_LONGEST_TEXT = 1500
_USUAL_ANSWER = 200  # tokens


class PairResult(NamedTuple):
    """A comparison that has ended, as the screen keeps it."""

    comparison: Comparison
    view: Json


def plan(session: Session) -> Json:
    """Give the variants to choose from, and why none can be compared."""
    state = session.editing
    obstacle = ""
    if state.suite.judge is None:
        obstacle = "This needs a judge. Set the suite's judge in Graders."
    elif not state.pair:
        obstacle = "This needs two variants. Add one in Prompts, or show another."
    return {"obstacle": obstacle, "variants": list(state.shown.variants), "pair": state.pair}


def price(session: Session, baseline: str, candidate: str) -> str:
    """Price the missing answers, and two calls to the judge for each pair that differs."""
    judge = session.state.suite.judge
    results = session.run._matrix.case_results
    if session.busy or judge is None or baseline not in results or candidate not in results:
        return ""
    missing: Counter[str] = Counter()
    calls = 0
    tokens = 0.0
    for case_id, case in session.run._matrix.cases.items():
        cells = [results[name][case_id].cells[0] for name in (baseline, candidate)]
        unanswered = [cell.variant for cell in cells if cell.reply is None]
        outputs = [output_of(cell) for cell in cells]
        missing.update(unanswered)
        if unanswered or outputs[0] != outputs[1]:
            calls += 2
            tokens += 2 * (tokens_in([case.input, *outputs]) + len(unanswered) * _USUAL_ANSWER)
    costs = [answering_cost(session, name, count) for name, count in missing.items()]
    costs.append(judging_cost(judge, calls=calls, tokens=tokens))
    return price_text(calls + missing.total(), total_cost(costs))


def pair(session: Session) -> Json | None:
    if session.activity == _KIND:
        headline = "The judge is comparing the answers, in both orders."
        return {"headline": headline, "is_under_way": True, "details": [], "outcomes": []}
    if _KIND not in session.results:
        return None
    result: PairResult = session.results[_KIND].value
    return result.view | {"outdated": outdated_note(session, _KIND, "comparison")}


def cases_with(session: Session, outcome: str) -> list[str]:
    result: PairResult = session.results[_KIND].value
    return [each["case_id"] for each in result.comparison.cases if each["outcome"] == outcome]


def start(session: Session, baseline: str, candidate: str, criteria: str = "") -> None:
    if session.activity == _KIND:
        return
    session.check_ready()
    if obstacle := plan(session)["obstacle"]:
        raise InputError(obstacle)
    suite = session.state.shown
    names = pair_of(suite, baseline, candidate)
    work = partial(compare_pair, suite, names, ShippingRule(criteria=criteria.strip() or None))
    session.call(work, partial(_keep, session, criteria.strip()), fills=True, activity=_KIND)


def _keep(session: Session, criteria: str, found: Comparison) -> None:
    run = session.run
    details = [
        criteria and f"The judge was asked: {criteria}",
        *_statistics(found),
        f"{counted(found.calls, 'call')}, cost {dollars(found.cost)}.",
        session.state.left_out,
        *found.warnings,
    ]
    view = {
        "headline": on_screen(_headline(found), run.suite),
        "is_under_way": False,
        "tone": "warning" if found.errors else None,
        "baseline": found.baseline,
        "candidate": found.candidate,
        "details": [on_screen(line, run.suite) for line in details if line],
        "outcomes": [_outcome(run, found, outcome) for outcome in _OUTCOMES],
    }
    session.keep_result(_KIND, [found.baseline, found.candidate], PairResult(found, view))


def _headline(found: Comparison) -> str:
    counts = f"wins {found.wins:,}, ties {found.ties:,} and loses {found.losses:,}"
    tally = f"{found.candidate} {counts} against {found.baseline}."
    if found.errors:
        causes = Counter(each["reason"] for each in found.cases if each["outcome"] == "error")
        [(cause, _)] = causes.most_common(1)
        failure = text.as_sentence(f"{counted(found.errors, 'case')} could not be judged: {cause}")
        return failure if found.win_rate is None else f"{failure} On the rest, {tally}"
    if found.wins == found.losses:
        return f"The judge prefers neither: {tally}"
    better = f"{found.candidate} over {found.baseline}"
    if found.losses > found.wins:
        better = f"{found.baseline} over {found.candidate}"
    fewer, more = sorted([found.wins, found.losses])
    score = f"{more:,} to {fewer:,}, with {counted(found.ties, 'tie')}"
    if mcnemar(fewer, more) < ALPHA:
        return f"The judge prefers {better}, {score}."
    return f"The judge picks {better}, {score}. That could be noise."


def _statistics(found: Comparison) -> list[str]:
    if found.win_rate is None:
        return []
    ends = interval(found.win_rate_low, found.win_rate_high)
    chance = p_value(mcnemar(found.losses, found.wins))
    return [
        f"The win rate of {found.candidate} is {percent(found.win_rate)}, and its 95% interval "
        f"is {ends}. A sign test of its wins against its losses gives {chance}.",
        found.reason,
    ]


def _outcome(run: Run, found: Comparison, outcome: str) -> Json:
    """Count the cases with an outcome, and give the first few with both answers."""
    judged = [each for each in found.cases if each["outcome"] == outcome]
    examples = []
    for each in judged[:_MOST_EXAMPLES]:
        case_id = each["case_id"]
        results = run._matrix.case_results
        cells = [results[name][case_id].cells[0] for name in (found.baseline, found.candidate)]
        example = {
            "case_id": case_id,
            "title": shorten(title(cells[0].case), 200),
            "reason": as_sentence(on_screen(each["reason"], run.suite)),
            "answers": [shorten(output_of(cell), _LONGEST_TEXT) for cell in cells],
        }
        examples.append(example)
    return {"outcome": outcome, "count": len(judged), "examples": examples}


VIEWS = {"pair": pair, "pair.plan": plan, "pair.price": price}
ACTIONS = {"pair.start": start, "pair.cases": cases_with}
