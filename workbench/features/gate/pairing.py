"""Which variant is compared with which, where nobody has said."""

import re
from collections import Counter
from collections.abc import Iterable

from workbench.core.errors import suggest
from workbench.core.variant import Variant
from workbench.suite.suite import Suite


def prompt_of(variant: Variant) -> str:
    """Its name, without a sweep's axes."""
    return variant.swept.prompt if variant.swept else variant.name


def prompts_of(suite: Suite) -> list[str]:
    return list(dict.fromkeys(map(prompt_of, suite.variants.values())))


def columns_named(suite: Suite, name: str) -> list[Variant]:
    """The variant of this name, or each column of the prompt of this name in a sweep."""
    if name in suite.variants:
        return [suite.variants[name]]
    if columns := [each for each in suite.variants.values() if prompt_of(each) == name]:
        return columns
    raise suite._place.error(f"there is no variant {name!r}. {suggest(name, suite.variants)}")


def out_of_order(suite: Suite) -> list[str]:
    """The prompts in a folder whose names do not say when they came, as `shorter` beside `v1`."""
    prompts = prompts_of(suite)
    if not suite._is_sorted_by_name or len(prompts) < 2:
        return []
    series = {name: found[1] for name in prompts if (found := re.match(r"(\D*)\d", name.lower()))}
    longest = [start for start, _ in Counter(series.values()).most_common(1)]
    return [name for name in prompts if series.get(name) not in longest]


def sure_baseline(suite: Suite) -> Variant:
    """The suite's baseline. Raises InputError if only the alphabet made it that."""
    if not suite._names_its_baseline and (unplaced := out_of_order(suite)):
        prompts = prompts_of(suite)
        likely = next((name for name in prompts if name not in unplaced), prompts[0])
        raise suite._place.error(
            f"the names {', '.join(prompts[:8])} do not say which prompt came first. Name the one "
            f"to compare the others with, as in `baseline: {likely}`."
        )
    return suite.variants[suite.baseline]


def latest_columns(suite: Suite, baseline: Variant) -> list[Variant]:
    """What to hold against a baseline: every column of the last other prompt.

    In a folder, a prompt whose name gives it no place may be the latest too. If the variants
    differ only in a sweep's axes, it is the last column.
    """
    others = [each for each in suite.variants.values() if prompt_of(each) != prompt_of(baseline)]
    if not others:
        return [each for each in suite.variants.values() if each is not baseline][-1:]
    unplaced = out_of_order(suite)
    in_order = [prompt_of(each) for each in others if prompt_of(each) not in unplaced]
    return [each for each in others if prompt_of(each) in (*unplaced, *in_order[-1:])]


def like_baseline(suite: Suite, baseline: Variant, candidate: Variant) -> Variant:
    """The column of the baseline's prompt that is most like a candidate in a sweep's axes."""
    if baseline.swept is None or prompt_of(candidate) == prompt_of(baseline):
        return baseline
    columns = (each for each in suite.variants.values() if prompt_of(each) == prompt_of(baseline))
    return most_alike([baseline, *columns], candidate)


def most_alike(columns: Iterable[Variant], variant: Variant) -> Variant:
    """The first column that shares the most of a variant's axes, and then its model and params."""
    axes = variant.swept.axes if variant.swept else {}

    def likeness(column: Variant) -> tuple[int, bool, bool]:
        own = column.swept.axes if column.swept else {}
        alike = sum(axis in own and own[axis] == value for axis, value in axes.items())
        return alike, column.model == variant.model, column.params == variant.params

    return max(columns, key=likeness)
