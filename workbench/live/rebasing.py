"""Each thing that a user can do to a draft, as a function from one draft to the next."""

from itertools import count

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.live.draft import CaseEdit, Draft, GraderForm, VariantForm
from workbench.live.draft_validation import Problem, fallback_source, in_its_place, place_of
from workbench.live.grader_form import keyed, texts_of
from workbench.live.variant_form import fields_of
from workbench.suite.case_names import title
from workbench.suite.edits import next_version
from workbench.suite.suite import Suite, recorded_fields
from workbench.usercode.calling import function_name
from workbench.util.lists import listed_values
from workbench.util.values import Json, as_text, digest, fold, json_data


def form_of(draft: Draft, saved: Suite, name: str) -> VariantForm:
    """Give a variant's form: the draft's, or else one that is filled from the saved variant."""
    if name in draft.variants:
        return draft.variants[name]
    variant = saved.variant(name)
    return VariantForm(source=name, version=variant.version, fields=fields_of(variant))


def with_copy(
    draft: Draft, saved: Suite, name: str, like: Variant | None = None
) -> tuple[Draft, str]:
    """Add a new version of a variant, and give its name too. It has the fields of any `like`."""
    form = form_of(draft, saved, name)
    new_name = next_version([*saved.variants, *draft.variants])
    if not form.fields:
        raise InputError(f"{name} is recorded, so it has nothing to edit.")
    if like:
        form = form.but(fields=fields_of(like))
    return draft.put("variants", new_name, form), new_name


def with_field(
    draft: Draft, saved: Suite, name: str, field: str, value: object
) -> tuple[Draft, str]:
    """Set one field of a variant's form, and give the name of the variant that has it.

    A saved variant stays as it is: typing in one starts the next version.
    """
    if name not in draft.variants:
        draft, name = with_copy(draft, saved, name)
    form = draft.variants[name]
    edited = form.but(fields=form.fields | {field: value})
    return draft.put("variants", name, edited), name


def grader_forms(draft: Draft, saved: Suite) -> dict[str, GraderForm]:
    """Give the form of every grader that is not removed, valid or not, by key."""
    forms = {key: GraderForm(base=_storable(grader.spec())) for key, grader in keyed(saved).items()}
    forms |= draft.graders
    return {key: form for key, form in forms.items() if not form.removed}


def _storable(spec: Json) -> Json:
    """Give a grader's options as JSON data, with names in place of functions."""
    options = dict(spec)
    for name, value in spec.items():
        if callable(value):
            options[name] = function_name(value)
    return dict(json_data(options))


def option_texts(draft: Draft, saved: Suite, key: str) -> dict[str, str | bool]:
    """Give what a grader's form shows for each option."""
    form = grader_forms(draft, saved)[key]
    saved_grader = keyed(saved).get(key)
    spec = saved_grader.spec() if saved_grader else form.base
    return texts_of(spec) | form.typed


def with_grader(draft: Draft, kind: str) -> tuple[Draft, str]:
    """Add a new grader of this type, and give its key too."""
    key = next(f"new {n}" for n in count() if f"new {n}" not in draft.graders)
    return draft.put("graders", key, GraderForm(base={"type": kind}, is_new=True)), key


def with_option(draft: Draft, saved: Suite, key: str, name: str, text: str | bool) -> Draft:
    """Set one option of a grader. Typing its saved value again takes the edit back."""
    form = grader_forms(draft, saved)[key]
    without_typing = draft.put("graders", key, form.but(typed={}))
    untouched = option_texts(without_typing, saved, key)
    typed = {other: value for other, value in form.typed.items() if other != name}
    if text != untouched[name]:
        typed[name] = text
    if not typed and not form.is_new:
        return draft.put("graders", key, None)
    return draft.put("graders", key, form.but(typed=typed))


def without_grader(draft: Draft, saved: Suite, key: str) -> Draft:
    form = grader_forms(draft, saved)[key]
    if key in keyed(saved):
        return draft.put("graders", key, form.but(removed=True))
    return draft.put("graders", key, None)


def with_expected(draft: Draft, saved: Suite, case_id: str, text: str | None) -> Draft:
    """Set a case's expected value or, if the text is None, remove the case."""
    if case_id in draft.added:
        if text is None:
            return draft.put("added", case_id, None)
        return draft.put("added", case_id, draft.added[case_id] | {"expected": text})
    case = next(case for case in saved.cases if case.id == case_id)
    edit = _edit_of(case, text)
    if text == edit.was:
        return draft.put("cases", case_id, None)
    return draft.put("cases", case_id, edit)


def _edit_of(case: Case, text: str | None) -> CaseEdit:
    return CaseEdit(
        expected=text, was=as_text(case.expected), title=title(case)[:200], place=place_of(case)
    )


def case_fields(saved: Suite) -> tuple[list[str], list[str]]:
    """Name a new case's inputs, and the outputs that recorded variants need of it."""
    recorded = recorded_fields(saved)
    names = dict.fromkeys(name for case in saved.cases[:100] for name in case.fields)
    inputs = list(inputs_of(names, recorded))
    outputs = [name for name in names if fold(name) in recorded]
    return inputs, outputs


