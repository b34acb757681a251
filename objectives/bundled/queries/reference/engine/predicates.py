"""Turns a test into the bitmap of the rows that pass it."""

from _collections import _count_elements as count_elements
from _operator import itemgetter
from itertools import compress

from engine import bits
from engine.columns import LARGEST_TABLE, Stored, Unsupported
from engine.selection import Selection, digits, gather, naturals

OPPOSITES = {"!=": "=", "<": ">=", "<=": ">"}


def rows_where(frame, test: tuple, wanted: bool = True) -> int:
    """The rows in which the test is `wanted`. Those in which it is NULL are never included."""
    kind = test[0]
    if kind == "NOT":
        return rows_where(frame, test[1], not wanted)
    if kind in ("AND", "OR"):
        left = rows_where(frame, test[1], wanted)
        if (kind == "AND") == wanted:
            return left and left & rows_where(frame, test[2], wanted)
        return left | rows_where(frame, test[2], wanted)
    if kind in OPPOSITES:
        kind, wanted = OPPOSITES[kind], not wanted
    if kind in ("=", ">=", ">"):
        passing, known = compare(frame, kind, test[1], frame.executor.constant(test[2]))
    elif kind == "IS NULL":
        passing, known = frame.everything ^ frame.stored(test[1]).valid, frame.everything
    elif kind == "IN":
        column = frame.stored(test[1])
        passing, known = column.holding(encode(column, test[2])), column.valid
    elif kind == "LIKE":
        column = frame.stored(test[1])
        passing, known = column.holding(codes_like(column.words, test[2])), column.valid
    elif kind == "IN QUERY":
        passing, known = among_results(frame, test[1], test[2])
    else:
        raise Unsupported
    return passing if wanted else known ^ passing


def compare(frame, kind: str, left: tuple, value) -> tuple[int, int]:
    """The rows that pass, and the rows whose outcome is known."""
    if value is None:
        return 0, 0
    if kind == "=" and left[0] == "%" and left[2][0] == "value" and left[2][1] in range(2, 17):
        if value in range(left[2][1]):
            column = frame.number(left[1])
            return bits.by_remainder(column.slices, column.valid, left[2][1])[value], column.valid
    if kind == "=":
        column = frame.stored(left)
        return column.holding(encode(column, [value])), column.valid
    if type(value) is not int:
        raise Unsupported
    column = frame.number(left)
    return bits.at_least(column.slices, column.valid, value + (kind == ">")), column.valid


def encode(column: Stored, values) -> set[int]:
    words = column.words
    if set(map(type, values)) != {int if words is None else str}:
        raise Unsupported
    if words is None:
        return {value for value in values if 0 <= value <= column.high}
    return {column.codes[value] for value in values if value in column.codes}


def codes_like(words: list[str] | None, pattern: str) -> set[int]:
    if words is None:
        raise Unsupported
    core, start = pattern.strip("%_"), len(pattern) - len(pattern.lstrip("_"))
    is_plain = core and "%" not in core and "_" not in core
    if is_plain and pattern == f"{'_' * start}{core}%":
        end = start + len(core)
        matches = [word[start:end] == core for word in words]
    elif is_plain and pattern == f"%{core}":
        matches = [word.endswith(core) for word in words]
    elif is_plain and pattern == f"%{core}%":
        matches = [core in word for word in words]
    else:
        raise Unsupported
    return set(compress(naturals(len(words)), matches))


def among_results(frame, left: tuple, query) -> tuple[int, int]:
    """The rows that pass `left IN (query)`, and the rows whose outcome is known."""
    if type(query.source) is not str or query.joins or query.groups or query.having:
        raise Unsupported
    column, inner = frame.number(left), frame.executor.frames[query.source]
    if query.limit is not None or (term := query.terms[0])[0] != "column":
        raise Unsupported
    _, mask = frame.executor.filter(query)
    if not mask:
        return 0, frame.everything
    link = inner.incoming
    if link in frame.links and (left, term) == (("column", link.key), ("column", link.parent_id)):
        passing = frame.column(term).valid & column.valid  # the inner rows are joined to ours already
        return passing & rows_where(frame, query.where) if query.where else passing, column.valid
    found = inner.number(term)
    passing = semi_join(column, found, mask & found.valid)
    return passing, passing if found.has_nulls(mask) else column.valid


def semi_join(column: Stored, found: Stored, mask: int) -> int:
    """The rows whose value occurs in `found`, in the rows of `mask`."""
    size, count = found.frame.size, mask.bit_count()
    if max(column.high, found.high) > LARGEST_TABLE:
        raise Unsupported
    if found.runs is not None:
        rows = found.whole_runs(mask)
        if column is found:
            return rows
        if column not in found.counterparts:
            last_rows = found.last_rows + [-1] * max(column.high - found.high, 0)
            found.counterparts[column] = itemgetter(*gather(last_rows, column.values))
        return int("".join(found.counterparts[column](digits(rows, size))), 2)
    if count * 4 > size * 3 and not found.is_repetitive(count):
        # Start from every value, and drop those whose rows all fail.
        frequencies, failures = found.frequencies, {}
        if found not in column.matches:
            column.matches[found] = column.holding(set(frequencies))
        count_elements(failures, Selection(found.valid ^ mask, size).stream(found.values))
        lost = {code for code, times in failures.items() if times == frequencies[code]}
        return column.matches[found] ^ column.holding(lost)
    return column.holding(found.distinct(mask))
