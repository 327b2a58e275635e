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
from tests.support.service import Raw, Service, failure

TOKEN = "swordfish"
RAG = """
from pathlib import Path
from helper import spoil
def answer(input, k):
    with Path("ledger").open("a") as ledger:
        ledger.write(".")
    return {"output": spoil(input) if k else "", "k": k}
"""


def app_suite(app, cases=("q",), graders=None, **keys):
    return wb.Suite(cases=list(cases), variants={"v1": {"app": app, **keys}}, graders=graders)


def everything_written():
    return b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())


@pytest.fixture
def rag(write_suite):
    """Writes a suite around an app, and gives a function that counts its calls since last asked."""
    Path("rag.py").write_text(RAG)
    Path("helper.py").write_text("spoil = lambda text: text")
    Path("index").mkdir()
    Path("index/a.txt").write_text("one")

    def write(**keys):
        return write_suite(variants={"v1": {"app": "rag.py:answer", "config": {"k": 1}, **keys}})

    def calls():
        count = len(Path("ledger").read_text()) if Path("ledger").exists() else 0
        Path("ledger").unlink(missing_ok=True)
        return count

    return write, calls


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
        assert (cells.status[0], "Did you mean 'context'" in cells.reason[0]) == ("error", True)


def test_answers_are_reused_only_while_nothing_that_is_watched_changes(rag):
    write, calls = rag

    def calls_of(**keys):
        run = wb.run(write(**keys))
        assert calls() == run.calls
        return run.calls

    assert [calls_of(), calls_of()] == [2, 2]
    assert [calls_of(version="1"), calls_of(version="1"), calls_of(version="1.0")] == [2, 0, 2]
    assert [calls_of(version="1", config={"k": 2}), calls_of(watch="index/")] == [2, 2]
    reused = wb.run(write(watch=["index/"]))
    assert "v1 reuses 2 answers of its app, the oldest from under a minute ago." in repr(reused)
    assert (reused.cells.age_seconds > 0).all()
    Path("index/b.txt").write_text("two")
    assert [calls_of(watch="index/"), calls_of(watch="index/")] == [2, 0]
    assert (wb.history(".").run().regrade(["contains"]).winner, calls()) == ("v1", 0)


def test_code_loaded_before_an_edit_is_not_taken_for_the_new_code(rag):
    stale = wb.load(rag[0](watch=["*.py"]))
    Path("helper.py").write_text("spoil = lambda text: 'no'")
    assert wb.run(stale).summary.pass_rate.v1 == 1
    assert wb.run(".").summary.pass_rate.v1 == 0


def test_the_gate_calls_the_candidate_afresh_and_blame_says_what_it_knows(rag, command):
    wb.accept_baseline(suite := rag[0](watch=["rag.py"]))
    Path("helper.py").write_text("spoil = lambda text: text.replace('a', 'no')")
    assert wb.run(suite).summary.pass_rate.v1 == 1
    assert command("gate", suite, "--accepted", "--reuse").code == 0
    assert wb.estimate(suite).gate_calls >= 2
    gate = wb.gate(suite, accepted=True, blame=True)
    assert (gate.drifted, "the app's code changed" in gate.blame[0]) == (["a"], True)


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
    suite = app_suite(async_app if is_async else app, "abc", **keys)
    stopped = wb.run(suite, max_cost=3)
    assert (stopped.complete, stopped.calls, stopped.cost) == (False, 3, 3)
    run = wb.run(suite)
    assert (run.cells.output.tolist(), len(service.calls)) == (["a a", "b b", "c c"], 6)
    assert (run.cost, run.cells.cost.tolist(), wb.run(suite).calls) == (3, [2, 2, 2], 0)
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
    assert (wb.run(suite).cells.status[0], wb.run(suite).cells.output[0]) == ("error", "fine")


def test_a_cost_that_an_app_reports_counts_against_the_cap():
    run = wb.run(app_suite(lambda input: wb.Reply(input, cost=1), "abcdef"), max_cost=2)
    assert (run.calls, run.cost, run.complete) == (2, 2, False)


