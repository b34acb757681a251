"""A transcript in the Agent Trajectory Interchange Format, which Harbor and its viewers read."""

import json
from collections.abc import Iterable
from importlib.metadata import version

from sqlmodel import col

from arena.errors import UserError
from arena.models.interface import Json
from arena.money import NANOS
from arena.results.costs import IS_OWN, OWN_NANOS, exact_total, sum_charges
from arena.store.attempts import load_transcript
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow
from arena.transcript import Call, Event, Output, Prompt, Reply


def to_atif(store: Store, attempt_id: int) -> Json:
    with store.session() as session:
        if (attempt := session.get(AttemptRow, attempt_id)) is None:
            raise UserError(f"There is no attempt {attempt_id}.")
        entrant = session.get_one(EntrantRow, attempt.entrant_id)
        events = load_transcript(session, attempt_id)
    query = sum_charges(
        total_prompt_tokens=exact_total(ChargeRow.input_tokens, IS_OWN),
        total_completion_tokens=exact_total(ChargeRow.output_tokens, IS_OWN),
        total_cached_tokens=exact_total(ChargeRow.cache_read_tokens, IS_OWN),
        nanos=OWN_NANOS,
    )
    totals = store.frame(query.where(col(AttemptRow.id) == attempt_id)).row(0, named=True)
    totals["total_cost_usd"] = _usd(totals.pop("nanos"))
    steps = _steps(events or [Prompt("system", "The attempt ended before it began.")])
    trajectory = {
        "schema_version": "ATIF-v1.8",
        "session_id": f"{attempt.work_id}-{attempt_id}",
        "agent": _known(
            name=entrant.name,
            version=entrant.id,
            model_name=entrant.definition.get("model"),
            extra=entrant.definition,
        ),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, start=1)],
        "final_metrics": _known(**totals, total_steps=len(steps)),
        "extra": _known(prizefight=version("prizefight"), stop=attempt.stop, seconds=attempt.seconds),
    }
    # A model can write half a surrogate pair, which strict JSON readers refuse.
    valid: Json = json.loads(json.dumps(trajectory, ensure_ascii=False).encode(errors="replace"))
    return valid


def _steps(events: Iterable[Event]) -> list[Json]:
    steps: list[Json] = []
    # This maps the provider's id for each unanswered call to the call's step and its id in that step.
    waiting: dict[str | None, tuple[Json, str]] = {}
    for event in events:
        match event:
            case Prompt():
                extra = {"nudge": True} if event.nudge else None
                steps.append(_known(source=event.role, message=event.text, extra=extra))
            case Reply():
                step = _reply_step(event, len(steps) + 1)
                steps.append(step)
                for call, entry in zip(event.calls, step.get("tool_calls", ()), strict=True):
                    waiting[call.id] = step, entry["tool_call_id"]
            case Output():
                # A baseline's script and a command-line agent's run have no call from a model.
                if event.call_id not in waiting:
                    entry = _call(Call(None, event.command), f"step-{len(steps) + 1}")
                    steps.append(_known(source="agent", message="", llm_call_count=0, tool_calls=[entry]))
                    waiting[event.call_id] = steps[-1], entry["tool_call_id"]
                step, call_id = waiting.pop(event.call_id)
                extra = _known(exit_code=event.exit_code, seconds=event.seconds)
                result = {"source_call_id": call_id, "content": event.text, "extra": extra}
                step.setdefault("observation", {"results": []})["results"].append(result)
    return steps


def _reply_step(reply: Reply, number: int) -> Json:
    usage = reply.usage
    return _known(
        source="agent",
        message=reply.text,
        reasoning_content=reply.reasoning or None,
        tool_calls=[_call(call, f"step-{number}-{n}") for n, call in enumerate(reply.calls)] or None,
        llm_call_count=1,
        metrics=usage
        and _known(
            prompt_tokens=usage.input_tokens,
            completion_tokens=usage.output_tokens,
            cached_tokens=usage.cache_read_tokens,
            cost_usd=_usd(reply.nanos),
            extra={
                "cache_write_tokens": usage.cache_write_tokens,
                "reasoning_tokens": usage.reasoning_tokens,
            },
        ),
        extra=_known(seconds=reply.seconds, first_token_seconds=reply.first_token_seconds, cut=reply.cut),
    )


def _call(call: Call, default_id: str) -> Json:
    arguments = call.arguments if call.id or call.arguments else {"command": call.command}
    return {"tool_call_id": call.id or default_id, "function_name": call.tool, "arguments": arguments}


def _known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _usd(nanos: int | None) -> float | None:
    return None if nanos is None else nanos / NANOS
