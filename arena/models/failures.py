"""Whose fault a provider's error is."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from arena.errors import InfrastructureError, Paused, UserError
from arena.models.interface import ContextFull, Unavailable

OUT_OF_CREDIT = re.compile("insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)")
CONTEXT_FULL = re.compile(
    "context_length_exceeded|maximum context length|prompt is too long|exceed context limit"
    "|exceeds the available context size|exceeds the maximum number of tokens allowed"
)


def classify(status: int, headers: httpx.Headers, body: str) -> Exception:
    message = f"HTTP {status}: {' '.join(body.split())[:300]}"
    if status == 402 or OUT_OF_CREDIT.search(body):
        return Paused(f"The credit has run out. {message}")
    if CONTEXT_FULL.search(body):
        return ContextFull()
    if status in (200, 408, 409, 429) or status >= 500:
        return Unavailable(message, _retry_after(headers.get("retry-after", "")))
    if status in (401, 403, 404):
        return UserError(f"{message}\nCheck its `model`, `base_url` and key.")
    return InfrastructureError(message)


def _retry_after(header: str) -> float | None:
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return None
