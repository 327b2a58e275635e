"""The lines of a prompt that drafts are to test."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.errors import IncompleteError, InputError
from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.coverage.lines import PromptLines
from workbench.features.improve.app_prompts import AppPrompts, CaseTraffic
from workbench.results.stored_coverage import stored_coverage
from workbench.suite.suite import Suite
from workbench.util.formatting import listed
from workbench.util.values import Json, quote


class TargetLines(NamedTuple):
    """The texts of some `lines` of a variant, and its `prompt` as the writer is shown it."""

    variant: str
    prompt: Json
    lines: list[str]


async def target_lines(
    suite: Suite, job: Job, *, variant: str | None, line: str | None
) -> TargetLines:
    """Find the line that has this text or, with none, all that stored coverage calls untested."""
    chosen = suite.variant(variant or list(suite.variants)[-1])
    prompt = chosen
    cells: list[Cell] = []
    if isinstance(chosen, AppVariant) and not chosen.app.http:
        has_own_prompt = bool(PromptLines(chosen).lines)
        if line is None or not has_own_prompt:
            cells = await _answers_of(chosen, suite, job)
        if not has_own_prompt:
            prompt = _captured_prompt(chosen, cells)
    if line is None:
        lines = _untested(suite, chosen.name, job, cells=cells)
    else:
        lines = [_line_with(line, prompt)]
    shown: Json = {"messages": [turn.role_and_content() for turn in prompt.turns if turn.content]}
    if tools := prompt.params.get("tools"):
        shown["tools"] = tools
    return TargetLines(chosen.name, shown, lines)


async def _answers_of(app: AppVariant, suite: Suite, job: Job) -> list[Cell]:
    """Run an app on the dev cases, to see its prompts. The calls that are stored cost nothing."""
    evaluator = Evaluator(suite.select(variants=app.name, split="dev"), job)
    await evaluator.fill()
    if reason := job.cancellation.reason:
        raise IncompleteError(f"the prompts of {app.name} could not be captured: {reason}.")
    return evaluator.cells


def _captured_prompt(app: AppVariant, cells: Sequence[Cell]) -> Variant:
    traffic = [
        CaseTraffic(cell.case, cell.answer_transcript.traffic.prompts)
        for cell in cells
        if cell.repeat == 0 and cell.answer_transcript
    ]
    return AppPrompts(traffic, app.override).draft(app.name)


def _untested(suite: Suite, name: str, job: Job, *, cells: Sequence[Cell]) -> list[str]:
    record = stored_coverage(job.database, suite, name, cells=cells)
    if record is None:
        raise InputError(
            f"no coverage is stored for {name} with its current prompt, cases and graders. Run "
            f"`workbench coverage --variant {shlex.quote(name)}` on the suite first, or name a "
            "line with --line."
        )
    return list(dict.fromkeys(line.text for line in record.lines if line.status == "untested"))


def _line_with(text: str, prompt: Variant) -> str:
    """Give the line that is this text, or else the only one that holds it."""
    lines = list(dict.fromkeys(line.text for line in PromptLines(prompt).lines))
    if not lines:
        raise InputError(f"{prompt.name} has no lines to test. Say what to draft, with `about`.")
    if text in lines:
        return text
    wanted = _plain(text)
    matches = [line for line in lines if _plain(line) == wanted]
    matches = matches or [line for line in lines if wanted in _plain(line)]
    if not matches:
        raise InputError(
            f"no line of {prompt.name} contains {quote(text)}. Give one line or a part of it, "
            f"from {_quoted(lines)}."
        )
    if len(matches) > 1:
        raise InputError(
            f"{len(matches):,} lines of {prompt.name} contain {quote(text)}: {_quoted(matches)}. "
            "Give more of the one that you mean."
        )
    return matches[0]


def _plain(text: str) -> str:
    """Ignore letter case and spacing. Coverage prints a line break as a slash."""
    return " ".join(word for word in text.casefold().split() if word != "/")


def _quoted(lines: Sequence[str]) -> str:
    return listed([quote(line) for line in lines])
