"""Answering one command-line agent's requests, one at a time, within its attempt's limits."""

import json
import secrets
import time

from arena.agents.gateway.recorder import Recorder
from arena.agents.gateway.request_filter import Forbidden, filter_request
from arena.agents.interface import AttemptContext, Stop
from arena.errors import InfrastructureError
from arena.models.client import ModelClient
from arena.models.interface import MALFORMED, ApiFormat, Rejected, TimeUp
from arena.sandbox.relay import RelayShell, Request

FORWARDED_HEADERS = ("anthropic-version", "anthropic-beta")
MAX_REJECTIONS = 20
# An agent that hangs up on a call may have done so because of the gateway, if the call was held up for
# this long, or if it took this long in all: a stream is passed on only once it is whole.
HELD_SECONDS, SLOW_SECONDS = 1, 30


class Gateway:
    def __init__(self, client: ModelClient, context: AttemptContext, shell: RelayShell) -> None:
        self._client, self._context, self._shell, self._recorder = client, context, shell, Recorder(context)
        self._token = f"sk-gateway-{secrets.token_hex(16)}"  # for a sandbox that shares the host's network
        self._rejections = 0
        self.called = False  # whether any request went on to the provider
        self.rejection: Rejected | None = None  # the provider's, if that was its last word
        self.refusal = ""  # the gateway's own latest

    @property
    def environment(self) -> dict[str, str]:
        address = self._shell.address()
        return {
            "PRIZEFIGHT_MODEL": self._client.model.name,
            "ANTHROPIC_BASE_URL": address,
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{address}/v1"),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), self._token),
        }

    def serve(self, request: Request) -> Stop | None:
        """Says why the attempt must stop, if it must. A fault of the provider or the budget is raised."""
        apis = {f"/v1{api.path}": api for api in self._client.model.provider.apis}
        path, headers = request.path.partition("?")[0], request.headers
        if self._token not in (headers.get("x-api-key"), headers.get("authorization", "").partition(" ")[2]):
            self._refuse(401, "Use the key in OPENAI_API_KEY or ANTHROPIC_API_KEY.")
        elif path not in apis:
            self._refuse(404, f"This provider is served at {', '.join(apis)}, not at {path[:80]}.")
        elif request.abandoned:
            self._deliver(499, "text/plain", b"")
        else:
            return self._forward(apis[path], request)
        return None

    def _forward(self, api: ApiFormat, request: Request) -> Stop | None:
        try:
            body, images = filter_request(api, json.loads(request.body))
            self._client.model.complete(api, body)
            request_events = list(api.request_events(body))
        except (Forbidden, *MALFORMED) as error:
            self._refuse(400, str(error) if isinstance(error, Forbidden) else "The request is malformed.")
            return None
        self._recorder.note_request(request_events)
        if stop := self._context.spent_limit():
            return stop
        headers = {
            name: value
            for name in FORWARDED_HEADERS
            if (value := request.headers.get(name)) and value.isascii() and value.isprintable()
        }
        started, self.called, self.rejection = time.monotonic(), True, None
        try:
            answer = self._client.ask(self._context, api, body, headers, images=images)
        except TimeUp:
            return self._context.run_out_of_time()
        except Rejected as error:  # the agent wrote the request, and may know how to mend it
            self.rejection, self._rejections = error, self._rejections + 1
            if self._rejections >= MAX_REJECTIONS:
                return "done"  # the rejection decides what that is worth
            self._deliver(400, "application/json", error.body.encode(errors="replace"))
            return None
        self._recorder.note_reply(answer.reply)
        if self._context.seconds_left <= 0:
            return "minutes"
        self._deliver(
            200, answer.content_type, answer.content, time.monotonic() - started - answer.reply.seconds
        )
        return None

    def _refuse(self, status: int, message: str) -> None:
        self.refusal = message
        error = {"type": "invalid_request_error", "message": f"Prizefight's gateway: {message}"}
        self._shell.answer(status, "application/json", json.dumps({"type": "error", "error": error}).encode())

    def _deliver(self, status: int, content_type: str, body: bytes, held: float = 0) -> None:
        delivery = self._shell.answer(status, content_type, body)
        if not delivery.heard and (held > HELD_SECONDS or delivery.seconds > SLOW_SECONDS):
            raise InfrastructureError(
                f"The agent gave up on a call that took {delivery.seconds:.0f} s to answer. "
                "Raise the agent's own time-out."
            )
