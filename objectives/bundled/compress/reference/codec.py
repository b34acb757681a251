"""Keeps each line's first word, its timestamp, in a stream apart from the rest, and packs both with bzip2."""

import bz2
import sys


def compress(data: bytes) -> bytes:
    lines = [line.partition(b" ") for line in data.split(b"\n")]
    stamps = bz2.compress(b"\n".join(stamp for stamp, _, _ in lines))
    return stamps + bz2.compress(b"\n".join(space + rest for _, space, rest in lines))


def decompress(archive: bytes) -> bytes:
    first = bz2.BZ2Decompressor()
    stamps = first.decompress(archive).split(b"\n")
    rests = bz2.decompress(first.unused_data).split(b"\n")
    return b"\n".join(stamp + rest for stamp, rest in zip(stamps, rests, strict=True))


if __name__ == "__main__":
    action = {"compress": compress, "decompress": decompress}[sys.argv[1]]
    sys.stdout.buffer.write(action(sys.stdin.buffer.read()))
