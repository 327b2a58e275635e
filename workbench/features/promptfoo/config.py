"""A promptfoo config and the files that it names, with a list of what cannot be carried over."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import InputError, Place
from workbench.files.tables import parse_json
from workbench.files.text import read_text
from workbench.files.yaml_tree import MOST_ALIASED, parse_yaml
from workbench.util.values import DEEPEST, Json, LocatedDict, LocatedList, as_data

DATA_SUFFIXES = (".yaml", ".yml", ".json")
_CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".sh")
_MEDIA_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp3", ".wav", ".mp4")


class Lost(Exception):
    """This part has no counterpart."""


class Loss(NamedTuple):
    name: str
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.name}: {self.reason}"


class Config:
    def __init__(self, file: Path, out: Path) -> None:
        self.out = out
        self.attached: dict[str, None] = {}  # the vars that are images or PDFs
        if file.is_dir():
            file = file / "promptfooconfig.yaml"
        if file.suffix.lower() not in DATA_SUFFIXES:
            raise InputError(f"{file} is not YAML or JSON, and importing runs no code.")
        self.folder, self.place = file.parent, Place(str(file))
        self.losses: dict[Loss, None] = {}
        self.warnings: dict[Loss, None] = {}
        self._values = 0
        self._raw = parse_yaml(read_text(file, Place()), self.place)
        if not isinstance(self._raw, dict) or not {"prompts", "providers", "tests"} & set(
            self._raw
        ):
            raise InputError(
                f"{file} is not a promptfoo config: it has no prompts, providers or tests."
            )
        self.root = self._resolved(self._raw, self._raw, self.place, 0)

    def lose(self, name: object, place: Place, reason: object) -> Loss:
        loss = Loss(str(name), str(place), str(reason).removesuffix("."))
        self.losses[loss] = None
        return loss

    def warn(self, name: object, place: Place, reason: str) -> None:
        self.warnings[Loss(str(name), str(place), reason)] = None

    def paths(self, reference: str, place: Place) -> list[Path]:
        """The files that a path or a glob names. Raises Lost for code, media and remote data."""
        name = reference.removeprefix("file://")
        if "://" in name or name.startswith(("package:", "exec:")):
            raise Lost("it is not a local file")
        if name.partition(":")[0].lower().endswith(_CODE_SUFFIXES + _MEDIA_SUFFIXES):
            raise Lost("it is code or media, and importing runs no code")
        return self.matching(name, place)

    def matching(self, name: str, place: Place) -> list[Path]:
        if not glob.has_magic(name):
            return [self.folder / name]
        found = sorted(glob.glob(name, root_dir=self.folder, recursive=True))  # noqa: PTH207
        if not found:
            raise place.error(f"no file matches {name}. Paths are relative to the config.")
        return [self.folder / match for match in found]

    def data(self, path: Path, named_at: Place) -> Any:
        text, place = read_text(path, named_at), Place(str(path))
        if path.suffix.lower() == ".jsonl":
            lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
            rows = LocatedList(parse_json(line, place._replace(line=n)) for n, line in lines)
            rows.lines = {index: n for index, (n, _) in enumerate(lines)}
            return self._resolved(rows, rows, place, 0)
        raw = (parse_json if path.suffix.lower() == ".json" else parse_yaml)(text, place)
        return self._resolved(raw, raw, place, 0)

    def _resolved(self, node: object, document: object, place: Place, depth: int) -> Any:
        """The node as typed data, with each `$ref` replaced. A JSON Schema keeps its own."""
        self._values += 1
        if depth > DEEPEST or self._values > MOST_ALIASED:
            raise place.error("`$ref` goes round in a circle, or expands too far. Write it out.")
        if isinstance(node, dict) and isinstance(node.get("$ref"), str):
            name, _, pointer = node["$ref"].partition("#")
            if (
                not pointer.startswith(("/$defs", "/definitions"))
                or pointer.split("/")[1] in self._raw
            ):
                if "://" in name.removeprefix("file://"):
                    return node
                homes = [document, self._raw]
                if name:
                    file = self.folder / name.removeprefix("file://")
                    homes = [parse_yaml(read_text(file, place), Place(str(file)))]
                home, target = _follow(homes, pointer, place.at(node, "$ref"))
                others = {key: value for key, value in node.items() if key != "$ref"}
                return self._resolved(
                    {**target, **others} if others else target, home, place, depth + 1
                )
        if not isinstance(node, dict | list):
            return as_data(node)
        copy: Any = (
            LocatedDict({k: self._resolved(v, document, place, depth + 1) for k, v in node.items()})
            if isinstance(node, dict)
            else LocatedList(self._resolved(item, document, place, depth + 1) for item in node)
        )
        copy.lines = getattr(node, "lines", {})
        return copy


def _follow(homes: list[Any], pointer: str, place: Place) -> tuple[Any, Any]:
    for home in homes:
        node = home
        try:
            for step in pointer.split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            continue
        return home, node
    raise place.error(f"nothing is at #{pointer}. Correct the `$ref`.")


def each(value: object, place: Place) -> Iterator[tuple[Any, Place]]:
    """The items of a list with their places, or a lone value as a list of one."""
    if isinstance(value, list):
        yield from ((item, place.at(value, index)) for index, item in enumerate(value))
    elif value is not None:
        yield value, place


def mapping(value: object, place: Place) -> Json:
    if not isinstance(value, dict | None):
        raise place.error("expected `key: value` pairs here.")
    return {} if value is None else value
