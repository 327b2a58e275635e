"""Drafts cases for some lines in a job that is given, so that its Stop and its cap hold."""

from dataclasses import dataclass, field

from workbench.engine.job import Job
from workbench.features.grow.drafter import Drafter, GrowRules
from workbench.features.grow.growing import example_cases
from workbench.features.grow.target_lines import target_lines
from workbench.features.production.candidates import Candidate
from workbench.suite.suite import Suite


@dataclass
class LineDrafts:
    """The drafts that have not been skipped, by id, each after the line that it is for."""

    waiting: dict[str, tuple[str, Candidate]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


async def draft_for_lines(
    suite: Suite, job: Job, *, variant: str, lines: list[str], per_line: int
) -> LineDrafts:
    """Have the suite's judge draft cases for each line."""
    assert suite.judge is not None
    rules = GrowRules(count=per_line)
    examples = example_cases(suite, job.settings, only_failed=False)
    found = LineDrafts()
    for line in dict.fromkeys(lines):
        if job.cancellation.reason:
            break
        target = await target_lines(suite, job, variant=variant, line=line)
        drafter = Drafter(
            suite, rules, examples=examples, target=target, model=suite.judge, job=job
        )
        mined = await drafter.run()
        for draft in mined:
            found.waiting.setdefault(draft.id, (line, draft))
        found.notes += [each for each in mined.warnings if each.startswith("Left out")]
    if job.cancellation.reason:
        found.notes.append(f"It ended early: {job.cancellation.reason}.")
    return found
