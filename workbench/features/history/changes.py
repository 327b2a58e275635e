"""What differs between two runs, in words."""

from collections.abc import Iterator

from workbench.features.history.alerts import rated_anew
from workbench.results.matrix import changes_between
from workbench.results.run import Run
from workbench.results.views.words import word_diff
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted
from workbench.util.values import Json, as_text, shorten


def changes_since(
    before: Run, after: Run, shared: set[str], then: Json, now: Json
) -> Iterator[str]:
    """`then` and `now` are what the store has noted about the two runs."""
    old, new = _own_variants(then), _own_variants(now)
    for name in (name for name in old if name not in new):
        yield f"The variant {name} is gone."
    for name, facts in new.items():
        if name not in old:
            yield f"The variant {name} is new."
            continue
        if facts["version"] != old[name]["version"]:
            edits = "; ".join(_edits(old[name]["prompt"], facts["prompt"]))
            yield f"The prompt of {name} changed: {edits}."
        if facts["served"] and old[name]["served"] not in ([], facts["served"]):
            was, served = (", ".join(each["served"]) for each in (old[name], facts))
            yield f"{name} was answered by {served}, and no longer by {was}."
    earlier, later = before._matrix.cases.keys(), after._matrix.cases.keys()
    counts = {
        "added": later - earlier,
        "edited": (later & earlier) - shared,
        "removed": earlier - later,
    }
    if parts := [f"{len(case_ids):,} {verb}" for verb, case_ids in counts.items() if case_ids]:
        yield f"The cases changed: {', '.join(parts)}."
    if any(
        then.get(key, now[key]) != now[key] for key in ("graders_hash", "workings") if key in now
    ):
        yield "The graders changed."
    for name in (name for name in new if name in old):
        flips = changes_between(before._matrix.case_results[name], after._matrix.case_results[name])
        if rated := rated_anew(before, after, name, shared):
            yield f"People's ratings changed the result of {name} on {counted(len(rated), 'case')}."
            flips = {case_id: change for case_id, change in flips.items() if case_id not in rated}
        for kind, verb in (("regressed", "now fails"), ("fixed", "now passes")):
            if flipped := [c for c, change in flips.items() if change == kind and c in shared]:
                dev = [c for c in flipped if after._matrix.cases[c].split == "dev"]
                named = f": {mentions(dev, after._matrix.cases)}" if dev else ""
                yield f"{name} {verb} {counted(len(flipped), 'case')}{named}."


def _own_variants(about: Json) -> Json:
    """A run's variants, without those that a gate took from a commit."""
    baselines = about.get("baselines", {}).values()
    return {
        name: facts
        for name, facts in about["variants"].items()
        if not ("@" in name and name in baselines and "swept" not in facts)
    }


def _edits(old: Json, new: Json) -> Iterator[str]:
    for key in (key for key in old | new if old.get(key) != new.get(key)):
        if not isinstance(old.get(key, ""), str) or not isinstance(new.get(key, ""), str):
            is_short = key in ("model", "params", "config")
            yield f"its {key}" + f", to {shorten(as_text(new.get(key)) or 'none')}" * is_short
            continue
        spans = [s for s in word_diff(old.get(key, ""), new.get(key, "")) if s.old != s.new]
        for was, now in spans[:2]:
            was, now = (
                f"“{shorten(' '.join(text.split()))}”" * bool(text.strip()) for text in (was, now)
            )
            one_sided = f"{now} was added" if now else f"{was} was removed"
            yield (
                f"{was} became {now}" if was and now else one_sided if was or now else "its spacing"
            )
        yield from [f"{counted(len(spans) - 2, 'more edit')}"] * (len(spans) > 2)
