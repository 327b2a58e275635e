"""Editing variants. A saved one stays as it is: typing in it starts a new version."""

from collections.abc import Callable, Mapping
from functools import partial

import ipywidgets as w

from workbench.core.errors import InputError
from workbench.core.variant import DEFAULT_USER, Variant
from workbench.live import editing
from workbench.live.parts import Field, Notice, Panel, named, row, set_options, styled
from workbench.live.session import Session
from workbench.live.variant_form import model_text
from workbench.results.views.html import LONGEST_TEXT, render
from workbench.ui.turn_rows import TurnRows
from workbench.util.values import as_text, shorten

_TEXTS = {
    "config": ("Config, in YAML", 2, "k: 3"),
    "system": ("System", 5, ""),
    "user": ("User", 1, DEFAULT_USER),
    "params": ("Parameters, in YAML", 1, "temperature: 0.7"),
    "tools": ("Tools, in YAML", 1, "- name: look_up"),
    "extract": ("Extract", 1, "a regex"),
}
_ORDER = ("config", "system", "messages", "user", "model", "params", "tools", "extract")
_SCOPES = ("failing cases", "selected case", "filtered cases", "all cases")


class PromptPanel(Panel):
    """`picked` gives the ids of the selected case and of the filtered ones, by scope."""

    def __init__(self, session: Session, picked: Callable[[], Mapping[str, list[str]]]) -> None:
        super().__init__(session)
        self._picked = picked
        narrow = {"width": "auto"}
        self.name = next(reversed(self._names()))
        self.picker = self.watch(named(w.Dropdown(layout=narrow), "Variant"), self._open)
        self.scope = styled(named(w.Dropdown(options=_SCOPES, layout=narrow), "Cases"), "scope")
        self.buttons = {
            "try": self.button("Try", self._try, button_style="primary", tooltip="Run it on these"),
            "duplicate": self.button("Duplicate", lambda: self.add(self.name)),
            "promote": self.button("Make baseline", self._promote, tooltip="Pick it as the winner"),
            "discard": self.button("Discard", self._discard),
        }
        self.fields = {
            key: Field(key, label, self.text(w.Textarea, rows=rows, placeholder=hint))
            for key, (label, rows, hint) in _TEXTS.items()
        }
        self.fields["model"] = Field(
            "model", "Model", self.text(w.Combobox, placeholder="openai:NAME")
        )
        self.fields["messages"] = Field("messages", "Example turns", TurnRows(self.text))
        for key, field in self.fields.items():
            self.watch(field.control, partial(self._type, key))
        self._diff = w.HTML()
        self._about = Notice("status")
        try_on, *others = self.buttons.values()
        bar = styled(row(self.picker, try_on, self.scope, *others), "sticky")
        groups = [self.fields[key].widget for key in _ORDER]
        self.widget = styled(
            w.VBox([bar, self.problem.widget, self._about.widget, *groups, self._diff]), "form"
        )

    def draw(self) -> None:
        session = self.session
        state = self.session.state
        names = self._names()
        self.name = name = self.name if self.name in names else names[-1]
        set_options(self.picker, names, name)
        form = editing.form_of(state.draft, state.saved, name)
        problems = self.problems_of("variants", name)
        for key, field in self.fields.items():
            field.widget.layout.display = None if key in form.fields else "none"
            if key in form.fields:
                field.show(form.fields[key], problems.get(key, ""), locked=session.busy)
        models = (variant.model for variant in state.suite.variants.values())
        known = dict.fromkeys(model_text(m) for m in models if m and not m.function)
        self.fields["model"].control.options = [*known]
        is_draft = name in state.draft.variants
        is_valid = name in state.suite.variants
        about = (
            f"Unsaved, made from {form.source}."
            if is_draft
            else "Typing here starts a new version."
        )
        self._about.say(about if form.fields else f"{name} is recorded, so it has nothing to edit.")
        usable = {
            "try": form.fields and not state.resolved.problems,
            "duplicate": form.fields,
            "promote": is_valid and name != state.suite.baseline,
            "discard": is_draft,
        }
        for key, button in self.buttons.items():
            button.disabled = session.busy or not usable[key]
        baseline = state.shown.variants[state.shown._baselines.get(name, state.shown.baseline)]
        is_other = is_valid and name != baseline.name
        self._diff.value = _diff_html(baseline, state.suite.variants[name]) if is_other else ""

    def add(self, source: str, like: Variant | None = None) -> None:
        """Add the next version, as a copy of a variant or with the fields of `like`."""
        state = self.session.state
        draft, self.name = editing.with_copy(state.draft, state.saved, source, like)
        self.session.edit(draft)

    def _names(self) -> list[str]:
        return [*self.session.state.saved.variants, *self.session.state.draft.variants]

    def _open(self, name: str) -> None:
        self.name = name
        self.refresh()

    def _type(self, key: str, value: object) -> None:
        state = self.session.state
        draft, self.name = editing.with_field(state.draft, state.saved, self.name, key, value)
        self.session.edit(draft, f"{self.name} {key}")

    def _try(self) -> None:
        session = self.session
        scope = self.scope.value
        self._unhide()
        cases = self._failing() if scope == _SCOPES[0] else self._picked().get(scope, [])
        if not cases and scope != _SCOPES[-1]:
            raise InputError(
                f"there is no {scope.removesuffix('s')}. Choose other cases to try it on."
            )
        session.start([self.name], cases)

    def _failing(self) -> list[str]:
        """The cases that it fails, or that the saved variant which it was made from does."""
        state = self.session.state
        squares = self.session.run._matrix.case_results
        source = editing.form_of(state.draft, state.saved, self.name).source
        columns = [squares[name] for name in (self.name, source) if name in squares]
        return [c for c in columns[0] if any(own[c].status in ("fail", "error") for own in columns)]

    def _unhide(self) -> None:
        if self.name in (hidden := self.session.state.view.hidden):
            self.session.pick(hidden=hidden - {self.name})

    def _promote(self) -> None:
        self._unhide()
        self.session.pick(baseline=None)
        self.session.edit(self.session.state.draft.but(baseline=self.name))

    def _discard(self) -> None:
        self.session.edit(editing.discarded(self.session.state.draft, "variants", self.name))


def _diff_html(baseline: Variant, variant: Variant) -> str:
    old, new = (shorten(_as_one_text(each), 5 * LONGEST_TEXT) for each in (baseline, variant))
    return render("ui/prompt_diff.html", baseline=baseline.name, old=old, new=new)


def _as_one_text(variant: Variant) -> str:
    """Everything that a variant sends."""
    if variant.recorded is not None:
        return f"recorded in {', '.join(variant.outputs)}"
    turns = [f"{turn.role}: {turn.content}" for turn in variant.turns]
    if variant.history:
        turns.insert(-1, f"history: the turns in {variant.history}")
    keys = {
        "model": variant.model,
        **variant.params,
        "app": variant.spec().get("app", {}).get("name"),
    }
    others = ("attach", "handlers", "max_steps", "turns", "simulate", "config", "extract")
    keys |= {name: variant.spec().get(name) for name in others}
    return "\n".join(
        [*turns, "", *(f"{k}: {as_text(v)}" for k, v in keys.items() if v is not None)]
    )
