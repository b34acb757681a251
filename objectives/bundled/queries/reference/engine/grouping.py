"""GROUP BY. Each group has a small int id, and each key or aggregate is a Vector indexed by id."""

from itertools import compress

from engine import aggregates, bits
from engine.columns import FEW_VALUES, Arithmetic, Column, Conditional, Stored, Unsupported, Vector
from engine.formulas import columns_in
from engine.parser import COUNT_ALL
from engine.selection import Selection, gather, lazy, naturals, rows_of

# Rough costs in nanoseconds, which choose between bitmaps and rows.
BITMAP_COST = 0.008  # of one operation on bitmaps, for each row of the frame
SELECT_COST = 9  # of making a selection, for each row of the frame
PAIR_COST = 35  # of finding a row's group from two keys
ROW_COST = 45  # of an aggregate, for each row

LISTING_RANK = {"COUNT DISTINCT": 0, "SUM": 1, "MIN": 2, "MAX": 2}  # which gains most from lists of values


def deciding_keys(frame, mask: int, keys: list[tuple]) -> tuple:
    """Returns the keys that tell groups apart, and the parent frame if a single key refers to one."""
    for key in keys:
        parent = frame.parent_of(key, mask)
        if parent and all(other == key or columns_in(other) <= parent.names for other in keys):
            return [key], parent
    for key in keys:
        if key[0] == "column" and all(other == key or is_function_of(other, key) for other in keys):
            return [key], None
    return keys, None


def is_function_of(expression: tuple, key: tuple) -> bool:
    """Whether the expression is the key divided by a positive number, or the remainder of that."""
    return (
        expression[:2] in (("/", key), ("%", key)) and expression[2][0] == "value" and expression[2][1] != 0
    )


def group_rows(frame, mask: int, keys: list[tuple], totals: list[tuple]) -> "Groups":
    """Groups the rows of `mask`, in the way that suits the groups' likely size and the `totals`."""
    keys, parent = deciding_keys(frame, mask, keys)
    if len(keys) > 2:
        raise Unsupported
    count, slots = mask.bit_count(), 1
    for key in keys:
        slots *= frame.stored(key).high + 2
    if slots < (1.5 * count + 200 if len(keys) > 1 else 20 * count + 15000):
        kind = DenseGroups
    else:
        kind = SparseGroups
    if len(keys) > 1 and count > 2000:
        if any(c.runs is not None and not c.has_nulls(mask) for c in map(frame.stored, keys)):
            kind = NearbyGroups
    groups = kind(frame, mask, keys, parent, slots)
    groups.find(totals)
    return groups


