"""What a run says of a tie, and of a slice that carries a loss."""

import pytest

import workbench as wb
from tests.support.suites import recorded_suite


def test_a_tie_says_that_the_mean_score_decided():
    cases = [{"input": "a", "k3": "1", "k5": "1"}, {"input": "b", "k3": "0.1", "k5": "0.104"}]
    variants = {name: {"recorded": name} for name in ("k3", "k5")}
    run = wb.run(wb.Suite(cases=cases, variants=variants, graders=[lambda output: float(output)]))
    assert "k5 ties with k3 at 50%, and wins on mean score, 0.552 to 0.550." in repr(run)


def test_a_lone_variant_is_not_called_the_best():
    gate = wb.gate(recorded_suite(v1="pf"), min_pass_rate=0.9)
    assert "v1 passes 50%, but the gate blocks it." in repr(gate.run)


@pytest.mark.parametrize(
    ("v2", "marked"),
    [
        ("ffffff pppppp pppppp", ["a"]),
        ("pppppp fffppp pppppp", ["b"]),
        ("ffpppp pppppp pppppp", []),
        ("ffpppp ffpppp ffpppp", []),
        ("ffffff ffffff pppppp", []),
    ],
)
def test_the_slice_that_carries_a_loss_is_marked_and_named(v2, marked):
    topics = {number: {"topic": "abc"[number // 6]} for number in range(18)}
    run = wb.run(recorded_suite(topics, v1="p" * 18, v2=v2.replace(" ", "")))
    assert list(run.by("topic").query("worse").topic) == marked
    named = [topic for topic in "abc" if f"fell, mostly where topic is “{topic}”" in repr(run)]
    assert named == marked
    assert run._repr_html_().count("<b>▼ ") == len(marked)
