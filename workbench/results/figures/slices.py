"""Results on the cases that share a value, and the slices in which a variant got worse."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from math import comb
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, suggest
from workbench.results.matrix import ChangeCounts, Column, Matrix
from workbench.util.formatting import counted, p_value, percent
from workbench.util.stats import ALPHA, holm, sign_test, wilson
from workbench.util.values import as_text, fold, is_blank, natural_order, shorten

_FEWEST_TO_TELL = 5  # cases; fewer could all regress, and it might still be chance
_FEWEST_LOST = 3  # cases, net, for one slice to be said to carry the loss
_SHARE_OF_LOSS = 0.8  # that such a slice has at least
_SHARE_OF_CASES = 0.6  # that it has at most
_CASE_ATTRIBUTES = ("tags", "priority", "split")  # the columns that are not among a case's fields

# A field is sliced without being asked for only within these limits.
_MOST_VALUES = 100
_LONGEST_VALUE = 60
_NO_SLICES = {"id", "name", "input", "split", "retired", "threshold", "tags", "priority"}

Slices = dict[str | None, list[str]]  # the cases that have each value; None has those with none


class _SliceKey(NamedTuple):
    variant: str
    column: str
    value: str


class SliceScore(NamedTuple):
    """One variant's pass rate on one slice, with its 95% interval."""

    pass_rate: float | None
    low: float | None
    high: float | None
    cases: int  # that are graded
    errors: int

    @classmethod
    def of(cls, column: Column, case_ids: list[str]) -> "SliceScore":
        passed = failed = cases = errors = 0
        for case_id in case_ids:
            result = column[case_id]
            passed += result.passed
            failed += result.failed
            graded = result.passed + result.failed
            if graded:
                cases += 1
            if graded < len(result.cells):
                errors += sum(cell.status == "error" for cell in result.cells)
        if not cases:
            return cls(pass_rate=None, low=None, high=None, cases=0, errors=errors)
        rate = passed / (passed + failed)
        low, high = wilson(rate, cases)
        return cls(pass_rate=rate, low=low, high=high, cases=cases, errors=errors)


class WorseSlice(NamedTuple):
    """A slice on which a variant got worse.

    Either its total did not fall, or this slice carries that fall.
    """

    variant: str
    column: str
    value: str
    before: float | None
    after: float | None
    regressed: int
    fixed: int
    p_value: float  # Holm-adjusted
    looked_at: int  # the number of tests that it is adjusted for
    total_fell: bool = False

    def __str__(self) -> str:
        finding = (
            f"where {self.column} is “{shorten(self.value, 60)}”: "
            f"{percent(self.before)} to {percent(self.after)}, with "
            f"{counted(self.regressed, 'case')} broken and {self.fixed:,} fixed"
        )
        if self.total_fell:
            return f"The pass rate of {self.variant} fell, mostly {finding}."
        return (
            f"{self.variant} did not get worse overall, but it got worse {finding} "
            f"({p_value(self.p_value)}, corrected for {counted(self.looked_at, 'slice')})."
        )


def slices_by(cases: Collection[Case], column: str) -> Slices:
    """Group the cases by their value in a column. Raises InputError if no case has it.

    A case is in the slice of each item of a list. Letter case and outer spaces do not count.
    """
    attribute = fold(column)
    is_attribute = attribute in _CASE_ATTRIBUTES
    if not is_attribute and not any(column in case for case in cases):
        known = dict.fromkeys(name for case in cases for name in case.fields)
        hint = suggest(column, [*known, *_CASE_ATTRIBUTES])
        raise InputError(f"no case has the field {column!r}. {hint}")

    slices: Slices = {}
    first_spellings: dict[str, str] = {}
    without_value = []

    def names_in(value: object) -> set[str]:
        items = value if isinstance(value, list | tuple) else [value]
        texts = [as_text(item).strip() for item in items if not is_blank(item)]
        return {first_spellings.setdefault(text.casefold(), text) for text in texts}

    names_in_repeated = cache(names_in)  # for texts and tags, of which there are few
    for case in cases:
        value = getattr(case, attribute) if is_attribute else case.get(column)
        is_hashable = is_attribute or isinstance(value, str)
        names = names_in_repeated(value) if is_hashable else names_in(value)
        for name in names:
            slices.setdefault(name, []).append(case.id)
        if not names:
            without_value.append(case.id)

    in_order = sorted(slices, key=lambda name: natural_order(name or ""))
    slices = {name: slices[name] for name in in_order}
    if without_value:
        slices[None] = without_value
    return slices


