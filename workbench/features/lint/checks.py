"""The checks that find a suite's weaknesses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from workbench.core.case import Case, normalised_inputs
from workbench.results.run import Run
from workbench.suite.hashes import case_hashes
from workbench.suite.own_examples import SHORTEST_LEAK
from workbench.suite.row_checks import flaw
from workbench.suite.suite import Suite
from workbench.suite.unread_fields import unread_fields
from workbench.suite.warnings import guessed_encodings, unused_options
from workbench.suite.weak_graders import weaknesses
from workbench.util.formatting import percent
from workbench.util.values import as_text, fold

_MOST_CASES_NAMED = 5

_InputsById = Mapping[str, tuple[str, ...]]  # each case's inputs, with even spacing and letter case


class Finding(NamedTuple):
    """One weakness of a suite, with the ids of the cases that have it."""

    rule: str
    message: str
    cases: Sequence[str] = ()

    def __str__(self) -> str:
        if not self.cases:
            return self.message
        named = ", ".join(self.cases[:_MOST_CASES_NAMED])
        if len(self.cases) > _MOST_CASES_NAMED:
            named += f", and {len(self.cases) - _MOST_CASES_NAMED:,} more"
        return f"{self.message} ({named})"


def check_suite(suite: Suite, past: Iterable[Run]) -> list[Finding]:
    """Run every check on a suite and its `past` runs, and give what the suite does not ignore."""
    cases = [case for case in suite.cases if not case.retired]
    unread = unread_fields(suite)
    inputs = {case.id: normalised_inputs(case, unread) for case in cases}
    findings = [
        *_ungraded_cases(suite, cases),
        *(Finding(*weakness) for weakness in weaknesses(suite)),
        *_broken_rows(suite, cases),
        *(Finding("unused-option", note) for note in dict.fromkeys(unused_options(suite))),
        *(Finding("encoding", note) for note in guessed_encodings(suite)),
        *_leaks_into_prompts(suite, cases, inputs),
        *_repeated_inputs(cases, inputs),
        *_gaps_in_coverage(suite, cases),
        *_constant_results(suite, past),
    ]
    return [finding for finding in findings if finding.rule not in suite.lint.ignore]


def _ungraded_cases(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    ungraded = [case.id for case in cases if not _has_grader(case, suite)]
    if ungraded:
        yield Finding("no-grader", "Some cases have no grader, so they test nothing.", ungraded)


def _has_grader(case: Case, suite: Suite) -> bool:
    if suite.graders is None and case.expected:  # the default grader checks what it expects
        return True
    graders = [*(suite.graders or ()), *case.graders]
    return any(not grader.skips(case) for grader in graders)


def _broken_rows(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    first_variant = next(iter(suite.variants.values()))
    problems = {}
    for case in cases:
        if problem := flaw(first_variant, case):
            problems[case.id] = problem
    if problems:
        first_problem = next(iter(problems.values()))
        yield Finding("broken-row", first_problem, list(problems))


def _leaks_into_prompts(suite: Suite, cases: list[Case], inputs: _InputsById) -> Iterator[Finding]:
    """Find the cases whose longest input is in a prompt, and is too long to be there by chance."""
    telling: list[tuple[Case, str]] = []
    for case in cases:
        longest = max(inputs[case.id], key=len, default="")
        if len(longest.encode(errors="replace")) >= SHORTEST_LEAK:
            telling.append((case, longest))
    for name, variant in suite.variants.items():
        written = " ".join(turn.content for turn in variant.turns)
        prompt = " ".join(written.casefold().split())
        leaked = [case for case, text in telling if text in prompt]
        if holdout_ids := _ids_in_split(leaked, "holdout"):
            message = f"The prompt of {name} holds a holdout case, which is no longer unseen."
            yield Finding("holdout-leak", message, holdout_ids)
        if dev_ids := _ids_in_split(leaked, "dev"):
            message = f"The prompt of {name} holds a case's text, which flatters its score."
            yield Finding("leak", message, dev_ids)


def _ids_in_split(cases: list[Case], split: str) -> list[str]:
    return [case.id for case in cases if case.split == split]


def _repeated_inputs(cases: list[Case], inputs: _InputsById) -> Iterator[Finding]:
    by_inputs: dict[tuple[str, ...], list[Case]] = {}
    for case in cases:
        if any(inputs[case.id]):
            by_inputs.setdefault(inputs[case.id], []).append(case)
    conflicts: list[str] = []
    duplicates: list[str] = []
    repeating_holdout: list[str] = []
    for group in by_inputs.values():
        if len(group) == 1:
            continue
        answers = {as_text(case.expected).strip().casefold() for case in group} - {""}
        if len(answers) > 1:
            conflicts += [case.id for case in group]
        else:
            duplicates += [case.id for case in group]
        if len({case.split for case in group}) > 1:
            repeating_holdout += _ids_in_split(group, "dev")
    if conflicts:
        message = "Some cases have the same input and expect different answers."
        yield Finding("conflict", message, conflicts)
    if duplicates:
        message = "Some cases have the same input, and so count twice."
        yield Finding("duplicate", message, duplicates)
    if repeating_holdout:
        message = "Some dev cases repeat a holdout case, which is no longer unseen."
        yield Finding("holdout-leak", message, repeating_holdout)


def _gaps_in_coverage(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    rules = suite.lint
    size = len(cases) or 1
    tag_sets = [set(map(fold, case.tags)) for case in cases]

    def share_tagged(tag: str) -> float:
        folded = fold(tag)
        return sum(folded in tags for tags in tag_sets) / size

    if len(cases) < rules.min_cases:
        yield Finding(
            "few-cases",
            f"There are only {len(cases)} of the {rules.min_cases} cases that a suite should have.",
        )

    missing = [tag for tag in rules.tags if share_tagged(tag) == 0]
    if missing:
        yield Finding("missing-tags", f"No case is tagged {', '.join(missing)}.")

    high_share = sum(case.priority == "high" for case in cases) / size
    if high_share < rules.min_high_priority:
        least = percent(rules.min_high_priority)
        message = f"{percent(high_share)} of the cases have high priority. Aim for {least}."
        yield Finding("few-high-priority", message)

    is_uneven = False
    parts = []
    for tag, aim in rules.mix.items():
        share = share_tagged(tag)
        parts.append(f"{tag} {percent(share)} (aim {percent(aim)})")
        if round(abs(share - aim), 9) > rules.mix_tolerance:
            is_uneven = True
    if is_uneven:
        yield Finding("mix", f"The mix of cases is uneven: {', '.join(parts)}.")


class _PastResult(NamedTuple):
    version: str  # of the prompt
    status: str  # pass or fail


def _constant_results(suite: Suite, past: Iterable[Run]) -> Iterator[Finding]:
    """Find the cases that every prompt version has passed, and those that every one has failed."""
    always_pass = []
    always_fail = []
    for case_id, results in _past_results(suite, past).items():
        if len(results) < suite.lint.min_versions:
            continue
        if all(result.status == "pass" for result in results):
            always_pass.append(case_id)
        if all(result.status == "fail" for result in results):
            always_fail.append(case_id)
    if always_pass:
        message = "Every prompt version passes these cases. Retire those that guard nothing."
        yield Finding("always-passes", message, always_pass)
    if always_fail:
        message = "Every prompt version fails these cases. Check what they expect."
        yield Finding("always-fails", message, always_fail)


def _past_results(suite: Suite, past: Iterable[Run]) -> dict[str, set[_PastResult]]:
    """Each active case's results, in the runs that had the case as it is today."""
    current_hashes = case_hashes(suite)
    results: dict[str, set[_PastResult]] = {
        case.id: set() for case in suite.cases if not case.retired
    }
    for run in past:
        unchanged = [
            case_id
            for case_id, past_hash in case_hashes(run.suite).items()
            if case_id in results and current_hashes.get(case_id) == past_hash
        ]
        for name, column in run._matrix.case_results.items():
            version = run.suite.variants[name].version
            passed = _PastResult(version, "pass")
            failed = _PastResult(version, "fail")
            for case_id in unchanged:
                status = column[case_id].status
                if status == "pass":
                    results[case_id].add(passed)
                elif status == "fail":
                    results[case_id].add(failed)
    return results
