"""From a table as it was published to a first grade that is right, with only the model changed."""

import csv
import gzip
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

import workbench as wb


def write(name, content):
    """Write a text as it is, and other data as JSON or JSONL. It gives the file's name."""
    if not isinstance(content, str):
        lines = content if name.endswith(".jsonl") else [content]
        content = "".join(json.dumps(line) + "\n" for line in lines)
    Path(name).write_text(content, encoding="utf-8")
    return name


@pytest.fixture
def start(command, service):
    """Runs init, and puts the loopback server in place of the model."""

    def run(table, *flags):
        result = command("init", table, "--out", "s", "--json", *flags)
        assert result.code == 0, result.err
        file = Path("s/suite.yaml")
        text = file.read_text("utf-8").replace("local", json.dumps(service.model()), 1)
        file.write_text(text, "utf-8")
        return result.json

    return run


def statuses(service, answer):
    """Run the new suite on this answer, and give the first letter of each cell's status."""
    service.answer = answer if callable(answer) else lambda call: answer
    return "".join(status[0] for status in wb.run("s", fresh=True).cells.status)


def asked(*answers, name="answer"):
    return [{"question": f"q{i}", name: answer} for i, answer in enumerate(answers)]


OPTIONS = ["red", "green", "blue", "black"]
ARC = {"text": OPTIONS, "label": list("ABCD")}
SQUAD = [
    {"id": i, "question": f"q{i}", "answers": [{"text": t, "start": 0}]}
    for i, t in enumerate(OPTIONS[:2])
]


@pytest.mark.parametrize(
    ("rows", "grader", "reply", "graded"),
    [
        (asked(*"ABCD"), "choice", "The best answer is B", "fpff"),
        (asked("valid", "invalid"), "label", "invalid", "fp"),
        (asked("yes", "no", ""), "label", "No.", "fpu"),
        (asked(0, 1, 1, name="label"), "label", "1", "fpp"),
        (asked(3, 13, 7), "number", "13", "fpf"),
        (asked("2 * 9 = 18\n#### 18", "#### 1,200"), "number", "18", "pf"),
        (asked({"a": 1, "b": 2}, {"a": 2}), "fields", '{"b": 2, "a": 1}', "pf"),
        (asked([1, 2], [1]), "json_equals", "[1]", "fp"),
        (asked(["colour", "color"], ["col"]), "exact", "Color.", "pf"),
        (asked("Paris", "Paris, Texas", name="Best Answer"), "exact", "**Paris**.", "pf"),
        (asked("007", "7"), "exact", "7", "fp"),
        ([r | {"choices": OPTIONS} for r in asked(0, 1, 3)], "choice", "B", "fpf"),
        ([r | {"options": OPTIONS} for r in asked(1, 2, 4)], "choice", "green", "fpf"),
        ([r | {"endings": OPTIONS} for r in asked("red", "green")], "choice", "B", "fp"),
        ([r | {"choices": ARC} for r in asked(*"AB", name="answerKey")], "choice", "B", "fp"),
        ([r | dict(zip("ABCD", OPTIONS, strict=True)) for r in asked(*"AB")], "choice", "B", "fp"),
        (
            [{"inputs": {"question": c}, "outputs": {"answer": c}} for c in OPTIONS],
            "exact",
            "red",
            "pfff",
        ),
        (
            [{"input": {"text": c}, "expectedOutput": c, "status": "ACTIVE"} for c in OPTIONS],
            "exact",
            "red",
            "pfff",
        ),
        ([{"input_question": c, "output_answer": c} for c in OPTIONS], "exact", "red", "pfff"),
        ([{"instruction": c, "input": "", "output": c} for c in OPTIONS], "exact", "red", "pfff"),
        ([{"title": "T", "paragraphs": [{"context": "red", "qas": SQUAD}]}], "exact", "red", "pf"),
    ],
)
def test_the_grader_fits_the_expected_values(start, service, rows, grader, reply, graded):
    started = start(write("t.jsonl", rows))
    assert started["grader"] == grader
    assert statuses(service, reply) == graded
    assert "expected" in started["columns"].values()
    assert started["why"]
    if grader == "choice" and len(rows[0]) > 2:
        assert "\n\nA. red\nB. green\nC. blue\nD. black\n" in service.calls[0].user
    if "paragraphs" in rows[0]:
        assert service.calls[0].user.startswith("Context: red\n\nQuestion: q")


SYSTEM = {"role": "system", "content": "Be {{ brief }}."}
USER = {"role": "user", "content": "Q?"}
ANSWER = {"role": "assistant", "content": "secret"}


