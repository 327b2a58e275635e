"""Choosing baselines and candidates: by default, by the names given, and at a git commit.

A sweep turns one prompt into several variants, which are that prompt's columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from workbench.core.errors import suggest
from workbench.core.variant import Variant
from workbench.suite.suite import Suite

_BEFORE_FIRST_DIGIT = re.compile(r"(\D*)\d")  # the "v" of "v12"


def prompt_of(variant: Variant) -> str:
    """Return a variant's name without a sweep's axes."""
    return variant.swept.prompt if variant.swept else variant.name


def prompts_of(suite: Suite) -> list[str]:
    return list(dict.fromkeys(map(prompt_of, suite.variants.values())))


def other_prompts(suite: Suite, baseline: Variant) -> list[Variant]:
    """Return the variants that are not columns of the baseline's prompt."""
    prompt = prompt_of(baseline)
    return [variant for variant in suite.variants.values() if prompt_of(variant) != prompt]


def columns_named(suite: Suite, name: str) -> list[Variant]:
    """Return the variant of this name, or each column of the prompt of this name in a sweep."""
    if name in suite.variants:
        return [suite.variants[name]]
    if columns := _columns_of(name, suite):
        return columns
    raise suite._place.error(f"there is no variant {name!r}. {suggest(name, suite.variants)}")


def of_unknown_order(suite: Suite) -> list[str]:
    """Find the prompts in a folder whose names do not say when they came: `shorter` beside `v1`.

    The names that do are those of the longest numbered series.
    """
    prompts = prompts_of(suite)
    if not suite._is_sorted_by_name or len(prompts) < 2:
        return []
    prefixes = {}
    for name in prompts:
        if match := _BEFORE_FIRST_DIGIT.match(name.lower()):
            prefixes[name] = match[1]
    if not prefixes:
        return prompts
    [(commonest, _)] = Counter(prefixes.values()).most_common(1)
    return [name for name in prompts if prefixes.get(name) != commonest]


def require_baseline(suite: Suite) -> Variant:
    """Return the suite's baseline. Raises InputError if only the alphabet made it that."""
    if suite._names_its_baseline:
        return suite.variants[suite.baseline]
    if unordered := of_unknown_order(suite):
        prompts = prompts_of(suite)
        likely = next((name for name in prompts if name not in unordered), prompts[0])
        raise suite._place.error(
            f"the names {', '.join(prompts[:8])} do not say which prompt came first. Name the "
            f"baseline in the suite's file, as in `baseline: {likely}`."
        )
    return suite.variants[suite.baseline]


def latest_columns(suite: Suite, baseline: Variant) -> list[Variant]:
    """Choose the candidates for a baseline: every column of the last other prompt.

    In a folder, a prompt whose name gives it no place may be the latest too. If the variants
    differ only in a sweep's axes, it is the last column.
    """
    others = other_prompts(suite, baseline)
    if not others:
        return [variant for variant in suite.variants.values() if variant is not baseline][-1:]
    unordered = of_unknown_order(suite)
    ordered = [prompt for prompt in map(prompt_of, others) if prompt not in unordered]
    latest = [*unordered, *ordered[-1:]]
    return [variant for variant in others if prompt_of(variant) in latest]


def matching_baseline(suite: Suite, baseline: Variant, candidate: Variant) -> Variant:
    """Return the column of the baseline's prompt that is most like a candidate in a sweep."""
    if baseline.swept is None or prompt_of(candidate) == prompt_of(baseline):
        return baseline
    return most_alike([baseline, *_columns_of(prompt_of(baseline), suite)], candidate)


def most_alike(columns: Iterable[Variant], variant: Variant) -> Variant:
    """Return the first column that shares most of a variant's axes, then its model and params."""
    axes = _axes_of(variant)

    def likeness(column: Variant) -> tuple[int, bool, bool]:
        theirs = _axes_of(column)
        shared = sum(axis in theirs and theirs[axis] == value for axis, value in axes.items())
        return shared, column.model == variant.model, column.params == variant.params

    return max(columns, key=likeness)


def _columns_of(prompt: str, suite: Suite) -> list[Variant]:
    return [variant for variant in suite.variants.values() if prompt_of(variant) == prompt]


def _axes_of(variant: Variant) -> Mapping[str, object]:
    return variant.swept.axes if variant.swept else {}
