"""The order in which outputs are read."""

from workbench.core.annotation import Annotation
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.reply import Reply
from workbench.features.analyze.reading_queue import UNLIKE, reading_queue
from workbench.features.review.queue import RANDOM


def cells_of(outputs, split="dev"):
    cases = [Case(f"{split}{n}", {"input": "Hello"}, split=split) for n in range(len(outputs))]
    pairs = zip(cases, outputs, strict=True)
    return [Cell("live", case, reply=Reply(output)) for case, output in pairs]


def case_ids(queue, reason):
    return [item.cell.case.id for item in queue if reason in item.picked]


def test_rare_outputs_come_early_among_ten_thousand():
    outputs = [f"Your order {number} is on its way." for number in range(10_000)]
    outputs[7000:7002] = ["Traceback: KeyError", "抱歉，我不知道"]
    cells = cells_of(outputs) + cells_of(["Held out"], "holdout")
    queue = reading_queue(cells, [])
    assert len({item.id for item in queue}) == len(queue) == 10_000
    assert set(case_ids(queue[:4], UNLIKE)) == {"dev7000", "dev7001"}
    assert queue == reading_queue(cells, []) != reading_queue(cells, [], seed=1)


def test_the_kinds_take_turns_and_no_output_sways_the_sample():
    cells = cells_of([f"{'abcdefg'[number % 7]} words" for number in range(21)])
    read = []
    order = []
    while queue := reading_queue(cells, read):
        order.append(queue[0])
        read.append(Annotation(queue[0].id, "Ann", "pass", {}, picked=queue[0].picked))
    assert [item.picked for item in order] == [(RANDOM,), (UNLIKE,)] * 10 + [(RANDOM,)]
    assert case_ids(order, RANDOM) == case_ids(reading_queue(cells_of([""] * 21), []), RANDOM)
    assert len({item.cell.reply.text for item in order[:4]}) >= 3
