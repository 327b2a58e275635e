"""The `set` grader, and its figures by label."""

import json
import random

import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

import workbench as wb
from tests.support.grading import cells, predicted

LABELS = ["card", "lost", "fee", "card not working", "terms and conditions"]


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ("card", ["card"]),
        ("Lost, CARD.", ["lost", "card"]),
        ("Sure, card and lost", ["card", "lost"]),
        ('{"labels": ["card", "fee"], "why": "nothing is lost"}', ["card", "fee"]),
        ("- card\n- lost\n- fraud", ["card", "lost", "fraud"]),
        ("card, not lost", ["card"]),
        ("card not working, terms and conditions", ["card not working", "terms and conditions"]),
        ("No fee is named.\nLabels: card, lost", ["card", "lost"]),
        ("It speaks of a card.\nAnswer: none", []),
        ("[]", []),
        ('{"card": true, "lost": false}', ["card"]),
        ("card: yes\nlost: no\nfee: yes", ["card", "fee"]),
        ("Answer:\n1. card\n2. lost", ["card", "lost"]),
        ("card. It is not a fee or lost.", ["card"]),
        ("None of them.", []),
    ],
)
def test_the_labels_that_an_answer_names(said, named):
    assert predicted({"type": "set", "labels": LABELS}, said, expected=["card"]) == named


@pytest.mark.parametrize(
    "expected",
    [["card", "lost"], "card; lost", "[card, lost]", "lost,card", "['card' 'lost']", "{card,lost}"],
)
def test_one_label_of_two_fails(expected):
    graded = cells([{"said": s, "expected": expected} for s in ("card", "card, lost")], "set")
    assert list(graded.status) == ["fail", "pass"]
    assert graded.score[0] == pytest.approx(2 / 3)
    assert "misses 'lost'" in graded.reason[0]


@pytest.mark.parametrize("nothing", [[], "[]"])
def test_an_empty_list_expects_none(nothing):
    cases = [{"said": s, "expected": nothing} for s in ("none", "fee")]
    cases.append({"said": "fee", "expected": ["fee"]})
    graded = cells(cases, [{"type": "set", "optional": True}])
    assert list(graded.status) == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    "case",
    [
        {"expected": ["A", "C"]},
        {"expected": "AC"},
        {"expected": "A, C", "choices": ["red", "green", "blue"]},
        {"expected": ["red", "blue"], "choices": ["red", "green", "blue"]},
        {"expected": [0, 2], "choices": ["red", "green", "blue"]},
    ],
)
def test_several_options(case):
    right = ["A and C", "AC", "(C), (A)", "B is wrong. Answer: A, C", "A C"]
    wrong = ["A", "A, B, C", "ABC", "A, not C"]
    graded = cells([case | {"said": said} for said in (*right, *wrong)], "set")
    assert list(graded.status) == ["pass"] * len(right) + ["fail"] * len(wrong)


def test_figures_by_label_match_scikit_learn(command, write_suite):
    chance = random.Random(1)
    labels = ["card", "fee", "lost", "refund"]
    truth = [chance.sample(labels, chance.randint(0, 3)) for _ in range(80)]
    said = [chance.sample(labels, chance.randint(0, 3)) for _ in range(80)]
    cases = [
        {"expected": expected, "said": json.dumps(named)}
        for expected, named in zip(truth, said, strict=True)
    ]
    suite = write_suite(cases=cases, variants={"v": {"recorded": "said"}}, graders="set")
    run = wb.run(suite)
    binary = MultiLabelBinarizer(classes=labels).fit_transform
    theirs = precision_recall_fscore_support(binary(truth), binary(said))
    ours = run.by_class()
    for column, values in zip(("precision", "recall", "f1", "support"), theirs, strict=True):
        assert list(ours[column]) == pytest.approx(list(values))
    means = run.metrics.set_index("metric")["mean"]
    assert means["macro_f1"] == pytest.approx(theirs[2].mean())
    by_case = precision_recall_fscore_support(
        binary(truth), binary(said), average="samples", zero_division=1
    )
    assert means["recall"] == pytest.approx(by_case[1])
    assert "F1 by class" in run._repr_html_()
    assert wb.history(suite).run().by_class().equals(ours)
    printed = command("run", suite, "--json").json
    assert len(printed["by_class"]["v"]) == 4
    assert "confusion" not in printed
    with pytest.raises(wb.InputError, match="by_class"):
        run.confusion()


def test_where_none_is_expected_the_answer_must_say_so():
    answers = ["None apply.", "No labels.", "[]", "urgent", "I cannot help with that."]
    graded = cells(
        [{"said": s, "expected": []} for s in answers], [{"type": "set", "labels": LABELS}]
    )
    assert list(graded.status) == ["pass"] * 3 + ["fail"] * 2


def test_options_that_are_listed_in_words():
    cases = [{"said": "A, C", "expected": e, "choices": [*"wxyz"]} for e in ("A and C", "A, B & C")]
    assert list(cells(cases, "set").status) == ["pass", "fail"]


def test_the_terminal_shows_the_figures_by_label(write_suite, command):
    cases = [{"said": "card", "expected": ["card", "lost"]}]
    write_suite(cases=cases, variants={"v": {"recorded": "said"}}, graders="set", model=None)
    printed = " ".join(command("run", ".").out.split())
    assert "lost 0.00 (precision 0.00, recall 0.00 of 1)" in printed
