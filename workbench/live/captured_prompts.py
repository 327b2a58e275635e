"""The prompts that an app's code wrote for the dev cases, and where their texts stand."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from weakref import WeakKeyDictionary

from workbench.core.captured import CapturedPrompt, Override
from workbench.core.variant import Variant
from workbench.live.session import Session
from workbench.results.matrix import CaseResult
from workbench.suite.suite import Suite
from workbench.usercode.text_places import TextFinder

Prompts = Sequence[CapturedPrompt]  # those of one answer, before any override

_CASES_READ = 50  # to learn which text is the same in every case
_FINDERS: WeakKeyDictionary[Suite, dict[Path | None, "CodeFinder"]] = WeakKeyDictionary()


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


def finder_for(saved: Suite, variant: Variant) -> "CodeFinder":
    """Give a finder of an app's texts. It is kept until the suite's code reads another file."""
    read = saved._files_read.paths.copy()
    own_file = _file_of(variant)
    finders = _FINDERS.setdefault(saved, {})
    if own_file not in finders or finders[own_file].read != read:
        finders[own_file] = CodeFinder(saved, read, own_file)
    return finders[own_file]


def _file_of(variant: Variant) -> Path | None:
    function = variant.functions[0].function
    code = function and getattr(inspect.unwrap(function), "__code__", None)
    return Path(code.co_filename).resolve() if code else None


class CodeFinder(TextFinder):
    """A finder of one app's texts.

    It starts with the app's own file, since another variant's may have the same text. It skips the
    suite's file, where an override repeats the code's texts.
    """

    def __init__(self, saved: Suite, read: set[Path], own_file: Path | None) -> None:
        super().__init__(saved.folder, read)
        self.read = read
        self._own_file = own_file
        self._suite_file = saved.path and saved.path.resolve()
        self._names: dict[str, str] = {}  # of the places that were looked for, by their text

    def where(self, text: str) -> str:
        """Say where a text stands, as in `agent.py, line 12`, or give an empty text."""
        if text not in self._names:
            place = self.place_of(text)
            self._names[text] = self.name_of(place) if place else ""
        return self._names[text]

    def _likeliest_first(self) -> Iterator[Path]:
        if self._own_file:
            yield self._own_file
        yield from (file for file in super()._likeliest_first() if file != self._suite_file)
