"""An accepted baseline guards the whole suite."""

import json
from itertools import cycle
from pathlib import Path

import pytest

import workbench as wb
from tests.support.suites import echo_cases

pytestmark = pytest.mark.filterwarnings("ignore:.*passed most samples")


def failing(is_broken, prompt="Broken."):
    """A model that answers wrongly where the case's number `is_broken`, under a prompt or any."""

    def answer(call):
        is_wrong = prompt in (None, call.system) and is_broken(int(call.user[1:]))
        return "no" if is_wrong else call.user

    return answer


def test_new_cases_meet_the_accepted_prompt(write_suite, service):
    service.answer = failing(lambda number: number >= 4)
    wb.accept_baseline(write_suite(cases=echo_cases(4)))
    gate = wb.gate(write_suite(cases=echo_cases(100), variants=["Broken."]), accepted=True)
    assert gate.verdict == "blocked"
    assert gate.compared == 100
    assert len(gate.added) == 96
    assert gate.regressed == gate.comparisons[0].regressed == [f"c{i}" for i in range(4, 14)]
    assert "v1 as accepted" in gate.to_markdown()
    service.calls.clear()
    gate = wb.gate(write_suite(cases=echo_cases(9), variants=["Fine."]), accepted=True, fresh=True)
    assert gate.verdict == "pass"
    assert len(service.calls) == 9 + 5


@pytest.mark.parametrize("prompt", ["Repeat.", "Edited."])
@pytest.mark.parametrize(("size", "verdict"), [(6, "pass"), (100, "inconclusive")])
def test_new_cases_that_the_accepted_prompt_fails_too(write_suite, service, prompt, size, verdict):
    service.answer = failing(lambda number: number >= 4, prompt=None)
    wb.accept_baseline(write_suite(cases=echo_cases(4)))
    suite = write_suite(cases=echo_cases(size), variants=[prompt])
    assert wb.gate(suite, accepted=True).verdict == verdict


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("annotated", [9, 20])
@pytest.mark.parametrize(
    ("prompt", "breaks_under", "verdict"),
    [("Broken.", "Broken.", "blocked"), ("Repeat.", None, "inconclusive"), ("Fine.", "-", "pass")],
)
def test_a_comment_takes_no_case_out_of_the_comparison(
    write_suite, service, with_ids, annotated, prompt, breaks_under, verdict
):
    cases = echo_cases(20)
    if not with_ids:
        cases = [case | {"id": ""} for case in cases]
    cases[0]["expected"] = "what no prompt says"
    wb.accept_baseline(write_suite(cases=cases))
    service.answer = failing(lambda number: number < 9, breaks_under)
    cases[:annotated] = [case | {"comment": "Seen."} for case in cases[:annotated]]
    gate = wb.gate(write_suite(cases=cases, variants=[prompt]), accepted=True, fresh=True)
    assert gate.verdict == verdict


@pytest.mark.parametrize("change", ["app", "model", "model's code"])
def test_new_failures_are_no_pass_where_the_accepted_variant_cannot_be_run(
    write_suite, service, change
):
    code = (
        "def app(input):\n"
        "    return {0}\n"
        "def model(messages):\n"
        "    input = messages[-1]['content']\n"
        "    return {0}\n"
    )
    Path("own.py").write_text(code.format("input"))
    service.answer = lambda call: (
        "no" if (call.body["model"], call.user) == ("n", "q9") else call.user
    )
    variant = {
        "app": {"app": "own.py:app"},
        "model": {},
        "model's code": {"model": "own.py:model"},
    }[change]
    wb.accept_baseline(write_suite(cases=echo_cases(8), variants={"v": variant}))
    Path("own.py").write_text(code.format("input.replace('q9', 'no')"))
    keys = {"model": service.model(name="n"), "variants": {"v": variant}}
    assert wb.gate(write_suite(cases=echo_cases(9), **keys), accepted=True).verdict == "pass"
    gate = wb.gate(write_suite(cases=echo_cases(10), **keys), accepted=True)
    assert gate.verdict == "inconclusive"
    assert "whether that is a regression: c9" in gate.reasons[0]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(("prompt", "breaks_under"), [("Broken.", "Broken."), ("Repeat.", None)])
def test_a_flaky_case_that_now_never_passes(write_suite, service, strict, prompt, breaks_under):
    turns = {f"q{i}": cycle([False, True, True]) for i in range(3)}
    broken = failing(lambda number: number < 3, breaks_under)

    def flaky(call):
        if call.user in turns and not next(turns[call.user]):
            return "no"
        return call.user

    service.answer = flaky
    cases = echo_cases(20, priority="high")
    wb.accept_baseline(write_suite(cases=cases))
    assert wb.gate(write_suite(cases=cases), accepted=True, fresh=True).verdict == "pass"
    service.answer = lambda call: "no" if broken(call) == "no" else flaky(call)
    suite = write_suite(cases=cases, variants=[prompt])
    gate = wb.gate(suite, accepted=True, strict=strict, fresh=True)
    assert gate.verdict == "blocked"
    assert gate.drifted == ["c0", "c1", "c2"]


