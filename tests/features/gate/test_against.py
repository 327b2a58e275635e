"""A variant against itself as it was at a git commit."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.git import commit, git
from tests.ui.test_state import User

CASES = [{"id": c, "input": c, "expected": c} for c in "abcd"]


@pytest.fixture
def repo(write_suite, service):
    """Its one prompt has been edited since the commit, and now breaks the case b."""
    service.answer = lambda call: "no" if "Rude" in call.system and call.user == "b" else call.user
    write_suite(cases=CASES, variants={"live": {"system": {"file": "prompt.txt"}}})
    Path("prompt.txt").write_text("Repeat it. Be brief.\n")
    commit()
    Path("prompt.txt").write_text("Repeat it. Rude is fine. Be brief.\n")


def files():
    kept = (f for f in Path().rglob("*") if f.is_file() and f.parts[0] != ".workbench")
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in kept}


def test_an_edit_in_place_is_gated_and_blamed_and_nothing_is_touched(repo, command):
    before = files()
    gate = command("gate", ".", "--against", "main", "--blame", "--json")
    assert (gate.code, gate.json["regressed"], gate.json["baseline"]) == (1, ["b"], "live@main")
    assert "Rude is fine." in gate.json["blame"][0] + gate.json["blame"][1]
    assert "Rude is fine." in command("blame", ".", "--against", "HEAD").out
    assert files() == before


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
    assert (report.code, report.json["regressed"]) == (1, ["b"])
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
    assert (gate.verdict, "same prompt" in gate.warnings[0]) == ("pass", True)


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
    path = "sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / 'src'))"
    Path("evals/app.py").write_text(
        f"import sys, pathlib\n{path * (reach == 'by sys.path')}\n"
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
    assert (gate.verdict, gate.regressed) == ("blocked", ["c"])


def test_a_sweeps_column(write_suite, service):
    write_suite(variants={"v": {"system": "Old."}}, sweep={"seed": [1, 2]})
    commit()
    write_suite(variants={"v": {"system": "New."}}, sweep={"seed": [1, 2]})
    assert "v@seed=1@main" in wb.gate(".", against="main", candidate="v@seed=1").run._repr_html_()
    assert {(c.system, c.body["seed"]) for c in service.calls} == {("Old.", 1), ("New.", 1)}


def test_what_cannot_be_compared_is_refused_with_the_fix(write_suite, service, command, tmp_path):
    def refusal(ref="main", *more, suite="."):
        result = command("gate", suite, f"--against={ref}", *more)
        assert (result.code, service.calls) == (2, [])
        return result.err

    write_suite()
    assert "no git repository" in refusal()
    git("init", "-b", "main")
    assert "Nothing is committed" in refusal()
    commit()
    assert "Did you mean 'main'" in refusal("mian")
    assert "no commit '--output=x'" in refusal("--output=x")
    assert "Leave one out" in refusal("main", "--baseline", "v1")
    Path("other.yaml").write_text(Path("suite.yaml").read_text())
    assert "other.yaml is not in main" in refusal(suite="other.yaml")
    write_suite(variants={"v1": "A.", "v2": "B."})
    assert "v2 is new since main" in refusal()
    write_suite(variants={"v1": {"app": {"url": service.url}}})
    assert "HTTP app" in refusal()
    write_suite(cases=[{"input": "a", "city": "b", "expected": "a"}], variants=["In {{ city }}."])
    commit()
    write_suite()
    assert "cannot be run as it was at main: suite.yaml" in refusal()
    commit()
    subprocess.run(["git", "clone", "-q", "--depth=1", tmp_path.as_uri(), "shallow"], check=True)
    assert "fetch-depth: 0" in refusal("HEAD~1", suite="shallow")


def test_the_workbenchs_baseline_can_be_a_commit(repo):
    user = User()
    user.pickers.ref.value = "nowhere"
    assert "no commit" in user.pickers.problem.widget.value
    user.pickers.ref.value = "main"
    user.press("Run")
    assert list(user.bench.run.diff().case_id) == ["b"]
    for name in user.screen.tabs:
        user.tab(name)
    assert "regressed" in user.gate()
    user.type("Prompts", "system", "Repeat.")
    assert user.save()
    assert (list(wb.load(".").variants), wb.load(".").baseline) == (["live", "v2"], "live")
    user.pickers.baseline.value = "live"
    assert list(user.bench.run.summary.index) == ["live", "v2"]


def test_of_several_variants_the_edited_one_is_gated(write_suite, service, repo):
    write_suite(cases=CASES, variants={"v1": "A.", "v2": "B."})
    commit()
    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "B."})
    gate = wb.gate(".", against="main")
    assert (gate.candidate, gate.regressed) == ("v1", ["b"])
    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "C."})
    gate = wb.gate(".", against="main")
    assert (gate.candidate, "not compared with that commit: v1." in repr(gate)) == ("v2", True)
    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "B.", "v3": "C."})
    with pytest.raises(wb.InputError, match="v3 is new"):
        wb.gate(".", against="main")


def test_an_old_app_has_todays_dotenv_and_what_it_cannot_see_is_pointed_out(write_suite):
    Path(".gitignore").write_text(".env")
    Path(".env").write_text("A=1")
    Path("rule.txt").write_text("")
    Path("app.py").write_text(
        "from pathlib import Path\nPath(__file__).with_name('.env').read_text()\n"
        "def answer(input):\n    return input.strip(Path('rule.txt').read_text())\n"
    )
    write_suite(cases=CASES, variants={"app": {"app": "app.py:answer"}})
    commit()
    Path("rule.txt").write_text("c")
    assert "Both used today's files" in repr(wb.gate(".", against="main"))


@pytest.mark.slow
def test_the_workflow_holds_a_new_variant_to_the_accepted_baseline(repo, command, monkeypatch):
    git("restore", ".")
    command("init", "--github")
    wb.accept_baseline(".")
    commit()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    Path("suite.yaml").write_text(Path("suite.yaml").read_text().replace("live:", "renamed:"))
    Path("prompt.txt").write_text("Rude.")
    [file] = Path(".github/workflows").iterdir()
    steps = yaml.safe_load(file.read_text())["jobs"]["gate"]["steps"]
    [step] = (step["run"] for step in steps if "--against" in step.get("run", ""))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    assert subprocess.run(["bash", "-ec", f"SUITE=. GITHUB_BASE_REF=main; {step}"]).returncode == 1
    assert "1 case drifted" in Path("reports/summary.md").read_text(encoding="utf-8")
