"""The grader of an extractor: which fields of the JSON are right?"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar

from pydantic import Field

from workbench.core.case import AllCases, Case, with_fields
from workbench.core.errors import InputError, Place, suggest
from workbench.core.grade import Grade, no_answer
from workbench.core.options import Fraction
from workbench.core.prices import total_cost
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, Typed, ValueGrader, check_texts
from workbench.graders.cell_grading import Bound
from workbench.graders.dates import DateEquals
from workbench.graders.field_check import FieldChecker
from workbench.graders.field_tree import (
    Expected,
    FieldResult,
    as_detail,
    leaves_of,
    means,
    missing,
    parts_of,
    path_to,
)
from workbench.graders.group import Composite
from workbench.graders.instance_spellings import spelled_like
from workbench.graders.json_text import objects_in, parse_json
from workbench.util.formatting import counted
from workbench.util.lists import listed_values
from workbench.util.values import NO, YES, Json, as_text, data_in, fold, is_blank, quote, to_json

_MOST_REASONS = 3  # wrong fields that a reason names


class Fields(Composite, ValueGrader):
    """Passes when every field of the expected JSON is right in the answer.

    Use it for extraction. The score is the share of the fields that are right. Extra keys in the
    answer are ignored. A field must equal its expected value, except that dates are compared as
    dates.

    Example:
        type: fields
        value: {total: 12.5, city: Oslo}
        compare: {total: number}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The expected JSON. A text in it may use the case's fields, as in `{{ city }}`. By "
            "default it is the case's `expected`."
        ),
        examples=[{"total": 12.5, "city": "Oslo"}],
    )
    compare: Any = Field(
        default=None,
        description=(
            "A grader for each field that need not be exactly equal. Name the field by its path, "
            "such as `items.name`, or by the end of the path. The grader gets the field's "
            "expected value."
        ),
        examples=[{"total": "number"}],
    )
    unordered: Typed = Field(
        default=None,
        description=(
            "The lists whose order does not matter, or `true` for every list. Their items are "
            "paired so that the most fields match."
        ),
        examples=[["items"]],
    )
    day_first: bool | None = Field(
        default=None,
        description=(
            "How to read a date such as 03/04/2026: `true` for 3 April, `false` for 4 March. By "
            "default such a date fails as ambiguous, unless the answer and the value both write "
            "it that way."
        ),
        examples=[True],
    )
    threshold: Fraction = Field(
        default=1,
        description="The share of the fields that must be right, from 0 to 1.",
        examples=[0.8],
    )
    anywhere: bool = Field(
        default=False,
        description=(
            "Allow other text around the JSON. The last complete object in the answer is graded."
        ),
        examples=[True],
    )

    value_hint: ClassVar[str] = "the JSON to compare with"
    takes_data: ClassVar[bool] = True

    _compared: list[str]  # the keys of `compare`, in the order of `_members`
    _unordered: list[str] | None  # None: every list

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        compare = self.compare or {}
        if not isinstance(compare, dict):
            raise InputError("`compare` must map fields to graders, as in {total: number}.")
        self._compared = [str(name) for name in compare]
        self._members = tuple(self._member(name, spec, context) for name, spec in compare.items())
        self._unordered = _unordered_lists(self.unordered)

    def _member(self, name: object, spec: object, context: Context) -> Grader:
        """Build the grader that `compare` gives for a field. A `date` inherits `day_first`."""
        graders = context.build(spec, Place(path=f"compare.{name}"), context)
        if len(graders) != 1:
            raise InputError(f"`compare` takes one grader for {name}. Put several into a `group`.")
        [grader] = graders
        if isinstance(grader, DateEquals) and grader.day_first is None:
            return grader.model_copy(update={"day_first": self.day_first})
        return grader

    def fill(self, value: object, case: Case) -> Any:
        """Fill in the case's fields, and parse them: a table holds a list or object as text."""
        filled = super().fill(value, case)
        if isinstance(value, str) and filled != value:
            return data_in(filled)
        return filled

    def convert(self, value: object) -> object:
        data = data_in(value)
        if isinstance(data, str):
            with suppress(ValueError):
                data = parse_json(data, strict=False)
        if not isinstance(data, dict | list) or data == {}:
            raise InputError(
                f'{quote(value)} is not JSON with fields. Write it like {{"total": 12}}.'
            )
        return data

    def bind_in_suite(self, case: Case, others: AllCases) -> Expected:
        value = self.bind(case)
        key = to_json(["fields", self.value, self._compared, self._unordered])
        peers = others.once(key, lambda: self._peers(others.cases or [case]))
        return self._tree(value, "", case=case, peers=peers)

    def _peers(self, cases: Sequence[Case]) -> list[AllCases]:
        """Give each member all the values that it meets, as cases: `label` needs to know them.

        Raises InputError if `compare` or `unordered` names a field that no case expects.
        """
        names = [*self._compared, *(self._unordered or ())]
        if not names:
            return []
        parts: list[tuple[Case, str, object]] = []
        for case in cases:
            with suppress(InputError):
                parts += [(case, field, value) for field, value in parts_of(self.bind(case), "")]
        known = list(dict.fromkeys(field for _, field, _ in parts if field))
        for name in names:
            if not any(means(name, field) for field in known):
                raise self.error(f"no case expects a field {name!r}. {suggest(name, known)}")
        peers = []
        for name in self._compared:
            member_cases = []
            for case, field, value in parts:
                if means(name, field):
                    member_cases.append(with_fields(case, expected=value))
            peers.append(AllCases(member_cases))
        return peers

    def _tree(self, value: object, field: str, case: Case, peers: list[AllCases]) -> Expected:
        """Build the tree of an expected value, with a member bound to each field that has one."""
        if isinstance(value, list) and value:
            items = [self._tree(item, f"{field}[]", case=case, peers=peers) for item in value]
            return Expected(field, value, items=items)
        index = self._member_index(field)
        if index is not None and not is_blank(value) and value != []:
            member = self._members[index]
            member_value = member.bind_in_suite(with_fields(case, expected=value), peers[index])
            return Expected(field, value, bound=Bound(member, member_value))
        if isinstance(value, dict) and value:
            keys = {
                key: self._tree(item, path_to(field, key), case=case, peers=peers)
                for key, item in value.items()
            }
            return Expected(field, value, keys=keys)
        return Expected(field, value)

    def _member_index(self, field: str) -> int | None:
        """Find the member for a field. Where several names mean the field, the longest wins."""
        fitting = [index for index, name in enumerate(self._compared) if means(name, field)]
        return max(fitting, key=lambda index: len(self._compared[index]), default=None)

    def unanswered(self, value: Expected, why: str = "") -> Grade:
        details = [as_detail(missing(leaf, at)) for leaf, at in leaves_of(value, "")]
        return no_answer(why, fields=details)

    async def grade(self, attempt: Attempt, value: Expected) -> Grade:
        json_type = dict if isinstance(value.value, dict) else list
        try:
            data = parse_json(attempt.answer, strict=False)
        except ValueError as error:
            embedded = [part for part in objects_in(attempt.answer) if isinstance(part, json_type)]
            if not embedded:
                return self.unanswered(value, f"not JSON ({error})")
            if not self.anywhere:
                hint = "`anywhere: true` would find the JSON in it"
                return self.unanswered(value, f"not JSON ({error}); {hint}")
            data = embedded[-1]
        if not isinstance(data, json_type):
            type_name = "list" if value.keys is None else "object"
            return self.unanswered(value, f"it is not a JSON {type_name}")
        checker = FieldChecker(attempt, self._unordered, self.day_first)
        return self._graded(await checker.check(value, spelled_like(value.value, data), ""))

    def _graded(self, results: list[FieldResult]) -> Grade:
        wrong = [result for result in results if result.status != "right"]
        share = 1 - len(wrong) / len(results)
        reason = _reasons(wrong) or f"{counted(len(results), 'field')} right"
        details: Json = {"fields": [as_detail(result) for result in results]}
        if self.judge:
            details["cost"] = total_cost(result.cost for result in results)
        passed = round(share, 12) >= self.threshold
        return Grade(passed, share, reason, details=details)


def _unordered_lists(option: object) -> list[str] | None:
    """Read `unordered` as the names of lists, or as None for every list."""
    check_texts(option, "`unordered`")
    word = fold(as_text(option))
    if word in YES:
        return None
    if word in ("", *NO):
        return []
    return listed_values(option)


def _reasons(wrong: list[FieldResult]) -> str:
    reasons = [f"{result.at or 'the JSON'}: {result.reason}" for result in wrong[:_MOST_REASONS]]
    if len(wrong) > _MOST_REASONS:
        reasons.append(f"and {len(wrong) - _MOST_REASONS:,} more")
    return "; ".join(reasons)
