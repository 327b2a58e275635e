"""Turns a promptfoo config into a suite. It runs none of the config's code, and calls no model."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from workbench.features.promptfoo.assertions import Assertions
from workbench.features.promptfoo.cases import read_cases
from workbench.features.promptfoo.config import Config, Loss
from workbench.features.promptfoo.variants import read_variants
from workbench.files.output import write_new
from workbench.files.yaml_text import to_yaml
from workbench.util.project import project_of
from workbench.util.values import Json

_KEYS = {"description", "prompts", "providers", "targets", "tests", "defaultTest", "scenarios"}
_HARMLESS = {"assertionTemplates", "$schema", "sharing", "outputPath", "tags", "writeLatestResults"}
_CHANGES_EVERY_CASE = {"extensions"}


class Imported(NamedTuple):
    files: list[Path]
    cases: int
    variants: int
    unsupported: list[Loss]
    warnings: list[Loss]


def import_promptfoo(file: Path, out: Path) -> Imported:
    config = Config(file, out)
    root = config.root
    everywhere = []
    for key in root:
        if key not in _KEYS | _HARMLESS:
            loss = config.lose(key, config.place.at(root, key), "this key has no counterpart")
            if key in _CHANGES_EVERY_CASE:
                everywhere.append(loss)
    assertions = Assertions(config, out)
    cases, wrapped = read_cases(config, assertions, everywhere)
    variants, files = read_variants(config, cases, wrapped)
    suite: Json = {"version": 1, "description": str(root.get("description") or "")}
    suite |= {"template": "nunjucks", "judge": assertions.default_judge, "cases": "cases.yaml"}
    suite = {key: value for key, value in suite.items() if value}
    if config.attached and not config.folder.resolve().is_relative_to(project_of(out)):
        suite["attach_from"] = [Path(os.path.relpath(config.folder, out)).as_posix()]
    suite |= {"variants": variants, "graders": _hoist_shared_graders(cases)}
    files = {"suite.yaml": to_yaml(suite), "cases.yaml": to_yaml(cases), **files}
    if assertions.code:
        files["checks.py"] = "import json\nimport math\n\n\n" + "\n\n".join(assertions.code)
    if config.losses:
        files["UNSUPPORTED.txt"] = "".join(f"{loss}\n" for loss in config.losses)
    return Imported(
        write_new(out, files), len(cases), len(variants), [*config.losses], [*config.warnings]
    )


def _hoist_shared_graders(cases: list[Json]) -> list[Any]:
    """Move the graders that every case starts with up into the suite."""
    shared = []
    for first, *others in zip(*(case["graders"] for case in cases), strict=False):
        if not others or any(other != first for other in others):
            break
        shared.append(first)
    for case in cases:
        if own := case.pop("graders")[len(shared) :]:
            case["graders"] = own
    return shared
