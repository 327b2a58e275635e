"""The accepted baseline's file: JSON with a line for each case, so that its diffs read well."""

from __future__ import annotations

from pathlib import Path

from workbench.core.errors import InputError, Place
from workbench.core.values import to_json
from workbench.features.gate.accepted import FORMAT, Accepted
from workbench.files.output import write_text
from workbench.files.tables import parse_json
from workbench.files.text import read_text
from workbench.suite.suite import Suite


def accepted_file(suite: Suite) -> Path:
    stem = suite.path.stem if suite.path else suite.name
    return suite.folder / ("baseline.json" if stem == "suite" else f"{stem}.baseline.json")


def write_accepted(path: Path, accepted: Accepted) -> None:
    head = accepted.model_dump()
    cases = [
        f"    {to_json(key)}: {to_json(case)}" for key, case in sorted(head.pop("cases").items())
    ]
    lines = [f"  {to_json(key)}: {to_json(value)}" for key, value in head.items()]
    lines.append('  "cases": {\n' + ",\n".join(cases) + "\n  }")
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_accepted(path: Path) -> Accepted:
    if not path.exists():
        raise InputError(
            f"there is no accepted baseline at {path}. Run `workbench baseline accept`."
        )
    try:
        raw = parse_json(read_text(path, Place()), Place())
        newer = (
            isinstance(raw, dict) and isinstance(raw.get("format"), int) and raw["format"] > FORMAT
        )
        if not newer:
            return Accepted.parse(raw, Place())
    except InputError as error:
        raise InputError(
            f"the accepted baseline {path} is damaged ({error}) "
            "Restore it from git, or run `workbench baseline accept` again. If a newer release "
            "wrote it, upgrade Prompt Workbench."
        ) from None
    raise InputError(f"{path} was written by a newer release. Upgrade Prompt Workbench.")
