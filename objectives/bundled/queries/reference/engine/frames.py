"""Frames: tables that are joined, once and for all, to the tables they refer to.

A link leads from a column to a parent table whose ids are its row numbers. A frame has a row for each
of its table's, then one for each parent row that only a LEFT JOIN would show, then rows of NULLs, so
that row -1 is always NULL. Any FROM clause is then just a bitmap over one frame.
"""

from _operator import itemgetter

from engine.columns import Arithmetic, Column, Conditional, Stored, Unsupported, load_column
from engine.formulas import calculate, columns_in
from engine.predicates import rows_where
from engine.selection import lazy, naturals


def sorted_rows(keys: list[int]) -> list[int]:
    """Row numbers in the order of their keys, by chaining each row to the previous one with its key."""
    rows, lasts, previous = naturals(len(keys))[: len(keys)], [None] * (len(keys) // 2), []
    try:
        for row in rows:
            key = keys[row]
            previous.append(lasts[key])
            lasts[key] = row
    except IndexError:
        return sorted(rows, key=keys.__getitem__)
    rows.clear()
    for row in lasts:
        while row is not None:
            rows.append(row)
            row = previous[row]
    return rows


class Link:
    def __init__(self, child: "Frame", key: str, parent: "Frame", parent_id: str) -> None:
        self.child, self.key, self.parent, self.parent_id = child, key, parent, parent_id
        self.is_outer = False

    @lazy
    def childless(self) -> list[int]:
        if not self.is_outer:
            return []
        return sorted(set(range(self.parent.length)).difference(self.child.table[self.key]))

    @lazy
    def rows(self) -> tuple:
        """The parent's row for each row of the child."""
        key, length = self.child.column(("column", self.key)), self.parent.length
        if key.words is not None:
            raise Unsupported
        if key.high < length and not self.childless:
            return key.values
        rows = list(key.values) if key.high < length else [v if v < length else -1 for v in key.values]
        start = self.child.length
        for link in self.child.links[: self.child.links.index(self)]:
            start += len(link.childless)
        rows[start : start + len(self.childless)] = self.childless
        return tuple(rows)

    @lazy
    def follow(self):
        """A function that spreads a column of the parent over the child's rows."""
        return itemgetter(*self.rows)

    def look_up(self, expression: tuple) -> Stored:
        if expression == ("column", self.parent_id):
            key = self.child.column(("column", self.key))
            return key if self.rows is key.values else Stored(self.child, self.rows, self.parent.length - 1)
        column = self.parent.column(expression)
        return Stored(self.child, self.follow(column.values), column.high, column.words)


class Frame:
    def __init__(self, table: dict[str, list], executor) -> None:
        self.table, self.executor = table, executor
        self.length = len(next(iter(table.values()), ()))
        self.links, self.columns, self.id_checks = [], {}, {}
        self.incoming = None  # the only link that leads here

    def is_id(self, name: str) -> bool:
        if name not in self.id_checks:
            self.id_checks[name] = self.table.get(name) == naturals(self.length)[: self.length]
        return self.id_checks[name]

    def link(self, key: str, parent: "Frame", parent_id: str) -> Link:
        """Finds or adds a link. Links must form trees, so that there is one way to each column."""
        if parent.incoming is None and self not in parent.reach():
            parent.incoming = Link(self, key, parent, parent_id)
            self.links.append(parent.incoming)
        link = parent.incoming
        if link is None or (link.key, link.parent_id) != (key, parent_id):
            raise Unsupported
        return link

    def reach(self) -> list["Frame"]:
        return [self, *(frame for link in self.links for frame in link.parent.reach())]

    @lazy
    def names(self) -> set[str]:
        return {name for frame in self.reach() for name in frame.table}

    @lazy
    def all_links(self) -> list[Link]:
        return [frame.incoming for frame in self.reach()[1:]]

    @lazy
    def sort_key(self) -> str | None:
        """A link's key that the rows are sorted by, because only a few rows share each value."""
        for link in self.links if self.incoming is None else ():
            if 1 < self.length < 4 * link.parent.length:
                try:
                    sum(self.table[link.key])
                except TypeError:
                    continue
                return link.key
        return None

    @lazy
    def arrange(self):
        """A function that puts a column of the input into a tuple, in the order of the frame's rows."""
        if self.sort_key is None:
            return tuple
        return itemgetter(*sorted_rows(self.table[self.sort_key]))

    @lazy
    def size(self) -> int:
        return (self.length + sum(len(link.childless) for link in self.links)) // 8 * 8 + 8

    @lazy
    def everything(self) -> int:
        return (1 << self.size) - 1

    @lazy
    def real(self) -> int:
        """The bitmap of the table's own rows."""
        return ((1 << self.length) - 1) << (self.size - self.length)

    def column(self, expression: tuple) -> Column:
        column = self.columns.get(expression)
        if column is None:
            column = self.build(expression)
            if type(column) is Stored:
                self.columns[expression] = column
        return column

    def stored(self, expression: tuple) -> Stored:
        if type(column := self.column(expression)) is not Stored:
            raise Unsupported
        return column

    def number(self, expression: tuple) -> Stored:
        if (column := self.stored(expression)).words is not None:
            raise Unsupported
        return column

    def build(self, expression: tuple) -> Column:
        kind = expression[0]
        if kind == "column" and expression[1] in self.table:
            column = load_column(self, self.table[expression[1]], (-1,) * (self.size - self.length))
            if expression[1] == self.sort_key:
                column.find_runs()
            return column
        if kind in ("+", "-", "*") and expression[1][0] == expression[2][0] == "column":
            return Arithmetic(kind, self.number(expression[1]), self.number(expression[2]))
        if kind == "CASE" and expression[3] == ("value", 0):
            return Conditional(rows_where(self, expression[1]), self.number(expression[2]))
        names = columns_in(expression)
        if not names or not names <= self.names:
            raise Unsupported
        for link in self.links:
            if names <= link.parent.names:
                return link.look_up(expression)
        return calculate(self, expression)

    def parent_of(self, key: tuple, mask: int) -> "Frame | None":
        """The frame whose row numbers the expression `key` holds, in the rows of `mask`."""
        for link in self.all_links if key[0] == "column" else ():
            if key[1] in (link.key, link.parent_id):
                if not any(self.column(("column", n)).has_nulls(mask) for n in (key[1], link.parent_id)):
                    return link.parent
        return None
