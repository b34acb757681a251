"""The views of what models were asked: reviews, the contamination probe and wide tests."""

from dataclasses import replace

from payouts.results.reviews import By
from payouts.source.text import squeezed
from tui.results import Results
from tui.views.columns import ENTRANT, TASK, WHY, number, short_money
from tui.views.view import Column, Row, View, left


def _sentence(text: str | None) -> str:
    return squeezed(text or "")


def _score(heading: str, prefix: str) -> Column:
    def cell(row: Row) -> str:
        score, low, high = (row[prefix + name] for name in ("score", "low", "high"))
        return "–" if score is None else f"{score:.1f} ({low:.1f}–{high:.1f})"

    return Column(heading, cell)


def _amount(heading: str, field: str) -> Column:
    return Column(heading, field, lambda usd: "not run" if usd is None else short_money(usd))


JUDGE, OUTCOME = left("Judge", "judge"), left("Result", "outcome")
CRITERION = left("Criterion", "criterion", lambda key: _sentence(key).replace("_", " "))
PATCH = left("Task", lambda row: row["task"] + (f" #{row['attempt']}" if row["attempt"] > 1 else ""))
SCORES = _score("Shared (95%)", "shared_"), _score("Score (95%)", "")
DISAGREEMENT = Column("Disagree", "disagreement", number(".1f"))
SCORED = Column("Scored", lambda row: f"{row['scored']}/{row['patches']}" if row["judges"] else "left out")
JUDGES = left("Judges", lambda row: row["judges"] or "none")
PAID = Column("Paid", lambda row: "yes" if row["passed"] else "no")
MARK = Column("Score", lambda row: row["score"] or row["outcome"])
QUOTE = left("Quote", "quote", _sentence, shareable=False)
REVIEW_COLUMNS = {
    None: [ENTRANT, *SCORES, DISAGREEMENT, SCORED, JUDGES],
    "criterion": [CRITERION, ENTRANT, *SCORES, DISAGREEMENT, SCORED, JUDGES],
    "judge": [JUDGE, ENTRANT, *SCORES, SCORED],
    "patch": [ENTRANT, PATCH, PAID, Column("Score", "score", number(".1f")), DISAGREEMENT, JUDGES],
    "mark": [ENTRANT, PATCH, JUDGE, CRITERION, MARK, QUOTE, replace(WHY, format=_sentence)],
}


def reviews_view(by: By | None = None) -> View:
    name = "review_marks" if by == "mark" else "reviews"
    return View(name, lambda results: results.reviews(by), REVIEW_COLUMNS[by], "Review, model-labelled")


CONTAMINATION = View(
    "contamination",
    Results.contamination,
    [
        ENTRANT,
        _amount("Earned", "earned_usd"),
        _amount("Memorised", "memorised_usd"),
        _amount("Not recalled", "not_recalled_usd"),
        _amount("Can't tell", "unknown_usd"),
        Column("Tasks flagged", "{memorised} of {tasks}".format_map),
    ],
    "Contamination",
)
RECITED = Column("Lines recited", lambda row: number("d", f" of {row['lines']}")(row["recalled"]))
PROBES = View(
    "probes",
    lambda results: (results.probes(), results.contamination().notes),
    [ENTRANT, TASK, OUTCOME, RECITED, _amount("Earned", "earned_usd")],
    "Contamination",
)
WIDE_TESTS = View(
    "wide_tests",
    Results.wide_tests,
    [TASK, OUTCOME, left("Test", lambda row: (row["test"] or "").rpartition("::")[2]), JUDGE],
    empty="No task of the last run is judged. Type `prizefight tasks check SUITE --judge NAME`.",
)


def _yes(row: Row) -> str:
    if row["share"] is None:
        return "–"
    return f"{row['share']:.0%} ({row['low'] * 100:.0f}–{row['high'] * 100:.0f})"


QUESTION = left("Question", "question")
ANSWERS = View(
    "answers",
    Results.answers,
    [QUESTION, ENTRANT, Column("Yes", "{yes}/{answered}".format_map), Column("Share (95%)", _yes)],
    "Questions about the transcripts, model-labelled",
)
ANSWER = left("Answer", lambda row: row["answer"] or row["outcome"])
TRANSCRIPT_ANSWERS = View(
    "transcript_answers",
    lambda results: (results.transcript_answers(), results.answers().notes),
    [QUESTION, ENTRANT, Column("Attempt", "attempt_id"), left("Work", "work"), ANSWER, QUOTE],
    ANSWERS.title,
)
OVERHEADS = View("overheads", Results.overheads)
EXPORTED = (
    reviews_view(),
    reviews_view("mark"),
    CONTAMINATION,
    PROBES,
    WIDE_TESTS,
    ANSWERS,
    TRANSCRIPT_ANSWERS,
    OVERHEADS,
)
