"""Asks a judge questions about a transcript. The judge sees no sign of whose it is."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from sqlmodel import col, select

from arena.entrant import Entrant
from arena.ids import identify
from arena.models.interface import Json
from arena.results.costs import IS_CURRENT
from arena.run.engine import Engine
from arena.store.attempts import IS_FINISHED, load_transcript
from arena.store.database import Store
from arena.store.tables import AttemptRow, ModelQueryRow
from arena.transcript import Event, Output, Prompt, as_text
from payouts.judging.families import conflict, families_of, model_name
from payouts.judging.outcomes import ANSWERED, QUESTION, transcript_id
from payouts.judging.query import (
    AGAIN_BYTES,
    MAX_PROMPT_BYTES,
    PROMPTS,
    JudgeQuery,
    QueryResult,
    Unreadable,
    enter_queries,
    is_quoted,
    quote_and_reason,
)
from payouts.judging.review import MASK, anonymize
from payouts.judging.settings import Judge, criterion_key, read_rubric

INSTRUCTION_BYTES = 2000  # at most, without the questions
MAX_OUTPUT = 3000  # characters of a command's output that the judge reads


class Transcript(NamedTuple):
    id: str
    name: str
    attempt_id: int
    brief: str = ""  # the transcript holds it already


@dataclass(frozen=True)
class Questions(JudgeQuery):
    KIND, SYSTEM = QUESTION, "questions_system.md"
    task: Transcript
    questions: Mapping[str, str]  # they share one call, because the transcript is most of its cost
    authors: Sequence[str]  # the names of the entrant and its model, which are used only to mask them
    left_out: str | None

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.task.id, self.judge.id, self.questions, self.prompt_ids)

    @property
    def row(self) -> ModelQueryRow:
        return super().row.sqlmodel_update(
            {"left_out": self.left_out, "details": {"questions": self.questions}}
        )

    def _text(self, store: Store) -> str:
        return blind_text(store.call(load_transcript, self.task.attempt_id), self.authors)

    def max_bytes(self, store: Store) -> int:
        size = len(json.dumps([self._text(store), self.questions])) + INSTRUCTION_BYTES
        return min(size, MAX_PROMPT_BYTES) + AGAIN_BYTES

    def answer(self, engine: Engine) -> QueryResult:
        text = self._text(engine.store)
        read = partial(read_answers, self.questions, text)
        return self.ask_judge(engine, {}, {"the transcript": text}, read, questions=self.questions, mask=MASK)


def blind_text(events: Sequence[Event], authors: Sequence[str]) -> str:
    """Leaves out the system prompt and the reasoning, which would name the agent, and masks names."""

    def shortened(event: Event) -> Event:
        if not isinstance(event, Output):
            return event
        text, half = event.text, MAX_OUTPUT // 2
        if len(text) > MAX_OUTPUT:
            text = f"{text[:half]}\n[{len(text) - MAX_OUTPUT:,} characters are left out]\n{text[-half:]}"
        return replace(event, text=text)

    shown = (shortened(e) for e in events if not (isinstance(e, Prompt) and (e.role == "system" or e.aside)))
    return anonymize(as_text(shown), "", {}, authors)


def read_answers(questions: Mapping[str, str], transcript: str, reply: Json) -> QueryResult:
    """A yes needs a quotation, and any quotation must be in the transcript. Raises Unreadable."""
    given, answers = {criterion_key(name): answer for name, answer in reply.items()}, {}
    for name in questions:
        answer = given.get(criterion_key(name))
        if not isinstance(answer, dict):
            raise Unreadable(f"it gave no quote, reason and answer for {name}")
        word = {"true": "yes", "false": "no"}.get(said := str(answer.get("answer")).strip().lower(), said)
        if word not in ("yes", "no"):
            raise Unreadable(f"its answer for {name} was not yes or no")
        if (word == "yes" or answer.get("quote")) and not is_quoted(answer.get("quote"), transcript):
            raise Unreadable(f"its quote for {name} was not in the transcript")
        answers[name] = {"answer": word, **quote_and_reason(answer)}
    return QueryResult(ANSWERED, {"answers": answers})


def bundled_questions() -> dict[str, str]:
    return read_rubric(PROMPTS / "questions.toml")


def plan_questions(
    store: Store,
    entrants: Sequence[Entrant],
    judges: Sequence[Judge],
    families: Mapping[str, str],
    questions: Mapping[str, str],
) -> Iterator[Questions]:
    """Plans the questions about the last run's transcripts. One that has an answer is not asked again."""
    authors = {entrant.id: entrant for entrant in entrants if not entrant.baseline}
    conflicts = {
        (id, judge.name): conflict(
            judge, judge.family, model_name(each), families_of(each, families.get(each.name))
        )
        for id, each in authors.items()
        for judge in judges
    }
    # Answers are easiest to compare if they all come from one judge.
    judges = sorted(judges, key=lambda judge: sum(bool(conflicts[id, judge.name]) for id in authors))
    asked = defaultdict[str, dict[str, dict[str, str]]](dict)
    done = select(ModelQueryRow).where(
        ModelQueryRow.kind == QUESTION, col(ModelQueryRow.outcome).is_not(None)
    )
    for row in store.rows(done):
        asked[row.task_id][row.id] = row.details["questions"]
    attempts = select(AttemptRow).where(IS_FINISHED, IS_CURRENT, col(AttemptRow.entrant_id).in_(authors))
    for attempt in store.rows(attempts.order_by(col(AttemptRow.id))):
        author = authors[attempt.entrant_id]
        judge = min(judges, key=lambda judge: bool(conflicts[author.id, judge.name]))
        subject = Transcript(
            transcript_id(author.id, attempt.started_at), f"attempt {attempt.id}", attempt.id or 0
        )
        names, left = [author.name, model_name(author)], dict(questions)
        query = partial(Questions, subject, judge, authors=names, left_out=conflicts[author.id, judge.name])
        for id, earlier in asked[subject.id].items():
            if query(earlier).id == id and (answered := earlier.items() & left.items()):
                left = dict(each for each in left.items() if each not in answered)
                yield query(earlier)
        if left:
            yield query(left)


def enter_questions(store: Store, queries: Sequence[Questions]) -> list[Questions]:
    """Makes these queries current, and returns those that are still to be done."""
    return enter_queries(store, queries, col(ModelQueryRow.kind) == QUESTION)
