"""Columns, which can each be read as numbers or as bit slices.

Every value is an int. A text is its place in the sorted `words`, and NULL is `null`, which is below `low`.
`valid` is the bitmap of rows that are not NULL. The slices hold `value - low`, and 0 for NULL.
"""

from _collections import _count_elements as count_elements
from _operator import add, itemgetter, mul, sub

from engine import bits
from engine.selection import Selection, flags, gather, lazy, naturals, rows_of

FEW_VALUES = 100  # a column with no more than this may keep a bitmap for each
LONGEST_RUN = 24
MANY_CODES = 1500  # with more than this, looking up each row beats a bitmap operation for each code
LARGEST_TABLE = 1 << 20  # the largest number to make a table of flags for


class Unsupported(Exception):
    """The query needs the general engine."""


class Vector:
    """A column of results. `values` is a sequence, or anything else that maps a group's id to its value."""

    def __init__(self, values, high: int, null: int = -1, words: list[str] | None = None) -> None:
        self.values, self.high, self.null, self.words = values, high, null, words


def pick(vectors: list[Vector], ids: list[int]) -> list[Vector]:
    """The vectors' values at the ids."""
    take = itemgetter(*ids) if len(ids) > 1 else lambda values: gather(values, ids)
    return [Vector(take(vector.values), vector.high, vector.null, vector.words) for vector in vectors]


class Column:
    low, null, words = 0, -1, None
    slicing_cost = 0  # in operations on bitmaps

    def vector(self, values) -> Vector:
        return Vector(values, self.high, self.null, self.words)

    def take(self, selection):
        return selection.take(self.values)

    def has_nulls(self, mask: int) -> bool:
        return mask & self.valid != mask

    @lazy
    def parts(self) -> dict[int, int]:
        """The bitmap of each value, in ascending order from NULL."""
        parts = {self.null: self.frame.everything ^ self.valid}
        parts.update([(number + self.low, rows) for number, rows in bits.by_value(self.slices, self.valid)])
        return parts


class Stored(Column):
    """A column whose numbers are all worked out, and are not negative."""

    runs = None  # in a sorted column, for d = 1, 2, ..., the rows whose value is also d rows earlier

    def __init__(self, frame, values: tuple, high: int | None = None, words: list[str] | None = None) -> None:
        self.frame, self.values, self.words = frame, values, words
        self.matches = {}  # for another column, the rows whose value occurs in it
        self.counterparts = {}  # for another column, a getter of our last row with each of its values
        if high is not None:
            self.high = high

    @lazy
    def signed_slices(self) -> list[int]:
        try:
            return bits.slice_up(self.values)
        except OverflowError:
            raise Unsupported from None

    @lazy
    def valid(self) -> int:
        return self.frame.everything ^ self.signed_slices[-1]

    @lazy
    def slices(self) -> list[int]:
        slices = [digit & self.valid for digit in self.signed_slices[:-1]]
        del self.signed_slices
        while len(slices) > 1 and not slices[-1]:
            slices.pop()
        return slices

    def find_runs(self) -> None:
        runs = [bits.same_as_earlier(self.slices, self.valid & (self.valid >> 1), 1)]
        while runs[-1] and len(runs) < LONGEST_RUN:
            runs.append(runs[-1] & (runs[0] >> len(runs)))
        self.runs = None if runs[-1] else runs[:-1]

    def whole_runs(self, mask: int) -> int:
        """All the rows of the runs that `mask` touches."""
        rows = mask
        for distance, same in enumerate(self.runs, 1):
            rows |= (mask >> distance) & same | (mask & same) << distance
        return rows

    @lazy
    def halves(self) -> tuple[int, list[int], list[int]]:
        """A number of low digits, and a bitmap for each value of the digits above them, and of them."""
        shift, tables = len(self.slices) // 2, []
        for slices in self.slices[shift:], self.slices[:shift]:
            parts = [self.valid]
            for digit in slices:
                ones = [part & digit for part in parts]
                parts = [part ^ one for part, one in zip(parts, ones)] + ones
            tables.append(parts)
        return shift, *tables

    def holding(self, codes: set[int]) -> int:
        """The rows that hold one of the codes, in which NULL is -1."""
        high = self.high
        if high <= FEW_VALUES:
            return bits.union([self.parts.get(code, 0) for code in codes])
        rows = self.frame.everything ^ self.valid if -1 in codes else 0
        if len(codes) < 12 or high > LARGEST_TABLE:
            return rows | bits.union(
                [bits.equal(self.slices, self.valid, code) for code in codes if code >= 0]
            )
        if high * 0.6 < len(codes) > high - MANY_CODES:
            others = set(naturals(high + 1)[: high + 1]) - codes
            if len(others) < len(codes):
                return rows | self.valid ^ self.holding(others)
        if len(codes) > MANY_CODES:
            table = ["0"] * (max(high, max(codes)) + 2)
            for code in codes:
                table[code] = "1"
            return int("".join(gather(table, self.values)), 2)
        shift, uppers, lowers = self.halves
        found, low_digits = [0] * len(uppers), len(lowers) - 1
        for code in codes:
            if 0 <= code <= high and code >> shift < len(found):
                found[code >> shift] |= lowers[code & low_digits]
        return rows | bits.union([upper & lower for upper, lower in zip(uppers, found)])

    def is_repetitive(self, count: int) -> bool:
        """Whether so many rows hold each value so often that a sample will find most of the values."""
        return self.high < MANY_CODES and count > 6 * self.high + 1000

    def distinct(self, mask: int) -> set[int]:
        """The values in the rows of `mask`, in which NULL is -1."""
        if self.high <= FEW_VALUES:
            return {value for value, part in self.parts.items() if mask & part}
        size, count, found = self.frame.size, mask.bit_count(), set()
        if self.is_repetitive(count):
            length = size * 3 * self.high // count
            found.update(Selection(mask >> (size - length), length).stream(self.values[:length]))
            mask ^= mask & self.holding(found)
        found.update(Selection(mask, size).stream(self.values))
        return found

    @lazy
    def last_rows(self) -> list[int]:
        """The last row that holds each value, or -1."""
        rows = [-1] * (self.high + 2)
        for row, value in zip(naturals(self.frame.size), self.values):
            rows[value] = row
        return rows

    @lazy
    def codes(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words))))

    @lazy
    def frequencies(self) -> dict[int, int]:
        """How many rows hold each value."""
        counts = {}
        count_elements(counts, self.values)
        del counts[-1]
        return counts

    @lazy
    def high(self) -> int:
        return bits.largest(self.slices, self.valid)


