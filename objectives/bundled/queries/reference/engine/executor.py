"""Plans and runs queries over frames. A result is a list of Vectors."""

from _collections import defaultdict
from _operator import eq, ge, gt, le, lt, ne

from engine import aggregates, bits
from engine.columns import FEW_VALUES, Column, Stored, Unsupported, Vector, pick
from engine.frames import Frame
from engine.grouping import Groups, deciding_keys, group_rows, result_vector
from engine.ordering import order_groups, sort_ids
from engine.parser import COUNT_ALL, Query
from engine.predicates import rows_where
from engine.selection import Selection, naturals

COMPARISONS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
Rows = tuple[list[Vector], list[int]]  # a result's vectors, and the ids of its rows in order


class Executor:
    def __init__(self, tables: dict[str, dict[str, list]], queries: list[Query]) -> None:
        self.frames = {name: Frame(table, self) for name, table in tables.items()}
        self.owners = {name: frame for frame in self.frames.values() for name in frame.table}
        self.plans = {}
        for query in queries:  # every link must be known before a frame is laid out
            while type(query.source) is Query:
                query = query.source
            try:
                self.plans[query] = self.plan_joins(query)
            except Unsupported:
                pass

    def plan_joins(self, query: Query) -> tuple[Frame, list[str], bool]:
        """The frame for a FROM clause, the ids that must not be NULL, and whether childless parents count."""
        root, required = self.frames[query.source], []
        for join in query.joins:
            joined = self.frames[join.table]
            if joined.is_id(join.right) and not join.is_outer:
                self.owners[join.left].link(join.left, joined, join.right)
                required.append(join.right)
            elif len(query.joins) == 1 and root.is_id(join.left):
                joined.link(join.right, root, join.left).is_outer |= join.is_outer
                return joined, [join.left], join.is_outer
            else:
                raise Unsupported
        return root, required, False

    def filter(self, query: Query) -> tuple[Frame, int]:
        """The frame of a query, and the bitmap of its FROM and WHERE clauses."""
        if (query.joins and query not in self.plans) or type(query.source) is Query:
            raise Unsupported
        frame, required, is_outer = self.plans.get(query) or self.plan_joins(query)
        mask = frame.everything if is_outer else frame.real
        for name in required:
            mask &= frame.column(("column", name)).valid
        return frame, mask & rows_where(frame, query.where) if query.where else mask

    def run(self, query: Query) -> list[Vector]:
        return pick(*self.evaluate(query))

    def evaluate(self, query: Query) -> Rows:
        if (query.distinct and query.groups) or (query.having and not query.groups) or query.limit == 0:
            raise Unsupported
        if type(query.source) is Query:
            return regroup(query, *self.evaluate(query.source))
        frame, mask = self.filter(query)
        if not query.groups and all(term[0] == "aggregate" for term in query.terms):
            return [total(frame, mask, term) for term in query.terms], [0]
        if query.groups or query.distinct:
            return self.group(query, frame, mask)
        return project(query, frame, mask)

    def constant(self, expression: tuple):
        if expression[0] == "value":
            return expression[1]
        if expression[0] != "QUERY":
            raise Unsupported
        query = expression[1]
        if query.groups or query.having or query.limit == 0:
            raise Unsupported
        return scalar(*self.filter(query), query.terms[0])

    def group(self, query: Query, frame: Frame, mask: int) -> Rows:
        order = [(query.terms[place], descending) for place, descending in query.order]
        keys = dict.fromkeys(query.groups or query.terms)
        keys = list({term: None for term, _ in order if term in keys} | keys)
        if query.having and query.having[:2] == (">", COUNT_ALL):
            mask = without_short_runs(map(frame.stored, keys), mask, self.constant(query.having[2]))
        if order and query.limit and not query.having and order[0][0][0] == "aggregate":
            mask = near_extremes(frame, mask, keys, *order[0], query.limit)
        groups = mask and self.enough_groups(query, frame, mask, keys, order)
        if not groups or not groups.ids:
            return [Vector((), 0)] * len(query.terms), []
        order_groups(groups, order, query.limit)
        return [groups.vector(term) for term in query.terms], groups.ids

    def enough_groups(self, query: Query, frame: Frame, mask: int, keys: list, order: list) -> Groups:
        """The groups that pass HAVING. If the order starts with keys, only the first rows are grouped."""
        terms = [term for term, _ in order] + list(query.terms) + [COUNT_ALL] * bool(query.having)
        totals = [term for term in dict.fromkeys(terms) if term[0] == "aggregate"]
        leading, limit = [], query.limit
        for term, descending in order:
            if term not in keys:
                break
            leading.append((frame.stored(term), descending))
        count = wanted = mask.bit_count()
        if leading and limit:
            possible = possible_groups(frame, mask, keys)
            if possible > FEW_VALUES:
                wanted = int(limit * (1 + count / possible) * (4 if query.having else 1.15))
        while True:
            rows = bits.first_rows(leading, mask, wanted) if wanted < 0.8 * count else mask
            groups = group_rows(frame, rows, keys, totals)
            if query.having:
                self.keep_having(groups, query.having)
            if rows == mask or len(groups.ids) >= limit:
                return groups
            wanted = int(rows.bit_count() * 1.5 * (limit + 1) / (len(groups.ids) + 1)) + 1

    def keep_having(self, groups: Groups, test: tuple) -> None:
        if test[0] not in COMPARISONS or test[1] != COUNT_ALL:
            raise Unsupported
        if type(bound := self.constant(test[2])) is not int:
            raise Unsupported
        counts, passes = groups.vector(COUNT_ALL).values, COMPARISONS[test[0]]
        if passes is gt:
            groups.ids = [group for group in groups.ids if counts[group] > bound]
        else:
            groups.ids = [group for group in groups.ids if passes(counts[group], bound)]


