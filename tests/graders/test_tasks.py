"""The graders of extraction and retrieval, and graders' metrics."""

import json
import random
import re

import pytest
import pytrec_eval

import workbench as wb

INVOICE = {
    "vendor": {"name": "Acme", "vat": None},
    "due": "2025-03-04",
    "tags": ["a", "b"],
    "items": [{"sku": "x", "price": 2}, {"sku": "y", "price": 3.5}],
}


def graded(expected, said, *graders, judge=None, **fields):
    if not isinstance(said, str):
        said = json.dumps(said)
    cases = [{"input": "q", "expected": expected, "said": said, **fields}]
    variants = {"v": {"recorded": "said"}}
    return wb.run(wb.Suite(cases=cases, variants=variants, graders=list(graders), judge=judge))


def wrong_in(run):
    fields = run.grades.details[0]["fields"]
    return {field["at"]: field["status"] for field in fields if field["status"] != "right"}


@pytest.mark.parametrize(
    ("change", "options", "wrong"),
    [
        ({"note": "more keys are fine", "vendor": {"name": " Acme"}}, {}, {}),
        ({"vendor": {"name": "ACME"}}, {}, {"vendor.name": "wrong"}),
        ({"vendor": {"name": "ACME"}}, {"compare": {"name": {"type": "exact", "loose": True}}}, {}),
        ({"vendor": "Acme"}, {}, {"vendor.name": "missing"}),
        ({"vendor": {"name": "Acme", "vat": "1"}}, {}, {"vendor.vat": "wrong"}),
        ({"due": "March 4th, 2025"}, {}, {}),
        ({"due": "2025年3月4日"}, {}, {}),
        ({"due": "2025-04-03"}, {"day_first": True}, {"due": "wrong"}),
        ({"due": "04/03/2025"}, {}, {"due": "wrong"}),
        ({"due": "04/03/2025"}, {"day_first": True}, {}),
        ({"tags": ["b", "a"]}, {}, {"tags": "wrong"}),
        ({"tags": ["b", "a"]}, {"unordered": ["tags"]}, {}),
        ({"tags": ["b", "a", "a"]}, {"unordered": True}, {"tags": "wrong"}),
        (
            {"items": [{"sku": "x", "price": "$2.00"}, {"sku": "y", "price": 3.5}]},
            {},
            {"items[0].price": "wrong"},
        ),
        (
            {"items": [{"sku": "x", "price": "$2.00"}, {"sku": "y", "price": 3.5}]},
            {"compare": {"items.price": "number"}},
            {},
        ),
        (
            {"items": [{"sku": "y", "price": 9}, {"sku": "x", "price": 2.0}]},
            {"unordered": True},
            {"items[1].price": "wrong"},
        ),
        (
            {"items": [{"sku": "y", "price": 3.5}]},
            {"unordered": True},
            {"items[0].sku": "missing", "items[0].price": "missing"},
        ),
        (
            {"items": [*INVOICE["items"], {"sku": "z"}]},
            {},
            {"items[2].sku": "wrong", "items[2].price": "wrong"},
        ),
    ],
)
def test_fields(change, options, wrong):
    run = graded(INVOICE, INVOICE | change, {"type": "fields", **options})
    assert wrong_in(run) == wrong
    status = "fail" if wrong else "pass"
    assert run.cells.status[0] == status
    assert run.cells.score[0] == pytest.approx(
        1 - len(wrong) / len(run.grades.details[0]["fields"])
    )


def random_rows(chance):
    return [{key: chance.randrange(3) for key in "abc"} for _ in range(4)]


def test_shuffling_never_changes_an_unordered_score():
    chance = random.Random(1)
    grader = {"type": "fields", "unordered": True}
    for _ in range(15):
        want = random_rows(chance)
        got = random_rows(chance)
        runs = [graded({"rows": want}, {"rows": chance.sample(got, 4)}, grader) for _ in range(2)]
        assert len({run.cells.score[0] for run in runs}) == 1


def test_an_answer_that_is_no_json_misses_every_field():
    run = graded(json.dumps(INVOICE), f"Here: {json.dumps(INVOICE)}", "fields")
    assert "`anywhere: true`" in run.cells.reason[0]
    table = run.by_field().set_index("field")
    assert (table.accuracy.max(), table.missing["items[].sku"], table.cases["due"]) == (0, 2, 1)
    assert run.regrade([{"type": "fields", "anywhere": True}]).by_field().accuracy.min() == 1


