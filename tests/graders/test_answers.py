"""An answer is read as a person would read it: labels, options, numbers, phrases and JSON."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.support.grading import cells, grade, predicted
from workbench.graders.numerals import numbers

LABELS = ["valid", "invalid", "card_not_working", "virtual_card_not_working", "reverted?", "C"]
LABELS += ["C++", "toxic", "1", "-1", "退款", "退款失败", "not spam", "spam", "👍"]


@pytest.mark.parametrize(
    ("said", "label"),
    [
        ("**Invalid**.", "invalid"),
        ("The argument is _valid_, yes: VALID", "valid"),
        ("valid or invalid", None),
        ("It is not valid", None),
        ("I don't think this is valid.", None),
        ("It's not related to spam", None),
        ("I don't see a fault, so: valid", "valid"),
        ("validity", None),
        ("Virtual card not working", "virtual_card_not_working"),
        ('{"label": "card_not_working"}', "card_not_working"),
        ("card\\_not\\_working", "card_not_working"),
        ("my_card_not_working", None),
        ("reverted", "reverted?"),
        ("It is C++.", "C++"),
        ("non-toxic", None),
        ("-1", "-1"),
        ("11 or 1.5", None),
        ("这是退款失败。", "退款失败"),
        ("Not spam!", "not spam"),
        ("👍", "👍"),
        ("", None),
    ],
)
def test_the_label_that_an_answer_names(said, label):
    assert predicted({"type": "label", "labels": LABELS}, said, expected="valid") == label


@pytest.mark.parametrize(
    ("said", "label"),
    [
        ("I have no idea.", None),
        ("Yes, there is no problem.", "yes"),
        ("No it is not.", "no"),
        ("The answer is no because it rains", "no"),
        ("No\nNothing says so.", "no"),
        ("Do you have any other details?", None),
        ("Other", "other"),
    ],
)
def test_a_small_word_of_a_sentence_is_no_label(said, label):
    grader = {"type": "label", "labels": ["yes", "no", "other"]}
    assert predicted(grader, said, expected="no") == label


def test_an_option_whose_text_is_a_letter():
    city = {"choices": ["Rome", "Paris"], "expected": "Paris", "said": "B"}
    language = {"choices": ["C", "C++", "Java"], "expected": "C"}
    cases = [city, *(language | {"said": said} for said in ("A", "A. C", "C"))]
    assert list(cells(cases, "choice").status) == ["pass", "pass", "pass", "fail"]


def test_labels_come_from_the_whole_suite_whatever_a_run_picks():
    cases = [
        {"said": "spam or ham", "expected": "spam", "tags": "a"},
        {"said": "ham", "expected": "ham", "split": "holdout"},
    ]
    suite = wb.Suite(cases=cases, variants={"v": {"recorded": "said"}}, graders="label")
    run = wb.run(suite, tags="a")
    regraded = run.regrade([{"type": "group", "graders": [{"type": "label", "negate": True}]}])
    assert run.cells.reason[0].startswith("no answer")
    assert [run.cells.status[0], regraded.cells.status[0]] == ["fail", "fail"]


def test_an_expected_value_that_is_no_label_is_bad_input():
    with pytest.raises(wb.InputError, match=r"'spma' is not among.*'spam'"):
        cells([{"said": "", "expected": "spma"}], [{"type": "label", "labels": ["spam", "ham"]}])


@pytest.mark.parametrize(
    ("said", "letter"),
    [
        ("The best answer is B", "B"),
        ("A good answer is (c).", "C"),
        ("I'd say it's a tough one, e.g. hard", None),
        ("A", "A"),
        ("The answer is A because it is", "A"),
        ("A is right", "A"),
        ("Answer: a", "A"),
        ("A or B", None),
        ("Not B", None),
        ("Option B is incorrect.", None),
        ("B is wrong; it is London.", "A"),
        ("**Paris**.", "B"),
        ("It must be vitamin C", "D"),
        ("D) Vitamin C", "D"),
        ("B, since London is in England", "B"),
        ("A) Paris", None),
        ("Paris, Texas", "C"),
        ("Paris or London", None),
        ("答案是B。", "B"),
        ("E", None),
    ],
)
def test_the_option_that_an_answer_names(said, letter):
    options = ["London", "Paris", "Paris, Texas", "Vitamin C"]
    assert predicted({"type": "choice"}, said, expected="B", choices=options) == letter


@pytest.mark.parametrize(
    "case",
    [
        {"expected": "(b)"},
        {"expected": "blue", "choices": ["red", "blue"]},
        {"expected": "B", "A": "red", "B": "blue"},
        {"expected": 2, "option 1": "red", "option 2": "blue"},
        {"expected": "2", "choices": {"text": ["red", "blue"], "label": ["1", "2"]}},
        {"expected": "blue", "input": "Which?\nA. red\nB. blue"},
        {"expected": "blue", "options": "['red', 'blue']"},
    ],
)
def test_options_in_any_layout(case):
    assert [cells([case | {"said": s}], "choice").status[0] for s in "AB"] == ["fail", "pass"]


def test_a_number_that_could_count_from_0_or_1_must_be_settled():
    case = {"said": "B", "expected": 1, "choices": ["x", "y", "z"]}
    with pytest.raises(wb.InputError, match="numbered_from"):
        cells([case], "choice")
    assert list(cells([case, case | {"expected": 0}], "choice").status) == ["pass", "fail"]
    assert cells([case], [{"type": "choice", "numbered_from": 1}]).status[0] == "fail"


@pytest.mark.parametrize(
    ("said", "read"),
    [
        (r"$4{,}200", "4200"),
        (r"-\$15", "-15"),
        ("–9", "-9"),
        ("pages 3–9", "9"),
        ("1/4", "0.25"),
        (r"$\boxed{-\dfrac{3}{4}}$", "-0.75"),
        (r"2\frac{1}{2}", "2.5"),
        ("2 1/2 cups", "2.5"),
        ("2½", "2.5"),
        (r"1\,000\,000", "1000000"),
        ("1 000 000", "1000000"),
        ("1\u202f200", "1200"),
        ("in 2020 100", "100"),
        ("1,00,000", "100000"),
        ("1.234,56 €", "1234.56"),
        ("3,5", "3.5"),
        ("1,2,3", "3"),
        (r"1.5 \times 10^{3}", "1500"),
        ("2×10⁻²", "0.02"),
        ("2^10", "1024"),
        ("12 cm²", "12"),
        ("12 m2", "12"),
        ("44 g of CO2", "44"),
        ("9.8 m/s2", "9.8"),
        ("negative 5", "-5"),
        ("$1.2M", "1200000"),
        (r"12\text{ m}^2", "12"),
        ("$1.5 million", "1500000"),
        ("**-7**", "-7"),
        ("１２", "12"),
        ("on 12/25/1937", "1937"),
    ],
)
def test_a_number_is_read_whole(said, read):
    assert str(numbers(said)[-1]) == read


@given(st.text("0123456789.,/^{}\\-e %½²\0frac", max_size=30))
def test_no_text_breaks_the_reading_of_numbers(text):
    assert all(number.value.is_finite() for number in numbers(text))


DATE = {"properties": {"day": {"type": "string", "format": "date"}}}


@pytest.mark.parametrize(
    ("grader", "expected", "passes", "fails"),
    [
        ("number", "18", "\\boxed{18} eggs in 1 day", "\\boxed{9}, half of 18"),
        ("number", "18", "#### 18\nConfidence: 95%", "#### 18\n#### 9"),
        ("number", "9 * 2 = <<9*2=18>>18\n#### 18", "It is $18.", "9"),
        ("number", r"so 2 + 2 is $\boxed{4}$", "4", "2"),
        ("number", 0.25, "25%", "25"),
        ("number", [3, 4], "4", "34"),
        (None, ["colour", "color"], "color", "col"),
        (None, '["colour", "color"]', "color", "col"),
        (None, {"a": 1, "b": 2}, '{"b":2,"a":1}', '{"a": 1}'),
        ({"type": "exact", "loose": True}, "Paris", 'The answer is **"paris"**.', "Paris, Texas"),
        ({"type": "exact", "loose": True}, "] ]", "] ]", "]"),
        ({"type": "similarity", "max_distance": 0}, "cat", "cat\n", "cut"),
        (
            {"type": "similarity", "method": "overlap"},
            "今天天气很好我们去公园",
            "今天天气很好他们去公园",
            "好",
        ),
        ({"type": "not_contains", "value": "can't"}, None, "I can", "I can’t"),
        ({"type": "not_contains", "value": "“fine”"}, None, "fine", '"ﬁ\u200bne"'),
        ({"type": "not_contains", "value": "’"}, None, "it's", "it’s"),
        ({"type": "contains", "value": "2"}, None, "２", "x²"),
        ({"type": "json_valid", "anywhere": True}, None, 'Hi {user}: {"a": 1}', "Hello {user}"),
        ({"type": "json_valid", "anywhere": True}, None, '[{"a": "}"}]', '{"a": {"b": 1}, "c": '),
        ({"type": "json_valid", "anywhere": True}, None, "[1] {}", '[{"a": 1}, {"b"'),
        (
            {"type": "json_schema", "value": DATE, "check_formats": True},
            None,
            '{"day": "2024-01-02"}',
            '{"day": "tomorrow"}',
        ),
        ("exact", "yes", "<think>maybe no</think>yes", "<think>yes</think>no"),
        ("exact", "yes", "maybe no\n</think>\n\nyes", "say <think>no</think>yes"),
        ("exact", "ok", "<think>a <think>b</think> maybe no</think>ok", "<think>a</think>no"),
        ("json_valid", None, '<THINKING>\n{\n</THINKING>\n{"a": "</think>"}', "<think>{}"),
        ({"type": "length", "value": 2}, None, "ab", "abc"),
    ],
)
def test_right_and_wrong_answers(grader, expected, passes, fails):
    graders = [grader] if grader else None
    graded = [grade(graders, said, expected=expected) for said in (passes, fails)]
    assert [cell.status for cell in graded] == ["pass", "fail"]


@pytest.mark.parametrize("method", ["edit", "overlap"])
def test_any_text_is_wholly_similar_to_itself(method):
    chance = random.Random(0)
    pieces = ["no", "yes", " ", "!", "天", "न्", "é", "n't", "\n", "👍🏽", "ไ"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 9))) + "." for _ in range(200)]
    graded = cells(
        [{"said": t, "expected": t} for t in texts], [{"type": "similarity", "method": method}]
    )
    assert set(graded.score) == {1}


def test_reasons_say_what_nearly_passed_and_what_was_not_checked():
    assert "only markup" in grade("exact", "**Paris**.", expected="Paris").reason
    assert "only letter case" in grade("exact", "paris", expected="Paris").reason
    assert "only" not in grade("exact", "Rome", expected="Paris").reason
    assert "check_formats" in grade([{"type": "json_schema", "value": DATE}], '{"day": "x"}').reason
    with pytest.raises(wb.InputError, match="'dat' cannot be checked"):
        grade([{"type": "json_schema", "value": {"format": "dat"}, "check_formats": True}], "1")


def test_thinking_is_kept_apart_on_every_path(write_suite, service, page):
    verdict = '<think>{"verdict": "fail"}</think>{"reason": "ok", "verdict": "pass"}'

    def answer(call):
        is_judge = "<output>" in call.user
        return verdict if is_judge else "<think>hm</think>a"

    service.answer = answer
    suite = write_suite(
        cases=[{"input": "q", "expected": "a"}], judge=service.model(), graders=["exact", "judge"]
    )
    for run in (wb.run(suite), wb.run(suite), wb.history(suite).run()):
        assert run.cells.loc[0, ["status", "output", "thinking"]].tolist() == ["pass", "a", "hm"]
    assert "hm" not in service.calls[-1].user
    page.set_content(run._repr_html_())
    page.locator("[data-case]").click()
    page.get_by_text("Thinking, not graded").click()
    assert "not graded\nhm" in page.locator("dialog").inner_text()


def test_an_optional_grader_leaves_cases_with_no_value_ungraded():
    cases = [{"said": "1", "expected": "1"}, {"said": "1", "expected": ""}]
    assert list(cells(cases, [{"type": "number", "optional": True}]).status) == ["pass", "ungraded"]


@pytest.mark.parametrize(
    ("grader", "expected", "rule"),
    [
        ("contains", ["refund", "refunded"], "lax-grader"),
        ("contains", ["A", "D"], "lax-grader"),
        ([{"type": "contains", "substring": True}], ["3", "7"], "lax-grader"),
        ("contains", ["3", "7"], None),
        ("similarity", ["order 12345", "order 12346"], "lax-grader"),
        ("exact", ["2 * 9 = 18\n#### 18"], "strict-grader"),
        (
            "contains",
            ["Well, it depends on the weather, the season and the time of day."],
            "strict-grader",
        ),
        ("contains", ["spam", "billing"], None),
        ("label", ["valid", "invalid"], None),
        ("number", ["2 * 9 = 18\n#### 18"], None),
    ],
)
def test_lint_warns_of_a_grader_that_cannot_be_right(grader, expected, rule):
    cases = [{"said": "", "expected": value} for value in expected]
    suite = wb.Suite(cases=cases, variants={"v": {"recorded": "said"}}, graders=grader)
    rules = [finding.rule for finding in wb.lint(suite) if finding.rule.endswith("-grader")]
    expected_rules = [rule] if rule else []
    assert rules == expected_rules


def rendered(text, syntax="plain", **fields):
    suite = wb.Suite(cases=[fields], variants={"v": {"user": text}}, model="local", template=syntax)
    return suite.render("v", **fields)[0]["content"]


@pytest.mark.parametrize(
    "name", ["Größe (cm)", "价格（元）", "नाम", "2024", "Q1: why?", "it's $/kg", "#"]
)
def test_any_column_can_be_named_in_a_template(name):
    assert rendered(f"<{{{{ {name} }}}}>", **{name: "7"}) == "<7>"
    if name != "#":
        with pytest.raises(wb.InputError, match="no case has"):
            rendered(f"{{{{ {name} }}}}", input="q")


@pytest.mark.parametrize(
    "text", ['{{"a": 1}}', "{{ 'a': 1 }}", r"x^{{2}} \d{2}", "{{a: 1}}", "{{}}"]
)
def test_code_in_braces_stays_literal(text):
    assert rendered(text, input="q") == text


def test_jinja_prints_data_as_plain_templates_do():
    fields = {"m": {"é": [True, None]}, "Größe (cm)": "7"}
    text = rendered(
        "{{ m }} {{ '' ~ m }} {{ m['é'][0] }} {{ case['Größe (cm)'] }}", "jinja", **fields
    )
    assert text == '{"é": [true, null]} {"é": [true, null]} true 7'


def test_options_that_have_no_effect_are_pointed_out(command, write_suite):
    Path("app.py").write_text("def reply(messages):\n    return 'a'")
    graders = [{"type": "similarity", "max_distance": 1, "threshold": 0.5}]
    suite = write_suite(model="app.py:reply", params={"max_tokens": 5}, graders=graders)
    warnings = command("run", suite, "--batch").err
    assert all(part in warnings for part in ("`threshold` has no", "max_tokens", "no batch API"))
    assert [finding.rule for finding in wb.lint(suite)].count("unused-option") == 2


@pytest.mark.parametrize("of", [{}, {"turn": 1}, {"of": "transcript"}])
@pytest.mark.parametrize(
    "more",
    [
        {"system": "Help."},
        {"tools": [{"name": "cancel", "returns": "done"}]},
        {"app": "shop.py:answer"},
    ],
)
def test_a_judge_sees_the_earlier_turns_that_the_model_saw(write_suite, service, more, of):
    Path("shop.py").write_text("def answer(messages):\n    return 'Done.'\n")
    service.answer = lambda call: '{"reason": "ok", "verdict": "pass"}'
    talk = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Cancel it?"}]
    write_suite(
        cases=[{"input": "yes please", "talk": talk}],
        variants={"v1": {"history": "talk", **more}},
        judge=service.model(),
        graders=[{"type": "judge", "criteria": "It does what was asked.", **of}],
    )
    wb.run(".")
    assert "user: Hi\nassistant: Cancel it?\nuser: yes please" in service.calls[-1].user
