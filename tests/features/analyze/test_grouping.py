"""Grouping failures, people's decisions on the groups, and when to stop reading."""

import csv
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from tests.features.analyze.support import (
    DATE,
    FRENCH,
    RATINGS,
    annotate,
    groups,
    ids,
    items_of,
    kept_modes,
    write_cases,
)
from tests.support.service import failure
from workbench.backends.errors import Refused
from workbench.features.analyze.clustering import clusters_of
from workbench.features.analyze.vectors import unit
from workbench.features.analyze.writer import read_groups
from workbench.providers import embeddings

DATES = set(ids("d", 12))
FRENCHES = set(ids("f", 9))


@pytest.mark.xdist_group("models")
def test_notes_are_grouped_well_with_no_key(data):
    from sklearn.metrics import adjusted_rand_score

    with (data / "banking77" / "test.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    scores = []
    for seed in range(10):
        draw = random.Random(seed)
        intents = draw.sample(sorted({row["category"] for row in rows}), 6)
        notes = draw.sample([row for row in rows if row["category"] in intents], 80)
        cases = ids(f"s{seed}-", 80)
        write_cases([{"id": case, "input": case, "said": "Sorry."} for case in cases])
        annotate({case: ("fail", row["text"]) for case, row in zip(cases, notes, strict=True)})
        analysis = wb.analyze(".", progress=False)
        RATINGS.unlink()
        assert analysis.warnings == []
        found = {case: mode.name for mode in analysis.modes for case in mode.cases}
        truth = [row["category"] for row in notes]
        scores.append(adjusted_rand_score(truth, [found[case] for case in cases]))
    print(f"mean adjusted Rand index: {np.mean(scores):.3f}")
    assert np.mean(scores) >= 0.7


def test_thousands_of_vectors_are_clustered():
    draw = np.random.default_rng(0)
    kinds = draw.integers(5, size=5000)
    vectors = unit(draw.normal(size=(5, 64))[kinds] + 0.6 * draw.normal(size=(5000, 64)))
    clusters = clusters_of(vectors)
    assert sorted(set(kinds[rows]).pop() for rows in clusters) == [0, 1, 2, 3, 4]
    assert all(len(set(kinds[rows])) == 1 for rows in clusters)


def test_groups_are_named_from_their_notes_and_written_nowhere(shop):
    shop.write()
    before = RATINGS.read_text()
    dates, french = shop.analyze(writer=None).modes
    assert (set(dates.cases), set(french.cases)) == (DATES, FRENCHES)
    assert dates.name.startswith("Made up a delivery date")
    assert "wrong language" in french.description
    assert (dates.judge, shop.service.calls, RATINGS.read_text()) == (None, [], before)


def test_which_outputs_are_failures(shop):
    names = ["failed", "noted", "praised", "graded", "excused", "fine", "held"]
    rows = [{"id": name, "input": name, "said": "a", "expected": "a"} for name in names]
    for row in rows[3:5]:
        row["expected"] = "b"
    rows[-1]["split"] = "holdout"
    write_cases(rows)
    said = {"failed": ("fail", ""), "noted": (None, "odd"), "praised": ("pass", "nice")}
    annotate(said | {"excused": ("pass", ""), "held": ("fail", "secret", "Secret")})
    analysis = shop.analyze()
    assert set().union(*groups(analysis).values()) == {"failed", "noted", "graded"}
    everything = json.dumps([analysis.to_dict(), [call.body for call in shop.service.calls]])
    assert "secret" not in everything.lower()
    assert "held" not in everything


def test_nothing_has_failed(shop):
    shop.write(d=0, f=0)
    analysis = shop.analyze(judges=True)
    assert (analysis.modes, analysis.calls, analysis.saturated) == ([], 0, False)


def test_without_the_sentence_model_shared_words_stand_in(monkeypatch):
    def refuse():
        raise Refused("it could not be downloaded.")

    monkeypatch.setattr(embeddings, "_load", refuse)
    write_cases([{"id": case, "input": case, "said": "a"} for case in ids("c", 40)])
    annotate(dict.fromkeys(ids("c", 40), ("fail", "too long")))
    analysis = wb.analyze(".", progress=False)
    assert groups(analysis) == {"Too long": set(ids("c", 40))}
    assert "shared words" in analysis.warnings[0]
    assert not analysis.saturated


def test_a_writer_groups_and_a_second_analysis_is_free(shop):
    shop.write()
    analysis = shop.analyze()
    assert list(groups(analysis).items()) == [(DATE, DATES), (FRENCH, FRENCHES)]
    assert (analysis.calls, analysis.warnings, shop.analyze().calls) == (1, [], 0)
    assert "Friday" not in shop.service.calls[0].user


@pytest.mark.parametrize(
    "reply",
    [
        '{"groups": [{"Name": "A", "ids": ["1", "#2"]}, {"title": "B", "members": [{"id": 3}]}]}',
        'Here:\n```json\n[{"name": "A", "items": [1, 2]}, {"name": "B", "items": 3}]\n```\nDone.',
        '{"A": [1, 2], "B": {"description": "b", "items": "3"}}',
        '{"1": "A", "2": "A", "3": "B"}',
        '[{"id": 1, "mode": "A"}, {"id": 2, "mode": "A"}, {"id": 3, "mode": "B"}]',
    ],
)
def test_the_shapes_of_a_writers_reply(reply):
    pairs = [(item, group.name) for group in read_groups(reply) for item in group.items]
    assert pairs == [(1, "A"), (2, "A"), (3, "B")]


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("I cannot.", "has no groups"),
        (failure(400), "the writer failed"),
        ('{"A": [1, 99]}', "do not exist"),
        ('{"A": [1, 2], "B": [2, 3]}', "several modes"),
        ('{"A": [1, 1]}', "left failures out"),
        (json.dumps({"A": list(range(21))}), "positions in place of ids"),
    ],
)
def test_what_a_writer_gets_wrong_is_grouped_by_similarity(shop, reply, problem):
    shop.write()
    shop.service.in_turn(reply)
    analysis = shop.analyze()
    cases = [case for mode in analysis.modes for case in mode.cases]
    assert sorted(cases) == sorted(DATES | FRENCHES)
    assert problem in analysis.warnings[0]
    assert "grouped by similar wording instead. Check" in analysis.warnings[0]


