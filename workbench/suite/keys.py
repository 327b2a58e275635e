"""A suite from its YAML file, or from the same keys given in Python."""

import copy
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from workbench.backends.keys import hide_dotenv_keys
from workbench.core.attach import Attach
from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError, Place, suggest
from workbench.core.failures import CLASSES
from workbench.core.options import Options
from workbench.core.variant import Syntax, Variant
from workbench.files.encodings import noting_encodings
from workbench.files.rows import Row
from workbench.files.text import fingerprint, read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.graders.base import Context, Grader
from workbench.graders.judging import Judge
from workbench.suite.app_config import (
    names_in,
    script_fields,
    with_conversation_start,
    with_turn_graders,
)
from workbench.suite.cases import KNOWN_FIELDS, build_cases, folded_field_names
from workbench.suite.checks import check_fields, check_graders
from workbench.suite.extending import bases_in, layers_of, merged_keys
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules
from workbench.suite.includes import TemplateReader
from workbench.suite.key_types import ModelSource, ParamPairs, PromptText, SweepAxes, VariantSource
from workbench.suite.models import (
    NO_JUDGE,
    build_judge,
    build_model,
    grader_context,
    params_as_data,
    with_offers_of,
)
from workbench.suite.named_files import graders_with_includes, params_with_files
from workbench.suite.python_cases import with_index_labels, with_objects_as_rows
from workbench.suite.review_rules import ReviewRules
from workbench.suite.sources import case_rows, globs_in, without_last_answers
from workbench.suite.spellings import read_graders
from workbench.suite.sweep import Sweep
from workbench.suite.variant_builder import Shared
from workbench.suite.variants import VariantDraft, draft_variants
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.opened_files import FilesRead, listening
from workbench.util.gc_pause import gc_paused
from workbench.util.project import project_of
from workbench.util.values import fold

FORMAT = 1


