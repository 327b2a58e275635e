"""The lines of the prompts that an app sent, of which an override can leave out any."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from workbench.core.cell import Cell
from workbench.core.coverage import CoveredLine
from workbench.core.variant import AppVariant, Variant
from workbench.features.coverage.lines import PromptLines
from workbench.features.improve.app_prompts import AppPrompts, CaseTraffic
from workbench.usercode.text_places import TextFinder


class CapturedLines:
    """The `lines` that an app's system prompts share, and its tools' descriptions."""

    def __init__(self, app: AppVariant, cells: Iterable[Cell], finder: TextFinder) -> None:
        traffic = [
            CaseTraffic(cell.case, cell.answer_transcript.traffic.prompts)
            for cell in cells
            if cell.repeat == 0 and cell.answer_transcript
        ]
        self._app = app
        self._prompts = AppPrompts(traffic, app.override)
        self._draft = PromptLines(self._prompts.draft(app.name))
        self.lines = [self._placed(line, finder) for line in self._draft.lines]

    def without(self, left_out: Collection[int], name: str = "probe") -> Variant:
        """The app with an override that leaves these lines out. Raises InputError if none can."""
        override = self._prompts.override_for(self._draft.without(left_out))
        return self._app.edited(name=name, override=override)

    def _placed(self, line: CoveredLine, finder: TextFinder) -> CoveredLine:
        """Give a line its span in the first text that was sent with it, and its file."""
        line = replace(line, turn=None, place=finder.where(line.text))
        if line.role != "system":
            return line
        written = (text for prompt in self._prompts.prompts for text in prompt.texts)
        for text in map(self._app.override.instruction, written):
            if line.text in text:
                start = text.index(line.text)
                return replace(line, start=start, end=start + len(line.text))
        return line
