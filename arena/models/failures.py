"""Whose fault a provider's error is."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from arena.errors import Paused, UserError
from arena.models.interface import ContextFull, Json, Rejected, Unavailable

OUT_OF_CREDIT = re.compile(
    "insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|credit balance is too low"
    r"|reached your specified (workspace )?API usage limits|billing_error|limit: 0(?!\.?\d)"
)
CONTEXT_FULL = re.compile(
    "context_length_exceeded|maximum context length|prompt is too long|exceed context limit"
    "|exceeds the available context size|exceeds the maximum number of tokens allowed"
    "|longer than the model's context length|maximum prompt length|exceeds the context window"
)
BAD_KEY = re.compile("API_KEY_INVALID|valid API key|API key not valid")  # Gemini answers these with 400
# An error inside a 200 has a name in place of a status.
STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "bio_policy": 400,
    "misalignment_policy_violation": 400,
    "authentication_error": 401,
    "overloaded_error": 529,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


def classify(status: int, headers: httpx.Headers, body: str) -> Exception:
    message = f"HTTP {status}: {' '.join(body.split())[:300]}"
    if status == 402 or OUT_OF_CREDIT.search(body):
        return Paused(f"The credit has run out. {message}")
    if CONTEXT_FULL.search(body):
        return ContextFull(message, body)
    passing = status in (200, 408, 409, 429) or status >= 500
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        wait = _retry_after(headers)
        if wait is None and status == 503:  # busy, or loading its model: it does ask to be tried again
            wait = 0
        return Unavailable(message, wait, rate_limited=status in (429, 529))
    moderated = status == 403 and "flagged" in body  # OpenRouter, about this one request
    if (status in (401, 403, 404) and not moderated) or 300 <= status < 400 or BAD_KEY.search(body):
        return UserError(f"{message}\nCheck its `model`, `base_url` and key.")
    return Rejected(message, body)


def error_inside(event: Json) -> tuple[int, str] | None:
    """The status and text of an error that came within a 200. The model's own words are never searched."""
    choice = (event.get("choices") or [{}])[0]
    error: Any = event.get("error") or choice.get("error") or (event.get("response") or {}).get("error")
    if not error and event.get("type") == "error":
        error = event
    if not error and choice.get("finish_reason") in ("error", "insufficient_system_resource"):
        error = choice["finish_reason"]
    if not error:
        return None
    names = [str(error.get(key)) for key in ("code", "type")] if isinstance(error, dict) else []
    statuses = (int(name) if re.fullmatch(r"[45]\d\d", name) else STATUSES.get(name) for name in names)
    return next(filter(None, statuses), 200), json.dumps({"error": error})


def _retry_after(headers: httpx.Headers) -> float | None:
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return None
