"""The `workbench` command. Each command imports what it needs only when it runs."""

import gc
import io
import signal
import sys
import traceback
from itertools import chain
from typing import Annotated

import typer
from typer.models import CommandInfo

from workbench import features, package
from workbench.cli import commands
from workbench.cli.help import INTRODUCTION, CommandWithExamples, SectionedGroup
from workbench.core.errors import IncompleteError, WorkbenchError
from workbench.files.encodings import doubts, noting_encodings
from workbench.terminal.output import BAD_INPUT, INCONCLUSIVE, complain, say
from workbench.usercode.output_hooks import Hooks
from workbench.util.gc_pause import collect_rarely


def build_app(first_word: str = "") -> typer.Typer:
    """Make the command. If `first_word` names a subcommand it has only that, to start sooner."""
    app = typer.Typer(
        cls=SectionedGroup,
        help=INTRODUCTION,
        no_args_is_help=True,
        rich_markup_mode="rich",
        add_completion=False,
        pretty_exceptions_enable=False,  # they would print local variables, and so keys
    )
    app.callback(invoke_without_command=True)(_before)
    for module in chain([commands], features.modules("command")):
        own = module.app.registered_commands
        if named := [command for command in own if _name_of(command) == first_word]:
            app.registered_commands = named
            app.registered_groups = []
            break
        app.registered_commands += own
        app.registered_groups += module.app.registered_groups
    _show_examples(app)
    return app


def _show_examples(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = CommandWithExamples
    for group in app.registered_groups:
        assert group.typer_instance is not None
        _show_examples(group.typer_instance)


def _name_of(command: CommandInfo) -> str:
    assert command.callback is not None
    return command.name or command.callback.__name__


def _before(
    version: Annotated[bool, typer.Option("--version", help="Show the release and exit.")] = False,
) -> None:
    if version:
        say(f"Prompt Workbench {package.version()}")
        raise typer.Exit


def _run_command() -> None:
    """Run the command, and then warn of the files whose encoding had to be guessed.

    A suite reports its own files, so these are the command's other files.
    """
    with noting_encodings() as decodings:
        try:
            build_app(*sys.argv[1:2])(prog_name="workbench")
        finally:
            for doubt in doubts(decodings):
                complain(f"Warning: {doubt}")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    with Hooks().installed():  # which keep keys out of all that a command prints
        _run_with_exit_code()


def _run_with_exit_code() -> None:
    try:
        _run_command()
    except WorkbenchError as error:
        complain(f"Error: {error}")
        if isinstance(error, IncompleteError):
            sys.exit(INCONCLUSIVE)
        sys.exit(BAD_INPUT)
    except Exception:  # Python's own exit code would be 1, which means that the gate blocked
        complain(traceback.format_exc())
        sys.exit(INCONCLUSIVE)


def start() -> None:
    """Run `main` as a whole process."""
    collect_rarely()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it stops as on Ctrl-C
    try:
        main()
    except SystemExit as ending:
        # Its traceback holds the results. In a cycle they are left to the system, which is quicker.
        vars(ending)["itself"] = ending
        raise
    finally:
        gc.freeze()  # or the interpreter's exit would search every module once more
