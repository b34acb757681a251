// FROM clauses. Every join goes from a foreign key to a row number, so a source is the rows of one fact
// table, a bitmap of those that matched, and columns of the other tables gathered once and cached.
struct Link {
  i16* key;
  Table* to;
  int n, extra, highest;
  bool hasExtras;
  u16 *extraRow, *row;
  u64* matched;
  i16* gathered[MAX_COLS];
};  // extra: rows that nothing refers to

static bool isRowNumber(const i16* d, int n) {
  i16 x = 0, k = 0;
  FOR(i, n) x |= d[i] ^ k++;
  return !x;
}

// Gathers column k of a link, and with it up to three more, as four cost little more than one.
static void gatherLinked(Link* l, int k) {
  Scope scope;
  Table* t = l->to;
  i64 n = l->n, size = t->n;
  u16* row = l->row;
  auto isId = [=](int j) {
    Col& c = t->col[j];
    return c.hi == size - 1 && isRowNumber(c.d, size);
  };
  int which[4] = {k}, count = 1;
  bool id = isId(k);
  if (!id) FOR(j, t->cols) if (count < 4 && j != k && !l->gathered[j] && !isId(j)) which[count++] = j;
  i16 *o[4], *d[4];
  FOR(j, count) o[j] = l->gathered[which[j]] = keep<i16>(n + l->extra), d[j] = t->col[which[j]].d;
  if (id) {
    i16* p = o[0];
    u16 none = size;
    VFOR(i, n) p[i] = row[i] >= none ? N16 : row[i];
  } else if (count == 1)
    gather(o[0], d[0], row, n);
  else {
    for (int j = count; j < 4; j++) o[j] = o[0], d[j] = d[0];
    u64* wide = tmp<u64>(size + 1);
    i16 *a = d[0], *b = d[1], *c = d[2], *e = d[3];
    VFOR(i, size + 1) {
      i16* p = (i16*)wide + i * 4;
      p[0] = a[i];
      p[1] = b[i];
      p[2] = c[i];
      p[3] = e[i];
    }
    a = o[0], b = o[1], c = o[2], e = o[3];
    i64 i = 0;
    for (; i + 16 <= n; i += 16) {
      V x[4];
      EACH(j, 4) {
        auto at = [=](int z) { return _mm256_set1_epi64x(wide[row[i + j * 2 + z]]); };
        x[j] = _mm256_unpacklo_epi16(_mm256_blend_epi32(at(0), at(8), 0xf0),
                                     _mm256_blend_epi32(at(1), at(9), 0xf0));
      }
      V p = _mm256_unpacklo_epi32(x[0], x[1]), q = _mm256_unpacklo_epi32(x[2], x[3]),
        r = _mm256_unpackhi_epi32(x[0], x[1]), s = _mm256_unpackhi_epi32(x[2], x[3]);
      ST(a + i, _mm256_unpacklo_epi64(p, q));
      ST(b + i, _mm256_unpackhi_epi64(p, q));
      ST(c + i, _mm256_unpacklo_epi64(r, s));
      ST(e + i, _mm256_unpackhi_epi64(r, s));
    }
    FOR(j, count) gather(o[j] + i, d[j], row + i, n - i);
  }
  FOR(j, count) gather(o[j] + n, d[j], l->extraRow, l->extra);
}

const int MAX_FIELDS = 64;

struct Source {
  Query* from;
  Table* fact;
  int n, cols;
  u64* valid;
  Str names[MAX_FIELDS];
  Col col[MAX_FIELDS];
  Link* link[MAX_FIELDS];
  u8 index[MAX_FIELDS];

  int find(Str s) {
    V h = _mm256_set1_epi64x(_bzhi_u64(ld8(s.p), mn(s.n, 8) * 8));
    for (int from = 0; from < cols; from += 16) {
      u32 m = 0;
      EACH(j, 4) m |= _mm256_movemask_pd((__m256d)_mm256_cmpeq_epi64(LD(head + from + j * 4), h)) << j * 4;
      for (m = _bzhi_u32(m, cols - from); m; m = _blsr_u32(m)) {
        int i = from + _tzcnt_u32(m);
        if (names[i] == s) return i;
      }
    }
    bail();
  }

