"""Whether this code runs in a notebook, and whether anybody is looking at it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ipykernel.kernelbase import Kernel


def ipython_shell() -> Any:
    """The running IPython shell, or None. Asking does not import IPython."""
    if "IPython" not in sys.modules:
        return None
    return sys.modules["IPython"].get_ipython()


def kernel() -> Kernel | None:
    """The notebook kernel that runs this code, if there is one."""
    return getattr(ipython_shell(), "kernel", None)


def headless() -> bool:
    """Whether a program such as papermill runs the notebook, with nobody watching.

    Such a client cannot answer `input()`, and says so in each request.
    """
    running_kernel = kernel()
    if not running_kernel:
        return False
    request = running_kernel.get_parent("shell")  # type: ignore[no-untyped-call]
    return not request.get("content", {}).get("allow_stdin", True)
