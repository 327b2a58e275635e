"""A prompt, and one reply to it."""

from functools import cached_property, partial

from workbench.core.case import Case
from workbench.core.model import Request
from workbench.core.transcript import Transcript
from workbench.providers import provider_for
from workbench.targets.base import Calls, Target


class Prompt(Target):
    @cached_property
    def deterministic(self) -> bool:
        model = self.variant.model
        return model is not None and provider_for(model).deterministic(self.variant.params)

    def opening(self, case: Case) -> Request:
        return self.variant.request(case)

    async def run(self, case: Case, calls: Calls) -> Transcript:
        return Transcript(await calls.opening(), partial(self.variant.render, case))


class Function(Prompt):
    """A Python function takes the model's place."""

    hides_code = True
