"""The form in which a person confirms mined failures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from workbench.api.mining import Mine
from workbench.api.progress import headless
from workbench.api.suite import SuiteLike
from workbench.core.errors import WorkbenchError
from workbench.core.values import as_text
from workbench.views.html import render


def mine(
    suite: SuiteLike, log: Any, *, columns: Mapping[str, str] | None = None, below: float = 7
) -> Mined:
    """Find the entries with negative feedback, or a judge score under `below`, in a log or table.

    `columns` maps a table's names to `input`, `output`, `feedback` and `score`. In JupyterLab the
    result shows as a form. Nothing joins the suite until it is confirmed.
    """
    return Mined(suite, log, columns=columns, below=below)


class Mined(Mine):
    """The failures in a log, waiting to be confirmed. In JupyterLab it shows as a form."""

    @cached_property
    def widget(self) -> Any:
        """The ipywidget."""
        import ipywidgets as w

        from workbench.widgets.parts import Message, labelled, row, styled

        head, inputs, problem = w.HTML(), w.VBox(), Message()
        expected = w.Textarea(rows=2, layout={"width": "auto"})
        fields: dict[str, Any] = {}
        confirm, skip = (
            w.Button(description="Confirm", button_style="primary"),
            w.Button(description="Skip"),
        )
        form = w.VBox(
            [
                inputs,
                styled(labelled("What was expected", expected), "expected"),
                row(confirm, skip),
            ]
        )

        def show() -> None:
            first = next(iter(self._waiting.values()), None)
            head.value = render("candidate.html", candidate=first, summary=repr(self))
            form.layout.display, expected.value = None if first else "none", ""
            fields.clear()
            for name, value in first.fields.items() if first else ():
                fields[name] = w.Textarea(as_text(value), rows=2, layout={"width": "auto"})
            inputs.children = [
                labelled(f"{name} (check it for personal details)", f) for name, f in fields.items()
            ]

        def acting(action: Callable[[str], None]) -> Callable[[Any], None]:
            def act(_: Any) -> None:
                try:
                    problem.show()
                    action(next(iter(self._waiting)))
                    show()
                except WorkbenchError as error:
                    problem.show(str(error))

            return act

        confirm.on_click(
            acting(
                lambda c: self.confirm(c, expected.value, **{n: f.value for n, f in fields.items()})
            )
        )
        skip.on_click(acting(self.skip))
        show()
        return styled(w.VBox([head, styled(form, "form"), problem.widget]), "app").add_class("wb")

    def _ipython_display_(self) -> None:
        from IPython.display import display

        shown = (self.candidates,) if headless() else (self.widget,)
        display(*shown)  # type: ignore[no-untyped-call]
