"""Providers. A new one is a subclass of `Provider` and a line here, or an entry point."""

from workbench.core.model import Model
from workbench.providers.base import Provider
from workbench.providers.vendors import VENDORS
from workbench.registry import Registry

_BUILT_IN = {
    "openai": "openai_responses.OpenAIResponses",
    "openai-chat": "openai_chat.OpenAIChat",
    "anthropic": "anthropic.AnthropicMessages",
    "azure": "clouds.Azure",
    "bedrock": "clouds.Bedrock",
    "vertex": "clouds.Vertex",
    **dict.fromkeys(VENDORS, "openai_chat.VendorChat"),
    "local": "local.EmbeddedModel",
    "python": "function.PythonFunction",
    "openai-embeddings": "embeddings.OpenAIEmbeddings",
    "local-embeddings": "embeddings.LocalEmbeddings",
}
PROVIDERS: Registry[Provider] = Registry(
    "workbench.providers", Provider, str.lower, built_in=_BUILT_IN
)


def provider_for(model: Model) -> Provider:
    """Make the provider that calls this model."""
    if model.is_captured:
        from workbench.providers.captured.provider import CAPTURED

        return CAPTURED[model.provider](model)
    return PROVIDERS[model.provider](model)
