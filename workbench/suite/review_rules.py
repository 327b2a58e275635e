"""A suite's `review` key: what people are asked to rate."""

from typing import Annotated, Literal

from pydantic import Field

from workbench.core.annotation import SCALE
from workbench.core.options import Fraction, Options

_OVERALL: dict[str, str | dict[int, str]] = {"overall": "How well does it answer the input?"}
_LEVELS = {1: "unusable", 2: "major faults", 3: "acceptable", 4: "good", 5: "could not be better"}


class ReviewRules(Options):
    """Which answers people rate, and what they score. These keys go under the suite's `review`."""

    dimensions: Annotated[dict[str, str | dict[int, str]], Field(min_length=1)] = Field(
        default=_OVERALL,
        description=(
            "The qualities that raters score from 1 to 5. Give each one a name, and either a "
            "question or a mapping that says what each score means."
        ),
        examples=[
            {"help": "Does it give a next step?", "empathy": {1: "dismissive", 5: "reassuring"}}
        ],
    )
    share: Fraction = Field(
        default=0.1,
        description=(
            "The share of each variant's cases that is drawn at random for people to rate, from 0 "
            "to 1."
        ),
        examples=[0.2],
    )
    seed: int = Field(
        default=0,
        description=(
            "The seed for the random sample and for the order of the queue. Change it to draw "
            "other answers."
        ),
        examples=[7],
    )
    queue: Literal["sample", "failures", "all"] = Field(
        default="sample",
        description=(
            "Which answers to rate. `sample` is the random sample, plus regressions, answers on "
            "which judges disagree, cases tagged `safety` and cases whose judge score fell. "
            "`failures` is the failed answers, and `all` is every answer."
        ),
        examples=["failures"],
    )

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
