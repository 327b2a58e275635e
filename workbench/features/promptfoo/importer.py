"""Turns a promptfoo config into a suite. It runs none of the config's code, and calls no model."""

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
    """What an import wrote, and what it left out. `import --json` prints these fields."""

    files: list[Path]
    cases: int
    variants: int
    unsupported: list[Loss]
    warnings: list[Loss]


def import_promptfoo(file: Path, out: Path) -> Imported:
    """Write a suite for a promptfoo config into the folder `out`."""
    config = Config(file, out)
    shared_losses = _lose_unknown_keys(config)
    assertions = Assertions(config)
    cases = read_cases(config, assertions, shared_losses)
    variants, variant_files = read_variants(config, cases)

    suite: Json = {"version": 1}
    if description := config.root.get("description"):
        suite["description"] = str(description)
    suite["template"] = "nunjucks"
    if assertions.default_judge:
        suite["judge"] = assertions.default_judge
    suite["cases"] = "cases.yaml"
    if config.attached and not config.folder.resolve().is_relative_to(project_of(out)):
        suite["attach_from"] = [config.path_from_suite(config.folder)]
    suite["variants"] = variants
    suite["graders"] = _hoist_shared_graders(cases)

    files = {"suite.yaml": to_yaml(suite), "cases.yaml": to_yaml(cases), **variant_files}
    if assertions.code:
        files["checks.py"] = "import json\nimport math\n\n\n" + "\n\n".join(assertions.code)
    if config.losses:
        files["UNSUPPORTED.txt"] = "".join(f"{loss}\n" for loss in config.losses)
    return Imported(
        files=write_new(out, files),
        cases=len(cases),
        variants=len(variants),
        unsupported=list(config.losses),
        warnings=list(config.warnings),
    )


def _lose_unknown_keys(config: Config) -> list[Loss]:
    """Note each top-level key with no counterpart, and give the losses that touch every case."""
    shared_losses = []
    for key in config.root:
        if key not in _KEYS | _HARMLESS:
            loss = config.lose(key, config.place_of(key), "this key has no counterpart")
            if key in _CHANGES_EVERY_CASE:
                shared_losses.append(loss)
    return shared_losses


def _hoist_shared_graders(cases: list[Json]) -> list[Any]:
    """Move the graders that every case starts with up into the suite."""
    shared = []
    for first, *others in zip(*(case["graders"] for case in cases), strict=False):
        if not others or any(other != first for other in others):
            break
        shared.append(first)
    for case in cases:
        remaining = case.pop("graders")[len(shared) :]
        if remaining:
            case["graders"] = remaining
    return shared
