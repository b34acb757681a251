"""What generated code calls. A class is a function that makes objects.

Python's own exceptions stand for Pebble's errors: see `caught`. A list that never changes is a tuple.
"""

from itertools import chain, repeat  # noqa: F401 (generated code uses it)
from math import sqrt, trunc  # noqa: F401 (generated code uses it)

lines = []
write = lines.append


class Obj:
    __slots__ = ()


Thrown = RuntimeWarning  # a built-in exception is quicker to make than a subclass
RECORDS = {}  # a map with fixed keys is a sequence, whose last item leads to its keys and their places
FAMILIES = {}
PRIME = 2**31 - 1
CHARS = tuple(map(chr, range(128)))
SHORT = {"", *CHARS}
SPANS = [tuple(range(n)) for n in range(64)]
INTS = []
Function = type(lambda: 0)
NAMES = {
    type(None): "nil",
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    list: "list",
    tuple: "list",
    dict: "map",
    Function: "function",
    type(Function.__call__): "function",
    type((lambda s: 0).__get__(0)): "function",
}


def caught(e):
    t = type(e)
    if t is Thrown:
        return e.args[0]
    if t is IndexError:
        return "index out of range"
    if t is ZeroDivisionError:
        return "division by zero"
    if t is AttributeError:
        if str(e).startswith("'Object' object has no attribute 'f_"):
            return "no such field"
    elif t is TypeError and "positional argument" in str(e):
        return "wrong number of arguments"
    return "type error"


def make_class(parents, methods, fields, maker, family=None):
    for parent in parents:
        if b_type(parent) != "class":
            raise TypeError
        # Each class gets its own copy of the code, and so its own inline caches.
        methods = {
            name: Function(f.__code__.replace(), f.__globals__, None, None, f.__closure__)
            for name, f in parent.methods.items()
        } | methods
        maker = maker or parent.maker
    if family:  # see layout.families
        if family not in FAMILIES:
            FAMILIES[family] = (
                type("Object", (Obj,), {"__slots__": ("table", *family[1])}),
                type("Table", (Obj,), {"__slots__": family[2]}),
            )
        kind, table = FAMILIES[family]
        table = table()
        for name in family[2]:
            if name in methods:
                setattr(table, name, methods[name])

        def plain():
            this = kind()
            this.table = table
            return this

    else:
        slots = [name for name in fields if name not in methods]
        if len(slots) < len(fields):
            slots.append("__dict__")
        kind = table = type("Object", (Obj,), {"__slots__": slots, **methods})

        def plain():
            return kind()

    NAMES[kind] = "object"
    new = maker(kind, table) if maker else plain
    if parents:
        new.__code__ = new.__code__.replace()
    new.methods, new.maker, new.kind, new.table = methods, maker, kind, table
    return new


def b_type(x):
    if type(x) is Function and hasattr(x, "kind"):
        return "class"
    return NAMES[type(x)]


def b_str(x):
    t = type(x)
    if t is str:
        return x
    if t is int:
        return str(x)
    if t is list or t is tuple:
        if x and type(x[-1]) is bytes:
            return b_str({key: x[i] for key, i in RECORDS[x[-1]]})
        return f"[{', '.join([b_str(item) for item in x])}]"
    if t is float:
        return f"{x:.6f}"
    if t is dict:
        return "{" + ", ".join([f"{key}: {b_str(item)}" for key, item in x.items()]) + "}"
    if x is None:
        return "nil"
    if x is True:
        return "true"
    return "false" if x is False else f"<{b_type(x)}>"


def b_print(x):
    write(b_str(x))


def b_len(x):
    return len(x)


def b_push(x, item):
    x.append(item)


def b_pop(x):
    return x.pop()


def b_keys(x):
    return list(x.keys())


def b_remove(x, key):
    if type(x) is not dict or (type(key) is not int and type(key) is not str):
        raise TypeError
    x.pop(key, None)


def b_slice(x, start, end):
    t = type(x)
    if (t is not str and t is not list and t is not tuple) or type(start) is not int or type(end) is not int:
        raise TypeError
    if 0 <= start <= end <= len(x):
        return x[start:end]
    raise IndexError


def b_int(x):
    if type(x) is str:
        raise TypeError
    return int(not_bool(x))


def b_sqrt(x):
    return sqrt(not_bool(x))


def b_ord(x):
    return ord(x)


def b_chr(x):
    if 0 <= not_bool(x) < 128:
        return chr(x)
    raise TypeError


def upto(end):
    """`range(end)` for a loop that will run to its end. Stored integers are quicker than new ones."""
    if end > len(INTS):
        if end > 5000:
            return range(end)
        INTS.extend(range(len(INTS), end))
    return INTS[:end]


def span(start, end):
    """A range that will be used many times."""
    return tuple(range(start, end)) if end - start < 3000 else range(start, end)


def lehmer(seed, factor):
    """The values of `seed = seed * factor % PRIME`. A block is one integer, with 64 bits for each value."""

    def blocks():
        size, block, ones = 1, seed * factor % PRIME, 1
        step, mask = factor, PRIME
        yield (block,)
        while True:
            fresh = block * step
            fresh = (fresh & mask) + (fresh >> 31 & mask)
            fresh = (fresh & mask) + (fresh >> 31 & ones)
            yield memoryview(fresh.to_bytes(size * 8, "little")).cast("Q").tolist()
            if size < 512:
                block |= fresh << 64 * size
                ones |= ones << 64 * size
                size, step, mask = size * 2, step * step % PRIME, ones * PRIME
            else:
                block = fresh

    return chain.from_iterable(blocks())


def remembering(f):
    results = {}

    def remembered(*args):
        if args in results:
            return results[args]
        result = results[args] = f(*args)
        return result

    return remembered


def not_bool(x):
    """Python takes a boolean for a number. nil fails wherever a boolean should."""
    return None if x is True or x is False else x


def stub():
    """Stands for a function whose calls are all inlined."""
    return lambda: None


def negative(index):
    return 1 << 60 if type(index) is int else None


def not_list(a, b):
    if type(a) is list or type(a) is tuple:
        raise TypeError
    return a


def add(a, b):
    if type(a) is list or type(a) is tuple:
        raise TypeError
    return a + b


def mul(a, b):
    if (type(a) is int or type(a) is float) and (type(b) is int or type(b) is float):
        return a * b
    raise TypeError


def div(a, b):
    if type(a) is int and type(b) is int:
        return a // b if (a < 0) == (b < 0) else -(-a // b)
    return a / b


def mod(a, b):
    if type(a) is int and type(b) is int:
        return a % b if (a < 0) == (b < 0) else -(-a % b)
    raise TypeError


def equal(a, b):
    t = type(a)
    if t is int or t is str or t is float:
        return a == b and type(b) is not bool
    return a is b


def get_item(x, key):
    if type(x) is dict:
        if type(key) is str or type(key) is int:
            return x.get(key)
        raise TypeError
    return x[key if key >= 0 and type(key) is int else negative(key)]


def set_item(x, key, value):
    if type(x) is dict:
        if type(key) is not str and type(key) is not int:
            raise TypeError
        x[key] = value
    else:
        x[key if key >= 0 and type(key) is int else negative(key)] = value


def make_map(*parts):
    made = {}
    for i in range(0, len(parts), 2):
        set_item(made, parts[i], parts[i + 1])
    return made


def as_object(x):
    if isinstance(x, Obj):
        return x
    raise TypeError


def as_list(x):
    if type(x) is list or type(x) is tuple:
        return x
    raise TypeError
