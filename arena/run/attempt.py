"""One entrant's go at one assignment."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, update

from arena.agents.assignment import Assignment, max_snapshot_bytes
from arena.agents.baseline import Baseline
from arena.agents.interface import PROMPTS, Agent, AttemptContext, Stop
from arena.cancel import CancelToken
from arena.entrant import Entrant, Limits
from arena.errors import InfrastructureError
from arena.files.tree import Tree
from arena.guest.trees import Unsaveable
from arena.models.budget import Budget
from arena.money import to_nanos
from arena.sandbox.interface import Sandbox
from arena.sandbox.shell import Shell
from arena.store.attempts import close_abandoned, finished_attempt, load_transcript
from arena.store.database import Store, insert_new, retry_write
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import AttemptRow, EventRow, now
from arena.templates import render
from arena.transcript import Event, Output, Prompt, Reply, count_nudges, event_to_json

# What differs between two runs with the same result: our note of the limits left, Codex's heading, and
# Claude Code's reminders.
INCIDENTAL = re.compile(
    r"; left: [^\n]*\]\Z|^(?:Chunk ID|Wall time):[^\n]*|<system-reminder>.*", re.MULTILINE | re.DOTALL
)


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
        retry_write(close)
        raise


@dataclass(frozen=True)
class AttemptRunner:
    """Where attempts are made."""

    store: Store
    sandbox: Sandbox
    limits: Limits
    budget: Budget
    cancel: CancelToken
    worker: str | None = None  # its address, on a cluster

    def attempt(self, work: Work, agent: Agent, assignment: Assignment) -> Attempt:
        if done := load_attempt(self.store, work.id):
            return done
        allowance = to_nanos(self.limits.usd or 0) if work.entrant.model else 0
        with self.budget.admitting(work.id, allowance, self.cancel):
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
            _upload_files(shell, assignment)
            context = AttemptContext(
                row.id, assignment, self.limits, shell, self.store, self.budget, self.cancel
            )
            nudges = 0 if work.entrant.baseline else self.limits.nudges  # a script can't hear one
            stop, files = _run_with_nudges(agent, context, nudges)
        with self.store.session() as session:
            return _finish(session, row, assignment, stop, context.events, files, context.seconds)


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
    totals = {"steps": steps, "seconds": seconds, "ended_at": now(), **vars(attempt_stats(events))}
    finishing = update(AttemptRow).where(col(AttemptRow.id) == row.id)
    session.exec(finishing.values(stop=stop, snapshot_id=snapshot_id, **totals))
    return Attempt(stop, events, snapshot_id, files)


def _run_with_nudges(agent: Agent, context: AttemptContext, nudges: int) -> tuple[Stop, Tree]:
    """Lets the agent work, and nudges it if it stops of its own accord with nothing usable."""
    assignment, base = context.assignment, _base(context.assignment)
    while True:
        stop = agent.work(context)
        try:
            files = context.shell.get(max_snapshot_bytes(base))
        except Unsaveable as error:
            context.record(
                Prompt("system", f"Your changes were dropped: /workspace was not saved, as {error}.")
            )
            return "unsaveable", assignment.files
        if stop != "done" or context.spent_limit() or count_nudges(context.events) >= nudges:
            return stop, files
        if assignment.usable(files, context.events) if assignment.usable else files != assignment.files:
            return stop, files
        context.record(Prompt("user", render(PROMPTS / "nudge.md"), nudge=True))


def _upload_files(shell: Shell, assignment: Assignment) -> None:
    shell.put(assignment.files)
    for folder, tree in assignment.extras.items():
        shell.put(tree, folder)
    if assignment.prepare and (result := shell.run(assignment.prepare, seconds=600)).exit_code:
        raise InfrastructureError(f"The workspace could not be prepared: {result.output[-300:]}")


@dataclass(frozen=True)
class AttemptStats:
    nudges: int
    commands: int
    failed_commands: int  # those that ended with an error, or were too malformed to run
    loops: int  # commands that had been run before, with the same result
    cut_replies: int


def attempt_stats(events: Sequence[Event]) -> AttemptStats:
    outputs = [event for event in events if isinstance(event, Output)]
    replies = [event for event in events if isinstance(event, Reply)]
    malformed = sum(call.problem is not None for reply in replies for call in reply.calls)
    distinct = {(output.command, output.exit_code, INCIDENTAL.sub("", output.text)) for output in outputs}
    return AttemptStats(
        nudges=count_nudges(events),
        commands=len(outputs),
        failed_commands=sum(bool(output.exit_code) for output in outputs) + malformed,
        loops=len(outputs) - len(distinct),
        cut_replies=sum(reply.cut is not None for reply in replies),
    )
