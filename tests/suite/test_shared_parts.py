"""Bases, includes and named files: how they load, fail, and are gated and blamed."""

import json
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from tests.support.git import commit, git
from tests.support.sessions import replace_in, write
from workbench.suite.own_files import ReadBySuite, check_output
from workbench.suite.warnings import suite_warnings

HEAD = "model: openai:m\ncases: [q]\n"
CODE = """
def check(output):
    return True
def model(messages, **params):
    return "no" if "Refuse" in str(messages) else "yes"
def app(input, file):
    return input
def look_up():
    return 1
"""


def suite_with(prompt, head=""):
    write({"a/suite.yaml": HEAD + head + "variants: [p.txt]", "a/p.txt": prompt})
    return wb.load("a")


def test_a_chain_of_bases_gives_defaults_and_graders():
    write(
        {
            "top.yaml": HEAD + "name: top\ngraders: json_valid\nparams: {seed: 1, top_p: 1}\n"
            "gate: {min_pass_rate: 0.5}\nvariants: {old: Old.}\njudge: openai:j",
            "b/mid.yaml": "extends: ../top.yaml\ngraders: [{type: length, max: 5}]",
            "a/suite.yaml": "extends: ../b/mid.yaml\ngraders: [{type: regex, value: x}]\n"
            "params: {top_p: null, max_tokens: 9}\ngate: {max_regression_rate: 0.1}\n"
            "variants: {new: New.}\njudge: null",
        }
    )
    suite = wb.load("a")
    assert (suite.name, list(suite.variants), suite.judge) == ("a", ["new"], None)
    assert [grader.type for grader in suite.graders] == ["json_valid", "length", "regex"]
    assert suite.variants["new"].params == {"seed": 1, "max_tokens": 9}
    assert (suite.gate.min_pass_rate, suite.gate.max_regression_rate) == (0.5, 0.1)
    in_python = wb.Suite(extends="b/mid.yaml", graders=[lambda output: True])
    assert [grader.type for grader in in_python.graders] == ["json_valid", "length", "python"]
    assert in_python.variants["old"].system == "Old."


def test_the_paths_of_a_base_stay_relative_to_it():
    base = """
model: code.py:model
judge: {id: code.py:model}
cases: ["c*.csv"]
ratings: ratings.csv
params: {schema: {file: s.json}}
graders:
  - code.py:check
  - {type: group, graders: [{type: custom, fn: code.py:check}]}
  - {type: json_schema, schema: {file: s.json}}
  - {type: judge, criteria: "Is it so? {{> t.md }}"}
  - {type: judge, criteria: {file: t.md}}
  - {type: contains, value: code.py:check}
  - {type: json_equals, value: {file: t.md}}
variants:
  file: t.md
  config: "Bare. {{> t.md }}"
  turns:
    messages: [{user: {file: t.md}, assistant: "{{> t.md }}"}]
    simulate: {goal: {file: t.md}}
  tools: {tools: [{file: tools/all.yaml}]}
  app: {app: code.py:app, watch: [t.md], config: {file: t.md}}
"""
    write(
        {
            "shared/base.yaml": base,
            "shared/code.py": CODE,
            "shared/cases.csv": "input\nq\n",
            "shared/s.json": '{"type": "object"}',
            "shared/t.md": "Text.\n",
            "shared/tools/all.yaml": "- {name: f, description: {file: ../t.md}, "
            "parameters: {file: ../s.json}, run: ../code.py:look_up}",
            "x/a/suite.yaml": "extends: ../../shared/base.yaml",
        }
    )
    suite = wb.load("x/a")
    variants = suite.variants
    assert (variants["file"].system, variants["config"].system) == ("Text.", "Bare. Text.")
    assert variants["file"].params == {"schema": {"type": "object"}}
    assert [turn.content for turn in variants["turns"].messages] == ["Text.", "Text."]
    assert variants["turns"].simulate.goal == "Text."
    assert variants["tools"].params["tools"] == [
        {"name": "f", "description": "Text.", "parameters": {"type": "object"}}
    ]
    assert variants["app"].config == {"file": "t.md"}
    assert suite.ratings.resolve() == Path("shared/ratings.csv").resolve()
    specs = [grader.spec() for grader in suite.graders]
    assert [spec["criteria"] for spec in specs[3:5]] == ["Is it so? Text.", "Text."]
    assert [spec["value"] for spec in specs[5:]] == ["code.py:check", {"file": "t.md"}]


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("\ngraders: [exact,\n  exakt]", r"base.yaml, line 3, graders\[1\].*unknown grader"),
        ("\nmodle: x", "base.yaml, line 2, modle: unknown key"),
        ("gate:\n  min_pass_rate: 7", "base.yaml, line 2, gate.min_pass_rate"),
        ("params:\n  schema: {file: no.json}", "base.yaml, line 2, params.schema: .*not exist"),
        ("\nextends: a/suite.yaml", "base.yaml, line 2, extends: .*circle"),
        ("extends: lost.yaml", "base.yaml, line 1, extends: .*lost.yaml does not exist"),
        ("extends: [x.yaml]", "base.yaml, line 1, extends: expected one file"),
        ("- x", "suite.yaml, line 1, extends: .*holds no"),
    ],
)
def test_a_mistake_in_a_base_is_named_with_its_place(base, message):
    own = "extends: ../base.yaml\ngraders: [exact]\ngate: {min_gain: 0}\nvariants: [One.]\n"
    write({"base.yaml": base, "a/suite.yaml": own + HEAD})
    with pytest.raises(wb.InputError, match=message):
        wb.load("a")


