"""What a loop may change, through all that it calls. Expressions that depend on none of it can be hoisted."""


class Effects:
    def __init__(self):
        self.vars, self.calls = set(), set()
        self.fields = {}  # for each name, the objects whose field is set
        self.written = self.resized = 0  # lists and maps
        self.young = (
            None  # in a loop's own text: (variable, whether resized) for changes to a literal's variable
        )

    def change(self, node, resized):
        var = node.a
        if (
            self.young is not None
            and node.k == "name"
            and not var.assigned
            and var.value is not None
            and var.value.k in ("list", "map")
        ):
            self.young.add((var, resized & node.t != 0))
        else:
            self.written |= node.t
            self.resized |= node.t & resized

    def changes(self, t, var, size):
        """Whether a container of type `t`, held by `var` if that is known, may change, or change its size."""
        if t & (self.resized if size else self.written):
            return True
        for young, resized in self.young:
            if t & young.value.t and (resized or not size):
                # A variable that was bound before the literal was made cannot hold it.
                if var is None or var.assigned or var.scope.fn is not young.scope.fn or var.pos <= young.pos:
                    return True
        return False


def analyser(facts):
    each, lookup, maps = facts.each, facts.lookup, facts.masks["map"]
    summaries = {}

    def walk(node, e, fresh):
        k = node.k
        if k == "name" or k == "const":
            return
        parts = ()
        if k in ("arith", "compare", "index", "and", "or"):
            parts = node.a, node.b
        elif k == "call":
            callee, parts = node.a, node.b
            if callee.k == "builtin":
                if parts and callee.a in ("push", "pop", "remove"):
                    e.change(parts[0], -1)
            else:
                walk(callee, e, fresh)
                for site in each(callee.t):
                    if site.kind == "fn":
                        e.calls.add(site.of)
                    elif site.kind == "class":
                        e.calls.update([init for init in lookup(site, "init") if init])
                    elif site.kind == "builtin":
                        e.written = e.resized = -1
        elif k in ("field", "not", "neg", "eval", "return", "throw"):
            parts = (node.a,)
        elif k == "let":
            parts = (node.b,)
        elif k == "assign":
            e.vars.add(node.a.a)
            parts = (node.b,)
        elif k == "setindex":
            e.change(node.a, maps)
            parts = node.a, node.b, node.c
        elif k == "setfield":
            if fresh is None or node.a.a is not fresh:
                e.fields[node.b] = e.fields.get(node.b, 0) | node.a.t
            parts = node.a, node.c
        elif k == "if":
            parts = [node.a, *node.b.body, *(node.c.body if node.c else ())]
        elif k == "for":
            parts = [node.b, *([node.c] if node.c else ()), *node.d.body]
        elif k == "while":
            parts = [node.a, *node.d.body]
        elif k == "block":
            parts = node.a.body
        elif k == "try":
            parts = node.a.body + node.c.body
        elif k == "list":
            parts = node.a
        elif k == "map":
            parts = [part for pair in node.a for part in pair]
        for part in parts:
            walk(part, e, fresh)

    def of_loop(node):
        if node in summaries:
            return summaries[node]
        e = summaries[node] = Effects()
        e.young = set()
        walk(node, e, None)
        seen = set()
        while e.calls:
            fn = e.calls.pop()
            if fn in seen:
                continue
            seen.add(fn)
            s = summaries.get(fn)
            if s is None:
                s = summaries[fn] = Effects()
                for statement in fn.scope.body:  # an `init` that only constructs writes to a new object
                    walk(statement, s, None if fn.bound else fn.this)
            e.calls |= s.calls
            e.vars |= s.vars
            e.written |= s.written
            e.resized |= s.resized
            for name, t in s.fields.items():
                e.fields[name] = e.fields.get(name, 0) | t
        return e

    return of_loop
