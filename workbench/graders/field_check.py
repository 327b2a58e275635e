"""Checking an answer's JSON against the expected JSON, field by field, for the `fields` grader."""

from itertools import zip_longest
from typing import NamedTuple

from workbench.core.case import with_fields
from workbench.core.errors import CannotGrade
from workbench.core.grade import Grade
from workbench.core.prices import total_cost
from workbench.graders.answers import normal
from workbench.graders.attempt import Attempt
from workbench.graders.cell_grading import Bound, run_graders
from workbench.graders.dates import compare_dates, is_date, is_only_a_date
from workbench.graders.field_tree import (
    Expected,
    FieldResult,
    checked,
    is_plain,
    means,
    missing,
    path_to,
    surplus,
)
from workbench.graders.json_text import difference
from workbench.graders.numerals import is_same_number, numbers
from workbench.graders.numeric import NumberEquals
from workbench.util.values import as_text, fold, shorten, to_json

_MOST_PAIRS = 40_000  # of unequal items to try against each other; past it they pair in order


class FieldChecker(NamedTuple):
    """The check of one answer's fields.

    In its methods, `want` is a part of the expected JSON, `got` is what the answer has in its
    place, and `at` is the path to both.
    """

    attempt: Attempt
    unordered: list[str] | None  # the lists whose order does not count; None means every list
    day_first: bool | None
    quick: bool = False  # if set, no judge is asked and no user's code is run

    async def check(self, want: Expected, got: object, at: str) -> list[FieldResult]:
        """Give a result for each field in this part."""
        if want.keys is not None:
            given = got if isinstance(got, dict) else {}
            results = []
            for key, part in want.keys.items():
                results += await self.check(part, given.get(key), path_to(at, key))
            return results
        if want.items is not None:
            return await self._check_list(want, got, at)
        return [await self._check_field(want, got, at)]

    async def _check_field(self, want: Expected, got: object, at: str) -> FieldResult:
        """Check one field, with the grader that `compare` gives for it or else by equality."""
        if got is None and want.value is not None:
            return missing(want, at)
        bound = want.bound
        if bound and isinstance(got, list | dict) and not isinstance(want.value, list | dict):
            return checked(want, got, at, passed=False, reason=_mismatch(want.value, got))
        if bound is None or (self.quick and bound.grader.waits):
            grade = self._compare(want.value, got)
            return checked(want, got, at, passed=grade.passed, reason=grade.reason)
        if isinstance(bound.grader, NumberEquals) and len(numbers(as_text(got))) > 1:
            return checked(want, got, at, passed=False, reason=_mismatch(want.value, got))
        return await self._run_grader(bound, want, got, at=at)

    async def _run_grader(self, bound: Bound, want: Expected, got: object, at: str) -> FieldResult:
        """Grade a field as if it were a whole answer, to a case that expects only its value."""
        if isinstance(got, float):
            got = float(f"{got:.15g}")  # 0.1 + 0.2 is 0.3
        case = with_fields(self.attempt.case, expected=want.value)
        attempt = self.attempt._replace(answer=as_text(got), case=case)
        [result], _ = await run_graders([bound], attempt, attempt.answer)
        if result.status == "error":
            raise CannotGrade(f"{at}: {result.reason}")
        cost = result.detail("cost") if result.by == "judge" else 0
        passed = result.status == "pass"
        return checked(want, got, at, passed=passed, reason=result.reason, cost=cost)

    def _compare(self, want: object, got: object) -> Grade:
        """Compare two values for equality. Texts are trimmed, and dates are compared as dates."""
        if isinstance(want, str) and isinstance(got, str):
            if normal(want, ignore_case=False).strip() == normal(got, ignore_case=False).strip():
                return Grade(True)
            if is_date(want) and is_only_a_date(got):
                return compare_dates(want, got, self.day_first)
        elif isinstance(want, str) and isinstance(got, bool):  # a table holds a bool as text
            return Grade(fold(want) == as_text(got), reason=_mismatch(want, got))
        elif difference(want, got) is None:
            return Grade(True)
        reason = _mismatch(want, got)
        if is_same_number(as_text(want), as_text(got)):
            reason += ", the same number, which `compare` can allow"
        return Grade(False, reason=reason)

    async def _check_list(self, want: Expected, got: object, at: str) -> list[FieldResult]:
        """Check a list item by item. A list of plain values then counts as one field."""
        items = want.items or []
        given = got if isinstance(got, list) else []
        if self.unordered is None or any(means(name, want.field) for name in self.unordered):
            given = await self._lined_up(items, given)
        results = []
        for index, (item, given_item) in enumerate(zip_longest(items, given)):
            item_at = f"{at}[{index}]"
            if item is None:
                results += surplus(items[0], given_item, item_at)
            else:
                results += await self.check(item, given_item, item_at)
        if not is_plain(want):
            return results
        if got is None:
            return [missing(want, at)]
        passed = isinstance(got, list) and all(result.status == "right" for result in results)
        reason = "" if passed else _mismatch(want.value, got)
        cost = total_cost(result.cost for result in results)
        return [checked(want, got, at, passed=passed, reason=reason, cost=cost)]

    async def _lined_up(self, items: list[Expected], given: list[object]) -> list[object]:
        """Put the given items in the order that makes the most fields right.

        None takes the place of an item that is lacking, and spare items come last.
        """
        pairs = _equal_pairs(items, given)
        open_items = [index for index in range(len(items)) if index not in pairs]
        open_given = _unpaired(given, pairs)
        if 1 < len(open_items) * len(open_given) <= _MOST_PAIRS:
            best = await self._best_pairs(
                [items[index] for index in open_items], [given[index] for index in open_given]
            )
            for row, column in best:
                pairs[open_items[row]] = open_given[column]
        else:
            pairs.update(zip(open_items, open_given, strict=False))
        lined_up: list[object] = [None] * len(items)
        for item_index, given_index in pairs.items():
            lined_up[item_index] = given[given_index]
        return lined_up + [given[index] for index in _unpaired(given, pairs)]

    async def _best_pairs(
        self, items: list[Expected], given: list[object]
    ) -> list[tuple[int, int]]:
        """Pair the indexes of items so that most fields are right: the assignment problem."""
        from scipy.optimize import linear_sum_assignment

        quick_checker = self._replace(quick=True)
        right_fields = []
        for item in items:
            row = []
            for given_item in given:
                results = await quick_checker.check(item, given_item, "")
                row.append(sum(result.status == "right" for result in results))
            right_fields.append(row)
        rows, columns = linear_sum_assignment(right_fields, maximize=True)
        return list(zip(rows, columns, strict=True))


def _equal_pairs(items: list[Expected], given: list[object]) -> dict[int, int]:
    """Map the index of each expected item to that of an identical given one, if one is left."""
    indexes_by_json: dict[str, list[int]] = {}
    for index, given_item in enumerate(given):
        indexes_by_json.setdefault(to_json(given_item), []).append(index)
    pairs = {}
    for index, item in enumerate(items):
        if identical := indexes_by_json.get(to_json(item.value)):
            pairs[index] = identical.pop()
    return pairs


def _unpaired(given: list[object], pairs: dict[int, int]) -> list[int]:
    """List the indexes of the given items that no expected item is paired with."""
    taken = set(pairs.values())
    return [index for index in range(len(given)) if index not in taken]


def _mismatch(want: object, got: object) -> str:
    return f"expected {shorten(to_json(want), 60)}, got {shorten(to_json(got), 60)}"
