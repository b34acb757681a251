"""Plays a game in which an outside engine talks to programs, each in a sandbox of its own."""

import selectors
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from arena.errors import SandboxError
from arena.guest.channel import OK, decode, method_call
from arena.guest.connection import MAX_SILENCE_SECONDS, GuestConnection, GuestLost
from objectives.folder.base import OVERLOAD, CommandRunner, RunOutput
from objectives.folder.contents import Manifest
from objectives.kit.faults import STOP, WORKING


def play_programs(
    engine: CommandRunner, players: Sequence[CommandRunner], settings: Manifest, seed: int
) -> list[RunOutput]:
    """Returns how the engine's run ended, and then each player's."""
    for _ in range(2):  # one lost sandbox may be nobody's fault
        with suppress(GuestLost), ExitStack() as stack:
            hub, *seats = (stack.enter_context(runner.guest()) for runner in (engine, *players))
            command, seconds = str(settings.referee).strip(), settings.seconds
            hub.send(*method_call("engine", command=command, seconds=seconds, players=len(seats), seed=seed))
            start = f"export PRIZEFIGHT_SEED={seed}\n{settings.player}"
            for seat, guest in enumerate(seats):
                guest.send(*method_call("player", command=start, seconds=seconds, seat=seat))
            return _pass_messages(hub, seats, seconds * OVERLOAD + MAX_SILENCE_SECONDS)
    raise SandboxError("A sandbox of the engine or of a player was lost twice, so the round was not scored.")


def _pass_messages(engine: GuestConnection, seats: list[GuestConnection], timeout: float) -> list[RunOutput]:
    tags = {guest: b"%d" % seat for seat, guest in enumerate(seats)}
    ended = dict[GuestConnection, RunOutput]()
    with selectors.DefaultSelector() as selector:
        for guest in (engine, *seats):
            selector.register(guest, selectors.EVENT_READ, guest)
        while len(ended) <= len(seats):
            if not (ready := selector.select(timeout)):
                raise GuestLost
            for guest in (key.data for key, _ in ready):
                while message := guest.poll():
                    tag, body = message
                    if tag == OK:
                        fields, output = decode(body)
                        ended[guest] = RunOutput(output, **fields)
                        for other in seats if guest is engine else [engine]:
                            other.send(STOP if guest is engine else tags[guest])
                    elif guest is engine:
                        seats[int(tag)].send(tag, body)
                    else:
                        engine.send(WORKING if tag == WORKING else tags[guest], body)
    return [ended[guest] for guest in (engine, *seats)]
