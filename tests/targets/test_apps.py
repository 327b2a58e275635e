"""Apps: the user's own function, or HTTP service."""

import asyncio
import dataclasses
import datetime
import enum
import json
import threading
from pathlib import Path

import pydantic
import pytest

import workbench as wb
from tests.support.agents import picture
from tests.support.service import failure
from tests.targets.app_suites import app_suite

RAG = """
from pathlib import Path
from helper import spoil
def answer(input, k):
    with Path("ledger").open("a") as ledger:
        ledger.write(".")
    return {"output": spoil(input) if k else "", "k": k}
"""


@pytest.fixture
def rag_suite(write_suite):
    """Writes an app's files, and gives a function that writes a suite around that app."""
    Path("rag.py").write_text(RAG)
    Path("helper.py").write_text("spoil = lambda text: text")
    Path("index").mkdir()
    Path("index/a.txt").write_text("one")

    def write(**keys):
        return write_suite(variants={"v1": {"app": "rag.py:answer", "config": {"k": 1}, **keys}})

    return write


def new_rag_calls():
    """How many times the app of `rag_suite` was called since this was last asked."""
    ledger = Path("ledger")
    if not ledger.exists():
        return 0
    count = len(ledger.read_text())
    ledger.unlink()
    return count


def test_parameters_come_by_name_and_never_from_expected():
    async def app(input, tenant, k, messages, expected=None, **rest):
        return {"output": f"{tenant} {k + 1} {expected}", "rest": rest, "seen": messages}

    cases = [{"input": "q", "tenant": t, "expected": "x", "plan": "free"} for t in "ab"]
    cells = wb.run(app_suite(app, cases, config={"k": 1, "extra": True})).cells
    assert cells.output.tolist() == ["a 2 None", "b 2 None"]
    assert cells.data[0] == {
        "rest": {"plan": "free", "extra": True},
        "seen": [{"role": "user", "content": "q"}],
    }


def test_graders_see_data_and_the_apps_own_steps():
    def app(input):
        steps = [{"name": "search", "arguments": {"q": input}}]
        return {"output": "Oslo", "context": ["doc-1", "doc-2"], "transcript": steps}

    graders = [
        {"type": "contains", "of": "context", "value": "doc-2"},
        {"type": "trajectory", "value": [{"name": "search", "arguments": {"q": "{{ input }}"}}]},
        lambda output, context, transcript: len(context) + len(transcript.tool_calls) == 3,
    ]
    run = wb.run(app_suite(app, [{"input": "q", "expected": "Oslo"}], graders))
    assert run.cells.status[0] == "pass", run.cells.reason[0]
    for missing in ({"type": "not_contains", "of": "contxt", "value": "x"}, lambda o, contxt: True):
        cells = run.regrade([missing]).cells
        assert cells.status[0] == "error"
        assert "Did you mean 'context'" in cells.reason[0]


def test_answers_are_reused_only_while_nothing_that_is_watched_changes(rag_suite):
    def calls_of(**keys):
        run = wb.run(rag_suite(**keys))
        assert new_rag_calls() == run.calls
        return run.calls

    assert [calls_of(), calls_of()] == [2, 2]
    assert [calls_of(version="1"), calls_of(version="1"), calls_of(version="1.0")] == [2, 0, 2]
    assert [calls_of(version="1", config={"k": 2}), calls_of(watch="index/")] == [2, 2]
    reused = wb.run(rag_suite(watch=["index/"]))
    assert "v1 reuses 2 answers of its app, the oldest from under a minute ago." in repr(reused)
    assert (reused.cells.age_seconds > 0).all()
    Path("index/b.txt").write_text("two")
    assert [calls_of(watch="index/"), calls_of(watch="index/")] == [2, 0]
    assert wb.history(".").run().regrade(["contains"]).winner == "v1"
    assert new_rag_calls() == 0


