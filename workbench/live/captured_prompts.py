"""The prompts that an app's code wrote for the dev cases, and where their texts stand."""

from collections.abc import Sequence
from itertools import islice
from weakref import WeakKeyDictionary

from workbench.core.app import App
from workbench.core.captured import CapturedPrompt, Override
from workbench.core.variant import Variant, apps_of
from workbench.live.session import Session
from workbench.results.matrix import CaseResult
from workbench.suite.suite import Suite
from workbench.usercode.text_places import TextFinder

Prompts = Sequence[CapturedPrompt]  # those of one answer, before any override

_CASES_READ = 50  # to learn which text is the same in every case
_FINDERS: WeakKeyDictionary[Suite, dict[App, TextFinder]] = WeakKeyDictionary()


def prompts_by_case(session: Session, variant: Variant, also: Sequence[str]) -> dict[str, Prompts]:
    """Give the prompts of some shown cases: the first that have any, and `also` these.

    An override does not change what the code writes, so any column of the same app will do. The
    prompts are remembered, since Save can leave no column that has answers.
    """
    app = _without_override(variant)
    known = session.memory.prompts.setdefault(app, {})
    matrix = session.run._matrix
    for name, column in reversed(matrix.case_results.items()):
        if _without_override(session.run.suite.variants[name]) != app:
            continue
        answered = (case_id for case_id, result in column.items() if result.status != "pending")
        for case_id in (*islice(answered, _CASES_READ), *also):
            if case_id in column and (prompts := _prompts_of(column[case_id])):
                known[case_id] = prompts
    return {case_id: known[case_id] for case_id in matrix.cases if case_id in known}


def _without_override(variant: Variant) -> str:
    return variant.edited(override=Override()).version if variant.override else variant.version


def _prompts_of(result: CaseResult) -> Prompts:
    transcript = result.typical.answer_transcript
    return transcript.traffic.prompts if transcript else ()


def finder_for(saved: Suite, variant: Variant) -> TextFinder:
    """Give a finder of an app's texts. It is kept until the suite's code reads another file."""
    [app] = apps_of([variant])
    read = saved._files_read.paths.copy()
    finders = _FINDERS.setdefault(saved, {})
    if app not in finders or finders[app].files_read != read:
        finders[app] = TextFinder(app, read, saved.path)
    return finders[app]
