"""A promptfoo config and the files that it names, with a list of what cannot be carried over."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import InputError, Place
from workbench.files.tables import parse_json
from workbench.files.text import read_text
from workbench.files.yaml_tree import MOST_ALIASED, parse_yaml
from workbench.util.values import DEEPEST, Json, LocatedDict, LocatedList, as_data

DATA_SUFFIXES = (".yaml", ".yml", ".json")
_MAIN_KEYS = {"prompts", "providers", "tests"}
_CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".sh")
_MEDIA_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp3", ".wav", ".mp4")


class Lost(Exception):
    """Raised when a part of the config has no counterpart in a suite. The message says why."""


class Loss(NamedTuple):
    """A part of the config that was left out, or that works differently in the suite."""

    name: str
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.name}: {self.reason}"


class Config:
    """A promptfoo config that is being imported into the folder `out`.

    `root` has its keys. `losses`, `warnings` and `attached` are dicts that serve as ordered sets.
    """

    def __init__(self, file: Path, out: Path) -> None:
        if file.is_dir():
            file = file / "promptfooconfig.yaml"
        if file.suffix.lower() not in DATA_SUFFIXES:
            raise InputError(
                f"{file} is not YAML or JSON, and importing runs no code. Convert it to YAML."
            )
        self.out = out
        self.folder = file.parent
        self.place = Place(str(file))
        self.losses: dict[Loss, None] = {}
        self.warnings: dict[Loss, None] = {}
        self.attached: dict[str, None] = {}  # the vars that are images or PDFs
        self._nodes_resolved = 0
        self._raw = parse_yaml(read_text(file, Place()), self.place)
        if not isinstance(self._raw, dict) or _MAIN_KEYS.isdisjoint(self._raw):
            raise InputError(
                f"{file} is not a promptfoo config: it has no prompts, providers or tests."
            )
        self.root = self._resolved(self._raw, self.place, document=self._raw)

    def place_of(self, key: str) -> Place:
        """Give the place of one of the config's top-level keys."""
        return self.place.at(self.root, key)

    def path_from_suite(self, path: Path) -> str:
        """Write a path as the new suite must name it."""
        return Path(os.path.relpath(path, self.out)).as_posix()

    def lose(self, name: object, place: Place, reason: object) -> Loss:
        """Note that a part is not carried over."""
        loss = Loss(str(name), str(place), str(reason).removesuffix("."))
        self.losses[loss] = None
        return loss

    def warn(self, name: object, place: Place, reason: str) -> None:
        """Note that a part is carried over, but works differently."""
        self.warnings[Loss(str(name), str(place), reason)] = None

    def paths(self, reference: str, place: Place) -> list[Path]:
        """Give the files that a reference names. Raises Lost for code, media and remote data."""
        name = reference.removeprefix("file://")
        if "://" in name or name.startswith(("package:", "exec:")):
            raise Lost("it is not a local file")
        if name.partition(":")[0].lower().endswith(_CODE_SUFFIXES + _MEDIA_SUFFIXES):
            raise Lost("it is code or media, and importing runs no code")
        return self.matching(name, place)

    def matching(self, name: str, place: Place) -> list[Path]:
        """Give the files that a path or a glob names, from the config's folder."""
        if not glob.has_magic(name):
            return [self.folder / name]
        names = sorted(glob.glob(name, root_dir=self.folder, recursive=True))  # noqa: PTH207
        if not names:
            raise place.error(f"no file matches {name}. Paths are relative to the config.")
        return [self.folder / match for match in names]

    def data(self, path: Path, named_at: Place) -> Any:
        """Read a YAML, JSON or JSONL file, with each `$ref` replaced."""
        text = read_text(path, named_at)
        place = Place(str(path))
        suffix = path.suffix.lower()
        document: Any
        if suffix == ".jsonl":
            document = _parse_jsonl(text, place)
        elif suffix == ".json":
            document = parse_json(text, place)
        else:
            document = parse_yaml(text, place)
        return self._resolved(document, place, document=document)

    def _resolved(self, node: object, place: Place, *, document: object, depth: int = 0) -> Any:
        """Copy a node of `document` as typed data, with each `$ref` replaced."""
        self._nodes_resolved += 1
        if depth > DEEPEST or self._nodes_resolved > MOST_ALIASED:
            raise place.error("`$ref` goes round in a circle, or expands too far. Write it out.")
        if isinstance(node, dict) and self._is_reference(node):
            return self._referred_to(node, place, document=document, depth=depth)

        def resolved(child: object) -> Any:
            return self._resolved(child, place, document=document, depth=depth + 1)

        copy: Any
        if isinstance(node, dict):
            copy = LocatedDict({key: resolved(value) for key, value in node.items()})
        elif isinstance(node, list):
            copy = LocatedList([resolved(item) for item in node])
        else:
            return as_data(node)
        copy.lines = getattr(node, "lines", {})
        return copy

    def _is_reference(self, node: Json) -> bool:
        """Tell whether a node has a `$ref` to replace. A JSON Schema keeps its own."""
        reference = node.get("$ref")
        if not isinstance(reference, str):
            return False
        pointer = reference.partition("#")[2]
        if pointer.startswith(("/$defs", "/definitions")):
            return pointer.split("/")[1] in self._raw
        return True

    def _referred_to(self, node: Json, place: Place, *, document: object, depth: int) -> Any:
        """Give what a node's `$ref` points to, with the node's other keys laid over it."""
        name, _, pointer = node["$ref"].partition("#")
        if "://" in name.removeprefix("file://"):
            return node
        if name:
            file = self.folder / name.removeprefix("file://")
            documents = [parse_yaml(read_text(file, place), Place(str(file)))]
        else:
            documents = [document, self._raw]
        target, its_document = _follow(pointer, documents, place.at(node, "$ref"))
        other_keys = {key: value for key, value in node.items() if key != "$ref"}
        if other_keys:
            target = {**target, **other_keys}
        return self._resolved(target, place, document=its_document, depth=depth + 1)


def _parse_jsonl(text: str, place: Place) -> Any:
    rows = LocatedList()
    rows.lines = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            rows.lines[len(rows)] = number
            rows.append(parse_json(line, place._replace(line=number)))
    return rows


def _follow(pointer: str, documents: list[Any], place: Place) -> tuple[Any, Any]:
    """Give the node at a JSON Pointer (RFC 6901), and the first of the documents that has one."""
    for document in documents:
        node = document
        try:
            for step in pointer.split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except (LookupError, TypeError, ValueError):
            continue
        return node, document
    raise place.error(f"nothing is at #{pointer}. Correct the `$ref`.")


def placed_items(value: object, place: Place) -> Iterator[tuple[Any, Place]]:
    """Yield the items of a list with their places. A lone value counts as a list of one."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield item, place.at(value, index)
    elif value is not None:
        yield value, place


def mapping(value: object, place: Place) -> Json:
    """Give a value that must be a mapping. One that is absent counts as empty."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise place.error("expected `key: value` pairs here.")
    return value
