"""Each thing that a user can do to a draft, as a function from one draft to the next."""

from itertools import count

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.live.draft import CaseEdit, Draft, GraderForm, VariantForm
from workbench.live.draft_validation import Problem, heir, in_its_place, place_of
from workbench.live.grader_form import keyed, texts_of
from workbench.live.variant_form import fields_of
from workbench.suite.case_names import title
from workbench.suite.edits import next_version
from workbench.suite.suite import Suite, recorded_fields
from workbench.usercode.calling import function_name
from workbench.util.lists import listed_values
from workbench.util.values import Json, as_text, digest, fold, json_data


def form_of(draft: Draft, saved: Suite, name: str) -> VariantForm:
    if name in draft.variants:
        return draft.variants[name]
    variant = saved.variant(name)
    return VariantForm(source=name, version=variant.version, fields=fields_of(variant))


def with_copy(
    draft: Draft, saved: Suite, name: str, like: Variant | None = None
) -> tuple[Draft, str]:
    """A new version of a variant, and its name. With `like`, it has that one's fields."""
    form, new = form_of(draft, saved, name), next_version([*saved.variants, *draft.variants])
    if not form.fields:
        raise InputError(f"{name} is recorded, so it has nothing to edit.")
    return draft.put("variants", new, form.but(fields=fields_of(like)) if like else form), new


def with_field(
    draft: Draft, saved: Suite, name: str, field: str, value: object
) -> tuple[Draft, str]:
    """A saved variant stays as it is: typing in one starts the next version."""
    if name not in draft.variants:
        draft, name = with_copy(draft, saved, name)
    form = draft.variants[name]
    return draft.put("variants", name, form.but(fields=form.fields | {field: value})), name


def grader_forms(draft: Draft, saved: Suite) -> dict[str, GraderForm]:
    """Every grader that has a form, valid or not."""
    own = {key: GraderForm(base=_as_kept(grader.spec())) for key, grader in keyed(saved).items()}
    return {key: form for key, form in (own | draft.graders).items() if not form.removed}


def _as_kept(spec: Json) -> Json:
    return dict(json_data({k: function_name(v) if callable(v) else v for k, v in spec.items()}))


def option_texts(draft: Draft, saved: Suite, key: str) -> dict[str, str | bool]:
    form, own = grader_forms(draft, saved)[key], keyed(saved).get(key)
    return texts_of(own.spec() if own else form.base) | form.typed


def with_grader(draft: Draft, kind: str) -> tuple[Draft, str]:
    key = next(f"new {n}" for n in count() if f"new {n}" not in draft.graders)
    return draft.put("graders", key, GraderForm(base={"type": kind}, is_new=True)), key


def with_option(draft: Draft, saved: Suite, key: str, name: str, text: str | bool) -> Draft:
    form = grader_forms(draft, saved)[key]
    typed = {other: value for other, value in form.typed.items() if other != name}
    untouched = option_texts(draft.put("graders", key, form.but(typed={})), saved, key)
    typed |= {} if text == untouched[name] else {name: text}
    return draft.put("graders", key, form.but(typed=typed) if typed or form.is_new else None)


def without_grader(draft: Draft, saved: Suite, key: str) -> Draft:
    form = grader_forms(draft, saved)[key]
    is_saved = key in keyed(saved)
    return draft.put("graders", key, form.but(removed=True) if is_saved else None)


def with_expected(draft: Draft, saved: Suite, case_id: str, text: str | None) -> Draft:
    """None removes the case."""
    if case_id in draft.added:
        fields = None if text is None else draft.added[case_id] | {"expected": text}
        return draft.put("added", case_id, fields)
    edit = _edit_of(next(case for case in saved.cases if case.id == case_id), text)
    return draft.put("cases", case_id, None if text == edit.was else edit)


def _edit_of(case: Case, text: str | None) -> CaseEdit:
    return CaseEdit(
        expected=text, was=as_text(case.expected), title=title(case)[:200], place=place_of(case)
    )


