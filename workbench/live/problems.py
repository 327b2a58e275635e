"""What can be wrong with an entry of a draft."""

from typing import Literal, NamedTuple

Part = Literal["variants", "renamed", "removed", "graders", "judge", "cases", "added", "draft"]


class Problem(NamedTuple):
    """Why an entry of a draft cannot be saved. The entry is left out, and all else still runs."""

    part: Part
    key: str
    about: str  # the entry, in words
    message: str
    field: str = ""  # of the entry's form, if one is at fault
    is_conflict: bool = False  # with a change on disk, which the entry could overrule
    on_disk: tuple[str, ...] = ()  # that change, as the lines of a diff
    can_run: bool = False  # it is not left out, and only Save is blocked
    needs_connect: bool = False  # it names an MCP server that the user has yet to ask for

    def __str__(self) -> str:
        if self.field:
            return f"{self.about}, {self.field}: {self.message}"
        return f"{self.about}: {self.message}"
