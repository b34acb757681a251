"""Putting material before a judge, and reading what it says."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.files.tree import Tree, content_id
from arena.ids import identify
from arena.log import log
from arena.models.client import request_bytes
from arena.models.interface import Json
from arena.run.engine import Engine
from arena.store.attempts import entrant_row
from arena.store.tables import EntrantRow
from arena.templates import render
from arena.transcript import Prompt, Reply
from payouts.judging.query import TOO_LARGE, ModelQuery, QueryResult
from payouts.judging.settings import ROLE, Judge

PROMPTS = Path(__file__).parent / "prompts"
TRIES = 2
MAX_PROMPT_BYTES, AGAIN_BYTES = 300_000, 1000  # the second is room for what a second try adds
GUIDES, GUIDE_CHARACTERS = re.compile(r"(contributing|agents|readme)(\.\w+)?", re.IGNORECASE), 4000
SHORTEST_QUOTE, LONGEST_TEXT, MAX_OPENINGS = 10, 1000, 1000
UNREADABLE = "unreadable"


class Unreadable(Exception):
    """Its message repeats nothing that the judge wrote, since it goes into the next prompt."""


@dataclass(frozen=True)
class JudgeQuery(ModelQuery):
    judge: Judge

    @property
    def agent(self) -> str:
        return self.judge.label

    @property
    def asked(self) -> EntrantRow:
        return entrant_row(self.judge, ROLE)

    def ask_judge(
        self,
        engine: Engine,
        system: str,
        parts: Mapping[str, str],
        read: Callable[[Json], QueryResult],
        **values: object,
    ) -> QueryResult:
        """Nothing is ever cut to fit: a judge that saw half a patch would pass for one that saw it all."""
        fence = identify(parts)[:20]  # no text can hold its own digest, so none can close its part
        orders = Prompt("system", render(PROMPTS / system, fence=fence, **values))
        material = Prompt("user", render(PROMPTS / "material.md", fence=fence, parts=parts))
        if request_bytes([orders, material]) > MAX_PROMPT_BYTES:
            return QueryResult.without_result(TOO_LARGE, f"the question passes {MAX_PROMPT_BYTES:,} bytes")
        prompt, problem = material, ""
        for number in range(TRIES):
            try:
                return read_reply(self.ask(engine, [orders, prompt], number), material.text, read)
            except Unreadable as error:
                problem = str(error)
                log(f"The reply of {self.agent} about {self.task.name} could not be read: {problem}.")
                prompt = Prompt("user", material.text + render(PROMPTS / "again.md", problem=problem))
        return QueryResult.without_result(UNREADABLE, problem)


def read_reply(reply: Reply, material: str, read: Callable[[Json], QueryResult]) -> QueryResult:
    """Raises Unreadable."""
    if reply.cut:
        raise Unreadable("it was cut off at the limit of its length")
    answers, problem = list[QueryResult](), Unreadable("it held no JSON object of its own")
    # A judge may repeat the material, and that may hold a reply which its author would like to get.
    planted = _letters(material)
    for found in _objects(reply.text.rpartition("</think>")[2]):
        try:
            answer = read(found)
        except Unreadable as error:
            problem = error
            continue
        empty = not any(found.values())
        if answer not in answers and (
            empty or _letters(json.dumps(found, ensure_ascii=False)) not in planted
        ):
            answers.append(answer)
    if len(answers) != 1:
        raise Unreadable("it held two different answers") if answers else problem
    return answers[0]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _objects(text: str) -> Iterator[Json]:
    """The outermost JSON objects among prose and fences."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in list(re.finditer(r'\{\s*"', text))[:MAX_OPENINGS]:
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, opening.start())
                yield found


def is_quoted(quote: object, source: str) -> bool:
    """Whether each line of it is in the source, whatever its spacing and a diff's signs."""
    if not isinstance(quote, str):
        return False
    lines, known = _bare_lines(quote), _bare_lines(source)
    telling = any(len(line) >= SHORTEST_QUOTE or (line in known and _letters(line)) for line in lines)
    return telling and all(any(line in other for other in known) for line in lines)


def _bare_lines(text: str) -> set[str]:
    lines = (line for line in text.splitlines() if not line.startswith("@@ -"))
    return {" ".join(line.lstrip("+- \t").split()) for line in lines} - {""}


def brief_text(value: object) -> str:
    """What a judge wrote, at a length and in a form that any table can hold."""
    return value[:LONGEST_TEXT].encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def guides(repo: Tree) -> str:
    """The start of what a repository tells its contributors."""
    texts = (
        f"# {path}\n{repo[path].data.decode(errors='replace')[:GUIDE_CHARACTERS]}"
        for path in sorted(filter(GUIDES.fullmatch, repo))
    )
    return "\n\n".join(texts)


@cache
def wording(system: str) -> list[str]:
    """Part of a hearing's id, so that answers to different questions are never pooled."""
    return [content_id((PROMPTS / name).read_bytes()) for name in (system, "material.md")]