  struct Step {
    Table* to;
    int from, id, first;
  } step[4];

  int steps;                                // the joins, by column numbers
  u64 head[MAX_FIELDS], fixes[MAX_FIELDS];  // fixes: the columns whose values follow from this one

  void add(Str s, Col c, Link* l = 0, int k = 0) {
    NEED(cols < MAX_FIELDS);
    names[cols] = s;
    head[cols] = s.n ? _bzhi_u64(ld8(s.p), mn(s.n, 8) * 8) : 0;
    fixes[cols] = 1UL << cols;
    col[cols] = c;
    link[cols] = l;
    index[cols++] = k;
  }

  Col& get(int k) {
    Col& c = col[k];
    if (Link* l = link[k]) {
      i16*& g = l->gathered[index[k]];
      if (!g) gatherLinked(l, index[k]);
      c.d = g;
      link[k] = 0;
    }
    return c;
  }
};

static inline int words(int n) { return (n + 63) / 64; }

static inline void copyWords(u64* o, const u64* b, i64 W) {
  UNROLL for (i64 w = 0; w < W; w += 4) ST(o + w, LD(b + w));
}

static inline void setAll(u64* b, int n) {
  fill(b, words(n) * 8, -1);
  b[n / 64] = (1UL << n % 64) - 1;
}

template <class F>
static inline u64 test64(const i16* d, F f) {
  auto half = [&](const i16* p) {
    return (u64)(u32)_mm256_movemask_epi8(
        _mm256_permute4x64_epi64(_mm256_packs_epi16(f(LD(p)), f(LD(p + 16))), 0xd8));
  };
  return half(d) | half(d + 32) << 32;
}

static Table* table(Str s) {
  FOR(i, tableCount) if (tables[i].name == s) return tables + i;
  bail();
}

static int columnOf(Table* t, Str s) {
  FOR(i, t->cols) if (t->names[i] == s) return i;
  bail();
}

static bool isRowNumber(Table* t, Str s) {
  Col& c = t->col[columnOf(t, s)];
  return !c.dict && c.hi == t->n - 1 && isRowNumber(c.d, t->n);
}

static Link* links[64];
static int linkCount;

static Link* linkTo(Col& key, int n, Table* t) {
  NEED(!key.dict);
  FOR(i, linkCount) if (links[i]->key == key.d && links[i]->to == t) return links[i];
  NEED(linkCount < 64);
  Link* l = links[linkCount++] = keep<Link>(1);
  l->key = key.d;
  l->to = t;
  l->n = n;
  u16 *row = (u16*)key.d, none = t->n;
  i16* d = key.d;
  if (key.nullable || key.hi >= none) {
    row = keep<u16>(n);
    VFOR(i, n) row[i] = mn<u16>(d[i], none);
  }
  l->row = row;
  l->highest = row == (u16*)d ? key.hi : none;
  l->matched = keep<u64>(words(n));
  FOR(w, words(n))
  l->matched[w] = ~test64((i16*)row + w * 64, [&](V v) { return _mm256_cmpeq_epi16(v, S16(none)); });
  l->extra = 0;
  return l;
}

static u8* marks(u16* s, i64 n, int size, int shift = 0, int room = 0);

static void findExtras(Link* l) {
  if (l->hasExtras) return;
  Scope scope;
  u16* row = l->row;
  int n = l->n, size = l->to->n, extra = 0;
  u8* seen = marks(row, n, l->highest + 1, 0, size + 1);
  extra = positions(size, (u16*)heap,
                    [=](int i) { return (u8)_mm_movemask_epi8(_mm_cmpeq_epi8(LDH(seen + i), __m128i{})); });
  l->extraRow = keep<u16>(extra);
  l->extra = extra;
  l->hasExtras = 1;
  FOR(k, MAX_COLS) l->gathered[k] = 0;
}

