"""Drafting, trying, refining and saving a mode's judge."""

import json
import re
from pathlib import Path

import pytest
from scipy.stats import binomtest

import workbench as wb
from tests.features.analyze.support import DATE, FRENCH, ids
from tests.support.judges import PASS
from tests.support.service import failure
from workbench.core.case import Case
from workbench.features.analyze.judge_graders import as_literal
from workbench.templating.template import template

MONDAYS = {case: {"said": "It arrives on Monday."} for case in ids("d", 30)[::2]}


def cases_shown(calls):
    return {case for call in calls for case in re.findall(r"Question (\w+)", call.user)}


def counted_cases(judge):
    return {each.output.cell.case.id for each in judge.tried if not each.seen}


def test_figures_count_only_what_the_writer_never_saw(shop):
    alarms = {case: {"said": "We close on Friday."} for case in ids("p", 6)}
    shop.write(d=30, p=24, changes=MONDAYS | alarms)
    judge = shop.analyze(judges=True).mode(DATE).judge
    shown = cases_shown(call for call in shop.calls("You write") if DATE in call.user)
    dates = set(ids("d", 30)) - shown
    passes = set(ids("p", 24)) - shown
    assert (len(dates), len(passes)) == (20, 16)
    assert counted_cases(judge) == dates | passes  # and no failure of the other mode

    caught = len(dates - MONDAYS.keys())
    flagged = len(passes & alarms.keys())
    assert (judge.caught[:2], judge.false_alarms[:2]) == ((caught, 20), (flagged, 16))
    assert (judge.true_negative_rate, judge.true_positive_rate) == (caught / 20, 1 - flagged / 16)
    ends = binomtest(caught, 20).proportion_ci(method="wilson")
    assert (judge.caught.low, judge.caught.high) == pytest.approx(ends)
    disagreeing = [each.disagrees for each in judge.tried]
    assert disagreeing == sorted(disagreeing, reverse=True)
    assert shop.analyze(judges=True).calls == 0


def test_cases_with_one_input_are_one_case(shop):
    twins = {f"d{number}": {"input": f"Question d{number % 9}?"} for number in range(27)}
    shop.write(d=27, f=0, changes=twins)
    judge = shop.analyze(judges=True).mode(DATE).judge
    inputs = {each.output.cell.case.input for each in judge.tried if not each.seen}
    assert not any(text in shop.calls("You write")[0].user for text in inputs)
    assert judge.caught[:2] == (18, 18)
    assert judge.caught.low == pytest.approx(binomtest(6, 6).proportion_ci(method="wilson").low)


def test_too_few_annotations_give_no_rate(shop):
    shop.write(d=6, f=0, p=0)
    judge = shop.analyze(judges=True).mode(DATE).judge
    assert (judge.true_positive_rate, judge.true_negative_rate) == (None, None)
    assert (judge.caught.needed, judge.false_alarms.needed) == (1, 5)
    assert "rate at least 1 more" in judge.message


def test_refining_shows_the_writer_only_its_own_share(shop):
    shop.write(d=30, f=0, changes=MONDAYS)
    analysis = shop.analyze(judges=True)
    draft = analysis.mode(DATE).judge
    refined = analysis.refine(DATE)
    mended = cases_shown(shop.calls("You mend"))
    assert mended == cases_shown(shop.calls("You write")) & MONDAYS.keys() != set()
    assert counted_cases(refined) == counted_cases(draft)
    assert draft.true_negative_rate < refined.true_negative_rate == 1
    assert "unchanged" in analysis.refine(DATE).message
    assert analysis.try_criteria(DATE, "It is kind.").true_negative_rate == 0
    analysis.move("d0", None)
    judge = analysis.mode(DATE).judge
    assert (judge.criteria, judge.true_negative_rate) == ("It is kind.", None)


def test_a_judges_errors_are_no_verdicts_and_nothing_is_saved(shop):
    shop.write()
    shop.service.answer = lambda call: (
        failure(400) if "Question d" in call.user and "<" in call.user else shop.answer(call)
    )
    analysis = shop.analyze(judges=True, save=True)
    judge = analysis.mode(DATE).judge
    assert (judge.true_negative_rate, analysis.complete, analysis.saved) == (None, False, [])
    assert "no verdict on 12 answers" in judge.message


