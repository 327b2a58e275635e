"""An output that was made elsewhere, and is in a field of the case."""

from workbench.core.case import Case
from workbench.core.recorded import recorded_reply
from workbench.core.transcript import Transcript
from workbench.core.values import as_text
from workbench.providers.base import CallError
from workbench.targets.base import Calls, Target


class Recorded(Target):
    repeats = False

    async def run(self, case: Case, calls: Calls) -> Transcript:
        output = case.get(self.variant.recorded or "")
        if output is None:
            raise CallError(f"nothing is recorded in {self.variant.recorded!r}")
        return Transcript(recorded_reply(case, as_text(output)))
