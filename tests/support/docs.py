"""The examples in the README and the manual."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    """Give each code block's language and text."""
    return blocks(page.read_text(encoding="utf-8"))


def blocks(text):
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)


def commands(script):
    """Give the arguments of each `workbench` command in a shell block."""
    lines = (shlex.split(line, comments=True) for line in script.splitlines())
    return [words[1:] for words in lines if words[:1] == ["workbench"]]


def follow_recipe(heading, command):
    """Run a recipe's commands and Python in the working folder, and give the run that it made."""
    text = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    after_heading = text.split(f"## {heading}\n")[1]
    recipe = after_heading.partition("\n## ")[0]
    names = {}
    for language, code in blocks(recipe):
        if language == "sh":
            assert {command(*words).code for words in commands(code)} == {0}
        else:
            exec(code, names)
    return names["run"]
