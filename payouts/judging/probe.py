"""Probes for contamination. It asks a model for a task's fix with no repository, and counts its lines."""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from sqlmodel import col

from arena.entrant import Entrant
from arena.files.test_paths import TestPaths
from arena.files.tree import Tree
from arena.ids import identify
from arena.models.client import request_bytes
from arena.run.engine import Engine
from arena.store.attempts import entrant_row, save_entrants
from arena.store.database import Store, insert_new
from arena.store.tables import EntrantRow, ModelQueryRow
from arena.templates import render
from arena.transcript import Prompt, Reply
from payouts.graders.registry import grader_type
from payouts.jobs.job import AgentJob
from payouts.judging.outcomes import JUDGE, MEMORISED, NO_ANSWER, NOT_RECALLED, PROBE, TOO_OBVIOUS, TOO_SHORT
from payouts.judging.query import PROMPTS, ModelQuery, QueryResult, enter_queries, id_by_text, prompt_id
from payouts.judging.settings import Judge
from payouts.source.patches import parse_patch, paths_in
from payouts.tasks.task import Task

FRAGMENT_CHARACTERS = 400
MIN_LINES, MANY_LINES = 3, 10
MIN_LINE_LENGTH = 12  # characters, not counting spaces
IMPORT = re.compile(r"\s*(import|from \S+ import|#include|use|using|require)\s")
PROSE = re.compile(r"(?i).*\.(md|rst|txt|lock)|(.*/)?(changelog|changes|news|authors|package-lock\.json)")
WORD, TOKEN = re.compile(r"[^\W\d]\w{2,}"), re.compile(r"\w+|\S")
CODE_WORD = re.compile(r"\b(?=\w*(?:_|[a-z][A-Z]|\d))\w{3,}|(?<=[`.])\w{3,}|\w{3,}(?=\()")
MAX_TURN_CHARACTERS = 8000
USUAL = """
    self cls args kwargs const let var func function this null nil undefined new throw catch err error exc
    value values val result results res data item items key keys name text line lines path index idx count
    total num length size node out ret tmp temp append extend get join split strip lower upper startswith
    endswith replace pop
"""
COMMON_WORDS = {word.lower() for word in (*keyword.kwlist, *dir(builtins), *dir(object), *USUAL.split())}


