"""What OpenAI's two APIs share, their batches included."""

import json
import math
from collections.abc import Sequence
from typing import Any, ClassVar

from workbench.core.messages import ToolCall
from workbench.core.model import Request
from workbench.core.reply import Finish, Reply
from workbench.providers.batches import BatchApi, BatchProvider, Outcomes
from workbench.providers.http import HttpProvider, count
from workbench.providers.statuses import error_text
from workbench.providers.strict_schema import without_added_nulls
from workbench.util.values import Json

_QUEUE_FULL = ("token_limit_exceeded", "request_limit_exceeded")


class OpenAIProvider(BatchProvider):
    vendor = "openai"
    client_class = "AsyncOpenAI"
    default_url = "https://api.openai.com/v1"
    account_headers: ClassVar = {
        "openai-organization": "OPENAI_ORG_ID",
        "openai-project": "OPENAI_PROJECT_ID",
    }

    @property
    def batches(self) -> BatchApi:
        return _OpenAIBatches(self)

    def extras(self, data: Json) -> tuple[dict[str, int | None], Json]:
        usage, kinds = data.get("usage"), [item.get("type") for item in data.get("output") or ()]
        written = (
            count(usage, f"{n}_tokens_details", "cache_write_tokens") for n in ("input", "prompt")
        )
        return {
            "cache_write_tokens": next(filter(None, written), None),
            "web_searches": kinds.count("web_search_call"),
            "storage_searches": kinds.count("file_search_call"),
        }, data

    def reply(
        self,
        data: Json,
        schema: Json | None,
        content: tuple[str, Finish, Sequence[ToolCall]],
        usage_names: tuple[str, str],
        raw: object,
        reasoning: str,
    ) -> Reply:
        """A Reply. `usage_names` are this API's names for the input and output counts."""
        text, finish, calls = content
        usage, (read, written) = data.get("usage"), usage_names
        input_tokens, output_tokens = count(usage, read), count(usage, written)
        cached = count(usage, f"{read}_details", "cached_tokens")
        cached = cached or count(usage, "prompt_cache_hit_tokens")  # DeepSeek's name
        thought = count(usage, f"{written}_details", "reasoning_tokens")
        if input_tokens is not None and output_tokens is not None:
            # Gemini and xAI bill for thinking, and count it only in the total.
            hidden = (count(usage, "total_tokens") or 0) - input_tokens - output_tokens
            if hidden > 0:
                output_tokens += hidden
                thought = thought or hidden
        cost = _stated_cost(usage)
        return Reply(
            without_added_nulls(text, schema),
            finish,
            tuple(calls),
            model=data.get("model"),
            input_tokens=input_tokens,
            cached_tokens=None if input_tokens is None else cached or 0,
            output_tokens=output_tokens,
            reasoning_tokens=thought,
            cost=cost,
            cost_is_billed=cost is not None,
            raw=raw,
            reasoning=reasoning,
        )


def _stated_cost(usage: Any) -> float | None:
    """OpenRouter's. With the user's own key for a vendor, that vendor's bill comes on top."""
    cost = usage.get("cost") if isinstance(usage, dict) else None
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        return None
    if usage.get("is_byok"):
        cost += (usage.get("cost_details") or {}).get("upstream_inference_cost") or 0
    return float(cost)


class _OpenAIBatches(BatchApi):
    most_requests, most_bytes = 50_000, 195_000_000
    keeps_marks, kept_days = True, 31

    def __init__(self, provider: HttpProvider) -> None:
        super().__init__(provider)
        self._uploads: dict[str, str] = {}  # by mark

    def item(self, item_id: str, request: Request) -> Json:
        body = self.provider.body(request)
        return {"custom_id": item_id, "method": "POST", "url": self._endpoint, "body": body}

    async def create(self, items: Sequence[Json], mark: str) -> str:
        client, lines = self.provider.client, "".join(f"{json.dumps(item)}\n" for item in items)
        if mark not in self._uploads:
            file = await client.files.create(file=("batch.jsonl", lines.encode()), purpose="batch")
            self._uploads[mark] = file.id
        batch = await client.batches.create(
            input_file_id=self._uploads[mark],
            endpoint=self._endpoint,
            completion_window="24h",
            metadata={"workbench": mark},
        )
        return str(batch.id)

    def uploaded(self, mark: str) -> list[str]:
        return [self._uploads[mark]] if mark in self._uploads else []

    async def delete(self, file: str) -> None:
        await self.provider.client.files.delete(file)

    async def find(self, mark: str, size: int, since: float) -> list[str]:
        async for batch in self.provider.client.batches.list():
            if (batch.metadata or {}).get("workbench") == mark:
                return [batch.id]
            if batch.created_at < since:
                break
        return []

    async def outcomes(self, batch_id: str) -> Outcomes | None:
        client = self.provider.client
        batch = await client.batches.retrieve(batch_id)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        answers, errors = {}, {}
        results = [*filter(None, (batch.output_file_id, batch.error_file_id))]
        for file_id in results:
            content = (await client.files.content(file_id)).content
            for line in map(json.loads, filter(bytes.strip, content.splitlines())):
                response = line.get("response") or {}
                if response.get("status_code") == 200:
                    answers[line["custom_id"]] = response.get("body")
                else:
                    errors[line["custom_id"]] = error_text(
                        line.get("error") or response.get("body")
                    )
        problems = (batch.errors and batch.errors.data) or []
        ending = batch.status + "".join(f" ({problem.message})" for problem in problems[:1])
        full = not results and any(problem.code in _QUEUE_FULL for problem in problems)
        files = [*filter(None, [batch.input_file_id]), *results]
        return Outcomes(answers, errors, ending, files, never_ran=full, queue_full=full)

    @property
    def _endpoint(self) -> str:
        return f"/v1{self.provider.path}"
