"""Editing prompts. A saved variant stays as it is: typing in one starts a new version."""

from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as w

from workbench.core.errors import InputError, Place
from workbench.core.variant import DEFAULT_USER, Variant
from workbench.files.yaml_text import to_yaml
from workbench.files.yaml_tree import parse_yaml
from workbench.live.parts import Notice, Panel, labelled, row, set_options, styled
from workbench.live.session import Session
from workbench.suite.edits import Copy, next_version
from workbench.suite.variants import read_messages
from workbench.ui.detail import prompt_diff_html

_FIELDS = {
    "system": ("System", 5, ""),
    "messages": ("Example turns, in YAML", 4, "- user: A question\n  assistant: Its answer"),
    "user": ("User", 2, DEFAULT_USER),
}


class PromptPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._name = list(session.suite.variants)[-1]
        self._in_fields: Variant | None = None
        self._picker = self.watch(w.Dropdown(layout={"width": "auto"}), self._open)
        self._buttons = {
            "duplicate": self.button("Duplicate", self._duplicate),
            "fill": self.button("Fill this column", lambda: session.start([self._name])),
            "promote": self.button("Make baseline", self._promote, tooltip="Pick it as the winner"),
            "discard": self.button("Discard", self._discard),
        }
        self._fields: dict[str, tuple[w.Text, Notice]] = {}
        groups = []
        for key, (label, rows, hint) in _FIELDS.items():
            field, message = self.text(w.Textarea, rows=rows, placeholder=hint), Notice()
            self._fields[key] = self.watch(field, partial(self._type, key), message), message
            groups.append(styled(labelled(label, field, message.widget), key))
        self._diff = w.HTML()
        bar = row(self._picker, *self._buttons.values())
        self.widget = styled(w.VBox([bar, self.problem.widget, *groups, self._diff]), "form")

    def draw(self) -> None:
        session, variants = self.session, self.session.suite.variants
        if self._name not in variants:
            self._name = list(variants)[-1]
        variant = variants[self._name]
        set_options(self._picker, variants, self._name)
        locked = session.busy or variant.recorded is not None
        for key, (field, message) in self._fields.items():
            field.disabled = locked
            if variant != self._in_fields:
                field.value = (
                    _turns_text(variant) if key == "messages" else getattr(variant, key) or ""
                )
                message.show()
        self._in_fields = variant
        self._buttons["duplicate"].disabled = locked
        self._buttons["fill"].disabled = locked or self._name in session.view.hidden
        self._buttons["promote"].disabled = session.busy or self._name == session.suite.baseline
        self._buttons["discard"].disabled = session.busy
        self._buttons["discard"].layout.display = (
            None if self._name in session.edits.variants else "none"
        )
        baseline = variants[session.run.suite.baseline]
        self._diff.value = "" if baseline is variant else prompt_diff_html(baseline, variant)

    def add(self, variant: Variant) -> None:
        """Add a variant, made from the one whose name it has, as the next version."""
        self._put(variant, next_version(self.session.suite.variants))

    def _open(self, name: str) -> None:
        self._name = name
        self.refresh()

    def _duplicate(self) -> None:
        self.add(self.session.suite.variants[self._name])

    def _type(self, key: str, text: str) -> None:
        value: Any = text or None
        if key == "messages":
            value = tuple(
                read_messages(parse_yaml(text, Place()), Place(), self.session.suite.folder)
            )
        variant = replace(self.session.suite.variants[self._name], **{key: value})
        is_draft = self._name in self.session.edits.variants
        self._put(
            variant,
            self._name if is_draft else next_version(self.session.suite.variants),
            typed=True,
        )

    def _put(self, variant: Variant, name: str, typed: bool = False) -> None:
        drafts, before = self.session.edits.variants, (self._name, self._in_fields)
        source = drafts[variant.name].source if variant.name in drafts else variant.name
        variant = replace(variant, name=name, place=Place())
        self._name, self._in_fields = name, variant if typed else None
        try:
            self.session.edit(variants={**drafts, name: Copy(variant, source)})
        except InputError:
            self._name, self._in_fields = before
            raise

    def _promote(self) -> None:
        view = self.session.view
        shown = self._name not in view.hidden
        if not shown:
            self.session.pick(hidden=view.hidden - {self._name})
        self.session.edit(replace(self.session.view, baseline=None), baseline=self._name)

    def _discard(self) -> None:
        edits = self.session.edits
        kept = {name: copy for name, copy in edits.variants.items() if name != self._name}
        self.session.edit(
            variants=kept, baseline=None if edits.baseline == self._name else edits.baseline
        )


def _turns_text(variant: Variant) -> str:
    pairs: list[dict[str, str]] = []
    for role, content in variant.messages:
        if role == "assistant" and pairs and role not in pairs[-1]:
            pairs[-1][role] = content
        else:
            pairs.append({role: content})
    return to_yaml(pairs) if pairs else ""
