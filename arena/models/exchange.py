"""Makes one HTTP call to a provider. No secret is in what it returns or raises."""

import json
import os
import ssl
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import httpx
import truststore

from arena.clock import awake_seconds
from arena.errors import UserError
from arena.models.credentials import Credentials
from arena.models.failures import classify, error_inside
from arena.models.interface import MALFORMED, ApiFormat, Json, TimeUp, Unavailable
from arena.transcript import Reply, Usage

NO_USAGE = Usage(0, 0)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
LIST_SECONDS = 15
# Drop idle connections before servers do, because a call on one that is being closed would count as paid for.
IDLE_SECONDS = 1
parse_url = cache(httpx.URL)


@cache  # loading certificates costs more than a request does
def tls() -> ssl.SSLContext:
    """Trusts the system's certificates, as the providers' libraries do, unless a variable names some."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or sys.platform == "linux":
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # on Linux it would read them for every connection


class Connections(threading.local):
    """Gives each thread its own HTTP client, as a shared pool slows down with the square of its size."""

    @cached_property
    def client(self) -> httpx.Client:
        try:
            return httpx.Client(verify=tls(), limits=httpx.Limits(keepalive_expiry=IDLE_SECONDS))
        except (ValueError, httpx.InvalidURL):  # the error would quote the address, with any password
            forms = "http://, https://, socks5:// or socks5h://"
            raise UserError(f"A variable such as HTTPS_PROXY or ALL_PROXY must start with {forms}.") from None

    @cached_property
    def headers(self) -> dict[str, str]:
        return dict(self.client.headers)

    @contextmanager
    def send(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], seconds: float
    ) -> Iterator[httpx.Response]:
        extensions = {"timeout": httpx.Timeout(seconds, connect=15).as_dict()}
        headers = {**self.headers, **headers}
        # A request that the client built would carry the cookies that were set for another entrant.
        request = httpx.Request(method, parse_url(url), content=body, headers=headers, extensions=extensions)
        response = self.client.send(request, stream=True)
        try:
            yield response
        finally:
            response.close()
            del response.stream  # the two form a cycle, which would keep each request's body in memory


connections = Connections()


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    credentials: Credentials
    silence_seconds: float  # after this long without data, the server counts as hung
    query: str = ""  # it is added to the address of every request

    def with_query(self, url: str) -> str:
        return f"{url}{'&' if '?' in url else '?'}{self.query}" if self.query else url

    def lists(self, model: str) -> bool:
        """Says whether the server lists this model, and only to a caller with these credentials."""

        def listed(headers: Mapping[str, str]) -> bool:
            with suppress(httpx.HTTPError, *MALFORMED):
                url, version = self.with_query(f"{self.base_url}/models"), {"anthropic-version": "2023-06-01"}
                with connections.send("GET", url, b"", {**version, **headers}, LIST_SECONDS) as response:
                    return any(
                        each["id"].removeprefix("models/") == model
                        for each in json.loads(response.read())["data"]
                    )
            return False

        headers = self.credentials.headers()
        return listed(headers) and not (headers and listed({}))


@dataclass
class Exchange:
    """Makes one call. However `send` ends, `usage` then holds what must be paid, or None if unknown."""

    endpoint: Endpoint
    api: ApiFormat
    usage: Usage | None = None
    first_token_seconds: float | None = None
    content_type: str = ""
    content: bytearray = field(default_factory=bytearray)  # the response body, as it was received

    def send(self, url: str, body: bytes, headers: Mapping[str, str], seconds_left: float) -> Reply:
        endpoint, credentials = self.endpoint, self.endpoint.credentials.headers(self.api.key_header)
        started, headers = awake_seconds(), {**headers, "content-type": "application/json", **credentials}
        try:
            with connections.send("POST", url, body, headers, endpoint.silence_seconds) as response:
                self.content_type = response.headers.get("content-type", "")
                self.usage = None if response.is_success else NO_USAGE
                if endpoint.credentials.has_expired(credentials, response.status_code):
                    raise Unavailable(f"{endpoint.base_url} no longer accepts the token.", retry_after=0)
                if not response.is_success:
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
        seconds = awake_seconds() - started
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
            seconds = awake_seconds() - started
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
        rest, last_data = b"", awake_seconds()
        for chunk in response.iter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in map(self._record, lines):
                # A proxy keeps sending comments, blank lines and pings even if the model hangs.
                if line and line.startswith(data_prefix) and not (len(line) < 30 and b'"ping"' in line):
                    last_data = awake_seconds()
                yield line
            if awake_seconds() - last_data > self.endpoint.silence_seconds:
                raise httpx.ReadTimeout("it sent nothing but keep-alives")
        yield from (self._record(rest), b"")

    def _record(self, line: bytes) -> bytes:
        line = self.endpoint.credentials.redact_reply(line)
        self.content += line + b"\n"
        return line.strip()

    def _failure(self, status: int, response: httpx.Response, text: str) -> Exception:
        with suppress(ValueError):
            text = json.dumps(json.loads(text), ensure_ascii=False)  # so that no escape hides the key
        return classify(status, response.headers, self._redact(text))

    def _redact(self, text: str) -> str:
        return self.endpoint.credentials.redact(text)
