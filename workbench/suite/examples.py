"""The example suites, and copies of them to start from."""

import json
from pathlib import Path

from workbench.core.errors import InputError, suggest
from workbench.files.output import write_new
from workbench.package import IS_CHECKOUT, bundled
from workbench.suite.schema import suite_schema

_SCHEMA_FILE = "suite.schema.json"


def example_folder(name: str) -> Path:
    names = sorted(file.parent.name for file in bundled("suites").glob("*/suite.yaml"))
    if name not in names:
        raise InputError(f"there is no example {name!r}. {suggest(name, names)}")
    return bundled("suites") / name


def copy_example(name: str, folder: Path) -> list[Path]:
    example = example_folder(name)
    kinds = ("*.csv", "*.py", "prompts/**/v*.txt", "docs/*.md")
    files = [example / "suite.yaml", *(f for kind in kinds for f in sorted(example.glob(kind)))]
    texts = {f.relative_to(example).as_posix(): f.read_text(encoding="utf-8") for f in files}
    return write_suite(folder, texts)


def write_suite(folder: Path, files: dict[str, str]) -> list[Path]:
    files["suite.yaml"] = f"# yaml-language-server: $schema={_SCHEMA_FILE}\n{files['suite.yaml']}"
    return write_new(folder, files | {_SCHEMA_FILE: json.dumps(suite_schema()) + "\n"})


def example(name: str = "triage") -> Path:
    """An example's folder: triage, replies, chinese, extraction, retrieval, agent or starter.

    Outside a clone, it is copied to `workbench-examples` in the working folder on first use, so
    that its store and your edits have a home.
    """
    original = example_folder(name)
    if IS_CHECKOUT:
        return original
    copy = Path("workbench-examples", name).absolute()
    if not (copy / "suite.yaml").exists():
        copy_example(name, copy)
    return copy
