"""Makes one HTTP call to a provider, and classifies its errors. The API key never leaves this module."""

import json
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from typing import Any

import httpx
from pydantic import SecretStr

from arena.errors import Paused, UserError
from arena.models.interface import MALFORMED, ApiFormat, ContextFull, Json, Rejected, TimeUp, Unavailable
from arena.transcript import Reply, Usage

NO_USAGE = Usage(0, 0)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
MIN_SECRET_LENGTH = 16  # a shorter key, such as "none", may be an ordinary word in a model's reply
# Drop idle connections before servers do, because a call on one that is being closed would count as paid for.
IDLE_SECONDS = 1
tls = cache(httpx.create_ssl_context)  # loading certificates costs more than a request does
parse_url = cache(httpx.URL)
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
# An error inside a response with status 200 has a name instead of a status.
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


class Connections(threading.local):
    """Gives each thread its own HTTP client, as a shared pool slows down with the square of its size."""

    @cached_property
    def client(self) -> httpx.Client:
        return httpx.Client(verify=tls(), limits=httpx.Limits(keepalive_expiry=IDLE_SECONDS))

    @cached_property
    def headers(self) -> dict[str, str]:
        return dict(self.client.headers)

    def post(self, url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> httpx.Response:
        extensions = {"timeout": httpx.Timeout(seconds, connect=15).as_dict()}
        headers = {**self.headers, **headers}
        # A request that the client built would carry the cookies that were set for another entrant.
        request = httpx.Request("POST", parse_url(url), content=body, headers=headers, extensions=extensions)
        return self.client.send(request, stream=True)


connections = Connections()


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: SecretStr | None
    silence_seconds: float  # after this long without data, the server counts as hung


@dataclass
class Exchange:
    """Makes one call. However `send` ends, `usage` then holds what must be paid, or None if unknown."""

    endpoint: Endpoint
    api: ApiFormat
    usage: Usage | None = None
    first_token_seconds: float | None = None
    content_type: str = ""
    content: bytearray = field(default_factory=bytearray)  # the response body, as it was received

    def send(self, body: bytes, headers: Mapping[str, str], seconds_left: float) -> Reply:
        started, endpoint = time.monotonic(), self.endpoint
        url = endpoint.base_url + self.api.path
        headers = {**headers, "Content-Type": "application/json"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key.get_secret_value()}"
        try:
            with closing(connections.post(url, body, headers, endpoint.silence_seconds)) as response:
                self.content_type = response.headers.get("content-type", "")
                if not response.is_success:
                    self.usage = NO_USAGE
                    text = response.read().decode(errors="replace")
                    raise self._failure(response.status_code, response, text)
                answer = self._read(response, started, seconds_left)
            self.usage = self.api.usage(answer)
            reply = self.api.reply(answer)
        except httpx.RequestError as error:
            self.usage = NO_USAGE if isinstance(error, NEVER_SENT) else self.usage
            cause = self._redact(str(error) or type(error).__name__)
            raise Unavailable(f"{endpoint.base_url} did not answer: {cause}") from None
        except MALFORMED:
            ending = " ".join(self._redact(self.content.decode(errors="replace"))[-200:].split())
            raise Unavailable(f"{endpoint.base_url} sent a broken reply, which ends: {ending}") from None
        seconds = time.monotonic() - started
        return replace(reply, seconds=seconds, first_token_seconds=self.first_token_seconds, usage=self.usage)

    def _read(self, response: httpx.Response, started: float, seconds_left: float) -> Json:
        streamed = self.content_type.lower().startswith("text/event-stream")
        events: list[Json] = []
        for event in self._events(response) if streamed else self._whole(response):
            events.append(event)
            if error := error_inside(event):
                if self.first_token_seconds is None:  # the provider gave up before the model began
                    self.usage = next(filter(None, map(self.api.usage, reversed(events))), NO_USAGE)
                raise self._failure(error[0], response, error[1])
            seconds = time.monotonic() - started
            if streamed and self.api.is_output(event):
                self.first_token_seconds = self.first_token_seconds or seconds
                if seconds > seconds_left:
                    raise TimeUp
            elif streamed and seconds > seconds_left + self.endpoint.silence_seconds:
                raise httpx.ReadTimeout("it sent nothing but keep-alives")  # they can look like events
        return self.api.assemble(events) if streamed else events[0]

    def _whole(self, response: httpx.Response) -> Iterator[Json]:
        for _ in self._lines(response, data_prefix=b""):
            pass
        body = json.loads(self.content)
        yield body[0] if isinstance(body, list) else body  # Gemini's errors come in a list

    def _events(self, response: httpx.Response) -> Iterator[Json]:
        data: list[bytes] = []
        for line in self._lines(response, data_prefix=b"data:"):
            if line.startswith(b"data:"):
                data.append(line[5:])
            elif line.startswith(b"error:"):  # llama.cpp reports errors this way
                yield {"error": json.loads(line[6:])}
            elif not line and (text := b"\n".join(data).strip()):
                data.clear()
                yield {"type": "done"} if text == b"[DONE]" else json.loads(text)

    def _lines(self, response: httpx.Response, data_prefix: bytes) -> Iterator[bytes]:
        """Yields the response's lines as bytes. httpx would also split at U+2028, which JSON may hold."""
        rest, last_data = b"", time.monotonic()
        for chunk in response.iter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in map(self._record, lines):
                # A proxy keeps sending comments, blank lines and pings even if the model hangs.
                if line and line.startswith(data_prefix) and not (len(line) < 30 and b'"ping"' in line):
                    last_data = time.monotonic()
                yield line
            if time.monotonic() - last_data > self.endpoint.silence_seconds:
                raise httpx.ReadTimeout("it sent nothing but keep-alives")
        yield from (self._record(rest), b"")

    def _record(self, line: bytes) -> bytes:
        if self.endpoint.key and len(self.endpoint.key) >= MIN_SECRET_LENGTH:
            line = line.replace(self.endpoint.key.get_secret_value().encode(), b"[key]")
        self.content += line + b"\n"
        return line.strip()

    def _failure(self, status: int, response: httpx.Response, text: str) -> Exception:
        with suppress(ValueError):
            text = json.dumps(json.loads(text), ensure_ascii=False)  # so that no escape hides the key
        return classify(status, response.headers, self._redact(text))

    def _redact(self, text: str) -> str:
        return text.replace(self.endpoint.key.get_secret_value(), "[key]") if self.endpoint.key else text


def classify(status: int, headers: httpx.Headers, body: str) -> Exception:
    """Turns a provider's error response into the exception that says whose fault it is."""
    message = f"HTTP {status}: {' '.join(body.split())[:300]}"
    if status == 402 or OUT_OF_CREDIT.search(body):
        return Paused(f"The credit has run out. {message}")
    if CONTEXT_FULL.search(body):
        return ContextFull(message, body)
    temporary = status in (200, 408, 409, 429) or status >= 500
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), temporary):
        wait = _retry_after(headers)
        if wait is None and status == 503:  # it is busy or loading its model, so it does want a retry
            wait = 0
        return Unavailable(message, wait, rate_limited=status in (429, 529))
    moderated = status == 403 and "flagged" in body  # OpenRouter has refused only this request
    if (status in (401, 403, 404) and not moderated) or 300 <= status < 400 or BAD_KEY.search(body):
        return UserError(f"{message}\nCheck its `model`, `base_url` and key.")
    return Rejected(message, body)


def error_inside(event: Json) -> tuple[int, str] | None:
    """Returns the status and text of an error inside a 200 response. It never searches the model's words."""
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
