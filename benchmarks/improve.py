"""`wb.improve` beside `gepa.optimize` on simulated tasks, with the same budget and writer.

Run it as `python -m benchmarks.improve`. It prints the true pass rate of each search's prompt, as
a mean and its standard error over the seeds, and how often a gain is claimed where nothing helps.

The budget counts the writer's calls, and our holdout's. GEPA needs no holdout, so it may use those
cases too. Its column is the best of a grid of sizes, picked afterwards on the same seeds.
"""

import argparse
import re
from itertools import product
from statistics import fmean, stdev
from types import SimpleNamespace

import gepa

from benchmarks.simulated_tasks import NOTHING_HELPS, START, TASKS, World, search_in

BUDGET = 2000
MINIBATCH_SIZES = (3, 6, 12, 24)
VALIDATION_SIZES = (15, 30, 60, 120)


class Adapter:
    """A world as GEPA takes it. It counts the calls of the model and of the writer."""

    def __init__(self, world):
        self.world = world
        self.calls = 0

    def evaluate(self, batch, candidate, capture_traces=False):
        self.calls += len(batch)
        scores = [float(self.world.passes(candidate["system"], text)) for text in batch]
        traces = list(zip(batch, scores, strict=True)) if capture_traces else None
        return gepa.EvaluationBatch(outputs=scores, scores=scores, trajectories=traces)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"system": [{"input": text, "score": s} for text, s in eval_batch.trajectories]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        self.calls += 1
        failing = [row["input"] for row in reflective_dataset["system"] if not row["score"]]
        return {"system": self.world.rewrite(candidate["system"], failing)}


def gepas_rate(world, minibatch, validation):
    """GEPA finishes the step in which the budget ends, so it gets a few calls more."""
    adapter = Adapter(world)
    inputs = world.dev + world.holdout
    result = gepa.optimize(
        {"system": START},
        trainset=inputs[validation:],
        valset=inputs[:validation],
        adapter=adapter,
        reflection_minibatch_size=minibatch,
        stop_callbacks=lambda state: adapter.calls >= BUDGET,
        cache_evaluation=True,
        track_best_outputs=False,
        logger=SimpleNamespace(log=lambda message: None),
        seed=world.seed,
    )
    return world.true_rate(result.best_candidate["system"])


def with_error(rates):
    return f"{fmean(rates):.3f} ± {stdev(rates) / len(rates) ** 0.5:.3f}"


def our_column(task, seeds):
    rates = []
    calls = []
    for seed in seeds:
        world = World(task, seed)
        result = search_in(world, BUDGET)
        rates.append(world.true_rate(result.proposal["system"] if result.proposal else START))
        calls.append(result.calls)
    return f"{with_error(rates)} in {fmean(calls):,.0f} calls"


def gepas_column(task, seeds):
    rates = {
        sizes: [gepas_rate(World(task, seed), *sizes) for seed in seeds]
        for sizes in product(MINIBATCH_SIZES, VALIDATION_SIZES)
    }
    best = max(rates, key=lambda sizes: fmean(rates[sizes]))
    return f"GEPA {with_error(rates[best])} with minibatch {best[0]}, validation {best[1]}"


def false_claims(trials):
    results = [search_in(World(NOTHING_HELPS, seed), BUDGET) for seed in range(trials)]
    claims = sum(result.improved for result in results)
    calls = fmean(result.calls for result in results)
    return f"Where nothing helps: {claims} claims in {trials} searches, of {calls:,.0f} calls each"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--tasks", default="", help="a pattern for their names")
    parser.add_argument("--only", choices=["ours", "gepa"])
    parser.add_argument("--null-trials", type=int, default=60)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for name, task in TASKS.items():
        if re.search(options.tasks, name):
            columns = [name]
            if options.only != "gepa":
                columns.append(our_column(task, seeds))
            if options.only != "ours":
                columns.append(gepas_column(task, seeds))
            print(" | ".join(columns), flush=True)
    if options.null_trials and options.only != "gepa":
        print(false_claims(options.null_trials))


if __name__ == "__main__":
    main()