async def hang():
    await asyncio.sleep(60)


@pytest.mark.parametrize(
    ("app", "said"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: None, "nothing at `output`"),
        (lambda: {"answer": "x"}, "nothing at `output`. It has the keys answer."),
        (lambda: {"output": "x", "transcript": [{"role": "pilot"}]}, "unknown role 'pilot'"),
        (hang, "timed out"),
    ],
)
def test_a_failure_is_an_error_and_is_not_stored(app, said):
    suite = app_suite(app, version="1")
    cells = wb.run(suite, timeout=0.3).cells
    assert (cells.status[0], said in cells.reason[0]) == ("error", True), cells.reason[0]
    assert wb.Store(suite).to_dict()["replies"] == 0


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"app": "a.py:needs"}, "takes 'tenant', which nothing supplies for case 'a'"),
        ({"app": "a.py:cheats"}, "An app never gets that"),
        ({"app": "a.py:fine", "config": {"kk": 1}}, "no parameter 'kk' .* Did you mean 'k'"),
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
def test_bad_input_comes_before_any_call(write_suite, service, keys, said):
    functions = {"needs": "tenant", "cheats": "expected", "fine": "k=1"}
    Path("a.py").write_text("".join(f"def {n}({p}): pass\n" for n, p in functions.items()))
    with pytest.raises(wb.InputError, match=said):
        wb.run(write_suite(variants={"v0": "Paid.", "v1": keys}))
    assert service.calls == []


def test_an_http_app_is_filled_value_by_value_and_retried(service, monkeypatch):
    monkeypatch.setenv("APP_PASS", TOKEN)
    nasty = 'a "b" {{ k }} ${APP_PASS}/?'
    answer = Raw({"answer": {"text": "Oslo"}, "sources": [{"id": 7}]})
    service.in_turn(failure(503), failure(429), answer)
    app = {
        "url": service.url + "/ask/{{ input }}",
        "json": {"q": "{{ input }}", "k": "{{ k }}", "n": 2, "ids": ["{{ ids }}"]},
        "headers": {"Authorization": "Bearer ${APP_PASS}", "X-Q": "{{ input }}"},
        "output": "answer.text",
        "data": {"ids": "sources[].id"},
    }
    run = wb.run(app_suite(app, [{"input": nasty, "ids": [1]}], config={"k": 3}))
    sent = service.calls[-1]
    assert sent.body == {"q": nasty, "k": 3, "n": 2, "ids": [[1]]}
    assert (sent.headers["authorization"], sent.headers["x-q"]) == (f"Bearer {TOKEN}", nasty)
    assert sent.path.count("/") == 2
    assert (run.calls, run.cells.output[0], run.cells.data[0]) == (3, "Oslo", {"ids": [7]})


@pytest.mark.parametrize("typed", ["Bearer ${APP_PASS}", f"Bearer {TOKEN}"])
def test_a_header_secret_is_never_kept_shown_or_sent_elsewhere(service, monkeypatch, typed):
    def answer(call):
        echo, kind = call.headers["authorization"], call.body["q"]
        if call.path == "/moved":
            return Raw({"text": "moved"})
        return {
            "echo": Raw({"text": echo, "more": {echo: echo}}),
            "refuse": Raw("x" * 390 + echo, 401),
            "junk": Raw(echo),
            "away": Raw({}, 307, {"location": other.url}),
            "near": Raw({}, 307, {"location": "/moved"}),
        }[kind]

    monkeypatch.setenv("APP_PASS", TOKEN)
    service.answer = answer
    app = {"url": service.url, "json": {"q": "{{ input }}"}, "headers": {"Authorization": typed}}
    app |= {"output": "text", "data": {"more": "more"}}
    with Service() as other:
        run = wb.run(suite := app_suite(app, ["echo", "refuse", "junk", "away", "near"]))
    assert (other.calls, run.cells.output[4]) == ([], "moved")
    assert run.cells.status.tolist() == ["ungraded", "error", "error", "error", "ungraded"]
    run.export("cells.csv")
    shown = run._repr_html_() + json.dumps(wb.history(suite).prompt(suite.variant("v1").version))
    assert TOKEN[:4].encode() not in everything_written()
    assert TOKEN not in shown