class Arithmetic(Column):
    """The sum, difference or product of two stored columns, worked out only for the rows that need it."""

    def __init__(self, symbol: str, left: Stored, right: Stored) -> None:
        self.frame, self.symbol, self.left, self.right = left.frame, symbol, left, right
        self.operator = {"+": add, "-": sub, "*": mul}[symbol]
        self.valid = left.valid & right.valid
        self.high = left.high if symbol == "-" else self.operator(left.high, right.high)
        if symbol == "-":
            self.low = 1 - (1 << len(right.slices))
            self.null = self.low - 1
        elif symbol == "*":
            self.slicing_cost = 6 * left.high.bit_length() * right.high.bit_length()

    @lazy
    def slices(self) -> list[int]:
        left, right, valid = self.left.slices, self.right.slices, self.valid
        if self.operator is sub:
            right = [digit ^ self.right.valid for digit in right]
        self.slicing_cost = 0
        return [digit & valid for digit in (bits.multiply if self.operator is mul else bits.add)(left, right)]

    def take(self, selection) -> list[int]:
        left, right = self.left.take(selection), self.right.take(selection)
        if not self.has_nulls(selection.mask):
            return list(map(self.operator, left, right))
        operator, null = self.operator, self.null
        return [null if one < 0 or other < 0 else operator(one, other) for one, other in zip(left, right)]


class Conditional(Column):
    """A stored column in the rows of the bitmap `test`, and 0 in the others."""

    def __init__(self, test: int, inner: Stored) -> None:
        self.frame, self.test, self.inner, self.high = inner.frame, test, inner, inner.high
        self.valid = inner.valid | (self.frame.everything ^ test)

    @lazy
    def slices(self) -> list[int]:
        return [digit & self.test for digit in self.inner.slices]

    def take(self, selection):
        size, values = selection.size, self.inner.values
        passing = selection.mask & self.test
        passes, fails = passing.bit_count(), (selection.mask ^ passing).bit_count()
        if not fails:
            return selection.take(values)
        if min(passes, fails) * 3 > selection.count or selection.count * 10 < size:
            return list(map(mul, selection.take(values), selection.take(flags(passing, size))))
        if passes < fails:
            patched = [0] * size
            for row in rows_of(passing, size, passes):
                patched[row] = values[row]
        else:
            patched = list(values)
            for row in rows_of(selection.mask ^ passing, size, fails):
                patched[row] = 0
        return selection.take(patched)


def load_column(frame, values: list, padding: tuple) -> Stored:
    """Encodes a column of the input, in the frame's order."""
    arrange = frame.arrange
    try:
        sum(values)
    except TypeError:
        distinct = set(values) - {None}
    else:
        column = Stored(frame, arrange(values) + padding)
        if column.has_nulls(frame.real):
            raise Unsupported  # negative numbers
        if arrange is not tuple and 256 < column.high < frame.size:  # shared ints are kinder to the cache
            column.values = gather(naturals(column.high + 1), column.values[: frame.length]) + padding
        return column
    kinds = set(map(type, distinct))
    if kinds == {str}:
        words = sorted(distinct)
        codes = dict(zip(words, range(len(words))))
        codes[None] = -1
        return Stored(frame, gather(codes, arrange(values)) + padding, len(words) - 1, words)
    if kinds != {int} or min(distinct) < 0:
        raise Unsupported
    return Stored(frame, arrange([-1 if v is None else v for v in values]) + padding, max(distinct))
