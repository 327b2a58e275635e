"""A gate's verdict as JUnit XML. A case fails there only if it is part of why the gate blocked."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from workbench.results.regressions import breaks
from workbench.results.run import Run

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def junit_xml(run: Run, verdicts: Mapping[str, str], verdict: str, reasons: Sequence[str]) -> str:
    """`verdicts` has each candidate's, and `verdict` is the whole gate's."""
    name = run.suite.name
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=name)

    def add(group: str, test: str, kind: str | None, message: str, text: str = "") -> None:
        case = SubElement(suite, "testcase", classname=group, name=test)
        if kind is not None:
            SubElement(case, kind, message=message).text = text or message
        elif test == "gate" and group == name:
            SubElement(case, "system-out").text = message

    kinds = {"pass": None, "blocked": "failure", "inconclusive": "error"}
    add(name, "gate", kinds[verdict], " ".join(reasons))
    found = {
        (item.cell.variant, item.cell.case.id): item
        for item in reversed(breaks(run._matrix, run._gate_notes))
        if item.gated
    }
    squares = (
        square for name in verdicts for square in run._matrix.case_results.get(name, {}).values()
    )
    for square in squares:
        candidate, case_id = square.typical.variant, square.typical.case.id
        kind, message, text = None, square.typical.reason, ""
        if item := found.get((candidate, case_id)):
            blocks = item.label in ("regressed", "drifted") and verdicts[candidate] == "blocked"
            stuck = item.label == "unconfirmed" and not item.finding.skipped
            kind = "failure" if blocks else "error" if stuck else "skipped"
            message = f"{item.label}: {item.cell.reason}"
            text = f"{item.before_name}: {item.before}\n\nnow: {item.after}"
            text = f"{item.finding.evidence}\n\n{text}"
        elif square.status in ("error", "pending"):
            kind = "error"
        elif square.status != "pass":
            kind, message = "skipped", f"{square.status}, but no regression: {message}"
        add(f"{name}.{candidate}", case_id, kind, message, text)
    suite.set("tests", str(len(suite)))
    for total, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{kind}"))))
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"
