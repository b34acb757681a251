"""Translates a script into Python.

An expression becomes (code, type, level), and may emit statements that have to run first. The level is 0 for
an atom that no call can change, 1 for a variable that a call may change, and 2 for all else.
"""

from pebble.effects import analyser
from pebble.flow import marker, worth_remembering
from pebble.front import ARITY, Node, Scope, Var, exits, parse
from pebble.infer import (
    BOOL,
    FLOAT,
    INT,
    NAT,
    NEG,
    NIL,
    NUM,
    STR,
    arithmetic,
    constant_key,
    infer,
    known_function,
)
from pebble.layout import families, records
from pebble.runtime import PRIME, div, mod

WORTH_SHARING = 1.5  # about the number of instructions that it takes to save a value
LONG_JUMP = 330  # characters of code
UNROLL_BUDGET = 520  # tokens in all copies of a loop's body
CALLS_PER_TOKEN = 30  # the calls that pay for compiling one more token
INLINE_SIZE = 130  # tokens in one function
INLINE_BUDGET = 320  # tokens for one call, with what it inlines in turn
PYTHON_TYPES = {"int": "int", "float": "float", "string": "str", "map": "dict"}
NOTHING = ("None", NIL, 0)
DROP, RETURN = "drop", "return"


class Frame:
    """A Python function that is being written: of a Pebble function, or else of a block."""

    def __init__(self, fn):
        self.fn = fn
        self.this = None  # what a constructor returns
        self.nonlocals, self.globals = set(), set()
        self.loops = 0
        self.open = []  # the loops to hoist out of: (node, indent, lines before it, names of hoisted code)
        self.born = {}  # how many of them were open when a Python variable was made
        self.origin = {}  # the Pebble variable in a temporary
        self.breaks = self.returns = False
        self.tail_calls = ()  # the `return`s that jump back to its start


class Catcher:
    """A `try` whose handler can be copied to a `throw`, and the state of the translation at its start."""

    def __init__(self, node, frame, jump, shared, inlining):
        self.node, self.frame, self.jump, self.shared, self.inlining = node, frame, jump, shared, inlining
        self.used = 0


def returns(body):
    for s in body:
        k = s.k
        if k == "return":
            return True
        if k == "if":
            if returns(s.b.body) or (s.c and returns(s.c.body)):
                return True
        elif k == "for" or k == "while":
            if returns(s.d.body):
                return True
        elif k == "block" or k == "try":
            if returns(s.a.body) or (k == "try" and returns(s.c.body)):
                return True
    return False


def tail_calls(body, fn):
    """The statements `return fn(...)` that are not in a loop or a `try`."""
    found = []
    for s in body:
        if s.k == "if":
            found += tail_calls(s.b.body, fn) + tail_calls(s.c.body if s.c else (), fn)
        elif (
            s.k == "return"
            and s.a.k == "call"
            and known_function(s.a.a) is fn
            and len(s.a.b) == len(fn.params)
        ):
            found.append(s)
    return found


def replace_in(lines, old, new):
    for i, line in enumerate(lines):
        if type(line) is str:
            lines[i] = line.replace(old, new)
        else:
            replace_in(line, old, new)
    return lines


def tails_only(body):
    """Whether every `return` can be made the last thing to run, without copying much."""
    for i, s in enumerate(body):
        if s.k == "return":
            return True
        if returns([s]):
            if s.k != "if":
                return False
            then, other, rest = s.b.body, s.c.body if s.c else [], body[i + 1 :]
            if len(rest) > 1 and not exits(then) and not exits(other):
                return False
            return tails_only(then if exits(then) else then + rest) and tails_only(
                other if exits(other) else other + rest
            )
    return True


def only_stores(init):
    """Whether it stores its parameters in fields, in order, and after that only constants."""
    body, params = init.scope.body, init.params
    return len(body) >= len(params) and all(
        [
            s.k == "setfield"
            and s.a.a is init.this
            and (s.c.a is params[i] if i < len(params) else s.c.k == "const")
            for i, s in enumerate(body)
        ]
    )


def length(lines):
    return sum([len(line.lstrip()) if type(line) is str else length(line) for line in lines])


def is_temp(code):
    return code[0] == "t" and code[1:].isdigit()


def defines(lines):
    """Whether a function is among them. Its temporaries have the same names as those outside."""
    return any([type(line) is str and line.lstrip().startswith("def ") for line in lines])


def whole_number(code):
    """The value of the code, if it is a literal integer."""
    digits = code[2:-1] if code[:2] == "(-" else code
    if digits.isdigit() and len(digits) < 15:
        return int(digits) if digits is code else -int(digits)
    return None


def floats(a, b):
    """CPython is quicker if both operands are floats."""
    if a[1] & NUM == FLOAT and whole_number(b[0]) is not None and b[0] != "(-0)":
        return a, (f"({whole_number(b[0])}.0)", FLOAT, 0)
    if b[1] & NUM == FLOAT and whole_number(a[0]) is not None and a[0] != "(-0)":
        return (f"({whole_number(a[0])}.0)", FLOAT, 0), b
    return a, b


def same_place(a, b):
    if a.k != b.k:
        return False
    return a.a is b.a if a.k == "name" else a.k == "field" and a.b == b.b and same_place(a.a, b.a)


def sum_of(types):
    total = 0
    for t in types:
        total |= t
    return total


def is_len(node):
    return node.k == "call" and node.a.k == "builtin" and node.a.a == "len" and len(node.b) == 1


def recurrences(root, units):
    """The script's variables that start at a constant, and only change by `x = x * factor % PRIME`."""
    factors = {}
    for node, *_ in units:
        if node.k == "assign" and node.a.k == "name" and (var := node.a.a).scope is root:
            e = node.b
            ok = (
                e.k == "arith"
                and e.c == "%"
                and constant_key(e.b) == PRIME
                and e.a.k == "arith"
                and e.a.c == "*"
                and e.a.a.a is var
            )
            factors.setdefault(var, set()).add(constant_key(e.a.b) if ok and e.a.a.k == "name" else None)
    found = {}
    for var, (factor, *others) in factors.items():
        start = constant_key(var.value)
        if not others and type(factor) is type(start) is int and 0 < factor < PRIME and start % PRIME:
            found[var] = start, factor
    return found


def only_reader(fn, var):
    """Whether the variable is used only in `var = var * a % b; return var % c;`. It needs no cell."""
    body = fn.scope.body
    if (
        var.used != 3
        or len(body) != 2
        or body[0].k != "assign"
        or body[0].a.a is not var
        or body[1].k != "return"
    ):
        return False
    e = body[1].a
    return e.k == "arith" and e.a.k == "name" and e.a.a is var and e.b.k in ("name", "const")


def small_number(node):
    if node.k == "neg":
        return -node.a.a if node.a.k == "const" and node.a.t == NAT else None
    return node.a if node.k == "const" and node.t == NAT else None


def literal(number):
    return (str(number), NAT, 0) if number >= 0 else (f"({number})", INT, 0)


def cannot_fail(node):
    if node.k == "arith":
        return node.c in "+-*" and all(
            [part.t and not part.t & ~INT and cannot_fail(part) for part in (node.a, node.b)]
        )
    return node.k == "const" or (node.k == "name" and not node.a.captured)


def estimate(node):
    """The value of a constant bound, or None."""
    if node.k == "name" and not node.a.assigned and node.a.value:
        node = node.a.value
    return small_number(node)


def passes(loop):
    """About how many passes it makes. In doubt, many."""
    if loop.k == "while":
        return 3000
    if loop.c is None:
        return len(loop.b.a) if loop.b.k == "list" else 1000
    last = estimate(loop.c)
    return 1000 if last is None else max(1, last - (estimate(loop.b) or 0))


def char_range(node):
    """For `c >= "a" and c <= "z"`, the variable's node and the two bounds."""
    low, high = node.a, node.b
    if (
        low.k == high.k == "compare"
        and low.c == ">="
        and high.c == "<="
        and low.a.k == high.a.k == "name"
        and low.a.a is high.a.a
        and low.a.t == STR
        and low.b.k == high.b.k == "const"
        and low.b.t == high.b.t == STR
        and len(low.b.a) == len(high.b.a) == 1
        and high.b.a < "\x80"
    ):
        return low.a, low.b.a, high.b.a
    return None


def straight(body):
    """The statements, with `if (c) { continue; }` turned into nesting. None if any other jump is left."""
    for i, s in enumerate(body):
        if s.k == "if" and not s.c and s.b.body and s.b.body[-1].k == "continue" and not jumps(s.b.body[:-1]):
            rest = straight(body[i + 1 :])
            return (
                None
                if rest is None
                else [*body[:i], Node("if", s.a, like(s.b, s.b.body[:-1]), like(None, rest))]
            )
        if (
            s.k == "try"
            and i == len(body) - 1
            and not jumps(s.c.body)
            and (inner := straight(s.a.body)) is not None
        ):
            return [*body[:i], Node("try", like(s.a, inner), s.b, s.c, s.d)]
        if jumps([s]):
            return None
    return body