class SuiteKeys(Options):
    """A suite is one evaluation: its cases, its variants and its graders.

    Write these keys at the top of `suite.yaml`, or pass them to `wb.Suite`. Only `cases` and
    `variants` are required. Paths are relative to the suite's file.
    """

    # A key of the type `object` or `Any` is checked only where it is used. The gate reads an old
    # commit's variants through this class, and the rest of that commit's suite need not be right.
    version: int = Field(
        default=FORMAT,
        description="The version of the suite file format. This release reads version 1.",
        examples=[1],
    )
    extends: object = Field(
        default=None,
        description=(
            "The path of another YAML file, called the base. The suite inherits every key of the "
            "base except `name`, and can override them."
        ),
        examples=["../base.yaml"],
    )
    name: str | None = Field(
        default=None,
        description=(
            "The suite's name in reports. Without this key, a file called `suite.yaml` takes its "
            "folder's name, and any other file takes its own name."
        ),
        examples=["triage"],
    )
    description: PromptText | None = Field(
        default=None,
        description=(
            "A few words about the suite, which reports show. Give the text, or `{file: PATH}`."
        ),
        examples=["Routes support messages to a team."],
    )
    model: ModelSource | None = Field(
        default=None,
        description=(
            "The model that each variant calls, unless the variant names its own. Give an id such "
            "as `local`, or a mapping of model keys."
        ),
        examples=["anthropic:claude-sonnet-4-6"],
    )
    params: ParamPairs | None = Field(
        default=None,
        description=(
            "Settings to send to the model with every variant, such as `temperature`. A variant's "
            "own `params` override them."
        ),
        examples=[{"temperature": 0, "max_tokens": 200}],
    )
    judge: object = Field(
        default=None,
        description=(
            "The model that grades answers for the `judge` grader and other graders that need a "
            "model. Write it as you write `model`."
        ),
        examples=["openai:gpt-5-mini"],
    )
    cases: Any = Field(
        default=None,
        description=(
            "The cases to test. Give a file's path, a glob, a mapping of case file keys, or a "
            "list of those. You can also list the cases themselves or, in Python, give a "
            "DataFrame."
        ),
        examples=["cases.csv"],
    )
    variants: VariantSource | None = Field(
        default=None,
        description=(
            "The prompts, apps or recorded answers to test. Give a mapping from each name to its "
            "variant, a list of prompts or prompt files, or a folder of prompt files."
        ),
        examples=[{"v1": {"system": "Classify the message."}, "v2": {"file": "prompts/v2.txt"}}],
    )
    sweep: SweepAxes | None = Field(
        default=None,
        description=(
            "Lists of models, params or app settings to try. Each variant is run with every "
            "combination of the values, except the combinations that you list under `exclude`."
        ),
        examples=[{"temperature": [0, 0.7]}],
    )
    baseline: str | None = Field(
        default=None,
        description=(
            "The name of the variant that the others are compared with. Without this key, the "
            "first variant is the baseline."
        ),
        examples=["v1"],
    )
    graders: object = Field(
        default=None,
        description=(
            "The graders that check every case. A case can add graders of its own. If neither has "
            "any, the answer must equal the case's `expected`."
        ),
        examples=[[{"type": "exact", "ignore_case": True}]],
    )
    gate: object = Field(
        default=None,
        description=(
            "The rules by which `workbench gate` blocks a candidate. Without this key, one "
            "confirmed regression blocks it."
        ),
        examples=[{"min_pass_rate": 0.9}],
    )
    columns: dict[str, str] | None = Field(
        default=None,
        description=(
            "Renames your table's columns to case fields, as `your column: field`. A dotted path "
            "reads inside a column: `answers.text` is a key, and `answers.0` is the first item of "
            "a list."
        ),
        examples=[{"text": "input", "category": "expected"}],
    )
    alerts: object = Field(
        default=None,
        description="Limits that make `workbench history` and reports show an alert.",
        examples=[{"max_call_cost": 0.05}],
    )
    lint: object = Field(
        default=None,
        description=(
            "What `workbench lint` expects of the cases, and which of its rules to turn off."
        ),
        examples=[{"min_cases": 50}],
    )
    review: object = Field(
        default=None,
        description="Which answers people are asked to rate, and what they score.",
        examples=[{"share": 0.2}],
    )
    ratings: Path | None = Field(
        default=None,
        description=(
            "A file in which to keep people's ratings, so that you can commit them with the "
            "suite. Without this key, ratings are kept in the store."
        ),
        examples=["ratings.jsonl"],
    )
    failure_classes: list[str] | dict[str, str] | None = Field(
        default=None,
        description=(
            "The classes into which `workbench run --classify` sorts failed answers. Give a list "
            "of names, or a mapping from each name to its description. Without this key, the "
            "classes are hallucination, off topic, format, too long, tone and timeout."
        ),
        examples=[{"wrong team": "It names a team that cannot help."}],
    )
    template: Syntax = Field(
        default="plain",
        description=(
            "The template language of the suite's prompts. `plain` only fills in fields, `jinja` "
            "adds loops and conditions, and `nunjucks` is for suites imported from promptfoo."
        ),
        examples=["jinja"],
    )
    attach_from: object = Field(
        default=None,
        description=(
            "More folders from which cases may attach images and PDFs. Without this key, the "
            "files must be in the suite's git repository or, if it has none, in the suite's "
            "folder."
        ),
        examples=[["../scans"]],
    )


def suite_file(path: str | Path) -> Path:
    """Give the YAML file that a path means: itself, or the one in that folder."""
    path = Path(path).expanduser()
    if not path.is_dir():
        return path
    for name in ("suite.yaml", "suite.yml"):
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path} holds no suite.yaml. Name a suite's file, or run `workbench init`.")


def read_keys(path: str | Path) -> tuple[Any, Path]:
    """Give what a suite's file holds, unchecked, and the path of that file."""
    file = suite_file(path)
    if file.is_file() and file.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(f"{file} is not a suite. Name a YAML file, or run `workbench init`.")
    raw = parse_yaml(read_text(file, Place()), Place(str(file)))
    if raw is None:
        raise InputError(f"{file} is empty. `workbench init` writes a suite to start from.")
    return raw, file


def read_merged_keys(path: str | Path) -> Any:
    """Give a suite's keys with those that it inherits, unchecked."""
    return merged_keys(layers_of(*read_keys(path)))


def read_judge(path: str | Path) -> Judge:
    """Build a suite's judge alone. The suite's variants need not be right."""
    own, file = read_keys(path)
    layers = layers_of(own, file)
    raw = merged_keys(layers)
    place = layers[-1].place
    if isinstance(raw, dict):
        raw = copy.copy(raw)  # which keeps the lines
        for key in ("model", "params", "variants", "sweep"):
            raw.pop(key, None)
    keys = SuiteKeys.parse(raw, place)
    if keys.judge is None:
        raise place.error(NO_JUDGE)
    return build_judge(keys.judge, place.at(raw, "judge"), FunctionLoader(file.parent))


