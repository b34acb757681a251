// Tests, which narrow a bitmap, and arithmetic, which makes a column.
// Packing leaves the middle bytes of each 32-bit mask swapped; a second pass puts them right.
template <class F>
static inline void narrowBytes(u64* b, const i16* d, int n, F f) {
  i64 W = words(n);
  Scope scope;
  u32* raw = tmp<u32>(W * 2);
  FOR(w, W)
  EACH(j, 2) raw[w * 2 + j] = _mm256_movemask_epi8(f(LD(d + w * 64 + j * 32), LD(d + w * 64 + j * 32 + 16)));
  V order =
      _mm256_setr_epi64x(0x0705060403010200, 0x0f0d0e0c0b090a08, 0x0705060403010200, 0x0f0d0e0c0b090a08);
  for (i64 w = 0; w < W; w += 4) ST(b + w, LD(b + w) & _mm256_shuffle_epi8(LD(raw + w * 2), order));
}

template <class F>
static inline void narrow(u64* b, const i16* d, int n, F f) {
  narrowBytes(b, d, n, [=](V x, V y) { return _mm256_packs_epi16(f(x), f(y)); });
}

static void keepRange(u64* b, const i16* d, int n, i64 lo, i64 hi) {
  hi = mn(hi, 32767L);
  if (lo > hi) return fill(b, words(n) * 8);
  if (hi == 32767 && lo > N16) {
    V below = S16(lo - 1);
    return narrow(b, d, n, [=](V v) { return _mm256_cmpgt_epi16(v, below); });
  }
  if (lo == hi) {
    V k = S16(lo);
    return narrow(b, d, n, [=](V v) { return _mm256_cmpeq_epi16(v, k); });
  }
  V shift = S16(lo + 32768), width = S16(hi - lo - 32767);
  NEED(hi - lo < 65535);
  narrow(b, d, n, [&](V v) { return _mm256_cmpgt_epi16(width, _mm256_sub_epi16(v, shift)); });
}

// Keeps the rows that are not NULL and whose test is not `neg`. Only sign bits matter.
template <class F>
static inline void keepIf(u64* b, const i16* d, int n, bool neg, F f) {
  V flip = S16(-neg);
  narrow(b, d, n, [&](V v) { return _mm256_andnot_si256(v, f(v) ^ flip); });
}

