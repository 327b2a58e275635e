"""Graders that have a judge look for each claim of a text in the retrieved context."""

import re
from abc import abstractmethod
from typing import Any, ClassVar

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.grade import Grade
from workbench.core.options import Fraction
from workbench.core.prices import total_cost
from workbench.graders import judging
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, ValueGrader
from workbench.graders.judging import Judge
from workbench.util.formatting import counted
from workbench.util.values import as_text, data_in, quote

_AT_ONCE = 12  # claims in one call
_MOST_CLAIMS = 240
_SUPPORTED, _UNSUPPORTED, _NO_CLAIM = "supported", "unsupported", "no claim"
_TASK = (
    "You check numbered statements against a context. A statement is supported only if the context "
    "says or plainly implies all of it. Use no knowledge of your own."
)
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mr|Ms|Mrs|Dr|Prof|St|No|vs|e\.g|i\.e)\.\s*\Z")
_BULLET = re.compile(r"^\s*(?:[-*•#>]+|\d+[.)])\s+")


def sentences(text: str) -> list[str]:
    """By Unicode's rules, which know every script's full stop but no abbreviation.

    >>> sentences("Dr. Li paid $4.50. It is late!\\n- No refund")
    ['Dr. Li paid $4.50.', 'It is late!', 'No refund']
    """
    from uniseg.sentencebreak import sentences as segments

    found: list[str] = []
    for line in text.splitlines():
        goes_on = False
        for part in segments(_BULLET.sub("", line)):
            found.append(found.pop() + part if goes_on else part)
            goes_on = bool(_ABBREVIATION.search(part[-20:]))
    return [part.strip() for part in found if any(map(str.isalnum, part))]


class _OfClaims(Grader):
    context: str = "context"  # a key of an app's data, or a field of the case
    threshold: Fraction = 1
    model: Any = None

    metric: ClassVar[str]
    verdicts: ClassVar[tuple[str, ...]]
    guidance: ClassVar[str] = ""

    _judge: Judge
    _may_be_data: bool

    @property
    def judge(self) -> Judge:
        return self._judge

    @property
    def waits(self) -> bool:
        return True

    @property
    def metric_names(self) -> tuple[str, ...]:
        return (self.metric,)

    @property
    def _key(self) -> str:
        return self.context.strip("{} ")

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        self._judge, self._may_be_data = context.judge(self.model), "data" in context.offers

    def bind(self, case: Case) -> Any:
        if not self._may_be_data and self._key not in case:
            hint = suggest(self._key, case.fields)
            raise self.misfit(case, f"there is no field {self._key!r} for its `context`. {hint}")
        return super().bind(case)

    @abstractmethod
    def text(self, attempt: Attempt, value: Any) -> str:
        """What holds the claims."""

    async def grade(self, attempt: Attempt, value: Any) -> Grade:
        assert attempt.calls is not None
        context, claims = self._context(attempt), sentences(self.text(attempt, value))
        if not claims:
            return self.unanswered(value)
        if not context.strip():
            reason = f"the {self._key} is empty, so nothing supports it"
            return Grade(False, 0.0, reason, {"cost": 0, "unsupported": claims}, {self.metric: 0})
        if len(claims) > _MOST_CLAIMS:
            raise CannotGrade(f"it has {len(claims):,} sentences, and the limit is {_MOST_CLAIMS}")
        verdicts, costs = [], []
        for start in range(0, len(claims), _AT_ONCE):
            numbered = dict(enumerate(claims[start : start + _AT_ONCE], 1))
            each = judging.reasoned(verdict=judging.choice(*self.verdicts))
            texts = {"question": attempt.case.input, "context": context}
            texts["statements"] = "\n".join(f"{n}. {claim}" for n, claim in numbered.items())
            shape = judging.record({str(number): each for number in numbered})
            ruling = await attempt.calls.ask(
                self._judge, judging.inquiry(_TASK + self.guidance, texts, shape)
            )
            verdicts += [ruling.answer[str(number)]["verdict"] for number in numbered]
            costs.append(ruling.cost)
        return self._graded(list(zip(claims, verdicts, strict=True)), total_cost(costs))

    def _context(self, attempt: Attempt) -> str:
        data = attempt.transcript.data if attempt.transcript else {}
        found = data.get(self._key, attempt.case.get(self._key))
        if found is None:
            raise CannotGrade(f"there is nothing at {self._key!r}. {suggest(self._key, data)}")
        if (passages := data_in(found)) == {}:
            return ""
        return "\n\n".join(map(as_text, passages if isinstance(passages, list) else [found]))

    def _graded(self, verdicts: list[tuple[str, str]], cost: float | None) -> Grade:
        others = [claim for claim, verdict in verdicts if verdict == _UNSUPPORTED]
        details = {"cost": cost, "unsupported": others}
        if not (claims := sum(verdict != _NO_CLAIM for _, verdict in verdicts)):
            return Grade(True, 1.0, "it makes no claim", details)
        share = 1 - len(others) / claims
        reason = f"{claims - len(others)} of {counted(claims, 'claim')} in the context"
        reason += f"; not: {', '.join(quote(claim, 200) for claim in others)}" if others else ""
        return Grade(
            round(share, 12) >= self.threshold, share, reason, details, {self.metric: share}
        )


class Faithful(_OfClaims):
    """A judge finds each claim of the answer supported by `context`."""

    metric: ClassVar[str] = "faithfulness"
    verdicts: ClassVar[tuple[str, ...]] = _SUPPORTED, _UNSUPPORTED, _NO_CLAIM
    guidance: ClassVar[str] = " A greeting, a question or a refusal to answer makes no claim."

    def text(self, attempt: Attempt, value: None) -> str:
        return attempt.answer


class ContextRecall(_OfClaims, ValueGrader):
    """A judge finds each claim of the expected answer in `context`."""

    metric: ClassVar[str] = "context_recall"
    verdicts: ClassVar[tuple[str, ...]] = _SUPPORTED, _UNSUPPORTED
    value_hint: ClassVar[str] = "the right answer"

    @property
    def reads_answer(self) -> bool:
        return False

    def convert(self, value: object) -> str:
        text = "\n".join(map(as_text, value if isinstance(value, list) else [value]))
        if not sentences(text):
            raise InputError(f"{quote(value)} makes no claim. Give {self.value_hint}.")
        return text

    def text(self, attempt: Attempt, value: str) -> str:
        return value
