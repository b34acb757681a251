"""The one way to a model: each call waits its turn, is reserved for, retried and charged."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from arena.agents.caller import Caller
from arena.errors import InfrastructureError, UserError
from arena.models.exchange import NOTHING, Endpoint, Exchange
from arena.models.interface import Json, Rejected, TimeUp, Unavailable, Wire
from arena.models.model import Model
from arena.models.retry import Patience
from arena.store.tables import ChargeRow
from arena.transcript import Reply

FRAMING_TOKENS = 1000  # what a provider adds to a prompt, such as its instructions for using tools
IMAGE_TOKENS = 50_000  # a small file can hold a large image


@dataclass(frozen=True)
class Answer:
    reply: Reply
    content_type: str
    content: bytes


@dataclass
class Line:
    """Threads share one."""

    model: Model
    endpoint: Endpoint
    patience: Patience
    surprise: int = 0  # the most that a call has cost beyond its bound, which later calls reserve as well
    reports_usage: bool = False  # once it has, a reply without it is a failure that may pass

    def ask(
        self,
        caller: Caller,
        wire: Wire,
        request: Json,
        headers: Mapping[str, str] | None = None,
        input_tokens: int | None = None,
        images: int = 0,
    ) -> Answer:
        """`input_tokens` is an upper bound, where the caller has a closer one than a token for each byte."""
        request, output_tokens = self.model.complete(wire, request)
        body, headers = json.dumps(request).encode(), {**self.model.headers(wire, request), **(headers or {})}
        tokens = min(len(body), input_tokens or len(body)) + FRAMING_TOKENS + images * IMAGE_TOKENS
        tariff = self.model.tariff
        most = tariff.most(tokens, output_tokens, long_cache=b'"1h"' in body) if tariff else None
        answer = self.patience.call(lambda: self._try(caller, wire, body, headers, most), caller.halt)
        if answer.reply.nanos is None and caller.dollars_limited:
            cure = "Try `stream = false`, or remove" if request.get("stream") else "Remove"
            raise UserError(
                f"The server reports no token usage, so dollars can't be limited. {cure} the limits."
            )
        return answer

    def _try(
        self, caller: Caller, wire: Wire, body: bytes, headers: Mapping[str, str], most: int | None
    ) -> Answer:
        exchange = Exchange(self.endpoint, wire)
        # Only a whole reply says what it cost, so one that is paid for may finish after time is up.
        seconds = caller.seconds_left + (self.endpoint.silence_seconds if most else 0)
        with caller.ledger.calling(caller.attempt_id, most and most + self.surprise, caller.halt) as charge:
            try:
                reply = exchange.send(body, headers, seconds)
                if most and caller.dollars_limited and self.reports_usage and exchange.usage is None:
                    raise Unavailable(f"{self.endpoint.base_url} left the token usage out of a reply.")
            except Exception as error:
                self._settle(charge, exchange, most)
                if isinstance(error, TimeUp) or charge.basis == "refused":
                    raise
                charge.basis = "failed"
                caller.lost += charge.nanos or 0
                # Without this, a provider that keeps failing in mid-reply could be paid without end.
                if caller.lost > (self.model.dearest_call or 0) and isinstance(error, Unavailable | Rejected):
                    raise InfrastructureError(
                        f"Too many calls failed after being paid for. {error}"
                    ) from None
                if isinstance(error, Unavailable):
                    error.paid = bool(charge.nanos)
                raise
            self._settle(charge, exchange, most)
            self.reports_usage |= exchange.usage is not None
            known = exchange.usage is not None or most == 0
            if not (known or caller.dollars_limited):
                charge.nanos = None  # a server that never reports usage: its bounds would pass for its cost
        reply = replace(reply, nanos=charge.nanos if known else None)
        return Answer(reply, exchange.content_type, bytes(exchange.content))

    def _settle(self, charge: ChargeRow, exchange: Exchange, most: int | None) -> None:
        usage, tariff = exchange.usage, self.model.tariff
        if usage is NOTHING:
            charge.basis, charge.nanos = "refused", 0
        elif usage is None:
            charge.basis, charge.nanos = "estimated", most and min(most, self.model.dearest_call or most)
        else:
            charge.basis, charge.nanos = "reported", tariff.cost(usage) if tariff else None
            charge.sqlmodel_update(vars(usage))
            self.surprise = max(self.surprise, (charge.nanos or 0) - (most or 0))
        charge.first_token_seconds = exchange.first_token_seconds
