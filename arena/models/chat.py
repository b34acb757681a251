"""The OpenAI-compatible chat completions API."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx
from pydantic import SecretStr

from arena.models.failures import classify
from arena.models.interface import Unavailable, Usage
from arena.transcript import Call, Event, Output, Prompt, Reply

TIMEOUT = httpx.Timeout(600, connect=15)
BASH = {
    "name": "bash",
    "description": "Run a bash command in /workspace, and get its output and exit code.",
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
}
tls = cache(httpx.create_ssl_context)  # loading certificates costs more than a request does


@dataclass(frozen=True)
class ChatModel:
    name: str
    base_url: str
    key: SecretStr | None = field(default=None)
    tools: bool = True

    def reply(self, transcript: Sequence[Event]) -> tuple[Reply, Usage | None]:
        request: dict[str, Any] = {"model": self.name, "messages": [_message(event) for event in transcript]}
        if self.tools:
            request["tools"] = [{"type": "function", "function": BASH}]
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key.get_secret_value()}"
        url, started = f"{self.base_url.rstrip('/')}/chat/completions", time.monotonic()
        try:
            response = httpx.post(
                url, content=json.dumps(request), headers=headers, timeout=TIMEOUT, verify=tls()
            )
        except httpx.RequestError as error:
            raise Unavailable(f"{self.base_url} did not answer: {error or type(error).__name__}") from None
        body = response.text.replace(self.key.get_secret_value(), "[key]") if self.key else response.text
        try:
            return _parse(response.raise_for_status().json(), time.monotonic() - started)
        except (httpx.HTTPStatusError, ValueError, LookupError, TypeError, AttributeError):
            raise classify(response.status_code, response.headers, body) from None


def _message(event: Event) -> Any:
    match event:
        case Prompt():
            return {"role": event.role, "content": event.text}
        case Reply():
            return event.raw
        case Output(call_id=None):
            return {"role": "user", "content": event.text}
    return {"role": "tool", "tool_call_id": event.call_id, "content": event.text}


def _parse(body: Any, seconds: float) -> tuple[Reply, Usage | None]:
    message = body["choices"][0]["message"]
    calls = tuple(_call(call) for call in message.get("tool_calls") or ())
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    usage = body.get("usage")
    return (
        Reply(str(message.get("content") or ""), calls, str(reasoning), message, seconds),
        Usage(int(usage["prompt_tokens"]), int(usage["completion_tokens"])) if usage else None,
    )


def _call(call: Any) -> Call:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    try:
        command = json.loads(arguments)["command"]
    except (ValueError, LookupError, TypeError):
        command = None
    if name == "bash" and isinstance(command, str):
        return Call(call["id"], command)
    return Call(call["id"], f"{name}({arguments})", 'The only tool is bash, and it takes {"command": "..."}.')
