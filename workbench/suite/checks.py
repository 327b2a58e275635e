"""Whether a variant can be run on the cases. It calls nothing."""

from __future__ import annotations

from collections.abc import Sequence

from workbench.core.case import Case
from workbench.core.errors import suggest
from workbench.core.flaws import flaw
from workbench.core.template import template
from workbench.core.variant import Variant
from workbench.targets import target_for


def check_fields(variant: Variant, cases: Sequence[Case]) -> None:
    """Raise InputError if the variant reads a field that a case lacks."""
    # Most cases have the same fields, so one of each kind is enough.
    kinds = list({tuple(c.fields): c for c in reversed(cases) if not c.retired}.values())
    known = sorted({name for case in kinds for name in case.fields})
    attached = variant.attach.fields if variant.attach else ()
    for name in (*variant.outputs, *attached, *filter(None, [variant.script])):
        if not any(name in case for case in kinds):
            raise variant.place.error(f"no case has the column {name!r}. {suggest(name, known)}")
    templates = variant.turns
    if variant.history is not None:
        if not any(variant.history in case for case in kinds):
            hint = suggest(variant.history, known)
            raise variant.place.error(f"no case has the field {variant.history!r}. {hint}")
        asking = [case for case in cases if not (case.retired or variant.ends_with_user(case))]
        if (
            variant.user is None
            and variant.needs_input
            and (mute := [c for c in asking if c.get("input") is None])
        ):
            raise mute[0].place.error(
                f"{variant.history} does not end with a user turn, and the case has no `input` to "
                "send after it. Add one of them."
            )
        templates = templates[:-1]  # rendering checks the user turn, where it is sent
    for _, text in templates:
        parsed = template(text, variant.syntax)
        if variant.syntax != "plain":  # it may test for a name, so only rendering can tell
            continue
        for name in sorted(parsed.required | parsed.optional):
            if name == "input" and not variant.needs_input:
                continue
            lacking = [case for case in kinds if name not in case]
            if lacking and len(lacking) < len(kinds):
                raise lacking[0].place.error(
                    f"this case has no {name!r}, which the variant {variant.name!r} uses. "
                    "Add the field, even if it is empty."
                )
            if lacking and name in parsed.required:
                default = name == "input" and variant.user is None
                fix = ""
                if default:
                    fix = " Or say which column is the input, as in `columns: {text: input}`."
                raise variant.place.error(
                    f"the template uses {name!r}, which no case has. {suggest(name, known)}{fix}"
                )
    if variant.talks or variant.environment or not variant.needs_input:
        _check_each(variant, [case for case in cases if not case.retired])


def _check_each(variant: Variant, cases: Sequence[Case]) -> None:
    target = target_for(variant)
    for case in (case for case in cases if not flaw(variant, case)):
        target.check(case)
