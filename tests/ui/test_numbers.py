"""The screen's figures say no more than is known."""

import pytest

import workbench as wb
from tests.support.widget_user import User

CASES = [{"id": i, "input": f"q{i}", "expected": "yes"} for i in range(20)]
PRICE = {"input": 1, "output": 1}


def test_a_column_that_has_hardly_run_gives_counts(write_suite, service):
    service.answer = lambda call: "yes"
    suite = wb.load(write_suite(cases=CASES, variants=["A.", "B."]))
    wb.run(suite.select(variants=["v1"]))
    wb.run(suite.select(cases=["0"]))
    user = User()
    heads = [(column["rate"], column["changed"]) for column in user.view("columns")]
    assert heads == [("100%", None), ("1 of 1", None)]
    assert "%" not in user.view("verdict")["sentence"]


def test_calls_with_no_answer_are_not_said_to_be_spent(write_suite, service):
    def answer(call):
        if call.user != "q0":
            service.closing.wait(5)
        return "yes"

    service.answer = answer
    write_suite(cases=CASES[:2], model=service.model(price=PRICE), params={"max_tokens": 10_000})
    user = User(timeout=0.5)
    user.act("run")
    assert user.view("header")["status"] == "$0.00011 spent, and up to $0.010 for unanswered calls"


def test_the_gates_button_has_about_its_price(write_suite, service):
    service.answer = lambda call: "no" if (call.system, call.user) == ("B.", "q3") else "yes"
    wb.run(write_suite(cases=CASES, variants=["A.", "B."]))
    user = User()
    said = int(user.view("verdict")["price"].split()[2])
    before = len(service.calls)
    user.gate()
    assert len(service.calls) - before == pytest.approx(said, abs=2)


def test_stored_answers_that_wait_for_a_judge_are_not_called_missing(write_suite, service):
    wb.run(write_suite(cases=CASES))
    write_suite(cases=CASES, judge=service.model(), graders=["judge"])
    assert User().view("verdict")["title"] == "The answers wait for the judge"
