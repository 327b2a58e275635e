"""The files that a grader's options name, as `{file: PATH}`."""

from pathlib import Path

from workbench.core.errors import InputError, Place
from workbench.files.tables import parse_json
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.util.project import project_of
from workbench.util.values import as_data


def read_option(folder: Path, name: str, is_data: bool) -> object:
    """Read the file's text, or the JSON or YAML that it holds. `folder` is the suite's."""
    path = folder / Path(name).expanduser()
    text = read_text(path, Place())
    if not text.strip():
        raise InputError(f"{path} is empty. Fill it in, or name another file.")
    if not is_data:
        return text.strip()
    if path.suffix.lower() == ".json":
        return as_data(parse_json(text, Place(str(path))))
    return as_data(parse_yaml(text, Place(str(path))))


def read_option_of_case(folder: Path, name: str, is_data: bool) -> object:
    """Read a file for a grader in a case file, unless it is hidden or outside the project.

    A table may come from anywhere, so it cannot have a private file sent to a judge.
    """
    path = (folder / Path(name).expanduser()).resolve()
    if _is_private(path, project_of(folder)):
        raise InputError(
            f"a grader in a case file cannot read {name}, which is hidden or outside the project. "
            "Move the file, or name it in the suite's own `graders`."
        )
    return read_option(folder, name, is_data)


def _is_private(path: Path, project: Path) -> bool:
    if not path.is_relative_to(project):
        return True
    return any(part.startswith(".") for part in path.relative_to(project).parts)
