"""A suite's variants as they were at a git commit, to run on today's cases."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from workbench.backends.keys import dotenv_files
from workbench.core.app import App
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.variant import AppVariant, ConversationVariant, Variant
from workbench.features.gate.pairing import most_alike, prompt_of, prompts_of
from workbench.files.git import export_of
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.app_config import with_opener
from workbench.suite.cases import KNOWN_FIELDS, build_cases
from workbench.suite.checks import check_fields
from workbench.suite.graders import context_of
from workbench.suite.keys import SuiteKeys
from workbench.suite.models import build_model
from workbench.suite.sources import case_rows
from workbench.suite.suite import Suite, recorded_fields
from workbench.suite.sweep import Sweep
from workbench.suite.variants import Shared, drafts_of, read_params, variant_entries
from workbench.usercode.at_commit.export import Export
from workbench.usercode.at_commit.process import OldFunction, OldLoader
from workbench.usercode.opened_files import listening
from workbench.util.values import fold


class LostFile(InputError):
    """A commit needs a file whose content at that time cannot be had."""


class Commit:
    """A git ref, from which a suite's earlier variants can be had.

    Only those asked for are built, so that commit's cases and other code need not work. Each is
    named `NAME@REF`, and has that commit's prompt files, model, params and code.
    """

    def __init__(self, ref: str, suite: Suite) -> None:
        if suite.path is None:
            raise InputError("this suite was made in Python, so git has no earlier form of it.")
        self.ref, self._suite = ref, suite
        self._export = export_of(ref, suite.folder)
        folder = self._export.copy_of(suite.folder)
        assert folder is not None
        self._file = folder / suite.path.name
        _link_dotenv_files(self._export, suite.folder)

    @property
    def has_suite(self) -> bool:
        return self._file.is_file()

    def old_self(self, now: Variant, today: Suite) -> Variant | None:
        """The variant of this name or, if it was only renamed since, of this content.

        None if it is new. Raises InputError if it cannot be run as it was.
        """
        try:
            then = self._read.columns(prompt_of(now)).get(now.name)
            gone = (each for each in self._gone(today) if each.version == now.version)
            then = then or next(gone, None)
            return then and self._fit(then, now.place)
        except InputError as error:
            raise self._unfit(now.name, error) from None

    def forerunner(self, now: Variant, today: Suite) -> Variant | None:
        """What a variant with no old self has taken over from, if anything.

        That is its prompt's most alike column, where a sweep has changed. Or it is the prompt that
        stood in its place in the list, if that has gone. Raises InputError if it cannot be run.
        """
        prompt, prompts = prompt_of(now), prompts_of(today)
        if prompt not in self._read.prompts:
            place = prompts.index(prompt)
            same_place = self._read.prompts[place : place + 1]
            prompt = next((each for each in same_place if each not in prompts), prompt)
        try:
            columns = self._read.columns(prompt).values()
            return self._fit(most_alike(columns, now), now.place) if columns else None
        except InputError as error:
            raise self._unfit(now.name, error) from None

    def baseline(self, place: Place) -> Variant:
        """The suite's baseline then. Raises InputError if it cannot be run as it was."""
        try:
            return self._fit(self._read.baseline(), place)
        except InputError as error:
            raise self._unfit("the baseline", error) from None

    def has_same_recordings(self, now: Variant) -> bool:
        """Whether the cases that it had then still hold the same outputs for a recorded variant."""
        with suppress(InputError):
            before = self._read.cases
            pairs = [(before[case.id], case) for case in self._suite.cases if case.id in before]
            return bool(pairs) and all(
                old.get(name) == new.get(name) for old, new in pairs for name in now.outputs
            )
        return False

    @cached_property
    def _read(self) -> "_OldSuite":
        with _only_true_files(self._export):
            return _OldSuite(self._suite, self._file, self._export)

    def _gone(self, today: Suite) -> Iterator[Variant]:
        for prompt in self._read.prompts:
            with suppress(InputError):
                columns = self._read.columns(prompt).values()
                yield from (each for each in columns if each.name not in today.variants)

    def _fit(self, then: Variant, place: Place) -> Variant:
        if then.is_in_git:
            check_fields(then, self._suite.cases)
        if isinstance(then, AppVariant):
            then = replace(then, app=self._own_app(then.app))
        elif isinstance(then, ConversationVariant) and then.environment:
            make = then.environment.function
            if isinstance(make, OldFunction):
                environment = replace(then.environment, function=make.as_environment())
                then = replace(then, environment=environment)
        return replace(then, name=f"{then.name}@{self.ref}", swept=None, place=place)

    def _own_app(self, app: App) -> App:
        """Today's app may have the same `version`, and must not lend the commit's its answers."""
        code = app.code
        if isinstance(code.function, OldFunction):
            code = replace(code, function=code.function.as_app())
        return replace(app, code=code, owner=f"commit {self._export.commit}")

    def _unfit(self, name: str, error: InputError) -> InputError:
        said = str(error).replace(f"{self._export.top}/", "")
        if "FileNotFoundError" in said:
            said += " A commit has no files that git ignores."
        kind = LostFile if isinstance(error, LostFile) else InputError
        return kind(f"{name} cannot be run as it was at {self.ref}: {said}")