@pytest.mark.parametrize(
    "row",
    [
        {"input": [SYSTEM, USER], "ideal": "secret"},
        {"messages": [SYSTEM, USER, ANSWER]},
        {"input": {"messages": [SYSTEM, USER]}, "expectedOutput": ANSWER},
        {
            "conversations": [
                {"from": t["role"], "value": t["content"]} for t in (SYSTEM, USER, ANSWER)
            ]
        },
        {"messages": json.dumps([SYSTEM, USER, ANSWER])},
    ],
)
def test_a_chat_is_sent_as_turns_without_its_answer(start, service, row):
    start(write("t.jsonl", [row]))
    assert statuses(service, "secret") == "p"
    assert service.calls[0].body["messages"] == [SYSTEM, USER]


def test_a_history_goes_between_the_examples_and_the_user_turn():
    variant = {"system": "S", "messages": [{"user": "e", "assistant": "f"}], "history": "h"}
    case = {"h": [SYSTEM, USER, ANSWER], "input": "now"}
    suite = wb.Suite(cases=[case], variants={"v": variant}, model="local")
    sent = [turn["content"] for turn in suite.render("v", **case)]
    assert sent == ["S", SYSTEM["content"], "e", "f", "Q?", "secret", "now"]
    assert suite.render("v", h=[USER])[-2:] == [{"role": "assistant", "content": "f"}, USER]
    with pytest.raises(wb.InputError, match=r"cases\[0\]: in h, turn 1 has the unknown role"):
        wb.Suite(
            cases=[{"h": [{"role": "usr", "content": ""}]}], variants={"v": variant}, model="local"
        )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "What is 2+2?,3,4,4,6,B\nAnd 3+3?,6,7,8,9,A\n", "line 1.*needs a header"),
        ("t.csv", "hi,spam\nyo,ham\nok,spam\n", "needs a header"),
        ("t.csv", "hi,spam\nyo,spam\ntext,ham\nok,ham\n", "needs a header"),
        ("t.csv", "q,__expected\n1+1,equals:2\n", "workbench import"),
        ("t.csv", "input,expected\n,(cm)\nheight,3\n", "line 2: this row has nothing under input"),
        ("t.csv", "input,expected\na,1\nb,#N/A\n", "line 3: expected is .* #N/A"),
        ("t.json", [{"a": asked(1), "b": asked(2)}], "under a and under b.*--rows"),
        ("t.jsonl.gz", "text", "not a whole gzip"),
        ("t.parquet", "text", "not a Parquet"),
    ],
)
def test_a_table_with_a_fault_gets_a_message_and_leaves_no_files(command, name, content, message):
    result = command("init", write(name, content), "--out", "s")
    assert result.code == 2
    assert not Path("s").exists()
    assert name in result.err
    assert re.search(message, result.err), result.err


def test_what_cannot_be_told_is_said_with_the_choices(command):
    write("t.csv", "question,old,new\nq,a,b\n")
    assert "Choose from: old, new" in command("init", "t.csv", "--out", "a").out
    assert wb.load("a").graders is None
    result = command("init", "t.csv", "--out", "b", "--expected", "New", "--grader", "contains")
    assert result.code == 0
    assert wb.load("b").cases[0].expected == "b"
    assert wb.load("b").graders[0].type == "contains"
    prose = "Well, it depends on the weather, the season and the time of day."
    assert "judge" in command("init", write("p.jsonl", asked(prose)), "--out", "c").out
    numbered = [row | {"choices": OPTIONS} for row in asked(1, 2)]
    assert "from 0 or from 1" in command("init", write("n.jsonl", numbered), "--out", "d").out


