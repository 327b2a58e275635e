"""The project that a suite belongs to."""

from pathlib import Path


def project_of(folder: Path) -> Path:
    """The git repository that holds a suite's folder, or else that folder. Never a home folder."""
    folder = folder.resolve()
    home = Path.home().resolve()
    for candidate in (folder, *folder.parents):
        if not home.is_relative_to(candidate) and (candidate / ".git").exists():
            return candidate
    return folder
