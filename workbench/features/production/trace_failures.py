"""Finds the bad answers among traces, by their scores and feedback."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.core.errors import InputError, suggest
from workbench.features.production.candidates import (
    Candidate,
    find_candidates,
    is_negative,
    sign_of_failure,
)
from workbench.features.production.logged_inputs import history_field
from workbench.suite.suite import Suite
from workbench.traces.cases import HISTORY, LEAD_UP, case_fields, joined
from workbench.traces.reading import read_trace_files
from workbench.traces.records import ImportedTrace
from workbench.util.formatting import counted
from workbench.util.values import Json, as_number, fold

# Names of scores for which 0 is bad. For any other, such as `toxicity`, only the user can say.
_HIGHER_IS_BETTER = re.compile(
    r"(.*[_.])?(feedback|thumbs?|vote|rating|liked?|csat|satisf\w*|helpful\w*|correct\w*|accura\w*"
    r"|quality|relevan\w*|faithful\w*|success|solved|resolved|pass(ed)?)([_.].*)?|user_?(score|feedback)"
)
_NEGATED = re.compile(r"(.*[_.])?(not|no|negative|down|bad|low)([_.].*)?")
_UP_OR_DOWN = re.compile(r"up_(or_)?down")
_JUDGE_SCORES = ("judge_score", "score")


def candidates_in_traces(
    files: Sequence[Path], suite: Suite, *, columns: Mapping[str, str], below: float
) -> tuple[list[Candidate], list[str]]:
    """Give the candidates and any warnings. `columns` says which score is `feedback` or `score`."""
    traces, warnings = read_trace_files(files)
    names = list(dict.fromkeys(name for trace in traces for name in trace.scores))
    roles = _named_roles(columns, names) or _roles_by_name(names)
    failures = []
    for trace in joined(traces):
        entry = _opinions(trace, roles)
        if sign_of_failure(entry, below):
            failures.append(entry | {"fields": _inputs(trace, suite), "output": trace.output})
    candidates = find_candidates(failures, suite, below)
    unused = [name for name in names if name not in roles]
    if not names:
        warnings.append(
            "These traces have no scores or feedback, so none is known to have failed. "
            + _how_to_read(traces, suite)
        )
    elif failures and not candidates:
        failed = counted(len(failures), "trace")
        warnings.append(f"{failed} failed, but the suite already has a case for each input.")
    elif roles and not failures:
        checked = counted(len(traces), "trace")
        warnings.append(f"None of {checked} has a bad value for {', '.join(roles)}.")
    if unused and not columns:
        warnings.append(
            f"Scores that were not used: {', '.join(unused)}. To count a low value as a failure, "
            "name the score, as in `--column NAME=score --below 0.5`."
        )
    return candidates, warnings


def _how_to_read(traces: Sequence[ImportedTrace], suite: Suite) -> str:
    case_ids = {case.id for case in suite.cases}
    if all(trace.id in case_ids for trace in joined(traces)):
        return "They are this suite's cases: read them in `workbench lab`, and mark the failures."
    return "Make a suite of them with `workbench init`, and read them in `workbench lab`."


def _named_roles(columns: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    spellings = {fold(name): name for name in names}
    roles = {}
    for name, role in columns.items():
        if fold(name) not in spellings:
            raise InputError(f"no trace has the score {name!r}. {suggest(name, names)}")
        if role not in ("feedback", *_JUDGE_SCORES):
            raise InputError(f"a trace's score can be `feedback` or `score`, and not {role!r}.")
        roles[spellings[fold(name)]] = role
    return roles


def _roles_by_name(names: Sequence[str]) -> dict[str, str]:
    roles = {}
    for name in names:
        folded = _UP_OR_DOWN.sub("", fold(name))
        if folded in _JUDGE_SCORES:
            roles[name] = "score"
        elif _HIGHER_IS_BETTER.fullmatch(folded) and not _NEGATED.fullmatch(folded):
            roles[name] = "feedback"
    return roles


def _opinions(trace: ImportedTrace, roles: Mapping[str, str]) -> Json:
    """Give a trace's scores under the keys of a log's entry."""
    entry: Json = {}
    for name, value in trace.scores.items():
        if roles.get(name) in _JUDGE_SCORES:
            entry["judge_score"] = as_number(value)
        elif name in roles and is_negative(value):
            shown = f"{value:g}" if isinstance(value, float) else value
            entry |= {"feedback": shown, "feedback_name": name}
    return entry


def _inputs(trace: ImportedTrace, suite: Suite) -> Json:
    name = history_field(suite)
    source = LEAD_UP if name == LEAD_UP else HISTORY
    if turns := case_fields(trace, [source])[source]:
        return {name: turns, "input": trace.input}
    return {"input": trace.input}
