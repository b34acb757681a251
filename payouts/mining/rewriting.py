"""A model that has seen the fix and the tests writes a brief's story."""

from dataclasses import dataclass

from arena.entrant import Entrant
from arena.ids import identify
from arena.run.engine import Engine
from arena.store.attempts import entrant_row
from arena.store.database import insert_new
from arena.templates import render
from arena.transcript import Prompt, Reply
from payouts.mining.brief import AMPLE_WORDS, PROMPTS, Briefing
from payouts.mining.history import Skipped
from payouts.mining.validation import Proof

ROLE = "briefs"
TRIES, MAX_CHARACTERS, MAX_FAILING = 2, 40_000, 50


@dataclass(frozen=True)
class Rewriter:
    engine: Engine  # it has an agent under the entrant's name
    entrant: Entrant

    def brief(self, briefing: Briefing, proof: Proof) -> str:
        """Raises Skipped and InfrastructureError."""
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
        for _ in range(TRIES):
            reply = self._ask(request)
            if briefing.fix.is_in(reply.text):
                problem = "it contains the fix"
            elif reply.cut or len(reply.text.split()) < AMPLE_WORDS:
                problem = "it is cut off or nearly empty"
            else:
                return briefing.around(reply.text.strip(), proof)
            request += render(PROMPTS / "again.md", ticket=reply.text, problem=problem)
        raise Skipped("the model's brief was rejected", problem)

    def _ask(self, request: str) -> Reply:
        """The prompts show the fix, so they are not stored. The same question is paid for only once."""
        asked, system = entrant_row(self.entrant, ROLE), render(PROMPTS / "rewrite_system.md")
        with self.engine.store.session() as session:
            insert_new(session, [asked])
        prompts = [Prompt("system", system), Prompt("user", request)]
        return self.engine.ask_once(
            self.entrant.name, asked, identify(asked.id, system, request), prompts, secret=True
        )