def case_fields(saved: Suite) -> tuple[list[str], list[str]]:
    """A new case's inputs, and the outputs that recorded variants need of it."""
    outputs = recorded_fields(saved)
    names = dict.fromkeys(name for case in saved.cases[:100] for name in case.fields)
    return [*inputs_of(names, outputs)], [name for name in names if fold(name) in outputs]


def typed_case(draft: Draft, saved: Suite) -> Json:
    """The fields of the case in the form."""
    typed, (inputs, outputs) = draft.new_case, case_fields(saved)
    asked = {name: typed.get(name, "") for name in inputs}
    if not any(text.strip() for text in asked.values()):
        raise InputError("the new case is empty. Give it an input.")
    case: Json = {"id": typed.get("id", "").strip() or digest(asked)[:12], **asked}
    case |= {name: typed[name] for name in (*outputs, "expected") if typed.get(name, "").strip()}
    case |= {"tags": tags} if (tags := listed_values(typed.get("tags"))) else {}
    priority = typed.get("priority", "medium")
    return case | ({} if priority == "medium" else {"priority": priority})


def with_typed_case(draft: Draft, saved: Suite) -> tuple[Draft, str]:
    case = typed_case(draft, saved)
    for name in (name for name in case_fields(saved)[1] if name not in case):
        raise InputError(f"a recorded variant cannot answer a new case. Give its answer in {name}.")
    if case["id"] in draft.added:
        raise InputError("another case has this id. Give the new one its own.")
    kept = {name: text for name, text in draft.new_case.items() if name in ("tags", "priority")}
    return draft.put("added", case["id"], case).but(new_case=kept), case["id"]


def discarded(draft: Draft, part: str, key: str) -> Draft:
    if part == "draft":
        return Draft()
    is_baseline = part == "variants" and draft.baseline == key
    return draft.put(part, key, None).but(baseline=None if is_baseline else draft.baseline)


def insisted_on(draft: Draft, saved: Suite, conflict: Problem) -> Draft:
    """The draft with its side of a conflict kept."""
    key = conflict.key
    if conflict.part == "variants":
        source = saved.variant(heir(saved) or "")
        fields = {k: draft.variants[key].fields.get(k, v) for k, v in fields_of(source).items()}
        return draft.put(
            "variants", key, VariantForm(source=source.name, version=source.version, fields=fields)
        )
    if conflict.part == "graders":
        form, free = (
            draft.graders[key],
            {k: g for k, g in keyed(saved).items() if k not in draft.graders},
        )
        alike = [
            k
            for k, g in free.items()
            if (g.type, g.name) == (form.base["type"], form.base.get("name"))
        ]
        if len(alike) == 1:  # theirs is the same grader, so the options that were typed go onto it
            return draft.put("graders", key, None).put("graders", alike[0], form)
        return draft.put("graders", key, form.but(is_new=True))
    edit = draft.cases[key]
    case = next((case for case in saved.cases if case.id == key), in_its_place(edit, saved))
    assert case is not None
    return draft.put("cases", key, None).put("cases", case.id, _edit_of(case, edit.expected))


def rebased(draft: Draft, saved: Suite) -> Draft:
    """The draft on files that have changed, as far as that takes no choice."""
    by_version = {variant.version: name for name, variant in saved.variants.items()}
    variants: dict[str, VariantForm] = {}
    baseline = draft.baseline
    for name, form in draft.variants.items():
        if form.source not in saved.variants:
            form = form.but(source=by_version.get(form.version, form.source))
        if name in saved.variants:
            if fields_of(saved.variants[name]) == form.fields:
                continue
            new = next_version([*saved.variants, *draft.variants, *variants])
            name, baseline = new, new if draft.baseline == name else baseline
        variants[name] = form
    is_there = baseline in variants or (baseline in saved.variants and baseline != saved.baseline)
    return draft.but(variants=variants, baseline=baseline if is_there else None)
