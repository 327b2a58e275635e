"""The project that a suite belongs to."""

from pathlib import Path


def project_of(folder: Path) -> Path:
    """The git repository that holds a suite's folder, or else that folder. Never a home folder."""
    folder, home = folder.resolve(), Path.home().resolve()
    above = (each for each in (folder, *folder.parents) if not home.is_relative_to(each))
    return next((each for each in above if (each / ".git").exists()), folder)
