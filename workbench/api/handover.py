"""What passes between `workbench report` and the kernel that runs its notebook.

The command names a folder in an environment variable. It leaves its flags there, which become the
defaults of every run in the notebook, and the notebook leaves its outcome there.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

VARIABLE = "WORKBENCH_REPORT"


def send(folder: Path, topic: str, message: dict[str, Any]) -> None:
    (draft := folder / f"{topic}.draft").write_text(json.dumps(message, default=str))
    draft.replace(folder / f"{topic}.json")


def receive(folder: Path, topic: str) -> dict[str, Any]:
    file = folder / f"{topic}.json"
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def from_command(topic: str) -> dict[str, Any]:
    """What the command asked for. It is empty outside a report."""
    folder = os.environ.get(VARIABLE)
    return receive(Path(folder), topic) if folder else {}


def to_command(topic: str, message: Callable[[], dict[str, Any]]) -> None:
    if folder := os.environ.get(VARIABLE):
        send(Path(folder), topic, message())
