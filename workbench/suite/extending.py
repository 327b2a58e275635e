"""`extends`: a suite's keys, with those of its bases as their defaults."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.core.variant import Syntax
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.relocation import Relocation
from workbench.util.values import LocatedDict, LocatedList, quote

MERGED_KEYS = ("params", "gate", "lint", "review", "alerts")  # pair by pair
_NOT_INHERITED = ("name", "extends")

ReadFile = Callable[[Path, Place], str]


class SuiteLayer(NamedTuple):
    """The keys of a suite or of one of its bases, as they were typed."""

    file: Path | None  # None for a suite made in Python
    keys: Any

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()

    @property
    def place(self) -> Place:
        return PlaceInLayers(str(self.file or ""))

    @property
    def graders(self) -> list[Any]:
        return _as_list(self.keys.get("graders"))


class PlaceInLayers(Place):
    """A place that follows a merged value into the file that it came from."""

    __slots__ = ()

    def at(self, container: object, key: str | int) -> Place:
        place: Place = getattr(container, "places", {}).get(key) or super().at(container, key)
        return PlaceInLayers(*place) if hasattr(container, "places") else place


class _MergedDict(LocatedDict):
    places: dict[str, Place]


class _MergedList(LocatedList):
    places: dict[int, Place]


def layers_of(keys: Any, file: Path | None, read: ReadFile = read_text) -> list[SuiteLayer]:
    """List a suite's bases, the furthest first, and then the suite itself."""
    layers = [SuiteLayer(file, keys)]
    while isinstance(layers[0].keys, Mapping) and layers[0].keys.get("extends") is not None:
        place = layers[0].place.at(layers[0].keys, "extends")
        base = _base_file(layers[0], place)
        chain = [layer.file.resolve() for layer in reversed(layers) if layer.file]
        if base in chain:
            names = " → ".join(map(str, [*chain[chain.index(base) :], base]))
            raise place.error(f"these files extend each other in a circle: {names}. Remove one.")
        base_keys = parse_yaml(read(base, place), Place(str(base)))
        if not isinstance(base_keys, Mapping):
            raise place.error(f"{base} holds no `key: value` pairs. Write a suite's keys in it.")
        layers.insert(0, SuiteLayer(base, base_keys))
    return layers


def _base_file(layer: SuiteLayer, place: Place) -> Path:
    name = layer.keys["extends"]
    if not isinstance(name, str | Path) or not str(name).strip() or "\0" in str(name):
        raise place.error(
            f"expected one file, such as ../base.yaml, not {quote(name)}. "
            "To use several bases, make one extend another."
        )
    path = layer.folder / Path(name).expanduser()
    if path.is_dir():
        path /= "suite.yaml"
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise place.error(f"{name} is not a YAML file. Name one, such as ../base.yaml.")
    return path.resolve()


def bases_in(layers: Sequence[SuiteLayer]) -> tuple[Path, ...]:
    return tuple(layer.file for layer in layers[:-1] if layer.file)


def holder_of(key: str, layers: Sequence[SuiteLayer]) -> SuiteLayer:
    """Give the nearest layer that sets a key or, if none does, the suite's own."""
    return next((layer for layer in reversed(layers) if key in layer.keys), layers[-1])


def syntax_of(layers: Sequence[SuiteLayer]) -> Syntax:
    syntax: Syntax = holder_of("template", layers).keys.get("template") or "plain"
    return syntax


def merged_keys(layers: Sequence[SuiteLayer]) -> Any:
    """Give the keys that the layers make together, with paths from the suite's folder.

    A `PlaceInLayers` finds the file and the line of each.
    """
    suite = layers[-1]
    if len(layers) == 1:
        return suite.keys
    merged = _merged_dict()
    for layer in layers:
        relocation = Relocation(layer.folder, suite.folder, syntax_of(layers))
        for key, typed in layer.keys.items():
            if key in _NOT_INHERITED and layer is not suite:
                continue
            value = relocation.value(key, typed)
            place = layer.place.at(layer.keys, key)
            if key == "graders":
                _add_graders(merged, value, place)
            elif key in MERGED_KEYS and isinstance(value, Mapping):
                _add_pairs(merged, key, value, place)
            elif value is None:
                merged.pop(key, None)
            else:
                merged[key] = value
            merged.places[key] = place
    return merged


def _add_graders(merged: _MergedDict, typed: object, place: Place) -> None:
    if typed is None:
        return
    if "graders" not in merged:
        merged["graders"] = _MergedList()
        merged["graders"].places = {}
    for index, item in enumerate(_as_list(typed)):
        merged["graders"].places[len(merged["graders"])] = place.at(typed, index)
        merged["graders"].append(item)


def _add_pairs(merged: _MergedDict, key: str, pairs: Mapping[str, object], place: Place) -> None:
    """Lay pairs over the inherited ones. A null takes one away."""
    if not isinstance(merged.get(key), _MergedDict):
        merged[key] = _merged_dict()
    for name, value in pairs.items():
        if value is None:
            merged[key].pop(name, None)
        else:
            merged[key][name] = value
            merged[key].places[name] = place.at(pairs, name)


def _merged_dict() -> _MergedDict:
    merged = _MergedDict()
    merged.places = {}
    return merged


def _as_list(typed: object) -> list[Any]:
    if typed is None:
        return []
    return list(typed) if isinstance(typed, list | tuple) else [typed]
