// Grouping and aggregates.
template <class T>
constexpr T nullOf = T(1UL << (sizeof(T) * 8 - 1));

template <class F>
static inline void typed(const Col& c, F f) {
  if (c.d)
    f(c.d);
  else if (c.d32)
    f(c.d32);
  else
    f(c.d64);
}

template <class T>
static inline void measure(Col& c, T* d, int n) {
  T hi = nullOf<T>, below = ~nullOf<T>, least = 0;
  FOR(i, n)
  hi = mx(hi, d[i]),
  below = mn(below, T(d[i] - 1)), least = mn(least, d[i]);  // NULL - 1 wraps to the largest value
  c.nullable = least == nullOf<T>;
  if (hi == nullOf<T>)
    c.lo = c.hi = 0;
  else
    c.lo = below + 1, c.hi = hi;
}

// Tightens lo, hi and nullable to the values that are there.
static void measure(Col& c, int n) {
  typed(c, [&](auto* d) { measure(c, d, n); });
}

// Gives each row the number of one row that has the same key. Rows that collide go round again.
static void representatives(u32* key, int n, u64 domain, u16* rep) {
  Scope scope;
  if (domain <= mn(262144, n * 16 + 32768)) {
    u16* t = tmp<u16>(domain);
    BFOR(i, n, k, key[i], t[k] = i);
    UFOR(i, n) rep[i] = t[key[i]];
    return;
  }
  int bits = mn(16, bitsOf(n) + 2);
  u16 *t = tmp<u16>(1 << bits), *rest = tmp<u16>(n), *h = rep;
  u32 mul = 0x9E3779B1;
  VFOR(i, n) h[i] = key[i] * mul >> (32 - bits);
  BFOR(i, n, k, h[i], t[k] = i);
  gather(rep, t, h, n);
  fill(rep + n, 16);
  i64 m = positions(n, rest, [=](int i) {
    return mask32(_mm256_cmpeq_epi32(LD(key + i), gather8<4>((char*)key, rep + i))) ^ 255;
  });
  while (m) {
    mul = mul * 0x2C1B3C6D + 0x297A2D38;
    int s = 32 - mn(bits, bitsOf(m) + 3);
    i64 k = 0;
    BFOR(j, m, x, key[rest[j]] * mul >> s, t[x] = rest[j]);
    batched(
        m,
        [=](i64 j) {
          u64 i = rest[j], r = t[key[i] * mul >> s];
          return i | r << 16 | u64(key[r] != key[i]) << 32;
        },
        [&](i64, u64 x) {
          rep[(u16)x] = x >> 16;
          rest[k] = x;
          k += x >> 32;
        });
    m = k;
  }
}

// Each row has a slot. With few groups, each has 8 slots in turn, so that updates don't wait for one another.
struct Groups {
  int n, slots, spread, count;
  u16 *slot, *live;
  i32* sizes;
  Col witness;
  u8* seen;
};  // witness: NULL in just the empty slots

template <class T, class F>
static inline void foldSlots(Groups& g, T* a, F f) {
  if (g.spread) FOR(i, g.slots) {
      T x = a[i * 8];
      for (int j = 1; j < 8; j++) x = f(x, a[i * 8 + j]);
      a[i] = x;
    }
}

template <class T>
static inline void addSlots(Groups& g, T* a) {
  foldSlots(g, a, [](T x, T y) { return x + y; });
}

static void countSizes(Groups& g) {
  if (g.sizes) return;
  i32* a = g.sizes = zeros<i32>(g.slots << g.spread);
  u16* s = g.slot;
  i64 n = g.n;
  if (g.spread && g.slots <= 16) {
    Scope scope;
    u8* b = tmp<u8>(n);
    fill(s + n, 64, -1);  // compare 32 rows at a time with each slot
    for (i64 i = 0; i < n; i += 32)
      ST(b + i, _mm256_packs_epi16(_mm256_srai_epi16(LD(s + i), 3), _mm256_srai_epi16(LD(s + i + 16), 3)));
    for (i64 from = 0; from < n; from += 8160)
      for (int k = 0; k < g.slots; k += 5) {
        V c[5] = {};
        for (i64 i = from, end = mn(n, from + 8160); i < end; i += 32) {
          V v = LD(b + i);
          _Pragma("GCC unroll 5") FOR(j, 5) c[j] =
              _mm256_sub_epi8(c[j], _mm256_cmpeq_epi8(v, _mm256_set1_epi8(k + j)));
        }
        _Pragma("GCC unroll 5") FOR(j, 5) {
          V t = _mm256_sad_epu8(c[j], V{});
          a[k + j] += t[0] + t[1] + t[2] + t[3];
        }
      }
    return;
  }
  BFOR(i, n, k, s[i], a[k]++);
  addSlots(g, a);
}

