"""The user's own function as a grader."""

import inspect
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.grade import Grade, no_answer
from workbench.core.options import Fraction
from workbench.core.transcript import Transcript
from workbench.graders.annotations import ParameterClasses
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader
from workbench.graders.python_results import failed_assertion, grade_from_result
from workbench.usercode.calling import function_name, located
from workbench.usercode.classes import Misfit, is_model_class
from workbench.usercode.source import only_asserts, source_hash, texts_in
from workbench.util.lists import Names
from workbench.util.values import fold, quote

# The parameter names that any function may use, and what each one gets.
_PROVIDED: dict[str, Callable[[Attempt], Any]] = {
    "output": lambda attempt: attempt.answer,
    "answer": lambda attempt: attempt.answer,
    "expected": lambda attempt: attempt.case.expected,
    "input": lambda attempt: attempt.case.input,
    "case": lambda attempt: attempt.case,
    "reply": lambda attempt: attempt.reply,
}
_ANSWER = ("output", "answer")
_USUAL_FOR_EXPECTED = ("target", "reference", "gold", "label", "truth", "correct", "want", "exp")
_METRIC_NAME = re.compile(r"\w[\w@./%-]{0,40}( [\w@./%-]{1,20}){0,2}")  # up to three words
_GRADE_WORDS = ("passed", "pass", "score", "reason", "details", "metrics", "Grade")
_BUILDS_GRADE = {"metrics", "Grade"}


class Argument(NamedTuple):
    """A parameter of the user's function, and where its value comes from."""

    parameter: inspect.Parameter
    source: str | None  # a key of `_PROVIDED` or a case's field; None if only the cell can tell


