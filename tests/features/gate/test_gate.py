"""The gate's statistics, its rules and its summaries."""

import itertools
import json
import random
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbconvert.filters.markdown_mistune import markdown2html_mistune
from scipy.stats import binomtest

import workbench as wb
from benchmarks.gate import simulate, u_shaped
from tests.support.public_data import bbh_suite
from tests.support.service import failure
from tests.support.suites import recorded_suite
from workbench.features.gate.overall import Counts, Overall
from workbench.features.gate.sequential import FLIP_ALPHA, judge_flip
from workbench.util.stats import mcnemar, wilson

TWO = {"v1": "Old.", "v2": "New."}


@given(st.integers(0, 400), st.integers(1, 400))
def test_the_statistics_agree_with_scipy(a, b):
    test = binomtest(a, a + b)
    assert mcnemar(a, b) == pytest.approx(test.pvalue, rel=1e-9)
    assert wilson(a / (a + b), a + b) == pytest.approx(
        test.proportion_ci(method="wilson"), abs=1e-12
    )


def chance_of(passes, pass_chance):
    return pass_chance if passes else 1 - pass_chance


def chance_of_confirming(before, after, flips):
    """Sum the chances of every path that the sequential test can take, which is exact."""
    open_paths = {(0, 0): 1.0}  # by the passes of the baseline and of the candidate
    confirmed = 0.0
    pairs = 0
    while open_paths:
        pairs += 1
        next_paths = defaultdict(float)
        for (baseline, candidate), weight in open_paths.items():
            for old_passes, new_passes in itertools.product((0, 1), (0, 1)):
                chance = weight * chance_of(old_passes, before) * chance_of(new_passes, after)
                passes = (baseline + old_passes, candidate + new_passes)
                outcome = judge_flip(*passes, pairs=pairs, flips=flips)
                if outcome == "confirmed":
                    confirmed += chance
                elif outcome is None:
                    next_paths[passes] += chance
        open_paths = next_paths
    return confirmed


@pytest.mark.parametrize("flips", [1, 8, 100])
def test_the_sequential_tests_exact_error_rates(flips):
    assert max(chance_of_confirming(p / 10, p / 10, flips) for p in range(11)) < FLIP_ALPHA / flips
    assert chance_of_confirming(1, 0, flips) == 1
    assert chance_of_confirming(0.95, 0.2, flips) > 0.96


@pytest.mark.parametrize("size", [50, 200])
@pytest.mark.slow
def test_a_simulation_through_the_real_gate(size):
    unchanged = simulate(size, "none", 300)
    assert unchanged["blocked"] <= 0.05
    assert unchanged["naive"] > 0.75
    assert unchanged["extra calls"] <= 0.6
    assert simulate(size, "hard", 15)["blocked"] == 1
    assert simulate(size, "soft", 120)["blocked"] >= 0.7


def test_big_bench_hard(data):
    dates = wb.gate(bbh_suite(data, "date_understanding"))
    assert dates.verdict == "blocked"
    assert len(dates.regressed) == 10
    assert len(dates.fixed) == 69
    assert dates.calls == 0
    assert dates.p_value == pytest.approx(5.5447e-12, rel=1e-4)
    assert dates.run.lead.significant
    fallacies = wb.gate(bbh_suite(data, "formal_fallacies"), max_regression_rate=1)
    assert fallacies.verdict == "pass"
    assert fallacies.p_value == pytest.approx(0.70688, abs=1e-5)
    assert "could be noise: 59 cases went from pass to fail and 54 from" in str(fallacies.reasons)
    assert "could be noise (p = 0.71). About 8,900 cases" in repr(fallacies.run)
    words = wb.gate(bbh_suite(data, "word_sorting"), max_regression_rate=1)
    assert words.verdict == "blocked"
    assert "worse overall" in words.reasons[0]


@pytest.mark.parametrize(
    ("v1", "v2", "rules", "verdict"),
    [
        ("ppff", "ppff", {}, "pass"),
        ("ppff", "fppp", {}, "blocked"),
        ("ppff", "fppp", {"max_regression_rate": 0.25}, "pass"),
        ("ppff", "fppp", {"max_regression_rate": 0.25, "strict": True}, "blocked"),
        ("pppp", "pppe", {}, "inconclusive"),
        ("pppe", "pppp", {}, "inconclusive"),
        ("pppp", "fppe", {}, "blocked"),
        ("pfff", "peee", {"min_pass_rate": 0.9}, "inconclusive"),
        ("pfff", "pfff", {"min_pass_rate": 0.9}, "blocked"),
        ("pfff", "pffe", {"min_pass_rate": 0.9}, "blocked"),
        ("pfff", "ppff", {"min_pass_rate": 0.5}, "pass"),
    ],
)
def test_rules(v1, v2, rules, verdict):
    gate = wb.gate(recorded_suite(v1=v1, v2=v2), **rules)
    assert gate.verdict == verdict
    assert gate.reasons


