"""Notices an app whose prompt is new on every run, so that its calls can never be replayed."""

import re
import time
from contextlib import suppress

from workbench.backends.app import AppRequest
from workbench.core.captured import Traffic
from workbench.core.errors import StoreError
from workbench.core.reply import Reply, Sample
from workbench.store import CacheKey, Replies
from workbench.util.holdout_redaction import is_redacting
from workbench.util.values import digest, quote

_SERIES = "first prompt"
_CASES_KEPT = 16  # of each app: enough that two runs share some, in whatever order they end
# A long word with a digit in it, as a time, an id or a random number is.
_VOLATILE = re.compile(r"(?<![\w:.+-])(?=[\w:.+-]*\d)[\w:.+-]{6,}", re.ASCII)
_CLOCK = re.compile(r"\d\d:(?P<minute>\d\d):(?P<second>\d\d)[\d.]*|(?P<epoch>\d{10})[\d.]*")
_ZONE_STEP = 900  # seconds; every time zone is a multiple of it


class ChangingPrompts:
    """Compares the first prompt that an app sends for a case with what it sent the time before."""

    def __init__(self, replies: Replies) -> None:
        self._replies = replies
        self._notes: dict[str, str] = {}  # by the app's name
        self._seen: dict[object, str] = {}  # a hash of each first prompt in this job
        self._compared: dict[str, int] = {}  # how many of each app's cases, with an earlier run's

    @property
    def notes(self) -> list[str]:
        return list(self._notes.values())

    def look_at(self, request: AppRequest, answer: Sample) -> None:
        name = request.app.label
        traffic = Traffic.from_data((answer.app_details or {}).get("traffic"))
        if name in self._notes or not traffic.prompts or is_redacting():
            return
        first = traffic.prompts[0]
        text = "\n".join([*first.instructions, *first.user])
        key = digest([name, request.code, request.inputs["arguments"], request.texts()])
        # Two loads of an app, such as a commit's and today's, may read different prompt files.
        earlier_hash = self._seen.setdefault((key, request.app.app.token), digest(text))
        example = _time_of_day_in(text, request, answer.reply) or self._new_since(name, key, text)
        if example or earlier_hash != digest(text):
            holds = f" For example, it contains {quote(example)}." if example else ""
            self._notes[name] = (
                f"The prompt that {name} sends differs on every run, so its model calls cannot be "
                f"replayed, and each run pays for them again.{holds} Pass a timestamp or a random "
                "value in from `config` or from the case."
            )

    def _new_since(self, name: str, key: str, text: str) -> str:
        """A time or an id in the prompt, if only such values differ from the last run's."""
        self._compared[name] = self._compared.get(name, 0) + 1
        if self._compared[name] > _CASES_KEPT:
            return ""
        cache_key = CacheKey(key, _SERIES)
        earlier = self._replies.newest([cache_key]).get(cache_key)
        earlier_text = earlier.reply.text if earlier else ""
        if earlier_text == text:
            return ""
        with suppress(StoreError):  # which storing the answer will report
            self._replies.add(cache_key, Reply(text))
        if _VOLATILE.sub("", earlier_text) != _VOLATILE.sub("", text):
            return ""
        values = zip(_VOLATILE.findall(earlier_text), _VOLATILE.findall(text), strict=False)
        return next((new for old, new in values if old != new), "")


def _time_of_day_in(text: str, request: AppRequest, reply: Reply) -> str:
    """A time in the prompt that is the time of the call, in any zone, and is not the case's."""
    now = time.time()
    leeway = (reply.latency_ms or 0) / 1000 + 2
    for match in _CLOCK.finditer(text):
        if match["epoch"]:
            age = abs(now - int(match["epoch"]))
        else:
            age = (now - int(match["minute"]) * 60 - int(match["second"])) % _ZONE_STEP
        is_today = bool(match["epoch"]) or time.strftime("%Y") in text
        if age <= leeway and is_today and match[0] not in str(request.inputs["arguments"]):
            return match[0]
    return ""
