"""Follows hot code in order of evaluation, to find repeated expressions and integers that cannot be negative.

It only marks nodes (`shared`, `natural`). The generator may ignore any mark, and evaluate the node afresh.
"""

from pebble.infer import INT, NEG, STR, constant_key


class Shared:
    """A value, or a comparison, that is known until something that it `reads` changes."""

    __slots__ = ("first", "gain", "reads", "weight")

    def __init__(self, first, reads, weight):
        self.first, self.reads, self.weight, self.gain = first, reads, weight, 0


def marker(facts, effects_of):
    LIST, MAP, FN = facts.masks["list"], facts.masks["map"], facts.masks["fn"]
    shapes, visits = {}, {}

    def shape(node):
        """For a pure expression: its key, the nodes in it that read something changeable, and its cost."""
        k = node.k
        if k == "name":
            return node.a, (node,) if node.a.assigned else (), 0
        if k == "const":
            return repr(node.a), (), 0
        if node in shapes:
            return shapes[node]
        found = None
        if k == "index" or (k == "arith" and not node.t & STR):
            if (a := shape(node.a)) and (b := shape(node.b)):
                if k == "index":
                    found = (
                        (a[0], b[0]),
                        (*a[1], *b[1], node),
                        a[2] + b[2] + (5 if node.a.t & (MAP | STR) else 2),
                    )
                else:
                    found = (a[0], node.c, b[0]), a[1] + b[1], a[2] + b[2] + (5 if node.c in "/%" else 3)
        elif k == "field":
            if not node.t & FN and (a := shape(node.a)):
                found = (a[0], ".", node.b), (*a[1], node), a[2] + 1
        elif (
            k == "call" and node.a.k == "builtin" and len(node.b) == 1 and node.a.a in ("len", "ord", "type")
        ):
            if a := shape(node.b[0]):
                found = (a[0], "(", node.a.a), (*a[1], node) if node.a.a == "len" else a[1], a[2] + 3
        shapes[node] = found
        return found

    def stale(reads, e):
        for node in reads:
            k = node.k
            if k == "name":
                if node.a in e.vars:
                    return True
            elif k == "field":
                if node.a.t & e.fields.get(node.b, 0):
                    return True
            elif e.changes((node.a.t if k == "index" else node.b[0].t) & (LIST | MAP), None, k == "call"):
                return True
        return False

    def forget(known, node):
        if risky := [key for key, value in known.items() if value.reads]:
            e = effects_of(node)
            for key in risky:
                if stale(known[key].reads, e):
                    del known[key]

    def visit(node, known, weight, saves=True):
        k = node.k
        if k == "const":
            return
        if k == "name":
            var = node.a
            visits[var] = True
            if node.t & NEG and (var, ">=", "0") in known:
                node.natural = True
            return
        if k == "and" or k == "or":
            visit(node.a, known, weight, saves)
            inner = known.copy()
            assume(node.a, k == "and", inner)
            visit(node.b, inner, weight * 0.7, False)
            keep(known, inner)
            return
        found = shape(node)
        if found and (value := known.get(found[0])):
            value.gain += found[2] * weight / value.weight
            node.shared = value
            if value.first is None:
                return
            weight = 0.001
            saves = False
        if k == "arith" or k == "index" or k == "compare":
            visit(node.a, known, weight, saves)
            visit(node.b, known, weight, saves)
            if found and node.c == "-" and (found[0][0], ">=", found[0][2]) in known:
                node.natural = True
        elif k == "call":
            visit(node.a, known, weight, saves)
            for part in node.b:
                visit(part, known, weight, saves)
            if node.a.k != "builtin" or node.a.a in ("push", "pop", "remove"):
                forget(known, node)
        elif k == "field" or k == "not" or k == "neg":
            visit(node.a, known, weight, saves)
        elif k == "list":
            for part in node.a:
                visit(part, known, weight, saves)
        elif k == "map":
            for pair in node.a:
                for part in pair:
                    visit(part, known, weight, saves)
        if found and saves:
            node.shared = known[found[0]] = Shared(node, found[1], weight)

    def assume(node, holds, known):
        k = node.k
        if k == "not":
            assume(node.a, not holds, known)
        elif k == ("and" if holds else "or"):
            assume(node.a, holds, known)
            if any([value.reads for value in known.values()]) and not simple(node.b):
                forget(known, node.b)
            assume(node.b, holds, known)
        elif k == "compare" and node.c[0] in "<>" and not (node.a.t | node.b.t) & ~INT:
            big, small = (node.a, node.b) if (node.c[0] == ">") == holds else (node.b, node.a)
            if (a := shape(big)) and (b := shape(small)):
                known[a[0], ">=", b[0]] = Shared(None, a[1] + b[1], 1)
                if not small.t & NEG:
                    known[a[0], ">=", "0"] = fact = Shared(None, a[1], 1)
                    if (len(node.c) == 1) == holds:
                        known[a[0], ">=", "1"] = fact

    def simple(node):
        if node.k == "compare":
            return shape(node.a) and shape(node.b)
        return shape(node)

    def keep(known, other):
        for key in [key for key in known if other.get(key) is not known[key]]:
            del known[key]

    def run(body, known, weight):
        """Returns whether it may run off its end."""
        for s in body:
            k = s.k
            if k == "let" or k == "assign":
                visit(s.b, known, weight)
                var = s.a if k == "let" else s.a.a
                if var.assigned:
                    for key in [key for key, value in known.items() for read in value.reads if read.a is var]:
                        known.pop(key, None)
            elif k == "eval":
                visit(s.a, known, weight)
            elif k == "if":
                visit(s.a, known, weight)
                then, other = known.copy(), known.copy()
                assume(s.a, True, then)
                assume(s.a, False, other)
                first = run(s.b.body, then, weight * 0.4)
                second = not s.c or run(s.c.body, other, weight * 0.7)
                if first:
                    keep(known, then)
                if second:
                    keep(known, other)
                if not first and not s.c:
                    assume(s.a, False, known)
            elif k == "setindex" or k == "setfield":
                visit(s.a, known, weight)
                if k == "setindex":
                    visit(s.b, known, weight)
                visit(s.c, known, weight)
                forget(known, s)
            elif k == "for":
                visit(s.b, known, weight)
                if s.c:
                    visit(s.c, known, weight)
                forget(known, s)
                inner = known.copy()
                item = items(s, inner)
                run(s.d.body, inner, weight * 4)
                if item and item.gain:
                    use = item.gain / (weight * 4)
                    if s.a not in visits or use > 2:
                        s.shared, item.gain = item, 99
            elif k == "while":
                forget(known, s)
                inner = known.copy()
                visit(s.a, inner, weight * 4)
                assume(s.a, True, inner)
                run(s.d.body, inner, weight * 4)
            elif k == "block":
                inner = known.copy()
                run(s.a.body, inner, weight)
                keep(known, inner)
            elif k == "try":
                run(s.a.body, known.copy(), weight)
                forget(known, s)
                run(s.c.body, known.copy(), weight * 0.2)
            else:
                if k == "return" or k == "throw":
                    visit(s.a, known, weight)
                return False
        return True

    def items(loop, known):
        """In `for (i in 0..len(x))`, `x[i]` can come from iterating over `x`."""
        end = loop.c
        if (
            end
            and end.k == "call"
            and end.a.a == "len"
            and constant_key(loop.b) == 0
            and shape(end)
            and not loop.a.assigned
            and not loop.d.loop.captures
            and not end.b[0].t & ~(LIST | STR)
        ):
            key, reads, _ = shape(end.b[0])
            e = effects_of(loop)
            if not stale(reads, e) and not e.changes(end.b[0].t & LIST, None, False):
                item = known[key, loop.a] = Shared(None, (), 1)
                return item

    done = set()

    def mark(owner, body):
        if owner not in done:
            done.add(owner)
            run(body, {}, 1)

    return mark


