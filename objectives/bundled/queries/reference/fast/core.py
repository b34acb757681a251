"""A columnar engine for the shop's schema. See NOTES.md."""

from _collections import _count_elements, deque
from _io import BytesIO
from _operator import add, and_, eq, ge, gt, itemgetter, le, lt, mul, ne, not_, or_, sub
from _struct import Struct
from _struct import error as PackError
from itertools import accumulate, chain, compress, repeat, zip_longest

from fast import sql
from fast.sql import COUNT, NULL, Q, Unsupported, need

NUL = -(1 << 62)
BIG = 1 << 61
FB = int.from_bytes
L = "little"
R = []  # R[i] == i
NEXT = []  # NEXT[i] == i + 1, which counts without making ints
LOOPS = {}
INFO = {}  # column -> (nullable, low, high, words). NULL is -1 if low >= 0, and NUL otherwise
CODES = {}
OWNER = {}
TABLES = {}
MEMO = {}  # lasts one statement
DAYS = []  # for each customer, a bit for each day with an order
TWICE = []  # the same, for days with several
EXTRA = {}  # (customer, day) -> orders beyond the first
KEEP = []
CROWDED = set()  # orders that an UPDATE gave many items
LINKS = (
    ("orders", "o_customer", "customers"),
    ("items", "i_order", "orders"),
    ("items", "i_product", "products"),
)
FKS = {}
CMP = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "!=": ne}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
ARITH = {"+": add, "-": sub, "*": mul}
NONZERO = b"\0" + b"\1" * 255
FLIP = b"\1" + b"\0" * 255
HIGH = bytes(range(128, 256))
TRUE = ("const", True)
FALSE = ("const", False)


def getter(idx):
    if len(idx) > 1:
        return itemgetter(*idx)
    return lambda v: [v[i] for i in idx]


def span(a, b):
    """A translation table that is 1 from a to b."""
    if b < a:
        return bytes(256)
    return bytes(a) + b"\1" * (b - a + 1) + bytes(255 - b)


def columns_of(e):
    if type(e) is str:
        return {e}
    r = set()
    if type(e) is tuple and e[0] != "text":
        for x in e[1:2] if e[0] in ("LIKE", "IN") else e[1:]:
            r |= columns_of(x)
    return r


REVENUE = ("/", ("*", ("*", "i_quantity", "i_cents"), ("-", 100, ("COALESCE", "i_discount", 0))), 100)


def scatter(values, size):
    if (type(values) is not list and type(values) is not tuple) or len(values) * 2 > size:
        m = [0] * size
        for k in values:
            m[k] = 1
        return bytearray(m)
    m = bytearray(size)
    for k in values:
        m[k] = 1
    return m


def split(v):
    try:
        return bytearray(v), None
    except ValueError:
        b = bytearray(Struct(f"{len(v)}h").pack(*v))
        return b[::2], b[1::2]


class lazy:
    """An attribute worked out on first use. Unlike __getattr__, it leaves the other attributes quick."""

    def __init__(self, f):
        self.__get = f

    def __get__(self, obj, cls):
        return self.__get(obj)


