"""What lint finds in a suite."""

import re

import pytest

import workbench as wb
from tests.support.docs import ROOT
from workbench.features.lint.checks import RULES


def cases_by_rule(findings):
    return {finding.rule: list(finding.cases) for finding in findings}


def healthy_cases():
    tags = ["happy-path"] * 6 + ["edge-case, safety, boundary"] * 8 + ["Past failure"] * 6
    priorities = ["high"] * 6 + ["low"] * 14
    return [
        {
            "id": i,
            "input": f"A message, number {i}.",
            "expected": "a",
            "tags": tag,
            "priority": priority,
        }
        for i, (tag, priority) in enumerate(zip(tags, priorities, strict=True))
    ]


def test_a_healthy_suite_and_a_weak_one(write_suite, command, service):
    assert wb.lint(write_suite(cases=healthy_cases())) == []
    result = command("lint", write_suite(), "--json")
    found = [finding["rule"] for finding in result.json["findings"]]
    assert result.code == 0
    assert found == ["few-cases"]
    lenient = {"min_cases": 2, "tags": [], "min_high_priority": 0, "mix": {}}
    assert wb.lint(write_suite(lint=lenient)) == []
    assert service.calls == []


@pytest.mark.parametrize(
    ("fields", "quotas", "found"),
    [
        ({}, {}, []),
        ({"tags": "", "priority": ""}, {}, []),
        ({"category": "billing"}, {}, []),
        ({}, {"min_cases": 1}, []),
        ({"tags": "billing"}, {}, ["missing-tags", "mix"]),
        ({"category": "safety"}, {}, ["missing-tags", "mix"]),
        ({"priority": "low"}, {}, ["few-high-priority"]),
        ({}, {"tags": ["safety"]}, ["missing-tags"]),
        ({}, {"mix": {"safety": 0.5}}, ["mix"]),
        ({}, {"mix_tolerance": 0.1}, ["mix"]),
        ({}, {"min_high_priority": 0.3}, ["few-high-priority"]),
    ],
)
def test_a_quota_applies_only_where_it_is_used_or_set(write_suite, fields, quotas, found):
    cases = [{"input": f"Message {i}", "expected": "a", **fields} for i in range(20)]
    assert list(cases_by_rule(wb.lint(write_suite(cases=cases, lint=quotas)))) == found


def test_wrong_results_come_before_weak_graders_and_advice(write_suite):
    cases = [
        {"input": "No answer is expected.", "tags": "billing"},
        {"input": "Is it valid?", "expected": "valid"},
        {"input": "Is it valid?", "expected": "invalid"},
    ]
    suite = write_suite(
        cases=cases, graders=[{"type": "contains", "substring": True, "optional": True}]
    )
    found = [finding.rule for finding in wb.lint(suite)]
    assert found == ["conflict", "no-grader", "lax-grader", "few-cases", "missing-tags", "mix"]


def test_the_manual_lists_every_rule_in_order():
    section = (ROOT / "docs/suites.md").read_text(encoding="utf-8").partition("## Lint")[2]
    assert tuple(re.findall(r"^\| `([a-z-]+)` \|", section, re.M)) == RULES


def test_duplicates_conflicts_ungraded_cases_and_leaks(write_suite):
    cases = healthy_cases()
    cases[1]["input"] = "a message,  number 0."
    cases[3] |= {"input": cases[2]["input"], "expected": "b"}
    del cases[4]["expected"]
    cases[6]["split"] = "holdout"
    prompt = "Examples: A message, number 5. A MESSAGE, number 6."
    assert cases_by_rule(wb.lint(write_suite(cases=cases, variants=[prompt]))) == {
        "no-grader": ["4"],
        "holdout-leak": ["6"],
        "leak": ["5"],
        "conflict": ["2", "3"],
        "duplicate": ["0", "1"],
    }


def test_cases_that_every_version_passes_or_fails(write_suite, service):
    service.answer = lambda call: "a" if call.user != "c" or call.system == "One." else "x"
    cases = [{"id": c, "input": c, "expected": e} for c, e in zip("abc", "aba", strict=True)]
    for count, prompt in enumerate(("One.", "Two.", "Three."), 1):
        wb.run(write_suite(cases=cases, variants=[prompt]))
        found = cases_by_rule(wb.lint("suite.yaml"))
        assert ("always-passes" in found) == (count == 3)
    assert found["always-passes"] == ["a"]
    assert found["always-fails"] == ["b"]


def test_a_column_that_no_variant_reads_hides_no_conflict(write_suite):
    cases = [
        {"id": "1", "input": "Is it late?", "expected": "yes", "owner": "support"},
        {"id": "2", "input": "Is it late?", "expected": "no", "owner": "sales"},
    ]

    def conflicts(variant):
        return cases_by_rule(wb.lint(wb.Suite(cases=cases, variants={"v": variant}, model="local")))

    assert conflicts("Answer.")["conflict"] == ["1", "2"]
    assert conflicts({"app": lambda input: input})["conflict"] == ["1", "2"]
    assert "conflict" not in conflicts({"system": "You are in {{ owner }}."})
    assert "conflict" not in conflicts({"app": lambda input, owner: owner})
    assert "conflict" not in conflicts({"app": lambda input, **others: input})