def test_every_column_of_a_swept_prompt_is_guarded(write_suite, service):
    service.answer = lambda call: (
        "no" if (call.system, call.body["seed"]) == ("New.", 1) else call.user
    )
    wb.accept_baseline(write_suite(sweep={"seed": [1, 2]}))
    assert len(wb.gate("suite.yaml", accepted=True).comparisons) == 1
    gate = wb.gate(write_suite(sweep={"seed": [1, 2]}, variants=["New."]), accepted=True)
    assert gate.answer == "Do not ship v1@seed=1"


READERS = {
    "on each call": "def ok(output):\n    return output not in words()\n",
    "on import": "WORDS = words()\ndef ok(output):\n    return output not in WORDS\n",
    "by a bare call": (
        "WORDS = []\ndef load():\n    WORDS.extend(words())\nload()\n"
        "def ok(output):\n    return output not in WORDS\n"
    ),
    "in a neighbour": "from lists import WORDS\ndef ok(output):\n    return output not in WORDS\n",
    "in async code": "async def ok(output):\n    return output not in words()\n",
}


@pytest.fixture
def with_word_list(write_suite):
    def write(reader, **keys):
        start = (
            "from pathlib import Path\n"
            "def words():\n"
            "    return Path('words.txt').read_text().split()\n"
        )
        Path("words.txt").write_text("darn\nheck\n")
        Path("prompt.txt").write_text("Not the grader's.")
        Path("lists.py").write_text(f"{start}WORDS = words()\n")
        Path("checks.py").write_text(f"{start}PROMPT = Path('prompt.txt').read_text()\n{reader}")
        return write_suite(graders=[{"type": "python", "value": "checks.py:ok"}], **keys)

    return write


@pytest.mark.parametrize("reader", READERS)
def test_the_files_that_a_grader_reads_are_watched(with_word_list, reader):
    suite = with_word_list(READERS[reader])
    wb.accept_baseline(suite)
    Path("prompt.txt").write_text("Edited.")
    Path("words.txt").write_bytes(b"darn\r\nheck\r\n")
    assert wb.gate(suite, accepted=True).verdict == "pass"
    Path("words.txt").write_text("")
    gate = wb.gate(suite, accepted=True)
    assert gate.verdict == "inconclusive"
    assert "the file words.txt" in gate.warnings[0]


def test_a_baseline_with_no_record_of_those_files_vouches_for_none(with_word_list):
    suite = with_word_list(READERS["on each call"])
    file = wb.accept_baseline(suite)
    accepted = json.loads(file.read_text())
    del accepted["workings"]["the file words.txt"]
    file.write_text(json.dumps(accepted))
    assert "has no record" in wb.gate(suite, accepted=True).warnings[0]


def test_a_graders_log_and_a_new_cases_own_file_are_no_change(with_word_list):
    reader = (
        "def ok(output):\n    log = Path('log.txt')\n    log.write_text(log.read_text() + output)\n"
        "    return output == Path(f'{output}.txt').read_text()\n"
    )
    for name in ("log", "q0", "q1", "q2"):
        Path(f"{name}.txt").write_text(name)
    wb.accept_baseline(with_word_list(reader, cases=echo_cases(2)))
    assert wb.gate(with_word_list(reader, cases=echo_cases(3)), accepted=True).verdict == "pass"


def test_an_apps_annotated_cases_are_still_held_to_their_counts(write_suite):
    variants = {"v": {"app": "own.py:app"}}
    Path("own.py").write_text("def app(input):\n    return input\n")
    wb.accept_baseline(write_suite(cases=echo_cases(6), variants=variants))
    suite = write_suite(cases=echo_cases(6, notes="Seen."), variants=variants)
    gate = wb.gate(suite, accepted=True)
    assert gate.verdict == "pass"
    assert gate.compared == 6
    Path("own.py").write_text("def app(input):\n    return input.replace('q2', 'no')\n")
    assert wb.gate(suite, accepted=True).drifted == ["c2"]


def test_no_edit_is_blamed_on_the_replies_of_a_replaced_model(write_suite, service):
    wb.accept_baseline(write_suite(cases=echo_cases(4)))
    service.served = "served-2"
    service.answer = failing(lambda number: number == 0, prompt=None)
    suite = write_suite(cases=echo_cases(4), variants=["Repeat. Be nice."])
    assert "no edit is to blame" in " ".join(wb.gate(suite, accepted=True, blame=True).blame)
