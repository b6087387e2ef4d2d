"""The APIs that a model entry's `api` can name without a plugin."""

from yizhan.models.api import ModelApi
from yizhan.models.apis.anthropic import AnthropicApi
from yizhan.models.apis.chat import ChatApi
from yizhan.models.apis.ollama import OllamaApi
from yizhan.models.apis.responses import ResponsesApi

BUILT_IN: dict[str, type[ModelApi]] = {
    "chat": ChatApi,
    "responses": ResponsesApi,
    "anthropic": AnthropicApi,
    "ollama": OllamaApi,
}
