"""A new user's first hour, from a wheel in a new environment, outside the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.docs import ROOT, commands, examples
from tests.support.guides import GUIDES, Reader
from tests.support.lab import Notebook, jupyterlab

pytestmark = [
    pytest.mark.skipif(not os.environ.get("CI"), reason="it installs packages; set CI=1"),
    pytest.mark.xdist_group("install"),
]


def shell(*words, codes=(0,)):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True)
    assert done.returncode in codes, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The folder of commands of an environment that has the wheel, with no extra."""
    home = tmp_path_factory.mktemp("user")
    pip = sys.executable, "-m", "pip"
    shell(*pip, "wheel", "--no-deps", "--wheel-dir", home, ROOT)
    shell(sys.executable, "-m", "venv", home / "venv")
    shell(*pip, "--python", home / "venv", "install", *home.glob("*.whl"))
    return home / "venv/bin"


def test_a_clone_builds_where_there_is_no_node(tmp_path):
    tracked = shell("git", "-C", ROOT, "ls-files").splitlines()
    for name in tracked:
        if not name.startswith(("tests/", "docs/")) and (ROOT / name).exists():
            Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path("clone", name))
    Path("bin").mkdir()
    Path("bin/sh").symlink_to(shutil.which("sh"))
    only_python = os.environ | {"PATH": str(tmp_path / "bin")}
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone"]
    subprocess.run(pip, env=only_python, check=True)
    [wheel] = Path().glob("*.whl")
    assert "workbench/static/workbench.js" in zipfile.ZipFile(wheel).namelist()

    shell(
        sys.executable,
        "-c",
        "import os; os.chdir('clone'); import hatchling.build as b; b.build_sdist('..')",
    )
    [sdist] = Path().glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = [name.partition("/")[2] for name in archive.getnames()]
    assert "workbench/static/workbench.js" in names
    assert not any("node_modules" in name for name in names)


def test_from_a_spreadsheet_to_a_report(scripts, service, page, tmp_path):
    service.answer = lambda call: "spam" if "Be strict." in call.system else call.user
    table = pd.DataFrame({"Question": ["spam", "ham"], "Answer": ["spam", "ham"]})
    table.to_excel("mail.xlsx", index=False, engine="xlsxwriter")
    workbench = scripts / "workbench"
    shell(workbench, "init", "mail.xlsx")
    suite = Path("suite.yaml")
    suite.write_text(suite.read_text().replace("model: local", f"model: {service.model()}"))
    Path("prompts/v2.txt").write_text(Path("prompts/v1.txt").read_text() + "Be strict.\n")

    with jupyterlab(tmp_path, tmp_path / "home", (workbench, "lab", ".")) as address_of:
        notebook = Notebook(page, address_of, file=Path("workbench.ipynb"))
        notebook.button("Run").click()
        expect(page.locator('[role=grid] [data-change="regressed"]')).to_have_count(1)
        assert str(scripts.parent) in notebook.python("wb.__file__")
    assert "0 calls · 4 reused from the store" in shell(workbench, "run", ".")
    assert "1 case regressed" in shell(workbench, "gate", ".", codes=(1,))
    assert "added: “Be strict.”" in shell(workbench, "blame", ".")
    shell(workbench, "report", ".", "--out", "report.html")
    assert 'data-change="regressed"' in Path("report.html").read_text(encoding="utf-8")


def test_the_readme_after_following_the_advice_on_a_missing_extra(scripts):
    workbench = scripts / "workbench"
    python = scripts / "python"
    shell(python, "-c", "import workbench as wb; wb.example()")
    advice = shell(workbench, "run", "workbench-examples/triage", codes=(2,))
    shell(*shlex.split(advice.partition("Run: ")[2]))
    for language, text in examples(ROOT / "README.md"):
        if language == "python":
            shell(python, "-c", text)
        elif language == "sh":
            for words in commands(text):
                if words[0] == "gate":
                    shell(workbench, *words, codes=(0, 1))
                elif words[0] != "lab":
                    shell(workbench, *words)
    assert 'data-status="pass"' in Path("reports/my-suite.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_as_it_is_written(guide, scripts, page, tmp_path):
    """These follow the test that installs the extra `local`."""
    pictures = []
    Reader(tmp_path, scripts, page).follow(guide, at_picture=pictures.append)
    assert pictures != []
