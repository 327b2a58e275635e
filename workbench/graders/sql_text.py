"""Reading SQL as text: the query in an answer, and the clause that sorts its rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
# A comment, a string, a quoted name, a word, or any other sign.
_TOKEN = re.compile(rf"""{_COMMENT}|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\w$]+|\S""", re.DOTALL)
_FIRST_WORDS = (
    r"(?:select\b|values\s*\(|with\s+(?:recursive\s+)?[^\s(]+\s*(?:\([^()]*\)\s*|\s)as\b"
    r"|(?:insert|replace)\s+(?:into|or)\b|update\s+\S+\s+set\b|delete\s+from\b"
    r"|(?:create|drop|alter)\s+(?:table|view|index|trigger|temp\w*|unique|virtual)\b"
    r"|(?:attach|detach|pragma|vacuum|begin|commit)\b)"
)
_FLAGS = re.IGNORECASE | re.DOTALL
_STATEMENT = re.compile(rf"(?:\s|{_COMMENT})*+{_FIRST_WORDS}", _FLAGS)
_LANGUAGE = r"(?:\w*sql\w*\b|[\w-]*[ \t]*\r?\n)"
_FENCED = re.compile(rf"(?:```|~~~)[ \t]*(?:(?!select){_LANGUAGE})?(.*?)(?:```|~~~|\Z)", _FLAGS)
_MARKED = re.compile(rf"`({_FIRST_WORDS}[^`]*)`|<(?:sql|query|answer)>(.*?)</", _FLAGS)
_LEAD_IN = re.compile(r"\A\s*Select [^\n'\"]*:[ \r]*\n")  # a sentence that starts as a query does
_AFTER_PROSE = re.compile(rf"(?:^|:)[ \t]*(?={_FIRST_WORDS})", _FLAGS | re.MULTILINE)
# After an empty line, a line that starts with a capital and ends as a sentence, not in a comment.
_PROSE_AFTER = re.compile(r"\n[ \t\r]*\n(?!.*--)[*#]*[A-Z][a-z].*[.:!][* \r]*$", re.MULTILINE)


def query_in(text: str) -> str:
    """Give the SQL in a text: its last block of code, or else what stands between the prose.

    >>> query_in("Try this: SELECT 1; It gives one.")
    'SELECT 1'
    """
    blocks = [block for block in _FENCED.findall(text) if block.strip()]
    if blocks:
        statements = [block for block in blocks if _STATEMENT.match(block)]
        return _without_ending((statements or blocks)[-1])
    text = _LEAD_IN.sub("", text)
    if not _STATEMENT.match(text):
        if marked := list(_MARKED.finditer(text)):
            return _without_ending(marked[-1][1] or marked[-1][2])
        if start := _AFTER_PROSE.search(text):
            text = text[start.end() :]
    return _without_ending(_PROSE_AFTER.split(text)[0])


def _without_ending(sql: str) -> str:
    """Cut a statement at its semicolon. If another follows, both stay, for SQLite to refuse."""
    ends = [token for token in _TOKEN.finditer(sql) if token[0] == ";"]
    if not ends or any(_STATEMENT.match(sql, end.end()) for end in ends):
        return sql.strip()
    return sql[: ends[0].start()].strip()


class Sorting(NamedTuple):
    """A query that sorts its rows, split at the end of its ORDER BY clause."""

    head: str
    limit: str  # the LIMIT clause, if there is one
    skips_rows: bool  # whether that has an offset

    def with_ties_broken(self, columns: int, direction: str) -> str:
        """Give the query with rows that tie sorted by all their columns, ASC or DESC."""
        terms = [f"{column} COLLATE BINARY {direction}" for column in range(1, columns + 1)]
        return f"{self.head}, {', '.join(terms)} {self.limit}"


def sorting_of(query: str) -> Sorting | None:
    """Find the query's own ORDER BY. One in a subquery, a window or a comment is not that."""
    tokens = list(_outer_tokens(query))
    words = [token[0].lower() for token in tokens]
    if "order" not in words:  # a reserved word, so no bare name is spelled so
        return None
    end = words.index("limit") if "limit" in words else len(words)
    cut = tokens[end - 1].end()
    skips_rows = "offset" in words[end:] or "," in words[end:]
    return Sorting(query[:cut], query[cut:], skips_rows)


def _outer_tokens(query: str) -> Iterator[re.Match[str]]:
    """Yield the tokens that are in no brackets and no comment, and each outer closing bracket."""
    depth = 0
    for token in _TOKEN.finditer(query):
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
        if depth == 0 and not token[0].startswith(("--", "/*")):
            yield token
