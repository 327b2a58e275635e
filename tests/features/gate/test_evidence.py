"""Exit 0 means "we looked, and it is no worse"."""

import json
import random
import sqlite3
import time
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest

import workbench as wb
from tests.support.service import failure
from tests.support.suites import DOLLAR_A_CALL, TWO, echo_cases, recorded_suite
from workbench.core.errors import StoreError
from workbench.store import Runs, renewals


def change_at_random(keys, dice, service):
    """Changes the suite's keys in place, and returns the gate's options."""
    options = {}
    for kind in dice.sample(["ids", "columns", "graders", "code", "own", "blanks", "retire"], 2):
        for case in dice.sample(keys["cases"], dice.choice([5, 9, 10, 10])):
            changes = {
                "ids": {"id": f"new-{case['id']}"},
                "columns": {"note": "added"},
                "own": {"graders": [{"type": "length", "max": 9}], "threshold": 0.1},
                "blanks": {"expected": ""},
                "retire": {"retired": case is not keys["cases"][0]},
            }
            case.update(changes.get(kind, {}))
        if kind == "graders":
            keys["graders"] = dice.choice([[], [{"type": "length", "max": 9}], None])
        if kind == "code":
            Path("checks.py").write_text("def same(output, expected):\n    return True\n")
    if dice.random() < 0.25:
        service.answer = lambda call: failure(500) if call.user < "q8" else "x"
    if dice.random() < 0.25:
        options = {"max_cost": dice.choice([0, 3, 12]), "fresh": dice.random() < 0.5}
    return options | dice.choice([{}, {"strict": True}, {"max_regression_rate": 1}])


def as_flags(options):
    flags = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            flags.append(flag)
        elif value is not False:
            flags.append(f"{flag}={value}")
    return flags


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_a_candidate_that_fails_everything_never_passes(write_suite, service, command, seed):
    dice = random.Random(seed)
    Path("checks.py").write_text("def same(output, expected):\n    return output == expected\n")
    keys = {
        "model": service.model(price=DOLLAR_A_CALL),
        "cases": echo_cases(10),
        "graders": dice.choice([None, [{"type": "python", "value": "checks.py:same"}]]),
    }
    service.answer = lambda call: (
        "x" if call.system == "Broken." or call.user == "q9" else call.user
    )
    wb.accept_baseline(write_suite(**keys), repeats=1)
    options = change_at_random(keys, dice, service) | {"retries": 0}
    suite = write_suite(**keys, variants={"v1": "Broken."})
    flags = as_flags(options)
    assert command("gate", suite, "--accepted", *flags).code != 0
    with pytest.raises((AssertionError, wb.InputError)):
        wb.assert_gate(suite, accepted=True, **options)
    if seed % 10 == 0:
        assert command("report", suite, "--gate", *flags).code != 0


def test_too_few_accepted_cases_are_left_to_compare(write_suite, service, command):
    cases = echo_cases(10)
    wb.accept_baseline(write_suite(cases=cases))
    suite = write_suite(cases=cases[:4])
    result = command("gate", suite, "--accepted", "--junit", "j.xml", "--markdown", "s.md")
    assert result.code == 3
    for text in (result.out, Path("j.xml").read_text(), Path("s.md").read_text()):
        assert "Only 4 of the 10 cases that passed when the baseline was accepted" in text
        assert "No case drifted" not in text


@pytest.mark.parametrize(("graded", "verdict"), [(1, "inconclusive"), (60, "pass")])
def test_ungraded_cases_are_counted(write_suite, graded, verdict):
    cases = [{"input": f"q{i}", "max_length": 9 if i < graded else None} for i in range(100)]
    gate = wb.gate(write_suite(cases=cases), min_pass_rate=0.95)
    assert gate.verdict == verdict
    assert gate.compared == graded
    assert gate.ungraded == 100 - graded
    assert f"based on {graded} of 100 cases ({100 - graded} ungraded)" in gate._repr_html_()


def test_one_accepted_case_that_lost_its_grader_is_enough(write_suite):
    cases = echo_cases(10)
    wb.accept_baseline(write_suite(cases=cases))
    gate = wb.gate(write_suite(cases=[cases[0] | {"expected": ""}, *cases[1:]]), accepted=True)
    assert gate.verdict == "inconclusive"
    assert "no grader applies now: c0" in gate.reasons[0]


