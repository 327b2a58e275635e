"""A first suite around exported traces: what production said, and a prompt to compare with it."""

import glob
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from workbench.core.errors import InputError
from workbench.features.init.answers import AnswerForm
from workbench.features.init.suite_files import PROMPT_FILE, suite_text
from workbench.features.init.table_suite import NewSuite
from workbench.suite.cases import KNOWN_FIELDS
from workbench.suite.examples import write_suite
from workbench.templating.template import template
from workbench.traces.cases import HISTORY, LEAD_UP, TRACE_FIELDS, joined, lead_up
from workbench.traces.formats import is_trace_file, trace_files
from workbench.traces.reading import read_trace_files
from workbench.traces.records import ImportedTrace
from workbench.util.formatting import counted
from workbench.util.secrets import Secrets
from workbench.util.values import Json, fold

_UNGRADED = AnswerForm({}, "traces hold no right answers", "Answer briefly.")


def traces_at(path: Path) -> list[Path]:
    """List the trace files that a path names: one file, a glob's matches, or a folder's files."""
    if not path.is_dir():
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        return matches if all(map(is_trace_file, matches)) else []
    return [file for file in sorted(path.glob("[!.]*")) if is_trace_file(file)]


def suite_of_traces(path: Path, folder: Path) -> NewSuite:
    """Write a suite for traces into `folder`. A fault raises InputError, and leaves no files."""
    if path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
        sources = [path]
        files_to_read = trace_files(path)
    else:
        # The suite may be written beside the traces. List them, so its own files are not read.
        sources = files_to_read = traces_at(path)
    cases = [Path(os.path.relpath(source, folder)).as_posix() for source in sources]
    traces, warnings = read_trace_files(files_to_read)
    traces = list(joined(traces))
    notes = [
        (
            f"Each trace is a case ({len(traces):,} in all). "
            "The variant `production` has the answers that production gave."
        ),
        f"There are no graders, because {_UNGRADED.why}. Read the answers first.",
    ]
    prompt = _first_prompt(traces, notes, warnings)
    variant: Json = {"file": PROMPT_FILE}
    syntax = None
    if not _is_literal(prompt):
        syntax = "jinja"
        prompt = "{% raw %}" + prompt + "{% endraw %}"
    if any(lead_up(trace) not in ([], trace.history) for trace in traces):
        variant["history"] = LEAD_UP
        notes.append(
            "v1 is sent the same turns that production's model had, including tool results. "
            f"To start from the user's message, set `history: {HISTORY}` and give v1 `tools`."
        )
    elif any(trace.history for trace in traces):
        variant["history"] = HISTORY
    if unanswered := [trace.id for trace in traces if trace.output is None]:
        warnings.append(
            f"Production gave no answer in {counted(len(unanswered), 'trace')}, so its cell "
            f"there is an error. The first is {unanswered[0]}."
        )
    keys = {
        "model": "local",
        "cases": cases[0] if len(cases) == 1 else cases,
        "template": syntax,
        "variants": {"production": {"recorded": "output"}, "v1": variant},
    }
    files = {"suite.yaml": suite_text(keys, [], _UNGRADED), PROMPT_FILE: prompt + "\n"}
    columns = {"input": "input", "output": "recorded"}
    if "history" in variant:
        columns[variant["history"]] = "history"
    return NewSuite(
        files=write_suite(folder, files),
        columns=columns,
        grader=None,
        why=_UNGRADED.why,
        notes=notes,
        warnings=warnings,
    )


def _first_prompt(traces: Sequence[ImportedTrace], notes: list[str], warnings: list[str]) -> str:
    """Give the system prompt that production used most, and say where it is from."""
    counts = Counter(trace.system for trace in reversed(traces) if trace.system)
    if not counts:
        notes.append(f"The traces show no system prompt. Write production's in {PROMPT_FILE}.")
        return _UNGRADED.prompt
    prompt, count = counts.most_common(1)[0]
    notes.append(f"{PROMPT_FILE} is production's system prompt.")
    if len(counts) > 1:
        warnings.append(
            f"Production used {len(counts):,} system prompts, and v1 has the most common "
            f"({counted(count, 'trace')}). To send each trace's own system prompt, "
            f"write {{{{ system }}}} in {PROMPT_FILE}."
        )
    return str(Secrets().out_of(prompt))


def _is_literal(prompt: str) -> bool:
    """Tell whether a text is sent as it is, with nothing in it taken for a case's field."""
    try:
        parsed = template(prompt, "plain")
    except InputError:
        return False
    return not parsed.required and TRACE_FIELDS.union(KNOWN_FIELDS).isdisjoint(
        map(fold, parsed.optional)
    )
