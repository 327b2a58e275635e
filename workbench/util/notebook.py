"""Whether this code runs in a notebook, and whether anybody is looking at it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ipykernel.kernelbase import Kernel


def kernel() -> Kernel | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def headless() -> bool:
    """A client that cannot answer `input()`, such as papermill, says so in each request."""
    request = own.get_parent("shell") if (own := kernel()) else {}  # type: ignore[no-untyped-call]
    return not request.get("content", {}).get("allow_stdin", True)
