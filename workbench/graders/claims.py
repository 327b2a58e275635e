"""Graders that have a judge look for each claim of a text in the retrieved context."""

import re
from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import Field

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place, suggest
from workbench.core.grade import Grade
from workbench.core.options import Fraction
from workbench.core.prices import total_cost
from workbench.graders import judging
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, Typed, ValueGrader, as_list
from workbench.graders.judging import Inquiry, Judge
from workbench.util.formatting import counted
from workbench.util.values import as_text, data_in, quote

_CLAIMS_PER_CALL = 12
_MOST_CLAIMS = 240
_SUPPORTED = "supported"
_UNSUPPORTED = "unsupported"
_NO_CLAIM = "no claim"
_TASK = (
    "You check numbered statements against a context. A statement is supported only if the context "
    "says or plainly implies all of it. Use no knowledge of your own."
)
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mr|Ms|Mrs|Dr|Prof|St|No|vs|e\.g|i\.e)\.\s*\Z")
_BULLET = re.compile(r"^\s*(?:[-*•#>]+|\d+[.)])\s+")


def sentences(text: str) -> list[str]:
    """Split a text into sentences, by Unicode's rules, which know every script's full stop.

    Those rules know no abbreviation, so a part that ends in one is joined to the next.

    >>> sentences("Dr. Li paid $4.50. It is late!\\n- No refund")
    ['Dr. Li paid $4.50.', 'It is late!', 'No refund']
    """
    from uniseg.sentencebreak import sentences as segments

    parts: list[str] = []
    for line in text.splitlines():
        follows_abbreviation = False
        for part in segments(_BULLET.sub("", line)):
            if follows_abbreviation:
                parts[-1] += part
            else:
                parts.append(part)
            follows_abbreviation = bool(_ABBREVIATION.search(part[-20:]))
    return [part.strip() for part in parts if any(map(str.isalnum, part))]


