"""What `--help` shows: the sections of commands, and each command's examples."""

import inspect
import textwrap
from typing import Any

from typer.core import TyperCommand, TyperGroup

# Every command stands here once, in the order in which `--help` and the reference list it.
SECTIONS = {
    "Everyday commands": ("init", "run", "lab", "gate", "report"),
    "Build a suite": ("import", "lint", "coverage", "grow", "schema"),
    "Understand and improve a prompt": ("blame", "analyze", "race", "improve"),
    "Judges and ratings": ("compare", "calibrate", "review"),
    "Costs and past runs": ("estimate", "history", "baseline", "store"),
    "Production": ("export", "grade", "mine", "rollout"),
}
_SECTION_OF = {name: title for title, names in SECTIONS.items() for name in names}

INTRODUCTION = """\
Run every prompt variant on every case, grade each answer, and see what broke.

New here? Start with these:
  workbench init my-suite    write a small suite that needs no API key
  workbench run my-suite     run it, and see which variant wins
  workbench run --help       see a command's flags and examples"""

EXIT_CODES = """\
Exit codes:
  0  The command finished. A run exits 0 even if some cases fail.
  1  A check said no. For example, the gate blocked the candidate.
  2  Something in your flags, files or API keys is wrong. The error says what.
  3  The result is incomplete or inconclusive. For example, some calls failed."""


class SectionedGroup(TyperGroup):
    """The `workbench` command, whose help lists the commands by section."""

    def list_commands(self, ctx: Any) -> list[str]:
        known = [name for name in _SECTION_OF if name in self.commands]
        return known + [name for name in self.commands if name not in _SECTION_OF]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for name, command in self.commands.items():
            vars(command)["rich_help_panel"] = _SECTION_OF.get(name)
        _hide_types_of_switches(self.get_params(ctx))
        super().format_help(ctx, formatter)
        formatter.write(textwrap.indent(EXIT_CODES, " "))


class CommandWithExamples(TyperCommand):
    """A command whose help ends in the `Examples:` of its docstring, just as they are written."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from rich.markup import escape

        text, heading, examples = inspect.cleandoc(self.help or "").partition("\nExamples:\n")
        # Typer would keep the docstring's line breaks, and read `[local]` as a style.
        paragraphs = [" ".join(each.split()) for each in text.split("\n\n")]
        self.help = escape("\n\n".join(paragraphs))
        for parameter in self.params:
            if written := getattr(parameter, "help", None):
                vars(parameter)["help"] = escape(written)
        _hide_types_of_switches(self.get_params(ctx))
        super().format_help(ctx, formatter)
        formatter.write(textwrap.indent(heading.lstrip() + examples, " "))


def _hide_types_of_switches(parameters: list[Any]) -> None:
    """Typer shows `--json <bool>`, which looks as if the flag took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
