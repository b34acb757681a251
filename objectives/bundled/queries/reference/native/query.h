// ORDER BY with LIMIT, and the running of a whole query.
// Lists the rows that can be among the first `limit`, by a threshold on 31-bit keys that a sample suggests.
static int candidates(i32* key, int n, int limit, int bits, bool exact, u16* rows) {
  int S = n <= 1024 ? n : limit >= 1000 ? 1024 : 512;
  i32* sample = tmp<i32>(S);
  u32 step = ((u64)n << 16) / S;
  FOR(i, S) sample[i] = key[i * step >> 16];
  fill(sample + S, 64, ~N32);
  float share = (float)limit * S / n;
  for (int want = S == n ? limit : share + 1.5f * __builtin_sqrtf(share) + 2;; want += want / 2 + 2) {
    i32 t = ~N32;
    if (want < S) {
      t = 0;
      for (int b = bits; b--;) {
        i32 probe = t | 1 << b;
        int c = 0;
        VFOR(i, S) c += sample[i] < probe;
        if (c < want)
          t = probe;
        else if (c <= want + want / 32) {
          t = probe - 1;
          break;
        }
      }
    }
    int m = positions(n, rows, [=](int i) { return mask32(_mm256_cmpgt_epi32(LD(key + i), S32(t))) ^ 255; });
    if (m < limit) continue;
    if (exact && m > limit + limit / 2) {
      int less = 0;
      FOR(i, m) less += key[rows[i]] < t;
      int ties = limit - less, k = 0;
      FOR(i, m) {
        u16 r = rows[i];
        bool tie = key[r] == t;
        rows[k] = r;
        k += !tie | (ties > 0);
        ties -= tie;
      }
      m = k;
    }
    return m;
  }
}

// The same, by one column alone. All ties are kept.
static int leaders(Col c, int n, bool desc, int limit, u16* rows) {
  measure(c, n);
  int width = bitsOf(c.hi - c.lo + c.nullable), w = mn(width, 30), drop = width - w;
  i32 *key = tmp<i32>(n), flip = desc ? (1 << w) - 1 : 0;
  typed(c, [=]<class T>(T* d) {
    T base = c.lo - c.nullable;
    if constexpr (sizeof(T) == 8)
      VFOR(i, n) key[i] = u64(mx(d[i], base) - base) >> drop ^ flip;
    else
      VFOR(i, n) key[i] = u32(mx(d[i], base) - base) >> drop ^ flip;
  });
  return candidates(key, n, limit, w, 0, rows);
}

// The terms of an ORDER BY, as bit fields of one sort key.
struct SortKey {
  Query* q;
  int n, terms = 0, bits = 0, width[MAX_TERMS];
  Col col[MAX_TERMS];

  void add(Col c) {
    col[terms] = c;
    bits += width[terms++] = bitsOf(c.hi - c.lo + c.nullable);
  }

  // Puts the leading `left` bits of the fields above the low `shift` bits of the keys.
  template <class U>
  void encode(U* key, int left, int shift) {
    i64 m = n;
    FOR(k, terms) {
      int w = mn(width[k], left), drop = width[k] - w;
      if (!w) continue;
      left -= w;
      Col& c = col[k];
      U flip = q->desc[k] ? (1UL << w) - 1 : 0;
      int s = left + shift;
      typed(c, [=]<class T>(T* d) {
        T base = c.lo - c.nullable;
        if constexpr (sizeof(T) == 8)
          VFOR(i, m) key[i] |= U(u64(mx(d[i], base) - base) >> drop ^ flip) << s;
        else
          VFOR(i, m) key[i] |= U(u32(mx(d[i], base) - base) >> drop ^ (u32)flip) << s;
      });
    }
  }

  // When the key holds every column, sorts bare keys and reads the result's rows back from them.
  template <class W>
  void sortWhole(Result& r) {
    typedef typename W::T U;
    Sorter<W> s(n);
    fill(s.keys, n * sizeof(U));
    encode(s.keys, bits, 0);
    i64 m = r.n;
    U* key = tmp<U>(m);
    s.sort(m, [=](i64 i, U x) { key[i] = x; });
    int left = bits;
    r.order = 0;
    FOR(k, terms) {
      Col& c = r.col[q->order[k]] = col[k];
      left -= width[k];
      u32 mask = (1UL << width[k]) - 1, flip = q->desc[k] ? mask : 0;
      int shift = width[k] ? left : 0;
      i32 base = c.lo - c.nullable, null = c.nullable ? base : N32, *o = c.d32 = tmp<i32>(m);
      c.d = 0;
      VFOR(i, m) {
        i32 v = (u32(key[i] >> shift) & mask ^ flip) + base;
        o[i] = v == null ? N32 : v;
      }
    }
  }
};

