"""`workbench.runtime`, in a Python that has only the standard library."""

import datetime
import json
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest

import workbench as wb
from tests.conftest import ROOT
from workbench import runtime

FIXTURE = ROOT / "tests/fixtures/format-prompt-1/prompt.json"

RENDER = """
import json, pickle, sys
import workbench.runtime

results = []
for file, fields in pickle.load(open("jobs.pickle", "rb")):
    try:
        results.append(workbench.runtime.load(file).render(**fields))
    except workbench.runtime.InputError:
        results.append("refused")
packages = {name.partition(".")[0] for name in sys.modules}
assert packages - sys.stdlib_module_names == {"__main__", "workbench"}
print(json.dumps(results))
"""

SERVE = """
import os
from workbench.runtime import Log, assign, load

log = Log("calls.jsonl")
key = os.environ["MY_API_KEY"]
for user in range(40):
    prompt = load("v2.json" if assign(user, experiment="e", share=0.5) else "v1.json")
    with log.call(prompt, f"question {user}", user=user, share=0.5) as call:
        call.record(f"my key is {key}", model=prompt.model_name)
log.update(call.id, feedback=-1)
try:
    with log.call(prompt, {"input": key, "city": "Oslo"}):
        raise ValueError("a key that is in no variable")
except ValueError:
    pass
"""

PLAIN_PIECES = [
    *("{{ input }}", "{{Input}}", "{{ first name }}", "{{ FIRST_NAME }}", "{{ Größe (cm) }}"),
    *("{city}", "{ city }", "{absent}", "{{ lettered_choices }}", "{{city}}{{city}}"),
    *('{"a": {"b": 1}}', '{{"a": 1}}', r"\d{2}", "{", "}", "\n", "\r\n", " 请回答 ", "\\1", "😀"),
]
JINJA_PIECES = [
    *("{{ input }}", "{{Input}}", "{{- first_name -}}", "{{ city }}", "{{ lettered_choices }}"),
    *("{# a note #}", '{"a": {"b": 1} }', r"\d{2}", "\n", "\r\n", " 请回答 ", "  "),
]
VALUES = [
    *("hi", "", " ", "007", "{{ city }}", "{city}", "a\nb", "\\g<0>", "é😀", "\ud83d"),
    *(None, 0, 7, 1.5, 1e21, True, ["é", 1, None], {"a": [1.0, False]}, (1, 2)),
    *(datetime.date(2026, 1, 2), datetime.datetime(2026, 1, 2)),
]
ASKED = {"role": "user", "content": "hi"}
CALLED = {"role": "assistant", "tool_calls": [{"name": "find", "arguments": {"id": 7}}]}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
HISTORIES = [
    None,
    [],
    [ASKED],
    [{"role": "system", "content": "{{ city }}"}, ASKED, {"role": "assistant", "content": "Yes?"}],
    json.dumps([{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]),
    [ASKED, CALLED, {"role": "tool", "content": "found"}],
    [
        ASKED,
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "find"}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "1"}]},
    ],
    [ASKED, CALLED],
    [{"role": "user", "content": [IMAGE]}],
]


