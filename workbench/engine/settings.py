"""The options of anything that calls models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from workbench.core.errors import Place
from workbench.core.options import Options, given
from workbench.engine.report_scope import ReportScope


class Settings(Options):
    """The call options, which say how to call models and apps."""

    store: Path | None = Field(
        default=None,
        description=(
            "The folder that keeps replies and past runs. By default it is `.workbench` beside "
            "the suite."
        ),
        examples=["shared-store"],
    )
    concurrency: Annotated[int, Field(ge=1, le=1024)] | None = Field(
        default=None,
        description=(
            "The most calls that may be under way at once, for each model or app. By default, a "
            "hosted model starts at 16 and rises to 64."
        ),
        examples=[4],
    )
    repeats: PositiveInt = Field(
        default=1,
        description=(
            "How many samples to take of each cell. A cell passes when more than half of its "
            "samples pass."
        ),
        examples=[3],
    )
    fresh: bool = Field(
        default=False,
        description=(
            "Call the model again even if the store has a reply. The new replies are stored "
            "beside the old ones."
        ),
        examples=[True],
    )
    max_cost: NonNegativeFloat | None = Field(
        default=None,
        description=(
            "The cost cap, in dollars. The work stops at the cap, and its result is incomplete. "
            "By default there is no cap."
        ),
        examples=[2.5],
    )
    retries: NonNegativeInt = Field(
        default=4,
        description="How often to retry a call after a rate limit, a server error or a timeout.",
        examples=[8],
    )
    timeout: PositiveFloat = Field(
        default=600,
        description=(
            "The time limit, in seconds, for one try of a model call, an app, a tool or a Python "
            "grader."
        ),
        examples=[60],
    )
    batch: bool = Field(
        default=False,
        description=(
            "Send the calls through OpenAI's or Anthropic's batch API. That costs half as much, "
            "and can take up to a day."
        ),
        examples=[True],
    )
    dask: object = Field(
        default=None,
        description=(
            "A Dask cluster that makes the calls and runs your Python graders. Give the address "
            "of its scheduler, or a `distributed.Client`."
        ),
        examples=["tcp://127.0.0.1:8786"],
    )
    progress: bool = Field(
        default=True,
        description="Show progress while the work runs.",
        examples=[False],
    )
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
