"""The package's shape: what can be taken out, and what is declared once."""

import ast
import inspect
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest

import workbench as wb
from tests.conftest import ROOT
from workbench.features.gate.options import GateOptions

WITHOUT_BLAME = """
import workbench as wb
assert "without-blame" in wb.__file__
assert wb.gate(".", blame=True).verdict == "blocked"
assert wb.Workbench(".").widget and wb.history(".").run().winner == "v1"
"""


@pytest.mark.slow
def test_the_product_works_without_a_feature(tmp_path, write_suite, service):
    home = tmp_path / "without-blame"
    for folder in ("workbench", "notebooks"):
        shutil.copytree(ROOT / folder, home / folder, ignore=shutil.ignore_patterns("blame"))
    service.answer = lambda call: call.user if call.system == "Right." else "no"
    write_suite(variants=["Right.", "Wrong."])

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(home)}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, capture_output=True, text=True
        )

    assert python("-c", WITHOUT_BLAME).stderr == ""
    assert python("-m", "workbench", "report", ".", "--gate").returncode == 1
    assert "No such command" in python("-m", "workbench", "blame", ".").stderr


def test_the_gates_arguments_are_its_options():
    arguments = set(inspect.signature(wb.gate).parameters) - {"suite", "options"}
    assert arguments == set(GateOptions.model_fields)


@pytest.fixture(scope="module")
def sources():
    return {
        str(file.relative_to(ROOT)): file.read_text(encoding="utf-8")
        for file in (ROOT / "workbench").rglob("*.py")
    }


def nodes_of(sources, kind):
    for name, text in sources.items():
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, kind):
                yield f"{name}:{node.lineno}", node


def test_the_code_is_not_compressed(sources):
    """These are only signs, but code that has many of them is hard to read."""
    thousands = (
        sum(bool(line.strip()) for text in sources.values() for line in text.split("\n")) / 1000
    )
    conditionals = list(nodes_of(sources, ast.IfExp))
    nested = [
        place
        for place, node in conditionals
        if sum(isinstance(inner, ast.IfExp) for inner in ast.walk(node)) > 1
    ]
    paired = [
        place
        for place, node in nodes_of(sources, ast.Assign)
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)
    ]
    assert nested == []
    assert len(conditionals) <= 20 * thousands
    assert len(paired) <= thousands


def test_each_public_class_has_a_name_of_its_own_and_a_docstring(sources):
    classes = [node for _, node in nodes_of(sources, ast.ClassDef) if node.name[0] != "_"]
    names = Counter(node.name for node in classes)
    assert [name for name, count in names.items() if count > 1] == []
    assert [node.name for node in classes if not ast.get_docstring(node)] == []
