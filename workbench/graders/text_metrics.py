"""BLEU, chrF and ROUGE-L from 0 to 1, by sacrebleu and rouge-score."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import regex

from workbench.graders.answers import UNSPACED

CORPUS_METRICS = ("bleu", "chrf")  # whose figure for many answers comes from their summed counts
TEXT_METRICS = {"bleu": "BLEU", "chrf": "chrF", "rouge_l": "ROUGE-L"}  # with their usual spellings
COUNTS = "ngram_counts"  # the key of a grade's details that has the counts, by the metric's name

# sacrebleu wants whole lengths, and uses only their ratio. A mean over repeats may be a fraction.
_LENGTH_SCALE = 10**12
# A character of a script without spaces, or one of its punctuation marks.
_UNSPACED_SIGN = regex.compile(rf"[{UNSPACED}\u3001-\u303f\uff01-\uff65]")
_WORD = regex.compile(
    rf"[{UNSPACED}]|[[\p{{L}}\p{{Nd}}]--[{UNSPACED}]][[\p{{L}}\p{{Nd}}\p{{M}}]--[{UNSPACED}]]*",
    regex.V1,
)
_NON_ASCII_LETTER = regex.compile(r"[\p{L}--\p{ASCII}]", regex.V1)


class TextScore(NamedTuple):
    """One answer's score and, for a corpus metric, the counts that it comes from."""

    score: float
    counts: list[int] | None = None


class _BleuCounts(NamedTuple):
    """BLEU's sufficient statistics, which are stored as one flat list in this order."""

    length: float
    reference_length: float
    matches: list[float]  # of 1- to 4-grams
    totals: list[float]
    non_ascii: float  # the answers whose references have letters outside ASCII

    @classmethod
    def of(cls, flat: Sequence[float]) -> "_BleuCounts":
        return cls(flat[0], flat[1], list(flat[2:6]), totals=list(flat[6:10]), non_ascii=flat[10])


def text_score(metric: str, answer: str, references: list[str]) -> TextScore:
    """Score one answer against all of its references."""
    if metric == "rouge_l":
        return TextScore(float(_rouge().score_multi(references, answer)["rougeL"].fmeasure))
    if metric == "chrf":
        # sacrebleu has no public way to chrF's counts.
        [counts] = _chrf()._extract_corpus_statistics([answer], [[text] for text in references])  # noqa: SLF001
        return TextScore(corpus_score(metric, counts), counts)
    result = _bleu().sentence_score(_spaced(answer), [_spaced(text) for text in references])
    non_ascii = int(any(map(_NON_ASCII_LETTER.search, references)))
    counts = [result.sys_len, result.ref_len, *result.counts, *result.totals, non_ascii]
    return TextScore(_share(result.score), counts)


def corpus_score(metric: str, counts: Sequence[float]) -> float:
    """Give BLEU or chrF from the sum of some answers' counts."""
    if metric == "chrf":
        return _share(_chrf()._compute_score_from_stats(counts).score)  # noqa: SLF001
    summed = _BleuCounts.of(counts)
    result = _bleu().compute_bleu(
        correct=summed.matches,
        total=summed.totals,
        sys_len=round(summed.length * _LENGTH_SCALE),
        ref_len=round(summed.reference_length * _LENGTH_SCALE),
        smooth_method="exp",
        effective_order=summed.non_ascii > 0,  # which matters only if no answer has four words
    )
    return _share(result.score)


def _share(percent: float) -> float:
    return min(round(percent / 100, 14), 1.0)


def _spaced(text: str) -> str:
    """Make a word of each character of Chinese, Japanese and the like."""
    return _UNSPACED_SIGN.sub(r" \g<0> ", text)


class _AnyScriptTokenizer:
    """Splits words as rouge-score does, but keeps the letters outside ASCII that it drops."""

    def tokenize(self, text: str) -> list[str]:
        words: list[str] = _WORD.findall(text.lower())
        return words or [sign for sign in text if not sign.isascii()]


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(effective_order=True)  # as `sentence_bleu` has it


@cache
def _chrf() -> Any:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF()


@cache
def _rouge() -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(["rougeL"], tokenizer=_AnyScriptTokenizer())