def test_a_field_that_no_case_has_is_refused():
    with pytest.raises(wb.InputError, match="Did you mean 'due'"):
        graded(INVOICE, INVOICE, {"type": "fields", "compare": {"dues": "date"}})


@pytest.mark.parametrize(
    ("expected", "said", "passes"),
    [
        ("2025-03-04", "It is due on 4 Mar 2025, at noon.", True),
        ("13/04/2025", "2025-04-13T09:00:00Z", True),
        ("2025-03-04 10:00+01:00", "2025-03-04T09:00Z", True),
        ("2025-03-04 10:00", "2025-03-04", False),
        ("2025-03-01", "March 2025", False),
        ("2025-03-04", "2025/04/03", False),
        ("2025-03-04", "31/02/2025", False),
    ],
)
def test_dates(expected, said, passes):
    status = "pass" if passes else "fail"
    assert graded(expected, said, "date").cells.status[0] == status


@pytest.mark.parametrize("k", [1, 3, 10])
def test_retrieval_equals_trec_eval(k):
    chance = random.Random(k)
    documents = [f"d{i}" for i in range(15)]
    relevant = {}
    for number in range(150):
        sample = chance.sample(documents, chance.randint(1, 5))
        relevant[str(number)] = {document: chance.randint(1, 3) for document in sample}
    ranked = {i: chance.sample(documents, chance.randint(1, 12)) for i in relevant}
    suite = wb.Suite(
        cases=[{"id": i, "input": i, "expected": gains} for i, gains in relevant.items()],
        variants={"v": {"app": lambda input: {"output": "-", "ids": ranked[input]}}},
        graders={"type": "retrieval", "of": "ids", "k": k},
    )
    names = {
        "recall": f"recall_{k}",
        "precision": f"P_{k}",
        "mrr": "recip_rank",
        "ndcg": f"ndcg_cut_{k}",
    }
    scores = {}
    for case_id, ranking in ranked.items():
        scores[case_id] = {document: -float(rank) for rank, document in enumerate(ranking[:k])}
    theirs = pytrec_eval.RelevanceEvaluator(relevant, set(names.values())).evaluate(scores)
    for row in wb.run(suite).grades.itertuples():
        assert row.metrics == pytest.approx(
            {ours: theirs[row.case_id][name] for ours, name in names.items()}
        )
        assert (row.status == "pass") == (row.metrics["recall"] == 1)


@pytest.mark.parametrize("expected", ["1,2", "1; 2", "[1, 2]", "['1', '2']", [1, 2]])
@pytest.mark.parametrize("said", ["2, 2, 1", [{"id": 2}, {"id": 2}, {"id": "1"}], "2\n2\n1"])
def test_ids_may_be_spelled_as_people_do_and_a_repeat_counts_once(expected, said):
    metrics = graded(expected, said, {"type": "retrieval", "k": 2}).grades.metrics[0]
    assert (metrics["recall"], metrics["precision"]) == (0.5, 0.5)


def by_lookup(messages):
    """Judge a statement to be supported if the context has its last word."""
    asked = messages[-1]["content"]
    context = re.search(r"<context>(.*)</context>", asked, re.S)[1]
    answer = {}
    for number, last_word in re.findall(r"^(\d+)\. .*?(\w+)\W*$", asked, re.M):
        if last_word == "know":
            verdict = "no claim"
        elif last_word in context:
            verdict = "supported"
        else:
            verdict = "unsupported"
        answer[number] = {"reason": "", "verdict": verdict}
    return json.dumps(answer)


def test_faithful_lists_the_claims_that_the_context_lacks():
    said = "It is in Norway. I do not know. It is hot.\n" + "- So, Norway\n" * 14
    run = graded(None, said, "faithful", judge=by_lookup, context=["Oslo, Norway", "It is cold"])
    assert (run.cells.status[0], run.judge_calls) == ("fail", 2)
    assert run.grades.metrics[0] == {"faithfulness": 15 / 16}
    assert run.cells.reason[0].endswith("not: 'It is hot.'")
    with pytest.raises(wb.InputError, match="Did you mean 'contexts'"):
        graded(None, said, "faithful", judge=by_lookup, contexts="x")


