"""What users can reach has a docstring, and is in the reference. The rest has an underscore."""

import inspect
import re
import shutil

import pytest
import typer

import workbench as wb
from tests.conftest import ROOT
from workbench import cli, plugin
from workbench.core.options import CallOptions


@pytest.fixture
def results(tmp_path):
    """One of each object that a function of the API gives."""
    shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path, dirs_exist_ok=True)
    free = {"store": ".", "max_cost": 0, "progress": False}
    run = wb.run(".", **free)
    log = wb.Log("calls.jsonl")
    review = wb.Review(run)
    echo = wb.Suite(
        cases=[{"input": number, "expected": number} for number in range(40)],
        variants=["One.", "Two."],
        model=lambda turns: turns[-1]["content"],
    )
    with log.call(run.suite, "v1", "q") as call:
        found = [call, run, run.lead, run.suite, log, review]
    found += [wb.mine(".", log), wb.rollout(log), wb.Grade(True)]
    found += [review.agreement(), review.judge_agreement()]
    found += [work(".", **free) for work in (wb.gate, wb.blame, wb.compare, wb.estimate)]
    found += [wb.calibrate(".", [{"input": "q", "better": "a", "worse": "a"}], **free)]
    found += [wb.race(echo, progress=False), wb.improve(echo, progress=False)]
    found += [wb.history(".", store="."), wb.Store(".", store="."), wb.lint(".")[0]]
    return [*found, wb.Workbench(".", **free)]


def public_names(thing):
    return [name for name in dir(thing) if not name.startswith("_") and not hasattr(tuple, name)]


def commands_and_flags(command):
    for parameter in command.params:
        yield from parameter.opts
    for name, subcommand in getattr(command, "commands", {}).items():
        yield name
        yield from commands_and_flags(subcommand)


def test_every_public_name_has_a_docstring(results):
    named = {name: getattr(module, name) for module in (wb, plugin) for name in module.__all__}
    for thing in results:
        kind = named[type(thing).__name__] = type(thing)
        for name in public_names(thing):
            member = getattr(kind, name, None)
            if hasattr(member, "__get__") and not inspect.ismemberdescriptor(member):
                named[f"{kind.__name__}.{name}"] = member
    generated = re.compile(r"\w+\(")  # by dataclasses and named tuples
    lacking = [name for name, it in named.items() if not it.__doc__ or generated.match(it.__doc__)]
    assert lacking == []


def test_the_reference_has_every_name_and_flag(results):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    words = set(re.findall(r"-*\w[\w-]*", reference.lower()))
    names = [*wb.__all__, *plugin.__all__, *CallOptions.__annotations__]
    names += commands_and_flags(typer.main.get_command(cli.build_app()))
    names += [f"{type(it).__name__}.{name}" for it in results for name in public_names(it)]
    assert [name for name in names if name.rpartition(".")[2].lower() not in words] == []
