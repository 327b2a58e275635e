"""The manual's example of another package's grader and provider, installed as pip leaves it."""

import json
import os
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.support.docs import ROOT, examples
from tests.support.processes import started

EXAMPLE = dict(examples(ROOT / "docs" / "extending.md"))


@pytest.fixture
def run(write_suite, tmp_path):
    """Installs the package, and gives a function that runs a suite for its totals and stderr."""
    Path("site/my_package-1.dist-info").mkdir(parents=True)
    Path("site/my_package.py").write_text(EXAMPLE["python"])
    Path("site/my_package-1.dist-info/METADATA").write_text("Name: my-package\nVersion: 1\n")
    groups = tomllib.loads(EXAMPLE["toml"])["project"]["entry-points"]
    groups["workbench.graders"] |= {"broken": "my_package:Missing", "exact": "my_package:Missing"}
    lines = []
    for group, entry_points in groups.items():
        lines.append(f"[{group}]\n")
        lines += [f"{name} = {value}\n" for name, value in entry_points.items()]
    Path("site/my_package-1.dist-info/entry_points.txt").write_text("".join(lines))

    def run(**keys):
        suite = write_suite(**{"cases": ["to oslo!", "to rome"]} | keys)
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        with started("run", suite, "--json", env=environment) as process:
            out, stderr = process.communicate()
        if not out:
            return None, stderr
        return json.loads(out)["variants"]["v1"], stderr

    return run


def test_they_work_like_built_in_ones(run):
    totals, _ = run(**yaml.safe_load(EXAMPLE["yaml"]))
    assert totals["passed"] == 1
    assert totals["failed"] == 1
    assert "Did you mean 'ends_with'?" in run(graders=["endswith"])[1]


def test_a_broken_one_is_named_and_none_replaces_a_built_in_one(run):
    assert "'broken', from the package my-package, cannot be loaded" in run(graders=["broken"])[1]
    assert run(graders=[{"type": "exact", "value": "to rome"}])[0]["passed"] == 1


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ("grade", {"graders": [{"type": "ends_with", "value": "!"}]}),
        ("complete", {"model": "casing:upper"}),
    ],
)
def test_one_that_lacks_its_method_is_refused_before_any_call(run, service, method, keys):
    Path("site/my_package.py").write_text(EXAMPLE["python"].replace(f"def {method}(", "def other("))
    totals, stderr = run(**keys)
    assert totals is None
    assert service.calls == []
    assert f"does not define {method}" in stderr


def test_a_fault_in_a_provider_is_an_error_cell(run):
    Path("site/my_package.py").write_text(EXAMPLE["python"].replace("[-1].content", "[9]"))
    totals, stderr = run(model="casing:upper")
    assert totals["errors"] == 2
    assert "casing:upper raised IndexError" in stderr