def usual_slices(matrix: Matrix, outputs: Collection[str]) -> dict[str, Slices]:
    """Slice by tags, by priority, and by each field that holds a few short values which repeat."""
    cases = matrix.cases.values()
    layouts = dict.fromkeys(tuple(case.fields) for case in cases)  # most cases have the same one
    names = dict.fromkeys(name for layout in layouts for name in layout)
    excluded = {*_NO_SLICES, *outputs}
    fields = [name for name in names if fold(name) not in excluded and _is_category(cases, name)]
    by_column = {column: slices_by(cases, column) for column in ("tags", *fields, "priority")}
    return {column: slices for column, slices in by_column.items() if len(slices) > 1}


def _is_category(cases: Collection[Case], name: str) -> bool:
    most_values = min(_MOST_VALUES, len(cases) // 3)
    values = set()
    for case in cases:
        text = as_text(case.fields.get(name))
        values.add(text)
        if len(values) > most_values or len(text) > _LONGEST_VALUE or text.startswith(("[", "{")):
            return False
    return True


def may_have_worse_slices(matrix: Matrix) -> bool:
    """Tell whether any variant breaks enough cases for `worse_slices` to find something."""
    return any(matrix.change_counts(name).regressed >= _FEWEST_LOST for name in matrix.columns)


def worse_slices(matrix: Matrix, by_column: dict[str, Slices]) -> Iterator[WorseSlice]:
    """Find the slices that got worse, by a sign test on the cases that changed in each.

    The p-values are corrected for every slice of every variant that has a baseline.
    """
    changes = _changes_by_slice(matrix, by_column)
    tested = {
        key: sign_test(*counts)
        for key, counts in changes.items()
        if len(by_column[key.column][key.value]) >= _FEWEST_TO_TELL
    }
    p_values = holm(tested)

    def described(key: _SliceKey, total_fell: bool) -> WorseSlice:
        case_ids = by_column[key.column][key.value]
        baseline = matrix.baseline_of(key.variant)
        return WorseSlice(
            variant=key.variant,
            column=key.column,
            value=key.value,
            before=SliceScore.of(matrix.results_on(baseline, case_ids), case_ids).pass_rate,
            after=SliceScore.of(matrix.results_on(key.variant, case_ids), case_ids).pass_rate,
            regressed=changes[key].regressed,
            fixed=changes[key].fixed,
            p_value=p_values.get(key, 1),
            looked_at=len(tested),
            total_fell=total_fell,
        )

    for variant in matrix.columns:
        total = matrix.change_counts(variant)
        own = [key for key in changes if key.variant == variant]
        beyond_chance = [key for key in own if p_values.get(key, 1) < ALPHA]
        if _loss(total) <= 0:
            yield from (described(key, total_fell=False) for key in beyond_chance)
            continue
        sizes = {key: len(by_column[key.column][key.value]) for key in own}
        carriers = [
            key
            for key in own
            if _carries_loss(
                changes[key],
                total,
                size=sizes[key],
                cases=len(matrix.cases),
                is_sure=key in beyond_chance,
            )
        ]
        if carriers:
            most_telling = max(carriers, key=lambda key: (_loss(changes[key]), -sizes[key]))
            yield described(most_telling, total_fell=True)


def _loss(changes: ChangeCounts) -> int:
    return changes.regressed - changes.fixed


def _carries_loss(
    own: ChangeCounts, total: ChangeCounts, *, size: int, cases: int, is_sure: bool
) -> bool:
    """Tell whether a slice with `size` of the `cases` accounts for a fall in the total.

    Unless its own fall `is_sure`, it must hold every broken case, which chance would seldom do.
    """
    if size > _SHARE_OF_CASES * cases:
        return False
    if _loss(own) < max(_FEWEST_LOST, _SHARE_OF_LOSS * _loss(total)):
        return False
    if is_sure:
        return True
    broken = total.regressed
    return own.regressed == broken and comb(size, broken) / comb(cases, broken) < ALPHA


def _changes_by_slice(
    matrix: Matrix, by_column: dict[str, Slices]
) -> dict[_SliceKey, ChangeCounts]:
    """Count the changed cases. A slice with the same cases as an earlier one is left out."""
    distinct: dict[tuple[str, ...], tuple[str, str]] = {}
    for column, slices in by_column.items():
        for value, case_ids in slices.items():
            if value is not None:
                distinct.setdefault(tuple(case_ids), (column, value))

    by_slice = {}
    for variant in filter(matrix.is_compared, matrix.columns):
        changes = matrix.changes(matrix.baseline_of(variant), variant)
        for members, (column, value) in distinct.items():
            counts = Counter(map(changes.get, members))
            key = _SliceKey(variant, column, value)
            by_slice[key] = ChangeCounts(counts["regressed"], counts["fixed"])
    return by_slice
