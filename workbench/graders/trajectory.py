"""Grades the tool calls of a whole conversation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar, Literal, NamedTuple

from pydantic import field_validator

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.grade import Grade, no_answer
from workbench.core.messages import ToolCall
from workbench.core.tool_calls import as_tool_call
from workbench.graders.attempt import Attempt
from workbench.graders.base import ValueGrader
from workbench.graders.json_text import cut_to, difference
from workbench.util.lists import Names, split_names
from workbench.util.values import Json, data_in, quote, shorten

_NAME = re.compile(r"[\w.:/-]+")


class ExpectedCall(NamedTuple):
    name: str
    arguments: Json | None  # None: any will do


class Trajectory(ValueGrader):
    """The tool calls fit the value: a list of names, or of {name, arguments}."""

    mode: Literal["exact", "in_order", "any_order"] = "exact"
    only: Names | None = None
    forbid: Names = ()
    arguments: Literal["exact", "subset"] = "exact"

    value_hint: ClassVar[str] = "a list of tools' names, or of {name, arguments}"
    takes_data: ClassVar[bool] = True

    @field_validator("only")
    @classmethod
    def _names_a_tool(cls, only: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if only == ():
            raise ValueError(
                "`only` names no tool, so every call would fit. Name one, or remove it."
            )
        return only

    @property
    def tools_named(self) -> tuple[str, ...]:
        return (*(self.only or ()), *self.forbid)

    @property
    def metric_names(self) -> tuple[str, ...]:
        return "tool_recall", "tool_precision"

    def unanswered(self, value: list[ExpectedCall] | None) -> Grade:
        return no_answer(metrics=None if value is None else dict.fromkeys(self.metric_names, 0))

    def unfinished(self, attempt: Attempt, value: list[ExpectedCall] | None) -> Grade:
        """The calls that were made still count in the metrics."""
        return no_answer(metrics=self.grade(attempt, value).metrics)

    def bind(self, case: Case) -> list[ExpectedCall] | None:
        """With `forbid`, a case need not list calls: what it expects may be the answer."""
        expected = data_in(case.expected)
        is_text = isinstance(expected, str) and not re.fullmatch(
            r"\w+([_;|]\s*\w+|, ?\w+)+", expected
        )
        if self.forbid and self.value is None and (expected is None or is_text):
            return None
        wanted: list[ExpectedCall] = super().bind(case)
        return wanted

    def convert(self, value: object) -> list[ExpectedCall]:
        items = split_names(data_in(value))
        return [self._wanted(item) for item in (items if isinstance(items, list) else [items])]

    def grade(self, attempt: Attempt, value: list[ExpectedCall] | None) -> Grade:
        made = (attempt.transcript or attempt.reply).tool_calls
        banned = next((call for call in made if call.name in self.forbid), None)
        ban = banned and f"it called {banned.name}, which is forbidden"
        if value is None:
            return Grade(not ban, reason=ban or "no forbidden call")
        calls = [call for call in made if self.only is None or call.name in self.only]
        wanted = [each for each in value if self.only is None or each.name in self.only]
        paired = self._paired(wanted, calls)
        metrics = {
            "tool_recall": len(paired) / len(wanted) if wanted else 1.0,
            "tool_precision": len(paired) / len(calls) if calls else 1.0,
        }
        problem = ban or self._problem(wanted, calls, paired)
        return Grade(not problem, reason=problem or f"it called {_listed(calls)}", metrics=metrics)

    def _wanted(self, item: object) -> ExpectedCall:
        if isinstance(item, str) and _NAME.fullmatch(item.strip()):
            return ExpectedCall(item.strip(), None)
        with suppress(TypeError):
            call = as_tool_call(item)
            arguments = call.arguments
            keys = item.get("function", item) if isinstance(item, dict) else {}
            if keys and set(keys) <= {"name", "id", "type"}:
                return ExpectedCall(call.name, None)
            if isinstance(arguments, dict) and (arguments or len(keys) != 2 or {} in keys.values()):
                return ExpectedCall(call.name, arguments)
        raise InputError(f"{quote(item)} is not a tool call. Give {self.value_hint}.")

    def _mismatch(self, want: ExpectedCall, call: ToolCall) -> str | None:
        if want.name != call.name:
            return f"it is {call.name}"
        if want.arguments is None:
            return None
        got = (
            cut_to(want.arguments, call.arguments) if self.arguments == "subset" else call.arguments
        )
        return difference(want.arguments, got, "arguments")

    def _paired(self, wanted: list[ExpectedCall], calls: list[ToolCall]) -> dict[int, int]:
        """As many pairs as there can be, by call. Taking the first fit could waste a call."""
        fits = [[j for j, c in enumerate(calls) if not self._mismatch(w, c)] for w in wanted]
        paired: dict[int, int] = {}

        def place(index: int, tried: set[int]) -> bool:
            for j in sorted(fits[index], key=paired.__contains__):
                if j not in tried:
                    tried.add(j)
                    if j not in paired or place(paired[j], tried):
                        paired[j] = index
                        return True
            return False

        for index in range(len(wanted)):
            place(index, set())
        return paired

    def _problem(
        self, wanted: list[ExpectedCall], calls: list[ToolCall], paired: dict[int, int]
    ) -> str:
        spare, made = [c for j, c in enumerate(calls) if j not in paired], _listed(calls)
        for want in (each for i, each in enumerate(wanted) if i not in paired.values()):
            if near := next((call for call in spare if call.name == want.name), None):
                return f"it called {want.name}, but {self._mismatch(want, near)}"
            return f"a call to {want.name} is missing; it called {made}"
        if self.mode == "exact" and spare:
            return f"the call to {spare[0].name} is not expected; it called {made}"
        rest = iter(calls)
        in_order = all(any(not self._mismatch(want, call) for call in rest) for want in wanted)
        if self.mode == "any_order" or in_order:
            return ""
        return f"the order should be {_listed(wanted)}; it called {made}"


def _listed(calls: Sequence[ToolCall | ExpectedCall]) -> str:
    return shorten(", ".join(call.name for call in calls), 200) or "no tool"
