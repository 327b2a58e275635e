"""The verdict in plain words, and the cause when calls fail."""

import html
import re
from collections import Counter
from pathlib import Path

import pytest

import workbench as wb
from tests.support.service import failure
from tests.support.suites import TWO, recorded_suite

FIXTURES = Path(__file__).parents[2] / "fixtures"


def words(gate):
    notes = gate.run._gate_notes
    return notes.answer, notes.summary


def text_of(page):
    """What a reader sees, with every fold opened."""
    bare = re.sub(r"<(style|script)>.*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", bare)).split())


@pytest.mark.parametrize(
    ("v1", "v2", "options", "answer", "summary"),
    [
        ("ppff", "pppf", {}, "Ship v2", "v2 passes 75%, up from 50%."),
        ("ppff", "ppff", {}, "Ship v2", "v2 passes 50%, the same as v1."),
        (
            "pfff",
            "fppp",
            {},
            "Do not ship v2",
            "v2 passes 75%, up from 25%, but breaks 1 case that passes on v1.",
        ),
        (
            "pppp",
            "ffpp",
            {},
            "Do not ship v2",
            "v2 passes 50%, down from 100%, and breaks 2 cases that pass on v1.",
        ),
        (
            "ppff",
            "pppf",
            {"min_pass_rate": 0.9},
            "Do not ship v2",
            "v2 passes 75%, up from 50%, but that is under the minimum of 90%.",
        ),
        (
            "pfff",
            "fppp",
            {"max_regression_rate": 0.5},
            "Ship v2",
            "v2 passes 75%, up from 25%. It breaks 1 case that passes on v1, "
            "which is within the limit.",
        ),
    ],
)
def test_the_verdict_is_a_title_and_a_sentence(v1, v2, options, answer, summary):
    gate = wb.gate(recorded_suite(v1=v1, v2=v2), **options)
    assert words(gate) == (answer, summary)
    in_view = text_of(gate.run._gate_notes.verdict_html().partition("<details")[0])
    assert in_view[2:] == f"{answer} {summary}"
    assert "summary" not in gate.to_dict()
    gate.run.save("run.json")
    saved = wb.load_run("run.json")._gate_notes
    assert (saved.answer, saved.summary) == (answer, summary)


def test_a_run_that_an_earlier_release_saved_has_a_title():
    notes = wb.load_run(FIXTURES / "format-files-1" / "gate-run.json")._gate_notes
    assert notes.answer.endswith(f"hip {notes.candidate}")
    assert notes.summary == ""
    assert "<details open>" in notes.verdict_html()


@pytest.mark.parametrize("failing", ["the baseline", "both", "further samples"])
@pytest.mark.parametrize("work", ["gate", "blame"])
def test_a_failing_server_is_the_headline(write_suite, service, command, work, failing):
    seen = Counter()

    def answer(call):
        seen[call.system, call.user] += 1
        fails = {
            "the baseline": "New" not in call.system,
            "both": True,
            "further samples": seen[call.system, call.user] > 1,
        }
        if fails[failing]:
            return failure(500, "out of memory")
        return "no" if "New" in call.system and call.user == "b" else call.user

    service.answer = answer
    suite = write_suite(variants={"v1": "Repeat.", "v2": "Repeat. New."})
    result = command(work, suite, "--retries", 0)
    assert result.code == 3
    assert re.search("500.*out of memory", result.out.splitlines()[0])
    page = text_of(getattr(wb, work)(suite, retries=0)._repr_html_())
    assert "out of memory" in page[:250]
    assert not re.search(r"\b0 errors", result.out + page.partition("Every case")[0])


def test_blame_leads_with_a_failure_in_its_own_trials(write_suite, service):
    variants = {"v1": "Repeat.", "v2": "Repeat. Be kind. Rhyme."}

    def answer(call):
        if call.system not in variants.values():
            return failure(500, "out of memory")
        return "no" if "Rhyme" in call.system and call.user == "b" else call.user

    service.answer = answer
    found = wb.blame(write_suite(variants=variants), retries=0)
    assert re.match("Blame could not finish. .*out of memory", found.message)


def test_pages_name_a_case_by_its_input_and_show_no_flag(write_suite, service):
    def answer(call):
        if call.user == "held":
            return failure(500)
        return "no" if "Rhyme" in call.system else "yes"

    service.answer = answer
    cases = [{"input": "Where <b>is</b> it?"}, {"input": "held", "split": "holdout"}]
    cases = [case | {"expected": "yes"} for case in cases]
    suite = write_suite(cases=cases, variants={"v1": TWO["v1"], "v2": f"{TWO['v1']} Rhyme."})
    gate = wb.gate(suite, blame=True, retries=0)
    [case_id] = gate.regressed
    notes = gate.run._gate_notes
    for page in notes.verdict_html(), notes.blame_html():
        assert "“Where <b>is</b> it?”" in text_of(page)
        assert not re.search(f"{case_id}|--show", text_of(page))
    assert "HTTP 500" in notes.summary
    assert f'<a href="#case={case_id}" data-open-case="{case_id}"' in gate._repr_html_()


def test_the_markdown_opens_with_the_sentence():
    lines = wb.gate(recorded_suite(v1="ppff", v2="pppf")).to_markdown().splitlines()
    assert lines[:3] == ["## ✅ suite: pass", "", "v2 passes 75%, up from 50%."]


def test_a_reason_in_the_opening_sentence_is_not_repeated():
    cases = [{"input": "a", "expected": "a"}, {"input": "b"}, {"input": "c"}]
    gate = wb.gate(wb.Suite(cases=cases, variants=["One.", "Two."], model=lambda messages: "a"))
    assert "2 of 3 cases are ungraded" in gate.reasons[0]
    assert repr(gate).count("2 of 3 cases are ungraded") == 1
    assert gate.to_markdown().count("2 of 3 cases are ungraded") == 1


def test_a_clear_gain_has_no_caveat():
    gate = wb.gate(recorded_suite(v1="ppppffffff", v2="pppppppppp"))
    assert gate.could_have_missed == 0
    assert gate.reasons[-1] == "The verdict is based on 10 of 10 cases."
