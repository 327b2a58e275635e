"""A suite from its YAML file, or from the same keys given in Python."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.backends.keys import hide_dotenv_keys
from workbench.core.attach import Attach
from workbench.core.case import AllCases
from workbench.core.errors import InputError, Place, suggest
from workbench.core.failures import CLASSES
from workbench.core.options import Options
from workbench.core.variant import Syntax
from workbench.files.encodings import noting_encodings
from workbench.files.rows import Row
from workbench.files.text import fingerprint, read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.graders.judging import Judge
from workbench.suite.app_config import names_in, with_opener, with_turn_graders
from workbench.suite.cases import KNOWN_FIELDS, build_cases
from workbench.suite.checks import check_fields, check_graders
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules
from workbench.suite.models import NO_JUDGE, beside, build_judge, build_model, grader_context
from workbench.suite.review_rules import ReviewRules
from workbench.suite.sources import case_rows, globs_in, without_last_answers
from workbench.suite.spellings import read_graders
from workbench.suite.sweep import Sweep
from workbench.suite.variants import Shared, draft_variants, read_params
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.opened_files import FilesRead, listening
from workbench.util.gc_pause import gc_paused
from workbench.util.project import project_of
from workbench.util.values import fold

FORMAT = 1


class SuiteKeys(Options):
    version: int = FORMAT
    name: str | None = None
    description: str | None = None
    model: object = None
    params: object = None
    judge: object = None
    cases: Any = None
    variants: object = None
    sweep: object = None
    baseline: str | None = None
    graders: object = None
    gate: object = None
    columns: dict[str, str] | None = None
    alerts: object = None
    lint: object = None
    review: object = None
    ratings: Path | None = None
    failure_classes: list[str] | dict[str, str] | None = None
    template: Syntax = "plain"
    attach_from: object = None


def suite_file(path: str | Path) -> Path:
    """The YAML file that a path means: itself, or the one in that folder."""
    path = Path(path).expanduser()
    if not path.is_dir():
        return path
    for name in ("suite.yaml", "suite.yml"):
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path} holds no suite.yaml. Name a suite's file, or run `workbench init`.")


def read_judge(path: str | Path) -> Judge:
    """A suite's judge, without the rest of it."""
    raw, file = read_keys(path)
    place = Place(str(file))
    if SuiteKeys.parse(raw, place).judge is None:
        raise place.error(NO_JUDGE)
    return build_judge(raw["judge"], place.at(raw, "judge"), FunctionLoader(file.parent))


def read_keys(path: str | Path) -> tuple[Any, Path]:
    file = suite_file(path)
    if file.is_file() and file.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(f"{file} is not a suite. Name a YAML file, or run `workbench init`.")
    raw = parse_yaml(read_text(file, Place()), Place(str(file)))
    if raw is None:
        raise InputError(f"{file} is empty. `workbench init` writes a suite to start from.")
    return raw, file


@gc_paused()
def suite_fields(raw: Mapping[str, object], file: Path | None = None) -> dict[str, object]:
    """The attributes of a Suite with these keys."""
    files = FilesRead()
    with listening(files.note), noting_encodings() as decodings:
        return _attributes(raw, file) | {"_files_read": files, "_decodings": decodings}


