"""A prompt, and one reply to it."""

from dataclasses import replace
from functools import cached_property, partial

from workbench.core.case import Case
from workbench.core.model import Request
from workbench.core.transcript import Transcript
from workbench.providers import provider_for
from workbench.targets.base import Calls, Target
from workbench.targets.case_tools import params_for
from workbench.templating.prompts import render_prompt, request_for


class PromptTarget(Target):
    """Answers a case with one call of a model."""

    @cached_property
    def deterministic(self) -> bool:
        model = self.variant.model
        return model is not None and provider_for(model).deterministic(self.variant.params)

    def first_request(self, case: Case) -> Request:
        request = request_for(self.variant, case)
        if self.variant.tools_field is None:
            return request
        return replace(request, params=params_for(self.variant, case))

    async def run(self, case: Case, calls: Calls) -> Transcript:
        sample = await calls.first_reply()
        return Transcript(sample.reply, partial(render_prompt, self.variant, case))


class FunctionTarget(PromptTarget):
    """A Python function takes the model's place."""

    hides_code = True
