// The native engine: reads a case, answers its queries, prints JSON.
#include "base.h"
#include "sort.h"
#include "load.h"
#include "parse.h"
#include "source.h"
#include "expr.h"
#include "group.h"
#include "query.h"

const int OUT_SIZE = 98304, BLOCK = 128;

// The eight digit values of v, the first in the lowest byte.
static inline u64 eight(u32 v) {
  u64 x = v / 10000 | u64(v % 10000) << 32, h = x * 5243 >> 19 & 0x7f0000007f;
  x = h | (x - h * 100) << 16;
  h = x * 103 >> 10 & 0xf000f000f000f;
  return h | (x - h * 10) << 8;
}

const u64 ZEROS = 0x3030303030303030;

static void formatWide(Cell& c, i64 v) {
  if (v == N64) {
    c = {"null,", 5};
    return;
  }
  char* p = c.s;
  *p = '-';
  p += v < 0;
  u64 u = v < 0 ? -v : v, high = u / 100000000, x = eight(high ? high : u);
  int skip = _tzcnt_u64(x | 1UL << 56) / 8;
  st8(p, (x | ZEROS) >> skip * 8);
  p += 8 - skip;
  if (high) st8(p, eight(u % 100000000) | ZEROS), p += 8;
  *p++ = ',';
  c.n = p - c.s;
}

// Formats values of at most six digits, four at a time: each becomes 8 bytes and a length.
static void formatShort(Cell* o, i32* v, int n) {
  for (int i = 0; i < n; i += 4) {
    V raw = _mm256_cvtepi32_epi64(LDH(v + i)), x = _mm256_cvtepu32_epi64(_mm_abs_epi32(LDH(v + i)));
    auto K = [](u64 k) { return _mm256_set1_epi64x(k); };
    x = _mm256_mul_epu32(x, K(10));
    V high = _mm256_srli_epi64(_mm256_mul_epu32(x, K(0xD1B71759)), 45);
    x = high | _mm256_slli_epi64(x - _mm256_mul_epu32(high, K(10000)), 32);
    high = _mm256_srli_epi16(_mm256_mulhi_epu16(x, S32(5243)), 3);
    x = high | _mm256_slli_epi32(_mm256_sub_epi16(x, _mm256_mullo_epi16(high, S32(100))), 16);
    high = _mm256_mulhi_epu16(x, S16(6554));
    x = high | _mm256_slli_epi16(_mm256_sub_epi16(x, _mm256_mullo_epi16(high, S16(10))), 8);
    V t = x | K(1UL << 48), lead = _mm256_cmpeq_epi8((t - K(1)) & ~t, S16(-1)),
      negative = _mm256_cmpgt_epi64(V{}, raw);
    V skip = _mm256_sad_epu8(lead & _mm256_set1_epi8(1), V{}) + negative;
    x = _mm256_srlv_epi64(x | K(0x2c30303030303030), _mm256_slli_epi64(skip, 3)) - (negative & K(3));
    V null = _mm256_cmpeq_epi64(raw, K((i64)N32)),
      len = _mm256_slli_epi64(_mm256_blendv_epi8(K(8) - skip, K(5), null), 56);
    x = _mm256_blendv_epi8(x, K(0x2c6c6c756e), null);
    V a = _mm256_unpacklo_epi64(x, len), b = _mm256_unpackhi_epi64(x, len);
    ST(o + i, _mm256_permute2x128_si256(a, b, 0x20));
    ST(o + i + 2, _mm256_permute2x128_si256(a, b, 0x31));
  }
}

// The texts of NULL and 0..SMALL-1, eight bytes apart. As in a Cell, each one's length is 15 bytes after its
// start.
const int SMALL = 14000;
static u64* smallTexts;
static char* origin;

static void makeSmallTexts() {
  u64* t = smallTexts = keep<u64>(SMALL + 2) + 1;
  origin = (char*)t;
  t[-1] = 0x2c6c6c756e;
  FOR(i, 10) t[i] = '0' + i | ',' << 8 | 2UL << 56;
  for (int i = 1, length = 2, next = 10; i < SMALL / 10; i++) {
    if (i == next) length++, next *= 10;
    int s = length * 8 - 8;
    u64 x = _bzhi_u64(t[i], s) | (0x2c30UL << s) | (length + 1UL) << 56, one = 1UL << s;
    _Pragma("GCC unroll 10") FOR(j, 10) t[i * 10 + j] = x + j * one;
  }
  t[0] += 3UL << 56;
  for (int i = 10; i < SMALL; i *= 10) t[i] -= 1UL << 56;
  t[SMALL] = 6UL << 56;
}

