"""Importing promptfoo configs. The expected verdicts follow promptfoo 0.118's source, as read."""

import json
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.agents import files_in, picture
from tests.support.service import Raw
from tests.support.suites import sent


@pytest.fixture
def imported(command):
    """Imports a config with these keys, and gives the suite and the command's report."""

    def run(**keys):
        config = {"prompts": ["{{ out }}"], "providers": ["echo"]} | keys
        Path("promptfooconfig.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        result = command("import", "promptfooconfig.yaml", "--out", "new", "--json")
        assert result.code == 0, result.err
        return wb.load("new"), result.json

    return run


def check(kind, value=None, **more):
    """Make a promptfoo assertion."""
    if value is None:
        return {"type": kind, **more}
    return {"type": kind, "value": value, **more}


NUMBER = {"type": "object", "required": ["n"]}
# An assertion, the outputs that pass it, and the outputs that fail it.
VERDICTS = [
    (check("equals", "a"), ["a"], ["a ", "A"]),
    (check("equals", 7), ["7"], ["8"]),
    (check("equals", "{{ word }} {out}"), ["yes {out}"], ["yes"]),
    (check("equals", {"n": 1}), ['{"n": 1.0}'], ["nope", '```json\n{"n": 1}\n```']),
    (check("not-equals", {"n": 1}), ['{"n": 2}'], ["nope", '{"n": 1}']),
    (check("contains", "A, b"), ["A, b"], ["a, b", "A"]),
    (check("not-icontains", "A"), ["b"], ["a"]),
    (check("contains-any", "x, {{ word }}"), ["yes"], ["YES"]),
    (check("icontains-all", ["x", "Y"]), ["X y"], ["x"]),
    (check("not-contains-all", ["x", "y"]), ["x"], ["xy"]),
    (check("starts-with", "a."), ["a.b"], [" a.", "ab"]),
    (check("regex", r"^\w+$"), ["ab"], ["é", "ab\n\n"]),
    (check("regex", "[A-"), [], ["A"]),
    (check("not-regex", "[A-"), [], ["A"]),
    (check("is-json"), ["[]"], ["```json\n[]\n```"]),
    (check("is-json", NUMBER), ['{"n": 1}'], ["{}"]),
    (
        check("contains-json", NUMBER),
        ['a {"m": "}"} b {n: 1} c', 'so {"n": {"m": 2'],
        ["[1]", "{}"],
    ),
    (check("not-levenshtein", "kitten", threshold=1), ["sitten"], ["sitting"]),
    (check("rouge-n", "the cat sat down"), ["down sat the dog"], ["The Cat sat down"]),
    (check("latency", threshold=60000), ["a"], []),
    (check("python", "len(output) - 1"), ["ab", "abcd"], ["a"]),
    (check("python", "0.5", threshold=0.6), [], ["a"]),
    (
        check("python", "x = json.loads(output)\nreturn x == context['vars']['word']"),
        ['"yes"'],
        ["1", "{"],
    ),
    (check("python", "{'pass': True, 'score': 1}"), [], ["a"]),
    (check("python", "file://mine.py"), ["a"], ["b"]),
    (check("equals", "a", weight=0), ["b"], []),
    (
        check("assert-set", threshold=0.5, **{"assert": [check("equals", c) for c in "ab"]}),
        ["b"],
        ["c"],
    ),
]


def test_every_assertion_gives_promptfoos_verdict(imported):
    Path("mine.py").write_text("def get_assert(output, context):\n    return str(output == 'a')")
    wanted = []
    for assertion, passing, failing in VERDICTS:
        wanted += [(assertion, output, "pass") for output in passing]
        wanted += [(assertion, output, "fail") for output in failing]
    tests = [
        {"vars": {"out": output, "word": "yes"}, "assert": [assertion]}
        for assertion, output, _ in wanted
    ]
    suite, report = imported(tests=tests)
    assert report["cases"] == len(tests)
    assert report["unsupported"] == []
    assert len(report["warnings"]) == 2
    statuses = wb.run(suite).cells.status
    actual = [
        (assertion, output, status)
        for (assertion, output, _), status in zip(wanted, statuses, strict=True)
    ]
    assert actual == wanted


def test_weights_thresholds_defaults_and_refs(imported):
    both = {"assert": [{"$ref": "#/assertionTemplates/both"}]}
    suite, _ = imported(
        assertionTemplates={"both": check("contains-all", ["x", "y"], weight=3)},
        defaultTest={"assert": [check("contains", "a")], "threshold": 0.5, "vars": {"out": "ax"}},
        tests=[
            both,
            both | {"vars": {"out": "xy"}},
            both | {"vars": {"out": "xy"}, "threshold": 0},
            {},
        ],
    )
    assert wb.run(suite).cells[["status", "score"]].to_numpy().tolist() == [
        ["fail", 0.25],
        ["pass", 0.75],
        ["fail", 0.75],
        ["pass", 1],
    ]
    assert len(suite.graders) == 1


def test_vars_expand_cite_load_and_print_as_in_nunjucks(imported):
    Path("note.txt").write_text(" hi \n")
    values = {
        "a": ["1", "2"],
        "n": [1, 2],
        "off": False,
        "id": "x",
        "tags": "file://note.txt",
        "c": "<{{ a }}>",
    }
    prompt = "{{c}} {{n}} {{n.length}} {{off}}{% if off %}!{% endif %} "
    prompt += "{{id}} {{tags}}{{no.such.thing}} {a}"
    suite, _ = imported(
        prompts=[prompt], tests=[{"vars": values, "options": {"prefix": "{{ id }}: "}}]
    )
    assert sent(suite) == [[f"x: <{a}> 1,2 2 false x hi {{a}}"] for a in "12"]
    assert set(wb.run(suite).cells.status) == {"pass"}


def test_scenarios_and_csv_tests(imported):
    Path("t.csv").write_text(
        "out,__expected1,__expected2,__description\n"
        'ab,"contains-any: b,z",not-icontains:A,one\nx: y,x: y,,\n'
    )
    scenario = {
        "config": [{"vars": {"out": c}} for c in "pq"],
        "tests": [{"assert": [check("equals", "p")]}],
    }
    suite, _ = imported(tests="file://t.csv", scenarios=[scenario])
    assert list(wb.run(suite).cells.status) == ["fail", "pass", "pass", "fail"]
    assert suite.cases[0].name == "one"


@pytest.mark.parametrize("spell", [str, str.upper, str.title])
def test_special_csv_columns_in_any_letter_case(imported, spell):
    header = spell("__expected,__description,__metric,__threshold,__metadata")
    Path("t.csv").write_text(f"out,{header}:Team\nab,contains: b,one,tone,0.5,web\n")
    suite, _ = imported(tests="file://t.csv")
    [case] = suite.cases
    assert case.name == "one"
    assert case.threshold == 0.5
    assert case["metadata"] == {"Team": "web"}
    assert list(wb.run(suite).cells.status) == ["pass"]
    assert [grader.name for grader in case.graders] == ["tone"]


def test_prompts_and_providers(imported):
    Path("two.txt").write_text("One {{q}}\n---\nTwo {{q}}\n")
    Path("chat.json").write_text(
        json.dumps([{"role": "system", "content": "Hi"}, {"role": "user", "content": "{{q}}"}])
    )
    suite, report = imported(
        prompts=["file://two.txt", {"id": "file://chat.json", "label": "chat"}, '{"ask": "{{q}}"}'],
        providers=[
            "openai:gpt-4o-mini",
            {
                "id": "anthropic:messages:m",
                "label": "a",
                "prompts": ["chat"],
                "config": {"apiKey": "sk-secret"},
            },
            {"ollama:chat:llama3:8b": {"prompts": ["two.txt"], "config": {"temperature": 0.5}}},
        ],
        tests=[{"vars": {"q": 'say "x"'}}],
    )
    variants = list(suite.variants.values())
    assert [sent(suite, v.name)[0] for v in variants[1:4]] == [
        ['Two say "x"'],
        ["Hi", 'say "x"'],
        [r'{"ask": "say \"x\""}'],
    ]
    assert [(str(v.model), v.params) for v in variants[3:6]] == [
        ("openai-chat:gpt-4o-mini", {"max_tokens": 1024}),
        ("anthropic:m", {"max_tokens": 1024, "temperature": 0}),
        ("ollama:llama3:8b", {"temperature": 0.5}),
    ]
    assert report["variants"] == 7
    assert "apiKey" in report["unsupported"][0]
    assert "sk-secret" not in str(report) + "".join(f.read_text() for f in Path("new").iterdir())


def test_judges_carry_over(imported, service):
    judge = {"id": "openai:m", "config": {"apiBaseUrl": f"{service.url}/v1"}}
    asserts = (
        [check("llm-rubric", "Mentions {{ out }}", threshold=0.8)],
        [check("factuality", "It is so.")],
    )
    tests = [{"vars": {"out": "x"}, "assert": assertions} for assertions in asserts]
    suite, _ = imported(defaultTest={"options": {"provider": judge}}, tests=tests)
    assert service.calls == []
    service.in_turn('{"verdict": "pass", "score": 0.7}')
    assert list(wb.run(suite, concurrency=1).cells.status) == ["fail", "pass"]
    assert "Mentions x" in service.calls[0].system


def test_what_is_lost_is_listed_and_its_case_cannot_pass(imported):
    Path("gen.py").write_text("open('ran', 'w')")
    good = check("equals", "a")
    tests = [
        {"assert": [good]},
        {"assert": [good, check("javascript", "true")], "threshold": 0.1},
        {"assert": [good], "options": {"transform": "output.trim()"}},
        {"assert": [good], "vars": {"extra": "file://gen.py"}},
        {
            "assert": [
                check("assert-set", threshold=0.1, **{"assert": [good, check("g-eval", "x")]})
            ]
        },
        "file://gen.py:make",
    ]
    suite, report = imported(
        prompts=["{{ out }}", "file://gen.py:prompt", "{{ out.toUpperCase() }}", "{{ env.KEY }}"],
        providers=["echo", "http://127.0.0.1:1/x?key=secret"],
        defaultTest={"vars": {"out": "a"}},
        tests=tests,
        redteam={},
    )
    assert list(wb.run(suite).cells.status) == ["pass"] + ["error"] * 4
    listed = "\n".join(report["unsupported"])
    names = (
        "redteam",
        "javascript",
        "transform",
        "var extra",
        "g-eval",
        "gen.py:make",
        "gen.py:prompt",
        "toUpper",
        "env",
        "http:",
    )
    assert [name for name in names if name not in listed] == []
    assert "promptfooconfig.yaml, line " in listed
    assert "tests[1].assert[1]" in listed
    assert "secret" not in listed
    assert not Path("ran").exists()


def test_recorded_outputs_need_no_model(imported):
    suite, _ = imported(
        providers=["openai:m"], tests=[{"providerOutput": "a", "assert": [check("equals", "a")]}]
    )
    assert wb.run(suite).summary.pass_rate["recorded"] == 1


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("- a", "not a promptfoo config"),
        ("tests: gone.csv", "gone.csv does not exist"),
        ("tests: [{$ref: '#/nowhere'}]", "nothing is at"),
        ("tests: [{$ref: '#/tests/0'}]", "circle"),
        (
            "tests: [{vars: {" + ", ".join(f"v{i}: [a, b, c]" for i in range(30)) + "}}]",
            "the limit is 100,000",
        ),
    ],
)
def test_bad_configs(command, config, message):
    Path("c.yaml").write_text(config)
    result = command("import", "c.yaml", "--out", "new")
    assert result.code == 2
    assert not Path("new").exists()
    assert message in result.err