def test_a_writer_takes_thousands_of_failures_in_batches(shop):
    rows = [{"id": c, "input": c, "said": f"Friday {c}", "expected": "no"} for c in ids("d", 2000)]
    write_cases(rows)
    assert [(mode.name, mode.count) for mode in shop.analyze().modes] == [(DATE, 2000)]
    assert len(shop.service.calls) == 20
    assert DATE in shop.service.calls[-1].user


def test_a_judge_with_no_key_is_passed_over_unless_it_is_needed(shop):
    shop.write(keys="judge: openai:gpt-5.6-sol\n")
    analysis = shop.analyze(writer=None)
    assert len(analysis.modes) == 2
    assert "OPENAI_API_KEY" in analysis.warnings[0]
    with pytest.raises(wb.InputError, match="OPENAI_API_KEY"):
        shop.analyze(writer=None, judges=True)


def test_decisions_last_in_a_clone_with_new_annotations(shop, monkeypatch):
    shop.write()
    annotate({"f0": ("fail", "rude", "Tone")})
    analysis = shop.analyze()
    analysis.rename(DATE, "Invents dates")
    analysis.merge("tone", FRENCH, into="Manner")
    analysis.move("d0", "Manner")
    analysis.move(["d1"], None)
    wanted = {"Invents dates": DATES - {"d0", "d1"}, "Manner": FRENCHES | {"d0"}}
    assert groups(analysis) == wanted == groups(shop.analyze())

    shutil.copytree(".", "clone", ignore=shutil.ignore_patterns(".workbench", "clone"))
    monkeypatch.chdir("clone")
    annotate({"p0": ("fail", "made up a delivery date again")}, rater="Ann")
    decided = kept_modes()
    later = shop.analyze(writer=None)
    wanted["Invents dates"].add("p0")
    assert (groups(later), later.ungrouped, kept_modes()) == (wanted, ["d1"], decided)
    assert [item for item, rater in decided if rater == "Ann"] == [items_of()["f0"]]


