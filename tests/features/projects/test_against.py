"""Which of a repository's suites a change gates, and the workflow that does so."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from tests.support.git import commit, run_the_workflows_gate
from tests.support.service import Raw


@pytest.fixture
def touched(command):
    def names():
        suites = command("gate", ".", "--against", "HEAD", "--json").json["suites"]
        assert [data["error"] for data in suites.values() if "error" in data] == []
        return "".join(name for name, data in suites.items() if not data.get("unchanged"))

    return names


def test_a_suite_that_nothing_touched_costs_nothing(repository, command, service, touched):
    Path("README.md").write_text("Hello.")
    result = command("gate", "evals", "--against", "main")
    assert (result.code, service.calls) == (0, [])
    assert "3 suites: 3 unchanged" in result.out
    Path("evals/shared/tone.txt").write_text("Break.")
    assert touched() == "ab"
    assert not any("evals/c" in call.user for call in service.calls)


@pytest.mark.parametrize("database", ["shop.db", "{{ db }}.db"])
def test_a_base_and_a_database_touch_their_suites(repository, add_suite, touched, database):
    def execute(statement):
        with closing(sqlite3.connect("evals/shop.db", isolation_level=None)) as shop:
            shop.execute(statement)

    execute("CREATE TABLE items(price)")
    Path("evals/base.yaml").write_text(f"graders: [{{type: sql, database: '{database}'}}]")
    cases = [{"input": "SELECT 1", "expected": "SELECT 1", "db": "shop"}]
    add_suite("evals/d", extends="../base.yaml", cases=cases)
    commit()
    assert touched() == ""
    execute("INSERT INTO items VALUES (1)")
    assert touched() == "d"
    commit()
    Path("evals/base.yaml").write_text("graders: [exact]")
    assert touched() == "d"


@pytest.mark.parametrize("keeps", ["its cases", "its name"])
def test_a_moved_suite_is_compared_with_its_old_self(repository, add_suite, command, keeps):
    if keeps == "its cases":
        file = Path("evals/c").rename("evals/d") / "suite.yaml"
        file.write_text(file.read_text().replace("Repeat", "Break"))
    else:
        shutil.rmtree("evals/c")
        file = add_suite("more/c", variants={"v1": "Break.", "v2": "Break it."})
    result = command("gate", ".", "--against", "main")
    assert result.code == 1
    assert "is gone" not in result.out
    assert command("gate", file, "--against", "main").code == 1


def test_a_suite_with_misspelt_keys_is_found(repository, command):
    Path("evals/base.yaml").write_text("model: local")
    Path("evals/typo.yaml").write_text("extends: base.yaml\ncase: [a]\nvariant: {v1: Hi}")
    result = command("lint", "evals")
    assert result.code == 2
    assert "Did you mean 'cases'" in result.out + result.err


def test_a_module_of_the_repository_that_is_not_installed(repository, add_suite):
    Path("our_rules.py").write_text("")
    add_suite("evals/d", graders=["checks.py:check"])
    Path("evals/d/checks.py").write_text("import our_rules")
    with pytest.raises(wb.InputError, match="To import our_rules from your repository, install"):
        wb.load("evals/d")


def test_new_and_deleted_suites(repository, add_suite, command, touched):
    add_suite("evals/d")
    shutil.rmtree("evals/c")
    assert touched() == "d"
    result = command("gate", "evals", "--against", "main", "--markdown", "summary.md")
    for text in (result.out, Path("summary.md").read_text()):
        assert "c (evals/c/suite.yaml) was a suite at main, and is gone" in text


def test_case_files_and_folders_of_prompts(add_suite, touched):
    add_suite("a", cases="cases/*.csv", variants="prompts")
    add_suite("a/b.yaml")
    for folder in ("a/cases", "a/prompts"):
        Path(folder).mkdir()
    for n in "123":
        Path(f"a/cases/{n}.csv").write_text(f"input,expected\n{n},{n}\n")
        Path(f"a/prompts/v{n}.txt").write_text(f"Repeat {n}.")
    commit()
    for change in (
        lambda: Path("a/cases/1.csv").write_text("input,expected\n0,0\n"),
        Path("a/cases/2.csv").unlink,
        Path("a/prompts/v3.txt").unlink,
    ):
        change()
        assert touched() == "a"
        commit()
    assert touched() == ""
    Path(".gitignore").write_text("4.csv\n")
    commit()
    Path("a/cases/4.csv").write_text("input,expected\n4,4\n")
    assert touched() == "a"


def test_code_may_read_files_that_no_suite_names(repository, add_suite, touched):
    graders = [{"type": "python", "function": "../rules.py:check"}]
    Path("evals/rules.py").write_text("def check(output):\n    return True\n")
    Path("evals/own.txt").write_text("Repeat.")
    add_suite("evals/d", graders=graders)
    add_suite("evals/f", graders=graders, variants={"v1": {"system": {"file": "../own.txt"}}})
    add_suite("evals/e", variants={"v1": {"app": "own.py:answer"}})
    Path("evals/e/own.py").write_text("def answer(input):\n    return input\n")
    commit()
    assert touched() == ""
    Path("evals/own.txt").write_text("Repeat it.")
    assert touched() == "ef"
    commit()
    Path("words.txt").write_text("which a grader may open")
    assert touched() == "def"


def test_http_apps_always_meet_their_accepted_baseline(add_suite, command, service):
    def app(path):
        return {"app": {"url": service.url + path, "json": {"q": "{{ input }}"}, "output": "a"}}

    add_suite("a", model=None, params=None, variants={"v1": app("/1"), "v2": app("/2")})
    service.answer = lambda call: Raw({"a": call.body["q"]})
    assert command("baseline", "accept", "a").code == 0
    commit()
    assert command("gate", ".", "--against", "main", "--blame").code == 0
    service.answer = lambda call: Raw({"a": "no"})
    assert command("gate", ".", "--against", "main", "--blame").code == 1


def test_a_link_that_leads_elsewhere_now(repository, touched):
    shutil.copytree("evals/shared", "evals/old")
    Path("evals/shared").rename("evals/new")
    Path("evals/new/tone.txt").write_text("Repeat.")
    Path("evals/shared").symlink_to("old")
    commit()
    assert touched() == ""
    Path("evals/shared").unlink()
    Path("evals/shared").symlink_to("new")
    assert touched() == "ab"


@pytest.mark.slow
def test_one_workflow_gates_the_repository(repository, add_suite, command, service):
    add_suite(".", name="<top>")
    add_suite("evals/b", variants={"v1": {"system": "Hello.\n{{> ../shared/tone.txt }}"}})
    assert command("init", "evals", "--github").code == 0
    commit()
    Path("evals/shared/tone.txt").write_text("Repeat it.\nBreak it.\n")
    assert run_the_workflows_gate() == 1
    summary = Path("reports/summary.md").read_text()
    assert summary.startswith("## ⛔ 4 suites: 2 blocked, 2 unchanged")
    assert "Break it." in summary
    assert summary.count("in evals/shared/tone.txt, line 2") == 2
    assert {call.user[:7] for call in service.calls} == {"evals/a", "evals/b"}
    index = Path("reports/index.html").read_text()
    assert '<a href="./a.html">' in index
    assert "&lt;top&gt;" in index
    assert 'data-verdict="blocked"' in Path("reports/b.html").read_text()


def test_a_second_init_keeps_the_workflow_and_says_what_it_lacks(repository, add_suite, command):
    command("init", "evals/a", "--github")
    [file] = Path(".github/workflows").iterdir()
    file.write_text(edited := file.read_text() + "# mine\n")
    add_suite("evals/d", model="anthropic:m")
    result = command("init", "evals/d", "--github")
    assert result.code == 0
    assert "lacks the secret ANTHROPIC_API_KEY" in result.out
    assert [each.read_text() for each in file.parent.iterdir()] == [edited]