class _ClaimGrader(Grader):
    """A grader that takes each sentence of a text as a claim, and has a judge check it."""

    context: str = Field(
        default="context",
        description=(
            "Where the retrieved text is: a key of the data that your app returns, or else a "
            "field of the case."
        ),
        examples=["passages"],
    )
    threshold: Fraction = Field(
        default=1,
        description="The share of the claims that the context must support, from 0 to 1.",
        examples=[0.8],
    )
    model: Any = Field(
        default=None,
        description="The judge for this grader alone. By default it is the suite's `judge`.",
        examples=["openai:gpt-5.6-sol"],
    )

    metric: ClassVar[str]
    verdicts: ClassVar[tuple[str, ...]]
    guidance: ClassVar[str] = ""

    _judge: Judge
    _has_app: bool  # if so, the context may come with an app's data, and a case need not have it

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
    def _context_key(self) -> str:
        return self.context.strip("{} ")

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        self._judge = context.judge(self.model)
        self._has_app = "data" in context.offers

    def bind(self, case: Case) -> Any:
        key = self._context_key
        if not self._has_app and key not in case:
            hint = suggest(key, case.fields)
            raise self.misfit(
                case, f"the case has no field {key!r} to use as the `context`. {hint}"
            )
        return super().bind(case)

    @abstractmethod
    def text(self, attempt: Attempt, value: Any) -> str:
        """Give the text that holds the claims."""

    async def grade(self, attempt: Attempt, value: Any) -> Grade:
        assert attempt.calls is not None
        context = self._context(attempt)
        claims = sentences(self.text(attempt, value))
        if not claims:
            return self.unanswered(value)
        if not context.strip():
            return Grade(
                False,
                0.0,
                f"the {self._context_key} is empty, so nothing supports it",
                details={"cost": 0, "unsupported": claims},
                metrics={self.metric: 0},
            )
        if len(claims) > _MOST_CLAIMS:
            raise CannotGrade(
                f"the text has {len(claims):,} sentences, and this grader checks at most "
                f"{_MOST_CLAIMS}"
            )
        verdicts = []
        costs = []
        for start in range(0, len(claims), _CLAIMS_PER_CALL):
            batch = claims[start : start + _CLAIMS_PER_CALL]
            numbered = {str(number): claim for number, claim in enumerate(batch, 1)}
            inquiry = self._inquiry(attempt.case.input, context, numbered)
            ruling = await attempt.calls.ask(self._judge, inquiry)
            verdicts += [ruling.answer[number]["verdict"] for number in numbered]
            costs.append(ruling.cost)
        return self._graded(claims, verdicts, total_cost(costs))

    def _inquiry(self, question: str, context: str, claims: dict[str, str]) -> Inquiry:
        """Build the request for a verdict on each claim. The claims are keyed by their numbers."""
        statements = "\n".join(f"{number}. {claim}" for number, claim in claims.items())
        texts = {"question": question, "context": context, "statements": statements}
        verdict = judging.reasoned(verdict=judging.choice(*self.verdicts))
        schema = judging.record(dict.fromkeys(claims, verdict))
        return judging.inquiry(_TASK + self.guidance, texts, schema)

    def _context(self, attempt: Attempt) -> str:
        """Give the retrieved context as one text, from the app's data or else from the case."""
        key = self._context_key
        data = attempt.transcript.data if attempt.transcript else {}
        context = data.get(key, attempt.case.get(key))
        if context is None:
            raise CannotGrade(
                f"there is no context, because neither the app's data nor the case has {key!r}. "
                + suggest(key, data)
            )
        passages = data_in(context)
        if passages == {}:
            return ""
        if isinstance(passages, list):
            return "\n\n".join(map(as_text, passages))
        return as_text(context)

    def _graded(self, claims: list[str], verdicts: list[str], cost: float | None) -> Grade:
        pairs = zip(claims, verdicts, strict=True)
        unsupported = [claim for claim, verdict in pairs if verdict == _UNSUPPORTED]
        details = {"cost": cost, "unsupported": unsupported}
        total = sum(verdict != _NO_CLAIM for verdict in verdicts)
        if not total:
            return Grade(True, 1.0, "it makes no claim", details=details)
        share = 1 - len(unsupported) / total
        reason = f"{total - len(unsupported)} of {counted(total, 'claim')} in the context"
        if unsupported:
            reason += "; not: " + ", ".join(quote(claim, 200) for claim in unsupported)
        passed = round(share, 12) >= self.threshold
        return Grade(passed, share, reason, details=details, metrics={self.metric: share})


class Faithful(_ClaimGrader):
    """Passes when a judge finds that the retrieved context supports every claim in the answer.

    Use it to catch a retrieval app that makes things up. Each sentence counts as one claim. The
    share that is supported is the score, and the metric `faithfulness`. An answer that makes no
    claim, such as a refusal, passes, so grade its correctness too.

    Example:
        {type: faithful, threshold: 0.8}
    """

    metric: ClassVar[str] = "faithfulness"
    verdicts: ClassVar[tuple[str, ...]] = _SUPPORTED, _UNSUPPORTED, _NO_CLAIM
    guidance: ClassVar[str] = " A greeting, a question or a refusal to answer makes no claim."

    def text(self, attempt: Attempt, value: None) -> str:
        return attempt.answer


class ContextRecall(_ClaimGrader, ValueGrader):
    """Passes when a judge finds every claim of the expected answer in the retrieved context.

    Use it to grade a search when you know the right answer but not the ids of the right documents.
    It does not read the variant's answer. Each sentence counts as one claim. The share that is
    found is the score, and the metric `context_recall`.

    Example:
        {type: context_recall, threshold: 0.8}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The right answer, whose claims the judge looks for. By default it is the case's "
            "`expected`."
        ),
        examples=["Returns are free for 30 days."],
    )

    metric: ClassVar[str] = "context_recall"
    verdicts: ClassVar[tuple[str, ...]] = _SUPPORTED, _UNSUPPORTED
    value_hint: ClassVar[str] = "the right answer"

    @property
    def reads_answer(self) -> bool:
        return False

    def convert(self, value: object) -> str:
        text = "\n".join(map(as_text, as_list(value)))
        if not sentences(text):
            raise InputError(f"{quote(value)} has no sentence to look for. Give {self.value_hint}.")
        return text

    def text(self, attempt: Attempt, value: str) -> str:
        return value
