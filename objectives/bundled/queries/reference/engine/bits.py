"""Bitmaps and bit slices.

A bitmap is an int with one bit for each row, the first row highest. A column's slices are a list of
bitmaps, one for each binary digit of its numbers, the lowest digit first.
"""

from _struct import Struct
from _struct import error as PackError
from itertools import zip_longest

BUTTERFLY = [(4, 0x0F, (0, 1, 2, 3)), (2, 0x33, (0, 1, 4, 5)), (1, 0x55, (0, 2, 4, 6))]
patterns = {}


def slice_up(values: tuple) -> list[int]:
    """The two's complement slices of numbers, the sign last. Their count must be a multiple of eight."""
    for code, width in ("b", 1), ("h", 2), ("i", 4), ("q", 8):
        try:
            data = Struct(f"<{len(values)}{code}").pack(*values)
        except PackError:
            continue
        slices = []
        for byte in range(width):
            lanes = [int.from_bytes(data[byte + width * row :: 8 * width], "big") for row in range(7, -1, -1)]
            slices += transpose(lanes, len(values) // 8)
        return slices
    raise OverflowError


def transpose(lanes: list[int], length: int) -> list[int]:
    """Transposes the 8 x 8 bits at each of the `length` byte positions of eight ints."""
    for step, byte, places in BUTTERFLY:
        if (byte, length) not in patterns:
            patterns[byte, length] = int.from_bytes(bytes([byte]) * length, "big")
        pattern = patterns[byte, length]
        for place in places:
            swapped = ((lanes[place] >> step) ^ lanes[place + step]) & pattern
            lanes[place + step] ^= swapped
            lanes[place] ^= swapped << step
    return lanes


def union(bitmaps) -> int:
    rows = 0
    for bitmap in bitmaps:
        rows |= bitmap
    return rows


def equal(slices: list[int], rows: int, number: int) -> int:
    if number >> len(slices):
        return 0
    for digit in slices:
        rows = rows & digit if number & 1 else rows ^ (rows & digit)
        number >>= 1
    return rows


def at_least(slices: list[int], rows: int, number: int) -> int:
    if number <= 0:
        return rows
    if number >> len(slices):
        return 0
    found = rows
    for digit in slices:
        found = found & digit if number & 1 else found | digit
        number >>= 1
    return found & rows


def by_remainder(slices: list[int], rows: int, divisor: int) -> list[int]:
    """Splits the rows by their remainder."""
    parts = [rows] + [0] * (divisor - 1)
    for place, digit in enumerate(slices):
        if weight := (1 << place) % divisor:
            moving = [part & digit for part in parts]
            parts = [part ^ moving[at] ^ moving[at - weight] for at, part in enumerate(parts)]
    return parts


def by_value(slices: list[int], rows: int) -> list[tuple[int, int]]:
    """Splits the rows by their number, in ascending order."""
    parts = [(0, rows)] if rows else []
    for digit in reversed(slices):
        wholes, parts = parts, []
        for number, whole in wholes:
            ones = whole & digit
            if ones != whole:
                parts.append((2 * number, whole ^ ones))
            if ones:
                parts.append((2 * number + 1, ones))
    return parts


def same_as_earlier(slices: list[int], rows: int, distance: int) -> int:
    """Those of the rows whose number is the same as it is `distance` rows earlier."""
    different = 0
    for digit in slices:
        different |= digit ^ (digit >> distance)
    return rows ^ (rows & different)


def total(slices: list[int], rows: int) -> int:
    number = 0
    for digit in reversed(slices):
        number += number + (rows & digit).bit_count()
    return number


def largest(slices: list[int], rows: int) -> int:
    number = 0
    for digit in reversed(slices):
        number += number
        if ones := rows & digit:
            rows = ones
            number += 1
    return number


def smallest(slices: list[int], rows: int) -> int:
    number = 0
    for digit in reversed(slices):
        number += number
        if (ones := rows & digit) == rows:
            number += 1
        elif ones:
            rows ^= ones
    return number


def add(left: list[int], right: list[int]) -> list[int]:
    slices, carry = [], 0
    for one, other in zip_longest(left, right, fillvalue=0):
        odd = one ^ other
        slices.append(odd ^ carry)
        carry = one & other | odd & carry
    return [*slices, carry] if carry else slices


def multiply(left: list[int], right: list[int]) -> list[int]:
    left, right = sorted((left, right), key=len)
    done, running = [], []
    for digit in left:
        running = add(running, [digit & other for other in right])
        done.append(running.pop(0))
    return done + running


def first_rows(order: list[tuple], rows: int, count: int) -> int:
    """The first `count` rows in an order of (column, descending), with all that tie with the last."""
    chosen = 0
    for column, descending in order:
        for digit in (column.valid, *column.slices[::-1]):
            ahead = rows & digit if descending else rows ^ (rows & digit)
            if not ahead or ahead == rows:
                continue
            size = ahead.bit_count()
            if size == count:
                return chosen | ahead
            if size > count:
                rows = ahead
            else:
                chosen, rows, count = chosen | ahead, rows ^ ahead, count - size
    return chosen | rows
