"""Finds the suites that some files and folders mean, without loading any."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from workbench.core.errors import InputError, Place
from workbench.files.git_changes import ignored_in
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml

YAML_SUFFIXES = (".yaml", ".yml")
_USUAL_NAMES = ("suite.yaml", "suite.yml")
_NEEDED_KEYS = {"cases", "variants"}
_MISSPELT_KEYS = {"case", "variant", "Cases", "Variants"}  # which loading will point out
_TELLING_KEYS = {*_NEEDED_KEYS, "extends", "model", "graders", "judge", "baseline", "gate"}
_TOP_LEVEL_KEY = re.compile(r"""^["']?(\w+)["']?[ \t]*:""", re.MULTILINE)
_INSTALLED = ("node_modules", "site-packages", "__pycache__")


def is_suites_folder(folder: Path) -> bool:
    """Tell whether a folder is itself a suite."""
    return any((folder / name).is_file() for name in _USUAL_NAMES)


def find_suites(paths: Sequence[Path], *, recursive: bool = False) -> list[Path]:
    """List each suite's file once. With `recursive`, a folder that is a suite is searched too."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _files_meant(path.expanduser(), recursive):
            files.setdefault(file.resolve(), file)
    return without_bases(list(files.values()))


def _files_meant(path: Path, recursive: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    if is_suites_folder(path) and not recursive:
        return [path / name for name in _USUAL_NAMES if (path / name).is_file()][:1]
    if files := suites_below(path):
        return files
    raise InputError(
        f"{path} holds no suite.yaml, and no suite is below it. Name a suite's file, or run "
        "`workbench init`."
    )


def suites_below(folder: Path) -> list[Path]:
    """List the suites' files in and below a folder, in the order of their paths."""
    return without_bases([file for file in sorted(_yaml_files(folder)) if looks_like_suite(file)])


def is_skipped(name: str) -> bool:
    """Tell whether a search passes over a file or a folder of this name."""
    return name.startswith(".") or name in _INSTALLED


def _yaml_files(top: Path) -> Iterator[Path]:
    ignored = ignored_in(top)

    def is_searched(path: Path) -> bool:
        is_environment = any(os.path.lexists(path / mark) for mark in ("pyvenv.cfg", "conda-meta"))
        return not (is_skipped(path.name) or path in ignored or is_environment)

    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if is_searched(Path(folder, name))]
        for name in names:
            if name.lower().endswith(YAML_SUFFIXES) and is_searched(Path(folder, name)):
                yield Path(folder, name)


def looks_like_suite(file: Path) -> bool:
    """Tell whether a YAML file is meant as a suite. A broken one must be found too."""
    if file.name in _USUAL_NAMES:
        return True
    keys = _keys_with_inherited(file)
    if file.stem == "base":
        return keys >= _NEEDED_KEYS
    has_suites_keys = len(keys & _TELLING_KEYS) > 1
    return has_suites_keys and bool(keys & {*_NEEDED_KEYS, *_MISSPELT_KEYS})


def without_bases(files: Sequence[Path]) -> list[Path]:
    """Leave out the files that others extend, unless they are whole suites themselves."""
    extended = {base for file in files for base in _bases_of(file)}

    def is_base(file: Path) -> bool:
        if file.resolve() not in extended or file.resolve() in _bases_of(file):  # or is a circle
            return False
        return file.stem == "base" or not _keys_with_inherited(file) >= _NEEDED_KEYS

    return [file for file in files if not is_base(file)]


def _keys_with_inherited(file: Path) -> set[str]:
    return {key for each in (file, *_bases_of(file)) for key in _top_level(each)}


def _bases_of(file: Path) -> list[Path]:
    """List the files that one extends, directly or through another."""
    bases: list[Path] = []
    waiting = [file]
    while waiting:
        child = waiting.pop()
        named = _top_level(child).get("extends")
        for name in named if isinstance(named, list) else [named]:
            if not isinstance(name, str):
                continue
            base = Path(os.path.realpath(child.parent / name))
            if base not in bases:
                bases.append(base)
                waiting.append(base)
    return bases


def _top_level(file: Path) -> Mapping[str, object]:
    """Give a file's top-level keys. If it is not valid YAML, they have no values."""
    try:
        text = read_text(file, Place())
    except InputError:
        return {}
    keys = dict.fromkeys(_TOP_LEVEL_KEY.findall(text))
    is_in_braces = "{" in text[:200]
    if "extends" in keys or is_in_braces:  # a large file of cases is not worth parsing
        with suppress(InputError):
            raw = parse_yaml(text, Place())
            return raw if isinstance(raw, Mapping) else {}
    return keys
