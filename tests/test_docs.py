"""The manual's examples run, and its links lead somewhere."""

import json
import re
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.docs import PAGES, ROOT, commands, examples
from tests.support.guides import GUIDES, Reader, lines_not_in

# These need an installed package or the embedded model, or are generated. Other tests run them.
RUN_ELSEWHERE = [
    *GUIDES,
    *(ROOT / name for name in ("README.md", "docs/extending.md", "docs/recipes.md")),
    *(ROOT / f"docs/reference/{name}.md" for name in ("commands", "python", "suite", "graders")),
]
OWN_PAGES = [page for page in PAGES if examples(page) and page not in RUN_ELSEWHERE]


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


@pytest.mark.parametrize("page", OWN_PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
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


@pytest.mark.parametrize(
    "blocks",
    [
        "```sh\nfalse\ntrue\n```",
        "```sh\ntrue  # exits 1\n```",
        "```sh\n(exit 2)  # exits 1\n```",
        "```python\n1 / 0\n```",
        "```sh\necho passed\n```\n\n```text\nblocked\n```",
    ],
)
def test_a_reader_notices_a_guide_that_is_wrong(blocks, tmp_path):
    Path("guide.md").write_text(blocks)
    with pytest.raises(AssertionError):
        Reader(tmp_path).follow(Path("guide.md"))


def test_shown_output_may_differ_only_in_digits_and_spacing():
    printed = "v1   83.3%  (10 of 12)\nTwo cases broke: a, b."
    assert lines_not_in(printed, "v1 75% (9 of 12)\n\nTwo cases broke: ….") == []
    assert lines_not_in(printed, "v1 75% (9 of 12)\nOne case broke") == ["One case broke"]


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
            target = (page.parent / file).resolve() if file else page
            linked.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {file}#{anchor}")
    assert broken == []
    readme = PAGES[0]
    assert set(PAGES) - linked - {readme} == set()
    assert set((ROOT / "docs/images").iterdir()) - linked == set()
