// Values, the collector, big integers, strings, maps, objects and built-ins. No libc.
typedef long V;
typedef unsigned long U;
typedef unsigned u32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned __int128 W;
#define F(i, n) for (long i = 0; i < (long)(n); i++)
#define INL static inline __attribute__((always_inline))
#define NOI static __attribute__((noinline))
#define API __attribute__((used, externally_visible))
#define EXC 13L     // returned in place of a value while `thrown` unwinds
#define ABSENT 29L  // an unset field or a removed key

enum { TNIL, TBOOL, TBIG, TFLT, TSTR, TLIST, TMAP, TFN, TCLS, TOBJ };

typedef struct {
  u32 type, x;
  void* code;
  V v[];
} Hd;  // everything with tag 13 starts so

typedef struct {
  u32 len, cap;
  V* a;
  V in[];
} List;  // len and cap are doubled

typedef struct {
  u32 len, hash;
  u8* p;
  u8 in[];
} Str;

typedef struct {
  V k, v;
} Ent;

typedef struct {
  u32 type, used;
  void* code;
  Ent* e;
  u32* ix;
  u32 cap, live, shift, dense;
  Ent in[];
} Map;

typedef struct {
  u32 type, neg;
  void* code;
  long n;
  U d[];
} Big;

typedef struct {
  V cls;
  long size;
  V init;
  u16 off[];
} Shape;  // then the methods, at methoff

typedef struct {
  Shape* s;
  V extra;
} Obj;

#define H(v) ((Hd*)((v) - 13))
#define L(v) ((List*)((v) - 1))
#define S(v) ((Str*)((v) - 9))
#define M(v) ((Map*)((v) - 13))
#define O(v) ((Obj*)((v) - 5))
#define isI(v) (!((v) & 1))
#define isL(v) (((v) & 15) == 1)
#define isS(v) (((v) & 15) == 9)
#define isO(v) (((v) & 15) == 5)
#define isT(v, t) (((v) & 15) == 13 && H(v)->type == t)
#define isF(v) (((v) & 3) == 3 || isT(v, TFLT))
#define isZ(v) (isI(v) || isT(v, TBIG))
// A map's `code` tells how many inline entries it has. These three lie below all other code.
extern char inline8[], inline4[], inline2[], notfn[], boundfn[], construct[];

static struct {
  u32 type, x;
  void* code;
} __attribute__((aligned(16))) special[3] = {{TNIL, 0, notfn}, {TBOOL, 0, notfn}, {TBOOL, 0, notfn}};

#define NIL ((V)special + 13)
#define FALSE (NIL + 16)
#define TRUE (NIL + 32)
long sys(long n, long a, long b, long c, long d, long e);  // in stubs.S

static void* reserve(U at, U n, int prot) { return (void*)sys(9, at, n, prot, 0x4022 | (at ? 16 : 0), -1); }

void populate(void* p, U n);
typedef char X32 __attribute__((vector_size(32), aligned(1), may_alias));
typedef char X16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef U UU __attribute__((aligned(1), may_alias));
typedef u32 U4 __attribute__((aligned(1), may_alias));

INL void cpy(void* D, const void* Z, U n) {
  u8* d = D;
  const u8* s = Z;
  if (n >= 16) {
    if (n > 1024) {
      asm volatile("rep movsb" : "+D"(d), "+S"(s), "+c"(n)::"memory");
      return;
    }
    for (U i = 0; i + 16 < n; i += 16) *(X16*)(d + i) = *(X16*)(s + i);
    *(X16*)(d + n - 16) = *(X16*)(s + n - 16);
  } else if (n >= 8) {
    *(UU*)d = *(UU*)s;
    *(UU*)(d + n - 8) = *(UU*)(s + n - 8);
  } else if (n >= 4) {
    *(U4*)d = *(U4*)s;
    *(U4*)(d + n - 4) = *(U4*)(s + n - 4);
  } else if (n) {
    d[0] = s[0];
    d[n / 2] = s[n / 2];
    d[n - 1] = s[n - 1];
  }
}

API void* memcpy(void* d, const void* s, U n) {
  cpy(d, s, n);
  return d;
}

API void* memset(void* D, int c, U n) {
  void* d = D;
  asm volatile("rep stosb" : "+D"(d), "+c"(n) : "a"(c) : "memory");
  return D;
}

INL int same(const u8* a, const u8* b, U n) {
  for (; n >= 8; n -= 8, a += 8, b += 8)
    if (*(UU*)a != *(UU*)b) return 0;
  return !((*(UU*)a ^ *(UU*)b) & ((1UL << n * 8) - 1));
}

static char *perm, *permend, *permmore;

static void* palloc(U n) {
  if (__builtin_expect(perm + n > permend, 0)) perm = permmore, permend = (char*)-1;
  void* p = perm;
  perm += (n + 15) & -16;
  return p;
}

// ---- Conservative mark and lazy sweep. 4 KiB pages, each of one size class; classes from 128 hold no
// pointers.
#define ARENA 0x60000000UL  // the first of `perm`, then the heap
static U HEAP, least = 768 << 10;
#define HEAPMAX (1400UL << 20)

typedef struct {
  u32 size, inv, next;
  u8 cls, kind, live, pad;
  U mark[4];
} Page;  // kind: 0 free, 1 small, 2 large, 3 its tail

static Page* pages;
static U npages, ready, freeat, bigat, since, limit = 768 << 10, livebytes;

API struct {
  char *cur, *end;
} bump[256];

static struct {
  u32 page, at, list;
} sweep[256];

static V *roots, *stacktop, *mstack;
static long nroots;
API V thrown;
static V xargs[256];

