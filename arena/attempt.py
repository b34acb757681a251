"""One entrant's go at one assignment."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, update

from arena.agents.baseline import Baseline
from arena.agents.interface import PROMPTS, Agent, Desk, Stop
from arena.assignment import Assignment, most_bytes
from arena.entrant import Entrant, Limits
from arena.errors import InfrastructureError
from arena.files import Tree
from arena.halt import Halt
from arena.ledger import Ledger
from arena.money import to_nanos
from arena.sandbox.guest.trees import Unsaveable
from arena.sandbox.interface import Sandbox
from arena.sandbox.shell import Shell
from arena.store.attempts import close_abandoned, finished_attempt, load_transcript
from arena.store.database import Store, insert_new, insist
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import AttemptRow, EventRow, now
from arena.stumbles import count_stumbles
from arena.templates import render
from arena.transcript import Event, Prompt, Reply, count_nudges, event_to_json


@dataclass(frozen=True)
class Work:
    """A piece of work, which is done once however often it is asked for."""

    id: str
    entrant: Entrant
    match_id: str | None = None
    round: int | None = None


@dataclass(frozen=True)
class Attempt:
    stop: str
    transcript: list[Event]
    snapshot_id: str
    files: Tree


def load_attempt(store: Store, work_id: str) -> Attempt | None:
    with store.session() as session:
        if (row := finished_attempt(session, work_id)) and row.stop and row.snapshot_id:
            files = load_snapshot(session, row.snapshot_id)
            return Attempt(row.stop, load_transcript(session, row.id), row.snapshot_id, files)
    return None


@contextmanager
def opened(store: Store, row: AttemptRow) -> Iterator[None]:
    """Stores an attempt, and closes it after any fault. Near the budget, a cluster waits for open ones."""
    id = None

    def close() -> None:
        with store.session() as session:
            close_abandoned(session, col(AttemptRow.id) == id)

    try:
        with store.session() as session:
            session.add(row)
            session.flush()
            id = row.id  # a commit whose answer is lost may be stored all the same
        yield
    except Exception:
        insist(close)
        raise


@dataclass(frozen=True)
class Workshop:
    """Where attempts are made."""

    store: Store
    sandbox: Sandbox
    limits: Limits
    ledger: Ledger
    halt: Halt
    worker: str | None = None  # its address, on a cluster

    def attempt(self, work: Work, agent: Agent, assignment: Assignment) -> Attempt:
        if done := load_attempt(self.store, work.id):
            return done
        allowance = to_nanos(self.limits.usd or 0) if work.entrant.model else 0
        with self.ledger.admitting(work.id, allowance, self.halt):
            return self._make(work, agent, assignment)

    def _make(self, work: Work, agent: Agent, assignment: Assignment) -> Attempt:
        row = AttemptRow(
            work_id=work.id,
            entrant_id=work.entrant.id,
            match_id=work.match_id,
            round=work.round,
            sandbox=(assignment.spec.sandbox or self.sandbox).name,
            worker=self.worker,
        )
        try:
            with opened(self.store, row):
                if isinstance(agent, Baseline) and agent.name not in assignment.scripts:
                    return self._idle(row, assignment)
                return self._carry_out(row, work, agent, assignment)
        except IntegrityError:
            # A cluster may do the same work twice. The attempt that was stored first is the one.
            if first := load_attempt(self.store, work.id):
                return first
            raise

    def _idle(self, row: AttemptRow, assignment: Assignment) -> Attempt:
        """With no command to run there is no need of a sandbox, or of copying a large repository into one."""
        assert row.id is not None
        brief = Prompt("user", assignment.brief)
        with self.store.session() as session:
            insert_new(session, [EventRow(attempt_id=row.id, number=0, data=event_to_json(brief))])
            return _finish(session, row, assignment, "done", [brief], assignment.files)

    def _carry_out(self, row: AttemptRow, work: Work, agent: Agent, assignment: Assignment) -> Attempt:
        assert row.id is not None
        spec = replace(assignment.spec, folders=tuple(assignment.extras))
        with agent.open_shell(self.sandbox, spec) as shell:
            _furnish(shell, assignment)
            desk = Desk(row.id, assignment, self.limits, shell, self.store, self.ledger, self.halt)
            nudges = 0 if work.entrant.baseline else self.limits.nudges  # a script can't hear one
            stop, files = _see_through(agent, desk, nudges)
        with self.store.session() as session:
            return _finish(session, row, assignment, stop, desk.events, files, desk.seconds)


def _base(assignment: Assignment) -> Tree:
    return assignment.files if assignment.base is None else assignment.base


def _finish(
    session: Session,
    row: AttemptRow,
    assignment: Assignment,
    stop: Stop,
    events: list[Event],
    files: Tree,
    seconds: float = 0,
) -> Attempt:
    snapshot_id = save_snapshot(session, files, _base(assignment))
    steps = sum(isinstance(event, Reply) for event in events)
    totals = {"steps": steps, "seconds": seconds, "ended_at": now(), **vars(count_stumbles(events))}
    finishing = update(AttemptRow).where(col(AttemptRow.id) == row.id)
    session.exec(finishing.values(stop=stop, snapshot_id=snapshot_id, **totals))
    return Attempt(stop, events, snapshot_id, files)


def _see_through(agent: Agent, desk: Desk, nudges: int) -> tuple[Stop, Tree]:
    """Lets the agent work, and nudges it if it stops of its own accord with nothing usable."""
    assignment, base = desk.assignment, _base(desk.assignment)
    while True:
        stop = agent.work(desk)
        try:
            files = desk.shell.get(most_bytes(base))
        except Unsaveable as error:
            desk.record(Prompt("system", f"Your changes were dropped: /workspace was not saved, as {error}."))
            return "unsaveable", assignment.files
        if stop != "done" or desk.spent_limit() or count_nudges(desk.events) >= nudges:
            return stop, files
        if assignment.usable(files, desk.events) if assignment.usable else files != assignment.files:
            return stop, files
        desk.record(Prompt("user", render(PROMPTS / "nudge.md"), nudge=True))


def _furnish(shell: Shell, assignment: Assignment) -> None:
    shell.put(assignment.files)
    for folder, tree in assignment.extras.items():
        shell.put(tree, folder)
    if assignment.prepare and (result := shell.run(assignment.prepare, seconds=600)).exit_code:
        raise InfrastructureError(f"The workspace could not be prepared: {result.output[-300:]}")