// Sets seen[v >> shift] to 255 for each value v. All of them are below `size` once shifted.
template <int WORDS>
static inline void markFew(u8* seen, u16* s, i64 n, int shift) {
  V any[WORDS] = {};
  i64 i = 0;
  for (; i + 8 <= n; i += 8) {
    V v = _mm256_srlv_epi32(_mm256_cvtepu16_epi32(LDH(s + i)), S32(shift));
    UFOR(j, WORDS) any[j] |= _mm256_sllv_epi32(S32(1), v ^ S32(j * 32));
  }
  FOR(j, WORDS) {
    u32 m = 0;
    FOR(k, 8) m |= ((__v8si)any[j])[k];
    ST(seen + j * 32, _mm256_cmpeq_epi8(_mm256_shuffle_epi8(S32(~m), _mm256_setr_epi64x(0, 0x0101010101010101,
                                                                                        0x0202020202020202,
                                                                                        0x0303030303030303)) &
                                            _mm256_set1_epi64x(0x8040201008040201),
                                        V{}));
  }
  for (; i < n; i++) seen[s[i] >> shift] = 255;
}

static u8* marks(u16* s, i64 n, int size, int shift, int room) {
  u8* seen = zeros<u8>(mx(size, room));
  if (size <= 32)
    markFew<1>(seen, s, n, shift);
  else if (size <= 64)
    markFew<2>(seen, s, n, shift);
  else if (size <= 96)
    markFew<3>(seen, s, n, shift);
  else if (shift)
    BFOR(i, n, k, s[i] >> shift, seen[k] = 255);
  else
    for (i64 from = 0, step = size * 8; from < n; from += step) {
      u16* t = s + from;
      i64 m = mn(step, n - from);
      BFOR(i, m, k, t[i], seen[k] = 255);
      if (from + m < n) {
        int j = 0;
        u32 empty;
        while (!(empty = ~_mm256_movemask_epi8(LD(seen + j)))) j += 32;
        if (j + _tzcnt_u32(empty) >= size) break;
      }
    }
  return seen;
}

static u8* usedSlots(Groups& g) { return g.seen ? g.seen : g.seen = marks(g.slot, g.n, g.slots, g.spread); }

static inline i16 nullCode(Col& c) { return c.lo - c.nullable; }

// Counts the marks in each row of a table, but for the first, which stands for NULL.
static void countMarks(i32* a, u8* p, int rows, u32 width) {
  FOR(k, rows) {
    int x = -(*p & 1);
    u32 j = 0;
    for (; j + 32 < width; j += 32) x += POP((u32)_mm256_movemask_epi8(LD(p + j)));
    a[k] = x + POP(_bzhi_u32(_mm256_movemask_epi8(LD(p + j)), width - j));
    p += width;
  }
}

