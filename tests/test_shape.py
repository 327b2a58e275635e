"""The package's shape: what can be taken out, and what is declared once."""

import inspect
import os
import shutil
import subprocess
import sys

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
