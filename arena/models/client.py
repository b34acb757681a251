"""Every model call goes through here: it waits its turn, reserves its cost, is retried and is charged."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from arena.cancel import CancelToken
from arena.errors import InfrastructureError, UserError
from arena.models.budget import Budget
from arena.models.exchange import NO_USAGE, Endpoint, Exchange
from arena.models.interface import ApiFormat, Json, Rejected, TimeUp, Unavailable
from arena.models.model import Model
from arena.models.retry import RetryPolicy
from arena.store.tables import ChargeRow
from arena.transcript import Event, Prompt, Reply

FRAMING_TOKENS = 1000  # what a provider adds to a prompt, such as its instructions for using tools
IMAGE_TOKENS = 50_000  # a small file can hold a large image
ENVELOPE_BYTES = 1000  # the size of a request without its prompts and the user's parameters
QUESTION_SECONDS = 1800


@dataclass
class Caller:
    """Names the attempt that pays for a call. A plain Caller asks one question, limited by the budget."""

    attempt_id: int
    budget: Budget
    cancel: CancelToken
    wasted: int = field(default=0, init=False)  # nanodollars for failed calls; only the budget pays them

    @property
    def seconds_left(self) -> float:
        return QUESTION_SECONDS

    @property
    def dollars_limited(self) -> bool:
        return self.budget.limit is not None


@dataclass(frozen=True)
class ModelResponse:
    reply: Reply
    content_type: str
    content: bytes


@dataclass
class ModelClient:
    """Calls one entrant's model. Several threads share one client."""

    model: Model
    endpoint: Endpoint
    retry_policy: RetryPolicy
    stream: bool = True
    overrun: int = 0  # the most that a call has cost above its bound; later calls reserve this too
    reports_usage: bool = False  # once the server has reported usage, a reply without it is retried

    def ask(
        self,
        caller: Caller,
        api: ApiFormat,
        request: Json,
        headers: Mapping[str, str] | None = None,
        input_tokens: int | None = None,
        images: int = 0,
    ) -> ModelResponse:
        """Sends a request. `input_tokens` may give a tighter upper bound than one token for each byte."""
        request, output_tokens = self.model.complete(api, request)
        body, headers = json.dumps(request).encode(), {**self.model.headers(api, request), **(headers or {})}
        tokens = min(len(body), input_tokens or len(body)) + FRAMING_TOKENS + images * IMAGE_TOKENS
        pricing = self.model.pricing
        max_cost = pricing.max_cost(tokens, output_tokens, long_cache=b'"1h"' in body) if pricing else None
        send = partial(self._try, caller, api, body, headers, max_cost)
        answer = self.retry_policy.call(send, caller.cancel)
        if answer.reply.nanos is None and caller.dollars_limited:
            hint = "Try `stream = false`, or remove" if request.get("stream") else "Remove"
            problem = "The server reports no token usage, so dollars can't be limited."
            raise UserError(f"{problem} {hint} the limits.")
        return answer

    def request(self, transcript: Sequence[Event], tools: bool) -> tuple[ApiFormat, Json]:
        """Writes a request in the provider's preferred API."""
        api = self.model.provider.apis[0]
        return api, api.request(transcript, tools) | ({"stream": True} if self.stream else {})

    def ask_once(self, caller: Caller, prompts: Sequence[Prompt]) -> Reply:
        """Asks one question, with no tool and no conversation to follow."""
        api, request = self.request(prompts, tools=False)
        request.pop("cache_control", None)  # no later call would read the cache that this one pays to write
        try:
            return replace(self.ask(caller, api, request).reply, calls=(), raw=None)
        except TimeUp:
            minutes = QUESTION_SECONDS // 60
            raise InfrastructureError(f"The model was still writing after {minutes} minutes.") from None

    def _try(
        self, caller: Caller, api: ApiFormat, body: bytes, headers: Mapping[str, str], max_cost: int | None
    ) -> ModelResponse:
        exchange = Exchange(self.endpoint, api)
        # Only a whole reply says what it cost, so a paid reply may finish after time is up.
        seconds = caller.seconds_left + (self.endpoint.silence_seconds if max_cost else 0)
        reserved = max_cost and max_cost + self.overrun
        with caller.budget.calling(caller.attempt_id, reserved, caller.cancel) as charge:
            try:
                reply = exchange.send(body, headers, seconds)
                if max_cost and caller.dollars_limited and self.reports_usage and exchange.usage is None:
                    raise Unavailable(f"{self.endpoint.base_url} left the token usage out of a reply.")
            except Exception as error:
                self._settle(charge, exchange, max_cost)
                if isinstance(error, TimeUp) or charge.basis == "refused":
                    raise
                charge.basis = "failed"
                caller.wasted += charge.nanos or 0
                # Without this, a provider that keeps failing in mid-reply could be paid without end.
                too_expensive = caller.wasted > (self.model.max_call_cost or 0)
                if too_expensive and isinstance(error, Unavailable | Rejected):
                    problem = f"Too many calls failed after being paid for. {error}"
                    raise InfrastructureError(problem) from None
                if isinstance(error, Unavailable):
                    error.paid = bool(charge.nanos)
                raise
            self._settle(charge, exchange, max_cost)
            self.reports_usage |= exchange.usage is not None
            known = exchange.usage is not None or max_cost == 0
            if not (known or caller.dollars_limited):
                charge.nanos = None  # the server never reports usage, and a bound is not a cost
        reply = replace(reply, nanos=charge.nanos if known else None)
        return ModelResponse(reply, exchange.content_type, bytes(exchange.content))

    def _settle(self, charge: ChargeRow, exchange: Exchange, max_cost: int | None) -> None:
        usage, pricing = exchange.usage, self.model.pricing
        if usage is NO_USAGE:
            charge.basis, charge.nanos = "refused", 0
        elif usage is None:
            estimate = max_cost and min(max_cost, self.model.max_call_cost or max_cost)
            charge.basis, charge.nanos = "estimated", estimate
        else:
            charge.basis, charge.nanos = "reported", pricing.cost(usage) if pricing else None
            charge.sqlmodel_update(vars(usage))
            self.overrun = max(self.overrun, (charge.nanos or 0) - (max_cost or 0))
        charge.first_token_seconds = exchange.first_token_seconds


def request_bytes(prompts: Sequence[Prompt]) -> int:
    return sum(len(json.dumps(prompt.text)) for prompt in prompts)


def max_query_cost(model: Model, prompt_bytes: int) -> int | None:
    """Returns the most nanodollars that `ModelClient` reserves for a question: a token for each byte."""
    tokens = prompt_bytes + len(json.dumps(model.params)) + ENVELOPE_BYTES + FRAMING_TOKENS
    return model.pricing.max_cost(tokens, model.max_tokens, long_cache=True) if model.pricing else None
