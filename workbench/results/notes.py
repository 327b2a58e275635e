"""What a reader should know about how a run's answers came about."""

from collections.abc import Iterator, Sequence

from workbench.core.cell import Cell
from workbench.core.model import Model
from workbench.core.transcript import Transcript
from workbench.engine.evaluator import Evaluator
from workbench.engine.ratings import left_in_store
from workbench.providers import provider_for
from workbench.providers.batches import batch_api
from workbench.suite.graders import every_part
from workbench.util.formatting import ago, counted, listed
from workbench.util.values import shorten


def notes_on(evaluator: Evaluator) -> Iterator[str]:
    suite, targets = evaluator.suite, evaluator.targets
    for name, target in targets.items() if evaluator.job.settings.batch else ():
        if (model := target.variant.model) and not batch_api(provider_for(model)):
            yield f"{model} has no batch API, so it is called directly."
        if target.further(suite.cases[0]):
            yield f"In {name}, the calls after a case's first are made directly."
    if left := left_in_store(suite, evaluator.job.database):
        ratings = counted(len(left), "rating")
        yield f"The store has {ratings} that the suite's file lacks. Run `workbench review move`."
    yield from _on_served_models(evaluator)
    if any(target.multi_step for target in targets.values()):
        graded = {grader.of for grader in every_part(suite) if grader.of}
        for name, transcripts in _by_variant(evaluator.cells).items():
            yield from _on_reuse(name, transcripts)
            yield from _on_data(name, transcripts, graded)
            yield from _on_tools(name, transcripts)


def _on_served_models(evaluator: Evaluator) -> Iterator[str]:
    """A gate takes new samples where a model has been replaced. A plain run only says so."""
    if evaluator.job.freshness.served.is_watching:
        return
    served: dict[Model, set[str]] = {}
    for name, served_as in {(c.variant, c.reply.model) for c in evaluator.cells if c.reply}:
        model = evaluator.suite.variants[name].model
        if model and served_as and model.function is None:
            served.setdefault(model, set()).add(served_as)
    for model, names in served.items():
        if len(names) > 1:
            yield (
                f"The replies of {model} came from {listed(sorted(names))}, so these results mix "
                "models. Use --fresh, or the gate, which samples the older ones again."
            )


def _by_variant(cells: Sequence[Cell]) -> dict[str, list[Transcript]]:
    found: dict[str, list[Transcript]] = {}
    for cell in cells:
        if cell.transcript:
            found.setdefault(cell.variant, []).append(cell.transcript)
    return found


def _on_reuse(name: str, transcripts: list[Transcript]) -> Iterator[str]:
    if ages := [each.age for each in transcripts if each.age is not None]:
        answers = counted(len(ages), "answer")
        yield f"{name} reuses {answers} of its app, the oldest from {ago(max(ages))}."
    if any(each.outdated for each in transcripts):
        yield (
            f"The code of {name} has changed since it gave those answers, though its `version` "
            "and watched files have not. Add the changed file to `watch`, or use --fresh."
        )


def _on_data(name: str, transcripts: list[Transcript], graded: set[str]) -> Iterator[str]:
    for key in sorted(graded) if len(transcripts) > 1 else ():
        if all(each.data.get(key) in ([], {}, "") for each in transcripts):
            yield f"`{key}` is empty in every answer of {name}, so its graders have nothing to see."


def _on_tools(name: str, transcripts: list[Transcript]) -> Iterator[str]:
    """It quotes no error, since one may hold a holdout case's text."""
    messages = (step.message for each in transcripts for step in each.steps)
    failed = [message.answers for message in messages if message.failed]
    if failed:
        tools = shorten(", ".join(dict.fromkeys(call.name for call in failed if call)))
        yield f"In {name}, {counted(len(failed), 'tool call')} gave the model an error: {tools}."