def typed_case(draft: Draft, saved: Suite) -> Json:
    """Give the fields of the case in the form. Raises InputError if it has no input."""
    typed = draft.new_case
    input_names, output_names = case_fields(saved)
    inputs = {name: typed.get(name, "") for name in input_names}
    if not any(text.strip() for text in inputs.values()):
        raise InputError("the new case is empty. Give it an input.")
    case_id = typed.get("id", "").strip() or digest(inputs)[:12]
    case: Json = {"id": case_id, **inputs}
    for name in (*output_names, "expected"):
        if typed.get(name, "").strip():
            case[name] = typed[name]
    if tags := listed_values(typed.get("tags")):
        case["tags"] = tags
    priority = typed.get("priority", "medium")
    if priority != "medium":
        case["priority"] = priority
    return case


def with_typed_case(draft: Draft, saved: Suite) -> tuple[Draft, str]:
    """Add the case in the form, and give its id too. The form keeps its tags and priority."""
    case = typed_case(draft, saved)
    _, outputs = case_fields(saved)
    missing = [name for name in outputs if name not in case]
    if missing:
        raise InputError(
            f"a recorded variant cannot answer a new case. Give its answer in {missing[0]}."
        )
    if case["id"] in draft.added:
        raise InputError("another case has this id. Give the new one its own.")
    kept = {name: text for name, text in draft.new_case.items() if name in ("tags", "priority")}
    return draft.put("added", case["id"], case).but(new_case=kept), case["id"]


def discarded(draft: Draft, part: str, key: str) -> Draft:
    """Drop one entry of a draft or, if the part is `draft`, all of them."""
    if part == "draft":
        return Draft()
    if part == "variants" and draft.baseline == key:
        draft = draft.but(baseline=None)
    return draft.put(part, key, None)


def insisted_on(draft: Draft, saved: Suite, conflict: Problem) -> Draft:
    """Settle a conflict with a change on disk in favour of the draft."""
    if conflict.part == "variants":
        return _insist_on_variant(draft, saved, conflict.key)
    if conflict.part == "graders":
        return _insist_on_grader(draft, saved, conflict.key)
    return _insist_on_case(draft, saved, conflict.key)


def _insist_on_variant(draft: Draft, saved: Suite, name: str) -> Draft:
    """Put a form whose source is gone onto another saved variant."""
    source = saved.variant(fallback_source(saved) or "")
    typed = draft.variants[name].fields
    fields = {field: typed.get(field, value) for field, value in fields_of(source).items()}
    form = VariantForm(source=source.name, version=source.version, fields=fields)
    return draft.put("variants", name, form)


def _insist_on_grader(draft: Draft, saved: Suite, key: str) -> Draft:
    """Put the typed options onto the same grader as it is now, or else make it a new one."""
    form = draft.graders[key]
    alike = []
    for saved_key, grader in keyed(saved).items():
        is_alike = grader.type == form.base["type"] and grader.name == form.base.get("name")
        if is_alike and saved_key not in draft.graders:
            alike.append(saved_key)
    if len(alike) == 1:
        return draft.put("graders", key, None).put("graders", alike[0], form)
    return draft.put("graders", key, form.but(is_new=True))


def _insist_on_case(draft: Draft, saved: Suite, case_id: str) -> Draft:
    """Make the edit again on the case with this id, or else on the one that has its row."""
    edit = draft.cases[case_id]
    case = next((case for case in saved.cases if case.id == case_id), None)
    if case is None:
        case = in_its_place(edit, saved)
    assert case is not None
    return draft.put("cases", case_id, None).put("cases", case.id, _edit_of(case, edit.expected))


def rebased(draft: Draft, saved: Suite) -> Draft:
    """Fit a draft to files that have changed, as far as that takes no choice.

    A form follows a source that was renamed. If a saved variant has taken a form's name, the form
    is dropped where the two are the same, and otherwise gets the next free name.
    """
    name_of_version = {variant.version: name for name, variant in saved.variants.items()}
    variants: dict[str, VariantForm] = {}
    baseline = draft.baseline
    for name, form in draft.variants.items():
        if form.source not in saved.variants:
            form = form.but(source=name_of_version.get(form.version, form.source))
        if name not in saved.variants:
            variants[name] = form
        elif fields_of(saved.variants[name]) != form.fields:
            new_name = next_version([*saved.variants, *draft.variants, *variants])
            variants[new_name] = form
            if draft.baseline == name:
                baseline = new_name
    baseline_exists = baseline in variants or baseline in saved.variants
    if not baseline_exists or baseline == saved.baseline:
        baseline = None
    return draft.but(variants=variants, baseline=baseline)


def renamed_variants(old: Draft, new: Draft) -> dict[str, str]:
    """Give the new name of each form that `rebased` has renamed, by its old name."""
    new_names = new.variants.keys() - old.variants.keys()
    renamed = {}
    for old_name, form in old.variants.items():
        if old_name in new.variants:
            continue
        for new_name in new_names:
            if new.variants[new_name].fields == form.fields:
                renamed[old_name] = new_name
    return renamed