def test_a_high_priority_regression_always_blocks():
    suite = recorded_suite({0: {"priority": "high"}}, v1="ppff", v2="fppp")
    assert wb.gate(suite, max_regression_rate=1).verdict == "blocked"


def test_holm_and_repeats_do_not_inflate_confidence():
    two = wb.run(recorded_suite(a="f" * 6, b="p" * 6)).lead
    assert two[:3] == ("a", pytest.approx(2 / 64), True)
    many = wb.run(recorded_suite(a="f" * 6, b="p" * 6, c="f" * 6)).lead
    assert many.p_value == pytest.approx(3 * 2 / 64)
    assert many.significant is False
    cases = [{"input": c, "expected": c} for c in "ab"]
    suite = wb.Suite(cases=cases, variants={"bad": lambda m: "", "good": lambda m: m[0]["content"]})
    once = wb.run(suite)
    often = wb.run(suite, repeats=20)
    assert once.lead == often.lead
    assert once.summary.pass_rate_low["good"] == often.summary.pass_rate_low["good"] < 0.4


def test_a_flaky_flip_is_unstable_and_the_verdict_repeats_for_free(write_suite, service, command):
    dice = random.Random(1)
    first = {"Old.": "a", "New.": "x"}

    def answer(call):
        if call.user == "b":
            return "b" if call.system == "Old." else "x"
        return first.pop(call.system, None) or dice.choice("ax")

    service.answer = answer
    gate = command("gate", write_suite(variants=TWO), "--json")
    assert gate.code == 1
    assert gate.json["regressed"] == ["b"]
    assert gate.json["unstable"] == ["a"]
    assert gate.json["calls"] == len(service.calls) > 4
    again = wb.gate("suite.yaml")
    assert again.calls == 0
    assert again.regressed == ["b"]
    assert again.unstable == ["a"]
    assert 'data-change="unstable"' in again._repr_html_()
    assert wb.gate("suite.yaml", strict=True).regressed == ["a", "b"]


@pytest.mark.parametrize(("tenth", "verdict"), [("x", "blocked"), ("a", "pass")])
def test_against_a_recording_the_other_side_must_repeat_ten_times(
    write_suite, service, tenth, verdict
):
    service.in_turn(*"x" * 10, tenth)
    cases = [{"input": "q", "expected": "a", "said": "a"}]
    gate = wb.gate(write_suite(cases=cases, variants={"live": {"recorded": "said"}, "v2": "New."}))
    assert gate.verdict == verdict
    assert gate.calls == 11


def test_an_error_while_confirming_is_inconclusive(write_suite, service, command):
    service.in_turn("a", "x", failure(500))
    suite = write_suite(cases=[{"id": "c", "input": "q", "expected": "a"}], variants=TWO)
    gate = command("gate", suite, "--concurrency", 1, "--json")
    assert gate.code == 3
    assert gate.json["regressed"] == []
    assert gate.json["unconfirmed"] == ["c"]


def test_errors_show_beside_the_rate_of_a_lone_variant(write_suite, service, command):
    service.answer = lambda call: "a" if call.user == "a" else failure(500)
    suite = write_suite(
        cases=[{"input": c, "expected": c} for c in "abcd"], gate={"min_pass_rate": 0.9}
    )
    result = command("gate", suite)
    assert result.code == 3
    assert "100% (3 errors)" in result.out


def test_holdout_cases_count_but_stay_hidden():
    secret = {"split": "holdout", "id": "secret-id", "input": "secret text"}
    suite = recorded_suite({2: secret}, v1="pfp", v2="ppf")
    gate = wb.gate(suite)
    assert gate.verdict == "blocked"
    assert gate.regressed == []
    assert gate.holdout["regressed"] == 1
    assert "gains on dev (50% to 100%) but not on the holdout (100% to 0%)" in gate.warnings[0]
    shown = gate._repr_html_(), gate.to_junit(), gate.to_markdown(), gate.to_dict(), repr(gate)
    assert "secret" not in str(shown) + wb.history(suite).run()._repr_html_()
    assert wb.gate(suite, show_holdout=True).regressed == ["secret-id"]


def test_drift_from_the_committed_file_alone(write_suite, service, command):
    def cases(letters, **changed):
        return [{"id": c, "input": c, "expected": changed.get(c, c)} for c in letters]

    assert command("baseline", "accept", write_suite(cases=cases("abcd"))).code == 0
    assert len(service.calls) == 12
    assert command("gate", "suite.yaml", "--accepted", "--store", "ci-1").code == 0
    service.answer = lambda call: "b"
    service.served = "served-2"
    suite = write_suite(cases=cases("abce", c="other"))
    gate = command("gate", suite, "--accepted", "--store", "ci-2", "--json")
    lists = [gate.json[key] for key in ("drifted", "added", "changed", "removed", "regressed")]
    assert gate.code == 1
    assert lists == [["a"], ["e"], ["c"], ["d"], []]
    assert gate.json["calls"] == 14
    models = "from served-1 when the baseline was accepted, and come from served-2 now"
    assert models in str(gate.json["warnings"])


