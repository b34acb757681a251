"""The words that are stored about queries to models. Reading results needs these, and no model client."""

REVIEW, PROBE, WIDE = "review", "probe", "wide"  # the kinds of query
JUDGE, BRIEFS = "judge", "briefs"  # these and PROBE are the roles in which a model is charged

TOO_LARGE, UNREADABLE = "too large", "unreadable"  # why a judge gave no answer
SAME_FAMILY, UNKNOWN = "own family", "unknown family"  # why a judge was not asked
SCORED, READ = "scored", "read"  # a judge answered a review, or a search for wide tests
LOWEST, HIGHEST = 1, 5  # the scores of a review

MEMORISED, NOT_RECALLED = "memorised", "not recalled"
TOO_SHORT, TOO_OBVIOUS, NO_ANSWER = "too short", "too obvious", "no answer"  # why a probe can't tell
