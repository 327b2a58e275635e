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
SuitePaths = Annotated[
    list[Path],
    Argument(metavar="SUITE...", help="Suites' YAML files or folders, or a folder above suites."),
]
Recursive = Annotated[
    bool, Option("--recursive", help="Also take the suites below a folder that is a suite.")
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
SET_UP = "Set up"
EVALUATE = "Evaluate"
DECIDE = "Decide"
JUDGES = "Judges and review"
PRODUCTION = "Production"
SECTIONS = (SET_UP, EVALUATE, DECIDE, JUDGES, PRODUCTION)

Command = Callable[..., None]


def flag_group(parameter: str, **flags: object) -> Callable[[Command], Command]:
    """Add flags to a command, which gets them all in one mapping under `parameter`."""

    def add(command: Command) -> Command:
        @functools.wraps(command)
        def grouped(**values: object) -> None:
            group = {name: values.pop(name) for name in flags}
            command(**values, **{parameter: group})

        # Typer reads the signature, so that has the flags in place of the mapping.
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = []
        for name, declared in inspect.signature(command, eval_str=True).parameters.items():
            if name != parameter:
                parameters.append(declared.replace(kind=keyword))
        for name, annotation in flags.items():
            parameters.append(inspect.Parameter(name, keyword, default=None, annotation=annotation))
        vars(grouped)["__signature__"] = inspect.Signature(parameters)
        grouped.__annotations__ = {declared.name: declared.annotation for declared in parameters}
        return grouped

    return add


def _call_option(*names: str, **settings: Any) -> Any:
    """Make an option that `--help` lists under Calls."""
    return Option(*names, rich_help_panel="Calls", **settings)


call_flags = flag_group(
    "options",
    store=Store,
    concurrency=Annotated[
        int | None, _call_option(min=1, help="Most calls at once, for each model.")
    ],
    repeats=Annotated[int | None, _call_option(min=1, help="Samples of each cell.")],
    fresh=Annotated[bool | None, _call_option("--fresh", help="Ask for new samples.")],
    max_cost=Annotated[float | None, _call_option(min=0, help="Stop at this many dollars.")],
    retries=Annotated[
        int | None, _call_option(min=0, help="Further tries of a call; 4 by default.")
    ],
    timeout=Annotated[float | None, _call_option(help="Seconds for one try; 600 by default.")],
    batch=Annotated[
        bool | None, _call_option("--batch", help="Use batch APIs: half price, up to a day.")
    ],
    dask=Annotated[str | None, _call_option(metavar="ADDRESS", help="Work on this Dask cluster.")],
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
