"""Shows annotations' notes and failure modes on cells, and changes one rater's.

A verdict belongs to its item, which covers the expected value. A note and a mode show for as long
as the case has the same answer.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from workbench.core.annotation import Annotation, item_id, joined_notes, judges_on, rater_key
from workbench.core.cell import Cell, Note
from workbench.core.errors import StoreError
from workbench.core.transcript import lead_up
from workbench.engine.ratings import keep_ratings, ratings_of
from workbench.store import AnnotatedOutputs, Database, Output
from workbench.suite.suite import Suite
from workbench.util.values import digest


class SuiteAnnotations:
    """A suite's annotations as they are now, matched with some cells.

    Making one records in the store which answers the annotated items among those cells are.
    """

    def __init__(self, suite: Suite, database: Database, cells: Sequence[Cell]) -> None:
        self._suite = suite
        self._database = database
        self._stored = AnnotatedOutputs(database, suite.name)
        self._place_earlier_notes(cells)
        self._by_item: dict[str, list[Annotation]] = {}
        self._spellings: dict[str, str] = {}  # of each mode, the first that was used
        noted = []
        for annotation in ratings_of(suite, database):
            self._by_item.setdefault(annotation.item, []).append(annotation)
            self._spellings.setdefault(annotation.mode.casefold(), annotation.mode)
            if annotation.note or annotation.mode:
                noted.append(annotation)
        self._by_output = self._match(noted, cells)

    def onto(self, cells: Sequence[Cell]) -> tuple[Cell, ...]:
        """The cells, each with what all raters have noted on it and nothing else."""
        case_ids = {output.case_id for output in self._by_output}

        def noted(cell: Cell) -> Cell:
            note = None
            if cell.case.id in case_ids:
                note = self._shown(self._notes_on(cell))
            return cell if note == cell.note else replace(cell, note=note)

        return tuple([noted(cell) if case_ids or cell.note else cell for cell in cells])

    def notes_by_case(self) -> dict[str, list[str]]:
        """What was noted on any answer to each case, each note after its mode."""
        parts = [
            (output.case_id, annotation.mode, annotation.note)
            for output, annotations in self._by_output.items()
            for annotation in annotations
        ]
        for earlier in self._stored.earlier_notes():
            if earlier.item is None:
                parts.append((earlier.case_id, earlier.label, earlier.text))
        notes: dict[str, list[str]] = {}
        for case_id, *texts in dict.fromkeys(parts):
            notes.setdefault(case_id, []).append(": ".join(filter(None, texts)))
        return notes

    def of_rater(self, cell: Cell, rater: str) -> Annotation:
        """All that one rater says of a cell. It is empty if they have said nothing."""
        item = item_id(cell)
        blank = Annotation(item, rater, None, {}, judges=judges_on(cell))
        own = next(iter(_by(rater, self._by_item.get(item, ()))), blank)
        notes = _by(rater, self._notes_on(cell))
        modes = [annotation.mode for annotation in notes if annotation.mode]
        return own._replace(
            note=joined_notes(annotation.note for annotation in notes),
            mode=own.mode or next(reversed(modes), ""),
        )

    def others_note(self, cell: Cell, rater: str) -> str:
        """What everybody else has noted on a cell, a line for each with their name."""
        notes = self._notes_on(cell)
        own = _by(rater, notes)
        lines = []
        for annotation in notes:
            if annotation not in own:
                texts = [annotation.rater, annotation.mode, annotation.note]
                lines.append(": ".join(filter(None, texts)))
        return joined_notes(lines)

    def write(self, cell: Cell, rater: str, changes: Mapping[str, str]) -> Annotation:
        """Change a rater's `verdict`, `note` or `mode`. An empty text clears it."""
        new = Annotation(
            item=item_id(cell),
            rater=rater,
            verdict=changes.get("verdict") or None,
            scores={},
            note=changes.get("note", "").strip(),
            judges=judges_on(cell),
            mode=self._spelling(changes.get("mode", "").strip()),
        )
        annotation = self.of_rater(cell, rater).amended(new, changes)
        self._stored.add({annotation.item: _output_of(cell)})
        keep_ratings(self._suite, self._database, [*self._left_behind(cell, rater), annotation])
        return annotation

    def follow_save(self, cells: Sequence[Cell], case_ids: Mapping[str, str]) -> None:
        """File annotations under their cases as saved, so that they show from any store.

        `case_ids` has each case's new id, by its old one.
        """
        changed = []
        outputs = {}
        for cell in cells:
            case_id = case_ids.get(cell.case.id, cell.case.id)
            if case_id == cell.case.id and not cell.note:
                continue
            saved = replace(cell, case=replace(cell.case, id=case_id))
            item = item_id(saved)
            annotations = [*self._by_item.get(item_id(cell), ()), *self._notes_on(cell)]
            for rater in dict.fromkeys(annotation.rater for annotation in annotations):
                annotation = self.of_rater(cell, rater)._replace(item=item)
                if annotation not in self._by_item.get(item, ()):
                    changed += [*self._left_behind(cell, rater), annotation]
                    outputs[item] = _output_of(saved)
        if changed:
            self._stored.add(outputs)
            keep_ratings(self._suite, self._database, changed)

    def _notes_on(self, cell: Cell) -> list[Annotation]:
        if cell.reply is None and cell.status == "pending":
            return []
        return self._by_output.get(_output_of(cell), [])

    def _left_behind(self, cell: Cell, rater: str) -> list[Annotation]:
        """A rater's annotations of this answer under other items, without the notes that move."""
        item = item_id(cell)
        return [
            annotation._replace(note="", mode="")
            for annotation in _by(rater, self._notes_on(cell))
            if annotation.item != item
        ]

    def _shown(self, annotations: Sequence[Annotation]) -> Note | None:
        """Several raters' notes go under their names, and the mode is the one that most gave."""
        if not annotations:
            return None
        written = [annotation for annotation in annotations if annotation.note]
        texts = [annotation.note for annotation in written]
        if len(set(texts)) > 1 and len({annotation.rater for annotation in written}) > 1:
            texts = sorted(f"{annotation.rater}: {annotation.note}" for annotation in written)
        modes = Counter(self._spelling(each.mode) for each in annotations if each.mode)
        mode = max(sorted(modes), key=modes.__getitem__, default="")
        return Note(joined_notes(texts), mode)

    def _spelling(self, mode: str) -> str:
        return self._spellings.get(mode.casefold(), mode)

    def _match(
        self, noted: Sequence[Annotation], cells: Sequence[Cell]
    ) -> dict[Output, list[Annotation]]:
        """Group annotations by the answer that they are about, where that is known."""
        if not noted:
            return {}
        outputs = self._stored.by_item()
        if unknown := {annotation.item for annotation in noted} - outputs.keys():
            items = ((item_id(cell), cell) for cell in cells if cell.reply or _has_failed(cell))
            found = {item: _output_of(cell) for item, cell in items if item in unknown}
            outputs |= found
            if found:
                with suppress(StoreError):  # they show all the same
                    self._stored.add(found)
        by_output: dict[Output, list[Annotation]] = {}
        for annotation in noted:
            if annotation.item in outputs:
                by_output.setdefault(outputs[annotation.item], []).append(annotation)
        return by_output

    def _place_earlier_notes(self, cells: Sequence[Cell]) -> None:
        """Give each note of an earlier format its item, if its answer is among these cells."""
        unplaced = [note for note in self._stored.earlier_notes() if note.item is None]
        if not unplaced:
            return
        case_ids = {note.case_id for note in unplaced}
        candidates: dict[tuple[str, str], dict[str, Cell]] = {}
        for cell in cells:
            if cell.case.id in case_ids and (cell.reply or _has_failed(cell)):
                answer = digest(cell.reply and cell.reply.shown)[:16]
                candidates.setdefault((cell.case.id, answer), {}).setdefault(cell.variant, cell)
        with suppress(StoreError):  # a full disk must not cost a run its results
            for note in unplaced:
                if by_variant := candidates.get((note.case_id, note.answer)):
                    cell = by_variant.get(note.variant) or next(iter(by_variant.values()))
                    self._stored.add({item_id(cell): _output_of(cell)})
                    self._stored.place(note, item_id(cell))


def with_notes(suite: Suite, database: Database, cells: Sequence[Cell]) -> tuple[Cell, ...]:
    """The cells, each with what people have noted on it by now."""
    return SuiteAnnotations(suite, database, cells).onto(cells)


def _by(rater: str, annotations: Iterable[Annotation]) -> list[Annotation]:
    return [each for each in annotations if rater_key(each.rater) == rater_key(rater)]


def _has_failed(cell: Cell) -> bool:
    return cell.status == "error"


def _output_of(cell: Cell) -> Output:
    shown = cell.reply.shown if cell.reply else ""
    return Output(cell.case.id, digest([lead_up(cell.answer_transcript), shown])[:16])