// Marks in batches, so that loads overlap. `todo` holds an object's size above its offset.
static void scan(V* p, V* e) {
  u32 *sp = (u32*)mstack, *bottom = sp;
  U top = npages << 12, base = HEAP, todo[33], bytes = 0;
  Page* all = pages;
  for (; p < e; p++) {
    U o = *p - base;
    *sp = o;
    sp += o < top;
  }
  while (sp > bottom) {
    U* t = todo;
    for (u32* stop = sp - bottom > 32 ? sp - 32 : bottom; sp > stop;) {
      U o = *--sp, n;
      Page* g = all + (o >> 12);
      if (__builtin_expect(g->kind == 1, 1)) {
        U i = (o & 4095) * g->inv >> 32, *w = g->mark + (i >> 6), old = *w;
        n = g->size;
        i &= 255;
        U at = i * n;
        if (at + n > 4096) continue;
        U fresh = ~old >> (i & 63) & 1;
        *w = old | 1UL << (i & 63);
        g->live = 1;
        bytes += n & -fresh;
        *t = n << 32 | (o & -4096) + at;
        t += fresh & ~g->cls >> 7;
        continue;
      }
      if (!g->kind) continue;
      if (g->kind == 3) g = all + g->next;
      if (g->live) continue;
      g->live = 1;
      bytes += n = g->size;
      if (g->cls < 128) *t++ = n << 32 | (g - all) << 12;
    }
    while (t > todo) {
      U x = *--t, o = (u32)x, n = x >> 32;
      for (U *q = (U*)(base + o), *z = q + n / 8; q < z; q += 2) {
        U a = q[0] - base, b = q[1] - base;
        *sp = a;
        sp += a < top;
        *sp = b;
        sp += b < top & b - o >= n;
      }
    }
  }
  livebytes += bytes;
}

NOI void collect() {
  V r[10];
  asm volatile(
      "mov %%r8,48(%0);mov %%r9,56(%0);mov %%r10,64(%0);mov %%r11,72(%0);mov %%rbx,(%0);mov %%rbp,8(%0);mov "
      "%%r12,16(%0);mov %%r13,24(%0);mov %%r14,32(%0);mov %%r15,40(%0)" ::"a"(r)
      : "memory");
  V* sp;
  asm volatile("mov %%rsp,%0" : "=r"(sp));
  F(i, npages) {
    Page* g = pages + i;
    g->live = 0;
    F(j, 4) g->mark[j] = 0;
  }
  livebytes = 0;
  scan(sp, stacktop);
  scan(roots, roots + nroots);
  scan(&thrown, &thrown + 1);
  scan(xargs, xargs + 256);
  memset(bump, 0, sizeof bump);
  memset(sweep, 0, sizeof sweep);
  F(i, npages) {
    Page* g = pages + i;
    if (g->kind == 3) {
      if (!pages[g->next].live) g->kind = 0;
    } else if (!g->live)
      g->kind = 0;
    else if (g->kind == 1) {
      g->next = sweep[g->cls].list;
      sweep[g->cls].list = i + 1;
    }
  }
  freeat = bigat = since = 0;
  limit = livebytes > 200 << 20 ? livebytes / 2 : livebytes * 2;
  U have = (npages << 12) - livebytes;
  have -= have / 4;
  if (limit < have) limit = have;
  if (limit + livebytes + livebytes / 4 < least) limit = least - livebytes - livebytes / 4;
  if (limit < 768 << 10) limit = 768 << 10;
  asm volatile("" ::"r"(r) : "memory");
}

static void fallback();

static U getpages(U n) {
  U i, run = 0;
  while (freeat < npages && pages[freeat].kind) freeat++;
  i = n > 1 && bigat > freeat ? bigat : freeat;
  for (; i < npages && run < n; i++) run = pages[i].kind ? 0 : run + 1;
  i -= run;
  if (n > 1) bigat = i;
  if (run) memset((void*)(HEAP + (i << 12)), 0, run << 12);
  if (i + n > npages) {
    npages = i + n;
    if (npages >= HEAPMAX >> 12) fallback();
    if (npages > ready) {
      U to = (npages + 31) & -32;
      populate((void*)(HEAP + (ready << 12)), (to - ready) << 12);
      ready = to;
    }
  }
  return i;
}

API __attribute__((noinline)) void* refill(U c) {
  U n = (c & 127) * 16, cnt = 4096 / n;
  if (since > limit) collect();
  char *p, *e;
  for (;;) {
    if (!sweep[c].page) {
      if (!sweep[c].list) {
        U i = getpages(1);
        pages[i] = (Page){n, (1UL << 32) / n + 1, 0, c, 1};
        p = (char*)HEAP + (i << 12);
        e = p + cnt * n;
        break;
      }
      sweep[c].page = sweep[c].list;
      sweep[c].at = 0;
      sweep[c].list = pages[sweep[c].page - 1].next;
    }
    U pg = sweep[c].page - 1, i = sweep[c].at, *m = pages[pg].mark;
    while (i < cnt) {
      U w = ~m[i >> 6] >> (i & 63);
      if (w) {
        i += __builtin_ctzl(w);
        break;
      }
      i = (i | 63) + 1;
    }
    if (i >= cnt) {
      sweep[c].page = 0;
      continue;
    }
    U j = i;
    while (j < cnt) {
      U w = m[j >> 6] >> (j & 63);
      if (w) {
        j += __builtin_ctzl(w);
        break;
      }
      j = (j | 63) + 1;
    }
    if (j > cnt) j = cnt;
    sweep[c].at = j;
    p = (char*)HEAP + (pg << 12) + i * n;
    e = p + (j - i) * n;
    for (char* q = p; q < e; q += 16) *(X16*)q = (X16){};
    break;
  }
  since += e - p;
  bump[c].cur = p + n;
  bump[c].end = e;
  return p;
}

NOI void* large(U n, int raw) {
  if (since > limit) collect();
  U k = (n + 4095) >> 12, i = getpages(k);
  since += k << 12;
  pages[i] = (Page){n, 0, 0, raw, 2};
  for (U j = 1; j < k; j++) pages[i + j].kind = 3, pages[i + j].next = i;
  return (void*)(HEAP + (i << 12));
}

INL void* get(U n, int raw) {
  U c = (n + 15) >> 4;
  if (c > 16) {
    if (c > 127) return large(c * 16, raw);
    c = c <= 24 ? 24 : c <= 32 ? 32 : c <= 42 ? 42 : c <= 64 ? 64 : c <= 85 ? 85 : 127;
  }
  n = c * 16;
  c += raw;
  char* p = bump[c].cur;
  if (__builtin_expect(p + n > bump[c].end, 0)) return refill(c);
  bump[c].cur = p + n;
  return p;
}

static void* alloc(U n) { return get(n, 0); }

static void* rawalloc(U n) { return get(n, 128); }