// The same for a set, given as 0 or 255 for each of 0..hi.
static void keepSet(u64* b, const i16* d, int n, bool neg, u8* set, int hi) {
  if (hi == n - 1 && n >= 128 && isRowNumber(d, n)) {
    u64 flip = -(u64)neg;
    FOR(w, words(n))
    b[w] &= ((u32)_mm256_movemask_epi8(LD(set + w * 64)) | (u64)_mm256_movemask_epi8(LD(set + w * 64 + 32))
                                                               << 32) ^
            flip;
    return;
  }
  V bit = _mm256_set1_epi64x(0x8040201008040201), flip = S16(-neg);
  if (hi < 16) {
    V table = _mm256_broadcastsi128_si256(LDH(set)) ^ flip;
    return narrowBytes(b, d, n,
                       [=](V x, V y) { return _mm256_shuffle_epi8(table, _mm256_packs_epi16(x, y)); });
  }
  if (hi < 128) {
    alignas(16) u8 t[16] = {};
    FOR(i, hi + 1) t[i & 15] |= set[i] & 1 << (i >> 4);
    V table = _mm256_broadcastsi128_si256(LDH(t)) ^ flip;
    return narrowBytes(b, d, n, [=](V x, V y) {
      V v = _mm256_packs_epi16(x, y), m = _mm256_shuffle_epi8(bit, _mm256_srli_epi16(v, 4) & S16(0x707));
      return _mm256_cmpeq_epi8(_mm256_shuffle_epi8(table, v) & m, m);
    });
  }
  {
    i64 first = 0, end = 0, edges = 0;
    u64 carry = 0;  // a set that is one run of values is a range
    for (i64 i = 0; i <= hi + 1 && edges < 3; i += 32) {
      u32 m = _bzhi_u32(_mm256_movemask_epi8(LD(set + i) ^ flip), mn(hi + 1 - i, 32L)),
          change = m ^ (m << 1 | carry);
      carry = m >> 31;
      if (!change) continue;
      if (!edges) first = i + _tzcnt_u32(change);
      end = i + bitsOf(change) - 1;
      edges += POP(change);
    }
    if (edges < 3) return keepRange(b, d, n, first, end - 1);
  }
  if (hi < 640) {
    u32* bitset = tmp<u32>(20);
    FOR(i, hi / 32 + 1) bitset[i] = _mm256_movemask_epi8(LD(set + i * 32) ^ flip);
    // A shuffle gives zero for a negative index, so table i counts from entry 16 i on, and undoes the one
    // before.
    V t[5];
    EACH(i, 5)
    t[i] = _mm256_broadcastsi128_si256(i ? LDH(bitset + i * 4) ^ LDH(bitset + i * 4 - 4) : LDH(bitset));
    return narrowBytes(b, d, n, [=](V x, V y) {
      V at = _mm256_packs_epi16(_mm256_srai_epi16(x, 3), _mm256_srai_epi16(y, 3)), found = {};
      EACH(i, 5) found ^= _mm256_shuffle_epi8(t[i], at), at = _mm256_subs_epi8(at, _mm256_set1_epi8(16));
      V m = _mm256_shuffle_epi8(bit, _mm256_packs_epi16(x & S16(7), y & S16(7)));
      return _mm256_cmpeq_epi8(found & m, m);
    });
  }
  if (neg) VFOR(i, hi + 1) set[i] = ~set[i];
  set[hi + 1] = 0;
  Scope scope;
  int W = words(n), k = countBits(b, W);
  u16* row = tmp<u16>(n + 64);
  auto look = [=](const i16* p, i64 count, u64* o) {
    VFOR(i, count * 64) row[i] = mn<u16>(p[i], hi + 1);
    FOR(i, count * 8)((u8*)o)[i] = mask32(gather8<1>((char*)set - 3, row + i * 8));
  };
  u64 *found = tmp<u64>(W), at = 0;
  if (k * 4 > n * 3) {
    look(d, W, found);
    VFOR(w, W) b[w] &= found[w];
    return;
  }
  // Looks up only the rows that are left, and spreads the answers back.
  i16* left = tmp<i16>(k);
  packWords(left, d, b, W);
  look(left, words(k), found);
  FOR(w, W) {
    u64 m = b[w], *p = found + at / 64;
    b[w] = _pdep_u64(p[0] >> at % 64 | p[1] << 1 << (~at % 64), m);
    at += POP(m);
  }
}

static bool like(const char* s, const char* se, const char* p, const char* pe) {
  for (; p < pe; p++, s++) {
    if (*p == '%') {
      for (; s <= se; s++)
        if (like(s, se, p + 1, pe)) return 1;
      return 0;
    }
    if (s == se || (*p != '_' && *p != *s)) return 0;
  }
  return s == se;
}

static void likeSet(Dict* d, Str p, u8* set) {
  FOR(i, p.n) NEED(p.p[i] < 'A' || p.p[i] > 'Z');
  bool head = p.n && p.p[0] == '%', tail = p.n > head && p.p[p.n - 1] == '%', simple = 1;
  const char* s = p.p + head;
  int n = p.n - head - tail;
  FOR(i, n) simple &= s[i] != '%';
  if (!simple || n > 12) {
    FOR(i, d->n) {
      Str t = d->text(i);
      set[i] = -like(t.p, t.p + t.n, p.p, p.p + p.n);
    }
    return;
  }
  FOR(i, d->n) {
    __m128i v = LDH(d->cell + i);
    int room = d->cell[i].n - 3 - n;
    u32 last = room < 0 ? 0 : 2 << room, m = room < 0 ? 0 : last * 2 - 2;  // m: where a match may start
    if (!head) m &= 2;
    if (!tail) m &= last;
    FOR(j, n) if (s[j] != '_') m &= _mm_movemask_epi8(_mm_cmpeq_epi8(v, _mm_set1_epi8(s[j]))) >> j;
    set[i] = -(m != 0);
  }
}

