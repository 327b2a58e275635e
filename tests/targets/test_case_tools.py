"""Tools that come with each case."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agents import agent, calling
from workbench.suite.warnings import suite_warnings

SCHEMA = {"type": "object", "properties": {"type": {"type": "number"}}}
PLAIN = {"name": "f", "description": "Does f.", "parameters": SCHEMA}
NAMED = {"name": "f", "description": "Does f."}
FORMS = [
    [PLAIN],
    PLAIN,
    json.dumps([PLAIN]),
    [json.dumps(PLAIN)],
    [{"type": "function", "function": PLAIN}],
    [{"type": "function", **PLAIN}],
    [NAMED | {"input_schema": SCHEMA}],
    [NAMED | {"inputSchema": SCHEMA, "title": "F"}],
    [{"toolSpec": NAMED | {"inputSchema": {"json": SCHEMA}}}],
    [NAMED | {"parameters": {"type": "dict", "properties": {"type": {"type": "float"}}}}],
    [{"functionDeclarations": [NAMED | {"parameters": SCHEMA | {"type": "OBJECT"}}]}],
]
FIELD = {"field": "functions"}


def suite_of(service, cases, tools=FIELD, **keys):
    return wb.Suite(cases=cases, variants={"v1": {"tools": tools}}, model=service.model(), **keys)


def test_every_vendors_form_is_sent_alike(service):
    wb.run(suite_of(service, [{"input": n, "functions": form} for n, form in enumerate(FORMS)]))
    sent = [call.body["tools"] for call in service.calls]
    assert sent == [[{"type": "function", "function": PLAIN}]] * len(FORMS)


def test_each_case_is_sent_its_own_tools_and_graded_on_them(service):
    def call_the_first(call):
        if "tools" not in call.body:
            assert "tool_choice" not in call.body
            return "none"
        return calling(call.path, [(call.body["tools"][0]["function"]["name"], {})], 0)

    service.answer = call_the_first
    cases = [{"input": "q", "functions": [{"name": name}], "expected": [name]} for name in "ab"]
    cases.append({"input": "q", "functions": "", "expected": []})
    keys = {"graders": [{"type": "trajectory", "only": ["a", "b"], "forbid": ["c"]}]}
    keys["params"] = {"tool_choice": "auto"}
    suite = suite_of(service, cases, **keys)
    run = wb.run(suite)
    assert run.cells.status.tolist() == ["pass"] * 3
    assert run.calls == 3
    assert suite_warnings(suite) == ["trajectory names 'c', a tool that no variant here has."]
    assert [finding for finding in wb.lint(suite) if "duplicate" in finding.rule] == []
    cases[0]["functions"][0]["description"] = "New."
    assert wb.run(suite_of(service, cases, **keys)).calls == 1


def test_a_call_of_a_cases_tool_ends_a_loop_of_the_variants_own(service):
    service.answer = agent([("own", {})], [("f", {})])
    tools = [{"name": "own", "returns": "x"}, FIELD]
    run = wb.run(suite_of(service, [{"input": "q", "functions": [PLAIN]}], tools))
    assert [call["name"] for call in run.cells.tool_calls[0]] == ["own", "f"]
    assert run.calls == 2


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ("[{'name': 'f'}]", "is not JSON"),
        ([{"description": "x"}], "is not a tool"),
        ([7], "is not a tool"),
        ([PLAIN, PLAIN], "two tools are named 'f'"),
        ([NAMED | {"parameters": {"n": {"type": "int"}}}], "not a JSON Schema"),
        ([NAMED | {"run": "tools.py:f"}], "a case's tools cannot have"),
    ],
)
def test_a_bad_tool_is_located_before_any_call(write_suite, tools, message):
    rows = [{"input": "a", "functions": [PLAIN]}, {"input": "b", "functions": tools}]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    write_suite(cases="cases.jsonl", variants={"v1": {"tools": FIELD}})
    with pytest.raises(wb.InputError, match=f"cases.jsonl, line 2.*in functions.*{message}"):
        wb.load(".")


def test_a_field_that_no_case_has_is_an_error(service):
    with pytest.raises(wb.InputError, match=r"no case has the column 'functions'.*'function'"):
        suite_of(service, [{"input": "q", "function": [PLAIN]}])


def test_blame_names_a_change_of_the_field(service):
    service.answer = lambda call: call.body["tools"][0]["function"]["name"]
    cases = [{"input": "q", "old": [{"name": "a"}], "new": [{"name": "b"}], "expected": "a"}]
    variants = {name: {"tools": {"field": name}} for name in ("old", "new")}
    blame = wb.blame(wb.Suite(cases=cases, variants=variants, model=service.model()))
    assert "tools_field: new" in blame.message
