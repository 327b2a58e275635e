"""Reading outputs one at a time, and the pane Failure modes."""

from workbench.features.analyze import screen_judges, screen_modes, screen_reading

VIEWS = {
    "reading": screen_reading.reading,
    "reading.is_first": screen_reading.is_first,
    "reading.progress": screen_reading.progress,
    "modes": screen_modes.modes,
    "mode": screen_modes.open_mode,
}
ACTIONS = {
    "reading.verdict": screen_reading.give_verdict,
    "reading.note": screen_reading.type_note,
    "modes.group": screen_modes.group,
    "modes.rename": screen_modes.rename,
    "modes.merge": screen_modes.merge,
    "modes.move": screen_modes.move,
    "modes.cases": screen_modes.cases_of,
    "modes.criteria": screen_judges.type_criteria,
    "modes.try": screen_judges.draft_or_try,
    "modes.refine": screen_judges.refine,
    "modes.add": screen_judges.add,
}