CHECKS = """import rules
from words import STOP
LIMIT = 9
BANNED = []
BANNED.append("z")
def short(text):
    return len(text) < LIMIT and text not in BANNED + STOP
def ok(output):
    return short(output) and rules.fine(output)
def other(output):
    return 1
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "verdict"),
    [
        ("checks.py", "short(output) and rules.fine(output)", "True", "inconclusive"),
        ("checks.py", "len(text) <", "len(text) <=", "inconclusive"),
        ("checks.py", "LIMIT = 9", "LIMIT = 99", "inconclusive"),
        ("checks.py", '"z"', '"y"', "inconclusive"),
        ("rules.py", "bool(text)", "True", "inconclusive"),
        ("words.py", "STOP = []", "STOP = ['w']", "inconclusive"),
        ("words.py", "MORE = 1", "MORE = 2", "pass"),
        ("checks.py", "return 1", "return 0", "pass"),
        ("checks.py", "def ok(output):", '\n# a note\ndef ok( output ):\n    "Says."', "pass"),
    ],
)
def test_a_graders_code_is_watched(write_suite, file, old, new, verdict):
    Path("checks.py").write_text(CHECKS)
    Path("rules.py").write_text("def fine(text):\n    return bool(text)\n")
    Path("words.py").write_text("STOP = []\nMORE = 1\n")
    suite = write_suite(
        graders=[{"type": "group", "graders": [{"type": "python", "value": "checks.py:ok"}]}]
    )
    wb.accept_baseline(suite)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    gate = wb.gate(suite, accepted=True)
    assert gate.verdict == verdict
    assert ("the code of checks.py:ok" in str(gate.warnings)) == (verdict != "pass")


def test_a_function_given_in_python_and_a_judges_model_are_watched():
    def suite(grader, judge=lambda messages: '{"reason": "", "verdict": "pass"}'):
        graders = [grader, {"type": "judge", "criteria": "Good."}]
        return wb.Suite(cases=["a"], variants={"v": lambda m: "a"}, graders=graders, judge=judge)

    def strict(output):
        return output == "a"

    first = strict
    wb.accept_baseline(suite(first))

    def strict(output):
        return True

    assert wb.gate(suite(first), accepted=True).verdict == "pass"
    assert "the code of strict" in wb.gate(suite(strict), accepted=True).warnings[0]
    other = suite(first, lambda messages: '{"reason": "Any.", "verdict": "pass"}')
    assert "the model of judge" in wb.gate(other, accepted=True).warnings[0]


@pytest.fixture
def stopped_fresh_gate(write_suite, service, command):
    """The model now breaks the last of 20 cases, and a fresh gate has got through half of them."""
    suite = write_suite(cases=echo_cases(20), model=service.model(price=DOLLAR_A_CALL))
    wb.accept_baseline(suite)
    service.answer = lambda call: "x" if call.user == "q19" else call.user
    service.calls.clear()
    flags = "--accepted", "--fresh", "--concurrency", 1
    assert command("gate", suite, *flags, "--max-cost", 10).code == 3
    assert len(service.calls) == 10
    return suite


@pytest.mark.parametrize("fresh", [False, True])
def test_a_stopped_fresh_run_resumes(stopped_fresh_gate, fresh):
    assert wb.estimate(stopped_fresh_gate, fresh=fresh).calls == 10
    gate = wb.gate(stopped_fresh_gate, accepted=True, fresh=fresh)
    assert gate.drifted == ["c19"]
    assert gate.calls == 10 + 10
    assert ("continues the fresh run" in str(gate.warnings)) == fresh
    assert wb.gate(stopped_fresh_gate, accepted=True).calls == 0
    assert wb.run(stopped_fresh_gate, fresh=True).calls == 20


def test_a_stopped_fresh_run_starts_anew_the_next_day(stopped_fresh_gate, monkeypatch):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + renewals.HOURS * 3600 + 1)
    assert wb.run(stopped_fresh_gate, fresh=True).calls == 20


def test_an_old_reply_does_not_stand_in_for_an_error_of_a_fresh_run(write_suite, service):
    suite = write_suite()
    wb.run(suite)
    service.answer = lambda call: failure(500) if call.user == "b" else call.user
    for fresh in (True, False, False):
        assert list(wb.run(suite, fresh=fresh, retries=0).cells.status) == ["pass", "error"]
    service.answer = lambda call: call.user
    assert wb.run(suite, fresh=True).calls == 2


def test_a_fresh_run_that_got_nothing_hides_nothing(write_suite, service):
    suite = write_suite()
    wb.run(suite)
    service.answer = lambda call: failure(500)
    assert not wb.run(suite, fresh=True, retries=0).complete
    assert wb.run(suite).cached == 2


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("format_1", [True, False])
def test_a_rating_overrides_only_the_judges_that_it_was_about(named, format_1):
    def suite(*criteria):
        graders = [{"type": "judge", "criteria": c, "name": c if named else None} for c in criteria]
        return wb.Suite(
            cases=[{"input": "q", "said": "Call 555 0100."}],
            variants={"v": {"recorded": "said"}},
            graders=graders,
            judge=lambda messages: '{"reason": "No.", "verdict": "fail"}',
        )

    review = wb.Review(wb.run(suite("helpful")), rater="first")
    review.rate(review.queue.item[0], "pass")
    if format_1:
        with sqlite3.connect(".workbench/store.sqlite") as store:
            store.execute("UPDATE ratings SET judges = NULL")
        store.close()
    assert wb.gate(suite("helpful", "no_pii"), min_pass_rate=1).verdict == "blocked"
    gate = wb.gate(suite("helpful"), min_pass_rate=1)
    assert gate.verdict == "pass"
    assert gate.decided_by_people == 1
    assert "People's ratings decided 1 cell." in repr(gate)


@pytest.mark.slow
def test_errors_on_holdout_cases_alone_fail_a_report(write_suite, service, command):
    service.answer = lambda call: failure(500) if call.user == "q0" else call.user
    cases = echo_cases(1, split="holdout") + echo_cases(3)[1:]
    result = command("report", write_suite(cases=cases, variants=TWO), "--retries", 0, "--json")
    assert result.code == 3
    assert result.json["verdict"] == "inconclusive"
    assert result.json["complete"] is False


@pytest.mark.parametrize("flags", [[], ["--show-holdout"]])
def test_a_store_that_fills_up_while_the_run_is_recorded(write_suite, command, monkeypatch, flags):
    def full(*_):
        raise StoreError("the store is full.")

    monkeypatch.setattr(Runs, "add", full)
    result = command("gate", write_suite(variants=TWO), "--json", *flags)
    assert result.code == 3
    assert result.json["reasons"][0] == "It ended early: the store is full."


def test_a_prompt_worsened_in_place_shows_both_rates_and_its_edit(write_suite, service, command):
    def answer(call):
        is_wrong = call.user == "q0" or ("terse" in call.system and call.user < "q5")
        return "x" if is_wrong else call.user

    service.answer = answer
    wb.accept_baseline(write_suite(cases=echo_cases(10), variants={"v1": "Repeat it.\nBe kind."}))
    suite = write_suite(
        cases=echo_cases(10), variants={"v1": "Repeat it.\nBe terse.\nBe kind.\nThanks."}
    )
    flags = "--accepted", "--blame", "--markdown", "s.md", "--store", "ci"
    assert command("gate", suite, *flags).code == 1
    summary = Path("s.md").read_text()
    rows = [line.split(" | ")[:2] for line in summary.splitlines() if line.startswith("| v1")]
    assert [("accepted" in name, rate) for name, rate in rows] == [(True, "90%"), (False, "50%")]
    assert "(baseline)" not in summary
    assert "c1 is broken by edit 1" in summary
    assert "Be terse." in summary


@pytest.mark.parametrize("prompt", ["Repeat it.", "Repeat it.\nThanks."])
def test_no_edit_is_blamed_for_what_the_model_did(write_suite, service, prompt):
    wb.accept_baseline(write_suite(variants={"v1": "Repeat it."}))
    service.answer = lambda call: "a"
    gate = wb.gate(write_suite(variants={"v1": prompt}), accepted=True, blame=True, fresh=True)
    assert gate.drifted == ["b"]
    assert "no edit is to blame" in gate.blame[0]


def test_accepting_says_what_is_given_up(write_suite, service, command):
    cases = echo_cases(1, split="holdout") + echo_cases(10)[1:]
    with warnings.catch_warnings(action="error"):
        wb.accept_baseline(write_suite(cases=cases))
    service.answer = lambda call: "x" if call.user < "q3" else call.user
    said = command("baseline", "accept", "suite.yaml", "--fresh").out
    assert "10 of 10 cases always passed. In this one, 7 of 10 do." in said
    assert "a failure in 3 cases, among them c1, c2." in said
    service.answer = lambda call: "x"
    with pytest.warns(UserWarning, match="7 cases|guards no case") as caught:
        wb.accept_baseline("suite.yaml", fresh=True)
    assert len(caught) == 2
    service.answer = lambda call: call.user
    assert wb.gate("suite.yaml", accepted=True, fresh=True).verdict == "inconclusive"


def test_a_full_holdout_has_no_room_to_gain():
    assert wb.gate(recorded_suite({2: {"split": "holdout"}}, v1="pfp", v2="ppp")).warnings == []


def test_the_gate_stops_once_it_is_decided():
    def model(messages):
        return "x" if messages[0]["content"] == "New." else messages[1]["content"]

    cases = echo_cases(1000)
    cases[-1]["priority"] = "high"
    suite = wb.Suite(cases=cases, variants=TWO, model=model)
    estimate = wb.estimate(suite)
    gate = wb.gate(suite)
    assert gate.verdict == "blocked"
    assert len(gate.regressed) == 10
    assert len(gate.unconfirmed) == 990
    assert estimate.calls == 2000
    assert estimate.gate_calls == 2220
    assert gate.calls == 2220
    assert "c999" in gate.regressed
    assert gate.complete is True
    tests = ElementTree.fromstring(gate.to_junit()).find("testsuite")
    assert [tests.get(kind) for kind in ("failures", "errors", "skipped")] == ["11", "0", "990"]
    assert json.dumps(gate.to_dict())


def flaky_model(spoilt, seed):
    """A model that fails 3% of its calls, and `spoilt` more under the prompt "New."."""
    dice = random.Random(seed)

    def answer(call):
        chance_of_failing = 0.03
        if call.system == "New.":
            chance_of_failing += spoilt
        return "x" if dice.random() < chance_of_failing else call.user

    return answer


def test_further_rounds_are_stored_like_any_sample(write_suite, service):
    service.answer = flaky_model(0.06, 2)
    gate = wb.gate(write_suite(cases=echo_cases(60), variants=TWO), concurrency=1)
    assert gate.rounds > 1
    wb.Store("suite.yaml").prune(0)
    again = wb.gate("suite.yaml")
    assert again.calls == 0
    assert again.reasons == gate.reasons


def test_a_round_that_is_cut_short_is_no_pass(write_suite, service):
    service.answer = flaky_model(0.06, 2)
    suite = write_suite(
        cases=echo_cases(60), variants=TWO, model=service.model(price=DOLLAR_A_CALL)
    )
    gate = wb.gate(suite, concurrency=1, max_cost=400)
    assert gate.verdict == "inconclusive"
    assert "another round could not be finished" in gate.reasons[0]


@pytest.mark.filterwarnings("ignore:.*passed most samples")
def test_a_broad_drop_from_the_accepted_baseline(write_suite, service):
    service.answer = flaky_model(0.2, 0)
    wb.accept_baseline(write_suite(cases=echo_cases(60), variants={"v1": "Old."}), concurrency=1)
    suite = write_suite(cases=echo_cases(60), variants={"v1": "New."})
    gate = wb.gate(suite, accepted=True, concurrency=1)
    assert gate.verdict == "blocked"
    assert gate.drifted == []
    assert "worse overall than when the baseline was accepted" in gate.reasons[0]


def test_tolerated_regressions_on_a_steady_model_take_no_further_round(write_suite, service):
    service.answer = lambda call: "x" if call.system == "New." and call.user < "q2" else call.user
    gate = wb.gate(write_suite(cases=echo_cases(10), variants=TWO), max_regression_rate=0.5)
    assert gate.verdict == "pass"
    assert gate.rounds == 1


def test_a_pass_says_what_it_could_have_missed():
    few, many = (wb.gate(recorded_suite(v1="p" * n, v2="p" * n)) for n in (10, 300))
    # With no failure in n cases, the exact one-sided 95% bound is 1 - 0.05 ** (1 / n).
    assert few.could_have_missed == pytest.approx(0.259, rel=0.1)
    assert many.could_have_missed == pytest.approx(0.00994, rel=0.1)
    assert "cannot rule out a drop of up to 27.1 points" in few.reasons[-1]


def test_blame_against_the_accepted_prompt_traces_just_the_drifted(write_suite, service):
    def answer(call):
        return "no" if "Hurry" in call.system and int(call.user[1:]) < 14 else call.user

    service.answer = answer
    wb.accept_baseline(write_suite(cases=echo_cases(30)))
    edited = write_suite(cases=echo_cases(30), variants={"v1": "Repeat. Hurry."})
    gate = wb.gate(edited, accepted=True, blame=True)
    traced = [line.split()[0] for line in gate.blame if " is broken by " in line]
    assert traced == gate.drifted
    assert traced != []