class PythonGrader(Grader):
    """Passes when your own Python function says so.

    The function returns a bool, a score from 0 to 1, either of those with a reason, or a
    `wb.Grade`. A failed `assert` fails the answer. Any other exception makes the cell an error.

    Its parameters are filled by name: `output`, `expected`, `input`, `case`, `reply`, `transcript`,
    `env`, a key of an app's data, or a field of the case. A parameter that is annotated with a
    Pydantic class gets an instance of that class. With no other options, you can write
    `checks.py:is_polite` as the whole grader.

    Example:
        {type: python, value: checks.py:is_polite, threshold: 0.8}
    """

    value: Any = Field(
        description=(
            "The function, as `file.py:function`. The path is relative to the suite. In Python "
            "you can pass the function itself."
        ),
        examples=["checks.py:is_polite"],
    )
    threshold: Fraction | None = Field(
        default=None,
        description=(
            "The lowest score that passes, from 0 to 1. By default the function's own verdict "
            "counts, and a score without a verdict passes at 0.5."
        ),
        examples=[0.8],
    )
    metrics: Names = Field(
        default=(),
        description=(
            "The names of metrics that the function returns, so that the gate can set limits on "
            "them. You need this only for names that are not written out in the function's code."
        ),
        examples=[["words"]],
    )

    _function: Callable[..., Any]
    _code_hash: str
    _files: set[Path]
    _offers: frozenset[str]
    _parameters: list[inspect.Parameter]
    _classes: ParameterClasses

    @property
    def label(self) -> str:
        if self.name:
            return self.placed(self.name)
        name = function_name(self._function).replace("<lambda>", "python")
        if self.negate:
            name = f"not {name}"
        return self.placed(name)

    @property
    def waits(self) -> bool:
        return True

    @property
    def reads_expected(self) -> bool:
        if any(parameter.name in ("expected", "case") for parameter in self._parameters):
            return True
        if len(self._parameters) < 2:
            return False
        second = self._parameters[1]
        return self._may_be_expected(second.name) and second.default is second.empty

    @property
    def reads_env(self) -> bool:
        return any(parameter.name == "env" for parameter in self._parameters)

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The names in `metrics` and, if the code builds a grade, its texts that look like one."""
        texts = texts_in(self._function)
        names = list(self.metrics)
        if not _BUILDS_GRADE.isdisjoint(texts):
            for text in texts:
                if _METRIC_NAME.fullmatch(text) and text not in _GRADE_WORDS:
                    names.append(text)
        return tuple(names)

    def _may_be_expected(self, name: str) -> bool:
        """Tell whether a second parameter of this name may stand for the expected value.

        Beside an app, an unknown name is more likely a data key that the app failed to give.
        """
        if name in (*_PROVIDED, "transcript", *self._offers):
            return False
        return "data" not in self._offers or name.startswith(_USUAL_FOR_EXPECTED)

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        self._offers = context.offers
        if callable(self.value):
            self._function = self.value
            self._code_hash = ""
            self._files = set()
        else:
            reference = str(self.value)
            self._function = context.functions.load(reference)
            self._code_hash = context.functions.hash(reference)
            self._files = context.functions.files_read(reference)
        if is_model_class(self._function):
            name = function_name(self.value) if callable(self.value) else self.value
            raise InputError(
                "a Pydantic class cannot be a grader by itself. To check answers against it, "
                f"write {{type: json_schema, value: {name}}}."
            )
        self._parameters = _parameters_to_fill(self._function)
        self._classes = ParameterClasses(self._function, self._parameters)

    def workings(self) -> Iterator[tuple[str, str]]:
        if callable(self.value):
            yield f"the code of {self.label}", source_hash(self.value)
        else:
            yield f"the code of {self.value}", self._code_hash
        for reader in self._classes.readers.values():
            yield f"the class {reader.name}", reader.hash

    def files_read(self) -> set[Path]:
        return self._files

    def bind(self, case: Case) -> list[Argument]:
        arguments: list[Argument] = []
        for parameter in self._parameters:
            source = self._source_of(parameter, case, earlier=arguments)
            arguments.append(Argument(parameter, source))
            self._check_class(parameter.name, source, case)
        return arguments

    def _check_class(self, name: str, source: str | None, case: Case) -> None:
        """Raise InputError if a parameter's class is unknown, or a case's field does not fit it."""
        try:
            if source in _ANSWER:
                self._classes.check_readable(name)
            elif source == "input" and name in self._classes.readers:
                self._classes.parsed_field(name, case.get(source, case.input))
            elif source and name in self._classes.readers:
                self._classes.parsed_field(name, case.get(source))
        except InputError as error:
            raise self.error(f"{self.label}: {error}") from None
        except Misfit as misfit:
            problem = f"the case's {source} does not fit its class: {quote(misfit, 400)}."
            raise self.misfit(case, problem) from None
        except Exception as error:  # from a validator
            problem = f"validating the case's {source} raised {quote(located(error), 400)}."
            raise self.misfit(case, problem) from error

    def _source_of(
        self, parameter: inspect.Parameter, case: Case, earlier: list[Argument]
    ) -> str | None:
        """Decide what a parameter gets. Raises InputError if nothing could ever fill it."""
        name = parameter.name
        if name in _PROVIDED:
            return name
        if not earlier:
            if name in self._offers:
                return None
            return "output"
        if name in case:
            return name
        if parameter.default is not parameter.empty or name in ("transcript", *self._offers):
            return None
        guess = None
        if len(earlier) == 1:
            guess = self._guess_second(name, earlier[0], case)
        if "data" in self._offers:  # the app may yet give it
            return guess if self._may_be_expected(name) else None
        if guess is None:
            raise self._place.error(
                f"{self.label} takes {name!r}, which case {case.id!r} does not have. "
                + suggest(name, [*_PROVIDED, *case.fields])
            )
        return guess

    def _guess_second(self, name: str, first: Argument, case: Case) -> str | None:
        """Guess what a second parameter of an unknown name gets. A misspelt field gets nothing."""
        taken = {parameter.name for parameter in self._parameters}
        if first.source:
            taken.add(first.source)
        if taken.isdisjoint(("output", "answer", "reply")):
            return "output"
        if _resembles_a_field(name, case) or "expected" in taken or case.expected is None:
            return None
        return "expected"

    async def grade(self, attempt: Attempt, value: list[Argument]) -> Grade:
        cell_values = _cell_values(attempt.transcript)
        args = []
        kwargs = {}
        for argument in value:
            parameter = argument.parameter
            try:
                given = self._parsed(argument, attempt, cell_values)
            except Misfit as misfit:
                return no_answer(f"{parameter.name} {misfit}")
            if parameter.kind is parameter.POSITIONAL_ONLY:
                args.append(given)
            else:
                kwargs[parameter.name] = given
        try:
            result = await self.call(attempt, *args, **kwargs)
        except AssertionError as error:
            return failed_assertion(error)
        if result is None and only_asserts(self._function):
            return Grade(True, 1.0, "its assertions hold")
        return grade_from_result(result, self.threshold)

    def _parsed(self, argument: Argument, attempt: Attempt, cell_values: dict[str, object]) -> Any:
        """Give what to pass for a parameter, as an instance if it has a class. Raises Misfit."""
        parameter, source = argument
        given = _value_of(argument, attempt, cell_values)
        if source in _ANSWER:
            return self._classes.parsed(parameter.name, given)
        if given is parameter.default:
            return given
        return self._classes.parsed_field(parameter.name, given)

    async def call(self, attempt: Attempt, /, *args: object, **kwargs: object) -> Any:
        assert attempt.calls is not None
        return await attempt.calls.call(self._function, *args, **kwargs)


def _parameters_to_fill(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """List a function's named parameters. A leading `*args` counts as one positional parameter."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        raise InputError(
            "Python cannot see this function's parameters. Call it from a function of your own."
        ) from None
    parameters = []
    for position, parameter in enumerate(signature.parameters.values()):
        if parameter.kind is parameter.VAR_POSITIONAL:
            if position == 0:
                parameters.append(parameter.replace(kind=parameter.POSITIONAL_ONLY))
        elif parameter.kind is not parameter.VAR_KEYWORD:
            parameters.append(parameter)
    return parameters


def _resembles_a_field(name: str, case: Case) -> bool:
    """Tell whether a name looks like a case's field, misspelt or cut short."""
    fields = [fold(field) for field in case.fields if field not in _PROVIDED]
    if get_close_matches(name, fields, cutoff=0.8):
        return True
    if name in _USUAL_FOR_EXPECTED:
        return False
    return any(field.startswith(f"{name}_") for field in fields)


def _cell_values(transcript: Transcript | None) -> dict[str, object]:
    """Give the values that an app or a conversation adds, by name."""
    if transcript is None or not transcript.steps:
        return {}
    values: dict[str, object] = {}
    data = deepcopy(dict(transcript.data))
    if data:
        values["data"] = data
    values.update(data)
    values["transcript"] = transcript
    if transcript.env is not None:
        values["env"] = transcript.env
    return values


def _value_of(argument: Argument, attempt: Attempt, cell_values: dict[str, object]) -> Any:
    """Give what to pass for one parameter. A cell's value comes before a case's field."""
    parameter, source = argument
    name = parameter.name
    if name in cell_values and name not in _PROVIDED:
        return cell_values[name]
    if source in _PROVIDED:
        return _PROVIDED[source](attempt)
    if source is not None:
        return attempt.case[source]
    if name == "transcript":
        return attempt.transcript
    if parameter.default is not parameter.empty:
        return parameter.default
    raise CannotGrade(
        f"the function takes {name!r}, which neither the case nor the variant gave. "
        + suggest(name, cell_values)
    )