def possible_groups(frame: Frame, mask: int, keys: list) -> int:
    possible = 1
    for key in deciding_keys(frame, mask, keys)[0]:
        possible *= frame.stored(key).high + 1
    return possible


def without_short_runs(keys, mask: int, bound) -> int:
    """Drops the rows whose group can't have more than `bound` rows, if a key is sorted."""
    for key in keys:
        if key.runs is not None and type(bound) is int and bound > 0 and not key.has_nulls(mask):
            after = [mask] + [0] * bound  # the rows that follow at least 0, 1, ... rows of their run
            for distance, same in enumerate(key.runs, 1):
                earlier = same & (mask >> distance)
                for number in range(min(bound, distance), 0, -1):
                    after[number] |= after[number - 1] & earlier
            return mask & key.whole_runs(after[bound])
    return mask


def near_extremes(frame: Frame, mask: int, keys: list, term: tuple, descending: bool, limit: int) -> int:
    """If the order starts with MAX DESC or MIN, drops whole groups that have none of the extreme rows."""
    if term[1] != ("MAX" if descending else "MIN") or (count := mask.bit_count()) < 1000 + 20 * limit:
        return mask
    if possible_groups(frame, mask, keys) < 100 + 4 * limit:
        return mask
    argument, columns = frame.column(term[2]), [frame.stored(key) for key in keys]
    if not descending and argument.has_nulls(mask):
        return mask
    extremes = Selection(bits.first_rows([(argument, descending)], mask, limit * 3 // 2 + 8), frame.size)
    if extremes.count * 12 > count:
        return mask
    taken = [column.take(extremes) for column in columns]
    if len(set(zip(*taken))) >= limit:
        for column, codes in zip(columns, taken):
            mask &= column.holding(set(codes))
    return mask


def total(frame: Frame, mask: int, term: tuple) -> Vector:
    """An aggregate of all the rows."""
    if term == COUNT_ALL:
        return Vector([mask.bit_count()], frame.size)
    name, column = term[1], frame.column(term[2])
    if name == "COUNT DISTINCT" and column.high - column.low > FEW_VALUES:
        value = count_distinct(column, mask & column.valid)
    else:
        value = aggregates.of_bitmap(name, column, mask)
    return result_vector(name, column, [value])


def count_distinct(column: Column, mask: int) -> int:
    selection = Selection(mask, column.frame.size)
    if type(column) is not Stored:
        return len(set(column.take(selection)))
    if column.runs is not None:
        repeats = bits.union([same & (mask >> distance) for distance, same in enumerate(column.runs, 1)])
        return selection.count - (mask & repeats).bit_count()
    return len(column.distinct(mask))


def scalar(frame: Frame, mask: int, term: tuple) -> int | None:
    """A numeric aggregate of all the rows, or a ratio of two."""
    if term[0] == "/":
        left, right = scalar(frame, mask, term[1]), scalar(frame, mask, term[2])
        if left is None or not right:
            return None
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    if term[0] != "aggregate" or (vector := total(frame, mask, term)).words is not None:
        raise Unsupported
    return None if vector.values[0] == vector.null else vector.values[0]


def project(query: Query, frame: Frame, mask: int) -> Rows:
    columns = [frame.column(term) for term in query.terms]
    if query.order and query.limit and mask.bit_count() > query.limit:
        mask = bits.first_rows([(columns[at], down) for at, down in query.order], mask, query.limit)
    selection = Selection(mask, frame.size)
    vectors = [column.vector(list(column.take(selection))) for column in columns]
    return sort_and_limit(query, vectors)


def sort_and_limit(query: Query, vectors: list[Vector]) -> Rows:
    length = len(vectors[0].values)
    ids = naturals(length)[:length]
    sort_ids(ids, [(vectors[place], descending) for place, descending in query.order])
    return vectors, ids[: query.limit]


def regroup(query: Query, inner: list[Vector], ids: list[int]) -> Rows:
    """Groups the result of an inner query by one of its columns."""
    named = {("column", name): vector for name, vector in zip(query.source.names, inner)}
    if query.joins or query.where or query.having or len(query.groups) != 1 or query.groups[0] not in named:
        raise Unsupported
    totals = [term for term in query.terms if term not in (query.groups[0], COUNT_ALL)]
    if len(totals) != 1 or totals[0][1] not in ("SUM", "MIN", "MAX") or totals[0][2] not in named:
        raise Unsupported
    key, (_, name, argument) = named[query.groups[0]], totals[0]
    if (vector := named[argument]).words is not None:
        raise Unsupported
    members, keys, values = defaultdict(list), key.values, vector.values
    for at in ids:
        members[keys[at]].append(values[at])
    null, results = vector.null, []
    nothing = (null + 1) * len(ids) - 1
    for values in members.values():
        if name != "MAX" and null in values:
            values = [value for value in values if value != null]
        result = {"SUM": sum, "MIN": min, "MAX": max}[name](values) if values else null
        results.append(nothing if not values or (name == "MAX" and result == null) else result)
    vectors = {
        query.groups[0]: Vector(list(members), key.high, key.null, key.words),
        COUNT_ALL: Vector(list(map(len, members.values())), len(ids)),
        totals[0]: Vector(results, max([0, *results]), nothing),
    }
    return sort_and_limit(query, [vectors[term] for term in query.terms])