def test_code_loaded_before_an_edit_is_not_taken_for_the_new_code(rag_suite):
    stale = wb.load(rag_suite(watch=["*.py"]))
    Path("helper.py").write_text("spoil = lambda text: 'no'")
    assert wb.run(stale).summary.pass_rate.v1 == 1
    assert wb.run(".").summary.pass_rate.v1 == 0


def test_the_gate_calls_the_candidate_again_and_blame_says_what_it_knows(rag_suite, command):
    suite = rag_suite(watch=["rag.py"])
    wb.accept_baseline(suite)
    Path("helper.py").write_text("spoil = lambda text: text.replace('a', 'no')")
    assert wb.run(suite).summary.pass_rate.v1 == 1
    assert command("gate", suite, "--accepted", "--reuse").code == 0
    assert wb.estimate(suite).gate_calls >= 2
    gate = wb.gate(suite, accepted=True, blame=True)
    assert gate.drifted == ["a"]
    assert "the app's code changed" in gate.blame[0]


def test_blame_names_a_config_key_or_else_the_code():
    def old(input, k, style="plain"):
        return input if k > 1 else "no"

    def new(input, k):
        return "no"

    variants = {
        "v1": {"app": old, "config": {"k": 3}},
        "v2": {"app": old, "config": {"k": 1, "style": "warm"}},
        "v3": {"app": new, "config": {"k": 3}},
    }
    suite = wb.Suite(cases=[{"id": "a", "input": "a", "expected": "a"}], variants=variants)
    assert wb.blame(suite, candidate="v2").culprits == {"a": ["config k: 1"]}
    assert "the app's code changed" in wb.blame(suite, candidate="v3").message


@pytest.mark.parametrize("is_async", [False, True])
def test_ask_is_stored_capped_and_shown(service, is_async):
    def app(input, ask):
        return " ".join(ask([{"role": "user", "content": input}]).text for _ in range(2))

    async def async_app(input, ask):
        return " ".join([(await ask(input)).text for _ in range(2)])

    model = service.model(price={"input": 0, "output": 100_000})
    keys = {"model": model, "params": {"max_tokens": 10}}
    function = async_app if is_async else app
    suite = app_suite(function, "abc", **keys)
    stopped = wb.run(suite, max_cost=3)
    assert not stopped.complete
    assert stopped.calls == 3
    assert stopped.cost == 3
    run = wb.run(suite)
    assert run.cells.output.tolist() == ["a a", "b b", "c c"]
    assert len(service.calls) == 6
    assert run.cost == 3
    assert run.cells.cost.tolist() == [2, 2, 2]
    again = wb.run(suite)
    assert (again.calls, again.cached) == (0, 6)
    steps = run.transcript("v1", suite.cases[0].id).steps
    inner = [(step.message.role, step.message.content) for step in steps if step.is_inner]
    assert inner == [("user", "a"), ("assistant", "a"), ("assistant", "a")]


def test_an_app_that_hides_its_models_failure_has_no_answer(service):
    def app(input, ask):
        try:
            return ask(input).text
        except Exception:
            return "Sorry, try later."

    service.in_turn(failure(400), "fine")
    suite = app_suite(app, model=service.model(), version="1")
    assert wb.run(suite).cells.status[0] == "error"
    assert wb.run(suite).cells.output[0] == "fine"


def test_a_cost_that_an_app_reports_counts_against_the_cap():
    run = wb.run(app_suite(lambda input: wb.Reply(input, cost=1), "abcdef"), max_cost=2)
    assert run.calls == 2
    assert run.cost == 2
    assert not run.complete


async def hang():
    await asyncio.sleep(60)


