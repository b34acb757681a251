"""Chooses quicker representations for maps and objects, where the whole script allows them."""

from pebble.infer import STR, constant_key


def groups(types):
    """Joins the types that overlap."""
    found = []
    for t in set(types):
        for other in [other for other in found if other & t]:
            found.remove(other)
            t |= other
        if t:
            found.append(t)
    return found


def records(facts):
    """Maps with fixed keys become sequences. Returns their type, and each site's group type and keys."""
    maps, each = facts.masks["map"], facts.each
    spoiled, uses = facts.opaque, []
    for node, (fn, trying) in facts.indexes.items():
        if t := node.a.t & maps:
            key = constant_key(node.b)
            if (
                type(key) is not str
                or ((trying or fn.checked) and node.a.t & (facts.masks["list"] | STR))
                or (node.k == "setindex" and not all([key in site.literal for site in each(t)]))
            ):
                spoiled |= t
            uses.append((t, key))
    chosen, layouts = 0, {}
    for group in groups([t for t, _ in uses]):
        keys = [constant_key(key) for site in each(group) for key, _ in site.of.a]
        if group & spoiled or any([len(site.literal) != len(site.of.a) for site in each(group)]):
            continue
        keys = list(dict.fromkeys(keys + [key for t, key in uses if t & group]))
        if len(keys) <= 12:
            chosen |= group
            for site in each(group):
                layouts[site] = group, keys
    return chosen, layouts


def families(facts, functions):
    """Classes that are used together share a Python type, as CPython caches one type at each access.

    Their objects keep their methods in `table`. Returns the objects' type, and each site's slots.
    """
    objects, each, lookup = facts.masks["object"], facts.each, facts.lookup
    types = [node.a.t & objects for node in facts.fields] + [fn.this.t for fn in functions if fn.this]
    chosen, slots = 0, {}
    for group in groups(types):
        if not group & group - 1:
            continue
        fields = {name for site in each(group) for name, cell in site.parts.items() if cell.t}
        methods = set()
        for node, (fn, trying) in facts.fields.items():
            if node.a.t & group:
                found = [f for site in each(node.a.t & group) for f in lookup(site.of, node.b)]
                if any(found):
                    methods.add(node.b)
                    if (
                        node.b in fields
                        or node not in facts.callees
                        or ((trying or fn.checked) and (None in found or node.a.t & ~objects))
                    ):
                        break
        else:
            chosen |= group
            for site in each(group):
                slots[site] = (
                    group.bit_length(),
                    tuple([f"f_{name}" for name in fields]),
                    tuple([f"f_{name}" for name in methods]),
                )
    return chosen, slots