def suite_name(file: Path) -> str:
    """Give the name of the suite in this file, even if the rest of it is broken."""
    with suppress(InputError):
        raw, _ = read_keys(file)
        if isinstance(raw, Mapping) and raw.get("name"):
            return str(raw["name"])
    return _default_name(file)


def _default_name(file: Path | None) -> str:
    """Name a suite after its file or, if that is just `suite`, after its folder."""
    if file is None:
        return "suite"
    if file.stem != "suite":
        return file.stem
    folder = file.absolute().parent
    if folder.name == "..":
        return folder.resolve().name
    return folder.name


@gc_paused()
def suite_fields(raw: Mapping[str, object], file: Path | None = None) -> dict[str, object]:
    """Give the attributes of a Suite with these keys."""
    files_read = FilesRead()
    now = time.time()
    with listening(files_read.note), noting_encodings() as decodings:
        attributes = _SuiteReader(raw, file).attributes()
    return attributes | {"_files_read": files_read, "_decodings": decodings, "_loaded_at": now}


class _SuiteReader:
    """Builds the parts of a suite from its keys. `file` is None for a suite made in Python."""

    def __init__(self, raw: Mapping[str, object], file: Path | None) -> None:
        layers = layers_of(raw, file)
        self._raw = merged_keys(layers)
        self._bases = bases_in(layers)
        self._file = file
        self._folder = file.parent if file else Path()
        self._top = layers[-1].place
        self._check_format_version()
        self._keys = SuiteKeys.parse(self._raw, self._top)
        self._templates = TemplateReader(self._folder, self._keys.template, self._bases)

    def attributes(self) -> dict[str, object]:
        keys = self._keys
        functions = FunctionLoader(self._folder)
        model = None
        if keys.model is not None:
            model = build_model(keys.model, self._at("model"), functions)
        hide_dotenv_keys(self._folder)
        judge = None
        if keys.judge is not None:
            judge = build_judge(keys.judge, self._at("judge"), functions)
        context = grader_context(functions, keys.template, judge)._replace(attach=self._attach())

        params = params_as_data(keys.params)
        params = params_with_files(params, self._folder, self._at("params"), keys.params)
        shared = Shared(
            self._folder, model, params=params, context=context, templates=self._templates
        )
        sweep = Sweep(keys.sweep, self._at("sweep"))
        drafts = draft_variants(keys.variants, self._at("variants"), shared=shared, sweep=sweep)
        context = with_offers_of([draft.variant for draft in drafts.values()], context)
        graders = None
        if keys.graders is not None:
            typed = graders_with_includes(keys.graders, self._at("graders"), self._templates)
            graders = read_graders(typed, self._at("graders"), context)
        baseline = self._baseline(drafts)

        cases = self._cases(drafts.values(), context)
        variants = _finished_variants(drafts, cases)
        _check_fit(variants.values(), graders or (), cases)
        if scripts := script_fields(variants.values()):
            cases = [with_turn_graders(case, scripts, context) for case in cases]

        return {
            "cases": tuple(cases),
            "_all_cases": AllCases(cases),
            "variants": variants,
            "baseline": baseline,
            "graders": graders,
            "judge": judge,
            "_attach": context.attach,
            **self._settings(),
            **self._locations(cases),
        }

    def _at(self, key: str) -> Place:
        return self._top.at(self._raw, key)

    def _check_format_version(self) -> None:
        """Check this before the other keys, since a later format may have other ones."""
        if not isinstance(self._raw, Mapping):
            return
        version = self._raw.get("version", FORMAT)
        if str(version) not in (f"{FORMAT}", f"{FORMAT}.0"):
            raise self._at("version").error(
                f"this release reads version {FORMAT}, not {version}. "
                "Correct `version`, or upgrade Prompt Workbench."
            )

    def _attach(self) -> Attach:
        """Say where attachments may come from: the project, and the folders in `attach_from`."""
        names = names_in(self._keys.attach_from, self._at("attach_from"))
        others = [(self._folder / Path(name).expanduser()).resolve() for name in names]
        return Attach((), (project_of(self._folder), *others), Path.cwd())

    def _baseline(self, drafts: Mapping[str, VariantDraft]) -> str:
        """Give the baseline's name. The name of a swept prompt means its first combination."""
        baseline = self._keys.baseline or next(iter(drafts))
        for name, draft in drafts.items():
            if draft.variant.swept and draft.variant.swept.prompt == baseline:
                return name
        if baseline not in drafts:
            raise self._at("baseline").error(
                f"there is no variant {baseline!r}. {suggest(baseline, drafts)}"
            )
        return baseline

    def _cases(self, drafts: Collection[VariantDraft], context: Context) -> list[Case]:
        source = with_objects_as_rows(self._keys.cases, self._at("cases"))
        outputs: set[str] = set()
        read_fields: set[str] = set()
        for draft in drafts:
            outputs.update(map(fold, draft.variant.outputs))
            read_fields.update(map(fold, draft.field_names()))
        rows: Iterable[Row] = []
        if source is not None:
            rows = case_rows(
                source,
                self._keys.columns or {},
                self._folder,
                wanted=KNOWN_FIELDS | outputs | read_fields,
                place=self._at("cases"),
            )
        rows = without_last_answers(rows, [draft.placed({"input"}) for draft in drafts])
        is_data_frame = hasattr(source, "iloc")
        typed_in = None if is_data_frame else self._at("cases").file
        cases = build_cases(rows, outputs, context, typed_in=typed_in)
        if not cases:
            where = f" in {source}" if isinstance(source, str | Path) else ""
            raise self._at("cases").error(f"there are no cases{where}. Add one with an `input`.")
        return with_index_labels(cases, source, self._at("cases"))

    def _settings(self) -> dict[str, object]:
        """Give the attributes that follow from the keys alone."""
        keys = self._keys
        return {
            "name": keys.name or _default_name(self._file),
            "description": self._description(),
            "columns": keys.columns or {},
            "template": keys.template,
            "failure_classes": self._failure_classes(),
            "gate": GateRules.parse(keys.gate or {}, self._at("gate")),
            "review": ReviewRules.parse(keys.review or {}, self._at("review")),
            "lint": LintRules.parse(keys.lint or {}, self._at("lint")),
            "alerts": AlertRules.parse(keys.alerts or {}, self._at("alerts")),
            "_baselines": {},
            "_is_sorted_by_name": isinstance(keys.variants, str | Path),
            "_case_globs": globs_in(keys.cases),
            "_names_its_baseline": keys.baseline is not None,
        }

    def _description(self) -> str:
        description = self._keys.description or ""
        if isinstance(description, Path):
            return read_text(self._folder / description, self._at("description")).strip()
        return description

    def _failure_classes(self) -> dict[str, str]:
        """Give each class with its description. A listed name keeps any built-in description."""
        classes = self._keys.failure_classes or CLASSES
        if isinstance(classes, dict):
            return classes
        return {name: CLASSES.get(name, "") for name in classes}

    def _locations(self, cases: Sequence[Case]) -> dict[str, object]:
        """Give the attributes that say where the suite's files are."""
        case_files = {case.place.file for case in cases} - {""}
        sources = [Path(file) for file in case_files]
        path = None
        if self._file is not None:
            path = self._file.absolute()
            sources.insert(0, self._file)
        sources += [*self._bases, *self._templates.fragments]
        ratings = None
        if self._keys.ratings is not None:
            ratings = (self._folder / self._keys.ratings.expanduser()).absolute()
        return {
            "path": path,
            "folder": self._folder.absolute(),
            "ratings": ratings,
            "_bases": self._bases,
            "_fragments": frozenset(self._templates.fragments),
            "_place": Place(str(path or "")),
            "_sources": {source.absolute(): fingerprint(source) for source in sources},
        }


def _finished_variants(
    drafts: Mapping[str, VariantDraft], cases: Sequence[Case]
) -> dict[str, Variant]:
    """Settle what depends on the cases' fields: a bare prompt's role, and who speaks first."""
    fields = folded_field_names(cases)
    return {
        name: with_conversation_start(draft.placed(fields), fields)
        for name, draft in drafts.items()
    }


def _check_fit(
    variants: Collection[Variant], suite_graders: Iterable[Grader], cases: Sequence[Case]
) -> None:
    """Raise InputError unless the variants fit the cases, and the graders fit the variants."""
    for variant in variants:
        check_fields(variant, cases)
    graders = list(suite_graders)
    for case in cases:
        graders.extend(case.graders)
    check_graders(graders, variants, cases)
