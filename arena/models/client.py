"""The only way to call a model. Each call waits its turn, reserves its cost, is retried and is charged."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from arena.cancel import CancelToken
from arena.errors import InfrastructureError, UserError
from arena.models.budget import Budget
from arena.models.exchange import NOTHING, Endpoint, Exchange
from arena.models.interface import ApiFormat, Json, Rejected, TimeUp, Unavailable
from arena.models.model import Model
from arena.models.retry import RetryPolicy
from arena.store.tables import ChargeRow
from arena.transcript import Reply

FRAMING_TOKENS = 1000  # what a provider adds to a prompt, such as its instructions for using tools
IMAGE_TOKENS = 50_000  # a small file can hold a large image


class Caller(Protocol):
    """An attempt's desk, or a question that is asked with no sandbox."""

    attempt_id: int
    budget: Budget
    cancel: CancelToken
    lost: int  # nanodollars for calls that failed

    @property
    def seconds_left(self) -> float: ...

    @property
    def dollars_limited(self) -> bool: ...


@dataclass(frozen=True)
class ModelResponse:
    reply: Reply
    content_type: str
    content: bytes


@dataclass
class ModelClient:
    """Threads share one."""

    model: Model
    endpoint: Endpoint
    retry_policy: RetryPolicy
    overrun: int = 0  # the most that a call has cost beyond its bound, which later calls reserve as well
    reports_usage: bool = False  # once it has, a reply without it is a failure that may pass

    def ask(
        self,
        caller: Caller,
        api: ApiFormat,
        request: Json,
        headers: Mapping[str, str] | None = None,
        input_tokens: int | None = None,
        images: int = 0,
    ) -> ModelResponse:
        """`input_tokens` is an upper bound, where the caller has a closer one than a token for each byte."""
        request, output_tokens = self.model.complete(api, request)
        body, headers = json.dumps(request).encode(), {**self.model.headers(api, request), **(headers or {})}
        tokens = min(len(body), input_tokens or len(body)) + FRAMING_TOKENS + images * IMAGE_TOKENS
        pricing = self.model.pricing
        max_cost = pricing.max_cost(tokens, output_tokens, long_cache=b'"1h"' in body) if pricing else None
        answer = self.retry_policy.call(
            lambda: self._try(caller, api, body, headers, max_cost), caller.cancel
        )
        if answer.reply.nanos is None and caller.dollars_limited:
            hint = "Try `stream = false`, or remove" if request.get("stream") else "Remove"
            raise UserError(
                f"The server reports no token usage, so dollars can't be limited. {hint} the limits."
            )
        return answer

    def _try(
        self, caller: Caller, api: ApiFormat, body: bytes, headers: Mapping[str, str], max_cost: int | None
    ) -> ModelResponse:
        exchange = Exchange(self.endpoint, api)
        # Only a whole reply says what it cost, so one that is paid for may finish after time is up.
        seconds = caller.seconds_left + (self.endpoint.silence_seconds if max_cost else 0)
        with caller.budget.calling(
            caller.attempt_id, max_cost and max_cost + self.overrun, caller.cancel
        ) as charge:
            try:
                reply = exchange.send(body, headers, seconds)
                if max_cost and caller.dollars_limited and self.reports_usage and exchange.usage is None:
                    raise Unavailable(f"{self.endpoint.base_url} left the token usage out of a reply.")
            except Exception as error:
                self._settle(charge, exchange, max_cost)
                if isinstance(error, TimeUp) or charge.basis == "refused":
                    raise
                charge.basis = "failed"
                caller.lost += charge.nanos or 0
                # Without this, a provider that keeps failing in mid-reply could be paid without end.
                if caller.lost > (self.model.max_call_cost or 0) and isinstance(
                    error, Unavailable | Rejected
                ):
                    raise InfrastructureError(
                        f"Too many calls failed after being paid for. {error}"
                    ) from None
                if isinstance(error, Unavailable):
                    error.paid = bool(charge.nanos)
                raise
            self._settle(charge, exchange, max_cost)
            self.reports_usage |= exchange.usage is not None
            known = exchange.usage is not None or max_cost == 0
            if not (known or caller.dollars_limited):
                charge.nanos = None  # a server that never reports usage: its bounds would pass for its cost
        reply = replace(reply, nanos=charge.nanos if known else None)
        return ModelResponse(reply, exchange.content_type, bytes(exchange.content))

    def _settle(self, charge: ChargeRow, exchange: Exchange, max_cost: int | None) -> None:
        usage, pricing = exchange.usage, self.model.pricing
        if usage is NOTHING:
            charge.basis, charge.nanos = "refused", 0
        elif usage is None:
            charge.basis, charge.nanos = (
                "estimated",
                max_cost and min(max_cost, self.model.max_call_cost or max_cost),
            )
        else:
            charge.basis, charge.nanos = "reported", pricing.cost(usage) if pricing else None
            charge.sqlmodel_update(vars(usage))
            self.overrun = max(self.overrun, (charge.nanos or 0) - (max_cost or 0))
        charge.first_token_seconds = exchange.first_token_seconds
