"""Whole-program type inference. A type is a bit set: some primitives, and a bit for each allocation site."""

from pebble.front import ARITY, Cell

NIL, BOOL, NAT, NEG, FLOAT, STR = 1, 2, 4, 8, 16, 32
INT = NAT | NEG
NUM = INT | FLOAT
PRIMITIVE = 63
RESULTS = {"print": NIL, "str": STR, "len": NAT, "sqrt": FLOAT, "ord": NAT, "chr": STR, "type": STR}
CONSTANT = {type(None): NIL, bool: BOOL, int: NAT, float: FLOAT, str: STR}


class Site:
    """A list, map, fn, builtin, class or object. `parts` has a cell for each constant key or field."""

    def __init__(self, kind, bit, of):
        self.kind, self.bit, self.of = kind, bit, of
        self.parts = {}
        if kind == "list" or kind == "map":
            self.all, self.dynamic, self.keys, self.missing = Cell(), Cell(), Cell(), Cell()
            self.literal = ()

    def part(self, key):
        cell = self.parts.get(key)
        if cell is None:
            cell = self.parts[key] = Cell()
        return cell


def arithmetic(op, a, b):
    t = STR if op == "+" and a & b & STR else 0
    if a & INT and b & INT:
        t |= INT if op == "-" or a & NEG or (b & NEG and op != "%") else NAT
    if op != "%" and (a | b) & FLOAT and a & NUM and b & NUM:
        t |= FLOAT
    return t


def constant_key(node):
    return node.a if node.k == "const" and (type(node.a) is int or type(node.a) is str) else None


def fills(fn):
    """Whether it is `fn (n, x) { let l = []; for (i in 0..n) { push(l, x); } return l; }`."""
    body = fn.scope.body
    if len(body) != 3 or len(fn.params) != 2 or [s.k for s in body] != ["let", "for", "return"]:
        return False
    let, loop, back = body
    if let.b.k != "list" or let.b.a or back.a.a is not let.a or back.a.k != "name" or let.a.assigned:
        return False
    if not loop.c or loop.c.a is not fn.params[0] or constant_key(loop.b) != 0 or len(loop.d.body) != 1:
        return False
    step = loop.d.body[0]
    if step.k != "eval" or step.a.k != "call" or step.a.a.k != "builtin" or step.a.a.a != "push":
        return False
    return [arg.a for arg in step.a.b] == [let.a, fn.params[1]]


def known_function(node):
    if node.k == "name" and not node.a.assigned and node.a.value is not None and node.a.value.k == "fn":
        return node.a.value.a
    return None


class Facts:
    pass


