"""The views and actions of reading, and of the pane Failure modes."""

import pytest

import workbench as wb
from tests.features.analyze.support import DATE, FRENCH, RATINGS, ids, write_cases
from tests.support.service import failure
from tests.support.sessions import finish, on_disk, opened, run
from workbench.core.errors import InputError
from workbench.features.analyze import reading_queue
from workbench.features.analyze import screen_judges as judges
from workbench.features.analyze import screen_modes as modes
from workbench.features.analyze import screen_reading as reading
from workbench.features.review.queue import RANDOM
from workbench.files.rating_file import read_ratings
from workbench.live import saving
from workbench.live.annotating import annotate

ROWS = [
    {"id": f"c{n}", "input": f"Question {n}?", "said": f"Answer {n}.", "tags": "xy"[n % 2]}
    for n in range(8)
]


def queue(session):
    return [output["id"] for output in reading.reading(session, None)["outputs"]]


def counts(session):
    return {row["name"]: row["count"] for row in modes.modes(session)["rows"]}


def mode(session, name=DATE):
    return modes.open_mode(session, name, 100)


def done(action, session, *arguments):
    action(session, *arguments)
    finish(session)
    assert session.problem == ""


@pytest.fixture
def grouped(shop):
    shop.write()
    on_disk(lambda keys: keys.update(judge=shop.model))
    session = opened()
    done(modes.group, session)
    return session


def test_reading_keeps_its_order_and_why_each_output_was_picked(monkeypatch):
    write_cases([*ROWS, {"id": "h", "input": "Secret?", "said": "No.", "split": "holdout"}])
    session = opened()
    assert reading.is_first(session)
    items = queue(session)
    assert len(items) == 8
    with monkeypatch.context() as patch:
        patch.delattr(reading_queue, "reading_queue")
        reading.give_verdict(session, items[0], "pass")
        reading.give_verdict(session, items[1], "fail")
        reading.type_note(session, items[1], "too curt")
        assert queue(session) == items
    assert [(each.verdict, each.note, each.picked) for each in read_ratings(RATINGS)] == [
        ("pass", "", (RANDOM,)),
        ("fail", "too curt", (reading_queue.UNLIKE,)),
    ]
    later = opened()
    view = reading.reading(later, None)
    assert [output["note"] for output in view["outputs"][:2]] == ["", "too curt"]
    assert view["at"] == view["outputs"][2]["id"]
    assert reading.progress(later) == {"read": 2, "total": 8}


def test_a_pick_among_some_tags_is_not_a_random_one():
    write_cases(ROWS)
    session = opened()
    session.pick(tags=("x",))
    for item in queue(session):
        reading.give_verdict(session, item, "pass")
    assert [RANDOM in each.picked for each in read_ratings(RATINGS)] == [False] * 4


def test_a_graded_suite_is_read_after_its_run_and_without_its_grades(write_suite):
    write_suite(cases=[{"input": "a", "expected": "b"}])
    session = opened()
    assert not reading.is_first(session)
    assert queue(session) == []
    run(session)
    [output] = reading.reading(session, None)["outputs"]
    [answer] = output["case"]["answers"]
    assert answer["output"] == "a"
    assert "graders" not in answer


def test_decisions_show_at_once_and_outlast_the_session(grouped):
    assert counts(grouped) == {DATE: 12, FRENCH: 9}
    advice = modes.modes(grouped)["advice"]
    assert advice.startswith("Add more cases to read: it takes 30 rated failures")
    assert set(modes.cases_of(grouped, FRENCH)) == set(ids("f", 9))
    modes.rename(grouped, FRENCH, "French")
    modes.move(grouped, mode(grouped)["answers"][0]["item"], "Odd")
    assert counts(grouped) == counts(opened()) == {DATE: 11, "French": 9, "Odd": 1}
    modes.merge(grouped, "Odd", "French")
    annotate(grouped, "live", "p0", verdict="fail", note="rude")
    assert counts(grouped)[DATE] == 11
    assert counts(grouped)["French"] == 10


def test_a_judge_is_drafted_edited_and_added_in_a_step_that_undo_takes_back(grouped, shop):
    assert mode(grouped)["judge"]["price"].startswith("up to 28 calls")
    before = len(shop.service.calls)
    done(judges.draft_or_try, grouped, DATE)
    assert len(shop.service.calls) - before <= 28
    assert [rate["count"] for rate in mode(grouped)["judge"]["rates"]] == ["8 of 8", "0 of 10"]
    judges.type_criteria(grouped, DATE, "It does not say Monday.")
    assert mode(grouped)["judge"]["rates"] is None
    done(judges.draft_or_try, grouped, DATE)
    assert (mode(grouped)["answers"][0]["person"], mode(grouped)["answers"][0]["judge"]) == (
        "fail",
        "pass",
    )
    done(judges.refine, grouped, DATE)
    judges.add(grouped, DATE)
    judges.add(grouped, DATE)
    assert mode(grouped)["judge"]["is_added"]
    grouped.undo()
    assert not mode(grouped)["judge"]["is_added"]
    grouped.redo()
    modes.rename(grouped, DATE, "Dates")
    assert mode(grouped, "Dates")["judge"]["is_added"]
    saving.save(grouped)
    [grader] = wb.load(".").graders
    assert (grader.name, grader.criteria) == ("Dates", "It says neither Friday nor Monday.")


def test_figures_go_when_the_labels_under_them_change(grouped):
    done(judges.draft_or_try, grouped, DATE)
    modes.move(grouped, mode(grouped)["answers"][0]["item"], FRENCH)
    assert mode(grouped)["judge"]["rates"] is None
    done(judges.draft_or_try, grouped, DATE)
    assert mode(grouped)["judge"]["rates"]
    grouped.pick(tags=())
    annotate(grouped, "live", "p0", verdict="fail")
    assert mode(grouped)["judge"]["rates"] is None


def test_drafting_says_why_it_cannot_start_or_has_failed(shop):
    shop.write()
    session = opened()
    done(modes.group, session)
    name = next(iter(counts(session)))
    assert "Set the suite's judge in Graders" in mode(session, name)["judge"]["obstacle"]
    with pytest.raises(InputError, match="no judge to add"):
        judges.add(session, name)
    on_disk(lambda keys: keys.update(judge=shop.model))
    session = opened()
    done(modes.group, session)
    shop.service.answer = lambda call: failure(400, "melted")
    done(judges.draft_or_try, session, DATE)
    assert "melted" in mode(session)["judge"]["notes"][0]


def test_a_mode_that_only_graders_found_has_too_few_annotations(write_suite, service):
    write_suite(cases=[{"input": "a", "expected": "b"}], judge=service.model())
    session = opened()
    run(session)
    modes.move(session, mode(session, "Not grouped")["answers"][0]["item"], "Echo")
    assert "which takes about 7" in mode(session, "Echo")["judge"]["obstacle"]


def test_a_suite_with_no_judge_gets_its_first_model_as_one(shop):
    shop.write()
    on_disk(lambda keys: keys["variants"].update(v1={"system": "Help.", "model": shop.model}))
    session = opened()
    done(modes.group, session)
    done(judges.draft_or_try, session, DATE)
    modes.rename(session, DATE, "Dates")
    judges.add(session, "Dates")
    assert str(session.editing.draft) == "graders, judge"
    session.undo()
    assert str(session.editing.draft) == ""
    session.redo()
    saving.save(session)
    assert wb.load(".").judge.model.name == "m"
