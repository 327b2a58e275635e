"""The options of anything that calls models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from workbench.core.errors import Place
from workbench.core.options import Options, given
from workbench.engine.report_scope import ReportScope


class Settings(Options):
    """The options of one call of the API."""

    store: Path | None = None
    concurrency: Annotated[int, Field(ge=1, le=1024)] | None = None
    repeats: PositiveInt = 1
    fresh: bool = False
    max_cost: NonNegativeFloat | None = None
    retries: NonNegativeInt = 4
    timeout: PositiveFloat = 600
    batch: bool = False
    dask: object = None  # a scheduler's address, or a client
    progress: bool = True
    _report: ReportScope | None = None

    @property
    def report(self) -> ReportScope | None:
        """The report whose notebook makes this call, if one does."""
        return self._report

    def with_gate_flags(self, options: Mapping[str, object]) -> dict[str, object]:
        """A gate's options, with those of the report's command wherever they give none."""
        flags = self._report.gate_options if self._report else {}
        return flags | given(options)

    @property
    def folder(self) -> Path:
        assert self.store is not None, "the API settles the store's folder first"
        return self.store


_entered_report: ReportScope | None = None  # set only in the kernel that a report starts


def enter_report(report: ReportScope) -> None:
    """Make the report's flags the defaults of every later call in this process."""
    global _entered_report
    _entered_report = report


def settings_in(folder: Path, options: Mapping[str, object]) -> Settings:
    """The options, checked, with the store's folder settled."""
    defaults = _entered_report.options if _entered_report else {}
    settings = Settings.parse(defaults | given(options), Place())
    store = settings.store or folder / ".workbench"
    settings = settings.model_copy(update={"store": store.expanduser().absolute()})
    settings._report = _entered_report  # noqa: SLF001
    return settings