def test_an_app_holds_a_conversation_and_cannot_read_ahead():
    def app(input, messages, **rest):
        return f"{input} after {len(messages) - 1}{rest or ''}"

    suite = app_suite(app, [{"id": "a", "talk": ["one", "two"]}], turns="talk")
    said = [m.content for m in wb.run(suite).transcript("v1", "a").messages]
    assert said == ["one", "one after 0", "two", "two after 2"]


def test_a_timed_out_app_can_ask_no_more(service):
    woken, done = threading.Event(), threading.Event()

    def app(input, ask):
        try:
            woken.wait()
            return ask(input).text
        finally:
            done.set()

    assert wb.run(app_suite(app, model=service.model()), timeout=0.2).cells.status[0] == "error"
    woken.set()
    assert (done.wait(5), service.calls) == (True, [])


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
    null, empty = (
        wb.run(app_suite(lambda input, s=s: {"output": "ok", "sources": s}, "ab", leak))
        for s in (None, [])
    )
    assert null.cells.status.tolist() == ["error", "error"]
    assert "`sources` is empty in every answer of v1" in repr(empty)


def test_a_stream_is_an_error():
    def streaming(input):
        yield input

    assert "it is a stream" in wb.run(app_suite(streaming)).cells.reason[0]


def test_reused_answers_of_changed_code_are_pointed_out(rag):
    assert "has changed" not in repr(wb.run(suite := rag[0](watch=["rag.py"])))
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
        ({"turns": "talk"}, {"type": "contains", "turn": 3}, "no case has more than 2"),
        (
            {"tools": [{"name": "refund"}]},
            {"type": "trajectory", "only": "refnd"},
            "Did you mean 'refund'",
        ),
    ],
)
def test_slips_that_the_suite_shows_are_refused_at_once(write_suite, variant, grader, message):
    cases = [{"input": "q", "talk": ["a", "b"], "expected": "refund"}]
    with pytest.raises(wb.InputError, match=message):
        wb.load(write_suite(cases=cases, variants={"v1": variant}, graders=[grader]))


def test_a_forbidden_tool_that_nobody_has_and_a_file_sent_as_its_name_get_warnings(write_suite):
    Path("a.png").write_bytes(picture())
    variants = {"v1": {"user": "Total of {{ scan }}", "tools": [{"name": "refund"}]}}
    graders = [{"type": "trajectory", "forbid": "refnd"}]
    found = repr(
        wb.lint(write_suite(cases=[{"scan": "a.png"}], variants=variants, graders=graders))
    )
    assert "names 'refnd', a tool that no variant here has" in found
    assert "Add `attach: [scan]`" in found


class Mood(enum.Enum):
    GLAD = "positive"


class Verdict(pydantic.BaseModel):
    mood: Mood
    on: datetime.date


@dataclasses.dataclass
class Plain:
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
    assert (cell.status, cell.output) == ("fail", "No.")
    cell = wb.run(app_suite(lambda input: unknown, graders=graders)).cells.iloc[0]
    assert cell.status == "error"
    assert "Outcome" in cell.reason


def test_an_unquoted_yaml_number_reaches_an_http_app_as_a_number(service):
    service.answer = lambda call: Raw({"text": "ok"})
    body = {name: f"{{{{ {name} }}}}" for name in ("n", "on", "code", "quoted")}
    app = json.dumps({"url": service.url, "json": body, "output": "text"})
    case = '{input: q, n: 3, on: true, code: 007, quoted: "3"}'
    Path("suite.yaml").write_text(f"cases: [{case}]\nvariants: {{v: {{app: {app}}}}}")
    wb.run(".")
    assert service.calls[0].body == {"n": 3, "on": True, "code": "007", "quoted": "3"}
