from sqlmodel import select

from arena.agents.assignment import Assignment
from arena.agents.build import build_agent
from arena.agents.interface import AttemptContext
from arena.cancel import CancelToken
from arena.entrant import Entrant, Limits
from arena.files.tree import File
from arena.models.budget import Budget
from arena.run.attempt import AttemptRunner, Work
from arena.store.attempts import save_entrants, total_spent
from arena.store.tables import AttemptRow, ChargeRow

ASSIGNMENT = Assignment("Improve a.txt.", {"a.txt": File(b"old\n")})


def model_entrant(server, **more):
    return Entrant(name="model", model="openai-compatible/tiny", base_url=server.url, **more)


def attempt(store, sandbox, entrant, assignment=ASSIGNMENT, budget_usd=None, retry_seconds=60, **limits):
    with store.session() as session:
        save_entrants(session, [entrant])
    limits = Limits(**{"nudges": 0, **limits})
    attempt_runner = AttemptRunner(store, sandbox, limits, Budget(store, budget_usd), CancelToken())
    return attempt_runner.attempt(
        Work("work", entrant), build_agent(entrant, False, retry_seconds), assignment
    )


def attempt_context(store, entrant, budget=None, **limits):
    """An attempt with no sandbox, for what needs only a model."""
    with store.session() as session:
        save_entrants(session, [entrant])
        session.add(row := AttemptRow(work_id="work", entrant_id=entrant.id, sandbox="none"))
    budget = budget or Budget(store, None)
    return AttemptContext(row.id, budget, CancelToken(), store, ASSIGNMENT, Limits(**limits), None)


def spent(store):
    with store.session() as session:
        return total_spent(session)


def charges(store):
    with store.session() as session:
        return session.exec(select(ChargeRow).order_by(ChargeRow.id)).all()