static Col countDistinct(Col c, Groups& g) {
  Col r = {};
  int n = g.n;
  NEED(c.d);
  i32* a = r.d32 = zeros<i32>(g.slots);
  Scope scope;
  u16* s = g.slot;
  i16 *d = c.d, base = c.lo - 1;
  int spread = g.spread;
  u32 width = (c.hi - base + 8) & ~7, *key = tmp<u32>(n);
  u64 domain = (u64)width * g.slots;
  if (domain <= 65536 && (domain <= n * 16u + 1024 || !s)) {
    u16 *k16 = (u16*)key, w = width;
    if (s)
      for (i64 i = 0; i < n; i += 16)
        ST(k16 + i, _mm256_add_epi16(_mm256_mullo_epi16(_mm256_srli_epi16(LD(s + i), spread), S16(w)),
                                     _mm256_sub_epi16(_mm256_max_epi16(LD(d + i), S16(base)), S16(base))));
    else
      VFOR(i, n) k16[i] = mx(d[i], base) - base;
    countMarks(a, marks(k16, n, domain), g.slots, width);
    return r;
  }
  if (s)
    VFOR(i, n) key[i] = (s[i] >> spread) * width + u16(mx(d[i], base) - base);
  else
    VFOR(i, n) key[i] = u16(mx(d[i], base) - base);
  if (domain <= n * 16u + 1024 || !s) {
    u8* seen = zeros<u8>(domain);
    BFOR(i, n, k, key[i], seen[k] = 255);
    countMarks(a, seen, g.slots, width);
  } else if (domain <= n * 128u + 8192) {
    u32* seen = zeros<u32>(domain / 32 + 1);
    if (c.nullable) FOR(k, g.slots) seen[k * width / 32] |= 1u << k * width % 32;
    BFOR(i, n, k, key[i], u32 w = seen[k / 32]; seen[k / 32] = w | 1u << k % 32; key[i] = ~w >> k % 32 & 1);
    BFOR(i, n, k, s[i] >> spread, a[k] += key[i]);
  } else {
    u16* rep = tmp<u16>(n);
    representatives(key, n, domain, rep);
    VFOR(i, n) rep[i] = (rep[i] == (u16)i) & (d[i] != N16);
    BFOR(i, n, k, s[i] >> spread, a[k] += rep[i]);
  }
  return r;
}

// A sum's slot holds its count in the top 16 bits and its total below.
const i64 ONE = 1L << 48;

template <class T>
static void sumInto(Col& r, Col& c, T* d, Groups& g) {
  int n = g.n, G = g.slots;
  u16* s = g.slot;
  if constexpr (sizeof(T) == 2) {  // these totals fit in 32 bits
    if (!c.nullable && g.sizes) {
      i32* a = r.d32 = zeros<i32>(G << g.spread);
      BFOR(i, n, k, s[i], a[k] += d[i]);
      return addSlots(g, a);
    }
    if (c.lo >= 0) {
      i32 *o = r.d32 = tmp<i32>(G), *z = g.sizes = tmp<i32>(G);
      Scope scope;
      u64* a = zeros<u64>(G << g.spread);  // bits 32..47 count the NULLs
      if (c.nullable)
        BFOR(i, n, k, s[i], a[k] += _pdep_u64((u16)d[i], 0x100007fff) + ONE);
      else
        BFOR(i, n, k, s[i], a[k] += d[i] + ONE);
      addSlots(g, a);
      u32* half = (u32*)a;
      VFOR(i, G) {
        u32 total = half[i * 2], counts = half[i * 2 + 1];
        z[i] = counts >> 16;
        o[i] = counts >> 16 == (counts & 65535) ? N32 : total;
      }
      return;
    }
  }
  i64* a = zeros<i64>(G << g.spread);
  if (c.nullable)
    BFOR(i, n, k, s[i], a[k] += (d[i] + ONE) & -i64(d[i] != nullOf<T>));
  else
    BFOR(i, n, k, s[i], a[k] += d[i] + ONE);
  addSlots(g, a);
  if (!c.nullable && !g.sizes) {
    i32* z = g.sizes = tmp<i32>(G);
    VFOR(i, G) z[i] = u64(a[i] + ONE / 2) >> 48;
  }
  u64 big = 0;
  FOR(i, G) big |= a[i] + (1L << 30);
  if (big & (ONE - 1) & -(1L << 31)) {
    FOR(i, G) a[i] = a[i] ? a[i] << 16 >> 16 : N64;
    r.d64 = a;
  } else {
    i32* o = r.d32 = (i32*)a;
    for (i64 i = 0; i < G; i += 8) {
      __m256 x = (__m256)LD(a + i), y = (__m256)LD(a + i + 4);
      V lo = (V)_mm256_shuffle_ps(x, y, 0x88), hi = (V)_mm256_shuffle_ps(x, y, 0xdd);
      ST(o + i, _mm256_permute4x64_epi64(lo | (_mm256_cmpeq_epi32(hi, V{}) & S32(N32)), 0xd8));
    }
  }
}

