"""The same gate, asked for in each of the ways that a user has."""


def verdicts(gate):
    return {(each.baseline, each.candidate): each.verdict for each in gate.comparisons}
