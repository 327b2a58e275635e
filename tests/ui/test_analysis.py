"""The views and actions of the place Analysis."""

import json
import threading

import pytest

import workbench as wb
from tests.support.sessions import finish, on_disk, opened, run
from workbench.features.history.screen import history
from workbench.ui.analysis import analysis, cases_behind, section_names

CASES = [
    {"id": f"c{n}", "input": f"text {n}", "expected": "ab"[n % 2], "tags": "wxyz"[n // 6]}
    for n in range(24)
]
TAGGED_X = [f"c{n}" for n in range(6, 12)]


def classifier(call):
    """The new prompt says `a` to every case that is tagged x, or `b` if that is wrong."""
    number = int(call.user.split()[1])
    is_wrong = call.system == "New." and number // 6 == 1
    return "ab"[(number + is_wrong) % 2]


@pytest.fixture
def suite(write_suite, service):
    service.answer = classifier
    return write_suite(
        cases=CASES,
        variants={"old": "Old.", "new": "New."},
        graders="label",
        model=service.model(price={"input": 1, "output": 1}),
    )


def block(section, title, kind="sheet"):
    return next(b for b in section["blocks"] if b["title"] == title and b["kind"] == kind)


def test_only_the_sections_that_fit_are_offered_and_each_can_be_sent(suite):
    session = opened()
    assert section_names(session) == ["Overview"]
    assert analysis(session, "Slices")["answer"] == "Nothing has run yet."
    run(session)
    names = section_names(session)
    assert names == ["Overview", "Confusion", "Slices", "Cost and speed"]
    sent = [json.dumps(analysis(session, name), allow_nan=False) for name in names]
    assert [json.loads(text)["name"] for text in sent] == names
    assert analysis(session, "Confusion")["answer"] == (
        "The commonest mistake: “a” is taken for “b”, in 3 answers."
    )
    assert analysis(session, "Cost and speed")["answer"].startswith(
        "The variants cost the same, $0.11 per 1,000 answers."
    )
    overview = analysis(session, "Overview")
    assert "p = " not in overview["answer"] + "".join(overview["notes"])
    assert "p = " in overview["details"][0]


def test_the_weakest_field_is_named(write_suite, service):
    service.answer = lambda call: '{"shop": "A", "total": 2}'
    cases = [{"id": n, "input": n, "expected": {"shop": "A", "total": n}} for n in (1, 2)]
    write_suite(cases=cases, graders="fields")
    session = opened()
    run(session)
    assert analysis(session, "Fields")["answer"] == (
        "The weakest field is “total”: v1 gets 50% of it right."
    )


def test_the_slice_that_carries_the_loss_is_marked_and_gives_its_cases(suite):
    session = opened()
    run(session)
    slices = analysis(session, "Slices")
    assert (
        slices["answer"] == "new got worse, and the loss is on cases tagged “x”: from 100% to 0%."
    )
    figures = [figure for row in block(slices, "By tag")["rows"] for figure in row["figures"]]
    [flagged] = [figure for figure in figures if figure["flag"]]
    assert flagged["flag"] == "most of the drop"
    assert cases_behind(session, "Slices", flagged["link"])["ids"] == TAGGED_X


def test_figures_are_not_drawn_again_on_each_update_of_a_run(suite, service, monkeypatch):
    monkeypatch.setattr("workbench.ui.analysis._PAUSE", float("inf"))
    allowed = threading.Event()
    service.answer = lambda call: allowed.wait() and classifier(call)
    session = opened()
    session.start()
    first = analysis(session, "Overview")
    session.pick(strict=True)
    during = []
    session.listeners.append(lambda: session.busy and during.append(analysis(session, "Overview")))
    session.show_annotations(regrade=False)  # which makes another Run
    allowed.set()
    finish(session)
    assert during
    assert all(each["blocks"] is first["blocks"] for each in during)
    assert analysis(session, "Overview")["answer"].startswith("old, the baseline, wins")


def test_history_follows_the_store_and_links_an_alert_to_its_cases(suite):
    session = opened()
    assert history(session)["answer"] == "No run has been kept yet."
    run(session)
    on_disk(lambda keys: keys["variants"].update(old="New."))
    wb.run(suite)
    past = history(session)
    assert past["answer"] == "The latest run has 1 alert."
    assert past["alerts"] == [
        {
            "topic": "Pass rate",
            "text": "The pass rate of old fell from 100% to 75% on 24 cases.",
            "ids": TAGGED_X,
        }
    ]
    chart, runs = past["blocks"]
    assert chart["plot"]["data"][0]["y"] == [1, 0.75]
    assert runs["rows"][0]["figures"][0]["aside"] == "24 cases, edited"
