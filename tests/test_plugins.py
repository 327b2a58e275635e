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
    Path("site/my_package-1.dist-info").mkdir(parents=True)
    Path("site/my_package.py").write_text(EXAMPLE["python"])
    Path("site/my_package-1.dist-info/METADATA").write_text("Name: my-package\nVersion: 1\n")
    groups = tomllib.loads(EXAMPLE["toml"])["project"]["entry-points"]
    groups["workbench.graders"] |= {"broken": "my_package:Missing", "exact": "my_package:Missing"}
    Path("site/my_package-1.dist-info/entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in points.items())
            for group, points in groups.items()
        )
    )

    def run(**keys):
        suite = write_suite(**{"cases": ["to oslo!", "to rome"]} | keys)
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        with started("run", suite, "--json", env=environment) as process:
            out, said = process.communicate()
        return json.loads(out)["variants"]["v1"] if out else None, said

    return run


def test_they_work_like_built_in_ones(run):
    totals, _ = run(**yaml.safe_load(EXAMPLE["yaml"]))
    assert (totals["passed"], totals["failed"]) == (1, 1)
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
    totals, said = run(**keys)
    assert (totals, service.calls) == (None, [])
    assert f"does not define {method}" in said


def test_a_fault_in_a_provider_is_an_error_cell(run):
    Path("site/my_package.py").write_text(EXAMPLE["python"].replace("[-1].content", "[9]"))
    totals, said = run(model="casing:upper")
    assert (totals["errors"], "casing:upper raised IndexError" in said) == (2, True)
