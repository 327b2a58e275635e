"""Scripted, simulated and recorded conversations, and what is read from them."""

import json
import random
from collections import Counter
from itertools import combinations, permutations, product
from math import comb
from statistics import mean

import pytest

import workbench as wb
from tests.support.docs import follow_recipe

TRIALS = range(4)
WRITES = ("book_", "cancel_", "send_", "update_")
USE = {"type": "tool_use", "id": "1", "name": "find", "input": {"n": 7}}
ANTHROPIC = [
    {"role": "user", "content": "Where is 7?"},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, USE]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "Oslo"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "In Oslo."}]},
    {"role": "user", "content": "Thanks"},
]


def counting(call):
    return f"{call.user} ({len(call.messages)})"


def texts_of(transcript):
    return [message.content for message in transcript.messages]


def conversation_with(calls):
    """One assistant turn with these tool calls. A call that is only a name has no arguments."""
    tool_calls = []
    for call in calls:
        if isinstance(call, str):
            tool_calls.append({"name": call, "arguments": {}})
        else:
            tool_calls.append(call)
    return [{"role": "assistant", "content": "ok", "tool_calls": tool_calls}]


def graded(calls, **grader):
    cases = [{"talk": conversation_with(calls)}]
    variants = {"v": {"transcript": "talk"}}
    return wb.run(wb.Suite(cases=cases, variants=variants, graders={"type": "trajectory"} | grader))


def test_scripted_turns_with_their_own_graders(write_suite, service):
    service.answer = counting
    turns = ["Hi", {"user": "{{ x }}", "graders": [{"type": "contains", "value": "(9)"}]}, "Bye"]
    cases = [{"id": "a", "input": "Hi", "talk": json.dumps(turns), "expected": "Bye (6)"}]
    variants = {"talks": {"system": "Go.", "turns": "talk"}, "once": {"user": "Bye"}}
    run = wb.run(write_suite(cases=cases, variants=variants))
    texts = texts_of(run.transcript("talks", "a"))
    assert texts == ["Go.", "Hi", "Hi (2)", "{{ x }}", "{{ x }} (4)", "Bye", "Bye (6)"]
    assert run.cells.reason[0].startswith("turn 2 contains: ")
    assert "turn 2" not in run.cells.reason[1]
    assert [m.role for m in run.transcript("once", "a").messages] == ["user", "assistant"]


@pytest.mark.parametrize(
    ("goal", "first"), [("Get {{ input }}.", "want 1"), ("Get it.", "a refund")]
)
def test_a_simulated_user_talks_until_it_ends_or_runs_out(service, goal, first):
    def user(messages):
        assert messages[-1]["role"] == "user"
        assert messages[0]["content"].endswith(goal.replace("{{ input }}", "a refund"))
        if "(5)" in messages[-1]["content"]:
            return "Thanks. ###STOP###"
        return f"want {len(messages) // 2}"

    service.answer = counting
    cases = [{"id": "a", "input": "a refund"}]
    variants = {
        f"v{n}": {"simulate": {"model": user, "goal": goal, "max_turns": n}} for n in (2, 9)
    }
    run = wb.run(wb.Suite(cases=cases, variants=variants, model=service.model()))
    short = texts_of(run.transcript("v2", "a"))
    long = texts_of(run.transcript("v9", "a"))
    assert short == long[:4] == [first, f"{first} (1)", "want 2", "want 2 (3)"]
    assert len(long) == 8
    assert len(service.calls) == 4
    assert long[-2:] == ["Thanks.", "Thanks. (7)"]


