"""The guest program that runs commands: an answer to a case, an outside engine, or one of its players."""

from arena.guest.channel import METHOD, Message
from arena.guest.children import memory_file
from arena.guest.program import Guest
from objectives.kit.command import Command


class RunnerGuest(Guest):
    def receive(self) -> Message | None:
        message = self.host.receive()
        return message if message and message[0] == METHOD else None  # the rest is from a game that is over

    def run(self, stdin: bytes, command: str, seconds: float) -> Message:
        return Command(self.memory_bytes, seconds).run(command, memory_file(stdin))

    def engine(self, _: bytes, command: str, seconds: float, players: int, seed: int) -> Message:
        from objectives.kit.streams import Engine  # it is slow to import, and rarely needed

        return Engine(self, seconds).play(command, players, seed)

    def player(self, _: bytes, command: str, seconds: float, seat: int) -> Message:
        from objectives.kit.streams import Player

        return Player(self, seconds).play(command, seat)


def main(memory_bytes: int) -> None:
    RunnerGuest(memory_bytes).serve()
