"""Stored replies. None is ever overwritten, so an old run keeps its own."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from workbench.core.messages import ToolCall
from workbench.core.model import Reply
from workbench.store.database import Database

_REPLY = (
    "text, finish, tool_calls, model, input_tokens, cached_tokens, output_tokens, "
    "reasoning_tokens, latency_ms, cost, batched, raw, reasoning, cost_is_billed"
)


class Slot(NamedTuple):
    """One sample of one request. A series keeps samples that serve one purpose together."""

    key: str
    series: str = ""
    sample: int = 0


class Sample(NamedTuple):
    """A reply and its row in the store. `cached` is false if this run paid for it."""

    reply: Reply
    id: int | None = None
    cached: bool = False
    created: float | None = None  # of a cached one


class Replies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, slot: Slot, reply: Reply) -> int:
        """Commit a reply, and return its id."""
        calls = [call.as_json() for call in reply.tool_calls]
        return self._database.write(
            f"INSERT INTO replies (key, series, sample, created, {_REPLY}) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *slot,
                time.time(),
                reply.text,
                reply.finish,
                json.dumps(calls, default=str) if calls else None,
                reply.model,
                reply.input_tokens,
                reply.cached_tokens,
                reply.output_tokens,
                reply.reasoning_tokens,
                reply.latency_ms,
                reply.cost,
                reply.batched,
                reply.raw and json.dumps(reply.raw, default=str),
                reply.reasoning,
                reply.cost_is_billed,
            ),
        )

    def newest(self, slots: Collection[Slot], since: float = 0) -> dict[Slot, Sample]:
        """The newest reply in each of the slots that has one from this time or later."""
        keys: dict[str, set[str]] = defaultdict(set)
        for slot in slots:
            keys[slot.series].add(slot.key)
        found = {}
        for series, wanted in keys.items():
            for key, sample, row_id, created, *fields in self._database.read(
                f"SELECT key, sample, max(id), created, {_REPLY} FROM replies "
                "WHERE key IN (SELECT value FROM json_each(?)) AND series = ? AND created >= ? "
                "GROUP BY key, sample",
                (json.dumps(sorted(wanted)), series, since),  # in the index's order, for speed
            ):
                found[Slot(key, series, sample)] = Sample(_reply(*fields), row_id, True, created)
        return found

    def with_ids(self, costs: Mapping[int, float | None]) -> dict[int, Reply]:
        """The replies with these ids, each at the cost given for it."""
        query = f"SELECT id, {_REPLY} FROM replies WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._database.read(query, (json.dumps(list(costs)),))
        return {row[0]: _reply(*row[1:-5], costs[row[0]], *row[-4:]) for row in rows}


def _reply(text: str, finish: Any, tool_calls: str | None, *rest: Any) -> Reply:
    calls = tuple(map(ToolCall.from_json, json.loads(tool_calls))) if tool_calls else ()
    *usage, batched, raw, reasoning, cost_is_billed = rest
    facts: Any = (*usage, bool(batched), raw and json.loads(raw), reasoning, bool(cost_is_billed))
    return Reply(text, finish, calls, *facts)
