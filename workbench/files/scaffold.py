"""A new suite to start from: a small example, or one around the user's own table."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError, Place, suggest
from workbench.core.package import bundled
from workbench.core.values import as_text, fold, is_blank, to_json
from workbench.files.cases import KNOWN_FIELDS
from workbench.files.output import write_new
from workbench.files.schema import suite_schema
from workbench.files.sources import case_rows
from workbench.files.suite import build_suite
from workbench.files.yaml_text import to_yaml

_LIKELY = {
    "input": ("input", "question", "prompt", "text", "query", "message", "review", "输入", "问题"),
    "expected": (
        *("expected", "expected_output", "expected_answer", "answer", "label", "target"),
        *("ideal", "reference", "ground_truth", "intent", "期望", "答案"),
    ),
    "recorded": ("output", "response", "actual", "actual_output", "prediction", "completion"),
}
_SCHEMA_FILE = "suite.schema.json"


def example_folder(name: str) -> Path:
    names = sorted(file.parent.name for file in bundled("suites").glob("*/suite.yaml"))
    if name not in names:
        raise InputError(f"there is no example {name!r}. {suggest(name, names)}")
    return bundled("suites") / name


def copy_example(name: str, folder: Path) -> list[Path]:
    example = example_folder(name)
    files = [example / "suite.yaml", *example.glob("*.csv"), *sorted(example.rglob("v*.txt"))]
    texts = {f.relative_to(example).as_posix(): f.read_text(encoding="utf-8") for f in files}
    return _write(folder, texts)


def suite_around(table: Path, folder: Path, sheet: str | None) -> list[Path]:
    """The table stays where it is. The suite's `columns` shows what was taken for what."""
    source: dict[str, Any] = {"file": table} | ({"sheet": sheet} if sheet else {})
    wanted = KNOWN_FIELDS.union(*_LIKELY.values())
    rows = [row.fields for row in case_rows(source, {}, Path(), wanted, Place())]
    if not rows:
        raise InputError(f"{table} has no rows under a header. Add some cases.")
    roles = _guess_roles(rows)
    columns = {roles[r]: r for r in ("input", "expected") if r in roles and fold(roles[r]) != r}
    labels = sorted({as_text(row.get(roles.get("expected", ""))).strip() for row in rows} - {""})
    prompt = "Answer briefly."
    if 1 < len(labels) <= min(100, len(rows) / 2):
        prompt = f"Answer with one of these labels: {', '.join(labels)}.".replace("{{", "{ {")
    variants: Any = "prompts"
    if "recorded" in roles:
        variants = {"recorded": {"recorded": roles["recorded"]}, "v1": {"file": "prompts/v1.txt"}}
    keys = {"model": "local", "params": {"max_tokens": 60}, "cases": source, "columns": columns}
    build_suite(keys | {"variants": [prompt]})  # so that a table with a fault leaves no files
    path = Path(os.path.relpath(table, folder)).as_posix()
    keys |= {"cases": source | {"file": path} if sheet else path, "variants": variants}
    text = to_yaml({"version": 1} | {key: value for key, value in keys.items() if value})
    text = text.replace(
        "model: local", "model: local  # small and weak; name your own for real work", 1
    )
    if all(not is_blank(row.get(roles.get("expected", ""))) for row in rows):
        text += f"graders:\n  - {to_json({'type': 'contains'})}\n".replace('"', "")
    return _write(folder, {"suite.yaml": text, "prompts/v1.txt": prompt + "\n"})


def _guess_roles(rows: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    names = {fold(name): name for row in rows for name in row}
    roles = {
        role: found[0]
        for role, likely in _LIKELY.items()
        if (found := [names[n] for n in likely if n in names])
    }
    free = [
        name
        for key, name in names.items()
        if key not in KNOWN_FIELDS and name not in roles.values()
    ]
    if "input" not in roles:
        if not free:
            raise InputError("no column of the table looks like an input. Name one `input`.")
        roles["input"] = max(
            free, key=lambda name: sum(len(as_text(row.get(name))) for row in rows)
        )
    others = [name for name in names.values() if name != roles["input"]]
    if (
        "expected" not in roles
        and len(others) == 1
        and fold(others[0]) in {*map(fold, free), "category"}
    ):
        roles["expected"] = others[0]
    return roles


def _write(folder: Path, files: dict[str, str]) -> list[Path]:
    files["suite.yaml"] = f"# yaml-language-server: $schema={_SCHEMA_FILE}\n{files['suite.yaml']}"
    return write_new(folder, files | {_SCHEMA_FILE: json.dumps(suite_schema()) + "\n"})
