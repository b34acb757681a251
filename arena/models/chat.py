"""Implements the chat completions API, as OpenAI-compatible servers provide it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from arena.models.interface import (
    BASH,
    BASH_ARGUMENTS,
    ApiFormat,
    Json,
    count,
    cut_of,
    prompt,
    text_of,
    tool_call,
    tool_result,
)
from arena.transcript import Cut, Event, Output, Prompt, Reply, Usage

# Some compatible servers pass on the words of their own API, or of the model's maker.
NORMAL = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence", "tool_use")
ENDINGS: dict[str, Cut | None] = {
    **dict.fromkeys(NORMAL),
    "length": "length",
    "max_tokens": "length",
    "model_length": "context",
}
LABELS = ("role", "id", "type", "name", "format")  # some servers repeat these in every chunk


class Chat(ApiFormat):
    path = "/chat/completions"
    cap_field = "max_tokens"
    open_fields = frozenset(
        {"messages", "tools", "tool_choice", "parallel_tool_calls", "response_format", "stream", "stop"}
        | {"temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty"}
        | {"reasoning", "reasoning_effort", "thinking", "verbosity", "cache_control", "prompt_cache_key"}
    )

    def request(self, transcript: Sequence[Event], tools: bool) -> Json:
        offer = {"tools": [{"type": "function", "function": {**BASH, "parameters": BASH_ARGUMENTS}}]}
        return {"messages": [_message(event) for event in transcript], **(offer if tools else {})}

    def request_events(self, request: Json) -> Iterator[Prompt | Output]:
        for message in request["messages"]:
            if message["role"] == "tool":
                yield tool_result(message["tool_call_id"], message["content"])
            elif message["role"] != "assistant":
                yield prompt(message["role"], message["content"])

    def is_output(self, event: Json) -> bool:
        deltas = (choice.get("delta") or {} for choice in event.get("choices") or ())
        return any(value for delta in deltas for name, value in delta.items() if name != "role")

    def assemble(self, events: Sequence[Json]) -> Json:
        message: Json = {"role": "assistant", "content": None}
        body: Json = {}
        finish = None
        for event in events:
            body |= {name: event[name] for name in ("usage", "service_tier") if event.get(name)}
            for choice in event.get("choices") or ():
                _merge(message, choice.get("delta") or {})
                finish = choice.get("finish_reason") or finish
        closed = events[-1].get("type") == "done"
        complete = (closed or "usage" in body) if finish else (closed and any(map(self.is_output, events)))
        if not complete:
            raise ValueError("the stream ended early")
        for call in message.get("tool_calls", ()):
            call.pop("index", None)  # it belongs to the stream, and strict servers refuse it in a request
        return {**body, "choices": [{"message": message, "finish_reason": finish}]}

    def reply(self, body: Json) -> Reply:
        choice = body["choices"][0]
        refused = (choice.get("message") or {}).get("refusal")
        cut = cut_of("refusal" if refused else choice.get("finish_reason"), ENDINGS)
        message = choice["message"]
        calls = (
            tool_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for call in message.get("tool_calls") or ()
        )
        return Reply(
            text_of(message.get("content")),
            tuple(calls),
            str(message.get("reasoning_content") or message.get("reasoning") or ""),
            message,
            cut=cut,
        )

    def usage(self, body: Json) -> Usage | None:
        if not (given := body.get("usage")) or not (read := count(given, "prompt_tokens")):
            return None
        # Gemini counts thinking tokens only in the total.
        visible = count(given, "completion_tokens")
        written = max(visible, count(given, "total_tokens") - read)
        cached = count(given, "prompt_tokens_details", "cached_tokens")
        reasoning = count(given, "completion_tokens_details", "reasoning_tokens")
        return Usage(
            read,
            written,
            cached or count(given, "prompt_cache_hit_tokens"),
            count(given, "prompt_tokens_details", "cache_write_tokens"),
            reasoning_tokens=reasoning or written - visible,
            tier=body.get("service_tier"),
            billed_usd=_billed_usd(given),
        )


def _billed_usd(usage: Json) -> str | None:
    """Returns the cost that OpenRouter states. With the user's own provider key, `cost` is only a fee."""
    parts = [usage.get("cost")]
    if usage.get("is_byok"):
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    known = all(isinstance(part, int | float) and 0 <= part < 10**6 for part in parts)
    return str(sum(Decimal(str(part)) for part in parts)) if known else None


def _message(event: Event) -> Any:
    match event:
        case Prompt():
            return {"role": event.role, "content": event.text}
        case Reply() if calls := event.raw.get("tool_calls"):
            return {**event.raw, "tool_calls": [{**c, "function": _repaired(c["function"])} for c in calls]}
        case Reply():
            return event.raw if event.text else {**event.raw, "content": ""}
        case Output(call_id=None):
            return {"role": "user", "content": event.text}
    return {"role": "tool", "tool_call_id": event.call_id, "content": event.text}


def _repaired(function: Json) -> Json:
    """Repairs a tool call's malformed arguments, or servers would refuse every later request."""
    with suppress(ValueError, TypeError):
        if isinstance(json.loads(function.get("arguments", "")), dict):
            return function
    call = tool_call(None, function["name"], function.get("arguments"))
    return {**function, "arguments": json.dumps(call.arguments)}


def _merge(whole: Json, delta: Json) -> None:
    """Merges a chunk into the message. Unknown fields are kept, as signatures and reasoning must go back."""
    for name, value in delta.items():
        if isinstance(value, list) and all(isinstance(part, dict) for part in value):
            for part in value:
                _merge(_part_continued(whole, name, part), part)
        elif isinstance(value, dict):
            whole[name] = whole.get(name) or {}
            _merge(whole[name], value)
        elif isinstance(value, str) and whole.get(name):
            whole[name] += "" if name in LABELS else value
        elif value is not None:
            whole[name] = value


def _part_continued(whole: Json, name: str, part: Json) -> Json:
    """Finds the part that a chunk continues. A new id starts a new part, as Gemini's indexes repeat."""
    parts = whole[name] = whole.get(name) or []
    latest = next((old for old in reversed(parts) if old.get("index") == part.get("index")), None)
    if (
        latest is None
        or any(part.get(key) and latest.get(key) not in (None, part[key]) for key in ("id", "type"))
        or "data" in latest  # encrypted reasoning arrives in one piece
    ):
        latest = {}
        parts.append(latest)
    return latest