// A constant in a column's terms. A text that is not in the dictionary is -1.
static i64 constant(Expr* e, Col& c) {
  if (e->op == TEXT) {
    NEED(c.dict);
    if (e->s.n > 12) return -1;
    Cell k = {"\""};
    FOR(i, e->s.n) k.s[i + 1] = e->s.p[i];
    k.s[e->s.n + 1] = '"';
    k.s[e->s.n + 2] = ',';
    k.n = e->s.n + 3;
    u64 a = ld8(k.s), b = ld8(k.s + 8);
    FOR(i, c.dict->n) if (ld8(c.dict->cell[i].s) == a && ld8(c.dict->cell[i].s + 8) == b) return i;
    return -1;
  }
  NEED(!c.dict);
  if (e->op == NUM) return e->v;
  NEED(e->op == SCALAR);
  Scope scope;
  Result r;
  run(e->q, r);
  NEED(!r.col[0].dict);
  return r.n ? valueAt(r.col[0], r.order ? r.order[0] : 0) : N64;
}

// v / k for 0 <= v < 32768 and 1 < k < 32768.
struct Divider {
  V magic;
  __m128i shift;

  Divider(int k) {
    int l = bitsOf(k - 1);
    magic = S16(((1UL << (15 + l)) + k - 1) / k);
    shift = _mm_cvtsi32_si128(l - 1);
  }

  V operator()(V v) const { return _mm256_srl_epi16(_mm256_mulhi_epu16(v, magic), shift); }
};

static Col eval(Expr* e, Frame& f);

static bool costly(Expr* e) {
  return e->op == INQUERY || e->op == LIKE ||
         (e->op >= AND && e->op <= NOT && (costly(e->a) || (e->b && costly(e->b))));
}

