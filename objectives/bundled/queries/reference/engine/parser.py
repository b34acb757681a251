"""Turns SQL into a Query. An expression is a tuple of its kind and its parts, such as ("+", left, right)."""

AGGREGATES = ("COUNT", "SUM", "MIN", "MAX")
NOT_LEVEL, TEST_LEVEL = 3, 4
LEVELS = {"OR": 1, "AND": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
TESTS = ["=", "!=", "<", "<=", ">", ">=", "BETWEEN", "LIKE", "IS", "NOT", "IN"]
LEVELS.update(dict.fromkeys(TESTS, TEST_LEVEL))
WORDY_TESTS = {"BETWEEN", "LIKE", "IS", "NOT", "IN"}
COUNT_ALL = ("aggregate", "COUNT", ("value", 1))


class Query:
    __slots__ = [
        "distinct",
        "groups",
        "having",
        "joins",
        "limit",
        "names",
        "order",
        "source",
        "terms",
        "where",
    ]


class Join:
    def __init__(self, table: str, left: str, right: str, is_outer: bool) -> None:
        self.table, self.left, self.right, self.is_outer = table, left, right, is_outer


def parse(sql: str) -> Query:
    return Parser(sql).query()


def tokenize(sql: str) -> tuple[list[str], list[str]]:
    """The tokens, in which a lone quote stands for each text, and the texts."""
    pieces = sql.split("'")
    code = " ' ".join(pieces[::2])
    for symbol in "(),+-*/%=<>!":
        if symbol in code:
            code = code.replace(symbol, f" {symbol} ")
    return code.replace("<  =", "<=").replace(">  =", ">=").replace("!  =", "!=").split(), pieces[1::2]


class Parser:
    def __init__(self, sql: str) -> None:
        tokens, texts = tokenize(sql)
        self.tokens, self.texts = ["", *tokens[::-1]], texts[::-1]

    def accept(self, token: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] == token else None

    def expect(self, token: str) -> bool:
        if (found := self.tokens.pop()) != token:
            raise SyntaxError(f"expected {token}, and found {found!r}")
        return True

    def listed(self, item) -> tuple:
        items, tokens = [item()], self.tokens
        while tokens[-1] == ",":
            tokens.pop()
            items.append(item())
        return tuple(items)

    def closed(self, value):
        self.expect(")")
        return value

    def query(self) -> Query:
        query, accept = Query(), self.accept
        self.expect("SELECT")
        query.distinct = bool(accept("DISTINCT"))
        query.terms, query.names = zip(*self.listed(self.term))
        self.expect("FROM")
        query.source = self.closed(self.query()) if accept("(") else self.tokens.pop()
        query.joins = []
        while self.tokens[-1] in ("LEFT", "JOIN"):
            query.joins.append(self.join())
        query.where = accept("WHERE") and self.expression()
        query.groups = self.listed(self.expression) if accept("GROUP") and self.expect("BY") else ()
        query.having = accept("HAVING") and self.expression()
        query.order = self.listed(self.position) if accept("ORDER") and self.expect("BY") else ()
        query.limit = accept("LIMIT") and int(self.tokens.pop())
        return query

    def term(self) -> tuple:
        return self.expression(), self.accept("AS") and self.tokens.pop()

    def position(self) -> tuple[int, bool]:
        return int(self.tokens.pop()) - 1, bool(self.accept("DESC"))

    def join(self) -> Join:
        is_outer = bool(self.accept("LEFT"))
        right, _, left, _, table, _ = self.tokens[-6:]
        del self.tokens[-6:]
        return Join(table, left, right, is_outer)

    def expression(self, floor: int = 0) -> tuple:
        """An expression whose operators all bind more tightly than the level `floor`."""
        tokens = self.tokens
        left = self.atom()
        while tokens[-1] in LEVELS and (level := LEVELS[tokens[-1]]) > floor:
            if tokens[-1] in WORDY_TESTS:
                left = self.test(left)
            else:
                left = (tokens.pop(), left, self.expression(level))
        return left

    def test(self, left: tuple) -> tuple:
        if self.accept("BETWEEN"):
            low, _, high = self.expression(TEST_LEVEL), self.expect("AND"), self.expression(TEST_LEVEL)
            return ("AND", (">=", left, low), ("<=", left, high))
        is_null_test, negated = self.accept("IS"), self.accept("NOT")
        if is_null_test and self.expect("NULL"):
            left = ("IS NULL", left)
        elif self.accept("LIKE"):
            left = ("LIKE", left, self.atom()[1])
        elif self.expect("IN") and self.expect("(") and self.tokens[-1] == "SELECT":
            left = ("IN QUERY", left, self.closed(self.query()))
        else:
            left = ("IN", left, tuple([value for _, value in self.closed(self.listed(self.atom))]))
        return ("NOT", left) if negated else left

    def atom(self) -> tuple:
        token = self.tokens.pop()
        if token.isdigit():
            return ("value", int(token))
        if token == "'":
            return ("value", self.texts.pop())
        if token == "(":
            return self.closed(("QUERY", self.query()) if self.tokens[-1] == "SELECT" else self.expression())
        if token == "NOT":
            return ("NOT", self.expression(NOT_LEVEL))
        if token == "CASE":
            parts = [self.expect(word) and self.expression() for word in ("WHEN", "THEN", "ELSE")]
            self.expect("END")
            return ("CASE", *parts)
        if self.tokens[-1] != "(":
            return ("column", token)
        self.tokens.pop()
        if token in AGGREGATES:
            name = "COUNT DISTINCT" if self.accept("DISTINCT") else token
            return self.closed(("aggregate", name, ("value", 1) if self.accept("*") else self.expression()))
        return self.closed((token, *self.listed(self.expression)))