def test_a_failure_that_is_split_off_does_not_take_its_like_along(shop):
    shop.write()
    analysis = shop.analyze(writer=None)
    analysis.move("d3", "Special")
    assert groups(shop.analyze(writer=None)) == groups(analysis)
    assert groups(analysis)["Special"] == {"d3"}


def test_a_writer_cannot_change_a_typed_mode(shop):
    shop.write()
    annotate({"d0": ("fail", "a date", "wrong  LANGUAGE"), "p0": (None, "", "Mine")})
    assert groups(shop.analyze()) == {
        DATE: DATES - {"d0"},
        "wrong  LANGUAGE": FRENCHES | {"d0"},
        "Mine": {"p0"},
    }


def test_a_decision_on_graders_failures_is_no_verdict(shop):
    write_cases([{"id": c, "input": c, "said": "Friday", "expected": "no"} for c in ids("d", 40)])
    shop.analyze().rename(DATE, "Dates")
    analysis = shop.analyze(judges=True)
    assert (analysis.to_dict()["read"], analysis.saturated) == (0, False)
    assert analysis.mode("Dates").judge.criteria is None


@pytest.mark.parametrize(
    ("decide", "message"),
    [
        (lambda it: it.rename("Promises a dat", "x"), DATE),
        (lambda it: it.rename(DATE, FRENCH), "Merge"),
        (lambda it: it.rename(DATE, " "), "needs a name"),
        (lambda it: it.merge(DATE, DATE), "two failure modes"),
        (lambda it: it.move("p0", DATE), "no failure has the case id 'p0'"),
    ],
)
def test_a_bad_decision_changes_nothing(shop, decide, message):
    shop.write()
    with pytest.raises(wb.InputError, match=message):
        decide(shop.analyze())
    assert kept_modes() == {}


def test_annotated_outputs_of_earlier_runs_count(shop):
    shop.write()
    cases = Path("cases.jsonl")
    cases.write_text(cases.read_text().replace("Friday", "time"))
    analysis = shop.analyze()
    assert groups(analysis)[DATE] == DATES
    assert analysis.warnings == ["The analysis includes 12 rated answers from earlier runs."]


def test_only_the_named_variants_are_run_and_analyzed(write_suite, service, command):
    cases = [{"id": "a", "input": "Late?", "expected": "yes", "said": "yes"}]
    suite = write_suite(cases=cases, variants={"live": {"recorded": "said"}, "new": "Answer."})
    found = command("analyze", suite, "--variant", "live", "--json").json
    assert (found["failures"], found["outputs"], len(service.calls)) == (0, 1, 0)

    run = wb.run(suite)
    review = wb.Review(run, "model", queue="failures")
    review.rate(review.queue["item"][0], "fail", mode="Echoes")
    for source in (suite, run):
        assert wb.analyze(source, variants="live").failures == 0
        assert groups(wb.analyze(source, variants="new")) == {"Echoes": {"a"}}


def test_when_reading_has_stopped_turning_up_modes(shop):
    shop.write(d=29, f=0, p=100)
    assert "it takes 30 rated failures" in shop.analyze().message
    assert not shop.analyze().saturated
    annotate({"p0": ("fail", "a date")})
    assert shop.analyze().saturated
    annotate({"p1": ("fail", "French")})
    analysis = shop.analyze()
    assert not analysis.saturated
    assert "a new mode turned up in the last 1 failure" in analysis.message