class Table:
    def __init__(self, name):
        self.name = name
        self.cols = {}
        self.planes = {}
        self.sliced = {}
        self.wide = {}
        self.counts = {}
        self.stale = set()  # columns whose slices lack the latest inserted rows
        self.q = 0
        self.selectors = {}
        self.deps = {}
        self.via = {}  # an ancestor's name -> (foreign key, parent)
        self.alias = {}
        self.getters = {}
        self.masks = {}
        self.lonely = None

    def resized(self, n):
        self.n = n
        self.ones = FB(b"\1" * n, L)
        if n > 8 * self.q:  # leave room for inserts, so that rows keep their bits
            self.q = q = (n + 7 + (320 if n > 8000 else 0)) // 8
            self.tail = n if n >= 7 * q else 8 * q
            self.low = (1 << 8 * q) - 1
            self.quarter = (1 << 16 * q) - 1
            self.half = (1 << 32 * q) - 1
            self.swaps = [FB(x * q, L) for x in (b"\x0f", b"\x33", b"\x55")]
            self.lanes = FB(b"\1" * q, L)
            self.sliced.clear()
        if len(R) < n:
            R.extend(range(len(R), n))

    def gather(self, e):
        g = self.getters.get(e)
        if g is None:
            g = self.getters[e] = getter(self.col(e))
        return g

    def col(self, e):
        e = self.alias.get(e, e)
        v = self.cols.get(e)
        if v is None:
            names = columns_of(e)
            owners = {OWNER[c] for c in names}
            deps = set(names)
            for o in owners:
                T = self
                while T is not o:
                    fk, T = T.via[o.name]
                    deps.add(fk)
            if (
                type(e) is tuple
                and type(e[1]) is str
                and not INFO[e[1]][0]
                and 255 < INFO[e[1]][2] < 1024
                and stored(e)
                and 4 <= e[2] < 256
            ):
                d = e[2]
                v = self.mapped(
                    e,
                    e[1],
                    bytes([x // d for x in range(1024)] if e[0] == "/" else [x % d for x in range(1024)]),
                )
            elif len(owners) == 1 and o is not self:
                fk, P = self.via[o.name]
                if P.n < 1024 and type(e) is str and P.plane(e)[1] is None:
                    v = self.mapped(e, fk, P.plane(e)[0])
                else:
                    v = list(self.gather(fk)(P.col(e)))
            elif (
                e == REVENUE
                and not INFO["i_quantity"][0]
                and not INFO["i_cents"][0]
                and INFO["i_discount"][2] <= 100
            ):
                c = self.cols
                v = [
                    a * b if d < 0 else a * b * (100 - d) // 100
                    for a, b, d in zip(c["i_quantity"], c["i_cents"], c["i_discount"])
                ]
            else:
                s = Scan(self, self.ones)
                if type(e[1]) is str and e[0] in "/%" and not INFO[e[1]][0]:
                    d = e[2]
                    r = range(INFO[e[1]][2] + 1)
                    if len(r) * 4 < self.n:
                        r = [x // d for x in r] if e[0] == "/" else [x % d for x in r]
                        v = list(itemgetter(*self.col(e[1]))(r))
                if v is None:
                    v = s.calc(e)
            self.cols[e] = v
            v.append(0)  # grow now: moving all columns at the first INSERT takes fresh memory
            v.pop()
            self.deps[e] = deps
        return v

    def mapped(self, e, source, table):
        """Makes the column e, of bytes, by looking up the column source in a short table."""
        b = self.through(source, table)
        self.planes[e] = (b, None)
        return list(b)

    def through(self, source, table):
        lo, hi = self.plane(source)
        table = table.ljust(1024, b"\0")
        x = FB(lo.translate(table[:256]), L)
        if hi is not None:
            for h in (1, 2, 3):
                if h in hi:
                    x ^= (x ^ FB(lo.translate(table[h << 8 : h + 1 << 8]), L)) & FB(
                        hi.translate(bytes(h) + b"\xff" + bytes(255 - h)), L
                    )
        return bytearray(x.to_bytes(self.n, L))

    def selector(self, e, hi, g):
        """For each row whose high byte is 8 * g + j, the bit j."""
        d = self.selectors.get(e)
        if d is None:
            d = self.selectors[e] = {}
        x, valid = d.get(g, (0, 0))
        if valid < self.n:
            th = bytes(8 * g) + b"\1\2\4\x08\x10\x20\x40\x80" + bytes(248 - 8 * g)
            y = FB(hi[valid:].translate(th), L)
            x = x ^ (x >> 8 * valid ^ y) << 8 * valid if valid else y
            d[g] = (x, self.n)
        return x

    def fresh(self, e, s):
        """Recomputes a cached column for the rows of the scan s."""
        if type(e) is str:
            fk, P = self.via[OWNER[e].name]
            return getter(s.get(fk))(P.col(e))
        return s.calc(e)

    def plane(self, e):
        e = self.alias.get(e, e)
        p = self.planes.get(e)
        if p is None:
            v = self.col(e)
            p = self.planes.get(e)
            if (
                p is None
                and type(e) is str
                and self.name == "items"
                and OWNER[e].name == "products"
                and OWNER[e].n < 1024
            ):
                p = self.planes[e] = tuple([self.through("i_product", t) for t in OWNER[e].plane(e)])
            elif p is None:
                p = self.planes[e] = split(v)
        return p

    def store(self, e, rows, values):
        v = self.cols[e]
        p = self.planes.get(e)
        self.getters.pop(e, None)
        if e in self.sliced:
            if rows is None or min(rows) >= self.tail:
                self.stale.add(e)
            else:
                del self.sliced[e]
        if e in self.counts:
            c, lut = self.counts[e]
            for i, x in zip(rows, values):
                k = v[i]
                c[k] -= 1
                lut[k] = c[k] > 0
                c[x] += 1
                lut[x] = 1
        d = self.selectors.get(e)
        if d and rows:
            first = min(rows)
            for g, (x, valid) in d.items():
                d[g] = (x, min(valid, first))
        w = self.wide.get(e)
        if w:
            if rows is None:
                w += Struct(f"{len(values)}i").pack(*values)
            else:
                for i, x in zip(rows, values):
                    w[4 * i : 4 * i + 4] = x.to_bytes(4, L, signed=True)
        if p and p[1] is None and (min(values) < 0 or max(values) > 255):
            del self.planes[e]
            p = None
        if rows is None:
            v += values
            if p:
                p[0].extend([x & 255 for x in values])
                if p[1] is not None:
                    p[1].extend([x >> 8 & 255 for x in values])
            return
        for i, x in zip(rows, values):
            v[i] = x
        if p:
            lo, hi = p
            for i, x in zip(rows, values):
                lo[i] = x & 255
            if hi is not None:
                for i, x in zip(rows, values):
                    hi[i] = x >> 8 & 255

    def packed(self, m):
        """A mask with a bit for each row. Row j * q + i is bit 8 * i + j."""
        q = self.q
        m = m & self.half | m >> 32 * q - 4
        m = m & self.quarter | m >> 16 * q << 2
        return m & self.low | m >> 8 * q << 1

    def unpacked(self, x):
        q = self.q
        ones = self.lanes
        q *= 8
        return (
            x & ones
            | (x >> 1 & ones) << q
            | (x >> 2 & ones | (x >> 3 & ones) << q) << 2 * q
            | (x >> 4 & ones | (x >> 5 & ones) << q | (x >> 6 & ones | (x >> 7 & ones) << q) << 2 * q)
            << 4 * q
        )

    def transposed(self, b):
        q = self.q
        x = [FB(b[j * q : j * q + q], L) for j in range(8)]
        for d, m, js in zip((4, 2, 1), self.swaps, ((0, 1, 2, 3), (0, 1, 4, 5), (0, 2, 4, 6))):
            for j in js:
                t = (x[j] >> d ^ x[j + d]) & m
                x[j + d] ^= t
                x[j] ^= t << d
        return x

    def patched(self, e, x, null):
        """Redoes the bits of the inserted rows, which are the top bits of the last bytes."""
        t = self.tail
        at = 8 * (t - 7 * self.q) + 7
        ones = self.ones >> 8 * t
        w = self.wide.get(e)
        planes = (
            [w[4 * t + j :: 4] for j in range(3)] if w else [p[t:] for p in self.plane(e) if p is not None]
        )
        new = [FB(p, L) for p in planes]
        r = []
        for j, p in enumerate(x):
            d = (new[j >> 3] >> (j & 7) if j >> 3 < len(new) else 0) ^ p >> at
            d &= ones
            r.append(p ^ d << at if d else p)
        if len(new) > 1:
            null ^= ((new[-1] >> 7 ^ null >> at) & ones) << at
        return r, null

    def key(self, e):
        """A column to index lists with, and their size. NULL is their last place, as 255 if
        possible: -1 is slow.
        """
        if type(e) is str and INFO[e][0] and INFO[e][2] < 250:
            return list(self.plane(e)[0]), 256
        return self.col(e), 0

    def counted(self, e):
        """How many rows, dead ones too, have each value of a foreign key; and whether any has."""
        r = self.counts.get(e)
        if r is None:
            c = [0] * FKS[e].n
            up = NEXT
            for k in self.cols[e]:
                c[k] = up[c[k]]
            r = self.counts[e] = (c, bytearray(map(bool, c)))
        return r

    def slices(self, e, i):
        """A packed mask for each bit of a column, and one for its NULLs."""
        e = self.alias.get(e, e)
        r = self.sliced.get(e)
        if e in self.stale:
            self.stale.remove(e)
            if r and len(r[0]) == i[2].bit_length():
                r = self.sliced[e] = self.patched(e, *r)
            else:
                r = None
        if r is None:
            if i[2] < 32768:
                lo, hi = self.plane(e)
                x = self.transposed(lo)
                if hi is not None:
                    x += self.transposed(hi) if i[2] > 127 else x[-1:]
                null = x.pop() if hi is not None else 0
            else:
                need(i[2] < 1 << 23)
                w = self.wide.get(e)
                if w is None:
                    w = self.wide[e] = bytearray(Struct(f"{self.n}i").pack(*self.col(e)))
                x = self.transposed(w[::4]) + self.transposed(w[1::4]) + self.transposed(w[2::4])
                null = x.pop()
            r = self.sliced[e] = (x[: i[2].bit_length()], null)
        return r

    def alive(self, name):
        m = self.masks.get(name)
        if m is None:
            if name == self.name:
                m = FB(self.live, L)
            else:
                fk, P = self.via[name]
                pm = P.alive(name)
                m = self.ones if pm == P.ones else self.ones ^ self.lookup(fk, (pm ^ P.ones).to_bytes(P.n, L))
            self.masks[name] = m
        return m

    def lookup(self, e, lut):
        """The rows where lut[e] is 1. The table covers all values, and NULL never matches."""
        if e == self.id:
            return FB(lut[: self.n], L)
        lo, hi = self.plane(e)
        if hi is None:
            return FB(lo.translate(lut[:256].ljust(256, b"\0")), L)
        hs = []
        if len(lut) > 2048:
            i = lut.find(1)
            while i >= 0 and len(hs) < 9:
                h = i >> 8
                hs.append(h)
                i = lut.find(1, h + 1 << 8)
        if not hs or len(hs) > 8:
            e = self.alias.get(e, e)
            m = 0
            for g in range((len(lut) + 2047) >> 11):
                s = g << 11
                if lut.find(1, s, s + 2048) < 0:
                    continue
                if lut.find(0, s, s + 2048) < 0 and s + 2048 <= len(lut):
                    m |= self.selector(e, hi, g)
                    continue
                tl = 0
                for j in range(min(8, (len(lut) - s + 255) >> 8)):
                    tl |= FB(lut[s : s + 256], L) << j
                    s += 256
                m |= self.selector(e, hi, g) & FB(lo.translate(tl.to_bytes(256, L)), L)
            if not m:
                return 0
            if len(lut) > 1024:
                m |= m >> 4
            m |= m >> 2
            return (m | m >> 1) & self.ones
        th = bytearray(256)
        tl = 0
        for j, h in enumerate(hs):
            th[h] = 1 << j
            tl |= FB(lut[h << 8 : h + 1 << 8], L) << j
        m = FB(hi.translate(th), L) & FB(lo.translate(tl.to_bytes(256, L)), L)
        if len(hs) > 1:
            m |= m >> 4
            m |= m >> 2
            m = (m | m >> 1) & self.ones
        return m

    def mask(self, c):
        k = c[0]
        if k == "rng":
            _, e, a, b = c
            if e == self.id:
                b = min(b, self.n - 1)
                return self.ones >> 8 * (self.n - 1 - b + a) << 8 * a if a <= b else 0
            lo, hi = self.plane(e)
            if hi is None:
                return FB(lo.translate(span(a, min(b, 255))), L)
            b = min(b, 32767)
            ah = a >> 8
            bh = b >> 8
            if b < 255 and not INFO.get(e, (0, 0, 999))[2] >> 8:
                return FB(lo.translate(span(a, b)), L)
            if self.n > 8000 and type(e) is str:
                x, null = self.slices(e, INFO[e])
                if a >> len(x):
                    return 0
                m = self.low
                if a:
                    for p in x:
                        m = m & p if a & 1 else m | p
                        a >>= 1
                if b < INFO[e][2]:
                    t = 0
                    for p in x:
                        t = t & p if b & 1 else t | p
                        b >>= 1
                    m ^= m & t
                return self.unpacked(m ^ m & null if null else m) & self.ones
            if ah == bh:
                return FB(hi.translate(span(ah, ah)), L) & FB(lo.translate(span(a & 255, b & 255)), L)
            th = bytearray(span(ah, bh))
            th[ah] = 2
            th[bh] = 4
            tl = FB(span(0, 255), L) | FB(span(a & 255, 255), L) << 1 | FB(span(0, b & 255), L) << 2
            m = FB(hi.translate(th), L) & FB(lo.translate(tl.to_bytes(256, L)), L)
            return (m | m >> 1 | m >> 2) & self.ones
        if k == "lut":
            return self.lookup(c[1], c[2])
        if k == "and":
            m = self.mask(c[1])
            return m and m & self.mask(c[2])
        if k == "or":
            return self.mask(c[1]) | self.mask(c[2])
        if k == "not":
            return self.ones ^ self.mask(c[1])
        if k == "null":
            hi = self.plane(c[1])[1]
            return 0 if hi is None else FB(hi, L) >> 7 & self.ones
        if k == "mod":
            _, e, d, r, lut = c
            if e == self.id or len(lut) < 2048:
                return self.lookup(e, lut)
            lo, hi = self.plane(e)
            if hi is None:
                return self.lookup(e, lut)
            th = (bytes([(r - h * 256) % d for h in range(d)]) * 255)[:255] + b"\xff"
            m = FB(hi.translate(th), L) ^ FB(lo.translate((bytes(range(d)) * 256)[:256]), L)
            return FB(m.to_bytes(self.n, L).translate(FLIP), L)
        if k == "const":
            return self.ones if c[1] else 0
        raise Unsupported


def known(e, neg, c):
    """c, or if neg its opposite, for a test that is unknown when e is NULL."""
    if not neg:
        return c
    return ("not", ("or", c, ("null", e)) if e[0] in NULLABLE_HINT or nullable(e) else c)


NULLABLE_HINT = set()  # first letters of the columns that a LEFT JOIN of this statement pads


def nullable(e):
    return INFO[e][0]


def rng(e, a, b):
    a = max(a, 0)
    b = min(b, INFO[e][2])
    return ("rng", e, a, b) if a <= b else FALSE


BLOBS = {}


def like(words, p):
    body = p.strip("%")
    if len(words) > 200 and body and "%" not in body and p != body and p.isascii():
        # Words of one length are matched a letter at a time, all at once.
        blob = BLOBS.get(id(words))
        if blob is None:
            blob = "".join(words)
            blob = BLOBS[id(words)] = (
                blob.isascii() and len(set(map(len, words))) == 1 and bytearray(blob, "ascii")
            )
        w = len(words[0])
        if blob and len(body) <= w:
            found = 0
            every = FB(b"\1" * len(words), L)
            for at in range(0 if p[-1] == "%" else w - len(body), w - len(body) + 1 if p[0] == "%" else 1):
                m = every
                for j, c in enumerate(body.encode(), at):
                    if c != 95:
                        m &= FB(blob[j::w].translate(span(c, c)), L)
                found |= m
            return found.to_bytes(len(words), L)
    if "%" not in body:
        if "_" not in body:
            if p[:1] == "%":
                if p[-1] == "%":
                    return [body in w for w in words]
                return map(str.endswith, words, repeat(body))
            if p[-1:] == "%":
                return map(str.startswith, words, repeat(body))
        elif len(p) == 3 and p[0] == "_" and p[2] == "%" and p[1] != "_":
            c = p[1]
            return [w[1:2] == c for w in words]
    import re

    match = re.compile(re.escape(p).replace("%", ".*").replace("_", "."), re.S).fullmatch
    return [bool(match(w)) for w in words]


def condition(e, neg=False):
    """Normalises a test on stored columns, into one that is true or false."""
    k = e[0]
    if k == "NOT":
        return condition(e[1], not neg)
    if k == "AND" or k == "OR":
        return ("and" if (k == "AND") != neg else "or", condition(e[1], neg), condition(e[2], neg))
    a = e[1]
    if k in CMP:
        b = e[2]
        if type(b) is str:
            need(not INFO[a][3] and not INFO[b][3])
            return ("cmp", OPPOSITE[k] if neg else k, a, b)
        if type(b) is tuple:
            if b[0] == "text":
                need(k in ("=", "!="))
                b = CODES[a].get(b[1], 99999)
            else:
                need(b[0] == "query" and not INFO[a][3])
                r = build(b[1])
                need(r.n == 1)
                x = b[1].terms[0]
                b = r.get(x)[0]
                if b == null_of(r.info(x)):
                    return FALSE
        else:
            need(type(a) is tuple or not INFO[a][3])
        if type(a) is tuple:
            need(a[0] == "%" and k == "=" and 0 <= b < a[2] < 100)
            _, a, d = a
            size = INFO[a][2] + 1
            lut = bytearray(d)
            lut[b] = 1
            return known(a, neg, ("mod", a, d, b, (lut * (size // d + 1))[:size]))
        if neg:
            k = OPPOSITE[k]
        if k == "=" or k == "!=":
            return known(a, k == "!=", rng(a, b, b))
        if k[0] == "<":
            return rng(a, 0, b - (k == "<"))
        return rng(a, b + (k == ">"), BIG)
    if k == "BETWEEN":
        return known(a, neg, rng(a, e[2], e[3]))
    if k == "IS":
        need(a in INFO)
        return ("not", ("null", a)) if neg else ("null", a)
    size = INFO[a][2] + 1
    if k == "LIKE":
        return known(a, neg, ("lut", a, bytearray(like(INFO[a][3], e[2]))))
    if k == "IN":
        v = e[2]
        if INFO[a][3]:
            need(all([x[0] == "text" for x in v]))
            v = [CODES[a].get(x[1], size) for x in v]
        return known(a, neg, ("lut", a, scatter([x for x in v if x < size], size)))
    need(k == "INQ")
    r = build(e[2])
    x = e[2].terms[0]
    i = INFO[x]
    need(not i[0] and not i[3] and type(r) is Scan and r.m is not None)
    if not r.n:
        return ("const", neg)
    lut = r.bytes().ljust(size, b"\x00") if x == r.T.id else present(r, x, max(size, i[2] + 1))
    return known(a, neg, ("lut", a, lut))


def present(r, e, size):
    """Which values of e the rows have. If there are few, the first rows show most of them."""
    if r.m is not None and r.n * 1.4 > r.T.n and size > 2000 and e in FKS and OWNER[e] is r.T:
        T = r.T
        c, lut = T.counted(e)
        c = c[:]
        lut = lut[:size].ljust(size, b"\0")
        K = T.cols[e]
        for i in Scan(T, r.m ^ T.ones).rows():
            k = K[i]
            c[k] = n = c[k] - 1
            if not n and k < size:
                lut[k] = 0
        return lut
    if r.m is None or r.n < size * 12:
        return scatter(r.stream(e), size)
    T = r.T
    n = T.n * size * 3 // r.n
    lut = scatter(compress(T.col(e), r.bytes()[:n]), size)
    for k in Scan(T, r.m & T.lookup(e, lut.translate(FLIP))).stream(e):
        lut[k] = 1
    return lut


def null_of(i):
    return -1 if i[1] >= 0 else NUL


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


class Rel:
    """Rows, of which the columns are worked out when they are asked for."""

    m = None

    def get(self, e):
        v = self.cache.get(e)
        if v is None:
            v = self.cache[e] = self.make(e)
            if len(v) > 9000:
                KEEP.append(v[::7000])  # so that their memory is not given back, only to be asked for again
        return v

    def make(self, e):
        return self.calc(e)

    def stream(self, e):
        return self.get(e)

    def base(self, e):
        return INFO[e]

    def info(self, e):
        if type(e) is str:
            return self.base(e)
        if type(e) is int:
            return (False, e, e, None)
        k = e[0]
        if k == "agg":
            return self.base(e)
        if k == "query":
            x = e[1].terms[0]
            return agg_info(x, self.info(x[2]), 40000, True)
        n1, l1, h1, w1 = self.info(e[-2])
        n2, l2, h2, w2 = self.info(e[-1])
        need(not w1 and not w2)
        n = n1 or n2
        if k == "+":
            return (n, l1 + l2, h1 + h2, None)
        if k == "-":
            return (n, l1 - h2, h1 - l2, None)
        if k == "*":
            p = (l1 * l2, l1 * h2, h1 * l2, h1 * h2)
            return (n, min(p), max(p), None)
        if k == "/":
            if l2 > 0 and l1 >= 0:
                return (n, 0, h1 // l2, None)
            return (True, -BIG, BIG, None)
        if k == "%":
            need(l2 > 0 and l1 >= 0)
            return (n, 0, h2 - 1, None)
        need(l1 >= 0 and l2 >= 0)
        if k == "CASE":
            return (n, 0, max(h1, h2), None)
        need(k == "COALESCE")
        return (n1 and n2, 0, max(h1, h2), None)

    def calc(self, e):
        if type(e) is int:
            return [e] * self.n
        k = e[0]
        i = self.info(e)
        if k == "CASE":
            need(e[3] == 0)
            c = MEMO.get(e)
            if c is None:
                c = MEMO[e] = condition(e[1])
            return list(map(mul, self.stream(e[2]), self.truth(c)))
        _, x, y = e
        if k == "COALESCE":
            need(type(y) is int)
            return [y if a < 0 else a for a in self.stream(x)]
        ix = self.info(x)
        iy = self.info(y)
        f = ARITH.get(k)
        if type(y) is int and not f and ix[1] >= 0 and y > 0:
            A = self.stream(x)
            if k == "/":
                return [a // y for a in A]  # -1 stays -1
            return [a % y if a >= 0 else -1 for a in A]
        A = self.get(x)
        B = self.get(y)
        if f and not i[0]:
            return list(map(f, A, B))
        z = null_of(i)
        if f and ix[1] >= 0 and iy[1] >= 0:
            if k == "+":
                return [z if a < 0 or b < 0 else a + b for a, b in zip(A, B)]
            if k == "-":
                return [z if a < 0 or b < 0 else a - b for a, b in zip(A, B)]
            return [z if a < 0 or b < 0 else a * b for a, b in zip(A, B)]
        na = null_of(ix)
        nb = null_of(iy)
        if f:
            return [z if a == na or b == nb else f(a, b) for a, b in zip(A, B)]
        need(k == "/")
        return [z if a == na or b == nb or not b else divide(a, b) for a, b in zip(A, B)]

    def truth(self, c):
        k = c[0]
        if k == "rng":
            _, e, a, b = c
            return [a <= x <= b for x in self.get(e)]
        if k == "lut" or k == "mod":
            return getter(self.get(c[1]))(c[-1] + b"\0")
        if k == "and" or k == "or":
            return list(map(and_ if k == "and" else or_, self.truth(c[1]), self.truth(c[2])))
        if k == "not":
            return list(map(not_, self.truth(c[1])))
        if k == "null":
            return [x < 0 for x in self.get(c[1])]
        if k == "const":
            return [c[1]] * self.n
        _, op, a, b = c
        f = CMP[op]
        if self.info(a)[0] or self.info(b)[0]:
            if op == "<":
                return [0 <= x < y for x, y in zip(self.stream(a), self.stream(b))]
            if op == ">":
                return [x > y >= 0 for x, y in zip(self.stream(a), self.stream(b))]
            return [x >= 0 and y >= 0 and f(x, y) for x, y in zip(self.get(a), self.get(b))]
        return list(map(f, self.stream(a), self.stream(b)))

    def filter(self, c):
        return self.take(list(compress(R, self.truth(c))))

    def take(self, idx):
        return Sub(self, idx)


class Scan(Rel):
    """Some rows of a table, as a mask (an int with a byte for each row) or as their positions."""

    b = g = h = p = None

    def __init__(self, T, m, idx=None):
        self.T = T
        self.m = m
        self.idx = idx
        self.cache = {}
        if m is None:
            self.n = len(idx)

    @lazy
    def n(self):
        self.p = p = self.T.packed(self.m)
        self.n = n = p.bit_count()
        return n

    def bytes(self):
        if self.b is None:
            self.b = self.m.to_bytes(self.T.n, L)
        return self.b

    def rows(self):
        idx = self.idx
        if idx is None:
            b = self.bytes()
            if self.T.n - self.n < 40:
                idx = self.pick(R[: self.T.n])
            elif self.n * 6 < b.rfind(1) - b.find(1):
                idx = list(accumulate(map(len, BytesIO(b.replace(b"\1", b"\n"))), initial=-1))
                del idx[self.n + 1 :], idx[0]
            else:
                idx = list(self.among(R))
            self.idx = idx
        return idx

    def among(self, v):
        """The values of v in these rows. A test on the id leaves them all in one stretch."""
        b = self.bytes()
        a = b.find(1)
        z = b.rfind(1) + 1
        if z - a == self.n:
            return v[a:z]
        if a * 4 > z:
            return compress(v[a:z], b[a:z])
        return compress(v, b[:z])

    def each(self):
        """The rows, to go through once."""
        if self.idx is None and self.T.n - 40 >= self.n >= self.T.n // 6:
            return self.among(R)
        return self.rows()

    def pick(self, v):
        g = self.g
        if g is None:
            if self.m is not None:
                gone = self.T.n - self.n
                if not gone:
                    return v
                if gone < 40:
                    v = v[:]
                    b = self.bytes()
                    i = len(b)
                    for _ in range(gone):
                        i = b.rfind(0, 0, i)
                        del v[i]
                    return v
                if self.n * 3 > self.T.n:
                    return list(self.among(v))
            g = self.g = getter(self.rows())
        return g(v)

    def column(self, e):
        T = self.T
        v = T.col(e)
        if self.n + 40 <= T.n:
            p = T.planes.get(e)
            if p and p[1] is None:  # bytes are kinder to the cache
                if self.m is not None and self.n * 10 > T.n and p[0].isascii():
                    return list(self.squeeze(FB(p[0], L)))
                v = p[0]
        return self.pick(v)

    def direct(self, e):
        """The table's whole column, if it is worth indexing by row."""
        T = self.T
        if stored(e) and (T.alias.get(e, e) in T.cols or self.n * 12 > T.n):
            return T.col(e)

    def squeeze(self, x):
        h = self.h
        if h is None:
            h = self.h = (self.m ^ self.T.ones) << 7
        return (x | h).to_bytes(self.T.n, L).translate(None, HIGH)

    def stream(self, e):
        T = self.T
        if self.m is not None and e not in self.cache and T.n > self.n > T.n // 6:
            e = T.alias.get(e, e)
            if e in T.cols:
                p = T.planes.get(e)
                if p and p[1] is None and p[0].isascii():
                    return self.squeeze(FB(p[0], L))
                if (self.n * 3 > T.n and self.g is None) or self.n * 2 > T.n:
                    return self.among(T.cols[e])
        return self.get(e)

    def make(self, e):
        T = self.T
        if type(e) is str:
            e = T.alias.get(e, e)
            if e not in T.cols and self.n * 16 < T.n:
                fk, P = T.via[OWNER[e].name]
                return getter(self.get(fk))(P.col(e))
            return self.column(e)
        if type(e) is tuple:
            if e in T.cols or (stored(e) and self.n * 8 > T.n):
                return self.column(e)
            if e[0] == "query":
                return scalar(self, e[1])
        return self.calc(e)

    def truth(self, c):
        if c[0] != "cmp" and self.n * 16 > self.T.n:
            if self.m is not None:
                return self.squeeze(self.T.mask(c))
            return self.pick(bytearray(self.T.mask(c).to_bytes(self.T.n, L)))
        return Rel.truth(self, c)

    def filter(self, c):
        if c[0] == "and":
            return self.filter(c[1]).filter(c[2])
        if c[0] == "cmp" and c[1] in ("<", ">") and self.m and self.n * 4 > self.T.n:
            T = self.T
            a, b = c[2:] if c[1] == "<" else (c[3], c[2])
            a, na = T.slices(a, INFO[a])
            b, nb = T.slices(b, INFO[b])
            less = 0
            for x, y in zip_longest(a, b, fillvalue=0):
                less ^= (less ^ y) & (x ^ y)
            return Scan(T, self.m & T.unpacked(less ^ less & (na | nb)))
        if c[0] == "cmp" or self.m is None:
            return Scan(self.T, None, list(compress(self.rows(), self.truth(c))))
        return Scan(self.T, self.m and self.m & self.T.mask(c))

    def take(self, idx):
        return Scan(self.T, None, getter(idx)(self.rows()))


def stored(e):
    return type(e) is str or (type(e) is tuple and e[0] in ("/", "%") and type(e[2]) is int and e[2] > 0)


class Padded(Rel):
    """The rows of a LEFT JOIN that found no partner."""

    def __init__(self, T, idx):
        self.T = T
        self.idx = idx
        self.n = len(idx)
        self.cache = {}

    def base(self, e):
        return INFO[e] if OWNER[e] is self.T else (True, *INFO[e][1:])

    def make(self, e):
        if type(e) is str:
            return getter(self.idx)(self.T.cols[e]) if OWNER[e] is self.T else [-1] * self.n
        return self.calc(e)

    def take(self, idx):
        return Padded(self.T, getter(idx)(self.idx))


class Both(Rel):
    def __init__(self, a, b):
        self.a = a
        self.b = b
        self.m = a.m
        self.n = a.n + b.n
        self.base = b.base
        self.cache = {}

    def make(self, e):
        return [*self.a.stream(e), *self.b.get(e)]

    def stream(self, e):
        return self.cache.get(e) or chain(self.a.stream(e), self.b.get(e))

    def filter(self, c):
        return both(self.a.filter(c), self.b.filter(c))

    def take(self, idx):
        n = self.a.n
        i = len(idx)
        while i and idx[i - 1] >= n:
            i -= 1
        return both(self.a.take(idx[:i]), self.b.take([x - n for x in idx[i:]]))


def both(a, b):
    return Both(a, b) if b.n else a


class Vec(Rel):
    def __init__(self, names, cols, infos):
        self.cache = dict(zip(names, cols))
        self.base = dict(zip(names, infos)).__getitem__
        self.n = len(cols[0])


class Sub(Rel):
    narrow = None

    def __init__(self, parent, idx):
        self.parent = parent
        self.idx = idx
        self.pick = getter(idx)
        self.n = len(idx)
        self.base = parent.base
        self.cache = {}

    def take(self, idx):
        return Sub(self.parent, getter(idx)(self.idx))

    def make(self, e):
        p = self.parent
        if e in p.cache or type(p) is not Group:
            return self.pick(p.get(e))
        gs = self.cache.get(0.5)
        if gs is None:
            gs = self.cache[0.5] = self.pick(p.gs)
        if e in p.keys:
            return p.decode(e, gs)
        if p.bits and e[0] == "agg" and e[1] != "DISTINCT" and (e[1] != "SUM" or self.n * 7 < p.bits.room):
            return p.values(e, gs, self.cache)
        if e not in p.accs and self.n * 4 < p.n and p.rel.m is not None and p.rel.n > 1500 and e[0] == "agg":
            # Only a few groups are left, so look at only their rows.
            if self.narrow is None:
                rel = p.rel
                for k in p.used:
                    rel = within(rel, k, self.get(k))
                self.narrow = Group(rel, p.used, exact=True) if rel.n * 1.5 < p.rel.n else p
            p = self.narrow
        return p.values(e, gs, self.cache)


def agg_info(e, i, n, empty):
    f = e[1]
    if f == "COUNT" or f == "DISTINCT":
        return (False, 0, n, None)
    if f == "SUM":
        need(not i[3])
        return (i[0] or empty, 0 if i[1] >= 0 else -BIG, BIG, None)
    return (i[0] or empty, *i[1:])


def lanes(T, e, null, w=2):
    lo, hi = T.plane(e)
    b = bytearray(T.n * w)
    if null:
        b[::w] = lo.translate(bytes(range(1, 256)) + b"\0")
    else:
        b[::w] = lo
        if hi is not None:
            b[1::w] = hi
    return FB(b, L)


def decider(key, e):
    """The table whose position is key, if a row of it decides e."""
    if type(key) is str:
        P = FKS.get(key) or (OWNER[key].id == key and OWNER[key])
        if P and all([OWNER[c] is P or OWNER[c].name in P.via for c in columns_of(e)]):
            return P


def within(rel, k, values):
    """At least the rows whose k is one of values."""
    size = rel.info(k)[2] + 1
    lut = scatter(values, size + 1)
    if lut.count(1) > size * 0.7:
        return rel
    null = lut.pop()
    c = ("lut", k, lut)
    return rel.filter(("or", c, ("null", k)) if null else c)


def combine(rel, keys):
    """Numbers the groups: returns each row's number, the radix and how many numbers there can be."""
    i = rel.info(keys[0])
    need(i[1] >= 0)
    if len(keys) == 1:
        return rel.get(keys[0]), 1, i[2] + 2
    a, b = keys
    j = rel.info(b)
    need(j[1] >= 0)
    S = j[2] + 2
    M = (i[2] + 2) * S
    if type(rel) is Both and rel.n > 3000:
        return [*combine(rel.a, keys)[0], *combine(rel.b, keys)[0]], S, M
    if (
        32767 <= M < 1 << 30
        and type(rel) is Scan
        and rel.m
        and rel.n * 1.6 > rel.T.n
        and stored(a)
        and stored(b)
        and i[2] < 32767 > j[2]
        and not ((i[0] and i[2] > 250) or (j[0] and j[2] > 250))
    ):
        T = rel.T
        k = lanes(T, a, i[0], 4) * S + lanes(T, b, j[0], 4)
        if i[0] or j[0]:
            ones = FB(b"\1\0\0\0" * T.n, L)
            k = k + ones * ((1 << 31) - i[0] * S - j[0]) ^ ones << 31
        return rel.pick(memoryview(k.to_bytes(T.n * 4, L)).cast("i").tolist()), S, M
    if (
        M < 32767
        and type(rel) is Scan
        and rel.m
        and rel.n * 3 > rel.T.n
        and stored(a)
        and stored(b)
        and not ((i[0] and i[2] > 250) or (j[0] and j[2] > 250))
    ):
        # Work on all rows at once, in the lanes of a big int.
        T = rel.T
        if M < 256 and not i[0] and not j[0]:
            k = FB(T.plane(a)[0], L) * S + FB(T.plane(b)[0], L)
            if rel.n < T.n:
                k |= (rel.m ^ T.ones) * 255
            return k.to_bytes(T.n, L).translate(None, b"\xff"), S, M
        k = lanes(T, a, i[0]) * S + lanes(T, b, j[0])
        if i[0] or j[0]:
            ones = FB(b"\1\0" * T.n, L)
            k = k + ones * (32768 - i[0] * S - j[0]) ^ ones << 15
        k = memoryview(k.to_bytes(T.n * 2, L)).cast("h")
        return rel.pick(k.tolist()), S, M
    if type(rel) is Scan and rel.n > 100:
        A = rel.direct(a)
        B = rel.direct(b)
        if A and B:
            return [A[j] * S + B[j] for j in rel.rows()], S, M
    return [x * S + y for x, y in zip(rel.stream(a), rel.stream(b))], S, (i[2] + 2) * S


def tally(K):
    d = {}
    _count_elements(d, K)
    return d


def added(a, b):
    if len(a) < len(b):
        a, b = b, a
    r = []
    carry = 0
    for x, y in zip(a, chain(b, repeat(0))):
        t = x ^ y
        r.append(t ^ carry)
        carry = x & y | t & carry
    if carry:
        r.append(carry)
    return r


def bitwise(flags):
    return int(bytes(flags).translate(b"0" + b"1" * 255)[::-1], 2)


class Bits:
    """Bit-sliced aggregates, which are quick when there are few groups."""

    def __init__(self, rel):
        self.rel = rel
        self.scan, self.extra = (rel, None) if type(rel) is Scan else (rel.a, rel.b)
        self.T = T = self.scan.T
        self.all = self.scan.p or T.packed(rel.m)
        if self.extra:
            self.all |= (1 << self.extra.n) - 1 << 8 * T.q
        self.room = 280 * rel.n // T.n
        self.cache = {}

    def of(self, e):
        """The slices, the NULLs, and what to add to each value."""
        r = self.cache.get(e)
        if r is None:
            r = self.cache[e] = self.make(e)
        return r

    def make(self, e):
        T = self.T
        if stored(e):
            i = self.scan.info(e)
            need(i[1] >= 0)
            x, null = T.slices(e, i)
            if self.extra:
                v = self.extra.get(e)
                at = 8 * T.q
                null |= bitwise([a < 0 for a in v]) << at
                if max(v) > 0:
                    x = [p | bitwise([a >> j & 1 for a in v]) << at for j, p in enumerate(x)]
            return x, null, 0
        k = e[0]
        if k == "CASE":
            need(e[3] == 0)
            c = MEMO.get(e)
            if c is None:
                c = MEMO[e] = condition(e[1])
            m = T.packed(T.mask(c))
            if self.extra:
                m |= bitwise(self.extra.truth(c)) << 8 * T.q
            x, null, z = self.of(e[2])
            need(not z)
            return [p & m for p in x], null & m, 0
        a, na, za = self.of(e[1])
        b, nb, zb = self.of(e[2])
        need(not za and not zb and k in ARITH)
        if k == "+":
            return added(a, b), na | nb, 0
        if k == "-":
            return added(a, [p ^ self.all for p in b]), na | nb, 1 - (1 << len(b))
        if len(a) < len(b):
            a, b = b, a
        r = []
        for j, p in enumerate(b):
            r += [0] * (j - len(r))
            r[j:] = added(r[j:], [x & p for x in a])
        return r, na | nb, 0

    def divided(self, m, e):
        """Splits the rows m by the value of e."""
        x, null, _ = self.of(e)
        null &= m
        m ^= null
        parts = [(0, m)] if m else []
        for p in reversed(x):
            new = []
            for k, m in parts:
                t = m & p
                if t != m:
                    new.append((k + k, m ^ t))
                if t:
                    new.append((k + k + 1, t))
            parts = new
        if null:
            parts.append((-1, null))
        return parts

    def top(self, m, order, limit, slack=30):
        """The first rows of m in this order, with those that tie with the last."""
        keep = 0
        for e, desc in order:
            x, null, _ = self.of(e)
            steps = [(p, desc, False) for p in reversed(x)]
            if null:
                steps.insert(0, (null, not desc, True))
            for p, wanted, nulls in steps:
                t = m & p
                if not t or t == m:
                    if t and nulls:
                        break
                    continue
                if not wanted:
                    t ^= m
                n = t.bit_count()
                if n >= limit:
                    m = t
                    if n == limit:
                        return keep | m
                else:
                    keep |= t
                    limit -= n
                    m ^= t
                if nulls and m & null:
                    break
            if m.bit_count() < limit + slack:
                break
        return keep | m

    def first(self, m, e, desc):
        """The rows of m that tie for the first place."""
        x, null, _ = self.of(e)
        null &= m
        if null:
            if not desc or null == m:
                return null
            m ^= null
        for p in reversed(x):
            m = (m & p if desc else m ^ m & p) or m
        return m

    def rows(self, m):
        T = self.T
        r = Scan(T, T.unpacked(m & T.low))
        m >>= 8 * T.q
        if m:
            return both(r, self.extra.take([i for i in range(self.extra.n) if m >> i & 1]))
        return r

    def groups(self, keys):
        parts = self.divided(self.all, keys[0])
        if len(keys) == 1:
            return dict(parts)
        S = self.rel.info(keys[1])[2] + 2
        return {k * S + j: t for k, m in parts for j, t in self.divided(m, keys[1])}

    def values(self, f, e, masks):
        """An aggregate for each of the masks, or None if a loop over the rows would be quicker."""
        i = self.rel.info(e)
        work = len(masks)
        if f == "COUNT" and not i[0]:
            return list(map(int.bit_count, masks))
        if f == "DISTINCT":
            if work * spread(i) > self.room * 3:
                return
            return [len([k for k, _ in self.divided(m, e) if k >= 0]) for m in masks]
        if f == "SUM" and work * (i[2] - i[1]).bit_length() > self.room * (2 if stored(e) else 3.5):
            return
        x, null, offset = self.of(e)
        if null:
            masks = [m ^ m & null for m in masks]
        if f == "COUNT":
            return list(map(int.bit_count, masks))
        z = null_of(i)
        x = x[::-1]
        r = []
        for m in masks:
            v = 0
            if not m:
                r.append(z)
                continue
            if f == "SUM":
                for p in x:
                    v += v + (p & m).bit_count()
                r.append(v + offset * m.bit_count() if offset else v)
                continue
            if f == "MAX":
                for p in x:
                    v += v
                    if t := p & m:
                        m = t
                        v += 1
            else:
                for p in x:
                    v += v
                    t = p & m
                    if t == m:
                        v += 1
                    else:
                        m ^= t
            r.append(v + offset)
        return r


def spread(i):
    """A guess at how many values a column has."""
    return min(i[2] + 2, 13) if i[0] and i[2] < 45 else i[2] + 1


def bits_for(rel, keys, factor=1):
    if rel.m and rel.n > 1500:
        T = rel.T if type(rel) is Scan else rel.a.T
        many = 1
        for k in keys:
            if not stored(k):
                return
            many *= spread(rel.info(k))
        if rel.n * 16 > T.n and many * T.n <= 280 * rel.n * factor:
            return Bits(rel)


class Group(Rel):
    """An accumulator is a list or a dict, indexed by the group's number (which is negative for NULLs)."""

    bits = None
    whole = None  # the group's number for every row of the table
    n = BIG

    @lazy
    def K(self):
        self.K = self.rel.pick(self.whole) if self.whole and self.S > 1 else combine(self.rel, self.used)[0]
        return self.K

    def __init__(self, rel, keys, counted=False, K=None, exact=False, distinct=False, uncounted=False):
        self.rel = rel
        self.keys = keys
        self.cache = {}
        self.accs = {}
        if len(keys) == 2 and type(rel) is Scan and not exact:
            if decider(*keys):
                keys = keys[:1]
            elif decider(keys[1], keys[0]):
                keys = keys[1:]
        elif len(keys) == 2 and type(rel) is Both and not exact and "c_id" in keys:
            if decider("c_id", keys[keys[0] == "c_id"]):
                keys = ["c_id"]
        self.used = keys
        bits = K is None and bits_for(rel, keys, len(keys))
        if bits:
            self.bits = bits
            self.masks = bits.groups(keys)
            self.gs = list(self.masks)
            self.n = len(self.gs)
            self.S = rel.info(keys[1])[2] + 2 if keys[1:] else 1
            self.M = (rel.info(keys[0])[2] + 2) * self.S
            if self.S == 1 and self.M < 250 and rel.info(keys[0])[0]:
                self.M = 256
            self.dense = True
            return
        if K is None and len(keys) == 1 and type(rel) is Scan and rel.m and rel.n * 8 > rel.T.n:
            i = rel.info(keys[0])
            if i[2] < 100 and i[1] >= 0 and stored(keys[0]):
                T = rel.T
                self.S = 1
                self.M = i[2] + 2
                self.dense = True
                b = T.plane(keys[0])[0]
                if rel.n < T.n:
                    b = (
                        (FB(b, L) & rel.m * 255 | (rel.m ^ T.ones) << 7)
                        .to_bytes(T.n, L)
                        .translate(None, b"\x80")
                    )
                self.gs = gs = [k for k in range(i[2] + 1) if k in b]
                if i[0] and 255 in b:
                    gs.append(-1)
                    self.M = 256
                self.K = b
                self.n = len(gs)
                return
        if (
            distinct
            and len(keys) == 1
            and type(rel) is Scan
            and rel.m
            and rel.n > 2000
            and stored(keys[0])
            and not rel.info(keys[0])[0]
        ):
            self.S = 1
            self.gs = list(compress(R, present(rel, keys[0], rel.info(keys[0])[2] + 1)))
            self.n = len(self.gs)
            return
        if K is None and type(rel) is Scan and 300 < rel.n <= rel.T.n - 40 and not distinct:
            i = rel.info(keys[0])
            T = rel.T
            S = 1
            if len(keys) == 1:
                M = i[2] + 2
                if i[1] >= 0 and rel.n * 3 > M:
                    self.whole = rel.direct(keys[0])
                    if self.whole and i[0] and rel.n > 2000:
                        self.whole, size = T.key(keys[0])
                        M = size or M
            elif rel.m and rel.n * 2 > T.n:
                S = rel.info(keys[1])[2] + 2
                M = (i[2] + 2) * S
                if 256 <= M < rel.n * 3:
                    self.whole = combine(Scan(T, T.ones), keys)[0]
            if self.whole:
                self.S = S
                self.M = M
                self.dense = True
                if S == 1 and rel.m and rel.n * 1.3 > T.n and keys[0] in T.counts:
                    self.accs[COUNT] = c = (T.counts[keys[0]][0] + [0] * M)[:M]
                    K = self.whole
                    for j in Scan(T, rel.m ^ T.ones).rows():
                        c[K[j]] -= 1
                c = self.acc(COUNT)
                self.gs = list(compress(R if len(R) >= M else range(M), c[: M - S - (S > 1)]))
                self.gs += [k for k in range(-S - (S > 1), 0) if c[k]]
                self.n = len(self.gs)
                return
        K, self.S, M = K or combine(rel, keys)
        self.K = K
        if len(K) > 9000:
            KEEP.append(K[::7000])
        self.M = M
        self.dense = len(K) * 3 + 50 > M
        if distinct:
            self.gs = list(set(K))
        elif not self.dense:
            self.accs[COUNT] = d = tally(K)
            self.gs = list(d)
        elif counted or (len(K) < M * 8 and not uncounted):
            c = self.acc(COUNT)
            S = self.S
            if len(R) < M:
                self.gs = list(compress(range(M - S - 1), c))
            else:
                self.gs = list(compress(R, c[: M - S - (S > 1)]))
            self.gs += [k for k in range(-S - (S > 1), 0) if c[k]]
        else:
            self.gs = list(set(K))
        self.n = len(self.gs)

    def base(self, e):
        if type(e) is str:
            return self.rel.base(e)
        return agg_info(e, self.rel.info(e[2]), self.rel.n, False)

    def decode(self, e, gs):
        S = self.S
        if S == 1:
            if e != self.used[0]:
                return Scan(decider(self.used[0], e), None, gs).get(e)
            return gs
        if e == self.used[0]:
            return [(g + 1) // S for g in gs]
        return [(g + 1) % S - 1 for g in gs]

    def make(self, e):
        if e in self.keys:
            return self.decode(e, self.gs)
        if e == COUNT and not self.dense:
            return list(self.accs[e].values())
        return self.values(e, self.gs, self.cache)

    def values(self, e, gs, cache):
        g = cache.get(1.5)
        if g is None:
            g = cache[1.5] = getter(gs)
        need(e[0] == "agg")
        _, f, x = e
        if e != COUNT and type(self.rel) is Scan and (f != "COUNT" or self.rel.info(x)[0]):
            v = None
            if x in self.keys:
                v = self.decode(x, gs)
            else:
                for k in self.used:
                    P = decider(k, x)
                    if P and len(gs) * 2 < self.rel.n:
                        v = Scan(P, None, self.decode(k, gs)).get(x)
                        break
            if v is not None:  # the same throughout each group
                if f == "MIN" or f == "MAX":
                    return v
                z = null_of(self.rel.info(x))
                if f == "DISTINCT":
                    return [0 if a == z else 1 for a in v]
                c = g(self.acc(COUNT))
                if f == "COUNT":
                    return [0 if a == z else n for a, n in zip(v, c)]
                return [z if a == z else a * n for a, n in zip(v, c)]
        if self.bits and e not in self.accs:
            if f == "DISTINCT" and type(self.rel) is Scan and x == self.rel.T.id:
                f = "COUNT"
            if f == "COUNT" and COUNT in self.accs and not self.rel.info(x)[0]:
                return g(self.accs[COUNT])
            v = self.bits.values(f, x, g(self.masks))
            if v is not None:
                return v
        v = self.acc(e)
        v = list(v.values()) if gs is self.gs and type(v) is dict else g(v)
        if e[1] == "MIN" or e[1] == "SUM":
            i = self.rel.info(e[2])
            if i[0]:
                z = null_of(i)
                return [z if x is None else x for x in v]
        return v

    def new(self, x):
        return [x] * self.M if self.dense else dict.fromkeys(self.accs[COUNT], x)

    def acc(self, e):
        a = self.accs.get(e)
        if a is None:
            a = self.accs[e] = self.aggregate(e)
        return a

    def aggregate(self, e):
        _, f, x = e
        if e == COUNT and self.bits:
            a = [0] * self.M
            for k, m in self.masks.items():
                a[k] = m.bit_count()
            return a
        if e == COUNT:
            a = [0] * self.M
            up = NEXT
            if self.whole and "K" not in self.__dict__:
                K = self.whole
                for j in self.rel.rows():
                    k = K[j]
                    a[k] = up[a[k]]
                return a
            K = self.K
            if type(K) is not list and type(K) is not tuple and self.n < 36:
                for k in self.gs:
                    a[k] = K.count(k & 255)
                return a
            for k in K:
                a[k] = up[a[k]]
            return a
        rel = self.rel
        i = rel.info(x)
        null = i[0]
        null_of(i)
        if f == "DISTINCT":
            if type(rel) is Scan and x == rel.T.id:
                return self.acc(COUNT)
            if not null and x in self.keys:
                return self.new(1)
        if f == "COUNT" and not null:
            return self.acc(COUNT)
        if rel.m is not None and rel.n > 2000:
            a = self.shortcut(f, x, i)
            if a is not None:
                return a
        return self.over(f, i, rel, x)

    def numbers(self, rel):
        return rel.stream(self.used[0]) if self.S == 1 else combine(rel, self.used)[0]

    def shortcut(self, f, x, i):
        """Aggregates that need only some of the rows."""
        rel = self.rel
        if type(x) is tuple and x[0] == "CASE":
            if x[3] != 0 or f not in ("SUM", "MIN", "MAX"):
                return
            c = MEMO.get(x)
            if c is None:
                c = MEMO[x] = condition(x[1])
            if i[0] or f == "MIN":
                r = rel.filter(c)
                if r.n * 2.5 < rel.n and (COUNT in self.accs or self.bits):
                    # Only the groups whose rows all pass the test can lack a 0.
                    counts = self.acc(COUNT)
                    full = [k for k, n in tally(self.numbers(r)).items() if n == counts[k]]
                    a = self.new(0)
                    if f == "MIN" and not full:
                        return a
                    for k in full:
                        a[k] = -1 if f == "MAX" else None if i[0] else i[2]
                    return self.over(f, i, r, x[2], a)
                if i[0]:
                    return
            if f == "MIN":
                zeros = set(self.numbers(rel.filter(("not", c))))
                if len(zeros) == self.n:
                    return self.new(0)
                a = self.acc(("agg", f, x[2])).copy()
                for k in zeros:
                    a[k] = 0
                return a
            r = rel.filter(c)
            return self.over(f, i, r, x[2], self.new(0))
        if type(x) is int:
            return
        if f == "COUNT":
            r = rel.filter(("null", x))
            if r.n * 2 < rel.n:
                a = self.acc(COUNT).copy()
                for k in self.numbers(r):
                    a[k] -= 1
                return a
            a = self.new(0)
            for k in self.numbers(rel.filter(("not", ("null", x)))):
                a[k] += 1
            return a
        if (f == "MIN" or f == "MAX") and rel.n > self.n * (20 if self.S == 1 else 60) and rel.n > 3000:
            # The extreme rows settle most groups.
            bits = self.bits or bits_for(rel, ())
            if bits:
                m = bits.all ^ bits.all & bits.of(x)[1]
                m = bits.top(m, [(x, f == "MAX")], min(rel.n // 6, self.n * 7 + 100), 200)
                if m.bit_count() * 2 < rel.n:
                    a = self.over(f, i, bits.rows(m), x)
                    empty = null_of(i) if f == "MAX" else None if i[0] else i[2]
                    gs = [k for k in self.gs if a[k] == empty]
                    if not gs:
                        return a
                    r = bits.rows(bits.all ^ bits.all & bits.of(x)[1]) if i[0] else rel
                    for k in self.used:
                        r = within(r, k, self.decode(k, gs))
                    return self.over(f, i, r, x, a)
        if type(x) is str and INFO[x][0] and f != "DISTINCT":
            r = rel.filter(("not", ("null", x)))
            if r.n * 2 < rel.n:
                return self.over(f, i, r, x)

    def fold(self, f, i, K, V, start=None):
        null = i[0]
        z = null_of(i)
        if f == "SUM":
            if null:
                a = start or self.new(None)
                for k, v in zip(K, V):
                    if v != z:
                        s = a[k]
                        a[k] = v if s is None else s + v
            else:
                a = self.new(0)
                for k, v in zip(K, V):
                    a[k] += v
        elif f == "MAX":
            a = start or self.new(z)
            for k, v in zip(K, V):
                if v > a[k]:
                    a[k] = v
        elif f == "MIN":
            if null:
                a = start or self.new(None)
                for k, v in zip(K, V):
                    if v != z:
                        s = a[k]
                        if s is None or v < s:
                            a[k] = v
            else:
                a = start or self.new(i[2])
                for k, v in zip(K, V):
                    if v < a[k]:
                        a[k] = v
        elif f == "COUNT":
            a = self.new(0)
            for k, v in zip(K, V):
                if v != z:
                    a[k] += 1
        else:
            need(f == "DISTINCT" and z == -1)
            a = self.new(0)
            if i[2] < 100 and (i[2] < 30 or self.n * 8 > len(K)):
                bits = [1 << b for b in range(i[2] + 1)] + [0]
                for k, v in zip(K, V):
                    a[k] |= bits[v]
                if self.dense:
                    return list(map(int.bit_count, a))
                return dict(zip(a, map(int.bit_count, a.values())))
            if self.n * 12 < len(K) and self.n * i[2] < len(K) * 20:
                s = self.new(None)
                for k in self.gs:
                    s[k] = bytearray(i[2] + 2)
                for k, v in zip(K, V):
                    s[k][v] = 1
                for k in self.gs:
                    a[k] = FB(s[k], L).bit_count() - s[k][-1]
            elif self.n * 5 < len(K):
                s = self.new(None)
                for k in self.gs:
                    s[k] = []
                for k, v in zip(K, V):
                    s[k].append(v)
                for k in self.gs:
                    v = set(s[k])
                    a[k] = len(v) - (-1 in v)
            else:
                s = self.new((-1,))
                for k, v in zip(K, V):
                    if v not in s[k]:
                        t = s[k]
                        a[k] = n = len(t)
                        if n < 12:
                            s[k] = t + (v,)
                        elif n == 12:
                            s[k] = {v, *t}
                        else:
                            t.add(v)
        return a

    def fold_rows(self, f, i, picked, K, V, start=None):
        """As fold, but for the `picked` rows of whole columns."""
        null = i[0]
        z = null_of(i)
        if f == "SUM":
            if null:
                a = start or self.new(None)
                for j in picked:
                    k = K[j]
                    v = V[j]
                    if v != z:
                        s = a[k]
                        a[k] = v if s is None else s + v
            else:
                a = self.new(0)
                for j in picked:
                    k = K[j]
                    a[k] = a[k] + V[j]
        elif f == "MAX":
            a = start or self.new(z)
            for j in picked:
                if V[j] > a[K[j]]:
                    a[K[j]] = V[j]
        elif f == "MIN":
            if null:
                a = start or self.new(None)
                for j in picked:
                    k = K[j]
                    v = V[j]
                    if v != z:
                        s = a[k]
                        if s is None or v < s:
                            a[k] = v
            else:
                a = start or self.new(i[2])
                for j in picked:
                    if V[j] < a[K[j]]:
                        a[K[j]] = V[j]
        elif f == "COUNT":
            a = self.new(0)
            for j in picked:
                k = K[j]
                v = V[j]
                if v != z:
                    a[k] += 1
        else:
            need(f == "DISTINCT" and z == -1)
            a = self.new(0)
            if i[2] < 100 and (i[2] < 30 or self.n * 8 > len(picked)):
                bits = [1 << b for b in range(i[2] + 1)] + [0]
                for j in picked:
                    a[K[j]] |= bits[V[j]]
                if self.dense:
                    return list(map(int.bit_count, a))
                return dict(zip(a, map(int.bit_count, a.values())))
            if self.n * 12 < len(picked) and self.n * i[2] < len(picked) * 20:
                s = self.new(None)
                for k in self.gs:
                    s[k] = bytearray(i[2] + 2)
                for j in picked:
                    s[K[j]][V[j]] = 1
                for k in self.gs:
                    a[k] = FB(s[k], L).bit_count() - s[k][-1]
            elif self.n * 5 < len(picked):
                s = self.new(None)
                for k in self.gs:
                    s[k] = []
                for j in picked:
                    s[K[j]].append(V[j])
                for k in self.gs:
                    v = set(s[k])
                    a[k] = len(v) - (-1 in v)
            else:
                s = self.new((-1,))
                for j in picked:
                    k = K[j]
                    v = V[j]
                    if v not in s[k]:
                        t = s[k]
                        a[k] = n = len(t)
                        if n < 12:
                            s[k] = t + (v,)
                        elif n == 12:
                            s[k] = {v, *t}
                        else:
                            t.add(v)
        return a

    def over(self, f, i, rel, x, start=None):
        """Folds some of the rows."""
        if type(rel) is Scan and rel.n > 100 and (rel.T.n - rel.n >= 40 or self.whole):
            K = self.whole or (self.S == 1 and rel.direct(self.used[0]))
            if K:
                V = rel.direct(x)
                if V:
                    if self.S == 1 and self.dense and self.M == 256 and not self.whole and rel.n > 2000:
                        K = rel.T.key(self.used[0])[0]
                    return self.fold_rows(f, i, rel.rows(), K, V, start)
        if type(x) is tuple and x[0] in ARITH and not i[0] and x not in rel.cache:
            V = map(ARITH[x[0]], rel.stream(x[1]), rel.stream(x[2]))
        else:
            V = rel.stream(x)
        return self.fold(f, i, self.K if rel is self.rel else self.numbers(rel), V, start)


class Total(Rel):
    n = 1

    def __init__(self, rel):
        self.rel = rel
        self.cache = {}

    def base(self, e):
        return agg_info(e, self.rel.info(e[2]), self.rel.n, True)

    def make(self, e):
        if type(e) is int or e[0] != "agg":
            return self.calc(e)
        _, f, x = e
        rel = self.rel
        i = rel.info(x)
        z = null_of(i)
        if f != "COUNT" or i[0]:
            bits = bits_for(rel, ())
            v = bits and bits.values(f, x, [bits.all])
            if v:
                return v
        if f == "COUNT":
            return [rel.n - rel.get(x).count(z) if i[0] else rel.n]
        if f == "DISTINCT":
            if type(rel) is Scan and rel.m and rel.n > 2000 and type(x) is str and not i[0]:
                x = rel.T.alias.get(x, x)
                return [rel.n if x == rel.T.id else FB(present(rel, x, INFO[x][2] + 1), L).bit_count()]
            s = set(rel.stream(x))
            return [len(s) - (z in s)]
        if not rel.n:
            return [z]
        if f == "MAX":
            return [max(rel.stream(x))]
        if i[0]:
            v = [a for a in rel.stream(x) if a != z]
            if not v:
                return [z]
        else:
            v = rel.stream(x)
        return [sum(v) if f == "SUM" else min(v)]


def conjuncts(e):
    if e is None:
        return []
    return conjuncts(e[1]) + conjuncts(e[2]) if e[0] == "AND" else [e]


def related(outer, q):
    """For a correlated query: the pairs of an outer row and an inner one, and the column of the
    outer position.
    """
    first, *rest = conjuncts(q.where)
    T = outer.T
    U = TABLES[q.source]
    need(first[0] == "=" and not q.joins and not q.groups and OWNER[first[1]] is U and OWNER[first[2]] is T)
    if first[1] == U.id:
        need(FKS[first[2]] is U)
        rel = outer
        if U.alive(U.name) != U.ones:
            raise Unsupported
        key = T.id
    else:
        key = first[1]
        need(FKS[key] is T and first[2] == T.id)
        rel = Scan(U, U.alive(U.name))
        if outer.n * 1.3 < T.n:
            rel = rel.filter(("lut", key, outer.bytes() if outer.m is not None else scatter(outer.idx, T.n)))
    for c in rest:
        rel = rel.filter(condition(c))
    return rel, key


def scalar(outer, q):
    rel, key = related(outer, q)
    e = q.terms[0]
    need(e[0] == "agg")
    z = 0 if e[1] in ("COUNT", "DISTINCT") else null_of(rel.info(e[2]))
    if key == outer.T.id:
        v = rel.get(e[2])
        if z == 0:
            y = null_of(rel.info(e[2]))
            v = [0 if x == y else 1 for x in v]
        d = dict(zip(rel.rows(), v))
    else:
        g = Group(rel, [key])
        d = dict(zip(g.gs, g.get(e)))
    return list(map(d.get, outer.rows(), repeat(z)))


def restrict(rel, where):
    tests = conjuncts(where)
    if tests[1:]:
        tests.sort(key=lambda c: (c[1] if c[0] == "NOT" else c)[0] in ("INQ", "EXISTS"))
    for c in tests:
        neg = c[0] == "NOT"
        x = c[1] if neg else c
        if type(rel) is Scan and rel.m == 0:
            break
        if x[0] == "INQ" and type(rel) is Scan and rel.m and rel.n < 300:
            q = x[2]
            key = q.terms[0]
            if (
                key in FKS
                and not q.joins
                and not q.groups
                and q.source == OWNER[key].name
                and scan(q).n > 4000
                and q.rel.m
            ):
                lut = scatter(rel.get(x[1]), FKS[key].n)
                q.rel = q.rel.filter(("lut", key, lut))
        if x[0] == "EXISTS":
            need(not x[1].aggregated and rel.m is not None)
            r, key = related(rel, x[1])
            T = rel.T
            if key == T.id:
                m = r.m if r.m is not None else FB(scatter(r.idx, T.n), L)
            else:
                m = FB(present(r, key, T.n), L)
            rel = Scan(T, rel.m & (m ^ T.ones if neg else m))
        else:
            rel = rel.filter(condition(c))
    return rel


def scan(q):
    """The rows of a query over stored tables, after its WHERE."""
    rel = q.rel
    if rel is None:
        T = TABLES[q.source]
        names = [q.source]
        P = None
        for s, a, b, left in q.joins:
            U = TABLES[s]
            need(OWNER[b] is U and OWNER[a].name in names and s not in names)
            if b == U.id:
                need(FKS[a] is U and not left)
            else:
                need(FKS[b] is T and a == T.id and len(q.joins) == 1)
                if left:
                    P = T
                T = U
            names.append(s)
        m = T.alive(T.name)
        for s in names:
            if s != T.name:
                m &= T.alive(s)
        rel = Scan(T, m)
        if P:
            NULLABLE_HINT.update([c[0] for c in T.names])
            if P.lonely is None:
                have = FB(present(Scan(T, T.alive(T.name)), b, P.n), L)
                P.lonely = list(Scan(P, P.alive(P.name) & (P.ones ^ have)).rows())
            rel = both(rel, Padded(P, P.lonely))
        q.rel = rel = restrict(rel, q.where)
    return rel


def plain(q):
    need(not (q.op or q.groups or q.aggregated or q.distinct or q.order) and q.limit is None)
    return dict(zip(q.names, q.terms))


def pushed(q, e, push):
    rel = scan(q)
    if push:
        _, a, b = push
        c = ("rng", e, a, b)
        if a == 0 and rel.info(e)[0]:
            c = ("or", c, ("null", e))
        rel = rel.filter(c)
    return rel


def ordering(rel, order):
    """A function that puts a column in a window's order."""
    e, desc = order
    if e == rel.T.id:
        return (lambda v: v[::-1]) if desc else (lambda v: v)
    i = rel.info(e)
    need(i[1] >= 0)
    if rel.n > i[2] * 0.7 and rel.n > 200:
        buckets = [[] for _ in repeat(0, i[2] + 2)]
        for x, p in zip(rel.stream(e), R):
            buckets[x].append(p)
        buckets.insert(0, buckets.pop())
        if desc:
            buckets.reverse()
        return itemgetter(*chain.from_iterable(buckets))
    return getter(sorted(R[: rel.n], key=list(rel.get(e)).__getitem__, reverse=desc))


def linked(rel, e, size):
    """Lists the rows by their value of e: the first row for each value, and the row after each row."""
    first = [None] * size
    after = [None] * rel.T.n
    E, more = rel.T.key(e)
    if more > size:
        first = [None] * more
    for i in reversed(rel.rows()):
        k = E[i]
        after[i] = first[k]
        first[k] = i
    return first, after


def walk(rel, order, body, **names):
    """Runs the lines of body for each row i, in a window's order."""
    e, desc = order
    T = rel.T
    after = None
    if e is None or e == T.id:
        rows = reversed(rel.rows()) if desc else rel.each()
    else:
        j = rel.info(e)
        need(j[1] >= 0)
        if rel.n * 5 > j[2] and rel.n > 400:
            rows, after = linked(rel, e, j[2] + 2)
            rows.insert(0, rows.pop())
            if desc:
                rows.reverse()
        else:
            rows = sorted(rel.rows(), key=T.col(e).__getitem__, reverse=desc)
    head = (
        "for j in rows:\n  while True:\n   if j is None: break\n   i = j\n   j = after[i]"
        if after
        else "for i in rows:"
    )
    text = "def loop(rows, after, {}):\n {}\n   {}".format(", ".join(names), head, "\n   ".join(body))
    if text not in LOOPS:
        space = {}
        exec(text, space)
        LOOPS[text] = space["loop"]
    LOOPS[text](rows, after, *names.values())


def ranked(q, s, rel):
    names = plain(s)
    _, f, _, part, order, _ = w = s.window
    op, figure, top = q.where
    need(op == "<=" and names[figure] == w and not q.groups and not q.aggregated and not q.distinct)
    need(len(order) == 1 if f == "RANK" else order[1:] == ((rel.T.id, False),))
    by = [(names[q.terms[p]], d) for p, d in q.order] if q.limit else []
    others = [t for t in by if t[0] != w]
    size = rel.info(part)[2] + 2
    found = None
    if others and rel.n > 2000 and size > 500:
        # Try only the groups of the rows that would come first.
        wanted = None
        if by[0][0] == w:
            wanted = top if by[0][1] else 1
            by = by[1:]
        elif by[1:] and by[1][0] == w:
            by = by[:1]
        each = rel.n / size + 1
        count = (
            int(
                q.limit * 1.5 * (max(1, each / top) if not wanted else each * (1 + wanted * wanted / each**2))
            )
            + 20
        )
        bits = count * each * 3 < rel.n and bits_for(rel, ())
        if bits:
            m = bits.top(bits.all, by[:2], count)
            if m.bit_count() * each * 2 < rel.n:
                r = bits.rows(m)
                found = ranks(within(rel, part, r.get(part)), w, top, others, q.limit)
                b = r.bytes()
                if sum([b[i] for i, n in zip(*found) if not wanted or n == wanted]) < q.limit:
                    found = None
    rows, figures = found or ranks(rel, w, top, others, q.limit)
    rel = Scan(rel.T, None, rows)
    return Vec(
        s.names,
        [figures if x == w else rel.get(x) for x in s.terms],
        [(False, 1, top, None) if x == w else rel.info(x) for x in s.terms],
    )


def ranks(rel, w, top, others, limit):
    """The rows whose rank is at most top, and their ranks. Of many with one rank, only those
    within the limit.
    """
    _, f, _, part, order, _ = w
    e, desc = order[0]
    size = rel.info(part)[2] + 2
    fixed = e == part or decider(part, e)
    if fixed and f == "RANK":
        bits = others and rel.n > limit * 1.5 and bits_for(rel, ())
        rows = (bits.rows(bits.top(bits.all, others, limit)) if bits else rel).rows()
        return rows, [1] * len(rows)
    bits = bits_for(rel, [part], 0.25)
    if bits:
        m = 0
        groups = bits.groups([part]).values()
        for t in groups:
            m |= bits.top(t, order, top)
        if f == "RANK" and others and m.bit_count() > limit + 400:
            classes = {}
            for t in groups:
                n = 1
                t &= m
                while t and n <= top:
                    same = bits.first(t, e, desc)
                    classes[n] = classes.get(n, 0) | same
                    n += same.bit_count()
                    t ^= same
            rows = []
            figures = []
            for n, t in classes.items():
                rows += bits.rows(bits.top(t, others, limit) if t.bit_count() > limit + 30 else t).rows()
                figures += [n] * (len(rows) - len(figures))
            return rows, figures
        rel = bits.rows(m)
    elif rel.n > 1500 and rel.n > size * top * 6 and stored(part):
        # Groups that have enough rows among the first need no others.
        v = rel.T.col(e)
        sample = sorted(v[:: len(v) // 100], reverse=desc)
        t = sample[min(35, 2 + 250 * size * top // rel.n)]
        c = (
            ("rng", e, max(t, 0), 32767)
            if desc
            else ("or", ("rng", e, 0, t) if t >= 0 else FALSE, ("null", e))
        )
        T = rel.T
        m = T.mask(c) & rel.m
        lut = bytearray(b"\1" * size)
        for k, n in tally(Scan(T, m).stream(part)).items():
            if n >= top:
                lut[k] = 0
        null = lut.pop()
        m |= T.lookup(part, lut)
        if null:
            m |= T.mask(("null", part))
        rel = Scan(T, m & rel.m)
    rows = []
    figures = []
    if f == "RANK":
        body = [
            "k = K[i]",
            "if count[k] < top:",
            " count[k] = n = count[k] + 1",
            " if V[i] != last[k]:",
            "  last[k] = V[i]",
            "  rank[k] = n",
            " out.append(i)",
            " figures.append(rank[k])",
            "elif V[i] == last[k]:",
            " out.append(i)",
            " figures.append(rank[k])",
        ]
    else:
        body = [
            "k = K[i]",
            "if count[k] < top:",
            " count[k] = n = count[k] + 1",
            " out.append(i)",
            " figures.append(n)",
        ]
    spare = size if f == "RANK" else 0
    if rel.n:
        walk(
            rel,
            (None, False) if fixed else order[0],
            body,
            K=rel.T.col(part),
            V=rel.T.col(e),
            count=[0] * size,
            top=top,
            last=[-2] * spare,
            rank=[0] * spare,
            out=rows,
            figures=figures,
        )
    return rows, figures


def positive(rel, x):
    """Whether x is surely above 0 in every row."""
    bits = bits_for(rel, ())
    if bits and rel.info(x)[1] >= 0:
        slices, null, offset = bits.of(x)
        m = 0
        for p in slices:
            m |= p
        return not offset and not null & bits.all and m & bits.all == bits.all


def edges(rel, w, op):
    """With few groups, the sum of the figures needs only their totals, first rows and last rows."""
    _, f, x, part, order, rows = w
    g = Group(rel, [part])
    bits = g.bits
    W = (rows or 0) + 1
    back = [(e, not d) for e, d in order]
    m = 0
    for t in g.masks.values():
        m |= bits.top(t, back, W, 0)
        if op or f == "LAG":
            m |= bits.top(t, order, 1, 0)
    r = bits.rows(m)
    H = {k: [] for k in g.gs}
    sort = ordering(r, order[0])
    for k, v in zip(sort(r.get(part)), sort(r.get(x))):
        H[k].append(v)
    counts = g.get(COUNT)
    if f == "LAG":
        out = [h[-1] - h[0] if n > 1 else NUL for h, n in zip(H.values(), counts)]
    else:
        out = [
            t * W - sum(map(mul, reversed(h), range(W - 1, 0, -1))) - (h[0] if op else 0)
            for h, t in zip(H.values(), g.get(("agg", "SUM", x)))
        ]
    return g.gs, counts, out


def without_first(cols):
    keep = [n > 1 for n in cols[1]]
    return [list(compress(cols[0], keep)), [n - 1 for n in cols[1] if n > 1], list(compress(cols[2], keep))]


def windowed(q, s, rel):
    """A window and the grouping of its figures, in one generated loop."""
    names = plain(s)
    _, f, x, part, order, rows = w = s.window
    key, count, total = q.terms
    need(
        q.groups == [key]
        and names[key] == part
        and count == COUNT
        and total[1] in ("SUM", "MAX")
        and not q.having
    )
    need(names[total[2]] == (("-", x, w) if f == "LAG" else w) and f in ("LAG", "SUM", "MIN", "MAX"))
    op = None
    if q.where:
        op, a, b = q.where
        need(op in ("<", ">") and a == total[2] and names[b] == x)
    i = rel.info(x)
    infos = [rel.info(part), (False, 0, rel.n, None), (True, -BIG, BIG, None)]
    if (
        not rel.n
        or (f, op) in (("MIN", ">"), ("MAX", "<"))
        or ((f, op) in (("SUM", "<"), ("LAG", ">")) and i[1] >= 0)
    ):
        return Vec(q.terms, [[], [], []], infos)
    null = i[0]
    z = null_of(i)
    size = infos[0][2] + 2
    if size < 250 and infos[0][0]:
        size = 256
    tests = []
    H = None
    if (
        order
        and rows
        and rel.n < size * 4
        and f != "LAG"
        and rows > 20
        and max(tally(rel.stream(part)).values()) <= rows
    ):
        rows = None
    if order and not op and total[1] == "MAX" and (f == "MAX" or (f == "SUM" and rows is None and i[1] >= 0)):
        order = ()
    if order and op and total[1] == "MAX" and f == "SUM" and rows is None and not null and positive(rel, x):
        g = Group(rel, [part], True)
        return Vec(q.terms, without_first([g.gs, g.get(COUNT), g.get(("agg", f, x))]), infos)
    if not order:
        need(f != "LAG")
        g = Group(rel, [part], not op)
        v = g.get(("agg", f, x))
        if not op:
            c = g.get(COUNT)
            if total[1] == "SUM":
                v = [NUL if a == z else a * b for a, b in zip(v, c)]
            elif null:
                v = [NUL if a == z else a for a in v]
            return Vec(q.terms, [g.gs, c, v], infos)
        st = [0] * size
        for k, a in zip(g.gs, v):
            st[k] = a
        c = [0] * size
        if op == ">":
            for k, v in zip(rel.stream(part), rel.stream(x)):
                if st[k] > v != z:
                    c[k] += 1
        else:
            for k, v in zip(rel.stream(part), rel.stream(x)):
                if st[k] < v:
                    c[k] += 1
        gs = [k for k in g.gs if c[k]]
        g = getter(gs)
        c = g(c)
        return Vec(q.terms, [gs, c, list(map(mul, c, g(st))) if total[1] == "SUM" else g(st)], infos)
    need(order[1:] == ((rel.T.id, False),))
    if (
        not op
        and q.limit
        and q.order
        and q.order[0][0] == 1
        and min(size, rel.n // 2) > q.limit * 3
        and size > 200 < rel.n
    ):
        # The counts do not depend on the window, and they settle which groups matter.
        g = Group(rel, [part], True)
        by = [(COUNT, q.order[0][1])] + [(part, d) for p, d in q.order[1:2] if p == 0]
        rel = within(rel, part, best(g, by, q.limit).get(part))
    T = rel.T
    # If no amount is 0, the test drops just the first row of each group.
    if total[1] == "SUM" and not null and (f == "LAG" or (f == "SUM" and rows is not None)):
        few = stored(part) and bits_for(rel, [part], 0.25)
        simple = (few or f == "LAG") and (not op or positive(rel, x))
        if few and simple:
            cols = edges(rel, w, op)
            return Vec(q.terms, without_first(cols) if op else cols, infos)
    else:
        simple = False
    K = T.key(part)[0] if size == 256 else T.col(part)
    V = rel.direct(x)
    if V is None:
        V = rel.get(x)
        if rel.n < T.n:
            values = V
            V = [0] * T.n
            for p, v in zip(rel.rows(), values):
                V[p] = v
    if simple:
        # The differences add up to the last value less the first.
        e, desc = order[0]
        c = [0] * size
        first = [0] * size
        last = [0] * size
        up = NEXT
        need(rel.info(e)[1] >= 0)
        if e == T.id or e == part or decider(part, e):
            for p in rel.each():
                k = K[p]
                n = c[k]
                if not n:
                    first[k] = p
                last[k] = p
                c[k] = up[n]
            if desc and e == T.id:
                first, last = last, first
        else:
            low = [99999999] * size
            high = [-2] * size
            E = T.col(e)
            if desc:
                for p in rel.each():
                    k = K[p]
                    o = E[p]
                    c[k] = up[c[k]]
                    if o > high[k]:
                        high[k] = o
                        first[k] = p
                    if o <= low[k]:
                        low[k] = o
                        last[k] = p
            else:
                for p in rel.each():
                    k = K[p]
                    o = E[p]
                    c[k] = up[c[k]]
                    if o >= high[k]:
                        high[k] = o
                        last[k] = p
                    if o < low[k]:
                        low[k] = o
                        first[k] = p
        gs = list(compress(R, c[:-1]))
        if c[-1]:
            gs.append(-1)
        cols = [gs, getter(gs)(c), [V[last[k]] - V[first[k]] if c[k] > 1 else NUL for k in gs]]
        return Vec(q.terms, without_first(cols) if op else cols, infos)
    start = ["k = K[i]", "v = V[i]"]
    if null and f == "MIN":
        start.append(f"if v == {z}: v = z")
        z = i[2] + 1
    e, desc = order[0]
    if e == part or x == part or decider(part, e) or decider(part, x):
        e, desc = None, False
    if f == "LAG":
        st = [z] * size
        body = [
            "f = st[k]",
            "st[k] = v",
            "if f == z or v == z: continue" if null else "if f == z: continue",
            "f = v - f",
        ]
    elif f == "SUM":
        st = [0] * size
        if rows is None:
            body = ["st[k] = f = st[k] + v"]
            if null:
                H = [0] * size
                body = [
                    "if v == z:",
                    " continue" if op else " if not H[k]: continue",
                    " f = st[k]",
                    "else:",
                    " H[k] = 1",
                    " " + body[0],
                ]
        elif null:
            body = [
                "h = H[k]",
                "h.append(v)",
                "f = st[k]",
                "if v != z: f += v",
                "if len(h) > W and h[X] != z: f -= h[X]",
                "st[k] = f",
                "if v == z: continue" if op else "if v == z and not f and max(h[-W:]) == z: continue",
            ]
        else:
            if rows == 2:
                H = [0] * size
                rows = None
                body = ["t = st[k]", "f = t + v + H[k]", "H[k] = t", "st[k] = v"]
            elif size * 8 < rel.n:
                H = [deque(repeat(0, rows + 1)) for _ in repeat(0, size)]
                rows = None
                body = ["h = H[k]", "h.append(v)", "st[k] = f = st[k] + v - h.popleft()"]
            else:
                body = [
                    "h = H[k]",
                    "h.append(v)",
                    "st[k] = f = st[k] + v - h[X] if len(h) > W else st[k] + v",
                ]
    else:
        st = [i[2] + 1 if f == "MIN" else z] * size
        body = ["f = st[k]", "if v <= f:" if f == "MIN" else "if v >= f:", " st[k] = f = v"]
        if op:
            body.append(" continue")
        if rows == 2:
            H = st[:]
            rows = None
            sign = "<" if f == "MIN" else ">"
            body = [
                "t = st[k]",
                "f = H[k]",
                "H[k] = t",
                "st[k] = v",
                f"if t {sign} f: f = t",
                f"if v {sign}= f:",
                " continue" if op else " f = v",
            ]
        elif rows is not None:
            # at[k] is the length of the history at which the extreme leaves the frame.
            body = [
                "h = H[k]",
                "h.append(v)",
                *body[:3],
                " at[k] = len(h) + W",
                *body[3:],
                "elif len(h) == at[k]:",
                " t = h[:X:-1]",
                f" st[k] = f = {f.lower()}(t)",
                " at[k] += W - t.index(f)",
            ]
        if null:
            tests.append("v != z" if op else "f != z")
    if rows is not None and f != "LAG":
        H = [[] for _ in repeat(0, size)]
    if op:
        tests.append(f"f {op} v")
    if tests:
        body.append("if not ({}): continue".format(" and ".join(tests)))
    holes = not op and (null or f == "LAG")
    if op or not holes:
        body.append("c[k] += 1")
    else:
        body.insert(0, "c[k] += 1")
    out = [0 if total[1] == "SUM" and not holes else NUL] * size
    if total[1] == "MAX":
        if i[1] >= 0 and f != "LAG" and not holes:
            out = [0] * size
        body.append("if f > s[k]: s[k] = f")
    elif holes:
        out = [None] * size
        body += ["t = s[k]", "s[k] = f if t is None else t + f"]
    else:
        body.append("s[k] += f")
    c = [0] * size
    W = (rows or 0) + 1
    body = [line.replace("c[k] += 1", "c[k] = up[c[k]]") for line in start + body]
    if rel.n:
        walk(
            rel,
            (e, desc),
            body,
            K=K,
            V=V,
            st=st,
            H=H,
            z=z,
            W=W,
            X=-W - 1,
            c=c,
            s=out,
            at=c[:] if rows else None,
            up=NEXT,
        )
    gs = list(compress(R, c[:-1]))
    if c[-1]:
        gs.append(-1)
    g = getter(gs)
    out = g(out)
    if holes and total[1] == "SUM":
        out = [NUL if v is None else v for v in out]
    return Vec(q.terms, [gs, g(c), out], infos)


def paired(A, B, a, size, op, body, **names):
    """Runs body for each pair of rows of one order, where u is the product of A's row i, and v
    that of B's row j.
    """
    i, j, u, v = "ijuv"
    if A.n < B.n:
        A, B = B, A
        i, j, u, v = "jivu"
    if not B.n:
        return
    T = A.T
    if B.n * 6 < A.n and A.n > 5000:
        A = A.filter(("lut", a, scatter(B.get(a), size)))
    first, after = linked(B, a, size)
    text = f"""def loop(rows, first, after, O, P, {", ".join(names)}):
 for {i} in rows:
  {j} = first[O[{i}]]
  if {j} is not None:
   {u} = P[{i}]
   while True:
    {v} = P[{j}]
    if u {op} v: {body}
    {j} = after[{j}]
    if {j} is None: break"""
    if text not in LOOPS:
        space = {}
        exec(text, space)
        LOOPS[text] = space["loop"]
    LOOPS[text](A.each(), first, after, T.col(a), T.col("i_product"), *names.values())


def positions(b):
    return list(accumulate(map(len, BytesIO(b.replace(b"\1", b"\n"))), initial=-1))[1 : b.count(1) + 1]


def frequent(q, A, B, a, mine, x, op, size, extra):
    """The commonest pairs, counted in a square of bytes."""
    S = max(INFO[mine][2], INFO[x][2]) + 1
    if S > 1000:
        return
    C = [bytearray(S) for _ in repeat(0, S)]
    try:
        paired(A, B, a, size, op, "C[u][v] += 1", C=C)
    except ValueError:  # a count passed 255
        return
    C = bytearray().join(C)
    found = C.translate(None, b"\0")
    t = 1
    while len(rest := found.translate(None, bytes((t,)))) >= q.limit:
        found = rest
        t += 1
    gs = positions(C.translate(span(t, 255)))
    if extra:
        d = dict(zip(gs, getter(gs)(C)))
        for (u, v), n in extra.items():
            g = u * S + v
            d[g] = C[g] + n
        C = d
        gs = list(d)
    cols = [[g // S for g in gs], [g % S for g in gs]]
    return Vec(q.terms, [*cols, getter(gs)(C)], [(False, 0, S, None)] * 2 + [(False, 0, BIG, None)])


def partners(q, A, B, a, mine, x, op, size, extra):
    """Counts by the partner and a small column of the other side."""
    y = q.groups[1]
    S = INFO[x][2] + 1
    C = [[0] * S for _ in range(INFO[y][2] + 1)]
    paired(A, B, a, size, op, "C[Y[i]][v] += 1", C=C, Y=A.T.col(y))
    for (v, j), n in extra.items():
        C[j][v] += n
    first, second, counts = cols = [[], [], []]
    for j, c in enumerate(C):
        first += compress(R, c)
        second += [j] * (len(first) - len(second))
        counts += filter(None, c)
    return Vec(q.terms, cols, [INFO[x], INFO[y], (False, 0, BIG, None)])


def counted_pairs(q, K, infos, extra):
    S = infos[1][2] + 2
    K += [u * S + v for u, v in extra]
    g = Group(Vec(q.groups, [K, K], infos), q.groups, True, (K, S, (infos[0][2] + 2) * S))
    c = g.acc(COUNT)
    for (u, v), n in extra.items():
        c[u * S + v] += n - 1
    return g


def baskets(q, push):
    """items joined with some items of the same order."""
    ((s, a, b, left),) = q.joins
    names = plain(s)
    first, *rest = conjuncts(q.where)
    op, mine, theirs = first
    need(q.source == s.source == "items" and not s.joins and not left and names[b] == a == "i_order")
    need(op in ("<", "!=") and q.terms == [*q.groups, COUNT] and not q.having)
    x = names[theirs]
    need(not nullable(x) and not nullable(mine) and not nullable(a))
    left_query = MEMO.get(q)
    if left_query is None:
        MEMO[q] = left_query = Q()
        left_query.source = "items"
        for c in rest:
            left_query.where = ("AND", left_query.where, c) if left_query.where else c
    A = pushed(left_query, push[0], push) if push and push[0] != theirs else scan(left_query)
    B = pushed(s, x, push) if push and push[0] == theirs else scan(s)
    size = INFO[a][2] + 1
    extra = {}
    for k in CROWDED:  # their pairs are too many to list, so multiply counts
        m = A.T.mask(("rng", a, k, k))
        ours = Scan(A.T, A.m & m)
        others = tally(Scan(A.T, B.m & m).get(x)).items()
        straight = q.groups == [mine, theirs]
        need(straight or (q.groups[0] == theirs and not nullable(q.groups[1])))
        for (u, y), n in tally(zip(ours.get(mine), ours.get(mine if straight else q.groups[1]))).items():
            for v, c in others:
                if u < v or (u > v and op == "!="):
                    g = (u, v) if straight else (v, y)
                    extra[g] = extra.get(g, 0) + n * c
        A = Scan(A.T, A.m ^ ours.m)
        B = Scan(A.T, B.m ^ B.m & m)
    need(x == mine == "i_product")
    if (
        q.limit
        and q.order
        and A.n * B.n > size * 2500
        and q.groups[0] == mine
        and q.groups[1] == theirs
        and q.order[0] == (2, True)
    ):
        r = frequent(q, A, B, a, mine, x, op, size, extra)
        if r:
            return r
    if (
        q.groups[0] == theirs
        and type(q.groups[1]) is str
        and INFO.get(q.groups[1], (1,))[:2] == (False, 0)
        and INFO[q.groups[1]][2] < 16
        and A.n * B.n > size * 1500
    ):
        return partners(q, A, B, a, mine, x, op, size, extra)
    k1, k2 = q.groups
    infos = [INFO[names.get(k, k)] for k in q.groups]
    S = infos[1][2] + 2
    K = []
    if k1 == mine and k2 == theirs:
        paired(A, B, a, size, op, "K.append(u * S + v)", K=K, S=S)
    else:
        need(k1 == theirs and not nullable(k2))
        paired(A, B, a, size, op, "K.append(v * S + Y[i])", K=K, S=S, Y=A.T.col(k2))
    return counted_pairs(q, K, infos, extra)


def repeats(q, s, push):
    """Orders, and the same customer's orders in the days after."""
    names = plain(s)
    need(names == {"buyer": "o_customer", "day": "o_day"} and s.source == "orders" and not s.joins)
    if q.joins:
        need(q.joins == (("orders", "buyer", "o_customer", False),))
        soon = q.where
    else:
        need(q.where[0] == "NOT" and q.where[1][0] == "EXISTS")
        u = q.where[1][1]
        first, soon = conjuncts(u.where)
        need(u.source == "orders" and first == ("=", "o_customer", "buyer") and not u.aggregated)
    d = soon[3][2]
    need(soon == ("BETWEEN", "o_day", ("+", "day", 1), ("+", "day", d)) and not nullable("o_day"))
    (key,) = q.groups
    need(q.terms == [key, COUNT] and not q.having)
    e = inner(key, names)
    rel = pushed(s, e, push)
    T = rel.T
    who = T.cols["o_customer"]
    when = T.cols["o_day"]
    last = INFO["o_day"][2] + 1
    need(last < 5000)
    if not DAYS:
        DAYS.extend([0] * TABLES["customers"].n)
        TWICE[:] = B = DAYS
        EXTRA.clear()
        bit = [1 << x for x in range(last)]
        for c, x in compress(zip(who, when), T.live) if 0 in T.live else zip(who, when):
            t = B[c]
            B[c] = u = t | bit[x]
            if u == t:
                TWICE[c] |= bit[x]
                EXTRA[c, x] = EXTRA.get((c, x), 0) + 1
    i = rel.info(e)
    c = [0] * (i[2] + 1)
    t = (2 << d) - 2
    W = [t << x for x in range(last)]
    K = T.col(e)
    B = DAYS
    if q.joins:
        D = TWICE
        for p in rel.each():
            u = who[p]
            t = B[u] & W[when[p]]
            if t:
                n = t.bit_count()
                if D[u]:
                    t &= D[u]
                    while t:
                        x = t.bit_length() - 1
                        n += EXTRA[u, x]
                        t ^= 1 << x
                c[K[p]] += n
    else:
        for p in rel.each():
            if not B[who[p]] & W[when[p]]:
                c[K[p]] += 1
    gs = list(compress(R, c))
    r = Vec(q.terms, [gs, getter(gs)(c)], [i, (False, 0, BIG, None)])
    r.info = r.base
    return r


def inner(e, names):
    if type(e) is str:
        return names.get(e, e)
    if type(e) is tuple and e[0] in ("/", "%"):
        return (e[0], inner(e[1], names), e[2])
    return e


def summary(q, s, push):
    """The count and the greatest of each part's members, with the members as the bits of an int."""
    a = s.left
    b = s.right
    plain(a)
    plain(b)
    need(a.terms == b.terms and len(a.terms) == 2)
    if (
        q.terms != [a.names[0], COUNT, ("agg", "MAX", a.names[1])]
        or q.groups != a.names[:1]
        or q.having
        or q.distinct
    ):
        return
    e, x = a.terms
    A = scan(a)
    need(type(A) is Scan and type(scan(b)) is Scan and A.T is b.rel.T)
    i = A.info(e)
    j = A.info(x)
    T = A.T
    need(i[1] >= 0 and j[1] >= 0)
    size = i[2] + 2
    wide = j[2] > 800 or j[2] > 100 > size
    if wide and size * j[2] > 400000:
        return
    A = pushed(a, e, push)
    B = pushed(b, e, push)
    if s.op == "UNION":
        A = Scan(T, A.m | B.m)
    elif s.op == "EXCEPT":
        A = Scan(T, A.m & (B.m ^ T.ones))
    elif A.n > B.n:
        A, B = B, A
    n = A.n if s.op == "UNION" else A.n + B.n
    if (
        A.n < 300
        or spread(i) * spread(j) * T.n < 500 * n
        or (size * j[2] > 60 * A.n if wide else size > A.n * 4 and not push)
    ):
        return
    P = decider(e, x)
    if P or (type(x) is tuple and x[1] == e):
        have = FB(present(A, e, size), L)
        if s.op != "UNION":
            other = FB(present(B, e, size), L) & have
            have = other if s.op == "INTERSECT" else have ^ other
        gs = positions(have.to_bytes(size, L))
        top = Scan(P, None, gs).get(x) if P else [k // x[2] if x[0] == "/" else k % x[2] for k in gs]
        return Vec(q.terms, [gs, [1] * len(gs), top], [i, (False, 0, BIG, None), j])
    if wide:

        def sets(rel):
            S = [bytearray(j[2] + 2) for _ in repeat(0, size)]
            K = T.col(e)
            V = T.col(x)
            for p in rel.each():
                S[K[p]][V[p]] = 1
            return [FB(t[-1:] + t[:-1], L) for t in S]
    else:
        bit = [2 << v for v in range(j[2] + 1)] + [1]
        if i[0] and i[2] < 250:
            size = 256

        def sets(rel):
            S = [0] * size
            if j[0] and j[2] < 250 and len(bit) < 256:
                bit[-1:] = [1] * (257 - len(bit))
            K = T.key(e)[0]
            V = T.key(x)[0]
            for p in rel.each():
                k = K[p]
                S[k] = S[k] | bit[V[p]]
            return S

    S = sets(A)
    gs = list(compress(R, S[:-1]))
    if S[-1]:
        gs.append(-1)
    g = getter(gs)
    S = g(S)
    if s.op != "UNION":
        if len(gs) * 4 < size and B.n > 3000:
            B = within(B, e, gs)
        both = map(and_, S, g(sets(B)))
        S = list(both if s.op == "INTERSECT" else map(sub, S, both))
        gs = list(compress(gs, S))
        S = list(filter(None, S))
    top = [(t.bit_length() >> 3) - 1 for t in S] if wide else [t.bit_length() - 2 for t in S]
    return Vec(q.terms, [gs, list(map(int.bit_count, S)), top], [i, (False, 0, BIG, None), j])


def compound(s, push):
    a = s.left
    b = s.right
    plain(a)
    plain(b)
    need(a.terms == b.terms and len(a.terms) == 2)
    e = a.terms[0]
    A = pushed(a, e, push)
    B = pushed(b, e, push)
    infos = [A.info(x) for x in a.terms]
    need(type(A) is Scan and type(B) is Scan and A.T is B.T)
    T = A.T
    S = infos[1][2] + 2

    def pairs(rel):
        bits = bits_for(rel, a.terms, 4)
        return bits.groups(a.terms) if bits else combine(rel, a.terms)[0]

    if s.op == "UNION":
        K = set(pairs(Scan(T, A.m | B.m)))
    else:
        # Rows that are on both sides settle their pairs at once.
        if s.op == "EXCEPT":
            A = Scan(T, A.m & (B.m ^ T.ones))
            common = None
        else:
            m = A.m & B.m
            common = Scan(T, m)
            A = Scan(T, A.m ^ m)
            B = Scan(T, B.m ^ m)
            if A.n > B.n:
                A, B = B, A
        K = set(pairs(A))
        if common:
            C = set(pairs(common))
            K -= C
        if K:
            if len(K) * 4 < B.n > 2000:
                for x, i in zip(a.terms, infos):
                    if i[2] * 2 > len(K) and not i[0] and stored(x):
                        v = [(g + 1) // S for g in K] if x == e else [(g + 1) % S - 1 for g in K]
                        B = B.filter(("lut", x, scatter(v, i[2] + 1)))
            other = pairs(B)
            if common:
                K = K.intersection(other)
            else:
                K.difference_update(other)
        if common:
            C |= K
            K = C
    if infos[1][0]:
        return Vec(a.names, [[(g + 1) // S for g in K], [(g + 1) % S - 1 for g in K]], infos)
    return Vec(a.names, [[g // S for g in K], [g % S for g in K]], infos)


def build(q, push=None):
    """The rows of a query before ORDER BY. push is (a key, low, high), and keeps only those rows."""
    need(not q.op and not q.window)
    s = q.source
    if type(s) is str:
        if q.joins and type(q.joins[0][0]) is Q:
            return baskets(q, push)
        rel = pushed(q, push and push[0], push)
    elif s.op:
        need(not q.joins and not q.where)
        rel = summary(q, s, push)
        if rel:
            return rel
        rel = compound(s, push)
    elif s.window:
        need(not q.joins)
        rel = pushed(s, s.window[3], push)
        need(type(rel) is Scan and rel.m is not None)
        return (ranked if s.window[1] in ("RANK", "ROW_NUMBER") else windowed)(q, s, rel)
    elif s.groups:
        need(not q.joins and not q.where and not s.order and s.limit is None)
        r = build(s)
        rel = Vec(s.names, [r.get(e) for e in s.terms], [r.info(e) for e in s.terms])
    else:
        return repeats(q, s, push)
    if q.groups:
        need(not q.distinct)
        first = q.terms[q.order[0][0]] if q.order else COUNT
        rel = Group(
            rel,
            q.groups,
            q.having or first == COUNT or (COUNT in q.terms and q.limit > 100),
            uncounted=not [e for e in q.terms if e[:2] == ("agg", "COUNT")],
        )
        if q.having:
            op, e, x = q.having
            need(op == ">" and e == COUNT and type(x) is int)
            rel = rel.take([i for i, c in enumerate(rel.get(e)) if c > x])
    elif q.aggregated:
        rel = Total(rel)
    elif q.distinct:
        rel = Group(rel, q.terms, distinct=True)
    return rel


def extremes(q, x, desc):
    """The groups with the greatest MAX (or least MIN) are those of the most extreme rows, so
    drop other groups.
    """
    rel = scan(q)
    keys = q.groups
    if rel.n < 4000 or rel.n < q.limit * 8 or not all(map(stored, keys)) or type(x) is int:
        return
    many = 1
    for k in keys:
        many *= spread(rel.info(k))
    if many < max(300, q.limit * 5) or (not desc and rel.info(x)[0]):
        return
    bits = bits_for(rel, ())
    if not bits:
        return
    count = q.limit * 3 // 2 + 10
    while count * 4 < rel.n:
        m = bits.top(bits.all, [(x, desc)], count)
        count = m.bit_count()
        if count * 3 > rel.n:
            return
        r = bits.rows(m)
        values = [r.get(k) for k in keys]
        if len(set(zip(*values))) >= q.limit:
            for k, v in zip(keys, values):
                rel = within(rel, k, v)
            q.rel = rel
            return
        count *= 4


def ideal(q, e, desc):
    """The value of e that sorts first, if it is likely to be common, and whether only small
    groups have it.
    """
    s = q.source
    if not q.groups:
        if (
            type(s) is Q
            and s.window
            and q.where
            and q.where[:2] == ("<=", e)
            and not desc
            and s.window[1] in ("RANK", "ROW_NUMBER")
            and dict(zip(s.names, s.terms))[e] == s.window
        ):
            return 1, False
        return
    if type(e) is not tuple or e[0] != "agg":
        return
    least = q.having[2] + 1 if q.having else 1
    if e == COUNT:
        return None if desc else (least, True)
    if type(s) is not str or (q.joins and type(q.joins[0][0]) is Q):
        return
    _, f, x = e
    rel = scan(q)
    i = rel.info(x)
    if desc:
        if f == "DISTINCT" and x in q.groups:
            return 1, False
        if (f == "MAX" or f == "MIN") and i[2] < 100 and i[1] >= 0:
            return i[2], f == "MIN"
        return
    if i[0]:
        if type(rel) is Scan or (rel.m and rel.a.info(x)[0]):
            return 0 if f == "COUNT" or f == "DISTINCT" else null_of(i), True
    elif f == "COUNT":
        return least, True
    elif f == "DISTINCT":
        return 1, x not in q.groups
    elif x == "i_quantity" and 0 not in OWNER[x].plane(x)[0]:
        return 1, f != "MIN"
    elif type(x) is tuple and x[0] == "CASE":
        return 0, f != "MIN"


def fringe(q, e, desc):
    """A group whose aggregate is beyond some value has a row beyond it, so try only the groups
    of the extreme rows.
    """
    rel = scan(q)
    keys = q.groups
    _, f, x = e
    i = rel.info(x)
    if (
        rel.n < 3000
        or type(x) is int
        or (f == "SUM" and i[1] < 0)
        or i[2] < 100
        or not all(map(stored, keys))
    ):
        return
    many = 1
    for k in keys:
        many *= spread(rel.info(k))
    each = rel.n / many
    if f == ("MAX" if desc else "MIN"):
        if many < max(300, q.limit * 5):
            return
        count = q.limit * 3 // 2 + 10
    elif each > 5 or (each > 2.5 and keys[1:]) or ("i_order" in keys and rel.n < 2000):
        return
    else:
        count = (
            int(
                q.limit * 1.5 * 2.72 ** (each if len(keys) == 1 and many > 5000 else min(each * 1.5 + 0.2, 3))
            )
            + 30
        )
    if count * 8 > rel.n:
        return
    bits = bits_for(rel, ())
    if not bits:
        return
    m = bits.top(bits.all, [(x, desc)], count)
    if m.bit_count() * 6 > rel.n:
        return
    r = bits.rows(m)
    v = r.get(x)
    t = min(v) if desc else max(v)
    some = rel
    for k in keys:
        some = within(some, k, r.get(k))
    if some.n * 1.6 > rel.n:
        return
    q.rel = some
    g = build(q)
    if g.n >= q.limit and sum(map(ge if desc else le, g.get(e), repeat(t))) >= q.limit:
        return g
    q.rel = rel


def leading(q):
    """Builds only the rows that can be within the LIMIT, if the first thing sorted by is a key."""
    p, desc = q.order[0]
    s = q.source
    # If enough groups have the best possible values of the first aggregates, the next key decides among them.
    singles = []
    small = False
    for p, desc in q.order:
        e = q.terms[p]
        r = ideal(q, e, desc)
        if not r:
            break
        singles.append((e, r[0]))
        small |= r[1]
    if singles and (r or not (e in q.groups if q.groups else stored(e))):
        singles = []
        p, desc = q.order[0]
    e = x = q.terms[p]
    keys = q.groups or (q.distinct and q.terms)
    if type(s) is str and not keys and not q.aggregated and not (q.joins and type(q.joins[0][0]) is Q):
        rel = scan(q)
        order = []
        p, d = q.order[0]
        first = q.terms[p]
        if (
            type(first) is tuple
            and first[0] == "query"
            and not d
            and rel.m
            and rel.n > q.limit * 8
            and rel.n > 1500
        ):
            bits = bits_for(rel, ())
            rest = [(q.terms[p], d) for p, d in q.order[1:]]
            if bits and all([stored(t) for t, _ in rest]):
                r = bits.rows(bits.top(bits.all, rest, min(q.limit * 6 + 40, rel.n // 3)))
                least = 0 if first[1].terms[0][1] in ("COUNT", "DISTINCT") else null_of(r.info(first))
                if r.get(first).count(least) >= q.limit:
                    return r
        for p, d in q.order:
            t = q.terms[p]
            if type(t) is int or t[0] == "query":
                break
            order.append((t, d))
        bits = order and rel.n > q.limit * 1.5 and bits_for(rel, ())
        return bits.rows(bits.top(bits.all, order, q.limit)) if bits else rel
    if (
        q.groups
        and not singles
        and not q.having
        and type(e) is tuple
        and e[0] == "agg"
        and type(s) is str
        and all([type(j[0]) is str for j in q.joins])
    ):
        if e[1] == ("MAX" if desc else "MIN") and (desc or not scan(q).info(e[2])[0]):
            extremes(q, e[2], desc)
        elif e[1] in ("MIN", "MAX") or (e[1] == "SUM" and not desc):
            r = fringe(q, e, desc)
            if r:
                return r
    if not stored(e) or (keys and e not in keys) or (q.aggregated and not keys):
        return build(q)
    each = 1
    if type(s) is str:
        if q.joins and type(q.joins[0][0]) is Q:
            s = q.joins[0][0]
            names = plain(s)
            rel = scan(s)
            x = inner(e, names)
            keys = [inner(k, names) for k in keys]
        else:
            rel = scan(q)
    elif s.groups:
        return build(q)
    else:
        u = s.left if s.op else s
        names = dict(zip(u.names, u.terms))
        x = inner(e, names)
        if (s.op and x != u.terms[0]) or (s.window and (x != s.window[3] or names.get(e) is not u.terms[0])):
            return build(q)
        if s.window and not keys and not singles:
            each = q.where[2]
        keys = [x]
        rel = scan(u)
        if s.op == "UNION" and scan(s.right).n > rel.n:
            rel = scan(s.right)
    n = rel.n
    i = rel.info(x)
    if n < 1000 or rel.m is None or i[1] < 0 or i[2] > 32767 or not stored(x):
        return build(q)
    size = i[2] + 1
    many = n * (0.3 if desc else 0.7) * (0.3 if q.having else 1)
    if keys:
        for k in keys:
            each *= rel.info(k)[2] + 1
        if small:
            if each * 3 < n:
                return build(q)
            many = min(many / 2, each / 8)
        many = min(many, each / (1.25 if len(keys) == 1 else 2))
    limit = q.limit
    width = int(size * limit / many) + 1
    if desc and size > 500:
        width += 12 + size // 150
    while width < size * 0.6:
        r = build(q, (e, size - width, size - 1) if desc else (e, 0, width - 1))
        n = r.n
        if singles and n:
            if len(singles) == 1:
                n = r.get(singles[0][0]).count(singles[0][1])
            else:
                n = list(zip(*[r.get(a) for a, _ in singles])).count(tuple([v for _, v in singles]))
        if n >= limit:
            return r
        if singles and ((n + 0.5) * size * 0.5 < width * limit or n * 40 < r.n > 100):
            break
        width = int(width * max(2, min(8, 1.5 * limit / (n + 0.1))))
    return build(q)


def best(root, order, limit):
    """Drops most of the rows that are beyond the limit."""
    rel = root
    keep = []
    cur = None
    for e, desc in order:
        n = rel.n
        if n <= limit * 1.4 + 30:
            break
        v = rel.get(e)
        idx = R if n <= len(R) else range(n)
        if n > 600 and n > limit * 2.5:
            step = n // 250
            s = sorted(v[::step], reverse=desc)
            p = limit // step
            p += int(2 * p**0.5) + 2
            while p < len(s):
                t = s[p]
                if t == s[-1]:
                    # Most rows tie, so take those before the tie if there are enough.
                    c = [i for i, x in zip(idx, v) if x > t] if desc else [i for i, x in zip(idx, v) if x < t]
                    p = len(s)
                else:
                    c = (
                        [i for i, x in zip(idx, v) if x >= t]
                        if desc
                        else [i for i, x in zip(idx, v) if x <= t]
                    )
                if len(c) >= limit:
                    idx = c
                    v = getter(c)(v)
                    break
                p = p * 2 + 2
        if len(v) <= limit * 1.2:
            cur = getter(idx)(cur) if cur else idx
            break
        s = sorted(v, reverse=desc)
        t = s[limit - 1]
        if cur:
            idx = getter(idx)(cur) if len(v) < n else cur
        if s[0] != t:
            c = [i for i, x in zip(idx, v) if x > t] if desc else [i for i, x in zip(idx, v) if x < t]
            keep += c
            limit -= len(c)
        elif s[-1] == t and len(v) == n:
            continue
        cur = [i for i, x in zip(idx, v) if x == t]
        if len(cur) <= limit * 1.4 + 30 + len(keep) // 4:
            break
        rel = root.take(cur)
    if cur is None:
        return root
    keep += cur
    keep.sort()
    return root.take(keep)


def select(q):
    limit = q.limit
    need(limit is None or limit > 0)
    rel = leading(q) if q.order and limit else build(q)
    if not rel.n:
        return "[]"
    order = []
    keys = set(q.groups)
    for p, desc in q.order:
        e = q.terms[p]
        order.append((e, desc))
        if e in keys:
            keys.remove(e)
            if not keys:
                break
    infos = [rel.info(e) for e in q.terms]
    if limit and order:
        rel = best(rel, order, limit)
    idx = R[: rel.n] if rel.n <= len(R) else list(range(rel.n))
    if len(order) > 1 and rel.n > 60:  # later keys matter only if the first has ties
        v = rel.get(order[0][0])
        if len(set(v[:40])) == 40 and len(set(v)) == rel.n:
            del order[1:]
    for e, desc in reversed(order):
        idx.sort(key=list(rel.get(e)).__getitem__, reverse=desc)
    idx = idx[:limit]
    g = getter(idx)
    w = len(infos)
    flat = [None] * (w * len(idx))
    form = []
    for p, e in enumerate(q.terms):
        v = g(rel.get(e))
        i = infos[p]
        f = "%d"
        if i[3]:
            words = i[3]
            if i[0] and -1 in v:
                v = getter(v)([f'"{x}"' for x in words] + ["null"])
                f = "%s"
            else:
                v = getter(v)(words)
                f = '"%s"'
        elif i[0]:
            z = null_of(i)
            if z in v:
                v = ["null" if x == z else x for x in v]
                f = "%s"
        flat[p::w] = v
        form.append(f)
    return ("[" + ",".join(["[" + ",".join(form) + "]"] * len(idx)) + "]") % tuple(flat)


def encode(c, x):
    i = INFO[c]
    if x == NULL:
        need(c not in FKS)
        if not i[0]:
            INFO[c] = (True, *i[1:])
        return -1
    if i[3]:
        return CODES[c][x[1]]
    if x > i[2]:
        need(x < 32768 and (c not in FKS or x < FKS[c].n))
        INFO[c] = (i[0], 0, x, None)
        if c != OWNER[c].id:
            for T in TABLES.values():
                T.sliced.clear()
    return x


def matching(T):
    sql.eat("WHERE")
    return restrict(Scan(T, T.alive(T.name)), sql.expr()).rows()


def changed(T, c, rows):
    """Brings the cached columns that depend on c up to date, here and in the tables that refer
    to this one.
    """
    stale = [e for e, deps in T.deps.items() if c in deps]
    for e in stale:  # a column was cached after those it is made of
        if type(e) is str:
            T.store(e, rows, T.fresh(e, Scan(T, None, rows)))
    for e in stale:
        if type(e) is not str:
            T.store(e, rows, T.fresh(e, Scan(T, None, rows)))
    for child, fk, parent in LINKS:
        U = TABLES[child]
        if parent == T.name and any([c in deps for deps in U.deps.values()]):
            r = Scan(U, U.lookup(fk, scatter(rows, T.n))).rows()
            if r:
                changed(U, c, r)


def days(T, rows, adding):
    if DAYS and T.name == "orders":
        who = T.cols["o_customer"]
        when = T.cols["o_day"]
        for r in rows:
            c, x = k = who[r], when[r]
            bit = 1 << x
            if not adding and k in EXTRA:
                EXTRA[k] -= 1
                if not EXTRA[k]:
                    del EXTRA[k]
                    TWICE[c] ^= bit
            elif adding and DAYS[c] & bit:
                EXTRA[k] = EXTRA.get(k, 0) + 1
                TWICE[c] |= bit
            else:
                DAYS[c] ^= bit


def relinked(T, rows, adding):
    """Keeps each parent's list of rows without children right."""
    for child, fk, parent in LINKS:
        P = TABLES[parent]
        if child == T.name and P.lonely is not None:
            keys = set(getter(rows)(T.cols[fk]))
            if adding:
                P.lonely = [k for k in P.lonely if k not in keys]
            else:
                left = Scan(T, T.lookup(fk, scatter(keys, P.n)) & FB(T.live, L)).get(fk)
                P.lonely = list({k for k in keys.difference(left) if P.live[k]}.union(P.lonely))


def write():
    pop = sql.pop
    kind = pop()
    if kind != "UPDATE":
        pop()
    T = TABLES[pop()]
    if kind == "UPDATE":
        pop()
        c = pop()
        pop()
        need(c != T.id and OWNER[c] is T)
        x = sql.expr()
        rows = matching(T)
        x = encode(c, x)
        if not rows:
            return
        days(T, rows, False)
        if c == "i_order" and len(rows) > 20:
            CROWDED.add(x)
        old = T.cols[c]
        before = set(getter(rows)(old))
        T.store(c, rows, [x] * len(rows))
        days(T, rows, True)
        changed(T, c, rows)
        if c not in FKS:
            return
        P = FKS[c]
        if P.lonely is not None:
            left = Scan(T, T.lookup(c, scatter(before, P.n)) & FB(T.live, L)).get(c)
            P.lonely = list({k for k in before.difference(left) if P.live[k]}.union(P.lonely) - {x})
    elif kind == "DELETE":
        rows = matching(T)
        days(T, rows, False)
        for r in rows:
            T.live[r] = 0
        T.lonely = None
        relinked(T, rows, False)
    else:
        need(kind == "INSERT")
        rows = []
        while pop():
            sql.eat("(")
            rows.append([encode(c, x) for c, x in zip(T.names, sql.listed(), strict=True)])
            sql.eat(")")
        n = T.n
        cols = list(zip(*rows))
        rows = list(cols[0])
        need(min(rows) > max([0] + [INFO[fk][2] for fk in FKS if FKS[fk] is T]))
        more = max(rows) + 1 - n
        if more > 0:  # ids come in any order, so the gaps hold dead rows
            T.store(T.id, None, list(range(n, n + more)))
            for e, v in T.cols.items():
                if e != T.id:
                    v += v[:1] * more
                    for b in T.planes.get(e, ()):
                        if b is not None:
                            b += b[:1] * more
                    if e in T.wide:
                        T.wide[e] += T.wide[e][:4] * more
            T.getters.clear()
            if n < T.tail:
                T.sliced.clear()
            T.stale.update(T.sliced)
            for e, (c, _) in T.counts.items():
                c[T.cols[e][0]] += more
            T.live += bytes(more)
            T.resized(n + more)
        for r in rows:
            need(not T.live[r])
            T.live[r] = 1
        for c, v in zip(T.names, cols):
            T.store(c, rows, v)
        s = Scan(T, None, rows)
        for first in (True, False):
            for e in list(T.deps):
                if (type(e) is str) == first:
                    T.store(e, rows, T.fresh(e, s))
        T.lonely = None
        days(T, rows, True)
        relinked(T, rows, True)
    T.masks.clear()
    if T.name != "items":
        for U in TABLES.values():
            if T.name in U.via and kind != "INSERT":
                U.masks.clear()


def highest(b):
    for x in range(127, -1, -1):
        if x in b:
            return x
    return 0


def load(tables):
    need(len(tables) == 4)
    for name in ("items", "orders", "customers", "products"):
        data = tables[name]
        T = TABLES[name] = Table(name)
        T.names = list(data)
        T.id = T.names[0]
        ids = data[T.id]
        n = len(ids)
        if not R:
            R.extend(range(n))
        need(ids == range(n) or ids == R[:n])
        size = max([n] + [INFO[fk][2] + 1 for _, fk, parent in LINKS if parent == name])
        T.live = bytearray(b"\1" * n + bytes(size - n))
        T.resized(size)
        for c, v in data.items():
            OWNER[c] = T
            if c == T.id:
                T.cols[c] = R[:size]
                INFO[c] = (False, 0, size - 1, None)
                continue
            if type(v) is tuple:  # the reader has made it a plane, where 255 is NULL
                b, words = v
                b += b[:1] * (size - n)
                null = 255 in b
                T.cols[c] = memoryview(bytes(b)).cast("b").tolist() if null else list(b)
                T.cols[c].append(0)
                T.cols[c].pop()
                T.planes[c] = (b, b.translate(bytes(255) + b"\xff") if null else None)
                INFO[c] = (null, 0, highest(b), words)
                if words:
                    CODES[c] = dict(zip(words, R))
                continue
            b = None
            if type(v) is bytes:
                b = v + v[:2] * (size - n)
                v = memoryview(b).cast("h")
            else:
                v += v[:1] * (size - n)  # dead rows, so that every foreign key is a position
            if type(next(x for x in v if x is not None)) is str:
                words = set(v)
                null = None in words
                words.discard(None)
                words = sorted(words)
                need("".join(words).isalnum())
                CODES[c] = codes = dict(zip(words, R))
                codes[None] = -1
                T.cols[c] = list(itemgetter(*v)(codes))
                INFO[c] = (null, 0, len(words) - 1, words)
                continue
            null = False
            try:
                b = b or Struct(f"{size}h").pack(*v)
            except PackError:
                null = True
                need(min(set(v) - {None}) >= 0)
                v = [-1 if x is None else x for x in v]
                b = Struct(f"{size}h").pack(*v)
            b = bytearray(b)
            lo = b[::2]
            hi = b[1::2]
            need(null or hi.isascii())
            h = highest(hi)
            if h:
                top = FB(lo, L) & FB(hi.translate(bytes(h) + b"\xff" + bytes(255 - h)), L)
                top = h * 256 + max(top.to_bytes(size, L).translate(None, b"\0"), default=0)
            elif null:
                top = (
                    highest(lo)
                    if lo.translate(None, b"\xff").isascii() and lo.count(255) == hi.count(255)
                    else max(v)
                )
            else:
                top = highest(lo) if lo.isascii() else max(v)
            if h and not null and top < len(R) and size > 10000:
                v = list(itemgetter(*v)(R))  # shared ints are kinder to the cache
            elif type(v) is not list:
                v = v.tolist()
            T.cols[c] = v
            v.append(0)
            v.pop()
            T.planes[c] = (lo, hi if h or null else None)
            INFO[c] = (null, 0, top, None)
    for child, fk, parent in LINKS:
        T = TABLES[child]
        FKS[fk] = P = TABLES[parent]
        need(not INFO[fk][0])
        T.alias[P.id] = fk
        for name in (parent, *P.via):
            T.via[name] = (fk, P)
    NEXT[:] = R[1:]
    NEXT.extend(range(len(R), len(R) + 1000))
    TABLES["items"].alias["c_id"] = "o_customer"


class Settings:
    strict = True
    object_hook = object_pairs_hook = parse_constant = None
    parse_float = float
    parse_int = int


def statement(text):
    MEMO.clear()
    NULLABLE_HINT.clear()
    sql.load(text)
    if text[0] == "S":
        q = sql.query()
        sql.eat("")
        return select(q)
    write()
    return "[]"


def counting(b):
    """range(n), if the text is the numbers from 0."""
    n = int(b[b.rfind(b" ") :]) + 1
    at = low = 0
    w = 1
    cycles = []
    while low < n:
        high = min(n, 10**w)
        cycle = b"".join([bytes((d,)) * 10 ** (w - 1) for d in b"0123456789"])
        cycles.append(cycle * (n // len(cycle) + 1))
        end = at + (high - low) * (w + 2)
        for j in range(w):
            if b[at + w - 1 - j : end : w + 2] != cycles[j][low:high]:
                return
        at = end
        low = high
        w += 1
    if at == len(b) + 2:
        return range(n)


SHORTS = ("i_order", "i_product", "i_cents", "o_customer", "o_day", "o_postage")


def shorts(b):
    """Numbers below 30000, as two bytes each. Backwards and with tabs for commas, their digits line up."""
    b.reverse()
    b.append(44)
    b = b.translate(bytes([9 if c == 44 else c if c == 32 or 48 <= c < 58 else 63 for c in range(256)]))
    if 63 in b:
        return
    b = b.expandtabs(7)
    n = len(b) // 7
    d = [b[j - 7 :: -7] for j in range(6)]
    if d[5] != b" " * n or d[4].translate(None, b" 012"):
        return
    low = FB(b"\x0f" * n, L)
    d = [FB(x, L) & low for x in d[:5]]
    lane = bytearray(2 * n)
    total = 0
    for x in (d[4], d[3] * 10 + d[2], d[1] * 10 + d[0]):
        total *= 100
        if x:
            lane[::2] = x.to_bytes(n, L)
            total += FB(lane, L)
    return total.to_bytes(2 * n, L)


def special(name, b):
    """Reads the columns that need no JSON parser. Gives None if one is not as expected."""
    if name.endswith("_id"):
        return counting(b)
    if name in SHORTS:
        return shorts(b)
    if name == "i_quantity":
        v = b[::3]
        if v.isdigit() and not b[1::3].strip(b","):
            return v.translate(bytes(48) + bytes(range(208))), None
    elif name == "i_discount":
        b = (b" " + b + b",").replace(b" 5,", b"05,").translate(None, b" l")
        tens = b[::3]
        units = b[1::3]
        if not b[2::3].strip(b",") and not (tens + units).translate(None, b"0123456789nu"):
            x = FB(tens.translate(bytes.maketrans(b"0123456789n", bytes([*range(0, 100, 10), 255]))), L) + FB(
                units.translate(bytes.maketrans(b"0123456789u", bytes([*range(10), 0]))), L
            )
            return bytearray(x.to_bytes(len(tens), L)), None
    else:
        for code, word in (
            (4, b'"shipped"'),
            (2, b'"paid"'),
            (1, b'"open"'),
            (3, b'"returned"'),
            (0, b'"cancelled"'),
        ):
            b = b.replace(word, bytes((code,)))
        v = b[::3]
        if not v.translate(None, b"\0\1\2\3\4"):
            return v, ["cancelled", "open", "paid", "returned", "shipped"]


def read(text):
    from _json import make_scanner

    scanner = make_scanner(Settings)
    if type(text) is str:
        text = text.encode()
    if len(text) < 200000 or not text.startswith(b'{"tables": {"'):
        return scanner(text.decode(), 0)[0]
    view = memoryview(text)

    def value(text, p):
        end = text.index(b"]" if text[p] == 91 else b'"', p + 1) + 1
        return scanner(str(view[p:end], "utf-8"), 0)[0], end

    tables = {}
    p = 12
    while True:
        name, p = value(text, p)
        need(text[p : p + 3] == b": {")
        tables[name] = table = {}
        p += 3
        while True:
            name, p = value(text, p)
            need(text[p : p + 3] == b": [")
            v = None
            if name in ("i_id", "o_id", "i_quantity", "i_discount", "o_status", *SHORTS):
                end = text.find(b"]", p)
                v = special(name, bytearray(view[p + 3 : end]))
                end += 1
            if v is None:
                v, end = value(text, p + 2)
            table[name] = v
            p = end + 2
            if text[end] == 125:
                break
        if text[end + 1] == 125:
            break
        p += 1
    need(text.startswith(b'}}, "queries": ', end))
    return {"tables": tables, "queries": scanner(text[end + 15 :].decode(), 0)[0]}


def run(text):
    request = read(text)
    load(request.pop("tables"))
    return "[" + ",".join([statement(q) for q in request["queries"]]) + "]"
