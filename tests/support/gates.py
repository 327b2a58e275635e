"""What a gate found, in a form that is easy to compare."""


def verdicts(gate):
    """Give each comparison's verdict, by its (baseline, candidate)."""
    return {
        (comparison.baseline, comparison.candidate): comparison.verdict
        for comparison in gate.comparisons
    }
