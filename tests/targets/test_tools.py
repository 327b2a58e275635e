"""Tool loops."""

import enum
import json
import sqlite3
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import anyio
import pytest

import workbench as wb
from tests.support import sessions
from tests.support.agents import agent, picture
from tests.support.service import APIS

DOLLAR_A_CALL = {"input": 0, "output": 100_000}
ADD = [("add", {"n": 2})]


def tool(name, **keys):
    return {"name": name, "description": f"Does {name}.", "parameters": {"type": "object"}, **keys}


def add(n, env):
    env["total"] += n
    return env


def suite_of(service, tools, api="openai-chat", graders=(), cases=("go",), **keys):
    model = service.model(api, price=DOLLAR_A_CALL)
    variants = {"v1": {"tools": tools, **keys}}
    return wb.Suite(cases=list(cases), variants=variants, model=model, graders=list(graders))


@pytest.mark.parametrize("api", APIS)
def test_a_loop_with_parallel_calls_errors_and_reasoning(service, api):
    def broken():
        raise KeyError("no such order")

    service.answer = agent(ADD * 2, [("broken", {}), ("hours", {"day": "Monday"}), ("what", {})])
    tools = [tool("add", run=add), tool("broken", run=broken)]
    tools.append(tool("hours", returns="{{ input }}: {{ day }} at 9"))
    graders = [lambda env: env["total"] == 4, {"type": "tool_call", "value": "add"}]
    suite = suite_of(service, tools, api, graders=graders, environment=lambda: {"total": 0})
    run = wb.run(suite, repeats=2)
    assert set(run.cells.status) == {"pass"}, run.cells.reason[0]
    assert run.cells.output[0] == (
        "Error: KeyError: 'no such order' | go: Monday at 9 | "
        "Error: there is no tool 'what'. The tools are: add, broken, hours."
    )
    assert run.calls == 6
    assert run.cost == 6
    assert run.cells.cost[0] == 3
    assert run.cells.output_tokens[0] == 30
    again = wb.run(suite, repeats=2)
    assert again.calls == 0
    assert set(again.cells.status) == {"pass"}
    assert set(again.cells.cached) == {True}
    for shown_run in (run, again, wb.history(suite).run()):
        transcript = shown_run.transcript("v1", suite.cases[0].id, 1)
        assert [call.name for call in transcript.tool_calls] == [
            "add",
            "add",
            "broken",
            "hours",
            "what",
        ]
        assert [(m.content, m.failed) for m in transcript.messages if m.role == "tool"][:3] == [
            ('{"total": 2}', False),
            ('{"total": 4}', False),
            ("Error: KeyError: 'no such order'", True),
        ]
        assert transcript.tool_calls[0].id == "id-0-0"
        assert transcript.reply.cost == 3


def test_a_tool_that_nothing_answers_ends_the_turn(service):
    service.answer = agent([*ADD, ("handover", {})])
    run = wb.run(suite_of(service, [tool("add", run=lambda n: 1 / 0), tool("handover")]))
    assert run.calls == 1
    assert run.cells.finish[0] == "tool_call"
    assert len(run.cells.tool_calls[0]) == 2


def test_reaching_max_steps_fails_whatever_the_graders_say(service):
    service.answer = agent(ADD, ADD, ADD)
    tools = [tool("add", returns="ok")]
    graders = [lambda output: True]
    short = wb.run(suite_of(service, tools, graders=graders, max_steps=3))
    enough = wb.run(suite_of(service, tools, graders=graders, max_steps=4))
    assert short.calls == 3
    assert short.cells.status[0] == "fail"
    assert enough.cells.status[0] == "pass"
    assert "max_steps" in short.regrade([]).cells.reason[0]


@pytest.mark.parametrize("fresh", [False, True])
def test_a_loop_stopped_by_the_cap_resumes_and_rebuilds_its_state(service, fresh):
    service.answer = agent(*[ADD] * 4)
    keys = {"graders": [lambda env: env["total"] == 8], "environment": lambda: {"total": 0}}
    suite = suite_of(service, [tool("add", run=add)], params={"max_tokens": 10}, **keys)
    assert wb.estimate(suite).calls == 2
    assert wb.estimate(suite).rough
    stopped = wb.run(suite, max_cost=3, fresh=fresh)
    assert stopped.calls == 3
    assert stopped.cells.status[0] == "pending"
    assert wb.estimate(suite).calls > 0
    assert wb.run(suite, fresh=fresh).cells.status[0] == "pass"
    assert len(service.calls) == 5
    assert repr(wb.estimate(suite)) == "Up to date"


