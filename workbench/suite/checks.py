"""Whether variants can be run on the cases, and graded. It calls nothing."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence

from workbench.conversations.script import script_in
from workbench.core.case import Case
from workbench.core.errors import suggest
from workbench.core.variant import AppVariant, MultiTurnVariant, RecordedVariant, Variant, apps_of
from workbench.graders.base import Grader
from workbench.graders.trajectory import Trajectory
from workbench.providers.tools import read_tools
from workbench.suite.row_checks import flaw
from workbench.targets import target_for
from workbench.templating.prompts import history_ends_with_user
from workbench.templating.template import template


def check_fields(variant: Variant, cases: Sequence[Case]) -> None:
    """Raise InputError if the variant reads a field that a case lacks."""
    # Most cases have the same fields, so one of each kind is enough.
    kinds = list({tuple(c.fields): c for c in reversed(cases) if not c.retired}.values())
    known = sorted({name for case in kinds for name in case.fields})
    attached = variant.attached_fields
    for name in (*variant.outputs, *attached, *filter(None, [variant.script])):
        if not any(name in case for case in kinds):
            raise variant.place.error(f"no case has the column {name!r}. {suggest(name, known)}")
    templates = variant.turns
    if variant.history is not None:
        if not any(variant.history in case for case in kinds):
            hint = suggest(variant.history, known)
            raise variant.place.error(f"no case has the field {variant.history!r}. {hint}")
        asking = [
            case for case in cases if not (case.retired or history_ends_with_user(variant, case))
        ]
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
    for turn in templates:
        parsed = template(turn.content, variant.syntax)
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
    if _holds_conversations(variant) or variant.has_environment or not variant.needs_input:
        _check_each(variant, [case for case in cases if not case.retired])


def _check_each(variant: Variant, cases: Sequence[Case]) -> None:
    target = target_for(variant)
    for case in (case for case in cases if not flaw(variant, case)):
        target.check(case)


def check_graders(
    graders: Iterable[Grader], variants: Collection[Variant], cases: Sequence[Case]
) -> None:
    """Raise InputError if a grader asks for a data key, a turn or tools that no variant gives."""
    apps = apps_of(variants)
    keys = [key for app in apps if app.http for key in app.http["data"]]
    for grader in (part for each in graders for part in each.parts):
        is_unknown = grader.of not in (None, "output", "transcript", *keys)
        if is_unknown and all(app.http for app in apps):
            raise grader.error(
                f"no app has {grader.of!r} in its `data`. {suggest(grader.of, keys)}"
            )
        if grader.turn and not grader.from_script:
            most = max(_most_turns(variant, cases) for variant in variants)
            if grader.turn > most:
                raise grader.error(f"`turn` is {grader.turn}, and no case has more than {most:g}.")
        only = isinstance(grader, Trajectory) and grader.only
        if only and (tools := tools_of(variants)) and tools.isdisjoint(only):
            raise grader.error(f"no variant has the tool {only[0]!r}. {suggest(only[0], tools)}")


def tools_of(variants: Iterable[Variant]) -> set[str]:
    """The names of the variants' tools. None are known if an app or a recording may have others."""
    names: set[str] = set()
    for variant in variants:
        if not variant.declares_its_tools:
            return set()
        tools = read_tools(variant.params.get("tools", []))
        names |= {str(tool.get("name", tool.get("type"))) for tool in tools}
    return names


def _most_turns(variant: Variant, cases: Sequence[Case]) -> float:
    if variant.script:
        scripts = (script_in(case, variant.script) for case in cases if not case.retired)
        return max(map(len, scripts), default=math.inf)
    if isinstance(variant, MultiTurnVariant) and variant.simulate:
        return variant.simulate.max_turns
    return math.inf if _holds_conversations(variant) or isinstance(variant, AppVariant) else 1


def _holds_conversations(variant: Variant) -> bool:
    return isinstance(variant, RecordedVariant) and variant.holds_conversations
