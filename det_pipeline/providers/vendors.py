"""The values of `provider`: which protocol each speaks, where it lives, and what it is sent by default."""

from typing import Any, NamedTuple


class Vendor(NamedTuple):
    protocol: str
    base_url: str | None = None
    # Read only for requests to the host of `base_url`.
    key_variable: str | None = None
    params: dict[str, Any] | None = None


VENDORS = {
    "openai": Vendor("chat", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "openai-responses": Vendor("responses", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    # Claude refuses temperature and top_p together.
    "anthropic": Vendor("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", {"top_p": None}),
    "gemini": Vendor("gemini", "https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
    "azure": Vendor("chat"),
    # Without this OpenRouter may pick a host that ignores a parameter.
    "openrouter": Vendor(
        "chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", {"provider": {"require_parameters": True}}
    ),
    # DeepSeek ignores temperature while it thinks.
    "deepseek": Vendor("chat", "https://api.deepseek.com", "DEEPSEEK_API_KEY", {"thinking": {"type": "disabled"}}),
    "dashscope": Vendor("chat"),
    "litellm": Vendor("chat", "http://127.0.0.1:4000/v1", None, {"cache": {"no-cache": True, "no-store": True}}),
    "vllm": Vendor("chat", "http://127.0.0.1:8000/v1"),
    "sglang": Vendor("chat", "http://127.0.0.1:30000/v1"),
    "llamacpp": Vendor("chat", "http://127.0.0.1:9931/v1"),
    "ollama": Vendor("chat", "http://127.0.0.1:11434/v1"),
    "python": Vendor("python"),
}
