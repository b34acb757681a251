"""Only the seeds are secret here, so entrants may practise with the same code."""

from practice.judge import case, score

__all__ = ["case", "score"]