@pytest.mark.parametrize(
    ("app", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: None, "returned no answer"),
        (lambda: {"answer": "x"}, "key `output`. Its dict has the keys answer."),
        (lambda: {"output": "x", "transcript": [{"role": "pilot"}]}, "unknown role 'pilot'"),
        (hang, "timed out"),
    ],
)
def test_a_failure_is_an_error_and_is_not_stored(app, message):
    suite = app_suite(app, version="1")
    cells = wb.run(suite, timeout=0.3).cells
    assert cells.status[0] == "error", cells.reason[0]
    assert message in cells.reason[0], cells.reason[0]
    assert wb.Store(suite).to_dict()["replies"] == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"app": "a.py:needs"}, "takes 'tenant', but case 'a' has no field"),
        ({"app": "a.py:cheats"}, "an app never gets the expected answer"),
        (
            {"app": "a.py:fine", "config": {"kk": 1}},
            "no parameter for the `config` key 'kk'. Did you mean 'k'",
        ),
        ({"app": "a.py:fine", "watch": "gone"}, "gone, which does not exist"),
        ({"app": "a.py:fine", "params": {"temperature": 1}}, "only an app with an `ask`"),
        ({"app": {"url": "localhost/ask"}}, "write the address like"),
        ({"app": {"url": "http://{{ input }}/ask"}}, "write the address like"),
        ({"app": {"url": "http://127.0.0.1:1/?k=${K}"}}, "only in `headers`"),
        ({"app": {"url": "http://127.0.0.1:1", "output": "a["}}, "not a JMESPath"),
        ({"app": {"url": "http://127.0.0.1:1", "json": "{{ expected }}"}}, "'expected'"),
        ({"app": {"url": "http://127.0.0.1:1", "headers": {"K": "${UNSET_X}"}}}, "UNSET_X"),
    ],
)
def test_bad_input_comes_before_any_call(write_suite, service, keys, message):
    functions = {"needs": "tenant", "cheats": "expected", "fine": "k=1"}
    Path("a.py").write_text("".join(f"def {n}({p}): pass\n" for n, p in functions.items()))
    with pytest.raises(wb.InputError, match=message):
        wb.run(write_suite(variants={"v0": "Paid.", "v1": keys}))
    assert service.calls == []


def test_an_app_holds_a_conversation_and_cannot_read_ahead():
    def app(input, messages, **rest):
        return f"{input} after {len(messages) - 1}{rest or ''}"

    suite = app_suite(app, [{"id": "a", "script": ["one", "two"]}], turns="script")
    texts = [message.content for message in wb.run(suite).transcript("v1", "a").messages]
    assert texts == ["one", "one after 0", "two", "two after 2"]


def test_a_timed_out_app_can_ask_no_more(service):
    woken = threading.Event()
    done = threading.Event()

    def app(input, ask):
        try:
            woken.wait()
            return ask(input).text
        finally:
            done.set()

    assert wb.run(app_suite(app, model=service.model()), timeout=0.2).cells.status[0] == "error"
    woken.set()
    assert done.wait(5)
    assert service.calls == []


@pytest.mark.parametrize("source", ["acme\\refund.pdf", 'the "plan"', "two\nlines"])
def test_text_in_data_is_searched_as_it_is(source):
    run = wb.run(app_suite(lambda input: {"output": "ok", "sources": [{"id": source}]}))
    cases = [{"input": "q", "expected": source}]
    for kind, status in ("contains", "pass"), ("not_contains", "fail"):
        suite = app_suite(
            run.suite.variants["v1"].app.code.function, cases, {"type": kind, "of": "sources"}
        )
        assert wb.run(suite).cells.status[0] == status


def test_data_that_is_null_or_always_empty_passes_no_check_in_silence():
    leak = {"type": "not_contains", "of": "sources", "value": "secret"}
    null = wb.run(app_suite(lambda input: {"output": "ok", "sources": None}, "ab", leak))
    empty = wb.run(app_suite(lambda input: {"output": "ok", "sources": []}, "ab", leak))
    assert null.cells.status.tolist() == ["error", "error"]
    assert "`sources` is empty in every answer of v1" in repr(empty)


def test_reused_answers_of_changed_code_are_pointed_out(rag_suite):
    suite = rag_suite(watch=["rag.py"])
    assert "has changed" not in repr(wb.run(suite))
    assert "has changed" not in repr(wb.run(suite))
    Path("helper.py").write_text("spoil = lambda text: 'no'")
    assert "The code of v1 has changed since it gave those answers" in repr(wb.run(suite))


