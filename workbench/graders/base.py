"""The base classes of all graders: `Grader`, and `ValueGrader` for those that compare."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from workbench.core.attach import Attach
from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError, Place
from workbench.core.grade import Grade, no_answer
from workbench.core.model import Model
from workbench.core.options import Options
from workbench.core.variant import Syntax
from workbench.graders.attempt import Attempt
from workbench.graders.judging import Judge
from workbench.templating.template import template
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.patterns import compile_pattern
from workbench.usercode.source import source_hash
from workbench.util.holdout_redaction import without_quotes
from workbench.util.instances import InstanceData, as_typed_data
from workbench.util.values import Json, as_text, data_in, fold, is_blank, quote

# An option that takes any value: a text stays as it was typed, and a list or a mapping is data.
Typed = Annotated[Any, BeforeValidator(as_typed_data)]


class Context(NamedTuple):
    """What a grader takes from its suite."""

    functions: FunctionLoader
    syntax: Syntax
    judge: Callable[[object], Judge]  # from a grader's own `model`, or from None the suite's
    build: Callable[[object, Place, Context], tuple[Grader, ...]]  # the members of a group
    read_file: Callable[[str, bool], object]  # a path's text or, if the flag is set, its data
    attach: Attach = Attach(())  # the fields that any variant attaches
    offers: frozenset[str] = frozenset()  # `data` if a variant is an app, `env` if one has that


class Grader(Options):
    """The base class of every grader. Subclass it to add a type of grader from your own package.

    Each annotated field of your class becomes an option that a suite can set. Define `grade`, and
    register the class under the entry point group `workbench.graders`. To compare the answer with
    an expected value, subclass `ValueGrader` instead.

    Example:
        from workbench.plugin import Grader

        class FewLines(Grader):
            most: int = 3

            def grade(self, attempt, value):
                lines = len(attempt.answer.splitlines())
                return wb.Grade(lines <= self.most, reason=f"{lines} lines")
    """

    type: str = Field(
        description=(
            "Which grader this is. A grader with no other options can be written as its type alone."
        ),
        examples=["exact"],
    )
    name: str | None = Field(
        default=None,
        description="What the results call this grader. By default they use its type.",
        examples=["right city"],
    )
    extract: Annotated[str, Field(min_length=1)] | None = Field(
        default=None,
        description=(
            "A regex that picks the part of the answer to grade. The grader gets the first group "
            "of the last match, or the whole match if there is no group. If nothing matches, the "
            'grader fails with "no answer".'
        ),
        examples=[r"Category: (\w+)"],
    )
    of: str | None = Field(
        default=None,
        description=(
            "What to grade instead of the answer. Name a key of the data that your app returns, "
            "or write `transcript` for the whole conversation."
        ),
        examples=["transcript"],
    )
    turn: PositiveInt | None = Field(
        default=None,
        description=(
            "Which turn of a conversation to grade, counted from 1. By default the last answer is "
            "graded."
        ),
        examples=[2],
    )
    negate: bool = Field(
        default=False,
        description='Swap pass and fail. An error stays an error, and "no answer" still fails.',
        examples=[True],
    )
    binary: bool = Field(
        default=False,
        description="Give no partial credit: the score is 1 for a pass and 0 for a fail.",
        examples=[True],
    )
    weight: NonNegativeFloat = Field(
        default=1.0,
        description=(
            "How much this grader counts in the cell's mean score. With 0, its result is shown "
            "but cannot fail the cell."
        ),
        examples=[2],
    )

    # The options that `{file: PATH}` can stand for, and whether that file holds data.
    from_files: ClassVar[Mapping[str, bool]] = {}

    _place: Place = Place()
    _syntax: Syntax = "plain"

    _script: str | None = None

    @property
    def label(self) -> str:
        """The name under which its results are shown."""
        if self.name:
            return self.placed(self.name)
        if self.negate:
            return self.placed(f"not {self.type}")
        return self.placed(self.type)

    @property
    def from_script(self) -> str | None:
        """The case field whose scripted turns this grader came with, if any.

        The grader then applies only to variants that play those turns.
        """
        return self._script

    @property
    def reads_env(self) -> bool:
        """Whether it looks at the environment that a variant's tools worked on."""
        return False

    @property
    def sends_files(self) -> bool:
        """Whether it sends a case's attachments to a judge."""
        return False

    @property
    def parts(self) -> tuple[Grader, ...]:
        """This grader, and any graders that it is made of."""
        return (self,)

    @property
    def tools_named(self) -> tuple[str, ...]:
        """The tools that its options name."""
        return ()

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The metrics that its grades may have, so that a gate can refuse any other at once."""
        return ()

    @property
    def reads_answer(self) -> bool:
        """Whether it needs an answer in order to grade."""
        return True

    @property
    def reads_only_answer(self) -> bool:
        """Whether one answer to one case always gets the same grade, whatever else a cell has."""
        return False

    def unanswered(self, value: Any) -> Grade:
        """Give the grade of a reply that has no answer to grade."""
        return no_answer()

    def unfinished(self, attempt: Attempt, value: Any) -> Grade:
        """Give the grade of a conversation that was stopped before it came to an answer."""
        return self.unanswered(value)

    def spelled(self, data: object) -> str:
        """Turn a part of an app's data into the text to grade."""
        return as_text(data)

    def placed(self, label: str) -> str:
        """Add to a label what `of` and `turn` pick, as in "turn 2 exact of city"."""
        if self.of and not self.name:
            label = f"{label} of {self.of}"
        if self.turn:
            label = f"turn {self.turn} {label}"
        return label

    def in_script(self, script: str, turn: int) -> Self:
        """Give a copy that grades one turn of the script in the case field `script`."""
        copy = self.model_copy(update={"turn": turn})
        copy._script = script  # noqa: SLF001
        return copy

    @property
    def rating_subject(self) -> str:
        """What it judges, as a text that stays the same while a person's rating still applies."""
        return self.label

    @property
    def judge(self) -> Judge | None:
        """The judge that it asks, if any."""
        return None

    @property
    def models(self) -> list[Model]:
        """The model of each call that it makes for one answer."""
        if self.judge is None:
            return []
        return [self.judge.model]

    @property
    def failure_class(self) -> str | None:
        """The class of failure that failing it amounts to, if that is always the same."""
        return None

    @property
    def waits(self) -> bool:
        """Whether `grade` gives an awaitable."""
        return False

    @property
    def reads_expected(self) -> bool:
        """Whether it uses a case's `expected`."""
        return False

    def prepare(self, place: Place, context: Context) -> None:
        """Check, once, whatever does not depend on the case."""
        self._place = place
        self._syntax = context.syntax
        if self.extract is not None:
            compile_pattern(self.extract)
        if self.of not in (None, "output", "transcript") and "data" not in context.offers:
            raise InputError(
                f"`of: {self.of}` names a key of an app's data, but no variant is an app. "
                "Remove `of`, or write `of: transcript` to grade the whole conversation."
            )

    def unused(self) -> Iterator[str]:
        """Yield a phrase for each option that is set and has no effect."""
        return iter(())

    def workings(self) -> Iterator[tuple[str, str]]:
        """Yield the name and state of each thing besides its options that decides its grades."""
        for model in dict.fromkeys(self.models):
            state = f"{model}"
            if model.function:
                state += f" {source_hash(model.function)}"
            yield f"the model of {self.label}", state

    def case_workings(self, cases: Sequence[Case]) -> Iterator[tuple[str, str]]:
        """Do what `workings` does, for the things that depend on the suite's cases."""
        return iter(())

    def case_files(self, cases: Sequence[Case]) -> set[Path]:
        """Give the files that it grades these cases by, such as their databases."""
        return set()

    def files_read(self) -> set[Path]:
        """Give the files that its code read as it was loaded."""
        return set()

    def skips(self, case: Case) -> bool:
        """Tell whether it leaves this case to other graders."""
        return False

    def bind(self, case: Case) -> Any:
        """Give the value to compare this case's answers with, which `grade` is then passed.

        Raises InputError if the case lacks a value that the grader needs.
        """
        return None

    def bind_in_suite(self, case: Case, others: AllCases) -> Any:
        """Do what `bind` does. A grader that must know the suite's other cases overrides this."""
        return self.bind(case)

    def error(self, problem: str) -> InputError:
        """Make an error that points to this grader in the suite's file."""
        return self._place.error(problem)

    def misfit(self, case: Case, problem: str) -> InputError:
        """Make the error for a case that this grader cannot grade.

        A holdout case is neither named nor quoted, if its place in a file can be given instead.
        """
        where = f" ({case.place})" if str(case.place) else ""
        if case.split == "holdout" and where:
            return self.error(f"{self.label} on a holdout case{where}: {without_quotes(problem)}")
        return self.error(f"{self.label} on case {case.id!r}{where}: {problem}")

    @abstractmethod
    def grade(self, attempt: Attempt, value: Any) -> Grade | Awaitable[Grade]:
        """Grade one answer. It runs on the event loop, so it should be quick.

        Args:
            attempt: The answer, with its reply and its case.
            value: What to compare with, for a `ValueGrader`. For any other grader it is None.

        Returns:
            A `Grade`.

        Raises:
            CannotGrade: The answer can be neither passed nor failed. The cell becomes an error.
        """

    def spec(self) -> Json:
        """Give the options that are set, as a suite would state them."""
        fields = type(self).model_fields
        return {name: getattr(self, name) for name in fields if name in self.model_fields_set}


