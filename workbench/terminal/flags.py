"""The arguments and flags that commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from workbench.util.values import Json, as_data

SuitePath = Annotated[
    Path,
    Argument(metavar="SUITE", help="The suite's YAML file, or the folder with its suite.yaml."),
]
SuitePaths = Annotated[
    list[Path],
    Argument(
        metavar="SUITE",
        help="One or more suites, each a YAML file or a folder with a suite.yaml. "
        "Any other folder stands for all the suites below it.",
    ),
]
Recursive = Annotated[
    bool,
    Option("--recursive", help="Also include suites that lie inside another suite's folder."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Store = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="The folder that keeps replies and past runs. The default is .workbench beside the "
        "suite.",
    ),
]

Baseline = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The variant to compare with. The default is the suite's baseline."
    ),
]
Candidate = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The variant that you want to ship. The default is the last variant."
    ),
]
Flags = Json  # typer has checked each against its annotation

Command = Callable[..., None]


def model_in(text: str | None) -> object:
    """Read the model that a flag gives: a name, or keys such as `{id: NAME, price: ...}`."""
    if text is None or not text.lstrip().startswith("{"):
        return text
    from workbench.core.errors import Place
    from workbench.files.yaml_tree import parse_yaml

    return as_data(parse_yaml(text, Place(path="model")))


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


def _call_flag(kind: Any, *names: str, **settings: Any) -> object:
    """Make the annotation of a flag that `--help` lists under "Calling models"."""
    return Annotated[kind | None, Option(*names, rich_help_panel="Calling models", **settings)]


def _part_flag(kind: Any, *names: str, **settings: Any) -> object:
    """Make the annotation of a flag that selects some of a suite's variants or cases."""
    option = Option(*names, rich_help_panel="Selecting part of a suite", **settings)
    return Annotated[kind | None, option]


call_flags = flag_group(
    "options",
    max_cost=_call_flag(
        float,
        min=0,
        metavar="DOLLARS",
        help="Spend at most this much. By default there is no cost cap.",
    ),
    repeats=_call_flag(
        int, min=1, metavar="N", help="Try each variant this often on each case. The default is 1."
    ),
    fresh=_call_flag(
        bool, "--fresh", help="Call the models again instead of using stored replies."
    ),
    concurrency=_call_flag(
        int,
        min=1,
        metavar="N",
        help="Send each model or app at most this many calls at once. By default, a hosted model "
        "starts at 16 and rises to 64.",
    ),
    retries=_call_flag(
        int, min=0, metavar="N", help="Retry a failed call up to this many times. The default is 4."
    ),
    timeout=_call_flag(
        float,
        metavar="SECONDS",
        help="Wait at most this long for one try of a model, app, tool or Python grader. "
        "The default is 600.",
    ),
    batch=_call_flag(
        bool,
        "--batch",
        help="Use the vendor's batch API. It costs half as much, and can take up to a day.",
    ),
    dask=_call_flag(str, metavar="ADDRESS", help="Run on the Dask cluster at this address."),
    store=Store,
)

part_flags = flag_group(
    "part",
    variants=_part_flag(
        list[str],
        "--variant",
        metavar="NAME",
        help="Use only this variant. Repeat the flag to name several.",
    ),
    tags=_part_flag(
        list[str],
        "--tag",
        metavar="TAG",
        help="Use only the cases with this tag. Repeat the flag to add the cases of another tag.",
    ),
    cases=_part_flag(
        list[str],
        "--case",
        metavar="ID",
        help="Use only the case with this id. Repeat the flag to name several.",
    ),
    failed=_part_flag(bool, "--failed", help="Use only the cases that failed when they last ran."),
    split=_part_flag(
        str,
        metavar="SPLIT",
        help="Use the dev cases, the holdout cases, or both: write dev, holdout or all. "
        "The default is dev.",
    ),
    limit=_part_flag(
        int,
        min=1,
        metavar="N",
        help="Use only this many cases. You get the same cases each time, and a higher limit only "
        "adds to them.",
    ),
)
