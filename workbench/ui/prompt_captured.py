"""The prompts that an app's own code sends, and edits of them, which become its `override`."""

from collections.abc import Iterable, Mapping, Sequence

from workbench.core.captured import replaced
from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.files.yaml_edit import meaning
from workbench.live.captured_prompts import Prompts, finder_for, prompts_by_case
from workbench.live.field_data import changing, data_in, value_from, value_text
from workbench.live.override_form import REPLACING, captures_calls
from workbench.live.rewording import Rewording
from workbench.live.session import Session
from workbench.live.variant_trial import VariantTrial, cases_to_try, results_of
from workbench.live.variants import VariantPage, page_of, pages, set_field
from workbench.results.matrix import CaseResult
from workbench.results.views.case_view import case_label
from workbench.suite.suite import recorded_fields
from workbench.ui.prompt_texts import start_of_typing, type_in
from workbench.usercode.text_places import TextFinder
from workbench.util.values import Json, as_text

_USUAL = ("model", "temperature", "max_tokens")
_CASES_OFFERED = 30


def captured(session: Session, name: str, cases: list[str] | str, case_id: str) -> Json | None:
    """Describe what an app sends for a case: this one, or else the first that Try would take."""
    state = session.editing
    page = pages(state).get(name)
    if not (page and page.source and captures_calls(state.saved.variant(page.source))):
        return None
    trial = VariantTrial.on(state, page)
    tried = cases_to_try(session, trial, cases)[:_CASES_OFFERED]
    by_case = _prompts(session, page, [case_id, *tried])
    offered = [each for each in dict.fromkeys([*tried, *by_case]) if each in by_case]
    shown = case_id if case_id in by_case else next(iter(offered), "")
    all_cases = session.run._matrix.cases
    texts = _texts(page, by_case[shown], all_cases[shown]) if shown else []
    finder = finder_for(state.saved, state.saved.variant(page.source))
    for text in texts:
        text["place"] = finder.where(text["written"])
    if _differs_by_case(by_case, texts):
        offered = list(dict.fromkeys([*offered[:_CASES_OFFERED], shown]))
    else:
        offered = []
    outputs = recorded_fields(session.run.suite)
    return {
        "name": name,
        "is_seen": bool(shown),
        "has_run": _has_run(session, trial, shown),
        "case_id": shown,
        "cases": [[each, case_label(all_cases[each], outputs)[:80]] for each in offered],
        "texts": texts,
        "params": _params(page, by_case),
        "changes": _changes(page, by_case, finder),
    }


def _variant(session: Session, page: VariantPage) -> Variant:
    state = session.editing
    return state.suite.variants.get(page.column or "") or state.saved.variant(page.source)


def _prompts(session: Session, page: VariantPage, also: Sequence[str]) -> dict[str, Prompts]:
    """Give the prompts of the edit or, while its other config has not run, of its source."""
    source = session.editing.saved.variant(page.source)
    of_source = prompts_by_case(session, source, also)
    return prompts_by_case(session, _variant(session, page), also) or of_source


def _has_run(session: Session, trial: VariantTrial, case_id: str) -> bool:
    """Tell whether the app, as it is now, has answered this case or, with none given, any."""
    results: list[CaseResult] = []
    for name in trial.columns:
        column = results_of(session, name)
        results += [result for key, result in column.items() if case_id in ("", key)]
    return any(result.status not in ("pending", "error") for result in results)


def _written(prompts: Prompts, field: str) -> list[str]:
    """List the texts that one of an override's two kinds of replacement reaches."""
    texts: list[str] = []
    for prompt in prompts:
        texts += prompt.instructions if field == "replace" else prompt.user
    return [text for text in dict.fromkeys(texts) if text]


def _texts(page: VariantPage, prompts: Prompts, case: Case) -> list[Json]:
    """Give an editor for each text. A user's turn has one if the code added to the case's words."""
    systems = list(dict.fromkeys(text for prompt in prompts for text in prompt.system if text))
    labels: dict[tuple[str, str], str] = {}
    for number, text in enumerate(systems, 1):
        labels["replace", text] = f"System prompt {number}" if systems[1:] else "System prompt"
    own_words = [as_text(value) for value in case.fields.values()]
    for text in _written(prompts, "replace_in_user")[-1:]:
        if not any(text.strip() in words for words in own_words):
            labels["replace_in_user", text] = "User turn"
    for prompt in prompts:
        for tool, text in prompt.descriptions.items():
            labels.setdefault(("replace", text), f"Description of {tool}")
    return [
        {
            "label": label,
            "field": field,
            "written": text,
            "saved": replaced(text, dict(page.started_from[field])),
            "text": replaced(text, dict(page.fields[field])),
        }
        for (field, text), label in labels.items()
        if text
    ]