@pytest.mark.parametrize(("together", "least"), [(False, 60_000), (True, 30_000)])
def test_an_apps_latency_counts_its_models_own_time(together, least):
    async def model(messages):
        await asyncio.sleep(0.01)
        return wb.Reply("x", latency_ms=30_000)

    async def app(input, ask):
        if together:
            return (await asyncio.gather(ask("a"), ask("b")))[0].text
        return (await ask("a")).text + (await ask("b")).text

    assert least <= wb.run(app_suite(app, model=model)).cells.latency_ms[0] < least + 20_000


@pytest.mark.parametrize(
    ("variant", "grader", "message"),
    [
        (
            {"app": {"url": "http://127.0.0.1:1", "data": {"sources": "s"}}},
            {"type": "contains", "of": "source"},
            "Did you mean 'sources'",
        ),
        (
            {"app": {"url": "http://127.0.0.1:1", "headers": {"A": "Bearer $TOKEN"}}},
            "exact",
            r"braces: \$\{TOKEN\}",
        ),
        (
            {"turns": "script"},
            {"type": "contains", "turn": 3},
            "the longest conversation ends at turn 2",
        ),
        (
            {"tools": [{"name": "refund"}]},
            {"type": "trajectory", "only": "refnd"},
            "Did you mean 'refund'",
        ),
    ],
)
def test_slips_that_the_suite_shows_are_refused_at_once(write_suite, variant, grader, message):
    cases = [{"input": "q", "script": ["a", "b"], "expected": "refund"}]
    with pytest.raises(wb.InputError, match=message):
        wb.load(write_suite(cases=cases, variants={"v1": variant}, graders=[grader]))


def test_a_forbidden_tool_that_nobody_has_and_a_file_sent_as_its_name_get_warnings(write_suite):
    Path("a.png").write_bytes(picture())
    variants = {"v1": {"user": "Total of {{ scan }}", "tools": [{"name": "refund"}]}}
    graders = [{"type": "trajectory", "forbid": "refnd"}]
    report = repr(
        wb.lint(write_suite(cases=[{"scan": "a.png"}], variants=variants, graders=graders))
    )
    assert "names 'refnd', a tool that no variant here has" in report
    assert "Add `attach: [scan]`" in report


class Mood(enum.Enum):
    """An enum that an app returns."""

    GLAD = "positive"


class Verdict(pydantic.BaseModel):
    """An app's output as a Pydantic model."""

    mood: Mood
    on: datetime.date


@dataclasses.dataclass
class Plain:
    """An app's output as a dataclass."""

    mood: Mood
    on: datetime.date


@pytest.mark.parametrize("kind", [Verdict, Plain, dict])
def test_an_object_is_graded_as_its_json(kind):
    made = kind(mood=Mood.GLAD, on=datetime.date(2024, 1, 2))
    cells = wb.run(app_suite(lambda input: {"output": made, "mood": Mood.GLAD})).cells
    assert json.loads(cells.output[0]) == {"mood": "positive", "on": "2024-01-02"}
    assert cells.data[0] == {"mood": "positive"}
    assert wb.run(app_suite(lambda input: Mood.GLAD)).cells.output[0] == "positive"


def test_a_frameworks_result_is_graded_by_its_answer_alone():
    tools = [{"name": "refund", "description": "Gives a refund."}]
    known = dataclasses.make_dataclass("RunResult", ["final_output", "tools"])("No.", tools)
    unknown = dataclasses.make_dataclass("Outcome", ["said", "tools"])("No.", tools)
    graders = [{"type": "contains", "value": "refund"}]
    cell = wb.run(app_suite(lambda input: known, graders=graders)).cells.iloc[0]
    assert cell.status == "fail"
    assert cell.output == "No."
    cell = wb.run(app_suite(lambda input: unknown, graders=graders)).cells.iloc[0]
    assert cell.status == "error"
    assert "Outcome" in cell.reason