def infer(units, functions, tops):
    sites, cache, builtins = [], {0: ()}, {}
    masks = dict.fromkeys(("list", "map", "fn", "builtin", "class", "object"), 0)
    pending, tried = set(), set()
    current = fn = handler = trying = None
    changed = 0  # lists and maps that are changed, or compared by identity
    opaque = 0  # what is used in a way that depends on how it is represented
    indexes, fields, callees = {}, {}, set()

    def new(kind, of=None):
        site = Site(kind, 64 << len(sites), of)
        sites.append(site)
        masks[kind] |= site.bit
        return site

    def each(t):
        t >>= 6
        found = cache.get(t)
        if found is None:
            found = cache[t] = []
            while t:
                top = t.bit_length() - 1
                found.append(sites[top])
                t ^= 1 << top
        return found

    def read(cell):
        cell.readers.add(current)
        return cell.t

    def flow(cell, t):
        t |= cell.t
        if t != cell.t:
            cell.t = t
            pending.update(cell.readers)

    def function_bit(f):
        if f.site is None:
            f.site = new("fn", f)
        return f.site.bit

    def lookup(cls, name, seen=()):
        """The methods that the class may have under this name. None stands for no method."""
        node = cls.of
        if name in node.b:
            return [node.b[name]]
        if node.a is None or node.a.k != "name":
            return [None]
        found = []
        for parent in each(read(node.a.a)):
            if parent.kind == "class" and parent not in seen:
                found += lookup(parent, name, (*seen, parent))
        return found

    def enter(f, args):
        if len(f.params) != len(args):
            return 0
        f.called = True
        f.callers.add(current)
        (tried if trying else fn.callees).add(f)
        for param, t in zip(f.params, args):
            flow(param, t)
        flow(handler, read(f.throws))
        return read(f.result)

    def fresh_list(node, t):
        if node.site is None:
            node.site = new("list")
        flow(node.site.all, t)
        flow(node.site.dynamic, t)
        return node.site.bit

    def builtin(name, args, node):
        nonlocal changed, opaque
        if ARITY[name] != len(args):
            return 0
        if name != "print" and name != "str":
            opaque |= args[0]
        if name in RESULTS:
            return RESULTS[name]
        first, t = args[0], 0
        if name == "int":
            return INT if first & (NEG | FLOAT) else NAT
        if name == "keys":
            for site in each(first & masks["map"]):
                t |= read(site.keys)
            return fresh_list(node, t)
        if name == "remove":
            for site in each(first & masks["map"]):
                flow(site.missing, NIL)
            return NIL
        lists = first & masks["list"]
        if name == "slice":
            for site in each(lists):
                flow(site.dynamic, read(site.all))
            return lists | first & STR
        changed |= lists
        if name == "push":
            for site in each(lists):
                flow(site.all, args[1])
                flow(site.dynamic, args[1])
            return NIL
        for site in each(lists):
            t |= read(site.all)
        return t

    def value(node):
        nonlocal changed, opaque
        k = node.k
        if k == "name":
            var = node.a
            var.readers.add(current)
            t = var.t
        elif k == "const":
            t = CONSTANT[type(node.a)]
        elif k == "arith":
            t = arithmetic(node.c, value(node.a), value(node.b))
            opaque |= node.a.t | node.b.t
        elif k == "call":
            callee = node.a
            callees.add(callee)
            args = [value(arg) for arg in node.b]
            if callee.k == "builtin":
                t = builtin(callee.a, args, node)
            elif len(args) == 2 and (f := known_function(callee)) and f.fills:
                t = fresh_list(node, args[1])
            else:
                t = 0
                for site in each(value(callee)):
                    if site.kind == "fn":
                        t |= enter(site.of, args)
                    elif site.kind == "class":
                        t |= site.object.bit
                        for f in lookup(site, "init"):
                            if f:
                                f.constructs = True
                                flow(f.this, site.object.bit)
                                enter(f, args)
                    elif site.kind == "builtin":
                        t |= builtin(site.of, args, node)
        elif k == "index":
            base = value(node.a)
            value(node.b)
            indexes[node] = fn, trying
            key = constant_key(node.b)
            t = base & STR
            for site in each(base):
                if site.kind == "list" or site.kind == "map":
                    t |= read(site.all) if key is None else read(site.part(key)) | read(site.dynamic)
                    if site.kind == "map":
                        t |= read(site.missing) if key in site.literal else NIL
        elif k == "field":
            fields[node] = fn, trying
            t = 0
            for site in each(value(node.a) & masks["object"]):
                t |= read(site.part(node.b))
                for f in lookup(site.of, node.b):
                    if f:
                        f.bound = True
                        flow(f.this, site.bit)
                        t |= function_bit(f)
        elif k == "compare":
            a, b = value(node.a), value(node.b)
            if node.c[0] in "<>":
                opaque |= a | b
            for kind in masks["list"], masks["map"]:
                if a & kind and b & kind:
                    changed |= (a | b) & kind
            t = BOOL
        elif k == "and":
            t = value(node.a) & (NIL | BOOL) | value(node.b)
        elif k == "or":
            t = value(node.a) & ~NIL | value(node.b)
        elif k == "not":
            value(node.a)
            t = BOOL
        elif k == "neg":
            t = value(node.a)
            t = t & FLOAT | (INT if t & INT else 0)
        elif k == "list":
            site = node.site = node.site or new("list")
            every = 0
            for i, item in enumerate(node.a):
                t = value(item)
                every |= t
                flow(site.part(i), t)
            flow(site.all, every)
            t = site.bit
        elif k == "map":
            site = node.site
            if site is None:
                site = node.site = new("map", node)
                site.literal = {constant_key(key) for key, _ in node.a} - {None}
            for key, item in node.a:
                store(site, key, value(key), value(item))
            t = site.bit
        elif k == "fn":
            t = function_bit(node.a)
        elif k == "class":
            if node.site is None:
                node.site = new("class", node)
                node.site.object = new("object", node.site)
            if node.a:
                value(node.a)
            t = node.site.bit
        elif k == "builtin":
            if node.a not in builtins:
                builtins[node.a] = new("builtin", node.a)
            t = builtins[node.a].bit
        else:
            t = 0
        node.t = t
        return t

    def store(site, key_node, key_type, t):
        key = constant_key(key_node)
        flow(site.dynamic if key is None else site.part(key), t)
        flow(site.all, t)
        flow(site.keys, key_type & (INT | STR))

    for f in functions:
        f.fills = fills(f)
    batch = range(len(units))
    while batch:
        for current in batch:
            pending.discard(current)
            node, fn, handler, trying = units[current]
            k = node.k
            if k == "eval":
                value(node.a)
            elif k == "let":
                flow(node.a, value(node.b))
            elif k == "assign":
                flow(node.a.a, value(node.b))
            elif k == "return":
                flow(fn.result, value(node.a))
            elif k == "setindex":
                base, key, t = value(node.a), value(node.b), value(node.c)
                changed |= base
                indexes[node] = fn, trying
                for site in each(base & (masks["list"] | masks["map"])):
                    store(site, node.b, key, t)
            elif k == "setfield":
                base, t = value(node.a), value(node.c)
                fields[node] = fn, trying
                for site in each(base & masks["object"]):
                    flow(site.part(node.b), t)
            elif k == "for":
                first = value(node.b)
                opaque |= first
                if node.c:
                    value(node.c)
                    flow(node.a, INT if first & NEG else NAT)
                else:
                    for site in each(first & masks["list"]):
                        flow(node.a, read(site.all))
            elif k == "throw":
                flow(handler, value(node.a))
            else:
                flow(node.b, read(node.d) | STR)
        batch = sorted(pending)

    # Every error is caught, so only what a `try` can reach has to check for errors.
    while tried:
        f = tried.pop()
        if not f.checked:
            f.checked = True
            tried |= f.callees

    for loop in tops:
        seen, loop.closed, loop.repeats = set(), True, True
        while loop.outer:
            var = loop.outer.pop()
            if var not in seen:
                seen.add(var)
                if not var.assigned and var.value is not None and var.value.k == "fn":
                    loop.outer |= var.value.a.free
                elif var.t & ~PRIMITIVE:
                    loop.closed = loop.repeats = False
                elif var.assigned:
                    loop.repeats = False

    # CPython caches one type at each index, so lists that meet there should not be part tuples.
    mixed = {node.a.t & masks["list"] for node in indexes}
    while more := [t for t in mixed if t & changed and t & ~changed]:
        for t in more:
            changed |= t

    facts = Facts()
    facts.masks, facts.each, facts.lookup, facts.changed = masks, each, lookup, changed
    facts.opaque, facts.indexes, facts.fields, facts.callees = opaque, indexes, fields, callees
    return facts
