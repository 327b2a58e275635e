"""The sections of Analysis. Each opens with its answer in a sentence."""

from collections.abc import Callable

from workbench.live.messages import on_screen
from workbench.results.figures.frontier import frontier, trade_offs
from workbench.results.figures.slices import SliceScore, WorseSlice
from workbench.results.matrix import Matrix
from workbench.results.run import Run, headline_of
from workbench.results.views import charts, sheets
from workbench.results.views.section import Section
from workbench.results.views.sheets import Sheet, SheetFigure, SheetRow, case_count
from workbench.results.views.text import error_note
from workbench.util.formatting import counted, decimal, dollars, duration, interval, listed, percent
from workbench.util.values import shorten

_MOST_NOTES = 3
_LABEL_WIDTH = 48  # characters
_SMALL_SLICE = 5  # cases; a smaller slice is named only if no other has a failure


def sections_of(run: Run) -> dict[str, Callable[[Run], Section]]:
    """Give the sections that fit a run, by name."""
    figures = run._figures
    totals = run._matrix.totals.values()
    is_graded = any(each.pass_rate is not None for each in totals)
    sections: dict[str, Callable[[Run], Section]] = {"Overview": _overview}
    if figures.classes:
        sections["Confusion"] = _confusion
    if any(figures.fields.values()):
        sections["Fields"] = _fields
    if is_graded and figures.slices:
        sections["Slices"] = _slices
    if is_graded or any(each.ungraded for each in totals):
        sections["Cost and speed"] = _cost_and_speed
    return sections


def _overview(run: Run) -> Section:
    matrix = run._matrix
    pending = sum(totals.pending for totals in matrix.totals.values())
    if pending == len(matrix.cells):
        return Section("Nothing has run yet.", notes=["Press Run to see the analysis here."])
    notes = [on_screen(error_note(matrix), run.suite)]
    if pending:
        notes.append(f"{counted(pending, 'cell')} still to run.")
    if run.lead and not run.lead.significant:
        notes.append(f"Its lead over {run.lead.over} could be noise.")
    section = Section(headline_of(run), notes=notes[::-1], details=[str(run.lead or "")])
    totals = _totals_sheet(matrix)
    if any(each.pass_rate is not None for each in matrix.totals.values()):
        failing = [_with_status(matrix, name, "fail", "failed") for name in matrix.totals]
        section.add_chart(charts.pass_rates(matrix, _LABEL_WIDTH), [failing])
    figures = run._figures
    section.add_sheets([totals, *sheets.grader_sheets(figures), *sheets.metric_sheets(figures)])
    return section


def _with_status(matrix: Matrix, variant: str, status: str, word: str) -> SheetFigure:
    cases = [cell.case.id for cell in matrix.columns[variant] if cell.status == status]
    return case_count(variant, word, cases)


def _totals_sheet(matrix: Matrix) -> Sheet:
    names = list(matrix.totals)
    totals = matrix.totals.values()
    rates = [
        SheetFigure(percent(each.pass_rate), interval(each.pass_rate_low, each.pass_rate_high))
        for each in totals
    ]
    rows = [
        SheetRow("Pass rate", rates),
        SheetRow("Mean score", [SheetFigure(decimal(each.mean_score)) for each in totals]),
        SheetRow("Failed", [_with_status(matrix, name, "fail", "failed") for name in names]),
    ]
    if any(each.errors for each in totals):
        errors = [_with_status(matrix, name, "error", "errors") for name in names]
        rows.append(SheetRow("Errors", errors))
    if len(names) > 1:
        broken = []
        fixed = []
        for name in names:
            if matrix.is_compared(name):
                broken.append(case_count(name, "broken", matrix.changed(name, "regressed")))
                fixed.append(case_count(name, "fixed", matrix.changed(name, "fixed")))
            else:
                broken.append(SheetFigure("", "baseline"))
                fixed.append(SheetFigure("", "baseline"))
        rows += [SheetRow("▼ Broken", broken), SheetRow("▲ Fixed", fixed)]
    return Sheet("Totals", names, rows)


def _confusion(run: Run) -> Section:
    classes = run._figures.classes
    scores = [(name, score) for name, each in classes.variants.items() for score in each.scores]
    answer = "No label is mistaken for another."
    if worst := classes.most_confused(1):
        [(expected, predicted)] = worst
        times = sum(each.count(worst[0]) for each in classes.variants.values())
        given = f"is taken for “{predicted}”" if predicted else "gets no answer"
        answer = f"The commonest mistake: “{expected}” {given}, in {counted(times, 'answer')}."
    elif scores and not classes.has_pairs:
        name, score = min(scores, key=lambda each: each[1].f1)
        answer = f"The weakest label is “{score.label}”: {name} has an F1 of {score.f1:.2f} on it."
    section = Section(answer)
    section.add_sheets(_unfolded(sheet) for sheet in sheets.class_sheets(run._figures))
    return section


