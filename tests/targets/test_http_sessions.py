"""HTTP apps that keep a conversation's state, and the time to a stream's first token."""

import json
import time
from pathlib import Path

import pytest

import workbench as wb
from tests.support.service import Raw, Service, failure
from tests.targets.app_suites import app_suite
from workbench.backends.http_transport import Answer, Arrival
from workbench.targets.app.streams import first_arrival

STYLES = ("session", "carry")


class Chat:
    """A service that answers with all that it has heard in a conversation."""

    def __init__(self, service, style):
        self.heard = {}
        self.refused = set()
        self.app = {"url": service.url, "output": "text"}
        self.app["json"] = {"q": "{{ input }}", "id": "{{ session }}"}
        if style == "carry":
            self.app["json"]["id"] = "{{ thread }}"
            self.app["carry"] = {"thread": "id"}
        self.service = service
        service.answer = self.answer

    def answer(self, call):
        if call.body["q"] in self.refused:
            return failure(400)
        name = call.body["id"] or f"thread-{time.monotonic_ns()}-{id(call)}"
        self.heard.setdefault(name, []).append(call.body["q"])
        return Raw({"text": " ".join(self.heard[name]), "id": name})

    def suite(self, *talks, **keys):
        cases = [{"id": f"c{n}", "talk": list(talk)} for n, talk in enumerate(talks)]
        return app_suite(self.app, cases, turns="talk", **keys)


@pytest.mark.parametrize("style", STYLES)
def test_each_cell_repeat_variant_and_run_has_a_conversation_of_its_own(service, style):
    chat = Chat(service, style)
    variant = {"app": chat.app, "turns": "talk"}
    cases = [{"id": talk, "talk": list(talk)} for talk in ("abc", "axy")]
    suite = wb.Suite(cases=cases, variants={"v1": variant, "v2": variant})
    for runs in (1, 2):
        run = wb.run(suite, repeats=2)
        assert run.cells.output.tolist() == ["a b c", "a b c", "a x y", "a x y"] * 2
        assert len(chat.heard) == 8 * runs


@pytest.mark.parametrize("style", STYLES)
def test_a_stored_conversation_is_reused_whole_or_held_again_from_its_start(service, style):
    chat = Chat(service, style)
    assert wb.run(chat.suite("ab", "cd", version="1")).calls == 4
    chat.heard.clear()
    again = wb.run(chat.suite("ab", "cd", version="1"))
    assert again.calls == 0
    assert again.cells.output.tolist() == ["a b", "c d"]

    longer = chat.suite("abz", "cd", version="1")
    wb.estimate(longer)
    assert chat.heard == {}
    run = wb.run(longer)
    assert run.cells.output.tolist() == ["a b z", "c d"]
    assert run.cells.cached.tolist() == [False, True]
    assert run.calls == 3
    assert wb.run(longer).calls == 0
    assert wb.run(chat.suite("ay", version="1")).cells.output[0] == "a y"
    assert wb.run(longer, fresh=True).calls == 5


@pytest.mark.parametrize("style", STYLES)
def test_a_conversation_that_broke_off_is_not_continued(service, style):
    chat = Chat(service, style)
    chat.refused = {"b"}
    assert wb.run(chat.suite("ab", version="1")).cells.status[0] == "error"
    chat.refused = set()
    chat.heard.clear()
    assert wb.run(chat.suite("ab", version="1")).cells.output[0] == "a b"


def test_a_simulated_user_that_opens_starts_over_too(service):
    chat = Chat(service, "session")
    with Service() as user:
        user.answer = lambda call: f"t{len(call.messages)}"

        def run(turns):
            simulate = {"goal": "{{ input }}", "model": user.model(), "max_turns": turns}
            return wb.run(app_suite(chat.app, simulate=simulate, version="1"))

        assert len(run(1).cells.output[0].split()) == 1
        chat.heard.clear()
        assert len(run(2).cells.output[0].split()) == 2
        assert run(2).calls == 0


