"""A variant against itself as it was at a git commit."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import workbench as wb
from tests.conftest import program
from tests.support.gates import verdicts
from tests.support.git import commit, git, run_the_workflows_gate
from tests.support.widget_user import User

CASES = [{"id": c, "input": c, "expected": c} for c in "abcd"]


@pytest.fixture
def repo(write_suite, service):
    """Its one prompt has been edited since the commit, and now breaks the case b."""
    service.answer = lambda call: "no" if "Rude" in call.system and call.user == "b" else call.user
    write_suite(cases=CASES, variants={"live": {"system": {"file": "prompt.txt"}}})
    Path("prompt.txt").write_text("Repeat it. Be brief.\n")
    commit()
    Path("prompt.txt").write_text("Repeat it. Rude is fine. Be brief.\n")


def snapshot_of_files():
    kept = (f for f in Path().rglob("*") if f.is_file() and f.parts[0] != ".workbench")
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in kept}


def test_an_edit_in_place_is_gated_and_blamed_and_nothing_is_touched(repo, command):
    before = snapshot_of_files()
    gate = command("gate", ".", "--against", "main", "--blame", "--json")
    assert gate.code == 1
    assert gate.json["regressed"] == ["b"]
    assert gate.json["baseline"] == "live@main"
    assert "Rude is fine." in gate.json["blame"][0] + gate.json["blame"][1]
    assert "Rude is fine." in command("blame", ".", "--against", "HEAD").out
    assert snapshot_of_files() == before


def test_only_what_changed_is_paid_for(repo, service):
    git("stash")
    wb.run(".")
    git("stash", "pop")
    service.calls.clear()
    wb.gate(".", against="main", strict=True)
    assert ["Rude" in call.system for call in service.calls] == [True] * 4


@pytest.mark.slow
def test_the_report(repo, command):
    report = command("report", ".", "--against", "main", "--gate", "--cached", "--json")
    assert report.code == 1
    assert report.json["regressed"] == ["b"]
    assert "live@main" in Path(report.json["report"]).read_text(encoding="utf-8")


def test_cases_and_graders_are_todays_and_the_old_ones_need_not_load(write_suite, service):
    variants = {"gone": {"system": {"file": "lost.txt"}}, "v": {"system": "Old."}}
    write_suite(cases="lost.csv", graders=["nonsense"], variants=variants, params={"seed": 1})
    commit()
    write_suite(cases=CASES, variants={"v": {"system": "New."}}, params={"seed": 2})
    assert wb.gate(".", against="main").compared == 4
    assert {(c.system, c.body["seed"]) for c in service.calls} == {("Old.", 1), ("New.", 2)}


def test_an_unchanged_candidate_is_pointed_out(repo):
    commit()
    gate = wb.gate(".", against="HEAD")
    assert gate.verdict == "pass"
    assert "same prompt" in gate.reasons[-1]


def test_files_that_archives_leave_out_and_whole_paths_are_that_commits_too(write_suite, service):
    Path(".gitattributes").write_text("prompt.txt export-ignore eol=crlf\n")
    Path("prompt.txt").write_text("Old.\nYes.\n")
    write_suite(variants={"v": {"system": {"file": str(Path("prompt.txt").resolve())}}})
    commit()
    Path("prompt.txt").write_text("New.\n")
    wb.gate(".", against="main")
    assert {call.system for call in service.calls} == {"Old.\nYes.", "New."}


@pytest.mark.parametrize("reach", ["beside", "by sys.path", "installed as editable"])
def test_an_apps_code_is_that_commits_whatever_its_version_says(reach, monkeypatch):
    Path("evals").mkdir()
    home = Path("evals" if reach == "beside" else "src", "shop_rules")
    home.mkdir(parents=True)
    (home / "__init__.py").write_text("from shop_rules.inner import reply\n")
    (home / "inner.py").write_text("def reply(text):\n    return text\n")
    extend_path = ""
    if reach == "by sys.path":
        extend_path = "sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / 'src'))"
    Path("evals/app.py").write_text(
        f"import sys, pathlib\n{extend_path}\n"
        "def answer(input):\n    import shop_rules\n    return shop_rules.reply(input)\n"
    )
    keys = {"cases": CASES, "variants": {"app": {"app": "app.py:answer", "version": 1}}}
    Path("evals/suite.yaml").write_text(yaml.safe_dump(keys))
    commit()
    (home / "inner.py").write_text("def reply(text):\n    return text.replace('c', 'no')\n")
    monkeypatch.setattr(sys, "path", [*sys.path])
    if reach == "installed as editable":
        monkeypatch.syspath_prepend("src")
    try:
        wb.run("evals")
        gate = wb.gate("evals", against="main")
    finally:
        for name in [name for name in sys.modules if name.startswith("shop_rules")]:
            del sys.modules[name]
    assert gate.verdict == "blocked"
    assert gate.regressed == ["c"]


def test_a_sweeps_column(write_suite, service):
    write_suite(variants={"v": {"system": "Old."}}, sweep={"seed": [1, 2]})
    commit()
    write_suite(variants={"v": {"system": "New."}}, sweep={"seed": [1, 2]})
    assert "v@seed=1@main" in wb.gate(".", against="main", candidate="v@seed=1").run._repr_html_()
    assert {(c.system, c.body["seed"]) for c in service.calls} == {("Old.", 1), ("New.", 1)}


def test_what_cannot_be_compared_is_refused_with_the_fix(write_suite, service, command, tmp_path):
    def refusal(ref="main", *more, suite="."):
        result = command("gate", suite, f"--against={ref}", *more)
        assert result.code == 2
        assert service.calls == []
        return result.err

    write_suite()
    assert "not in a git repository" in refusal()
    git("init", "-b", "main")
    assert "Nothing is committed" in refusal()
    commit()
    assert "Did you mean 'main'" in refusal("mian")
    assert "no commit '--output=x'" in refusal("--output=x")
    assert "Give only one of them" in refusal("main", "--baseline", "v1")
    write_suite(variants={"v1": {"app": {"url": service.url}}})
    commit()
    assert "HTTP app" in refusal()
    write_suite(variants={"v1": {"recorded": "input"}})
    commit()
    assert "is a column of recorded answers" in refusal()
    write_suite(cases=[{"input": "a", "city": "b", "expected": "a"}], variants=["In {{ city }}."])
    commit()
    write_suite()
    assert "cannot be run as it was at main: suite.yaml" in refusal()
    commit()
    subprocess.run(["git", "clone", "-q", "--depth=1", tmp_path.as_uri(), "shallow"], check=True)
    assert "fetch-depth: 0" in refusal("HEAD~1", suite="shallow")


def test_the_workbenchs_baseline_can_be_a_commit(repo):
    user = User()
    assert "no commit" in user.act("pick.ref", ref="nowhere")
    user.act("pick.ref", ref="main")
    user.act("run")
    assert list(user.bench.run.diff().case_id) == ["b"]
    assert "regressed" in user.gate()
    assert user.view("picks")["ref"] == "main"
    user.act("pick.baseline", name="live")
    assert list(user.bench.run.summary.index) == ["live"]
    assert user.view("picks")["ref"] == ""


def test_each_edited_variant_meets_its_old_self_and_a_new_one_the_baseline(write_suite, repo):
    write_suite(cases=CASES, variants={"v1": "A.", "v2": "B.", "v3": "C."})
    commit()
    write_suite(cases=CASES, variants={"v1": "A!", "v2": "Rude.", "v3": "C.", "v4": "D."})
    gate = wb.gate(".", against="main")
    assert verdicts(gate) == {
        ("v1@main", "v1"): "pass",
        ("v2@main", "v2"): "blocked",
        ("v1", "v4"): "pass",
    }
    assert gate.answer == "Do not ship v2"
    assert gate.baseline == "v2@main"
    assert gate.regressed == ["b"]
    assert [each["regressed"] for each in gate.to_dict()["comparisons"]] == [[], ["b"], []]
    assert ElementTree.fromstring(gate.to_junit())[0].get("tests") == str(1 + 3 * 4)
    gate.run.save("run.json")
    for run in (gate.run, wb.load_run("run.json"), wb.history(".").run()):
        assert list(run.diff().case_id) == ["b"]
        assert run.summary.regressed.sum() == 1
    assert "v2 is a total rewrite" in repr(wb.blame(".", against="main"))
    narrow = wb.gate(".", against="main", candidate="v1")
    assert narrow.verdict == "pass"
    assert narrow.reasons[-1] == "This verdict says nothing about v2, v3 and v4."


def test_a_variant_that_was_only_renamed_is_not_new(write_suite, repo):
    write_suite(cases=CASES, variants={"v1": "A.", "v2": "Rude."})
    commit()
    write_suite(cases=CASES, variants={"v1": "A.", "blunt": "Rude."})
    assert verdicts(wb.gate(".", against="main")) == {("v2@main", "blunt"): "pass"}


@pytest.mark.parametrize(
    ("variants", "rules", "code"),
    [
        (["A."], None, 0),  # no baseline could have done better
        (["Rude."], None, 3),
        (["Rude."], {"min_pass_rate": 0.7}, 0),
        (["Rude."], {"min_pass_rate": 0.8}, 1),
        (["A.", "Rude.", "B."], None, 1),
    ],
)
def test_a_new_suite_is_held_to_its_thresholds(write_suite, repo, command, variants, rules, code):
    write_suite(cases=CASES, variants=variants, gate=rules).rename("new.yaml")
    git("checkout", "suite.yaml")  # or the new suite would be this one, moved
    assert command("gate", "new.yaml", "--against", "main").code == code


def test_what_a_commit_cannot_hold_needs_an_accepted_baseline(write_suite, repo, service):
    request = {"url": service.url, "json": {"input": [{"role": "user", "content": "{{ input }}"}]}}
    live = {"app": request | {"output": "content[0].text"}}
    write_suite(cases=CASES, variants={"live": live, "v": "A."})
    commit()
    write_suite(cases=CASES, variants={"live": live, "v": "B."})
    gate = wb.gate(".", against="main")
    assert verdicts(gate) == {(None, "live"): "inconclusive", ("v@main", "v"): "pass"}
    assert "baseline accept --variant live" in gate.reasons[0]
    wb.accept_baseline(".", "live")
    assert wb.gate(".", against="main").verdict == "pass"
    service.answer = lambda call: call.user if call.system else "no"
    assert wb.gate(".", against="main").answer == "Do not ship live"


def test_a_recorded_variant_counts_as_changed_only_if_its_outputs_have(write_suite, repo):
    cases = [case | {"said": case["input"]} for case in CASES]
    variants = {"logged": {"recorded": "said"}, "v": "A."}
    write_suite(cases=cases[:3], variants=variants)
    commit()
    assert wb.gate(write_suite(cases=cases, variants=variants), against="main").verdict == "pass"
    cases[0]["said"] = "no"
    variants["v"] = "B."
    gate = wb.gate(write_suite(cases=cases, variants=variants), against="main")
    assert gate.answer == "Cannot tell whether to ship logged"


def test_an_untouched_weak_app_does_not_fail_the_thresholds_of_the_last(write_suite, repo):
    Path("app.py").write_text("def weak(input):\n    return 'no'\n")
    keys = {"cases": CASES, "gate": {"min_pass_rate": 0.9}}
    write_suite(**keys, variants={"old": {"app": "app.py:weak"}, "v": "A."})
    commit()
    write_suite(**keys, variants={"old": {"app": "app.py:weak"}, "v": "B."})
    assert wb.gate(".", against="main").answer == "Ship old and v"


@pytest.mark.slow
def test_the_workflow_gates_a_renamed_variant(repo, command):
    git("restore", ".")
    command("init", "--github")
    wb.accept_baseline(".")
    commit()
    Path("suite.yaml").write_text(Path("suite.yaml").read_text().replace("live:", "renamed:"))
    Path("prompt.txt").write_text("Rude.")
    assert run_the_workflows_gate() == 1
    summary = Path("reports/summary.md").read_text(encoding="utf-8")
    assert "1 case regressed from live" in summary
    assert "1 case drifted" in summary


@pytest.mark.parametrize("typed_first", [False, True])
def test_the_workbench_gates_an_edit_made_since_it_was_opened(write_suite, repo, typed_first):
    write_suite(cases=CASES, variants={"v1": "A.", "v2": "B.", "v3": "C."})
    commit()
    user = User()
    if typed_first:
        user.act("pick.ref", ref="HEAD")
    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "B.", "v3": "C."})
    if not typed_first:
        user.act("pick.ref", ref="HEAD")
    assert "Do not ship v1" in user.gate()
    assert list(user.bench.run.summary.index) == ["v1@HEAD", "v1", "v2", "v3"]
    assert list(user.bench.run.diff().case_id) == ["b"]


def test_todays_side_is_not_a_module_that_was_imported_before_the_edit(monkeypatch, write_suite):
    Path("src").mkdir()
    Path("src/shop_text.py").write_text("WRONG = ''\n")
    Path("evals").mkdir()
    Path("evals/app.py").write_text(
        "from shop_text import WRONG\ndef answer(input):\n    return input.strip(WRONG)\n"
    )
    write_suite(cases=CASES, variants={"app": {"app": "app.py:answer"}}).rename("evals/suite.yaml")
    commit()
    monkeypatch.syspath_prepend("src")
    try:
        wb.run("evals")
        Path("src/shop_text.py").write_text("WRONG = 'c'\n")
        assert wb.gate("evals", against="main").regressed == ["c"]
    finally:
        del sys.modules["shop_text"]


@pytest.mark.parametrize(
    ("before", "after", "name"),
    [
        (None, {"seed": [1, 2]}, "v2"),
        ({"seed": [1, 2]}, None, "v2"),
        ({"seed": [1]}, {"seed": [1], "top_p": [0.5]}, "v2"),
        (None, None, "v3"),
    ],
)
def test_a_break_does_not_hide_behind_a_new_name(write_suite, repo, before, after, name):
    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "B."}, sweep=before)
    commit()
    write_suite(cases=CASES, variants={"v1": "Rude.", name: "Rude too."}, sweep=after)
    gate = wb.gate(".", against="main")
    assert gate.verdict == "blocked"
    assert gate.baseline[:3] == "v2@"
    assert gate.regressed == ["b"]


@pytest.mark.parametrize("reader", ["the suite", "an app"])
def test_a_link_out_of_the_repository_has_no_old_side(reader, write_suite, tmp_path_factory):
    outside = tmp_path_factory.mktemp("elsewhere") / "prompt.txt"
    outside.write_text("Repeat it.")
    Path("prompt.txt").symlink_to(outside)
    Path("own.py").write_text("def f(input):\n    open('prompt.txt').read()\n    return input")
    live = {"an app": {"app": "own.py:f"}, "the suite": {"system": {"file": "prompt.txt"}}}[reader]
    write_suite(cases=CASES, variants={"live": live})
    commit()
    gate = wb.gate(".", against="HEAD")
    assert gate.verdict == "inconclusive"
    assert "leads out of the repository" in repr(gate)


@pytest.mark.parametrize("missing", ["weights.bin", "prompt.txt"])
def test_a_missing_lfs_object_matters_only_if_it_is_read(missing, write_suite, service):
    program("git-lfs")
    service.answer = lambda call: "no" if "Rude" in call.system else call.user
    write_suite(cases=CASES, variants={"live": {"system": {"file": "prompt.txt"}}})
    git("init", "-b", "main")
    git("lfs", "install", "--local")
    git("lfs", "track", missing)
    Path("weights.bin").write_text("large")
    Path("prompt.txt").write_text("Repeat it.")
    commit()
    shutil.rmtree(".git/lfs/objects")
    Path("prompt.txt").write_text("Rude is fine.")
    gate = wb.gate(".", against="HEAD")
    assert gate.verdict == ("inconclusive" if missing == "prompt.txt" else "blocked")
    assert ("Git LFS" in repr(gate)) == (missing == "prompt.txt")
