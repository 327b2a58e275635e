"""A variant as it was at a git commit, to run on today's cases."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from workbench.core.environment import dotenv_files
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
from workbench.suite.variants import Draft, Shared, drafts_of, read_params, variant_entries


def variant_at(ref: str, suite: Suite, name: str) -> Variant:
    """It is named `NAME@REF`. Its prompt files, model, params and code are that commit's."""
    _check_comparable(now := suite.variant(name))
    file, export, commit = _suite_file_at(ref, suite)
    try:
        if then := _Then(suite, file, export).variant(now):
            check_fields(then, suite.cases)
    except InputError as error:
        said = str(error).replace(f"{export.top}/", "")
        ignored = " A commit has no files that git ignores." * ("FileNotFoundError" in said)
        raise InputError(f"{name} cannot be run as it was at {ref}: {said}{ignored}") from None
    if then is None:
        raise InputError(
            f"{name} is new since {ref}, or renamed. Name an older variant with --candidate, or "
            "leave out --against to compare it with the suite's baseline or an --accepted one."
        )
    _check_comparable(then)
    # Today's app may have the same `version`, and must not lend it its answers.
    app = then.app and replace(then.app, owner=commit)
    return replace(then, name=f"{name}@{ref}", app=app, swept=None, place=now.place)


def edited_since(ref: str, suite: Suite) -> list[str]:
    """The variants that a commit has in another form. Of code, only the named file is compared."""
    file, export, _ = _suite_file_at(ref, suite)
    edited = []
    with suppress(InputError):  # which `variant_at` explains, for the variant that needs it
        then = _Then(suite, file, export)
        for now in filter(is_in_git, suite.variants.values()):
            with suppress(InputError):
                edited += [now.name] if (then.variant(now) or now).version != now.version else []
    return edited


def runs_code(variant: Variant) -> bool:
    """Whether it may have changed, and yet have the same `version`."""
    return bool(variant.app or variant.handlers or (variant.model and variant.model.function))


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


def _suite_file_at(ref: str, suite: Suite) -> tuple[Path, Export, str]:
    if suite.path is None:
        raise InputError("this suite was made in Python, so git has no earlier form of it.")
    export, commit = export_of(ref, suite.folder)
    file = export.own(suite.folder.resolve() / suite.path.name)
    if file is None or not file.is_file():
        raise InputError(
            f"{suite.path} is not in {ref}, so there is nothing to compare with. Name a commit "
            "that has it, or gate a new suite with --min-pass-rate."
        )
    for todays in dotenv_files(suite.folder):  # for an app that looks beside its own code
        if (link := export.own(todays)) and link.parent.is_dir() and not os.path.lexists(link):
            with suppress(OSError):
                link.symlink_to(todays)
    return file, export, commit


class _Then:
    """Builds only the variants asked for, so that commit's cases and other code need not work."""

    def __init__(self, suite: Suite, file: Path, export: Export) -> None:
        top, folder = Place(str(file)), file.parent
        text = read_text(file, Place()).replace(f"{export.work_tree}/", f"{export.top}/")
        keys = SuiteKeys.parse(raw := parse_yaml(text, top), top)
        functions = FunctionLoader(folder, export)
        model = build_model(keys.model, top.at(raw, "model"), functions) if keys.model else None
        context = context_of(suite)._replace(functions=functions, syntax=keys.template)
        params = read_params(keys.params, top.at(raw, "params"))
        self._shared = Shared(folder, model, params, context)
        self._sweep = Sweep(keys.sweep, top.at(raw, "sweep"))
        self._fields = {fold(n) for n in {name for case in suite.cases for name in case.fields}}
        entries = variant_entries(keys.variants, top.at(raw, "variants"), folder)
        self._entries = {name: (entry, place) for name, entry, place in entries}
        self._drafts: dict[str, dict[str, Draft]] = {}  # by prompt, then by column

    def variant(self, now: Variant) -> Variant | None:
        prompt = now.swept.prompt if now.swept else now.name
        if prompt in self._entries and prompt not in self._drafts:
            drafts = drafts_of(prompt, *self._entries[prompt], self._shared, self._sweep)
            self._drafts[prompt] = {draft.variant.name: draft for draft in drafts}
        draft = self._drafts.get(prompt, {}).get(now.name)
        return draft and with_opener(draft.placed(self._fields), self._fields)