def like(scope, body):
    made = Scope(None, None, None)
    made.names, made.body = scope.names if scope else {}, body
    return made


def jumps(body):
    for s in body:
        k = s.k
        if (
            k == "break"
            or k == "continue"
            or (k == "if" and (jumps(s.b.body) or (s.c and jumps(s.c.body))))
            or ((k == "block" or k == "try") and jumps(s.a.body))
            or (k == "try" and jumps(s.c.body))
        ):
            return True
    return False


def joined(lines):
    return "\n".join([line if type(line) is str else joined(line) for line in lines])


def translate(source, plain=False, weight=1):
    """`plain` avoids deep nesting, which Python may refuse. `weight` is how often the code runs."""
    root, units, functions, tops = parse(source)
    facts = infer(units, functions, tops)
    masks, each, lookup, changed = facts.masks, facts.each, facts.lookup, facts.changed
    LIST, MAP, FN, CLASS, OBJECT = masks["list"], masks["map"], masks["fn"], masks["class"], masks["object"]
    CALLABLE = FN | CLASS | masks["builtin"]
    KEY = INT | STR
    RECORD, layouts = records(facts)
    FAMILY, family_of = families(facts, functions)
    streams = recurrences(root, units)
    fleeting = {var for var in streams for fn in functions if only_reader(fn, var)}
    prelude = {}
    certain = set()  # look-ups in a map, where nil would be a type error at once
    out, frames, inlining = [], [], []
    wanted, deferred = set(), {}  # a body is written only if some call of it is not inlined
    pad = ""
    frame = None
    checked = False  # whether an error here could be caught
    effects = 0  # counts the side effects written so far
    touched = 0  # the lists that the current loop may change
    temps = hot = budget = hoists = 0
    leaving = False  # in a statement that runs at most once in a loop
    effects_of = analyser(facts)
    mark = (lambda owner, body: None) if plain else marker(facts, effects_of)
    shared = {}  # the expression that stands for a `Shared` value or a variable, at this point
    saves, copies = 0, 1
    catcher = None  # the `try` that a `throw` here can jump out of
    ending = None  # the last statement of the innermost loop
    hoisting = False
    named = {var.py: var for fn in (root.fn, *functions) for var in fn.vars}
    guards = set()  # the classes that inlined methods test for

    exports = []  # (name, lines, line): the line is added if the name turns out to be among the guards
    sums = {}  # for the code of `x + constant`, x and the constant
    unrolling = (
        None  # the outermost unrolled loop: (its variable, indent, lines before it, names of code, frame)
    )

    def export(name, code):
        frame.globals.add(name)
        out.append([])
        exports.append((name, out[-1], f"{pad}{name}={code}"))

    def mirrored(var):
        """Whether functions read a global copy of it. Then it needs no cell for calls to copy."""
        return var.captured and not var.assigned and var.value is not None and made_once(var.scope)

    def reading(var, prefix=""):
        name = prefix + var.py
        if frame.fn and mirrored(var):
            guards.add(name := "g" + name)
        return name

    def emit(line):
        out.append(pad + line)

    def temp():
        nonlocal temps
        temps += 1
        name = f"t{temps}"
        frame.born[name] = len(frame.open)
        frame.origin[name] = None
        return name

    def holder(node):
        return named.get(node.a.py) if node.k == "name" else None

    def steady(node):
        """The number of the outermost open loop in which the expression does not change."""
        k, loops = node.k, frame.open
        level = count = len(loops)
        if k == "const" or (
            k == "index" and node.a.k == "name" and (node.a.a, constant_key(node.b)) in shared
        ):
            return 0
        if k == "name":
            py = shared[node.a][0] if node.a in shared else node.a.py
            low, var = frame.born.get(py, 0), frame.origin.get(py) or named.get(py)
            if var is None or not var.assigned:
                return low
            while level > low and var not in effects_of(loops[level - 1][0]).vars:
                level -= 1
        elif k == "arith":
            if checked and (node.c in "/%" or (node.a.t | node.b.t) & ~NUM):
                return count
            low = steady(node.a)
            return low if low >= count else max(low, steady(node.b))
        elif k == "call":
            if node.a.k == "builtin" and node.a.a == "len" and len(node.b) == 1:
                t = node.b[0].t
                if not (checked and t & ~(LIST | MAP | STR)):
                    low = steady(node.b[0])
                    while level > low and not effects_of(loops[level - 1][0]).changes(
                        t & ~STR, holder(node.b[0]), True
                    ):
                        level -= 1
        elif checked:
            pass
        elif k == "index":
            low = steady(node.b)
            if low < count:
                low = max(low, steady(node.a))
            while level > low and not effects_of(loops[level - 1][0]).changes(
                node.a.t & ~STR, holder(node.a), False
            ):
                level -= 1
        elif k == "field" and not node.t & FN:
            low = steady(node.a)
            while level > low and not node.a.t & effects_of(loops[level - 1][0]).fields.get(node.b, 0):
                level -= 1
        elif k == "neg":
            return steady(node.a)
        return level

    def hoist(node, level, make=None):
        """Evaluates it before a loop. If that fails, the loop cannot be going to use it."""
        nonlocal out, pad, hoists, hoisting
        saved = out, pad, frame.open, hoisting
        hoisting = True
        _, indent, lines, names = frame.open[level]
        out, pad, frame.open = [], indent + " ", frame.open[:level]
        code, t, size = make() if make else expr(node)
        if (
            make
            and not out
            and code[0] == "("
            and code[1:-1].replace(",", "").replace(" ", "").replace("-", "").isdigit()
        ):
            out, pad, frame.open, hoisting = saved
            return code, t, 0
        if not size and not out and (code[0] in "hc" or whole_number(code) is not None):
            out, pad, frame.open, hoisting = saved
            return code, t, 0
        if out or code not in names:
            hoists += 1
            names[code] = f"h{hoists}"
            frame.born[names[code]] = level
            if not out and "h" not in code and (code.startswith("SPANS[") if make else cannot_fail(node)):
                lines.append(f"{indent}h{hoists}={code}")
            else:
                lines += (
                    [f"{indent}try:", *out, f"{pad}h{hoists}={code}"]
                    if out
                    else [f"{indent}try:h{hoists}={code}"]
                )
                lines.append(f"{indent}except:pass")
        name = names.pop(code) if out else names[code]
        out, pad, frame.open, hoisting = saved
        return name, t, 0

    def spill(e):
        name = temp()
        out.append(f"{pad}{name}={e[0]}")
        return name, e[1], 0

    def fresh_name():
        nonlocal saves
        saves += 1
        frame.born[f"c{saves}"] = len(frame.open)
        return f"c{saves}"

    def twice(e):
        """The code for the first use of a value, and for later ones."""
        if e[2] < 2:
            return e[0], e[0]
        name = temp()
        return f"({name}:={e[0]})", name

    def atoms(a, b):
        if b[2] == 2:
            return spill(a) if a[2] else a, spill(b)
        return spill(a) if a[2] == 2 else a, b

    def dotted(e):
        return f"({e[0]})" if e[0][0].isdigit() else e[0]

    def operands(nodes, needed=0):
        """Keeps the order of evaluation. The first `needed` would be errors if they were nil."""
        start = len(out)
        results, marks = [], []
        for node in nodes:
            before = effects
            results.append(expr(node, needed > 0))
            needed -= 1
            marks.append((len(out), before))
        if len(out) > start:
            for i in range(len(results) - 2, -1, -1):
                e = results[i]
                at, before = marks[i]
                if e[2] and len(out) > at and (before != effects or (checked and e[2] == 2)):
                    name = temp()
                    out.insert(at, f"{pad}{name}={e[0]}")
                    results[i] = name, e[1], 0
        return results

    def truth(e):
        code, t, _ = e
        if not t & BOOL:
            return f"({code} is not None)"
        if not t & ~(NIL | BOOL):
            return f"({code})"
        if not t & NIL:
            return f"({code} is not False)"
        first, again = twice(e)
        return f"({first} is not None and {again} is not False)"

    def cond(node):
        """Code for a Python boolean."""
        nonlocal pad
        k = node.k
        if k == "compare":
            op, left = node.c, node.a
            if (
                is_len(left)
                and op in ("==", "!=", ">")
                and constant_key(node.b) == 0
                and not (checked and left.b[0].t & ~(LIST | MAP | STR))
            ):
                return f"(not {'not ' * (op != '==')}({expr(left.b[0], True)[0]}))"
            if (
                left.k == "index"
                and node.b.k == "const"
                and node.b.t == NIL
                and op in ("==", "!=")
                and not left.a.t & RECORD
                and not (left.shared and (left.shared.gain >= WORTH_SHARING))
                and not left.a.t & ~(MAP if checked else MAP | NIL)
                and not (checked and left.b.t & ~KEY)
                and not any([site.all.t & NIL for site in each(left.a.t & MAP)])
            ):
                before = effects
                a, b = operands((left.a, left.b), 2)
                if before != effects or (checked and a[2] == 2):
                    a, b = atoms(a, b)
                return f"({b[0]} {'not ' * (op == '==')}in {a[0]})"
            if op == "==" or op == "!=":
                same = " is " if op == "==" else " is not "
                if (
                    left.k == "call"
                    and left.a.k == "builtin"
                    and left.a.a == "type"
                    and len(left.b) == 1
                    and constant_key(node.b) in PYTHON_TYPES
                ):
                    return f"(type({expr(left.b[0])[0]}){same}{PYTHON_TYPES[node.b.a]})"
                if left.k == "arith" and left.c == "%" and constant_key(node.b) == 0:
                    return f"({'not ' * (op == '==')}({arith(left, True)[0]}))"
                a, b = operands((left, node.b))
                s, t = a[1], b[1]
                if not s & (NUM | STR) or not t & (NUM | STR):
                    return f"({a[0]}{same}{b[0]})"
                if (
                    (s & LIST and t & LIST)
                    or (s & MAP and t & MAP)
                    or s & t & FN
                    or (s & BOOL and t & NUM)
                    or (t & BOOL and s & NUM)
                ):
                    return f"equal({a[0]},{b[0]})" if op == "==" else f"(not equal({a[0]},{b[0]}))"
            else:
                a, b = operands((node.a, node.b), 2)
                if checked and a[1] & LIST and b[1] & LIST:
                    a, b = atoms(a, b)
                    return f"(not_list({a[0]},{b[0]}){op}{b[0]})"
            if (
                not a[2]
                and not b[2]
                and (x := whole_number(a[0])) is not None
                and (y := whole_number(b[0])) is not None
            ):
                return str(op != "!=" and "=" in op if x == y else op == "!=" or op[0] == "<>"[x > y])
            a, b = floats(a, b)
            return f"({a[0]}{op}{b[0]})"
        if k == "not":
            test = cond(node.a)
            return "True" if test == "False" else "False" if test == "True" else f"(not {test})"
        if k == "and" and hot and (found := char_range(node)):
            c, low, high = expr(found[0])[0], *found[1:]
            name = f"R{ord(low)}_{ord(high)}"
            prelude[name] = f"set(CHARS[{ord(low)}:{ord(high) + 1}])"
            return f"({c} in {name} or {c} not in SHORT and {low!r}<={c}<={high!r})"
        if k == "and" or k == "or":
            start = len(out)
            left = cond(node.a)
            if left == "True" or left == "False":
                return cond(node.b) if (left == "True") == (k == "and") else left
            at, outer = len(out), pad
            pad += " "
            right = cond(node.b)
            pad = outer
            if len(out) == at:
                flag = left[5:-1] if left[:5] == "(not " else left
                if not is_temp(flag) or len(right) > 80 or defines(out[start:]):
                    return f"({left} {k} {right})"
                for i in range(start, at):  # finish the test wherever the flag is set
                    if type(line := out[i]) is str and line.lstrip().removeprefix("else:").startswith(
                        f"{flag}="
                    ):
                        target, code = line.split("=", 1)
                        if code in ("True", "False", "None"):
                            holds = (code == "True") == (flag is left)
                            out[i] = f"{target}={right if holds == (k == 'and') else holds}"
                        else:
                            out[i] = f"{target}=({'not ' * (flag is not left)}{code} {k} {right})"
                return flag
            name = right if is_temp(right) else temp()
            out.insert(at, f"{pad}if {left}:" if k == "and" else f"{pad}if not {left}:")
            if name != right:
                emit(f" {name}={right}")
            emit(f"else:{name}={k == 'or'}")
            return name
        if k == "const":
            return "False" if node.a is None or node.a is False else "True"
        if k == "call":
            e = call(node, None, True)
            return e if type(e) is str else truth(e)
        return truth(expr(node))

    def concatenation(node):
        """Joins strings with one format, which CPython compiles like an f-string."""
        parts = []
        while node.k == "arith" and node.c == "+":
            parts.append(node.b)
            node = node.a
        parts = [node, *parts[::-1]]
        if checked and any([part.t != STR for part in parts]):
            return None
        head = 1 if node.k == "name" and node.a.assigned else 0  # it may be appended to in place
        bare = [
            part.b[0]
            if part.k == "call"
            and part.a.k == "builtin"
            and part.a.a == "str"
            and len(part.b) == 1
            and not part.b[0].t & ~KEY
            else part
            for part in parts
        ]
        if len(parts) - head < 3 and bare == parts:
            return None
        values = [tabled_text(e) for e in operands(bare)]
        if len(values) == 2 and values[0][1] == values[1][1] == STR:
            return f"({values[0][0]}+{values[1][0]})", STR, 2
        form, rest = "", ""
        for part, e in zip(bare[head:], values[head:]):
            if part.k == "const" and part.t == STR:
                form += part.a.replace("%", "%%")
            else:
                form += "%s"
                rest += e[0] + ","
        code = f"({form!r}%({rest}))"
        return f"({values[0][0]}+{code})" if head else code, STR, 2

    def arith(node, signless=False):
        op = node.c
        if op == "+" and node.t == STR and (e := concatenation(node)):
            return e
        if checked and node.a.k == "index" and node.b.k in ("const", "name") and not node.a.a.t & ~MAP:
            certain.add(node.a)
        if op in "+-" and frame.open and not leaving and (e := regrouped(node)):
            return e
        a, b = operands((node.a, node.b), 2)
        s, t = a[1], b[1]
        result = arithmetic(op, s, t)
        if node.natural:
            result = result & ~NEG | NAT
        if (
            not a[2]
            and not b[2]
            and (x := whole_number(a[0])) is not None
            and (y := whole_number(b[0])) is not None
            and (y or op in "+-*")
        ):
            x = (
                x + y
                if op == "+"
                else x - y
                if op == "-"
                else x * y
                if op == "*"
                else div(x, y)
                if op == "/"
                else mod(x, y)
            )
            return literal(x)
        if op in "+-" and not s & ~INT and not b[2] and (y := whole_number(b[0])) is not None:
            if op == "-":
                y = -y
            if a[2] == 2 and a[0] in sums and node.a.k == "arith":
                a, x = sums[a[0]]
                y += x
            if y >= 0 and not a[1] & NEG:
                result = NAT
            if not y:
                return a
            code = f"({a[0]}{y:+})"
            sums[code] = a, y
            return code, result, 2
        if (
            op == "%"
            and unrolling
            and not hoisting
            and s == NAT
            and t == NAT
            and (whole_number(b[0]) or 0) > 0
        ):
            # The copies of an unrolled body often work out the same remainder.
            first, indent, lines, names, where = unrolling
            base = node.a
            while base.k == "arith":
                base = base.a
            if (
                where is frame
                and base.k == "name"
                and not base.a.assigned
                and base.a.scope.fn is first.scope.fn
                and base.a.pos > first.pos
                and base.a not in shared
                and a[0] in sums
                and sums[a[0]][0][0] == base.a.py
            ):
                code = f"{a[0]}%{b[0]}"
                if code not in names:
                    names[code] = fresh_name()
                    lines.append(f"{indent}{names[code]}={code}")
                return names[code], NAT, 0
        if op != "%":
            a, b = floats(a, b)
        helper = None
        if op == "+":
            if checked and s & LIST and t & LIST:
                helper = "add"
        elif op == "*":
            if checked and (s | t) & (STR | LIST):
                helper = "mul"
        elif op == "%" and checked and (s | t) & (FLOAT | STR):
            helper = "mod"
        elif op == "/" and not (s & INT and t & INT):
            pass
        elif op == "/" and (s | t) & FLOAT:
            a, b = atoms(a, b)
            return (
                f"({a[0]}/{b[0]} if type({a[0] if s & FLOAT else b[0]}) is float else div({a[0]},{b[0]}))",
                result,
                2,
            )
        elif op != "-" and not signless:
            slow = "mod" if op == "%" else "div"
            if op == "/":
                op = "//"
            if t & NEG:
                a, b = atoms(a, b)
                test = f"{a[0]}>=0 and " if s & NEG else ""
                return f"({a[0]}{op}{b[0]} if {test}{b[0]}>0 else {slow}({a[0]},{b[0]}))", result, 2
            if s & NEG:
                if b[2] == 2:
                    a, b = atoms(a, b)
                first, x = twice(a)
                return f"({x}{op}{b[0]} if {first}>=0 else -(-{x}{op}{b[0]}))", result, 2
        if op == "%" and not helper and (y := whole_number(b[0])) and y > 0 and not y & y - 1:
            return f"({a[0]}&{y - 1})", result, 2
        if helper:
            return f"{helper}({a[0]},{b[0]})", result, 2
        return f"({a[0]}{op}{b[0]})", result, 2

    def regrouped(node):
        """Of three integers, first adds the two that this loop leaves alone, so they can be hoisted."""
        inner, z = node.a, node.b
        if (
            inner.k != "arith"
            or inner.c not in "+-"
            or (inner.shared and inner.shared.gain)
            or len(pad) - len(frame.open[-1][1]) > 2
        ):
            return None
        x, y, count = inner.a, inner.b, len(frame.open)
        if (x.t | y.t | z.t) & ~INT or not (x.t and y.t and z.t) or checked or steady(z) >= count:
            return None
        if any([part.k not in ("name", "const") for part in (x, y, z)]) or (steady(x) < count) == (
            steady(y) < count
        ):
            return None
        if steady(x) < count:
            group = Node("arith", x, z, node.c)
            made = Node("arith", group, y, inner.c)
        else:
            if not any([part.k == "name" and whole_number(expr(part)[0]) is None for part in (y, z)]):
                return None
            group = Node("arith", y, z, "+" if inner.c == node.c else "-")
            made = Node("arith", x, group, inner.c)
        group.t, made.t = arithmetic(group.c, group.a.t, group.b.t), node.t
        made.natural = node.natural or not node.t & NEG
        return arith(made)

    def position(e):
        if checked and e[1] & NEG:
            first, x = twice(e)
            return f"{x} if {first}>=0 else {'negative(' + x + ')' if e[1] & FLOAT else 1 << 60}"
        return e[0]

    def place(node):
        return layouts[each(node.a.t & RECORD)[0]][1].index(node.b.a)

    def record(node):
        group, keys = layouts[node.site]
        places = [keys.index(key.a) for key, _ in node.a]
        values = operands([value for _, value in node.a])
        if places != sorted(places):
            values = [spill(e) if e[2] else e for e in values]
        items = ["None"] * len(keys)
        for i, e in zip(places, values):
            items[i] = e[0]
        tag = f"b'{node.site.bit.bit_length()}'"
        prelude[f"RECORDS[{tag}]"] = repr([(keys[i], i) for i in places])
        return ("[%s,%s]" if group & changed else "(%s,%s)") % (",".join(items), tag)

    def index(node, needed):
        last = node.b
        if (
            last.k == "arith"
            and last.c == "-"
            and constant_key(last.b) == 1
            and is_len(last.a)
            and not node.a.t & ~(LIST | STR)
            and same_place(node.a, last.a.b[0])
        ):
            return f"{expr(node.a)[0]}[-1]"
        if node.a.t & RECORD:
            return f"{expr(node.a, True)[0]}[{place(node)}]"
        a, b = operands((node.a, node.b), 2)
        s, t = a[1], b[1]
        if not s & MAP:
            if hot and a[0][0] in "'\"" and not a[2] and 2 < len(a[0]) < 100 and "\\" not in a[0]:
                return f"{tuple(a[0][1:-1])}[{position(b)}]"
            return f"{a[0]}[{position(b)}]"
        sequence = s & (LIST | STR)
        if checked and (t & ~KEY or (sequence and t & NEG)):
            return f"get_item({a[0]},{b[0]})"
        key = constant_key(node.b)
        if (needed and (not checked or node in certain)) or (
            key is not None and all([key in site.literal and not site.missing.t for site in each(s & MAP)])
        ):
            return f"{a[0]}[{b[0]}]"
        if sequence and t & INT:
            a, b = atoms(a, b)
            return f"({dotted(a)}.get({b[0]}) if type({a[0]}) is dict else {a[0]}[{b[0]}])"
        if checked and s & ~MAP and b[2] == 2:
            a, b = atoms(a, b)
        return f"{dotted(a)}.get({b[0]})"

    def expr(node, needed=False):
        k = node.k
        if needed and checked and node.t & BOOL:
            code, t, _ = expr(node)
            return f"not_bool({code})", t & ~BOOL | NIL, 2
        if k == "name":
            var = node.a
            if var.value is not None and var.value.k == "const" and not var.assigned:
                return expr(var.value)
            if var in shared:
                code, t, _ = shared[var]
                return code, t & ~NEG | NAT if node.natural else t, 0
            return (
                reading(var),
                var.t & ~NEG | NAT if node.natural else var.t,
                1 if var.assigned and var.captured else 0,
            )
        if k == "const":
            v = node.a
            if node.t == FLOAT and v > 1e308:
                raise OverflowError
            return repr(v), node.t, 0
        if k == "index" and node.a.k == "name" and (part := shared.get((node.a.a, constant_key(node.b)))):
            return part
        value = node.shared
        if value in shared and frame.born.get(shared[value][0], 0) <= len(frame.open):
            return shared[value]
        if frame.open and not leaving and len(pad) - len(frame.open[-1][1]) < 3:
            level = steady(node)
            if level < len(frame.open) and not (k == "neg" and node.a.k == "const"):
                e = hoist(node, level)
                if value and value.first is node and not hoisting:
                    shared[value] = e
                return e
        if value and value.first is node and value.gain >= WORTH_SHARING and not hoisting:
            e = compute(node, k, needed)
            if e[2] == 2:
                name = fresh_name()
                emit(f"{name}={e[0]}")
                e = shared[value] = name, e[1], 0
            return e
        return compute(node, k, needed)

    def compute(node, k, needed):
        nonlocal pad
        if k == "arith":
            return arith(node)
        if k == "call":
            if (
                node.a.k == "builtin"
                and node.a.a == "ord"
                and len(node.b) == 1
                and node.b[0].k == "const"
                and node.b[0].t == STR
                and len(node.b[0].a) == 1
            ):
                return str(ord(node.b[0].a)), NAT, 0
            return call(node)
        if k == "index":
            return index(node, needed), node.t, 2
        if k == "field":
            return f"{dotted(expr(node.a, True))}.f_{node.b}", node.t, 2
        if k == "compare" or k == "not" or ((k == "and" or k == "or") and node.a.t == node.b.t == BOOL):
            return f"(True if {cond(node)} else False)", BOOL, 2
        if k == "and" or k == "or":
            left = expr(node.a)
            name = temp()
            at, outer = len(out), pad
            pad += " "
            right = expr(node.b)[0]
            pad = outer
            if len(out) == at:
                test = truth((f"({name}:={left[0]})", left[1], 2))
                if k == "and":
                    return f"({right} if {test} else {name})", node.t, 2
                return f"({name} if {test} else {right})", node.t, 2
            test = truth((name, left[1], 0))
            out[at:at] = f"{pad}{name}={left[0]}", f"{pad}if {'not ' * (k == 'or')}{test}:"
            emit(f" {name}={right}")
            return name, node.t, 0
        if k == "neg":
            return f"(-{expr(node.a, True)[0]})", node.t, 0 if node.a.k == "const" and node.a.t & NUM else 2
        if k == "list":
            items = "".join([e[0] + "," for e in operands(node.a)])
            return f"[{items}]" if node.t & changed else f"({items})", node.t, 2
        if k == "map":
            if node.t & RECORD:
                return record(node), node.t, 2
            parts = operands([part for pair in node.a for part in pair])
            if checked and any([e[1] & ~KEY for e in parts[::2]]):
                return f"make_map({','.join([e[0] for e in parts])})", node.t, 2
            return (
                "{" + ",".join([f"{a[0]}:{b[0]}" for a, b in zip(parts[::2], parts[1::2])]) + "}",
                node.t,
                2,
            )
        if k == "fn":
            name = temp()
            define(node.a, name)
            return name, node.t, 0
        if k == "class":
            methods, maker = "", "None"
            for method, fn in node.b.items():
                if fn.bound:
                    name = temp()
                    define(fn, name)
                    methods += f"'f_{method}':{name},"
                if method == "init" and fn.constructs:
                    maker = temp()
                    emit(f"def {maker}(kind,table):")
                    pad += " "
                    define(fn, "new", True)
                    emit("return new")
                    pad = pad[:-1]
            fields = tuple([f"f_{name}" for name, cell in node.site.object.parts.items() if cell.t])
            parents = f"({expr(node.a)[0]},)" if node.a else "()"
            return (
                f"make_class({parents},{{{methods}}},{fields},{maker},{family_of.get(node.site.object)})",
                node.t,
                2,
            )
        if k == "present":
            e = expr(node.a)
            code, t, _ = spill(e) if e[2] else e
            emit(f"if {code} is None:raise TypeError")
            return code, t & ~NIL, 0
        if k == "builtin":
            return f"b_{node.a}", node.t, 0
        return "undefined", 0, 2

    def tabled_text(e):
        """The text of `x % n` comes from a table, if n is small."""
        name, _, limit = e[0][1:-1].partition("%")
        if (
            e[1] == NAT
            and e[0][0] == "("
            and name.isalnum()
            and limit.isdigit()
            and int(limit) <= min(1000, weight // 3)
        ):
            prelude[f"T{limit}"] = f"tuple(map(repr,range({limit})))"
            return f"T{limit}[{e[0]}]", STR, 2
        return e

    def text(e):
        e = tabled_text(e)
        if e[1] == STR:
            return e[0]
        if e[1] == FLOAT:
            return f"('%.6f'%{e[0]})"
        return f"b_str({e[0]})" if e[1] & ~KEY else f"('%s'%({e[0]},))"

    def builtin(node, dest):
        nonlocal effects, touched
        name = node.a.a
        if ARITY[name] != len(node.b):
            return f"b_{name}({','.join([e[0] for e in operands(node.b)])})"
        args = operands(node.b, 0 if name in ("print", "str", "type") else 1)
        a = args[0]
        x, t, _ = a
        if name == "len" or name == "sqrt" or name == "ord":
            return f"{name}({x})"
        if name == "push":
            effects += 1
            touched |= t
            b = args[1]
            if checked and t & ~LIST and b[2] == 2:
                a, b = atoms(a, b)
            return f"{dotted(a)}.append({b[0]})"
        if name == "pop":
            effects += 1
            touched |= t
            return f"{dotted(a)}.pop()"
        if name == "print":
            effects += 1
            return f"write({text(a)})"
        if name == "str":
            return text(a)
        if name == "type":
            if not t & CLASS:
                return f"NAMES[type({x})]"
        elif name == "remove":
            effects += 1
            if dest is DROP and not (checked and (t & ~MAP or args[1][1] & ~KEY)):
                return f"{dotted(a)}.pop({args[1][0]},None)"
        elif name == "keys":
            if not (checked and t & ~MAP):
                return f"[*{x}]"
        elif name == "int":
            if t == FLOAT:
                return f"trunc({x})"
            if not (checked and t & STR):
                return f"int({x})"
        elif not checked:
            if name == "chr":
                return f"CHARS[{x}]"
            start, end = args[1][0], args[2][0]
            return f"{x}[{'' if start == '0' else start}:{'' if not a[2] and end == f'len({x})' else end}]"
        elif hot and name == "slice" and not t & ~(LIST | STR) and not (args[1][1] | args[2][1]) & ~INT:
            x, start, end = [(spill(e) if e[2] else e)[0] for e in args]
            fits = f"0<={start} and {start}<={end} and {end}<=len({x})"
            return f"({x}[{start}:{end}] if {fits} else b_slice({x},{start},{end}))"
        return f"b_{name}({','.join([e[0] for e in args])})"

    def remembers(fn):
        if fn.remembers is None:
            fn.remembers = bool(not fn.checked and worth_remembering(fn, LIST & ~changed))
        return fn.remembers

    def can_inline(fn, count, lexical):
        if plain or len(fn.params) != count or fn in inlining or len(inlining) > 3 or not fn.called:
            return False
        if (
            weight < CALLS_PER_TOKEN * fn.size
            and fn.size > 25
            and len(fn.callers) > 1
            and (not fn.loops or fn in fn.callees)
        ):
            return False
        if remembers(fn):
            return False
        if fn.inlinable is None:
            fn.inlinable = not fn.nests and fn.size <= INLINE_SIZE and tails_only(fn.scope.body)
        if (
            not fn.inlinable
            or (inlining and fn.size > budget)
            or (fn.size > 60 and hot < 2 and fn is frame.fn)
        ):
            return False
        if not lexical:  # its variables must exist only once, and be in sight
            for var in fn.free:
                scope = var.scope
                if (
                    scope.fn is not root.fn
                    or (scope.loop and not scope.loop.closed)
                    or var.owner not in frames
                ):
                    return False
        return True

    def call(node, dest=None, test=False):
        """With `test` it may return a Python boolean's code. With `dest` it may assign, and return None."""
        nonlocal effects, touched
        callee, count = node.a, len(node.b)
        if callee.k == "builtin":
            return builtin(node, dest), node.t, 2
        fn = known_function(callee)
        if fn and fn.fills and count == 2:
            a, b = operands(node.b, 1)
            return f"({a[0]}*[{b[0]}])", node.t, 2
        if hot and not plain:
            if fn:
                if can_inline(fn, count, True):
                    return inline(fn, operands(node.b), node, dest, test)
            elif callee.k == "field":
                found = each(callee.t)
                if len(found) == 1 and found[0].kind == "fn" and callee.t == found[0].bit:
                    fn, base = found[0].of, callee.a.t
                    if (
                        fn.this
                        and not (checked and base & ~(OBJECT | NIL))
                        and can_inline(fn, count, False)
                        and not any(
                            [
                                site.part(callee.b).t or (checked and None in lookup(site.of, callee.b))
                                for site in each(base & OBJECT)
                            ]
                        )
                    ):
                        this = Node("present", callee.a) if checked and base & NIL else callee.a
                        return inline(fn, operands([this, *node.b], 1), node, dest, test)
            elif callee.k == "name" and len(found := each(callee.t)) == 1:
                site, var = found[0], callee.a
                if site.kind == "fn":
                    fn = site.of
                    if (
                        not fn.this
                        and not (checked and callee.t != site.bit)
                        and can_inline(fn, count, False)
                    ):
                        return inline(fn, operands(node.b), node, dest, test)
                elif site.kind == "class" and var.value is site.of and not var.assigned:
                    inits = lookup(site, "init")
                    if inits == [None] and not count and not site.object.bit & FAMILY:
                        return f"{reading(var, 'k')}()", node.t, 2
                    if len(inits) == 1 and inits[0] and can_inline(inits[0], count, "init" in site.of.b):
                        args = operands(node.b)
                        this = spill((f"{reading(var, 'k')}()", site.object.bit))
                        if site.object.bit & FAMILY:
                            emit(f"{this[0]}.table={reading(var, 'w')}")
                        if only_stores(inits[0]):
                            for s, e in zip(inits[0].scope.body, args):
                                emit(f"{this[0]}.f_{s.b}={e[0]}")
                            for s in inits[0].scope.body[count:]:
                                emit(f"{this[0]}.f_{s.b}={expr(s.c)[0]}")
                        else:
                            inline(inits[0], [this, *args], node, DROP, False)
                        return this
        if (
            callee.k == "field"
            and not any(
                [
                    site.part(callee.b).t or (checked and None in lookup(site.of, callee.b))
                    for site in each(callee.a.t & OBJECT)
                ]
            )
            and not (checked and callee.a.t & ~OBJECT)
        ):  # a method, which can be looked up after the arguments
            parts = operands([callee.a, *node.b], 1)
            t = callee.t
            cases = []
            if hot and len(inlining) < 3 and 1 < len(each(callee.a.t & OBJECT)) <= 4:
                for site in each(callee.a.t & OBJECT):
                    found = lookup(site.of, callee.b)
                    if (
                        len(found) == 1
                        and found[0]
                        and found[0].size <= 50
                        and can_inline(found[0], count, False)
                    ):
                        cases.append((site, found[0]))
            if cases:
                return dispatch(cases, parts, node, dest, test)
            target = f"{dotted(parts[0])}.f_{callee.b}"
            if callee.a.t & FAMILY:
                first, again = twice(parts[0])
                # CPython is slow to call a slot as a method.
                target = f"({temp()}:={dotted((first,))}.table.f_{callee.b})"
                parts.insert(1, (again,))
        else:
            parts = operands([callee, *node.b], 1)
            target, t, _ = parts[0]
            found = each(t)
            if (
                hot
                and callee.k == "field"
                and parts[0][2] == 2
                and not any([site.kind == "fn" and site.of.this for site in found])
            ):
                target = f"({temp()}:={target})"
            if hot and len(inlining) < 3 and 1 < len(found) <= 4 and not t & ~(FN | NIL):
                cases = [
                    (site, site.of)
                    for site in found
                    if guarded(site.of) and can_inline(site.of, count, False)
                ]
                if len(cases) == len(found) and not (checked and t & NIL):
                    return dispatch(cases, parts, node, dest, test)
        for site in each(t):
            if site.kind == "fn":
                wanted.add((site.of, False))
            elif site.kind == "class":
                wanted.update([(init, True) for init in lookup(site, "init")])
        effects += 1
        touched = -1
        return f"{target}({','.join([e[0] for e in parts[1:]])})", node.t, 2

    def guard_of(site):
        """The global that holds the latest class or function made at the site."""
        return f"K{site.bit.bit_length()}"

    def guarded(fn):
        return (
            fn.parent is root.fn
            and not fn.this
            and fn.size <= 50
            and fn.called
            and fn.site
            and not remembers(fn)
        )

    def made_once(scope):
        """Whether only the latest class or function made in this block can still be in use."""
        return scope.fn is root.fn and (not scope.loop or scope.loop.closed)

    def dispatch(cases, parts, node, dest, test):
        """Inlines a method for each of a few classes, or else each of a few functions."""
        nonlocal pad, effects, touched, leaving
        left, leaving = leaving, True
        this, *args = [spill(e) if e[2] else e for e in parts]
        name = dest or temp()
        method = cases[0][1].this
        kind = target = this[0]
        if method:
            tabled = node.a.a.t & FAMILY
            kind = f"{dotted(this)}.table" if tabled else f"type({kind})"
            if len(cases) > 2:
                kind = spill((kind, 0))[0]
            target = f"({temp()}:={kind}.f_{node.a.b})" if tabled else f"{dotted(this)}.f_{node.a.b}"
        complete = len(cases) == len(each(node.a.a.t & OBJECT if method else node.a.t)) and all(
            [
                made_once(site.of.of.c) if method else fn.once and made_once(fn.scope.parent)
                for site, fn in cases
            ]
        )
        for i, (site, fn) in enumerate(cases):
            guard = guard_of(site.of if method else site)
            guards.add(guard)
            emit(
                "else:" if complete and i == len(cases) - 1 else f"{'elif' if i else 'if'} {kind} is {guard}:"
            )
            pad += " "
            at = len(out)
            inline(fn, [(this[0], site.bit, 0), *args] if method else args, node, name, test)
            if len(out) == at:
                emit("pass")
            pad = pad[:-1]
        if not complete:
            emit("else:")
            pad += " "
            e = (
                f"{target}({','.join([e[0] for e in ([this, *args] if method and tabled else args)])})",
                node.t,
                2,
            )
            put((truth(e), BOOL, 2) if test else e, name)
            pad = pad[:-1]
            wanted.update([(site.of, False) for site in each(node.a.t & FN)])
            touched = -1
        effects += 1
        leaving = left
        return None if dest else name if test else (name, node.t, 0)

    def inline(fn, args, node, dest, test):
        nonlocal budget, shared, unrolling
        mark(fn, fn.scope.body)
        outside, shared = shared, {}
        enclosing, unrolling = unrolling, None
        budget = (budget if inlining else INLINE_BUDGET) - fn.size
        saved = [(var, var.py, var.t, var.owner) for var in fn.vars]
        params = [fn.this, *fn.params] if fn.this else fn.params
        given, args = args, [spill(e) if e[2] or var.assigned else e for var, e in zip(params, args)]
        for var, e in zip(params, args):
            if var.assigned:
                frame.origin[e[0]] = var
        for var in fn.vars[len(params) :]:
            var.py = temp()
            frame.origin[var.py] = var
            var.owner = frame
        for var, e in zip(params, args):
            var.py, var.owner = e[0], frame
            if not var.assigned:
                var.t = e[1]
        inlining.append(fn)
        body = fn.scope.body
        if dest:
            tail(body, dest, test)
            result = None
        elif body and body[-1].k == "return" and not returns(body[:-1]):
            for s in body[:-1]:
                statement(s)
            result = cond(body[-1].a) if test else expr(body[-1].a)
        else:
            # The result may take the place of an argument, which saves a copy if it is that argument.
            own = [e[0] for e, old in zip(args, given) if e is not old]
            name = own[0] if own and not test else temp()
            tail(body, name, test)
            result = name if test else (name, node.t, 0)
        inlining.pop()
        unrolling = enclosing
        shared = outside
        for var, *state in saved:
            var.py, var.t, var.owner = state
        return result

    def tail(body, dest, test):
        """Writes the statements of an inlined function, and delivers what they return."""
        nonlocal pad, shared
        for i, s in enumerate(body):
            if s.k == "return":
                if test:
                    emit(f"{dest}={cond(s.a)}")
                else:
                    deliver(s.a, dest)
                return
            if s.k == "if" and returns([s]):
                start = len(out)
                question = cond(s.a)
                if question == "True" or question == "False":
                    branch = s.b.body if question == "True" else s.c.body if s.c else []
                    return tail(branch if exits(branch) else branch + body[i + 1 :], dest, test)
                head, outside = len(out), shared
                emit(f"if {question}:")
                for number, branch in enumerate((s.b.body, s.c.body if s.c else [])):
                    shared = outside.copy()
                    if number:
                        middle = len(out)
                        emit("else:")
                    pad += " "
                    at = len(out)
                    tail(branch if exits(branch) else branch + body[i + 1 :], dest, test)
                    if len(out) == at:
                        emit("pass")
                    pad = pad[:-1]
                shared = outside
                arrange(question, start, head, middle)
                return
            statement(s)
            if s.k == "throw":
                return
        put(NOTHING, dest)  # None is false to Python too

    def arrange(test, start, head, middle):
        """Improves the `if` just written: its test is at `start`, and its parts at `head` and `middle`."""
        then, other = out[head + 1 : middle], out[middle + 1 :]
        nothing = [f"{pad} pass"]
        if other == nothing:
            other = []
            del out[middle:]
        flag, yes, no = (test[5:-1], other, then) if test[:5] == "(not " else (test, then, other)
        if (
            is_temp(flag)
            and len(then) + len(other) < 9
            and all([type(line) is str for line in then + other])
            and not defines(out[start:head])
        ):
            # Branch wherever the flag would have been set.
            lines, sets = [], f"{flag}="
            for line in out[start:head]:
                if type(line) is str:
                    code = line.lstrip()
                    indent = line[: len(line) - len(code)]
                    if code.startswith("else:" + sets):
                        lines.append(indent + "else:")
                        indent, code = indent + " ", code[5:]
                    if code.startswith(sets):
                        code = code[len(sets) :]
                        if code in ("True", "False", "None"):
                            lines += [
                                indent + part[len(pad) + 1 :]
                                for part in (yes if code == "True" else no) or nothing
                            ]
                        else:
                            lines += [
                                f"{indent}if {code}:",
                                *[indent + part[len(pad) :] for part in yes or nothing],
                            ]
                            if no:
                                lines += [f"{indent}else:", *[indent + part[len(pad) :] for part in no]]
                        continue
                lines.append(line)
            out[start:] = lines
        elif then == nothing and other:
            out[head:] = f"{pad}if not {test}:", *other
        elif len(then) > 5 and ("<" in test or ">" in test or "==" in test or "!=" in test):
            # CPython 3.11 does not specialise a comparison that is followed by a long jump.
            if length(then) > LONG_JUMP > length(other):
                out[head:] = f"{pad}if not {test}:", *(other or nothing), f"{pad}else:", *then

    def put(e, dest):
        if dest is DROP:
            if e[2] == 2:
                emit(e[0])
        elif dest is RETURN:
            if frame.this:
                put(e, DROP)
                emit(f"return {frame.this}")
            elif frame.fn:
                emit(f"return {e[0]}")
            else:
                frame.returns = True
                emit(f"return ({e[0]},)")
        elif dest != e[0]:
            emit(f"{dest}={e[0]}")

    def deliver(node, dest):
        e = call(node, dest) if node.k == "call" and not node.shared else expr(node)
        if e:
            put(e, dest)

    def statements(scope):
        nonlocal shared
        outside, shared = shared, shared.copy()
        for var in scope.names.values():
            frame.born[var.py] = len(frame.open)
        if not inlining:
            for var in scope.names.values():
                var.owner = frame
        for s in scope.body:
            statement(s)
        shared = outside

    def indented(scope):
        nonlocal pad
        pad += " "
        at = len(out)
        statements(scope)
        if len(out) == at:
            emit("pass")
        pad = pad[:-1]

    def python_function(header, new, write):
        nonlocal frame, pad, temps, shared
        emit(f"def {header}:")
        saved = frame, pad, temps, shared
        shared = {key: e for key, e in shared.items() if not new.fn and type(key) is Var}
        frame, pad, temps = new, pad + " ", 0
        frames.append(new)
        at = len(out)
        write()
        if new.globals:
            out.insert(at, f"{pad}global {','.join(new.globals)}")
        if new.nonlocals:
            out.insert(at, f"{pad}nonlocal {','.join(new.nonlocals)}")
        if len(out) == at:
            emit("pass")
        frames.pop()
        frame, pad, temps, shared = saved

    def define(fn, name, constructor=False, now=False):
        nonlocal checked, hot, touched, weight
        params = [fn.this, *fn.params] if fn.this and not constructor else fn.params
        if fn.parent is root.fn and not now:
            place = [f"{pad}{name}=stub()"]
            out.append(place)
            if (fn, constructor) in deferred:
                raise SyntaxError("defined twice")
            deferred[fn, constructor] = place, name, pad, frames[:]
            if guarded(fn):
                export(guard_of(fn.site), name)
            return
        saved = checked, hot, touched, weight
        checked, hot, weight = fn.checked, 1, 1 << 30

        def write():
            if not fn.called:
                return
            mark(fn, fn.scope.body)
            if constructor:
                frame.this = fn.this.py
                emit(f"{frame.this}=kind()")
                if fn.this.t & FAMILY:
                    emit(f"{frame.this}.table=table")
            if fn in fn.callees and fn.params and not fn.nests and not fn.this and not remembers(fn):
                frame.tail_calls = tail_calls(fn.scope.body, fn)
            if frame.tail_calls:
                emit("while True:")
                indented(fn.scope)
                emit(" return")
                return
            statements(fn.scope)
            if constructor:
                emit(f"return {frame.this}")

        python_function(f"{name}({','.join([var.py for var in params])})", Frame(fn), write)
        if remembers(fn):
            emit(f"{name}=remembering({name})")
        checked, hot, touched, weight = saved

    def long_range(node, end, maker="range"):
        if maker == "range" and not hoisting:
            if not node.a.used:
                return f"repeat(0,{end})"
            if weight > 20000 and not jumps(node.d.body) and not returns(node.d.body):
                return f"upto({end})"
        return f"{maker}(0,{end})"

    def counted(node, rare):
        """What a `for` over a range iterates. A tuple is the quickest, if it is not made each time."""

        def make(maker="span"):
            a, b = operands((node.b, node.c), 2)
            first, last = whole_number(a[0]), whole_number(b[0])
            if hot and first is not None and last is not None and last - first < 12:
                return repr(tuple(range(first, last))), 0, 2
            if maker == "span" and last is None and len(loops) - level < 2:
                maker = "range"
            if hot and first == 0:
                if last is not None and 0 <= last < 64:
                    return f"SPANS[{last}]", 0, 2
                if b[1] == NAT and last is None:
                    one, again = twice(b)
                    return f"(SPANS[{again}] if {one}<64 else {long_range(node, again, maker)})", 0, 2
            if first == 0 and last is not None and last > 256:
                return long_range(node, last, maker), 0, 2
            return f"{maker}({a[0]},{b[0]})", 0, 2

        loops = frame.open
        if loops and not rare and not (checked and (node.b.t | node.c.t) & ~INT):
            level = max(steady(node.b), steady(node.c))
            if level < len(frame.open) and len(pad) - len(frame.open[-1][1]) < 3:
                return hoist(None, level, make)[0]
        return make("range")[0]

    def unrolled(node):
        """Writes a pass for each of a few constants, if it can."""
        nonlocal shared, copies, unrolling
        var, source, info = node.a, node.b, node.d.loop
        if plain or var.assigned or info.nests or node.shared:
            return False
        if node.c:
            first, last = small_number(source), small_number(node.c)
            if first is None or last is None or last - first > 4:
                return False
            passes = [{var: literal(i)} for i in range(first, last)]
        else:
            if source.k == "name" and not source.a.assigned and source.a.value:
                source = source.a.value
            if source.k != "list" or source.t & changed or len(source.a) > 8:
                return False
            passes = []
            for item in source.a:
                if (number := small_number(item)) is not None:
                    passes.append({var: literal(number)})
                elif (
                    item.k == "list"
                    and not item.t & changed
                    and None not in (parts := [*map(small_number, item.a)])
                ):
                    passes.append(
                        {var: (repr(tuple(parts)), item.t, 0)}
                        | {(var, i): literal(n) for i, n in enumerate(parts)}
                    )
                else:
                    return False
        if copies * len(passes) * info.size > UNROLL_BUDGET or (body := straight(node.d.body)) is None:
            return False
        outside, outer, enclosing = shared, copies, unrolling
        if passes and not (unrolling and unrolling[4] is frame and unrolling[0].scope.fn is var.scope.fn):
            out.append([])
            unrolling = var, pad, out[-1], {}, frame
        copies *= len(passes)
        for known in passes:
            shared = outside | known
            statements(like(node.d, body))
        if unrolling is not enclosing and out[-1] is unrolling[2]:
            out.pop()
        shared, copies, unrolling = outside, outer, enclosing
        return True

    def striped(node):
        """Writes `while (i < end) { list[i] = constant; i = i + step; }` as an assignment to a slice."""
        nonlocal effects, touched
        test, body = node.a, node.d.body
        if (
            checked
            or test.k != "compare"
            or test.c[0] != "<"
            or test.a.k != "name"
            or [s.k for s in body] != ["setindex", "assign"]
        ):
            return False
        var, (store, step) = test.a.a, body
        if (
            store.b.a is not var
            or store.b.k != "name"
            or store.c.k != "const"
            or store.a.t & ~LIST
            or step.a.a is not var
            or step.b.k != "arith"
            or step.b.c != "+"
            or step.b.a.k != "name"
            or step.b.a.a is not var
            or (var.t | test.b.t | step.b.b.t) & ~INT
            or (var.owner is not frame)
        ):
            return False
        parts = store.a, test.b, step.b.b
        if not all([part.k == "const" or (part.k == "name" and part.a is not var) for part in parts]):
            return False
        items, end, stride = [expr(part)[0] for part in parts]
        i, count = var.py, temp()
        emit(f"if {i}{test.c}{end}:")
        emit(f" {count}=({end}-{i}{'-1' * (test.c == '<')})//{stride}+1")
        emit(f" {items}[{i}:{i}+{count}*{stride}:{stride}]=[{expr(store.c)[0]}]*{count}")
        emit(f" {i}={i}+{count}*{stride}")
        effects += 1
        touched |= store.a.t
        return True

    def loop(node):
        nonlocal weight, catcher, ending, unrolling
        saved = weight, catcher, ending, unrolling
        ending = None
        if node.k == "while":
            done = striped(node)
        else:
            done = (hot > 1 or (hot and frame.fn)) and weight > 300 and unrolled(node)
        if not done:
            weight *= passes(node)
            catcher, ending, unrolling = None, node.d.body and node.d.body[-1], None
            python_loop(node)
        weight, catcher, ending, unrolling = saved

    def python_loop(node):
        nonlocal pad, hot, touched, leaving, shared
        left, leaving = leaving, False
        scope, ranged = node.d, node.k == "for"
        info = scope.loop
        var = node.a.py if ranged else ""
        brief = info.top and ranged and node.c and type(constant_key(node.c)) is int and node.c.a < 10
        heat = 0 if brief else 1
        copy = False
        if not hot and not brief:
            mark(node, [node])
        item = None
        if ranged and node.shared:
            items, t, _ = expr(node.c.b[0])
            item = True
        elif ranged and node.c:
            items = counted(node, left)
        elif ranged:
            items, t, _ = expr(node.b, True)
            if checked and t & ~LIST:
                items = f"as_list({items})"
            made = node.b.k == "list" or (
                node.b.k == "call" and node.b.a.k == "builtin" and node.b.a.a != "pop"
            )
            copy = 0 if made else t & LIST & changed
        outer, touched = touched, 0
        hot += heat
        inner = None
        if info.captures and not info.closed:  # each pass needs new cells, so it is a call
            inner, name = Frame(None), temp()
            python_function(f"{name}({var})", inner, lambda: statements(scope))
        outside = frame.open
        if not brief and inner is None:
            out.append([])
            frame.open = [*outside, (node, pad, out[-1], {})]
        at = len(out)
        known, shared = shared, shared.copy()
        if item is not None:
            name = fresh_name()
            shared[node.shared] = (
                name,
                (STR if t & STR else 0) | sum_of([site.all.t for site in each(t & LIST)]),
                0,
            )
        if ranged:
            emit("")
        else:
            emit("while True:")  # only an unconditional jump back warms up the code in CPython 3.11
            pad += " "
            test = cond(node.a)
            if test != "True":
                emit(f"if not {test}:break")
            pad = pad[:-1]
        frame.loops += 1
        if inner is None:
            indented(scope)
        else:
            pad += " "
            signal = temp()
            emit(f"{signal}={name}({var})")
            if inner.breaks:
                emit(f"if {signal} is True:break")
            if inner.returns:
                emit(f"if {signal}:")
                pad += " "
                put((f"{signal}[0]", 0, 2), RETURN)
                pad = pad[:-1]
            pad = pad[:-1]
        frame.loops -= 1
        frame.open, shared = outside, known
        if item is not None:
            code = joined(out[at:])
            whole_way = t == STR and not jumps(scope.body) and not returns(scope.body)
            if whole_way and source.isascii() and 0 < code.count(name) == code.count(f"ord({name})"):
                out[at:] = replace_in(out[at:], f"ord({name})", name)
                suffix = ".encode()"
            else:
                suffix = ""
            if var not in code:
                var, items = name, items + suffix
            elif t & STR:
                var, items = f"{var},{name}", f"enumerate({items}{suffix})"
                string = node.c.b[0]
                if (
                    whole_way
                    and outside
                    and not left
                    and len(pad) - len(outside[-1][1]) < 2
                    and string.k == "name"
                ):
                    if (level := steady(string)) < len(outside):
                        items = hoist(None, level, lambda: (f"[*{items}]", 0, 2))[0]
            else:  # quicker than enumerate
                whole, size = fresh_name(), fresh_name()
                out.insert(at + 1, f"{pad} {name}={whole}[{var}]")
                items = f"(SPANS[{size}] if ({size}:=len({whole}:={items}))<64 else {long_range(node, size)})"
        if ranged:
            out[at] = f"{pad}for {var} in [*{items}]:" if copy & touched else f"{pad}for {var} in {items}:"
        hot -= heat
        touched |= outer
        leaving = left

    def targets(nodes):
        """Python evaluates an assignment's value first, so its target may have to be saved before."""
        before = effects
        parts = operands(nodes, len(nodes) - 1)
        last = parts[-1][2]
        if last and (before != effects or (checked and last == 2 and any([e[2] == 2 for e in parts[:-1]]))):
            parts[:-1] = [spill(e) if e[2] else e for e in parts[:-1]]
        return parts

    def attempt(node):
        """Writes the body of a `try`. If its handler cannot fail, a `throw` may run a copy, and jump."""
        nonlocal checked, catcher, pad
        saved = checked, catcher, pad
        catcher = None
        if weight > 1000 and node.d.t and node.c.small and not checked and not plain:
            jump = "continue" if node is ending and frame.loops else None if jumps([node]) else "break"
            if jump:
                catcher = Catcher(node, frame, jump, shared.copy(), inlining[:])
        emit("try:")
        checked, at = True, len(out)
        wraps = catcher and catcher.jump == "break"
        if wraps:
            pad += " "
        indented(node.a)
        if wraps and catcher.used:
            out.insert(at, f"{pad}while True:")
            emit(" break")
        checked, catcher, pad = saved

    def throw(node):
        nonlocal checked, catcher, shared, budget, leaving, weight, ending
        e, to = expr(node.a), catcher
        if not to or to.frame is not frame or to.used > 3 or to.node.c.fn in inlining[len(to.inlining) :]:
            return emit(f"raise Thrown({e[0]})")
        to.used += 1
        put(e, to.node.b.py if to.node.b.used else DROP)
        saved = checked, catcher, shared, budget, leaving, weight, ending, inlining[:]
        checked, catcher, shared, leaving, weight, ending, inlining[:] = (
            False,
            None,
            to.shared,
            True,
            weight // 8,
            None,
            to.inlining,
        )
        statements(to.node.c)
        emit(to.jump)
        checked, catcher, shared, budget, leaving, weight, ending, inlining[:] = saved

    def statement(node):
        nonlocal temps, effects, touched, checked, pad, leaving, shared
        saved = temps
        k = node.k
        if k == "let":
            var, value = node.a, node.b
            if value.k == "fn":
                define(value.a, var.py)
            elif (
                not var.assigned
                and not var.captured
                and (value.k in ("arith", "index", "field", "name") or is_len(value))
            ):
                e = expr(value)
                if e[2] or not (e[0][0] in "hc" or whole_number(e[0]) is not None):
                    put(e, var.py)
                    e = var.py, e[1], 0
                shared[var] = e
            else:
                deliver(value, var.py)
                if value.k == "class":
                    emit(f"k{var.py}={var.py}.kind")
                    emit(f"w{var.py}=globals()['{guard_of(value.site)}']={var.py}.table")
            if mirrored(var):
                for prefix in ("", "k", "w") if value.k == "class" else ("",):
                    export(f"g{prefix}{var.py}", prefix + var.py)
        elif k == "eval":
            deliver(node.a, DROP)
        elif k == "assign":
            var = node.a.a
            if var.owner is not frame and var not in fleeting:
                frame.nonlocals.add(var.py)
            if var in streams:
                prelude[f"s{var.py}"] = f"lehmer{streams[var]}"
                emit(f"{var.py}=next(s{var.py})")
            else:
                deliver(node.b, var.py)
            if var.captured:
                effects += 1
        elif k == "if":
            outer, start = pad, len(out)
            test = cond(node.a)
            if test == "True" or test == "False":
                if branch := node.b if test == "True" else node.c:
                    statements(branch)
                return
            head, first = len(out), node
            emit(f"if {test}:")
            indented(node.b)
            middle = len(out)
            known, shared = shared, shared.copy()
            while node.c and len(node.c.body) == 1 and node.c.body[0].k == "if":
                node = node.c.body[0]
                at = len(out)
                pad += " "
                test = cond(node.a)
                if len(out) == at:
                    pad = pad[:-1]
                    emit(f"elif {test}:")
                else:
                    out.insert(at, f"{pad[:-1]}else:")
                    emit(f"if {test}:")
                indented(node.b)
            if node.c:
                emit("else:")
                indented(node.c)
            pad, shared = outer, known
            if node is first:
                arrange(test, start, head, middle)
        elif k == "return" and node in frame.tail_calls and not inlining:
            pairs = [(var.py, e[0]) for var, e in zip(frame.fn.params, operands(node.a.b)) if var.py != e[0]]
            if pairs:
                emit("=".join([",".join(side) for side in zip(*pairs)]))
            emit("continue")
        elif k == "return":
            outer, leaving = leaving, True
            deliver(node.a, RETURN)
            leaving = outer
        elif k == "setindex":
            a, b, c = targets((node.a, node.b, node.c))
            s, t = a[1], b[1]
            if node.a.t & RECORD:
                emit(f"{dotted(a)}[{place(node)}]={c[0]}")
            elif checked and s & MAP and (t & ~KEY or (s & LIST and t & NEG)):
                emit(f"set_item({a[0]},{b[0]},{c[0]})")
            else:
                emit(f"{dotted(a)}[{b[0] if s & MAP else position(b)}]={c[0]}")
            effects += 1
            touched |= s
        elif k == "setfield":
            a, c = targets((node.a, node.c))
            base = f"as_object({a[0]})" if checked and a[1] & CALLABLE else dotted(a)
            emit(f"{base}.f_{node.b}={c[0]}")
            effects += 1
        elif k == "for" or k == "while":
            loop(node)
        elif k == "block":
            statements(node.a)
        elif k == "throw":
            throw(node)
        elif k == "try":
            attempt(node)
            if node.b.used:
                emit("except Exception as error:")
                emit(f" {node.b.py}=error.args[0] if type(error) is Thrown else caught(error)")
            else:
                emit("except Exception:")
            indented(node.c)
        elif frame.loops:
            emit(k)
        elif k == "break":
            frame.breaks = True
            emit("return True")
        else:
            emit("return")
        if not inlining:  # else an operand before this one may yet be saved in a new temporary
            temps = saved

    def script():
        for var in root.names.values():
            var.owner = frame
        for s in root.body:
            if (
                s.k == "for"
                and s.d.loop.repeats
                and s.c
                and not s.a.used
                and not s.a.assigned
                and not jumps(s.d.body)
                and small_number(s.b) == 0
                and 1 < (count := small_number(s.c) or 0) < 10
            ):
                # Every pass would print the same, and do nothing else.
                s.c.a = 1
                emit("printed=len(lines)")
                python_function("part()", Frame(None), lambda s=s: statement(s))
                emit("part()")
                emit(f"lines.extend(lines[printed:]*{count - 1})")
            elif s.k == "for" or s.k == "while" or s.k == "block":
                python_function("part()", Frame(None), lambda s=s: statement(s))
                emit("part()")
            else:
                statement(s)

    if returns(root.body):
        raise SyntaxError("return outside a function")
    python_function("main()", Frame(None), script)
    whole = out
    while ready := [key for key in deferred if key in wanted]:
        for key in ready:
            out, name, pad, frames = deferred.pop(key)
            out.clear()
            define(key[0], name, key[1], True)
    for name, lines, line in exports:
        if name in guards:
            lines.append(line)
    prelude.update(dict.fromkeys(guards))
    return "".join([f"{name}={code}\n" for name, code in prelude.items()]) + joined(whole) + "\n"