def _differs_by_case(by_case: Mapping[str, Prompts], texts: Iterable[Json]) -> bool:
    fields = {"replace", *(text["field"] for text in texts)}
    return any(
        len({frozenset(_written(prompts, field)) for prompts in by_case.values()}) > 1
        for field in fields
    )


def _values_in_code(by_case: Mapping[str, Prompts], key: str) -> list[object]:
    """List the distinct values of a param. None stands for the calls that lack it."""
    values = [prompt.params.get(key) for prompts in by_case.values() for prompt in prompts]
    return list({meaning(value): value for value in values}.values())


def _params(page: VariantPage, by_case: Mapping[str, Prompts]) -> Json | None:
    """Give the params as they are sent, or None if the override's text cannot be read."""
    override = data_in("override", page.fields["override"])
    if override is None:
        return None
    in_code = [key for prompts in by_case.values() for prompt in prompts for key in prompt.params]
    params = []
    for key in dict.fromkeys([*_USUAL, *in_code, *override]):
        values = _values_in_code(by_case, key)
        value = override.get(key, values[0] if len(values) == 1 else None)
        hint = "default"
        if len(values) != 1 and key not in override:
            hint = "varies" if values else "as coded"
        params.append({"key": key, "text": value_text(value), "hint": hint})
    return {
        "usual": params[: len(_USUAL)],
        "further": params[len(_USUAL) :],
        "overridden": [{"key": key, "text": value_text(value)} for key, value in override.items()],
    }


def _changes(page: VariantPage, by_case: Mapping[str, Prompts], finder: TextFinder) -> list[Json]:
    """Give each replacement, where its old text stands, and the cases whose prompts lack that."""
    changes = []
    for field in REPLACING:
        texts = [_written(prompts, field) for prompts in by_case.values()]
        for old, new in page.fields[field]:
            found = sum(any(old in text for text in each) for each in texts)
            change = {"field": field, "old": old, "new": new, "place": finder.where(old)}
            changes.append(change | {"found": found, "seen": len(texts)})
    return changes


def type_captured(session: Session, name: str, field: str, *, label: str, value: Json) -> None:
    """Take an editor's `text`, with what the code had `written` for the case `case_id`.

    It needs no answers, so what was typed while the kernel was away is taken after a restart.
    """
    page = page_of(session.editing, name)
    by_case = _prompts(session, page, [value["case_id"]])
    own = _written(by_case.pop(value["case_id"], ()), field)
    others = dict.fromkeys("\0".join(_written(prompts, field)) for prompts in by_case.values())
    siblings = [text for text in own if text != value["written"]]
    if siblings == own:  # the code has written another text since, which is no sibling
        siblings = []
    edit = Rewording(value["written"], value["text"], siblings, other_cases=list(others))
    started_from = start_of_typing(session, name, field, named=value["started_from"])
    pairs = edit.replacements(now=dict(page.fields[field]), saved=dict(started_from))
    typed = [list(pair) for pair in pairs.items()]
    type_in(session, name, field, value=typed, started_from=started_from, box=label)


def type_param(session: Session, name: str, key: str, value: str) -> None:
    """Type a param as it is to be sent. One that is as the code has it needs no override."""
    values = _values_in_code(_prompts(session, page_of(session.editing, name), ()), key)
    typed = value_from(value)
    is_as_coded = typed is None
    if len(values) == 1:
        is_as_coded = meaning(typed) == meaning(values[0])
    with changing(session, name, "override", box=key) as override:
        if is_as_coded:
            override.pop(key, None)
        else:
            override[key] = typed


def remove_replacement(session: Session, name: str, field: str, *, old: str) -> None:
    pairs = page_of(session.editing, name).fields[field]
    set_field(session, name, field, [pair for pair in pairs if pair[0] != old], box="")


VIEWS = {"prompt.captured": captured}
ACTIONS = {
    "prompt.captured_text": type_captured,
    "prompt.captured_param": type_param,
    "prompt.remove_replacement": remove_replacement,
}