def _link_dotenv_files(export: Export, folder: Path) -> None:
    """For an app that looks for its keys beside its own code, or in the working folder."""
    for todays in (*dotenv_files(folder), *dotenv_files(Path.cwd())):
        if (place := export.copy_of(todays.parent)) and place.is_dir():
            with suppress(OSError):
                if not os.path.lexists(link := place / todays.name):
                    link.symlink_to(todays)


@contextmanager
def _only_true_files(export: Export) -> Iterator[None]:
    """Raise LostFile if the block reads a file that is not as the commit had it."""
    reasons: list[str] = []
    with listening(lambda file, _: reasons.append(export.why_untrue(file))):
        yield
    for why in filter(None, reasons):
        raise LostFile(f"{why}.")


class _OldSuite:
    """The suite's file in an export."""

    def __init__(self, today: Suite, file: Path, export: Export) -> None:
        self._today, self._top, self._export = today, Place(str(file)), export
        text = read_text(file, Place()).replace(f"{export.work_tree}/", f"{export.top}/")
        raw, top = parse_yaml(text, self._top), self._top
        self._keys = keys = SuiteKeys.parse(raw, top)
        functions = OldLoader(file.parent, export)
        model = build_model(keys.model, top.at(raw, "model"), functions) if keys.model else None
        context = context_of(today)._replace(functions=functions, syntax=keys.template)
        params = read_params(keys.params, top.at(raw, "params"))
        self._shared = Shared(file.parent, model, params, context)
        self._sweep = Sweep(keys.sweep, top.at(raw, "sweep"))
        self._fields = {fold(n) for n in {name for case in today.cases for name in case.fields}}
        entries = variant_entries(keys.variants, top.at(raw, "variants"), file.parent)
        self._entries = {name: (entry, place) for name, entry, place in entries}
        self._columns: dict[str, dict[str, Variant]] = {}

    @property
    def prompts(self) -> list[str]:
        return list(self._entries)

    def columns(self, prompt: str) -> dict[str, Variant]:
        """The variants that one entry of `variants` makes, by name."""
        if prompt in self._entries and prompt not in self._columns:
            with _only_true_files(self._export):
                drafts = drafts_of(prompt, *self._entries[prompt], self._shared, self._sweep)
                variants = [with_opener(each.placed(self._fields), self._fields) for each in drafts]
            self._columns[prompt] = {variant.name: variant for variant in variants}
        return self._columns.get(prompt, {})

    def baseline(self) -> Variant:
        name = self._keys.baseline or next(iter(self._entries), "")
        columns = self.columns(name if name in self._entries else name.partition("@")[0])
        if not columns:
            raise self._top.error(f"there is no variant {name!r}.")
        return columns.get(name) or next(iter(columns.values()))

    @cached_property
    def cases(self) -> dict[str, Case]:
        """By id, and without their own graders."""
        keys, outputs = self._keys, recorded_fields(self._today)
        wanted = KNOWN_FIELDS | outputs
        rows = case_rows(keys.cases, keys.columns or {}, self._shared.folder, wanted, self._top)
        bare = (
            row._replace(fields={k: v for k, v in row.fields.items() if fold(k) != "graders"})
            for row in rows
        )
        return {case.id: case for case in build_cases(bare, outputs, self._shared.context)}
