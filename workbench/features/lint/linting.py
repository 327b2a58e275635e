"""Checking a suite for weaknesses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from workbench.core.case import Case, asking
from workbench.engine.settings import settings_in
from workbench.results.past_runs import past_runs
from workbench.results.run import Run
from workbench.suite.hashes import case_hashes
from workbench.suite.own_examples import SHORTEST_LEAK
from workbench.suite.row_checks import flaw
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.suite.unread_fields import unread_fields
from workbench.suite.warnings import guessed_encodings, unused_options
from workbench.suite.weak_graders import weaknesses
from workbench.util.formatting import percent
from workbench.util.notebook import headless
from workbench.util.values import as_text, fold


class Finding(NamedTuple):
    """One weakness of a suite, with the ids of the cases that have it."""

    rule: str
    message: str
    cases: Sequence[str] = ()

    def __str__(self) -> str:
        more = f", and {len(self.cases) - 5:,} more" if len(self.cases) > 5 else ""
        return f"{self.message} ({', '.join(self.cases[:5])}{more})" if self.cases else self.message


def lint_suite(suite: Suite, past: Iterable[Run], of_graders: Iterable[Finding]) -> list[Finding]:
    cases = [case for case in suite.cases if not case.retired]
    unread = unread_fields(suite)
    inputs = {case.id: asking(case, unread) for case in cases}
    found = [
        *of_graders,
        *_flawed(suite, cases),
        *(Finding("unused-option", note) for note in dict.fromkeys(unused_options(suite))),
        *(Finding("encoding", note) for note in guessed_encodings(suite)),
        *_leaks(suite, cases, inputs),
        *_repeats(cases, inputs),
        *_coverage(suite, cases),
        *_settled(suite, past),
    ]
    if ungraded := [
        c.id
        for c in cases
        if not (suite.graders is None and c.expected)
        if all(grader.skips(c) for grader in (*(suite.graders or ()), *c.graders))
    ]:
        found.insert(
            0, Finding("no-grader", "Some cases have no grader, so they test nothing.", ungraded)
        )
    return [finding for finding in found if finding.rule not in suite.lint.ignore]


def _flawed(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    first = next(iter(suite.variants.values()))
    if flawed := {case.id: problem for case in cases if (problem := flaw(first, case))}:
        yield Finding("broken-row", next(iter(flawed.values())), list(flawed))


def _coverage(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    rules, size = suite.lint, len(cases) or 1
    tags = [set(map(fold, case.tags)) for case in cases]
    if len(cases) < rules.min_cases:
        yield Finding(
            "few-cases",
            f"There are only {len(cases)} of the {rules.min_cases} cases that a suite should have.",
        )
    if missing := [tag for tag in rules.tags if not any(fold(tag) in own for own in tags)]:
        yield Finding("missing-tags", f"No case is tagged {', '.join(missing)}.")
    if (high := sum(case.priority == "high" for case in cases) / size) < rules.min_high_priority:
        aim = percent(rules.min_high_priority)
        yield Finding(
            "few-high-priority", f"{percent(high)} of the cases have high priority. Aim for {aim}."
        )
    shares = {tag: sum(fold(tag) in own for own in tags) / size for tag in rules.mix}
    if any(
        round(abs(shares[tag] - aim), 9) > rules.mix_tolerance for tag, aim in rules.mix.items()
    ):
        parts = (
            f"{tag} {percent(shares[tag])} (aim {percent(aim)})" for tag, aim in rules.mix.items()
        )
        yield Finding("mix", f"The mix of cases is uneven: {', '.join(parts)}.")


def _repeats(cases: list[Case], inputs: Mapping[str, tuple[str, ...]]) -> Iterator[Finding]:
    groups: dict[tuple[str, ...], list[Case]] = {}
    for case in cases:
        if any(inputs[case.id]):
            groups.setdefault(inputs[case.id], []).append(case)
    same: list[str] = []
    clashing: list[str] = []
    for group in groups.values():
        if len(group) > 1:
            answers = {as_text(case.expected).strip().casefold() for case in group} - {""}
            (clashing if len(answers) > 1 else same).extend(case.id for case in group)
    if clashing:
        yield Finding(
            "conflict", "Some cases have the same input and expect different answers.", clashing
        )
    if same:
        yield Finding("duplicate", "Some cases have the same input, and so count twice.", same)
    mixed = (group for group in groups.values() if len({case.split for case in group}) > 1)
    if seen := [case.id for group in mixed for case in group if case.split == "dev"]:
        yield Finding(
            "holdout-leak", "Some dev cases repeat a holdout case, which is no longer unseen.", seen
        )


def _leaks(
    suite: Suite, cases: list[Case], inputs: Mapping[str, tuple[str, ...]]
) -> Iterator[Finding]:
    longest = [(case, max(inputs[case.id], key=len, default="")) for case in cases]
    telling = [pair for pair in longest if len(pair[1].encode(errors="replace")) >= SHORTEST_LEAK]
    for name, variant in suite.variants.items():
        prompt = " ".join(" ".join(turn.content for turn in variant.turns).casefold().split())
        leaked = [case for case, text in telling if text in prompt]
        if held := [case.id for case in leaked if case.split == "holdout"]:
            yield Finding(
                "holdout-leak",
                f"The prompt of {name} holds a holdout case, which is no longer unseen.",
                held,
            )
        if others := [case.id for case in leaked if case.split == "dev"]:
            yield Finding(
                "leak",
                f"The prompt of {name} holds a case's text, which flatters its score.",
                others,
            )


def _settled(suite: Suite, past: Iterable[Run]) -> Iterator[Finding]:
    now = case_hashes(suite)
    seen: dict[str, set[tuple[str, str]]] = {c.id: set() for c in suite.cases if not c.retired}
    for run in past:
        unchanged = [
            c for c, then in case_hashes(run.suite).items() if now.get(c) == then and c in seen
        ]
        for name, column in run._matrix.case_results.items():
            version = run.suite.variants[name].version
            for case_id in unchanged:
                if column[case_id].status in ("pass", "fail"):
                    seen[case_id].add((version, column[case_id].status))
    for status, rule, advice in (
        ("pass", "always-passes", "passes these cases. Retire those that guard nothing."),
        ("fail", "always-fails", "fails these cases. Check what they expect."),
    ):
        enough = (item for item in seen.items() if len(item[1]) >= suite.lint.min_versions)
        if alike := [case_id for case_id, marks in enough if all(s == status for _, s in marks)]:
            yield Finding(rule, f"Every prompt version {advice}", alike)


class Findings(list[Finding]):
    """Each has a `rule`, a `message` and the ids of its `cases`."""

    def __repr__(self) -> str:
        return "\n".join(f"{finding.rule}: {finding}" for finding in self) or "No findings."

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        return render("features/lint/lint.html", findings=self, folded=headless())


def lint(suite: SuiteLike, *, store: str | Path | None = None) -> Findings:
    """What makes the suite a weak test, by its cases, prompts and history. It calls nothing."""
    return _findings(as_suite(suite), store, None)


def _findings(suite: Suite, store: str | Path | None, at_hand: Run | None) -> Findings:
    weak = [Finding(*weakness) for weakness in weaknesses(suite)]
    settings = settings_in(suite.folder, {"store": store})
    past = past_runs(suite, settings, 20, at_hand) if settings.folder.is_dir() else []
    return Findings(lint_suite(suite, past, weak))


def lint_to_show(suite: SuiteLike, store: Path, at_hand: Run | None = None) -> Findings:
    """For the widget and the report, which name no holdout case."""
    suite = as_suite(suite)
    hidden, found = (
        {c.id for c in suite.cases if c.split == "holdout"},
        _findings(suite, store, at_hand),
    )
    return Findings(f._replace(cases=[c for c in f.cases if c not in hidden]) for f in found)
