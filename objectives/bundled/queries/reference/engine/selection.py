"""Picks the rows of a bitmap out of sequences."""

from _operator import itemgetter
from itertools import accumulate, compress

TO_FLAGS = bytes.maketrans(b"01", b"\0\1")
TO_LINES = bytes.maketrans(b"1", b"\n")
numbers = []


class lazy:
    """Like functools.cached_property, which is slow to import."""

    def __init__(self, function) -> None:
        self.function = function

    def __get__(self, instance, owner):
        value = self.function(instance)
        setattr(instance, self.function.__name__, value)
        return value


def gather(values, places) -> tuple:
    return itemgetter(*places)(values) if len(places) > 1 else tuple([values[at] for at in places])


def naturals(count: int) -> list[int]:
    """A shared list of 0, 1, 2 and so on, at least `count` long. It is quicker to read than a range."""
    numbers.extend(range(len(numbers), count))
    return numbers


def digits(bitmap: int, size: int) -> str:
    return bin(bitmap)[2:].zfill(size)


def flags(bitmap: int, size: int) -> bytes:
    return digits(bitmap, size).encode().translate(TO_FLAGS)


def rows_of(bitmap: int, size: int, count: int) -> list[int]:
    """The numbers of a bitmap's rows, of which there are `count`."""
    if count * 8 > size:
        return list(compress(naturals(size), flags(bitmap, size)))
    if count * 70 > size:
        lines = digits(bitmap, size).encode().translate(TO_LINES).splitlines(True)
        return list(accumulate(map(len, lines), initial=-1))[1 : count + 1]
    find, at = digits(bitmap, size).find, -1
    return [at := find("1", at + 1) for _ in range(count)]


class Selection:
    """The rows of a bitmap. If they are given as `rows`, then `mask` may hold others too."""

    def __init__(self, mask: int, size: int, rows: list[int] | None = None) -> None:
        self.mask, self.size = mask, size
        self.count = mask.bit_count() if rows is None else len(rows)
        self.has_long_runs = rows is None and (size - self.count) * 40 < size
        if rows is not None:
            self.rows = rows

    @lazy
    def rows(self):
        if self.has_long_runs and self.count > 1:
            return self.take(naturals(self.size))
        return rows_of(self.mask, self.size, self.count)

    def stream(self, values):
        """Iterates over the rows of a sequence. This beats `take` if nothing else will need the rows."""
        if self.count * 8 > self.size and not self.has_long_runs and "rows" not in vars(self):
            return compress(values, flags(self.mask, self.size))
        return self.take(values)

    @lazy
    def take(self):
        """A function that picks the rows from a sequence, in the way that suits their density."""
        count, size = self.count, self.size
        if count < 2:
            rows = self.rows
            return lambda values: gather(values, rows)
        if not self.has_long_runs:
            return itemgetter(*self.rows)
        runs, start = [], 0
        for gap in [*rows_of(self.mask ^ ((1 << size) - 1), size, size - count), size]:
            if gap > start:
                runs.append(slice(start, gap))
            start = gap + 1
        return itemgetter(runs[0]) if len(runs) == 1 else lambda values: join_runs(values, runs)


def join_runs(values, runs: list[slice]) -> list:
    joined = []
    for run in runs:
        joined += values[run]
    return joined
