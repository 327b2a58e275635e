"""What OpenAI's two APIs share, their batches included."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from workbench.core.model import Finish, Reply, Request, ToolCall
from workbench.providers.batches import BatchApi, Outcomes
from workbench.providers.http import HttpProvider, Json, count, error_text
from workbench.providers.strict_schema import without_added_nulls

_BILLING = ("insufficient_quota", "credit_balance_exhausted", "organization_usage_limit_exceeded")


class OpenAIProvider(HttpProvider):
    vendor = "openai"
    client_class = "AsyncOpenAI"
    default_url = "https://api.openai.com/v1"
    account_headers = ("OpenAI-Organization", "OpenAI-Project")

    @property
    def batches(self) -> BatchApi:
        return _Batches(self)

    def out_of_credit(self, error: Any) -> bool:
        code = error.code or ""
        return error.type in _BILLING or code in _BILLING or code.endswith("_spend_limit_exceeded")

    def reply(
        self,
        data: Json,
        schema: Json | None,
        content: tuple[str, Finish, Sequence[ToolCall]],
        usage_names: tuple[str, str],
    ) -> Reply:
        """A Reply. `usage_names` are this API's names for the input and output counts."""
        text, finish, calls = content
        usage, (read, written) = data.get("usage"), usage_names
        input_tokens, output_tokens = count(usage, read), count(usage, written)
        cached = count(usage, f"{read}_details", "cached_tokens")
        return Reply(
            without_added_nulls(text, schema),
            finish,
            tuple(calls),
            model=data.get("model"),
            input_tokens=input_tokens,
            cached_tokens=None if input_tokens is None else cached or 0,
            output_tokens=output_tokens,
            reasoning_tokens=count(usage, f"{written}_details", "reasoning_tokens"),
            cost=self.cost(
                data,
                data.get("service_tier"),
                input_tokens=input_tokens,
                cache_read_tokens=cached,
                cache_write_tokens=count(usage, f"{read}_details", "cache_write_tokens"),
                output_tokens=output_tokens,
            ),
        )


class _Batches(BatchApi):
    most_requests, most_bytes = 50_000, 195_000_000

    def item(self, item_id: str, request: Request) -> Json:
        body = self.provider.body(request)
        return {"custom_id": item_id, "method": "POST", "url": self._endpoint, "body": body}

    async def create(self, items: Sequence[Json], mark: str) -> str:
        client, lines = self.provider.client, "".join(f"{json.dumps(item)}\n" for item in items)
        file = await client.files.create(file=("batch.jsonl", lines.encode()), purpose="batch")
        batch = await client.batches.create(
            input_file_id=file.id,
            endpoint=self._endpoint,
            completion_window="24h",
            metadata={"workbench": mark},
        )
        return str(batch.id)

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
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            content = (await client.files.content(file_id)).content
            for line in map(json.loads, filter(bytes.strip, content.splitlines())):
                response = line.get("response") or {}
                if response.get("status_code") == 200:
                    answers[line["custom_id"]] = response.get("body")
                else:
                    errors[line["custom_id"]] = error_text(
                        line.get("error") or response.get("body")
                    )
        why = [f" ({error.message})" for error in (batch.errors and batch.errors.data) or ()]
        return Outcomes(answers, errors, batch.status + "".join(why[:1]))

    @property
    def _endpoint(self) -> str:
        return f"/v1{self.provider.path}"
