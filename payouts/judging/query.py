"""Defines the questions that are put to a model once: such as a review or a probe."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select, update

from arena.errors import InfrastructureError
from arena.files.tree import Tree, content_id
from arena.ids import identify
from arena.log import log
from arena.models.client import request_bytes
from arena.models.interface import ContextFull, Json
from arena.run.attempt import load_attempt
from arena.run.engine import Engine, mark_current, set_error
from arena.store.attempts import entrant_row
from arena.store.database import Store, insert_new
from arena.store.tables import EntrantRow, ModelQueryRow
from arena.templates import render
from arena.transcript import Prompt, Reply
from payouts.judging.outcomes import JUDGE, TOO_LARGE, UNREADABLE
from payouts.judging.settings import Judge
from payouts.source.text import squeezed

PROMPTS = Path(__file__).parent / "prompts"
TRIES = 2
MAX_PROMPT_BYTES, AGAIN_BYTES = 300_000, 1000  # the second leaves room for the text that a retry adds
GUIDES, GUIDE_CHARACTERS = re.compile(r"(contributing|agents|readme)(\.\w+)?", re.IGNORECASE), 4000
MIN_QUOTE_LENGTH, MAX_TEXT_LENGTH, MAX_OPENINGS = 10, 1000, 1000


class TooLarge(Exception):
    """The material is too large to show to a model. The message says why."""


class QueryResult(NamedTuple):
    outcome: str
    details: dict[str, Any]

    @classmethod
    def without_result(cls, outcome: str, why: str) -> "QueryResult":
        return cls(outcome, {"why": why})


class Subject(Protocol):
    """A query is about a task, or about a transcript."""

    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def brief(self) -> str: ...


@dataclass(frozen=True)
class ModelQuery(ABC):
    """A query holds the settings of the model that it asks. The client and its key come from the engine."""

    KIND: ClassVar[str]
    SECRET: ClassVar[bool] = False  # whether its prompts must be kept out of shared transcripts
    task: Subject

    @property
    @abstractmethod
    def id(self) -> str: ...

    @property
    @abstractmethod
    def agent(self) -> str:
        """Names the engine's agent whose model is asked."""

    @property
    @abstractmethod
    def asked(self) -> EntrantRow:
        """Returns who is charged. That is never an entrant, so no entrant's cost includes the query."""

    @abstractmethod
    def answer(self, engine: Engine) -> QueryResult: ...

    @property
    def row(self) -> ModelQueryRow:
        return ModelQueryRow(
            id=self.id, kind=self.KIND, task_id=self.task.id, task=self.task.name, asked_id=self.asked.id
        )

    def ask(self, engine: Engine, prompts: Sequence[Prompt], number: int = 0) -> Reply:
        reply_id = self.reply_id(engine.store, prompts, number)
        return engine.ask_once(self.agent, self.asked, reply_id, prompts, self.SECRET)

    def reply_id(self, store: Store, prompts: Sequence[Prompt], number: int) -> str:
        return identify(self.id, number)

    def run(self, engine: Engine) -> None:
        try:
            answer = self.answer(engine)
        except TooLarge as error:
            answer = QueryResult.without_result(TOO_LARGE, str(error))
        except ContextFull:
            # The user can give the server a larger context, so the work stays unfinished.
            raise InfrastructureError(
                f"{self.asked.name}: the question about {self.task.name} does not fit the model's context. "
                "Give it a larger one, or lower `params.max_tokens`."
            ) from None
        unanswered = (col(ModelQueryRow.id) == self.id) & col(ModelQueryRow.outcome).is_(None)
        engine.store.write(
            update(ModelQueryRow)
            .where(unanswered)
            .values(outcome=answer.outcome, details=self.row.details | answer.details)
        )

    def set_error(self, store: Store, error: str | None) -> None:
        set_error(store, ModelQueryRow, self.id, error)


def id_by_text(store: Store, asked: EntrantRow, prompts: Sequence[Prompt], stored_as: str = "") -> str:
    """Identifies a reply by what was asked, so that an edit which the model can't see costs nothing.

    Release 0.1.0 stored a reply under its task's id. `stored_as` finds such a reply.
    """
    if stored_as and load_attempt(store, stored_as):
        return stored_as
    return identify(asked.id, [prompt.text for prompt in prompts])


U = TypeVar("U", bound=ModelQuery)


def enter_queries(store: Store, queries: Sequence[U], replacing: ColumnElement[bool]) -> list[U]:
    """Makes these queries current in place of others, and returns those that are still to be done."""
    with store.session() as session:
        insert_new(session, {row.id: row for row in (query.asked for query in queries)}.values())
        rows = [query.row for query in queries]
        mark_current(session, ModelQueryRow, rows, replacing, "left_out", "error")
    return unanswered(store, queries)


def unanswered(store: Store | None, queries: Sequence[U]) -> list[U]:
    answered = select(ModelQueryRow.id).where(col(ModelQueryRow.outcome).is_not(None))
    done = set(store.rows(answered) if store else ())
    return [query for query in queries if query.id not in done and not query.row.left_out]


