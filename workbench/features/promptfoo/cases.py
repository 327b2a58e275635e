"""promptfoo's tests, defaults and scenarios as cases."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.attachments import ATTACHMENT_SUFFIXES
from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.assertions import ALWAYS, Assertions, placeholder
from workbench.features.promptfoo.config import Config, Loss, Lost, each, mapping
from workbench.features.promptfoo.sheet import sheet_tests
from workbench.files.text import read_text
from workbench.suite.cases import KNOWN_FIELDS
from workbench.templating import nunjucks
from workbench.util.values import Json, as_text, fold

MOST_CASES = 100_000

_KEYS = {"description", "vars", "assert", "options", "metadata", "threshold", "providerOutput"}
_OPTIONS = {
    "prefix",
    "suffix",
    "provider",
    "disableVarExpansion",
    "rubricPrompt",
    "factuality",
    "runSerially",
}
_TAKEN = (KNOWN_FIELDS - {"input", "expected"}) | {
    "vars",
    "provider_output",
    "prompt_prefix",
    "prompt_suffix",
}


class Layer(NamedTuple):
    """A test, or defaults that lie under one."""

    keys: Json
    place: Place


def read_cases(
    config: Config, assertions: Assertions, everywhere: list[Loss]
) -> tuple[list[Json], bool]:
    """The cases, and whether any has a prefix or a suffix for the prompt."""
    root, top = config.root, config.place
    lost_before = len(config.losses)
    defaults = list(_tests(config, root.get("defaultTest"), top.at(root, "defaultTest")))
    everywhere = everywhere + list(config.losses)[lost_before:]
    stacks = [
        [*defaults, test] for test in _tests(config, root.get("tests"), top.at(root, "tests"))
    ]
    for entry, named_at in each(root.get("scenarios"), top.at(root, "scenarios")):
        for scenario, place in _tests(config, entry, named_at):
            setups, tests = (
                list(_tests(config, scenario.get(key), place.at(scenario, key)))
                or [Layer({}, place)]
                for key in ("config", "tests")
            )
            _check_size(len(stacks) + len(setups) * len(tests), place)
            stacks += [[*defaults, setup, test] for setup in setups for test in tests]
    if not stacks and (root.get("tests") or root.get("scenarios")):
        everywhere.append(
            config.lose("every test", top, "none could be carried over, so a stand-in was written")
        )
    cases: list[Json] = []
    for stack in stacks or [[*defaults, Layer({}, top)]]:
        cases += _cases(config, assertions, stack, everywhere, len(cases))
    if not all("provider_output" in case for case in cases):
        for case in cases:
            if "provider_output" in case:
                loss = config.lose(
                    "providerOutput", top.at(root, "tests"), "only some tests have one"
                )
                case["graders"].append(placeholder(loss))
    return cases, any("prompt_prefix" in case or "prompt_suffix" in case for case in cases)


def _tests(config: Config, raw: object, place: Place, depth: int = 0) -> Iterator[Layer]:
    if depth > 10:
        raise place.error("these files name each other in a circle. Break it.")
    for entry, where in each(raw, place):
        if isinstance(entry, dict) and "path" not in entry:
            yield Layer(entry, where)
            continue
        reference = str(entry["path"] if isinstance(entry, dict) else entry)
        try:
            for path in config.paths(reference, where):
                if path.suffix.lower() == ".csv":
                    yield from itertools.starmap(
                        Layer, sheet_tests(read_text(path, where), Place(str(path)))
                    )
                elif path.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl"):
                    yield from _tests(config, config.data(path, where), Place(str(path)), depth + 1)
                else:
                    raise Lost("tests are read from YAML, JSON, JSONL and CSV")
        except Lost as why:
            config.lose(reference.partition("?")[0], where, why)


def _cases(
    config: Config, assertions: Assertions, stack: list[Layer], everywhere: list[Loss], so_far: int
) -> Iterator[Json]:
    test: Json = {}
    merged: dict[str, Json] = {"vars": {}, "options": {}, "metadata": {}}
    losses, place = list(everywhere), stack[-1].place
    for keys, where in stack:
        test |= keys
        losses += [
            config.lose(k, where.at(keys, k), "it has no counterpart")
            for k in keys
            if k not in _KEYS
        ]
        for name, values in merged.items():
            raw, at = keys.get(name), where.at(keys, name)
            for part, _ in each(raw, at) if name == "vars" else [(raw, at)]:
                files = config.paths(part, at) if isinstance(part, str) else []
                for found in [config.data(file, at) for file in files] or [part]:
                    values.update(mapping(found, at))
        for key in mapping(keys.get("options"), where).keys() - _OPTIONS:
            losses.append(config.lose(key, where.at(keys, "options"), "it has no counterpart"))
    options, choices = merged["options"], {}
    for name, value in merged["vars"].items():
        if media := _attachments(config, name, value):
            choices[name] = media
            continue
        try:
            choices[name] = _choices(
                config, value, place, expand=not options.get("disableVarExpansion")
            )
        except Lost as why:
            losses.append(config.lose(f"the var {name}", place, why))
    _check_size(so_far + math.prod(map(len, choices.values())), place)
    threshold = test.get("threshold") or 0
    if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        losses.append(config.lose("threshold", place, "it is not from 0 to 1"))
        threshold = 0
    for picked in itertools.product(*choices.values()):
        values = _cited(dict(zip(choices, picked, strict=True)))
        graders = [
            g
            for keys, at in stack
            for g in assertions.read(keys.get("assert"), at.at(keys, "assert"), values, options)
        ]
        graders += map(placeholder, losses)
        case = {
            "name": str(test.get("description") or ""),
            "threshold": threshold,
            "metadata": merged["metadata"],
        }
        case |= {
            f"prompt_{side}": _filled(str(options.get(side) or ""), values)
            for side in ("prefix", "suffix")
        }
        case = {key: value for key, value in case.items() if value} | _fields(values)
        if test.get("providerOutput") is not None:
            case["provider_output"] = test["providerOutput"]
        case = case or {"name": "no vars"}
        if all(grader.get("weight") == 0 for grader in graders):
            graders.append(ALWAYS)
        yield case | {"graders": graders}


def _attachments(config: Config, name: str, value: object) -> list[str]:
    """The paths from the new suite, if this var names images or PDFs: one for each case."""
    texts = [as_text(item) for item in (value if isinstance(value, list) else [value])]
    is_media = all(
        t.startswith("file://") and t.lower().endswith(ATTACHMENT_SUFFIXES) for t in texts
    )
    if not (texts and is_media) or fold(name) in _TAKEN | KNOWN_FIELDS:
        return []
    names = [text.removeprefix("file://") for text in texts]
    paths = [path for each in names for path in config.matching(each, Place())]
    config.attached[name] = None
    return [Path(os.path.relpath(path, config.out)).as_posix() for path in paths]


def _choices(config: Config, value: object, place: Place, expand: bool) -> list[Any]:
    """The values that a var takes, one for each case."""
    if isinstance(value, list) and expand and value and isinstance(value[0], str):
        return [choice for item in value for choice in _choices(config, item, place, False)]
    if not isinstance(value, str):
        return [value]
    if not value.startswith(("file://", "package:")):
        return [value.removesuffix("\n")]
    return [
        nunjucks.dump(config.data(path, place))
        if path.suffix in (".yaml", ".yml")
        else read_text(path, place).strip()
        for path in config.paths(value, place)
    ]


def _cited(values: Json) -> Json:
    """The vars, with those that cite others filled in."""
    for _ in range(5):
        filled = {k: _filled(v, values) if isinstance(v, str) else v for k, v in values.items()}
        if filled == values or sum(len(str(value)) for value in filled.values()) > 10**6:
            break
        values = filled
    return values


def _filled(text: str, values: Json) -> str:
    try:
        return nunjucks.render(text, values) if "{{" in text or "{%" in text else text
    except InputError:
        return text


def _fields(values: Json) -> Json:
    """Text goes into fields of its own name, where that means nothing else to a suite."""
    counts = Counter(map(fold, values))
    own = {
        name: value
        for name, value in values.items()
        if isinstance(value, str) and fold(name) not in _TAKEN and counts[fold(name)] == 1
        if fold(name) not in KNOWN_FIELDS or name == fold(name)
    }
    nested = {name: value for name, value in values.items() if name not in own}
    return own | ({"vars": nested} if nested else {})


def _check_size(cases: int, place: Place) -> None:
    if cases > MOST_CASES:
        raise place.error(
            f"this expands to {cases:,} cases, and the limit is {MOST_CASES:,}. "
            "Shorten the lists, or set options.disableVarExpansion."
        )
