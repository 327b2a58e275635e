"""A suite's `review` key: what people are asked to rate."""

from typing import Annotated, Literal

from pydantic import Field

from workbench.core.annotation import SCALE
from workbench.core.options import Fraction, Options

_OVERALL: dict[str, str | dict[int, str]] = {"overall": "How well does it answer the input?"}
_LEVELS = {1: "unusable", 2: "major faults", 3: "acceptable", 4: "good", 5: "could not be better"}


class ReviewRules(Options):
    """A suite's `review` key. A dimension is described by a text, or by one for each score."""

    dimensions: Annotated[dict[str, str | dict[int, str]], Field(min_length=1)] = _OVERALL
    share: Fraction = 0.1
    seed: int = 0
    queue: Literal["sample", "failures", "all"] = "sample"

    def guide(self) -> dict[str, tuple[str, list[str]]]:
        """Give each dimension's question, and what each of its scores means."""
        guide = {}
        for name, description in self.dimensions.items():
            if isinstance(description, str):
                question = description
                levels = list(_LEVELS.values())
            else:
                question = ""
                levels = [description.get(score, "") for score in SCALE]
            guide[name] = (question, levels)
        return guide
