"""Messages that say a thing once, and name the way out."""

from pathlib import Path

import workbench as wb
from tests.support.git import commit


def test_a_lone_variants_pass_rate_is_said_once(add_suite):
    cases = [{"input": "a", "expected": "a"}, {"input": "b", "expected": "c"}]
    file = add_suite("a", variants={"v1": "Repeat."}, cases=cases)
    Path("README").touch()
    file.rename("kept")
    commit()
    Path("kept").rename(file)
    opening = "Gate: inconclusive. v1 passes 50%, but there is no baseline or threshold to compare"
    assert repr(wb.gate(file, against="main")).startswith(opening)


def test_the_cells_left_are_counted_once(add_suite, command):
    add_suite("a")
    commit()
    add_suite("a", variants={"v1": "Say it.", "v2": "Say it again."})
    result = command("gate", ".", "--against", "main", "--blame", "--max-cost", "0.02")
    assert result.code == 3
    assert result.out.count("still to run") == 1
    assert "with 6 cells still to run" in result.out


def test_a_broken_base_is_told_once(add_suite, command):
    Path("base.yaml").write_text("gradres: []\n")
    for name in "abc":
        add_suite(name, extends="../base.yaml")
    result = command("gate", ".", "--markdown", "s.md")
    assert result.code == 2
    assert (result.out + result.err).count("unknown key") == 1
    assert "Error in a, b, c: base.yaml, line 1" in result.err
    assert Path("s.md").read_text().count("The same error as a.") == 2


def test_refused_suites_print_what_one_bad_suite_does(add_suite, command):
    add_suite("a")
    add_suite("b", name="a")
    add_suite("c", gradres=[])
    for paths in (["a", "b"], ["c"]):
        result = command("gate", *paths, "--json")
        assert (result.code, result.out, result.err[:7]) == (2, "", "Error: ")


def test_a_log_without_expected_values(add_suite, command):
    add_suite("a", graders=["label"])
    Path("calls.jsonl").write_text('{"id": "1", "input": "Hello", "output": "Hi"}\n')
    result = command("grade", "a", "calls.jsonl")
    assert result.code == 2
    assert "calls.jsonl has no `expected` for 1 of 1, starting with call 1" in result.err
    add_suite("a", graders=[{"type": "label", "optional": True}])
    assert command("grade", "a", "calls.jsonl").code == 0
