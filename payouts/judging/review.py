"""Asks one judge to score one patch. The judge sees the patch with no sign of its author."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

from arena.files.tree import MODES, PLAIN, Tree, diff_trees
from arena.ids import identify
from arena.models.interface import Json
from arena.run.engine import Engine
from arena.store.tables import ModelQueryRow
from payouts.graders.verdict import load_verdict
from payouts.judging.outcomes import HIGHEST, LOWEST, REVIEW, SCORED
from payouts.judging.query import JudgeQuery, QueryResult, TooLarge, Unreadable, is_quoted, quote_and_reason
from payouts.judging.settings import criterion_key
from payouts.tasks.task import Task

LISTED_FILES = 200
CONTEXT_LINES, MAX_FILE_BYTES = 25, 2**20
MASK = "anonymous"
SIGNATURES = """
    claude anthropic sonnet opus haiku openai chatgpt gpt codex gemini gemma google deepmind deepseek qwen
    alibaba llama mistral codestral devstral grok xai kimi moonshot glm zhipu minimax aider copilot openhands
    opencode cline swe-agent
"""
CREDIT = re.compile(r"(?im)^\+.*(author|signed-off|(generated|written|created|made|fixed)[ -](by|with)).*")
EDGE = r"(?:(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"  # a word's edge, in any naming style
VERSION = r"(?:[ -]?\d+(?:[.-]\d+)*o?(?![a-z]))?"


@dataclass(frozen=True)
class Review(JudgeQuery):
    KIND, SYSTEM = REVIEW, "review_system.md"
    task: Task
    job_id: str
    work_id: str  # a patch is reviewed once, however often it is graded
    criteria: dict[str, str]
    author: str  # the name of the entrant's model, which is used only to mask it
    left_out: str | None  # why this judge may not score this entrant

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.work_id, self.judge.id, self.criteria, self.prompt_ids)

    @property
    def row(self) -> ModelQueryRow:
        return super().row.sqlmodel_update({"job_id": self.job_id, "left_out": self.left_out})

    def answer(self, engine: Engine) -> QueryResult:
        verdict = engine.store.call(load_verdict, self.job_id)
        assert verdict and verdict.base is not None and verdict.submission is not None, "it has a patch"
        base = verdict.base
        patch = anonymize(diff(base, verdict.submission), self.task.brief, base, [self.author])
        paths = sorted(filter(str.isprintable, base), key=lambda path: (path.count("/"), path))
        parts = {"some of the repository's files": "\n".join(paths[:LISTED_FILES]), "the patch": patch}
        values = {"criteria": self.criteria, "mask": MASK, "milestone": len(self.task.earlier) + 1}
        return self.ask_judge(engine, base, parts, partial(read_marks, self.criteria, patch), **values)


def read_marks(criteria: dict[str, str], patch: str, reply: Json) -> QueryResult:
    """Reads a score for every criterion, since a mean over only some would mislead. Raises Unreadable."""
    given, marks = {criterion_key(name): mark for name, mark in reply.items()}, []
    for name in criteria:
        mark = given.get(criterion_key(name))
        if not isinstance(mark, dict):
            raise Unreadable(f"it gave no quote, reason and score for {name}")
        if type(mark.get("score")) not in (int, float) or mark["score"] not in range(LOWEST, HIGHEST + 1):
            raise Unreadable(f"its score for {name} was not a whole number from {LOWEST} to {HIGHEST}")
        if not is_quoted(mark.get("quote"), patch):
            raise Unreadable(f"its quote for {name} was not a line of the patch")
        marks.append({"criterion": name, "score": int(mark["score"]), **quote_and_reason(mark)})
    return QueryResult(SCORED, {"marks": marks})


def diff(base: Tree, submission: Tree) -> str:
    """Writes the patch for a judge to read, with the code around each change. Raises TooLarge."""
    lines = []
    for file in diff_trees(base, submission, MAX_FILE_BYTES, CONTEXT_LINES):
        name = file.path if file.path.isprintable() else ascii(file.path)
        state = "new" if file.before is None else "changed" if file.after else "deleted"
        mode = f", {MODES[file.after.mode]}" if file.after and file.after.mode != PLAIN else ""
        lines += [f"=== {name} ({state}{mode})", *file.lines]
        if file.skipped == "binary":
            lines.append("A binary file of {1:,} bytes, which had {0:,}.".format(*file.sizes))
        elif file.skipped:
            raise TooLarge(f"a changed file is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return "\n".join(lines)


def anonymize(patch: str, brief: str, base: Tree, own_names: Iterable[str]) -> str:
    """Masks the names of models, makers and agents. A name that the task uses is masked only in credits."""
    names = {*SIGNATURES.split(), *(name.lower() for name in own_names if len(name) > 3)}
    if not (used := {name for name in names if _pattern([name]).search(patch)}):
        return patch
    texts = [brief, *base, *(file.data.decode(errors="replace") for file in base.values())]
    if foreign := [name for name in used if not any(map(_pattern([name]).search, texts))]:
        patch = _pattern(foreign).sub(MASK, patch)
    return CREDIT.sub(lambda credit: _pattern(used).sub(MASK, credit[0]), patch)


def _pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Builds a pattern for each name as a word or inside an identifier, with any version after it."""
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(f"{EDGE}(?i:{either}){EDGE}{VERSION}")