static void orderBy(Query* q, Result& r) {
  int n = r.n, limit = r.n = mn<i64>(n, q->limit), K = r.decisive < 0 ? q->orders : r.decisive;
  if (!K || n < 2 || !limit) return;
  int width[MAX_TERMS], bits = 0;
  FOR(k, K) {
    Col& c = r.col[q->order[k]];
    measure(c, n);
    bits += width[k] = bitsOf(c.hi - c.lo + c.nullable);
  }
  u16* rows = r.order = tmp<u16>(n);
  int m = n;
  if (n > limit + limit / 3 + 40) {
    Scope inner;
    i32* key = tmp<i32>(n);
    int used = 0;
    FOR(k, K) {
      int w = mn(width[k], 31 - used), drop = width[k] - w;
      if (!w) continue;
      Col& c = r.col[q->order[k]];
      i32 flip = q->desc[k] ? (1u << w) - 1 : 0;
      typed(c, [&]<class T>(T* d) {
        T base = c.lo - c.nullable;
        i32* o = key;
        int s = w, dr = drop, fl = flip;
        auto code = [=](i64 i) -> u32 {
          if constexpr (sizeof(T) == 8)
            return u64(mx(d[i], base) - base) >> dr ^ fl;
          else
            return u32(mx(d[i], base) - base) >> dr ^ fl;
        };
        if (used)
          VFOR(i, n) o[i] = o[i] << s | code(i);
        else
          VFOR(i, n) o[i] = code(i);
      });
      used += w;
    }
    if (!used) {
      r.order = 0;
      return;
    }
    m = candidates(key, n, limit, used, bits == used && (K == q->terms || r.decisive >= 0), rows);
  } else
    VFOR(i, n) rows[i] = i;
  TICK(9)
  SortKey key;
  key.q = q;
  key.n = m;
  int index = bitsOf(m - 1);
  auto addTerm = [&](int k) {
    Col c = r.col[q->order[k]];
    if (m < n) c = pick(c, rows, m);
    if (m < n || k >= K) measure(c, m);
    key.add(c);
  };
  FOR(k, K) addTerm(k);
  u32 ordered = 0;
  bool wide = 0;
  FOR(k, q->orders) ordered |= 1 << q->order[k], wide |= r.col[q->order[k]].d64 != 0;
  if (POP(ordered) == r.cols && !wide && (K == q->orders || key.bits + index > 32) && key.bits <= 62) {
    bits = key.bits;
    for (int k = K; k < q->orders; k++) addTerm(k);
    if (key.bits <= 62) {
      if (key.bits <= 32)
        key.sortWhole<Lanes32>(r);
      else
        key.sortWhole<Lanes64>(r);
      TICK(10) return;
    }
    key.terms = K;
    key.bits = bits;
  }
  Scope scope;
  if (key.bits + index <= 32) {
    Sorter<Lanes32> s(m);
    u32 *keys = s.keys, mask = (1 << index) - 1;
    VFOR(i, m) keys[i] = i;
    key.encode(keys, key.bits, index);
    if (m == n)
      s.sort(limit, [=](i64 i, u32 x) { rows[i] = x & mask; });
    else {
      u16* old = tmp<u16>(m);
      VFOR(i, m) old[i] = rows[i];
      s.sort(limit, [=](i64 i, u32 x) { rows[i] = old[x & mask]; });
    }
  } else {
    Sorter<Lanes64> s(m);
    u64* keys = s.keys;
    VFOR(i, m) keys[i] = rows[i];
    key.encode(keys, mn(key.bits, 46), 16);
    if (key.bits <= 46)
      s.sort(limit, [=](i64 i, u64 x) { rows[i] = x; });
    else {
      keys = tmp<u64>(m);
      s.sort(m, [=](i64 i, u64 x) { keys[i] = x; });
      breakTies(keys, m, limit, [&](int x, int y) {
        FOR(k, K) {
          Col& c = r.col[q->order[k]];
          i64 a = valueAt(c, x), b = valueAt(c, y);
          if (a != b) return (a < b) != q->desc[k];
        }
        return false;
      });
      VFOR(i, limit) rows[i] = keys[i];
    }
  }
  TICK(10)
}

