"""The conclusion from a search and its test on the holdout: the verdict, message and warnings."""

from collections.abc import Iterator

from workbench.features.blame.edits import Edit
from workbench.features.improve.holdout import HoldoutOutcome
from workbench.features.improve.improvement import Improvement
from workbench.features.improve.migration import migration_in_words
from workbench.features.improve.objective_metric import Shift
from workbench.features.improve.search import PromptSearch
from workbench.features.improve.tunable_text import TunableText
from workbench.graders.text_metrics import CORPUS_METRICS, TEXT_METRICS
from workbench.results.views.text import as_sentence, errors_in_words
from workbench.util.formatting import counted, figure, p_value
from workbench.util.stats import ALPHA
from workbench.util.values import Json


def conclude(
    tunable: TunableText,
    search: PromptSearch,
    holdout: HoldoutOutcome,
    *,
    metric: str,
    edits: list[Edit],
    migrates: bool,
) -> Improvement:
    """Sum up a search that has ended."""
    base = tunable.base
    dev = search.shift_from(base)
    proof = holdout.shift

    improved = False
    unanswered = 0
    holdout_gain = None
    holdout_p_value = None
    if proof is not None:
        high_priority = {case.id for case in tunable.holdout if case.priority == "high"}
        unanswered = len(high_priority.intersection(proof.errors))
        holdout_gain = proof.gain
        holdout_p_value = proof.p_value
        improved = holdout_gain > 0 and holdout_p_value < ALPHA / 2 and not unanswered

    message = _headline(search, metric, dev=dev, proof=proof, improved=improved)
    if unanswered:
        cases = counted(unanswered, "high-priority holdout case")
        message += f" It cannot count as improved, because {cases} had an error."
    message += f" The search from {base.name} ended because {search.why_ended}."
    migration = holdout.migration
    if migration:
        comparison = migration_in_words(migration, metric=metric, cases=holdout.cases)
        message = f"{comparison}\n{message}"
    elif migrates:
        message = f"The two models were not compared on the holdout. {message}"
    has_proposal = bool(search.steps or migration)
    trouble = trouble_of(tunable, search)
    if trouble and has_proposal:
        message += f" {trouble}"
    elif trouble:
        message = f"{trouble} So the search is incomplete, and has no proposal."

    proposal = tunable.keys_of(search.best) if has_proposal else None
    if proposal and "override" in proposal:
        message += " Your code is unchanged. To keep these edits, make them in the app."
    dev_gain = dev.gain if dev.differences else None
    return Improvement(
        variant=base.name,
        metric=metric,
        improved=improved,
        message=message,
        proposal=proposal,
        dev_gain=dev_gain,
        holdout_gain=holdout_gain,
        p_value=holdout_p_value,
        fixed=dev.better,
        regressed=dev.broken,
        holdout=_holdout_totals(tunable, holdout),
        migration=migration._asdict() if migration else None,
        steps=search.steps,
        discarded=dict(search.discarded),
        calls=tunable.job.progress.calls,
        cost=tunable.job.progress.cost,
        complete=_is_complete(tunable, search, holdout) and migrates == bool(migration),
        warnings=[*_warnings(tunable, search, holdout), *_metric_warnings(metric)],
        _edits=edits,
        _best=tunable.as_variant(search.best),
        _dev_cases={case.id: case for case in tunable.dev},
        _save_variant=tunable.save,
    )


def _holdout_totals(tunable: TunableText, holdout: HoldoutOutcome) -> Json:
    totals: Json = {
        "cases": holdout.cases,
        "set_aside": tunable.set_aside,
        "uses": holdout.uses,
        "worn": holdout.is_worn,
    }
    if holdout.shift is not None:
        totals["fixed"] = len(holdout.shift.better)
        totals["regressed"] = len(holdout.shift.broken)
        totals["errors"] = len(holdout.shift.errors)
    return totals


