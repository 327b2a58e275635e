"""A suite's variants as they were at a git commit, to run on today's cases."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.backends.keys import dotenv_files
from workbench.core.app import App
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.variant import AppVariant, ConversationVariant, Variant
from workbench.features.gate.pairing import most_alike, prompt_of, prompts_of
from workbench.files.git import export_of
from workbench.files.text import read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.results.projects.finding import suites_below
from workbench.suite.app_config import with_conversation_start
from workbench.suite.cases import KNOWN_FIELDS, build_cases
from workbench.suite.checks import check_fields
from workbench.suite.extending import layers_of, merged_keys
from workbench.suite.graders import context_of
from workbench.suite.includes import TemplateReader
from workbench.suite.keys import SuiteKeys, suite_name
from workbench.suite.models import build_model
from workbench.suite.named_files import params_with_files
from workbench.suite.sources import case_rows
from workbench.suite.suite import Suite, recorded_fields
from workbench.suite.sweep import Sweep
from workbench.suite.variant_builder import Shared
from workbench.suite.variants import drafts_of, read_params, variant_entries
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
            raise InputError(
                "this suite was made in Python, so git has no earlier version of it. Use a suite "
                "file, or compare two variants with `baseline`."
            )
        self.ref = ref
        self._suite = suite
        self._export = export_of(ref, suite.folder)
        folder = self._export.copy_of(suite.folder)
        assert folder is not None
        _link_dotenv_files(self._export, suite.folder)
        self.file = folder / suite.path.name  # the commit's copy
        if not self.file.is_file():
            self.file = self._file_before_moving() or self.file

    @property
    def has_suite(self) -> bool:
        return self.file.is_file()

    def earlier_form(self, variant: Variant, today: Suite) -> Variant | None:
        """Return the commit's variant of this name or, if it was only renamed, of this content.

        Returns None if the variant is new. Raises InputError if it cannot be run as it was.
        """
        try:
            old = self._old_suite.columns(prompt_of(variant)).get(variant.name)
            if old is None:
                old = self._before_renaming(variant, today)
            if old is None:
                return None
            return self._ready_to_run(old, variant.place)
        except InputError as error:
            raise self._cannot_run(variant.name, error) from None

    def predecessor(self, variant: Variant, today: Suite) -> Variant | None:
        """Return what a variant with no earlier form has taken over from, if anything.

        That is its prompt's most alike column, where a sweep has changed. Or it is the prompt that
        stood in its place in the list, if that has gone. Raises InputError if it cannot be run.
        """
        prompt = prompt_of(variant)
        if prompt not in self._old_suite.prompts:
            prompt = self._prompt_replaced_by(prompt, today)
        try:
            columns = self._old_suite.columns(prompt).values()
            if not columns:
                return None
            return self._ready_to_run(most_alike(columns, variant), variant.place)
        except InputError as error:
            raise self._cannot_run(variant.name, error) from None

    def baseline(self, place: Place) -> Variant:
        """Return the commit's baseline. Raises InputError if it cannot be run as it was."""
        try:
            return self._ready_to_run(self._old_suite.baseline(), place)
        except InputError as error:
            raise self._cannot_run("the baseline", error) from None

    def has_same_recordings(self, variant: Variant) -> bool:
        """Tell whether the commit's cases still hold the same outputs for a recorded variant."""
        try:
            old_cases = self._old_suite.cases
        except InputError:
            return False
        shared = [case for case in self._suite.cases if case.id in old_cases]
        for case in shared:
            old = old_cases[case.id]
            if not all(old.get(name) == case.get(name) for name in variant.outputs):
                return False
        return bool(shared)

    @cached_property
    def _old_suite(self) -> "_OldSuite":
        with _only_files_as_committed(self._export):
            return _OldSuite(self._suite, self.file, self._export)

    def _file_before_moving(self) -> Path | None:
        """Find the suite among those that have gone since, by its name or by most of its cases."""
        gone = [
            file
            for file in suites_below(self._export.top)
            if not self._export.in_work_tree(file).is_file()
        ]
        shares = {file: self._share_of_cases_kept(file) for file in gone}
        named_alike = [file for file in gone if suite_name(file) == self._suite.name]
        likely = named_alike or [file for file in gone if shares[file] > 0.5]
        return max(likely, key=lambda file: shares[file], default=None)

    def _share_of_cases_kept(self, file: Path) -> float:
        """Give the share of an old suite's inputs that today's suite has."""
        try:
            old_cases = _OldSuite(self._suite, file, self._export).cases
        except InputError:
            return 0
        old = {case.input for case in old_cases.values()}
        return len(old & {case.input for case in self._suite._all_cases.cases}) / max(len(old), 1)

    def _before_renaming(self, variant: Variant, today: Suite) -> Variant | None:
        """Find a variant of the commit with the same content, whose name has gone since."""
        for prompt in self._old_suite.prompts:
            try:
                columns = self._old_suite.columns(prompt)
            except InputError:
                continue
            for old in columns.values():
                if old.name not in today.variants and old.version == variant.version:
                    return old
        return None

    def _prompt_replaced_by(self, prompt: str, today: Suite) -> str:
        """Return the prompt that stood in this one's place and has gone, or else this one."""
        old_prompts = self._old_suite.prompts
        prompts = prompts_of(today)
        position = prompts.index(prompt)
        if position < len(old_prompts) and old_prompts[position] not in prompts:
            return old_prompts[position]
        return prompt

    def _ready_to_run(self, old: Variant, place: Place) -> Variant:
        """Check a commit's variant against today's cases, and name it `NAME@REF`."""
        if old.is_in_git:
            check_fields(old, self._suite.cases)
        if isinstance(old, AppVariant):
            old = replace(old, app=self._as_commits_app(old.app))
        elif isinstance(old, ConversationVariant) and old.environment:
            function = old.environment.function
            if isinstance(function, OldFunction):
                environment = replace(old.environment, function=function.as_environment())
                old = replace(old, environment=environment)
        return replace(old, name=f"{old.name}@{self.ref}", swept=None, place=place)

    def _as_commits_app(self, app: App) -> App:
        """Give an app stored answers of its own, since today's may have the same `version`."""
        code = app.code
        if isinstance(code.function, OldFunction):
            code = replace(code, function=code.function.as_app())
        return replace(app, code=code, owner=f"commit {self._export.commit}")

    def _cannot_run(self, name: str, error: InputError) -> InputError:
        cause = str(error).replace(f"{self._export.top}/", "")
        if "FileNotFoundError" in cause:
            cause += " If git ignores that file, the commit does not have it."
        message = f"{name} cannot be run as it was at {self.ref}: {cause}"
        if isinstance(error, LostFile):
            return LostFile(message)
        return InputError(message)


