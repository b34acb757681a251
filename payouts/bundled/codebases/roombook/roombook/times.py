"""Times as they travel in requests, responses and the database."""

from datetime import UTC, date, datetime, time, timedelta

from roombook import ApiError


def parse_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ApiError(400, f"not a time: {text}") from None
    if moment.tzinfo is None:
        raise ApiError(400, f"time needs an offset: {text}")
    return moment


def format_time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def day_bounds(text: str) -> tuple[datetime, datetime]:
    try:
        midnight = datetime.combine(date.fromisoformat(text), time(), UTC)
    except ValueError:
        raise ApiError(400, f"not a date: {text}") from None
    return midnight, midnight + timedelta(days=1)


def on_quarter_hour(moment: datetime) -> bool:
    return moment.minute % 15 == 0 and moment.second == 0 and moment.microsecond == 0
