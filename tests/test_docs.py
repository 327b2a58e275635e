"""The manual's examples run, and its links lead somewhere."""

import json
import re
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.docs import PAGES, commands, examples

# These need a package to be installed, or the embedded model, so other tests run them.
RUN_ELSEWHERE = ("README.md", "tutorial.md", "extending.md", "recipes.md")
OWN_PAGES = [page for page in PAGES if examples(page) and page.name not in RUN_ELSEWHERE]


@pytest.fixture
def readers_folder(service):
    """The files that the examples take for granted."""
    keys = {"model": service.model(), "cases": [{"input": "a", "expected": "a"}]}
    promptfoo = {"prompts": ["{{q}}"], "providers": ["echo"], "tests": [{"vars": {"q": "a"}}]}
    files = {
        "my-suite/suite.yaml": json.dumps(keys | {"variants": ["One.", "Two."]}),
        "promptfooconfig.yaml": json.dumps(promptfoo),
        "cases.csv": "input,expected,last_answer,language\na,a,a,English\n",
        "prompts/v2.txt": "Classify it.",
        "agent.py": "def answer(input):\n    return input\n",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    wb.accept_baseline("my-suite")


@pytest.mark.parametrize("page", OWN_PAGES, ids=lambda page: page.name)
def test_examples(page, readers_folder, command):
    names = {}
    for language, text in examples(page):
        if language == "python":
            exec(text, names)
        elif language == "yaml":
            keys = {"model": "local", "cases": "cases.csv", "variants": ["Answer."]}
            Path("suite.yaml").write_text(json.dumps(keys | yaml.safe_load(text)))
            assert wb.estimate(".").calls > 0
        elif language != "text":
            assert language == "sh"
            assert {command(*words).code for words in commands(text)} == {0}
    for name, test in names.items():
        if name.startswith("test_"):
            test()


def anchors(page):
    """Give the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Give the file and the anchor of each link. Either may be empty."""
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))


def test_links():
    broken = []
    linked = set()
    for page in PAGES:
        for file, anchor in links(page):
            target = page.parent / file if file else page
            linked.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
    readme = PAGES[0]
    assert set(PAGES) - linked == {readme}
