"""Reads the first format of a draft's file, in which a variant's form had every field."""

from pydantic import BaseModel

from workbench.live.case_form import neighbours_by_id
from workbench.live.draft import CaseEdit, Draft, Drafts, GraderForm, Touched, VariantForm
from workbench.live.variant_form import fields_of
from workbench.suite.suite import Suite
from workbench.util.values import Json


class _Variant(BaseModel):
    source: str
    version: str
    fields: Json


class _Case(BaseModel):
    expected: str | None  # None removes the case
    was: str
    title: str


class _Step(BaseModel):
    variants: dict[str, _Variant] = {}
    graders: dict[str, GraderForm] = {}
    cases: dict[str, _Case] = {}
    added: dict[str, Json] = {}
    baseline: str | None = None
    new_case: dict[str, str] = {}


class _File(BaseModel):
    steps: list[_Step]


def from_first_format(data: object, suite: Suite) -> Drafts:
    """Convert the history. Raises ValueError if the data is not in that format."""
    steps = [_draft(step, suite) for step in _File.model_validate(data).steps]
    return Drafts(steps=steps or [Draft()])


def _draft(step: _Step, suite: Suite) -> Draft:
    neighbours = neighbours_by_id(suite, step.cases)
    baseline = step.baseline
    if baseline in step.variants:
        baseline = f"new {baseline}"
    return Draft(
        variants={f"new {name}": _form(name, old, suite) for name, old in step.variants.items()},
        graders=step.graders,
        cases={key: _case_edit(old, neighbours.get(key, [])) for key, old in step.cases.items()},
        added=step.added,
        baseline=baseline,
        new_case=step.new_case,
    )


def _form(name: str, old: _Variant, suite: Suite) -> VariantForm:
    """Take each field that differs from the source's for one that was touched."""
    alike = (variant for variant in suite.variants.values() if variant.version == old.version)
    source = suite.variants.get(old.source) or next(alike, None)
    saved = fields_of(source) if source else {}
    typed = {
        field: Touched(was=saved.get(field), now=value)
        for field, value in old.fields.items()
        if value != saved.get(field)
    }
    return VariantForm(id=name, source=old.source, version=old.version, typed=typed, name=name)


def _case_edit(old: _Case, between: list[str]) -> CaseEdit:
    edit = CaseEdit(title=old.title, between=between)
    if old.expected is None:
        return edit.but(removed=True)
    return edit.but(typed={"expected": Touched(was=old.was, now=old.expected)})
