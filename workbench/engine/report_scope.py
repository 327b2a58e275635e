"""In a notebook that `workbench report` runs, the command's flags and cap hold for every run.

The command puts a call of `enter` before the notebook's own cells, with the file that holds
the scope. The notebook's spending and results go back in that file.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from workbench.core.values import Json
from workbench.engine.settings import Sitting
from workbench.files.output import write_text


class ReportScope(BaseModel, defer_build=True):
    file: Path
    options: dict[str, object]
    gate_options: dict[str, object]
    sitting: Sitting
    attended: bool  # whether somebody is at the command, to interrupt a second time
    parent: int = 0  # the kernel's parent process
    interrupted: bool = False
    files_read: set[str] = set()  # by the notebook's runs
    shown: dict[str, Json] = {}  # the last run and the last gate

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls.model_validate(json.loads(file.read_bytes()))

    @property
    def orphaned(self) -> bool:
        """Whether the command was killed. Its kernel would live on for a second."""
        return os.getppid() != self.parent

    def save(self) -> None:
        write_text(
            self.file,
            json.dumps(self.model_dump() | {"files_read": [*self.files_read]}, default=str),
        )


current: ReportScope | None = None


def enter(file: str) -> None:
    global current
    current = ReportScope.read(Path(file))
    current.parent = os.getppid()


def hand_over(name: str, outcome: Callable[[], Json]) -> None:
    if current is not None:
        current.shown[name] = outcome()
        current.save()
