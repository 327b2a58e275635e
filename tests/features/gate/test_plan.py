"""A pass speaks for everything that changed."""

import random
import sys
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.agents import calling
from tests.support.gates import verdicts
from tests.support.git import commit, run_the_workflows_gate
from tests.support.service import Raw, completed
from tests.support.suites import echo_cases
from tests.support.widget_user import User


@pytest.fixture
def sweep(write_suite, service):
    """v2 is broken on the small model alone."""

    def answer(call):
        is_broken = call.system == "B." and call.body["model"] == "small"
        return "no" if is_broken else call.user

    service.answer = answer
    models = [service.model(name=name) for name in ("small", "big")]
    return write_suite(variants={"v1": "A.", "v2": "B."}, sweep={"model": models})


SMALL = "@model=openai-chat:small"
BIG = "@model=openai-chat:big"


def test_a_sweep_compares_like_with_like(sweep):
    both = {(f"v1{SMALL}", f"v2{SMALL}"): "blocked", (f"v1{BIG}", f"v2{BIG}"): "pass"}
    for options in ({}, {"candidate": "v2"}, {"baseline": "v1"}, {"baseline": f"v1{BIG}"}):
        assert verdicts(wb.gate(sweep, **options)) == both
    assert verdicts(wb.gate(sweep, candidate=f"v2{BIG}")) == {(f"v1{BIG}", f"v2{BIG}"): "pass"}
    assert wb.gate(sweep, baseline=f"v1{SMALL}", candidate=f"v2{BIG}").baseline == f"v1{SMALL}"
    assert f"Do not ship v2{SMALL}" in User().gate()
    assert wb.blame(sweep).message != "No dev case regressed. There is nothing to blame."


def test_where_only_the_axes_differ_the_rest_are_named(write_suite):
    gate = wb.gate(write_suite(sweep={"seed": [1, 2, 3]}))
    assert verdicts(gate) == {("v1@seed=1", "v1@seed=3"): "pass"}
    assert gate.reasons[-1] == "This verdict says nothing about v1@seed=2."


@pytest.mark.parametrize(
    ("names", "baseline", "gated"),
    [
        (["v1", "v2", "v10"], None, ["v10"]),
        (["2026-01-05", "2026-02-01-brief"], None, ["2026-02-01-brief"]),
        (["v1", "shorter"], None, None),
        (["old", "new"], None, None),
        (["v1", "v2", "v3", "shorter"], "v1", ["shorter", "v3"]),
    ],
)
def test_a_folder_whose_order_is_not_plain_needs_a_baseline(write_suite, names, baseline, gated):
    Path("prompts").mkdir()
    for name in names:
        Path("prompts", f"{name}.txt").write_text(f"Prompt {name}.")
    suite = write_suite(variants="prompts", baseline=baseline)
    if gated:
        assert [each.candidate for each in wb.gate(suite).comparisons] == gated
        return
    assert wb.run(suite).complete
    for attempt in (wb.gate, wb.blame):
        with pytest.raises(wb.InputError, match="`baseline: "):
            attempt(suite)


@pytest.mark.parametrize("rules", [{"min_pass_rate": 0.5}, {"metrics": {"right": {"min": 0.5}}}])
def test_a_prompts_own_examples_clear_no_threshold(rules):
    def model(messages):
        known = {
            q["content"]: a["content"] for q, a in zip(messages[::2], messages[1::2], strict=False)
        }
        return known.get(messages[-1]["content"], "q9")

    def right(output, expected):
        return wb.Grade(output == expected, metrics={"right": output == expected})

    examples = [{"user": f"q{i}", "assistant": f"q{i}"} for i in range(6)]
    variants = {"v": {"messages": examples}}
    suite = wb.Suite(cases=echo_cases(10), variants=variants, model=model, graders=[right])
    gate = wb.gate(suite, **rules)
    assert gate.verdict == "blocked"
    assert gate.run.summary.pass_rate["v"] == 0.7


# Each way in which a variant's text can lie in a repository. NAME.txt says whether it works.
READS = {
    "from the working folder": "Path('texts/NAME.txt').read_text()",
    "beside its code": "(Path(__file__).parents[1] / 'texts/NAME.txt').read_text()",
    "as a resource": "(importlib.resources.files('texts') / 'NAME.txt').read_text()",
    "by importlib": "importlib.import_module('texts.NAME').text()",
    "by a program": "subprocess.check_output(['cat', 'texts/NAME.txt'], text=True)",
    "by a variable": "Path(os.environ['TEXTS'], 'NAME.txt').read_text()",
}
CODE = """
import importlib.resources, os, subprocess
from pathlib import Path

import httpx2

def text():
    return READ

def app(input):
    return "no" if "Broken" in text() and int(input[1:]) >= FIRST else input

def asking(input, ask):
    return ask([{"role": "system", "content": text()}, {"role": "user", "content": input}]).text

def captured(input):
    messages = [{"role": "system", "content": text()}, {"role": "user", "content": input}]
    response = httpx2.post("URL/v1/chat/completions", json={"model": "m", "messages": messages})
    return response.json()["choices"][0]["message"]["content"]

def model(messages):
    return app(messages[-1]["content"])
"""