def test_packed_and_parquet_files_read_as_plain_ones_do(start, service):
    table = pd.DataFrame({"input": ["é", "b"], "n": [7, None], "tags": [["x"], []]})
    table.set_axis([5, 9]).to_parquet("t.parquet")
    lines = table.convert_dtypes().to_json(orient="records", lines=True)
    Path("t.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    for name in ("t.parquet", "t.jsonl.gz"):
        cases = wb.Suite(cases=name, variants=["{{ input }}"], model="local").cases
        assert [repr(dict(case.fields)) for case in cases] == [
            "{'input': 'é', 'n': 7, 'tags': ['x']}",
            "{'input': 'b', 'n': None, 'tags': []}",
        ]


def test_a_broken_row_is_named_and_never_paid_for(write_suite, service, command):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [
            ["input", "expected", "tags"],
            ["", "cm"],
            ["a", "a"],
            ["", "b"],
            ["", "x", "edge-case"],
        ]
        for number, row in enumerate(rows):
            sheet.write_row(number + 1, 2, row)
        sheet.write_formula(4, 2, "=NA()", None, "#N/A")
    suite = write_suite(cases="t.xlsx")
    cells = wb.run(suite).cells
    assert list(cells.status) == ["error", "pass", "error", "fail"]
    assert len(service.calls) == 2
    assert "line 3, sheet Sheet1: this row has nothing" in cells.reason[0]
    assert "line 5, sheet Sheet1: input is the spreadsheet error #N/A" in cells.reason[2]
    assert "broken-row" in command("lint", suite).out


@pytest.mark.parametrize(
    ("file", "grader", "always"),
    [
        ("bbh/date_understanding.jsonl", "choice", "(B)"),
        ("bbh/formal_fallacies.jsonl", "label", "invalid"),
        ("bbh/word_sorting.jsonl", "exact", "syndrome therefrom"),
        ("gsm8k/solutions.jsonl", "number", "18"),
        ("banking77/test.csv", "label", "virtual_card_not_working"),
    ],
)
@pytest.mark.slow
def test_public_data(data, start, service, file, grader, always):
    started = start(data / file)
    assert started["grader"] == grader
    assert started["warnings"] == []
    right = {case.input: case.expected for case in wb.load("s").cases}
    assert set(statuses(service, lambda call: f"The answer is {right[call.user]}.")) == {"p"}
    share = sum(case.expected == always for case in wb.load("s").cases)
    assert statuses(service, f"The best answer is {always}").count("p") == share


@pytest.mark.slow
def test_the_first_prompt_beats_chance_on_the_embedded_model(data, command):
    with (data / "banking77" / "test.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[:200:5]
    pd.DataFrame(rows).to_csv("five.csv", index=False)
    assert command("init", "five.csv").code == 0
    assert wb.run(".").summary.pass_rate_low["v1"] > 1 / 5


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("text,label,Priority,split\na,x,P1,train\nb,y,High,dev\n", "kept as other_priority"),
        ("question,A,B,C,answer\nq,x,y,z,A\nr,x,y,z,B\ns,x,y,z,A or C\n", "'A or C' at"),
        ("question,answer\nq,0.333333333333\nr,2\n", "`tolerance`"),
    ],
)
def test_init_goes_on_and_says_what_to_look_at(command, table, warning):
    Path("t.csv").write_text(table)
    assert warning in str(command("init", "t.csv", "--json").json["warnings"])


def test_a_conversation_beside_a_question_is_not_taken_for_its_history(command, data):
    made = command("init", data / "taubench" / "airline.jsonl", "--out", "air", "--json")
    assert made.json["columns"]["input"] == "input"
    assert "talk0" not in made.json["columns"]


SETS = [["card", "lost"], ["card"], ["fee", "lost"], []]


@pytest.mark.parametrize(
    ("rows", "reply", "graded", "other"),
    [
        (asked(*SETS), "card", "fpff", "label"),
        (asked(*SETS), "none", "fffp", "label"),
        (asked(*SETS[:3], name="expected"), "lost, card", "pff", "label"),
        (asked(["a1", "b1"], ["c1"], name="labels"), "a1", "ff", "label"),
        (asked([3, 17], [3], name="labels"), "3", "fp", "label"),
        (asked("card;lost", "card", "lost", name="category"), "card", "fpf", "label"),
        (asked(["A", "C"], ["B"]), "A", "ff", "choice"),
        (asked("A,C", "A", "B, D"), "C and A", "pff", "choice"),
        ([r | {"options": OPTIONS} for r in asked("AC", "A")], "A", "fp", "choice"),
        ([r | {"options": OPTIONS} for r in asked([0, 2], [1])], "A, C", "pf", "choice"),
        ([r | {"options": OPTIONS} for r in asked(OPTIONS[:2], ["red"])], "red", "fp", "choice"),
    ],
)
def test_several_labels_in_a_row_are_a_set(start, service, rows, reply, graded, other):
    started = start(write("t.jsonl", rows))
    assert started["grader"] == "set"
    assert statuses(service, reply) == graded
    assert f"--grader {other}" in started["warnings"][0]


def test_lists_of_accepted_answers_name_the_other_reading(start, service):
    table = write("t.jsonl", asked(["colour", "color"], ["grey", "gray"]))
    assert "--grader set" in start(table)["warnings"][0]
    shutil.rmtree("s")
    start(table, "--grader", "set")
    assert statuses(service, "color") == "ff"


def test_a_comma_inside_a_label_makes_no_set(start):
    rows = asked(*["Food, drink", "Travel", "Home, garden"] * 3, name="category")
    assert start(write("t.jsonl", rows))["grader"] == "label"


