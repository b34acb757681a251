"""Parses SQL. An expression is a tuple of its kind and its parts, such as ("+", left, right)."""

import re
from collections import namedtuple

TOKEN = re.compile(r"'[^']*'|\w+|[<>!]=|\S")
AGGREGATES = ("COUNT", "SUM", "MIN", "MAX")

Query = namedtuple("Query", "distinct terms names source joins where groups having order limit")
Compound = namedtuple("Compound", "operator left right")
Join = namedtuple("Join", "source left right is_outer")
Window = namedtuple("Window", "function term partition order preceding")
Insert = namedtuple("Insert", "table rows")
Update = namedtuple("Update", "table column term where")
Delete = namedtuple("Delete", "table where")


def parse(sql: str) -> Query | Compound | Insert | Update | Delete:
    return Parser(sql).statement()


class Parser:
    def __init__(self, sql: str) -> None:
        self.tokens = ["", *reversed(TOKEN.findall(sql))]

    def accept(self, *tokens: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in tokens else None

    def expect(self, token: str) -> bool:
        if not self.accept(token):
            raise SyntaxError(f"expected {token}, and found {self.tokens[-1]!r}")
        return True

    def listed(self, item) -> tuple:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return tuple(items)

    def words(self, count: int) -> list[str]:
        return [self.tokens.pop() for _ in range(count)]

    def values(self) -> tuple:
        return self.closed(self.listed(lambda: self.atom()[1]))

    def closed(self, value):
        self.expect(")")
        return value

    def statement(self) -> Query | Compound | Insert | Update | Delete:
        if self.accept("INSERT"):
            _, table, _ = self.words(3)
            return Insert(table, self.listed(lambda: self.expect("(") and self.values()))
        if self.accept("UPDATE"):
            table, _, column, _ = self.words(4)
            return Update(table, column, self.expression(), self.expect("WHERE") and self.expression())
        if self.accept("DELETE"):
            _, table, _ = self.words(3)
            return Delete(table, self.expression())
        return self.query()

    def query(self) -> Query | Compound:
        query = self.select()
        while operator := self.accept("UNION", "INTERSECT", "EXCEPT"):
            query = Compound(operator, query, self.select())
        return query

    def select(self) -> Query:
        self.expect("SELECT")
        distinct = bool(self.accept("DISTINCT"))
        terms, names = zip(*self.listed(self.term), strict=True)
        self.expect("FROM")
        source, joins = self.source(), []
        while self.tokens[-1] in ("LEFT", "JOIN"):
            joins.append(self.join())
        where = self.accept("WHERE") and self.expression()
        groups = self.listed(self.expression) if self.accept("GROUP") and self.expect("BY") else ()
        having = self.accept("HAVING") and self.expression()
        order = self.listed(self.position) if self.accept("ORDER") and self.expect("BY") else ()
        limit = self.accept("LIMIT") and int(self.tokens.pop())
        return Query(distinct, terms, names, source, tuple(joins), where, groups, having, order, limit)

    def term(self) -> tuple:
        return self.expression(), self.accept("AS") and self.tokens.pop()

    def position(self) -> tuple[int, bool]:
        return int(self.tokens.pop()) - 1, bool(self.accept("DESC"))

    def join(self) -> Join:
        is_outer = bool(self.accept("LEFT"))
        source = self.expect("JOIN") and self.source()
        _, left, _, right = self.words(4)
        return Join(source, left, right, is_outer)

    def source(self) -> str | Query | Compound:
        return self.closed(self.query()) if self.accept("(") else self.tokens.pop()

    def window(self, function: str, term: tuple) -> tuple:
        self.words(4)  # OVER ( PARTITION BY
        partition, order, preceding = self.expression(), (), None
        if self.accept("ORDER") and self.expect("BY"):
            order = self.listed(lambda: (self.expression(), bool(self.accept("DESC"))))
        if self.accept("ROWS"):
            preceding = int(self.words(2)[0])
        return self.closed(("window", Window(function, term, partition, order, preceding)))

    def chain(self, operand, *operators: str) -> tuple:
        left = operand()
        while operator := self.accept(*operators):
            left = (operator, left, operand())
        return left

    def expression(self) -> tuple:
        return self.chain(lambda: self.chain(self.test, "AND"), "OR")

    def test(self) -> tuple:
        if self.accept("NOT"):
            return ("NOT", self.test())
        left = self.sum()
        if operator := self.accept("=", "!=", "<", "<=", ">", ">="):
            return (operator, left, self.sum())
        if self.accept("BETWEEN"):
            low, _, high = self.sum(), self.expect("AND"), self.sum()
            return ("AND", (">=", left, low), ("<=", left, high))
        if self.accept("LIKE"):
            return ("LIKE", left, self.atom()[1])
        is_null_test, negated = self.accept("IS"), self.accept("NOT")
        if is_null_test and self.expect("NULL"):
            left = ("IS NULL", left)
        elif self.accept("IN") and self.expect("("):
            if self.tokens[-1] == "SELECT":
                left = ("IN QUERY", left, self.closed(self.query()))
            else:
                left = ("IN", left, self.values())
        return ("NOT", left) if negated else left

    def sum(self) -> tuple:
        return self.chain(lambda: self.chain(self.atom, "*", "/", "%"), "+", "-")

    def atom(self) -> tuple:
        token = self.tokens.pop()
        if token.isdigit() or token.startswith("'"):
            return ("value", int(token) if token.isdigit() else token[1:-1])
        if token == "NULL":
            return ("value", None)
        if token == "(":
            return self.closed(("QUERY", self.query()) if self.tokens[-1] == "SELECT" else self.expression())
        if token == "CASE":
            parts = [self.expect(word) and self.expression() for word in ("WHEN", "THEN", "ELSE")]
            self.expect("END")
            return ("CASE", *parts)
        if not self.accept("("):
            return ("column", token)
        if token == "EXISTS":
            return ("EXISTS", self.closed(self.query()))
        if token in ("ROW_NUMBER", "RANK", "LAG"):
            return self.window(token, self.closed(self.expression() if token == "LAG" else ("value", 1)))
        if token in AGGREGATES:
            name = "COUNT DISTINCT" if self.accept("DISTINCT") else token
            term = self.closed(("value", 1) if self.accept("*") else self.expression())
            return self.window(name, term) if self.tokens[-1] == "OVER" else ("aggregate", name, term)
        return self.closed((token, *self.listed(self.expression)))
