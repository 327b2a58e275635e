"""A report's scope: the command's flags and cap, which hold for every run in its notebook.

The command writes the scope to a file, and the notebook's kernel reads it. From then on it is
part of every call's `Settings`, as `report`. What the notebook spent and found goes back in that
file.
"""

import json
import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from workbench.engine.run_scope import RunScope
from workbench.files.output import write_text
from workbench.util.values import Json


class ReportScope(BaseModel, defer_build=True):
    """What passes between `workbench report` and its notebook."""

    file: Path
    options: dict[str, object]
    gate_options: dict[str, object]
    run_scope: RunScope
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

    def hand_over(self, name: str, outcome: Json) -> None:
        """Give the command one of the notebook's results."""
        self.shown[name] = outcome
        self.save()

    def save(self) -> None:
        data = self.model_dump() | {"files_read": list(self.files_read)}
        write_text(self.file, json.dumps(data, default=str))