static Source* sources[64];
static int sourceCount;

static Source* sourceOf(Query* q) {
  FOR(i, sourceCount) {
    Query* o = sources[i]->from;
    bool ok = o->joins == q->joins && o->table == q->table;
    FOR(j, q->joins) {
      Join &a = o->join[j], &b = q->join[j];
      ok = ok && a.outer == b.outer && a.table == b.table && a.left == b.left && a.right == b.right;
    }
    if (ok) return sources[i];
  }
  NEED(sourceCount < 64);
  Source* s = sources[sourceCount++] = keep<Source>(1);
  *(s->from = keep<Query>(1)) = *q;
  Table* fact = table(q->table);
  Join joins[4];
  FOR(j, q->joins) joins[j] = q->join[j];
  bool turned = q->joins && !isRowNumber(table(joins[0].table), joins[0].right);
  if (turned) {
    Join j = joins[0];
    fact = table(j.table);
    joins[0] = {q->table, j.right, j.left, j.outer};
  }
  s->fact = fact;
  s->steps = 0;
  s->n = fact->n;
  setAll(s->valid = keep<u64>(words(s->n + PAD) + 1), s->n);
  FOR(k, fact->cols) s->add(fact->names[k], fact->col[k]);
  FOR(i, q->joins) {
    Join& j = joins[i];
    Table* t = table(j.table);
    NEED(isRowNumber(t, j.right));
    int from = s->find(j.left), id = s->cols + columnOf(t, j.right);
    Link* l = linkTo(s->get(from), s->n, t);
    if (j.outer || (from < fact->cols && t->n <= 4096)) findExtras(l);
    FOR(w, words(s->n)) s->valid[w] &= l->matched[w];
    if (j.outer) {
      NEED(turned && q->joins == 1 && l->extra <= PAD);
      FOR(k, l->extra) {
        s->valid[s->n / 64] |= 1UL << s->n % 64;
        s->n++;
      }
      if (l->extra) FOR(k, s->cols) s->col[k].nullable = 1;
    }
    s->step[s->steps++] = {t, from, id, s->cols};
    FOR(k, t->cols) { s->add(t->names[k], t->col[k], l, k); }
    s->fixes[id] = _bzhi_u64(-1, t->cols) << (s->cols - t->cols) | (j.outer && l->extra ? 0 : 1UL << from);
    if (!j.outer || !l->extra) {
      FOR(k, s->cols) if (s->fixes[k] >> from & 1) s->fixes[k] |= s->fixes[id];
      if (!s->col[from].nullable) s->col[id] = s->col[from], s->link[id] = 0;
    }
  }
  return s;
}

// Lists the set bits, U at a time. SKIP first lists the words that have any.
template <int U, bool SKIP>
static inline void listBits(u64* b, int W, u16* o) {
  u16 some[1040];
  if (SKIP)
    W = positions(W, some, [=](int i) {
      auto empty = [=](int j) { return _mm256_movemask_pd((__m256d)_mm256_cmpeq_epi64(LD(b + j), V{})); };
      return (empty(i) | empty(i + 4) << 4) ^ 255;
    });
  FOR(i, W) {
    i64 w = SKIP ? some[i] : i;
    u64 m = b[w];
    u16* p = o;
    o += POP(m);
    do {
      _Pragma("GCC unroll 11") FOR(j, U) {
        u32 x = w * 64 + _tzcnt_u64(m);
        asm("" : "+r"(x));
        p[j] = x;
        m = _blsr_u64(m);
      }
      p += U;
    } while (m);
  }
}

static inline int countBits(const u64* b, i64 W) {
  int k = 0;
  UFOR(w, W) k += POP(b[w]);
  return k;
}

static void packWords(i16* o, const i16* d, const u64* b, i64 W) {
  FOR(w, W) {
    u64 all = b[w];
    EACH(j, 8) {
      u64 m = (j ? all >> (j * 8 - 4) : all << 4) & 0xff0;
      STH(o, _mm_shuffle_epi8(LDH(d + j * 8), LDH((char*)LUT.pack + m)));
      o += POP(m);
    }
    d += 64;
  }
}

