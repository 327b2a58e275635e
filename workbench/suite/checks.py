"""Checks that variants can be run on the cases, and graded. It calls no model and no app."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from workbench.conversations.script import script_in
from workbench.core.case import Case
from workbench.core.errors import InputError, suggest
from workbench.core.variant import AppVariant, MultiTurnVariant, RecordedVariant, Variant, apps_of
from workbench.graders.base import Grader
from workbench.graders.trajectory import Trajectory
from workbench.providers import provider_for
from workbench.providers.tools import read_tools
from workbench.suite.key_types import PROMPT_SUFFIXES
from workbench.suite.row_checks import flaw
from workbench.targets import target_for
from workbench.targets.case_tools import params_for
from workbench.templating.prompts import history_awaits_answer
from workbench.templating.template import Template, template


def check_fields(variant: Variant, cases: Sequence[Case]) -> None:
    """Raise InputError if the variant reads a field that a case lacks."""
    active = [case for case in cases if not case.retired]
    # Most cases have the same fields, so the first with each set of fields stands for the rest.
    samples = list({tuple(case.fields): case for case in reversed(active)}.values())
    _check_named_columns(variant, samples)
    if variant.tools_field:
        _check_case_tools(variant, active)
    turns = variant.turns
    if variant.history is not None:
        _check_history_field(variant, variant.history, samples)
        _check_user_speaks_last(variant, active)
        turns = turns[:-1]  # rendering checks the user turn, where it is sent
    for turn in turns:
        parsed = template(turn.content, variant.syntax)
        if variant.syntax == "plain":  # any other may test for a name, so only rendering can tell
            _check_template(variant, parsed, samples)
    if _holds_conversations(variant) or variant.has_environment or not variant.needs_input:
        target = target_for(variant)
        for case in active:
            if not flaw(variant, case):
                target.check(case)


def _suggest_field(name: str, samples: Sequence[Case]) -> str:
    known: set[str] = set()
    for case in samples:
        known.update(case.fields)
    return suggest(name, sorted(known))


def _check_named_columns(variant: Variant, samples: Sequence[Case]) -> None:
    """Check that some case has each column of recorded outputs, attachments, turns or tools."""
    names = [*variant.outputs, *variant.attached_fields]
    names += filter(None, [variant.script, variant.tools_field])
    for name in names:
        if not any(name in case for case in samples):
            hint = _suggest_field(name, samples)
            raise variant.place.error(f"no case has the column {name!r}. {hint}")


def _check_case_tools(variant: Variant, cases: Sequence[Case]) -> None:
    """Check that each case's tools can be read, and that the model takes them."""
    assert variant.model is not None
    provider = provider_for(variant.model)
    for case in cases:
        params = params_for(variant, case)
        try:
            provider.check_params(params)
        except InputError as error:
            raise case.place.error(f"in {variant.tools_field}, {error}") from None


def _check_history_field(variant: Variant, history: str, samples: Sequence[Case]) -> None:
    if not any(history in case for case in samples):
        hint = _suggest_field(history, samples)
        raise variant.place.error(f"no case has the field {history!r}. {hint}")


def _check_user_speaks_last(variant: Variant, cases: Sequence[Case]) -> None:
    """Check that each history can be read, and ends with a user turn or is followed by one."""
    unfinished = [case for case in cases if not history_awaits_answer(variant, case)]
    if variant.user is not None or not variant.needs_input:
        return
    for case in unfinished:
        if case.get("input") is None:
            raise case.place.error(
                f"{variant.history} does not end with a user turn, and the case has no `input` to "
                "send after it. Add one of them."
            )


def _check_template(variant: Variant, parsed: Template, samples: Sequence[Case]) -> None:
    """Check that all cases have each field that it uses. An optional one may also be in none."""
    for name in sorted(parsed.required | parsed.optional):
        if name == "input" and not variant.needs_input:
            continue
        lacking = [case for case in samples if name not in case]
        if not lacking:
            continue
        if len(lacking) < len(samples):
            raise lacking[0].place.error(
                f"this case has no {name!r}, which the variant {variant.name!r} uses. "
                "Add the field, even if it is empty."
            )
        if name in parsed.required:
            hint = _suggest_field(name, samples)
            if name == "input" and variant.user is None:
                hint += " Or say which column is the input, as in `columns: {text: input}`."
            if Path(name).suffix.lower() in PROMPT_SUFFIXES:
                hint += f" To include that file, write {{{{> {name} }}}}."
            raise variant.place.error(f"the template uses {name!r}, which no case has. {hint}")


def check_graders(
    graders: Iterable[Grader], variants: Collection[Variant], cases: Sequence[Case]
) -> None:
    """Raise InputError if a grader asks for a data key, a turn or tools that no variant gives."""
    data_keys = _data_keys(variants)
    for grader in graders:
        for part in grader.parts:
            if data_keys is not None:
                _check_data_key(part, data_keys)
            _check_turn(part, variants, cases)
            _check_tools(part, variants, cases)


def _data_keys(variants: Collection[Variant]) -> list[str] | None:
    """List the keys of the apps' `data`. Give None if an app is a function, which may give any."""
    keys: list[str] = []
    for app in apps_of(variants):
        if not app.http:
            return None
        keys.extend(app.http["data"])
    return keys


def _check_data_key(grader: Grader, data_keys: list[str]) -> None:
    if grader.of not in (None, "output", "transcript", *data_keys):
        hint = suggest(grader.of, data_keys)
        raise grader.error(f"no app has {grader.of!r} in its `data`. {hint}")


def _check_turn(grader: Grader, variants: Collection[Variant], cases: Sequence[Case]) -> None:
    if not grader.turn or grader.from_script:
        return
    most = max(_most_turns(variant, cases) for variant in variants)
    if grader.turn > most:
        raise grader.error(
            f"`turn` is {grader.turn}, but the longest conversation ends at turn {most:g}. "
            "Choose an earlier turn."
        )


def _check_tools(grader: Grader, variants: Collection[Variant], cases: Sequence[Case]) -> None:
    if not (isinstance(grader, Trajectory) and grader.only):
        return
    tools = tools_of(variants, cases)
    if tools and tools.isdisjoint(grader.only):
        name = grader.only[0]
        raise grader.error(f"no variant has the tool {name!r}. {suggest(name, tools)}")


def tools_of(variants: Iterable[Variant], cases: Sequence[Case]) -> set[str]:
    """Give the names of the variants' tools, or none if an app or a recording may have others."""
    names: set[str] = set()
    for variant in variants:
        if not variant.declares_its_tools:
            return set()
        tools = read_tools(variant.params.get("tools", []))
        if variant.tools_field:
            for case in cases:
                with suppress(InputError):  # which `check_fields` reports, unless it is retired
                    tools += read_tools(params_for(variant, case).get("tools", []))
        names |= {str(tool.get("name", tool.get("type"))) for tool in tools}
    return names


def _most_turns(variant: Variant, cases: Sequence[Case]) -> float:
    if variant.script:
        scripts = (script_in(case, variant.script) for case in cases if not case.retired)
        return max(map(len, scripts), default=math.inf)
    if isinstance(variant, MultiTurnVariant) and variant.simulate:
        return variant.simulate.max_turns
    if _holds_conversations(variant) or isinstance(variant, AppVariant):
        return math.inf
    return 1


def _holds_conversations(variant: Variant) -> bool:
    return isinstance(variant, RecordedVariant) and variant.holds_conversations
