"""How the browser, the report and the exports word a result."""

from tui.columns import Row

RESULTS = {"win": "won", "loss": "lost", "draw": "drew", None: "unfinished"}
STOPS = {
    "done": "finished",
    "steps": "ran out of steps",
    "usd": "ran out of dollars",
    "minutes": "ran out of time",
    "context": "filled its context",
    "unsaveable": "left unsaveable files",
}
SHORT_ID = 10


def stop_words(stop: str | None) -> str:
    return STOPS.get(stop, stop) if stop else "unfinished"


def score_words(score: Row | None) -> tuple[str, str]:
    """For a row of the task scores: whether it is good, bad, even or quiet, and what to say."""
    if score is None:
        return "quiet", "not given"
    passes, graded, attempts = score["passes"], score["graded"], score["attempts"]
    if not graded:
        return "quiet", "· ungraded"
    if attempts == 1 and passes and not score["mergeable"]:
        return "even", f"✓ paid, {'unchecked' if score['unchecked'] else 'blocked'}"
    if attempts == 1:
        return ("good", "✓ paid") if passes else ("bad", "✗ failed")
    waiting = f", {attempts - graded} ungraded" if graded < attempts else ""
    mood = "good" if passes == graded else "even" if passes else "bad"
    return mood, f"{'✓' if passes else '✗'} {passes}/{graded}{waiting}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def last_line(text: str) -> str:
    """Of a traceback, that is the error."""
    return text.strip().rpartition("\n")[2][:300]