// Clears the bits of the rows where e (or NOT e) is not true.
static void filter(Expr* e, bool neg, Frame& f, u64* b) {
  int n = f.n, W = words(n);
  if (e->op == NOT) return filter(e->a, !neg, f, b);
  if (e->op == AND || e->op == OR) {
    if ((e->op == AND) != neg) {
      bool swap = costly(e->a);
      filter(swap ? e->b : e->a, neg, f, b);
      return filter(swap ? e->a : e->b, neg, f, b);
    }
    u64* c = tmp<u64>(W);
    copyWords(c, b, W);
    filter(e->a, neg, f, b);
    FOR(w, W) c[w] &= ~b[w];
    filter(e->b, neg, f, c);
    FOR(w, W) b[w] |= c[w];
    return;
  }
  NEED(e->op >= EQ && e->op <= INQUERY);
  if (Expr* x = e->a; e->op == EQ && x->op == MOD && x->a->op == COLUMN && x->b->op == NUM &&
                      e->b->op == NUM && x->b->v > 1 && x->b->v < 32000 && e->b->v < 32000)
    if (Col c = f.get(x->a); c.d && c.lo >= 0 && !c.dict) {
      Divider div(x->b->v);
      V k = S16(x->b->v), rest = S16(e->b->v);
      return keepIf(b, c.d, n, neg, [=](V v) {
        return _mm256_cmpeq_epi16(_mm256_sub_epi16(v, rest), _mm256_mullo_epi16(div(v), k));
      });
    }
  Col c = eval(e->a, f);
  i16* d = c.d;
  NEED(d && c.lo >= 0);
  if (e->op == ISNULL) {
    V flip = S16(-neg);
    return narrow(b, d, n, [&](V v) { return v ^ flip; });
  }
  if (e->op == LIKE) {
    NEED(c.dict && e->b->op == TEXT);
    Scope scope;
    u8* set = tmp<u8>(c.hi + 1);
    likeSet(c.dict, e->b->s, set);
    return keepSet(b, d, n, neg, set, c.hi);
  }
  if (e->op == INQUERY) {
    if (!countBits(b, W)) return;
    Scope scope;
    Result r;
    run(e->q, r);
    Col& x = r.col[0];
    NEED(x.d && x.lo >= 0 && !x.dict && !c.dict && !e->q->orders);
    if (!r.n) {
      if (!neg) fill(b, W * 8);
      return;
    }
    int hi = mx(c.hi, x.hi);
    u16* p = (u16*)x.d;
    u8* set;
    if (x.nullable) {
      set = zeros<u8>(hi + 2);
      BFOR(i, r.n, k, mn<int>(p[i], hi + 1), set[k] = 255);
    } else
      set = marks(p, r.n, x.hi + 1, 0, hi + 2);
    if (neg && set[hi + 1]) return fill(b, W * 8);
    return keepSet(b, d, n, neg, set, c.hi);
  }
  if (e->op == INLIST) {
    Scope scope;
    u8* set = zeros<u8>(c.hi + 1);
    V k[6];
    int count = 0;
    FOR(i, 6) k[i] = S16(-1);
    for (Expr* x = e->b; x; x = x->next) {
      NEED(x->op <= TEXT);
      i64 v = constant(x, c);
      if (v < 0 || v > c.hi || set[v]) continue;
      set[v] = 255;
      k[count++ % 6] = S16(v);
    }
    if (c.hi < 640 || count > 6) return keepSet(b, d, n, neg, set, c.hi);
    return keepIf(b, d, n, neg, [&](V v) {
      V m = {};
      _Pragma("GCC unroll 6") FOR(i, 6) m |= _mm256_cmpeq_epi16(v, k[i]);
      return m;
    });
  }
  NEED(!c.dict || e->op <= NE);
  i64 v = constant(e->b, c), lo = v, hi = v;
  if (e->op == BETWEEN) {
    hi = constant(e->c, c);
    NEED(lo != N64 && hi != N64);
  } else if (v == N64)
    return fill(b, W * 8);
  else if (e->op == NE)
    neg = !neg;
  else if (e->op == LT || e->op == LE)
    lo = 0, hi = v - (e->op == LT);
  else if (e->op != EQ)
    lo = v + (e->op == GT), hi = 32700;
  lo = mx(lo, 0L);
  hi = mn(hi, 32700L);
  if (!neg && lo <= c.lo && hi >= c.hi && !c.nullable) return;
  if (!neg) return keepRange(b, d, n, lo, hi >= c.hi && lo <= hi ? 32767 : hi);
  if (lo > hi) return keepRange(b, d, n, 0, 32700);
  V shift = S16(lo + 32768), width = S16(hi - lo - 32768);
  narrow(b, d, n,
         [&](V v) { return _mm256_andnot_si256(v, _mm256_cmpgt_epi16(_mm256_sub_epi16(v, shift), width)); });
}

// Readers of eight values as 32-bit lanes; `reading` picks the one that suits a column.
struct Read16 {
  i16* d;

  V operator()(i64 i) const { return _mm256_cvtepi16_epi32(LDH(d + i)); }

  static V null() { return S32(N16); }
};

struct Read32 {
  i32* d;

  V operator()(i64 i) const { return LD(d + i); }

  static V null() { return S32(N32); }
};

struct ReadConst {
  V v;

  V operator()(i64) const { return v; }

  static V null() { return S32(N32); }
};

template <class F>
static inline void reading(const Col& c, F f) {
  if (c.d)
    f(Read16{c.d});
  else if (c.d32)
    f(Read32{c.d32});
  else {
    NEED(!c.d64);
    f(ReadConst{S32(c.lo)});
  }
}

#define ISNULL32(read, x) _mm256_cmpeq_epi32(x, read.null())
#define EACH8(i, n) for (i64 i = 0, i##_end = (n); i < i##_end; i += 8)

static Col operand(Expr* e, Frame& f) {
  if (e->op == NUM) return {0, 0, 0, e->v, e->v};
  Col c = eval(e, f);
  NEED(!c.dict);
  return c;
}

