"""The prompts in an app's own code, as a text that a search can rewrite."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import ceil

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Cancelled, InputError
from workbench.core.variant import AppVariant, Variant
from workbench.engine.app_usage import model_calls_in, usage_in
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.edits import Edit
from workbench.features.improve.app_prompts import AppPrompts, CaseTraffic
from workbench.features.improve.rewrite_checks import Discarded, check_pastes_no_case
from workbench.features.improve.shared_text import FEWEST_CASES
from workbench.features.improve.tunable_text import TunablePrompt
from workbench.suite.graders import keeping_graders
from workbench.suite.suite import Suite
from workbench.targets import target_for
from workbench.usercode.text_places import TextFinder
from workbench.util.formatting import counted
from workbench.util.values import Json

_MOST_TRIAL_CASES = 8  # that are run one by one, until a model call is captured
_KEYS_AS_IN_SPEC = ("system", "messages", "user", "extract", "history", "attach", "turns", "config")


class TunableApp(TunablePrompt):
    """The system prompts and tool descriptions that a captured app sends for the dev cases.

    Its `base` and each rewrite are drafts of that text, which run as the app with an override.
    """

    description = (
        "the system prompt of a language model. Each name in double braces must stay in its "
        "place: `varying_text` stands for text that the program fills in, and `prompt` begins "
        "each of its prompts, if it has several"
    )

    def __init__(self, suite: Suite, app: AppVariant, job: Job, *, edit: Collection[str]) -> None:
        if "user" in edit:
            raise InputError(
                f"the code of {app.name} writes its user turns. Leave `user` out of `edit`."
            )
        super().__init__(suite, app, job)
        self._app = app
        self._edits_tools = "tools" in edit
        self._answers: dict[str, list[Cell]] = {}  # of the app as it is, by dev case
        self._prompts = AppPrompts([], app.override)
        self._calls_per_answer = 1
        self._override_flaw = ""
        self.base = self._prompts.draft(app.name)

    async def learn_from(self, cases: Sequence[Case]) -> None:
        """Run the app without graders, and see what it sends. The search uses the same answers."""
        assert all(case.split == "dev" for case in cases)
        for case in cases[:_MOST_TRIAL_CASES]:
            if not self._traffic():
                await self._answer([case])
        if self._traffic():
            await self._answer(cases)
        cells = [cell for cells in self._answers.values() for cell in cells]
        if self.job.cancellation.reason:
            return
        answered = sum(any(cell.reply for cell in each) for each in self._answers.values())
        if answered < FEWEST_CASES and answered < len(self._answers):
            errors = [(self._app, cell) for cell in cells if cell.status == "error"]
            self.job.errors[:] = errors
            return
        self._prompts = AppPrompts(self._traffic(), self._app.override)
        self._check_has_text()
        self._check_override(cells)
        self.base = self._prompts.draft(self._app.name)
        if usage := usage_in(cells):
            self._calls_per_answer = ceil(usage.calls)

    def calls_for(self, case: Case) -> int:
        target = target_for(self._app)
        turns = 1 + target.further(case).count(target.callees[0])
        return super().calls_for(case) - turns + self._calls_per_answer

    def unforeseen_calls(self, cells: Sequence[Cell]) -> int:
        return max(sum(model_calls_in(cell) - self._calls_per_answer for cell in cells), 0)

    async def evaluate(self, variant: Variant, cases: Sequence[Case], step: str) -> list[Cell]:
        if not self._prompts.prompts:  # it was stopped, or had errors, before it had any to go by
            raise Cancelled
        evaluator = Evaluator(self._suite_of(self.as_variant(variant), cases), self.job)
        evaluator.checks_overrides = False
        await evaluator.fill(step=step)
        self._read_notes_on(evaluator.cells)
        return evaluator.cells

    def check_rewrite(self, new: Variant, old: Variant, shown: Iterable[Case]) -> None:
        try:
            override = self._prompts.override_for(new)
        except InputError as error:
            raise Discarded(str(error)) from None
        if override == self._prompts.override_for(old):
            raise Discarded("changes nothing")
        check_pastes_no_case(new, old, dev=self.dev, shown=shown)

    def as_variant(self, text: Variant) -> Variant:
        return self._app.edited(override=self._prompts.override_for(text))

    def edits_to(self, proposal: Variant) -> list[Edit]:
        finder = TextFinder(self._app.app, self.job.files_read.paths, self.suite.path)
        return self._prompts.edits_in(proposal, finder)

    def keys_of(self, proposal: Variant) -> Json:
        """The keys of a whole entry of `variants`."""
        variant = self._app
        app = variant.app
        spec = self.as_variant(proposal).spec()
        keys: Json = {"app": app.code.name, "watch": list(app.watch), "version": app.version}
        keys |= {key: spec.get(key) for key in _KEYS_AS_IN_SPEC}
        if user := variant.simulate:
            model = user.model.as_typed()
            keys["simulate"] = {"goal": user.goal, "model": model, "max_turns": user.max_turns}
        keys["price"] = app.price and app.price.model_dump(exclude_unset=True)
        keys["override"] = spec.get("override")
        keys = {key: value for key, value in keys.items() if value}
        return keys | {"sweep": False} if variant.swept else keys

    def warnings(self) -> Iterator[str]:
        yield from self.job.caller.changing_prompts.notes
        if self._override_flaw:
            yield f"On the dev cases that were tried, {self._override_flaw}."

    async def _answer(self, cases: Sequence[Case]) -> None:
        new = [case for case in cases if case.id not in self._answers]
        if not new or self.job.cancellation.reason:
            return
        ungraded = keeping_graders(self._suite_of(self._app, new), lambda grader: False)
        # With a series its errors are not the job's, since the search tries those cases again.
        evaluator = Evaluator(ungraded, self.job, series={self._app.name: ""})
        await evaluator.fill(step="Reading the app's prompts:")
        for cell in evaluator.cells:
            self._answers.setdefault(cell.case.id, []).append(cell)

    def _traffic(self) -> list[CaseTraffic]:
        traffic = []
        for cells in self._answers.values():
            answers = [cell.answer_transcript for cell in cells if cell.answer_transcript]
            if prompts := [prompt for answer in answers for prompt in answer.traffic.prompts]:
                traffic.append(CaseTraffic(cells[0].case, prompts))
        return traffic

    def _check_has_text(self) -> None:
        name = self._app.name
        tried = counted(len(self._answers), "dev case")
        traffic = self._traffic()
        if not traffic:
            raise InputError(
                f"the app of {name} made no model call that we could capture in {tried}, so it "
                "has no prompt to improve. Have it take `messages`, and give it a `system`."
            )
        if not any(prompt.system for each in traffic for prompt in each.prompts):
            raise InputError(
                f"the app of {name} sent no system prompt in {tried}, so there is none to improve. "
                "Move its instructions into one."
            )
        if not self._prompts.prompts:
            raise InputError(
                f"the system prompts that {name} sent for {tried} share no sentence, so there is "
                "nothing to improve. Keep what varies in sentences or lines of its own."
            )
        if self._edits_tools and not self._prompts.descriptions:
            raise InputError(
                f"{name} sent no tool description to edit. Leave `tools` out of `edit`."
            )

    def _check_override(self, cells: Sequence[Cell]) -> None:
        """Text that the variant replaces may be in a prompt that only other cases reach."""
        answers = [cell.answer_transcript for cell in cells if cell.answer_transcript]
        self._override_flaw = target_for(self._app).flaw_in(answers)
        if self._override_flaw and len(self._answers) == len(self.dev):
            raise InputError(f"in {self._app.name}, {self._override_flaw}.")
