"""Writes the lines of a debug log."""

import math
import os
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workbench.util.secrets import Secrets
from workbench.util.values import Json, as_text, digest, to_json


def new_entry(fields: Mapping[str, object]) -> Json:
    """An entry with the fields that are not None, and with an id and a time if they have none."""
    time = fields.get("time") or datetime.now(UTC)
    if isinstance(time, datetime):
        time = time.isoformat(timespec="milliseconds")
    entry: Json = {
        "format": 1,
        "id": uuid.uuid4().hex,
        "input_hash": digest(as_text(fields.get("input")))[:16],
    }
    entry |= {name: value for name, value in fields.items() if value is not None}
    entry["time"] = time
    return entry


def append(path: Path, entry: Mapping[str, object]) -> None:
    """Add a line in one write, so that several processes can share a log. Raises OSError."""
    text = Secrets().out_of_output(to_json(_plain(entry)))
    line = f"{text}\n".encode(errors="replace")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # the last line is torn, and must not spoil this one
                line = b"\n" + line
        file.write(line)


def _plain(value: object) -> Any:
    """The value with NumPy's types as Python's, and with None for NaN and infinity."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
