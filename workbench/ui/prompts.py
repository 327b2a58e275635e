"""The place Prompts: the list of variants, the form of the open one, and what its menu does."""

from workbench.core.case import inputs_of
from workbench.core.variant import AppVariant
from workbench.live import variants
from workbench.live.mcp_consent import NOT_CONNECTED, names_of_unconnected
from workbench.live.messages import on_screen
from workbench.live.rebasing import free_name
from workbench.live.session import Session
from workbench.live.state import State
from workbench.live.variant_trial import VariantTrial, results_of
from workbench.live.variants import VariantPage, pages
from workbench.live.widget import as_sentence
from workbench.suite.changed_variants import EDITED
from workbench.suite.suite import recorded_fields
from workbench.ui import (
    prompt_captured,
    prompt_changes,
    prompt_models,
    prompt_params,
    prompt_texts,
    prompt_tools,
    prompt_trial,
)
from workbench.util.formatting import percent
from workbench.util.values import Json, as_text, shorten

_CASES_READ = 200  # for the names of their fields


def variant_list(session: Session) -> Json:
    state = session.editing
    items = [
        {
            "name": page.name,
            **_title(state, page),
            "kind": page.kind,
            "has_problem": bool(page.problems),
            "rate": _rate(session, page),
        }
        for page in pages(state).values()
    ]
    return {"items": items, "free_name": free_name(state.draft, state.saved)}


def _title(state: State, page: VariantPage) -> Json:
    """Give a variant's own name and, in a sweep, the settings of its column."""
    variant = state.suite.variants.get(page.name)
    if page.kind == "new" or variant is None or variant.swept is None:
        return {"title": page.name, "axes": ""}
    axes = []
    for axis, value in variant.swept.axes.items():
        if axis == "model":
            axes.append(str(value).partition(":")[2] or str(value))
        else:
            axes.append(f"{axis.rpartition('.')[2]} {as_text(value)}")
    return {"title": variant.swept.prompt, "axes": " · ".join(axes)}


def _rate(session: Session, page: VariantPage) -> str:
    """Give the pass rate as it is saved. One on only some cases would mislead beside the others."""
    column = page.column if page.kind == "new" else VariantTrial.on(session.editing, page).saved
    if column is None or not results_of(session, column):
        return ""
    totals = session.run._matrix.totals[column]
    return "" if totals.pending or totals.pass_rate is None else percent(totals.pass_rate)


def _page_to_open(state: State, name: str) -> VariantPage:
    """Give the variant or the prompt of this name, or else an edited one, or else the last."""
    known = pages(state)
    wanted = state.resolved.edit_of.get(name, name.removesuffix(EDITED))
    if wanted in known:
        return known[wanted]
    for page in known.values():
        if _title(state, page)["title"] == wanted:
            return page
    edited = [page for page in known.values() if page.kind in ("edited", "new")]
    editable = [page for page in known.values() if page.kind != "recorded"]
    return (edited or editable or list(known.values()))[-1]


def prompt(session: Session, name: str) -> Json:
    """Give the form of a variant."""
    state = session.editing
    page = _page_to_open(state, name)
    fields = page.fields
    problems = {
        problem.field: as_sentence(on_screen(problem.message, state.suite))
        for problem in page.problems
        if problem.field
    }
    baseline = prompt_changes.baseline_of(session, page)
    view = {
        "asked": name,
        "name": page.name,
        **_title(state, page),
        "kind": page.kind,
        "is_app": isinstance(state.saved.variants.get(page.source), AppVariant),
        "takes_prompt": _takes_prompt(state, page),
        "source": VariantTrial.on(state, page).saved or "",
        "file": "" if page.kind == "new" else prompt_changes.file_of(state.saved, page.key),
        "unsaved_lines": prompt_changes.unsaved_lines(page),
        "is_baseline": page.name == state.suite.baseline == state.picked.baseline,
        "can_compare": baseline is not None,
        "is_valid": page.column is not None,
        "fields": fields,
        "started_from": page.started_from,
        "problems": problems,
        "variables": _variables(state),
    }
    if "config" in fields:
        view["config"] = prompt_params.config_form(fields["config"])
    if "model" in fields:
        model = prompt_models.model_form(fields["model"])
        provider = model["id"].partition(":")[0] if model else ""
        view["model"] = model
        view["params"] = prompt_params.params_form(
            fields["params"], provider, problems.get("params", "")
        )
        view["tools"] = prompt_tools.tools_form(fields["tools"])
        if any(problem.needs_connect for problem in page.problems):
            view["unconnected"] = names_of_unconnected(fields["tools"], state.saved)
            if problems["tools"] == as_sentence(NOT_CONNECTED):  # which is no mistake
                del problems["tools"]
        view["schema"] = prompt_tools.schema_form_of(fields["params"])
    return view


def _takes_prompt(state: State, page: VariantPage) -> bool:
    """Tell whether the variant's own prompt matters, as it seldom does for a captured app."""
    source = state.saved.variants.get(page.source)
    if not (isinstance(source, AppVariant) and source.app.captures):
        return True
    has_text = any(page.fields[field] for field in ("system", "messages", "user"))
    return has_text or source.app.asks or source.app.code.takes("messages")


def _variables(state: State) -> list[list[str]]:
    """List the fields that a template can use, each with its value in the first case shown."""
    outputs = recorded_fields(state.suite)
    examples: dict[str, object] = {}
    for case in state.picked.cases[:_CASES_READ]:
        for name, value in inputs_of(case.fields, outputs).items():
            examples.setdefault(name, value)
    return [
        [name, shorten(" ".join(as_text(value)[:200].split()), 40)]
        for name, value in examples.items()
    ]


def rename(session: Session, name: str, new_name: str) -> str:
    """Rename a variant, and give the name that its form then has."""
    title = _title(session.editing, variants.page_of(session.editing, name))["title"]
    variants.rename(session, name, new_name)
    return new_name.strip() + name.removeprefix(title)


VIEWS = {
    "prompt.list": variant_list,
    "prompt": prompt,
    **prompt_captured.VIEWS,
    **prompt_changes.VIEWS,
    **prompt_models.VIEWS,
    **prompt_trial.VIEWS,
}
ACTIONS = {
    "prompt.copy": variants.add_copy,
    "prompt.keep_as_new": variants.keep_as_new,
    "prompt.rename": rename,
    "prompt.remove": variants.remove,
    "prompt.discard": variants.discard_edit,
    "prompt.baseline": variants.make_baseline,
    "prompt.connect": variants.connect,
    **prompt_captured.ACTIONS,
    **prompt_models.ACTIONS,
    **prompt_params.ACTIONS,
    **prompt_texts.ACTIONS,
    **prompt_tools.ACTIONS,
    **prompt_trial.ACTIONS,
}
