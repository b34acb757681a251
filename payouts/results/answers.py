"""What the judges answered to the questions about transcripts. All of it is model-labelled."""

import polars as pl
from sqlalchemy import false

from arena.ids import identify
from arena.results.costs import IS_CURRENT, attempts
from arena.results.table import ENTRANT_LABEL, ResultTable
from arena.stats.intervals import binomial_interval
from arena.store.database import Store
from payouts.judging.outcomes import ANSWERED, JUDGE, QUESTION, transcript_id
from payouts.results.jobs import name_work
from payouts.results.judging import cost_note, count_outcomes, current_queries

FIELDS = ("transcript", "judge", "question", "text", "outcome", "answer", "quote", "reason")
TOTALS = {"question": str, "entrant": str, "yes": int, "answered": int, "asked": int}
LABEL = (
    "The answers are model-labelled, and change no score. Each yes comes with a quotation that was checked."
)


def answers(store: Store, matches: pl.DataFrame, jobs: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each question about each attempt of the run."""
    rows = [
        {"transcript": row.task_id, "judge": judge.definition["name"], "question": name, "text": text}
        | {"outcome": row.left_out or row.outcome or "unfinished", "reason": row.details.get("why")}
        | row.details.get("answers", {}).get(name, {})
        for row, judge in current_queries(store, QUESTION)
        for name, text in row.details["questions"].items()
    ]
    asked = pl.DataFrame(rows, dict.fromkeys(FIELDS, pl.String))
    # Two wordings of a question are never pooled.
    versions = {text: f"@{identify(text)[:6]}" for text in asked["text"].unique()}
    version = pl.when(pl.n_unique("text").over("question") > 1).then(pl.col("text").replace(versions))
    asked = asked.with_columns(question=pl.concat_str("question", version, ignore_nulls=True))
    made = attempts(store, IS_CURRENT if rows else false())
    ids = [transcript_id(*row) for row in made.select("entrant_id", "started_at").iter_rows()]
    known = made.select("attempt_id", transcript=pl.Series(ids, dtype=pl.String))
    works = name_work(made.with_columns(entrant=ENTRANT_LABEL), matches, jobs).select(
        "attempt_id", "entrant", "work", whole=pl.coalesce("match_id", "work")
    )
    return (
        works.join(known, on="attempt_id")
        .join(asked, on="transcript")
        .drop("transcript")
        .sort("question", "attempt_id")
    )


def answer_totals(store: Store, given: pl.DataFrame) -> ResultTable:
    """Attempts at one task or in one match are not independent, so the interval counts them as one."""
    rows, keys = [], ("question", "entrant")
    for (question, entrant), own in given.sort(keys).group_by(keys, maintain_order=True):
        answered = own.filter(outcome=ANSWERED)
        yes, n = answered.filter(answer="yes").height, answered["whole"].n_unique()
        share = yes / answered.height if n else None
        low, high = (None, None) if share is None else binomial_interval(share, n)
        rows.append((question, entrant, yes, answered.height, own.height, share, low, high))
    table = pl.DataFrame(rows, TOTALS | dict.fromkeys(("share", "low", "high"), float), orient="row")
    if table.is_empty():
        return ResultTable(table, ["No transcript has been asked about. Type `prizefight ask`."])
    notes = [LABEL, *cost_note(store, JUDGE)]
    if counts := count_outcomes(given.filter(pl.col("outcome") != ANSWERED).unique("attempt_id")):
        notes.append(f"Transcripts with no answer: {counts}.")
    if given.filter(outcome=ANSWERED)["judge"].n_unique() > 1:
        notes.append(
            "No judge reads its own family, so the entrants had different judges. Compare with care."
        )
    return ResultTable(table, notes)
