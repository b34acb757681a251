// Reads the JSON tables into 16-bit columns. A text becomes its rank in the column's sorted dictionary.
struct Cell {
  char s[15];
  u8 n;
};  // a value as it is printed, with its comma

struct Dict {
  Cell* cell;
  int n, longest;

  Str text(int i) { return {cell[i].s + 1, cell[i].n - 3}; }
};

// A column has one of three widths. Its values other than NULL lie in lo..hi.
struct Col {
  i16* d;
  i32* d32;
  i64* d64;
  i64 lo, hi;
  bool nullable;
  Dict* dict;
};

const int MAX_COLS = 32, MAX_ROWS = 65000, PAD = 512;  // PAD NULLs follow each column, for LEFT JOIN

struct Table {
  Str name, names[MAX_COLS];
  Col col[MAX_COLS];
  int n, cols;
};

static Table* tables;
static int tableCount;
static char* at;
// The input comes through a window. `checkpoint` is the end of the last loaded column.
static char* checkpoint;
static bool ended;
const int WINDOW = 300 << 10, CHUNK = 32 << 10;

static i64 readSome(char* p, i64 n) {
  if (ended) return 0;
  i64 r;
  while ((r = sys(0, 0, (i64)p, n)) == -11 || r == -4);
  if (r <= 0) return ended = 1, 0;
  bool last = r > 3 && (ld8(p + r - 4) & 0xffffff00) == 0x7d5d2200;  // the text looks complete: "]}
  if (r < n && !last) {
    i64 pause[2] = {0, 1000000};
    sys(35, (i64)pause);
  }  // let the pipe fill, which is cheaper than waking for each page
  return r;
}

static inline void blank() {
  while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') at++;
}

static inline bool take(char c) {
  blank();
  return *at == c && ++at;
}

static Str jsonText() {
  NEED(take('"'));
  char* s = at;
  for (;; at += 32) {
    V v = LD(at);
    u32 m = _mm256_movemask_epi8(_mm256_cmpeq_epi8(v, _mm256_set1_epi8('"')) |
                                 _mm256_cmpeq_epi8(v, _mm256_set1_epi8('\\')) | _mm256_cmpeq_epi8(v, V{}));
    if (m) {
      at += _tzcnt_u32(m);
      break;
    }
  }
  NEED(*at == '"');
  return {s, int(at++ - s)};
}

static inline u64 find64(const char* p, char c) {
  V k = _mm256_set1_epi8(c);
  return (u32)_mm256_movemask_epi8(_mm256_cmpeq_epi8(LD(p), k)) |
         (u64)_mm256_movemask_epi8(_mm256_cmpeq_epi8(LD(p + 32), k)) << 32;
}

// Brings in the text up to the next closing bracket.
static void nextColumn() {
  i64 left = inputEnd - at;
  for (i64 i = 0; i < left && at > input; i += 32) {
    V v = LD(at + i);
    if (at - input >= 32)
      ST(input + i, v);
    else
      FOR(j, 32) input[i + j] = at[i + j];
  }
  checkpoint = at = input;
  inputEnd = input + left;
  for (char* p = input;;) {
    fill(inputEnd, 96);
    for (; p < inputEnd; p += 64)
      if (find64(p, ']')) return;
    p = inputEnd;
    NEED(p + CHUNK + 256 < input + WINDOW);
    i64 r = readSome(p, CHUNK);
    if (!r) return;
    inputEnd += r;
  }
}

// Moves the rest of the input to lasting memory.
static void keepRest() {
  i64 n = inputEnd - checkpoint;
  memcpy(heap, checkpoint, n);
  at += heap - checkpoint;
  checkpoint = heap;
  while (i64 r = readSome(heap + n, 1 << 20)) n += r;
  inputEnd = keep<char>(n) + n;
}

