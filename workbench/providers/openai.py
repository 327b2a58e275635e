"""What OpenAI's two APIs share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from workbench.core.model import Finish, Reply, Request, ToolCall
from workbench.providers.http import HttpProvider, Json, count
from workbench.providers.strict_schema import without_added_nulls

_BILLING = ("insufficient_quota", "credit_balance_exhausted", "organization_usage_limit_exceeded")


class OpenAIProvider(HttpProvider):
    vendor = "openai"
    client_class = "AsyncOpenAI"
    default_url = "https://api.openai.com/v1"
    account_headers = ("OpenAI-Organization", "OpenAI-Project")

    def out_of_credit(self, error: Any) -> bool:
        code = error.code or ""
        return error.type in _BILLING or code in _BILLING or code.endswith("_spend_limit_exceeded")

    def reply(
        self,
        data: Json,
        request: Request,
        content: tuple[str, Finish, Sequence[ToolCall]],
        usage_names: tuple[str, str],
    ) -> Reply:
        """A Reply. `usage_names` are this API's names for the input and output counts."""
        text, finish, calls = content
        usage, (read, written) = data.get("usage"), usage_names
        input_tokens, output_tokens = count(usage, read), count(usage, written)
        cached = count(usage, f"{read}_details", "cached_tokens")
        return Reply(
            without_added_nulls(text, request.params.get("schema")),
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