def test_a_model_that_refuses_temperature_is_sent_none(command):
    config = {"prompts": ["{{q}}"], "providers": ["anthropic:messages:claude-opus-4-7"]}
    Path("p.yaml").write_text(json.dumps(config | {"tests": [{"vars": {"q": "a"}}]}))
    assert "refuses temperature" in command("import", "p.yaml", "--out", "s").out
    assert [v.params for v in wb.load("s").variants.values()] == [{"max_tokens": 1024}]


def test_http_and_python_providers_become_apps(imported, service, monkeypatch):
    monkeypatch.setenv("MY_PASS", "swordfish")
    service.answer = lambda call: Raw({"choices": [{"text": call.body["q"] + call.body["who"]}]})
    Path("mine.py").write_text(
        "def call_api(prompt, options, context):\n"
        "    return {'output': prompt + context['vars']['out'] * options['config']['times']}"
    )
    config = {"url": service.url, "body": {"q": "{{prompt}}", "who": "{{out}}"}}
    config["headers"] = {"Authorization": "Bearer {{env.MY_PASS}}"}
    config["transformResponse"] = "json.choices[0].text"
    providers = [
        {"id": "https", "config": config},
        {"id": "file://mine.py", "config": {"times": 2}},
    ]
    suite, _ = imported(prompts=["Say "], providers=providers, tests=[{"vars": {"out": "a"}}])
    assert wb.run(suite).cells.output.tolist() == ["Say a", "Say aa"]
    assert service.calls[0].headers["authorization"] == "Bearer swordfish"


def test_an_image_var_is_attached(imported, service):
    Path("a.png").write_bytes(picture())
    service.answer = lambda call: "seen"
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,{{photo}}"}}
    turn = {"role": "user", "content": [{"type": "text", "text": "Is it {{colour}}?"}, image]}
    provider = {"id": "openai:m", "config": {"apiBaseUrl": f"{service.url}/v1"}}
    tests = [{"vars": {"photo": "file://a.png", "colour": "red"}}]
    suite, _ = imported(prompts=[json.dumps([turn])], providers=[provider], tests=tests)
    assert wb.run(suite).complete
    assert files_in(service.calls[0]) == ([("image/png", picture())], "Is it red?")


def test_vars_from_code_are_listed_as_lost(imported):
    Path("gen.py").write_text("def make():\n    return {}\n")
    tests = [{"vars": {"out": "a"}}, {"vars": ["file://gen.py", {"out": "b"}]}]
    imported(tests=tests, prompts=["Say {{ out | default('') }}"])
    assert "importing runs no code" in Path("new/UNSUPPORTED.txt").read_text()
