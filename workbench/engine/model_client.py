"""Calls to one model: each is paced, charged to the cap, and continued if the service pauses it."""

from dataclasses import replace
from functools import partial

from workbench.backends.errors import CallError, Paused
from workbench.backends.scrubbing import scrubbed
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.prices import tokens_in
from workbench.core.reply import Reply, Sample, totalled
from workbench.engine.client import Client, JobControls
from workbench.providers.base import Provider, token_limit

MOST_PAUSES = 10  # of one turn, by a service that runs its own tools
_FIRST_OUTPUT = 256  # tokens that a reply is expected to take, until one has come


class ModelClient(Client[Request]):
    """Makes a job's calls to one model."""

    def __init__(self, provider: Provider, controls: JobControls) -> None:
        super().__init__(provider, controls)
        self.provider = provider
        self._unseen_tokens: float = _FIRST_OUTPUT  # what the last call took beyond its prompt

    async def call(self, request: Request, judging: bool) -> Reply:
        """A usable reply. Raises CallError once the retries are spent, or Cancelled."""
        async with self._under_way(request):
            reply = await self._whole_turn(request, judging)
        return scrubbed(reply, request.texts, self._secrets)

    async def _whole_turn(self, request: Request, judging: bool) -> Reply:
        """A turn that the service pauses is sent back, in a call of its own, until it ends."""
        parts: list[Reply] = []
        while len(parts) <= MOST_PAUSES:
            asked = _continued(request, parts) if parts else request
            try:
                last = await self.retrying(partial(self._try, asked, judging, []))
            except Paused as pause:
                parts.append(pause.paid)
            else:
                return _joined(parts, last) if parts else last
        raise CallError(f"the service paused this turn more than {MOST_PAUSES} times")

    async def _try(self, request: Request, judging: bool, refused_at: list[int]) -> Reply:
        async def complete() -> Sample:
            return Sample(await self.in_time(self.provider.complete(request)))

        limit = token_limit(self.provider.sent_params(request.params))
        attempt = partial(self._timed, complete, refused_at, limit)
        async with self._spending.room_for(self.provider, request):
            is_paced = self.rate_limiter.is_set
            prompt_tokens = request.tokens() if is_paced else 0
            expected = prompt_tokens + self._unseen_tokens
            await self._wait_for_rate(expected)
            sample = await self._spending.pay_for(attempt, self.provider, request, judging=judging)
        reply = sample.reply
        if is_paced:
            used = reply.input_tokens or prompt_tokens
            used += reply.output_tokens or tokens_in([reply.text])
            self.rate_limiter.correct(expected, used)
            self._unseen_tokens = max(used - prompt_tokens, 0)
        return reply


def _continued(request: Request, paused: list[Reply]) -> Request:
    """The request, with the parts of its paused turn at the end."""
    so_far = Message("assistant", "", raw=[block for part in paused for block in part.raw])
    shared = len(request.messages) - 1 if request.shared is None else request.shared
    return replace(request, messages=(*request.messages, so_far), shared=shared)


def _joined(paused: list[Reply], last: Reply) -> Reply:
    """One reply for a turn that came in parts. What the earlier ones said is not its answer."""
    parts = [*paused, last]
    earlier = [text for part in paused for text in (part.reasoning, part.text)]
    return replace(
        totalled(last, parts),
        reasoning="\n\n".join(filter(None, [*earlier, last.reasoning])),
        raw=last.raw and [block for part in parts for block in part.raw],
    )
