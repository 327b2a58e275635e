"""What an application needs to use an exported prompt: `load`, `Log` and `assign`.

This package, and each of our modules that it imports, needs only the standard library.
"""

from workbench.core.errors import InputError
from workbench.runtime.assignment import assign
from workbench.runtime.log import LogWriter
from workbench.runtime.prompt import Prompt, load

Log = LogWriter

__all__ = ["InputError", "Log", "Prompt", "assign", "load"]