def _is_complete(tunable: TunableText, search: PromptSearch, holdout: HoldoutOutcome) -> bool:
    """Whether nothing went wrong, and the holdout has tested, or could have tested, a proposal."""
    if tunable.job.cancellation.reason or tunable.job.errors or search.writer_failure:
        return False
    if search.steps:
        return holdout.shift is not None
    return holdout.cases > 0


def _headline(
    search: PromptSearch, metric: str, *, dev: Shift, proof: Shift | None, improved: bool
) -> str:
    if not search.steps:
        if search.is_untested:
            return "No proposal was tested in full."
        return "Nothing better was found."
    name = _metric_in_words(metric)
    on_dev = (
        f"changed by {_gain_in_words(dev, metric)} on {counted(len(dev.differences), 'dev case')}"
    )
    if not dev.differences and proof is None:
        return "Unproven: the search ended before its proposal could be measured."
    if not dev.differences:
        on_dev = "was not measured on a fair sample of the dev cases"
    if proof is None:
        return f"Unproven: the {name} {on_dev}, but it was not tested on the holdout."
    if improved:
        verdict = "Improved"
    elif proof.errors:
        verdict = "Unproven"
    else:
        verdict = "No gain beyond chance"
    on_holdout = f"{_gain_in_words(proof, metric)} on {len(proof.differences):,} holdout cases"
    changed = f"{len(proof.better)} better and {len(proof.broken)} worse"
    if proof.errors:
        changed += f", with {len(proof.errors)} more counted as worse for having errors"
    evidence = f"{changed}, one-sided {p_value(proof.p_value)}"
    return f"{verdict}: the {name} changed by {on_holdout} ({evidence}). It {on_dev}."


def trouble_of(tunable: TunableText, search: PromptSearch) -> str:
    """Say which calls failed, and why, or give an empty text if none did."""
    sentences = []
    if search.writer_failure:
        sentences.append(as_sentence(search.writer_failure.replace("the", "The", 1)))
    if tunable.job.errors:
        sentences.append(errors_in_words([cell for _, cell in tunable.job.errors]))
    if sentences and not search.steps and tunable.job.cancellation.reason:
        sentences.append(f"It ended early: {tunable.job.cancellation.reason}.")
    return " ".join(sentences)


def _metric_in_words(metric: str) -> str:
    if metric in CORPUS_METRICS:
        return f"mean sentence {TEXT_METRICS[metric]}"
    return metric.replace("pass_rate", "pass rate")


def _gain_in_words(shift: Shift, metric: str) -> str:
    if metric in ("pass_rate", "agreement"):
        return f"{100 * shift.gain:+.1f} points"
    if shift.gain >= 0:
        return f"+{figure(shift.gain)}"
    return figure(shift.gain)


def _metric_warnings(metric: str) -> Iterator[str]:
    if metric in CORPUS_METRICS:
        yield (
            f"These gains are in the {_metric_in_words(metric)}. A run reports "
            f"{TEXT_METRICS[metric]} over the corpus, which is a different number."
        )


def _warnings(tunable: TunableText, search: PromptSearch, holdout: HoldoutOutcome) -> Iterator[str]:
    all_held = len(tunable.holdout)
    if tunable.set_aside:
        yield f"The suite has no holdout, so {all_held:,} of its cases were set aside as one."
    if tunable.twins:
        twins = counted(tunable.twins, "dev case")
        yield f"The search ignored {twins} with the same input as a holdout case."
    if tunable.job.cancellation.reason:
        yield "The replies so far are stored. Run the same search again to go on from there."
    if holdout.cases < all_held:
        yield (
            f"The budget has room for {holdout.cases:,} of the {all_held:,} holdout cases. "
            "Allow more calls to use them all."
        )
    if holdout.is_worn:
        yield (
            f"This holdout has now tested {holdout.uses} proposals, so one of them may pass by "
            "luck. Replace its cases with new ones."
        )
    yield from tunable.warnings()
    if search.rewriter:
        yield from search.rewriter.writer.files.warnings()
    else:
        yield (
            "The search had no writer, so only example turns were tried. "
            "To have the instructions rewritten too, give the suite a judge."
        )
