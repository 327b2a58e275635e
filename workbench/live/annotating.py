"""What the person at the workbench says of the answers on screen."""

from collections.abc import Mapping

from workbench.core.annotation import Annotation
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.engine.notes import SuiteAnnotations
from workbench.engine.ratings import keep_ratings, ratings_of
from workbench.live.messages import worded_for_screen
from workbench.live.session import Session
from workbench.store import Database


def annotate(
    session: Session,
    variant: str,
    case_id: str,
    *,
    verdict: str | None = None,
    note: str | None = None,
    mode: str | None = None,
) -> None:
    """Annotate a cell as `session.rater`. A part that is None stays, and "" clears it."""
    cell = shown_cell(session, variant, case_id)
    parts = {"verdict": verdict, "note": note, "mode": mode}
    annotate_cell(session, cell, {name: text for name, text in parts.items() if text is not None})


def annotate_cell(
    session: Session, cell: Cell, changes: Mapping[str, str], *, picked: tuple[str, ...] = ()
) -> None:
    """Change those parts of the rater's annotation. `picked` says why a queue offered the cell."""
    verdict = changes.get("verdict")
    if verdict not in (None, "", "pass", "fail"):
        raise InputError(f"the verdict {verdict!r} is neither pass nor fail.")
    if cell.reply is None and (verdict or cell.status == "pending"):
        raise InputError("there is no answer here yet. Press Run first.")
    suite = session.state.saved
    with worded_for_screen(suite), Database(session.settings.folder) as database:
        annotation = SuiteAnnotations(suite, database, [cell]).write(cell, session.rater, changes)
        if picked and not annotation.picked:
            keep_ratings(suite, database, [annotation._replace(picked=picked)])
    # A cell's reason quotes the note that goes with a verdict.
    session.show_annotations(regrade=verdict is not None or bool(annotation.verdict))


def all_annotations(session: Session) -> list[Annotation]:
    """Give every rater's annotations of the suite."""
    suite = session.state.saved
    with worded_for_screen(suite), Database(session.settings.folder) as database:
        return ratings_of(suite, database)


def annotation_on(session: Session, variant: str, case_id: str) -> tuple[Annotation, str]:
    """Give what `session.rater` has said of a cell, and what others have noted on it."""
    cell = shown_cell(session, variant, case_id)
    suite = session.state.saved
    with worded_for_screen(suite), Database(session.settings.folder) as database:
        annotations = SuiteAnnotations(suite, database, [cell])
    return annotations.of_rater(cell, session.rater), annotations.others_note(cell, session.rater)


def shown_cell(session: Session, variant: str, case_id: str) -> Cell:
    result = session.run._matrix.case_results.get(variant, {}).get(case_id)
    if result is None:
        raise InputError("that answer is no longer shown. Pick it again.")
    return result.typical
