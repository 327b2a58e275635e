"""Fits a draft to files that have changed: by itself, and in a conflict as the user says."""

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.live.case_form import in_its_row, text_of
from workbench.live.case_validation import LONGEST_TITLE
from workbench.live.draft import CaseEdit, Draft, Touched, VariantForm
from workbench.live.grader_form import alike_graders, keyed
from workbench.live.merging import onto
from workbench.live.variant_form import fields_of, judge_text
from workbench.live.variant_validation import entry_versions, fallback_source, source_of
from workbench.suite.case_names import title
from workbench.suite.changed_variants import entry_name
from workbench.suite.edits import next_version
from workbench.suite.suite import Suite
from workbench.util.values import Json


def rebased(draft: Draft, saved: Suite) -> Draft:
    """Fit a draft to the saved suite, as far as that takes no choice.

    Typed texts are merged with the saved ones, and whatever the files have already is dropped.
    """
    entries = {entry_name(variant) for variant in saved.variants.values()}
    draft = draft.but(
        renamed={old: new for old, new in draft.renamed.items() if old in entries},
        removed={name: version for name, version in draft.removed.items() if name in entries},
    )
    draft = _with_free_names(draft.but(variants=_rebased_forms(draft, saved)), saved)
    baseline_exists = draft.baseline in draft.variants or draft.baseline in saved.variants
    if not baseline_exists or draft.baseline == saved.baseline:
        draft = draft.but(baseline=None)
    if draft.judge and draft.judge.now == judge_text(saved.judge):
        draft = draft.but(judge=None)
    for key, form in draft.graders.items():
        if form.removed and key not in keyed(saved) and not alike_graders(form, draft, saved):
            draft = draft.put("graders", key, None)
    return draft.but(cases=_rebased_cases(draft, saved))


def with_merges_kept(draft: Draft, shown: Draft, saved: Suite) -> Draft:
    """Where a draft's text does not merge with the saved one, go on from the text that is `shown`.

    That has the earlier changes on disk in it, which the draft as it was typed has not.
    """
    for key, form in draft.variants.items():
        source = source_of(form, saved)
        if source and key in shown.variants:
            typed = _kept_merges(form.typed, shown.variants[key].typed, fields_of(source))
            draft = draft.put("variants", key, form.but(typed=typed))
    edited = draft.cases.keys() & shown.cases.keys()
    for case in saved.cases if edited else ():
        if case.id in edited:
            edit = draft.cases[case.id]
            texts = {name: text_of(case.fields, name) for name in edit.typed}
            typed = _kept_merges(edit.typed, shown.cases[case.id].typed, texts)
            draft = draft.put("cases", case.id, edit.but(typed=typed))
    return draft


def _kept_merges(
    typed: dict[str, Touched], shown: dict[str, Touched], saved: Json
) -> dict[str, Touched]:
    merged = onto(typed, saved)
    conflicts = [field for field, each in merged.items() if each.was != saved.get(field, "")]
    return typed | {field: shown[field] for field in conflicts if field in shown}


def taken_names(draft: Draft, saved: Suite) -> list[str]:
    """List the names that the saved variants will have after Save."""
    entries = dict.fromkeys(entry_name(variant) for variant in saved.variants.values())
    return [draft.renamed.get(entry, entry) for entry in entries if entry not in draft.removed]


def free_name(draft: Draft, saved: Suite) -> str:
    """Name the next version."""
    names = [entry_name(variant) for variant in saved.variants.values()]
    names += [*draft.renamed.values(), *(form.name for form in draft.variants.values())]
    return next_version(set(names) - {""})


def _rebased_forms(draft: Draft, saved: Suite) -> dict[str, VariantForm]:
    forms = {}
    for key, form in draft.variants.items():
        source = source_of(form, saved)
        if source is None:  # it may only have another name
            alike = [each for each in saved.variants.values() if each.version == form.version]
            if alike and (form.name or entry_name(alike[0]) not in draft.variants):
                source = alike[0]
        if source is None:
            forms[key] = form
            continue
        typed = onto(form.typed, fields_of(source))
        form = form.but(source=source.name, version=source.version, typed=typed)
        if form.name:
            forms[key] = form
        elif typed:
            forms[entry_name(source)] = form
    return forms