// MIN is the MAX of the negated values; NULL is its own negation and loses to everything.
template <class T>
static T* extreme(T* d, Groups& g, bool least, i64 best) {
  int n = g.n;
  u16* s = g.slot;
  i64 size = g.slots << g.spread;
  T* a = tmp<T>(size);
  VFOR(i, size) a[i] = nullOf<T>;
  // In rounds of growing size. Once every group has a value, only rows that beat the worst of them matter.
  int from = 0;
  T floor = nullOf<T>;
  u16* list = tmp<u16>(n);
  for (int step = sizeof(T) < 8 && g.slots * 24 < n ? g.slots * 8 + 256 & ~15 : n; from < n;
       from += step, step *= 2) {
    int m = mn(step, n - from), count = m;
    u16* t = s + from;
    T* v = d + from;
    if (floor != nullOf<T>) {
      if constexpr (sizeof(T) == 2) {
        __m128i sign = _mm_set1_epi16(least ? -1 : 1), bar = _mm_set1_epi16(floor);
        count = positions(m, list, [=](int i) {
          return _mm_movemask_epi8(
              _mm_packs_epi16(_mm_cmpgt_epi16(_mm_sign_epi16(LDH(v + i), sign), bar), __m128i{}));
        });
      } else {
        V sign = S32(least ? -1 : 1), bar = S32(floor);
        count = positions(m, list, [=](int i) {
          return mask32(_mm256_cmpgt_epi32(_mm256_sign_epi32(LD(v + i), sign), bar));
        });
      }
    }
    if (count * 2 < m) {
      T sign = least ? -1 : 1;
      UFOR(j, count) {
        u64 i = list[j];
        T& x = a[t[i]];
        x = mx<T>(x, v[i] * sign);
      }
    } else {
      if (least)
        BFOR(i, m, k, t[i], a[k] = mx<T>(a[k], -v[i]));
      else
        BFOR(i, m, k, t[i], a[k] = mx(a[k], v[i]));
    }
    if (from + m >= n) break;
    floor = ~nullOf<T>;
    FOR(k, g.slots) {
      T x = a[k << g.spread];
      if (g.spread) FOR(j, 8) x = mx(x, a[k * 8 + j]);
      if (x != nullOf<T> || (g.sizes ? g.sizes[k] : !g.spread || usedSlots(g)[k])) floor = mn(floor, x);
      if (floor == nullOf<T>) break;
    }
    if (floor == best) break;
  }
  foldSlots(g, a, [](T x, T y) { return mx(x, y); });
  if (least) VFOR(i, g.slots) a[i] = -a[i];
  return a;
}

static void put(Col& c, i16* d) { c.d = d; }

static void put(Col& c, i32* d) { c.d32 = d; }

static void put(Col& c, i64* d) { c.d64 = d; }

static bool countsAll(Expr* e, Frame& f) {
  return e->op == COUNTALL || (e->op == COUNT && e->a->op == COLUMN && !f.info(e->a).nullable);
}

