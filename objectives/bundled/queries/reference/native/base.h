// Freestanding runtime: system calls, arenas, sorting, and the hand-over to the Python engine.
#include <immintrin.h>
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef __m256i V;
#define FOR(i, n) for (i64 i = 0, i##_end = (n); i < i##_end; i++)
#define UNROLL _Pragma("GCC unroll 4")
// A loop to vectorise. It runs past n to a multiple of 16, and every array has room for that.
#define VFOR(i, n)                                                \
  for (i64 i##_end = ((n) + 15) & ~15L, once = 1; once; once = 0) \
  _Pragma("GCC ivdep") for (i64 i = 0; i < i##_end; i++)
#define UFOR(i, n) UNROLL FOR(i, n)
#define LD(p) _mm256_loadu_si256((const V*)(p))
#define ST(p, v) _mm256_storeu_si256((V*)(p), v)
#define LDH(p) _mm_loadu_si128((const __m128i*)(p))
#define STH(p, v) _mm_storeu_si128((__m128i*)(p), v)
#define S16 _mm256_set1_epi16
#define S32 _mm256_set1_epi32
#define POP __builtin_popcountl
#ifdef PROF
static u64 prof[16], profLast;
#define TICK(k)               \
  {                           \
    u64 t_ = __rdtsc();       \
    prof[k] += t_ - profLast; \
    profLast = t_;            \
  }
#else
#define TICK(k)
#endif
const i32 N16 = -32768, N32 = -2147483647 - 1;
const i64 N64 = 1UL << 63;  // NULL at each width

template <class T>
static inline T mn(T a, T b) {
  return a < b ? a : b;
}

template <class T>
static inline T mx(T a, T b) {
  return a > b ? a : b;
}

template <class T>
static inline void swap(T& a, T& b) {
  T t = a;
  a = b;
  b = t;
}

static inline int bitsOf(u64 x) { return 64 - _lzcnt_u64(x); }

static inline u64 ld8(const void* p) {
  u64 x;
  __builtin_memcpy(&x, p, 8);
  return x;
}

static inline void st8(void* p, u64 x) { __builtin_memcpy(p, &x, 8); }

static inline u32 mask32(V v) { return _mm256_movemask_ps((__m256)v); }

static inline i64 sys(i64 n, i64 a = 0, i64 b = 0, i64 c = 0, i64 d = 0, i64 e = 0, i64 f = 0) {
  register i64 r10 asm("r10") = d, r8 asm("r8") = e, r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(n)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return n;
}

extern "C" void* memset(void* d, int c, u64 n) {
  void* p = d;
  asm volatile("rep stosb" : "+D"(p), "+c"(n) : "a"(c) : "memory");
  return d;
}

extern "C" void* memcpy(void* d, const void* s, u64 n) {
  void* p = d;
  asm volatile("rep movsb" : "+D"(p), "+S"(s), "+c"(n)::"memory");
  return d;
}

static inline void fill(void* p, i64 bytes, i32 v = 0) {
  UNROLL for (i64 i = 0; i < bytes; i += 32) ST((char*)p + i, S32(v));
}

// Lasting data grows up from `heap`; per-query scratch grows down from `top`.
static char *heap, *heapStart, *top, *input, *inputEnd, *outBuf, *out, **envp;
static int queriesDone;

template <class T>
static inline T* keep(i64 n) {
  char* p = heap;
  heap += (n * sizeof(T) + 191) & ~63L;
  return (T*)p;
}

template <class T>
static inline T* tmp(i64 n) {
  top -= (n * sizeof(T) + 191) & ~63L;
  return (T*)top;
}

template <class T>
static inline T* zeros(i64 n) {
  T* p = tmp<T>(n);
  fill(p, n * sizeof(T) + 32);
  return p;
}

struct Scope {
  char* mark = top;

  ~Scope() { top = mark; }
};

static void writeAll(int fd, char* p, char* e) {
  while (p < e) {
    i64 r = sys(1, fd, (i64)p, e - p);
    if (r > 0)
      p += r;
    else if (r != -11 && r != -4)
      sys(60, 1);
  }
}

static void flush() {
  writeAll(1, outBuf, out);
  out = outBuf;
}

static void writeCase(int fd);

// Anything outside the fast engine's limits: main.py answers this query and the rest.
[[noreturn]] __attribute__((cold, noinline)) static void bail() {
  flush();
  int fd = sys(319, (i64) "case", 0);
  writeCase(fd);
  sys(8, fd, 0, 0);
  sys(33, fd, 0);
  char b[16], *p = b + 15;
  *p = 0;
  do *--p = '0' + queriesDone % 10;
  while (queriesDone /= 10);
  const char* args[] = {"env", "python", "main.py", p, 0};
  sys(59, (i64) "/usr/bin/env", (i64)args, (i64)envp);
  for (;;) sys(60, 1);
}
#ifdef PROF
#define NEED(c)                                            \
  do {                                                     \
    if (!(c)) sys(1, 2, (i64) #c, sizeof(#c) - 1), bail(); \
  } while (0)
#else
#define NEED(c)                            \
  do {                                     \
    if (__builtin_expect(!(c), 0)) bail(); \
  } while (0)
#endif

// Loads a batch of values into registers before any of its stores. That speeds up scattered stores.
template <int B = 8, class L, class A>
static inline __attribute__((always_inline)) void batched(i64 n, L load, A apply) {
  i64 i = 0;
  for (; i + B <= n; i += B) {
    decltype(+load(0)) v[B];
    _Pragma("GCC unroll 8") FOR(j, B) v[j] = load(i + j);
    _Pragma("GCC unroll 8") FOR(j, B) asm volatile("" : "+r"(v[j])::"memory");
    _Pragma("GCC unroll 8") FOR(j, B) apply(i + j, v[j]);
  }
  for (; i < n; i++) apply(i, load(i));
}

#define BFOR(i, n, x, load, ...) \
  batched(n, [=](i64 i) -> u64 { return load; }, [=](i64 i, u64 x) { __VA_ARGS__; })

// Eight unaligned 32-bit values, by broadcast loads and blends, which beat the gather instruction on Zen.
// The lower half is from rows 0..3 and the upper half from rows UPPER..UPPER+3.
template <int SCALE, int UPPER = 4>
static inline V gather8(const char* d, const u16* r) {
  auto at = [=](int j) { return S32(*(const i32*)(d + r[j] * (i64)SCALE)); };
  auto four = [=](int j) {
    return _mm256_blend_epi32(_mm256_blend_epi32(at(j), at(j + 1), 0x22),
                              _mm256_blend_epi32(at(j + 2), at(j + 3), 0x88), 0xcc);
  };
  return _mm256_blend_epi32(four(0), four(UPPER), 0xf0);
}

static inline V gather16(const char* d, const u16* r) {
  return _mm256_packus_epi32(gather8<2, 8>(d, r) & S32(65535), gather8<2, 8>(d, r + 4) & S32(65535));
}

template <class T>
static void gather(T* o, const T* d, const u16* r, i64 n) {
  i64 i = 0;
  if constexpr (sizeof(T) == 2)
    for (; i + 16 <= n; i += 16) ST(o + i, gather16((char*)d, r + i));
  if constexpr (sizeof(T) == 4)
    for (; i + 4 <= n; i += 4) {
      auto at = [=](int j) { return _mm_set1_epi32(d[r[i + j]]); };
      STH(o + i, _mm_blend_epi32(_mm_blend_epi32(at(0), at(1), 2), _mm_blend_epi32(at(2), at(3), 8), 12));
    }
  for (; i < n; i++) o[i] = d[r[i]];
}

struct Str {
  const char* p;
  int n;

  bool operator==(Str o) const {
    if (n != o.n) return 0;
    for (int i = 0; i < n; i += 16)
      if (_bzhi_u32((u16)~_mm_movemask_epi8(_mm_cmpeq_epi8(LDH(p + i), LDH(o.p + i))), mn(n - i, 16)))
        return 0;
    return 1;
  }
};

// For each 8-bit mask, the shuffle that packs those 16-bit lanes, and the lanes' numbers.
struct Tables {
  alignas(64) u16 pack[256][8];
  u8 lane[256][8];

  constexpr Tables() : pack(), lane() {
    for (int m = 0; m < 256; m++) {
      int k = 0;
      for (int b = 0; b < 8; b++)
        if (m >> b & 1) lane[m][k] = b, pack[m][k++] = b * 514 + 256;
    }
  }
};

static constexpr Tables LUT;

static inline u16* emitLanes(u16* o, u32 m, int base) {
  STH(o, _mm_add_epi16(_mm_cvtepu8_epi16(_mm_loadl_epi64((__m128i*)LUT.lane[m])), _mm_set1_epi16(base)));
  return o + POP(m);
}

// Lists the positions below n that pass a test, which is given eight at a time.
template <class F>
static inline int positions(int n, u16* list, F test) {
  u16* o = list;
  int i = 0;
  for (; i + 32 <= n; i += 32) {
    u32 m[4];
    UFOR(j, 4) m[j] = test(i + j * 8);
    UFOR(j, 4) o = emitLanes(o, m[j], i + j * 8);
  }
  for (; i + 8 <= n; i += 8) o = emitLanes(o, test(i), i);
  if (i < n) o = emitLanes(o, test(i) & ((1 << (n - i)) - 1), i);
  return o - list;
}