def test_an_environment_stays_open_on_its_own_thread_until_graded_and_is_rebuilt(service):
    closed = []

    @contextmanager
    def database(input):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute("CREATE TABLE t AS SELECT ? AS n", (int(input),))
            yield connection
        closed.append(input)

    def insert(n, env):
        env.execute("INSERT INTO t VALUES (?)", (n,))

    def total(output, env, input):
        return env.execute("SELECT sum(n) FROM t").fetchone()[0] == int(input) + 2

    service.answer = agent(ADD)
    cases = [str(n) for n in range(20)]
    suite = suite_of(service, [tool("add", run=insert)], cases=cases, environment=database)
    run = wb.run(suite)
    assert sorted(closed, key=int) == cases
    regraded = run.regrade([total])
    assert set(regraded.cells.status) == {"pass"}
    assert regraded.calls == 0
    assert len(closed) == 40


def test_a_tool_that_hangs_and_an_environment_that_raises_are_errors(service):
    service.answer = agent(ADD)
    never = threading.Event()
    hung = wb.run(suite_of(service, [tool("add", run=lambda n: never.wait())]), timeout=1).cells
    never.set()
    assert hung.status[0] == "error"
    assert hung.failure_class[0] == "timeout"
    cells = wb.run(suite_of(service, [tool("add", run=add)], environment=lambda: 1 / 0)).cells
    assert cells.status[0] == "error"
    assert "ZeroDivisionError" in cells.reason[0]


def test_a_key_in_a_tools_result_goes_nowhere(service, monkeypatch):
    secret = "tok-1234567890"
    monkeypatch.setenv("SHOP_TOKEN", secret)
    service.answer = agent(ADD)
    wb.run(suite_of(service, [tool("add", run=lambda n: {"auth": secret})]))
    assert secret not in str([call.body for call in service.calls])


def test_a_function_as_the_model_gets_the_loop_in_chat_form():
    def model(messages, tools):
        if messages[-1]["role"] == "user":
            return wb.Reply("", tool_calls=[{"name": "add", "arguments": {"n": 2}}])
        assert messages[-1]["tool_call_id"] == messages[-2]["tool_calls"][0]["id"] != ""
        return messages[-1]["content"]

    variants = {"v1": {"tools": [tool("add", run=lambda n: n + 1)]}}
    assert wb.run(wb.Suite(cases=["q"], variants=variants, model=model)).cells.output[0] == "3"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tools": [tool("add", run="gone.py:add")]}, "gone.py does not exist"),
        ({"tools": [tool("add", run="t.py:add", returns=1)]}, "add has both `run` and `returns`"),
        ({"tools": [{"type": "web_search", "returns": 1}]}, "has the type 'web_search'"),
        ({"tools": [tool("add", run="t.py:add")]}, "the variant has no `environment`"),
        ({"environment": "t.py:make"}, "takes 'tenant', but case 'a' has no field"),
        ({"config": {"k": 1}}, "no effect without an `app`"),
    ],
)
def test_bad_input(write_suite, command, service, keys, message):
    Path("t.py").write_text("def add(n, env): pass\ndef make(tenant): pass")
    result = command("run", write_suite(variants={"v1": keys}))
    assert result.code == 2, result.err
    assert message in result.err, result.err
    assert service.calls == [], result.err


def test_blame_names_a_tools_description(service):
    def answer(call):
        lost = "Never" in str(call.body["tools"]) and call.messages[0]["content"] == "a"
        return "no" if lost else agent(ADD)(call)

    service.answer = answer
    old = [tool("add", returns="ok"), tool("sub", returns="ok")]
    new = [old[0] | {"description": "Never use."}, old[1], tool("mul", returns="ok")]
    cases = [{"id": c, "input": c, "expected": "ok"} for c in "ab"]
    variants = {"v1": {"tools": old}, "v2": {"tools": new}}
    blame = wb.blame(wb.Suite(cases=cases, variants=variants, model=service.model()))
    assert blame.culprits == {"a": ["tool add, description: Never use."]}
    assert [t["name"] for t in blame.proposal["params"]["tools"]] == ["add", "sub", "mul"]