// One value for each slot.
static Col aggregate(Expr* e, Frame& f, Groups& g) {
  Col r = {};
  int n = g.n;
  if (countsAll(e, f)) {
    countSizes(g);
    r.d32 = g.sizes;
    return r;
  }
  Col c = eval(e->a, f);
  TICK(4)
  if (e->op == COUNTD) {
    r = countDistinct(c, g);
    TICK(6) return r;
  }
  if (e->op == COUNT) {
    i32* a = r.d32 = zeros<i32>(g.slots << g.spread);
    u16* s = g.slot;
    typed(c, [=]<class T>(T* d) { BFOR(i, n, k, s[i], a[k] += 0x10000 + (d[i] != nullOf<T>)); });
    addSlots(g, a);  // the top half is the size
    i32* z = g.sizes = tmp<i32>(g.slots);
    VFOR(i, g.slots) z[i] = (u32)a[i] >> 16, a[i] &= 65535;
  } else if (e->op == SUM) {
    NEED(!c.dict);
    if (c.d64) {
      i64 total = 0;
      FOR(i, n) if (c.d64[i] != N64) total += mx(c.d64[i], -c.d64[i]);
      NEED(total < ONE / 4);
    }
    typed(c, [&](auto* d) { sumInto(r, c, d, g); });
  } else {
    r.dict = c.dict;
    typed(c, [&](auto* d) {
      put(r, extreme(d, g, e->op == MIN, c.d64 ? 0x7fffffffffffffff : e->op == MIN ? -c.lo : c.hi));
    });
    if (!c.nullable && !c.d64) g.witness = r;
  }
  TICK(7) return r;
}

// An expression of aggregates over all the rows.
static i64 total(Expr* e, Frame& f, Dict*& dict) {
  int n = f.n;
  if (e->op == NUM) return e->v;
  if (e->op >= ADD && e->op <= MOD) {
    i64 a = total(e->a, f, dict), b = total(e->b, f, dict), p;
    NEED(!dict);
    if (a == N64 || b == N64) return N64;
    if (e->op == MUL) {
      NEED(!__builtin_mul_overflow(a, b, &p));
      return p;
    }
    return e->op == ADD ? a + b : e->op == SUB ? a - b : !b ? N64 : e->op == DIV ? a / b : a % b;
  }
  NEED(e->op >= COUNTALL);
  if (countsAll(e, f)) return n;
  Col c = eval(e->a, f);
  if (e->op == COUNTD) {
    Groups g = {n, 1};
    return countDistinct(c, g).d32[0];
  }
  if (e->op >= MIN) {
    dict = c.dict;
    measure(c, n);
    bool any = n && !c.nullable;
    for (int i = 0; i < n && !any; i++) any = valueAt(c, i) != N64;
    return !any ? N64 : e->op == MIN ? c.lo : c.hi;
  }
  i64 s = 0;
  int k = 0;
  if (c.d) {
    i16* d = c.d;
    i32 t = 0;
    FOR(i, n) k += d[i] == N16, t += d[i];
    s = i32(t - k * N16);
    k = n - k;
  } else
    typed(c, [&]<class T>(T* d) {
      i64 t = 0;
      int m = 0;
      FOR(i, n) {
        bool ok = d[i] != nullOf<T>;
        m += ok;
        t += d[i] & -T(ok);
      }
      s = t;
      k = m;
    });
  if (e->op == COUNT) return k;
  NEED(!c.dict);
  return k ? s : N64;
}

static Col pick(Col c, u16* rows, int n) {
  typed(c, [&]<class T>(T* d) {
    T* o = tmp<T>(n);
    gather(o, d, rows, n);
    put(c, o);
  });
  return c;
}

static bool hasAggregate(Expr* e) {
  return e && (e->op >= COUNTALL || hasAggregate(e->a) || hasAggregate(e->b) || hasAggregate(e->c));
}

// The source's columns that an expression reads, as bits.
static u64 columnsOf(Expr* e, Frame& f) {
  return !e                ? 0
         : e->op == COLUMN ? 1UL << f.bind(e)
                           : columnsOf(e->a, f) | columnsOf(e->b, f) | columnsOf(e->c, f);
}

static u64 fixedBy(Expr* e, Frame& f) { return e->op == COLUMN ? f.src->fixes[f.bind(e)] : 0; }

static int leaders(Col c, int n, bool desc, int limit, u16* rows);

// The keys of a GROUP BY, in the order of ORDER BY, without one that follows from the other.
struct Keys {
  int n;
  Expr* e[2];
  int place[2];
  bool desc[2];
  u64 fixed = 0;

