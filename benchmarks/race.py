"""How often a race finds the best of 20 variants, and with what share of the calls.

Run it as `python -m benchmarks.race`. Each variant's accuracy is drawn from 30 to 80%, and the 800
cases share their difficulties. "Best" is the highest pass rate in the whole matrix.
"""

import numpy as np
from scipy.special import expit

from workbench.features.race.standings import Standings, rounds

VARIANTS = 20
CASES = 800
TRIALS = 400


def matrix(chance, spread):
    """Draw whether each variant passes each case, by a logistic model of skill and difficulty."""
    difficulty = chance.normal(0, spread, CASES)
    skills = np.linspace(-8, 8, 161)
    accuracies = expit(skills[:, None] - difficulty).mean(axis=1)
    skill = np.interp(chance.uniform(0.3, 0.8, VARIANTS), accuracies, skills)
    return chance.random((VARIANTS, CASES)) < expit(skill[:, None] - difficulty)


def trial(passes):
    """Race once. Give whether the winner is right, the share of calls, and the confidence."""
    standings = Standings(range(VARIANTS), CASES, within=0.01)
    for seen in rounds(CASES):
        for name in standings.running:
            standings.scores[name] = passes[name, :seen].astype(float).tolist()
        standings.cut_for_best()
        if len(standings.running) == 1:
            break
    [winner] = standings.running
    rates = passes.mean(axis=1)
    share = sum(map(len, standings.scores.values())) / passes.size
    is_right = rates.max() - rates[winner] <= 0.01 + 1e-9
    return is_right, share, standings.confidence(winner)


if __name__ == "__main__":
    for spread in (1, 2):
        chance = np.random.default_rng(spread)
        trials = [trial(matrix(chance, spread)) for _ in range(TRIALS)]
        right, share, confidence = np.mean(trials, axis=0)
        print(
            f"difficulties spread by {spread} logits: within a point in {right:.1%} of trials "
            f"(it said {confidence:.1%}), with {share:.1%} of the calls"
        )
