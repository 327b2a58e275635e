"""Whether further reading has stopped turning up new failure modes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from workbench.features.analyze.modes import FailureMode
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.util.formatting import counted

_FEWEST_FAILURES = 30
_SHORTEST_LULL = 20  # failures in a row with no new mode, which bounds their chance at about 14%
# The share of failures that are alone in their mode is Good and Turing's estimate of the chance
# that the next one is new. Unlike a lull, it does not depend on the order of reading.
_MOST_ALONE = 0.05


class Saturation(NamedTuple):
    """How much people have read, and whether that has stopped turning up new modes."""

    saturated: bool
    message: str
    read: int
    outputs: int

    @property
    def advice(self) -> str:
        """The message without its first sentence, which says how much has been read."""
        return self.message.partition(". ")[2]


def saturation_of(
    outputs: Sequence[AnnotatedOutput], modes: Sequence[FailureMode], *, is_rough: bool = False
) -> Saturation:
    """Go by the failures that people found, in the order of `annotated_outputs`."""
    mode_of = {output.item: mode.name for mode in modes for output in mode.outputs}
    # A failure that is in no mode is a kind of its own.
    kinds = [mode_of.get(each.item, each.item) for each in outputs if each.passed is False]
    read = sum(bool(output.annotations) for output in outputs)
    counts = Counter(kinds)
    lull = len(kinds) - 1 - max(map(kinds.index, counts), default=0)
    alone = sum(count == 1 for count in counts.values())
    saturated = False
    go_on = "Keep reading" if read < len(outputs) else "Add more cases to read"
    if len(kinds) < _FEWEST_FAILURES:
        advice = (
            f"{go_on}: it takes {_FEWEST_FAILURES} rated failures to tell whether you have "
            f"found the common modes, and you have {len(kinds)}."
        )
    elif is_rough:
        advice = "These groups are too rough to tell whether new modes still turn up."
    elif lull < _SHORTEST_LULL:
        advice = f"{go_on}: a new mode turned up in the last {counted(lull + 1, 'failure')}."
    elif alone > _MOST_ALONE * len(kinds):
        advice = f"{go_on}: {alone} failures are like no other, so more modes are likely."
    else:
        saturated = True
        advice = f"Reading has stopped turning up new modes: the last {lull} failures brought none."
    message = f"You have read {read:,} of {counted(len(outputs), 'answer')}. {advice}"
    return Saturation(saturated, message, read=read, outputs=len(outputs))
