"""Commands on several suites."""

import os
import signal
import time
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest

from tests.support.git import git
from tests.support.service import Raw, completed
from workbench.engine.run_scope import RunScope
from workbench.features.gate.several import SuiteVerdicts
from workbench.features.gate.several_summaries import summaries_of_all
from workbench.results.projects.bill import Bill
from workbench.results.projects.outcome import SuiteOutcome

BREAKS = {"v1": "Repeat.", "v2": "Break."}


def test_a_folder_means_the_suites_below_it(add_suite, command):
    for path in ("a", "a/inner", "more/b.yaml", ".old/c", "node_modules/d", "env/e", "build/f"):
        add_suite(path)
    Path("env/pyvenv.cfg").touch()
    git("init")
    Path(".gitignore").write_text("build/\n")
    add_suite("base.yaml")
    Path("child.yaml").write_text("extends: base.yaml\n")
    Path("more/cases.yaml").write_text("cases:\n- input: a\n")
    Path("more/compose.yaml").write_text("services:\n  web:\n    extends: x\n")
    Path("more/torn.yaml").write_text("cases: [\nvariants: a\n")

    def found(*arguments):
        return list(command("lint", *arguments, "--json").json["suites"])

    assert found(".") == ["inner", "a", "child", "b", "torn"]
    assert found("a", "a/suite.yaml", "./a") == ["a"]
    assert found("a", "--recursive") == ["inner", "a"]
    assert found("base.yaml", "child.yaml") == ["child"]
    assert found("build") == ["f"]
    assert "suites" not in command("lint", "a", "--json").json
    Path("empty").mkdir()
    assert "no suite is below it" in command("lint", "a", "empty").err


def test_two_suites_with_one_name_are_refused_before_any_call(add_suite, command, service):
    add_suite("a")
    add_suite("b", name="a")
    result = command("gate", ".")
    assert (result.code, service.calls) == (2, [])
    assert "a/suite.yaml and b/suite.yaml are both named 'a'" in result.err


def test_a_broken_suite_hides_no_verdict(add_suite, command):
    add_suite("a", gradres=[])
    add_suite("b")
    result = command("gate", ".", "--json")
    assert (result.code, result.json["verdict"]) == (2, "inconclusive")
    assert "gradres" in result.json["suites"]["a"]["error"]
    assert result.json["suites"]["b"].keys() == command("gate", "b", "--json").json.keys()
    assert {command(name, ".").code for name in ("run", "lint", "estimate")} == {2}

    add_suite("c", variants=BREAKS, name="c|<b>")
    assert command("gate", ".", "--markdown", "s.md", "--junit", "j.xml").code == 1
    summary = Path("s.md").read_text()
    assert summary.startswith("## ⛔ 3 suites: 1 blocked, 1 with an error, 1 passed\n\n| suite |")
    assert "### ⛔ c\\|\\<b\\>: blocked" in summary
    counts = [(s.get("name"), s.get("failures"), s.get("errors")) for s in parse("j.xml").getroot()]
    assert counts == [("a", "0", "1"), ("b", "0", "0"), ("c|<b>", "3", "0")]


@pytest.mark.parametrize("name", ["run", "gate"])
def test_one_cap_covers_all_suites(name, add_suite, command, service):
    for path in "abc":
        add_suite(path)
    assert command("estimate", ".", "--json").json["calls"] == 12
    result = command(name, ".", "--max-cost", "0.06", "--json")
    assert (result.code, len(service.calls)) == (3, 6)
    assert (result.json["calls"], result.json["cost"]) == (6, 0.06)
    assert [suite["calls"] for suite in result.json["suites"].values()] == [4, 2, 0]


def test_the_cap_counts_calls_whose_cost_is_not_reported(add_suite, command, service):
    for path in "ab":
        add_suite(path)
    service.answer = lambda call: Raw(completed(call.path, call.user) | {"usage": None})
    assert command("run", ".", "--max-cost", "0.06").code == 3
    assert len(service.calls) == 6


def test_a_reports_kernel_gets_what_is_left_of_the_cap():
    bill = Bill(cap=10)
    for charged in (0, 3):
        before = bill.limiting(RunScope.new())
        after = before._replace(calls=1, spent=before.spent + 2)
        assert bill.add(before, after, charged=charged).spent == 2
    assert (bill.total.calls, bill.total.spent) == (2, 4)
    left = bill.limiting(RunScope.new())
    assert (left.cap, left.spent) == (10, 5)


def test_an_interrupt_stops_every_suite(add_suite, command, service):
    add_suite("a", cases=[{"input": "a", "expected": "a"}], variants=["Repeat."])
    add_suite("b")

    def interrupt(call):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.3)
        return call.user

    service.answer = interrupt
    result = command("run", ".", "--json")
    assert (result.code, len(service.calls)) == (3, 1)
    assert "interrupted" in result.json["suites"]["b"]["error"]


def test_a_flag_chooses_among_the_suites_that_have_its_name(add_suite, command):
    add_suite("a")
    add_suite("b", variants={"other": "Repeat."})
    result = command("run", ".", "--variant", "v2", "--json")
    assert (result.code, result.json["calls"]) == (0, 2)
    assert result.json["suites"]["b"]["skipped"] == "It lacks the variant v2."
    assert "no suite has the variant 'v3'" in command("run", ".", "--variant", "v3").err
    assert "only one suite" in command("run", ".", "--out", "cells.csv").err
    assert command("gate", ".", "--candidate", "v2").code == 2


def test_no_summary_replaces_a_file_of_any_suite(repository, command):
    assert command("gate", "evals", "--markdown", "evals/shared/tone.txt").code == 2
    assert Path("evals/shared/tone.txt").read_text() == "Repeat it.\nBe kind.\n"


def test_the_index_replaces_no_page_of_the_users(add_suite, command):
    add_suite("a")
    Path("index.html").write_text("Mine.")
    assert command("report", ".", "--out", ".").code == 2
    assert Path("index.html").read_text() == "Mine."


def test_suites_do_not_share_modules_or_variables(add_suite, command):
    for name in "ab":
        cases = [{"input": "who", "expected": name * 2}]
        add_suite(f"{name}/evals", name=name, cases=cases, variants={"v": {"app": "own.py:f"}})
        Path(name, "service_code.py").write_text(f"NAME = {name!r}")
        Path(name, "evals/own.py").write_text(
            "import os, pathlib, sys\n"
            "sys.path.insert(0, str(pathlib.Path(__file__).parents[1]))\n"
            f"os.environ.setdefault('WHO', {name!r})\n"
            "import service_code\n"
            "def f(input):\n"
            "    from service_code import NAME\n"
            "    return NAME + os.environ['WHO']\n"
        )
    assert command("gate", ".", "--min-pass-rate", "1").code == 0


def test_the_summary_fits_in_a_comment():
    details = "## ⛔ long\n" + "- 日本語 of a broken case\n" * 2000
    outcomes = {
        f"suite-{n}": SuiteOutcome("blocked", "It breaks. " * 50, {}, markdown=details)
        for n in range(400)
    }
    summary = summaries_of_all(SuiteVerdicts(outcomes, []), "0 calls")["markdown"]
    assert 50_000 < len(summary.encode()) < 65_536
    assert "400 blocked" in summary
