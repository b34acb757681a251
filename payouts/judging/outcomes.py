"""The words that are stored about queries to models. Reading results needs these, and no model client."""

from datetime import UTC, datetime

from arena.ids import identify

REVIEW, PROBE, WIDE, QUESTION = "review", "probe", "wide", "question"  # the kinds of query
JUDGE, BRIEFS = "judge", "briefs"  # these and PROBE are the roles in which a model is charged

TOO_LARGE, UNREADABLE = "too large", "unreadable"  # why a judge gave no answer
SAME_FAMILY, UNKNOWN = "own family", "unknown family"  # why a judge was not asked
SCORED, READ = "scored", "read"  # a judge answered a review, or a search for wide tests
ANSWERED = "answered"  # a judge answered the questions about a transcript
LOWEST, HIGHEST = 1, 5  # the scores of a review

MEMORISED, NOT_RECALLED = "memorised", "not recalled"
TOO_SHORT, TOO_OBVIOUS, NO_ANSWER = "too short", "too obvious", "no answer"  # why a probe can't tell


def transcript_id(entrant_id: str, started_at: datetime) -> str:
    """Names one attempt in a way that stays the same when results are merged."""
    return identify(entrant_id, f"{started_at.astimezone(UTC) if started_at.tzinfo else started_at:%F %T.%f}")
