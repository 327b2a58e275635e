"""What tools' code gave, so that a stored conversation can be shown without running it again."""

from workbench.core.errors import Halted
from workbench.core.messages import Message, ToolCall
from workbench.core.model import Reply
from workbench.core.values import digest
from workbench.engine.job import Job
from workbench.store import Replies, Slot

_SERIES = "tool"


class ToolResults:
    """Each is kept as a reply, under a `key` that says which call of which conversation it was."""

    def __init__(self, job: Job) -> None:
        self._replies, self._used = Replies(job.database), job.caller.used

    def keep(self, key: object, result: Message) -> None:
        slot, reply = _slot(key), Reply(result.content, raw={"failed": result.failed})
        known = self._replies.newest([slot]).get(slot)
        if known and (known.reply.text, known.reply.raw) == (reply.text, reply.raw):
            self._used.add(known.id or 0)
        else:
            self._used.add(self._replies.add(slot, reply))

    def recall(self, key: object, call: ToolCall) -> Message:
        """Raises Halted if it has not been kept, which leaves the cell pending."""
        if (known := self._replies.newest([_slot(key)]).get(_slot(key))) is None:
            raise Halted
        result = Message("tool", known.reply.text)
        return result.carrying(answers=call, failed=known.reply.raw["failed"])


def _slot(key: object) -> Slot:
    return Slot(digest(key), _SERIES)