LEDGER = """
from pathlib import Path
def note(what):
    with Path("ledger").open("a") as ledger:
        ledger.write(what)
def refund():
    note("tool ")
    return "refunded"
def shop():
    note("environment ")
    return {"open": True}
def is_open(env):
    return env["open"]
"""


@pytest.mark.parametrize("grader", [{"type": "contains", "value": "refunded"}, "shop.py:is_open"])
def test_looking_runs_no_tool_and_no_environment(service, write_suite, command, grader):
    Path("shop.py").write_text(LEDGER)
    service.answer = agent([("refund", {})])
    variant = {"tools": [tool("refund", run="shop.py:refund")], "environment": "shop.py:shop"}
    suite = write_suite(variants={"v1": variant}, graders=[grader])
    assert set(wb.run(suite).cells.status) == {"pass"}
    Path("ledger").unlink()
    assert command("estimate", suite, "--json").json["calls"] == 0
    for arguments in (["lint"], ["history"], ["history", "--run", "-1"]):
        assert command(*arguments, suite).code == 0
    session = sessions.opened()
    assert not Path("ledger").exists()
    shown = set(session.run.cells.status)
    grader_needs_environment = isinstance(grader, str)
    if grader_needs_environment:
        assert shown == {"pending"}
        assert set(sessions.run(session).cells.status) == {"pass"}
    else:
        assert shown == {"pass"}
    assert len(service.calls) == 4


def test_an_environment_may_hold_a_task_group(service):
    closed = []

    async def session():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(anyio.sleep_forever)
            yield {"total": 0}
            tasks.cancel_scope.cancel()
        closed.append(True)

    service.answer = agent(ADD)
    tools = [tool("add", run=add)]
    graders = [lambda env: env["total"] == 2]
    suite = suite_of(service, tools, graders=graders, cases="ab", environment=session)
    assert list(wb.run(suite).cells.status) == ["pass", "pass"]
    assert closed == [True, True]


def test_a_tools_result_is_json_and_never_raw_bytes(service):
    service.answer = agent([("look", {})])
    mood = enum.Enum("Mood", {"GLAD": "positive"}).GLAD
    cells = wb.run(suite_of(service, [tool("look", run=lambda: {"mood": mood})])).cells
    assert cells.output[0] == '{"mood": "positive"}'
    cells = wb.run(suite_of(service, [tool("look", run=lambda: picture())])).cells
    assert cells.status[0] == "error"
    assert "PNG" not in json.dumps([call.body for call in service.calls])


@pytest.mark.parametrize(("to", "status"), [("Rome", "pass"), ("Oslo", "fail")])
def test_a_subset_of_arguments_holds_at_every_depth(service, to, status):
    made = {"trip": {"to": "Rome", "on": "Monday"}, "seats": [{"row": 3, "class": "first"}]}
    call = {"name": "book", "arguments": {"trip": {"to": to}, "seats": [{"row": 3}]}}
    service.answer = agent([("book", made)])
    graders = [{"type": "trajectory", "value": [call], "arguments": "subset"}]
    graders.append({"type": "tool_call", "value": call})
    run = wb.run(suite_of(service, [tool("book", returns="ok")], graders=graders))
    assert list(run.grades.status) == [status, status]


@pytest.mark.parametrize("grouped", [False, True])
def test_an_agent_that_loops_fails_and_keeps_its_recall(service, grouped):
    service.answer = agent([("find", {})], *[ADD] * 9)
    tools = [tool("find", returns="ok"), tool("add", returns="ok")]
    grader = {"type": "trajectory", "value": ["find", "add"], "mode": "in_order"}
    if grouped:
        grader = {"type": "group", "graders": [grader]}
    run = wb.run(suite_of(service, tools, graders=[grader], max_steps=4))
    assert run.cells.status[0] == "fail"
    assert run.grades.metrics[0] == {"tool_recall": 1, "tool_precision": 0.5}


@pytest.mark.parametrize(
    "keys", [{"max_steps": 10**9}, {"simulate": {"goal": "Win.", "max_turns": 10**9}}]
)
def test_too_many_steps_or_turns_are_refused(service, keys):
    with pytest.raises(wb.InputError, match="1000"):
        suite_of(service, [tool("add", returns="ok")], **keys)
