"""Parser. A column is a str, a number an int, and anything else a tuple of its kind and parts."""

NULL = ("null",)
COUNT = ("agg", "COUNT", 1)
PREC = {
    "OR": 1,
    "AND": 2,
    "=": 4,
    "!=": 4,
    "<": 4,
    "<=": 4,
    ">": 4,
    ">=": 4,
    "BETWEEN": 4,
    "LIKE": 4,
    "IS": 4,
    "IN": 4,
    "NOT": 4,
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "%": 6,
}
t = []
pop = t.pop


class Unsupported(Exception):
    pass


def need(ok):
    if not ok:
        raise Unsupported


class Q:
    op = where = having = limit = rel = window = None
    distinct = aggregated = False
    groups = order = joins = ()


def load(sql):
    t[:] = sql.replace("(", " ( ").replace(")", " ) ").replace(",", " , ").split()
    t.append("")
    t.reverse()


def eat(x):
    if pop() != x:
        raise Unsupported


def accept(x):
    if t[-1] == x:
        pop()
        return True
    return False


def listed():
    r = [expr()]
    while t[-1] == ",":
        pop()
        r.append(expr())
    return r


def source():
    x = pop()
    if x == "(":
        x = query()
        eat(")")
    return x


current = None


def query():
    global current
    outer = current
    current = q = Q()
    eat("SELECT")
    q.distinct = accept("DISTINCT")
    q.terms = []
    q.names = []
    while True:
        e = expr()
        q.terms.append(e)
        q.names.append(pop() if accept("AS") else e)
        if not accept(","):
            break
    eat("FROM")
    q.source = source()
    while t[-1] in ("LEFT", "JOIN"):
        left = accept("LEFT")
        eat("JOIN")
        s = source()
        eat("ON")
        a = pop()
        eat("=")
        q.joins += ((s, a, pop(), left),)
    if accept("WHERE"):
        q.where = expr()
    if accept("GROUP"):
        pop()
        q.groups = listed()
        if accept("HAVING"):
            q.having = expr()
    if accept("ORDER"):
        while t[-1] in ("BY", ","):
            pop()
            q.order += ((int(pop()) - 1, accept("DESC")),)
    if accept("LIMIT"):
        q.limit = int(pop())
    current = outer
    if t[-1] in ("UNION", "INTERSECT", "EXCEPT"):
        c = Q()
        c.op = pop()
        c.left = q
        c.right = query()
        need(not c.right.op)
        return c
    return q


def expr(level=0):
    x = pop()
    c = x[0]
    if "a" <= c <= "z":
        need(x.isidentifier())
        a = x
    elif c.isdigit():
        a = int(x)
    elif c == "'":
        need(x[-1] == "'" and x.count("'") == 2)
        a = ("text", x[1:-1])
    elif c == "(":
        a = ("query", query()) if t[-1] == "SELECT" else expr()
        eat(")")
    elif x == "NULL":
        a = NULL
    elif x == "NOT":
        a = ("NOT", expr(2))
    elif x == "CASE":
        eat("WHEN")
        a = expr()
        eat("THEN")
        b = expr()
        eat("ELSE")
        a = ("CASE", a, b, expr())
        eat("END")
    else:
        eat("(")
        if x == "EXISTS":
            a = (x, query())
        elif x == "COALESCE":
            a = (x, *listed())
        else:
            if accept("DISTINCT"):
                need(x == "COUNT")
                x = "DISTINCT"
            a = ("agg", x, 1 if t[-1] == ")" or accept("*") else expr())
        eat(")")
        if accept("OVER"):
            del t[-3:]
            part = expr()
            order = ()
            rows = None
            if accept("ORDER"):
                while t[-1] in ("BY", ","):
                    pop()
                    order += ((expr(), accept("DESC")),)
            if accept("ROWS"):
                rows = int(pop())
                pop()
            eat(")")
            need(not current.window)
            current.window = a = ("window", x, a[2], part, order, rows)
        elif a[0] == "agg":
            current.aggregated = True
    while True:
        p = PREC.get(t[-1], 0)
        if p <= level:
            return a
        x = pop()
        if p != 4 or x < "A":
            a = (x, a, expr(p))
        elif x == "BETWEEN":
            b = expr(4)
            eat("AND")
            a = (x, a, b, expr(4))
        elif x == "LIKE":
            a = (x, a, expr(4)[1])
        else:
            if x == "IS":
                neg = accept("NOT")
                eat("NULL")
                a = (x, a)
            else:
                neg = x == "NOT"
                if neg:
                    eat("IN")
                eat("(")
                a = ("INQ", a, query()) if t[-1] == "SELECT" else ("IN", a, tuple(listed()))
                eat(")")
            if neg:
                a = ("NOT", a)
