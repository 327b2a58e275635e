"""Turning what a user's grader function returns into a grade."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from workbench.core.errors import CannotGrade
from workbench.core.grade import Grade
from workbench.usercode.calling import place_of
from workbench.util.values import Json, encodable, json_data, quote, shorten

_DEFAULT_THRESHOLD = 0.5


class _Returned(NamedTuple):
    """The parts of a grade as a function returned them, not yet checked."""

    passed: Any = None
    score: Any = None
    reason: Any = ""
    details: Any = None
    metrics: Any = None


def grade_from_result(result: Any, threshold: float | None) -> Grade:
    """Make a grade of a function's result. Raises CannotGrade if that is in no known form.

    A score decides the verdict if the function gave none, or if the grader has a threshold.
    """
    returned = _parts_of(result)
    passed = returned.passed
    score = None
    if returned.score is not None:
        score = _checked_score(returned.score)
        if threshold is not None:
            passed = returned.score >= threshold
        elif passed is None:
            passed = returned.score >= _DEFAULT_THRESHOLD
    if not _is_bool(passed):
        raise CannotGrade(
            f"it returned {shorten(repr(result))}; return a bool, a score from 0 to 1, "
            "or wb.Grade(passed, score, reason)"
        )
    reason = encodable(str(returned.reason)) or _default_reason(bool(passed), score)
    details = _as_json(returned.details)
    return Grade(bool(passed), score, reason, details=details, metrics=returned.metrics)


def failed_assertion(error: AssertionError) -> Grade:
    """Make the failing grade of a function in which an `assert` did not hold."""
    reason = encodable(str(error).strip())
    if not reason:
        reason = "an assertion failed"
        if place := place_of(error):
            reason += f" ({place})"
    return Grade(False, 0.0, reason)


def _parts_of(result: Any) -> _Returned:
    """Take apart a `Grade`, a mapping, a bool or a score, or one of the last two with a reason."""
    if isinstance(result, Grade):
        return _Returned(
            passed=result.passed,
            score=result.score,
            reason=result.reason,
            details=result.details,
            metrics=result.metrics,
        )
    if isinstance(result, Mapping):
        return _Returned(
            passed=result.get("passed", result.get("pass")),
            score=result.get("score"),
            reason=result.get("reason") or "",
            details=result.get("details"),
            metrics=result.get("metrics"),
        )
    verdict = result
    reason = ""
    if isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], str):
        verdict, reason = result
    if _is_bool(verdict):
        return _Returned(passed=verdict, reason=reason)
    return _Returned(score=verdict, reason=reason)


def _checked_score(score: object) -> float:
    if isinstance(score, Real) and 0 <= float(score) <= 1:
        return float(score)
    problem = f"it gave {quote(score)}, not a bool or a score from 0 to 1"
    if isinstance(score, str):
        problem += "; give a reason as wb.Grade(passed, reason=...)"
    raise CannotGrade(problem)


def _default_reason(passed: bool, score: float | None) -> str:
    if score is None:
        return f"returned {passed}"
    return f"scored {score:.2f}"


def _as_json(details: Any) -> Json | None:
    """Give the details as the store will give them back."""
    if details is None:
        return None
    try:
        return dict(json_data(dict(details)))
    except (TypeError, ValueError, RecursionError):
        raise CannotGrade(
            f"its details are {shorten(repr(details))}; give a mapping of names to JSON data"
        ) from None


def _is_bool(value: object) -> bool:
    return type(value).__name__ == "bool"  # NumPy's too
