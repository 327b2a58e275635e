"""What OpenAI's two APIs share, their batches included."""

import json
import math
from collections.abc import Sequence
from typing import Any, ClassVar

from workbench.core.messages import ToolCall
from workbench.core.model import Request
from workbench.core.reply import Finish, Reply
from workbench.providers.batches import BatchApi, BatchProvider, Outcomes, json_lines
from workbench.providers.http import Billing, HttpProvider, count
from workbench.providers.statuses import error_text
from workbench.providers.strict_schema import without_added_nulls
from workbench.util.values import Json

_QUEUE_FULL = ("token_limit_exceeded", "request_limit_exceeded")


class OpenAIProvider(BatchProvider):
    """The base of the providers for OpenAI's APIs."""

    vendor = "openai"
    client_class = "AsyncOpenAI"
    default_url = "https://api.openai.com/v1"
    account_headers: ClassVar = {
        "openai-organization": "OPENAI_ORG_ID",
        "openai-project": "OPENAI_PROJECT_ID",
    }

    # This API's names for the two counts in an answer's `usage`.
    input_count_name: ClassVar[str]
    output_count_name: ClassVar[str]

    @property
    def batches(self) -> BatchApi:
        return _OpenAIBatches(self)

    def billing(self, data: Json) -> Billing:
        usage = data.get("usage")
        item_types = [item.get("type") for item in data.get("output") or ()]
        cache_write_tokens = (
            count(usage, "input_tokens_details", "cache_write_tokens")
            or count(usage, "prompt_tokens_details", "cache_write_tokens")
            or None
        )
        extra_counts = {
            "cache_write_tokens": cache_write_tokens,
            "web_searches": item_types.count("web_search_call"),
            "storage_searches": item_types.count("file_search_call"),
        }
        return Billing(extra_counts, terms=data)

    def reply(
        self,
        data: Json,
        schema: Json | None,
        *,
        text: str,
        finish: Finish,
        calls: Sequence[ToolCall],
        raw: object,
        reasoning: str,
    ) -> Reply:
        """A Reply with this content, and with the model, tokens and cost that `data` states."""
        usage = data.get("usage")
        input_tokens = count(usage, self.input_count_name)
        output_tokens = count(usage, self.output_count_name)
        reasoning_tokens = count(usage, f"{self.output_count_name}_details", "reasoning_tokens")
        cached_tokens = None
        if input_tokens is not None:
            cached_tokens = (
                count(usage, f"{self.input_count_name}_details", "cached_tokens")
                or count(usage, "prompt_cache_hit_tokens")  # DeepSeek's name
                or 0
            )
        if input_tokens is not None and output_tokens is not None:
            # Gemini and xAI bill for thinking, and count it only in the total.
            hidden_tokens = (count(usage, "total_tokens") or 0) - input_tokens - output_tokens
            if hidden_tokens > 0:
                output_tokens += hidden_tokens
                reasoning_tokens = reasoning_tokens or hidden_tokens
        cost = _stated_cost(usage)
        return Reply(
            without_added_nulls(text, schema),
            finish,
            tuple(calls),
            model=data.get("model"),
            input_tokens=input_tokens,
            cached_tokens=cached_tokens,
            output_tokens=output_tokens,
            reasoning_tokens=reasoning_tokens,
            cost=cost,
            cost_is_billed=cost is not None,
            raw=raw,
            reasoning=reasoning,
        )


def _stated_cost(usage: Any) -> float | None:
    """The cost that OpenRouter states in an answer's usage, or None if there is none.

    With the user's own key for a vendor, that vendor's bill comes on top.
    """
    if not isinstance(usage, dict):
        return None
    cost = usage.get("cost")
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        return None
    if usage.get("is_byok"):
        details = usage.get("cost_details") or {}
        cost += details.get("upstream_inference_cost") or 0
    return float(cost)


class _OpenAIBatches(BatchApi):
    most_requests = 50_000
    most_bytes = 195_000_000
    keeps_marks = True
    kept_days = 31

    def __init__(self, provider: HttpProvider) -> None:
        super().__init__(provider)
        self._uploads: dict[str, str] = {}  # the id of each batch's input file, by its mark

    def item(self, item_id: str, request: Request) -> Json:
        body = self.provider.body(request)
        return {"custom_id": item_id, "method": "POST", "url": self._endpoint, "body": body}

    async def create(self, items: Sequence[Json], mark: str) -> str:
        client = self.provider.client
        lines = "".join(f"{json.dumps(item)}\n" for item in items)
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
        batch = await self.provider.client.batches.retrieve(batch_id)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        result_files = [file for file in (batch.output_file_id, batch.error_file_id) if file]
        answers, errors = await self._answers_and_errors(result_files)
        problems = []
        if batch.errors and batch.errors.data:
            problems = batch.errors.data
        ending = batch.status
        if problems:
            ending += f" ({problems[0].message})"
        queue_full = not result_files and any(problem.code in _QUEUE_FULL for problem in problems)
        files = [file for file in (batch.input_file_id, *result_files) if file]
        return Outcomes(
            answers, errors, ending=ending, files=files, never_ran=queue_full, queue_full=queue_full
        )

    async def _answers_and_errors(self, file_ids: list[str]) -> tuple[Json, dict[str, str]]:
        """Download a batch's files of results, and give its answers and its errors by item id."""
        answers = {}
        errors = {}
        for file_id in file_ids:
            download = await self.provider.client.files.content(file_id)
            for line in json_lines(download.content):
                response = line.get("response") or {}
                if response.get("status_code") == 200:
                    answers[line["custom_id"]] = response.get("body")
                else:
                    error = line.get("error") or response.get("body")
                    errors[line["custom_id"]] = error_text(error)
        return answers, errors

    @property
    def _endpoint(self) -> str:
        return f"/v1{self.provider.path}"
