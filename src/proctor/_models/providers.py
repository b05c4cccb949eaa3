"""The prefixes of model names, and the servers that they stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, Literal

from proctor._core.errors import SetupError


@dataclass(frozen=True)
class Provider:
    name: str
    url: str = ""
    protocol: Literal["openai", "anthropic", "ollama", "embedded"] = "openai"
    # Variables of the environment: one that replaces `url`, and one that holds the key.
    url_env: str | None = None
    key_env: str | None = None
    # Users run it themselves, so it may need no key, and its key belongs to any address.
    self_hosted: bool = False
    # Its id in genai-prices.
    prices: str | None = None
    # What a URL with no path gets.
    path: str = "/v1"
    # The header that takes the key, where that is not the protocol's own.
    key_header: str | None = None
    # Sent in place of a default limit that is too small to reason in, and lowered if refused.
    max_tokens: int | None = None
    # The settings that its chat API names in its own way. None is for one that it lacks.
    fields: Mapping[str, str | None] = field(default_factory=dict)


# Plain values, so that another package can add providers without importing anything.
PROVIDERS: Mapping[str, Mapping[str, Any]] = {
    "openai": {
        "url": "https://api.openai.com/v1",
        "url_env": "OPENAI_BASE_URL",
        "key_env": "OPENAI_API_KEY",
        "prices": "openai",
    },
    "anthropic": {
        "url": "https://api.anthropic.com",
        "protocol": "anthropic",
        "url_env": "ANTHROPIC_BASE_URL",
        "key_env": "ANTHROPIC_API_KEY",
        "prices": "anthropic",
    },
    "gemini": {
        "url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "key_env": "GEMINI_API_KEY",
        "prices": "google",
        "fields": {"thinking_budget": "extra_body.google.thinking_config.thinking_budget"},
    },
    "azure": {
        "url_env": "AZURE_OPENAI_ENDPOINT",
        "path": "/openai/v1",
        "key_env": "AZURE_OPENAI_API_KEY",
        "key_header": "api-key",
        "prices": "azure",
    },
    "deepseek": {
        "url": "https://api.deepseek.com/v1",
        "key_env": "DEEPSEEK_API_KEY",
        "prices": "deepseek",
    },
    "mistral": {
        "url": "https://api.mistral.ai/v1",
        "key_env": "MISTRAL_API_KEY",
        "prices": "mistral",
        "max_tokens": 65_536,
        "fields": {"seed": "random_seed", "stream_options": None},
    },
    "together": {
        "url": "https://api.together.ai/v1",
        "key_env": "TOGETHER_API_KEY",
        "prices": "together",
        "max_tokens": 65_536,
    },
    "xai": {"url": "https://api.x.ai/v1", "key_env": "XAI_API_KEY", "prices": "x-ai"},
    "groq": {
        "url": "https://api.groq.com/openai/v1",
        "key_env": "GROQ_API_KEY",
        "prices": "groq",
        "max_tokens": 65_536,
    },
    "openrouter": {
        "url": "https://openrouter.ai/api/v1",
        "key_env": "OPENROUTER_API_KEY",
        "prices": "openrouter",
        "fields": {
            "reasoning_effort": "reasoning.effort",
            "thinking_budget": "reasoning.max_tokens",
        },
    },
    "ollama": {
        "url": "http://127.0.0.1:11434/v1",
        "url_env": "OLLAMA_HOST",
        "protocol": "ollama",
        "self_hosted": True,
    },
    "vllm": {
        "url": "http://127.0.0.1:8000/v1",
        "key_env": "VLLM_API_KEY",
        "self_hosted": True,
        "fields": {"thinking_budget": "thinking_token_budget"},
    },
    "sglang": {
        "url": "http://127.0.0.1:30000/v1",
        "key_env": "SGLANG_API_KEY",
        "self_hosted": True,
    },
    "local": {"protocol": "embedded"},
}


def split_name(name: str, *, has_base_url: bool) -> tuple[Provider, str]:
    """The provider, and the name that its server knows the model by."""
    prefix, slash, rest = name.partition("/")
    if slash and (provider := _registered(prefix.lower())):
        return provider, rest
    if has_base_url:
        return Provider("openai-compatible"), name
    return Provider("openai", **PROVIDERS["openai"]), name


def _registered(prefix: str) -> Provider | None:
    # Built-ins come first, so that no installed package can redirect their keys.
    entries = sorted(entry_points(group="proctor.models"), key=lambda e: e.module != __name__)
    for entry in entries:
        try:
            if fields := entry.load().get(prefix):
                return Provider(prefix, **fields)
        except Exception as error:
            raise SetupError(f"The model providers in {entry.value} are broken: {error}") from error
    return None
