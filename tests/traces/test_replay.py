"""Traces as cases and as a log, and tool calls in a case's history."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.traces import generation, written

ASKED = {"role": "user", "content": "Oslo and Lima?"}
ITEMS = [
    ASKED,
    {"type": "function_call", "call_id": "a.1", "name": "weather", "arguments": '{"city":"Oslo"}'},
    {"type": "function_call", "call_id": "b", "name": "weather", "arguments": '{"city":"Lima"}'},
    {"type": "function_call_output", "call_id": "b", "output": "fog"},
    {"type": "function_call_output", "call_id": "a.1", "output": "sun"},
]
IDS = ("call00001", "b")
FUNCTIONS = [{"name": "weather", "arguments": f'{{"city": "{city}"}}'} for city in ("Oslo", "Lima")]
ROUND = list(zip(IDS, FUNCTIONS, ("sun", "fog"), strict=True))
SENT = {
    "openai-chat": [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [
                {"id": id, "type": "function", "function": call} for id, call, _ in ROUND
            ],
        },
        *({"role": "tool", "content": text, "tool_call_id": id} for id, _, text in ROUND),
    ],
    "openai": [
        *({"type": "function_call", "call_id": id, **call} for id, call, _ in ROUND),
        *({"type": "function_call_output", "call_id": id, "output": text} for id, _, text in ROUND),
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [
                {
                    "type": "tool_use",
                    "id": id,
                    "name": "weather",
                    "input": json.loads(call["arguments"]),
                }
                for id, call, _ in ROUND
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": id, "content": text} for id, _, text in ROUND
            ],
        },
    ],
}


@pytest.mark.parametrize("api", SENT)
@pytest.mark.parametrize("more", [{}, {"tools": [{"name": "weather", "returns": "rain"}]}])
def test_a_history_with_tool_calls_is_sent_as_each_api_takes_it(api, more, service):
    service.answer = lambda call: "Sun and fog."
    variants = {"v1": {"history": "talk", **more}}
    run = wb.run(wb.Suite(model=service.model(api), cases=[{"talk": ITEMS}], variants=variants))
    assert list(run.cells.output) == ["Sun and fog."]
    [call] = service.calls
    assert (call.body.get("messages") or call.body["input"]) == [ASKED, *SENT[api]]


def test_a_new_input_follows_a_tools_result_and_an_old_one_is_not_repeated():
    suite = wb.Suite(model="local", cases=[{"talk": ITEMS}], variants={"v1": {"history": "talk"}})
    assert suite.render("v1", talk=ITEMS, input="And Rome?")[-1]["content"] == "And Rome?"
    assert suite.render("v1", talk=ITEMS, input=ASKED["content"])[-1]["content"] == "fog"


def test_a_call_with_no_result_is_refused_before_any_call():
    with pytest.raises(wb.InputError, match="in talk, the call of 'weather' has no result"):
        wb.Suite(model="local", cases=[{"talk": ITEMS[:4]}], variants={"v1": {"history": "talk"}})


def test_a_transcript_takes_the_items_of_responses():
    search = {"type": "web_search_call", "id": "w", "action": {"query": "Oslo"}}
    answer = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Sun."}],
    }
    cases = [{"id": "a", "talk": [*ITEMS, search, answer]}]
    run = wb.run(wb.Suite(cases=cases, variants={"old": {"transcript": "talk"}}))
    transcript = run.transcript("old", "a")
    assert [call.name for call in transcript.tool_calls] == ["weather", "weather", "web_search"]
    assert transcript.output == "Sun."


def session(system="Be brief.", score="user-feedback"):
    """Two traces of one session, the later one first. Neither shows the other's turns."""
    scores = [{"name": score, "value": 0}, {"name": "toxicity", "value": 0}]
    second = {"system": system, "messages": [{"role": "user", "content": "Mail it to a@b.org"}]}
    return written(
        [
            generation("t2", second, "No.", second=5, sessionId="s", scores=scores),
            generation(
                "t1",
                {"system": system, "input": ITEMS},
                "Sun and fog.",
                sessionId="s",
                model="big",
                usageDetails={"input": 9},
            ),
        ]
    )


@pytest.mark.parametrize("system", ["Be brief.", "Fill in {{ name }} and {input}."])
def test_init_compares_productions_prompt_with_what_production_said(system, command, service):
    assert command("init", session(system)).code == 0
    file = Path("suite.yaml")
    file.write_text(
        file.read_text().replace("model: local", f"model: {json.dumps(service.model())}")
    )
    service.answer = lambda call: "New."
    suite = wb.load(".")
    assert (suite.baseline, suite.graders) == ("production", None)
    cells = wb.run(suite).cells.set_index(["variant", "case_id"])
    assert list(cells.loc["production"].output) == ["Sun and fog.", "No."]
    assert cells.loc["production", "t1"].input_tokens == 9
    first, second = sorted(
        ([turn["content"] for turn in call.messages] for call in service.calls), key=len
    )
    assert first == [system, "Oslo and Lima?", "", "sun", "fog"]
    assert second == [*first, "Sun and fog.", "Mail it to a@b.org"]
    assert suite.cases[1]["metadata"]["scores"] == {"user-feedback": 0, "toxicity": 0}


