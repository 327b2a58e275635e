"""Providers. A new one is a subclass of `Provider` and a line here, or an entry point."""

from workbench.core.model import Model
from workbench.core.registry import Registry
from workbench.providers.anthropic import AnthropicMessages
from workbench.providers.base import Provider
from workbench.providers.clouds import Azure, Bedrock, Vertex
from workbench.providers.embeddings import LocalEmbeddings, OpenAIEmbeddings
from workbench.providers.function import PythonFunction
from workbench.providers.function_app import FunctionApp
from workbench.providers.http_app import HttpApp
from workbench.providers.local import EmbeddedModel
from workbench.providers.openai_chat import OpenAIChat
from workbench.providers.openai_responses import OpenAIResponses

_BUILT_IN: dict[str, type[Provider]] = {
    "openai": OpenAIResponses,
    "openai-chat": OpenAIChat,
    "anthropic": AnthropicMessages,
    "azure": Azure,
    "bedrock": Bedrock,
    "vertex": Vertex,
    "local": EmbeddedModel,
    "python": PythonFunction,
    "openai-embeddings": OpenAIEmbeddings,
    "local-embeddings": LocalEmbeddings,
    "function app": FunctionApp,
    "http app": HttpApp,
}
PROVIDERS = Registry("workbench.providers", Provider, str.lower, _BUILT_IN)


def provider_for(model: Model) -> Provider:
    return PROVIDERS[model.provider](model)
