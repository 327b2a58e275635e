"""Normalising the text of an answer, and finding the final result in a worked solution."""

import re
import unicodedata

import regex

from workbench.util.values import as_text, data_in, is_blank

# These scripts are written without spaces, so a word may start or end at any character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("‘’‚‛′ʼ´", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff")  # invisible signs are removed
)
# Searching for them takes a tenth of the time that translating a whole text does.
_FANCY_SIGN = re.compile(f"[{''.join(map(chr, _PLAIN_SIGNS))}]")
_FOLDABLE = regex.compile(r"\P{No}+")  # ² and ½ are not the digits that they would fold into
# Markdown's emphasis or inline code. Group 2 is the text inside.
_MARKUP = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`+)(?=[^\s`])(.{1,500}?)(?<=\S)\1(?!\w)")
# A whole text in a code fence, in quotes, in LaTeX's delimiters or as a heading.
_WRAPPED = re.compile(
    r"""```\w*\n(.*)```|"(.*)"|'(.*)'|\$+(.*?)\$+|\\\((.*)\\\)|\\text\{(.*)\}|「(.*)」|#+ (.*)""",
    re.DOTALL,
)
# What leads into a result: `####` on the last line, "answer is", "answer:" or the same in Chinese.
_RESULT_LEAD = re.compile(
    r"^#### *(?=.+\s*\Z)|\banswer(?: is\b:?|:)\s*|答案(?:是|为)?[:：]?",
    re.IGNORECASE | re.MULTILINE,
)
# A line such as `#### 18`.
_RESULT_AFTER_HASHES = re.compile(r"^#### *(-?\$?\d[\d,.]*) *$", re.MULTILINE)
# LaTeX's \boxed{...}, with its braces balanced. Group 2 is what the box holds.
_BOXED = regex.compile(r"\\boxed(\{((?:[^{}]++|(?1))*+)\})")
# The words after a box, up to the next figure.
_AFTER_BOX = re.compile(r"(?:\$+|\\[)\]])?([^\d\n$]{1,40})")


def normal(text: str, ignore_case: bool) -> str:
    """Give the text in Unicode's composed form, with Unix line breaks."""
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
    return text.casefold() if ignore_case else text


def plain(text: str, ignore_case: bool = True) -> str:
    """Give the text in typewriter signs: straight quotes, plain hyphens and spaces, no ligatures.

    >>> plain("Can’t\\u00a0ﬁx ２")
    "can't fix 2"
    """
    if not text.isascii():
        text = _FANCY_SIGN.sub(lambda sign: sign[0].translate(_PLAIN_SIGNS), text)
        if not unicodedata.is_normalized("NFKC", text):
            text = _FOLDABLE.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
    return normal(text, ignore_case)


def bare(text: str) -> str:
    """Strip a text of letter case, markup, quotes around it, extra spaces and a last full stop.

    >>> bare(' **"Paris"**. '), bare("C++")
    ('paris', 'c++')
    """
    whole = plain(text).strip()
    text = whole
    for _ in range(4):  # wrappings can nest
        text = _MARKUP.sub(r"\2", text).rstrip(".!。").strip()
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0].strip()
    return " ".join((text or whole).split())


def indentation(text: str) -> tuple[int, ...]:
    r"""Give the depth of each line after the first, whatever the width of a step.

    The result is empty if no line is indented. A single space does not count as indentation.

    >>> indentation("if a:\n\tb()\nc()"), indentation("```py\nif a:\n  b()\nc()\n```")
    ((1, 0), (1, 0))
    """
    lines = [line.expandtabs(4) for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.lstrip().startswith("```")][1:]
    widths = [_indent_width(line) for line in lines]
    if not any(widths):
        return ()
    depths = {width: depth for depth, width in enumerate(sorted({0, *widths}))}
    return tuple(depths[width] for width in widths)


def _indent_width(line: str) -> int:
    width = len(line) - len(line.lstrip())
    return width if width > 1 else 0


def final_answer(text: str) -> str | None:
    """Give what a worked solution states as its result, or None if it states none.

    >>> final_answer("9 * 2 = 18\\n#### 18"), final_answer(r"so $\\boxed{x^{2}}$.")
    ('18', 'x^{2}')
    """
    if box := last_box(text):
        return box[2]
    text = text.replace("**", "")
    leads = list(_RESULT_LEAD.finditer(text))
    if not leads:
        return None
    return text[leads[-1].end() :].strip() or None


def last_box(text: str) -> regex.Match[str] | None:
    """Find the last LaTeX box near the end of a text. Group 2 is what the box holds."""
    boxes = list(_BOXED.finditer(text[-5000:]))
    return boxes[-1] if boxes else None


def boxed_answer(text: str) -> str | None:
    r"""Give the result that is in a box, or is a figure after `####`.

    Unlike "the answer is", these are never part of a sentence. A box comes with the words after
    it, which may hold its unit.

    >>> boxed_answer(r"$\boxed{5}$ mg in 2 doses")
    '5 mg in '
    """
    if box := last_box(text):
        words_after = _AFTER_BOX.match(box.string, box.end())
        if words_after:
            return box[2] + words_after[1]
        return box[2]
    figures = _RESULT_AFTER_HASHES.findall(text)
    if not figures:
        return None
    return str(figures[-1])


def accepted(value: object) -> list[str]:
    """List the answers that a value accepts: each item of a plain list, or else the value itself.

    >>> accepted(["colour", 7]), accepted('["a", "b"]'), accepted("[1, 2]")
    (['colour', '7'], ['a', 'b'], ['[1, 2]'])
    """
    items = data_in(value)
    # In a text, only a list of strings holds alternatives: "[1, 2]" is one answer.
    item_type = str if isinstance(value, str) else str | int | float
    if isinstance(items, list) and all(isinstance(item, item_type) for item in items):
        alternatives = [as_text(item) for item in items if not is_blank(item)]
        if alternatives:
            return alternatives
    return [as_text(value)]
