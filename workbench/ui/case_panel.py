"""Adding a case."""

import ipywidgets as w

from workbench.core.case import PRIORITIES, inputs_of
from workbench.core.errors import InputError
from workbench.core.values import Json, digest
from workbench.live.parts import Notice, Panel, labelled, row, styled
from workbench.live.session import Session
from workbench.suite.suite import recorded_fields


class CasePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        suite, wide = session.suite, {"width": "auto"}
        outputs = recorded_fields(suite)
        names = dict.fromkeys(name for case in suite.cases[:100] for name in case.fields)
        self._inputs = list(inputs_of(names, outputs))
        self._fields = {
            name: w.Textarea(rows=2, layout=wide) for name in (*self._inputs, "expected")
        }
        big = [styled(labelled(name, field), "new") for name, field in self._fields.items()]
        small = {
            "id": w.Text(placeholder="optional", layout=wide),
            "tags": w.Text(layout=wide),
            "priority": w.Dropdown(options=PRIORITIES, value="medium", layout=wide),
        }
        self._fields |= small
        self._add, self._done = self.button("Add case", self._submit), Notice("status")
        details = styled(row(*(labelled(name, field) for name, field in small.items())), "fields")
        parts = [*big, details, row(self._add, self._done.widget), self.problem.widget]
        self.widget = styled(w.VBox(parts), "form")

    def draw(self) -> None:
        self._add.disabled = self.session.busy

    def _submit(self) -> None:
        typed = {name: field.value for name, field in self._fields.items()}
        inputs = {name: typed[name] for name in self._inputs}
        if not any(text.strip() for text in inputs.values()):
            raise InputError("the new case is empty. Give it an input.")
        case: Json = {"id": typed["id"].strip() or digest(inputs)[:12], **inputs}
        if typed["expected"]:
            case["expected"] = typed["expected"]
        if tags := [tag.strip() for tag in typed["tags"].split(",") if tag.strip()]:
            case["tags"] = tags
        if typed["priority"] != "medium":
            case["priority"] = typed["priority"]
        self.session.edit(cases=(*self.session.edits.cases, case))
        for name in (*inputs, "id", "expected"):
            self._fields[name].value = ""
        self._done.show(f"Added {case['id']}")