template <class F>
static inline void combine(Col& r, Col& a, Col& b, int n, F op) {
  i32* o = r.d32;
  bool nullable = r.nullable;
  reading(a, [=](auto ra) {
    reading(b, [=](auto rb) {
      if (!nullable)
        EACH8(i, n) ST(o + i, op(ra(i), rb(i)));
      else
        EACH8(i, n) {
          V x = ra(i), y = rb(i);
          ST(o + i, _mm256_blendv_epi8(op(x, y), S32(N32), ISNULL32(ra, x) | ISNULL32(rb, y)));
        }
    });
  });
}

static Col compute(Expr* e, Frame& f);

// Long formulas over a fact table's own columns are computed once, for all its rows.
struct Formula {
  Expr* e;
  Table* fact;
  Col col;
};

static Formula formulas[4];
static int formulaCount;
static bool inFormula;

static int formulaSize(Expr* e, Frame& f) {
  if (e->op == NUM) return 0;
  if (e->op == COLUMN) return f.bind(e) < f.src->fact->cols ? 0 : -99;
  return e->op == COALESCE || (e->op >= ADD && e->op <= MOD) ? 1 + formulaSize(e->a, f) + formulaSize(e->b, f)
                                                             : -99;
}

static Expr* keepExpr(Expr* e) {
  if (!e) return 0;
  Expr* c = keep<Expr>(1);
  *c = *e;
  c->a = keepExpr(e->a);
  c->b = keepExpr(e->b);
  return c;
}

static Col eval(Expr* e, Frame& f) {
  if (e->op == COLUMN) return f.get(e);
  Table* t = f.src->fact;
  if (inFormula || !t || formulaSize(e, f) < 5) return compute(e, f);
  Formula* x = formulas;
  while (x < formulas + formulaCount && !(x->fact == t && same(x->e, e))) x++;
  if (x == formulas + 4) return compute(e, f);
  if (!x->e) {
    Scope scope;
    Source* s = tmp<Source>(1);
    s->n = t->n + PAD;
    s->cols = 0;
    s->fact = t;
    FOR(k, t->cols) {
      Col c = t->col[k];
      c.nullable = 1;
      s->add(t->names[k], c);
    }
    Frame all(s);
    inFormula = 1;
    Col c = compute(e, all);
    inFormula = 0;
    i32* d = keep<i32>(s->n + 64);
    if (c.d)
      FOR(i, s->n) d[i] = c.d[i] == N16 ? N32 : c.d[i];
    else
      memcpy(d, c.d32, s->n * 4);
    i32 least = 0;
    FOR(i, t->n) least = mn(least, d[i]);
    *x = {keepExpr(e), t, {0, d, 0, c.lo, c.hi, least == N32}};
    formulaCount++;
  }
  Col c = x->col;
  c.d32 = f.pack(c.d32);
  c.nullable |= f.src->n > t->n;
  return c;
}

