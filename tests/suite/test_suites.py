"""Loading suites: what reaches the model, and what bad input says."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.support.suites import sent, suite_of


def load_text(text):
    Path("suite.yaml").write_text(text, encoding="utf-8")
    return wb.load(".")


@pytest.mark.parametrize(
    ("user", "case", "text"),
    [
        ('Sort {item} as {"bin":{"id":3}}', {"item": "jar"}, 'Sort jar as {"bin":{"id":3}}'),
        ("Fix: {{ text }}", {"text": "{{ l }} {l} {# x", "l": "fr"}, "Fix: {{ l }} {l} {# x"),
        ("Say {{ text }}", {"text": 'Tom & "Jo" <3'}, 'Say Tom & "Jo" <3'),
        ("Hi {nmae} {{name}}", {"name": "Al"}, "Hi {nmae} Al"),
        ("{% if x %}{{ Home Town }}", {"home_town": "Oslo"}, "{% if x %}Oslo"),
    ],
)
def test_templates(user, case, text):
    assert sent(suite_of([case], user)) == [[text]]


@given(st.text(), st.text())
def test_values_reach_the_model_unchanged(first, second):
    suite = suite_of([{"a": first, "b": second}], "<{{ a }}|{b}>")
    assert sent(suite) == [[f"<{first}|{second}>"]]


def test_jinja_is_opt_in_and_sandboxed():
    user = "{% for x in items %}{{ x | upper }}{% endfor %}"
    assert sent(suite_of([{"items": ["a", "<b>"]}], user, template="jinja")) == [["A<B>"]]
    with pytest.raises(wb.InputError, match="unsafe"):
        sent(suite_of(["a"], "{{ input.__class__.__mro__ }}", template="jinja"))


def test_yaml_values_stay_as_typed_and_params_become_data():
    suite = load_text("""
