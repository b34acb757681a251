"""Parses a script for the compiler, and resolves its names."""

ARITY = {
    "print": 1,
    "str": 1,
    "len": 1,
    "push": 2,
    "pop": 1,
    "keys": 1,
    "remove": 2,
    "slice": 3,
    "int": 1,
    "sqrt": 1,
    "ord": 1,
    "chr": 1,
    "type": 1,
}
LEVELS = {
    "or": 0,
    "and": 1,
    "==": 3,
    "!=": 3,
    "<": 3,
    "<=": 3,
    ">": 3,
    ">=": 3,
    "+": 4,
    "-": 4,
    "*": 5,
    "/": 5,
    "%": 5,
}
CONSTANTS = {"nil": None, "true": True, "false": False}


class Node:
    """`k` is the kind, `a` to `d` are the parts, and `t` is the inferred type."""

    __slots__ = ("a", "b", "c", "d", "k", "natural", "shared", "site", "t")

    def __init__(self, k, a=None, b=None, c=None, d=None):
        self.k = k
        self.a = a
        self.b = b
        self.c = c
        self.d = d
        self.t = 0
        self.site = self.shared = self.natural = None


class Cell:
    """A set of types, and the statements that have read it."""

    __slots__ = ("readers", "t")

    def __init__(self):
        self.t = 0
        self.readers = set()


class Var:
    __slots__ = ("assigned", "captured", "owner", "pos", "py", "readers", "scope", "t", "used", "value")

    def __init__(self, py, scope, pos):
        self.t = 0
        self.readers = set()
        self.py = py
        self.scope = scope
        self.pos = pos
        self.assigned = self.captured = self.used = False
        self.value = self.owner = None


class Scope:
    __slots__ = ("body", "fn", "loop", "names", "parent", "small")

    def __init__(self, parent, fn, loop):
        self.names = {}
        self.parent = parent
        self.fn = fn
        self.loop = loop
        self.small = False  # a handler that may be copied


class Loop:
    def __init__(self, top):
        self.top = top  # a statement of the script itself
        self.captures = False  # a function captures one of its variables
        self.closed = False  # no function can outlive a pass
        self.outer = set()
        self.repeats = False  # nothing is carried from one pass to the next
        self.nests = False  # it has a function or a class in it


class Fn:
    def __init__(self, parent):
        self.parent = parent
        self.this = self.site = self.remembers = self.inlinable = None
        self.result, self.throws = Cell(), Cell()
        self.free, self.callees, self.callers = set(), set(), set()
        self.loops = self.once = False
        self.vars = []
        self.nests = self.called = self.bound = self.checked = self.fills = self.constructs = False


def tokenize(source):
    """Returns the tokens, with `"` for each string, and the strings in reverse."""
    code, strings, at, mark = [], [], 0, -1
    source += '\n#"'
    end = len(source) - 2
    quote = -1
    while True:
        if quote < at:
            quote = source.find('"', at)
        if mark < at:
            mark = source.find("#", at)
        if mark < quote:
            code.append(source[at:mark])
            if mark == end:
                break
            at = source.index("\n", mark)
        else:
            close = source.index('"', quote + 1, end)
            code.append(source[at:quote] + ' " ')
            strings.append(source[quote + 1 : close])
            at = close + 1
    text = "".join(code)
    pairs = (("==", "\1"), ("!=", "\2"), ("<=", "\3"), (">=", "\4"), ("..", "\5"))
    for pair, sign in pairs:
        text = text.replace(pair, sign)
    for sign in "(){}[],;:+-*/%<>=":
        text = text.replace(sign, f" {sign} ")
    text = text.replace(".", " . ")
    # Join the floats again.
    parts = text.split(" . ")
    for i in range(len(parts) - 1):
        left = parts[i]
        if left[-1:].isdigit() and parts[i + 1][:1].isdigit():
            parts[i] = left + "."
        else:
            parts[i] = left + " . "
    text = "".join(parts)
    for pair, sign in pairs:
        text = text.replace(sign, f" {pair} ")
    return text.split(), strings[::-1]


