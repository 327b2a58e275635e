"""Looking up the outputs that a row of an imported sheet is about."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.core.annotation import item_id
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.files.export import unguarded
from workbench.results.run import Run
from workbench.util.values import Json, as_text, is_blank, quote

# A way of naming an output, and then the texts that name it. The ways are:
#   ("item", item id)                ("text", input, output)
#   ("output", case id, output)      ("cell", case id, variant)
_Key = tuple[str, ...]


class _OutputQuery(NamedTuple):
    key: _Key
    if_missing: str  # the error's message, if nothing has that key


class OutputLookup:
    """Finds outputs in a suite's runs. It reads older runs only for what the newer ones lack."""

    def __init__(self, newest_first: Iterator[Run]) -> None:
        self._unread_runs = newest_first
        self._index: dict[_Key, dict[str, Cell]] = {}

    def find(self, row: Json) -> list[Cell]:
        """Give a cell for each distinct output that the row names."""
        key, if_missing = _query_of(row)
        while key not in self._index:
            run = next(self._unread_runs, None)
            if run is None:
                raise InputError(if_missing)
            self._index = _index_of(run) | self._index
        cells = list(self._index[key].values())
        if key[0] == "cell" and len(cells) > 1:
            raise InputError(
                "this case has several different answers from that variant. "
                "Put the answer that you rated in a column `output`."
            )
        return cells


def _normalised(value: object) -> str:
    """A value as text, with even spacing, and without an export's guard against formulas."""
    return " ".join(unguarded(as_text(value)).split())


def _case_id_in(row: Json) -> str:
    for column in ("case_id", "case", "id"):
        if column in row:
            return _normalised(row[column])
    return ""


def _query_of(row: Json) -> _OutputQuery:
    item = _normalised(row.get("item"))
    variant = _normalised(row.get("variant"))
    case_id = _case_id_in(row)
    if item:
        return _OutputQuery(
            key=("item", item),
            if_missing=f"no answer in this suite has the id {item!r}. "
            "Restore the column `item` to what the export wrote.",
        )
    if "output" in row and not is_blank(row.get("input")):
        return _OutputQuery(
            key=("text", _normalised(row["input"]), _normalised(row["output"])),
            if_missing=f"no stored run has the answer {quote(row['output'], 40)} for this input.",
        )
    if case_id and "output" in row:
        return _OutputQuery(
            key=("output", case_id, _normalised(row["output"])),
            if_missing=f"no stored run has this answer for the case {case_id!r}.",
        )
    if case_id and variant:
        return _OutputQuery(
            key=("cell", case_id, variant),
            if_missing=f"no stored run has an answer from the variant {variant!r} "
            f"for the case {case_id!r}.",
        )
    raise InputError(
        "this row does not say which answer it rates. "
        "Give it the columns `input` and `output`, or `case_id` and `variant`."
    )


def _index_of(run: Run) -> dict[_Key, dict[str, Cell]]:
    """A run's cells under every key that names them, and then by item."""
    index: dict[_Key, dict[str, Cell]] = {}
    for cell in run._cells:
        if cell.reply is None:
            continue
        item = item_id(cell)
        output = _normalised(cell.reply.shown)
        keys: list[_Key] = [
            ("item", item),
            ("output", cell.case.id, output),
            ("cell", cell.case.id, cell.variant),
            ("text", _normalised(cell.case.input), output),
            ("text", _normalised(cell.asked), output),
        ]
        for key in keys:
            index.setdefault(key, {})[item] = cell
    return index