class ValueGrader(Grader):
    """The base class of a grader that compares the answer with a value.

    It adds the options `value` and `optional`. Your `grade` gets the value as text, with the case's
    fields filled in. If the suite gives no `value`, it gets the case's `expected`.

    Example:
        from workbench.plugin import ValueGrader

        class EndsWith(ValueGrader):
            def grade(self, attempt, value):
                return wb.Grade(attempt.answer.endswith(value))
    """

    value: Typed = Field(
        default=None,
        description=(
            "What to compare the answer with. Write `{{ name }}` to use a field of the case. By "
            "default it is the case's `expected`."
        ),
        examples=["{{ city }}"],
    )
    optional: bool = Field(
        default=False,
        description=(
            "Skip a case that has no value to compare with, or only an empty list that this "
            "grader cannot use. Otherwise such a case is an error before any call."
        ),
        examples=[True],
    )

    # What `value` is, for messages and forms.
    value_hint: ClassVar[str] = "the text to compare with"
    takes_data: ClassVar[bool] = False  # whether `value` may hold mappings, and not only texts
    from_files: ClassVar[Mapping[str, bool]] = {"value": False}

    @property
    def reads_expected(self) -> bool:
        return self.value is None or "expected" in map(fold, self.value_fields())

    def value_fields(self, required: bool = False) -> Iterator[str]:
        """Yield the names of the case fields that `value` may read, or only those that it must."""
        for text in _strings(self.value):
            parsed = template(text, self._syntax)
            if required:
                yield from parsed.required
            else:
                yield from parsed.required | parsed.optional

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        if not self.takes_data:
            check_texts(self.value, "`value`")
        if self.value is not None and not any(self.value_fields()):
            # The value is the same for every case, so it can be checked now.
            self.convert(self.fill(self.value, Case("", {})))

    def skips(self, case: Case) -> bool:
        if not self.optional:
            return False
        if any(name not in case for name in self.value_fields(required=True)):
            return True
        value = self._value_for(case)
        return is_blank(value) or self.is_nothing(data_in(value))

    def is_nothing(self, value: object) -> bool:
        """Tell whether a value is an empty list or mapping that this grader cannot compare with."""
        if value not in ([], {}):
            return False
        try:
            self.convert(value)
        except InputError:
            return True
        return False

    def bind(self, case: Case) -> Any:
        try:
            value = self._value_for(case)
            if value is None:
                raise InputError(
                    "there is no value to compare with. Give the case an `expected`, "
                    f"give the grader a `value` ({self.value_hint}), or set `optional: true` on it."
                )
            return self.convert(value)
        except InputError as error:
            raise self.misfit(case, str(error)) from None

    def _value_for(self, case: Case) -> Any:
        if self.value is None:
            return self.default(case)
        return self.fill(self.value, case)

    def default(self, case: Case) -> Any:
        """Give what to compare with where the grader has no `value`."""
        return case.expected

    def fill(self, value: object, case: Case) -> Any:
        """Put the case's fields into the value. A template that is one field keeps its type."""
        if isinstance(value, InstanceData):  # whose texts are no templates
            return value
        if isinstance(value, list):
            return [self.fill(item, case) for item in value]
        if isinstance(value, dict):
            return {key: self.fill(item, case) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        parsed = template(value, self._syntax)
        if name := parsed.only_field(case):
            if case[name] == "":  # an empty cell of a table
                return None
            return case[name]
        return self.render(value, case)

    def render(self, text: str, case: Case) -> str:
        return template(text, self._syntax).render(case)

    def convert(self, value: object) -> Any:
        """Put the value in the form that `grade` takes. Raises InputError if that cannot be."""
        return as_text(value)


def as_list(value: object) -> list[Any]:
    """Give a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def check_texts(value: object, what: str) -> None:
    """Raise InputError unless the value is one text or number, or a plain list of them."""
    for item in as_list(value):
        if isinstance(item, dict | list):
            raise InputError(
                f"{what} takes a text or a list of texts, not {quote(item)}. In YAML, put quotes "
                'around a text that has a colon or starts with a bracket, as in "{{ name }}".'
            )


def _strings(value: object) -> Iterator[str]:
    """Yield every string in some data, at any depth, except for keys and in an instance."""
    if isinstance(value, InstanceData):
        return
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        for item in value.values():
            yield from _strings(item)
