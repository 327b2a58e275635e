"""The embedded model fills in a schema as Pydantic writes it."""

from enum import StrEnum

import pytest
from pydantic import BaseModel

import workbench as wb
from workbench.providers.local.structured_output import write_shaped, written_out


class Team(StrEnum):
    BILLING = "billing"
    TECH = "tech"


class Route(BaseModel):
    team: Team


class Ticket(BaseModel):
    first: Route
    second: Team


class Thread(BaseModel):
    reply: "Thread"


class TakesTheLast:
    def force(self, text):
        pass

    def choose(self, options):
        return options[-1]


def suite_with(schema):
    variants = {"v1": {"params": {"schema": schema}}}
    return wb.Suite(model="local", cases=[{"input": "Hi"}], variants=variants)


def test_enums_and_nested_classes_are_filled_in():
    schema = suite_with(Ticket).variant("v1").params["schema"]
    filled = write_shaped(written_out(schema), TakesTheLast())
    assert filled == {"first": {"team": "tech"}, "second": "tech"}


def test_a_class_that_holds_itself_is_refused():
    with pytest.raises(wb.InputError, match="may hold only objects"):
        suite_with(Thread)