def _unfolded(sheet: Sheet) -> Sheet:
    return sheet._replace(kind="sheet") if sheet.kind == "folded" else sheet


def _fields(run: Run) -> Section:
    accuracy, field, variant = min(
        (score.accuracy, field, variant)
        for variant, scores in run._figures.fields.items()
        for field, score in scores.items()
    )
    answer = "Every field is right in every answer."
    if accuracy < 1:
        answer = f"The weakest field is “{field}”: {variant} gets {percent(accuracy)} of it right."
    section = Section(answer)
    section.add_sheets(sheets.field_sheets(run._figures))
    return section


def _slices(run: Run) -> Section:
    figures = run._figures
    worse = figures.worse_slices
    answer, *others = [_worse_in_words(each) for each in worse] or [_weakest_slice(run)]
    section = Section(
        answer,
        notes=others[:_MOST_NOTES],
        details=[str(each) for each in worse if len(others) > _MOST_NOTES or not each.total_fell],
    )
    first, *rest = sorted(sheets.slice_sheets(figures), key=_how_telling, reverse=True)
    section.add_sheets([_unfolded(first), *rest])
    return section


def _how_telling(sheet: Sheet) -> tuple[bool, bool]:
    has_flag = any(figure.flag for row in sheet.rows for figure in row.figures)
    return has_flag, sheet.kind != "folded"


def _where(column: str, value: str) -> str:
    if column == "tags":
        return f"on cases tagged “{shorten(value, 60)}”"
    return f"where {column} is “{shorten(value, 60)}”"


def _worse_in_words(worse: WorseSlice) -> str:
    where = _where(worse.column, worse.value)
    fall = f"from {percent(worse.before)} to {percent(worse.after)}"
    if worse.total_fell:
        return f"{worse.variant} got worse, and the loss is {where}: {fall}."
    return f"{worse.variant} is no worse overall, but falls {where}: {fall}."


def _weakest_slice(run: Run) -> str:
    found = []
    for column, slices in run._figures.slices.items():
        for value, case_ids in slices.items():
            for name, results in run._matrix.case_results.items():
                score = SliceScore.of(results, case_ids)
                if value is None or score.pass_rate in (None, 1):
                    continue
                passes = (
                    f"{name} passes {percent(score.pass_rate)} of {counted(score.cases, 'case')}"
                )
                rank = (score.cases < _SMALL_SLICE, score.pass_rate, -score.cases)
                found.append((rank, f"A weak spot is {_where(column, value)}: {passes}."))
    if not found:
        return "No slice has a failure."
    _, sentence = min(found)
    return sentence


def _cost_and_speed(run: Run) -> Section:
    matrix = run._matrix
    costs = trade_offs(matrix, "cost")
    times = trade_offs(matrix, "latency_ms")
    has_cost = any(point.usage for point in costs.values())
    has_time = any(point.usage for point in times.values())
    sentences = []
    notes = []
    if has_cost:
        name = frontier(costs)[0]
        price = f"{dollars(1000 * costs[name].usage)} per 1,000 answers"
        if len(costs) == 1:
            sentences.append(f"{name} costs {price}.")
        elif len({dollars(1000 * point.usage) for point in costs.values()}) == 1:
            sentences.append(f"The variants cost the same, {price}.")
        else:
            sentences.append(f"{name} costs the least, {price}.")
        if beaten := [each for each in costs if each not in frontier(costs)]:
            notes.append(f"Another variant gives better value than {listed(beaten)}.")
    if has_time:
        name = frontier(times)[0]
        pace = "is the fastest, at" if len(times) > 1 else "takes"
        sentences.append(f"{name} {pace} {duration(times[name].usage)} an answer.")
    unpriced = [name for name in times if name not in costs]
    if unpriced and not costs:
        notes.append("No cost is known. Give the model a price in Prompts.")
    elif unpriced:
        notes.append(f"The cost of {listed(unpriced)} is not known.")
    section = Section(" ".join(sentences) or "No graded answer has a cost or a time.", notes=notes)
    if has_cost:
        section.add_chart(charts.cost_against_quality(matrix))
    if has_time:
        section.add_chart(charts.time_against_quality(matrix))
    section.add_sheets([_unfolded(sheets.usage_sheet(run._figures))])
    return section
