"""A run says what its calls were."""

import json
from pathlib import Path

import pytest

import workbench as wb


def echo(messages):
    return messages[-1]["content"]


def plain_app(input):
    return input


def asking_app(input, ask):
    ask(f"{input}?")
    return ask(f"{input}!")


UNSEEN = "to apps (not counting any that the apps make)"


@pytest.mark.parametrize(
    ("variants", "said"),
    [
        ({"v1": "One."}, "2 calls to models"),
        ({"v1": {"app": asking_app}}, "4 calls to models"),
        ({"v1": {"app": plain_app}}, f"2 calls {UNSEEN}"),
        ({"v1": "One.", "v2": {"app": plain_app}}, f"4 calls: 2 to models, 2 {UNSEEN}"),
    ],
)
def test_the_count_of_calls_says_what_was_called(variants, said):
    run = wb.run(wb.Suite(cases=["a", "b"], variants=variants, model=echo))
    assert f"{said} · 0 reused from the store" in run._repr_html_()


def test_a_saved_run_keeps_its_format_and_does_not_guess_what_was_called():
    wb.run(wb.Suite(cases=["a", "b"], variants={"v1": {"app": plain_app}})).save("run.json")
    assert "app_calls" not in json.loads(Path("run.json").read_text())["usage"]
    assert "2 calls · 0 reused" in wb.load_run("run.json")._repr_html_()
