"""The example suites, and copies of them to start from."""

import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from workbench.core.errors import InputError, suggest
from workbench.files.output import write_new
from workbench.package import IS_CHECKOUT, bundled
from workbench.suite.schema import suite_schema

_SCHEMA_FILE = "suite.schema.json"
# Besides suite.yaml:
_COPIED_FILES = ("*.csv", "traces.jsonl", "*.py", "prompts/**/v*.txt", "docs/*.md")


def example_folder(name: str) -> Path:
    """Give the folder in which an example comes with the package."""
    names = sorted(file.parent.name for file in bundled("suites").glob("*/suite.yaml"))
    if name not in names:
        raise InputError(f"there is no example {name!r}. {suggest(name, names)}")
    if name == "framework" and not all(map(find_spec, ("pydantic_ai", "openai"))):
        command = shlex.join([sys.executable, "-m", "pip", "install", "pydantic-ai-slim[openai]"])
        raise InputError(f"the example `framework` needs pydantic-ai. Run: {command}")
    return bundled("suites") / name


def copy_example(name: str, folder: Path) -> list[Path]:
    """Copy an example into a folder, and give the files written."""
    original = example_folder(name)
    files = [original / "suite.yaml"]
    for pattern in _COPIED_FILES:
        files.extend(sorted(original.glob(pattern)))
    texts = {
        file.relative_to(original).as_posix(): file.read_text(encoding="utf-8") for file in files
    }
    return write_suite(folder, texts)


def write_suite(folder: Path, files: dict[str, str]) -> list[Path]:
    """Write a new suite's files, and a schema that editors find by its first line."""
    files["suite.yaml"] = f"# yaml-language-server: $schema={_SCHEMA_FILE}\n{files['suite.yaml']}"
    return write_new(folder, files | {_SCHEMA_FILE: json.dumps(suite_schema()) + "\n"})


def example(name: str = "triage") -> Path:
    """Give the folder of an example suite that comes with the package.

    The first call copies the example to `workbench-examples` in the working folder, so that you can
    edit it and keep its store. In a clone of the project, you get the clone's own folder instead.

    Args:
        name: One of starter, triage, replies, chinese, extraction, retrieval, agent, framework and
            traces.

    Returns:
        The folder's path, which you can pass wherever a suite is needed.

    Example:
        suite = wb.load(wb.example("triage"))
        print(len(suite.cases), list(suite.variants))
    """
    original = example_folder(name)
    if IS_CHECKOUT:
        return original
    copy = Path("workbench-examples", name).absolute()
    if not (copy / "suite.yaml").exists():
        copy_example(name, copy)
    return copy
