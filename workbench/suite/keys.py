"""A suite from its YAML file, or from the same keys given in Python."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError, Place, suggest
from workbench.core.failures import CLASSES
from workbench.core.functions import FunctionLoader
from workbench.core.gc_pause import gc_paused
from workbench.core.judging import Judge
from workbench.core.options import Options
from workbench.core.rating import ReviewRules
from workbench.core.template import Syntax, template
from workbench.core.values import fold
from workbench.core.variant import Variant
from workbench.files.rows import Row
from workbench.files.text import fingerprint, read_text
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.cases import KNOWN_FIELDS, build_cases
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules
from workbench.suite.models import NO_JUDGE, build_judge, build_model, grader_context
from workbench.suite.sources import case_rows, without_last_answers
from workbench.suite.spellings import read_graders
from workbench.suite.variants import Shared, draft_variants, read_params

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
    baseline: str | None = None
    graders: object = None
    gate: object = None
    columns: dict[str, str] | None = None
    alerts: object = None
    lint: object = None
    review: object = None
    failure_classes: list[str] | dict[str, str] | None = None
    template: Syntax = "plain"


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
    judge = None if keys.judge is None else build_judge(keys.judge, at["judge"], functions)
    context = grader_context(functions, keys.template, judge)
    shared = Shared(folder, model, read_params(keys.params, at["params"]), context)
    drafts = draft_variants(keys.variants, at["variants"], shared)
    graders = None if keys.graders is None else read_graders(keys.graders, at["graders"], context)
    baseline = keys.baseline or next(iter(drafts))
    if baseline not in drafts:
        raise at["baseline"].error(f"there is no variant {baseline!r}. {suggest(baseline, drafts)}")

    outputs = {fold(d.variant.recorded) for d in drafts.values() if d.variant.recorded}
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
    variants = {name: draft.placed(fields) for name, draft in drafts.items()}
    for variant in variants.values():
        check_fields(variant, cases)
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
        template=keys.template,
        graders=graders,
        judge=judge,
        failure_classes=classes,
        gate=GateRules.parse(keys.gate or {}, at["gate"]),
        review=ReviewRules.parse(keys.review or {}, at["review"]),
        lint=LintRules.parse(keys.lint or {}, at["lint"]),
        alerts=AlertRules.parse(keys.alerts or {}, at["alerts"]),
        place=Place(str(file.absolute() if file else "")),
        path=file and file.absolute(),
        folder=folder.absolute(),
        all_cases=AllCases(cases),
        sources={path.absolute(): fingerprint(path) for path in sources},
    )


def check_fields(variant: Variant, cases: Sequence[Case]) -> None:
    """Raise InputError if the variant reads a field that a case lacks."""
    # Most cases have the same fields, so one of each kind is enough.
    kinds = list({tuple(c.fields): c for c in reversed(cases) if not c.retired}.values())
    known = sorted({name for case in kinds for name in case.fields})
    if variant.recorded is not None and not any(variant.recorded in case for case in kinds):
        raise variant.place.error(
            f"no case has the column {variant.recorded!r}. {suggest(variant.recorded, known)}"
        )
    templates = variant.turns
    if variant.history is not None:
        if not any(variant.history in case for case in kinds):
            hint = suggest(variant.history, known)
            raise variant.place.error(f"no case has the field {variant.history!r}. {hint}")
        asking = [case for case in cases if not (case.retired or variant.ends_with_user(case))]
        if variant.user is None and (mute := [c for c in asking if c.get("input") is None]):
            raise mute[0].place.error(
                f"{variant.history} does not end with a user turn, and the case has no `input` to "
                "send after it. Add one of them."
            )
        templates = templates[:-1]  # rendering checks the user turn, where it is sent
    for _, text in templates:
        parsed = template(text, variant.syntax)
        if variant.syntax != "plain":  # it may test for a name, so only rendering can tell
            continue
        for name in sorted(parsed.required | parsed.optional):
            lacking = [case for case in kinds if name not in case]
            if lacking and len(lacking) < len(kinds):
                raise lacking[0].place.error(
                    f"this case has no {name!r}, which the variant {variant.name!r} uses. "
                    "Add the field, even if it is empty."
                )
            if lacking and name in parsed.required:
                default = name == "input" and variant.user is None
                fix = ""
                if default:
                    fix = " Or say which column is the input, as in `columns: {text: input}`."
                raise variant.place.error(
                    f"the template uses {name!r}, which no case has. {suggest(name, known)}{fix}"
                )


def _default_name(file: Path | None) -> str:
    if file is None:
        return "suite"
    return file.absolute().parent.name if file.stem == "suite" else file.stem
