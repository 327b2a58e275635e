"""The user's own function as a grader."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.functions import function_name
from workbench.core.grade import Attempt, Grade
from workbench.core.options import Fraction
from workbench.core.source import source_hash
from workbench.core.values import Json, as_text, encodable, fold, quote, shorten
from workbench.graders.base import Context, Grader

_PROVIDED: dict[str, Callable[[Attempt], Any]] = {
    "output": lambda attempt: attempt.answer,
    "answer": lambda attempt: attempt.answer,
    "expected": lambda attempt: attempt.case.expected,
    "input": lambda attempt: attempt.case.input,
    "case": lambda attempt: attempt.case,
    "reply": lambda attempt: attempt.reply,
}
_USUAL_FOR_EXPECTED = ("target", "reference", "gold", "label", "truth", "correct")

Wiring = list[tuple[inspect.Parameter, str]]


class PythonGrader(Grader):
    """A function, or `file.py:function`, that returns a bool, a score from 0 to 1, or a grade.

    Its parameters are filled by name: `output`, `expected`, `input`, `case`, `reply`, or any field
    of the case. Under other names, the first gets the output and the second the expected value.
    """

    value: Any
    threshold: Fraction | None = None

    _function: Callable[..., Any]
    _code: str
    _parameters: list[inspect.Parameter]

    @property
    def label(self) -> str:
        name = function_name(self._function).replace("<lambda>", "python")
        return self.name or (f"not {name}" if self.negate else name)

    @property
    def waits(self) -> bool:
        return True

    @property
    def reads_expected(self) -> bool:
        return any(
            p.name in ("expected", "case")
            or (position == 1 and p.name not in _PROVIDED and p.default is p.empty)
            for position, p in enumerate(self._parameters)
        )

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        value = self.value
        self._function = value if callable(value) else context.functions.load(str(value))
        self._code = "" if callable(value) else context.functions.hash(str(value))
        try:
            parameters = inspect.signature(self._function).parameters.values()
        except ValueError:
            raise InputError("Python cannot see this function's parameters. Wrap it.") from None
        self._parameters = [
            parameter.replace(kind=parameter.POSITIONAL_ONLY)
            if parameter.kind is parameter.VAR_POSITIONAL
            else parameter
            for position, parameter in enumerate(parameters)
            if parameter.kind is not parameter.VAR_KEYWORD
            and (position == 0 or parameter.kind is not parameter.VAR_POSITIONAL)
        ]

    def workings(self) -> Iterator[tuple[str, str]]:
        if callable(self.value):
            yield f"the code of {self.label}", source_hash(self.value)
        else:
            yield f"the code of {self.value}", self._code

    def bind(self, case: Case) -> Wiring:
        wiring: Wiring = []
        names = {parameter.name for parameter in self._parameters}
        for position, parameter in enumerate(self._parameters):
            source = parameter.name
            if position == 0 and source not in _PROVIDED:
                source = "output"
            elif source not in _PROVIDED and source not in case:
                if parameter.default is not parameter.empty:
                    continue
                stands_for = self._stands_for(source, names | {s for _, s in wiring}, case)
                if position > 1 or stands_for is None:
                    raise self._place.error(
                        f"{self.label} takes {source!r}, which case {case.id!r} does not have. "
                        + suggest(source, [*_PROVIDED, *case.fields])
                    )
                source = stands_for
            wiring.append((parameter, source))
        return wiring

    @staticmethod
    def _stands_for(name: str, taken: set[str], case: Case) -> str | None:
        """What a second parameter of an unknown name gets. A misspelt field gets nothing."""
        if taken.isdisjoint(("output", "answer", "reply")):
            return "output"
        fields = [fold(field) for field in case.fields if field not in _PROVIDED]
        near = get_close_matches(name, fields, cutoff=0.8) or any(
            field.startswith(f"{name}_") and name not in _USUAL_FOR_EXPECTED for field in fields
        )
        return None if near or "expected" in taken or case.expected is None else "expected"

    async def grade(self, attempt: Attempt, value: Wiring) -> Grade:
        args, kwargs = [], {}
        for parameter, source in value:
            given = _PROVIDED[source](attempt) if source in _PROVIDED else attempt.case[source]
            if parameter.kind is parameter.POSITIONAL_ONLY:
                args.append(given)
            else:
                kwargs[parameter.name] = given
        return self._read(await self.call(attempt, *args, **kwargs))

    async def call(self, attempt: Attempt, /, *args: object, **kwargs: object) -> Any:
        assert attempt.calls is not None
        return await attempt.calls.call(self._function, *args, **kwargs)

    def _read(self, result: Any) -> Grade:
        passed, score, reason, details = None, None, "", None
        if isinstance(result, Grade):
            passed, score, reason = result.passed, result.score, result.reason
            details = result.details
        elif isinstance(result, Mapping):
            passed, score = result.get("passed", result.get("pass")), result.get("score")
            reason, details = result.get("reason") or "", result.get("details")
        else:
            verdict = result
            if isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], str):
                verdict, reason = result
            passed, score = (verdict, None) if _is_bool(verdict) else (None, verdict)
        if score is not None and not (isinstance(score, Real) and 0 <= float(score) <= 1):
            hint = "; give a reason as wb.Grade(passed, reason=...)" * isinstance(score, str)
            raise CannotGrade(f"it gave {quote(score)}, not a bool or a score from 0 to 1{hint}")
        if score is not None and (passed is None or self.threshold is not None):
            passed = score >= (0.5 if self.threshold is None else self.threshold)
        if not _is_bool(passed):
            raise CannotGrade(
                f"it returned {shorten(repr(result))}; return a bool, a score from 0 to 1, "
                "or wb.Grade(passed, score, reason)"
            )
        said = f"returned {bool(passed)}" if score is None else f"scored {float(score):.2f}"
        score = None if score is None else float(score)
        return Grade(bool(passed), score, encodable(str(reason)) or said, _as_json(details))


def _as_json(details: Any) -> Json | None:
    """The details as the store will give them back."""
    if details is None:
        return None
    try:
        text = json.dumps(
            dict(details), default=lambda v: v.tolist() if hasattr(v, "tolist") else as_text(v)
        )
    except (TypeError, ValueError, RecursionError):
        raise CannotGrade(
            f"its details are {shorten(repr(details))}; give a mapping of names to JSON data"
        ) from None
    return dict(json.loads(text, parse_constant=lambda _: None))


def _is_bool(value: object) -> bool:
    return type(value).__name__ == "bool"  # NumPy's too
