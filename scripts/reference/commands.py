"""The page of the commands and their flags."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

import typer

from scripts.reference import markdown
from scripts.reference.docstrings import parse
from scripts.reference.markdown import code, link
from workbench.cli import build_app
from workbench.cli.help import SECTIONS
from workbench.terminal import flags

PURPOSE = """\
Look up any command and its flags here. `workbench COMMAND --help` shows the same text, and
`workbench --version` shows which release you have. All commands use the same
[exit codes](../reference.md#exit-codes)."""

# Typer's classes for these are in `click` in some releases, and private in others.
Command = Any
Parameter = Any
# The heading under which each flag stands, by its name and its help.
Homes = dict[tuple[str, str], str]

_PLACEHOLDERS: dict[object, str] = {int: "N", float: "NUMBER", Path: "PATH"}


def _common(
    json: flags.AsJson = False, recursive: flags.Recursive = False, store: flags.Store = None
) -> None: ...


@flags.call_flags
def _calls(options: flags.Flags) -> None: ...


@flags.part_flags
def _part(part: flags.Flags) -> None: ...


def _variants(baseline: flags.Baseline = None, candidate: flags.Candidate = None) -> None: ...


class FlagGroup(NamedTuple):
    """Flags that several commands share."""

    title: str
    function: Callable[..., None]  # which takes just these flags
    examples: str

    @property
    def command(self) -> Command:
        app = typer.Typer(add_completion=False)
        app.command()(self.function)
        return typer.main.get_command(app)


SHARED = [
    FlagGroup(
        "Common flags",
        _common,
        "workbench run my-suite --json --store /data/store\nworkbench gate evals --recursive",
    ),
    FlagGroup(
        "Calling models",
        _calls,
        "workbench run my-suite --max-cost 2 --concurrency 8\n"
        "workbench run my-suite --repeats 3 --fresh --retries 2 --timeout 60\n"
        "workbench run my-suite --batch\n"
        "workbench run my-suite --dask tcp://scheduler:8786",
    ),
    FlagGroup(
        "Selecting part of a suite",
        _part,
        "workbench run my-suite --variant v2 --tag billing --limit 50\n"
        "workbench run my-suite --case refund-1 --case refund-2\n"
        "workbench run my-suite --failed --split all",
    ),
    FlagGroup("Naming two variants", _variants, "workbench blame . --baseline v1 --candidate v2"),
]


def root() -> Command:
    return typer.main.get_command(build_app())


def subcommands(command: Command) -> dict[str, Command]:
    return dict(getattr(command, "commands", {}))


def flags_of(command: Command) -> list[Parameter]:
    return [each for each in command.params if each.param_type_name == "option" and not each.hidden]


def arguments_of(command: Command) -> list[Parameter]:
    return [each for each in command.params if each.param_type_name == "argument"]


def identity(flag: Parameter) -> tuple[str, str]:
    """Two commands share a flag if it has the same name and the same help in both."""
    return (flag.opts[0], flag.help or "")


def page() -> str:
    homes: Homes = {}
    shared = [_shared_section(group, homes) for group in SHARED]
    commands = subcommands(root())
    body = []
    contents = {}
    for title, names in SECTIONS.items():
        contents[title] = [link(code(name), name) for name in names]
        body.append(f"## {title}")
        for name in names:
            body.extend(_entries(name, commands[name], homes))
    contents["Shared flags"] = [link(group.title.lower(), group.title) for group in SHARED]
    body += ["## Shared flags", "Each command above lists which of these flags it takes.", *shared]
    return markdown.page(
        "Commands",
        purpose=PURPOSE,
        source="the commands' docstrings and their flags' help",
        contents=markdown.contents(contents),
        body=body,
    )


def _flags_by_home(heading: str, command: Command, homes: Homes) -> dict[str, list[Parameter]]:
    """Sort a command's flags by where they stand. One that stands nowhere yet stands here."""
    by_home = defaultdict(list)
    for flag in flags_of(command):
        by_home[homes.setdefault(identity(flag), heading)].append(flag)
    return by_home


def _entries(name: str, command: Command, homes: Homes) -> Iterator[str]:
    """Yield a command's entry, and then those of its subcommands."""
    doc = parse(command.help)
    by_home = _flags_by_home(name, command, homes)
    own = by_home.pop(name, [])
    yield markdown.blocks(
        f"#### {name}" if " " in name else f"### {name}",
        markdown.prose(doc.text),
        markdown.code_block("sh", doc.example),
        markdown.table(["argument", "meaning"], list(map(_argument_row, arguments_of(command)))),
        _flag_table(command, own),
        markdown.also_takes({home: [it.opts[0] for it in each] for home, each in by_home.items()}),
    )
    for word, subcommand in subcommands(command).items():
        yield from _entries(f"{name} {word}", subcommand, homes)


def _shared_section(group: FlagGroup, homes: Homes) -> str:
    own = _flags_by_home(group.title, group.command, homes)[group.title]
    examples = markdown.code_block("sh", group.examples)
    return markdown.blocks(f"### {group.title}", examples, _flag_table(group.command, own))


def _argument_row(argument: Parameter) -> list[str]:
    return [code(argument.metavar or argument.name.upper()), argument.help or ""]


def _flag_table(command: Command, own: list[Parameter]) -> str:
    if not own:
        return ""
    declared = inspect.signature(command.callback, eval_str=True).parameters
    rows = [[_usage(flag, declared[flag.name].annotation), _meaning(flag)] for flag in own]
    return markdown.table(["flag", "meaning"], rows)


def _usage(flag: Parameter, annotation: object) -> str:
    if flag.is_flag:
        return ", ".join(map(code, [*flag.opts, *flag.secondary_opts]))
    while get_args(annotation):  # as in `Annotated[list[int] | None, ...]`
        annotation = get_args(annotation)[0]
    return code(f"{flag.opts[0]} {flag.metavar or _PLACEHOLDERS.get(annotation, 'TEXT')}")


def _meaning(flag: Parameter) -> str:
    text: str = flag.help or ""
    if flag.default and not flag.is_flag and "default" not in text.lower():
        text += f" The default is {code(str(flag.default))}."
    return text
