"""One HTTP call to a provider, with no retry. The key goes no further than this module."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import httpx
from pydantic import SecretStr

from arena.models.failures import classify, error_inside
from arena.models.interface import MALFORMED, ApiFormat, Json, TimeUp, Unavailable
from arena.transcript import Reply, Usage

NOTHING = Usage(0, 0)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
SHORTEST_SECRET = 16  # a shorter key, such as "none", may be a word that a model has every right to use
# Shorter than servers keep a connection, since a call on one that is being closed would count as paid for.
IDLE_SECONDS = 1
tls = cache(httpx.create_ssl_context)  # loading certificates costs more than a request does
parse_url = cache(httpx.URL)


class Connections(threading.local):
    """Each thread has its own, as a shared pool slows down with the square of its size."""

    @cached_property
    def client(self) -> httpx.Client:
        return httpx.Client(verify=tls(), limits=httpx.Limits(keepalive_expiry=IDLE_SECONDS))

    @cached_property
    def headers(self) -> dict[str, str]:
        return dict(self.client.headers)

    def post(self, url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> httpx.Response:
        # A request that the client built would carry the cookies that were set for another entrant.
        request = httpx.Request(
            "POST",
            parse_url(url),
            content=body,
            headers={**self.headers, **headers},
            extensions={"timeout": httpx.Timeout(seconds, connect=15).as_dict()},
        )
        return self.client.send(request, stream=True)


connections = Connections()


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: SecretStr | None
    silence_seconds: float  # after so long without news, the server is taken to hang


@dataclass
class Exchange:
    """Whichever way `send` ends, `usage` then holds what there is to pay for, or None if that is unknown."""

    endpoint: Endpoint
    api: ApiFormat
    usage: Usage | None = None
    first_token_seconds: float | None = None
    content_type: str = ""
    content: bytearray = field(default_factory=bytearray)  # the answer as it came

    def send(self, body: bytes, headers: Mapping[str, str], seconds_left: float) -> Reply:
        started, endpoint = time.monotonic(), self.endpoint
        url = endpoint.base_url + self.api.path
        headers = {**headers, "Content-Type": "application/json", **self._authority()}
        try:
            with closing(connections.post(url, body, headers, endpoint.silence_seconds)) as response:
                self.content_type = response.headers.get("content-type", "")
                if not response.is_success:
                    self.usage = NOTHING
                    raise self._failure(
                        response.status_code, response, response.read().decode(errors="replace")
                    )
                answer = self._read(response, started, seconds_left)
            self.usage = self.api.usage(answer)
            reply = self.api.reply(answer)
        except httpx.RequestError as error:
            self.usage = NOTHING if isinstance(error, NEVER_SENT) else self.usage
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
                    self.usage = next(filter(None, map(self.api.usage, reversed(events))), NOTHING)
                raise self._failure(error[0], response, error[1])
            seconds = time.monotonic() - started
            if streamed and self.api.is_output(event):
                self.first_token_seconds = self.first_token_seconds or seconds
                if seconds > seconds_left:
                    raise TimeUp
            elif streamed and seconds > seconds_left + self.endpoint.silence_seconds:
                raise httpx.ReadTimeout("it sent nothing but keep-alives")  # ones that look like events
        return self.api.assemble(events) if streamed else events[0]

    def _whole(self, response: httpx.Response) -> Iterator[Json]:
        for _ in self._lines(response, news=b""):
            pass
        body = json.loads(self.content)
        yield body[0] if isinstance(body, list) else body  # Gemini's errors come in a list

    def _events(self, response: httpx.Response) -> Iterator[Json]:
        data: list[bytes] = []
        for line in self._lines(response, news=b"data:"):
            if line.startswith(b"data:"):
                data.append(line[5:])
            elif line.startswith(b"error:"):  # llama.cpp's
                yield {"error": json.loads(line[6:])}
            elif not line and (text := b"\n".join(data).strip()):
                data.clear()
                yield {"type": "done"} if text == b"[DONE]" else json.loads(text)

    def _lines(self, response: httpx.Response, news: bytes) -> Iterator[bytes]:
        """Split as bytes: httpx would also split at U+2028, which JSON text may hold."""
        rest, heard = b"", time.monotonic()
        for chunk in response.iter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in map(self._keep, lines):
                # A proxy goes on sending comments, blanks and pings for a model that hangs.
                if line and line.startswith(news) and not (len(line) < 30 and b'"ping"' in line):
                    heard = time.monotonic()
                yield line
            if time.monotonic() - heard > self.endpoint.silence_seconds:
                raise httpx.ReadTimeout("it sent nothing but keep-alives")
        yield from (self._keep(rest), b"")

    def _keep(self, line: bytes) -> bytes:
        if self.endpoint.key and len(self.endpoint.key) >= SHORTEST_SECRET:
            line = line.replace(self.endpoint.key.get_secret_value().encode(), b"[key]")
        self.content += line + b"\n"
        return line.strip()

    def _authority(self) -> dict[str, str]:
        key = self.endpoint.key
        return {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}

    def _failure(self, status: int, response: httpx.Response, text: str) -> Exception:
        with suppress(ValueError):
            text = json.dumps(json.loads(text), ensure_ascii=False)  # so that no escape hides the key
        return classify(status, response.headers, self._redact(text))

    def _redact(self, text: str) -> str:
        return text.replace(self.endpoint.key.get_secret_value(), "[key]") if self.endpoint.key else text