def test_grade_sees_each_traces_own_calls_and_a_judge_sees_the_session(
    command, write_suite, service
):
    def called_twice(transcript):
        return len(transcript.tool_calls) == 2

    run = wb.run(wb.Log(session()).to_suite(graders=[called_twice]))
    assert list(run.cells.status) == ["pass", "fail"]

    service.answer = lambda call: '{"reason": "fine", "score": 9}'
    suite = write_suite(judge=service.model(), graders=[{"type": "judge", "criteria": "Kind?"}])
    command("grade", suite, "traces.json")
    texts = [call.user for call in service.calls if "Mail it" in call.user]
    assert "Sun and fog." in texts[0]


def test_mine_masks_a_failure_with_its_session_and_leaves_the_traces_alone(write_suite):
    path = session()
    before = path.read_bytes()
    other = written([generation("t0", "Hi", "Hello")], "other.json")
    suite = write_suite(cases=other.name, variants={"v1": {"history": "history"}})
    mined = wb.mine(suite, path)
    [candidate] = mined
    assert (candidate.why, candidate.fields["input"]) == ("user-feedback 0", "Mail it to [email]")
    assert "not used: toxicity" in mined.warnings[0]
    mined.confirm(candidate.id, "Sent.")
    case = wb.load(suite).cases[-1]
    assert case.place.file.endswith("added.jsonl")
    sent = wb.load(suite).render("v1", **case.fields)
    assert [turn["content"] for turn in sent][2:] == ["sun", "fog", "Sun and fog.", case.input]
    assert path.read_bytes() == before


def test_mine_says_why_it_found_nothing(write_suite):
    suite = write_suite()
    path = session(score="style")
    assert "not used: style, toxicity" in repr(wb.mine(suite, path))
    assert len(list(wb.mine(suite, path, columns={"style": "score"}, below=0.5))) == 1
    assert "no scores or feedback" in repr(wb.mine(suite, written([generation("t", "Hi", "Yo")])))


def test_a_run_warns_of_broken_traces(command, write_suite):
    path = written([generation("t", "Hi", "Yo"), generation("bad", "Hi", "Yo", startTime="soon")])
    suite = write_suite(cases=path.name, variants={"old": {"recorded": "output"}})
    for result in (command("run", suite), command("grade", suite, path)):
        assert "Broken traces, left out: 1 (bad)" in result.out + result.err


def test_mine_sends_a_suite_of_unscored_traces_to_the_lab(command, write_suite):
    path = written([generation("t", "Hi", "Yo")])
    assert command("init", path, "--out", "new").code == 0
    [warning] = wb.mine("new", path).warnings
    assert "`workbench lab`" in warning
    assert "init" not in warning
    assert "`workbench init`" in repr(wb.mine(write_suite(), path))


@pytest.mark.parametrize(
    "words",
    [("export",), ("export", "--out", "new"), ("export/*.json",), ("export", "--out", "export")],
)
def test_init_takes_a_folder_or_a_glob_of_traces(words, command):
    Path("export").mkdir()
    Path("export/README.md").write_text("Exported on Monday.")
    for name in "ab":
        written([generation(name, f"Hi {name}", "Yo")], f"export/{name}.json")
    assert command("init", *words).code == 0
    [file] = Path().rglob("suite.yaml")
    assert list(wb.run(file, variants=["production"]).cells.output) == ["Yo", "Yo"]


def test_init_names_the_lab_before_a_run(command):
    out = command("init", written([generation("t", "Hi", "Yo")]), "--out", "new").out
    assert out.index("Next: workbench lab new") < out.index("workbench run new")


def test_a_trace_with_an_image_is_graded_as_recorded_and_never_replayed_without_it(service):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    shown = {"role": "user", "content": [{"type": "text", "text": "What is this?"}, image]}
    answer = {"role": "assistant", "content": "A cat."}
    traces = [generation("t1", [shown], answer), generation("t2", [ASKED], answer, second=5)]
    suite = wb.Suite(
        model=service.model(),
        cases=written(traces),
        variants={"logged": {"recorded": "output"}, "v2": {"system": "Help."}},
        graders=[{"type": "contains", "value": "cat"}],
    )
    service.answer = lambda call: "A cat."
    cells = wb.run(suite).cells
    assert list(cells.status) == ["pass", "pass", "error", "pass"]
    assert "had an image or a file" in cells.reason[2]
    assert len(service.calls) == 1
