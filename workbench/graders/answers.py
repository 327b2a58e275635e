"""What an answer comes to, once its wrapping is taken off."""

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
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff")
)
_FOLDABLE = regex.compile(r"\P{No}+")  # ² and ½ are not the digits that they would fold into
_MARKUP = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`+)(?=[^\s`])(.{1,500}?)(?<=\S)\1(?!\w)")
_WRAPPED = re.compile(
    r"""```\w*\n(.*)```|"(.*)"|'(.*)'|\$+(.*?)\$+|\\\((.*)\\\)|\\text\{(.*)\}|「(.*)」|#+ (.*)""",
    re.DOTALL,
)
_STATED = re.compile(
    r"^#### *(?=.+\s*\Z)|\banswer(?: is\b:?|:)\s*|答案(?:是|为)?[:：]?",
    re.IGNORECASE | re.MULTILINE,
)
_HASHED = re.compile(r"^#### *(-?\$?\d[\d,.]*) *$", re.MULTILINE)
_BOXED = regex.compile(r"\\boxed(\{((?:[^{}]++|(?1))*+)\})")
_AFTER_BOX = re.compile(r"(?:\$+|\\[)\]])?([^\d\n$]{1,40})")


def normal(text: str, ignore_case: bool) -> str:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
    return text.casefold() if ignore_case else text


def plain(text: str, ignore_case: bool = True) -> str:
    """The text in typewriter signs: straight quotes, plain hyphens and spaces, no ligatures.

    >>> plain("Can’t\\u00a0ﬁx ２")
    "can't fix 2"
    """
    if not text.isascii():
        text = text.translate(_PLAIN_SIGNS)
        text = _FOLDABLE.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
    return normal(text, ignore_case)


def bare(text: str) -> str:
    """Without letter case, markup, quotes around it, extra spaces and a last full stop.

    >>> bare(' **"Paris"**. '), bare("C++")
    ('paris', 'c++')
    """
    text = whole = plain(text).strip()
    for _ in range(4):  # wrappings can nest
        text = _MARKUP.sub(r"\2", text).rstrip(".!。").strip()
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0].strip()
    return " ".join((text or whole).split())


def indentation(text: str) -> tuple[int, ...]:
    r"""How deep each line after the first is, whatever the width of a step. () if none is indented.

    >>> indentation("if a:\n\tb()\nc()"), indentation("```py\nif a:\n  b()\nc()\n```")
    ((1, 0), (1, 0))
    """
    lines = [line.expandtabs(4) for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.lstrip().startswith("```")][1:]
    widths = [len(line) - len(line.lstrip()) for line in lines]
    widths = [width if width > 1 else 0 for width in widths]
    steps = {width: step for step, width in enumerate(sorted({0, *widths}))}
    return tuple(steps[width] for width in widths) if any(widths) else ()


def final_answer(text: str) -> str | None:
    """What a worked solution marks as its result, if it does.

    >>> final_answer("9 * 2 = 18\\n#### 18"), final_answer(r"so $\\boxed{x^{2}}$.")
    ('18', 'x^{2}')
    """
    if box := last_box(text):
        return box[2]
    text = text.replace("**", "")
    marks = list(_STATED.finditer(text))
    return (text[marks[-1].end() :].strip() or None) if marks else None


def last_box(text: str) -> regex.Match[str] | None:
    """Its second group is what the box holds."""
    boxes = list(_BOXED.finditer(text[-5000:]))
    return boxes[-1] if boxes else None


def boxed_answer(text: str) -> str | None:
    r"""The result under a mark that is never part of a sentence: a box, or `####` and a figure.

    A box comes with the words after it, which may hold its unit.

    >>> boxed_answer(r"$\boxed{5}$ mg in 2 doses")
    '5 mg in '
    """
    if box := last_box(text):
        words = _AFTER_BOX.match(box.string, box.end())
        return f"{box[2]}{words[1] if words else ''}"
    marked = _HASHED.findall(text)
    return str(marked[-1]) if marked else None


def accepted(value: object) -> list[str]:
    """The answers that a value accepts: each item of a plain list, or else itself.

    >>> accepted(["colour", 7]), accepted('["a", "b"]'), accepted("[1, 2]")
    (['colour', '7'], ['a', 'b'], ['[1, 2]'])
    """
    items = data_in(value)
    kinds = str if isinstance(value, str) else str | int | float
    if isinstance(items, list) and items and all(isinstance(item, kinds) for item in items):
        return [as_text(item) for item in items if not is_blank(item)] or [as_text(value)]
    return [as_text(value)]
