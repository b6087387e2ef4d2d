"""Starting points for well-known providers. Model names change often, so they end up in the operator's config."""

from dataclasses import field

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json


@frozen
class Preset:
    name: str
    title: str
    base_url: str
    model: str
    key_variable: str | None
    """The environment variable that usually holds the key. None if the server needs no key."""
    options: Json = field(default_factory=dict)

    def settings(self) -> Json:
        """An item for the config's `models` list, with the key as a `${VARIABLE}`."""
        keys = {"api_keys": [f"${{{self.key_variable}}}"]} if self.key_variable else {}
        return {"name": self.name, "base_url": self.base_url, "model": self.model, **keys, **self.options}


_PRESETS = (
    Preset(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        "deepseek-flash",
        "DEEPSEEK_API_KEY",
        {"context_tokens": 1_000_000, "quirks": ["always_reasoning"]},
    ),
    Preset(
        "qwen",
        "Qwen",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "qwen3.7-plus",
        "DASHSCOPE_API_KEY",
        {"context_tokens": 990_000, "vision": True},
    ),
    Preset(
        "kimi",
        "Kimi",
        "https://api.moonshot.cn/v1",
        "kimi-k2.6",
        "MOONSHOT_API_KEY",
        {"context_tokens": 262_000, "quirks": ["always_reasoning"]},
    ),
    Preset(
        "glm",
        "GLM",
        "https://open.bigmodel.cn/api/paas/v4",
        "glm-5.3",
        "ZHIPUAI_API_KEY",
        {"context_tokens": 1_000_000},
    ),
    Preset(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "gpt-5.4-mini",
        "OPENAI_API_KEY",
        {"api": "responses", "context_tokens": 272_000, "vision": True},
    ),
    Preset(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com/v1",
        "claude-sonnet-5-5",
        "ANTHROPIC_API_KEY",
        {"api": "anthropic", "context_tokens": 1_000_000, "vision": True},
    ),
    Preset(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-flash-latest",
        "GEMINI_API_KEY",
        {"context_tokens": 1_000_000, "vision": True, "quirks": ["thought_signatures"]},
    ),
    # Its router picks among many models, so this window is one that most of them have.
    Preset(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "openrouter/auto",
        "OPENROUTER_API_KEY",
        {"context_tokens": 128_000},
    ),
    # Ollama sets memory aside for the whole window, so this is far less than the model could take.
    Preset(
        "ollama",
        "Ollama",
        "http://localhost:11434",
        "qwen3:8b",
        None,
        {"api": "ollama", "context_tokens": 16_384, "max_concurrency": 2, "timeout": 300},
    ),
)
PRESETS = {preset.name: preset for preset in _PRESETS}


def preset_named(name: str) -> Preset:
    if name.lower() not in PRESETS:
        raise Problem(
            "There is no preset {name!r}.", next_step="Use one of: {presets}.", name=name, presets=", ".join(PRESETS)
        )
    return PRESETS[name.lower()]
