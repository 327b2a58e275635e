"""A commit's files, written out beside the work tree."""

from pathlib import Path
from typing import NamedTuple


class Export(NamedTuple):
    """A copy of a repository's files, as they were at some commit."""

    top: Path  # the folder that holds the copy
    work_tree: Path  # the top of the user's own checkout
    commit: str
    left_out: tuple[str, ...]  # what only the work tree has: ignored files, submodules
    untrue: dict[Path, str]  # files and folders that are not as the commit had them, with why

    def why_not_as_committed(self, file: Path) -> str:
        """Why reading this file does not give the commit's content. Empty if it does."""
        for path, reason in self.untrue.items():
            if file.is_relative_to(path):
                return reason
        return ""

    def in_work_tree(self, path: Path) -> Path:
        """Where a path of the export is in the work tree."""
        return self.work_tree / path.relative_to(self.top)

    def copy_of(self, path: Path) -> Path | None:
        """Where a path of the work tree is in the export, or None for a path outside it."""
        path = path.resolve()
        if path.is_relative_to(self.top) or not path.is_relative_to(self.work_tree):
            return None
        return self.top / path.relative_to(self.work_tree)
