"""One Markdown summary and one JUnit file for the verdicts on several suites."""

from xml.etree.ElementTree import Element, SubElement, fromstring

from workbench.features.gate.junit import as_xml_text
from workbench.features.gate.markdown import SIGNS, prose
from workbench.features.gate.several import SuiteVerdicts
from workbench.results.projects.outcome import SuiteOutcome, names_by_error
from workbench.util.values import shorten

# GitHub takes 65,536 characters in a comment.
_MOST_IN_ALL = 60_000  # bytes
_MOST_IN_TABLE = 30_000
_MOST_IN_WARNINGS = 10_000
_MOST_NOTES = 20
_LEAST_DETAILS = 1000  # bytes that are worth showing of a suite
_SIGNS = SIGNS | {"error": "❌", "unchanged": "⏭️", "done": "⚠️"}


def summaries_of_all(verdicts: SuiteVerdicts, spent: str) -> dict[str, str]:
    """Give the text of each kind of summary. `spent` tells the calls and the cost."""
    return {"markdown": _markdown(verdicts, spent), "junit": _junit(verdicts)}


def _markdown(verdicts: SuiteVerdicts, spent: str) -> str:
    ranked = verdicts.worst_first()
    repeats = _repeated_errors(verdicts)
    lines = [f"## {SIGNS[verdicts.verdict]} {verdicts.tally}", ""]
    lines += ["| suite | verdict | result |", "| --- | --- | --- |"]
    all_rows = [_row(name, repeats.get(name, outcome)) for name, outcome in ranked]
    rows = _fitting(all_rows, _MOST_IN_TABLE)
    lines += rows
    if len(rows) < len(ranked):
        lines += ["", f"And {len(ranked) - len(rows):,} more suites."]
    lines += _warnings_of_passes(verdicts)
    for note in verdicts.notes[:_MOST_NOTES]:
        lines += ["", prose(shorten(note, 300))]
    if len(verdicts.notes) > _MOST_NOTES:
        lines += ["", f"And {len(verdicts.notes) - _MOST_NOTES:,} more suites are gone."]
    lines += ["", prose(spent)]

    failing = [item for item in ranked if item[1].status in ("blocked", "error", "inconclusive")]
    failing = [item for item in failing if item[0] not in repeats]
    room = _MOST_IN_ALL - _size(lines)
    for position, (name, outcome) in enumerate(failing):
        if room < _LEAST_DETAILS:
            lines += ["", "There is no room for more details. The command's output has them."]
            break
        share = max(room // (len(failing) - position), _LEAST_DETAILS)
        details = _details(name, outcome, share)
        room -= _size(details)
        lines += details
    return "\n".join(lines) + "\n"


def _repeated_errors(verdicts: SuiteVerdicts) -> dict[str, SuiteOutcome]:
    """Give the suites whose error an earlier one has too, with a summary that points there."""
    repeats = {}
    for first, *others in names_by_error(verdicts.outcomes).values():
        for name in others:
            summary = f"The same error as {first}."
            repeats[name] = verdicts.outcomes[name]._replace(summary=summary)
    return repeats


def _warnings_of_passes(verdicts: SuiteVerdicts) -> list[str]:
    """List the warnings of the suites that passed, since those have no details."""
    warnings = [
        f"- {prose(name)}: {prose(warning)}"
        for name, outcome in verdicts.outcomes.items()
        if outcome.status == "pass"
        for warning in outcome.warnings
    ]
    shown = _fitting(warnings, _MOST_IN_WARNINGS)
    if len(shown) < len(warnings):
        shown.append(f"- And {len(warnings) - len(shown):,} more.")
    return ["", *shown] if shown else []


def _row(name: str, outcome: SuiteOutcome) -> str:
    verdict = f"{_SIGNS[outcome.status]} {outcome.status}"
    return f"| {prose(name)} | {verdict} | {prose(shorten(outcome.summary, 200))} |"


def _details(name: str, outcome: SuiteOutcome, room: int) -> list[str]:
    """Give a suite's own summary under a lower heading, cut at a line's end to fit."""
    heading = f"## {_SIGNS[outcome.status]} {prose(name)}: {outcome.status}"
    text = outcome.markdown or f"{heading}\n\n{prose(shorten(outcome.summary, 2000))}"
    lines = ["", *f"#{text}".splitlines()]
    shown = _fitting(lines, room)
    if len(shown) < len(lines):
        shown += ["", "The rest is cut, for lack of room."]
    return shown


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= _size([line])
        if room < 0:
            return lines[:count]
    return lines


def _size(lines: list[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def _junit(verdicts: SuiteVerdicts) -> str:
    root = Element("testsuites")
    for name, outcome in verdicts.outcomes.items():
        if outcome.junit:
            root.extend(fromstring(outcome.junit))
            continue
        is_skipped = outcome.status == "unchanged"
        counts = {"errors": str(int(not is_skipped)), "skipped": str(int(is_skipped))}
        suite = SubElement(root, "testsuite", counts, name=name, tests="1", failures="0")
        test = SubElement(suite, "testcase", classname=name, name="gate")
        SubElement(test, "skipped" if is_skipped else "error", message=outcome.summary)
    return as_xml_text(root)