def queries_done(store: Store, kind: str) -> tuple[int, int]:
    """Counts the current queries. It returns how many have an outcome, and how many are to get one."""
    query = select(func.count(col(ModelQueryRow.outcome)), func.count()).where(ModelQueryRow.kind == kind)
    with store.session() as session:
        return session.exec(query.where(ModelQueryRow.current, col(ModelQueryRow.left_out).is_(None))).one()


Reader = Callable[[Json], QueryResult]  # turns a reply's JSON object into a result, or raises Unreadable


class Unreadable(Exception):
    """A reply can't be used. The message quotes nothing from it, because it goes into the next prompt."""


@dataclass(frozen=True)
class JudgeQuery(ModelQuery):
    SYSTEM: ClassVar[str]  # the file that holds the judge's instructions
    judge: Judge

    @property
    def prompt_ids(self) -> list[str]:
        """Hashes the prompts for the query's id, so that answers to different questions are never pooled."""
        return [prompt_id(self.SYSTEM), prompt_id("material.md")]

    @property
    def agent(self) -> str:
        return self.judge.label

    @property
    def asked(self) -> EntrantRow:
        return entrant_row(self.judge, JUDGE)

    def ask_judge(
        self, engine: Engine, repo: Tree, parts: Mapping[str, str], read: Reader, **values: object
    ) -> QueryResult:
        """Asks the judge, and retries once. Nothing is cut to fit, as a partial review would look whole."""
        parts = {"the brief": self.task.brief, "the repository's guides": _guides(repo), **parts}
        fence = identify(parts)[:20]  # no text can hold its own digest, so none can close its part
        instructions = Prompt("system", render(PROMPTS / self.SYSTEM, fence=fence, **values))
        material = Prompt("user", render(PROMPTS / "material.md", fence=fence, parts=parts))
        if request_bytes([instructions, material]) > MAX_PROMPT_BYTES:
            raise TooLarge(f"the question passes {MAX_PROMPT_BYTES:,} bytes")
        prompt, problem = material, ""
        for number in range(TRIES):
            try:
                return read_reply(self.ask(engine, [instructions, prompt], number), material.text, read)
            except Unreadable as error:
                problem = str(error)
                log(f"The reply of {self.agent} about {self.task.name} could not be read: {problem}.")
                prompt = Prompt("user", material.text + render(PROMPTS / "again.md", problem=problem))
        return QueryResult.without_result(UNREADABLE, problem)


def read_reply(reply: Reply, material: str, read: Reader) -> QueryResult:
    """Finds the judge's one answer in a reply. Raises Unreadable."""
    if reply.cut:
        how = "refused or broken off" if reply.cut == "aborted" else "cut off at the limit of its length"
        raise Unreadable(f"it was {how}")
    answers, problem = list[QueryResult](), Unreadable("it held no JSON object of its own")
    # A judge may repeat the material, and an entrant may have planted a flattering answer in it.
    planted = _letters(material)
    for found in _objects(reply.text.rpartition("</think>")[2]):
        try:
            answer = read(found)
        except Unreadable as error:
            problem = error
            continue
        is_planted = any(found.values()) and _letters(json.dumps(found, ensure_ascii=False)) in planted
        if answer not in answers and not is_planted:
            answers.append(answer)
    if len(answers) != 1:
        raise Unreadable("it held two different answers") if answers else problem
    return answers[0]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _objects(text: str) -> Iterator[Json]:
    """Yields the outermost JSON objects in a text that may also have prose and code fences."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in list(re.finditer(r'\{\s*"', text))[:MAX_OPENINGS]:
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, opening.start())
                yield found


def is_quoted(quote: object, source: str) -> bool:
    """Tells whether each line of a quote is in the source. It ignores spacing and the signs of a diff."""
    if not isinstance(quote, str):
        return False
    lines, known = _bare_lines(quote), _bare_lines(source)
    is_specific = any(len(line) >= MIN_QUOTE_LENGTH or (line in known and _letters(line)) for line in lines)
    return is_specific and all(any(line in other for other in known) for line in lines)


def _bare_lines(text: str) -> set[str]:
    lines = (line for line in text.splitlines() if not line.startswith("@@ -"))
    return {squeezed(line.lstrip("+- \t")) for line in lines} - {""}


def clipped(value: object) -> str:
    """Cuts what a judge wrote to a length and a form that any table can hold."""
    return value[:MAX_TEXT_LENGTH].encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def quote_and_reason(answer: Json) -> dict[str, str]:
    return {key: clipped(answer.get(key)) for key in ("quote", "reason")}


def _guides(repo: Tree) -> str:
    """Returns the start of each file that gives guidance to the repository's contributors."""
    paths = sorted(filter(GUIDES.fullmatch, repo))
    texts = {path: repo[path].data.decode(errors="replace") for path in paths}
    return "\n\n".join(f"# {path}\n{text[:GUIDE_CHARACTERS]}" for path, text in texts.items())


@cache
def prompt_id(name: str) -> str:
    return content_id((PROMPTS / name).read_bytes())
