"""Stored replies. None is ever overwritten, so an old run keeps its own."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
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


class Replies:
    """The store's table of replies."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, cache_key: CacheKey, reply: Reply, app_details: Json | None = None) -> int:
        """Commit a reply, and return its id."""
        values = (*cache_key, time.time(), _as_json(app_details), *_encode(reply))
        return self._database.write(_INSERT, values)

    def newest(self, cache_keys: Collection[CacheKey], since: float = 0) -> dict[CacheKey, Sample]:
        """The newest reply under each of the keys that has one from this time or later."""
        hashes_by_series: dict[str, set[str]] = defaultdict(set)
        for cache_key in cache_keys:
            hashes_by_series[cache_key.series].add(cache_key.request_hash)
        found = {}
        for series, hashes in hashes_by_series.items():
            rows = self._database.read(
                f"SELECT key, sample, max(id), created, app_details, {_NAMES} FROM replies "
                "WHERE key IN (SELECT value FROM json_each(?)) AND series = ? AND created >= ? "
                "GROUP BY key, sample",
                (json.dumps(sorted(hashes)), series, since),  # in the index's order, for speed
            )
            for request_hash, sample, row_id, created, app_details, *columns in rows:
                found[CacheKey(request_hash, series, sample)] = Sample(
                    reply=_decode(_Columns._make(columns)),
                    id=row_id,
                    cached=True,
                    created=created,
                    app_details=app_details and json.loads(app_details),
                )
        return found

    def with_ids(self, ids: Iterable[int]) -> dict[int, Reply]:
        query = f"SELECT id, {_NAMES} FROM replies WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._database.read(query, (json.dumps(list(ids)),))
        return {row_id: _decode(_Columns._make(columns)) for row_id, *columns in rows}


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


def _decode(row: _Columns) -> Reply:
    return Reply(
        text=row.text,
        finish=row.finish,
        tool_calls=tuple(map(_tool_call, json.loads(row.tool_calls))) if row.tool_calls else (),
        model=row.model,
        input_tokens=row.input_tokens,
        cached_tokens=row.cached_tokens,
        output_tokens=row.output_tokens,
        reasoning_tokens=row.reasoning_tokens,
        latency_ms=row.latency_ms,
        cost=row.cost,
        batched=bool(row.batched),
        raw=row.raw and json.loads(row.raw),
        reasoning=row.reasoning,
        cost_is_billed=bool(row.cost_is_billed),
    )


def _tool_call(data: Any) -> ToolCall:
    if isinstance(data, list):
        data = earlier.tool_call(data)
    return decode_call(data)


def _as_json(value: object) -> str | None:
    return json.dumps(value, default=str) if value else None