def _link_dotenv_files(export: Export, folder: Path) -> None:
    """Link today's .env files into the export.

    An app may look for its keys beside its own code, or in the working folder.
    """
    for dotenv in (*dotenv_files(folder), *dotenv_files(Path.cwd())):
        exported_folder = export.copy_of(dotenv.parent)
        if exported_folder is None or not exported_folder.is_dir():
            continue
        link = exported_folder / dotenv.name
        with suppress(OSError):
            if not os.path.lexists(link):
                link.symlink_to(dotenv)


@contextmanager
def _only_files_as_committed(export: Export) -> Iterator[None]:
    """Raise LostFile if the block reads a file that is not as the commit had it."""
    problems: list[str] = []

    def check(file: Path, _: object) -> None:
        if problem := export.why_not_as_committed(file):
            problems.append(problem)

    with listening(check):
        yield
    if problems:
        raise LostFile(f"{problems[0]}.")


class _OldSuite:
    """The suite's file in an export of a commit. Its variants and cases are built on demand."""

    def __init__(self, today: Suite, file: Path, export: Export) -> None:
        def read(path: Path, named_at: Place) -> str:
            text = read_text(path, named_at)
            return text.replace(f"{export.work_tree}/", f"{export.top}/")  # for absolute paths

        layers = layers_of(parse_yaml(read(file, Place()), Place(str(file))), file, read)
        top = layers[-1].place
        raw = merged_keys(layers)
        keys = SuiteKeys.parse(raw, top)
        functions = OldLoader(file.parent, export)
        model = None
        if keys.model:
            model = build_model(keys.model, top.at(raw, "model"), functions)
        context = context_of(today)._replace(functions=functions, syntax=keys.template)
        params = read_params(keys.params, top.at(raw, "params"))
        params = params_with_files(params, file.parent, top.at(raw, "params"), keys.params)
        templates = TemplateReader(file.parent, keys.template)

        self._today = today
        self._export = export
        self._top = top
        self._cases_place = top.at(raw, "cases")
        self._keys = keys
        self._shared = Shared(
            folder=file.parent, model=model, params=params, context=context, templates=templates
        )
        self._sweep = Sweep(keys.sweep, top.at(raw, "sweep"))
        field_names = {name for case in today.cases for name in case.fields}
        self._fields = {fold(name) for name in field_names}
        entries = variant_entries(keys.variants, top.at(raw, "variants"), file.parent)
        self._entries = {name: (entry, place) for name, entry, place in entries}
        self._columns: dict[str, dict[str, Variant]] = {}

    @property
    def prompts(self) -> list[str]:
        return list(self._entries)

    def columns(self, prompt: str) -> dict[str, Variant]:
        """Return the variants that one entry of `variants` makes, by name."""
        if prompt not in self._entries:
            return {}
        if prompt not in self._columns:
            with _only_files_as_committed(self._export):
                variants = self._build(prompt)
            self._columns[prompt] = {variant.name: variant for variant in variants}
        return self._columns[prompt]

    def _build(self, prompt: str) -> list[Variant]:
        entry, place = self._entries[prompt]
        drafts = drafts_of(prompt, entry, place, shared=self._shared, sweep=self._sweep)
        return [
            with_conversation_start(draft.placed(self._fields), self._fields) for draft in drafts
        ]

    def baseline(self) -> Variant:
        name = self._keys.baseline or next(iter(self._entries), "")
        prompt = name
        if name not in self._entries:  # it may name a column of a sweep, as `v1@seed=1` does
            prompt = name.partition("@")[0]
        columns = self.columns(prompt)
        if not columns:
            raise self._top.error(f"there is no variant {name!r}.")
        return columns.get(name) or next(iter(columns.values()))

    @cached_property
    def cases(self) -> dict[str, Case]:
        """The commit's cases by id, without their own graders."""
        outputs = recorded_fields(self._today)
        rows = case_rows(
            self._keys.cases,
            self._keys.columns or {},
            self._shared.folder,
            wanted=KNOWN_FIELDS | outputs,
            place=self._cases_place,
        )
        bare_rows = (row._replace(fields=_without_graders(row.fields)) for row in rows)
        return {case.id: case for case in build_cases(bare_rows, outputs, self._shared.context)}


def _without_graders(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if fold(name) != "graders"}
