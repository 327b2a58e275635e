"""Results on the cases that share a value, and the slices that a better total hides a loss in."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, suggest
from workbench.results.matrix import ChangeCounts, Column, Matrix
from workbench.util.formatting import counted, p_value, percent
from workbench.util.stats import ALPHA, holm, sign_test, wilson
from workbench.util.values import as_text, fold, is_blank, natural_order, shorten

_FEWEST_TO_TELL = 5  # cases; fewer could all regress, and it might still be chance
_CASE_ATTRIBUTES = ("tags", "priority", "split")  # the columns that are not among a case's fields

# A field is sliced without being asked for only within these limits.
_MOST_VALUES = 100
_LONGEST_VALUE = 60
_NO_SLICES = {"id", "name", "input", "split", "retired", "threshold", "tags", "priority"}

Slices = dict[str | None, list[str]]  # the cases that have each value; None has those with none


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
    """A slice on which a variant got worse beyond chance, while its total did not."""

    variant: str
    column: str
    value: str
    before: float | None
    after: float | None
    regressed: int
    fixed: int
    p_value: float  # Holm-adjusted
    looked_at: int  # the number of tests that it is adjusted for

    def __str__(self) -> str:
        return (
            f"{self.variant} is no worse overall, but worse where {self.column} is "
            f"“{shorten(self.value, 60)}”: {percent(self.before)} to {percent(self.after)}, with "
            f"{counted(self.regressed, 'case')} broken and {self.fixed:,} fixed "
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
    for case in cases:
        value = getattr(case, attribute) if is_attribute else case.get(column)
        items = value if isinstance(value, list | tuple) else [value]
        texts = [as_text(item).strip() for item in items if not is_blank(item)]
        names = {first_spellings.setdefault(text.casefold(), text) for text in texts}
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


def suspect_variants(matrix: Matrix) -> list[str]:
    """Give the variants whose total could hide a worse slice.

    Those fix as many cases as they break, and break enough to tell from chance.
    """
    suspects = []
    for name in matrix.case_results:
        changes = matrix.change_counts(name)
        if changes.fixed >= changes.regressed >= _FEWEST_TO_TELL:
            suspects.append(name)
    return suspects


def worse_slices(matrix: Matrix, by_column: dict[str, Slices]) -> Iterator[WorseSlice]:
    """Find the slices that got worse, by a sign test on the cases that changed in each.

    The p-values are corrected for every slice of every variant that has a baseline.
    """
    changes = _changes_by_slice(matrix, by_column)
    p_values = holm({key: sign_test(*counts) for key, counts in changes.items()})
    suspects = suspect_variants(matrix)
    for key, p in p_values.items():
        variant, column, value = key
        if p >= ALPHA or variant not in suspects:
            continue
        case_ids = by_column[column][value]
        baseline = matrix.baseline_of(variant)
        yield WorseSlice(
            variant=variant,
            column=column,
            value=value,
            before=SliceScore.of(matrix.case_results[baseline], case_ids).pass_rate,
            after=SliceScore.of(matrix.case_results[variant], case_ids).pass_rate,
            regressed=changes[key].regressed,
            fixed=changes[key].fixed,
            p_value=p,
            looked_at=len(changes),
        )


def _changes_by_slice(
    matrix: Matrix, by_column: dict[str, Slices]
) -> dict[tuple[str, str, str], ChangeCounts]:
    """Count the changed cases, by variant, column and value.

    Slices that are too small are left out, and so is one with the same cases as an earlier one.
    """
    distinct: dict[tuple[str, ...], tuple[str, str]] = {}
    for column, slices in by_column.items():
        for value, case_ids in slices.items():
            if value is not None and len(case_ids) >= _FEWEST_TO_TELL:
                distinct.setdefault(tuple(case_ids), (column, value))

    by_slice = {}
    for variant in filter(matrix.is_compared, matrix.case_results):
        changes = matrix.changes(matrix.baseline_of(variant), variant)
        for members, (column, value) in distinct.items():
            counts = Counter(map(changes.get, members))
            by_slice[variant, column, value] = ChangeCounts(counts["regressed"], counts["fixed"])
    return by_slice
