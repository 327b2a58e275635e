"""promptfoo's tests, defaults and scenarios as cases."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.features.promptfoo.assertions import (
    Assertions,
    AssertionScope,
    ensure_a_verdict,
    placeholder,
)
from workbench.features.promptfoo.case_vars import (
    attachment_paths,
    case_fields,
    filled_text,
    values_of_var,
    with_vars_filled,
)
from workbench.features.promptfoo.config import Config, Loss, Lost, mapping, placed_items
from workbench.features.promptfoo.csv_tests import csv_tests
from workbench.files.text import read_text
from workbench.util.values import Json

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


class Layer(NamedTuple):
    """A test, or defaults that lie under one. A whole test is a stack of these, lowest first."""

    keys: Json
    place: Place


class _MergedTest(NamedTuple):
    """A stack of layers made into one test. A higher layer's value wins."""

    keys: Json
    vars: Json
    options: Json
    metadata: Json
    losses: list[Loss]


def read_cases(config: Config, assertions: Assertions, shared_losses: list[Loss]) -> list[Json]:
    """Give the config's cases. Each gets a placeholder grader for each of `shared_losses`."""
    losses_before = len(config.losses)
    defaults = list(
        _read_layers(config, config.root.get("defaultTest"), config.place_of("defaultTest"))
    )
    lost_defaults = list(config.losses)[losses_before:]
    shared_losses = shared_losses + lost_defaults

    stacks = _read_stacks(config, defaults)
    if not stacks:
        stacks = [[*defaults, Layer({}, config.place)]]
        if config.root.get("tests") or config.root.get("scenarios"):
            reason = "none could be carried over, so a stand-in was written"
            shared_losses.append(config.lose("every test", config.place, reason))
    cases: list[Json] = []
    for stack in stacks:
        cases += _cases_of_test(
            config, assertions, stack, shared_losses=shared_losses, cases_so_far=len(cases)
        )

    with_output = [case for case in cases if "provider_output" in case]
    if 0 < len(with_output) < len(cases):
        loss = config.lose("providerOutput", config.place_of("tests"), "only some tests have one")
        for case in with_output:
            case["graders"].append(placeholder(loss))
    return cases


def _read_stacks(config: Config, defaults: list[Layer]) -> list[list[Layer]]:
    """Give a stack for each test, and one for each pair of a scenario's configs and tests."""
    tests = _read_layers(config, config.root.get("tests"), config.place_of("tests"))
    stacks = [[*defaults, test] for test in tests]
    for entry, named_at in placed_items(config.root.get("scenarios"), config.place_of("scenarios")):
        for scenario in _read_layers(config, entry, named_at):
            setups = _scenario_layers(config, scenario, "config")
            scenario_tests = _scenario_layers(config, scenario, "tests")
            _check_size(len(stacks) + len(setups) * len(scenario_tests), scenario.place)
            for setup, test in itertools.product(setups, scenario_tests):
                stacks.append([*defaults, setup, test])
    return stacks


def _scenario_layers(config: Config, scenario: Layer, key: str) -> list[Layer]:
    place = scenario.place.at(scenario.keys, key)
    layers = list(_read_layers(config, scenario.keys.get(key), place))
    return layers or [Layer({}, scenario.place)]


def _read_layers(config: Config, raw: object, place: Place, *, depth: int = 0) -> Iterator[Layer]:
    """Yield the tests that are written here, and those in the files that are named here."""
    if depth > 10:
        raise place.error("these files name each other in a circle. Remove one of the references.")
    for entry, entry_place in placed_items(raw, place):
        if not isinstance(entry, dict):
            reference = str(entry)
        elif "path" in entry:
            reference = str(entry["path"])
        else:
            yield Layer(entry, entry_place)
            continue
        try:
            for path in config.paths(reference, entry_place):
                yield from _layers_in_file(config, path, entry_place, depth=depth)
        except Lost as why:
            config.lose(reference.partition("?")[0], entry_place, why)  # a query could hold a key


