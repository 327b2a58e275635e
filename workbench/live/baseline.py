"""Keeps a draft's baseline known when the names in a folder of versions stop giving an order."""

import re
from collections.abc import Collection
from dataclasses import replace

from workbench.suite.changed_variants import entry_name
from workbench.suite.edits import Edits
from workbench.suite.suite import Suite

_BEFORE_FIRST_DIGIT = re.compile(r"\D*(?=\d)")  # the "v" of "v12"


def with_baseline_named(edits: Edits, saved: Suite) -> Edits:
    """Name the baseline that is on screen, if after these edits only the alphabet would pick it."""
    changes_names = edits.variants or edits.renamed or edits.removed_variants
    if not (saved._is_sorted_by_name and changes_names) or edits.baseline:
        return edits
    kept = edits.kept_variants(saved)
    if saved._names_its_baseline and saved.baseline in kept:
        return edits
    if _give_an_order({*map(entry_name, kept.values()), *edits.variants}):
        return edits
    if saved.baseline in kept:
        return replace(edits, baseline=kept[saved.baseline].name)
    names = [*(variant.name for variant in kept.values()), *edits.variants]
    return replace(edits, baseline=names[0])


def _give_an_order(names: Collection[str]) -> bool:
    """Tell whether names are one numbered series, which is what the gate asks of a folder."""
    matches = [_BEFORE_FIRST_DIGIT.match(name.lower()) for name in names]
    prefixes = {match and match[0] for match in matches}
    return len(names) == 1 or (len(prefixes) == 1 and None not in prefixes)
