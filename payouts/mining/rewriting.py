"""A brief's story, written by a model that has seen the fix and the tests."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from arena.cancel import CancelToken
from arena.models.client import ModelClient
from arena.models.exchange import NOTHING, Exchange
from arena.templates import render
from arena.transcript import Event, Prompt, Reply
from payouts.mining.brief import AMPLE_WORDS, PROMPTS, Briefing
from payouts.mining.history import Skipped
from payouts.mining.journal import Charge
from payouts.mining.validation import Proof

TRIES, MAX_CHARACTERS, MAX_FAILING = 2, 40_000, 50


@dataclass(frozen=True)
class Rewriter:
    client: ModelClient
    record: Callable[[Charge], None]

    def brief(self, briefing: Briefing, proof: Proof) -> str:
        """Raises PassedOver and InfrastructureError."""
        change = briefing.change
        fix, tests = (
            change.patch(change.paths(role)).decode(errors="replace") for role in ("source", "test")
        )
        request = render(
            PROMPTS / "rewrite.md",
            story=briefing.story[:MAX_CHARACTERS],
            fix=fix[:MAX_CHARACTERS],
            tests=tests[:MAX_CHARACTERS],
            failing=[*proof.failures][:MAX_FAILING],
        )
        events: list[Event] = [
            Prompt("system", render(PROMPTS / "rewrite_system.md")),
            Prompt("user", request),
        ]
        for _ in range(TRIES):
            reply = self.client.retry_policy.call(partial(self._ask, events), CancelToken())
            if briefing.fix.is_in(reply.text):
                problem = "it contains the fix"
            elif reply.cut or len(reply.text.split()) < AMPLE_WORDS:
                problem = "it is cut off or nearly empty"
            else:
                return briefing.around(reply.text.strip(), proof)
            events += [reply, Prompt("user", render(PROMPTS / "again.md", problem=problem))]
        raise Skipped("the model's brief was rejected", problem)

    def _ask(self, events: list[Event]) -> Reply:
        model, endpoint = self.client.model, self.client.endpoint
        api = model.provider.apis[0]
        body, _ = model.complete(api, api.request(events, tools=False) | {"stream": True})
        exchange = Exchange(endpoint, api)
        try:
            return exchange.send(
                json.dumps(body).encode(), model.headers(api, body), endpoint.silence_seconds
            )
        finally:  # a reply that is broken or rejected was paid for all the same
            if (usage := exchange.usage) is not NOTHING:
                nanos = model.pricing.cost(usage) if usage and model.pricing else None
                tokens = usage.input_tokens + usage.output_tokens if usage else 0
                self.record(Charge(model=model.name, tokens=tokens, nanos=nanos))
