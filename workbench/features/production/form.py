"""The form in which a person confirms mined failures."""

from collections.abc import Callable, Mapping

import ipywidgets as w

from workbench.core.errors import WorkbenchError
from workbench.core.values import as_text
from workbench.features.production.candidates import Candidate
from workbench.live.parts import Notice, labelled, row, styled
from workbench.results.views.html import render


def mining_form(
    waiting: Mapping[str, Candidate],
    on_confirm: Callable[..., None],
    on_skip: Callable[[str], None],
    summary: Callable[[], str],
) -> w.Widget:
    head, inputs, problem = w.HTML(), w.VBox(), Notice()
    expected = w.Textarea(rows=2, layout={"width": "auto"})
    fields: dict[str, w.Textarea] = {}
    confirm, skip = (
        w.Button(description="Confirm", button_style="primary"),
        w.Button(description="Skip"),
    )
    form = w.VBox(
        [inputs, styled(labelled("What was expected", expected), "expected"), row(confirm, skip)]
    )

    def show() -> None:
        first = next(iter(waiting.values()), None)
        head.value = render(
            "features/production/candidate.html", candidate=first, summary=summary()
        )
        form.layout.display, expected.value = None if first else "none", ""
        fields.clear()
        for name, value in first.fields.items() if first else ():
            fields[name] = w.Textarea(as_text(value), rows=2, layout={"width": "auto"})
        inputs.children = [
            labelled(f"{name} (check it for personal details)", f) for name, f in fields.items()
        ]

    def acting(action: Callable[[str], None]) -> Callable[[w.Button], None]:
        def act(_: w.Button) -> None:
            try:
                problem.show()
                action(next(iter(waiting)))
                show()
            except WorkbenchError as error:
                problem.show(str(error))

        return act

    confirm.on_click(
        acting(lambda c: on_confirm(c, expected.value, **{n: f.value for n, f in fields.items()}))
    )
    skip.on_click(acting(on_skip))
    show()
    return styled(w.VBox([head, styled(form, "form"), problem.widget]), "app").add_class("wb")
