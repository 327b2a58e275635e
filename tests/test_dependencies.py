"""pyproject.toml declares what the source imports, and nothing that goes unused."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.conftest import ROOT

FOR_DEVELOPERS = ("dev", "frameworks")
USED_WITHOUT_AN_IMPORT = {
    "anthropic": "its provider imports it by name",
    "openai": "its provider imports it by name",
    "boto3": "Anthropic's SDK signs calls to Bedrock with it",
    "google-auth": "Anthropic's SDK logs in to Vertex with it",
    "jupyterlab": "`workbench lab` starts it",
}
COMES_WITH = {"pydantic-core": "pydantic"}  # which pins its exact release


def name_in(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def modules_in(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


@pytest.fixture(scope="module")
def declared():
    """The requirements that users install: the plain ones, and those of their extras."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = list(project["dependencies"])
    for extra, more in project["optional-dependencies"].items():
        if extra not in FOR_DEVELOPERS:
            requirements += more
    return {name_in(requirement): requirement for requirement in requirements}


@pytest.fixture(scope="module")
def imported():
    """The distributions whose modules the source imports."""
    files = (ROOT / "workbench").rglob("*.py")
    modules = {module.partition(".")[0] for file in files for module in modules_in(file)}
    others = modules - sys.stdlib_module_names - {"workbench"}
    distributions = packages_distributions()
    names = {name_in(distributions.get(module, [module])[0]) for module in others}
    return {COMES_WITH.get(name, name) for name in names}


def test_each_import_is_declared(declared, imported):
    assert imported - declared.keys() == set()


def test_each_dependency_is_imported_or_has_a_reason(declared, imported):
    assert declared.keys() - imported == USED_WITHOUT_AN_IMPORT.keys()


def test_each_dependency_has_a_lower_bound_and_no_other(declared):
    """`make test-oldest` reads this form."""
    form = re.compile(r"[a-z0-9-]+(\[[\w-]+\])?>=[0-9.]+")
    assert [each for each in declared.values() if not form.fullmatch(each)] == []
