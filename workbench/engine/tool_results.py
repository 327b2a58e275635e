"""What tools' code gave, so that a stored conversation can be shown without running it again."""

from workbench.core.errors import Cancelled
from workbench.core.messages import Message, ToolCall
from workbench.core.reply import Reply
from workbench.engine.job import Job
from workbench.store import CacheKey, Replies
from workbench.util.values import digest

_SERIES = "tool"


class ToolResults:
    """Tools' results in the store.

    Each is kept as a reply, under a `key` that says which call of which conversation it was.
    """

    def __init__(self, job: Job) -> None:
        self._replies = Replies(job.database)
        self._used = job.caller.used

    def keep(self, key: object, result: Message) -> None:
        cache_key = _cache_key(key)
        reply = Reply(result.content, raw={"failed": result.failed})
        known = self._replies.newest([cache_key]).get(cache_key)
        if known and (known.reply.text, known.reply.raw) == (reply.text, reply.raw):
            self._used.add(known.id or 0)
        else:
            self._used.add(self._replies.add(cache_key, reply))

    def recall(self, key: object, call: ToolCall) -> Message:
        """Raises Cancelled if it has not been kept, which leaves the cell pending."""
        if (known := self._replies.newest([_cache_key(key)]).get(_cache_key(key))) is None:
            raise Cancelled
        return Message("tool", known.reply.text, answers=call, failed=known.reply.raw["failed"])


def _cache_key(key: object) -> CacheKey:
    return CacheKey(digest(key), _SERIES)
