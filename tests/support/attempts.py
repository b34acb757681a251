from arena.agents.hiring import hire
from arena.assignment import Assignment
from arena.attempt import Work, Workshop
from arena.entrant import Entrant, Limits
from arena.files import File
from arena.halt import Halt
from arena.ledger import Ledger
from arena.store.attempts import save_entrants

ASSIGNMENT = Assignment("Improve a.txt.", {"a.txt": File(b"old\n")})


def model_entrant(server, **more):
    return Entrant(name="model", model="openai-compatible/tiny", base_url=server.url, **more)


def attempt(store, sandbox, entrant, assignment=ASSIGNMENT, budget_usd=None, retry_seconds=60, **limits):
    with store.session() as session:
        save_entrants(session, [entrant])
    workshop = Workshop(store, sandbox, Limits(**limits), Ledger(store, budget_usd), Halt())
    return workshop.attempt(Work("work", entrant), hire(entrant, False, retry_seconds), assignment)