def test_a_judge_sees_the_conversation():
    shown = []

    def judge(messages):
        shown.append(messages[-1]["content"])
        return '{"verdict": "pass"}'

    grader = {"type": "judge", "criteria": "Kind."}
    graders = [grader, grader | {"of": "transcript"}]
    cases = [{"talk": ANTHROPIC}]
    variants = {"v": {"transcript": "talk"}}
    run = wb.run(wb.Suite(cases=cases, variants=variants, judge=judge, graders=graders))
    before = 'user: Where is 7?\nassistant: find({"n": 7})\ntool find: Oslo'
    assert shown == [
        f"<input>\n{before}\n</input>\n\n<output>\nIn Oslo.\n</output>",
        f"<output>\n{before}\nassistant: In Oslo.\nuser: Thanks\n</output>",
    ]
    assert run.cells.tool_calls[0] == [{"name": "find", "arguments": {"n": 7}}]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("transcript", "hello", "not a list of turns"),
        ("transcript", [{"role": "pilot", "content": "x"}], "unknown role"),
        ("transcript", [{"role": "user", "content": "x"}], "there is no assistant turn"),
        ("transcript", [{"role": "assistant", "tool_calls": [{"id": 1}]}], "in turn 1"),
        ("turns", [{"usr": "x"}], "turn 1 is"),
        ("turns", '["Hi", ', "not a list of turns"),
    ],
)
def test_a_malformed_one_is_named_with_its_case(key, value, message):
    with pytest.raises(wb.InputError, match=f"in talk of case 'a', .*{message}"):
        wb.Suite(cases=[{"id": "a", "talk": value}], variants={"v": {key: "talk"}}, model="local")


def test_recorded_repeats_and_reliability():
    generator = random.Random(0)
    rows = [[generator.choice("yn") for _ in TRIALS] for _ in range(12)]
    cases = [
        {"id": i, "expected": "y", **dict(zip("abcd", r, strict=True))} for i, r in enumerate(rows)
    ]
    run = wb.run(wb.Suite(cases=cases, variants={"v": {"recorded": list("abcd")}}), repeats=2)
    for row in run.reliability().itertuples():
        draws = []
        for outputs in rows:
            draws += combinations(outputs, row.k)
        assert row.pass_all == pytest.approx(mean("n" not in draw for draw in draws))
        assert row.pass_any == pytest.approx(mean("y" in draw for draw in draws))
    assert run.reliability().k.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("calls", "grader", "reason"),
    [
        ("ab", {"value": "a, b"}, None),
        ("", {"value": []}, None),
        ("ba", {"value": ["a", "b"]}, "the order should be a, b"),
        ("acb", {"value": ["a", "b"]}, "the call to c is not expected"),
        ("acb", {"value": ["a", "b"], "mode": "in_order"}, None),
        ("bca", {"value": ["a", "b"], "mode": "any_order"}, None),
        ("a", {"value": ["a", "a"], "mode": "any_order"}, "a call to a is missing"),
        ("acb", {"value": ["a", "d", "b"], "only": ["a", "b"]}, None),
        ("ac", {"value": ["a"], "only": "a", "forbid": "c"}, "c, which is forbidden"),
        ("a", {"forbid": ["c"]}, None),
        ([{"name": "a", "arguments": {"x": 1, "y": 2}}], {"value": [{"name": "a"}]}, None),
        ("a", {"value": [{"name": "a", "arguments": {"x": 1}}]}, "arguments.x is missing"),
    ],
)
def test_trajectory(calls, grader, reason):
    cells = graded(calls, **grader).cells
    status = "fail" if reason else "pass"
    assert cells.status[0] == status
    assert (reason or "") in cells.reason[0]


def test_any_order_finds_a_pairing_whenever_there_is_one():
    generator = random.Random(1)

    def three_calls(argument_count):
        calls = []
        for _ in range(3):
            names = generator.sample("xyz", argument_count)
            calls.append({"name": "f", "arguments": dict.fromkeys(names, 1)})
        return calls

    def pair_up(wanted, made):
        return all(
            wanted_call["arguments"].items() <= made_call["arguments"].items()
            for wanted_call, made_call in zip(wanted, made, strict=True)
        )

    for _ in range(25):
        wanted = three_calls(argument_count=1)
        made = three_calls(argument_count=2)
        fits = any(pair_up(wanted, order) for order in permutations(made))
        status = "pass" if fits else "fail"
        run = graded(made, value=wanted, mode="any_order", arguments="subset")
        assert run.cells.status[0] == status