def test_session_reaches_a_url_a_header_and_jinja_and_yields_to_a_field(service):
    service.answer = lambda call: Raw("ok")
    app = {"url": service.url + "/{{ session }}", "headers": {"X-Id": "{{ session | upper }}"}}
    cases = [{"input": "a"}, {"input": "b", "session": "mine"}]
    wb.run(wb.Suite(cases=cases, variants={"v": {"app": app}}, template="jinja"))
    sent = {call.path[1:]: call.headers["x-id"] for call in service.calls}
    assert sent.pop("mine") == "MINE"
    [(path, header)] = sent.items()
    assert header == path.upper()
    assert len(set(path)) > 4


def test_carry_reads_a_stream_keeps_its_type_and_is_never_stored(service):
    state = {"ticket": "do-not-store", "n": 1}
    events = [{"state": state, "text": "o"}, {"state": state, "text": "k"}, {"done": True}]
    stream = Raw("".join(f"data: {json.dumps(event)}\n\n" for event in events))
    service.in_turn(stream, Raw({"text": "ok"}))
    app = {"url": service.url, "json": {"s": "{{ s }}"}, "output": "text", "carry": {"s": "state"}}
    run = wb.run(app_suite(app, [{"talk": list("abc")}], turns="talk"))
    assert run.cells.output[0] == "ok"
    assert [call.body["s"] for call in service.calls] == [None, state, state]
    for file in filter(Path.is_file, Path().rglob("*")):
        assert b"do-not-store" not in file.read_bytes()


def test_a_carried_value_that_never_comes_is_an_error(service):
    chat = Chat(service, "carry")
    chat.app["carry"] = {"thread": "idd"}
    reason = wb.run(chat.suite("ab")).cells.reason[0]
    assert "needs 'thread' from `carry`, but no response had a value at idd" in reason
    chat.app["carry"] = {"thread": "idd || ''"}
    assert wb.run(chat.suite("ab")).cells.output[0] == "b"


@pytest.mark.parametrize(
    ("carry", "message"),
    [({"t": "a..b"}, "app.carry: .* not a JMESPath"), ({"input": "id"}, "already use the name")],
)
def test_a_bad_carry_is_located(service, carry, message):
    with pytest.raises(wb.InputError, match=message):
        app_suite({"url": service.url, "carry": carry})


@pytest.mark.parametrize(
    "chunks",
    [
        [": hé\n\n", 'data: {"t": ""}\n\n', 'data: {"t": "H', 'i"}\n\n', 'data: {"t": "!"}\n\n'],
        ['{"é": 1}\n', '{"t": ""}\n', '{"t": "H', 'i"}\n', '{"t": "!"}\n'],
    ],
)
def test_the_first_token_is_the_first_whole_piece_with_text(chunks):
    sizes = [len("".join(chunks[: index + 1]).encode()) for index in range(len(chunks))]
    arrivals = [Arrival(size, moment) for moment, size in enumerate(sizes)]
    answer = Answer(200, {}, "".join(chunks), arrivals)
    assert first_arrival(answer, lambda event: isinstance(event, dict) and event.get("t")) == 3


def test_the_time_to_the_first_token_is_stored_shown_and_a_metric(service):
    def stream(connection):
        connection.send_response(200)
        connection.send_header("content-type", "text/event-stream")
        connection.end_headers()
        for text in ("", "Hi"):
            time.sleep(0.05)
            connection.wfile.write(f"data: {json.dumps({'t': text})}\n\n".encode())

    service.answer = lambda call: stream if call.body["q"] == "streams" else Raw({"t": "Hi"})
    app = {"url": service.url, "json": {"q": "{{ input }}"}, "output": "t"}
    suite = wb.Suite(
        cases=["streams", "whole"],
        variants={"v1": {"app": app, "version": "1"}},
        graders=[{"type": "contains", "value": "Hi"}],
        gate={"metrics": {"first_token_p95": {"max": 50}}},
    )
    run = wb.run(suite)
    first = run.cells.first_token_ms[0]
    assert 100 <= first <= run.cells.latency_ms[0]
    assert run.cells.first_token_ms.isna().tolist() == [False, True]
    assert wb.run(suite).cells.first_token_ms[0] == first
    assert wb.history(suite).run().cells.first_token_ms[0] == first
    gate = wb.gate(suite)
    assert gate.verdict == "blocked"
    assert "first_token_p95" in " ".join(gate.reasons)
