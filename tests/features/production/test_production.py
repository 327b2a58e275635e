"""The debug log, mining and rollouts."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.support.workbooks import workbook
from workbench.features.production.masking import masked
from workbench.features.production.rollout import RolloutRules, advise
from workbench.package import bundled
from workbench.ui.lab import notebook_for

APP = """
import sys, workbench as wb
suite, log = wb.load("."), wb.Log("calls.jsonl")
for i in range(100):
    with log.call(suite, "v1", "q" * 9000, user=i) as call:
        call.record(call.messages[0]["content"], model="m")
assert not {"pandas", "IPython", "ipywidgets", "openai"} & set(sys.modules)
print([wb.assign(user, experiment="e", share=0.5) for user in range(20)])
"""


def test_several_processes_share_a_log_and_agree_on_groups(write_suite):
    write_suite()
    apps = [subprocess.Popen([sys.executable, "-c", APP], stdout=subprocess.PIPE) for _ in range(3)]
    assert len({app.communicate()[0] for app in apps}) == 1
    assert [app.returncode for app in apps] == [0] * 3
    log = wb.Log("calls.jsonl")
    entries = list(log)
    assert len(entries) == 300
    assert log.bad_lines == []
    assert {entry["output"] for entry in entries} == {"Repeat."}
    keys = {"time", "input_hash", "input", "prompt", "latency_ms", "prompt_version"}
    assert keys <= set(entries[0])


def test_bad_lines_are_named_and_the_rest_is_read(caplog):
    log = wb.Log("calls.jsonl")
    first = log.write(input="a", metrics={"paid": 1})
    with log.path.open("ab") as file:
        file.write(b'[1]\n\xff\n{"cost": "free"}\n{"input": "tor')
    log.write(input="b")
    log.update(first, feedback=-1, metrics={"solved": 0})
    [a, b] = log
    assert a["feedback"] == -1
    assert a["metrics"] == {"paid": 1, "solved": 0}
    assert b["input"] == "b"
    assert "left out: 4 (line 2, 3, 4, 5)" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"cost": NaN}', "the JSON is not valid"),
        ("[{}]", "the JSON is not an object"),
        ('{"metrics": [1]}', "`metrics` is not an object"),
        ('{"latency_ms": "120"}', "`latency_ms` is not a number"),
    ],
)
def test_the_first_bad_line_has_its_cause(caplog, line, cause):
    log = wb.Log("calls.jsonl")
    log.path.write_text(f'{{"input": "a"}}\n{line}\ntorn\n')
    assert [entry["input"] for entry in log] == ["a"]
    assert f"On line 2, {cause}." in caplog.text


def test_a_log_that_cannot_be_written_breaks_nothing(write_suite, caplog):
    with wb.Log("suite.yaml/calls.jsonl").call(wb.load(write_suite()), "v1", "q") as call:
        call.record("a")
    assert "could not write" in caplog.text
    with pytest.raises(KeyError), wb.Log("calls.jsonl").call(wb.load("."), "v1", "q"):
        raise KeyError("sk-secret")
    assert [entry["error"] for entry in wb.Log("calls.jsonl")] == ["KeyError"]


def test_a_run_is_exported_graded_and_archived_by_class(write_suite, command):
    suite = write_suite(cases=["{}", "{", "[1, 2, 3]"])
    assert command("run", suite, "--log", "calls.jsonl").code == 0
    assert next(iter(wb.Log("calls.jsonl")))["cached_tokens"] == 80
    graders = ["json_valid", {"type": "length", "max": 5}, {"type": "latency", "max": 1e6}]
    result = command(
        "grade", write_suite(graders=graders), "calls.jsonl", "--archive", "bad", "--json"
    )
    assert result.json["calls"] == 0
    assert result.json["variants"]["logged"]["passed"] == 1
    archived = {file.stem: [e["output"] for e in wb.Log(file)] for file in Path("bad").iterdir()}
    assert archived == {"format": ["{"], "too-long": ["[1, 2, 3]"]}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Mail José.O'Neil+x@mail.example.co.uk.", "Mail [email]."),
        ("邮箱是a@example.com电话13800138000谢谢", "邮箱是[email]电话[phone]谢谢"),
        ("(555) 010-4477 or 555.010.4477 or +44 20 7946 0958", "[phone] or [phone] or [phone]"),
        ("4111-1111-1111-1111, 378282246310005", "[card], [card]"),
        ("On 2024-01-02 555-010-4477 rang", "On 2024-01-02 [phone] rang"),
        ("Order 48213, $1,200.50, 12345.67, 02.01.2024, 2019-2024, #88812345", None),
        ("card#4111111111111111, cc4111 1111 1111 1111", "card#[card], cc[card]"),
        ("4111111111111111exp, phone#5550104477", "[card]exp, phone#[phone]"),
        ("To DE89 3704 0044 0532 0130 00 today", "To [iban] today"),
        ("gb82west12345698765432, NL91ABNA0417164300.", "[iban], [iban]."),
        ("IBAN: GB82 WEST 1234 5698 7654 33 please", "IBAN: [iban] please"),
        ("Use sk-live-" + "a1B2" * 3 + " or ghp_" + "x7" * 18, "Use [key] or [key]"),
        ("api_key=Qw3rTy8uIo0p, Bearer Zx81kLmQp0aB", "api_key=[key] Bearer [key]"),
        (
            "password is Hunter2Pass! My password is forgotten",
            "password is [key] My password is forgotten",
        ),
        ("4111/1111/1111/1111 cvv 123, DE 89 3704 0044 0532 0130 00", "[card] cvv [card], [iban]"),
        ("AKIA" + "X7" * 8 + " " + "aB3/" * 10, "[key] [key]"),
        ("My AB12 printer needs a new task-list-for-every-working-day", None),
    ],
)
def test_masking(text, wanted):
    assert masked(text) == (wanted or text)


def test_mining_a_table_through_columns(write_suite):
    table = pd.DataFrame(
        [
            ("A ", "down", None),
            ("new, a@b.org", "👎", None),
            ("NEW, c@d.org", None, 2),
            ("ok", "up", 9),
            ("low", None, 0),
        ],
        columns=["Question", "Thumb", "Stars"],
    )
    found = wb.mine(
        write_suite(), table, columns={"question": "input", "thumb": "feedback", "stars": "score"}
    )
    assert list(found.candidates.input) == ["new, [email]", "low"]
    assert len(wb.load(".").cases) == 2


@pytest.mark.parametrize("in_workbook", [False, True])
def test_the_whole_circle(write_suite, service, command, in_workbook):
    def answer(call):
        if call.system == "New." and "refund" in call.user:
            return "shipping"
        return "billing"

    service.answer = answer
    cases = [{"input": "my invoice", "expected": "billing"}]
    if in_workbook:
        cases = workbook("c.xlsx", S=[["input", "expected"], ["my invoice", "billing"]])
    suite = write_suite(cases=cases, variants={"v1": "Old.", "v2": "New."})
    assert command("gate", suite).code == 0
    log = wb.Log("calls.jsonl")
    for text in ("- refund me at a@b.org", "never mind"):
        with log.call(wb.load(suite), "v2", text, user="u1") as call:
            call.record("shipping")
        log.update(call.id, feedback="down")
    assert command("mine", suite, "calls.jsonl").code == 0
    sheet = pd.read_csv("mined.csv").assign(confirm=["Yes", ""])
    sheet.to_csv("mined.csv", index=False)
    assert "line 2" in command("mine", suite, "--confirm", "mined.csv").err
    sheet.assign(expected="billing").to_csv("mined.csv", index=False)
    [added] = command("mine", suite, "--confirm", "mined.csv", "--json").json["added"]
    case = wb.load(suite).cases[-1]
    assert case.input == "- refund me at [email]"
    assert case.tags == ("past-failure", "source:calls.jsonl")
    gate = command("gate", suite, "--json")
    assert gate.code == 1
    assert gate.json["regressed"] == [added]
    assert list(wb.mine(suite, log).candidates.input) == ["never mind"]


@pytest.mark.parametrize(
    ("text", "expected", "home"),
    [
        ("=SUM(A1:A2)", "b", "added.jsonl"),
        (" @all", "b", "added.jsonl"),
        ("sum", "-A1", "added.jsonl"),
        ("two less seven", "-5", "cases.csv"),
    ],
)
def test_a_mined_text_never_becomes_a_formula_in_a_case_file(write_suite, text, expected, home):
    Path("cases.csv").write_text("input,expected\na,a\n")
    suite = write_suite(cases="cases.csv")
    log = wb.Log("calls.jsonl")
    for logged in (text, "plain"):
        log.write(input=logged, feedback="down")
    mined = wb.mine(suite, log)
    for candidate, answer in zip(mined.candidates.id, (expected, "c"), strict=True):
        mined.confirm(candidate, answer)
    cases = [(case.input, case.expected) for case in wb.load(suite).cases]
    assert cases == [("a", "a"), (text, expected), ("plain", "c")]
    assert text in Path(home).read_text()
    assert (text in Path("cases.csv").read_text()) == (home == "cases.csv")


@given(st.text(), st.floats(0, 1), st.floats(0, 1))
def test_raising_the_share_only_adds_users(user, a, b):
    in_smaller = wb.assign(user, experiment="e", share=min(a, b))
    in_larger = wb.assign(user, experiment="e", share=max(a, b))
    assert in_smaller <= in_larger


def test_groups_fit_the_share_and_experiments_are_independent():
    one = {user for user in range(20_000) if wb.assign(user, experiment="a", share=0.1)}
    two = {user for user in range(20_000) if wb.assign(user, experiment="b", share=0.1)}
    assert len(one) == pytest.approx(2000, abs=130)
    assert len(one & two) == pytest.approx(200, abs=45)
    with pytest.raises(wb.InputError, match="fraction"):
        wb.assign(1, experiment="a", share=10)


def traffic(seed=0, gain=1.0, users=200, days=8, cost=1.0, solved=0.7, **more):
    """Yield a log's calls. `gain`, `cost` and `solved` describe the candidate, v10."""
    dice = random.Random(seed)
    variants = {
        "v9": {"score": 6, "cost": 1.0, "solved": 0.7},
        "v10": {"score": 6 + gain, "cost": cost, "solved": solved},
    }
    for variant, means in variants.items():
        for user in range(users):
            level = dice.gauss(means["score"], 1.5)
            for _ in range(dice.randint(1, 20)):
                yield {
                    "time": f"2026-03-{dice.randint(1, days):02}T10:00:00Z",
                    "user": f"{variant}-{user}",
                    "variant": variant,
                    "judge_score": dice.gauss(level, 1),
                    "cost": means["cost"],
                    "metrics": {"solved": dice.random() < means["solved"]},
                    **more,
                }


