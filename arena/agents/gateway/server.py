"""Answers a command-line agent's requests, one at a time and within its limits, and records them."""

import json
import re
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from arena.agents.gateway.request_filter import Forbidden, filter_request
from arena.agents.interface import AttemptContext, Stop
from arena.clock import awake_seconds
from arena.errors import InfrastructureError
from arena.models.client import ModelClient
from arena.models.interface import MALFORMED, Aborted, ApiFormat, Json, Rejected, TimeUp
from arena.sandbox.shell import RelayShell, Request
from arena.transcript import Output, Prompt, Reply

# Matches an exit code as mini-swe-agent, Codex, Claude Code and Gemini's agent print it.
EXIT_CODE = re.compile(
    r'(?:returncode(?:": |>)|^Process exited with code |^Exit [cC]ode:? )(-?\d{1,3})\b', re.M
)
FORWARDED_HEADERS = ("anthropic-version", "anthropic-beta")
MAX_REJECTIONS = 20
# If an agent hangs up, the gateway may be at fault if it delayed the call by HELD_SECONDS, or if the call
# took SLOW_SECONDS in all, because the gateway passes a stream on only when it is complete.
HELD_SECONDS, SLOW_SECONDS = 1, 30


class Recorder:
    """Builds a transcript from the agent's calls. Requests repeat the past, so it keeps only what is new."""

    def __init__(self, context: AttemptContext) -> None:
        self._context = context
        self._prompts = Counter(event for event in context.events if isinstance(event, Prompt))
        self._unanswered: dict[str | None, str] = {}  # commands, by call id

    def note_request(self, request_events: Iterable[Prompt | Output]) -> None:
        prompts, events = Counter[Prompt](), list(request_events)
        latest = {event.call_id: event for event in events if isinstance(event, Output)}  # ids may repeat
        for event in events:
            if isinstance(event, Prompt):
                prompts[event] += 1
                if event.text.strip() and prompts[event] > self._prompts[event]:
                    self._context.record(event)
            elif event is latest[event.call_id] and event.call_id in self._unanswered:
                stated = EXIT_CODE.search(event.text[:200]) or EXIT_CODE.search(event.text[-100:])
                code = int(stated[1]) if stated else event.exit_code
                command = self._unanswered.pop(event.call_id)
                self._context.record(replace(event, command=command, exit_code=code))
        self._prompts |= prompts

    def note_reply(self, reply: Reply) -> None:
        self._context.record(reply)
        self._unanswered |= {call.id: call.command for call in reply.calls}


class Gateway:
    def __init__(self, client: ModelClient, context: AttemptContext, shell: RelayShell) -> None:
        self._client, self._context, self._shell, self._recorder = client, context, shell, Recorder(context)
        self._token = f"sk-gateway-{secrets.token_hex(16)}"  # in case the host's network is shared
        self._rejections = 0
        self.called = False  # whether any request went on to the provider
        self.rejection: Rejected | None = None  # set if the provider rejected the latest call
        self.refusal = ""  # why the gateway itself last refused a request

    @property
    def environment(self) -> dict[str, str]:
        address = self._shell.address()
        return {
            "PRIZEFIGHT_MODEL": self._client.model.name,
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), address),
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{address}/v1"),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), self._token),
        }

    def serve(self, request: Request) -> Stop | None:
        """Answers a request, and returns a stop reason or None. Provider and budget faults are raised."""
        apis = self._client.model.provider.apis
        headers = request.headers
        path = request.path.partition("?")[0]
        keys = (
            headers.get("x-api-key"),
            headers.get("x-goog-api-key"),
            headers.get("authorization", "").partition(" ")[2],
        )
        api = next((api for api in apis if api.route(path) is not None), None)
        if self._token not in keys:
            self._refuse(401, "Use the key in OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY.")
        elif api is None:
            served = ", ".join(f"/v1{api.path}" for api in apis)
            self._refuse(404, f"This provider is served at {served}, not at {path[:80]}.")
        elif request.abandoned:
            self._deliver(499, "text/plain", b"")
        else:
            return self._forward(api, api.route(path) or {}, request)
        return None

    def _forward(self, api: ApiFormat, fields: Json, request: Request) -> Stop | None:
        try:
            body, images = filter_request(api, json.loads(request.body) | fields)
            api.address("", self._client.model.complete(api, body)[0])
            request_events = list(api.request_events(body))
        except (Forbidden, *MALFORMED) as error:
            problem = str(error) if isinstance(error, Forbidden) else "The request is malformed."
            self.rejection = Rejected(f"The gateway refused the agent's request. {problem}", problem)
            self._refuse(400, problem)
            return None
        self._recorder.note_request(request_events)
        if stop := self._context.spent_limit():
            return stop
        headers = {
            name: value
            for name in FORWARDED_HEADERS
            if (value := request.headers.get(name)) and value.isascii() and value.isprintable()
        }
        started, self.called, self.rejection = awake_seconds(), True, None
        try:
            answer = self._client.ask(self._context, api, body, headers, images=images)
        except TimeUp:
            return self._context.run_out_of_time()
        except Aborted as error:
            return self._context.abort(error)
        except Rejected as error:  # the agent wrote the request, and may know how to fix it
            self.rejection, self._rejections = error, self._rejections + 1
            if self._rejections >= MAX_REJECTIONS:
                return "done"  # the caller then decides the outcome from `self.rejection`
            self._deliver(400, "application/json", error.body.encode(errors="replace"))
            return None
        self._recorder.note_reply(answer.reply)
        if self._context.seconds_left <= 0:
            return "minutes"
        held = awake_seconds() - started - answer.reply.seconds
        self._deliver(200, answer.content_type, answer.content, held)
        return None

    def _refuse(self, status: int, message: str) -> None:
        self.refusal = message
        error = {"type": "invalid_request_error", "message": f"Prizefight's gateway: {message}"}
        self._shell.answer(status, "application/json", json.dumps({"type": "error", "error": error}).encode())

    def _deliver(self, status: int, content_type: str, body: bytes, held: float = 0) -> None:
        delivery = self._shell.answer(status, content_type, body)
        if not delivery.heard and (held > HELD_SECONDS or delivery.seconds > SLOW_SECONDS):
            problem = f"The agent gave up on a call that took {delivery.seconds:.0f} s to answer."
            raise InfrastructureError(f"{problem} Raise the agent's own time-out.")
