"""A Pydantic class as the schema that a model is sent."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from openai.lib._pydantic import to_strict_json_schema
from pydantic import BaseModel

import workbench as wb
from tests.support import sessions
from tests.support.git import commit
from workbench.live.saving import save
from workbench.live.variants import set_field

MODELS = """
from __future__ import annotations
from enum import Enum
from pydantic import BaseModel

class Answer(BaseModel):
    parts: list[Part]

class Part(BaseModel):
    colour: Colour

class Colour(Enum):
    RED = "red"
"""


class City(BaseModel):
    name: str


class Trip(BaseModel):
    stops: list[City]
    note: str | None = None


class Tree(BaseModel):
    branches: list["Tree"]


@dataclass
class Town:
    name: str


def sent_schema(call):
    return call.body["response_format"]["json_schema"]["schema"]


def suite_of(service, variant="Go.", **keys):
    return wb.Suite(model=service.model(), cases=["q"], variants={"v": variant}, **keys)


@pytest.mark.parametrize("model_class", [Trip, Tree])
def test_a_class_is_sent_as_the_sdk_sends_it(service, model_class):
    wb.run(suite_of(service, params={"schema": model_class}))
    assert sent_schema(service.calls[0]) == to_strict_json_schema(model_class)


def test_classes_in_a_sweep_and_in_a_tool(service):
    tool = {"name": "find", "parameters": City, "run": lambda name: name}
    suite = suite_of(service, {"tools": [tool]}, sweep={"params.schema": [City, Trip]})
    assert list(suite.variants) == ["v@schema=City", "v@schema=Trip"]
    params = suite.variant("v@schema=Trip").params
    assert params["schema"] == Trip.model_json_schema()
    assert params["tools"][0]["parameters"] == City.model_json_schema()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"schema": Town}, "`schema` is the class Town, which is not JSON"),
        ({"schema": City(name="a")}, "an instance of City"),
        ({"schema": {"type": "array", "items": City}}, "`schema.items` is the class City"),
        ({"response_format": City}, "as the whole `schema`"),
        ({"tools": [{"name": "f", "parameters": Town}]}, r"tools\[0\].parameters"),
        ({"stop": {"a"}}, "`stop` is of the type set"),
        ({"schema": "m.py:Answr"}, "Did you mean 'Answer'"),
        ({"schema": "m.py:Colour"}, "is not a Pydantic class"),
    ],
)
def test_no_repr_is_sent(service, params, message):
    Path("m.py").write_text(MODELS)
    with pytest.raises(wb.InputError, match=message):
        suite_of(service, params=params)


def test_a_commit_has_its_own_class(write_suite, service, command):
    Path("m.py").write_text(MODELS)
    write_suite(params={"schema": "m.py:Answer"})
    commit()
    version = wb.load(".").variant("v1").version
    sessions.replace_in("m.py", '"red"', '"tan"')
    assert wb.load(".").variant("v1").version != version

    def answer(call):
        return call.user if sent_schema(call)["$defs"]["Colour"]["enum"] == ["red"] else "no"

    service.answer = answer
    assert command("gate", ".", "--against", "main").code == 1
    assert Path("m.py").resolve() in wb.load(".")._files_read.paths


def test_the_version_is_the_same_in_another_folder(service):
    both = "import a, b, pydantic\nclass Both(pydantic.BaseModel):\n    x: a.Part\n    y: b.Part"
    versions = set()
    for folder in ("one", "two"):
        other = MODELS.replace("red", "tan")
        files = {"a.py": MODELS, "b.py": other, "m.py": both}
        sessions.write({f"{folder}/{name}": text for name, text in files.items()})
        suite = suite_of(service, params={"schema": f"{folder}/m.py:Both"})
        versions.add(suite.variant("v").version)
    assert len(versions) == 1


def test_save_keeps_the_name_of_the_class(write_suite):
    Path("m.py").write_text(MODELS)
    grader = {"type": "json_schema", "value": "m.py:Answer"}
    variant = {"system": "Old.", "params": {"schema": "m.py:Answer"}}
    write_suite(variants={"v1": variant}, graders=[grader])
    session = sessions.opened()
    set_field(session, "v1", "system", "New.")
    save(session)
    text = Path("suite.yaml").read_text()
    assert "New." in text
    assert text.count("m.py:Answer") == 2
