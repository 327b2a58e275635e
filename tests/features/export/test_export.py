"""`workbench export`, and its `--check`."""

import json
from pathlib import Path

import pytest

import workbench as wb
from workbench import runtime

SCHEMA = {"type": "object", "properties": {"why": {"type": "string"}, "headers": {"enum": ["a"]}}}
TOOL = {"name": "find", "description": "Find it.", "parameters": SCHEMA}
CHECK = ("export", ".", "--out", "p.json", "--check")


@pytest.fixture
def exported(write_suite, command):
    write_suite(
        variants={"v1": {"system": "Be kind.\nBe brief, é."}},
        params={"temperature": 1.0, "seed": 1, "schema": SCHEMA},
    )
    assert command("export", ".", "--out", "p.json").code == 0
    return json.loads(Path("p.json").read_bytes())


def test_the_file_has_the_request_and_no_more(write_suite, command):
    model = {
        "id": "openai-chat:org/m:free",
        "base_url": "http://127.0.0.1:1/v1",
        "api_key_env": "MY_KEY",
        "headers": {"X-Team": "search"},
    }
    variant = {"system": "Hi.", "tools": [TOOL | {"returns": "found"}], "params": {"seed": 1}}
    write_suite(model=model, params={"schema": SCHEMA}, variants={"a": variant, "b": "Other."})
    done = command("export", ".", "--variant", "a", "--out", "app/p.json", "--json")
    version = wb.load(".").variant("a").version
    assert (done.code, done.json["version"]) == (0, version)
    assert json.loads(Path("app/p.json").read_bytes()) == {
        "format": 1,
        "variant": "a",
        "version": version,
        "model": "openai-chat:org/m:free",
        "params": {"schema": SCHEMA, "seed": 1},
        "tools": [TOOL],
        "messages": [
            {"role": "system", "content": "Hi."},
            {"role": "user", "content": "{{ input }}"},
        ],
    }
    assert runtime.load("app/p.json").model_name == "org/m:free"
    assert command("export", ".", "--variant", "a").out == Path("app/p.json").read_text()


def test_it_renders_what_a_run_sent(write_suite, service):
    Path("cases.csv").write_text("Input,Unit Price,expected\nhi,1.50,a\n")
    write_suite(cases="cases.csv", variants={"v1": {"system": "It costs {{ unit_price }}."}})
    sent = []
    service.answer = lambda call: sent.extend([call.system, call.user]) or "a"
    wb.run(".", progress=False)
    messages = wb.export(".").prompt.render(input="hi", unit_price="1.50")
    assert [turn["content"] for turn in messages] == sent == ["It costs 1.50.", "hi"]


@pytest.mark.parametrize(("baseline", "candidate"), [(None, "v3"), ("v3", "v2")])
def test_the_default_is_the_gates_candidate(write_suite, baseline, candidate):
    write_suite(variants=["One.", "Two.", "Three."], baseline=baseline)
    assert wb.export(".").prompt.variant == wb.gate(".", progress=False).candidate == candidate


def test_one_column_of_a_sweep_must_be_named(write_suite):
    suite = wb.load(write_suite(variants=["One.", "Two."], sweep={"temperature": [0, 1]}))
    last = list(suite.variants)[-1]
    for name in (None, "v2"):
        with pytest.raises(wb.InputError, match="Name one of") as refusal:
            wb.export(suite, name)
        assert last in str(refusal.value)
    assert wb.export(suite, last).prompt.params == {"temperature": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_layout_is_no_difference(exported, command, encoding):
    exported["params"]["temperature"] = 1
    text = json.dumps(dict(sorted(exported.items())), indent="\t").replace("\n", "\r\n")
    Path("p.json").write_bytes(text.encode(encoding))
    assert command(*CHECK).code == 0
    assert runtime.load("p.json").messages == exported["messages"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Be kind.", "Be kind. ", '  - "Be kind. \\n"\n  + "Be kind.\\n"\nTo update'),
        ('"seed": 1', '"seed": 2', "params.seed: the file has 2, and the suite has 1."),
        ('"seed": 1', '"seed": true', "params.seed: the file has true"),
        ('"seed": 1', '"seed": 1, "n": 2', "params.n: the file has 2, and the suite has none."),
        ('"tools": []', '"tools": [{}]', "tools[0]: the file has {}"),
        ('"tools"', '<<<<<<< "tools"', "this is not valid JSON"),
    ],
)
def test_a_hand_edit_fails_the_check(exported, command, old, new, message):
    edited = Path("p.json").read_bytes().replace(old.encode(), new.encode())
    Path("p.json").write_bytes(edited)
    done = command(*CHECK)
    assert (done.code, Path("p.json").read_bytes()) == (1, edited)
    assert message in done.out
    assert command(*CHECK[:-1]).code == command(*CHECK).code == 0


