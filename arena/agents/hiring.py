"""Turning an entrant into an agent, which finds what is wrong with it before any money is spent."""

import os
import re
from urllib.parse import urlsplit

from pydantic import SecretStr

from arena.agents.baseline import Baseline
from arena.agents.interface import Agent
from arena.agents.loop import ShellLoop
from arena.entrant import Entrant
from arena.errors import BadKey
from arena.models.chat import ChatModel
from arena.models.retry import Patience


def hire(entrant: Entrant, dollars_limited: bool, retry_seconds: float) -> Agent:
    """Raises BadKey."""
    if entrant.model is None:
        return Baseline(str(entrant.baseline))
    provider, _, name = entrant.model.partition("/")
    if provider != "openai-compatible" or not name:
        raise BadKey("model", 'write it as "openai-compatible/NAME".')
    url = urlsplit(entrant.base_url or "")
    if url.scheme not in ("http", "https") or not url.hostname:
        raise BadKey("base_url", 'give the server\'s address, such as "http://127.0.0.1:8080/v1".')
    if dollars_limited and entrant.price is None:
        raise BadKey(
            "price",
            f"{entrant.name!r} has no known price, so its dollars can't be limited. "
            "Add price = { input = 0, output = 0 }, in dollars per million tokens.",
        )
    key = _read_key(entrant.api_key_env) if entrant.api_key_env else None
    return ShellLoop(
        ChatModel(name, url.geturl(), key, entrant.tools), entrant.price, Patience(retry_seconds)
    )


def _read_key(variable: str) -> SecretStr:
    if not re.fullmatch(r"[A-Za-z_]\w*", variable):
        raise BadKey("api_key_env", "give the name of an environment variable, not the key itself.")
    if not (key := os.environ.get(variable, "").strip()):
        raise BadKey("api_key_env", f"{variable} is not set. Type: export {variable}=...")
    if not (key.isascii() and key.isprintable()):
        raise BadKey("api_key_env", f"{variable} holds characters that no key has. Set it again.")
    return SecretStr(key)
