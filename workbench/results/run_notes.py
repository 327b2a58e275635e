"""What a reader should know about how a run's answers came about."""

from collections.abc import Iterator, Sequence

from workbench.core.cell import Cell
from workbench.core.errors import suggest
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
    """Give the notes on an evaluator's cells, each as a text for the reader of the run."""
    suite = evaluator.suite
    if evaluator.job.settings.batch:
        yield from _on_batches(evaluator)
    if unmoved := left_in_store(suite, evaluator.job.database):
        ratings = counted(len(unmoved), "rating")
        yield (
            f"The store has {ratings} that the suite's ratings file lacks. "
            "Run `workbench review move`."
        )
    yield from _on_served_models(evaluator)
    if any(target.multi_step for target in evaluator.targets.values()):
        graded_keys = {grader.of for grader in every_part(suite) if grader.of}
        for name, transcripts in _transcripts_by_variant(evaluator.cells).items():
            yield from _on_reuse(name, transcripts)
            yield from _on_empty_data(name, transcripts, graded_keys)
            yield from _on_tool_errors(name, transcripts)
        yield from _on_tools_never_offered(evaluator)


def _on_batches(evaluator: Evaluator) -> Iterator[str]:
    """Name the calls that are made directly, though batches were asked for."""
    for name, target in evaluator.targets.items():
        model = target.variant.model
        if model and not batch_api(provider_for(model)):
            yield f"{model} has no batch API, so it is called directly."
        if target.further(evaluator.suite.cases[0]):
            yield f"In {name}, only the first call of each case is batched."


def _on_served_models(evaluator: Evaluator) -> Iterator[str]:
    """Warn where the replies of one model came from several, because it has been replaced.

    A gate takes new samples then, and needs no warning.
    """
    if evaluator.job.freshness.served.is_watching:
        return
    served: dict[Model, set[str]] = {}
    distinct = {(cell.variant, cell.reply.model) for cell in evaluator.cells if cell.reply}
    for name, served_as in distinct:
        model = evaluator.suite.variants[name].model
        if model and served_as and model.function is None:
            served.setdefault(model, set()).add(served_as)
    for model, names in served.items():
        if len(names) > 1:
            yield (
                f"The replies of {model} came from {listed(sorted(names))}, so these results mix "
                "models. Use --fresh, or the gate, which samples the older ones again."
            )


def _transcripts_by_variant(cells: Sequence[Cell]) -> dict[str, list[Transcript]]:
    transcripts: dict[str, list[Transcript]] = {}
    for cell in cells:
        if transcript := cell.answer_transcript:
            transcripts.setdefault(cell.variant, []).append(transcript)
    return transcripts


def _on_reuse(name: str, transcripts: list[Transcript]) -> Iterator[str]:
    ages = [transcript.age for transcript in transcripts if transcript.age is not None]
    if ages:
        answers = counted(len(ages), "answer")
        yield f"{name} reuses {answers} of its app, the oldest from {ago(max(ages))}."
    if any(transcript.outdated for transcript in transcripts):
        yield (
            f"The code of {name} has changed since it gave those answers, though its `version` "
            "and watched files have not. Add the changed file to `watch`, or use --fresh."
        )


def _on_empty_data(
    name: str, transcripts: list[Transcript], graded_keys: set[str]
) -> Iterator[str]:
    if len(transcripts) < 2:
        return
    for key in sorted(graded_keys):
        if all(transcript.data.get(key) in ([], {}, "") for transcript in transcripts):
            yield f"`{key}` is empty in every answer of {name}, so its graders have nothing to see."


def _on_tools_never_offered(evaluator: Evaluator) -> Iterator[str]:
    """Name the tools that a grader looks for, and that no captured call has offered its model."""
    offered = set()
    for cell in evaluator.cells:
        if transcript := cell.answer_transcript:
            prompts = transcript.traffic.prompts
            offered |= {str(tool.get("name")) for prompt in prompts for tool in prompt.tools}
            offered |= {call.name for call in transcript.tool_calls} if prompts else set()
    if not offered:
        return
    graders = every_part(evaluator.suite)
    names = dict.fromkeys(name for grader in graders for name in grader.tools_named)
    for name in names:
        if name not in offered:
            yield (
                f"A grader names the tool {name!r}, which no app offered its model "
                f"in this run. {suggest(name, offered)}"
            )


def _on_tool_errors(name: str, transcripts: list[Transcript]) -> Iterator[str]:
    """Name the tools that failed. No error is quoted, since one may hold a holdout case's text."""
    messages = (step.message for transcript in transcripts for step in transcript.steps)
    failed = [message.answers for message in messages if message.failed]
    if failed:
        names = dict.fromkeys(call.name for call in failed if call)
        tools = shorten(", ".join(names))
        yield f"In {name}, {counted(len(failed), 'tool call')} gave the model an error: {tools}."