def exits(body):
    """Whether the statements never run off their end."""
    if not body:
        return False
    last = body[-1]
    if last.k == "if":
        return last.c is not None and exits(last.b.body) and exits(last.c.body)
    return last.k == "return" or last.k == "throw"


def parse(source):
    """Returns the script's scope, its units of inference, its functions and its top loops."""
    tokens, strings = tokenize(source)
    tokens = ["", "}", *tokens[::-1], "{"]
    pop = tokens.pop
    uses, units, functions, tops = [], [], [], []
    fn = Fn(None)
    classes = 0
    scope = top = None
    handler, trying, count = fn.throws, False, 0

    def expect(token):
        if pop() != token:
            raise SyntaxError(token)

    def declare(name):
        nonlocal count
        if name in scope.names:
            var = scope.names[name]
            var.assigned = True
            return var
        count += 1
        var = scope.names[name] = Var(f"v{count}", scope, len(tokens))
        fn.vars.append(var)
        return var

    def block(names=(), loop=None):
        nonlocal scope
        scope = made = Scope(scope, fn, loop or (scope.loop if scope and scope.fn is fn else None))
        for name in names:
            declare(name)
        expect("{")
        body = made.body = []
        while tokens[-1] != "}":
            body.append(statement())
        pop()
        scope = made.parent
        return made

    def unit(node):
        units.append((node, fn, handler, trying))
        return node

    def name_node(name):
        node = Node("name", name)
        uses.append((node, scope, len(tokens), top))
        return node

    def function(method=False):
        nonlocal fn, handler, trying
        saved = fn, handler, trying
        fn.nests = True
        fn = made = Fn(fn)
        functions.append(made)
        made.once = True  # it is made once in each run of its block
        handler, trying = made.throws, False
        expect("(")
        names = listed(pop, ")")
        if len(set(names)) < len(names) or "this" in names:
            raise SyntaxError("odd parameters")
        start = len(tokens)
        made.scope = block(["this", *names] if method else names)
        made.size = start - len(tokens)
        made.params = [made.scope.names[name] for name in names]
        if method:
            made.this = made.scope.names["this"]
        if not exits(made.scope.body):
            unit(Node("return", Node("const")))
        fn, handler, trying = saved
        return made

    def let(name, value):
        var = declare(name)
        var.value = value
        return unit(Node("let", var, value))

    def condition():
        expect("(")
        node = expression()
        expect(")")
        unit(Node("eval", node))
        return node

    def loop_body(names, items=False):
        nonlocal top
        fn.loops = True
        loop = Loop(scope.parent is None and not items)
        if loop.top:
            top = loop
            tops.append(loop)
        size, before = len(tokens), len(functions) + classes
        body = block(names, loop)
        loop.size, loop.nests = size - len(tokens), len(functions) + classes > before
        if loop.top:
            top = None
        return body

    def statement():
        nonlocal handler, trying, scope, classes
        token = pop()
        if token == "let":
            name = pop()
            expect("=")
            node = let(name, expression())
        elif token == "if":
            test, then, other = condition(), block(), None
            if tokens[-1] == "else":
                pop()
                if tokens[-1] == "if":
                    other = Scope(scope, fn, scope.loop)
                    other.body = [statement()]
                else:
                    other = block()
            return Node("if", test, then, other)
        elif token == "return" or token == "throw":
            node = unit(Node(token, Node("const") if tokens[-1] == ";" else expression()))
        elif token == "fn":
            return let(pop(), Node("fn", function()))
        elif token == "for":
            expect("(")
            name = pop()
            expect("in")
            first, last = expression(), None
            if tokens[-1] == "..":
                pop()
                last = expression()
            expect(")")
            node = unit(Node("for", None, first, last))
            node.d = loop_body((name,), last is None)
            node.a = node.d.names[name]
            return node
        elif token == "while":
            before = len(functions)
            test = condition()
            for made in functions[before:]:
                made.once = False
            body = loop_body(())
            while (
                test.k == "and" and len(functions) == before
            ):  # then the body can reuse what each part computes
                stop = Scope(body, fn, body.loop)
                stop.body = [Node("break")]
                unit(Node("eval", fails := Node("not", test.b)))
                body.body.insert(0, Node("if", fails, stop))
                test = test.a
            return Node("while", test, None, None, body)
        elif token == "class":
            name, parent, methods = pop(), None, {}
            classes += 1
            if tokens[-1] == "<":
                pop()
                parent = name_node(pop())
            expect("{")
            while tokens[-1] != "}":
                expect("fn")
                method = pop()
                methods[method] = function(True)
            pop()
            return let(name, Node("class", parent, methods, scope))
        elif token == "try":
            saved = handler, trying
            handler = cell = Cell()
            trying = True
            body = block()
            handler, trying = saved
            expect("catch")
            expect("(")
            name = pop()
            expect(")")
            node = unit(Node("try", body, None, None, cell))
            size, before = len(tokens), len(functions) + classes
            node.c = block((name,))
            node.c.small = size - len(tokens) < 70 and len(functions) + classes == before
            node.b = node.c.names[name]
            return node
        elif token == "break" or token == "continue":
            if scope.loop is None:
                raise SyntaxError(token)
            node = Node(token)
        elif token == "{":
            tokens.append(token)
            return Node("block", block())
        else:
            tokens.append(token)
            node = expression()
            if tokens[-1] == "=":
                pop()
                if node.k == "name":
                    node.b = True
                    node = Node("assign", node, expression())
                else:
                    node = Node(
                        {"index": "setindex", "field": "setfield"}[node.k], node.a, node.b, expression()
                    )
            else:
                node = Node("eval", node)
            unit(node)
        expect(";")
        return node

    def listed(item, end):
        items = []
        while tokens[-1] != end:
            items.append(item())
            if tokens[-1] != end:
                expect(",")
        pop()
        return items

    def pair():
        key = expression()
        expect(":")
        return key, expression()

    def expression(level=0):
        token = pop()
        if token == "-":
            node = Node("neg", expression(6))
        elif token == "not":
            node = Node("not", expression(2))
        else:
            if token[0].isdigit():
                node = Node("const", float(token) if "." in token else int(token))
            elif token == '"':
                node = Node("const", strings.pop())
            elif token == "(":
                node = expression()
                expect(")")
            elif token == "[":
                node = Node("list", listed(expression, "]"))
            elif token == "{":
                node = Node("map", listed(pair, "}"))
            elif token == "fn":
                node = Node("fn", function())
            elif token in CONSTANTS:
                node = Node("const", CONSTANTS[token])
            else:
                node = name_node(token)
            while True:
                token = tokens[-1]
                if token == "(":
                    pop()
                    node = Node("call", node, listed(expression, ")"))
                elif token == "[":
                    pop()
                    node = Node("index", node, expression())
                    expect("]")
                elif token == ".":
                    pop()
                    node = Node("field", node, pop())
                else:
                    break
        while (found := LEVELS.get(tokens[-1], -1)) >= level:
            token = pop()
            node = Node(
                token if found < 2 else "compare" if found == 3 else "arith",
                node,
                expression(found + 1),
                token,
            )
        return node

    root = block()
    for node, scope, pos, top in uses:
        name, user = node.a, scope.fn
        while scope is not None:
            var = scope.names.get(name)
            if var is not None and (var.pos >= pos or scope.fn is not user):
                break
            scope = scope.parent
        else:
            node.k = "builtin" if name in ARITY else "unknown"
            continue
        node.a = var
        var.used += 1
        if node.b:
            var.assigned = True
            if name == "this":
                raise SyntaxError("assigns to this")
        if top and scope is root:
            top.outer.add(var)
        if scope.fn is not user:
            var.captured = True
            if scope.loop:
                scope.loop.captures = True
            while user is not scope.fn:
                user.free.add(var)
                user = user.parent
    return root, units, functions, tops
