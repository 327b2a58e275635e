"""The sequential test that tells a broken case from a flaky one."""

from math import log

from workbench.results.regressions import Outcome

FLIP_ALPHA = 0.01  # of the gate's 5%; the overall test has the rest
FLAKY_ALPHA = 0.002  # for the cases that were flaky when they were accepted
BREAKS_TO_CONFIRM = 10  # the breaks to confirm once the verdict is clear
MOST_PAIRS = 40
STREAK = 10  # equal results in a row, where only one side can be sampled again

# The pass chances of the two sides on a broken case, and of both on a flaky one.
_BROKEN_BASELINE = 0.93
_BROKEN_CANDIDATE = 0.17
_FLAKY = 0.55
_GIVE_UP = -3.0  # the log likelihood ratio of broken to flaky under which a case is unstable


def judge_flip(
    baseline_passes: int, candidate_passes: int, pairs: int, flips: int
) -> Outcome | None:
    """The outcome after these fresh pairs of samples, or None if it takes more.

    `flips` is how many cases are under test. Whatever pass chance the two variants share, the
    likelihood ratio reaches flips / α with a probability of at most α / flips (Ville's inequality).
    """
    broken = _log_likelihood(baseline_passes, pairs, _BROKEN_BASELINE)
    broken += _log_likelihood(candidate_passes, pairs, _BROKEN_CANDIDATE)
    passes = baseline_passes + candidate_passes
    samples = 2 * pairs
    if broken - _log_likelihood(passes, samples, passes / samples) >= log(flips / FLIP_ALPHA):
        return "confirmed"
    if broken - _log_likelihood(passes, samples, _FLAKY) < _GIVE_UP or pairs >= MOST_PAIRS:
        return "unstable"
    return None


def failures_to_confirm(passed: int, samples: int, flaky: int) -> int:
    """The further failures in a row that show a break, in a case that passed most of its samples.

    `flaky` is how many cases did. With a uniform prior on its pass chance, an unchanged case fails
    that often, and once before, with a probability of at most FLAKY_ALPHA / flaky.

    >>> failures_to_confirm(2, 3, flaky=3), failures_to_confirm(9, 10, flaky=1)
    (30, 10)
    """
    chance = 1.0
    failures = 0
    while chance > FLAKY_ALPHA / flaky:
        chance *= (samples - passed + 1 + failures) / (samples + 2 + failures)
        failures += 1
    return max(failures - 1, STREAK)


def pairs_to_confirm(flips: int) -> int:
    """The pairs that confirm a case that goes from always passing to always failing.

    >>> pairs_to_confirm(1), pairs_to_confirm(1000)
    (5, 11)
    """
    return next(n for n in range(1, MOST_PAIRS) if judge_flip(n, 0, pairs=n, flips=flips))


def _log_likelihood(passes: int, samples: int, chance: float) -> float:
    parts = (passes, chance), (samples - passes, 1 - chance)
    return sum(count * log(p) for count, p in parts if count)