def test_includes_nest_and_drop_one_last_line_break():
    write({"s/one.md": "\ufeffOne {{>in/two.md}}!\r\n\r\n", "s/in/two.md": "two\n"})
    suite = suite_with("A\n{{> ../s/one.md }}\nB {{ input }}\n")
    [turn] = suite.render("p", input="{{> ../s/one.md }}")
    assert turn["content"] == "A\nOne two!\n\nB {{> ../s/one.md }}"
    assert pickle.loads(pickle.dumps(suite.variants["p"])) == suite.variants["p"]
    with pytest.raises(ReadBySuite):
        check_output(suite, Path("s/in/two.md"))


def test_jinja_includes():
    write({"a/f.j2": "<{{ input }}>\n"})
    hidden = "{# {% include 'no' %} #}{% raw %}{% include 'no' %}{% endraw %}"
    suite = suite_with("A\n{%- include 'f.j2' -%}\n B" + hidden, "template: jinja\n")
    assert suite.render("p", input="x")[0]["content"] == "A<x>B{% include 'no' %}"
    with pytest.raises(wb.InputError, match=r"p.txt, line 2: an include takes one fixed path"):
        suite_with("\n{% include input %}", "template: jinja\n")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lost.md", "p.txt, line 2: .*lost.md does not exist"),
        ("loop.md", "loop.md, line 1: .*circle: a/p.txt → a/loop.md → a/p.txt"),
        ("../../out.md", "p.txt, line 2: .*outside the repository"),
        ("out-link.md", "outside the repository"),
        ("/out.md", "cannot use the absolute path /out.md"),
        ("../.env", "is hidden"),
        ("env-link.md", "is hidden"),
        ("../.git/config", "is hidden"),
        ("..", "is not a file"),
        ("0.md", "may have 1,000 includes"),
        ("many.md", "includes add over"),
    ],
)
def test_bad_includes(name, message, monkeypatch):
    write({"out.md": "Private.", "repo/.env": "A=b"})
    monkeypatch.chdir("repo")
    git("init")
    write({f"a/{level}.md": f"{{{{> {level + 1}.md }}}}" * 9 for level in range(5)})
    write({"a/5.md": "", "a/loop.md": "{{> p.txt }}"})
    write({"a/big.md": "x" * 100_000, "a/many.md": "{{> big.md }}" * 60})
    Path("a/out-link.md").symlink_to("../../out.md")
    Path("a/env-link.md").symlink_to("../.env")
    with pytest.raises(wb.InputError, match=message):
        suite_with(f"One.\n{{{{> {name} }}}}")


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("Be brief.", "Be brief.\nRefuse it.", "shared/tone.md, line 3"),
        ("Acme", "Refuse", "shared/name.md, line 1"),
        ("Last.", "Last. Refuse.", "a/p.txt, line 3"),
    ],
)
def test_an_edit_is_gated_and_blamed_in_its_file(old, new, place, command):
    cases = [{"input": f"q{number}", "expected": "yes"} for number in range(3)]
    write(
        {
            "shared/base.yaml": json.dumps({"model": "code.py:model", "cases": cases}),
            "shared/code.py": CODE,
            "shared/tone.md": "You work for {{> name.md }} today.\nBe brief.\n",
            "shared/name.md": "Acme\n",
            "a/p.txt": "First.\n{{> ../shared/tone.md }}\nLast.\n",
            "a/suite.yaml": "extends: ../shared/base.yaml\nvariants: [p.txt]",
        }
    )
    commit()
    replace_in(place.partition(",")[0], old, new)
    result = command("blame", "a", "--against", "HEAD", "--json").json
    assert list(result["places"].values()) == [[place]] * 3
    assert f"” in {place})" in result["message"]


def test_a_commit_has_its_own_base(command):
    write(
        {
            "base.yaml": "model: code.py:model\nvariants: [Agree.]",
            "code.py": CODE,
            "a/suite.yaml": "extends: ../base.yaml\ncases: [{input: q, expected: 'yes'}]",
        }
    )
    commit()
    replace_in("base.yaml", "Agree.", "Refuse.")
    assert command("gate", "a", "--against", "HEAD").code == 1


def test_a_bases_classes_and_database_stay_relative_to_it(tmp_path, service):
    (tmp_path / "shared").mkdir()
    (tmp_path / "queries").mkdir()
    with closing(sqlite3.connect("shared/shop.db")) as shop:
        shop.executescript("CREATE TABLE items(price); INSERT INTO items VALUES (1), (2)")
    Path("shared/models.py").write_text(
        "import pydantic\n\nclass Query(pydantic.BaseModel):\n    sql: str\n"
    )
    base = {
        "model": service.model(),
        "params": {"schema": "models.py:Query"},
        "graders": [
            {"type": "json_schema", "value": "models.py:Query"},
            {"type": "sql", "database": "shop.db", "extract": 'SELECT[^"]*'},
        ],
    }
    Path("shared/base.yaml").write_text(json.dumps(base))
    suite = {
        "extends": "../shared/base.yaml",
        "variants": {"v1": {"system": "Write SQL."}},
        "cases": [{"input": "The dearest?", "expected": "SELECT max(price) FROM items"}],
    }
    Path("queries/suite.yaml").write_text(json.dumps(suite))
    service.answer = lambda call: '{"sql": "SELECT price FROM items WHERE price > 1"}'
    assert list(wb.run("queries").grades.status) == ["pass", "pass"]
    assert wb.load("queries").variant("v1").params["schema"]["required"] == ["sql"]


def test_an_include_in_the_wrong_form_is_pointed_out():
    with pytest.raises(wb.InputError, match=r"write \{\{> \.\./tone\.md \}\}"):
        suite_with("{{ ../tone.md }}")
    [warning] = suite_warnings(suite_with('{% include "tone.md" %}'))
    assert "as text" in warning