def bare_python(code, path=ROOT, **variables):
    done = subprocess.run(
        [sys.executable, "-S", "-c", code],
        env={"PYTHONPATH": str(path), **variables},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    return done.stdout


def random_variant(rng, pieces):
    def text():
        return "x" + "".join(rng.choices(pieces, k=rng.randint(0, 4))) + "."

    examples = [{"user": text(), "assistant": text()} for _ in range(rng.randint(1, 2))]
    keys = {
        "system": text(),
        "user": text() + "{{ input }}",
        "messages": rng.choice([examples, [*examples, {"role": "user", "content": text()}]]),
        "history": "talk",
        "tools": [{"name": "find", "returns": "found"}],
    }
    return {key: value for key, value in keys.items() if rng.random() < 0.6}


def random_fields(rng):
    spellings = [("input", "INPUT"), ("first name", "First-Name"), ("city",), ("Größe (cm)",)]
    fields = {rng.choice(names): rng.choice(VALUES) for names in spellings}
    fields["choices"] = rng.choice([["red", "blue"], "a; b; c"])
    fields[rng.choice(["talk", "Talk"])] = rng.choice(HISTORIES)
    return {name: value for name, value in fields.items() if rng.random() < 0.95}


def rendered(suite, variant, fields):
    try:
        return suite.render(variant, **fields)
    except wb.InputError:
        return "refused"


def test_it_renders_what_the_suite_does():
    rng = random.Random(32)
    case = {"input": "a", "first name": "b", "city": "c", "Größe (cm)": 1, "choices": ["d", "e"]}
    jobs = []
    expected = []
    for syntax, pieces in {"plain": PLAIN_PIECES, "jinja": JINJA_PIECES}.items():
        variants = {f"{syntax}{number}": random_variant(rng, pieces) for number in range(50)}
        suite = wb.Suite(
            cases=[case | {"talk": []}], variants=variants, model="openai:m", template=syntax
        )
        for name in variants:
            wb.export(suite, name, f"{name}.json")
            for fields in (random_fields(rng) for _ in range(30)):
                jobs.append((f"{name}.json", fields))
                expected.append(rendered(suite, name, fields))
    Path("jobs.pickle").write_bytes(pickle.dumps(jobs))
    assert json.loads(bare_python(RENDER)) == expected
    assert 100 < expected.count("refused") < 1000


def test_its_log_is_mined_and_has_no_key(write_suite):
    suite = wb.load(write_suite(variants=["One.", "Two."]))
    for name in suite.variants:
        wb.export(suite, name, f"{name}.json")
    bare_python(SERVE, MY_API_KEY="abc123-def456")

    text = Path("calls.jsonl").read_text()
    assert "abc123" not in text
    assert "no variable" not in text
    *calls, failed = wb.Log("calls.jsonl")
    assert {(call["variant"], call["prompt_version"]) for call in calls} == {
        (name, variant.version) for name, variant in suite.variants.items()
    }
    assert calls[3]["prompt"] == suite.render(calls[3]["variant"], input="question 3")
    assert (failed["error"], failed["fields"]) == ("ValueError", {"input": "[key]", "city": "Oslo"})
    assert len(wb.mine(suite, "calls.jsonl").candidates) == 1
    on_v2 = sum(wb.assign(user, experiment="e", share=0.5) for user in range(40))
    assert wb.rollout("calls.jsonl").users == {"v1": 40 - on_v2, "v2": on_v2}


def test_the_full_log_takes_a_prompt_or_a_suite(write_suite):
    suite = wb.load(write_suite())
    log = wb.Log("calls.jsonl")
    with log.call(wb.export(suite).prompt, inputs="q", user=1):
        pass
    with log.call(suite=suite, variant="v1", inputs="q", user=1):
        pass
    first, second = ({**call, "id": 0, "time": 0, "latency_ms": 0} for call in log)
    assert first == second


def test_format_1_still_loads():
    prompt = runtime.load(FIXTURE)
    assert prompt.render(
        input="Où ?", language="French", talk=[{"user": "A", "assistant": "B"}]
    ) == [
        {"role": "system", "content": 'Answer in French, as {"answer": "…"}.\nBe {tone}.'},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Bonjour"},
        {"role": "user", "content": "A"},
        {"role": "assistant", "content": "B"},
        {"role": "user", "content": "Question: Où ?"},
    ]
    assert (prompt.provider, prompt.model_name) == ("anthropic", "claude-sonnet-4-6")
    assert (prompt.tools[0]["name"], prompt.tools_field, prompt.max_steps) == ("track", "offers", 3)
    assert wb.export(FIXTURE.parent, out=FIXTURE, check=True).differences == ()
    with pytest.raises(runtime.InputError, match=r"'Language', which was not given\. Did you"):
        prompt.render(input="a", langauge="French")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "has format 2, and this release reads format 1"),
        ({"format": None}, "`format` is missing or wrong"),
        ({"messages": [{"role": "user"}]}, "`messages` is missing or wrong"),
        ({"history": {}}, "`history` is missing or wrong"),
        ({"params": []}, "`params` is missing or wrong"),
    ],
)
def test_a_file_that_it_cannot_render_is_named(change, message):
    Path("p.json").write_text(json.dumps(json.loads(FIXTURE.read_bytes()) | change))
    with pytest.raises(runtime.InputError, match=f"p.json .*{message}"):
        runtime.load("p.json")


@pytest.mark.slow
def test_a_wheel_installs_without_its_dependencies_or_node(tmp_path):
    build = f"import hatchling.build as b; b.build_wheel({str(tmp_path)!r})"
    no_bundle = os.environ | {"HATCH_BUILD_NO_HOOKS": "true"}
    subprocess.run([sys.executable, "-c", build], cwd=ROOT, env=no_bundle, check=True)
    [wheel] = tmp_path.glob("prompt_workbench-*.whl")
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--target", "vendor", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], env={"PATH": ""}, check=True)
    code = f"from workbench import runtime; print(runtime.load({str(FIXTURE)!r}).model_name)"
    assert bare_python(code, path="vendor") == "claude-sonnet-4-6\n"
