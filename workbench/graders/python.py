"""The user's own function as a grader."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from difflib import get_close_matches
from numbers import Real
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.grade import Grade
from workbench.core.options import Fraction
from workbench.core.transcript import Transcript
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader
from workbench.usercode.calling import function_name, place_of
from workbench.usercode.source import only_asserts, source_hash, texts_in
from workbench.util.lists import Names
from workbench.util.values import Json, encodable, fold, json_data, quote, shorten

_PROVIDED: dict[str, Callable[[Attempt], Any]] = {
    "output": lambda attempt: attempt.answer,
    "answer": lambda attempt: attempt.answer,
    "expected": lambda attempt: attempt.case.expected,
    "input": lambda attempt: attempt.case.input,
    "case": lambda attempt: attempt.case,
    "reply": lambda attempt: attempt.reply,
}
_USUAL_FOR_EXPECTED = ("target", "reference", "gold", "label", "truth", "correct", "want", "exp")
_METRIC_NAME = re.compile(r"\w[\w@./%-]{0,40}( [\w@./%-]{1,20}){0,2}")
_KEYS = ("passed", "pass", "score", "reason", "details", "metrics", "Grade")
_BUILDS_GRADE = {"metrics", "Grade"}

Wiring = list[tuple[inspect.Parameter, str | None]]  # with None, only the cell can supply it


class PythonGrader(Grader):
    """A function, or `file.py:function`, that returns a bool, a score from 0 to 1, or a grade.

    Its parameters are filled by name: `output`, `expected`, `input`, `case`, `reply`, `transcript`,
    `env`, an app's data key, or a field of the case. Under other names, the first gets the output
    and the second the expected value.
    """

    value: Any
    threshold: Fraction | None = None
    metrics: Names = ()  # those that it gives, where its code does not spell them out

    _function: Callable[..., Any]
    _code: str
    _files: set[Path]
    _offers: frozenset[str]
    _parameters: list[inspect.Parameter]

    @property
    def label(self) -> str:
        name = function_name(self._function).replace("<lambda>", "python")
        return self.placed(self.name or (f"not {name}" if self.negate else name))

    @property
    def waits(self) -> bool:
        return True

    @property
    def reads_expected(self) -> bool:
        return any(
            p.name in ("expected", "case")
            or (position == 1 and self._may_be_expected(p.name) and p.default is p.empty)
            for position, p in enumerate(self._parameters)
        )

    @property
    def reads_env(self) -> bool:
        return any(parameter.name == "env" for parameter in self._parameters)

    @property
    def metric_names(self) -> tuple[str, ...]:
        texts = texts_in(self._function)
        spelled = [text for text in texts if _METRIC_NAME.fullmatch(text) and text not in _KEYS]
        return (*self.metrics, *(spelled if not _BUILDS_GRADE.isdisjoint(texts) else ()))

    def _may_be_expected(self, name: str) -> bool:
        """Beside an app, an unknown name is more likely a data key that it failed to give."""
        if name in (*_PROVIDED, "transcript", *self._offers):
            return False
        return "data" not in self._offers or name.startswith(_USUAL_FOR_EXPECTED)

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        value, self._offers = self.value, context.offers
        self._function = value if callable(value) else context.functions.load(str(value))
        self._code = "" if callable(value) else context.functions.hash(str(value))
        self._files = set() if callable(value) else context.functions.files_read(str(value))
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

    def files_read(self) -> set[Path]:
        return self._files

    def bind(self, case: Case) -> Wiring:
        wiring: Wiring = []
        names = {parameter.name for parameter in self._parameters}
        for position, parameter in enumerate(self._parameters):
            name, source = parameter.name, None
            if name in _PROVIDED or (position and name in case):
                source = name
            elif position == 0:
                source = None if name in self._offers else "output"
            elif parameter.default is parameter.empty and name not in ("transcript", *self._offers):
                taken = names | {s for _, s in wiring if s}
                source = self._stands_for(name, taken, case) if position == 1 else None
                if "data" in self._offers:
                    source = source if source and self._may_be_expected(name) else None
                elif source is None:
                    raise self._place.error(
                        f"{self.label} takes {name!r}, which case {case.id!r} does not have. "
                        + suggest(name, [*_PROVIDED, *case.fields])
                    )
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
        args, kwargs, own = [], {}, _of_cell(attempt.transcript)
        for parameter, source in value:
            name = parameter.name
            if name in own and name not in _PROVIDED:
                given = own[name]
            elif source is not None:
                given = _PROVIDED[source](attempt) if source in _PROVIDED else attempt.case[source]
            elif name == "transcript" or parameter.default is not parameter.empty:
                given = attempt.transcript if name == "transcript" else parameter.default
            else:
                raise CannotGrade(f"it takes {name!r}, which this cell lacks. {suggest(name, own)}")
            if parameter.kind is parameter.POSITIONAL_ONLY:
                args.append(given)
            else:
                kwargs[parameter.name] = given
        try:
            result = await self.call(attempt, *args, **kwargs)
        except AssertionError as error:
            return Grade(False, 0.0, _failed_assertion(error))
        if result is None and only_asserts(self._function):
            return Grade(True, 1.0, "its assertions hold")
        return self._read(result)

    async def call(self, attempt: Attempt, /, *args: object, **kwargs: object) -> Any:
        assert attempt.calls is not None
        return await attempt.calls.call(self._function, *args, **kwargs)

    def _read(self, result: Any) -> Grade:
        passed, score, reason, details, metrics = None, None, "", None, None
        if isinstance(result, Grade):
            passed, score, reason = result.passed, result.score, result.reason
            details, metrics = result.details, result.metrics
        elif isinstance(result, Mapping):
            passed, score = result.get("passed", result.get("pass")), result.get("score")
            reason, details = result.get("reason") or "", result.get("details")
            metrics = result.get("metrics")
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
        return Grade(
            bool(passed), score, encodable(str(reason)) or said, _as_json(details), metrics
        )


def _failed_assertion(error: AssertionError) -> str:
    place = place_of(error)
    return encodable(str(error).strip()) or f"an assertion failed{f' ({place})' if place else ''}"


def _of_cell(transcript: Transcript | None) -> dict[str, object]:
    """The names that an app or a conversation adds. They come before a case's fields."""
    if transcript is None or not transcript.steps:
        return {}
    env = {} if transcript.env is None else {"env": transcript.env}
    data = deepcopy(dict(transcript.data))
    return ({"data": data} if data else {}) | data | {"transcript": transcript} | env


def _as_json(details: Any) -> Json | None:
    """The details as the store will give them back."""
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
