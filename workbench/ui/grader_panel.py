"""Adding and editing graders. Each form is built from its grader's own options."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args, get_origin

import ipywidgets as w
from pydantic.fields import FieldInfo

from workbench.core.errors import InputError, Place
from workbench.core.functions import function_name
from workbench.core.values import Json, as_text
from workbench.files.yaml_text import one_line
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import GRADERS, build_grader
from workbench.graders.base import Grader
from workbench.live.parts import Notice, Panel, labelled, row, set_options, styled
from workbench.live.session import Session
from workbench.suite.graders import context_of

_TAKE_LISTS = (
    "contains",
    "not_contains",
    "exact",
    "label",
    "choice",
    "number",
    "similarity",
    "trajectory",
    "retrieval",
)


class GraderPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._index: int | None = 0  # None while a new grader is not valid yet
        self._spec: Json = {}
        self._in_form: Grader | None = None
        self._messages: list[Notice] = []
        narrow = {"width": "auto"}
        self._picker = self.watch(w.Dropdown(layout=narrow), self._open)
        self._remove = self.button("Remove", self._drop)
        kinds = [
            ("Add a grader…", ""),
            *((kind, kind) for kind in GRADERS if kind not in ("unsupported", "promptfoo_python")),
        ]
        self._adder = styled(
            self.watch(w.Dropdown(options=kinds, layout=narrow), self._add), "adder"
        )
        self._form = styled(w.VBox(), "form")
        bar = row(self._picker, self._remove, self._adder)
        self.widget = styled(w.VBox([bar, self.problem.widget, self._form]), "form")

    def draw(self) -> None:
        graders = self.session.graders
        if self._index is not None and self._index >= len(graders):
            self._index, self._form.children = 0 if graders else None, ()
        options = [(f"{i + 1}. {grader.label}", i) for i, grader in enumerate(graders)]
        set_options(self._picker, options, self._index)
        self._adder.value, self._adder.disabled = "", self.session.busy
        self._remove.disabled = self.session.busy or self._index is None
        if self._index is not None and graders[self._index] is not self._in_form:
            self._in_form = graders[self._index]
            self._build(self._in_form.spec())

    def _open(self, index: int) -> None:
        self._index = index
        self.refresh()

    def _add(self, kind: str) -> None:
        self._index = self._in_form = None
        self._build({"type": kind})
        self._apply()

    def _drop(self) -> None:
        graders = self.session.graders
        self.session.edit(graders=tuple(g for i, g in enumerate(graders) if i != self._index))

    def _build(self, spec: Json) -> None:
        self._spec, self._messages = spec, []
        kind = GRADERS[spec["type"]]
        about = Notice("status")
        about.show((kind.__doc__ or "").split("\n")[0].replace("`", ""))
        wide: list[w.Widget] = []
        small: list[w.Widget] = []
        boxes = []
        for name, field in kind.model_fields.items():
            if name == "type" or (
                name == "value" and "criteria" in kind.model_fields and name not in spec
            ):
                continue
            control, message = self._control(name, field), Notice()
            self._messages.append(message)
            self.watch(control, partial(self._set, name), message)
            if isinstance(control, w.Checkbox):
                boxes.append(w.VBox([control, message.widget]))
                continue
            group = styled(labelled(name.replace("_", " "), control, message.widget), name)
            is_wide = isinstance(control, w.Textarea) or name == "extract"
            (wide if is_wide else small).append(group)
        self._form.children = [
            about.widget,
            *wide[::-1],
            styled(row(*small), "fields"),
            row(*boxes),
        ]

    def _control(self, name: str, field: FieldInfo) -> w.ValueWidget:
        value = self._spec.get(name, None if field.is_required() else field.default)
        if field.annotation is bool:
            return w.Checkbox(
                value, description=name.replace("_", " "), indent=False, layout={"width": "auto"}
            )
        if get_origin(field.annotation) is Literal:
            return w.Dropdown(
                options=get_args(field.annotation), value=value, layout={"width": "auto"}
            )
        text = function_name(value) if callable(value) else as_text(value)
        if isinstance(value, list) and self._takes_list(name):
            text = one_line(value)  # in which 10.00 keeps its spelling
        if isinstance(value, tuple) and name in ("only", "forbid", "metrics"):
            text = ", ".join(value)
        if field.annotation is not Any:
            return self.text(value=text, placeholder="a regex" if name == "extract" else "")
        hint = getattr(GRADERS[self._spec["type"]], "value_hint", "") if name == "value" else ""
        return self.text(w.Textarea, value=text, rows=2, placeholder=hint)

    def _takes_list(self, name: str) -> bool:
        return name == "labels" or (name == "value" and self._spec["type"] in _TAKE_LISTS)

    def _set(self, name: str, value: Any) -> None:
        ends = value.strip()[:1] + value.strip()[-1:] if isinstance(value, str) else ""
        takes_data = name in (
            "arguments",
            "dimensions",
            "examples",
            "model",
            "graders",
            "compare",
            "unordered",
        )
        if (takes_data and ends in ("[]", "{}")) or (self._takes_list(name) and ends == "[]"):
            value = parse_yaml(value, Place())
        self._spec = {k: v for k, v in (self._spec | {name: value}).items() if v != ""}
        self._apply()

    def _apply(self) -> None:
        session, before = self.session, (self._index, self._in_form)
        context = context_of(session.suite)
        grader = build_grader(self._spec, Place(), context)
        graders, view = list(session.graders), session.view
        if self._index is None:
            self._index = len(graders)
        elif any(graders[self._index] is other for other in view.off):
            view = replace(view, off=(*view.off, grader))
        graders[self._index : self._index + 1] = [grader]
        self._in_form = grader
        try:
            session.edit(view, graders=tuple(graders))
        except InputError:
            self._index, self._in_form = before
            raise
        for message in (self.problem, *self._messages):
            message.show()
