"""The grader of an extractor: which fields of the JSON are right?"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product, zip_longest
from typing import Any, ClassVar, Literal

from workbench.core.case import AllCases, Case, with_fields
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.grade import Grade, no_answer
from workbench.core.options import Fraction
from workbench.core.prices import total_cost
from workbench.graders.answers import normal
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, Typed, ValueGrader, check_texts
from workbench.graders.dates import DateEquals, compare_dates, is_date, is_only_a_date
from workbench.graders.field_tree import (
    Expected,
    FieldResult,
    as_detail,
    is_plain,
    leaves_of,
    means,
    missing,
    parts_of,
    path_to,
    value_at,
)
from workbench.graders.group import Composite
from workbench.graders.json_text import difference, objects_in, parse_json
from workbench.graders.marking import Bound, mark_all
from workbench.graders.numerals import is_same_number, numbers
from workbench.graders.numeric import NumberEquals
from workbench.util.formatting import counted
from workbench.util.lists import listed_values
from workbench.util.values import (
    NO,
    YES,
    Json,
    as_text,
    data_in,
    fold,
    is_blank,
    quote,
    shorten,
    to_json,
)

_MOST_PAIRS = 40_000  # of unequal items to try against each other; past it they pair in order


class Fields(Composite, ValueGrader):
    """Every field of the expected JSON matches. The score is the share that do."""

    compare: Any = None  # a grader by field
    unordered: Typed = None  # true, or the lists whose order does not count
    day_first: bool | None = None
    threshold: Fraction = 1
    anywhere: bool = False

    value_hint: ClassVar[str] = "the JSON to compare with"
    takes_data: ClassVar[bool] = True

    _compared: list[str]  # the field of each member
    _unordered: list[str] | None  # None: every list

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        if not isinstance(compare := self.compare or {}, dict):
            raise InputError("`compare` gives a grader by field, as in {total: number}.")
        self._compared = [str(name) for name in compare]
        self._members = tuple(
            _one(context.build(spec, Place(path=f"compare.{name}"), context), name)
            for name, spec in compare.items()
        )
        self._members = tuple(
            each.model_copy(update={"day_first": self.day_first})
            if isinstance(each, DateEquals) and each.day_first is None
            else each
            for each in self._members
        )
        check_texts(self.unordered, "`unordered`")
        asked = fold(as_text(self.unordered))
        self._unordered = (
            None if asked in YES else [] if asked in ("", *NO) else listed_values(self.unordered)
        )

    def fill(self, value: object, case: Case) -> Any:
        """A table's cell can only spell a list or an object."""
        filled = super().fill(value, case)
        return data_in(filled) if isinstance(value, str) and filled != value else filled

    def convert(self, value: object) -> object:
        data = data_in(value)
        with suppress(ValueError):
            data = parse_json(data, strict=False) if isinstance(data, str) else data
        if not isinstance(data, dict | list) or data == {}:
            raise InputError(
                f'{quote(value)} is not JSON with fields. Write it like {{"total": 12}}.'
            )
        return data

    def bind_among(self, case: Case, others: AllCases) -> Expected:
        own, key = self.bind(case), to_json(["fields", self.value, self._compared, self._unordered])
        peers = others.once(key, lambda: self._peers(others.cases or [case]))
        return self._expected(own, "", case, peers)

    def _peers(self, cases: Sequence[Case]) -> list[AllCases]:
        """For each member, every value that it meets, as a case: `label` needs to know them."""
        parts: list[tuple[Case, str, object]] = []
        for case in cases if self._compared or self._unordered else ():
            with suppress(InputError):
                parts += [(case, *part) for part in parts_of(self.bind(case), "")]
        known = list(dict.fromkeys(field for _, field, _ in parts if field))
        for name in (*self._compared, *(self._unordered or ())):
            if not any(means(name, field) for field in known):
                raise self.error(f"no case expects a field {name!r}. {suggest(name, known)}")
        return [
            AllCases([with_fields(c, expected=v) for c, field, v in parts if means(name, field)])
            for name in self._compared
        ]

    def _expected(self, value: object, field: str, case: Case, peers: list[AllCases]) -> Expected:
        fitting = [i for i, name in enumerate(self._compared) if means(name, field)]
        if isinstance(value, list) and value:
            return Expected(
                field, value, items=[self._expected(v, f"{field}[]", case, peers) for v in value]
            )
        if fitting and not is_blank(value) and value != []:
            index = max(fitting, key=lambda i: len(self._compared[i]))
            member, own = self._members[index], with_fields(case, expected=value)
            return Expected(field, value, bound=Bound(member, member.bind_among(own, peers[index])))
        if isinstance(value, dict) and value:
            keys = {k: self._expected(v, path_to(field, k), case, peers) for k, v in value.items()}
            return Expected(field, value, keys)
        return Expected(field, value)

    def unanswered(self, value: Expected, why: str = "") -> Grade:
        findings = (missing(leaf, at) for leaf, at in leaves_of(value, ""))
        return no_answer(why, fields=[as_detail(finding) for finding in findings])

    async def grade(self, attempt: Attempt, value: Expected) -> Grade:
        try:
            data = parse_json(attempt.answer, strict=False)
        except ValueError as error:
            alike = [
                d
                for d in objects_in(attempt.answer)
                if isinstance(d, dict) == isinstance(value.value, dict)
            ]
            if not (alike and self.anywhere):
                hint = "; `anywhere: true` would find the JSON in it" * bool(alike)
                return self.unanswered(value, f"not JSON ({error}){hint}")
            data = alike[-1]
        if not isinstance(data, dict if isinstance(value.value, dict) else list):
            return self.unanswered(
                value, f"it is not a JSON {'list' if value.keys is None else 'object'}"
            )
        findings = await self._check(value, data, "", attempt)
        wrong = [finding for finding in findings if finding.status != "right"]
        share = 1 - len(wrong) / len(findings)
        reason = "; ".join(f"{each.at or 'the JSON'}: {each.reason}" for each in wrong[:3])
        reason += f"; and {len(wrong) - 3:,} more" * (len(wrong) > 3)
        details: Json = {"fields": [as_detail(finding) for finding in findings]}
        details |= {"cost": total_cost(each.cost for each in findings)} if self.judge else {}
        passed = round(share, 12) >= self.threshold
        return Grade(passed, share, reason or f"{counted(len(findings), 'field')} right", details)

    async def _check(
        self, want: Expected, got: object, at: str, attempt: Attempt, quick: bool = False
    ) -> list[FieldResult]:
        """`quick` asks no judge and runs no user's code."""
        if want.keys is not None:
            given = got if isinstance(got, dict) else {}
            return [
                finding
                for key, part in want.keys.items()
                for finding in await self._check(
                    part, given.get(key), path_to(at, key), attempt, quick
                )
            ]
        if want.items is not None:
            return await self._check_list(want, got, at, attempt, quick)
        if got is None and want.value is not None:
            return [missing(want, at)]
        if want.bound and isinstance(got, list | dict) and not isinstance(want.value, list | dict):
            return [
                FieldResult(want.field, at, want.value, got, "wrong", _against(want.value, got))
            ]
        if want.bound is None or (quick and want.bound.grader.waits):
            grade = self._plainly(want.value, got)
            return [
                FieldResult(want.field, at, want.value, got, _status(grade.passed), grade.reason)
            ]
        if isinstance(want.bound.grader, NumberEquals) and len(numbers(as_text(got))) > 1:
            return [
                FieldResult(want.field, at, want.value, got, "wrong", _against(want.value, got))
            ]
        case = with_fields(attempt.case, expected=want.value)
        got = float(f"{got:.15g}") if isinstance(got, float) else got  # 0.1 + 0.2 is 0.3
        own = attempt._replace(answer=as_text(got), case=case)
        [mark], _ = await mark_all([want.bound], own, own.answer)
        if mark.status == "error":
            raise CannotGrade(f"{at}: {mark.reason}")
        cost = mark.detail("cost") if mark.by == "judge" else 0
        return [
            FieldResult(
                want.field, at, want.value, got, _status(mark.status == "pass"), mark.reason, cost
            )
        ]

    async def _check_list(
        self, want: Expected, got: object, at: str, attempt: Attempt, quick: bool
    ) -> list[FieldResult]:
        """A list of plain values is one field. In a list of objects, a spare item's are wrong."""
        items, given = want.items or [], got if isinstance(got, list) else []
        if self._unordered is None or any(means(name, want.field) for name in self._unordered):
            given = await self._lined_up(items, given, attempt)
        findings = []
        for index, (item, other) in enumerate(zip_longest(items, given)):
            here = f"{at}[{index}]"
            if item is None:
                spare = {leaf.field for leaf, _ in leaves_of(items[0], "")}
                findings += [
                    FieldResult(
                        field,
                        here + field.removeprefix(items[0].field),
                        None,
                        value_at(other, field, items[0].field),
                        "wrong",
                        "one item too many",
                    )
                    for field in sorted(spare)
                ]
            else:
                findings += await self._check(item, other, here, attempt, quick)
        if not is_plain(want):
            return findings
        if got is None:
            return [missing(want, at)]
        passed = isinstance(got, list) and all(each.status == "right" for each in findings)
        reason = "" if passed else _against(want.value, got)
        cost = total_cost(each.cost for each in findings)
        return [FieldResult(want.field, at, want.value, got, _status(passed), reason, cost)]

    async def _lined_up(
        self, items: list[Expected], given: list[object], attempt: Attempt
    ) -> list[object]:
        """The given items in the order that makes the most fields right."""
        unpaired: dict[str, list[int]] = {}
        for index, other in enumerate(given):
            unpaired.setdefault(to_json(other), []).append(index)
        pairs = {
            i: same.pop()
            for i, item in enumerate(items)
            if (same := unpaired.get(to_json(item.value)))
        }
        left = [i for i in range(len(items)) if i not in pairs]
        right = sorted(j for same in unpaired.values() for j in same)
        if 1 < len(left) * len(right) <= _MOST_PAIRS:
            from scipy.optimize import linear_sum_assignment

            gains = [[0] * len(right) for _ in left]
            for (row, i), (column, j) in product(enumerate(left), enumerate(right)):
                found = await self._check(items[i], given[j], "", attempt, quick=True)
                gains[row][column] = sum(each.status == "right" for each in found)
            rows, columns = linear_sum_assignment(gains, maximize=True)
            left, right = [left[row] for row in rows], [right[column] for column in columns]
        pairs |= dict(zip(left, right, strict=False))
        spare = sorted({*range(len(given))} - {*pairs.values()})
        return [given[pairs[i]] if i in pairs else None for i in range(len(items))] + [
            given[j] for j in spare
        ]

    def _plainly(self, want: object, got: object) -> Grade:
        if isinstance(want, str) and isinstance(got, str):
            if normal(want, False).strip() == normal(got, False).strip():
                return Grade(True)
            if is_date(want) and is_only_a_date(got):
                return compare_dates(want, got, self.day_first)
        elif isinstance(want, str) and isinstance(got, bool):  # as a table's cell spells one
            return Grade(fold(want) == as_text(got), reason=_against(want, got))
        elif difference(want, got) is None:
            return Grade(True)
        is_same = is_same_number(as_text(want), as_text(got))
        hint = ", the same number, which `compare` can allow" if is_same else ""
        return Grade(False, reason=_against(want, got) + hint)


def _one(graders: tuple[Grader, ...], name: object) -> Grader:
    if len(graders) != 1:
        raise InputError(f"`compare` takes one grader for {name}. Put several into a `group`.")
    return graders[0]


def _status(passed: bool) -> Literal["right", "wrong"]:
    return "right" if passed else "wrong"


def _against(want: object, got: object) -> str:
    return f"expected {shorten(to_json(want), 60)}, got {shorten(to_json(got), 60)}"
