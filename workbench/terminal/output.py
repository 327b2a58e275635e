"""What commands print, and their exit codes."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from workbench.util.values import printable

BLOCKED, BAD_INPUT, INCONCLUSIVE = 1, 2, 3


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def complain(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def say_json(data: object) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2, default=str)
    print(re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", text))


def say_result(result: Any, as_json: bool) -> None:
    say_json(result.to_dict()) if as_json else say(repr(result))


def say_table(rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """Print a header and its rows. The first `left` columns are text, and the rest are figures."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(rows[0]):
        table.add_column(Text(name), justify="left" if index < left else "right", overflow="fold")
    for row in rows[1:]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def users_code() -> Iterator[None]:
    """While a suite's own functions may run, what they print goes to standard error."""
    with redirect_stdout(sys.stderr):
        yield
