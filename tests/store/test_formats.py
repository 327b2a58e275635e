"""What users stored opens, whole, in every later release. These fixtures are never rewritten."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from tests.support.sessions import on_disk, opened
from workbench.features.review.reviewing import move_ratings
from workbench.files.rating_file import add_ratings
from workbench.live.annotating import annotate
from workbench.store import Database, Runs

FREE = {"max_cost": 0}  # so that a reply which is not found is not asked for


@pytest.fixture(autouse=True)
def stored(tmp_path, request):
    folder = Path(__file__).parents[1] / "fixtures" / f"format-{getattr(request, 'param', 1)}"
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / ".workbench").mkdir()
    for store in tmp_path.glob("store.sqlite"):
        store.rename(tmp_path / ".workbench" / store.name)


def test_the_suite_finds_its_replies_its_judges_and_its_ratings():
    run = wb.run(".", **FREE)
    assert (run.complete, run.calls, run.cached) == (True, 0, 6)
    assert list(run.cells.output) == [
        *("shipping", "billing", "shipping"),
        *("shipping", "account", "shipping"),
    ]
    assert list(run.cells.status) == ["fail", "pass", "pass", "fail", "fail", "pass"]
    assert (run.cells.judge_status[0], run.cells.human_status[0]) == ("pass", "fail")
    assert (run.cells.input_tokens[0], run.cells.cached_tokens[0]) == (100, 80)
    assert wb.Store(".").to_dict()["open_batches"] == 1


def test_the_gate_finds_the_samples_that_confirmed_its_verdict():
    gate = wb.gate(".", **FREE)
    assert (gate.verdict, gate.regressed, gate.calls) == ("blocked", ["twice"], 0)


def test_the_accepted_baseline_still_fits_the_suite():
    gate = wb.gate(".", accepted=True, candidate="v1", strict=True, **FREE)
    assert (gate.added, gate.changed, gate.removed, gate.warnings[1:]) == ([], [], [], [])
    assert "judges its own answers" in gate.warnings[0]
    assert gate.drifted == ["late"]  # by the stored rating


def test_history_has_each_run_with_its_prompts_and_grades():
    past = wb.history(".")
    suite = wb.load(".")
    assert list(past.runs.verdict.fillna("")) == ["", "", "blocked", "blocked"]
    assert list(past.versions.version) == [variant.version for variant in suite.variants.values()]
    assert past.prompt(suite.variants["v2"].version)["user"] == "Message: {{ input }}"
    first = past.run(0)
    assert (first.calls, first.judge_calls, first.winner) == (10, 4, "v1")
    assert first.diff().candidate_reason[0] == "exact: expected 'billing', got 'account'"


def test_ratings_and_a_filled_sheet():
    review = wb.Review(".")
    assert review.import_sheet("ratings.csv") == 1
    kept = review.ratings[["rater", "score", "note"]].to_numpy().tolist()
    assert kept == [["first", 2, "Too curt."], ["second", 4, ""]]


def test_the_log():
    log = wb.Log("calls.jsonl")
    _, second = log
    assert (second["output"], second["metrics"], log.bad_lines) == ("shipping", {"solved": 0}, [])
    assert list(wb.mine(".", log).candidates.input) == ["My card was declined."]
    assert wb.rollout(log).users == {"v1": 1, "v2": 1}


def test_users_keep_their_side_of_an_experiment():
    assert [user for user in range(12) if wb.assign(user, experiment="v3", share=0.5)] == [1, 5, 7]


@pytest.mark.parametrize("stored", [2], indirect=True)
def test_format_2_knows_the_graders_code_and_what_a_rating_was_about():
    gate = wb.gate(".", accepted=True, **FREE)
    assert (gate.verdict, gate.compared, gate.decided_by_people, gate.calls) == ("pass", 2, 1, 0)
    Path("checks.py").write_text("def short(output):\n    return True\n")
    assert wb.gate(".", accepted=True, **FREE).verdict == "inconclusive"


def test_a_format_1_baseline_is_blamed_against_the_prompt_in_history():
    suite = Path("suite.yaml")
    gate = wb.gate(suite, accepted=True, candidate="v1", strict=True, blame=True, **FREE)
    assert gate.blame[0].startswith("v1 has the accepted prompt, so no edit is to blame")


def test_the_hashes_of_requests_and_the_names_of_series_stay():
    """With other values, every user would pay again for what they have stored."""
    wb.gate(".", **FREE)
    with closing(sqlite3.connect(".workbench/store.sqlite")) as store:
        rows = store.execute("SELECT id, key, series FROM replies").fetchall()
    slots = {row: (key, series) for row, key, series in rows}
    [used] = wb.history(".").runs.run_id[-1:]
    with Database(Path(".workbench")) as database:
        cell = Runs(database).contents(used)[1][0]
    assert slots[cell.reply_id] == ("0919e1988005298d3dc1e238353a6bf9", "")
    assert {series.partition(":")[0] for _, series in slots.values()} == {"", "judge", "confirm"}


@pytest.mark.parametrize("stored", [3], indirect=True)
def test_format_3_has_apps_answers_tool_loops_and_attachments():
    for run in (wb.history(".").run(), wb.run(".", **FREE)):
        assert run.cells.output.tolist() == ["Wh", "open"]
        assert run.cells.data[0] == {"context": ["one", "two"]}
        talk = run.transcript("agent", "a")
        assert (talk.tool_calls[0].id, talk.messages[0].attachments[0].load()[1:4]) == (
            "id-0-0",
            b"PNG",
        )
    assert run.calls == 0


@pytest.mark.parametrize("stored", [4], indirect=True)
def test_format_4_has_notes_metrics_and_a_draft():
    Path("drafts").rename(".workbench/drafts")
    past = wb.history(".").run()
    assert past.cells[["note", "failure_label"]].iloc[1].tolist() == [
        "It is a parcel.",
        "wrong team",
    ]
    assert (past.summary.macro_f1["live"], past.grades.metrics[1]["recall"]) == (1 / 3, 1)
    assert wb.Workbench(".").suite.cases[1].expected == "billing"


@pytest.mark.parametrize("stored", ["files-1"], indirect=True)
@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_a_ratings_file_of_format_1(kind):
    Path("suite.yaml").write_text(Path("suite.yaml").read_text().replace("jsonl", kind))
    gate = wb.gate(".")
    assert (gate.regressed, gate.decided_by_people) == (["a"], 1)


@pytest.mark.parametrize("stored", ["files-1"], indirect=True)
def test_saved_runs_of_format_1():
    gated = wb.load_run("gate-run.json")
    agent = wb.load_run("agent-run.json")
    assert (list(gated.diff().case_id), gated.cells.human_status[2]) == (["a"], "fail")
    assert "Do not ship new" in gated._repr_html_()
    assert agent.cells.data[0] == {"context": ["one", "two"]}
    assert agent.transcript("agent", "a").messages[0].attachments[0].load()[1:4] == b"PNG"


def outline(run, variant):
    """What the release that wrote the fixture put into expected.json."""
    transcript = run.transcript(variant, "a")
    messages = [
        [
            message.role,
            message.content,
            [[call.name, call.arguments, call.id] for call in message.tool_calls],
            message.answers and message.answers.id,
            len(message.attachments),
        ]
        for message in transcript.messages
    ]
    return {
        "version": run.suite.variants[variant].version,
        "cost": transcript.reply.cost,
        "data": transcript.data,
        "messages": messages,
    }


@pytest.mark.parametrize("stored", ["4-agents", 5], indirect=True)
def test_every_kind_of_variant_opens_whole_and_keeps_its_hashes():
    expected = json.loads(Path("expected.json").read_text())
    past = wb.history(".").run(0)
    again = wb.run(".", **FREE)
    assert (again.complete, again.calls) == (True, 0)
    again.save("again.json")
    for run in (past, again, wb.history(".").run(), *map(wb.load_run, ["run.json", "again.json"])):
        assert {variant: outline(run, variant) for variant in expected} == expected
    gate = wb.gate(".", accepted=True, candidate="openai", **FREE)
    assert (gate.verdict, gate.changed, gate.calls) == ("pass", [], 0)


def notes_in(run):
    noted = run.cells.dropna(subset="note")
    return {(row.variant, row.case_id): (row.note, row.failure_label) for row in noted.itertuples()}


@pytest.mark.parametrize("stored", ["5-notes"], indirect=True)
@pytest.mark.parametrize("file", [None, "ratings.jsonl"])
def test_every_note_of_format_5_becomes_an_annotation(file):
    saved = notes_in(wb.load_run("run.json"))
    assert saved["new", "same"] == ("Still wrong.", "misread")
    if file:
        on_disk(lambda keys: keys.update(ratings=file))
    both = ("It is a charge.\nmisread: Still wrong.", "wrong team")
    for run in wb.history(".").run(), wb.run("."):
        notes = notes_in(run)
        assert notes["old", "same"] == notes["new", "same"] == both
        assert "It is a parcel." in notes["old", "rated"][0]
    assert not Path("ratings.jsonl").exists()

    on_disk(lambda keys: keys["variants"].update(later={"recorded": "other"}))
    on_disk(lambda keys: keys["cases"][1].update(expected="parcels"))
    assert notes_in(wb.run("."))["later", "rated"] == ("In no run.", "pushy")
    annotate(opened(), "new", "same", note="")
    assert ("old", "same") not in notes_in(wb.run("."))
    if file:
        assert move_ratings(".", None) == 3
        assert notes_in(wb.run(".", store="fresh"))["later", "rated"] == ("In no run.", "pushy")
    notes = {"", "In no run.", "It is a parcel.", "Not about money."}
    assert sorted(wb.Review(".").ratings.note) == sorted(notes)


@pytest.mark.parametrize(
    ("stored", "note", "mode"),
    [(1, "Too curt.", None), (4, "It is a parcel.", "wrong team"), (6, "Too curt.", "rude")],
    indirect=["stored"],
)
def test_stored_notes_show_in_cells_and_among_the_ratings(note, mode):
    assert note in list(wb.Review(".").ratings.note)
    for run in wb.history(".").run(), wb.run(".", **FREE):
        noted = run.cells[run.cells.note == note]
        assert set(noted.failure_label.fillna("")) == {mode or ""}


@pytest.mark.parametrize("stored", ["files-1"], indirect=True)
@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_a_ratings_file_shows_its_notes_and_is_written_as_it_was(kind):
    Path("suite.yaml").write_text(Path("suite.yaml").read_text().replace("jsonl", kind))
    assert list(wb.run(".").cells.note.dropna()) == ["Model-labelled: too curt."]
    file = Path(f"ratings.{kind}")
    before = file.read_bytes()
    add_ratings(file, [])
    assert file.read_bytes() == before


@pytest.mark.parametrize("stored", [6], indirect=True)
def test_format_6_keeps_a_note_whose_case_was_edited_and_an_earlier_one_in_no_run():
    on_disk(lambda keys: keys["variants"].update(later={"recorded": "other"}))
    on_disk(lambda keys: keys["cases"][1].update(expected="parcels"))
    notes = notes_in(wb.run("."))
    assert notes["new", "rated"] == ("Too curt.", "rude")
    assert notes["later", "rated"] == ("In no run.", "pushy")