@pytest.mark.slow
def test_simulated_rollouts():
    def advanced(gain):
        return sum(
            advise(traffic(seed, gain), RolloutRules()).advice == "advance" for seed in range(100)
        )

    with_no_gain = advanced(0)
    with_a_gain = advanced(1)
    print(f"advanced, of 100: {with_no_gain} with no gain, and {with_a_gain} with a gain of 1")
    assert with_no_gain <= 5
    assert with_a_gain >= 90


@pytest.mark.parametrize(
    ("facts", "rules", "advice"),
    [
        ({}, {}, "advance"),
        ({"gain": 0}, {}, "hold"),
        ({"gain": -1}, {}, "roll back"),
        ({"gain": 5, "users": 5}, {}, "hold"),
        ({"gain": -5, "users": 5}, {}, "hold"),
        ({"users": 0}, {}, "hold"),
        ({"days": 3}, {}, "hold"),
        ({"days": 3}, {"min_days": 3}, "advance"),
        ({"cost": 1.5}, {}, "advance"),
        ({"cost": 1.6}, {}, "roll back"),
        ({"solved": 0.5}, {}, "roll back"),
        ({"solved": 0.5}, {"lower_is_better": ["solved"]}, "advance"),
        ({}, {"lower_is_better": ["sloved"]}, "hold"),
    ],
)
def test_advice(facts, rules, advice):
    assert advise(traffic(**facts), RolloutRules(**rules)).advice == advice


