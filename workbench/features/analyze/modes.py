"""A failure mode: a named group of failures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from workbench.core.errors import InputError, suggest
from workbench.features.analyze.mode_judge import ModeJudge
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.util.formatting import counted
from workbench.util.secrets import Secrets
from workbench.util.values import Json, encodable, fold

NOT_GROUPED = "Not grouped"  # as an annotation's mode, it keeps an output out of every group
NamedBy = Literal["person", "writer", "text"]


@dataclass(frozen=True, repr=False)
class FailureMode:
    """A named group of answers that fail in the same way.

    Attributes:
        name: The mode's name.
        description: A sentence about the mode, or a few of its notes.
        named_by: Where the name came from: a "person", the "writer" model, or the "text" of the
            most typical failure.
        outputs: The failed answers. Their form is private, so use `cases` and `count`.
        judge: The mode's judge, or None if you asked for none.

    Example:
        for mode in wb.analyze("my-suite").modes:
            print(mode.count, mode.name, mode.description)
    """

    name: str
    description: str
    named_by: NamedBy
    outputs: tuple[AnnotatedOutput, ...] = ()
    judge: ModeJudge | None = None

    @property
    def cases(self) -> list[str]:
        """The ids of the cases that have an answer in this mode."""
        return list(dict.fromkeys(output.cell.case.id for output in self.outputs))

    @property
    def count(self) -> int:
        """How many different answers are in this mode."""
        return len(self.outputs)

    def to_dict(self) -> Json:
        """Give the mode as JSON data."""
        return {
            "name": self.name,
            "description": self.description,
            "named_by": self.named_by,
            "count": self.count,
            "cases": self.cases,
            "items": [output.item for output in self.outputs],
            "judge": self.judge and self.judge.to_dict(),
        }

    def __repr__(self) -> str:
        return f"<FailureMode {self.name!r}: {counted(self.count, 'failure')}>"


def one_line(text: str) -> str:
    """Give a name or a description on one line, with no key in it."""
    return encodable(" ".join(Secrets().out_of(text).split()))


def most_frequent_first(modes: Iterable[FailureMode]) -> list[FailureMode]:
    filled = [mode for mode in modes if mode.outputs]
    return sorted(filled, key=lambda mode: (-mode.count, mode.name))


def find_mode(modes: Iterable[FailureMode], name: str) -> FailureMode | None:
    """Find a mode by its name, whatever the letter case and spacing."""
    return next((mode for mode in modes if fold(mode.name) == fold(name)), None)


def mode_named(modes: Sequence[FailureMode], name: str) -> FailureMode:
    """Give the mode of this name, or raise InputError."""
    mode = find_mode(modes, name)
    if mode is None:
        hint = suggest(name, [mode.name for mode in modes])
        raise InputError(f"there is no failure mode {name!r}. {hint}")
    return mode