  Keys(Query* q, Frame& f) : n(q->groups) {
    NEED(n <= 2);
    FOR(k, n) e[k] = q->group[k], place[k] = MAX_TERMS, desc[k] = 0;
    if (n == 2) {
      if (!(columnsOf(e[1], f) & ~fixedBy(e[0], f)))
        n = 1;
      else if (!(columnsOf(e[0], f) & ~fixedBy(e[1], f)))
        n = 1, e[0] = e[1];
    }
    FOR(k, n) {
      NEED(e[k]->op != NUM);
      fixed |= fixedBy(e[k], f);
      for (int j = q->orders; j--;)
        if (same(q->term[q->order[j]], e[k])) place[k] = j, desc[k] = q->desc[j];
    }
    if (n == 2 && place[1] < place[0]) swap(e[0], e[1]), swap(place[0], place[1]), swap(desc[0], desc[1]);
  }

  // Direct slots come out in the order of the keys, so the sort needs only the terms before them.
  int decisive(bool direct) {
    int last = place[n - 1];
    if (last == MAX_TERMS) return -1;
    return !direct ? last + 1 : n == 2 && place[0] == last - 1 ? last - 1 : last;
  }
};

// Finds the values of a column that follows from those in f.packed, by looking in the joined tables.
static i16* follow(Frame& f, int k) {
  Source* s = f.src;
  i16*& o = f.packed[k];
  if (o) return o;
  FOR(j, s->steps)
  if (auto& step = s->step[j]; k == step.from && f.packed[step.id]) return o = f.packed[step.id];
  FOR(j, s->steps) if (auto& step = s->step[j]; k >= step.first && k < step.first + step.to->cols) {
    i16* id = f.packed[step.id] ?: follow(f, step.from);
    u16 *row = tmp<u16>(f.n), none = step.to->n;
    VFOR(i, f.n) row[i] = mn<u16>(id[i], none);
    gather(o = tmp<i16>(f.n), step.to->col[k - step.first].d, row, f.n);
    return o;
  }
  bail();
}

// Computes the terms marked `late` from just the rows of the m live groups.
static void finishLive(Query* q, Frame& f, Result& r, Groups& g, u16* live, int m, u32 late) {
  u16 *slot = tmp<u16>(g.n), *rows = tmp<u16>(g.n);
  int k = 0;
  if (m) {
    Scope scope;
    u16 *number = tmp<u16>(g.slots), *all = tmp<u16>(g.n);
    fill(number, g.slots * 2, -1);
    FOR(i, m) number[live[i]] = i;
    gather(all, number, g.slot, g.n);
    k = positions(g.n, rows, [=](int i) {
      return (u8)~_mm_movemask_epi8(
          _mm_packs_epi16(_mm_cmpeq_epi16(LDH(all + i), _mm_set1_epi16(-1)), __m128i{}));
    });
    gather(slot, all, rows, k);
  }
  Frame part(f, rows, k);
  Groups h = {k, m};
  h.slot = slot;
  FOR(t, q->terms) if (late >> t & 1) r.col[t] = aggregate(q->term[t], part, h);
}

