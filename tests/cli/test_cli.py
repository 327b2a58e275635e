import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import pytest
import typer

import workbench as wb
from workbench.cli.help import SECTIONS, CommandWithExamples
from workbench.engine import progress

HEAVY = {"openai", "anthropic", "pandas", "plotly", "numpy"}


def process(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=True)


def imported(*arguments):
    """Give the top-level packages that Python imports when it is run with these arguments."""
    lines = process("-X", "importtime", *arguments).stderr.decode().splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_start_up_and_a_stored_run_import_nothing_heavy(write_suite):
    assert not HEAVY & imported("-c", "import workbench")
    assert not HEAVY & imported("-m", "workbench", "--help")
    assert HEAVY & imported("-m", "workbench", "run", write_suite()) == set()
    assert not HEAVY & imported("-m", "workbench", "lint", write_suite())
    assert not HEAVY & imported("-m", "workbench", "run", write_suite())


def test_every_public_name_resolves_and_is_documented():
    assert [name for name in wb.__all__ if not getattr(wb, name).__doc__] == []


def test_run_prints_a_table_and_exits_0_on_failing_cases(write_suite, command, service):
    service.answer = lambda call: "[bold]\x1b[2J" if call.system == "Two." else call.user
    result = command("run", write_suite(variants={"v1": "One.", "[red]v2": "Two."}))
    assert result.code == 0
    assert "v1, the baseline, wins with 100%" in result.out
    assert "Regressed in [red]v2 (`workbench gate` checks" in result.out
    assert "\x1b" not in result.out


def test_json_is_all_of_standard_output(write_suite, command):
    Path("app.py").write_text("def reply(messages):\n    print('noise')\n    return 'a'")
    result = command("run", write_suite(model="app.py:reply"), "--json", "--out", "out/cells.csv")
    assert {"run_id", "calls", "cached", "cost", "winner"} <= set(result.json)
    wanted = {
        "cases": 2,
        "passed": 1,
        "failed": 1,
        "errors": 0,
        "pass_rate": 0.5,
        "mean_score": 0.5,
    }
    assert wanted.items() <= result.json["variants"]["v1"].items()
    assert Path("out/cells.csv").is_file()


@pytest.mark.parametrize(
    "flags",
    [
        ("--out", "cells.pdf"),
        ("--out", "suite.yaml/cells.csv"),
        ("--variant", "v9"),
        ("--tag", "x"),
        ("--split", "holdout"),
        ("--repeats", "0"),
        ("--repeats", "99999999"),
        ("--store", "suite.yaml"),
    ],
)
def test_bad_flags_exit_2_before_any_call(write_suite, command, service, flags):
    assert command("run", write_suite(), *flags).code == 2
    assert service.calls == []


@pytest.mark.slow
def test_a_locale_that_is_not_utf8(write_suite, service):
    service.answer = lambda call: "雨" if call.system == "Two." else "晴れ"
    cases = [{"input": "東京の天気", "expected": "晴れ"}]
    suite = write_suite(cases=cases, variants=["One.", "Two."])
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    shown = process("-m", "workbench", "run", suite, "--out", "c.jsonl", **ascii_only).stdout
    assert "東京の天気" in shown.decode()
    process("-m", "workbench", "report", suite, "--out", "r.html", **ascii_only)
    for file in ("c.jsonl", "r.html"):
        assert "東京の天気" in Path(file).read_text(encoding="utf-8")


def test_init_writes_a_suite_and_never_overwrites(command):
    assert command("init", "mine").code == 0
    assert list(wb.load("mine").variants) == ["v1", "v2"]
    Path("mine/cases.csv").write_text("precious")
    assert command("init", "mine").code == 2
    assert Path("mine/cases.csv").read_text() == "precious"


def test_the_version(command):
    assert command("--version").out == f"Prompt Workbench {wb.__version__}\n"


def test_a_limit_draws_the_same_cases_in_any_order_and_raising_it_only_adds(write_suite, command):
    cases = [f"question {i}" for i in range(30)]
    few = wb.run(write_suite(cases=cases), limit=5).cells
    more = command("run", write_suite(cases=cases[::-1]), "--limit", 12, "--json").json
    assert len(few) == 5
    assert more["cached"] == 5
    assert more["calls"] == 7
    assert list(few.input) != cases[:5]
    with pytest.raises(wb.InputError, match="limit is 0"):
        wb.run(write_suite(), limit=0)


def test_with_no_regression_it_shows_what_some_failures_said(write_suite, service, command):
    service.in_turn("no\nidea")
    assert "said “no idea”: expected 'a'" in command("run", write_suite()).out


def test_a_case_with_no_id_of_its_own_is_named_by_its_text(write_suite, service, command):
    service.answer = lambda call: "no" if "Rule." in call.system else "yes"
    cases = [{"input": "Is it late?", "expected": "yes"}]
    suite = write_suite(cases=cases, variants={"v1": "Answer.", "v2": "Answer. Rule."})
    assert all("“Is it late?”" in command(name, suite).out for name in ("gate", "blame"))


@pytest.mark.parametrize("name", ["starter", "triage", "replies", "chinese", "traces"])
def test_init_copies_a_whole_example(command, name):
    assert command("init", "copy", "--example", name).code == 0
    copy = wb.load("copy")
    original = wb.load(wb.example(name))
    assert copy.variants == original.variants
    assert len(copy.cases) == len(original.cases)


def test_progress_says_how_long_is_left(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr(progress, "time", clock)
    work = progress.Progress(done=500, total=1000)
    work.pay(None, judging=False)
    assert work.line().startswith("Running 500 of 1,000 ·")
    work.done = 600
    clock.monotonic = lambda: 160
    assert work.line().startswith("Running 600 of 1,000, about 4 min left ·")


def test_help_starts_with_the_everyday_commands_and_explains_exit_codes(command):
    shown = command("--help").out
    listed = re.findall(r"^│ ([a-z]+) ", shown, re.M)
    assert listed[:5] == ["init", "run", "lab", "gate", "report"]
    assert listed == [name for names in SECTIONS.values() for name in names]
    assert re.findall(r"^╭─ (.*?) ─", shown, re.M) == ["Options", *SECTIONS]
    assert "workbench init my-suite" in shown
    assert re.findall(r"^ +(\d)  \w", shown, re.M) == ["0", "1", "2", "3"]


@pytest.mark.parametrize("words", [["run"], ["baseline", "accept"]])
def test_a_commands_help_ends_in_its_examples(command, words):
    shown = command(*words, "--help").out
    examples = shown.split("Examples:\n")[1].strip().splitlines()
    assert {line.split()[1] for line in examples} == {words[0]}
    assert "<bool>" not in shown


def test_help_keeps_brackets_and_long_examples_and_fills_paragraphs(capsys):
    app = typer.Typer(rich_markup_mode="rich")
    example = f"workbench demo '[red]' --{'long' * 30}"

    def demo(extra: Annotated[str, typer.Option(help="Such as [dask].")] = ""): ...

    demo.__doc__ = f"Do it.\n\nInstall\nit[local].\n\nExamples:\n    {example}\n    workbench demo"
    app.command(cls=CommandWithExamples)(demo)
    with pytest.raises(SystemExit):
        app(["--help"])
    shown = capsys.readouterr().out
    assert "Install it[local]." in shown
    assert "Such as [dask]." in shown
    assert f"{example}\n     workbench demo\n" in shown
