"""Stored replies. None is ever overwritten, so an old run keeps its own."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from workbench.core.messages import ToolCall
from workbench.core.reply import Reply, Sample
from workbench.store.codecs import earlier
from workbench.store.codecs.messages import decode_call, encode_call
from workbench.store.database import Database
from workbench.util.values import Json


class CacheKey(NamedTuple):
    """Where one sample of one request is stored.

    A series keeps together the samples that serve one purpose, such as confirming a regression.
    A request's first samples have none.
    """

    request_hash: str
    series: str = ""
    sample: int = 0


class _Columns(NamedTuple):
    """A reply, as the table's columns hold it."""

    text: str
    finish: Any
    tool_calls: str | None
    model: str | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    latency_ms: float | None
    cost: float | None
    batched: bool
    raw: str | None
    reasoning: str
    cost_is_billed: bool


_NAMES = ", ".join(_Columns._fields)
_INSERT = (
    f"INSERT INTO replies (key, series, sample, created, app_details, {_NAMES}) "
    f"VALUES (?, ?, ?, ?, ?{', ?' * len(_Columns._fields)})"
)
# With no time to compare, the index alone gives the ids. The table is then read in its own order.
_NEWEST = f"""
    SELECT key, sample, id, created, app_details, {_NAMES} FROM replies WHERE id IN (
        SELECT max(id) FROM replies
        WHERE key IN (SELECT value FROM json_each(?1)) AND series = ?2 AND (?3 = 0 OR created >= ?3)
        GROUP BY key, sample
    )
"""


class Replies:
    """The store's table of replies."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, cache_key: CacheKey, reply: Reply, app_details: Json | None = None) -> int:
        """Commit a reply, and return its id."""
        values = (*cache_key, time.time(), _as_json(app_details), *_encode(reply))
        return self._database.write(_INSERT, values)

    def newest(
        self, cache_keys: Collection[CacheKey], since: float = 0
    ) -> dict[tuple[str, str, int], Sample]:
        """The newest reply under each of the keys that has one from this time or later."""
        hashes_by_series: dict[str, list[str]] = defaultdict(list)
        for cache_key in cache_keys:
            hashes_by_series[cache_key.series].append(cache_key.request_hash)
        found = {}
        for series, hashes in hashes_by_series.items():
            hashes.sort()  # into the index's order, for speed
            for row in self._database.read(_NEWEST, (json.dumps(hashes), series, since)):
                request_hash, sample, row_id, created, app_details = row[:5]
                found[request_hash, series, sample] = Sample(
                    _decode(row[5:]),
                    row_id,
                    True,
                    created,
                    app_details and json.loads(app_details),
                )
        return found

    def with_ids(self, ids: Iterable[int]) -> dict[int, Reply]:
        query = f"SELECT id, {_NAMES} FROM replies WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._database.read(query, (json.dumps(list(ids)),))
        return {row_id: _decode(columns) for row_id, *columns in rows}


def _encode(reply: Reply) -> _Columns:
    return _Columns(
        text=reply.text,
        finish=reply.finish,
        tool_calls=_as_json([encode_call(call) for call in reply.tool_calls]),
        model=reply.model,
        input_tokens=reply.input_tokens,
        cached_tokens=reply.cached_tokens,
        output_tokens=reply.output_tokens,
        reasoning_tokens=reply.reasoning_tokens,
        latency_ms=reply.latency_ms,
        cost=reply.cost,
        batched=reply.batched,
        raw=_as_json(reply.raw),
        reasoning=reply.reasoning,
        cost_is_billed=reply.cost_is_billed,
    )


def _decode(columns: Sequence[Any]) -> Reply:
    """Make a reply from `_Columns`. They go by position, since names would double the time."""
    (
        text, finish, tool_calls, model, input_tokens, cached_tokens, output_tokens,
        reasoning_tokens, latency_ms, cost, batched, raw, reasoning, cost_is_billed,
    ) = columns  # fmt: skip
    calls = tuple(map(_tool_call, json.loads(tool_calls))) if tool_calls else ()
    return Reply(
        text, _shared(finish), calls, _shared(model), input_tokens, cached_tokens, output_tokens,
        reasoning_tokens, latency_ms, cost, bool(batched), raw and json.loads(raw), reasoning,
        bool(cost_is_billed),
    )  # fmt: skip


@lru_cache(maxsize=64)
def _shared(name: Any) -> Any:
    """Give one copy of a name that most replies have, to save memory."""
    return name


def _tool_call(data: Any) -> ToolCall:
    if isinstance(data, list):
        data = earlier.tool_call(data)
    return decode_call(data)


def _as_json(value: object) -> str | None:
    return json.dumps(value, default=str) if value else None