def test_no_leftover_column_is_taken_as_expected(start):
    started = start(write("t.csv", "ticket,reply\nMy card is lost,We have blocked it for you\n"))
    assert started["columns"] == {"ticket": "input", "reply": "recorded"}
    assert started["grader"] is None
    assert "--expected reply" in started["warnings"][0]
    shutil.rmtree("s")
    tools = [{"name": "find", "description": "Finds an order by its number.", "parameters": {}}]
    started = start(write("t.jsonl", [{"request": "Find 7", "functions": tools}]))
    assert started["columns"] == {"request": "input"}
    assert started["grader"] is None


def test_a_column_named_output_can_be_either(start):
    table = write("t.csv", "input,output\nq,a\n")
    assert "--recorded output" in start(table)["warnings"][0]
    shutil.rmtree("s")
    assert start(table, "--recorded", "output")["columns"]["output"] == "recorded"


def test_turns_are_a_conversation_with_an_answer_for_each(start, service):
    rows = [
        {"category": "math", "turns": ["2 + 2?", "And doubled?"], "reference": ["4", "8"]},
        {"category": "math", "turns": ["1 + 3?", "Less one?"], "reference": ["4", "3"]},
        {"category": "math", "turns": ["9 - 1?", "Again?"], "reference": ["", "8"]},
        {"category": "writing", "turns": ["A poem.", "Shorter."]},
    ]
    started = start(write("t.jsonl", rows))
    assert started["columns"]["turns"] == "turns"
    assert started["grader"] == "number"
    assert statuses(service, lambda call: "4" if len(call.messages) == 2 else "8") == "pfpu"
    sent = [[turn["content"] for turn in call.messages[1:]] for call in service.calls]
    assert ["2 + 2?", "4", "And doubled?"] in sent
    shutil.rmtree("s")
    assert start("t.jsonl", "--grader", "judge")["grader"] == "judge"


def test_turns_with_one_answer_grade_the_last_reply(start, service):
    start(write("t.jsonl", [{"turns": ["I am in Oslo.", "Where am I?"], "answer": "Oslo"}]))
    assert statuses(service, lambda call: "Oslo" if len(call.messages) > 2 else "Nice.") == "p"


def test_turns_that_stand_on_the_lines_of_one_cell(start):
    table = write("t.csv", 'turns,answer\n"I am in Oslo.\nWhere am I?",Oslo\n')
    assert start(table)["columns"]["turns"] == "turns"


@pytest.mark.parametrize("spelling", ["['billing' 'bug']", '"{billing,bug}"'])
def test_lists_of_labels_as_numpy_and_postgres_write_them(spelling, start, service):
    rows = [
        f"a,{spelling}",
        f"b,{spelling.replace('bug', 'fee')}",
        f"c,{spelling.replace('billing', 'fee')}",
    ]
    assert start(write("t.csv", "\n".join(["text,labels", *rows])))["grader"] == "set"
    assert statuses(service, "billing, bug") == "pff"


def test_several_recorded_columns_are_compared_with_no_model(command):
    table = write("t.csv", "text,label,Old bot,new\na,yes,yes,no\nb,no,yes,no\n")
    started = command("init", table, "--recorded", "old_bot", "--recorded", "new", "--json").json
    assert started["files"] == ["suite.yaml", "suite.schema.json"]
    assert started["columns"]["Old bot"] == started["columns"]["new"] == "recorded"
    written = Path("suite.yaml").read_text("utf-8")
    assert "model" not in written
    assert "params" not in written
    run = wb.run(".")
    assert run.calls == 0
    assert run.suite.baseline == "Old bot"
    assert run.matrix.to_dict("list") == {"Old bot": ["pass", "fail"], "new": ["fail", "pass"]}


@pytest.mark.parametrize("paths", [["a.text"], ["a.text", "b.text"]])
def test_recorded_answers_may_be_inside_a_column(command, paths):
    row = {"question": "q", "answer": "4", "a": {"text": "4"}, "b": {"text": "5"}}
    flags = [f"--recorded={path}" for path in paths]
    assert command("init", write("t.jsonl", [row]), *flags).code == 0
    suite = wb.load(".")
    recorded = [name for name in suite.variants if name != "v1"]
    assert list(wb.run(suite.select(variants=recorded)).cells.output) == ["4", "5"][: len(paths)]


def test_a_column_that_is_named_twice_is_one_variant(command):
    table = write("t.csv", "question,answer,said\nq,4,4\n")
    assert command("init", table, "--recorded", "said", "--recorded", "Said").code == 0
    assert list(wb.load(".").variants) == ["recorded", "v1"]
