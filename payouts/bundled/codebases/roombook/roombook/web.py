"""Just enough of a web framework: requests, routes and JSON responses."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIEnvironment

from roombook import ApiError

T = TypeVar("T")
Response = tuple[int, Any]
Handler = Callable[..., Response]


@dataclass
class Request:
    query: dict[str, str]
    body: dict[str, Any]

    def param(self, name: str) -> str:
        if name not in self.query:
            raise ApiError(400, f"missing parameter: {name}")
        return self.query[name]

    def field(self, name: str, kind: type[T], default: T | None = None) -> T:
        value = self.body.get(name, default)
        if type(value) is not kind:
            raise ApiError(400, f"missing or invalid field: {name}")
        return value


def read_request(environ: WSGIEnvironment) -> Request:
    try:
        body = json.loads(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)) or b"{}")
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise ApiError(400, "the body must be a JSON object")
    return Request(dict(parse_qsl(environ.get("QUERY_STRING", ""))), body)


class Router:
    """A WSGI application. Each {id} in a route's path reaches its handler as an int."""

    def __init__(self) -> None:
        self.routes: list[tuple[str, re.Pattern[str], Handler]] = []

    def route(self, method: str, path: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.routes.append((method, re.compile(path.replace("{id}", r"(\d{1,18})")), handler))
            return handler

        return register

    def dispatch(self, environ: WSGIEnvironment) -> Response:
        for method, pattern, handler in self.routes:
            match = pattern.fullmatch(environ["PATH_INFO"])
            if match and method == environ["REQUEST_METHOD"]:
                return handler(read_request(environ), *map(int, match.groups()))
        raise ApiError(404, "no such route")

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        try:
            status, payload = self.dispatch(environ)
        except ApiError as error:
            status, payload = error.status, {"error": error.message}
        text = json.dumps(payload, ensure_ascii=False)
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(text)))]
        start_response(f"{status} {HTTPStatus(status).phrase}", headers)
        return [text.encode()]
