import io
import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import settings

from tests.support.lab import Notebook, jupyterlab
from tests.support.service import Service
from workbench import cli
from workbench.engine import client
from workbench.providers.vendors import VENDORS

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"

VENDORS_PREFIXES = (
    *("OPENAI_", "ANTHROPIC_", "AZURE_", "AWS_", "GOOGLE_", "CLOUD_ML_"),
    *(f"{name.upper()}_" for name in VENDORS),
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """What needs a browser, a model, a cluster or an installation is slow too."""
    for item in items:
        if item.get_closest_marker("xdist_group") or "browser" in getattr(item, "fixturenames", ()):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in its own folder, sees no vendor's key or address, and retries quickly."""
    for name in list(os.environ):
        if name.startswith(VENDORS_PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in (
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ):
        monkeypatch.setenv(name, str(tmp_path / "no-credentials"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])  # loading a suite adds its folder
    monkeypatch.setattr(client, "FIRST_BACKOFF", 0.001)


@pytest.fixture
def service():
    with Service() as running:
        yield running


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public test data is not in ../shared/data")
    return DATA


@pytest.fixture
def write_suite(tmp_path, service):
    """Writes suite.yaml. By default it has two cases and one variant, on the loopback server."""

    def write(**keys):
        defaults = {
            "model": service.model(),
            "cases": [{"id": c, "input": c, "expected": c} for c in "ab"],
            "variants": {"v1": {"system": "Repeat."}},
        }
        keys = {key: value for key, value in (defaults | keys).items() if value is not None}
        file = tmp_path / "suite.yaml"
        file.write_text(yaml.safe_dump(keys, sort_keys=False, allow_unicode=True), encoding="utf-8")
        return file

    return write


@pytest.fixture
def command(monkeypatch):
    """Runs `workbench` in this process."""

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["workbench", *map(str, arguments)])
            patch.setattr(sys, "stdout", out := io.StringIO())
            patch.setattr(sys, "stderr", err := io.StringIO())
            with pytest.raises(SystemExit) as stop:
                cli.main()
        result = SimpleNamespace(code=stop.value.code, out=out.getvalue(), err=err.getvalue())
        result.json = json.loads(result.out) if "--json" in arguments and result.out else None
        return result

    return run


def program(name):
    """The path of a program that CI installs. Elsewhere, a test that needs it skips without it."""
    found = shutil.which(name)
    if found is None and not os.environ.get("CI"):
        pytest.skip(f"{name} is not on PATH")
    assert found, f"{name} is not on PATH"
    return found


def needs_framework(module):
    """Skip a test without this module of the extra `frameworks`, unless CI runs it."""
    if not find_spec(module) and not os.environ.get("CI"):
        pytest.skip(f"{module} is not installed; it is in the extra `frameworks`")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with jupyterlab(tmp_path_factory.getbasetemp(), tmp_path_factory.mktemp("home")) as address_of:
        yield address_of


@pytest.fixture
def notebook(page, lab):
    """Opens a notebook of these cells in JupyterLab, and runs them."""
    opened = []

    def run(*sources, **options):
        opened.append(Notebook(page, lab, *sources, **options))
        opened[-1].command("notebook:run-all-cells")
        return opened[-1]

    yield run
    assert [error for each in opened for error in each.errors] == []
    for each in opened:
        each.close()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1400, "height": 1100}) as context:
        yield context.new_page()