// Collects the 8 bytes before each separator, then converts them four at a time.
template <int U>
static int loadNumbers(i16* d) {
  int n = 0;
  u64* w = tmp<u64>(640);
  V bad = {};
  for (bool last = 0; !last;) {
    int k = 0;
    while (k < 512 && !last) {
      u64 m = find64(at, ','), e = find64(at, ']');
      char* b = at - 8;
      if (e) {
        m = (m | e) & _blsmsk_u64(e);
        at += _tzcnt_u64(e) + 1;
        last = 1;
      } else {
        at += 64;
        NEED(at < inputEnd);
      }
      u64* o = w + k;
      k += POP(m);
      do {
        _Pragma("GCC unroll 22") FOR(j, U) {
          u64 x = ld8(b + _tzcnt_u64(m));
          asm("" : "+r"(x));
          o[j] = x;
          m = _blsr_u64(m);
        }
        o += U;
      } while (m);
    }
    FOR(j, 8) w[k + j] = 0x3020202020202020;
    auto four = [&](V v) {
      V x = _mm256_sub_epi8(v, _mm256_set1_epi8('0'));
      V other = _mm256_cmpgt_epi8(_mm256_set1_epi8('0'), v) | _mm256_cmpgt_epi8(v, _mm256_set1_epi8('9'));
      other |= _mm256_srli_epi64(other, 8);
      other |= _mm256_srli_epi64(other, 16);
      other |= _mm256_srli_epi64(other, 32);
      V null = _mm256_cmpeq_epi64(_mm256_srli_epi64(v, 56), _mm256_set1_epi64x('l'));
      bad |= _mm256_cmpeq_epi8(v, _mm256_set1_epi8('-')) |
             _mm256_andnot_si256(null, _mm256_srli_epi64(other, 56));
      x = _mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_andnot_si256(other, x), S16(0x10a)), S32(0x10064));
      x = _mm256_add_epi64(_mm256_mul_epu32(x, S32(10000)), _mm256_srli_epi64(x, 32));
      bad |= _mm256_cmpgt_epi32(x, S32(32000));
      return x | (null & _mm256_set1_epi64x(0x80000000));
    };
    for (int j = 0; j < k; j += 8) {
      V x = _mm256_permutevar8x32_epi32(four(LD(w + j)) | _mm256_slli_epi64(four(LD(w + j + 4)), 32),
                                        _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
      STH(d + n + j, _mm_packs_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1)));
    }
    n += k;
    NEED(n < MAX_ROWS);
  }
  NEED(_mm256_testz_si256(bad, bad));
  return n;
}

