"""What was said and run in an attempt. A transcript only ever grows."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Prompt:
    role: Literal["system", "user"]
    text: str


@dataclass(frozen=True)
class Call:
    id: str | None  # the provider's; a fenced block has none
    command: str
    problem: str | None = None  # why it can't be run


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    raw: Any = None  # the provider's own message, to be sent back exactly as it came
    seconds: float = 0


@dataclass(frozen=True)
class Output:
    call_id: str | None
    command: str
    text: str  # as the entrant saw it
    exit_code: int | None  # None if it never ran
    seconds: float = 0


Event = Prompt | Reply | Output


def event_to_json(event: Event) -> dict[str, Any]:
    return {"kind": type(event).__name__.lower(), **asdict(event)}


def event_from_json(data: Mapping[str, Any]) -> Event:
    fields = {key: value for key, value in data.items() if key != "kind"}
    if data["kind"] == "reply":
        fields["calls"] = tuple(Call(**call) for call in data["calls"])
        return Reply(**fields)
    return Prompt(**fields) if data["kind"] == "prompt" else Output(**fields)


def as_text(events: Iterable[Event]) -> str:
    parts = []
    for event in events:
        match event:
            case Prompt():
                parts.append(f"## {event.role}\n\n{event.text}")
            case Reply():
                parts.append(f"## entrant\n\n{event.text}")
            case Output():
                parts.append(f"$ {event.command}\n{event.text}")
    return "\n\n".join(part.rstrip() for part in parts) + "\n"