def _attributes(raw: Mapping[str, object], file: Path | None) -> dict[str, object]:
    top, folder = Place(str(file or "")), file.parent if file else Path()
    version = raw.get("version", FORMAT) if isinstance(raw, Mapping) else FORMAT
    if str(version) not in (f"{FORMAT}", f"{FORMAT}.0"):
        raise top.at(raw, "version").error(
            f"this release reads version {FORMAT}, not {version}. Correct it, or upgrade."
        )
    keys = SuiteKeys.parse(raw, top)
    at = {key: top.at(raw, key) for key in SuiteKeys.model_fields}
    functions = FunctionLoader(folder)
    model = None if keys.model is None else build_model(keys.model, at["model"], functions)
    hide_dotenv_keys(folder)
    judge = None if keys.judge is None else build_judge(keys.judge, at["judge"], functions)
    context = grader_context(functions, keys.template, judge)
    others = (
        folder / Path(name).expanduser() for name in names_in(keys.attach_from, at["attach_from"])
    )
    folders = project_of(folder), *(other.resolve() for other in others)
    context = context._replace(attach=Attach((), folders, Path.cwd()))
    shared = Shared(folder, model, read_params(keys.params, at["params"]), context)
    drafts = draft_variants(keys.variants, at["variants"], shared, Sweep(keys.sweep, at["sweep"]))
    context = beside([draft.variant for draft in drafts.values()], context)
    graders = None if keys.graders is None else read_graders(keys.graders, at["graders"], context)
    baseline = keys.baseline or next(iter(drafts))
    crossed = (
        n for n, d in drafts.items() if d.variant.swept and d.variant.swept.prompt == baseline
    )
    if (baseline := next(crossed, baseline)) not in drafts:
        raise at["baseline"].error(f"there is no variant {baseline!r}. {suggest(baseline, drafts)}")

    outputs = {fold(name) for draft in drafts.values() for name in draft.variant.outputs}
    wanted = KNOWN_FIELDS | outputs | {fold(n) for d in drafts.values() for n in d.names()}
    rows: Iterable[Row] = (
        []
        if keys.cases is None
        else case_rows(keys.cases, keys.columns or {}, folder, wanted, at["cases"])
    )
    rows = without_last_answers(rows, [draft.placed({"input"}) for draft in drafts.values()])
    cases = build_cases(rows, outputs, context, None if hasattr(keys.cases, "iloc") else top.file)
    if not cases:
        where = f" in {keys.cases}" if isinstance(keys.cases, str | Path) else ""
        raise at["cases"].error(f"there are no cases{where}. Add one with an `input`.")
    fields = {fold(name) for name in {name for case in cases for name in case.fields}}
    variants = {name: with_opener(draft.placed(fields), fields) for name, draft in drafts.items()}
    for variant in variants.values():
        check_fields(variant, cases)
    own = (grader for case in cases for grader in case.graders)
    check_graders([*(graders or ()), *own], variants.values(), cases)
    if scripts := dict.fromkeys(v.script for v in variants.values() if v.script):
        cases = [with_turn_graders(case, scripts, context) for case in cases]
    classes = keys.failure_classes or CLASSES
    case_files = {case.place.file for case in cases} - {""}
    if not isinstance(classes, dict):
        classes = {name: CLASSES.get(name, "") for name in classes}
    sources = filter(None, (file, *map(Path, case_files)))
    return dict(  # noqa: C408
        name=keys.name or _default_name(file),
        description=keys.description or "",
        cases=tuple(cases),
        columns=keys.columns or {},
        variants=variants,
        baseline=baseline,
        _baselines={},
        _is_sorted_by_name=isinstance(keys.variants, str | Path),
        _case_globs=globs_in(keys.cases),
        _names_its_baseline=keys.baseline is not None,
        template=keys.template,
        graders=graders,
        judge=judge,
        failure_classes=classes,
        gate=GateRules.parse(keys.gate or {}, at["gate"]),
        review=ReviewRules.parse(keys.review or {}, at["review"]),
        ratings=keys.ratings and (folder / keys.ratings.expanduser()).absolute(),
        lint=LintRules.parse(keys.lint or {}, at["lint"]),
        alerts=AlertRules.parse(keys.alerts or {}, at["alerts"]),
        _place=Place(str(file.absolute() if file else "")),
        path=file and file.absolute(),
        folder=folder.absolute(),
        _attach=context.attach,
        _all_cases=AllCases(cases),
        _sources={path.absolute(): fingerprint(path) for path in sources},
    )


def suite_name(file: Path) -> str:
    """The name of the suite in this file, even if the rest of it is broken."""
    with suppress(InputError):
        raw, _ = read_keys(file)
        if isinstance(raw, Mapping) and raw.get("name"):
            return str(raw["name"])
    return _default_name(file)


def _default_name(file: Path | None) -> str:
    if file is None:
        return "suite"
    folder = file.absolute().parent
    return (
        (folder.resolve() if folder.name == ".." else folder).name
        if file.stem == "suite"
        else file.stem
    )
