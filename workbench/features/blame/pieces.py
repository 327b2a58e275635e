"""Splits a prompt's text into the pieces that a person would say they added, removed or changed."""

import re
from collections import Counter
from typing import NamedTuple

_LINE = re.compile(r"(\s*)([^\n]*[^\s])|(\s+)\Z")
_LABEL = re.compile(r"(\w[\w ]{0,20})[:：]")
_SENTENCE_END = re.compile(
    r"""
    \{\{.*?\}\} | \{%.*?%\} | ^\d+[.)] | \b(?:e\.g|i\.e|vs|Mrs?|Dr)\.     # these end nothing
    | (?P<end> [.!?] ["'”’)\]]* (?=\s) | [。！？；]+ [”’」』）]* )
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"\A\d+[.)、]\s*")


class Piece(NamedTuple):
    lead: str  # the space before it
    body: str

    @property
    def key(self) -> str:
        """What makes it the same piece, wherever it stands in a numbered list."""
        return _LIST_NUMBER.sub("", self.body)


def pieces(text: str, labels: set[str]) -> list[Piece]:
    """Sentences, lines, and examples made of lines with `labels`. Joined, they are the text.

    >>> [p.body for p in pieces("Be kind. 简短。好\\nQ: a. b\\nA: c", {"Q", "A"})]
    ['Be kind.', '简短。', '好', 'Q: a. b\\nA: c']
    """
    blocks: list[tuple[Piece, set[str]]] = []
    for lead, line, tail in _LINE.findall(text):
        label = _label(line) if _label(line) in labels else None
        if (
            label
            and blocks
            and blocks[-1][1]
            and label not in blocks[-1][1]
            and lead.count("\n") == 1
        ):
            piece, used = blocks.pop()
            blocks.append((Piece(piece.lead, piece.body + lead + line), used | {label}))
        else:
            blocks.append((Piece(lead or tail, line), {label} if label else set()))
    return [p for block, used in blocks for p in ([block] if len(used) > 1 else _sentences(block))]


def repeated_labels(*texts: str) -> set[str]:
    """Labels such as `Q:` that start more than one line of a text, as in few-shot examples."""
    counts = (Counter(_label(line.strip()) for line in text.split("\n")) for text in texts)
    return {label for count in counts for label, times in count.items() if label and times > 1}


def _label(line: str) -> str | None:
    return found[1] if (found := _LABEL.match(line)) else None


def _sentences(line: Piece) -> list[Piece]:
    ends = [found.end() for found in _SENTENCE_END.finditer(line.body) if found["end"]]
    parts = [line.body[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    rest = [
        Piece(part[: len(part) - len(part.lstrip())], part.lstrip()) for part in parts[1:] if part
    ]
    return [Piece(line.lead, parts[0]), *rest]
