"""A script that runs a server, as the leader of its process group, and leaves nothing behind.

The `mcp` package ends a server that we close. This also ends the programs that a server leaves
running when it exits, and ends the server if our own process is killed.
"""

import os
import signal
import subprocess
import sys
import threading
import time

_INTERVAL = 0.2  # seconds between looks at the parent


def supervise(parent_id: int, command: list[str]) -> None:
    threading.Thread(target=_end_with, args=(parent_id,), daemon=True).start()
    try:
        code = subprocess.call(command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    else:
        if code:
            print(f"(exit code {code})", file=sys.stderr, flush=True)
    finally:
        _end_group()


def _end_with(parent_id: int) -> None:
    while os.getppid() == parent_id:
        time.sleep(_INTERVAL)
    _end_group()


def _end_group() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    supervise(int(sys.argv[1]), sys.argv[2:])
