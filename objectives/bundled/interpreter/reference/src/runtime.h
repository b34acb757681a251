// Values, the heap, and the helpers that compiled code calls.
// A value is one word. If its low bit is 0, it is a 63-bit integer. Its low three bits are 1 for a float, 3 for a list
// and 5 for an object. Its low four bits are 7 if a header gives its type, and 15 for nil, a boolean or a string of up
// to 7 bytes.
typedef int64_t V;
typedef uint64_t U;
typedef uint32_t u32;
typedef uint8_t u8;
#define likely(x) __builtin_expect(!!(x), 1)
#define NOINL __attribute__((noinline))
enum { T_NIL, T_BOOL, T_STR, T_MAP, T_FN, T_CLASS, T_BIG, T_FLT, T_INT, T_LIST, T_OBJ };
enum { LEFT_F = 1, RIGHT_F = 2, SAW_STR = 4, SAW_MAP = 8, ONLY_LEFT_F = 16, ONLY_RIGHT_F = 32, SAW_SLOW = 64 };
enum { INT_KEY = 1, SHORT = 2, LONG = 4, OTHER = 8, MANY_SHAPES = 0xFFFF };
struct Feedback {
  u8 seen, kinds;
  uint16_t shape;
  u32 targets[3], runs, taken;
};  // runs and taken count the first lap: calls, branches, loop passes
struct Hdr {
  u8 t, ar;
  uint16_t pad;
  u32 n;
};
struct Str : Hdr {
  char* p;
  V canon;
  u32 hash, spare;
};
struct Ent {
  V k, v;
};
struct Map : Hdr {
  Ent* e;
  u32 used, cap;
  u32* idx;
};  // ar: the hash shift. pad: the shape, while the map is as its literal made it
struct List {
  V* d;
  V n, cap;
};  // n and cap are tagged
struct Big : Hdr {
  long sz;
  mp_limb_t d[];
};
struct Flt : Hdr {
  double d;
};
struct Clo : Hdr {
  void* code;
  V cap[];
};
struct Member {
  V method;
  long off;
};
struct Class : Hdr {
  void* code;
  V init;
  long size;
  Member m[];
};
const V EXC = 7, NIL = -113, FALSE = NIL + 16, TRUE = NIL + 32, UNSET = NIL + 48;
const U FBIAS = 3ull << 58;
#define AS(T, v) ((T*)((v)-7))
#define LI(v) ((List*)((v)-3))
alignas(64) static char arena[64 << 20];
static char *arenaTop = arena, *heapBase;
static V thrown, E_TYPE, E_RANGE, E_ZERO, E_FIELD, E_ARGS, typeNames[11];
static int nMembers, initId;
static void *classStub, *boundStub;
static bool lapMode;
static inline void* alloc(size_t n) {
  char* p = hp;
  hp += (n + 7) & ~7ul;
  return p;
}
static inline char* aligned() { return (char*)(((U)hp + 15) & -16); }
static inline void* allocHeader(size_t n) {
  char* p = aligned();
  hp = p + n;
  return p;
}
static void* salloc(size_t n) {
  char* p = arenaTop;
  arenaTop += (n + 15) & ~15ul;
  return p;
}
// A string of up to 7 bytes is always the word bytes<<8 | length<<4 | 15.
static inline bool isShort(V v) { return (v & 0x8F) == 15; }
static inline size_t shortLen(V v) { return v >> 4 & 7; }
static inline V mkShort(U bytes, size_t n) { return _bzhi_u64(bytes, 8 * n) << 8 | n << 4 | 15; }
static inline V fail(V e) {
  thrown = e;
  return EXC;
}
static inline bool is(V v, int t) { return (v & 15) == 7 && AS(Hdr, v)->t == t; }
static inline bool isStr(V v) { return isShort(v) || is(v, T_STR); }
static inline size_t strLen(V v) { return v & 8 ? shortLen(v) : AS(Str, v)->n; }
static inline int typeOf(V v) {
  if (!(v & 1)) return T_INT;
  int t = v & 7;
  return t == 7   ? (!(v & 8)     ? AS(Hdr, v)->t
                     : !(v & 128) ? T_STR
                     : v == NIL   ? T_NIL
                                  : T_BOOL)
         : t == 1 ? T_FLT
         : t == 3 ? T_LIST
                  : T_OBJ;
}
static inline bool isInteger(V v) { return !(v & 1) || is(v, T_BIG); }
static inline void copyBytes(void* d, const void* s, size_t n) {  // may write up to 32 bytes past the end
  auto part = [=](size_t i) { return _mm256_loadu_si256((__m256i*)((char*)s + i)); };
  auto store = [=](size_t i, __m256i x) { _mm256_storeu_si256((__m256i*)((char*)d + i), x); };
  if (n <= 32)
    store(0, part(0));
  else if (n <= 64) {
    auto x = part(0), y = part(32);
    store(0, x);
    store(32, y);
  } else if (n <= 256)
    for (size_t i = 0; i < n; i += 32) store(i, part(i));
  else
    memcpy(d, s, n);
}
// ---- numbers
static bool madeHeapFloat, heapFloats[4096];  // in the running program, and ever in each program
static inline V mkFloat(double d) {
  U b;
  memcpy(&b, &d, 8);
  b += FBIAS;
  b = b << 5 | b >> 59;
  if (likely((b & 7) == 1)) return b;
  madeHeapFloat = 1;
  Flt* f = (Flt*)allocHeader(16);
  *(U*)f = T_FLT;
  f->d = d;
  return (V)f + 7;
}
static V boxFloat(U b) {
  double d;
  memcpy(&d, &b, 8);
  return mkFloat(d);
}
static inline double getFloat(V v) {
  if ((v & 7) != 1) return AS(Flt, v)->d;
  U b = ((U)v >> 5 | (U)v << 59) - FBIAS;
  double d;
  memcpy(&d, &b, 8);
  return d;
}
struct Z {
  const mp_limb_t* d;
  long n;
  bool neg;
  mp_limb_t one;
  Z(V v) {
    if (v & 1) {
      Big* b = AS(Big, v);
      d = b->d;
      neg = b->sz < 0;
      n = labs(b->sz);
    } else {
      neg = v < 0;
      one = labs(v >> 1);
      d = &one;
      n = v != 0;
    }
  }
  mpz_srcptr z(mpz_t t) { return mpz_roinit_n(t, d, neg ? -n : n); }
};
static inline mp_limb_t* limbs() { return ((Big*)aligned())->d; }
static inline V finishBig(long n, bool neg) {
  Big* b = (Big*)aligned();
  while (n && !b->d[n - 1]) n--;
  if (!n) return 0;
  if (n == 1 && b->d[0] < (1ull << 62) + neg) return (neg ? -b->d[0] : b->d[0]) << 1;
  *(U*)b = T_BIG;
  b->sz = neg ? -n : n;
  hp = (char*)b + 16 + 8 * n;
  return (V)b + 7;
}
static V fromMpz(mpz_t z) {
  long n = mpz_size(z);
  bool neg = mpz_sgn(z) < 0;
  memcpy(limbs(), mpz_limbs_read(z), n * 8);
  mpz_clear(z);
  return finishBig(n, neg);
}
static inline int cmpMag(Z& a, Z& b) { return a.n != b.n ? (a.n < b.n ? -1 : 1) : mpn_cmp(a.d, b.d, a.n); }
typedef unsigned __int128 U2;
// Knuth's algorithm D, which beats GMP's set-up costs on a few words. The remainder is left in u.
template <long n>
static inline void shortDivide(U* q, U* u, const U* a, long an, const U* b) {
  U v[n];
  int s = __builtin_clzl(b[n - 1]);
  U c = 0;
  for (long i = 0; i < n; i++) {
    v[i] = b[i] << s | c;
    c = b[i] >> 1 >> (63 - s);
  }
  c = 0;
  for (long i = 0; i < an; i++) {
    u[i] = a[i] << s | c;
    c = a[i] >> 1 >> (63 - s);
  }
  u[an] = c;
  for (long j = an - n; j >= 0; j--) {
    U g = ~0ul, rem;
    if (u[j + n] < v[n - 1]) asm("divq %4" : "=a"(g), "=d"(rem) : "0"(u[j + n - 1]), "1"(u[j + n]), "r"(v[n - 1]));
    c = 0;
    for (long i = 0; i < n; i++) {
      U2 p = (U2)g * v[i] + c;
      c = (U)(p >> 64) + (u[j + i] < (U)p);
      u[j + i] -= (U)p;
    }
    for (u[j + n] -= c; u[j + n]; g--) {
      c = 0;
      for (long i = 0; i < n; i++) {
        U2 t = (U2)u[j + i] + v[i] + c;
        u[j + i] = t;
        c = t >> 64;
      }
      u[j + n] += c;
    }
    q[j] = g;
  }
  for (long i = 0; i < n; i++) u[i] = u[i] >> s | u[i + 1] << 1 << (63 - s);
}
template <int op>
static inline __attribute__((always_inline)) V bigOp(V x, V y) {
  Z a(x), b(y);
  mp_limb_t* r = limbs();
  Z *p = &a, *q = &b;
  if (op == '+' || op == '-') {
    if (op == '-') b.neg = !b.neg;
    if (a.neg == b.neg) {
      if (a.n < b.n) swap(p, q);
      if (p->n <= 4) {
        U c = 0;
        for (long i = 0; i < p->n; i++) {
          U2 t = (U2)p->d[i] + (i < q->n ? q->d[i] : 0) + c;
          r[i] = t;
          c = t >> 64;
        }
        r[p->n] = c;
        return finishBig(p->n + c, a.neg);
      }
      r[p->n] = mpn_add(r, p->d, p->n, q->d, q->n);
      return finishBig(p->n + 1, a.neg);
    }
    if (cmpMag(a, b) < 0) swap(p, q);
    mpn_sub(r, p->d, p->n, q->d, q->n);
    return finishBig(p->n, p->neg);
  }
  if (op == '*') {
    if (!a.n || !b.n) return 0;
    if (a.n < b.n) swap(p, q);
    if (p->n == 1) {
      auto m = (unsigned __int128)p->d[0] * q->d[0];
      r[0] = m;
      r[1] = m >> 64;
    } else if (q->n == 1 && p->n <= 5) {
      U c = 0, m = q->d[0];
      for (long i = 0; i < p->n; i++) {
        U2 t = (U2)p->d[i] * m + c;
        r[i] = t;
        c = t >> 64;
      }
      r[p->n] = c;
    } else if (q->n == 1)
      r[p->n] = mpn_mul_1(r, p->d, p->n, q->d[0]);
    else if (x == y)
      mpn_sqr(r, a.d, a.n);
    else
      mpn_mul(r, p->d, p->n, q->d, q->n);
    return finishBig(a.n + b.n, a.neg != b.neg);
  }
  if (!b.n) return fail(E_ZERO);
  if (a.n < b.n) return op == '/' ? 0 : x;
  if (b.n == 1) {
    U rem = 0, d = b.d[0];
    if (d == 2 && op == '/' && a.n <= 6)
      for (long i = a.n; i--;) {
        r[i] = a.d[i] >> 1 | rem << 63;
        rem = a.d[i];
      }
    else if (a.n <= 14)
      for (long i = a.n; i--;) {
        U w;
        asm("divq %4" : "=a"(w), "=d"(rem) : "0"(a.d[i]), "1"(rem), "r"(d));
        r[i] = w;
      }
    else if (op == '/')
      mpn_divrem_1(r, 0, a.d, a.n, d);
    else
      rem = mpn_mod_1(a.d, a.n, d);
    if (op == '/') return finishBig(a.n, a.neg != b.neg);
    r[0] = rem;
    return finishBig(1, a.neg);
  }
  if (b.n <= 6 && a.n <= 12) {
    U rest[14];
    (b.n == 2   ? shortDivide<2>
     : b.n == 3 ? shortDivide<3>
     : b.n == 4 ? shortDivide<4>
     : b.n == 5 ? shortDivide<5>
                : shortDivide<6>)(r, rest, a.d, a.n, b.d);
    if (op == '/') return finishBig(a.n - b.n + 1, a.neg != b.neg);
    for (long i = 0; i < b.n; i++) r[i] = rest[i];
    return finishBig(b.n, a.neg);
  }
  if (op == '/') {
    mpn_tdiv_qr(r, r + a.n + 1, 0, a.d, a.n, b.d, b.n);
    return finishBig(a.n - b.n + 1, a.neg != b.neg);
  }
  mpn_tdiv_qr(r + b.n + 1, r, 0, a.d, a.n, b.d, b.n);
  return finishBig(b.n, a.neg);
}
static NOINL double bigToDouble(V v) {
  Z a(v);
  if (a.n == 1) return a.neg ? -(double)a.d[0] : (double)a.d[0];
  int s = __builtin_clzl(a.d[a.n - 1]);
  auto t = ((unsigned __int128)a.d[a.n - 1] << 64 | a.d[a.n - 2]) << s;
  U top = t >> 64;
  bool st = (U)t;
  for (long i = 0; i < a.n - 2; i++) st |= a.d[i] != 0;
  double d = ldexp((double)(top | st), (a.n - 1) * 64 - s);
  return a.neg ? -d : d;
}
static inline double toDouble(V v) { return !(v & 1) ? (double)(v >> 1) : is(v, T_BIG) ? bigToDouble(v) : getFloat(v); }
static inline bool isNum(int t) { return t >= T_BIG && t <= T_INT; }
// ---- strings
static inline V mkStr(char* p, size_t n, u32 spare = 0) {
  Str* s = (Str*)allocHeader(32);
  *(U*)s = T_STR | n << 32;
  s->p = p;
  s->canon = 0;
  s->hash = 0;
  s->spare = spare;
  return (V)s + 7;
}
static inline U load8(const char* p) {
  U w;
  memcpy(&w, p, 8);
  return w;
}
static inline V subStr(char* p, size_t n) { return n < 8 ? mkShort(load8(p), n) : mkStr(p, n); }
static inline U tail(const char* p, size_t n) { return _bzhi_u64(load8(p), 8 * n); }
static inline char* putStr(char* o, V v) {
  if (v & 8) {
    U w = (U)v >> 8;
    memcpy(o, &w, 8);
    return o + shortLen(v);
  }
  size_t n = AS(Str, v)->n;
  copyBytes(o, AS(Str, v)->p, n);
  return o + n;
}
static inline u32 hashBytes(const char* p, size_t n) {
  U h = n;
  const U K = 0x9E3779B97F4A7C15;
  for (; n > 8; n -= 8, p += 8) {
    h = (h ^ load8(p)) * K;
    h ^= h >> 32;
  }
  auto m = (unsigned __int128)(h ^ tail(p, n)) * K;
  U r = (U)m ^ (U)(m >> 64);
  return (r * K) >> 32;
}
static inline bool sameBytes(const char* a, const char* b, size_t n) {
  return load8(a) == load8(b) && load8(a + n - 8) == load8(b + n - 8) && (n <= 16 || !memcmp(a, b, n));
}
struct Interned {
  Str** t;
  u32 mask, n;
};
static Interned interned, constantsInterned;
static NOINL void growInterned() {
  auto& I = interned;
  u32 m = I.mask * 4 + 3;
  Str** t = (Str**)alloc(8 * (m + 1ul));
  memset(t, 0, 8 * (m + 1ul));
  for (u32 i = 0; i <= I.mask; i++)
    if (Str* s = I.t[i]) {
      u32 j = s->hash & m;
      while (t[j]) j = (j + 1) & m;
      t[j] = s;
    }
  I.t = t;
  I.mask = m;
}
static NOINL V intern(Str* s) {
  auto& I = interned;
  u32 h = s->hash = hashBytes(s->p, s->n), i = h & I.mask;
  for (; Str* o = I.t[i]; i = (i + 1) & I.mask)
    if (o->hash == h && o->n == s->n && sameBytes(o->p, s->p, s->n)) return s->canon = o->canon;
  I.t[i] = s;
  if (++I.n * 3 > I.mask) growInterned();
  return s->canon = (V)s + 7;
}
static V constStr(const string& t) {
  if (t.size() < 8) {
    U w = 0;
    memcpy(&w, t.data(), t.size());
    return mkShort(w, t.size());
  }
  Str* s = (Str*)salloc(32);
  s->t = T_STR;
  s->n = t.size();
  s->p = (char*)salloc(t.size());
  memcpy(s->p, t.data(), t.size());
  return intern(s);
}
static NOINL V concatCopy(V x, V y) {
  size_t an = strLen(x), bn = strLen(y), n = an + bn;
  if (!an) return y;
  if (!bn) return x;
  size_t sp = an < 16 || bn > an ? 0 : AS(Str, x)->spare ? n + 32 : 88;
  char* p = (char*)alloc(n + sp);
  putStr(putStr(p, x), y);
  return mkStr(p, n, sp);
}
static inline __attribute__((always_inline)) V concat(V x, V y) {
  if (x & 8) {
    if (y & 8) {
      size_t an = shortLen(x), n = an + shortLen(y);
      U a = (U)x >> 8, b = (U)y >> 8;
      if (n < 8) return mkShort(a | b << 8 * an, n);
      U* w = (U*)alloc(64);
      w[0] = a | b << 8 * an;
      w[1] = b >> (64 - 8 * an);
      return mkStr((char*)w, n, 48);
    }
  } else {
    Str* a = AS(Str, x);
    size_t bn = strLen(y);
    if (a->spare >= bn + 32) {
      u32 sp = a->spare - bn;
      a->spare = 0;
      putStr(a->p + a->n, y);
      return mkStr(a->p, a->n + bn, sp);
    }
  }
  return concatCopy(x, y);
}
// The text of a number below 10^7, without branches.
static inline V shortDigits(U v) {
  U hi = v / 10000, x = hi | (v - hi * 10000) << 32, t = (x * 10486 >> 20) & 0x7F0000007F;
  x = t | (x - t * 100) << 16;
  t = (x * 103 >> 10) & 0x000F000F000F000F;
  x = t | (x - t * 10) << 8;
  int zeros = __builtin_ctzl(x | 1ul << 56) & 56;
  return (x | 0x3030303030303030) >> zeros << 8 | (64 - zeros) << 1 | 15;
}
static inline char* put(char* o, const char* s) {
  size_t n = strlen(s);
  memcpy(o, s, n);
  return o + n;
}
static inline char* showInt(char* o, long v) {
  if (v < 0) *o++ = '-', v = -v;
  if ((U)v < 10000000) return putStr(o, shortDigits(v));
  return to_chars(o, o + 24, (U)v).ptr;
}
static char* show(char* o, V v) {
  switch (typeOf(v)) {
    case T_INT: return showInt(o, v >> 1);
    case T_STR: return putStr(o, v);
    case T_NIL: return put(o, "nil");
    case T_BOOL: return v == TRUE ? put(o, "true") : put(o, "false");
    case T_FLT: {
      double d = getFloat(v), a = fabs(d);
      if (d != d) return put(o, "nan");
      if (a < 1e6) {
        double s = a * 1e6, r = nearbyint(s);
        if (fabs(s - r) < 0.499) {
          U u = r;
          if (signbit(d)) *o++ = '-';
          o = showInt(o, u / 1000000);
          showInt(o, u % 1000000 + 1000000);
          *o = '.';
          return o + 7;
        }
      }
      return to_chars(o, o + 400, d, chars_format::fixed, 6).ptr;
    }
    case T_BIG: {
      Z a(v);
      mpz_t t;
      mpz_get_str(o, 10, a.z(t));
      return o + strlen(o);
    }
    case T_LIST:
      *o++ = '[';
      for (long i = 0; i < LI(v)->n / 2; i++) {
        if (i) o = put(o, ", ");
        o = show(o, LI(v)->d[i]);
      }
      *o++ = ']';
      return o;
    case T_MAP: {
      Map* m = AS(Map, v);
      *o++ = '{';
      bool more = 0;
      for (u32 i = 0; i < m->used; i++)
        if (m->e[i].k != UNSET) {
          if (more) o = put(o, ", ");
          more = 1;
          o = show(put(show(o, m->e[i].k), ": "), m->e[i].v);
        }
      *o++ = '}';
      return o;
    }
    case T_FN: return put(o, "<function>");
    case T_CLASS: return put(o, "<class>");
    default: return put(o, "<object>");
  }
}
// ---- operators
template <int op>
static V arith(V a, V b, Feedback* f) {
  if (op != '%' && op != '/' && (a & 7) == 1 && (b & 7) == 1) {
    f->seen |= SAW_SLOW | 3;
    double x = getFloat(a), y = getFloat(b);
    return mkFloat(op == '+' ? x + y : op == '-' ? x - y : x * y);
  }
  f->seen |= SAW_SLOW;
  int s = typeOf(a), t = typeOf(b);
  if (op == '+' && s == T_STR && t == T_STR) {
    f->seen |= SAW_STR;
    V r = concat(a, b);
    f->kinds |= r & 8 ? SHORT : LONG;
    return r;
  }
  if (!isNum(s) || !isNum(t)) return fail(E_TYPE);
  if (s != T_FLT && t != T_FLT) {
    f->kinds |= OTHER;
    if ((op == '/' || op == '%') && !((a | b) & 1) && b && b != -2) return op == '/' ? a / b * 2 : a % b;
    return bigOp<op>(a, b);
  }
  if (op == '%') return fail(E_TYPE);
  f->seen |= s == t ? 3 : s == T_FLT ? LEFT_F | ONLY_LEFT_F : RIGHT_F | ONLY_RIGHT_F;
  double x = toDouble(a), y = toDouble(b);
  if (op == '/' && y == 0) return fail(E_ZERO);
  return mkFloat(op == '+' ? x + y : op == '-' ? x - y : op == '*' ? x * y : x / y);
}
// Positive integers below 2^128 are worked on in registers.
static inline bool asWide(V v, U2& w) {
  if (!(v & 1)) {
    w = v >> 1;
    return v > 0;
  }
  if (!is(v, T_BIG)) return 0;
  Big* b = AS(Big, v);
  w = (U2)(b->d[1] & -(b->sz >> 1)) << 64 | b->d[0];
  return (U)b->sz <= 2;
}
static inline V fromWide(U2 w) {
  if (w < 1ul << 62) return w * 2;
  Big* b = (Big*)allocHeader(32);
  *(U*)b = T_BIG;
  b->sz = 1 + (w >> 64 != 0);
  b->d[0] = w;
  b->d[1] = w >> 64;
  return (V)b + 7;
}
static inline U divideWords(U high, U low, U d, U& rest) {
  U q;
  asm("divq %4" : "=a"(q), "=d"(rest) : "0"(low), "1"(high), "r"(d) : "cc");
  return q;
}
static inline U2 divideWide(U2 x, U2 y, U2& rest) {
  U high = x >> 64, r;
  if (!(y >> 64)) {
    U top = 0;
    if (high >= (U)y) top = divideWords(0, high, y, high);
    U low = divideWords(high, x, y, r);
    rest = r;
    return (U2)top << 64 | low;
  }
  int s = __builtin_clzl(y >> 64);
  U q = divideWords(x >> 65, x >> 1, (y << s) >> 64, r) >> (63 - s);
  q -= q != 0;
  rest = x - q * y;
  bool more = rest >= y;
  rest -= y & -(U2)more;
  return q + more;
}
template <int op>
static V arithBig(V a, V b, Feedback* f) {
  U2 x, y, z;
  if (asWide(a, x) && asWide(b, y)) {
    if (op == '/' || op == '%') {
      if (op == '/' && y == 2) return fromWide(x >> 1);
      U2 rest, q = divideWide(x, y, rest);
      return fromWide(op == '/' ? q : rest);
    }
    if (!(op == '+'   ? __builtin_add_overflow(x, y, &z)
          : op == '-' ? __builtin_sub_overflow(x, y, &z)
                      : __builtin_mul_overflow(x, y, &z)))
      return fromWide(z);
  }
  return likely(isInteger(a) && isInteger(b) && (op == '*' || ((a | b) & 1))) ? bigOp<op>(a, b) : arith<op>(a, b, f);
}
static V multiplyModulo(V a, V b, V m, Feedback* f) {
  V p = arithBig<'*'>(a, b, f);
  return p == EXC ? p : arithBig<'%'>(p, m, f);
}
static V plusStr(V a, V b, Feedback* f) { return likely(isStr(a) && isStr(b)) ? concat(a, b) : arith<'+'>(a, b, f); }
static V negateValue(V a, V, Feedback* f) {
  int t = typeOf(a);
  if (t == T_FLT) {
    f->seen |= LEFT_F;
    return mkFloat(-getFloat(a));
  }
  return isNum(t) ? bigOp<'-'>(0, a) : fail(E_TYPE);
}
static NOINL int cmpNum(V a, V b, int s, int t) {  // -1, 0, 1, or 2 when unordered
  if (s != T_FLT && t != T_FLT) {
    Z x(a), y(b);
    if (x.neg != y.neg) return x.neg ? -1 : 1;
    int c = cmpMag(x, y);
    c = (c > 0) - (c < 0);
    return x.neg ? -c : c;
  }
  if (s != T_BIG && t != T_BIG) {
    long double x = s == T_INT ? (long double)(a >> 1) : getFloat(a),
                y = t == T_INT ? (long double)(b >> 1) : getFloat(b);
    return x < y ? -1 : x > y ? 1 : x == y ? 0 : 2;
  }
  double d = getFloat(s == T_FLT ? a : b);
  if (d != d) return 2;
  Z x(s == T_FLT ? b : a);
  mpz_t z;
  int c = mpz_cmp_d(x.z(z), d);
  c = (c > 0) - (c < 0);
  return s == T_FLT ? -c : c;
}
template <int op>
static V compare(V a, V b, Feedback* f) {
  f->seen |= SAW_SLOW;
  int s = typeOf(a), t = typeOf(b), c;
  if (s == T_STR && t == T_STR) {
    f->kinds |= a & b & 8 ? SHORT : LONG;
    U p = __builtin_bswap64(a & 8 ? (U)a >> 8 : load8(AS(Str, a)->p)),
      q = __builtin_bswap64(b & 8 ? (U)b >> 8 : load8(AS(Str, b)->p));
    long m = strLen(a), n = strLen(b);
    c = (p > q) - (p < q);
    if (!c && !((a | b) & 8)) c = memcmp(AS(Str, a)->p, AS(Str, b)->p, min(m, n));
    if (!c) c = m - n;
  } else if (s == T_BIG && t == T_BIG) {
    Big *x = AS(Big, a), *y = AS(Big, b);
    c = x->sz != y->sz ? x->sz - y->sz : x->sz < 0 ? mpn_cmp(y->d, x->d, -x->sz) : mpn_cmp(x->d, y->d, x->sz);
  } else {
    if (!isNum(s) || !isNum(t)) return fail(E_TYPE);
    if (s == T_FLT || t == T_FLT) f->seen |= s == t ? 3 : s == T_FLT ? LEFT_F | ONLY_LEFT_F : RIGHT_F | ONLY_RIGHT_F;
    c = cmpNum(a, b, s, t);
    if (c == 2) return 0;
  }
  return op == '<' ? c < 0 : op == 'l' ? c <= 0 : op == '>' ? c > 0 : c >= 0;
}
static V equalValues(V a, V b) {
  if (is(a, T_STR) && is(b, T_STR))
    return AS(Str, a)->n == AS(Str, b)->n && sameBytes(AS(Str, a)->p, AS(Str, b)->p, AS(Str, a)->n);
  int s = typeOf(a), t = typeOf(b);
  return isNum(s) && isNum(t) ? !cmpNum(a, b, s, t) : a == b;
}
// ---- maps: keys are canonical, so they compare as words. An index slot holds the offset of the end of its entry, and
// probing goes downwards.
static unordered_map<string, V> bigKeys;
static NOINL V bigKey(V k) {
  if (!is(k, T_BIG)) return EXC;
  Big* b = AS(Big, k);
  return bigKeys.emplace(string((char*)&b->sz, 8 + 8 * labs(b->sz)), k).first->second;
}
static inline V mapKey(V k) {
  if (!(k & 1) || isShort(k)) return k;
  if (likely(is(k, T_STR))) {
    V c = AS(Str, k)->canon;
    return c ? c : intern(AS(Str, k));
  }
  return bigKey(k);
}
static const U hashFactor = 0x9E3779B97F4A7C15 >> 1 | 1;
static inline U hashKey(Map* m, V k) { return (k * hashFactor) >> m->ar; }
static inline U maskOf(Map* m) { return ~0ul >> m->ar; }
static inline Ent* entryAt(Map* m, u32 offset) { return (Ent*)((char*)m->e + offset) - 1; }
static inline u32* findSlot(Map* m, V k) {
  U i = hashKey(m, k);
  while (m->idx[i] && entryAt(m, m->idx[i])->k != k) i = (i - 1) & maskOf(m);
  return m->idx + i;
}
static inline Ent* findEntry(Map* m, V k) {
  u32 j = *findSlot(m, k);
  return j ? entryAt(m, j) : 0;
}
static inline void indexEntries(Map* m) {
  U mask = maskOf(m), shift = m->ar;
  u32* idx = m->idx;
  Ent* e = m->e;
  memset(idx, 0, 4 * (mask + 1));
  for (u32 j = 0, n = m->used; j < n; j++) {
    U i = e[j].k * hashFactor >> shift;
    while (idx[i]) i = (i - 1) & mask;
    idx[i] = 16 * j + 16;
  }
}
static NOINL void growMap(Map* m) {
  u32 c = 8, n = 0;
  while (c < m->n * 2) c *= 2;
  if (c > 8 && c <= 2048 && m->n == m->used) c *= 2;
  Ent *e = m->e, *old = e;
  if (!m->pad && c <= m->cap && c * 4 > m->cap)
    c = m->cap;
  else
    e = (Ent*)alloc(c * 32ul + 16), m->idx = (u32*)(e + c + 1);
  for (u32 i = 0, used = m->used; i < used; i++) {
    Ent x = old[i];
    e[n] = x;
    n += x.k != UNSET;
  }
  m->e = e;
  m->used = n;
  m->cap = c;
  m->pad = 0;
  m->ar = __builtin_clzl(c * 4ul - 1);
  indexEntries(m);
}
static inline void mapPut(Map* m, V k, V v) {
  u32* s = findSlot(m, k);
  if (*s) {
    entryAt(m, *s)->v = v;
    return;
  }
  if (m->used == m->cap) growMap(m), s = findSlot(m, k);
  m->e[m->used++] = {k, v};
  m->n++;
  *s = 16 * m->used;
}
static inline void mapRemove(Map* m, V k) {
  u32 *s = findSlot(m, k), *idx = m->idx;
  if (!*s) return;
  if (m->pad) growMap(m), s = findSlot(m, k), idx = m->idx;
  entryAt(m, *s)->k = UNSET;
  m->used -= *s == 16 * m->used;
  if (!--m->n) m->used = 0;
  U mask = maskOf(m), hole = s - idx;
  for (U i = (hole - 1) & mask; idx[i]; i = (i - 1) & mask)
    if (((hashKey(m, entryAt(m, idx[i])->k) - i) & mask) >= ((hole - i) & mask)) idx[hole] = idx[i], hole = i;
  idx[hole] = 0;
}
static V newMap() {
  Map* m = (Map*)allocHeader(32 + 256);
  *(U*)m = T_MAP | 59 << 8;
  m->e = (Ent*)(m + 1);
  m->used = 0;
  m->cap = 8;
  m->idx = (u32*)(m->e + 8);
  for (int i = 0; i < 4; i++) _mm256_storeu_si256((__m256i*)m->idx + i, _mm256_setzero_si256());
  return (V)m + 7;
}
static V newSizedMap(long c) {
  Map* m = (Map*)allocHeader(32 + 32 * c);
  *(U*)m = T_MAP | __builtin_clzl(c * 4 - 1) << 8;
  m->e = (Ent*)(m + 1);
  m->used = 0;
  m->cap = c;
  m->idx = (u32*)(m->e + c);
  memset(m->idx, 0, 16 * c);
  return (V)m + 7;
}
// In the first lap, a literal learns how large its lists or maps grow. Each is measured when the next is made, or the
// program ends.
struct Growth {
  V latest;
  long least = INT32_MAX, most;
};
static vector<Growth*> growing;
static void measureGrowth(Growth* g) {
  if (V v = g->latest) {
    long n = (v & 7) == 3 ? LI(v)->n / 2 : AS(Map, v)->cap;
    g->least = min(g->least, n);
    g->most = max(g->most, n);
    g->latest = 0;
  }
}
static V noteLiteral(V v, Growth* g) {
  if (!g->latest) growing.push_back(g);
  measureGrowth(g);
  return g->latest = v;
}
static V mapFromPairs(V l) {
  Map* m = AS(Map, newMap());
  for (long i = 0; i < LI(l)->n / 2; i += 2) {
    V k = mapKey(LI(l)->d[i]);
    if (k == EXC) return fail(E_TYPE);
    mapPut(m, k, LI(l)->d[i + 1]);
  }
  return (V)m + 7;
}
// Literals with the same constant keys share a shape: one index, and entries that follow the header.
static vector<Map*> shapes(1);
static Map* shapeOf(const vector<V>& keys) {
  static map<vector<V>, Map*> known;
  Map*& m = known[keys];
  if (m) return m;
  m = (Map*)salloc(32 + 16 * keys.size());
  m->t = T_MAP;
  m->pad = shapes.size();
  shapes.push_back(m);
  m->n = m->used = m->cap = keys.size();
  m->e = (Ent*)(m + 1);
  for (size_t i = 0; i < keys.size(); i++) m->e[i].k = keys[i];
  m->ar = __builtin_clzl(keys.size() * 16 - 1);
  m->idx = (u32*)salloc(4 * (maskOf(m) + 1));
  indexEntries(m);
  return m;
}
static inline void noteMap(V c, V k, Feedback* f) {
  f->seen |= SAW_MAP;
  f->kinds |= !(k & 1) ? INT_KEY : isShort(k) ? SHORT : LONG;
  int s = AS(Map, c)->pad;
  f->shape = s && (!f->shape || f->shape == s) ? s : MANY_SHAPES;
}
static V getItem(V c, V k, Feedback* f) {
  if (is(c, T_MAP)) {
    noteMap(c, k, f);
    if ((k = mapKey(k)) == EXC) return fail(E_TYPE);
    Ent* e = findEntry(AS(Map, c), k);
    return e ? e->v : NIL;
  }
  if (isStr(c)) {
    f->seen |= SAW_STR;
    f->kinds |= c & 8 ? SHORT : LONG;
    if (!(k & 1) && (U)k / 2 < strLen(c)) return mkShort(c & 8 ? c >> (8 + 4 * k) : AS(Str, c)->p[k / 2], 1);
  } else {
    f->seen |= SAW_SLOW;
    if ((c & 7) != 3) return fail(E_TYPE);
    if (!(k & 1) && (U)k < (U)LI(c)->n) return LI(c)->d[k / 2];
  }
  return fail(isInteger(k) ? E_RANGE : E_TYPE);
}
static V setItem(V c, V k, V v, Feedback* f) {
  if (is(c, T_MAP)) {
    noteMap(c, k, f);
    if ((k = mapKey(k)) == EXC) return fail(E_TYPE);
    mapPut(AS(Map, c), k, v);
    return 0;
  }
  f->seen |= SAW_SLOW;
  if ((c & 7) != 3) return fail(E_TYPE);
  if (!(k & 1) && (U)k < (U)LI(c)->n) {
    LI(c)->d[k / 2] = v;
    return 0;
  }
  return fail(isInteger(k) ? E_RANGE : E_TYPE);
}
// ---- objects: a class pointer and slots. Fields that the class did not foresee go to a side table.
static unordered_map<U, V> extraFields;
static inline Class* classOf(V o) { return *(Class**)(o - 5); }
static V getField(V o, long id, Feedback* f) {
  f->seen |= SAW_SLOW;
  if ((o & 7) != 5) return fail(E_TYPE);
  Member& m = classOf(o)->m[id];
  if (m.off) {
    V v = *(V*)(o - 5 + m.off);
    if (v != UNSET) return v;
  } else if (!extraFields.empty()) {
    auto i = extraFields.find(o * 65521 + id);
    if (i != extraFields.end()) return i->second;
  }
  if (!m.method) return fail(E_FIELD);
  Clo* c = (Clo*)allocHeader(32);
  *(U*)c = *AS(U, m.method);
  c->code = boundStub;
  c->cap[0] = m.method;
  c->cap[1] = o;
  return (V)c + 7;
}
static V setField(V o, long id, V v, Feedback* f) {
  f->seen |= SAW_SLOW;
  if ((o & 7) != 5) return fail(E_TYPE);
  long off = classOf(o)->m[id].off;
  if (off)
    *(V*)(o - 5 + off) = v;
  else
    extraFields[o * 65521 + id] = v;
  return 0;
}
// Remembers the first three fixed functions that a call reaches. A heap closure counts as 1.
static void noteTarget(V f, Feedback* fb) {
  u32 t = is(f, T_FN) && (char*)f < arenaTop ? f : 1;
  for (u32& x : fb->targets)
    if (!x || x == t) {
      x = t;
      return;
    }
  fb->kinds = OTHER;
}
static V noMethod(V o) { return fail((o & 7) == 5 ? E_FIELD : E_TYPE); }
static V badCall(V f) { return fail(is(f, T_FN) || is(f, T_CLASS) ? E_ARGS : E_TYPE); }
struct ClassPlan {
  vector<int> methods, fields;
  bool hasParent;
};
static size_t classBytes() { return sizeof(Class) + nMembers * sizeof(Member); }
static V buildClass(Class* c, ClassPlan* p, V* parts) {
  if (p->hasParent) {
    if (!is(*parts, T_CLASS)) return fail(E_TYPE);
    memcpy(c, AS(Class, *parts++), classBytes());
  } else {
    memset(c, 0, classBytes());
    c->size = 8;
  }
  for (int id : p->methods) c->m[id].method = *parts++;
  for (int id : p->fields)
    if (!c->m[id].off) {
      c->m[id].off = c->size;
      c->size += 8;
    }
  c->t = T_CLASS;
  c->code = classStub;
  c->init = c->m[initId].method;
  c->ar = c->init ? AS(Hdr, c->init)->ar : 1;
  return (V)c + 7;
}
static V makeClass(V parts, ClassPlan* p) { return buildClass((Class*)allocHeader(classBytes()), p, LI(parts)->d); }
// ---- built-in functions
static inline List* newList(long n) {
  List* l = (List*)alloc(24 + 8 * n);
  l->d = (V*)(l + 1);
  l->n = l->cap = 2 * n;
  return l;
}
static V b_push(V x, V v) {
  if ((x & 7) != 3) return fail(E_TYPE);
  List* l = LI(x);
  long n = l->n / 2;
  if (l->n == l->cap) {
    long c = n < 4 ? 8 : n < 64 ? n * 4 : n * 2;
    if ((char*)(l->d + n) == hp)
      hp += (c - n) * 8;
    else {
      V* d = (V*)alloc(c * 8);
      copyBytes(d, l->d, n * 8);
      l->d = d;
    }
    l->cap = 2 * c;
  }
  l->d[n] = v;
  l->n += 2;
  return NIL;
}
// Does `for (i in 0..end) { push(x, v); }`.
static V fillList(V x, V end, V v) {
  if (end & 1) {
    if (!is(end, T_BIG)) return fail(E_TYPE);
    if (AS(Big, end)->sz < 0) return 0;
    end = 2;
  }
  if (end <= 0) return 0;
  if ((x & 7) != 3) return fail(E_TYPE);
  List* l = LI(x);
  long n = l->n / 2, c = n + end / 2;
  if (2 * c > l->cap) {
    long room = max(c, 2 * n);
    if ((char*)(l->d + l->cap / 2) == hp)
      hp = (char*)(l->d + room);
    else {
      V* d = (V*)alloc(room * 8);
      copyBytes(d, l->d, n * 8);
      l->d = d;
    }
    l->cap = 2 * room;
  }
  V *p = l->d + n, *z = l->d + c;
  l->n = 2 * c;
  if (c - n < 4) {
    while (p < z) *p++ = v;
    return 0;
  }
  auto four = _mm256_set1_epi64x(v);
  for (z -= 4; p < z; p += 4) _mm256_storeu_si256((__m256i*)p, four);
  _mm256_storeu_si256((__m256i*)z, four);
  return 0;
}
static V b_pop(V x) { return fail((x & 7) == 3 ? E_RANGE : E_TYPE); }  // only the failures come here
static V snapshot(V x) {
  List* l = newList(LI(x)->n / 2);
  copyBytes(l->d, LI(x)->d, l->n * 4);
  return (V)l + 3;
}
static string output;
static void flushOutput() {
  for (size_t i = 0; i < output.size();) {
    long n = write(1, output.data() + i, output.size() - i);
    if (n <= 0) break;
    i += n;
  }
  output.clear();
}
static V b_print(V v) {
  char* e = show(hp, v);
  *e++ = '\n';
  output.append(hp, e - hp);
  if (output.size() > 60000) flushOutput();
  return NIL;
}
static V smallIntStr[1000];
static V b_str(V v) {
  if (!(v & 1) && (U)v < 20000000) return shortDigits(v >> 1);
  if (!(v & 1) && (U)-v < 2000000) {
    V s = shortDigits(-v >> 1);
    return (s & -256) << 8 | '-' << 8 | ((s & 255) + 16);
  }
  if (isStr(v)) return v;
  char* p = hp;
  size_t n = show(p, v) - p;
  alloc(n);
  return subStr(p, n);
}
static V b_len(V v) {
  return (v & 7) == 3                   ? LI(v)->n
         : isShort(v)                   ? 2 * shortLen(v)
         : is(v, T_STR) || is(v, T_MAP) ? 2l * AS(Hdr, v)->n
                                        : fail(E_TYPE);
}
static V b_keys(V v) {
  if (!is(v, T_MAP)) return fail(E_TYPE);
  Map* m = AS(Map, v);
  List* l = newList(m->n);
  V* d = l->d;
  for (Ent *e = m->e, *z = e + m->used; e < z; e++) {
    *d = e->k;
    d += e->k != UNSET;
  }
  return (V)l + 3;
}
static V b_remove(V v, V k) {
  if (!is(v, T_MAP) || (k = mapKey(k)) == EXC) return fail(E_TYPE);
  mapRemove(AS(Map, v), k);
  return NIL;
}
static V b_slice(V v, V a, V b) {
  bool li = (v & 7) == 3;
  if (!li && !isStr(v)) return fail(E_TYPE);
  if ((a | b) & 1) return fail(isInteger(a) && isInteger(b) ? E_RANGE : E_TYPE);
  if (a < 0 || a > b || b > (li ? LI(v)->n : 2l * (long)strLen(v))) return fail(E_RANGE);
  a >>= 1;
  b >>= 1;
  if (!li) return v & 8 ? mkShort((U)v >> 8 >> 8 * a, b - a) : subStr(AS(Str, v)->p + a, b - a);
  List* l = newList(b - a);
  copyBytes(l->d, LI(v)->d + a, (b - a) * 8);
  return (V)l + 3;
}
static V b_int(V v) {
  if (isInteger(v)) return v;
  if (typeOf(v) != T_FLT) return fail(E_TYPE);
  double d = getFloat(v);
  if (fabs(d) < 4e18) return (V)d * 2;
  if (!isfinite(d)) return fail(E_TYPE);
  mpz_t z;
  mpz_init_set_d(z, d);
  return fromMpz(z);
}
static V b_sqrt(V v) {
  if (!isNum(typeOf(v))) return fail(E_TYPE);
  double d = toDouble(v);
  return d < 0 ? fail(E_TYPE) : mkFloat(sqrt(d));
}
static V b_ord(V v) { return (u8)v == 31 ? v >> 7 : fail(E_TYPE); }
static V b_chr(V v) { return !(v & 1) && (U)v < 256 ? v << 7 | 31 : fail(E_TYPE); }
static V b_type(V v) { return typeNames[typeOf(v)]; }
static V b_hasTime() {
  return clock() < (lapMode ? 12 : 1) * CLOCKS_PER_SEC && hp - heapBase < (800l << 20) ? TRUE : FALSE;
}
static V checkRange(V a, V b) { return isInteger(a) && isInteger(b) ? 0 : fail(E_TYPE); }
static V clampEnd(V b) { return !is(b, T_BIG) ? fail(E_TYPE) : AS(Big, b)->sz < 0 ? INT64_MIN : INT64_MAX - 1; }
enum {
  B_PRINT,
  B_STR,
  B_LEN,
  B_PUSH,
  B_POP,
  B_KEYS,
  B_REMOVE,
  B_SLICE,
  B_INT,
  B_SQRT,
  B_ORD,
  B_CHR,
  B_TYPE,
  B_TIME,
  B_COUNT
};
static const struct {
  const char* name;
  size_t arity;
  void* fn;
} builtins[] = {{"print", 1, (void*)b_print},   {"str", 1, (void*)b_str},         {"len", 1, (void*)b_len},
                {"push", 2, (void*)b_push},     {"pop", 1, (void*)b_pop},         {"keys", 1, (void*)b_keys},
                {"remove", 2, (void*)b_remove}, {"slice", 3, (void*)b_slice},     {"int", 1, (void*)b_int},
                {"sqrt", 1, (void*)b_sqrt},     {"ord", 1, (void*)b_ord},         {"chr", 1, (void*)b_chr},
                {"type", 1, (void*)b_type},     {"has_time", 0, (void*)b_hasTime}};
static void resetHeap() {
  hp = heapBase;
  interned = constantsInterned;
  size_t n = 8 * (interned.mask + 1ul);
  interned.t = (Str**)memcpy(alloc(n), interned.t, n);
  if (!bigKeys.empty()) bigKeys.clear();
  if (!extraFields.empty()) extraFields.clear();
}
static void initRuntime() {
  size_t size = 1700l << 20;
  while ((hp = (char*)mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) == MAP_FAILED)
    size -= 100 << 20;
  madvise(hp, size, MADV_HUGEPAGE);
  interned = {(Str**)alloc(8 * 1024), 1023, 0};
  for (int i = 0; i < 1000; i++) smallIntStr[i] = shortDigits(i);
  E_TYPE = constStr("type error");
  E_RANGE = constStr("index out of range");
  E_ZERO = constStr("division by zero");
  E_FIELD = constStr("no such field");
  E_ARGS = constStr("wrong number of arguments");
  int i = 0;
  for (auto s : {"nil", "bool", "string", "map", "function", "class", "int", "float", "int", "list", "object"})
    typeNames[i++] = constStr(s);
}
