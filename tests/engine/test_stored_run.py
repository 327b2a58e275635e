"""What a run saves itself when its replies are stored changes none of its results."""

import datetime
import gc
import json
import weakref
from pathlib import Path

import pytest

import workbench as wb
from workbench.core.cell import Cell, GraderResult
from workbench.engine.prompt_hashes import PromptHashes, is_plain_prompt
from workbench.providers import provider_for
from workbench.store import Database, Runs, runs
from workbench.targets import target_for
from workbench.util.gc_pause import gc_paused

CASES = [
    {"id": "a", "input": 'é "quoted" \\ 😀\n{{ city }}', "city": "Köln", "expected": "yes"},
    {"id": "b", "input": ["a", 1], "City": 1.5, "city2": "", "expected": "yes"},
]
EXAMPLES = [{"role": "user", "content": "In {city}?"}, {"role": "assistant", "content": "{none}"}]


@pytest.mark.parametrize("provider", ["openai-chat", "openai", "anthropic"])
@pytest.mark.parametrize("syntax", ["plain", "jinja"])
def test_a_plain_prompts_hashes_are_those_of_its_requests(write_suite, service, provider, syntax):
    variants = {
        "bare": {"user": "{{ input }}"},
        "shares its user turn": {"system": 'Say {"a": 1} in {{ city }}.'},
        "examples": {"system": "Hi.", "messages": EXAMPLES, "user": "{{ input }}"},
        "literal": {"user": "The same {# for #} all."},
        "params": {"system": "Hi.", "params": {"top_p": 0.5, "extra_body": {"z": ["é"]}}},
        "headers": {"system": "Hi.", "model": service.model(provider, headers={"x-a": "b"})},
    }
    model = service.model(provider)
    suite = wb.load(write_suite(model=model, cases=CASES, variants=variants, template=syntax))
    hashes = PromptHashes(suite.cases)
    for variant in suite.variants.values():
        assert is_plain_prompt(variant)
        backend = provider_for(variant.model)
        requests = map(target_for(variant).first_request, suite.cases)
        assert hashes.of(variant, backend) == list(map(backend.request_hash, requests))


def test_a_cases_history_and_tools_count_in_its_request(write_suite):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    cases = [
        {"id": "a", "input": "q", "past": [], "more": []},
        {"id": "b", "input": "q", "past": turns, "more": [{"name": "search"}]},
    ]
    for option in ({"history": "past"}, {"tools": {"field": "more"}}):
        variants = {"v": {"system": str(list(option))} | option}
        assert wb.run(write_suite(cases=cases, variants=variants)).calls == 2


def test_variants_with_one_request_share_its_call_and_each_count_as_cached(write_suite):
    file = write_suite(variants={"v1": "One.", "v2": "Two.", "v3": "One."})
    assert wb.run(file).calls == 4
    again = wb.run(file)
    assert (again.calls, again.cached) == (0, 6)


def run_of_replies(replies, graders, extracts=None):
    """Run one case, whose variants give these replies."""
    variants = {str(index): {"system": str(index)} for index in range(len(replies))}
    for name, pattern in (extracts or {}).items():
        variants[name]["extract"] = pattern
    suite = wb.Suite(
        model=lambda messages: replies[int(messages[0]["content"])],
        cases=[{"input": "q", "expected": "yes"}],
        variants=variants,
        graders=graders,
    )
    return wb.run(suite, concurrency=1).cells


def test_one_text_is_graded_again_where_more_than_the_text_decides():
    cells = run_of_replies(["so yes"] * 3, ["exact"], extracts={"1": r"so (\w+)"})
    assert list(cells.status) == ["fail", "pass", "fail"]

    cells = run_of_replies(["yes", wb.Reply("yes", "truncated"), "yes"], ["exact"])
    assert ["cut off" in reason for reason in cells.reason] == [False, True, False]

    replies = [wb.Reply("yes", output_tokens=n, latency_ms=n) for n in (1, 9)]
    for grader in ({"type": "length", "unit": "tokens", "max": 5}, {"type": "latency", "max": 5}):
        assert list(run_of_replies(replies, ["exact", grader]).status) == ["pass", "fail"]

    by_prompt = {"type": "not_contains", "value": "user: q", "of": "transcript"}
    assert list(run_of_replies(["yes"] * 2, [by_prompt]).status) == ["fail", "fail"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("é 😀", "é 😀"),
        ("half \ud83d", "half \ud83d"),
        (1e-7, 1e-7),
        (10**30, 10**30),
        (datetime.datetime(2024, 1, 2), "2024-01-02"),
        ([datetime.datetime(2024, 1, 2, 3)], ["2024-01-02 03:00:00"]),
    ],
)
def test_a_run_that_is_larger_than_its_buffer_keeps_any_value(monkeypatch, given, kept):
    monkeypatch.setattr(runs, "_MOST_IN_MEMORY", 100)
    monkeypatch.setattr(runs, "_CELLS_AT_ONCE", 2)
    case = wb.Case("a", {})
    result = GraderResult("own", "pass", 1.0, "", details={"value": given})
    cells = [Cell("v", case, repeat, "pass", grader_results=(result,)) for repeat in range(5)]
    with Database(Path("store")) as database:
        Runs(database).add("id", "suite", {}, [case], cells, set())
        _, read = Runs(database).contents("id")
    assert [cell.grader_results[0].details for cell in read] == [{"value": kept}] * 5


def test_a_cycle_from_a_pause_of_the_collector_is_still_collected():
    class Node:
        def __init__(self):
            self.itself = self

    with gc_paused():
        nodes = [Node() for _ in range(30_000)]
    first = weakref.ref(nodes[0])
    del nodes
    gc.collect()
    assert first() is None


def test_the_command_makes_no_result_for_each_case(write_suite, service, command, monkeypatch):
    monkeypatch.setattr("workbench.results.matrix.Matrix.case_results", None)
    service.answer = lambda call: call.user if call.system == "Right." else "no"
    cases = [{"input": str(n), "expected": str(n), "tags": [str(n % 2)]} for n in range(6)]
    file = write_suite(cases=cases, variants={"v1": "Right.", "v2": "Wrong."})
    assert "Regressed in v2" in command("run", file).out
    assert json.loads(command("run", file, "--json").out)["variants"]["v2"]["regressed"] == 6
