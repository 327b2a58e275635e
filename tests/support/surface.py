"""Lists what the package offers. `python -m tests.support.surface` adds it to the promised list."""

import inspect
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import typer

import workbench as wb
from workbench import cli, plugin
from workbench.core.options import CallOptions
from workbench.core.prices import Price
from workbench.core.rating import ReviewRules
from workbench.graders import GRADERS
from workbench.providers import PROVIDERS
from workbench.suite import cases, models, sources, spellings, variants
from workbench.suite import keys as suite
from workbench.suite.behaviour import HttpKeys, SimulateKeys
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROMISED = FIXTURES / "surface.txt"
MADE_BY_USERS = (wb.Grade, wb.Log, wb.Reply, wb.Review, wb.Store, wb.Suite, wb.Workbench)
ENGINE_SIDE = {
    "Case": {"from_table", "graders", "place", "unquoted"},
    "Variant": {"place", "render", "request", "spec", "syntax", "turns"}
    | {"earlier_turns", "ends_with_user", "needs_input", "outputs", "talks", "script"}
    | {"app", "attach", "environment", "handlers", "max_steps", "simulate", "swept"},
    "Transcript": {"age", "env", "failure", "has_more", "outdated", "prompt", "steps"}
    | {"calls_known"},
    "Suite": {"all_cases", "attach", "decodings", "files_read", "place", "sources"}
    | {"baselines", "case_globs", "is_sorted_by_name", "names_its_baseline"},
    "Run": {"effort", "figures", "graded", "grid", "in_report", "remarks", "settings"},
    "Blame": {"broken", "by_id", "credit", "edits", "guilty", "html", "lines", "mended", "note"}
    | {"tried", "without_guilty"},
    "Mined": {"rows"},
    "Reply": {"cost_is_billed"},
    "JudgeAgreement": {"rows_by_grader"},
    "Race": {"html"},
    "Improvement": {"by_id", "html", "saver", "sides"},
    "History": {"is_of_report", "latest_id"},
}


def promised():
    lines = (line.partition(": ") for line in PROMISED.read_text(encoding="utf-8").splitlines())
    return {(owner, name) for owner, _, names in lines for name in names.split()}


def offered():
    """Pairs of an owner, such as a function or a command, and one of its names."""
    parts = _python(), _commands(typer.main.get_command(cli.app), "workbench"), _suite_keys()
    return {(owner, name) for part in parts for owner, names in part for name in names}


def objects():
    """One of each thing that users get hold of."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(FIXTURES / "format-1", ".", dirs_exist_ok=True)
        free = {"store": ".", "max_cost": 0, "progress": False}
        run, log = wb.run(".", **free), wb.Log("calls.jsonl")
        review, pairs = wb.Review(run), [{"input": "q", "better": "a", "worse": "a"}]
        with log.call(run.suite, "v1", "q") as call:
            yield call
        yield from (run, run.lead, run.suite, run.suite.cases[0], run.suite.variants["v1"])
        yield run.transcript("v1", run.suite.cases[0].id)
        yield from (log, wb.mine(".", log), wb.rollout(log), wb.Grade(True), wb.Reply(""))
        yield from (review, review.agreement(), review.judge_agreement())
        yield from (call(".", **free) for call in (wb.gate, wb.blame, wb.compare, wb.estimate))
        yield from (wb.calibrate(".", pairs, **free), wb.Workbench(".", **free))
        many = [{"input": number, "expected": number} for number in range(40)]
        echo = wb.Suite(
            cases=many, variants=["One.", "Two."], model=lambda turns: turns[-1]["content"]
        )
        yield from (wb.race(echo, progress=False), wb.improve(echo, progress=False))
        yield from (wb.history(".", store="."), wb.Store(".", store="."), wb.lint(".")[0])


def members(thing):
    hidden = {*dir(tuple), *ENGINE_SIDE.get(type(thing).__name__, ())}
    return [name for name in dir(thing) if not name.startswith("_") and name not in hidden]


def _python():
    yield "wb", wb.__all__
    yield "workbench.plugin", plugin.__all__
    yield "options", CallOptions.__annotations__
    for name in wb.__all__:
        if inspect.isfunction(thing := getattr(wb, name)) or thing in MADE_BY_USERS:
            yield f"wb.{name}()", _arguments(thing)
    for thing in objects():
        kind = type(thing).__name__
        yield kind, members(thing)
        for name in members(thing):
            value = None if name == "widget" else getattr(thing, name)
            if inspect.ismethod(value):
                yield f"{kind}.{name}()", _arguments(value)
            if name in ("to_dict", "diff", "corrected", "reliability") and callable(value):
                value = value()
            if name == "to_dict" or (isinstance(value, pd.DataFrame) and name != "matrix"):
                yield f"{kind}.{name}[]", list(value)


def _arguments(function):
    """`0:suite` can be given by position, and `limit` by name."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{position}:{each.name}"
        else:
            yield "**" if each.kind is each.VAR_KEYWORD else each.name


def _commands(command, path):
    below = getattr(command, "commands", {})
    yield path, [*below, *(flag for each in command.params for flag in each.opts)]
    for name, each in below.items():
        yield from _commands(each, f"{path} {name}")


def _suite_keys():
    keyed = {"suite": suite.SuiteKeys, "variant": variants.VariantKeys, "cases": sources.FileKeys}
    keyed |= {"model": models.ModelKeys, "price": Price, "gate": GateRules, "lint": LintRules}
    keyed |= {
        "alerts": AlertRules,
        "review": ReviewRules,
        "app": HttpKeys,
        "simulate": SimulateKeys,
    }
    keyed |= {f"grader {name}": kind for name, kind in GRADERS.items()}
    for name, options in keyed.items():
        yield f"keys of {name}", [each.alias or key for key, each in options.model_fields.items()]
    yield "keys of case", cases.KNOWN_FIELDS
    yield "providers", [name for name, kind in PROVIDERS.items() if kind.chats]
    yield "spellings", [*spellings.GRADER_TYPES, *spellings.VALUE_NAMES]


if __name__ == "__main__":
    owners = {}
    for owner, name in sorted(promised() | offered()):
        owners.setdefault(owner, []).append(name)
    PROMISED.write_text("".join(f"{o}: {' '.join(names)}\n" for o, names in owners.items()))