def test_saving_adds_each_judge_once_and_the_run_is_graded_by_them(shop):
    shop.write(d=24)
    shop.criteria[DATE] = "No Friday, {{ name }} or {input}."
    before = Path("suite.yaml").read_text()
    analysis = shop.analyze(judges=True, save=True)
    saved = Path("suite.yaml").read_text()
    assert saved.startswith(before)
    assert [grader.name for grader in wb.load(".").graders] == [DATE, FRENCH]
    assert analysis.save() == []

    run = wb.run(".", progress=False)
    assert run.calls == 24 + 9  # each judge on the other's failures
    assert not any("Question" in call.system for call in shop.service.calls)
    assert run.grades.query("grader == @DATE and status == 'fail'").shape[0] == 24

    again = shop.analyze(writer=None, judges=True, save=True)
    assert (Path("suite.yaml").read_text(), len(shop.calls("You write"))) == (saved, 2)
    assert not counted_cases(again.mode(DATE).judge) & cases_shown(shop.calls("You write"))
    again.try_criteria(DATE, "No Monday.")
    again.save(DATE)
    criteria = [grader.criteria for grader in wb.load(".").graders]
    assert criteria == ["No Monday.", shop.criteria[FRENCH]]


@pytest.mark.parametrize("syntax", ["jinja", "nunjucks"])
def test_criteria_stay_text(syntax):
    text = "No {{ input }}, {{{x}}}, {% if %}, {# or {input}."
    assert template(as_literal(text, syntax), syntax).render(Case("a", {"input": "x"})) == text


def test_saving_keeps_the_implied_grader(shop):
    shop.write(changes={"p0": {"expected": "Something else."}})
    shop.analyze(judges=True, save=True)
    assert wb.load(".").graders[0].spec() == {"type": "exact", "optional": True}


def test_functions_as_writer_and_judge(shop):
    def writer(messages):
        if messages[0]["content"].startswith("You check"):
            return PASS
        return "It is right."

    shop.write()
    analysis = shop.analyze(writer=writer, judges=True)
    judge = analysis.modes[0].judge
    assert (judge.criteria, judge.true_positive_rate) == ("It is right.", 1)
    with pytest.raises(wb.InputError, match=r"file\.py:function"):
        analysis.save()


def test_the_command(shop, command):
    shop.write()
    assert "there is no writer" in command("analyze", ".", "--judges").err
    assert command("analyze", ".", "--save").code == 2
    with Path("suite.yaml").open("a") as file:
        file.write(f"judge: {json.dumps(shop.model)}\n")

    capped = command("analyze", ".", "--judges", "--save", "--max-cost", 0, "--json")
    assert (capped.code, capped.json["saved"], shop.service.calls) == (3, [], [])
    result = command("analyze", ".", "--judges", "--save", "--json")
    first = result.json["modes"][0]
    assert (result.code, first["name"], set(first["cases"])) == (0, DATE, set(ids("d", 12)))
    assert first["judge"]["true_positive_rate"] == first["judge"]["true_negative_rate"] == 1
    assert "Judge: It does not say Friday." in command("analyze", ".", "--judges").out


@pytest.mark.parametrize(
    ("task", "reply"),
    [
        ("You write", "{}"),
        ("You sort", "{}"),
        ("You sort", '{"A": [99]}'),
        ("You sort", '{"A": [0, 1]}'),
    ],
)
def test_an_unusable_reply_is_asked_for_again_and_a_usable_one_is_free(shop, task, reply):
    shop.write()
    shop.service.answer = lambda call: reply if call.system.startswith(task) else shop.answer(call)
    failed = shop.analyze(judges=task == "You write")
    assert "the writer" in repr(failed)
    assert failed.calls == len(shop.service.calls)
    assert failed.cost > 0
    shop.service.answer = shop.answer
    assert shop.analyze(judges=True).mode(DATE).judge.criteria == shop.criteria[DATE]
    assert shop.analyze(judges=True).calls == 0


def test_saving_says_which_graders_it_did_not_write(shop):
    grader = {"type": "judge", "name": "Dates", "criteria": shop.criteria[DATE]}
    shop.write(keys=f"judge: {json.dumps(shop.model)}\ngraders:\n  - {json.dumps(grader)}\n")
    analysis = shop.analyze(judges=True, save=True)
    assert [grader.name for grader in wb.load(".").graders] == ["Dates", FRENCH]
    assert f"No grader was written for {DATE!r}, since the grader 'Dates'" in repr(analysis)
    assert f"Graders written: {FRENCH!r}." in repr(analysis)
    judge = analysis.mode(DATE).judge
    assert (judge.name, judge.is_saved) == ("Dates", True)
    assert "Saved" not in repr(shop.analyze(judges=True, save=True))


def test_a_mode_that_only_graders_found_says_what_to_do(shop):
    shop.write(d=0, f=0, changes={"p0": {"expected": "Something else."}})
    Path("ratings.jsonl").write_text("")
    [mode] = shop.analyze(judges=True).modes
    assert "as a failure yet. Read its answers in `workbench lab`" in mode.judge.message