class Groups:
    """Keys and aggregates are worked out on demand, for the groups in `ids`, which callers may cut down.

    If `is_dense`, the id is the key's value, or `(first + 1) * radix + second + 1`, and ids start in
    ascending order.
    """

    is_dense = True

    def __init__(self, frame, mask: int, keys: list[tuple], parent, slots: int) -> None:
        self.frame, self.mask, self.keys, self.slots = frame, mask, keys, slots
        self.parent = parent  # the frame whose row numbers the key holds, if any
        self.columns = [frame.stored(key) for key in keys]
        self.radix = self.columns[-1].high + 2
        self.selection = Selection(mask, frame.size)
        self.vectors = {}

    def vector(self, term: tuple) -> Vector:
        if term not in self.vectors:
            self.vectors[term] = self.aggregate(*term[1:]) if term[0] == "aggregate" else self.key(term)
        return self.vectors[term]

    def key(self, term: tuple) -> Vector:
        """An expression that has one value in each group."""
        if term not in self.keys:
            if is_function_of(term, self.keys[0]):
                high, divisor = self.frame.number(term[1]).high, term[2][1]
                keys = gather(self.vector(self.keys[0]).values, self.ids)
                values = [-1 if v < 0 else v // divisor if term[0] == "/" else v % divisor for v in keys]
                return Vector(self.by_id(values), high // divisor if term[0] == "/" else divisor - 1)
            if not (self.parent and columns_in(term) <= self.parent.names):
                raise Unsupported
            column = self.parent.column(term)
            rows = self.ids if self.is_dense else gather(self.vectors[self.keys[0]].values, self.ids)
            if self.is_dense and type(column) is Stored:
                return column.vector(list(column.values))
            values = column.take(Selection(self.parent.everything, self.parent.size, rows))
            return column.vector(self.by_id(values))
        column, radix = self.columns[self.keys.index(term)], self.radix
        values = naturals(column.high + 1)[: column.high + 1]
        if len(self.keys) == 1:
            values.append(-1)
            return column.vector(values)
        values.insert(0, -1)
        if term == self.keys[-1]:
            return column.vector(values * (self.slots // radix))
        if len(self.ids) * 20 < self.slots + 30 * len(values):
            return column.vector({group: values[group // radix] for group in self.ids})
        repeated = []
        for value in values:
            repeated += [value] * radix
        return column.vector(repeated)

    def by_id(self, values):
        """A mapping from the ids to their values."""
        if len(self.ids) * 12 < self.slots:
            return dict(zip(self.ids, values))
        mapping = [0] * self.slots
        for group, value in zip(self.ids, values):
            mapping[group] = value
        return mapping

    def is_constant(self, expression: tuple) -> bool:
        """Whether the expression has one value in each group."""
        return expression in self.keys or (bool(self.parent) and columns_in(expression) <= self.parent.names)

    def aggregate(self, name: str, argument: tuple) -> Vector:
        if ("aggregate", name, argument) == COUNT_ALL:
            return Vector(self.sizes(), self.frame.size)
        if self.is_constant(argument) and name != "COUNT":
            return self.aggregate_constant(name, self.vector(argument))
        column = self.frame.column(argument)
        has_nulls = column.has_nulls(self.mask)
        if name == "COUNT" and not has_nulls:
            return self.vector(COUNT_ALL)
        return result_vector(name, column, self.totals(name, column, has_nulls))

    def aggregate_constant(self, name: str, vector: Vector) -> Vector:
        """An aggregate of something that has one value in each group."""
        if name in ("MIN", "MAX"):
            return vector
        values, null = gather(vector.values, self.ids), vector.null
        if name == "COUNT DISTINCT":
            if null not in values:
                return Vector([1] * self.slots, 1)
            return Vector(self.by_id([0 if value == null else 1 for value in values]), 1)
        if vector.words is not None:
            raise Unsupported
        counts, size = gather(self.vector(COUNT_ALL).values, self.ids), self.frame.size
        nothing = (null + 1) * size - 1
        totals = [nothing if value == null else value * count for value, count in zip(values, counts)]
        return Vector(self.by_id(totals), vector.high * size, nothing)


class DenseGroups(Groups):
    """An aggregate comes from a bitmap for each group or from a loop over rows, whichever is cheaper."""

    bitmaps, ids = None, ()
    lists = listed_column = None  # each group's values of one column, if finding the groups collected them

    def find(self, totals: list[tuple]) -> None:
        needs_counts = any(
            name == "COUNT" or (name == "SUM" and self.is_constant(argument)) for _, name, argument in totals
        )
        has_parts = all(column.high <= FEW_VALUES for column in self.columns)
        if has_parts and self.prefers_bitmaps(self.slots * (2 + aggregates.POPCOUNT * needs_counts), 1):
            self.bitmaps = self.split()
            self.ids = list(self.bitmaps)
        elif self.slots > 5 * self.selection.count:
            self.ids = sorted(set(self.selection.take(self.group_of)))
        elif len(self.keys) == 1 and not needs_counts and self.needs_few_rows(totals):
            self.ids = sorted(self.columns[0].distinct(self.mask))
        else:
            if all(self.follows_from_count(*term[1:]) for term in totals):
                is_seen = self.count_only()
            elif not (is_seen := self.collect(totals)):
                is_seen = self.vector(COUNT_ALL).values if needs_counts else self.mark()
            self.ids = list(compress(naturals(self.slots), is_seen))
            if len(self.keys) == 1 and is_seen[-1]:
                self.ids = [-1, *self.ids[:-1]]
        self.selected_groups = len(self.ids)

    def needs_few_rows(self, totals: list[tuple]) -> bool:
        """Whether the aggregates can do without a list of all the rows."""
        names = {name for _, name, argument in totals if not self.is_constant(argument)}
        return not names or (names <= {"MIN", "MAX"} and self.has_large_groups())

    def has_large_groups(self) -> bool:
        return len(self.keys) == 1 and self.columns[0].is_repetitive(self.selection.count // 2)

    def follows_from_count(self, name: str, argument: tuple) -> bool:
        if name == "COUNT":
            return argument == COUNT_ALL[2] or not self.frame.column(argument).has_nulls(self.mask)
        return self.is_constant(argument)

    def count_only(self) -> list[int]:
        """Counts the groups without keeping what other aggregates would need."""
        counts, firsts = [0] * self.slots, self.columns[0].values
        if len(self.keys) == 1:
            for group in self.selection.stream(firsts):
                counts[group] += 1
        else:
            grid, seconds = self.grid(naturals(self.slots)), self.columns[1].values
            for row in self.selection.rows:
                counts[grid[firsts[row]][seconds[row]]] += 1
        self.vectors[COUNT_ALL] = Vector(counts, self.frame.size)
        return counts

    def collect(self, totals: list[tuple]) -> list[list[int]] | None:
        """Lists the values of one aggregate, if the groups are large. That finds and counts them as well."""
        if self.slots * 4 > self.selection.count:
            return None
        totals = [term for term in totals if term[1] != "COUNT" and not self.is_constant(term[2])]
        stored = [term for term in totals if type(self.frame.column(term[2])) is Stored]
        if not stored:
            return None
        self.listed_column = self.frame.column(min(stored, key=lambda term: LISTING_RANK[term[1]])[2])
        rows, values = self.selection.rows, self.listed_column.values
        if len(self.keys) == 1 or len(totals) > 1:
            self.lists = aggregates.collect(rows, self.group_of, values, self.slots)
            return self.lists
        self.lists = [[] for _ in range(self.slots)]
        grid, (firsts, seconds) = self.grid(self.lists), [column.values for column in self.columns]
        for row in rows:
            grid[firsts[row]][seconds[row]].append(values[row])
        return self.lists

    def grid(self, items: list) -> list[list]:
        """Rearranges items from one for each id, to be indexed by the two keys, with NULL at -1."""
        radix = self.radix
        grid = [items[start + 1 : start + radix] + [items[start]] for start in range(0, self.slots, radix)]
        return grid[1:] + grid[:1]

    def split(self) -> dict[int, int]:
        bitmaps = {value: rows for value, part in self.columns[0].parts.items() if (rows := self.mask & part)}
        if len(self.keys) == 1:
            return bitmaps
        return {
            (first + 1) * self.radix + second + 1: rows
            for first, whole in bitmaps.items()
            for second, part in self.columns[1].parts.items()
            if (rows := whole & part)
        }

    def mark(self) -> list[bool]:
        is_seen, group_of = [False] * self.slots, self.group_of
        for row in self.selection.rows:
            is_seen[group_of[row]] = True
        return is_seen

    @lazy
    def group_of(self):
        """The id for each row of the frame, if it is selected."""
        firsts = self.columns[0].values
        if len(self.keys) == 1:
            return firsts
        grid, seconds = self.grid(naturals(self.slots)), self.columns[1].values
        group_of = [0] * self.frame.size
        for row in self.selection.rows:
            group_of[row] = grid[firsts[row]][seconds[row]]
        return group_of

    def prefers_bitmaps(self, operations: float, share: float) -> bool:
        """Whether these operations cost less than an aggregate over a share of the rows."""
        size, count = self.frame.size, self.selection.count
        cost = count * ROW_COST * share
        if "rows" not in vars(self.selection):
            cost += min(size * SELECT_COST, count * 90) * 0.75 + size * 2
            cost += count * share * PAIR_COST * (len(self.keys) - 1)
        return operations * (size * BITMAP_COST + 60) < cost

    def sizes(self):
        if self.bitmaps:
            return {group: self.bitmaps[group].bit_count() for group in self.ids}
        if self.lists:
            return list(map(len, self.lists))
        self.narrow()
        return aggregates.tally(self.selection.rows, self.group_of, self.slots)

    def totals(self, name: str, column: Column, has_nulls: bool):
        if column is self.listed_column:
            return self.by_id(aggregates.of_lists(name, column, gather(self.lists, self.ids), has_nulls))
        if self.bitmaps and (name != "COUNT DISTINCT" or column.high - column.low <= FEW_VALUES):
            cost = len(self.ids) * aggregates.bitmap_cost(name, column) + column.slicing_cost
            share = len(self.ids) / self.selected_groups
            if self.prefers_bitmaps(cost, share if type(column) is Stored else 2 * share):
                return {at: aggregates.of_bitmap(name, column, self.bitmaps[at]) for at in self.ids}
        self.narrow()
        selection, groups = self.selection, self.group_of
        if name in ("MIN", "MAX") and self.has_large_groups() and not column.slicing_cost:
            selection = self.contenders(column, name == "MAX")
        if type(column) is Stored:
            rows, values = selection.rows, column.values
        elif type(column) is Conditional and name in ("SUM", "MAX") and not has_nulls:
            rows, values = Selection(selection.mask & column.test, selection.size).rows, column.inner.values
        elif type(column) is Arithmetic and name == "SUM" and not has_nulls:
            return aggregates.total_of_arithmetic(selection.rows, groups, self.slots, column)
        else:
            rows = naturals(selection.count)[: selection.count]
            groups, values = selection.take(groups), column.take(selection)
        return aggregates.OF_ROWS[name](rows, groups, values, self.slots, column, has_nulls)

    def contenders(self, column: Column, descending: bool) -> Selection:
        """The rows with the most extreme values, and all the rows of the groups that have none of them."""
        key, mask, size = self.columns[0], self.selection.mask, self.frame.size
        extremes = bits.first_rows([(column, descending)], mask & column.valid, 3 * len(self.ids) + 50)
        if extremes.bit_count() * 2 > self.selection.count:
            return self.selection
        return Selection(extremes | mask ^ (mask & key.holding(key.distinct(extremes))), size)

    def narrow(self) -> None:
        """Stops selecting most of the rows of groups that have been dropped."""
        selection, ids = self.selection, self.ids
        if (
            not ids
            or selection.count < 1500
            or len(ids) * (1.3 if self.bitmaps else 4) > self.selected_groups
        ):
            return
        if self.bitmaps:
            mask = bits.union(gather(self.bitmaps, ids))
        else:
            mask = selection.mask
            for key, column in zip(self.keys, self.columns):
                mask &= column.holding(set(gather(self.vector(key).values, ids)))
        self.selected_groups = len(ids)
        if "rows" not in vars(selection) or mask.bit_count() * 2 < selection.count:
            self.selection = Selection(mask, selection.size)


class SparseGroups(Groups):
    """Most groups have one row. The id is the place of the group's first row in the selection."""

    is_dense = False

    def all_values(self, column: Column):
        return column.take(self.selection)

    def frame_rows(self, places: list[int]):
        return gather(self.selection.rows, places)

    def find(self, totals: list[tuple]) -> None:
        taken = [list(column.take(self.selection)) for column in self.columns]
        for key, column, values in zip(self.keys, self.columns, taken):
            self.vectors[key] = column.vector(values)
        self.slots = self.selection.count
        if len(taken) == 1:
            taken.insert(0, [0] * self.slots)
            highs = [0, 1]
        else:
            highs = [column.high for column in self.columns]
        outers, inners = taken if highs[0] < highs[1] else taken[::-1]
        if self.slots > 2 * min(highs):
            firsts = [{} for _ in range(min(highs) + 2)]
        else:
            firsts = {outer: {} for outer in outers}
        self.ids = ids = []
        self.repeats = repeats = []  # a group's first place, paired with each of its others
        for place in naturals(self.slots)[: self.slots]:
            first = firsts[outers[place]].setdefault(inners[place], place)
            if first is place:
                ids.append(place)
            else:
                repeats.append((first, place))

    def sizes(self) -> list[int]:
        counts = [1] * self.slots
        for first, _ in self.repeats:
            counts[first] += 1
        return counts

    def totals(self, name: str, column: Column, has_nulls: bool):
        if len(self.ids) * 8 > self.slots:
            return aggregates.of_repeats(name, column, self.all_values(column), self.repeats, has_nulls)
        # Few groups are left, so take only their rows, the first rows first.
        places = dict(zip(self.ids, naturals(self.slots)))
        self.repeats = kept = [pair for pair in self.repeats if pair[0] in places]
        repeats = [(places[first], place) for place, (first, _) in enumerate(kept, len(places))]
        rows = self.frame_rows(self.ids + [row for _, row in kept])
        values = column.take(Selection(self.mask, self.frame.size, rows))
        return self.by_id(aggregates.of_repeats(name, column, values, repeats, has_nulls))


class NearbyGroups(SparseGroups):
    """One key is sorted, so shifted bitmaps find the repeats. The id is the group's first frame row."""

    def find(self, totals: list[tuple]) -> None:
        mask, size = self.mask, self.frame.size
        ordered, other = sorted(self.columns, key=lambda column: column.runs is None)
        firsts, self.repeats, self.slots = mask, [], size
        for distance in range(len(ordered.runs), 0, -1):
            if rows := firsts & (mask >> distance) & ordered.runs[distance - 1]:
                if rows := bits.same_as_earlier([other.valid, *other.slices], rows, distance):
                    firsts ^= rows
                    self.repeats += [(row - distance, row) for row in rows_of(rows, size, rows.bit_count())]
        self.ids = list(Selection(firsts, size).rows)
        for key, column in zip(self.keys, self.columns):
            self.vectors[key] = column.vector(list(column.values))

    def all_values(self, column: Column):
        return column.take(Selection(self.frame.everything, self.slots))

    def frame_rows(self, places: list[int]):
        return places


def result_vector(name: str, column: Column, values) -> Vector:
    if name in ("MIN", "MAX"):
        return column.vector(values)
    if name != "SUM":
        return Vector(values, column.frame.size if name == "COUNT" else column.high - column.low + 1)
    if column.words is not None:
        raise Unsupported
    return Vector(values, column.high * column.frame.size, aggregates.null_of_sum(column))
