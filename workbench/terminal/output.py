"""What commands print, and their exit codes."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from workbench.util.values import printable

BLOCKED = 1
BAD_INPUT = 2
INCONCLUSIVE = 3


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def complain(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def say_json(data: object) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2, default=str)
    # JSON leaves DEL and the C1 controls as they are, and a terminal might act on them.
    print(re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", text))


def say_result(result: Any, as_json: bool) -> None:
    if as_json:
        say_json(result.to_dict())
    else:
        say(repr(result))


def say_table(rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """Print a header and its rows. The first `left` columns are text, and the rest are figures."""
    from rich import box
    from rich.console import Console, JustifyMethod
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(rows[0]):
        justify: JustifyMethod = "left" if index < left else "right"
        table.add_column(Text(name), justify=justify, overflow="fold")
    for row in rows[1:]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    width = None if sys.stdout.isatty() else 200  # None is the terminal's own
    Console(width=width).print(table)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Send what is printed to standard error, while a suite's own functions may run."""
    with redirect_stdout(sys.stderr):
        yield
