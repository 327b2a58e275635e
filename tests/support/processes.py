"""The command as a process of its own."""

import subprocess
import sys


def started(*arguments, before=(), **options):
    """Start `workbench` with these arguments. `before` is a program to run it through."""
    command = [*before, sys.executable, "-m", "workbench", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