// Finds each row's text, as an offset from `origin`. Those that are in no table are made in `room`.
// Says whether all are at most eight bytes long.
static bool format(Col& c, u16* order, int from, int n, Cell* room, i32* o) {
  i32 buffer[BLOCK + 16], *v = buffer, first = (char*)room - origin;
  u16* rows = order + from;
  if (c.d64) {
    FOR(i, n) {
      i64 x = c.d64[order ? rows[i] : from + i];
      if (c.dict)
        room[i] = c.dict->cell[mx(x, -1L)];
      else
        formatWide(room[i], x);
      o[i] = first + i * 16;
    }
    return 0;
  }
  if (c.d) {
    i16 picked[BLOCK + 16], *h = picked;
    if (order)
      gather(h, c.d, rows, n);
    else
      h = c.d + from;
    VFOR(i, n) v[i] = h[i] == N16 ? N32 : h[i];
  } else if (order)
    gather(v, c.d32, rows, n);
  else if (n == BLOCK)
    v = c.d32 + from;
  else
    VFOR(i, n) v[i] = c.d32[from + i];
  if (n < BLOCK) fill(v + n, 64);
  if (c.dict) {
    first = (char*)c.dict->cell - origin;
    VFOR(i, n) o[i] = first + mx(v[i], -1) * 16;
    return c.dict->longest <= 8;
  }
  u32 most = 0;
  VFOR(i, n) most = mx<u32>(most, v[i] & ~N32);
  if (most < SMALL) {
    VFOR(i, n) o[i] = mx(v[i], -1) * 8;
    return 1;
  }
  i32 size = 0;
  VFOR(i, n) size = mx(size, mx(v[i], -v[i])), o[i] = first + i * 16;
  formatShort(room, v, n);
  if (size < 1000000) return 1;
  u16 big[BLOCK + 16];
  int m = positions(
      n, big, [&](int i) { return mask32(_mm256_cmpgt_epi32(_mm256_abs_epi32(LD(v + i)), S32(999999))); });
  FOR(j, m) formatWide(room[big[j]], v[big[j]]);
  return 0;
}

template <int C, class T>
static inline char* joinCells(char* p, i32* at, int n, int cols) {
  char* base = origin;
  *p++ = '[';
  FOR(i, n) {
    if constexpr (C > 0) {
      T v[C];
      u64 len[C];
      _Pragma("GCC unroll 5") FOR(t, C) {
        Cell* c = (Cell*)(base + at[t * BLOCK + i]);
        __builtin_memcpy(v + t, c, sizeof(T));
        len[t] = c->n;
      }
      _Pragma("GCC unroll 5") FOR(t, C) {
        __builtin_memcpy(p, v + t, sizeof(T));
        p += len[t];
      }
    } else
      FOR(t, cols) {
        Cell* c = (Cell*)(base + at[t * BLOCK + i]);
        STH(p, LDH(c));
        p += c->n;
      }
    __builtin_memcpy(p - 1, "],[", 4);
    p += 2;
  }
  return p - 1;
}

template <class T>
static char* joinRows(char* p, i32* at, int n, int C) {
  return C == 1   ? joinCells<1, T>(p, at, n, C)
         : C == 2 ? joinCells<2, T>(p, at, n, C)
         : C == 3 ? joinCells<3, T>(p, at, n, C)
         : C == 4 ? joinCells<4, T>(p, at, n, C)
         : C == 5 ? joinCells<5, T>(p, at, n, C)
                  : joinCells<0, T>(p, at, n, C);
}