static void groupBy(Query* q, Frame& f, Result& r, bool cut) {
  Keys keys(q, f);
  int K = keys.n;
  // When nearly all rows pass, packing costs more than giving the others a group that is thrown away.
  u64* wanted = 0;
  int spare = -1;
  if (f.bits && f.n * 100 > f.src->n * 84) {
    wanted = f.bits;
    f.bits = 0;
    f.n = f.src->n;
  }
  int n = f.n;
  Col key[2];
  u32 width[2] = {1, 1};
  i16 base[2] = {};
  FOR(k, K) {
    Col& c = key[k] = eval(keys.e[k], f);
    NEED(c.d);
    if ((c.hi - c.lo > 64 && f.bits && (K == 2 || c.hi * 4 > n)) || cut) measure(c, n);
    base[k] = nullCode(c);
    width[k] = c.hi - base[k] + 1;
  }
  TICK(4)
  u64 domain = (u64)width[0] * width[1];
  bool direct = domain <= mn(n * 2 + 256, MAX_ROWS);
  i16 *x = key[0].d, *y = key[K - 1].d, bx = base[0], by = base[1];
  u32 w = width[1];
  Groups g = {n};
  u16* s = g.slot = tmp<u16>(n);
  if (direct) {
    g.slots = domain;
    int spread = g.spread = domain <= 128 && domain * 32 < n ? 3 : 0, step[2] = {(int)w, K - 1}, first = 0;
    FOR(k, K) {
      if (keys.desc[k]) first += (width[k] - 1) * step[k], step[k] = -step[k];
      first -= base[k] * step[k];
    }
    V start =
          _mm256_add_epi16(S16(first << spread),
                           spread ? _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7) : V{}),
      sx = S16(step[0] << spread), sy = S16(step[1] << spread);
    V away = _mm256_add_epi16(start, S16((domain - first) << spread));
    for (i64 i = 0; i < n; i += 16) {
      V v = _mm256_add_epi16(_mm256_mullo_epi16(_mm256_max_epi16(LD(x + i), S16(bx)), sx), start);
      if (K == 2) v = _mm256_add_epi16(v, _mm256_mullo_epi16(_mm256_max_epi16(LD(y + i), S16(by)), sy));
      if (wanted)
        v = _mm256_blendv_epi8(
            v, away,
            _mm256_cmpeq_epi16(
                S16(((u16*)wanted)[i / 16]) & _mm256_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024,
                                                                2048, 4096, 8192, 16384, -32768),
                V{}));
      ST(s + i, v);
    }
    if (wanted) spare = g.slots++;
  } else {
    Scope scope;
    g.slots = n;
    u32* code = tmp<u32>(n);
    if (K == 2)
      VFOR(i, n) code[i] = u16(mx(x[i], bx) - bx) * w + u16(mx(y[i], by) - by);
    else
      VFOR(i, n) code[i] = u16(mx(x[i], bx) - bx);
    if (wanted)
      FOR(k, words(n))
      for (u64 m = _bzhi_u64(~wanted[k], mn(64L, n - k * 64)); m; m = _blsr_u64(m))
          code[spare = k * 64 + _tzcnt_u64(m)] = domain;
    representatives(code, n, domain + 1, s);
    if (wanted) spare = s[spare];
  }
  TICK(5)
  int above = 0;
  if (Expr* h = q->having) {
    NEED(h->op == GT && h->a->op == COUNTALL && h->b->op == NUM);
    above = h->b->v;
  }
  // Each term is a key, or is the same in all of a group's rows (fixed), or is an aggregate to compute now or
  // late.
  int isKey[MAX_TERMS];
  u32 fixed = 0, late = 0, now = 0;
  FOR(t, q->terms) {
    Expr* e = q->term[t];
    isKey[t] = -1;
    if (e->op < COUNTALL) {
      FOR(k, K) if (same(e, keys.e[k])) isKey[t] = k;
      if (isKey[t] < 0) {
        NEED(!hasAggregate(e) && !(columnsOf(e, f) & ~keys.fixed));
        fixed |= 1 << t;
      }
    } else if ((e->op >= MIN || e->op == COUNTD) && !(columnsOf(e, f) & ~keys.fixed))
      fixed |= 1 << t;
    else
      now |= 1 << t;
  }
  int lead = q->orders && q->limit && now >> q->order[0] & 1 && q->limit < g.slots / 5 && g.slots > 500
                 ? q->order[0]
                 : -1;
  if (n > 1000 && !g.spread && (lead >= 0 || (above && g.slots * (i64)above > n)))
    FOR(t, q->terms) if (now >> t & 1 && t != lead && !countsAll(q->term[t], f)) late |= 1 << t;
  now &= ~late;
  u32 done = 0;
  auto work = [&](int t) {
    if (!((now & ~done) >> t & 1)) return;
    Col c = aggregate(q->term[t], f, g);
    FOR(u, q->terms)
    if (now >> u & 1 && (u == t || same(q->term[u], q->term[t]))) r.col[u] = c,
                                                                  done |= 1 << u;
  };
  FOR(t, q->terms)
  if (Expr* e = q->term[t]; e->op == SUM || (e->op == COUNT && !countsAll(e, f)))
      work(t);  // first, as these give the sizes for nothing
  FOR(t, q->terms) if (above || (now >> t & 1 && countsAll(q->term[t], f))) countSizes(g);
  FOR(t, q->terms) work(t);
  u16* live = tmp<u16>(g.slots);
  int m;
  if (i32* z = g.sizes)
    m = positions(g.slots, live, [=](int i) { return mask32(_mm256_cmpgt_epi32(LD(z + i), S32(above))); });
  else if (!direct)
    m = positions(n, live, [=](int i) {
      return mask32(_mm256_cmpeq_epi32(_mm256_cvtepu16_epi32(LDH(s + i)),
                                       _mm256_add_epi32(S32(i), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))));
    });
  else if (g.witness.d || g.witness.d32)
    reading(g.witness, [&](auto read) {
      m = positions(g.slots, live, [=](int i) { return mask32(ISNULL32(read, read(i))) ^ 255; });
    });
  else {
    u8* seen = usedSlots(g);
    m = positions(g.slots, live, [=](int i) { return (u8)_mm_movemask_epi8(LDH(seen + i)); });
  }
  TICK(7)
  if (wanted) {
    int k = 0;
    FOR(i, m) k += live[i] < spare;
    if (k < m && live[k] == spare) {
      m--;
      for (int i = k; i < m; i += 16) ST(live + i, LD(live + i + 1));
    }
  }
  int before = m;
  if (lead >= 0 && m > q->limit * 3) {
    u16* rows = tmp<u16>(m);
    Scope scope;
    m = leaders(pick(r.col[lead], live, m), m, q->desc[0], q->limit, rows);
    gather(live, live, rows, m);
  }
  if (late) {
    i64 rows = (i64)n * m / mx(before, 1);
    if (i32* z = g.sizes) {
      rows = 0;
      FOR(i, m) rows += z[live[i]];
    }
    int cost = 0;
    FOR(t, q->terms) if (late >> t & 1) cost += (q->term[t]->op == COUNTD ? 6 : 3) + (g.slots > 6000) * 2;
    if (!m || (n - rows) * cost > n * 2.7f)
      finishLive(q, f, r, g, live, m, late);
    else {
      FOR(t, q->terms) if (late >> t & 1) r.col[t] = aggregate(q->term[t], f, g);
      now |= late;
    }
  }
  r.n = m;
  r.decisive = keys.decisive(direct);
  FOR(k, K) {
    Col& c = key[k];
    if (!direct) {
      c = pick(c, live, m);
      continue;
    }
    i16 *o = c.d = tmp<i16>(m), sign = keys.desc[k] ? -1 : 1, b = sign < 0 ? c.hi : base[k],
        null = c.nullable ? base[k] : N16;
    float inverse = 1.0f / w;
    if (K == 1) VFOR(i, m) {
        i16 v = live[i] * sign + b;
        o[i] = v == null ? N16 : v;
      }
    else
      VFOR(i, m) {
        int high = (live[i] + 0.5f) * inverse;
        i16 v = i16(k ? live[i] - high * w : high) * sign + b;
        o[i] = v == null ? N16 : v;
      }
  }
  if (fixed) {
    Frame one(f.src, m);
    FOR(k, K) if (keys.e[k]->op == COLUMN) one.packed[f.bind(keys.e[k])] = key[k].d;
    inFormula = 1;  // `one` has no row numbers to look up a cached formula with
    FOR(t, q->terms) if (fixed >> t & 1) {
      Expr* e = q->term[t];
      for (u64 need = columnsOf(e, f); need; need = _blsr_u64(need)) follow(one, _tzcnt_u64(need));
      Col c = r.col[t] = eval(e->op < COUNTALL ? e : e->a, one);
      if (e->op == COUNTD) {
        i16* o = tmp<i16>(m);
        typed(c, [=]<class T>(T* d) { VFOR(i, m) o[i] = d[i] != nullOf<T>; });
        r.col[t] = {o, 0, 0, 0, 1};
      }
    }
    inFormula = 0;
  }
  FOR(t, q->terms) {
    if (isKey[t] >= 0)
      r.col[t] = key[isKey[t]];
    else if (now >> t & 1 && m < g.slots)
      r.col[t] = pick(r.col[t], live, m);
  }
  TICK(8)
}
