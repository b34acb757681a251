"""One judge's scores for one patch."""

from dataclasses import dataclass
from functools import cached_property, partial

from arena.ids import identify
from arena.models.interface import Json
from arena.run.engine import Engine
from arena.store.tables import ModelQueryRow
from payouts.graders.verdict import load_verdict
from payouts.judging.anonymize import MASK, TooLarge, anonymize, diff
from payouts.judging.judge_query import JudgeQuery, Unreadable, brief_text, guides, is_quoted, wording
from payouts.judging.query import TOO_LARGE, QueryResult
from payouts.judging.settings import criterion_key

LOWEST, HIGHEST = 1, 5
SCORED = "scored"
SYSTEM, LISTED_FILES = "review_system.md", 200


@dataclass(frozen=True)
class Review(JudgeQuery):
    KIND = "review"
    job_id: str
    criteria: dict[str, str]
    author: str  # the name of the entrant's model, which is only ever masked
    left_out: str | None  # why this judge may not score this entrant

    @cached_property
    def id(self) -> str:
        return identify(self.KIND, self.job_id, self.judge.id, self.criteria, wording(SYSTEM))

    @property
    def row(self) -> ModelQueryRow:
        return super().row.sqlmodel_update({"job_id": self.job_id, "left_out": self.left_out})

    def answer(self, engine: Engine) -> QueryResult:
        with engine.store.session() as session:
            verdict = load_verdict(session, self.job_id)
        assert verdict and verdict.base is not None and verdict.submission is not None, "it has a patch"
        base, brief = verdict.base, self.task.brief
        try:
            patch = anonymize(diff(base, verdict.submission), brief, base, [self.author])
        except TooLarge as error:
            return QueryResult.without_result(TOO_LARGE, str(error))
        paths = sorted(filter(str.isprintable, base), key=lambda path: (path.count("/"), path))
        parts = {
            "the brief": brief,
            "the repository's guides": guides(base),
            "some of the repository's files": "\n".join(paths[:LISTED_FILES]),
            "the patch": patch,
        }
        read, milestone = partial(read_marks, self.criteria, patch), len(self.task.earlier) + 1
        return self.ask_judge(
            engine, SYSTEM, parts, read, criteria=self.criteria, mask=MASK, milestone=milestone
        )


def read_marks(criteria: dict[str, str], patch: str, reply: Json) -> QueryResult:
    """All or nothing, since a mean over some criteria is not one over all. Raises Unreadable."""
    given, marks = {criterion_key(name): mark for name, mark in reply.items()}, []
    for name in criteria:
        if not isinstance(mark := given.get(criterion_key(name)), dict):
            raise Unreadable(f"it gave no quote, reason and score for {name}")
        if type(score := mark.get("score")) not in (int, float) or score not in range(LOWEST, HIGHEST + 1):
            raise Unreadable(f"its score for {name} was not a whole number from {LOWEST} to {HIGHEST}")
        if not is_quoted(mark.get("quote"), patch):
            raise Unreadable(f"its quote for {name} was not a line of the patch")
        texts = {key: brief_text(mark.get(key)) for key in ("quote", "reason")}
        marks.append({"criterion": name, "score": int(mark["score"]), **texts})
    return QueryResult(SCORED, {"marks": marks})
