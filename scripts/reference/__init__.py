"""Generates the reference pages from the docstrings, help texts and descriptions in the code."""

from pathlib import Path

from scripts.reference import commands, graders, python, suite

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "reference"
PAGES = {
    "commands.md": commands.page,
    "python.md": python.page,
    "suite.md": suite.page,
    "graders.md": graders.page,
}