def _with_free_names(draft: Draft, saved: Suite) -> Draft:
    """Rename each new variant whose name the suite has taken, or drop it if both are the same."""
    taken = taken_names(draft, saved)
    for key, form in draft.variants.items():
        if form.name not in taken:
            continue
        source = source_of(form, saved)
        fields = fields_of(source) if source else {}
        fields |= {field: touched.now for field, touched in form.typed.items()}
        if form.name in saved.variants and fields_of(saved.variants[form.name]) == fields:
            draft = draft.put("variants", key, None)
            if draft.baseline == key:
                draft = draft.but(baseline=form.name)
        else:
            draft = draft.put("variants", key, form.but(name=free_name(draft, saved)))
    return draft


def _rebased_cases(draft: Draft, saved: Suite) -> dict[str, CaseEdit]:
    by_id = {case.id: case for case in saved.cases} if draft.cases else {}
    edits = {}
    for case_id, edit in draft.cases.items():
        case = by_id.get(case_id)
        if case is None:
            if not edit.removed:
                edits[case_id] = edit
            continue
        typed = onto(edit.typed, {name: text_of(case.fields, name) for name in edit.typed})
        if typed or edit.removed:
            edits[case_id] = edit.but(typed=typed)
    return edits


def discarded(draft: Draft, part: str, key: str, field: str = "") -> Draft:
    """Drop an entry of a draft, or one field of it. The part `draft` stands for all of them."""
    if part == "draft":
        return Draft()
    if part in ("judge", "baseline"):
        return draft.but(**{part: None})
    entry = getattr(draft, part).get(key)
    if part in ("variants", "cases") and entry and field in entry.typed:
        typed = {name: touched for name, touched in entry.typed.items() if name != field}
        return draft.put(part, key, entry.but(typed=typed))
    return draft.put(part, key, None)


def insisted_on(draft: Draft, saved: Suite, part: str, key: str) -> Draft:
    """Settle an entry's conflict with a change on disk in favour of the draft."""
    if part == "variants":
        return _insist_on_variant(draft, saved, key)
    if part == "removed":
        return draft.put(part, key, entry_versions(saved)[key])
    if part == "graders":
        return _insist_on_grader(draft, saved, key)
    if part == "judge" and draft.judge:
        return draft.but(judge=draft.judge.but(was=judge_text(saved.judge)))
    return _insist_on_case(draft, saved, key)


def _insist_on_variant(draft: Draft, saved: Suite, key: str) -> Draft:
    """Let the typed lines win. A form whose source is gone becomes a new variant, on another."""
    form = draft.variants[key]
    if source := source_of(form, saved):
        typed = onto(form.typed, fields_of(source), insist=True)
        return draft.put("variants", key, form.but(typed=typed))
    source = fallback_source(saved)
    assert source is not None
    fields = fields_of(source)
    typed = {
        field: Touched(was=fields[field], now=touched.now)
        for field, touched in form.typed.items()
        if field in fields
    }
    form = form.but(source=source.name, typed=typed, name=form.name or key)
    return draft.put("variants", key, None).put("variants", f"new {form.id}", form)


def _insist_on_grader(draft: Draft, saved: Suite, key: str) -> Draft:
    """Put the typed options onto the same grader as it is now, or else make it a new one."""
    form = draft.graders[key]
    alike = alike_graders(form, draft, saved)
    if len(alike) == 1:
        return draft.put("graders", key, None).put("graders", alike[0], form)
    if form.removed:
        raise InputError(
            "several graders on disk now match this one. Discard this edit, and remove it again."
        )
    return draft.put("graders", key, form.but(is_new=True))


def _insist_on_case(draft: Draft, saved: Suite, case_id: str) -> Draft:
    """Make the edit again on the case with this id, or else on the one that has its row."""
    edit = draft.cases[case_id]
    case: Case | None = next((case for case in saved.cases if case.id == case_id), None)
    case = case or in_its_row(edit, saved)
    assert case is not None
    typed = {name: each.but(was=text_of(case.fields, name)) for name, each in edit.typed.items()}
    edit = edit.but(title=title(case)[:LONGEST_TITLE], typed=typed)
    return draft.put("cases", case_id, None).put("cases", case.id, edit)
