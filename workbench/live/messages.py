"""Messages as the screen shows them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from workbench.core.errors import InputError
from workbench.results.views.screen_words import for_screen
from workbench.suite.case_names import title
from workbench.suite.suite import Suite
from workbench.util.values import quote

# Where a value is in a file's lists, as in `suite.yaml, line 7, graders[0]: ...`.
_INDEXED_PLACE = re.compile(r"(?:(?<=\d), |^)[\w.-]*\[\d+\][\w.\[\]]*(?=: | ?\.)")
_DERIVED_ID = re.compile(r"'([0-9a-f]{12}(?:-\d+)?)'")


def on_screen(message: object, suite: Suite) -> str:
    """Give a message with short paths, with no `graders[0]`, and with each case named by text."""

    def case_named(match: re.Match[str]) -> str:
        case = next((case for case in suite.cases if case.id == match[1]), None)
        return quote(title(case), 40) if case else "that is new"

    text = str(message)
    for folder in (suite.folder, suite.folder.resolve()):
        if folder != folder.parent:
            text = text.replace(f"{folder}{os.sep}", "")
    text = _INDEXED_PLACE.sub("", text).removeprefix(": ").removeprefix("the new case: ")
    text = _DERIVED_ID.sub(case_named, text)
    return for_screen(text, {case.id: case for case in suite.cases}) if text else ""


@contextmanager
def worded_for_screen(suite: Suite) -> Iterator[None]:
    """Raise any InputError of the block with its message as the screen shows it."""
    try:
        yield
    except InputError as error:
        raise InputError(on_screen(error, suite)) from error.__cause__