static V etype, erange, ezero, efield, eargs, typenames[10];
#define THROW(e) return thrown = e, EXC

API V typeerr() { THROW(etype); }

API V argserr() { THROW(eargs); }

// ---- Floats: a biased, rotated double whose low bits are 11, else boxed.
API const U fbias = 896UL << 52;

INL U bits(double d) {
  union {
    double d;
    U u;
  } x = {d};

  return x.u;
}

INL double unbits(U u) {
  union {
    U u;
    double d;
  } x = {u};

  return x.d;
}

API V mkf(double d) {
  U u = bits(d) + fbias;
  u = u << 4 | u >> 60;
  if ((u & 3) == 3) return u;
  Hd* h = rawalloc(24);
  h->type = TFLT;
  h->code = notfn;
  h->v[0] = bits(d);
  return (V)h + 13;
}

INL double fval(V v) { return unbits((v & 3) == 3 ? ((U)v >> 4 | (U)v << 60) - fbias : H(v)->v[0]); }

// ---- Big integers
typedef struct {
  long n;
  int neg;
  U *d, one;
} Z;

INL void view(Z* z, V v) {
  if (isI(v)) {
    v >>= 1;
    z->neg = v < 0;
    z->one = v < 0 ? -v : v;
    z->n = v != 0;
    z->d = &z->one;
  } else {
    Big* b = (Big*)H(v);
    z->n = b->n;
    z->neg = b->neg;
    z->d = b->d;
  }
}

INL Big* newbig(long n) {
  Big* b = get(24 + 8 * n, 128);
  b->type = TBIG;
  b->code = notfn;
  b->n = n;
  return b;
}

INL V norm(Big* b, int neg) {
  long n = b->n;
  while (n && !b->d[n - 1]) n--;
  b->n = n;
  if (!n) return 0;
  if (n == 1 && b->d[0] < (1UL << 62) + neg) return (neg ? -b->d[0] : b->d[0]) * 2;
  b->neg = neg;
  return (V)b + 13;
}

static int magcmp(Z* a, Z* b) {
  if (a->n != b->n) return a->n < b->n ? -1 : 1;
  for (long i = a->n; i--;)
    if (a->d[i] != b->d[i]) return a->d[i] < b->d[i] ? -1 : 1;
  return 0;
}

static int bigcmp(V x, V y) {
  Z a, b;
  view(&a, x);
  view(&b, y);
  if (a.neg != b.neg) return b.neg - a.neg;
  return a.neg ? magcmp(&b, &a) : magcmp(&a, &b);
}

NOI V bigadd(V u, V v, int sub) {
  Z p, q, *a = &p, *b = &q;
  view(a, u);
  view(b, v);
  q.neg ^= sub;
  if (magcmp(a, b) < 0) a = &q, b = &p;
  Big* r = newbig(a->n + 1);
  U c = 0;
  long n = b->n;
  U *x = a->d, *y = b->d, *o = r->d, t, j = 0;
#define CHAIN(op)                                                                                          \
  asm volatile("clc;1:mov (%4,%2,8),%1;" op " (%5,%2,8),%1;mov %1,(%6,%2,8);inc %2;dec %3;jnz 1b;setc %b0" \
               : "+&r"(c), "=&r"(t), "+&r"(j), "+&r"(n)                                                    \
               : "r"(x), "r"(y), "r"(o)                                                                    \
               : "memory")
  if (a->neg == b->neg) {
    if (n) CHAIN("adc");
    for (; j < a->n; j++) c = __builtin_add_overflow(x[j], c, o + j);
  } else {
    if (n) CHAIN("sbb");
    for (; j < a->n; j++) c = __builtin_sub_overflow(x[j], c, o + j);
  }
  r->d[a->n] = c;
  return norm(r, a->neg);
}

NOI V bigmul(V x, V y) {
  Z a, b;
  if (isI(y)) {
    V t = x;
    x = y;
    y = t;
  }
  view(&a, x);
  view(&b, y);
  Big* r = newbig(a.n + b.n);
  F(i, a.n) {
    U c = 0, m = a.d[i], *o = r->d + i, *d = b.d;
    long n = b.n;
    if (!i) F(j, n) {
        U l, h;
        asm("mulx %3,%0,%1;add %4,%0;adc $0,%1" : "=&r"(l), "=&r"(h) : "d"(m), "m"(d[j]), "r"(c));
        o[j] = l;
        c = h;
      }
    else
      F(j, n) {
        W t = (W)m * d[j] + o[j] + c;
        o[j] = t;
        c = t >> 64;
      }
    o[n] = c;
  }
  return norm(r, a.neg ^ b.neg);
}

INL U div2(U hi, U lo, U d, U* r) {
  U q;
  asm("divq %4" : "=a"(q), "=d"(*r) : "0"(lo), "1"(hi), "r"(d));
  return q;
}

static void shl(U* o, U* d, long n, int s) {
  U c = 0;
  F(i, n) {
    o[i] = d[i] << s | c;
    c = s ? d[i] >> (64 - s) : 0;
  }
  o[n] = c;
}

NOI V bigdiv(V x, V y, int mod) {
  Z a, b;
  view(&a, x);
  view(&b, y);
  if (magcmp(&a, &b) < 0) return mod ? x : 0;
  long n = b.n;
  if (n == 1 && mod && isI(y)) {
    U r = 0;
    for (long i = a.n; i--;) div2(r, a.d[i], b.d[0], &r);
    return (a.neg ? -r : r) * 2;
  }
  if (n == 1 && !mod) {
    Big* q = newbig(a.n);
    U r = 0, d = b.d[0];
    for (long i = a.n; i--;) q->d[i] = div2(r, a.d[i], d, &r);
    return norm(q, a.neg ^ b.neg);
  }
  if (mod && !(b.d[n - 1] & b.d[n - 1] - 1) && (n == 1 || n == 2 && !b.d[0])) {
    Big* r = newbig(n);
    r->d[0] = a.d[0];
    r->d[n - 1] = a.d[n - 1] & b.d[n - 1] - 1;
    return norm(r, a.neg);
  }
  Big *q = newbig(a.n - n + 1), *r = newbig(a.n + 1);
  U *u = r->d, *v = (U*)mstack;
  int s = __builtin_clzl(b.d[n - 1]);
  shl(u, a.d, a.n, s);
  shl(v, b.d, n, s);
  for (long j = a.n - n; j >= 0; j--) {
    U t, h = u[j + n] >= v[n - 1] ? ~0UL : div2(u[j + n], u[j + n - 1], v[n - 1], &t), c = 0;
    F(i, n) {
      W p = (W)h * v[i] + c;
      c = (p >> 64) + (u[i + j] < (U)p);
      u[i + j] -= (U)p;
    }
    int under = u[j + n] < c;
    u[j + n] -= c;
    while (under) {
      h--;
      c = 0;
      F(i, n + 1) {
        W p = (W)u[i + j] + v[i] + c;
        u[i + j] = p;
        c = p >> 64;
      }
      under = !c;
    }
    q->d[j] = h;
  }
  if (!mod) return norm(q, a.neg ^ b.neg);
  if (s) F(i, n) u[i] = u[i] >> s | u[i + 1] << (64 - s);
  r->n = n;
  return norm(r, a.neg);
}

