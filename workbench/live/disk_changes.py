"""What has changed on disk, as the lines that are shown with a conflict."""

from difflib import unified_diff

from workbench.files.yaml_text import to_yaml

_MOST_LINES = 200


def disk_lines(before: object, now: object) -> tuple[str, ...]:
    """Give a unified diff from the value that an edit started from to the one on disk.

    >>> disk_lines("a\\nb", "a\\nc")
    (' a', '-b', '+c')
    """
    diff = unified_diff(_lines(before), _lines(now), n=1, lineterm="")
    lines = list(diff)[3:]  # without ---, +++ and the first @@
    if len(lines) > _MOST_LINES:
        return (*lines[:_MOST_LINES], "@@")
    return tuple(lines)


def _lines(value: object) -> list[str]:
    if not value:
        return []
    if isinstance(value, str):
        return value.split("\n")
    return to_yaml(value).splitlines()