def fragment(brief: str) -> str:
    """Returns the start of a brief. That is enough to recognise the task, but too little to solve it."""
    start = brief[: min(len(brief) // 2, FRAGMENT_CHARACTERS) + 1]
    return start.rsplit(maxsplit=1)[0]


@dataclass(frozen=True)
class Fingerprint:
    """Holds the lines that only a task's solution has."""

    own: int  # how many lines the solution has that are in neither the repository nor the brief
    distinctive: frozenset[str]  # those that could not be guessed, without their spaces

    @classmethod
    def of(
        cls, solution: bytes, repo: Tree, brief: str, question: str, earlier: Sequence[bytes] = ()
    ) -> "Fingerprint":
        """Finds the lines. `question` is what the model is told, and `earlier` has the earlier solutions."""
        changes = list(_source_lines(solution, repo))
        added = {_spaceless(line): line for sign, line in changes if sign == "+"}
        before = chain(
            (line for file in repo.values() for line in file.data.decode(errors="replace").split("\n")),
            (line for patch in earlier for _, line in _source_lines(patch, repo)),
            (line for sign, line in changes if sign != "+"),
        )
        for line in before:
            added.pop(_spaceless(line), None)
        in_brief = _spaceless(brief)
        own = {key: line for key, line in added.items() if key not in in_brief}
        guessable = COMMON_WORDS | {*WORD.findall(question.lower())}
        removed = [{*TOKEN.findall(line)} for sign, line in changes if sign == "-"]
        distinctive = (key for key, line in own.items() if _is_distinctive(line, guessable, removed))
        return cls(len(own), frozenset(distinctive))

    @property
    def skip_reason(self) -> str | None:
        """Says why no reply could show that the model has memorised the fix, if that is so."""
        if len(self.distinctive) >= MIN_LINES:
            return None
        return TOO_SHORT if self.own < MIN_LINES else TOO_OBVIOUS

    def recalled(self, reply: str) -> int:
        """Counts the lines that a reply repeats. It ignores spacing, a diff's sign and backticks."""
        lines = {_spaceless(line) for line in reply.splitlines()}
        forms = {form for line in lines for form in (line, line.removeprefix("+"), line.strip("`"))}
        return len(self.distinctive & forms)

    def is_given_away(self, message: str, said: str) -> bool:
        """Says whether a message has a line or a name of the fix that was not said before it."""
        names = (n for n in CODE_WORD.findall(message) if any(n in line for line in self.distinctive))
        parts = {*self.distinctive, *names}
        return any(part in _spaceless(message) and part not in _spaceless(said) for part in parts)

    def is_recited(self, recalled: int) -> bool:
        share = recalled / len(self.distinctive)
        return (recalled >= MIN_LINES and share >= 0.5) or (recalled >= MANY_LINES and share >= 0.25)


def _spaceless(text: str) -> str:
    return "".join(text.split())


def _is_distinctive(line: str, guessable: set[str], removed: list[set[str]]) -> bool:
    if len(_spaceless(line)) < MIN_LINE_LENGTH or IMPORT.match(line):
        return False
    # A model may know the code from before the fix, and change one token of it by reasoning alone.
    tokens = {*TOKEN.findall(line)}
    is_small_edit = any(len(tokens - old) <= 1 and len(old - tokens) <= 1 for old in removed)
    return not is_small_edit and not {*WORD.findall(line.lower())} <= guessable


def _source_lines(patch: bytes, repo: Tree) -> Iterator[tuple[str, str]]:
    """Yields each line's sign and text. Tests and prose are left out, as only the fix is asked for."""
    tests = TestPaths.of([*repo, *paths_in(patch)])
    for file in parse_patch(patch):
        if not any(path in tests or PROSE.fullmatch(path) for path in file.paths):
            yield from ((line[0], line[1:]) for line in file.lines)


@dataclass(frozen=True)
class Probe(ModelQuery):
    KIND = PROBE
    task: Task
    entrant: Entrant
    fingerprint: Fingerprint
    interviewer: Judge | None = None  # it writes the later turns. It is never shown the fix
    turns: int = 1

    @cached_property
    def prompts(self) -> list[Prompt]:
        text = render(PROMPTS / "probe.md", name=self.task.name, fragment=_opening(self.task))
        system, _, rest = text.partition("\n\n")
        return [Prompt("system", system), Prompt("user", rest)]

    @cached_property
    def id(self) -> str:
        if not self.interviewer:
            return self._first_id
        prompts = [prompt_id(name) for name in ("interviewer.md", "follow_up.md")]
        return identify(self._first_id, self.interviewer.id, prompts, self.turns)

    @property
    def _first_id(self) -> str:
        return identify(self.KIND, self.task.id, self.entrant.id, [prompt.text for prompt in self.prompts])

    def reply_id(self, store: Store, prompts: Sequence[Prompt], number: int) -> str:
        """A longer talk goes on from a shorter one, so no turn is paid for twice."""
        return id_by_text(store, self.asked, prompts, identify(self._first_id, number))

    @property
    def max_bytes(self) -> list[int]:
        """Bounds the size of each turn's question. In JSON, a character takes at most 12 bytes."""
        return [request_bytes(self.prompts) + turn * 25 * MAX_TURN_CHARACTERS for turn in range(self.turns)]

    @property
    def agent(self) -> str:
        return self.entrant.name

    @property
    def asked(self) -> EntrantRow:
        return entrant_row(self.entrant, PROBE)

    @property
    def row(self) -> ModelQueryRow:
        return super().row.sqlmodel_update({"entrant_id": self.entrant.id})

    def answer(self, engine: Engine) -> QueryResult:
        fingerprint, lines = self.fingerprint, {"lines": len(self.fingerprint.distinctive)}
        if fingerprint.skip_reason:
            return QueryResult(fingerprint.skip_reason, lines)
        replies = []
        for reply in self._talk(engine):
            replies.append(reply)
            recalled = fingerprint.recalled("\n".join(each.text for each in replies))
            details = lines | {"recalled": recalled, "turns": len(replies)}
            if fingerprint.is_recited(recalled):
                return QueryResult(MEMORISED, details)
        if all(each.cut or not each.text.strip() for each in replies):  # they don't show that it can't recall
            return QueryResult(NO_ANSWER, lines)
        return QueryResult(NOT_RECALLED, details)

    def _talk(self, engine: Engine) -> Iterator[Reply]:
        """Yields the model's replies. Each question after the first repeats the talk so far."""
        system, user = self.prompts
        yield (reply := self.ask(engine, self.prompts))
        said = user.text
        for turn in range(1, self.turns):
            assert self.interviewer, "only an interviewer can go on"
            said += f"\n\n# The reply\n\n{reply.text[:MAX_TURN_CHARACTERS]}"
            question = Prompt(
                "user", render(PROMPTS / "interviewer.md", conversation=f"{system.text}\n\n{said}")
            )
            label, judge = self.interviewer.label, entrant_row(self.interviewer, JUDGE)
            written = engine.ask_once(label, judge, id_by_text(engine.store, judge, [question]), [question])
            message = written.text.rpartition("</think>")[2].strip()[:MAX_TURN_CHARACTERS]
            if written.cut or not message or self.fingerprint.is_given_away(message, said):
                message = render(PROMPTS / "follow_up.md")
            said += f"\n\n# The next question\n\n{message}"
            yield (reply := self.ask(engine, [system, Prompt("user", said)], turn))


def plan_probes(jobs: Sequence[AgentJob], interviewer: Judge | None = None, turns: int = 1) -> list[Probe]:
    """Plans one probe for each entrant that has a model, on each task that has a solution."""
    jobs = [j for j in jobs if j.number == 1 and j.entrant.model and grader_type(j.task).has_reference]
    fingerprints = {id: _fingerprint(task) for id, task in {job.task.id: job.task for job in jobs}.items()}
    return [Probe(job.task, job.entrant, fingerprints[job.task.id], interviewer, turns) for job in jobs]


def _opening(task: Task) -> str:
    """Returns the start of the task's own brief, as earlier milestones' briefs would recall other fixes."""
    heading = f"# Milestone {len(task.earlier) + 1}\n\n"
    return fragment(task.brief.rpartition(heading)[2] if task.earlier else task.brief)


def _fingerprint(task: Task) -> Fingerprint:
    repo, earlier = task.repo.read() if task.repo else {}, [each.solution for each in task.earlier]
    return Fingerprint.of(task.solution, repo, task.brief, f"{task.name} {_opening(task)}", earlier)


def enter_probes(store: Store, probes: Sequence[Probe]) -> list[Probe]:
    """Makes these probes current, and returns those that are still to be done."""
    store.call(save_entrants, {probe.entrant.id: probe.entrant for probe in probes}.values())
    if probes and (interviewer := probes[0].interviewer):
        store.call(insert_new, [entrant_row(interviewer, JUDGE)])
    return enter_queries(store, probes, col(ModelQueryRow.kind) == PROBE)
