"""Suites, from a file or from Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.package import IS_CHECKOUT
from workbench.core.suite import BaseSuite
from workbench.core.template import Syntax
from workbench.files.suite import build_suite, read_suite


class Suite(BaseSuite):
    """Cases × variants, with graders. The arguments are the keys of a suite file.

    `cases` may also be a DataFrame, and a model, a variant or a grader may be a function.
    Paths are relative to the working folder. Bad input raises InputError here, before any call.

    >>> Suite(cases=[{"input": "hi", "said": "HI"}], variants={"live": {"recorded": "said"}})
    <Suite 'suite': 1 case × live>
    """

    def __init__(
        self,
        *,
        cases: Any,
        variants: Any,
        graders: Any = None,
        model: Any = None,
        params: Mapping[str, Any] | None = None,
        baseline: str | None = None,
        judge: Any = None,
        gate: Mapping[str, Any] | None = None,
        alerts: Mapping[str, float] | None = None,
        columns: Mapping[str, str] | None = None,
        lint: Mapping[str, Any] | None = None,
        review: Mapping[str, Any] | None = None,
        failure_classes: Any = None,
        template: Syntax = "plain",
        name: str | None = None,
        description: str | None = None,
        version: int = 1,
    ) -> None:
        keys = {key: value for key, value in locals().items() if key != "self"}
        vars(self).update(vars(build_suite(keys)))

    def render(self, variant: str, /, **fields: Any) -> list[dict[str, str]]:
        """The `{role, content}` messages that a variant sends for these fields, such as `input`."""
        return [turn._asdict() for turn in self.variant(variant).render(Case("", fields))]

    @classmethod
    def _of(cls, suite: BaseSuite) -> Suite:
        public = cls.__new__(cls)
        vars(public).update(vars(suite))
        return public


SuiteLike = Suite | str | Path


def load(path: str | Path) -> Suite:
    """Read a suite from a YAML file, or from a folder that holds `suite.yaml`."""
    return Suite._of(read_suite(path))


def example(name: str = "triage") -> Path:
    """The folder of an example suite: triage, replies, chinese or starter.

    Outside a clone, it is copied to `workbench-examples` in the working folder on first use, so
    that its store and your edits have a home.
    """
    from workbench.files.examples import copy_example, example_folder

    original = example_folder(name)
    if IS_CHECKOUT:
        return original
    copy = Path("workbench-examples", name).absolute()
    if not (copy / "suite.yaml").exists():
        copy_example(name, copy)
    return copy


def as_suite(suite: SuiteLike) -> Suite:
    return suite if isinstance(suite, Suite) else load(suite)
