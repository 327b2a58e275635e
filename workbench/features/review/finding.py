"""Which outputs a row of labels is about."""

from collections.abc import Iterator

from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.rating import item_id
from workbench.files.export import unguarded
from workbench.results.run import Run
from workbench.util.values import Json, as_text, is_blank, quote

Key = tuple[str, ...]


class Outputs:
    """Looks in the newest run first, and reads older ones only for what that lacks."""

    def __init__(self, runs: Iterator[Run]) -> None:
        self._runs = runs
        self._known: dict[Key, dict[str, Cell]] = {}

    def find(self, row: Json) -> list[Cell]:
        key, missing = _key_of(row)
        while key not in self._known and (run := next(self._runs, None)):
            self._known = _index(run) | self._known
        if key not in self._known:
            raise InputError(missing)
        cells = list(self._known[key].values())
        if key[0] == "cell" and len(cells) > 1:
            raise InputError("its repeats have different outputs. Say which, in a column `output`.")
        return cells


def _even(value: object) -> str:
    return " ".join(unguarded(as_text(value)).split())


def _key_of(row: Json) -> tuple[Key, str]:
    """And what to say if nothing has that key."""
    item, variant = _even(row.get("item")), _even(row.get("variant"))
    case = _even(next((row[name] for name in ("case_id", "case", "id") if name in row), None))
    if item:
        return ("item", item), f"no output of this suite is the item {item!r}. Restore that cell."
    if "output" in row and not is_blank(row.get("input")):
        missing = f"no stored run has the output {quote(row['output'], 40)} for this input."
        return ("text", _even(row["input"]), _even(row["output"])), missing
    if case and "output" in row:
        return (
            "output",
            case,
            _even(row["output"]),
        ), f"no stored run has this output for {case!r}."
    if case and variant:
        return ("cell", case, variant), f"no stored run has an answer of {variant!r} to {case!r}."
    raise InputError("it names no output. Give `input` and `output`, or `case_id` and `variant`.")


def _index(run: Run) -> dict[Key, dict[str, Cell]]:
    found: dict[Key, dict[str, Cell]] = {}
    for cell in run._cells:
        if cell.reply is not None:
            item, case_id, output = item_id(cell), cell.case.id, _even(cell.reply.shown)
            keys: list[Key] = [
                ("item", item),
                ("output", case_id, output),
                ("cell", case_id, cell.variant),
            ]
            keys += [("text", _even(asked), output) for asked in (cell.case.input, cell.asked)]
            for key in keys:
                found.setdefault(key, {})[item] = cell
    return found