// The selected rows of a source. A column is packed when it is first used.
struct Frame {
  Source* src;
  int n;
  u64* bits;
  u16* rows = 0;
  Frame* parent = 0;
  i16* packed[MAX_FIELDS];

  // Some rows of another frame.
  Frame(Frame& p, u16* list, int count)
      : src(p.src), n(count), bits(src->valid), rows(list), parent(p.bits ? &p : 0) {
    fill(packed, src->cols * 8);
    if (parent && p.rows) {
      rows = tmp<u16>(n);
      gather(rows, p.rows, list, n);
      parent = 0;
    }
  }

  // Rows whose columns the caller puts in `packed`.
  Frame(Source* s, int count) : src(s), n(count), bits(s->valid) { fill(packed, s->cols * 8); }

  Frame(Source* s, u64* b = 0) : src(s), n(s->n), bits(b) {
    if (!b) return;
    fill(packed, s->cols * 8);
    int k = 0, W = words(n);
    UFOR(w, W) k += POP(b[w]);
    if (k == n)
      bits = 0;
    else if (k * 10 < n) {
      rows = tmp<u16>(k);
      if (k * 2 < W)
        listBits<2, true>(b, W, rows);
      else if (k * 2 < W * 3)
        listBits<4, false>(b, W, rows);
      else if (k * 2 < W * 7)
        listBits<7, false>(b, W, rows);
      else
        listBits<11, false>(b, W, rows);
    }
    n = k;
  }

  int bind(Expr* e) {
    NEED(e->op == COLUMN);
    return e->col >= 0 ? e->col : e->col = src->find(e->s);
  }

  Col& info(Expr* e) { return src->col[bind(e)]; }

  Col get(Expr* e) {
    int k = bind(e);
    if (bits && packed[k]) {
      Col c = src->col[k];
      c.d = packed[k];
      return c;
    }
    Col c = src->get(k);
    if (!bits) return c;
    if (c.d32) {
      c.d32 = pack(c.d32);
      return c;
    }
    if (c.d64) {
      i32* row = tmp<i32>(src->n + 64);
      VFOR(i, src->n) row[i] = i;
      row = pack(row);
      i64* o = tmp<i64>(n);
      FOR(i, n) o[i] = c.d64[row[i]];
      c.d64 = o;
      return c;
    }
    if (parent) c = parent->get(e);
    i16 *o = packed[k] = tmp<i16>(n), *d = c.d;
    u16* r = rows;
    if (r)
      gather(o, d, r, n);
    else
      packWords(o, d, bits, words(src->n));
    c.d = packed[k];
    return c;
  }

  i32* pack(i32* d) {
    if (!bits) return d;
    if (parent) d = parent->pack(d);
    i32 *first = tmp<i32>(n), *o = first;
    u16* r = rows;
    u8* b = (u8*)bits;
    if (r)
      gather(o, d, r, n);
    else
      FOR(w, words(src->n)) {
        u64 all = ld8(b + w * 8);
        _Pragma("GCC unroll 8") FOR(j, 8) {
          u64 m = (u8)(all >> j * 8);
          ST(o, _mm256_permutevar8x32_epi32(LD(d + w * 64 + j * 8),
                                            _mm256_cvtepu8_epi32(_mm_loadl_epi64((__m128i*)LUT.lane[m]))));
          o += POP(m);
        }
      }
    return first;
  }
};

struct Result {
  int n, cols;
  Col col[MAX_TERMS];
  u16* order;
  int decisive;
};  // decisive: a stable sort by this many ORDER BY terms is enough, or -1

static void run(Query* q, Result& r);

static inline i64 valueAt(const Col& c, int i) {
  return c.d ? (c.d[i] == N16 ? N64 : c.d[i]) : c.d32 ? (c.d32[i] == N32 ? N64 : c.d32[i]) : c.d64[i];
}
