"""BLEU, chrF and ROUGE-L equal the libraries' own figures."""

import json
from statistics import fmean

import pytest
import sacrebleu
from rapidfuzz.distance import Levenshtein

import workbench as wb
from tests.support.grading import cells

METHODS = ("bleu", "chrf", "rouge_l")
GRADERS = [{"type": "similarity", "method": method} for method in METHODS]
SAID = ["The cat sat on the mat.", "It’s raining — hard, in 2 towns", "", "Yes"]
EXPECTED = [
    ["The cat sat on a mat.", "A cat is on the mat."],
    ["It's raining hard in 2 towns."],
    ["Nobody answered this long question at all."],
    ["Yes", "Yes, it is"],
]
CASES = [{"said": said, "expected": want} for said, want in zip(SAID, EXPECTED, strict=True)]
RECORDED = {"v": {"recorded": "said"}}


def by_the_libraries(answers, references):
    from rouge_score.rouge_scorer import RougeScorer

    streams = [[each[i] if i < len(each) else None for each in references] for i in range(2)]
    rouge = map(RougeScorer(["rougeL"]).score_multi, references, answers)
    return {
        "bleu": sacrebleu.corpus_bleu(answers, streams).score / 100,
        "chrf": sacrebleu.corpus_chrf(answers, streams).score / 100,
        "rouge_l": fmean(score["rougeL"].fmeasure for score in rouge),
    }


def figures(run):
    means = run.metrics.set_index("metric")["mean"]
    return {name: mean for name, mean in means.items() if name.endswith(METHODS)}


def run_of(cases, graders=GRADERS, **options):
    return wb.run(wb.Suite(cases=cases, variants=RECORDED, graders=graders), **options)


def test_real_solutions_score_as_in_the_libraries(data):
    lines = (data / "gsm8k/solutions.jsonl").read_text().splitlines()[:100]
    rows = [json.loads(line) for line in lines]
    cases = [{"said": row["6b_finetuning"], "expected": row["175b_verification"]} for row in rows]
    want = by_the_libraries([c["said"] for c in cases], [[c["expected"]] for c in cases])
    assert figures(run_of(cases)) == pytest.approx(want, abs=1e-12)


def test_several_references_empty_answers_and_saved_runs():
    run = run_of(CASES)
    want = pytest.approx(by_the_libraries(SAID, EXPECTED), abs=1e-12)
    assert figures(run) == want
    run.save("run.json")
    assert figures(wb.load_run("run.json")) == want
    assert figures(run_of(CASES, [{"type": "group", "graders": GRADERS}])) == want
    first = run.grades.score[:2]
    assert first[0] == pytest.approx(sacrebleu.sentence_bleu(SAID[0], EXPECTED[0]).score / 100)
    assert first[1] == pytest.approx(sacrebleu.sentence_chrf(SAID[0], EXPECTED[0]).score / 100)


def test_no_answer_counts_as_an_empty_one():
    graders = [grader | {"extract": "(?s).+"} for grader in GRADERS]
    want = pytest.approx(by_the_libraries(SAID, EXPECTED))
    assert figures(run_of(CASES, graders)) == want
    assert figures(run_of(CASES, [{"type": "group", "graders": graders}])) == want


def test_repeats_are_pooled():
    answers = ["The cat sat on the mat.", "The cat sat"]
    left = list(answers)
    cases = [{"input": "q", "expected": EXPECTED[0]}]
    suite = wb.Suite(cases=cases, variants={"v": lambda messages: left.pop()}, graders=GRADERS)
    want = by_the_libraries(answers, [EXPECTED[0]] * 2)
    assert figures(wb.run(suite, repeats=2)) == pytest.approx(want)


def test_two_graders_of_one_method_keep_their_own_counts():
    graders = [GRADERS[0], GRADERS[0] | {"name": "own", "value": "The cat sat on the mat."}]
    want = {
        "bleu": by_the_libraries(SAID, EXPECTED)["bleu"],
        "own.bleu": by_the_libraries(SAID, [[SAID[0]]] * 4)["bleu"],
    }
    assert figures(run_of(CASES, graders)) == pytest.approx(want)
    assert figures(run_of(CASES, [{"type": "group", "graders": graders}])) == pytest.approx(want)


@pytest.mark.parametrize("text", ["今天天气很好。", "はい", "Привет, мир", "สวัสดี", "नमस्ते दुनिया"])
def test_identical_texts_score_1_in_any_script(text):
    run = run_of([{"said": text, "expected": text}])
    assert list(run.grades.score) == [1, 1, 1]
    assert figures(run) == dict.fromkeys(METHODS, 1)


def test_chinese_is_compared_by_its_characters():
    said = "今天天气很好，我们去公园。"
    expected = "今天天气不错，我们去公园。"
    got = figures(run_of([{"said": said, "expected": expected}]))
    bleu = sacrebleu.corpus_bleu([said], [[expected]], tokenize="zh").score / 100
    assert got["bleu"] == pytest.approx(bleu)
    assert got["rouge_l"] == pytest.approx(9 / 11)


def test_the_command_line_and_the_gate_use_the_corpus_figure(write_suite, command):
    bleu = by_the_libraries(SAID, EXPECTED)["bleu"]
    for least, code in ((bleu - 1e-6, 0), (bleu + 1e-6, 1)):
        gate = {"metrics": {"bleu": {"min": least}}}
        suite = write_suite(cases=CASES, variants=RECORDED, graders=GRADERS, gate=gate)
        assert command("gate", suite).code == code
    assert command("run", suite, "--json").json["metrics"]["v"]["bleu"]["mean"] == pytest.approx(
        bleu
    )


def test_edit_similarity_of_long_texts_is_exact():
    expected = " ".join(map(str, range(900)))
    answers = [expected.replace("77", "x"), expected[::-1], expected[:1500]]
    got = cells([{"said": said, "expected": expected} for said in answers], ["similarity"])
    want = [round(Levenshtein.normalized_similarity(said, expected), 9) for said in answers]
    assert list(got.score) == want