static int loadTexts(i16* d, Col& c) {
  struct Key {
    u64 a, b;
  };

  const int SLOTS = 16384;
  u16* slot = zeros<u16>(SLOTS);
  Key* key = tmp<Key>(SLOTS / 2);
  int n = 0, count = 1;
  const u64 NUL = 0x6c6c756e;
  key[0] = {NUL, 0};
  char* from = at;
  u32* ends = tmp<u32>(600);
  for (bool last = 0; !last;) {
    int k = 0;
    char* base = at;
    while (k < 512 && !last) {
      u64 m = find64(at, ','), e = find64(at, ']');
      u32 b = at - base;
      if (e) {
        m = (m | e) & _blsmsk_u64(e);
        at += _tzcnt_u64(e) + 1;
        last = 1;
      } else {
        at += 64;
        NEED(at < inputEnd);
      }
      u32* o = ends + k;
      k += POP(m);
      do {
        _Pragma("GCC unroll 12") FOR(j, 12) {
          o[j] = b + _tzcnt_u64(m);
          m = _blsr_u64(m);
        }
        o += 12;
      } while (m);
    }
    FOR(j, k) {
      char* e = base + ends[j];
      from += *from == ' ';
      u64 len = e - from;
      NEED(len <= 14);
      u64 a = _bzhi_u64(ld8(from), len * 8), b = _bzhi_u64(ld8(from + 8), len * 8 - 64) & -(u64)(len > 8);
      from = e + 1;
      u32 h = (a + b * 31) * 0x9E3779B97F4A7C15 >> 50, s;
      while (s = slot[h], (key[s].a ^ a) | (key[s].b ^ b) | !s) {
        if (!s) {
          NEED(count < SLOTS / 2);
          key[slot[h] = s = count++] = {a, b};
          break;
        }
        h = (h + 1) % SLOTS;
      }
      d[n++] = s;
    }
    NEED(n < MAX_ROWS);
  }
  u64* order = tmp<u64>(count);
  i16* rank = tmp<i16>(count);
  u8* length = tmp<u8>(count);
  int m = 0;
  for (int i = 1; i < count; i++) {
    rank[i] = N16;
    if (key[i].a == NUL) continue;
    __m128i v = LDH(key + i);
    int len = _tzcnt_u32(_mm_movemask_epi8(_mm_cmpeq_epi8(v, __m128i{})));
    char* s = (char*)(key + i);
    length[i] = len;
    u32 odd =
        _mm_movemask_epi8(_mm_cmpgt_epi8(_mm_set1_epi8('#'), v) | _mm_cmpeq_epi8(v, _mm_set1_epi8('\\')));
    NEED(len > 1 && s[0] == '"' && s[len - 1] == '"' && POP(_bzhi_u32(odd, len)) == 2);
    order[m++] = _pext_u64(__builtin_bswap64(key[i].a), 0x7f7f7f7f7f7f00) << 16 | i;
  }
  sortKeys(order, m);
  breakTies(order, m, m, [&](int x, int y) {
    return key[x].a != key[y].a ? __builtin_bswap64(key[x].a) < __builtin_bswap64(key[y].a)
                                : __builtin_bswap64(key[x].b) < __builtin_bswap64(key[y].b);
  });

  UFOR(i, m) rank[(u16)order[i]] = i;
  gather(d, rank, (u16*)d, n);
  keep<i16>(n + PAD);
  c.dict = keep<Dict>(1);
  Cell* cell = keep<Cell>(m + 1) + 1;
  *c.dict = {cell, m};
  cell[-1] = {"null,", 5};
  FOR(i, m) {
    int k = (u16)order[i];
    STH(cell + i, LDH(key + k));
    cell[i].s[length[k]] = ',';
    cell[i].n = length[k] + 1;
    c.dict->longest = mx(c.dict->longest, length[k] + 1);
  }
  return n;
}

static int loadColumn(Col& c) {
  Scope scope;
  NEED(take('['));
  blank();
  c = {};
  i16* d = c.d = (i16*)heap;
  int n = 0;
  char* p = at;
  while (*p == 'n' || *p == 'u' || *p == 'l' || *p == ',' || *p == ' ') p++;
  if (*p == '"')
    n = loadTexts(d, c);
  else {
    int commas = 0;
    char* sample = at + (inputEnd - at > 8000 ? 3000 : 0);
    FOR(i, 16) commas += POP(find64(sample + i * 64, ','));
    if (!take(']'))
      n = commas < 168   ? loadNumbers<11>(d)
          : commas < 208 ? loadNumbers<14>(d)
          : commas < 256 ? loadNumbers<17>(d)
                         : loadNumbers<22>(d);
    keep<i16>(n + PAD);
  }
  u16 lo = 65535;
  i16 hi = 0, least = 0;
  FOR(i, n) lo = mn<u16>(lo, d[i]), hi = mx(hi, d[i]), least = mn(least, d[i]);
  c.lo = mn<int>(lo, hi);
  c.hi = hi;
  c.nullable = least < 0;
  fill(d + n, PAD * 2 + 64, 0x80008000);
  return n;
}

static Str keptText() {
  Str s = jsonText();
  char* p = keep<char>(s.n);
  FOR(i, s.n) p[i] = s.p[i];
  return {p, s.n};
}

static void loadTables() {
  tables = keep<Table>(8);
  NEED(take('{'));
  do {
    NEED(tableCount < 8);
    Table& t = tables[tableCount++];
    t.name = keptText();
    NEED(take(':') && take('{'));
    do {
      NEED(t.cols < MAX_COLS);
      t.names[t.cols] = keptText();
      NEED(take(':'));
      int n = loadColumn(t.col[t.cols]);
      NEED(!t.cols || n == t.n);
      t.n = n;
      t.cols++;
      nextColumn();
    } while (take(','));
    NEED(take('}'));
  } while (take(','));
  NEED(take('}'));
}