def _layers_in_file(config: Config, path: Path, named_at: Place, *, depth: int) -> Iterator[Layer]:
    suffix = path.suffix.lower()
    place = Place(str(path))
    if suffix == ".csv":
        for keys, row_place in csv_tests(read_text(path, named_at), place):
            yield Layer(keys, row_place)
    elif suffix in (".yaml", ".yml", ".json", ".jsonl"):
        yield from _read_layers(config, config.data(path, named_at), place, depth=depth + 1)
    else:
        raise Lost("tests are read from YAML, JSON, JSONL and CSV")


def _cases_of_test(
    config: Config,
    assertions: Assertions,
    stack: list[Layer],
    *,
    shared_losses: list[Loss],
    cases_so_far: int,
) -> Iterator[Json]:
    """Yield a case for each combination of the values that a test's vars take."""
    place = stack[-1].place
    test = _merge(config, stack)
    losses = shared_losses + test.losses
    expand = not test.options.get("disableVarExpansion")
    values_by_var: dict[str, list[Any]] = {}
    for name, value in test.vars.items():
        try:
            paths = attachment_paths(config, name, value)
            values_by_var[name] = paths or values_of_var(config, value, place, expand=expand)
        except Lost as why:
            losses.append(config.lose(f"the var {name}", place, why))
    _check_size(cases_so_far + math.prod(map(len, values_by_var.values())), place)
    threshold = test.keys.get("threshold") or 0
    if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        losses.append(config.lose("threshold", place, "it is not from 0 to 1"))
        threshold = 0

    for combination in itertools.product(*values_by_var.values()):
        values = with_vars_filled(dict(zip(values_by_var, combination, strict=True)))
        scope = AssertionScope(values, test.options)
        graders = []
        for keys, layer_place in stack:
            graders += assertions.read(keys.get("assert"), layer_place.at(keys, "assert"), scope)
        graders += [placeholder(loss) for loss in losses]
        ensure_a_verdict(graders)
        yield _ungraded_case(test, values, threshold) | {"graders": graders}


def _merge(config: Config, stack: list[Layer]) -> _MergedTest:
    test = _MergedTest(keys={}, vars={}, options={}, metadata={}, losses=[])
    for keys, place in stack:
        test.keys.update(keys)
        for key in keys:
            if key not in _KEYS:
                test.losses.append(config.lose(key, place.at(keys, key), "it has no counterpart"))
        vars_place = place.at(keys, "vars")
        options_place = place.at(keys, "options")
        try:
            for part, _ in placed_items(keys.get("vars"), vars_place):
                test.vars.update(_read_mapping(config, part, vars_place))
            options = _read_mapping(config, keys.get("options"), options_place)
            metadata = _read_mapping(config, keys.get("metadata"), place.at(keys, "metadata"))
        except Lost as why:
            test.losses.append(config.lose("a file of vars, options or metadata", place, why))
            continue
        test.options.update(options)
        test.metadata.update(metadata)
        for key in sorted(options.keys() - _OPTIONS):
            test.losses.append(config.lose(key, options_place, "it has no counterpart"))
    return test


def _read_mapping(config: Config, value: object, place: Place) -> Json:
    """Give a mapping that is written here, or is in the files that a text names."""
    if not isinstance(value, str):
        return mapping(value, place)
    contents = [config.data(file, place) for file in config.paths(value, place)]
    merged: Json = {}
    for content in contents:
        merged.update(mapping(content, place))
    return merged


def _ungraded_case(test: _MergedTest, values: Json, threshold: float) -> Json:
    settings = {
        "name": str(test.keys.get("description") or ""),
        "threshold": threshold,
        "metadata": test.metadata,
        "prompt_prefix": filled_text(str(test.options.get("prefix") or ""), values),
        "prompt_suffix": filled_text(str(test.options.get("suffix") or ""), values),
    }
    case = {key: value for key, value in settings.items() if value}
    case |= case_fields(values)
    if test.keys.get("providerOutput") is not None:
        case["provider_output"] = test.keys["providerOutput"]
    return case or {"name": "no vars"}


def _check_size(cases: int, place: Place) -> None:
    if cases > MOST_CASES:
        raise place.error(
            f"this expands to {cases:,} cases, and the limit is {MOST_CASES:,}. "
            "Shorten the lists, or set options.disableVarExpansion."
        )