static Col compute(Expr* e, Frame& f) {
  int n = f.n;
  Col r = {};
  if (e->op == NUM) {
    fill(r.d32 = tmp<i32>(n), n * 4, r.lo = r.hi = e->v);
    return r;
  }
  bool isCase = e->op == CASE;
  NEED(isCase || e->op == COALESCE || (e->op >= ADD && e->op <= MOD));
  Expr* ea = isCase ? e->b : e->a;
  Col a = operand(ea, f), b = operand(isCase ? e->c : e->b, f);
  NEED(!a.d64 && !b.d64);
  r.nullable = a.nullable | b.nullable;
  bool fixed = !b.d && !b.d32;
  if (isCase || e->op == COALESCE) {
    r.lo = mn(a.lo, b.lo);
    r.hi = mx(a.hi, b.hi);
    u64* m = 0;
    if (isCase) {
      setAll(m = tmp<u64>(words(n)), n);
      filter(e->a, 0, f, m);
    } else
      r.nullable = a.nullable & b.nullable;
    if (a.d && fixed && b.lo < 32000) {
      i16 *o = r.d = tmp<i16>(n), *d = a.d, k = b.lo;
      V bit = _mm256_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, -32768);
      if (isCase)
        for (i64 i = 0; i < n; i += 16)
          ST(o + i,
             _mm256_blendv_epi8(LD(d + i), S16(k), _mm256_cmpeq_epi16(S16(((u16*)m)[i / 16]) & bit, V{})));
      else
        VFOR(i, n) o[i] = d[i] == N16 ? k : d[i];
      return r;
    }
    r.d32 = tmp<i32>(n);
    auto get = [](Col& c, int i) { return c.d || c.d32 ? valueAt(c, i) : c.lo; };
    FOR(i, n) {
      i64 v = get(a, i);
      if (isCase ? !(m[i / 64] >> i % 64 & 1) : v == N64) v = get(b, i);
      r.d32[i] = v == N64 ? N32 : v;
    }
    return r;
  }
  if (e->op == ADD)
    r.lo = a.lo + b.lo, r.hi = a.hi + b.hi;
  else if (e->op == SUB)
    r.lo = a.lo - b.hi, r.hi = a.hi - b.lo;
  else if (e->op == MUL) {
    i64 p = a.lo * b.lo, q = a.lo * b.hi, s = a.hi * b.lo, t = a.hi * b.hi;
    r.lo = mn(mn(p, q), mn(s, t));
    r.hi = mx(mx(p, q), mx(s, t));
  } else {
    NEED(fixed && b.lo > 0);
    int k = b.lo;
    if (e->op == DIV)
      r.lo = a.lo / k, r.hi = a.hi / k;
    else
      r.lo = a.lo < 0 ? 1 - k : 0, r.hi = k - 1;
    if (a.d && a.lo >= 0 && k > 1 && k < 32000) {
      i16 *o = r.d = tmp<i16>(n), *d = a.d;
      Divider div(k);
      bool mod = e->op == MOD;
      for (i64 i = 0; i < n; i += 16) {
        V v = LD(d + i), x = div(v);
        if (mod) x = _mm256_sub_epi16(v, _mm256_mullo_epi16(x, S16(k)));
        ST(o + i, _mm256_blendv_epi8(x, v, _mm256_srai_epi16(v, 15)));
      }
      return r;
    }
  }
  NEED(r.lo > -1000000000 && r.hi < 1000000000);
  if (e->op <= MUL && !a.d32 && !b.d32 && b.d && mx(mx(r.hi, -r.lo), a.hi) < 32000) {
    i16 *o = r.d = tmp<i16>(n), *x = a.d, *y = b.d;
    Op op = e->op;
    V k = S16(a.lo), null = S16(N16);
    for (i64 i = 0; i < n; i += 16) {
      V p = x ? LD(x + i) : k, q = LD(y + i),
        v = op == ADD   ? _mm256_add_epi16(p, q)
            : op == SUB ? _mm256_sub_epi16(p, q)
                        : _mm256_mullo_epi16(p, q);
      ST(o + i, _mm256_blendv_epi8(v, null, _mm256_cmpeq_epi16(_mm256_min_epi16(p, q), null)));
    }
    return r;
  }
  r.d32 = a.d32 && ea->op != COLUMN && (char*)a.d32 < heapStart ? a.d32 : tmp<i32>(n);
  if (e->op == ADD)
    combine(r, a, b, n, [](V x, V y) { return _mm256_add_epi32(x, y); });
  else if (e->op == SUB)
    combine(r, a, b, n, [](V x, V y) { return _mm256_sub_epi32(x, y); });
  else if (e->op == MUL)
    combine(r, a, b, n, [](V x, V y) { return _mm256_mullo_epi32(x, y); });
  else {
    __m256d inverse = _mm256_set1_pd((1 + 0x1p-40) / b.lo);
    bool mod = e->op == MOD;
    combine(r, a, b, n, [=](V x, V y) {
      auto half = [&](__m128i h) { return _mm256_cvttpd_epi32(_mm256_cvtepi32_pd(h) * inverse); };
      V q = _mm256_set_m128i(half(_mm256_extracti128_si256(x, 1)), half(_mm256_castsi256_si128(x)));
      return mod ? _mm256_sub_epi32(x, _mm256_mullo_epi32(q, y)) : q;
    });
  }
  return r;
}