def worth_remembering(fn, constant_lists):
    """Whether it calls itself more than once, and only computes a plain value from integers or strings."""
    calls, branches = 0, False

    def pure(node):
        nonlocal calls
        if node.t >> 6 & ~(constant_lists >> 6):
            return False
        k = node.k
        if k == "const" or k == "break" or k == "continue":
            return True
        if k == "name":
            return node.a.scope.fn is fn or not node.a.assigned
        if k == "call":
            callee = node.a
            if callee.k == "name" and not callee.a.assigned and callee.a.value and callee.a.value.a is fn:
                calls += 1
            elif callee.k != "builtin" or callee.a == "print":
                return False
            parts = node.b
        elif k in ("arith", "compare", "and", "or", "index", "assign"):
            parts = node.a, node.b
        elif k in ("not", "neg", "return", "eval"):
            parts = (node.a,)
        elif k == "let":
            parts = (node.b,)
        elif k == "if":
            return pure(node.a) and block(node.b.body, 2) and (not node.c or block(node.c.body, 2))
        elif k == "for":
            return pure(node.b) and (not node.c or pure(node.c)) and block(node.d.body, 1)
        elif k == "while":
            return pure(node.a) and block(node.d.body, 1)
        else:
            return False
        return all(map(pure, parts))

    def block(body, enough):
        nonlocal calls, branches
        outer, calls = calls, 0
        ok = all([pure(s) for s in body])
        branches |= calls >= enough
        calls = outer
        return ok

    return (
        fn in fn.callees
        and not fn.this
        and fn.params
        and not any([p.t & ~(INT | STR) for p in fn.params])
        and block(fn.scope.body, 2)
        and branches
    )