model: openai:m
params: {max_tokens: "200", temperature: 0.5, stop: [no]}
cases: [{code: 007, reply: no, day: 2024-01-02, price: 1.50, na: NA}]
variants: {1: {user: "{code} {reply} {day} {price} {na}"}}
""")
    assert sent(suite) == [["007 no 2024-01-02 1.50 NA"]]
    assert suite.variant("1").params == {"max_tokens": 200, "temperature": 0.5, "stop": ["no"]}


CLEAN = [("007", "a\nb", "2,500"), ("x", "Café déjà vu", "NA")]
CSV = 'id,input,expected\n007,"a\nb","2,500"\nx,Café déjà vu,NA\n'
RECORDS = [dict(zip(("id", "input", "expected"), row, strict=True)) for row in CLEAN]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV.encode()),
        ("a.CSV", CSV.encode("utf-8-sig")),
        ("a.csv", f"```csv\n{CSV}```\n".encode()),
        ("a.csv", CSV.encode("utf-16")),
        ("a.csv", CSV.encode("cp1252")),
        ("a.csv", CSV.replace("\n", "\r\n").encode()),
        ("a.csv", f"My cases, March\n\n{CSV},,\n\n".encode()),
        ("a.csv", 'sep=;\n ID ;Input;EXPECTED\n007;"a\nb";2,500\n;;\nx;Café déjà vu;NA'.encode()),
        ("a.csv", ',id,input,expected\n0,007,"a\nb","2,500"\n1,x,Café déjà vu,NA'.encode()),
        ("a.tsv", 'id\tinput\texpected\n007\t"a\nb"\t2,500\nx\tCafé déjà vu\tNA'.encode()),
        ("a.json", json.dumps(RECORDS).encode()),
        ("a.json", json.dumps({"cases": RECORDS}).encode()),
        ("a.jsonl", "\n\n# a note\n".join(map(json.dumps, RECORDS)).encode()),
        ("a.json", "\n".join(map(json.dumps, RECORDS)).encode()),
        ("a.jsonl", json.dumps(RECORDS).encode()),
        ("a.ndjson", json.dumps({"cases": RECORDS}, indent=2).encode()),
        ("a.yaml", json.dumps(RECORDS).encode()),
    ],
)
def test_case_files_as_people_save_them(name, content):
    Path(name).write_bytes(content)
    assert [(c.id, c.input, c.expected) for c in suite_of(name).cases] == CLEAN


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")) | st.just("£5 €6"))
def test_valid_utf8_is_always_read_as_utf8(text):
    Path("p.txt").write_bytes(f"id,input,expected\n1,{text},x".encode())
    suite = wb.Suite(cases=["q"], variants={"v": {"system": {"file": "p.txt"}}}, model="local")
    assert suite.variant("v").system == f"id,input,expected\n1,{text},x"


def test_a_lone_column_keeps_its_commas():
    Path("a.csv").write_text('input\nHello, world; again\n"a,b"\n')
    assert [case.input for case in suite_of("a.csv").cases] == ["Hello, world; again", "a,b"]


def test_a_dataframe_with_gaps():
    frame = pd.DataFrame({"input": ["a", "b"], "expected": [7, None], "tags": [["x"], None]})
    assert [(c.expected, c.tags) for c in suite_of(frame).cases] == [("7", ("x",)), (None, ())]


@given(st.permutations([("a", "1"), ("a", "2"), ("b", "1"), ("c", "1"), ("c", "1")]))
def test_ids_do_not_depend_on_position_and_repeated_rows_are_kept(rows):
    def ids(rows):
        cases = suite_of([{"input": text, "expected": answer} for text, answer in rows]).cases
        return {case.id: (case.input, case.expected) for case in cases}

    assert ids(rows) == ids(sorted(rows))
    assert len(ids(rows)) == 5


def test_a_folder_of_versions_is_in_natural_order():
    Path("prompts").mkdir()
    for name, text in (("v10", "Ten: {input}\n"), ("v2", "Two.\r\n"), ("v1", "One.")):
        Path("prompts", f"{name}.txt").write_text(text)
    suite = wb.Suite(cases=["q"], variants="prompts", model="local")
    assert list(suite.variants) == ["v1", "v2", "v10"]
    assert (sent(suite, "v2"), sent(suite, "v10")) == ([["Two.", "q"]], [["Ten: q"]])


def test_the_user_turn_comes_last_unless_messages_end_with_one():
    shots = [{"role": "user", "content": "1"}, {"role": "assistant", "content": "2"}]
    variants = {"a": {"messages": shots}, "b": {"messages": [*shots, {"user": "{input}!"}]}}
    suite = wb.Suite(cases=["q"], variants=variants, model="local")
    assert (sent(suite, "a"), sent(suite, "b")) == ([["1", "2", "q"]], [["1", "2", "q!"]])


def test_selection_by_variant_tag_and_split():
    cases = [
        {"id": "a", "o": "", "tags": "x, y"},
        {"id": "b", "o": "", "tags": ["Y"], "split": "Holdout"},
        {"id": "c", "o": ""},
        {"id": "d", "o": "", "tags": "y", "retired": True},
    ]
    suite = wb.Suite(cases=cases, variants={name: {"recorded": "o"} for name in ("v1", "v2")})
    assert list(wb.run(suite).matrix.index) == ["a", "c"]
    matrix = wb.run(suite, variants="v2", tags="y", split="all").matrix
    assert (list(matrix.index), list(matrix.columns)) == (["a", "b"], ["v2"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"gradres": []}, ["suite.yaml, line ", "'gradres'", "Did you mean 'graders'"]),
        ({"graders": [{"type": "exakt"}]}, ["graders[0].type", "Did you mean 'exact'"]),
        ({"graders": [{"type": "exact", "ignorecase": True}]}, ["Did you mean 'ignore_case'"]),
        ({"graders": [{"type": "regex", "value": "[A-"}]}, ["graders[0]", "not a valid regex"]),
        ({"graders": ["exact"], "cases": ["q"]}, ["no value to compare with"]),
        ({"graders": ["nowhere.py:f"]}, ["nowhere.py does not exist"]),
        ({"cases": "gone.csv"}, ["suite.yaml, line ", "gone.csv does not exist"]),
        ({"cases": []}, ["there are no cases"]),
        ({"cases": [{"id": 1, "input": "a"}, {"id": 1, "input": "b"}]}, ["'1' is already used"]),
        ({"cases": [{"input": "a"}, {"inptu": "b"}]}, ["cases[1]", "has no 'input'"]),
        ({"cases": [{"input": "a", "priority": "hihg"}]}, ["Did you mean 'high'"]),
        ({"variants": {}}, ["there are no variants"]),
        ({"variants": {"v": {"user": "{{ inpt }}"}}}, ["variants.v", "'inpt'", "mean 'input'"]),
        ({"variants": {"v": {"system": {"file": "gone.txt"}}}}, ["variants.v.system", "gone.txt"]),
        ({"variants": {"v": {"extract": "("}}}, ["variants.v.extract", "not a valid regex"]),
        ({"variants": {"v": {"recorded": "ouptut"}}}, ["no case has the column 'ouptut'"]),
        ({"baseline": "v9"}, ["no variant 'v9'"]),
        ({"model": None}, ["has no model"]),
        ({"model": "gpt-4o"}, ["is not a model", "openai:NAME"]),
        ({"model": "openai:m"}, ["suite.yaml, line 1", "OPENAI_API_KEY is not set"]),
        ({"model": "local", "params": {"top_k": 3}}, ["'top_k'"]),
        ({"gate": {"min_pass_rate": 85}}, ["gate.min_pass_rate", "less than or equal to 1"]),
        ({"version": 2}, ["reads version 1"]),
    ],
)
def test_bad_input_exits_2_before_any_call(write_suite, command, service, keys, words):
    result = command("run", write_suite(**keys))
    assert result.code == 2
    assert [word for word in words if word not in result.err] == []
    assert not service.calls


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a", "expected `key: value` pairs"),
        ("a: b\n c: d", "line 2: this is not valid YAML"),
        ("name: a\nname: b", "line 2: 'name' is already set on line 1"),
        ("variants:\n  v:\n    user: {{ input }}", "line 3: a template must be in quotes"),
        ("cases: !!python/object/apply:os.getcwd []", "is not supported"),
        ("cases: " + "[" * 200 + "]" * 200, "nested over 100"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
            "aliases expand",
        ),
    ],
)
def test_broken_yaml(text, message):
    with pytest.raises(wb.InputError, match=message):
        load_text(text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "input,expected\na,b\nc, d,e", "a.csv, line 3: 'e' is in column 3"),
        ("a.csv", 'input,expected\n"a,b\nc,d', "a.csv, line 2: the quotes"),
        ("a.csv", "id,input,n\n1,a,2\nTotal,,2", "line 3: this looks like a row of totals"),
        ("a.csv", "input,max_length\na,1.200", "line 2: max_length cannot be '1.200'"),
        ("a.csv", "input,Input\na,b", "two columns are named"),
        ("a.csv", "input,expected\n", "no cases in a.csv"),
        ("a.jsonl", '{"input": "a"}\n{"input": "b",}', "a.jsonl, line 2: this is not valid JSON"),
        ("a.jsonl", '{"input": "a", "input": "b"}', "'input' is there twice"),
        ("a.json", '{"input": {"0": "a", "1": "b"}}', "expected a list"),
    ],
)
def test_broken_case_files(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(wb.InputError, match=message):
        suite_of(name)


def test_a_suite_has_one_name_from_a_folder_below_it(write_suite):
    write_suite()
    Path("prompts").mkdir()
    assert wb.load("prompts/..").name == wb.load(".").name


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("system: [a]", "line 6, variants.v.system: expected text or {file: PATH}, not"),
        ("user: {path: a}", "line 6, variants.v.user: expected text or {file: PATH}, not"),
        ("file: [a]", "line 6, variants.v.file: expected text or {file: PATH}, not"),
        ("messages: a", "line 6, variants.v.messages: expected a list of {role, content}."),
        ("messages:\n    - user: a\n    - b", "line 8, variants.v.messages[1]: expected {role:"),
        ("messages:\n    - usr: a", "line 7, variants.v.messages[0]: unknown role 'usr'."),
        ("messages:\n    - user: {file: gone.txt}", "line 7, variants.v.messages[0]: the file"),
        ("model: [a]", """line 6, variants.v.model: '["a"]' is not a model."""),
        ("model:\n      id: local\n      url: a", "line 8, variants.v.model.url: unknown key"),
        ("params: a", "line 6, variants.v.params: expected pairs such as {max_tokens: 200}"),
        ("simulate: a", "line 6, variants.v.simulate: expected `key: value` pairs, not 'a'."),
        ("simulate:\n      goal: a\n      gaol: b", "line 8, variants.v.simulate.gaol: unknown"),
        ("app:\n      method: GET\n      url: a", "line 8, variants.v.app.url: write the address"),
        ("watch: {a: b}\n    app: a.py:f", "line 6, variants.v.watch: expected a name or a list"),
    ],
)
def test_a_variants_key_of_the_wrong_shape_is_named_with_its_line(keys, message):
    with pytest.raises(wb.InputError) as raised:
        load_text(f"model: local\ncases: [q]\nvariants:\n  v:\n    sweep: true\n    {keys}\n")
    assert f"suite.yaml, {message}" in str(raised.value)
