"""A gate's verdict as JUnit XML. A case fails there only if it is part of why the gate blocked."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from workbench.results.matrix import CaseResult
from workbench.results.regressions import Break, breaks
from workbench.results.run import Run

# Control characters, surrogates and non-characters, which do not belong in XML.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}  # and what each counts


def junit_xml(
    run: Run, *, verdicts: Mapping[str, str], verdict: str, reasons: Sequence[str]
) -> str:
    """Return the XML. `verdicts` has each candidate's, and `verdict` is the whole gate's."""
    name = run.suite.name
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=name)
    gate_test = SubElement(suite, "testcase", classname=name, name="gate")
    _describe_verdict(gate_test, verdict, " ".join(reasons))
    gated_breaks = _gated_breaks(run)
    for candidate, candidates_verdict in verdicts.items():
        for case_id, result in run._matrix.case_results.get(candidate, {}).items():
            test = SubElement(suite, "testcase", classname=f"{name}.{candidate}", name=case_id)
            if item := gated_breaks.get((candidate, case_id)):
                _describe_break(test, item, candidates_verdict)
            else:
                _describe_result(test, result)
    suite.set("tests", str(len(suite)))
    for total, tag in _TOTALS.items():
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    return as_xml_text(root)


def as_xml_text(root: Element) -> str:
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"


def _gated_breaks(run: Run) -> dict[tuple[str, str], Break]:
    """Return the first break that the gate checked for each variant and case id."""
    by_cell: dict[tuple[str, str], Break] = {}
    for item in breaks(run._matrix, run._gate_notes):
        if item.gated:
            by_cell.setdefault((item.cell.variant, item.cell.case.id), item)
    return by_cell


def _describe_verdict(test: Element, verdict: str, reasons: str) -> None:
    if verdict == "pass":
        SubElement(test, "system-out").text = reasons
    elif verdict == "blocked":
        _add_outcome(test, "failure", reasons)
    else:
        _add_outcome(test, "error", reasons)


def _describe_break(test: Element, item: Break, verdict: str) -> None:
    if item.label in ("regressed", "drifted") and verdict == "blocked":
        tag = "failure"
    elif item.label == "unconfirmed" and not item.finding.skipped:
        tag = "error"
    else:
        tag = "skipped"
    details = f"{item.finding.evidence}\n\n{item.before_name}: {item.before}\n\nnow: {item.after}"
    _add_outcome(test, tag, f"{item.label}: {item.cell.reason}", details=details)


def _describe_result(test: Element, result: CaseResult) -> None:
    reason = result.typical.reason
    if result.status in ("error", "pending"):
        _add_outcome(test, "error", reason)
    elif result.status != "pass":
        _add_outcome(test, "skipped", f"{result.status}, but no regression: {reason}")


def _add_outcome(test: Element, tag: str, message: str, *, details: str = "") -> None:
    SubElement(test, tag, message=message).text = details or message
