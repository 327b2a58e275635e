"""What differs between two runs, in words."""

from collections.abc import Iterator

from workbench.features.history.alerts import changed_by_ratings
from workbench.features.history.news import NewsItem
from workbench.results.matrix import changes_between
from workbench.results.run import Run
from workbench.results.views.word_diff import word_diff
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted
from workbench.util.values import Json, as_text, shorten

_MOST_EDITS_QUOTED = 2  # of each text in a prompt
_NOTHING_WAS_EDITED = (
    "No prompt, case or grader was edited. So a model or an app has changed, or its answers vary."
)


def changes_since(
    before: Run, after: Run, shared: set[str], *, about_before: Json, about_after: Json
) -> Iterator[NewsItem]:
    """Say how the variants, cases, graders and results differ between two runs.

    `shared` has the cases that are the same in both, and the `about` of each is from its record.
    """
    old_variants = _suites_own_variants(about_before)
    new_variants = _suites_own_variants(about_after)
    edits = [*_variant_changes(old_variants, new_variants), *_case_changes(before, after, shared)]
    if _graders_changed(about_before, about_after):
        edits.append("The graders changed.")
    results: list[NewsItem] = []
    for name in new_variants:
        if name in old_variants:
            results += _result_changes(before, after, name, shared=shared)
    yield from map(NewsItem, edits)
    yield from results
    if not edits and any(item.cases for item in results):
        yield NewsItem(_NOTHING_WAS_EDITED)


def _suites_own_variants(about: Json) -> Json:
    """A run's variants, without those that a gate took from a commit."""
    baselines = about.get("baselines", {}).values()
    variants = {}
    for name, facts in about["variants"].items():
        is_from_commit = "@" in name and name in baselines and "swept" not in facts
        if not is_from_commit:
            variants[name] = facts
    return variants


def _variant_changes(old_variants: Json, new_variants: Json) -> Iterator[str]:
    for name in old_variants:
        if name not in new_variants:
            yield f"The variant {name} was removed."
    for name, new in new_variants.items():
        if name not in old_variants:
            yield f"The variant {name} is new."
            continue
        old = old_variants[name]
        if new["version"] != old["version"]:
            edits = "; ".join(_prompt_edits(old["prompt"], new["prompt"]))
            yield f"The prompt of {name} changed: {edits}."
        if new["served"] and old["served"] and new["served"] != old["served"]:
            old_models = ", ".join(old["served"])
            new_models = ", ".join(new["served"])
            yield f"{name} was answered by {new_models}, and no longer by {old_models}."


def _case_changes(before: Run, after: Run, shared: set[str]) -> Iterator[str]:
    old_ids = before._matrix.cases.keys()
    new_ids = after._matrix.cases.keys()
    ids_by_verb = {
        "added": new_ids - old_ids,
        "edited": (new_ids & old_ids) - shared,
        "removed": old_ids - new_ids,
    }
    parts = [f"{len(case_ids):,} {verb}" for verb, case_ids in ids_by_verb.items() if case_ids]
    if parts:
        yield f"The cases changed: {', '.join(parts)}."


def _graders_changed(about_before: Json, about_after: Json) -> bool:
    for key in ("graders_hash", "workings"):
        if key in about_before and key in about_after and about_before[key] != about_after[key]:
            return True
    return False


def _result_changes(
    before: Run, after: Run, variant: str, *, shared: set[str]
) -> Iterator[NewsItem]:
    """Say which shared cases regressed or were fixed. Only dev cases are named."""
    rated = changed_by_ratings(before, after, variant, shared=shared)
    if rated:
        how_many = counted(len(rated), "case")
        yield NewsItem(f"People's ratings changed the result of {variant} on {how_many}.")
    comparable = shared - rated
    cases = after._matrix.cases
    changes = changes_between(
        before._matrix.case_results[variant], after._matrix.case_results[variant]
    )
    for kind, verb in (("regressed", "now fails"), ("fixed", "now passes")):
        changed_ids = [
            case_id
            for case_id, change in changes.items()
            if change == kind and case_id in comparable
        ]
        if not changed_ids:
            continue
        sentence = f"{variant} {verb} {counted(len(changed_ids), 'case')}"
        dev_ids = [case_id for case_id in changed_ids if cases[case_id].split == "dev"]
        names = f": {mentions(dev_ids, cases)}" if dev_ids else ""
        dev_cases = [cases[case_id] for case_id in dev_ids]
        yield NewsItem(f"{sentence}{names}.", cases=dev_cases, on_page=f"{sentence}.")


def _prompt_edits(old: Json, new: Json) -> Iterator[str]:
    """Give a phrase for each difference between two prompts, which are given as variants' keys."""
    for key in old | new:
        if old.get(key) == new.get(key):
            continue
        old_value = old.get(key, "")
        new_value = new.get(key, "")
        if isinstance(old_value, str) and isinstance(new_value, str):
            yield from _text_edits(old_value, new_value)
        elif key in ("model", "params", "config", "override"):  # these are short enough to show
            yield f"its {key}, to {shorten(as_text(new_value) or 'none')}"
        else:
            yield f"its {key}"


def _text_edits(old: str, new: str) -> Iterator[str]:
    edits = [part for part in word_diff(old, new) if part.old != part.new]
    for edit in edits[:_MOST_EDITS_QUOTED]:
        yield _edit_in_words(edit.old, edit.new)
    if len(edits) > _MOST_EDITS_QUOTED:
        yield counted(len(edits) - _MOST_EDITS_QUOTED, "more edit")


def _edit_in_words(old: str, new: str) -> str:
    if old.strip() and new.strip():
        return f"{_quoted(old)} became {_quoted(new)}"
    if new.strip():
        return f"{_quoted(new)} was added"
    if old.strip():
        return f"{_quoted(old)} was removed"
    return "its spacing"


def _quoted(text: str) -> str:
    return f"“{shorten(' '.join(text.split()))}”"
