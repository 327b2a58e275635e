"""Which annotated outputs a mode's judge is drafted from, and which it is tried on.

Outputs are divided by case, and cases with the same inputs count as one. A fixed half of all cases
is never shown to a drafting writer, however the annotations and the modes change.
"""

from collections.abc import Collection, Sequence

from workbench.core.annotation import majority
from workbench.core.case import normalised_inputs
from workbench.features.analyze.mode_judge import TriedOutput
from workbench.features.analyze.modes import FailureMode
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.suite.suite import Suite
from workbench.suite.unread_fields import unread_fields
from workbench.util.values import digest

_MOST_SHOWN = 10  # cases with a failure, and as many with a pass
_MOST_TRIED = 200  # failures, and as many passes
_HALF = "8"  # of the keys, which are in hexadecimal


def labelled_for(
    suite: Suite, mode: FailureMode, outputs: Sequence[AnnotatedOutput], *, grader: str
) -> list[TriedOutput]:
    """Give the outputs of which people have said whether they have this fault, in a seeded order.

    A failure of another mode may have this fault as well, since a note names only the first that
    its writer saw. So it is left out, unless someone gave a verdict on this very grader.
    """
    unread = unread_fields(suite)
    members = {output.item for output in mode.outputs}
    labelled = []
    for output in outputs:
        passed = majority(each.criteria.get(grader) for each in output.annotations)
        if passed is None and (output.passed or output.item in members):
            passed = output.passed
        if passed is not None:
            inputs = normalised_inputs(output.cell.case, unread)
            key = digest(["share", inputs if any(inputs) else output.cell.case.id])
            labelled.append(TriedOutput(output, key, person_passed=passed, seen=False))
    return sorted(labelled, key=lambda each: (each.case_key, each.output.item))


def writers_share(labelled: Sequence[TriedOutput]) -> frozenset[str]:
    """Pick the cases to show: up to a third of those with a failure, and of the others."""
    failed = dict.fromkeys(each.case_key for each in labelled if not each.person_passed)
    passed = dict.fromkeys(each.case_key for each in labelled if each.case_key not in failed)
    share: list[str] = []
    for keys in (failed, passed):
        size = min(max(len(keys) // 3, 1), _MOST_SHOWN)
        share += [key for key in keys if key < _HALF][:size]
    return frozenset(share)


def ever_shown(labelled: Sequence[TriedOutput]) -> frozenset[str]:
    """Give the cases that a judge from an earlier analysis may have been drafted from."""
    return frozenset(each.case_key for each in labelled if each.case_key < _HALF)


def to_try(labelled: Sequence[TriedOutput], seen: Collection[str]) -> list[TriedOutput]:
    """Mark the writer's share, and cut each kind of output to as many as are worth paying for."""
    kinds: dict[tuple[bool, bool], list[TriedOutput]] = {}
    for each in labelled:
        is_seen = each.case_key in seen
        kind = kinds.setdefault((is_seen, each.person_passed), [])
        if len(kind) < (2 * _MOST_SHOWN if is_seen else _MOST_TRIED):
            kind.append(each._replace(seen=is_seen))
    return [each for kind in kinds.values() for each in kind]
