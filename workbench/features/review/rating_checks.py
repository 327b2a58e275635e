"""Checking what a rater has entered, in the form, in a sheet or in Python."""

from collections.abc import Iterable, Mapping

from workbench.core.annotation import SCALE, Annotation, item_id, judges_on, rater_key
from workbench.core.cell import Cell
from workbench.core.errors import InputError, suggest
from workbench.features.review.judges import judge_results
from workbench.suite.review_rules import ReviewRules
from workbench.util.values import Json, as_number, as_text, fold, is_blank, quote

_PASS_WORDS = ("pass", "p", "passed", "yes", "y", "true", "1", "good", "correct")
_FAIL_WORDS = ("fail", "f", "failed", "no", "n", "false", "0", "bad", "wrong", "incorrect")
VERDICT_WORDS = dict.fromkeys(_PASS_WORDS, "pass") | dict.fromkeys(_FAIL_WORDS, "fail")


def checked_rating(
    rules: ReviewRules,
    cell: Cell,
    rater: str | None,
    *,
    verdict: object,
    scores: Mapping[str, object],
    note: object,
    criteria: Mapping[str, object],
    mode: object,
) -> Annotation:
    """Make a rating of a cell's output, or raise InputError. Blank values are left out."""
    if not (rater and rater.strip()):
        raise InputError(
            "the rating has no rater. Give the name of the person who rated it. "
            "For a sheet, use `--rater NAME`, or fill in the column `rater`."
        )
    checked_scores = _checked_scores(scores, rules)
    checked_criteria = _checked_criteria(criteria, cell)
    return Annotation(
        item=item_id(cell),
        rater=rater.strip(),
        verdict=_checked_verdict(verdict),
        scores=checked_scores,
        note=as_text(note),
        judges=judges_on(cell),
        criteria=checked_criteria,
        mode=as_text(mode).strip(),
    )


def changed_rating(
    rules: ReviewRules, cell: Cell, rater: str | None, *, stored: Iterable[Annotation], change: Json
) -> Annotation:
    """Change some parts of a rater's annotation of a cell. The rest stays, and a blank clears.

    Scores and criteria change one by one, under their names.
    """
    blank: Json = {"verdict": None, "scores": {}, "note": "", "criteria": {}, "mode": ""}
    entered = blank | change
    new = checked_rating(rules, cell, rater, **entered)
    own = (each for each in stored if rater_key(each.rater) == rater_key(new.rater))
    old = next((each for each in own if each.item == new.item), new)
    named = _checked_criteria(dict.fromkeys(entered["criteria"], "pass"), cell)
    scores = {name: score for name, score in old.scores.items() if name not in entered["scores"]}
    criteria = {name: verdict for name, verdict in old.criteria.items() if name not in named}
    new = new._replace(scores={**scores, **new.scores}, criteria={**criteria, **new.criteria})
    return old.amended(new, change)


def _checked_scores(scores: Mapping[str, object], rules: ReviewRules) -> dict[str, int]:
    numbers = {}
    for name, score in scores.items():
        if is_blank(score):
            continue
        if name not in rules.dimensions:
            raise InputError(f"there is no dimension {name!r}. {suggest(name, rules.dimensions)}")
        number = as_number(score)
        if number is None or number not in SCALE:
            raise InputError(f"{name} is {quote(score)}. Give a whole number from 1 to 5.")
        numbers[name] = int(number)
    return numbers


def _checked_criteria(criteria: Mapping[str, object], cell: Cell) -> dict[str, str]:
    """Turn verdicts under judges' labels into verdicts under the names that ratings store."""
    results = judge_results(cell)
    by_folded_label = {fold(label): result for label, result in results.items()}
    verdicts = {}
    for label, value in criteria.items():
        if fold(label) not in by_folded_label:
            raise InputError(f"no judge {label!r} graded this answer. {suggest(label, results)}")
        result = by_folded_label[fold(label)]
        if verdict := _checked_verdict(value):
            verdicts[result.subject or result.grader] = verdict
    return verdicts


def _checked_verdict(value: object) -> str | None:
    """Read a value as "pass" or "fail", or as None if it is blank."""
    word = fold(as_text(value)).rstrip(".")
    if word and word not in VERDICT_WORDS:
        raise InputError(f"the verdict {quote(value)} is neither pass nor fail.")
    return VERDICT_WORDS.get(word)