def test_the_order_of_a_schemas_properties_counts(exported):
    Path("p.json").write_text(json.dumps(exported, sort_keys=True))
    result = wb.export(".", out="p.json", check=True)
    assert result.differences == ("params.schema.properties: the file has them in another order.",)
    assert not result


def test_a_changed_suite_or_a_missing_file_fails_the_check(exported, command):
    suite = Path("suite.yaml")
    suite.write_bytes(suite.read_bytes().replace(b"seed: 1", b"seed: 5"))
    done = command(*CHECK, "--json")
    places = [difference.partition(":")[0] for difference in done.json["differences"]]
    assert (done.code, places) == (1, ["version", "params.seed"])
    Path("p.json").unlink()
    done = command(*CHECK)
    assert (done.code, Path("p.json").exists()) == (1, False)
    assert "p.json does not exist" in done.out
    assert command("export", ".", "--check").code == 2


@pytest.mark.parametrize("name", ["suite.yaml", "notes.txt", "package.json", "rows.json"])
def test_other_files_are_not_overwritten(write_suite, name):
    write_suite()
    Path("notes.txt").write_text("Mine.")
    Path("package.json").write_text('{"version": "1.0"}')
    Path("rows.json").write_text("[1]")
    before = Path(name).read_bytes()
    with pytest.raises(wb.InputError, match="is not an exported prompt"):
        wb.export(".", out=name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    ("syntax", "variant", "reason"),
    [
        ("plain", {"recorded": "expected"}, "recorded answers"),
        ("plain", {"app": "app.py:answer"}, "it is an app"),
        ("plain", {"attach": "photo"}, "it has `attach`"),
        ("plain", {"system": "Use abc123-def456."}, "`messages` holds an API key"),
        ("plain", {"params": {"user": "sk-" + "a1" * 20}}, "`params` holds an API key"),
        ("plain", {"tools": [{"type": "mcp", "headers": {"X": "y"}}]}, "has `headers`"),
        ("jinja", {"system": "A\n{% if input %}B{% endif %}"}, "line 2 .* more than print"),
        ("jinja", {"system": "{{ input | upper }}"}, "more than print"),
        ("jinja", {"system": "{{ case }}"}, "more than print"),
        ("jinja", {"system": "{{ range }}"}, "more than print"),
        ("jinja", {"system": "Keep {expected}."}, "has braces"),
        ("jinja", {"system": "{input} is {{ input }}"}, "has braces"),
        ("jinja", {"system": "{% raw %}{{ input }}{% endraw %} {{ input }}"}, "has braces"),
        ("nunjucks", {"system": "Hi."}, "Nunjucks"),
    ],
)
def test_what_cannot_be_exact_is_refused(write_suite, monkeypatch, syntax, variant, reason):
    monkeypatch.setenv("MY_API_KEY", "abc123-def456")
    Path("app.py").write_text("def answer(input):\n    return input\n")
    case = {"input": "a", "expected": "a", "photo": "data:image/png;base64,iVBORw0KGgo="}
    write_suite(cases=[case], variants={"v1": variant}, template=syntax)
    with pytest.raises(
        wb.InputError, match=f"suite.yaml, line .*v1 cannot be exported: .*{reason}"
    ):
        wb.export(".", out="p.json")
    assert not Path("p.json").exists()
