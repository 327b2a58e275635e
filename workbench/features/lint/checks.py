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
from workbench.util.formatting import counted, percent
from workbench.util.values import as_text, fold, is_blank

_MOST_CASES_NAMED = 5
# Every rule, in the order in which its findings are shown.
RULES = (
    # These make results wrong.
    "broken-row",
    "conflict",
    "encoding",
    "unused-option",
    "holdout-leak",
    "leak",
    "duplicate",
    # These find weak graders.
    "no-grader",
    "lax-grader",
    "strict-grader",
    # These give advice on the set of cases.
    "always-fails",
    "few-cases",
    "always-passes",
    "missing-tags",
    "few-high-priority",
    "mix",
)

_InputsById = Mapping[str, tuple[str, ...]]  # each case's inputs, with even spacing and letter case


class Finding(NamedTuple):
    """One problem that `wb.lint` found in a suite.

    Attributes:
        rule: The name of the check that found it, such as `duplicate`.
        message: What is wrong, and what to do about it.
        cases: The ids of the cases that have the problem. It is empty if the problem is with the
            suite as a whole.

    Example:
        for finding in wb.lint("my-suite"):
            print(finding.rule, finding.message, finding.cases)
    """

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
    """Run every check on a suite and its `past` runs. The most serious findings come first."""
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
        *_too_few_cases(suite, cases),
        *_unmet_tag_quotas(suite, cases),
        *_unmet_priority_quota(suite, cases),
        *_constant_results(suite, past),
    ]
    findings.sort(key=lambda finding: RULES.index(finding.rule))
    return [finding for finding in findings if finding.rule not in suite.lint.ignore]


def _ungraded_cases(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    ungraded = [case.id for case in cases if not _has_grader(case, suite)]
    if ungraded:
        message = (
            "Some cases have no grader, so they test nothing. "
            "Give them an expected answer or a grader."
        )
        yield Finding("no-grader", message, ungraded)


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
            message = (
                f"The prompt of {name} contains a holdout case, so that case is no longer a fair "
                "test. Use another example in the prompt."
            )
            yield Finding("holdout-leak", message, holdout_ids)
        if dev_ids := _ids_in_split(leaked, "dev"):
            message = (
                f"The prompt of {name} contains a case's input, so its pass rate may be too high. "
                "Use another example in the prompt."
            )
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
        message = "Some cases have the same input and expect different answers. Correct one."
        yield Finding("conflict", message, conflicts)
    if duplicates:
        message = "Some cases have the same input, and so count twice. Keep one of each."
        yield Finding("duplicate", message, duplicates)
    if repeating_holdout:
        message = (
            "Some dev cases have the same input as a holdout case, so that holdout case is no "
            "longer a fair test. Remove the dev cases."
        )
        yield Finding("holdout-leak", message, repeating_holdout)


def _too_few_cases(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    if len(cases) < suite.lint.min_cases:
        yield Finding(
            "few-cases",
            f"The suite has only {counted(len(cases), 'case')}, so its pass rates are uncertain. "
            f"Aim for at least {suite.lint.min_cases}.",
        )


def _unmet_tag_quotas(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    """Check the quotas that the suite sets, and the default ones only if its cases use tags."""
    rules = suite.lint
    tag_sets = [set(map(fold, case.tags)) for case in cases]
    shares = {}
    for tag in (*rules.tags, *rules.mix):
        folded = fold(tag)
        shares[tag] = sum(folded in tags for tags in tag_sets) / (len(cases) or 1)
    # A `category` is a tag too, but having such a column is no sign that anyone chose to use tags.
    uses_tags = any(shares.values()) or any(map(_has_own_tags, cases))

    missing = [tag for tag in rules.tags if shares[tag] == 0]
    if missing and (uses_tags or "tags" in rules.model_fields_set):
        yield Finding(
            "missing-tags",
            f"No case is tagged {', '.join(missing)}. Add such cases, or list the tags that you "
            "need under `lint: {tags: [...]}`.",
        )

    sets_mix = not rules.model_fields_set.isdisjoint({"mix", "mix_tolerance"})
    gaps = [round(abs(shares[tag] - target), 9) for tag, target in rules.mix.items()]
    if (uses_tags or sets_mix) and max(gaps, default=0) > rules.mix_tolerance:
        parts = [
            f"{tag} {percent(shares[tag])} (target {percent(target)})"
            for tag, target in rules.mix.items()
        ]
        yield Finding(
            "mix",
            f"The shares of tagged cases are far from their targets: {', '.join(parts)}. "
            "Add cases, or set your own targets under `lint: {mix: {...}}`.",
        )


def _has_own_tags(case: Case) -> bool:
    return bool(case.tags) and not is_blank(case.fields.get("tags"))


def _unmet_priority_quota(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    """Check the quota if the suite sets it, or if its cases use priorities."""
    rules = suite.lint
    uses_priorities = any(case.priority != "medium" for case in cases)
    if not uses_priorities and "min_high_priority" not in rules.model_fields_set:
        return
    high_share = sum(case.priority == "high" for case in cases) / (len(cases) or 1)
    if high_share < rules.min_high_priority:
        yield Finding(
            "few-high-priority",
            f"{percent(high_share)} of the cases have high priority, and the target is "
            f"{percent(rules.min_high_priority)}. Give `priority: high` to the cases that must "
            "never break.",
        )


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
        message = (
            "Every prompt version so far passes these cases. "
            "Set `retired: true` on any that you no longer need."
        )
        yield Finding("always-passes", message, always_pass)
    if always_fail:
        message = "Every prompt version so far fails these cases. Check their expected answers."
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
