from sqlmodel import select

from arena.agents.hiring import hire
from arena.agents.interface import Desk
from arena.assignment import Assignment
from arena.attempt import Work, Workshop
from arena.entrant import Entrant, Limits
from arena.files import File
from arena.halt import Halt
from arena.ledger import Ledger
from arena.store.attempts import save_entrants, total_spent
from arena.store.tables import AttemptRow, ChargeRow

ASSIGNMENT = Assignment("Improve a.txt.", {"a.txt": File(b"old\n")})


def model_entrant(server, **more):
    return Entrant(name="model", model="openai-compatible/tiny", base_url=server.url, **more)


def attempt(store, sandbox, entrant, assignment=ASSIGNMENT, budget_usd=None, retry_seconds=60, **limits):
    with store.session() as session:
        save_entrants(session, [entrant])
    limits = Limits(**{"nudges": 0, **limits})
    workshop = Workshop(store, sandbox, limits, Ledger(store, budget_usd), Halt())
    return workshop.attempt(Work("work", entrant), hire(entrant, False, retry_seconds), assignment)


def desk(store, entrant, ledger=None, **limits):
    """An attempt with no sandbox, for what needs only a model."""
    with store.session() as session:
        save_entrants(session, [entrant])
        session.add(row := AttemptRow(work_id="work", entrant_id=entrant.id, sandbox="none"))
    return Desk(row.id, ASSIGNMENT, Limits(**limits), None, store, ledger or Ledger(store, None), Halt())


def spent(store):
    with store.session() as session:
        return total_spent(session)


def charges(store):
    with store.session() as session:
        return session.exec(select(ChargeRow).order_by(ChargeRow.id)).all()
