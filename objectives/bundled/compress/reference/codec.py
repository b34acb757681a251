"""Stores the choices that wrote a log, with rANS. It knows their true chances, so it is hard to beat."""

import sys
import zlib
from bisect import bisect

from shop import Shop


class Encoder:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.choices = text, 0, []

    def choose(self, totals, find):
        index = find(self.text[self.at : self.at + 200])
        start = totals[index - 1] if index else 0
        if index < 0 or start == totals[index]:
            raise ValueError("the model never makes this choice")
        self.choices.append((start, totals[index] - start, totals[-1]))
        return index

    def write(self, text):
        if not self.text.startswith(text, self.at):
            raise ValueError("the model never writes this")
        self.at += len(text)


class Decoder:
    def __init__(self, state: int) -> None:
        self.state, self.parts = state, []

    def choose(self, totals, find):
        rest, slot = divmod(self.state, totals[-1])
        index = bisect(totals, slot)
        start = totals[index - 1] if index else 0
        self.state = rest * (totals[index] - start) + slot - start
        return index

    def write(self, text):
        self.parts.append(text)


def compress(data: bytes) -> bytes:
    try:
        Shop(encoder := Encoder(data.decode())).write_log()
        if encoder.at != len(encoder.text):
            raise ValueError("the log is too long")
    except (ValueError, IndexError):
        return b"\0" + zlib.compress(data)
    state = 1
    for start, weight, total in reversed(encoder.choices):
        rest, slot = divmod(state, weight)
        state = rest * total + start + slot
    return state.to_bytes((state.bit_length() + 7) // 8)


def decompress(archive: bytes) -> bytes:
    if not archive[0]:
        return zlib.decompress(archive[1:])
    Shop(decoder := Decoder(int.from_bytes(archive))).write_log()
    return "".join(decoder.parts).encode()


if __name__ == "__main__":
    action = {"compress": compress, "decompress": decompress}[sys.argv[1]]
    sys.stdout.buffer.write(action(sys.stdin.buffer.read()))