@pytest.mark.parametrize(
    ("context", "said", "stage"),
    [
        ("Bergen", "Oslo", None),
        ("Bergen", "Paris", "not retrieved"),
        ("Oslo", "Paris", "retrieved, not used"),
    ],
)
def test_a_wrong_answer_is_traced_to_the_search_or_to_the_prompt(context, said, stage):
    graders = "contains", {"type": "context_recall", "weight": 0}
    run = graded("Oslo", said, *graders, judge=by_lookup, context=context)
    assert run.cells.failure_class.fillna("")[0] == (stage or "")
    assert run.grades.metrics[1] == {"context_recall": context == "Oslo"}


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "3", None, 10**400])
def test_a_metric_that_is_no_finite_number_is_an_error(value):
    run = graded("a", "a", lambda output: wb.Grade(True, metrics={"size": value}))
    assert run.cells.status[0] == "error"
    assert "size" not in set(run.metrics.metric)


def test_two_graders_that_give_one_name_are_kept_apart():
    graders = (
        {"type": "retrieval", "k": 1, "name": "top"},
        {"type": "retrieval", "k": 2, "name": "two"},
    )
    means = graded("b", "a, b", *graders).metrics.set_index("metric")["mean"]
    assert (means["recall"], means["two.recall"]) == (0, 1)


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("(50.00)", -50),
        ("($50)", -50),
        ("50.00-", -50),
        ("-EUR 50", -50),
        ("(5)", 5),
        ("1 234,50", 1234.5),
        ("1\u202f234,50 €", 1234.5),
        (0.1 + 0.2, 0.3),
    ],
)
def test_amounts_as_accounts_write_them(said, value):
    for expected in value, -value:
        run = graded({"t": expected}, {"t": said}, {"type": "fields", "compare": {"t": "number"}})
        assert (run.cells.status[0] == "pass") == (expected == value)


@pytest.mark.parametrize(
    "said", [{"d": "30 days after 4 March 2026"}, {"t": [10, 50]}, {"t": "10 or 50"}, "sorry", [1]]
)
def test_a_field_must_hold_its_value_and_nothing_else(said):
    right = {"d": "2026-03-04", "t": 50}
    grader = {"type": "fields", "compare": {"t": "number"}}
    said = right | said if isinstance(said, dict) else json.dumps(said)
    assert graded(right, said, grader).cells.status[0] == "fail"


def test_a_tables_columns_can_hold_lists_flags_and_dates():
    value = {"items": "{{ items }}", "paid": "{{ paid }}", "due": "{{ due }}"}
    grader = {"type": "fields", "value": value, "day_first": True, "compare": {"due": "date"}}
    said = {"items": [{"sku": "a"}], "paid": True, "due": "04/03/2026"}
    run = graded(None, said, grader, items='[{"sku": "a"}]', paid="TRUE", due="2026-03-04")
    assert (run.cells.status[0], list(run.by_field().field)) == (
        "pass",
        ["items[].sku", "paid", "due"],
    )


@pytest.mark.parametrize("context", [[], "[]", ["", " "], ""])
@pytest.mark.parametrize("kind", ["faithful", "context_recall"])
def test_an_empty_context_supports_nothing(kind, context):
    def lenient(messages):
        return json.dumps({"1": {"reason": "", "verdict": "supported"}})

    run = graded("It is cold.", "It is cold.", kind, judge=lenient, context=context)
    assert (run.cells.status[0], run.cells.score[0], run.judge_calls) == ("fail", 0, 0)


@pytest.mark.parametrize(
    "said",
    [
        "यह ठंडा है। यह गरम था।",
        "یہ سرد ہے۔ وہ گرم تھا۔",
        "天气很冷。他很热。",
        "Dr. Li came. He left.",
    ],
)
def test_sentences_end_as_their_script_ends_them(said):
    def first_only(messages):
        verdicts = {"1": "supported", "2": "unsupported"}
        return json.dumps({n: {"reason": "", "verdict": v} for n, v in verdicts.items()})

    assert graded(None, said, "faithful", judge=first_only, context="c").cells.score[0] == 0.5


@pytest.mark.parametrize("values", [[100, 100, 20], [1, 5, 5], [-3, 2]])
def test_a_metrics_interval_stays_within_its_values(values):
    suite = wb.Suite(
        cases=[{"said": str(value)} for value in values],
        variants={"v": {"recorded": "said"}},
        graders=lambda output: wb.Grade(True, metrics={"points": int(output)}),
    )
    row = wb.run(suite).metrics.set_index("metric").loc["points"]
    assert min(values) <= row.low < row["mean"] < row.high <= max(values)
