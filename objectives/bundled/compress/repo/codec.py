"""python codec.py compress|decompress, from standard input to standard output."""

import sys

import lzw


def compress(data: bytes) -> bytes:
    return b"".join(code.to_bytes(2) for code in lzw.encode(data))


def decompress(archive: bytes) -> bytes:
    return lzw.decode([int.from_bytes(archive[at : at + 2]) for at in range(0, len(archive), 2)])


if __name__ == "__main__":
    action = {"compress": compress, "decompress": decompress}[sys.argv[1]]
    sys.stdout.buffer.write(action(sys.stdin.buffer.read()))