NOI double bigdbl(V v) {
  Big* b = (Big*)H(v);
  long n = b->n;
  int s = __builtin_clzl(b->d[n - 1]);
  W t = ((W)b->d[n - 1] << 64 | (n > 1 ? b->d[n - 2] : 0)) << s;
  U h = t >> 64 | ((U)t != 0);
  F(i, n - 2) h |= b->d[i] != 0;
  long e = (n - 1) * 64 - s;
  double d = (double)h * unbits((U)(e > 1024 ? 2047 : 1023 + e) << 52);
  return b->neg ? -d : d;
}

INL double todbl(V v) { return isI(v) ? (double)(v >> 1) : isF(v) ? fval(v) : bigdbl(v); }

static V dblint(double d) {
  if (__builtin_fabs(d) < 4e18) return (long)d * 2;
  U u = bits(d);
  int e = (u >> 52 & 2047) - 1075;
  U m = (u & ((1UL << 52) - 1)) | 1UL << 52;
  Big* b = newbig(e / 64 + 2);
  shl(b->d + e / 64, &m, 1, e % 64);
  return norm(b, d < 0);
}

// ---- Strings. A string of one character is always the one in `chars`.
API struct {
  u32 len, hash;
  u8* p;
  u8 in[16];
} __attribute__((aligned(32))) chars[128];

#define CH(c) ((V) & chars[c] + 9)

// One of up to 16 characters is inline, and is padded with zeros to 16 bytes.
INL Str* newstr(U n) {
  Str* s = get(16 + n + !n, 128);
  s->len = n;
  s->p = s->in;
  return s;
}

INL V shortstr(U lo, U hi, U n) {
  Str* s = get(32, 128);
  *(U*)s = n;
  s->p = s->in;
  typedef U U2 __attribute__((vector_size(16), may_alias));
  U2 w = {lo, hi};
  asm("" : "+x"(w));
  *(U2*)s->in = w;
  return (V)s + 9;
}

#define WORD(s, i) ((U*)(s)->in)[i]

INL int samestr(Str* a, Str* b) {
  return a->len <= 16 ? !(WORD(a, 0) ^ WORD(b, 0) | WORD(a, 1) ^ WORD(b, 1)) : same(a->p, b->p, a->len);
}

static V mkstr(const u8* p, U n) {
  if (n == 1) return CH(*p);
  if (n < 8) return shortstr(*(UU*)p & ((1UL << n * 8) - 1), 0, n);
  Str* s = newstr(n);
  cpy(s->in, p, n);
  return (V)s + 9;
}

static V permstr(const void* p, U n) {
  if (n == 1) return CH(*(u8*)p);
  Str* s = palloc(16 + n + !n);
  s->len = n;
  s->p = s->in;
  cpy(s->in, p, n);
  return (V)s + 9;
}

// A long result sits in a buffer with room to spare, after {used, capacity}, so appending to it needs no
// copy.
NOI V longcat(V x, V y) {
  Str *a = S(x), *b = S(y);
  U m = a->len, k = b->len, n = m + k;
  if (!m) return y;
  if (!k) return x;
  if (n <= 48) {
    Str* s = newstr(n);
    F(i, (m + 15) / 16)((X16*)s->in)[i] = ((X16*)a->in)[i];
    if (k == 1)
      s->in[m] = b->in[0];
    else
      cpy(s->in + m, b->in, k);
    return (V)s + 9;
  }
  u32* h = (u32*)a->p - 2;
  if (a->p == a->in || h[0] != m || h[1] < n) {
    U cap = k > m ? n : n * 2;
    h = rawalloc(cap + 8);
    h[1] = cap;
    memcpy(h + 2, a->p, m);
  }
  cpy((u8*)(h + 2) + m, b->p, k);
  h[0] = n;
  Str* s = get(16, 0);
  s->len = n;
  s->p = (u8*)(h + 2);
  return (V)s + 9;
}

NOI V shortslow(X16 w, U n) {
  Str* s = newstr(n);
  *(X16*)s->in = w;
  return (V)s + 9;
}