static void print(Result& r) {
  FOR(t, r.cols) if (i64* d = r.col[t].d64) FOR(i, r.n) {
    i64 v = d[r.order ? r.order[i] : i];
    NEED(v == N64 || mx(v, -v) < 10000000000000);
  }
  *out++ = queriesDone ? ',' : '[';
  *out++ = '[';
  Cell* room = tmp<Cell>(BLOCK * r.cols);
  i32* cells = tmp<i32>(BLOCK * r.cols);
  for (int i = 0; i < r.n; i += BLOCK) {
    int n = mn(BLOCK, r.n - i), C = r.cols;
    if (out - outBuf >= OUT_SIZE) {
      TICK(12) flush();
      TICK(13)
    }
    bool narrow = 1;
    FOR(t, C) narrow &= format(r.col[t], r.order, i, n, room + t * BLOCK, cells + t * BLOCK);
    out = narrow ? joinRows<u64>(out, cells, n, C) : joinRows<__m128i>(out, cells, n, C);
  }
  out -= r.n > 0;
  *out++ = ']';
  if (out - outBuf >= OUT_SIZE) flush();
  TICK(12)
}

// The text of the loaded columns is gone, so the fallback gets them printed afresh, and then the rest of the
// input.
static void writeCase(int fd) {
  char* p = heap;
  auto text = [&](const char* s) {
    while (*s) *p++ = *s++;
  };
  auto name = [&](Str s) {
    *p++ = '"';
    FOR(i, s.n)* p++ = s.p[i];
    text("\":");
  };
  FOR(i, tableCount) {
    Table& t = tables[i];
    if (!t.cols) break;
    text(i ? "}," : "{\"tables\":{");
    name(t.name);
    FOR(k, t.cols) {
      Col& c = t.col[k];
      text(k ? "," : "{");
      name(t.names[k]);
      text("[");
      FOR(j, t.n) {
        Cell x;
        if (c.dict)
          x = c.dict->cell[mx<int>(c.d[j], -1)];
        else
          formatWide(x, valueAt(c, j));
        STH(p, LDH(&x));
        p += x.n;
      }
      p -= t.n > 0;
      text("]");
    }
  }
  writeAll(fd, heap, p);
  writeAll(fd, checkpoint, inputEnd);
  while (i64 r = readSome(heap, 1 << 20)) writeAll(fd, heap, heap + r);
}

extern "C" [[noreturn]] __attribute__((used)) void start(i64* stack) {
  envp = (char**)stack + stack[0] + 2;
  TICK(15)
  const i64 HUGE = 2 << 20, REGION = 1536L << 20;
  char* base = (char*)((sys(9, 0, REGION + HUGE, 3, 0x4022, -1, 0) + HUGE - 1) & -HUGE);
  base += REGION / 2;
  sys(28, (i64)base, 2 * HUGE, 14);
  base += 1700 << 10;  // two huge pages hold a usual case: scratch below, lasting data above
  sys(72, 0, 1031, 1 << 20);
  sys(72, 1, 1031, 1 << 20);  // larger pipes
  heap = heapStart = base;
  at = inputEnd = input = base - WINDOW;
  top = input - 64;
  out = outBuf = keep<char>(OUT_SIZE + BLOCK * (MAX_TERMS * 16 + 2));
  TICK(14)
  nextColumn();
  NEED(take('{') && jsonText() == (Str{"tables", 6}) && take(':'));
  loadTables();
  keepRest();
  top = base - 64;
  makeSmallTexts();
  NEED(take(',') && jsonText() == (Str{"queries", 7}) && take(':') && take('['));
  TICK(0)
  do {
    Scope scope;
    Result r;
    Query* q = parse(jsonText());
    TICK(1) run(q, r);
    print(r);
    queriesDone++;
  } while (take(','));
  *out++ = ']';
  *out++ = '\n';
  flush();
#ifdef PROF
  FOR(i, 15) {
    Cell c;
    formatWide(c, i);
    writeAll(2, c.s, c.s + c.n);
    formatWide(c, prof[i] / 1000);
    c.s[c.n - 1] = ' ';
    writeAll(2, c.s, c.s + c.n);
  }
  Cell c;
  formatWide(c, heap - base);
  writeAll(2, c.s, c.s + c.n);
  i64* z = (i64*)(base - (4 << 20));
  while (!*z) z++;
  formatWide(c, base - (char*)z);
  writeAll(2, c.s, c.s + c.n);
#endif
  for (;;) sys(231, 0);
}

asm(".globl _start\n_start: mov %rsp,%rdi\n and $-64,%rsp\n call start");
