"""Results on the cases that share a value, and the slices that a better total hides a loss in."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, suggest
from workbench.results.matrix import Column, Matrix
from workbench.util.formatting import counted, p_value, percent
from workbench.util.stats import ALPHA, holm, sign_test, wilson
from workbench.util.values import as_text, fold, is_blank, natural_order, shorten

_FEWEST_TO_TELL = 5  # cases; fewer could all flip, and it might still be chance
_MOST_VALUES, _LONGEST_VALUE = 100, 60  # of a column that is sliced without being asked for
_NO_SLICES = {"id", "name", "input", "split", "retired", "threshold", "tags", "priority"}

Slices = dict[str | None, list[str]]  # the cases that have each value; None has those with none


class SliceScore(NamedTuple):
    pass_rate: float | None
    low: float | None
    high: float | None
    cases: int  # that are graded
    errors: int

    @classmethod
    def of(cls, column: Column, case_ids: list[str]) -> "SliceScore":
        passed = failed = cases = errors = 0
        for case_id in case_ids:
            _, _, passes, fails, cells = column[case_id]
            passed, failed, cases = passed + passes, failed + fails, cases + bool(passes or fails)
            if passes + fails < len(cells):
                errors += sum(cell.status == "error" for cell in cells)
        if not cases:
            return cls(None, None, None, 0, errors)
        rate = passed / (passed + failed)
        return cls(rate, *wilson(rate, cases), cases, errors)


class WorseSlice(NamedTuple):
    variant: str
    column: str
    value: str
    before: float | None
    after: float | None
    regressed: int
    fixed: int
    p_value: float  # Holm-adjusted
    looked_at: int

    def __str__(self) -> str:
        return (
            f"{self.variant} is no worse overall, but worse where {self.column} is "
            f"“{shorten(self.value, 60)}”: {percent(self.before)} to {percent(self.after)}, with "
            f"{counted(self.regressed, 'case')} broken and {self.fixed:,} fixed "
            f"({p_value(self.p_value)}, corrected for {counted(self.looked_at, 'slice')})."
        )


def slices_by(cases: Collection[Case], column: str) -> Slices:
    """A case is in the slice of each item of a list. Letter case and outer spaces do not count."""
    found: dict[str | None, list[str]] = {}
    spelled: dict[str, str] = {}
    described = fold(column) if fold(column) in ("tags", "priority", "split") else None
    if not described and not any(column in case for case in cases):
        known = dict.fromkeys(name for case in cases for name in case.fields)
        hint = suggest(column, [*known, "tags", "priority", "split"])
        raise InputError(f"no case has the field {column!r}. {hint}")
    for case in cases:
        value = getattr(case, described) if described else case.get(column)
        items = value if isinstance(value, list | tuple) else [value]
        texts = [as_text(item).strip() for item in items if not is_blank(item)]
        for text in {spelled.setdefault(t.casefold(), t) for t in texts} or [None]:
            found.setdefault(text, []).append(case.id)
    return dict(sorted(found.items(), key=lambda s: (s[0] is None, natural_order(s[0] or ""))))


def usual_slices(matrix: Matrix, outputs: Collection[str]) -> dict[str, Slices]:
    """By tags, by priority, and by each field that holds a few short values which repeat."""
    cases = matrix.cases.values()
    names = dict.fromkeys(name for keys in {(*c.fields,): 0 for c in cases} for name in keys)
    fields = [n for n in names if fold(n) not in (*_NO_SLICES, *outputs) and _is_category(cases, n)]
    found = {column: slices_by(cases, column) for column in ("tags", *fields, "priority")}
    return {column: slices for column, slices in found.items() if len(slices) > 1}


def _is_category(cases: Collection[Case], name: str) -> bool:
    values, most = set(), min(_MOST_VALUES, len(cases) // 3)
    for case in cases:
        value = case.fields.get(name)
        values.add(text := as_text(value))
        if len(values) > most or len(text) > _LONGEST_VALUE or text[:1] in ("[", "{"):
            return False
    return True


def worth_looking(matrix: Matrix) -> list[str]:
    """The variants that fix as many cases as they break, and break enough to tell from chance."""
    counts = {name: Counter(changes.values()) for name, changes in matrix.against_baseline.items()}
    return [name for name, n in counts.items() if n["fixed"] >= n["regressed"] >= _FEWEST_TO_TELL]


def worse_slices(matrix: Matrix, by_column: dict[str, Slices]) -> Iterator[WorseSlice]:
    """A sign test on each slice's flips, corrected for every slice of every other variant."""
    distinct: dict[tuple[str, ...], tuple[str, str]] = {}
    for column, slices in by_column.items():
        for value, case_ids in slices.items():
            if value is not None and len(case_ids) >= _FEWEST_TO_TELL:
                distinct.setdefault((*case_ids,), (column, value))
    flips = {}
    for name in filter(matrix.is_compared, matrix.case_results):
        changes = matrix.changes(matrix.baseline_of(name), name)
        for members, (column, value) in distinct.items():
            counts = Counter(map(changes.get, members))
            flips[name, column, value] = counts["regressed"], counts["fixed"]
    suspects = worth_looking(matrix)
    for key, p in holm({key: sign_test(*counts) for key, counts in flips.items()}).items():
        name, column, value = key
        if p < ALPHA and name in suspects:
            sides = (matrix.case_results[side] for side in (matrix.baseline_of(name), name))
            before, after = (SliceScore.of(s, by_column[column][value]).pass_rate for s in sides)
            yield WorseSlice(*key, before, after, *flips[key], p, len(flips))
