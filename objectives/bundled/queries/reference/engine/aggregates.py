"""Computes aggregates from a bitmap, from each group's values, for rare groups, or in a loop over rows."""

from engine import bits
from engine.columns import Arithmetic, Column

POPCOUNT = 9  # the cost of counting a bitmap's rows, in operations on bitmaps


def null_of_sum(column: Column) -> int:
    return column.low * column.frame.size - 1


def of_bitmap(name: str, column: Column, rows: int) -> int:
    if name == "COUNT DISTINCT":
        return sum([1 for value, part in column.parts.items() if value != column.null and rows & part])
    rows &= column.valid
    if name == "COUNT":
        return rows.bit_count()
    if name == "SUM":
        if not rows:
            return null_of_sum(column)
        return bits.total(column.slices, rows) + (column.low and column.low * rows.bit_count())
    if not rows:
        return column.null
    return (bits.largest if name == "MAX" else bits.smallest)(column.slices, rows) + column.low


def bitmap_cost(name: str, column: Column) -> int:
    """The cost of `of_bitmap`, in operations on bitmaps."""
    if name == "COUNT DISTINCT":
        return column.high * 2 + 2
    if name == "COUNT":
        return POPCOUNT + 2
    return (column.high - column.low).bit_length() * (POPCOUNT + 1 if name == "SUM" else 2) + 2


def of_lists(name: str, column: Column, lists, has_nulls: bool):
    null = column.null
    if name == "MAX":
        return map(max, lists)
    if name == "COUNT":
        return [len(values) - values.count(null) for values in lists]
    if name == "COUNT DISTINCT":
        sets = map(set, lists)
        return [len(found) - (null in found) for found in sets] if has_nulls else map(len, sets)
    if not has_nulls:
        return map(sum if name == "SUM" else min, lists)
    if name == "MIN":
        return [min(set(values) - {null} or (null,)) for values in lists]
    nothing = null_of_sum(column)
    return [
        nothing if (nulls := values.count(null)) == len(values) else sum(values) - null * nulls
        for values in lists
    ]


def of_repeats(name: str, column: Column, values, repeats: list[tuple], has_nulls: bool) -> list[int]:
    """Each row starts as its own group. `repeats` pairs a group's first row with each of its others."""
    null = column.null
    if name == "COUNT DISTINCT" or name == "COUNT":
        results = [0 if value == null else 1 for value in values] if has_nulls else [1] * len(values)
        if name == "COUNT DISTINCT":
            repeats = {(first, values[row]): row for first, row in repeats if values[row] != values[first]}
            repeats = [(first, row) for (first, _), row in repeats.items()]
        for first, row in repeats:
            results[first] += results[row]
        return results
    results = list(values)
    if name == "MAX":
        for first, row in repeats:
            if results[row] > results[first]:
                results[first] = results[row]
    elif name == "MIN":
        for first, row in repeats:
            if null != results[row] < results[first] or results[first] == null:
                results[first] = results[row]
    elif not has_nulls:
        for first, row in repeats:
            results[first] += results[row]
    else:
        if (nothing := null_of_sum(column)) != null:
            results = [nothing if value == null else value for value in values]
        for first, row in repeats:
            if results[first] == nothing:
                results[first] = results[row]
            elif results[row] != nothing:
                results[first] += results[row]
    return results


# The rest loop over `rows`, which index `groups` and `values`. They return `slots` results, indexed by group.


def tally(rows, groups, slots: int) -> list[int]:
    counts = [0] * slots
    for row in rows:
        counts[groups[row]] += 1
    return counts


def collect(rows, groups, values, slots: int) -> list[list[int]]:
    lists = [[] for _ in range(slots)]
    for row in rows:
        lists[groups[row]].append(values[row])
    return lists


def count(rows, groups, values, slots: int, column: Column, has_nulls: bool) -> list[int]:
    counts, null = [0] * slots, column.null
    for row in rows:
        if values[row] != null:
            counts[groups[row]] += 1
    return counts


def total(rows, groups, values, slots: int, column: Column, has_nulls: bool) -> list[int]:
    if not has_nulls:
        totals = [0] * slots
        for row in rows:
            totals[groups[row]] += values[row]
        return totals
    null, nothing = column.null, null_of_sum(column)
    totals = [nothing] * slots
    for row in rows:
        if values[row] != null:
            group = groups[row]
            if totals[group] is nothing:
                totals[group] = values[row]
            else:
                totals[group] += values[row]
    return totals


def total_of_arithmetic(rows, groups, slots: int, column: Arithmetic) -> list[int]:
    totals, left, right = [0] * slots, column.left.values, column.right.values
    if column.symbol == "+":
        for row in rows:
            totals[groups[row]] += left[row] + right[row]
    elif column.symbol == "-":
        for row in rows:
            totals[groups[row]] += left[row] - right[row]
    else:
        for row in rows:
            totals[groups[row]] += left[row] * right[row]
    return totals


def largest(rows, groups, values, slots: int, column: Column, has_nulls: bool) -> list[int]:
    best = [column.null if has_nulls else column.low] * slots
    for row in rows:
        if values[row] > best[groups[row]]:
            best[groups[row]] = values[row]
    return best


def smallest(rows, groups, values, slots: int, column: Column, has_nulls: bool) -> list[int]:
    if not has_nulls:
        best = [column.high] * slots
        for row in rows:
            if values[row] < best[groups[row]]:
                best[groups[row]] = values[row]
        return best
    null = column.null
    best = [null] * slots
    for row in rows:
        if values[row] != null:
            least = best[groups[row]]
            if values[row] < least or least == null:
                best[groups[row]] = values[row]
    return best


def count_distinct(rows, groups, values, slots: int, column: Column, has_nulls: bool) -> list[int]:
    null = column.null
    if column.low == 0 and column.high < 200:
        seen, marks = [0] * slots, [1 << value for value in range(column.high + 1)] + [0]
        for row in rows:
            seen[groups[row]] |= marks[values[row]]
        return list(map(int.bit_count, seen))
    if slots * 3 < len(rows):
        return list(of_lists("COUNT DISTINCT", column, collect(rows, groups, values, slots), has_nulls))
    counts, firsts, others = [0] * slots, [null] * slots, set()
    for row in rows:
        group, value = groups[row], values[row]
        if not counts[group]:
            if value != null:
                counts[group], firsts[group] = 1, value
        elif value != firsts[group] and value != null and (pair := value * slots + group) not in others:
            others.add(pair)
            counts[group] += 1
    return counts


OF_ROWS = {"COUNT": count, "COUNT DISTINCT": count_distinct, "SUM": total, "MIN": smallest, "MAX": largest}
