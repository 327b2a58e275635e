"""Writes a variant to a file for an application, or checks that file."""

import json
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.export.contents import exported_text
from workbench.features.export.differences import file_differences
from workbench.features.export.result import Exported
from workbench.features.gate.pairing import columns_named, latest_columns, require_baseline
from workbench.files.output import check_writable, write_text
from workbench.runtime.prompt_file import read_json_object
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.formatting import listed


def export(
    suite: SuiteLike,
    variant: str | None = None,
    out: str | Path | None = None,
    *,
    check: bool = False,
) -> Exported:
    """Write a variant to a JSON file, which your application loads with `workbench.runtime`.

    Args:
        suite: A `Suite`, or the path of a suite's file or folder.
        variant: The variant to export. By default, the gate's candidate.
        out: The file to write. Without it, the JSON is only returned.
        check: Write nothing, and compare the file `out` with the variant.

    Returns:
        An `Exported`. After a check, it is false if the file differs.

    Raises:
        InputError: If the variant is not a prompt that the runtime can render, or holds an API key.

    Example:
        wb.export("my-suite", "v2", "prompt.json")
        assert wb.export("my-suite", "v2", "prompt.json", check=True)
    """
    if check and out is None:
        raise InputError("--check needs the exported file. Name it with --out.")
    suite = as_suite(suite)
    text = exported_text(_chosen_variant(suite, variant))
    if out is None:
        return Exported(text)
    path = Path(out)
    if check:
        differences = file_differences(path, json.loads(text))
        return Exported(text, path, tuple(differences), _is_check=True)
    check_writable(path)
    if _holds_other_work(path, suite):
        raise InputError(
            f"{path} exists, and is not an exported prompt. Name another file, such as prompt.json."
        )
    write_text(path, text)
    return Exported(text, path)


def _chosen_variant(suite: Suite, name: str | None) -> Variant:
    if name is not None:
        candidates = columns_named(suite, name)
    elif len(suite.variants) == 1:
        candidates = list(suite.variants.values())
    else:
        candidates = latest_columns(suite, require_baseline(suite))
    if len(candidates) > 1:
        names = listed([repr(candidate.name) for candidate in candidates], most=20)
        raise suite._place.error(
            f"you can export only one variant at a time. Name one of {names} with --variant."
        )
    return candidates[0]


def _holds_other_work(path: Path, suite: Suite) -> bool:
    """Tell whether writing there would destroy something other than an earlier export."""
    if not path.exists() or path.stat().st_size == 0:
        return False
    if path.resolve() in {source.resolve() for source in suite._sources}:
        return True
    try:
        keys = read_json_object(path).keys()
    except InputError:  # a merge may have broken an export
        return path.suffix.lower() != ".json" or path.read_bytes().lstrip().startswith(b"[")
    return bool(keys) and not ("messages" in keys and keys & {"format", "version"})
