"""Splits a prompt's text into the pieces that a person would say they added, removed or changed."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

# A line with the space before it, or else the space at the end of the text.
_LINE = re.compile(r"(\s*)([^\n]*[^\s])|(\s+)\Z")
_LABEL = re.compile(r"(\w[\w ]{0,20})[:：]")  # such as "Q:", at the start of a line
_SENTENCE_END = re.compile(
    r"""
    \{\{.*?\}\} | \{%.*?%\} | ^\d+[.)] | \b(?:e\.g|i\.e|vs|Mrs?|Dr)\.     # these end nothing
    | (?P<end> [.!?] ["'”’)\]]* (?=\s) | [。！？；]+ [”’」』）]* )
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"\A\d+[.)、]\s*")


class Piece(NamedTuple):
    """A sentence, a line or an example of a prompt."""

    lead: str  # the space before it
    body: str

    @property
    def key(self) -> str:
        """What makes it the same piece, wherever it stands in a numbered list."""
        return _LIST_NUMBER.sub("", self.body)


class _LineGroup(NamedTuple):
    """One line, or adjacent lines with different labels, which make an example."""

    piece: Piece
    labels: set[str]


def pieces(text: str, labels: set[str]) -> list[Piece]:
    """Split a text into sentences, lines, and examples made of lines with `labels`.

    Joined, the pieces are the text.

    >>> [p.body for p in pieces("Be kind. 简短。好\\nQ: a. b\\nA: c", {"Q", "A"})]
    ['Be kind.', '简短。', '好', 'Q: a. b\\nA: c']
    """
    all_pieces = []
    for group in _line_groups(text, labels):
        if len(group.labels) > 1:
            all_pieces.append(group.piece)
        else:
            all_pieces += _sentences(group.piece)
    return all_pieces


def repeated_labels(*texts: str) -> set[str]:
    """Find labels such as `Q:` that start more than one line of a text, as in few-shot examples."""
    repeated = set()
    for text in texts:
        counts = Counter(_label_of(line.strip()) for line in text.split("\n"))
        repeated |= {label for label, times in counts.items() if label and times > 1}
    return repeated


def _line_groups(text: str, labels: set[str]) -> list[_LineGroup]:
    groups: list[_LineGroup] = []
    for lead, line, final_space in _LINE.findall(text):
        label = _label_of(line)
        if label is None or label not in labels:
            groups.append(_LineGroup(Piece(lead or final_space, line), set()))
        elif groups and _continues(groups[-1], lead, label):
            group = groups.pop()
            longer = Piece(group.piece.lead, group.piece.body + lead + line)
            groups.append(_LineGroup(longer, group.labels | {label}))
        else:
            groups.append(_LineGroup(Piece(lead, line), {label}))
    return groups


def _continues(group: _LineGroup, lead: str, label: str) -> bool:
    """Tell whether a labelled line comes right below an example that lacks its label."""
    return bool(group.labels) and label not in group.labels and lead.count("\n") == 1


def _label_of(line: str) -> str | None:
    match = _LABEL.match(line)
    return match[1] if match else None


def _sentences(line: Piece) -> list[Piece]:
    ends = [match.end() for match in _SENTENCE_END.finditer(line.body) if match["end"]]
    bounds = [0, *ends, len(line.body)]
    first, *rest = [line.body[start:end] for start, end in pairwise(bounds)]
    sentences = [Piece(line.lead, first)]
    for part in rest:
        if part:
            body = part.lstrip()
            sentences.append(Piece(part.removesuffix(body), body))
    return sentences
