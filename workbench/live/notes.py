"""A session's notes. Until Save they are kept under the key of their column, and not its name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.cell import Cell, Note
from workbench.live.state import State
from workbench.store import Database, Notes


def write_note(store: Path, state: State, cell: Cell, note: Note) -> None:
    key = state.resolved.keys.get(cell.variant, cell.variant)
    with Database(store) as database:
        Notes(database, state.saved.name).write(replace(cell, variant=key), note)


def with_notes(store: Path, state: State, cells: Sequence[Cell]) -> list[Cell]:
    """Give the cells, each with its note as the store has it now."""
    keys = state.resolved.keys
    noted = list(cells)
    with Database(store) as database:
        notes = Notes(database, state.saved.name)
        stored = notes.of_suite()
        under_keys = {}
        for index, cell in enumerate(cells):
            key = keys.get(cell.variant, cell.variant)
            if cell.note or (key, cell.case.id) in stored:
                under_keys[index] = replace(cell, variant=key)
        for index, cell in zip(under_keys, notes.onto(list(under_keys.values())), strict=True):
            noted[index] = replace(cells[index], note=cell.note)
    return noted


def move_notes(
    store: Path, state: State, cells: Sequence[Cell], *, case_ids: Mapping[str, str]
) -> None:
    """Put the notes of a state that was just saved under its variants' names and its cases' ids."""
    moves = {key: name for key, name in state.names_after_save.items() if key != name}
    with Database(store) as database:
        notes = Notes(database, state.saved.name)
        for key in moves:  # in two steps, since two variants may have swapped names
            notes.move(key, f"moving {key}")
        for key, name in moves.items():
            notes.move(f"moving {key}", name)
        for cell in cells:
            case_id = case_ids.get(cell.case.id, cell.case.id)
            if cell.note and case_id != cell.case.id:
                name = state.resolved.edit_of.get(cell.variant, cell.variant)
                moved = replace(cell, variant=name, case=replace(cell.case, id=case_id))
                notes.write(moved, cell.note)