def trial_fits(row, trial, mode, only):
    """Grade one tau-bench trial's tool calls, independently of the trajectory grader."""

    def comparable(calls):
        return [
            (name, json.dumps(arguments, sort_keys=True))
            for name, arguments in calls
            if not only or name in only
        ]

    functions = []
    for turn in row[f"talk{trial}"]:
        functions += [call["function"] for call in turn.get("tool_calls") or ()]
    made = comparable((call["name"], json.loads(call["arguments"])) for call in functions)
    wanted = comparable((call["name"], call["arguments"]) for call in row["expected"])
    if mode == "exact":
        return made == wanted
    if mode == "in_order":
        rest = iter(made)  # each search goes on from where the last one ended
        return all(call in rest for call in wanted)
    return Counter(wanted) <= Counter(made)


def test_tau_bench(data):
    file = data / "taubench" / "airline.jsonl"
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    variants = {"v": {"transcript": [f"talk{trial}" for trial in TRIALS]}}
    run = wb.run(wb.Suite(cases=file, variants=variants, graders=[]))
    names = set()
    for calls in [*run.cells.tool_calls, *(row["expected"] for row in rows)]:
        names.update(call["name"] for call in calls)
    writes = [name for name in names if name.startswith(WRITES)]
    totals = []
    for only in (None, writes):
        for mode in ("exact", "in_order", "any_order"):
            regraded = run.regrade({"type": "trajectory", "mode": mode, "only": only})
            passed = regraded.cells.status == "pass"
            expected = [
                trial_fits(row, trial, mode=mode, only=only) for row, trial in product(rows, TRIALS)
            ]
            assert passed.tolist() == expected
            totals.append(passed.sum())
    assert totals == [3, 35, 35, 24, 42, 42]

    variants = {"v": {"recorded": [f"reward{trial}" for trial in TRIALS]}}
    rewards = wb.run(
        wb.Suite(cases=file, variants=variants, graders={"type": "number", "value": 1})
    )
    wins = [int(sum(row[f"reward{trial}"] for trial in TRIALS)) for row in rows]
    # pass^k: the chance that k of a case's four trials, drawn at random, all pass.
    formula = [mean(comb(won, k) / comb(4, k) for won in wins) for k in (1, 2, 3, 4)]
    assert rewards.reliability().pass_all.tolist() == pytest.approx(formula)
    assert formula == pytest.approx([0.31, 0.1933, 0.17, 0.16], abs=1e-4)


def test_the_page_folds_tools_marks_the_parting_and_keeps_text_as_text(page):
    nasty = "<img src=x onerror=alert(1)>"
    other = [*ANTHROPIC[:3], {"role": "assistant", "content": nasty}]
    cases = [{"id": "a", "old": ANTHROPIC, "new": other, "expected": "In Oslo."}]
    variants = {name: {"transcript": name} for name in ("old", "new")}
    page.set_content(wb.run(wb.Suite(cases=cases, variants=variants))._repr_html_())
    page.locator('[data-variant="new"]').click()
    assert nasty in "".join(page.locator(".parts + .step").all_inner_texts())
    assert page.locator(".step details:not([open])").count() == 4
    answer = page.get_by_role("region", name="Answer of new")
    assert nasty in answer.inner_text()
    steps = answer.get_by_role("list", name="Steps").get_by_role("listitem")
    assert ["differs" in text for text in steps.all_inner_texts()] == [False, False, True]
    assert page.locator("img").count() == 0


@pytest.mark.xdist_group("models")
@pytest.mark.parametrize("name", ["A retrieval app", "An agent"])
def test_the_examples_show_a_regression_and_run_again_for_free(command, name):
    first = follow_recipe(name, command)
    second = wb.run(first.suite.path)
    assert first.complete
    assert second.calls == 0
    assert first.summary.pass_rate.iloc[0] >= 0.6
    assert first.summary.regressed.iloc[1] > 0
    assert second.matrix.equals(first.matrix)
