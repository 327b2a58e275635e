"""The form in which a person confirms mined failures."""

import time
from collections.abc import Callable

import ipywidgets as w

from workbench.core.errors import WorkbenchError
from workbench.features.production.candidates import Candidate
from workbench.live.parts import Notice, labelled, row, styled
from workbench.results.views.html import render
from workbench.util.values import as_text

_TO_SEE = 0.5  # seconds; a click before then is the rest of a double click


def mining_form(
    upcoming: Callable[[], Candidate | None],
    on_confirm: Callable[..., None],
    on_skip: Callable[[str], None],
    on_undo: Callable[[], str],
    summary: Callable[[], str],
) -> w.Widget:
    head = w.HTML()
    inputs = w.VBox()
    problem = Notice()
    expected = w.Textarea(rows=2, layout={"width": "auto"})
    fields: dict[str, w.Textarea] = {}
    confirm = w.Button(description="Confirm", button_style="primary")
    skip = w.Button(description="Skip")
    form = w.VBox(
        [inputs, styled(labelled("What was expected", expected), "expected"), row(confirm, skip)]
    )

    undo = w.Button(description="Undo")
    done = Notice("status")
    shown_at = 0.0

    def show() -> None:
        first = upcoming()
        head.value = render(
            "features/production/candidate.html", candidate=first, summary=summary()
        )
        form.layout.display = None if first else "none"
        expected.value = first.expected if first else ""
        fields.clear()
        for name, value in first.fields.items() if first else ():
            fields[name] = w.Textarea(as_text(value), rows=2, layout={"width": "auto"})
        inputs.children = [
            labelled(f"{name} (check it for personal details)", f) for name, f in fields.items()
        ]

    def acting(action: Callable[[], str]) -> Callable[[w.Button], None]:
        def act(_: w.Button) -> None:
            nonlocal shown_at
            if time.monotonic() - shown_at < _TO_SEE:
                return
            try:
                problem.show()
                done.say(action())
                show()
                shown_at = time.monotonic()
            except WorkbenchError as error:
                problem.show(str(error))

        return act

    def add() -> str:
        first = upcoming()
        assert first is not None
        on_confirm(first.id, expected.value, **{name: f.value for name, f in fields.items()})
        return f"Added the case {first.id} to the suite."

    def pass_over() -> str:
        first = upcoming()
        assert first is not None
        on_skip(first.id)
        return f"Skipped {first.id}."

    confirm.on_click(acting(add))
    skip.on_click(acting(pass_over))
    undo.on_click(acting(lambda: f"{on_undo()} is back."))
    show()
    parts = [head, styled(form, "form"), row(undo, done.widget), problem.widget]
    return styled(w.VBox(parts), "app").add_class("wb")
