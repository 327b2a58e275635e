"""A program written against a release keeps working, so no name, argument or flag may go."""

import inspect
import re

import pytest

import workbench as wb
from tests.conftest import ROOT
from tests.support import surface
from workbench import plugin


@pytest.fixture(scope="module")
def offered():
    return surface.offered()


def test_nothing_that_was_promised_is_gone(offered):
    assert sorted(surface.promised() - offered) == []


def test_new_names_are_offered_on_purpose(offered):
    new = sorted(offered - surface.promised())
    assert new == [], "make them private, or run `python -m tests.support.surface`"


def test_every_public_name_has_a_docstring():
    named = {n: getattr(module, n) for module in (wb, plugin) for n in module.__all__}
    for thing in surface.objects():
        kind = named[type(thing).__name__] = type(thing)
        for name in surface.members(thing):
            if hasattr(member := getattr(kind, name, None), "__get__") and not (
                inspect.ismemberdescriptor(member)
            ):
                named[f"{kind.__name__}.{name}"] = member
    generated = re.compile(r"\w+\(")  # by dataclasses and named tuples
    assert [n for n, it in named.items() if not it.__doc__ or generated.match(it.__doc__)] == []


def test_the_reference_has_every_name_and_flag(offered):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    words = set(re.findall(r"-*\w[\w-]*", reference.lower()))
    listed = re.compile(r"wb|options|workbench.*|[A-Z]\w+")
    names = {name.lower() for owner, name in offered if listed.fullmatch(owner)}
    assert sorted(names - words) == []
