"""A variant as it was at a git commit, to run on today's cases."""

from dataclasses import replace
from pathlib import Path

from workbench.core.errors import InputError, Place
from workbench.core.functions import FunctionLoader
from workbench.core.imports import Export
from workbench.core.values import fold
from workbench.core.variant import Variant
from workbench.files.git import export_of
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.behaviour import with_opener
from workbench.suite.checks import check_fields
from workbench.suite.graders import context_of
from workbench.suite.keys import SuiteKeys
from workbench.suite.models import build_model
from workbench.suite.suite import Suite, altered
from workbench.suite.sweep import Sweep
from workbench.suite.variants import Shared, drafts_of, read_params, variant_entries


def variant_at(ref: str, suite: Suite, name: str) -> Variant:
    """It is named `NAME@REF`. Its prompt files, model, params and code are that commit's."""
    now = suite.variant(name)
    if suite.path is None:
        raise InputError("this suite was made in Python, so git has no earlier form of it.")
    _check_comparable(now)
    export, commit = export_of(ref, suite.folder)
    file = export.own(suite.folder.resolve() / suite.path.name)
    if file is None or not file.is_file():
        raise InputError(
            f"{suite.path} is not in {ref}, so there is nothing to compare with. Name a commit "
            "that has it, or gate a new suite with --min-pass-rate."
        )
    try:
        then = _read(now, suite, file, export)
    except InputError as error:
        said = str(error).replace(f"{export.top}/", "")
        raise InputError(f"{name} cannot be run as it was at {ref}: {said}") from None
    if then is None:
        raise InputError(
            f"{name} is new since {ref}. Name an older variant with --candidate, or leave out "
            "--against to compare it with the suite's baseline."
        )
    _check_comparable(then)
    # Today's app may have the same `version`, and must not lend it its answers.
    app = then.app and replace(then.app, owner=commit)
    return replace(then, name=f"{name}@{ref}", app=app, swept=None, place=now.place)


def with_baseline(suite: Suite, variant: Variant) -> Suite:
    return altered(suite, variants={variant.name: variant} | suite.variants, baseline=variant.name)


def is_in_git(variant: Variant) -> bool:
    """Whether what answers for it can be had from a commit."""
    return variant.recorded is None and not (variant.app and variant.app.http)


def _check_comparable(variant: Variant) -> None:
    if not is_in_git(variant):
        what = "an HTTP app, whose code" if variant.app else "recorded, and what made its outputs"
        raise InputError(
            f"{variant.name} is {what} cannot be run as it was at a commit. Run `workbench "
            "baseline accept` before a change, and gate with --accepted."
        )


def _read(now: Variant, suite: Suite, file: Path, export: Export) -> Variant | None:
    """Only this variant is built, so that commit's cases, graders and other code need not work."""
    top = Place(str(file))
    text = read_text(file, Place()).replace(f"{export.work_tree}/", f"{export.top}/")
    keys = SuiteKeys.parse(raw := parse_yaml(text, top), top)
    functions = FunctionLoader(file.parent, export)
    model = build_model(keys.model, top.at(raw, "model"), functions) if keys.model else None
    context = context_of(suite)._replace(functions=functions, syntax=keys.template)
    shared = Shared(file.parent, model, read_params(keys.params, top.at(raw, "params")), context)
    sweep = Sweep(keys.sweep, top.at(raw, "sweep"))
    fields = {fold(name) for name in {name for case in suite.cases for name in case.fields}}
    for name, entry, place in variant_entries(keys.variants, top.at(raw, "variants"), file.parent):
        if name == (now.swept.prompt if now.swept else now.name):
            for draft in drafts_of(name, entry, place, shared, sweep):
                if draft.variant.name == now.name:
                    check_fields(then := with_opener(draft.placed(fields), fields), suite.cases)
                    return then
    return None