def test_an_accepted_variant_edited_in_place_is_caught(write_suite, service):
    service.answer = lambda call: "x" if call.system == "Worse." else call.user
    wb.accept_baseline(write_suite(variants=TWO), "v1")
    gate = wb.gate(write_suite(variants=TWO | {"v1": "Worse."}), accepted=True)
    assert gate.drifted == ["a", "b"]


def test_errors_leave_the_accepted_file_as_it_was(write_suite, service, command):
    before = wb.accept_baseline(write_suite()).read_bytes()
    service.in_turn(failure(500))
    assert command("baseline", "accept", "suite.yaml", "--fresh").code == 3
    assert Path("baseline.json").read_bytes() == before


@pytest.mark.parametrize(
    ("file", "flags", "message"),
    [
        (None, ["--baseline", "v9"], "no variant 'v9'"),
        (None, ["--candidate", "v1"], "both the baseline and the candidate"),
        (None, ["--min-pass-rate", "85"], "less than or equal to 1"),
        (None, ["--accepted"], "no accepted baseline"),
        ("<<<<<<< HEAD", ["--accepted"], "is damaged"),
        ("[]", ["--accepted"], "is damaged"),
        ('{"format": 1}', ["--accepted"], "is damaged"),
        ('{"format": 3}', ["--accepted"], "written by a newer release"),
        ("other cases", ["--accepted"], "no cases in common"),
    ],
)
def test_bad_input(write_suite, service, command, file, flags, message):
    if file == "other cases":
        wb.accept_baseline(write_suite(cases=[{"input": "z", "expected": "z"}]))
        service.calls.clear()
    elif file:
        Path("baseline.json").write_text(file)
    result = command("gate", write_suite(variants=TWO), *flags)
    assert result.code == 2
    assert service.calls == []
    assert message in result.err


def test_a_gate_that_could_never_block_is_refused(write_suite, command):
    assert "no case has a grader" in command("gate", write_suite(cases=["q"], variants=TWO)).err
    assert "only variant" in command("gate", write_suite()).err


def test_summaries_keep_text_as_text(write_suite, command):
    nasty = "]]></a>\x1b `` ![x](http://x) @team |\n# <img>"
    cases = [{"id": nasty, "input": nasty, "expected": "a", "v1": "a", "v2": nasty}]
    Path("cases.json").write_text(json.dumps(cases))
    suite = write_suite(cases="cases.json", variants={v: {"recorded": v} for v in ("v1", "v2")})
    assert command("gate", suite, "--junit", "j.xml", "--markdown", "s.md").code == 1
    tests = ElementTree.parse("j.xml").find("testsuite")
    assert tests.get("tests") == "2"
    assert tests.get("failures") == "2"
    page = markdown2html_mistune(Path("s.md").read_text(encoding="utf-8"))
    assert "<table>" in page
    assert [tag for tag in ("<img", "<h1", 'href="http') if tag in page] == []


def test_the_pytest_helper():
    assert wb.assert_gate(recorded_suite(v1="pf", v2="pp")).fixed == ["c1"]
    with pytest.raises(AssertionError, match="1 case regressed from v1 to v2: c0"):
        wb.assert_gate(recorded_suite(v1="pf", v2="fp"))
    with pytest.raises(AssertionError, match="inconclusive"):
        wb.assert_gate(recorded_suite(v1="pp", v2="pe"))


@pytest.mark.slow
def test_a_broad_drop_is_seen_and_more_repeats_see_it_better():
    once, thrice = (simulate(100, "broad", 60, noise=u_shaped, repeats=n) for n in (1, 3))
    assert 0.75 <= once["blocked"] <= thrice["blocked"]
    assert thrice["blocked"] >= 0.9


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=9))
def test_the_overall_test_is_exact(passes):
    gaps = [before - after for before, after in passes]
    with_either_sign = [(gap, -gap) for gap in gaps]
    sums = [sum(signed) for signed in itertools.product(*with_either_sign)]
    as_extreme = sum(abs(total) >= abs(sum(gaps)) for total in sums)
    counts = [
        Counts(passed_before=before, samples_before=3, passed_after=after, samples_after=3)
        for before, after in passes
    ]
    assert Overall(counts).p_value == pytest.approx(as_extreme / len(sums))


@pytest.mark.slow
def test_three_changed_variants_share_the_false_alarms_of_one():
    assert simulate(50, "none", 120, edited=3)["blocked"] <= 0.05
    assert simulate(50, "hard", 10, edited=3)["blocked"] == 1
    assert simulate(50, "soft", 30, edited=1) == simulate(50, "soft", 30)