class Repository:
    """A random suite in `evals`, with each variant's text in `texts`."""

    def __init__(self, dice, service):
        self.dice = dice
        self.url = service.url
        self.variants = {}
        self.cases = [case | {"comment": ""} for case in echo_cases(6)]
        if dice.random() < 0.5:
            self.cases = [case | {"id": ""} for case in self.cases]
        self.keys = {"model": service.model()}
        if dice.random() < 0.3:
            self.keys["sweep"] = {"seed": [1, 2]}
        self.first_broken = dice.choice([1, 6])  # from 6 on, only the cases that are added later
        self.broken_seed = dice.choice([1, 2])
        service.answer = self.answer
        for folder in ("evals", "texts"):
            Path(folder).mkdir()
        Path("texts/__init__.py").touch()
        Path(".gitignore").write_text("__pycache__\nreports\n")
        self.add_variant("prompt")
        for _ in range(dice.randrange(3)):
            self.add_variant(dice.choice(["prompt", "app", "asking", "captured", "model", "tool"]))

    def answer(self, call):
        [asked] = (turn["content"] for turn in call.messages if turn["role"] == "user")
        if call.body.get("tools") and call.messages[-1]["role"] == "user":
            return calling(call.path, [("look_up", {})], 0)
        is_broken = "Broken" in str(call.messages) and int(asked[1:]) >= self.first_broken
        is_broken &= call.body.get("seed", self.broken_seed) == self.broken_seed
        return Raw(completed(call.path, "no" if is_broken else asked))

    def add_variant(self, kind, text="Works."):
        name = f"v{len(self.variants) + 1}"
        read = READS[self.dice.choice(list(READS))].replace("NAME", name)
        Path(f"texts/{name}.txt").write_text(f"{name} {text}")
        Path(f"texts/{name}.py").write_text(
            "import pathlib\ndef text():\n"
            "    return pathlib.Path(__file__).with_suffix('.txt').read_text()\n"
        )
        code = CODE.replace("READ", read).replace("FIRST", str(self.first_broken))
        Path(f"evals/{name}_code.py").write_text(code.replace("URL", self.url))
        self.variants[name] = {
            "prompt": {"system": {"file": f"../texts/{name}.txt"}},
            "app": {"app": f"{name}_code.py:app", "version": 1},
            "asking": {"app": f"{name}_code.py:asking"},
            "captured": {"app": f"{name}_code.py:captured"},
            "model": {"model": f"{name}_code.py:model", "sweep": False},
            "tool": {"tools": [{"name": "look_up", "run": f"{name}_code.py:text"}]},
        }[kind]
        self.save()

    def grow_and_annotate(self):
        self.cases += [case | {"comment": ""} for case in echo_cases(12)[6:]]
        for case in self.dice.sample(self.cases, self.dice.randrange(9)):
            case["comment"] = "Looked at."
        self.save()

    def edit(self, text):
        if self.dice.random() < 0.25:
            self.add_variant(self.dice.choice(["prompt", "app", "captured"]), text)
        else:
            name = self.dice.choice(list(self.variants))
            Path(f"texts/{name}.txt").write_text(f"{name} {text}")
        for name in self.dice.sample(list(self.variants), self.dice.randrange(2)):
            with Path(f"texts/{name}.txt").open("a") as file:
                file.write(" And a harmless edit.")

    def save(self):
        keys = self.keys | {"cases": self.cases, "variants": self.variants}
        Path("evals/suite.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))


def in_the_workbench():
    user = User("evals")
    user.act("pick.ref", ref="HEAD")
    return user.gate()


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 24))]
)
@pytest.mark.parametrize("is_harmless", [False, True])
def test_one_edit_that_breaks_any_variant_never_passes(
    service, command, monkeypatch, tmp_path, seed, is_harmless
):
    monkeypatch.setenv("TEXTS", str(tmp_path / "texts"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    for name in [name for name in sys.modules if name.partition(".")[0] == "texts"]:
        del sys.modules[name]
    dice = random.Random(seed)
    repository = Repository(dice, service)
    if dice.random() < 0.7:
        wb.accept_baseline("evals", dice.choice(list(wb.load("evals").variants)), repeats=1)
    commit()
    assert command("init", "evals", "--github").code == 0
    commit()
    repository.grow_and_annotate()
    if is_harmless:
        repository.edit("Works, and more politely.")
        code = 0
        verdict = "pass"
    else:
        repository.edit("Broken.")
        code = 1
        verdict = "blocked"
    assert command("gate", "evals", "--against", "main").code == code
    assert wb.gate("evals", against="HEAD").verdict == verdict
    assert f'data-verdict="{verdict}"' in in_the_workbench()
    if seed % 3 == 2:
        assert run_the_workflows_gate() == code