API V concat(V x, V y) {
  Str *a = S(x), *b = S(y);
  U m = a->len, n = m + b->len;
  if (n > 15) return longcat(x, y);
  if (n == 1) return m ? x : y;
  static const char up[32] = {[0 ... 15] = -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  X16 w = *(X16*)a->in | __builtin_ia32_pshufb128(*(X16*)b->in, *(X16*)(up + 16 - m));
  char* p = bump[130].cur;
  if (__builtin_expect(p + 32 > bump[130].end, 0)) return shortslow(w, n);
  bump[130].cur = p + 32;
  Str* s = (Str*)p;
  *(U*)s = n;
  s->p = s->in;
  *(X16*)s->in = w;
  return (V)s + 9;
}

#define GOLD 0x9E3779B97F4A7C15UL

INL u32 hashbytes(const u8* p, U n) {
  U h = n;
  for (; n >= 8; n -= 8, p += 8) {
    h = (h ^ *(UU*)p) * GOLD;
    h ^= h >> 32;
  }
  h = (h * 31 ^ (*(UU*)p & ((1UL << n * 8) - 1))) * GOLD;
  h ^= h >> 32;
  return h * GOLD >> 32 | 1;
}

INL u32 strhash(Str* s) {
  return s->hash
             ?: (s->hash = s->len <= 16
                               ? __builtin_ia32_crc32di(__builtin_ia32_crc32di(0, WORD(s, 0)), WORD(s, 1)) *
                                         0x9E3779B1u |
                                     1
                               : hashbytes(s->p, s->len));
}

// ---- Operators
API V op_add(V a, V b) {
  if (isS(a) && isS(b)) return concat(a, b);
  V r;
  if (isI(a | b) && !__builtin_add_overflow(a, b, &r)) return r;
  if (isZ(a) && isZ(b)) return bigadd(a, b, 0);
#define NUMS \
  if (!(isZ(a) || isF(a)) || !(isZ(b) || isF(b))) THROW(etype);
  NUMS return mkf(todbl(a) + todbl(b));
}

static V addstr(V a, V b) { return isS(a) && isS(b) ? concat(a, b) : op_add(a, b); }

API V op_sub(V a, V b) {
  if (isZ(a) && isZ(b)) return bigadd(a, b, 1);
  NUMS return mkf(todbl(a) - todbl(b));
}

API V op_mul(V a, V b) {
  if (isZ(a) && isZ(b)) return bigmul(a, b);
  NUMS return mkf(todbl(a) * todbl(b));
}

API V op_div(V a, V b) {
  if (isI(a | b) && b && b != -2) return a / b * 2;
  NUMS if (todbl(b) == 0) THROW(ezero);
  if (isZ(a) && isZ(b)) return bigdiv(a, b, 0);
  return mkf(todbl(a) / todbl(b));
}

API V op_mod(V a, V b) {
  if (!isZ(a) || !isZ(b)) THROW(etype);
  if (!b) THROW(ezero);
  return isI(a | b) ? a % b : bigdiv(a, b, 1);
}

static V op_neg(V a) {
  if (isF(a)) return mkf(-fval(a));
  if (isZ(a)) return bigadd(0, a, 1);
  THROW(etype);
}

// Gives -1, 0, 1, 2 if unordered, or EXC.
NOI V compare(V a, V b) {
  if (isS(a) && isS(b)) {
    Str *x = S(a), *y = S(b);
    U n = x->len < y->len ? x->len : y->len;
    for (U i = 0; i < n; i += 8) {
      U d = *(UU*)(x->p + i) ^ *(UU*)(y->p + i);
      if (d) {
        i += __builtin_ctzl(d) / 8;
        if (i >= n) break;
        return (x->p[i] > y->p[i]) * 2L - 1;
      }
    }
    return (x->len > y->len) - (x->len < y->len);
  }
  if (isI(a | b)) return (a > b) - (a < b);
  NUMS int f = isF(a), g = isF(b);
  if (!f && !g) return bigcmp(a, b);
  double x = todbl(a), y = todbl(b);
  if (x != y) return x < y ? -1 : x > y ? 1 : 2;
  if (f && g) return 0;
  if (x - x != 0) return (x > 0) == f ? 1 : -1;
  return f ? bigcmp(dblint(x), b) : bigcmp(a, dblint(y));
}

API V op_cmp(V a, V b) {
  if (isS(a) && isS(b)) {
    U x = __builtin_bswap64(*(UU*)S(a)->p), y = __builtin_bswap64(*(UU*)S(b)->p);
    if (x != y) return (x > y) * 2L - 1;
  }
  return compare(a, b);
}

API V op_ne(V a, V b) {
  if (isI(a | b)) return a != b;
  if (isS(a)) return a != b && (!isS(b) || S(a)->len != S(b)->len || !samestr(S(a), S(b)));
  if ((isZ(a) || isF(a)) && (isZ(b) || isF(b))) return op_cmp(a, b) != 0;
  return a != b;
}

// ---- Lists and maps
INL List* newlist(U n) {
  U c = (n + 1) & -2;
  if (!c) c = 4;
  List* l = get(16 + c * 8, 0);
  l->len = n * 2;
  l->cap = c * 2;
  l->a = l->in;
  return l;
}

static V mklist(U n) { return (V)newlist(n) + 1; }

static V sublist(V* a, U n) {
  List* l = newlist(n);
  cpy(l->a, a, n * 8);
  return (V)l + 1;
}

static V snapshot(V v) { return sublist(L(v)->a, L(v)->len / 2); }

static V mkmap(U n) {
  U c = 2;
  while (c < n) c *= 2;
  if (!n || c > 8) c = 4;
  Map* m = get(48 + c * 16, 0);
  m->type = TMAP;
  m->code = c == 2 ? inline2 : c == 4 ? inline4 : inline8;
  m->e = m->in;
  m->cap = c;
  return (V)m + 13;
}

INL u32 hash(V k) {
  return isI(k) ? (U)(k >> 1) * GOLD >> 32 : isS(k) ? strhash(S(k)) : ((Big*)H(k))->d[0] * GOLD >> 32;
}

INL int keyeq(V e, V k, u32 h) {
  if (e == k) return 1;
  if (isI(k)) return 0;
  if (isS(k)) return isS(e) && *(U*)S(e) == *(U*)S(k) && samestr(S(e), S(k));
  return e != ABSENT && isT(e, TBIG) && !bigcmp(e, k);
}

// Maps of up to 8 entries have no index. On a miss, *slot is where the key would go.
INL Ent* find(Map* m, V k, u32** slot) {
  u32 h = hash(k);
  if (!m->ix) {
    if (m->used) {
      typedef long L4 __attribute__((vector_size(32), aligned(8), may_alias));
      typedef double D4 __attribute__((vector_size(32)));
      L4* q = (L4*)m->e;
#define HITS(i) __builtin_ia32_movmskpd256((D4)(q[i] == k)) << 4 * i
      u32 x = (HITS(0) | HITS(1) | HITS(2) | HITS(3)) & 0x5555 & ((1 << 2 * m->used) - 1);
      if (x) return m->e + __builtin_ctz(x) / 2;
    }
    if (!isI(k) && !(isS(k) && S(k)->len == 1)) F(i, m->used) if (keyeq(m->e[i].k, k, h)) return m->e + i;
    return 0;
  }
  if (isI(k) && (U)k < m->dense) {
    u32 x = *(*slot = m->ix + k / 2);
    return x ? m->e + x - 1 : 0;
  }
  u32* ix = m->ix + m->dense / 2;
  for (u32 i = h >> m->shift, mask = ~0u >> m->shift;; i = (i + 1) & mask) {
    u32 x = ix[i];
    if (!x) {
      *slot = ix + i;
      return 0;
    }
    if (keyeq(m->e[x - 1].k, k, h)) return m->e + x - 1;
  }
}

// The index has a place for each integer key below `dense` (which is doubled), then a hash table. ix[-1] is
// the room left in the table.
NOI void grow(Map* m) {
  U c = m->used == m->cap && m->live * 2 > m->cap ? m->cap * (m->cap < 256 && m->cap > 4 ? 4 : 2) : m->cap,
    n = 0;
  Ent* e = c == m->cap ? m->e : alloc(c * 16);
  if (m->live == m->used) {
    n = m->used;
    if (e != m->e) cpy(e, m->e, n * 16);
  } else
    F(i, m->used) {
      Ent t = m->e[i];
      e[n] = t;
      n += t.k != ABSENT;
    }
  if (e == m->in)
    for (U i = n; i < c; i++) e[i].k = 0;
  else
    m->code = notfn;
  m->e = e;
  m->used = n;
  m->cap = c;
  if (c <= 8) return;
  U reach = c * 8 < 2048 ? 2048 : c * 8, top = 0, near = 0;
  F(j, n) {
    U k = e[j].k;
    int in = isI(k) & k < reach * 2;
    near += in;
    k = in ? k : 0;
    top = k > top ? k : top;
  }
  U d = near * 3 >= n && near ? top / 2 + top / 4 + c / 2 : 0,
    z = c <= 512    ? c * 8
        : c <= 4096 ? c * 4
                    : c * 2,
    room = c;
  if (d) {
    U far = 0;
    F(j, n) far += !isI(e[j].k) | (U)e[j].k >= 2 * d;
    for (z = 16; z < far * 6 || z < c / 4;) z *= 2;
    room = z / 2 - far;
  }
  u32* ix = m->ix = (u32*)rawalloc((d + z + 1) * 4 - !d * 4) + !!d;
  if (d) ix[-1] = room;
  m->dense = 2 * d;
  m->shift = 32 - __builtin_ctzl(z);
  F(j, n) {
    V k = e[j].k;
    if (isI(k) && (U)k < 2 * d) {
      ix[k / 2] = j + 1;
      continue;
    }
    U i = hash(k) >> m->shift;
    while (ix[d + i]) i = (i + 1) & (z - 1);
    ix[d + i] = j + 1;
  }
}

// As `find`, for a string of up to 16 characters in a map with an index, with as few branches as can be.
INL Ent* findshort(Map* m, V k, u32** slot) {
  Str* s = S(k);
  U a = WORD(s, 0), b = WORD(s, 1);
  u32 h = __builtin_ia32_crc32di(__builtin_ia32_crc32di(0, a), b) * 0x9E3779B1u | 1,
      *ix = m->ix + m->dense / 2;
  for (u32 i = h >> m->shift, mask = ~0u >> m->shift;; i = (i + 1) & mask) {
    u32 x = ix[i];
    if (!x) {
      s->hash = h;
      *slot = ix + i;
      return 0;
    }
    Ent* e = m->e + x - 1;
    V t = e->k;
    if (isS(t) && !(S(t)->len ^ s->len | WORD(S(t), 0) ^ a | WORD(S(t), 1) ^ b)) return e;
  }
}

NOI V putany(Map* m, V k, V v);
#define FIND(m, k, s) (isS(k) && m->ix && S(k)->len <= 16 ? findshort(m, k, s) : find(m, k, s))

INL V put(Map* m, V k, V v) {
  u32* s = 0;
  Ent* e = FIND(m, k, &s);
  if (e) {
    e->v = v;
    return 0;
  }
  if (m->used == m->cap || m->dense && s >= m->ix + m->dense / 2 && !m->ix[-1]--) {
    grow(m);
    return putany(m, k, v);
  }
  m->e[m->used++] = (Ent){k, v};
  m->live++;
  if (s) *s = m->used;
  return 0;
}

NOI V putint(Map* m, V k, V v) { return put(m, k & -2, v); }

NOI V putany(Map* m, V k, V v) { return put(m, k, v); }

NOI V getany(Map* m, V k) {
  u32* s;
  if (!isS(k) && !isZ(k)) THROW(etype);
  Ent* e = find(m, k, &s);
  return e ? e->v : NIL;
}

API V getitem(V c, V k) {
  if (isT(c, TMAP)) {
    if (!isI(k)) return getany(M(c), k);
    u32* s;
    Ent* e = find(M(c), k, &s);
    return e ? e->v : NIL;
  }
  if (!isL(c) && !isS(c) || !isZ(k)) THROW(etype);
  if (isI(k)) {
    if (isS(c)) {
      if ((U)k / 2 < S(c)->len) return CH(S(c)->p[k / 2]);
    } else if ((U)k < L(c)->len)
      return L(c)->a[k / 2];
  }
  THROW(erange);
}

API V setitem(V c, V k, V v) {
  if (isT(c, TMAP)) {
    if (isI(k)) return putint(M(c), k, v);
    if (!isS(k) && !isZ(k)) THROW(etype);
    return putany(M(c), k, v);
  }
  if (!isL(c) || !isZ(k)) THROW(etype);
  if (!isI(k) || (U)k >= L(c)->len) THROW(erange);
  L(c)->a[k / 2] = v;
  return 0;
}

static V strget(V c, V k) {
  if (!isT(c, TMAP) || !isS(k)) return getitem(c, k);
  u32* s;
  Ent* e = FIND(M(c), k, &s);
  return e ? e->v : NIL;
}

static V strset(V c, V k, V v) {
  if (!isT(c, TMAP) || !isS(k)) return setitem(c, k, v);
  return put(M(c), k, v);
}

static V mapset(V c, V k, V v) {
  Map* m = M(c);
  if (!isT(c, TMAP) || !isI(k)) return setitem(c, k, v);
  if ((U)k < m->dense) {
    u32 *s = m->ix + (U)k / 2, n = m->used;
    if (*s) {
      m->e[*s - 1].v = v;
      return 0;
    }
    if (n < m->cap) {
      m->e[n] = (Ent){k, v};
      *s = m->used = n + 1;
      m->live++;
      return 0;
    }
  }
  return putint(m, k, v);
}

static V mapget(V c, V k) {
  if (!isT(c, TMAP) || !isI(k)) return getitem(c, k);
  u32* s;
  Ent* e = find(M(c), k, &s);
  return e ? e->v : NIL;
}

// A constant key remembers its place, and replaces an equal key so that the next check is by identity.
typedef struct {
  u32 at;
  U4 *code, *key, *value;
} Key;

INL void remember(Key* k, Map* m, Ent* e) {
  U i = k->at = e - m->e;
  if (k->code && m->code != notfn)
    *k->code = (U)(i < 2   ? inline2
                   : i < 4 ? inline4
                           : inline8),
    *k->key = 35 + 16 * i, *k->value = 43 + 16 * i, k->code = 0;
}

static V getcached(V c, V k, Key* site) {
  if (!isT(c, TMAP)) THROW(etype);
  u32* s;
  Ent* e = find(M(c), k, &s);
  if (!e) return NIL;
  e->k = k;
  remember(site, M(c), e);
  return e->v;
}

static V setcached(V c, V k, V v, Key* site) {
  if (!isT(c, TMAP)) THROW(etype);
  u32* s;
  Ent* e = find(M(c), k, &s);
  if (!e) return putany(M(c), k, v);
  e->k = k;
  remember(site, M(c), e);
  e->v = v;
  return 0;
}

static V mapof(V* p, U n) {
  V m = mkmap(n);
  F(i, n) if (setitem(m, p[2 * i], p[2 * i + 1]) == EXC) return EXC;
  return m;
}

// ---- Objects. A shape maps each field name to an offset; other fields go in `extra`, and join the shape of
// later objects.
static long nfields, nmethods, methoff, initid = -1;
#define METH(s) ((V*)((char*)(s) + methoff))

static void addfield(Shape* s, long f) {
  if (!s->off[f] && s->size < 256) s->off[f] = s->size, s->size += 8;
}

static Shape* copyshape(Shape* from) {
  U n = methoff + 8 * nmethods;
  Shape* s = alloc(n);
  if (from)
    memcpy(s, from, n);
  else
    s->size = 16;
  return s;
}

static V mkclass(V* v, int* d) {
  if (d[0] && !isT(v[0], TCLS)) THROW(etype);
  Shape* s = copyshape(d[0] ? (Shape*)H(v[0])->v[0] : 0);
  Hd* c = alloc(24);
  c->type = TCLS;
  c->code = construct;
  c->v[0] = (V)s;
  s->cls = (V)c + 13;
  F(i, d[1]) METH(s)[d[3 + i]] = v[1 + i];
  F(i, d[2]) addfield(s, d[3 + d[1] + i]);
  if (initid >= 0) s->init = METH(s)[initid];
  return s->cls;
}

static V newobj(V c) {
  Shape* s = (Shape*)H(c)->v[0];
  V* p = alloc(s->size);
  p[0] = (V)s;
  for (long i = 2; i < s->size / 8; i++) p[i] = ABSENT;
  return (V)p + 5;
}

static V fieldof(V o, long f, long m, int bind) {
  if (!isO(o)) THROW(etype);
  Obj* p = O(o);
  if (f >= 0) {
    long off = p->s->off[f];
    if (off) {
      V v = *(V*)((char*)p + off);
      if (v != ABSENT) return v;
    } else if (p->extra) {
      u32* s;
      Ent* e = find(M(p->extra), f * 2, &s);
      if (e) return e->v;
    }
  }
  if (m < 0 || !METH(p->s)[m]) THROW(efield);
  if (!bind) return METH(p->s)[m];
  Hd* b = alloc(32);
  b->type = TFN;
  b->code = boundfn;
  b->v[0] = METH(p->s)[m];
  b->v[1] = o;
  return (V)b + 13;
}

static V setfield(V o, V v, long f) {
  if (!isO(o)) THROW(etype);
  Obj* p = O(o);
  if (!p->extra) p->extra = mkmap(2);
  putint(M(p->extra), f * 2, v);
  Hd* c = H(p->s->cls);
  Shape* s = (Shape*)c->v[0];
  if (!s->off[f] && s->size < 256) {
    s = copyshape(s);
    addfield(s, f);
    c->v[0] = (V)s;
  }
  return 0;
}

// ---- Built-ins. Output is kept until the end; str() borrows the tail of the buffer.
static u8 *out, *op;

INL int typeof_(V v) {
  return isI(v) ? TBIG : (v & 3) == 3 ? TFLT : isL(v) ? TLIST : isS(v) ? TSTR : isO(v) ? TOBJ : H(v)->type;
}

static void puts_(const char* s) {
  while (*s) *op++ = *s++;
}

static void digits(U u, int w) {
  u8 b[24], *p = b + 24;
  do *--p = 48 + u % 10, w--;
  while ((u /= 10) || w > 0);
  cpy(op, p, b + 24 - p);
  op += b + 24 - p;
}

static void show(V v) {
  int t = typeof_(v);
  switch (t) {
    case TNIL:
      puts_("nil");
      break;
    case TBOOL:
      puts_(v == TRUE ? "true" : "false");
      break;
    case TSTR:
      cpy(op, S(v)->p, S(v)->len);
      op += S(v)->len;
      break;
    case TBIG: {
      Z z;
      view(&z, v);
      if (z.neg) *op++ = '-';
      if (z.n < 2) {
        digits(z.d[0], 0);
        break;
      }
      long n = z.n, k = 0;
      U *d = rawalloc(n * 24 + 16), *o = d + n;
      memcpy(d, z.d, n * 8);
      while (n) {
        U r = 0;
        for (long i = n; i--;) d[i] = div2(r, d[i], 10000000000000000000UL, &r);
        o[k++] = r;
        if (!d[n - 1]) n--;
      }
      digits(o[--k], 0);
      while (k--) digits(o[k], 19);
      break;
    }
    case TFLT: {
      double d = fval(v);
      if (d != d) {
        puts_("nan");
        break;
      }
      if (bits(d) >> 63) *op++ = '-', d = -d;
      if (d - d != 0) {
        puts_("inf");
        break;
      }
      U u = bits(d);
      int s = 1075 - (u >> 52);
      if (s <= 0) {
        show(dblint(d));
        puts_(".000000");
        break;
      }
      U ip = 0, fr = 0;
      if (s < 100) {
        U m = (u & ((1UL << 52) - 1)) | 1UL << 52;
        if (s < 64) ip = m >> s, m -= ip << s;
        W x = (W)m * 1000000;
        fr = x >> s;
        x -= (W)fr << s;
        W h = (W)1 << (s - 1);
        if (x > h || x == h && fr & 1) fr++;
        if (fr == 1000000) fr = 0, ip++;
      }
      digits(ip, 0);
      *op++ = '.';
      digits(fr, 6);
      break;
    }
    case TLIST:
      *op++ = '[';
      F(i, L(v)->len / 2) {
        if (i) puts_(", ");
        show(L(v)->a[i]);
      }
      *op++ = ']';
      break;
    case TMAP: {
      *op++ = '{';
      int n = 0;
      F(i, M(v)->used) {
        Ent* e = M(v)->e + i;
        if (e->k == ABSENT) continue;
        if (n++) puts_(", ");
        show(e->k);
        puts_(": ");
        show(e->v);
      }
      *op++ = '}';
      break;
    }
    default:
      *op++ = '<';
      show(typenames[t]);
      *op++ = '>';
  }
}

static V b_print(V v) {
  show(v);
  *op++ = 10;
  return NIL;
}

NOI V tostr(V v) {
  if (isS(v)) return v;
  if (isI(v) && (U)v < 200000000) {
    U u = v / 2;
    if (u < 10) return CH(48 + u);
    U h = u / 10000, w = h | (u - h * 10000) << 32;
    h = w * 10486 >> 20 & 0x7f0000007f;
    w = h | (w - h * 100) << 16;
    h = w * 103 >> 10 & 0xf000f000f000f;
    w = h | (w - h * 10) << 8;
    int z = __builtin_ctzl(w) & 56;
    return shortstr((w | 0x3030303030303030) >> z, 0, 8 - z / 8);
  }
  u8* p = op;
  if (isI(v) && v >= 0)
    digits(v / 2, 0);
  else
    show(v);
  v = mkstr(p, op - p);
  op = p;
  return v;
}

static u32 numerals[1024];

NOI V numeral(V v) {
  V s = tostr(v);
  return numerals[v / 2] = permstr(S(s)->p, S(s)->len);
}

static V b_str(V v) { return v & ~2046L ? tostr(v) : numerals[(U)v / 2] ?: numeral(v); }

static V b_len(V v) {
  if (isS(v)) return S(v)->len * 2L;
  if (isL(v)) return L(v)->len;
  if (isT(v, TMAP)) return M(v)->live * 2L;
  THROW(etype);
}

static V b_push(V v, V x) {
  if (!isL(v)) THROW(etype);
  List* l = L(v);
  if (l->len == l->cap) {
    U c = l->cap < 8 ? 8 : l->cap == 8 ? 16 : l->cap == 32 ? 64 : l->cap;
    V* a = get(c * 8, 0);
    cpy(a, l->a, l->len * 4L);
    l->a = a;
    l->cap = c * 2;
  }
  l->a[l->len / 2] = x;
  l->len += 2;
  return NIL;
}

static V fill(V from, V to, V v, V x) {
  if (!isZ(to)) THROW(etype);
  if (!isI(to) || to <= from) return 0;
  List* l = L(v);
  U n = to - from, c = l->len + n;
  if (c > l->cap) {
    if (c < l->cap * 2 && l->len) c = l->cap * 2;
    V* a = get(c * 4, 0);
    cpy(a, l->a, l->len * 4L);
    l->a = a;
    l->cap = c;
  }
  V* a = l->a + l->len / 2;
  l->len += n;
  if (n & 2) *a++ = x;
  typedef V V2 __attribute__((vector_size(16), aligned(8)));
  F(i, n / 4)((V2*)a)[i] = (V2){x, x};
  return 0;
}

static V b_pop(V v) {
  if (!isL(v)) THROW(etype);
  if (!L(v)->len) THROW(erange);
  return L(v)->a[(L(v)->len -= 2) / 2];
}

static V b_keys(V v) {
  if (!isT(v, TMAP)) THROW(etype);
  Map* m = M(v);
  List* l = newlist(m->live);
  V* a = l->a;
  Ent* e = m->e;
  long n = m->live;
  if (n == m->used)
    F(i, n) a[i] = e[i].k;
  else
    for (V* z = a + n; a < z; e++) {
      V k = e->k;
      *a = k;
      a += k != ABSENT;
    }
  return (V)l + 1;
}

static V b_remove(V v, V k) {
  if (!isT(v, TMAP) || !isS(k) && !isZ(k)) THROW(etype);
  u32* s;
  Ent* e = find(M(v), k, &s);
  if (e) {
    *e = (Ent){ABSENT, 0}, M(v)->live--;
    if (isI(k) && (U)k < M(v)->dense) *s = 0;
  }
  return NIL;
}

static V b_slice(V v, V a, V b) {
  if (!isS(v) && !isL(v) || !isZ(a) || !isZ(b)) THROW(etype);
  if (!isI(a | b) || a < 0 || a > b || b > b_len(v)) THROW(erange);
  a /= 2;
  b /= 2;
  return isS(v) ? mkstr(S(v)->p + a, b - a) : sublist(L(v)->a + a, b - a);
}

static V b_int(V v) {
  if (isF(v)) return dblint(fval(v));
  if (isZ(v)) return v;
  THROW(etype);
}

static V b_sqrt(V v) {
  if (!isF(v) && !isZ(v)) THROW(etype);
  double d = todbl(v);
  if (d < 0) THROW(etype);
  return mkf(__builtin_sqrt(d));
}

static V b_ord(V v) {
  if (!isS(v) || S(v)->len != 1) THROW(etype);
  return S(v)->p[0] * 2;
}

static V b_chr(V v) {
  if (v & ~254L) THROW(etype);
  return CH(v / 2);
}

static V b_type(V v) {
  return typenames[(v & 15) == 13 ? H(v)->type : 0x3202324232923252UL >> (v & 15) * 4 & 15];
}
