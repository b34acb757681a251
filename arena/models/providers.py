"""The providers that a `model` can name."""

from dataclasses import dataclass

from arena.models.chat import Chat
from arena.models.interface import ApiFormat
from arena.models.messages import Messages
from arena.models.responses import Responses

CHAT, RESPONSES, MESSAGES = Chat(), Responses(), Messages()
ANY = (CHAT, RESPONSES, MESSAGES)


@dataclass(frozen=True)
class Provider:
    apis: tuple[ApiFormat, ...]  # the shell loop speaks the first, and a command-line agent any
    base_url: str = ""
    key_variables: tuple[str, ...] = ()
    price_list: str | None = None  # its name in genai-prices
    max_tokens: int = 32_000  # of a reply. It is in no entrant's id, so it must never change
    concurrency: int = 32
    free: bool = False


PROVIDERS = {
    "openai": Provider((RESPONSES, CHAT), "https://api.openai.com/v1", ("OPENAI_API_KEY",), "openai"),
    "anthropic": Provider((MESSAGES,), "https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",), "anthropic"),
    "gemini": Provider(
        (CHAT,),
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
    ),
    "openrouter": Provider(ANY, "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), "openrouter"),
    "deepseek": Provider((CHAT,), "https://api.deepseek.com", ("DEEPSEEK_API_KEY",), "deepseek"),
    "ollama": Provider(ANY, "http://127.0.0.1:11434/v1", max_tokens=8192, concurrency=1, free=True),
    "openai-compatible": Provider(ANY, max_tokens=8192, concurrency=64),
}
