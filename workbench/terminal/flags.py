"""The arguments and flags that commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from workbench.util.values import Json

SuitePath = Annotated[
    Path, Argument(metavar="SUITE", help="A suite's YAML file, or a folder that holds suite.yaml.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Store = Annotated[
    Path | None,
    Option(metavar="DIR", help="The store's folder. By default, .workbench beside the suite."),
]

Baseline = Annotated[str | None, Option(help="By default, the suite's baseline.")]
Candidate = Annotated[str | None, Option(help="By default, the last variant.")]
Flags = Json  # typer has checked each against its annotation

# The sections of `--help`, in order.
SECTIONS = "Set up", "Evaluate", "Decide", "Judges and review", "Production"
SET_UP, EVALUATE, DECIDE, JUDGES, PRODUCTION = SECTIONS

Command = Callable[..., None]


def flag_group(parameter: str, **flags: object) -> Callable[[Command], Command]:
    """Add flags to a command, which gets them all in one mapping under `parameter`."""

    def add(command: Command) -> Command:
        @functools.wraps(command)
        def grouped(**values: object) -> None:
            group = {name: values.pop(name) for name in flags}
            command(**values, **{parameter: group})

        own = inspect.signature(command, eval_str=True).parameters
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [p.replace(kind=keyword) for name, p in own.items() if name != parameter] + [
            inspect.Parameter(name, keyword, default=None, annotation=annotation)
            for name, annotation in flags.items()
        ]
        vars(grouped)["__signature__"] = inspect.Signature(parameters)
        grouped.__annotations__ = {p.name: p.annotation for p in parameters}
        return grouped

    return add


def _calling(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="Calls", **settings)


call_flags = flag_group(
    "options",
    store=Store,
    concurrency=Annotated[int | None, _calling(min=1, help="Most calls at once, for each model.")],
    repeats=Annotated[int | None, _calling(min=1, help="Samples of each cell.")],
    fresh=Annotated[bool | None, _calling("--fresh", help="Ask for new samples.")],
    max_cost=Annotated[float | None, _calling(min=0, help="Stop at this many dollars.")],
    retries=Annotated[int | None, _calling(min=0, help="Further tries of a call; 4 by default.")],
    timeout=Annotated[float | None, _calling(help="Seconds for one try; 600 by default.")],
    batch=Annotated[
        bool | None, _calling("--batch", help="Use batch APIs: half price, up to a day.")
    ],
    dask=Annotated[str | None, _calling(metavar="ADDRESS", help="Work on this Dask cluster.")],
)

part_flags = flag_group(
    "part",
    variants=Annotated[list[str] | None, Option("--variant", help="Only this one; repeatable.")],
    tags=Annotated[list[str] | None, Option("--tag", help="Only cases with this; repeatable.")],
    split=Annotated[str | None, Option(help="dev (the default), holdout or all.")],
    limit=Annotated[int | None, Option(min=1, help="Only so many cases, the same each time.")],
    cases=Annotated[
        list[str] | None, Option("--case", metavar="ID", help="Only this one; repeatable.")
    ],
    failed=Annotated[
        bool | None, Option("--failed", help="Only cases that failed when they last ran.")
    ],
)