static Source* derived(Query* q) {
  Result r;
  run(q, r);
  Source* s = tmp<Source>(1);
  s->n = r.n;
  s->cols = s->steps = 0;
  s->fact = 0;
  setAll(s->valid = tmp<u64>(words(r.n) + 1), r.n);
  FOR(t, r.cols) {
    Col c = r.order ? pick(r.col[t], r.order, r.n) : r.col[t];
    measure(c, r.n);
    if (c.d32 && c.lo > -32000 && c.hi < 32700) {
      i32* d = c.d32;
      i16* o = c.d = tmp<i16>(r.n);
      c.d32 = 0;
      VFOR(i, r.n) o[i] = mx(d[i], N16);
    }
    s->add(q->names[t], c);
  }
  return s;
}

static void produce(Query* q, Frame& f, Result& r, bool cut) {
  if (q->groups) return groupBy(q, f, r, cut);
  r.n = f.n;
  FOR(t, q->terms) r.col[t] = eval(q->term[t], f);
  TICK(4)
}

// If the first sort term is a column (or a key that rises with one), runs the query on only the leading
// range of its values, and widens that until there are rows enough. Gives up when little would be saved.
static bool produceLeading(Query* q, Frame& all, u64* bits, Result& r) {
  Expr* e = q->term[q->order[0]];
  i64 unit = 1, limit = q->limit;
  Source* s = all.src;
  int n = s->n, W = words(n), selected = 0;
  if (e->op == DIV && e->b->op == NUM && e->b->v > 0) unit = e->b->v, e = e->a;
  if (e->op != COLUMN) return 0;
  UFOR(w, W) selected += POP(bits[w]);
  if (selected < 600 || selected < limit * 2) return 0;
  Col c = all.get(e);
  if (!c.d || c.lo < 0) return 0;
  i64 lo = c.lo / unit, hi = c.hi / unit, span = hi - lo + 1;
  float rows = selected;
  if (q->groups) {
    float groups = 1;
    FOR(k, q->groups) {
      Expr* g = q->group[k];
      if (g->op == COLUMN) {
        Col& x = all.info(g);
        groups *= x.hi - x.lo + 1 + x.nullable;
      } else if (g->op == DIV && g->a->op == COLUMN && g->b->v > 0)
        groups *= all.info(g->a).hi / g->b->v + 1;
      else if (g->op == MOD)
        groups *= g->b->v;
      else
        return 0;
    }
    rows = mn(rows, groups);
    if (q->having && groups * q->having->b->v > selected) return 0;
  }
  u64* b = tmp<u64>(W);
  for (i64 take = span * (limit * 1.25f + 8) / mx(rows, 1.0f) + 1; take * 10 <= span * 7;) {
    Scope scope;
    copyWords(b, bits, W);
    if (q->desc[0])
      keepRange(b, c.d, n, (hi - take + 1) * unit, c.hi);
    else
      keepRange(b, c.d, n, N16, mn(c.hi, (lo + take) * unit - 1));
    Frame f(s, b);
    int got = f.n;
    TICK(3)
    if (got >= limit) {
      produce(q, f, r, 1);
      got = r.n;
      if (got >= limit) {
        scope.mark = top;
        return 1;
      }
    }
    take = take * mn(8.0f, (limit * 1.25f + 8) / (got + 1)) + 1;
  }
  return 0;
}

static void run(Query* q, Result& r) {
  NEED(!q->inner || !q->joins);
  Source* s = q->inner ? derived(q->inner) : sourceOf(q);
  int W = words(s->n);
  bool totals = 0;
  r.cols = q->terms;
  r.order = 0;
  r.decisive = -1;
  FOR(t, q->terms) totals |= hasAggregate(q->term[t]);
  if (q->distinct) {
    NEED(!q->groups && !totals);
    q->groups = q->terms;
    FOR(t, q->terms) q->group[t] = q->term[t];
    q->distinct = 0;
  }
  NEED(!q->having || (q->groups && q->having->op == GT));
  TICK(2)
  u64* bits = tmp<u64>(W);
  copyWords(bits, s->valid, W);
  Frame all(s);
  if (q->where) {
    Scope scope;
    filter(q->where, 0, all, bits);
  }
  TICK(3)
  if (totals && !q->groups) {
    Frame f(s, bits);
    r.n = 1;
    FOR(t, q->terms) {
      Col& c = r.col[t] = {};
      c.d64 = tmp<i64>(1);
      *c.d64 = total(q->term[t], f, c.dict);
    }
    TICK(11)
  } else if (!q->orders || !produceLeading(q, all, bits, r)) {
    Frame f(s, bits);
    produce(q, f, r, 0);
  }
  orderBy(q, r);
}