def test_users_count_once_and_a_new_stage_starts_afresh(command):
    heavy = {
        "time": "2026-03-02",
        "user": "v10-0",
        "variant": "v10",
        "judge_score": 10,
        "share": 0.1,
    }
    entries = [*traffic(gain=0, share=0.1), *[heavy] * 5000]
    Path("calls.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries) + "{")
    advice = command("rollout", "calls.jsonl", "--json").json
    assert advice["advice"] == "hold"
    assert advice["users"] == {"v9": 200, "v10": 200}
    assert "does not fit a share of 10%" in advice["warnings"][0]
    assert f"line {len(entries) + 1}" in advice["warnings"][1]
    later = [entry | {"time": "2026-03-09"} for entry in traffic(share=0.5)]
    assert advise([*traffic(share=0.1), *later], RolloutRules()).days == 1


@pytest.mark.xdist_group("models")
def test_the_production_notebook():
    shutil.copy(bundled("notebooks/production.ipynb"), "in.ipynb")
    subprocess.run(
        [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "folder", "kept"],
        check=True,
    )
    outputs = str([cell.get("outputs") for cell in nbformat.read("out.ipynb", 4).cells])
    assert "Advice: hold" in outputs
    assert ["SmolLM2" in call["model"] for call in wb.Log("kept/calls.jsonl")] == [True] * 8


@pytest.mark.slow
def test_the_production_notebook_on_a_users_suite_and_log(write_suite):
    copy = notebook_for(write_suite(), "production")
    wb.Log("calls.jsonl").write(input="my own question", output="no", feedback=-1, variant="v1")
    subprocess.run([sys.executable, "-m", "papermill", copy, "out.ipynb"], check=True)
    outputs = str([cell.get("outputs") for cell in nbformat.read("out.ipynb", 4).cells])
    assert "my own question" in outputs
    assert "simulated" not in outputs


def test_mining_can_be_undone_after_the_suite_has_changed(write_suite):
    suite = write_suite()
    log = wb.Log("calls.jsonl")
    log.write(
        input="Order number 40018823 for 555-010-4477, order 4111111111111111",
        output="",
        feedback=-1,
    )
    mined = wb.mine(suite, log)
    [(case_id, text)] = mined.candidates[["id", "input"]].to_numpy()
    assert text == "Order number 40018823 for [phone], order [card]"
    before = suite.read_text() + "# Changed meanwhile.\n"
    suite.write_text(before)
    mined.confirm(case_id, "right")
    assert len(wb.load(".").cases) == 3
    assert mined.undo() == case_id
    assert suite.read_text() == before
    mined.skip(case_id)
    assert len(mined.candidates) == 0
    assert mined.undo() == case_id
    assert len(mined.candidates) == 1


def test_a_rollout_never_advances_past_errors_or_a_lopsided_split():
    assert advise(traffic(), RolloutRules()).advice == "advance"
    assert advise(traffic(share=0.1), RolloutRules()).advice == "hold"
    raised = [
        entry | {"judge_score": None, "error": "KeyError"}
        for entry in traffic()
        if entry["variant"] == "v10"
    ]
    advice = advise([*traffic(), *raised[::2]], RolloutRules())
    assert advice.advice == "roll back"
    assert "calls with an error" in advice.reasons[0]


@pytest.mark.parametrize("by_sheet", [False, True])
def test_what_is_confirmed_is_stored_with_its_logged_output(
    write_suite, service, command, by_sheet
):
    service.answer = lambda call: "access"
    cases = [{"input": "locked out", "expected": "access", "said": "access"}]
    suite = write_suite(cases=cases, variants={"live": {"recorded": "said"}, "v2": "Sort it."})
    wb.Log("calls.jsonl").write(input="error 80070005", output="billing", feedback="down")
    mined = wb.mine(suite, "calls.jsonl")
    assert list(mined.candidates.input) == ["error [phone]"]
    if by_sheet:
        mined.export_sheet("m.csv")
        filled = {"input": "error 80070005", "expected": "access", "confirm": "yes"}
        pd.read_csv("m.csv").assign(**filled).to_csv("m.csv", index=False)
        assert command("mine", suite, "--confirm", "m.csv").code == 0
    else:
        mined.confirm(mined.candidates.id[0], "access", input="error 80070005")
    added = wb.load(suite).cases[-1]
    assert added.input == "error 80070005"
    assert added["said"] == "billing"
    assert command("gate", suite).code == 0
    assert wb.mine(suite, "calls.jsonl").candidates.empty


@pytest.mark.parametrize("name", ["calls.json", "calls.jsonl"])
def test_a_log_that_was_saved_as_one_array(name, write_suite):
    entries = [{"id": "g", "input": "Where?", "output": "Here."}, {"about": "g", "feedback": False}]
    Path(name).write_text(json.dumps(entries, indent=2))
    assert [entry["feedback"] for entry in wb.Log(name)] == [False]
    assert list(wb.mine(write_suite(), name).candidates.input) == ["Where?"]
