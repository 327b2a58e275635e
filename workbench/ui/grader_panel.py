"""Adding and editing graders. Each form is built from its grader's own options."""

from functools import partial
from typing import Any, Literal, get_args, get_origin

import ipywidgets as w
from pydantic.fields import FieldInfo

from workbench.graders import GRADERS
from workbench.live import editing
from workbench.live.parts import Field, Notice, Panel, named, row, set_options, styled
from workbench.live.session import Session

_NOT_OFFERED = ("unsupported", "promptfoo_python")


class GraderPanel(Panel):
    """Adding and editing graders. Each form is built from its grader's own options."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.key: str | None = None
        self.fields: dict[str, Field] = {}
        self._kind = ""
        narrow = {"width": "auto"}
        self.picker = self.watch(named(w.Dropdown(layout=narrow), "Grader"), self._open)
        self.remove = self.button("Remove", self._drop)
        kinds = [kind for kind in GRADERS if kind not in _NOT_OFFERED]
        self.kinds = styled(named(w.Dropdown(options=kinds, layout=narrow), "Type"), "adder")
        self.adder = self.button("Add", self._add)
        self._form = styled(w.VBox(), "form")
        self._trouble = Notice()
        bar = styled(row(row(self.picker, self.remove), row(self.kinds, self.adder)), "spread")
        self.widget = styled(
            w.VBox([bar, self.problem.widget, self._trouble.widget, self._form]), "form"
        )

    def draw(self) -> None:
        busy = self.session.busy
        state = self.session.state
        forms = editing.grader_forms(state.draft, state.saved)
        built = state.resolved.graders
        self.key = key = self.key if self.key in forms else next(iter(forms), None)
        labels = [built[k].label if k in built else form.base["type"] for k, form in forms.items()]
        options = [
            (f"{i}. {label}", k) for i, (label, k) in enumerate(zip(labels, forms, strict=True), 1)
        ]
        set_options(self.picker, options, key)
        self.adder.disabled = busy
        self.remove.disabled = busy or key is None
        self._form.layout.display = "none" if key is None else None
        problems = self.problems_of("graders", key or "")
        self._trouble.show(problems.get("", ""))
        if key is not None:
            texts = editing.option_texts(state.draft, state.saved, key)
            self._build(forms[key].base["type"])
            for name, field in self.fields.items():
                field.show(texts[name], problems.get(name, ""), locked=busy)
            if "criteria" in self.fields:  # of which `value` is only another name
                self.fields["value"].widget.layout.display = None if texts["value"] else "none"

    def _open(self, key: str) -> None:
        self.key = key
        self.refresh()

    def _add(self) -> None:
        draft, self.key = editing.with_grader(self.session.state.draft, self.kinds.value)
        self.session.edit(draft)

    def _drop(self) -> None:
        state = self.session.state
        self.session.edit(editing.without_grader(state.draft, state.saved, self.key or ""))

    def _set(self, name: str, text: str | bool) -> None:
        state = self.session.state
        key = self.key or ""
        self.session.edit(
            editing.with_option(state.draft, state.saved, key, name, text), f"{key} {name}"
        )

    def _build(self, kind: str) -> None:
        if kind == self._kind:
            return
        self._kind = kind
        grader = GRADERS[kind]
        about = Notice("status")
        about.show((grader.__doc__ or "").split("\n")[0].replace("`", ""))
        options = {name: field for name, field in grader.model_fields.items() if name != "type"}
        self.fields = {
            n: Field(n, n.replace("_", " "), self._control(n, f)) for n, f in options.items()
        }
        wide, small, boxes = (list[w.Widget]() for _ in range(3))
        for name, field in self.fields.items():
            self.watch(field.control, partial(self._set, name))
            is_wide = isinstance(field.control, w.Textarea) or name == "extract"
            group = wide if is_wide else small
            if isinstance(field.control, w.Checkbox):
                group = boxes
            group.append(field.widget)
        self._form.children = [
            about.widget,
            *wide[1:],
            *wide[:1],
            styled(row(*small), "fields"),
            row(*boxes),
        ]

    def _control(self, name: str, field: FieldInfo) -> w.ValueWidget:
        narrow = {"width": "auto"}
        if field.annotation is bool:
            return w.Checkbox(description=name.replace("_", " "), indent=False, layout=narrow)
        if get_origin(field.annotation) is Literal:
            return w.Dropdown(options=get_args(field.annotation), layout=narrow)
        if field.annotation is not Any:
            return self.text(placeholder="a regex" if name == "extract" else "")
        hint = getattr(GRADERS[self._kind], "value_hint", "") if name == "value" else ""
        return self.text(w.Textarea, rows=1, placeholder=hint)
