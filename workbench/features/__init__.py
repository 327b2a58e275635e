"""Features. Each has a folder, and deleting that removes it.

The product finds these modules in a folder by their names:

- `command.py`, whose `app` has its commands;
- `screen.py`, whose `VIEWS` and `ACTIONS` serve its part of the workbench's screen;
- `after_gate.py`, whose `explain_gate` adds to a blocked verdict.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType


def modules(name: str) -> Iterator[ModuleType]:
    """Import each feature's module of this name, one at a time."""
    for file in sorted(Path(__file__).parent.glob(f"*/{name}.py")):
        yield import_module(f"{__name__}.{file.parent.name}.{name}")
