"""The grader of the tool calls in a whole conversation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar, Literal, NamedTuple

from pydantic import Field, field_validator

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.grade import Grade, no_answer
from workbench.core.messages import ToolCall
from workbench.core.tool_calls import as_tool_call
from workbench.graders.attempt import Attempt
from workbench.graders.base import Typed, ValueGrader, as_list
from workbench.graders.json_text import cut_to, difference
from workbench.util.lists import Names, split_names
from workbench.util.values import Json, data_in, quote, shorten

_TOOL_NAME = re.compile(r"[\w.:/-]+")
# A text that is tools' names and not prose, such as "find_order" or "search, book".
_NAMES_OF_TOOLS = re.compile(r"\w+([_;|]\s*\w+|, ?\w+)+")


class ExpectedCall(NamedTuple):
    """A tool call that a case expects."""

    name: str
    arguments: Json | None  # None: any will do


class Trajectory(ValueGrader):
    """Passes when the model makes the expected tool calls.

    It looks at the calls of the whole conversation. It reports the metrics `tool_recall` and
    `tool_precision`.

    Example:
        {type: trajectory, value: [find_order, refund_order], mode: in_order}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The expected calls. Each is a tool's name, or a mapping with its `name` and "
            "`arguments`. By default it is the case's `expected`."
        ),
        examples=[["find_order", "refund_order"]],
    )
    mode: Literal["exact", "in_order", "any_order"] = Field(
        default="exact",
        description=(
            "How closely the calls must follow the list. `exact` needs these calls, in this "
            "order, and no others. `in_order` allows other calls too. `any_order` allows other "
            "calls and any order."
        ),
        examples=["in_order"],
    )
    only: Names | None = Field(
        default=None,
        description=(
            "Look only at calls of these tools, both in the list and in the conversation. By "
            "default every tool counts."
        ),
        examples=[["refund_order"]],
    )
    forbid: Names = Field(
        default=(),
        description=(
            "Tools that must not be called. If you set this, a case need not list any expected "
            "calls."
        ),
        examples=[["delete_account"]],
    )
    arguments: Literal["exact", "subset"] = Field(
        default="exact",
        description=(
            "How to compare arguments, where an expected call lists them. `exact` allows no "
            "others. `subset` allows more, at any depth."
        ),
        examples=["subset"],
    )

    value_hint: ClassVar[str] = "a list of tools' names, or of {name, arguments}"
    takes_data: ClassVar[bool] = True

    @field_validator("only")
    @classmethod
    def _names_a_tool(cls, only: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if only == ():
            raise ValueError(
                "`only` names no tool, so nothing would be checked. Name a tool, or remove `only`."
            )
        return only

    @property
    def tools_named(self) -> tuple[str, ...]:
        return (*(self.only or ()), *self.forbid)

    @property
    def metric_names(self) -> tuple[str, ...]:
        return "tool_recall", "tool_precision"

    def unanswered(self, value: list[ExpectedCall] | None) -> Grade:
        if value is None:
            return no_answer()
        return no_answer(metrics=dict.fromkeys(self.metric_names, 0))

    def unfinished(self, attempt: Attempt, value: list[ExpectedCall] | None) -> Grade:
        """Fail the conversation, but count the calls that were made in the metrics."""
        return no_answer(metrics=self.grade(attempt, value).metrics)

    def bind(self, case: Case) -> list[ExpectedCall] | None:
        """Give the expected calls, or None if only `forbid` applies.

        With `forbid`, a case need not list calls: what it expects may be the answer.
        """
        expected = data_in(case.expected)
        is_prose = isinstance(expected, str) and not _NAMES_OF_TOOLS.fullmatch(expected)
        if self.forbid and self.value is None and (expected is None or is_prose):
            return None
        wanted: list[ExpectedCall] = super().bind(case)
        return wanted

    def convert(self, value: object) -> list[ExpectedCall]:
        items = split_names(data_in(value))
        return [self._expected_call(item) for item in as_list(items)]

    def grade(self, attempt: Attempt, value: list[ExpectedCall] | None) -> Grade:
        all_calls = (attempt.transcript or attempt.reply).tool_calls
        problem = self._forbidden_call(all_calls)
        if value is None:
            return Grade(not problem, reason=problem or "no forbidden call")
        calls = [call for call in all_calls if self._counts(call.name)]
        wanted = [want for want in value if self._counts(want.name)]
        paired = self._paired(wanted, calls)
        metrics = {
            "tool_recall": _share(len(paired), len(wanted)),
            "tool_precision": _share(len(paired), len(calls)),
        }
        problem = problem or self._problem(wanted, calls, paired)
        return Grade(not problem, reason=problem or f"it called {_listed(calls)}", metrics=metrics)

    def _forbidden_call(self, calls: Sequence[ToolCall]) -> str:
        """Say which forbidden tool was called first, or give an empty text."""
        for call in calls:
            if call.name in self.forbid:
                return f"it called {call.name}, which is forbidden"
        return ""

    def _counts(self, tool: str) -> bool:
        return self.only is None or tool in self.only

    def _expected_call(self, item: object) -> ExpectedCall:
        """Read an item of the value: a tool's name, or a call in any vendor's form."""
        if isinstance(item, str) and _TOOL_NAME.fullmatch(item.strip()):
            return ExpectedCall(item.strip(), None)
        with suppress(TypeError):
            call = as_tool_call(item)
            keys = item.get("function", item) if isinstance(item, dict) else {}
            if keys and set(keys) <= {"name", "id", "type"}:
                return ExpectedCall(call.name, None)
            if isinstance(call.arguments, dict):
                # A name and one other key that gave no arguments: that key is likely misspelt.
                is_misspelt = not call.arguments and len(keys) == 2 and {} not in keys.values()
                if not is_misspelt:
                    return ExpectedCall(call.name, call.arguments)
        raise InputError(f"{quote(item)} is not a tool call. Give {self.value_hint}.")

    def _mismatch(self, want: ExpectedCall, call: ToolCall) -> str | None:
        """Say how a call differs from the expected one, or give None if it fits."""
        if want.name != call.name:
            return f"it is {call.name}"
        if want.arguments is None:
            return None
        got: object = call.arguments
        if self.arguments == "subset":
            got = cut_to(want.arguments, got)
        return difference(want.arguments, got, "arguments")

    def _paired(self, wanted: list[ExpectedCall], calls: list[ToolCall]) -> dict[int, int]:
        """Map the index of each call to that of an expected call, making as many pairs as can be.

        Taking the first fit could waste a call, so this is a maximum bipartite matching, found by
        augmenting paths (Kuhn's algorithm).
        """
        fitting_calls = []
        for want in wanted:
            fits = [index for index, call in enumerate(calls) if not self._mismatch(want, call)]
            fitting_calls.append(fits)
        paired: dict[int, int] = {}

        def pair_up(want_index: int, tried: set[int]) -> bool:
            """Find a call for an expected one, moving earlier pairs to other calls if need be."""
            free_first = sorted(fitting_calls[want_index], key=lambda index: index in paired)
            for call_index in free_first:
                if call_index in tried:
                    continue
                tried.add(call_index)
                if call_index not in paired or pair_up(paired[call_index], tried):
                    paired[call_index] = want_index
                    return True
            return False

        for want_index in range(len(wanted)):
            pair_up(want_index, set())
        return paired

    def _problem(
        self, wanted: list[ExpectedCall], calls: list[ToolCall], paired: dict[int, int]
    ) -> str:
        """Say what is wrong with the calls, or give an empty text."""
        made = _listed(calls)
        spare = [call for index, call in enumerate(calls) if index not in paired]
        unmet = [want for index, want in enumerate(wanted) if index not in paired.values()]
        if unmet:
            want = unmet[0]
            for call in spare:
                if call.name == want.name:
                    return f"it called {want.name}, but {self._mismatch(want, call)}"
            return f"a call to {want.name} is missing; it called {made}"
        if self.mode == "exact" and spare:
            return f"the call to {spare[0].name} is not expected; it called {made}"
        if self.mode == "any_order" or self._are_in_order(wanted, calls):
            return ""
        return f"the order should be {_listed(wanted)}; it called {made}"

    def _are_in_order(self, wanted: list[ExpectedCall], calls: list[ToolCall]) -> bool:
        """Tell whether the expected calls were made in their order, with any others between."""
        met = 0
        for call in calls:
            if met < len(wanted) and not self._mismatch(wanted[met], call):
                met += 1
        return met == len(wanted)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0


def _listed(calls: Sequence[ToolCall | ExpectedCall]) -> str:
    return shorten(", ".join(call.name for call in calls), 200) or "no tool"
