// Compiles a Pebble script to x86-64 and runs it. A script that it does not support goes to the Python interpreter.
#include "runtime.h"
#include "parser.h"
#include "types.h"
extern char s_add[], s_sub[], s_mul[], s_div[], s_cmp[], s_get[], s_refill[], s_probe[], s_bail[], s_box[];
API V boxed;

// ---- Assembler. Rare paths go in a second, cold buffer.
enum { AX, CX, DX, BX, SP, BP, SI, DI, R8, R9, R10, R11, R12, R13, R14, R15, ABS = -1 };

enum { JO, JB = 2, JAE, JE, JNE, JBE, JA, JS, JNS, JP, JL = 12, JGE, JLE, JG, JMP, JCALL };

enum {
  D32 = 0x10000,
  LD = 0x8b,
  ST = 0x89,
  LEA = 0x8d,
  XADD = 3,
  XOR = 0xb,
  XSUB = 0x2b,
  XCMP = 0x3b,
  TEST = 0x85
};

static u8 *pc, *other;

static void swap() {
  u8* t = pc;
  pc = other;
  other = t;
}

INL void e1(int b) { *pc++ = b; }

INL void e4(int v) {
  *(U4*)pc = v;
  pc += 4;
}

INL void head(int o, int r, int x, int b) {
  int rex = (o & D32 ? 0 : 8) | (r >> 3) << 2 | (x >> 3) << 1 | (b > 7);
  if (rex) e1(64 | rex);
  if (o & 0xff00) e1(15);
  e1(o);
}

NOI void rr(int o, int r, int b) {
  head(o, r, 0, b);
  e1(192 | (r & 7) << 3 | b & 7);
}

NOI void rx(int o, int r, int b, int x, int s, long d) {
  head(o, r, x, b);
  r = (r & 7) << 3;
  if (b < 0) {
    e1(4 | r);
    e1(s << 6 | (x & 7) << 3 | 5);
    e4(d);
    return;
  }
  int m = d == (signed char)d ? 64 : 128;
  if (x != SP || (b & 7) == SP)
    e1(m | r | 4), e1(s << 6 | (x & 7) << 3 | b & 7);
  else
    e1(m | r | b & 7);
  if (m == 64)
    e1(d);
  else
    e4(d);
}

static void rm(int o, int r, int b, long d) { rx(o, r, b, SP, 0, d); }

static void mov(int d, int s) {
  if (d != s) rr(LD, d, s);
}

static void imm(int r, V v) {
  if ((U)v >> 32 == 0) {
    head(D32 | 0xb8 | r & 7, 0, 0, r);
    e4(v);
  } else if (v == (int)v)
    rr(0xc7, 0, r), e4(v);
  else
    head(0xb8 | r & 7, 0, 0, r), e4(v), e4(v >> 32);
}

static void ri(int o, int r, int v) {
  if (v == (signed char)v)
    rr(0x83, o >> 3, r), e1(v);
  else
    rr(0x81, o >> 3, r), e4(v);
}

static void shift(int o, int r, int n) {
  rr(0xc1, o, r);
  e1(n);
}  // 0 rol, 1 ror, 4 shl, 5 shr, 7 sar

static void testb(int r, int m) {
  if (r > 3) e1(64 | r >> 3);
  e1(0xf6);
  e1(192 | r & 7);
  e1(m);
}

static void sse(int p, int o, int r, int b) {
  e1(p);
  rr(o, r, b);
}

NOI void jump(int c, Label* l) {
  if (c < JMP && l->at && l->at <= pc && pc - l->at < 126) {
    e1(0x70 | c);
    e1(l->at - pc - 1);
    return;
  }
  if (c < JMP)
    e1(15), e1(0x80 | c);
  else
    e1(c == JMP ? 0xe9 : 0xe8);
  if (l->at)
    e4(l->at - pc - 4);
  else {
    int* p = (int*)pc;
    e4((long)l->last);
    l->last = p;
  }
}

NOI void bind(Label* l) {
  l->at = pc;
  for (int *p = l->last, *n; p; p = n) {
    n = (int*)(long)*p;
    *p = pc - (u8*)p - 4;
  }
  l->last = 0;
}

static void callc(void* f) { jump(JCALL, &(Label){f}); }

// ---- Expansion: copies a function's tree, inlines small calls, and weighs variables for register
// allocation.
static Var** vars;
static int nvars, clock, heat, inlining, budget;
static Var* env;
static int ncalls, ninvokes;  // a leaf variable lives through no call

static Node* ref(Var* v) {
  Node* e = node(NAME, 0);
  e->var = v;
  return e;
}

static void open(Var* v) {
  v->from = ++clock;
  v->to = 0;
  v->last = ncalls;
  v->invokes = ninvokes;
  v->weight += heat;
  vars[nvars++] = v;
}

static void close(int from) {
  clock++;
  for (int i = from; i < nvars; i++)
    if (!vars[i]->to)
      vars[i]->to = clock, vars[i]->leaf = vars[i]->last == ncalls,
      vars[i]->quiet = vars[i]->leaf && vars[i]->invokes == ninvokes;
}

static Var* hidden(int w) {
  Var* v = newvar();
  open(v);
  v->weight = w;
  return v;
}

static Var* fresh(Var* v) {
  if (!inlining) {
    if (!v->global && !v->from) open(v);
    return v;
  }
  Var* w = newvar();
  w->assigned = v->assigned;
  w->ty = v->ty;
  v->alias = ref(w);
  open(w);
  return w;
}

static int local(Var* v) { return v->fn == fn && !v->global && !v->boxed; }

static void touch(Var* v) {
  if (v->global) return;
  if (v->fn == fn)
    v->weight += heat;
  else
    env->weight += heat;
}

static int count(Node* e, int k) {
  int n = e->k == k;
  F(i, e->n) n += count(e->c[i], k);
  return n;
}

static Node* expand(Node*);
static Scope nowhere;

static int fits(Fn* f, int n) {
  return f->npar == n && !f->nups && !f->nested && !f->busy && f != fn && !(f->self && f->self->assigned) &&
         f->size <= (heat >= 100          ? 80
                     : heat > 8 || fn->up ? 40
                                          : 0) &&
         inlining < 3 && budget > 0 && (f->size < 40 || !count(f->body, WHILE) && !count(f->body, RANGE));
}

// Gives a constant or a local that holds the value, adding a `let` to the inlined call r if it needs one.
static Node* held(Node* r, Node* a, int assigned) {
  if (!assigned && (a->k == CONST || a->k == NAME && local(a->var))) return a;
  Var* v = hidden(heat);
  v->assigned = assigned;
  v->ty = assigned ? Y_ANY : ty(a);
  (r->c[r->n++] = n1(LET, a))->var = v;
  return ref(v);
}

static Node* splice(Fn* f, Node* self, Node** to) {
  budget -= f->size;
  if (self) f->self->alias = self;
  F(i, f->npar) f->par[i]->alias = to[i];
  f->busy = 1;
  inlining++;
  int g = group;
  Node* b = expand(f->body);
  group = g;
  inlining--;
  f->busy = 0;
  F(i, f->npar) f->par[i]->alias = 0;
  if (self) f->self->alias = 0;
  return b;
}

static Node* seq(Node* a, Node* b) {
  Node* e = n2(BLOCK, a, b);
  e->sc = &nowhere;
  return e;
}

// Inlines the few methods of this name that were defined nearby, each behind a test, before a general call.
static Node* method(Node* e) {
  Sym* m = e->c[0]->s;
  int n = e->n - 1, k = 0, all = 0, size = 0, base = nvars;
  Fn* fs[3];
  if (m->field || n > 6 || heat <= 8 && !fn->up) return 0;
  for (Fn* f = m->defs; f; f = f->samename) {
    all++;
    if (f->group != group || f->npar != n) continue;
    if (k == 3 || !fits(f, n) || (size += f->size) > 80) return 0;
    F(i, n) if (f->par[i]->assigned) return 0;
    fs[k++] = f;
  }
  if (!k) return 0;
  Node *r = node(INLINE, n + 3), *to[n + 1], *call = node(INVOKE, n + 2);
  r->n = 0;
  Node *o = held(r, expand(e->c[0]->c[0]), 0), *g = n1(METHOD, o);
  g->s = m;
  if (r->n) o->var->isobj = 2;
  if (o->k == NAME) touch(o->var);
  if (all == 1)
    r->c[r->n++] = g;
  else
    g = held(r, g, 0);
  F(i, n) call->c[i + 2] = to[i] = held(r, expand(e->c[i + 1]), 0);
  call->c[0] = o;
  call->c[1] = g;
  Node* b;
  if (all == 1)
    b = splice(fs[0], o, to);
  else {
    ncalls += n > 2;
    ninvokes++;
    b = node(BLOCK, k + 1);
    b->sc = &nowhere;
    b->c[k] = n1(RETURN, call);
    F(j, k) {
      Node *t = n1(ISFN, g), *x = splice(fs[j], o, to);
      t->f = fs[j];
      if (!x->n || x->c[x->n - 1]->k != RETURN) x = seq(x, n1(RETURN, konst(NIL)));
      b->c[j] = n2(IF, t, x);
    }
  }
  r->c[r->n++] = b;
  close(base);
  return r;
}

static Node* construction(Node* e) {
  int n = e->n - 1, base = nvars, nf = 0, seen[32], links = 0;
  Fn* f = 0;
  for (Node* c = classof(e->c[0]);; c = classof(c->c[0])) {
    if (!c || ++links > 20) return 0;
    int* d = c->d;
    for (int i = d[1]; i--;)
      if (!f && d[3 + i] == initid) f = c->c[i + 1]->f;
    F(i, d[2]) {
      int j = 0, x = d[3 + d[1] + i];
      while (j < nf && seen[j] != x) j++;
      if (j == nf) {
        if (nf == 28) return 0;
        seen[nf++] = x;
      }
    }
    if (!d[0]) break;
  }
  if (!f || !fits(f, n) || count(f->body, RETURN)) return 0;
  Node *r = node(INLINE, n + 2), *to[n + 1];
  r->n = 0;
  F(i, n) to[i] = held(r, expand(e->c[i + 1]), f->par[i]->assigned);
  Node* o = n1(NEW, expand(e->c[0]));
  o->v = 16 + 8 * nf;
  o = held(r, o, 0);
  o->var->isobj = 1;
  Node* b = seq(splice(f, o, to), n1(RETURN, o));
  r->c[r->n++] = b;
  r->ty = Y_OBJ;
  close(base);
  return r;
}

// A literal list can be built once if nothing can change it or see its identity.
static int literal(Node* e, int deep) {
  if (e->k != LIST) return 0;
  F(i, e->n) if (e->c[i]->k != CONST && !(deep && literal(e->c[i], 0))) return 0;
  return 1;
}

static V build(Node* e) {
  if (e->k == CONST) return e->v;
  List* l = palloc(16 + 8 * e->n);
  l->len = l->cap = 2 * e->n;
  l->a = l->in;
  F(i, e->n) l->in[i] = build(e->c[i]);
  return (V)l + 1;
}

static int escapes(Node* e, Var* v) {
  if (e->k == NAME) return e->var == v;
  F(i, e->n) if (!(e->k == INDEX && !i && e->c[0]->k == NAME) && escapes(e->c[i], v)) return 1;
  return 0;
}

// Ends a block of the main script that seldom runs by zeroing its variables, so that the collector can free
// what they held.
static Node* lap;
static Var** statics;
static int nstatics;

static Node* wiped(Node* b, int base, int first) {
  Node *w = node(WIPE, 0), *r = node(BLOCK, b->n + 1);
  Var** v = palloc(8 * (nvars - base + nstatics - first + 1));
  w->v = (V)v;
  for (int i = base; i < nvars; i++) *v++ = vars[i];
  for (int i = first; i < nstatics; i++) *v++ = statics[i];
  r->sc = b->sc;
  F(i, b->n) r->c[i] = b->c[i];
  r->c[b->n] = w;
  return r;
}

static Node* expand(Node* e) {
  int k = e->k, base = nvars, h = heat, hot = heat < 1 << 20 ? heat * 5 : heat;
  if (k == CONST) return e;
  if (k == NAME) {
    if (e->var->alias) e = e->var->alias;
    if (e->k == NAME) touch(e->var);
    return e;
  }
  if (k == FUNC) {
    F(i, e->f->nups) touch(e->f->ups[i]);
    return e;
  }
  if (k == LET && e->var->init->k == CONST && !e->var->assigned) return e->c[0];
  Node* r = node(k, e->n + (k == RANGE || k == EACH ? 2 : 0));
  r->n = e->n;
  r->v = e->v;
  Node** c = r->c;
  switch (k) {
    case CALL: {
      Fn* f = known(e->c[0]);
      int n = e->n - 1;
      Node* in = e->c[0]->k == FIELD ? method(e) : construction(e);
      if (in) return in;
      if (e->c[0]->k == CONST) F(b, 13) if (e->c[0]->v == builtinval[b] && n == arity[b]) {
          r->k = BUILTIN;
          r->v = b;
          r->n = n;
          F(i, n) c[i] = expand(e->c[i + 1]);
          return r;
        }
      if (f && f->npar == n && !f->nups && !f->nested && !f->busy &&
          f->size <= (heat >= 100 || f == fn ? 80
                      : heat > 8 || fn->up   ? 40
                                             : 0) &&
          inlining < 3 && budget > 0 && (f->size < 40 || !count(f->body, WHILE) && !count(f->body, RANGE))) {
        budget -= f->size;
        Node* to[n + 1];
        r->k = INLINE;
        r->n = 0;
        F(i, n) {
          Node* a = expand(e->c[i + 1]);
          if (!f->par[i]->assigned && (a->k == CONST || a->k == NAME && local(a->var)))
            to[i] = a;
          else {
            Var* v = hidden(heat);
            v->assigned = f->par[i]->assigned;
            v->ty = v->assigned ? f->par[i]->ty : ty(a);
            to[i] = ref(v);
            (c[r->n++] = n1(LET, a))->var = v;
          }
        }
        F(i, n) f->par[i]->alias = to[i];
        f->busy = 1;
        inlining++;
        int g = group;
        Node* b = c[r->n++] = expand(f->body);
        group = g;
        inlining--;
        f->busy = 0;
        F(i, n) f->par[i]->alias = 0;
        r->ty = ty(e);
        if (b->n && b->c[b->n - 1]->k == RETURN && count(b, RETURN) == 1)
          r->ty = min(r->ty, ty(b->c[b->n - 1]->c[0]));
        close(base);
        return r;
      }
      break;
    }
    case LET:
      if (e->var->global && nstatics < 1 << 19) statics[nstatics++] = e->var;
      c[0] = expand(e->c[0]);
      r->var = fresh(e->var);
      if (!r->var->assigned && (!r->var->ty || ty(c[0]) < r->var->ty)) r->var->ty = ty(c[0]);
      return r;
    case SET:
      c[0] = expand(e->c[0]);
      r->var = e->var->alias ? e->var->alias->var : e->var;
      touch(r->var);
      return r;
    case BLOCK:
      group = e->sc->group;
      int first = nstatics, pass = e == lap;
      for (Var* v = e->sc->vars; v; v = v->next)
        if (v->boxed && !v->from) open(v);
      F(i, e->n) c[i] = expand(e->c[i]);
      close(base);
      if (inlining)
        for (Var* v = e->sc->vars; v; v = v->next)
          if (v->alias != v->init && v->init) v->alias = 0;
      return !fn->up && !inlining && nvars - base > 3 && (pass || h == 4 && e != fn->body)
                 ? wiped(r, base, pass ? first : nstatics)
                 : r;
    case IF:
      c[0] = expand(e->c[0]);
      heat = h - h / 3;
      for (int i = 1; i < e->n; i++) c[i] = expand(e->c[i]);
      heat = h;
      return r;
    case WHILE:
      heat = hot;
      break;
    case RANGE:
    case EACH:
    case TRY: {
      int n = e->n - 1;
      F(i, n) c[i] = expand(e->c[i]);
      if (k == EACH && literal(c[0], !e->var->captured && !escapes(e->c[1], e->var)))
        c[0] = konst(build(c[0]));
      if (k != TRY) heat = hot;
      Var* v = r->var = fresh(e->var);
      if (k != TRY) {
        Var* i = k == RANGE && local(v) && !v->assigned ? v : hidden(heat);
        i->weight += 2 * heat;
        c[n + 1] = ref(i);
        c[n + 2] = k == RANGE && c[1]->k == CONST && isI(c[1]->v) ? c[1] : ref(hidden(heat / 2));
        if (k == RANGE) {
          i->ty = ty(r);
          if (!v->assigned) v->ty = i->ty;
        }
      }
      if (k == RANGE && h == 4 && c[0]->k == CONST && !c[0]->v && c[1]->k == CONST && (U)c[1]->v <= 40)
        lap = e->c[n];
      c[n] = expand(e->c[n]);
      heat = h;
      close(base);
      if (inlining) e->var->alias = 0;
      if (k == RANGE && c[2]->n == 1 && isint(c[0])) {
        Node* p = c[2]->c[0];
        if (p->k == BUILTIN && p->v == B_PUSH && p->c[0]->k == NAME && ty(p->c[0]) == Y_LIST &&
            p->c[1]->k <= NAME && p->c[1]->var != v) {
          r = node(FILL, 4);
          F(i, 2) r->c[i] = c[i], r->c[i + 2] = p->c[i];
        }
      }
      return r;
    }
  }
  F(i, e->n) c[i] = expand(e->c[i]);
  heat = h;
  ncalls += k == CALL;
  if (k == INDEX && literal(c[0], 0)) c[0] = konst(build(c[0]));
  if (k >= ADD && k <= MOD && c[0]->k == CONST && c[1]->k == CONST && c[0]->v == (int)c[0]->v &&
      c[1]->v == (int)c[1]->v && isI(c[0]->v | c[1]->v) && c[1]->v) {
    V a = c[0]->v / 2, b = c[1]->v / 2;
    return konst(2 * (k == ADD ? a + b : k == SUB ? a - b : k == MUL ? a * b : k == DIV ? a / b : a % b));
  }
  r->ty = ty(r);
  return r;
}

// ---- Code generation
static const u8 saved[] = {BX, BP, R12, R13, R14, R15}, argreg[] = {SI, DX, R8, R9, R10, R11},
                cregs[] = {DI, SI, DX};
static int spare;  // which of r8 to r11 can hold a temporary
static int depth, frame, nsaved, **exits, nexits;
static Label *handler, *brk, *cont, *badtype;
static Fn* queue;

typedef struct {
  Label *end, *yes, *no;
  Node* last;
} Ret;

static Ret* ret;  // where `return` goes in an inlined body

static int temp() {
  int t = depth;
  depth += 8;
  if (depth > frame) frame = depth;
  return t;
}

static void check() {
  ri(XCMP, AX, EXC);
  jump(JE, handler);
}

static void helper(void* f) {
  callc(f);
  check();
}

// Type feedback. A unit (a function's body or a loop) is compiled again, with the same registers and frame,
// once its slow paths have reported often enough. A float tree whose guard fails jumps to a unit that is
// compiled on first use.
enum { LINT = 1, LFLT = 2, RINT = 4, RFLT = 8, OTHER = 16, STRS = 32, MAPS = 64 };

enum { U_BODY, U_LOOP, U_VALUE, U_FALSE, U_TRUE };

typedef struct {
  Node* e;
  Fn* fn;
  Var* env;
  u8 *start, *after, *handler, *bad, *end, *yes, *no;
  int depth, count, spare;
  u8 kind, age, xmm;
} Unit;

typedef struct {
  Node* e;
  Unit* u;
} Site;

static Unit* unit;
static int age, generic, xmm = 4, probes;

static u8* pad(Label* l) {
  if (!l) return 0;
  if (l->at) return l->at;
  u8* p = pc;
  jump(JMP, l);
  return p;
}

static Unit* begin(int kind, Node* e) {
  Unit* u = palloc(sizeof *u);
  *u = (Unit){e, fn, env, pc, .depth = depth, .spare = spare, .kind = kind, .age = age, .xmm = xmm};
  return u;
}

static void context(Unit* u) {
  u->handler = pad(handler);
  u->bad = pad(badtype);
  if (ret) u->end = pad(ret->end), u->yes = pad(ret->yes), u->no = pad(ret->no);
}

static void finish(Unit* u) {
  u->after = pc;
  if (u->count) {
    u->count = 0;
    swap();
    context(u);
    swap();
  }
}

static void nop5() {
  e4(0x441f0f);
  e1(0);
}

static void report(Node* e) {
  Site* s = palloc(16);
  *s = (Site){e, unit};
  unit->count = 1;
  imm(AX, (V)s);
  callc(s_probe);
}

static void watch(Node* e) {
  if (!e->seen && !generic && age <= 5) report(e);
}

static void slow(Label* l, void* f, int a, int b, Label* back) {
  swap();
  bind(l);
  if (b == DI) mov(CX, b), b = CX;
  if (a >= 0) mov(DI, a);
  if (b >= 0) mov(SI, b);
  helper(f);
  jump(JMP, back);
  swap();
}

static u8* hop(int c) {
  e1(c == JMP ? 0xeb : 0x70 | c);
  e1(0);
  return pc;
}

static void land(u8* p) { p[-1] = pc - p; }

// A float variable may live unboxed in an xmm register. These two never use the cold buffer, as cold code
// calls them.
static void enbox(int r, int x) {
  sse(0x66, 0xf7e, x, r);
  rm(XADD, r, ABS, (V)&fbias);
  shift(0, r, 4);
  ri(XADD, r, 1);
  testb(r, 3);
  rm(LEA, r, r, -1);
  u8* p = hop(JE);
  rr(0xf28 | D32, 0, x);
  callc(s_box);
  rm(LD, r, ABS, (V)&boxed);
  land(p);
}

static void unbox(int x, int r) {
  rm(LEA | D32, CX, r, 1);
  testb(CX, 3);
  u8* p = hop(JE);
  e1(0xf2);
  rm(0xf10 | D32, x, r, 3);
  u8* q = hop(JMP);
  land(p);
  mov(CX, r);
  shift(1, CX, 4);
  rm(XSUB, CX, ABS, (V)&fbias);
  sse(0x66, 0xf6e, x, CX);
  land(q);
}

static void raw(int r, Var* v) {
  if (v->xmm)
    enbox(r, v->xmm);
  else if (v->global)
    rm(LD, r, ABS, (V)v->global);
  else if (v->fn != fn) {
    int i = 0;
    while (fn->ups[i] != v) i++;
    int b = env->reg;
    if (!b) raw(b = r, env);
    rm(LD, r, b, 3 + 8 * i);
  } else if (v->reg)
    mov(r, v->reg);
  else
    rm(LD, r, SP, v->slot);
}

static void setraw(Var* v, int r) {
  if (v->xmm)
    unbox(v->xmm, r);
  else if (v->global)
    rm(ST, r, ABS, (V)v->global);
  else if (v->reg)
    mov(v->reg, r);
  else
    rm(ST, r, SP, v->slot);
}

static void store(Var* v, int r) {
  if (v->boxed)
    raw(CX, v), rm(ST, r, CX, 0);
  else
    setraw(v, r);
}

static void galloc(int n) {
  int c = (n + 15) / 16;
  if (c > 16) {
    imm(DI, n);
    callc(alloc);
    return;
  }
  Label s = {}, b = {};
  rm(LD, AX, ABS, (V)&bump[c].cur);
  rm(LEA, CX, AX, c * 16);
  rm(XCMP, CX, ABS, (V)&bump[c].end);
  jump(JA, &s);
  rm(ST, CX, ABS, (V)&bump[c].cur);
  bind(&b);
  swap();
  bind(&s);
  imm(AX, c);
  callc(s_refill);
  jump(JMP, &b);
  swap();
}

static void box(Var* v, int fill) {
  if (fill) raw(DX, v);
  galloc(16);
  if (fill) rm(ST, DX, AX, 0);
  setraw(v, AX);
}

// Constant locals that have been used as objects on every path to here.
static Var* facts[32];
static int nfacts;

static void forget(int n) { nfacts = n; }

static int proven(Node* e) {
  if (e->k == NAME) F(i, nfacts) if (facts[i] == e->var) return 1;
  return 0;
}

static void learn(Node* e) {
  if (e->k == NAME && local(e->var) && !e->var->assigned && nfacts < 32 && !proven(e))
    facts[nfacts++] = e->var;
}

static int simple(Node* e) { return e->k == CONST || e->k == NAME; }

static int inreg(Node* e) { return e->k == NAME && local(e->var) ? e->var->reg : 0; }

static int small(Node* e) { return e->k == CONST && isI(e->v) && e->v == (int)e->v; }

static int calls(Node* e) {
  if (e->k == CALL || e->k == INVOKE || e->k == SET && !local(e->var)) return 1;
  F(i, e->n) if (calls(e->c[i])) return 1;
  return 0;
}

static void gento(Node*, int);

static void gen(Node* e) { gento(e, AX); }

static void cond(Node*, int, Label*);

// A sum that cannot fail, and that needs only its own register. With `own`, it reads nothing that a call
// could change.
static int cheap(Node* e, int own) {
  if (e->k != ADD && e->k != SUB || ty(e) > BITS || !small(e->c[1]) && !inreg(e->c[1])) return 0;
  e = e->c[0];
  return e->k == CONST || e->k == NAME && (!own || local(e->var)) || cheap(e, own);
}

static void load(int r, Node* e) {
  if (e->k == CONST)
    imm(r, e->v);
  else if (cheap(e, 0)) {
    int p = inreg(e->c[0]), q = inreg(e->c[1]);
    if (!p) load(p = r, e->c[0]);
    if (!q)
      rm(LEA, r, p, e->k == ADD ? e->c[1]->v : -e->c[1]->v);
    else if (e->k == ADD)
      rx(LEA, r, p, q, 0, 0);
    else
      mov(r, p), rr(XSUB, r, q);
  } else if (e->k == NAME) {
    raw(r, e->var);
    if (e->var->boxed) rm(LD, r, r, 0);
  } else
    gento(e, r);
}

// Evaluates nodes in order into registers (16 and up mean xargs). If `lazy`, a variable may stay in its own
// register.
static void operands(Node** c, int n, int* r, int lazy) {
  int last = -1, d = depth, t[n + 1], was = spare, free = 1;
  F(i, n) {
    if (!simple(c[i]) && !cheap(c[i], 1)) last = i;
    if (r[i] >= R8) free = 0;
  }
  F(i, n) {
    t[i] = -1;
    if (i >= last) continue;
    int stay = simple(c[i]) || cheap(c[i], 1);
    if (c[i]->k == NAME && !local(c[i]->var) && c[i]->var->assigned)
      for (int j = i + 1; j <= last; j++)
        if (calls(c[j])) stay = 0;
    if (stay) continue;
    int x = free && spare ? __builtin_ctz(spare) : 0;
    for (int j = i + 1; x && j <= last; j++)
      if (calls(c[j])) x = 0;
    if (x)
      load(x, c[i]), spare ^= 1 << x, t[i] = -x;
    else
      gen(c[i]), rm(ST, AX, SP, t[i] = temp());
  }
  if (last >= 0) {
    if (r[last] > 15)
      gen(c[last]), rm(ST, AX, ABS, (V)(xargs + r[last] - 16));
    else
      gento(c[last], r[last]);
  }
  spare = was;
  F(i, n) if (i != last) {
    int x = r[i] > 15 ? CX : r[i];
    if (t[i] >= 0)
      rm(LD, x, SP, t[i]);
    else if (t[i] < -1) {
      if (lazy)
        r[i] = -t[i];
      else
        mov(x, -t[i]);
    } else if (lazy && inreg(c[i]))
      r[i] = inreg(c[i]);
    else
      load(x, c[i]);
    if (r[i] > 15) rm(ST, CX, ABS, (V)(xargs + r[i] - 16));
  }
  depth = d;
}

static int operand(Node* e) {
  int r = inreg(e);
  if (!r) gen(e);
  return r;
}

static void tagged(int r, int tag, Label* no) {
  rm(LEA | D32, CX, r, -tag);
  testb(CX, tag == 3 ? 3 : 15);
  jump(JNE, no);
}

static void expectty(Node* e, int t, int r, Label* no) {
  if (t == Y_STR ? !isstr(e) : ty(e) != t) tagged(r, t == Y_STR ? 9 : 1, no);
}

static void onechar(Node* e, int r, Label* no) {
  if (ty(e) != Y_CHR) rm(LEA, CX, r, -CH(0)), shift(1, CX, 5), ri(XCMP, CX, 127), jump(JA, no);
}

static void ints(Node* x, int a, Node* y, int b, Label* no) {
  int p = isint(x), q = isint(y);
  if (p && q) return;
  if (p || q)
    testb(p ? b : a, 1);
  else
    rr(LD | D32, CX, a), rr(XOR | D32, CX, b), testb(CX, 1);
  jump(JNE, no);
}

static void cargs(Node* e) {
  int r[] = {DI, SI, DX};
  operands(e->c, e->n, r, 0);
}

static int spill(Node* e) {
  int d = depth;
  F(i, e->n) {
    int r = operand(e->c[i]);
    rm(ST, r, SP, temp());
  }
  return d;
}

static int pure(Node* e) {
  if (!(e->k <= MOD || e->k == NEG || e->k == INDEX || e->k == FIELD ||
        e->k == BUILTIN && (e->v == B_SQRT || e->v == B_LEN || e->v == B_INT)))
    return 0;
  F(i, e->n) if (!pure(e->c[i])) return 0;
  return 1;
}

static int floaty(Node* e) {
  if (generic || xmm > 8) return 0;
  if (e->k == BUILTIN) return e->v == B_SQRT;
  return (e->k >= ADD && e->k <= DIV || e->k >= LT && e->k <= GT) && e->seen && e->seen < OTHER &&
         ((e->seen & 3) == LFLT || (e->seen & 12) == RFLT);
}

// A constant local that a float tree made keeps a copy in a spare xmm register (NaN if the tree bailed),
// until a call or a loop.
static Var* copies[16];
static int lastcopy;
static Node* checked;  // `checked` is a field whose user rejects ABSENT

static void clobber() { F(i, 6) copies[10 + i] = 0; }

static int copyfor(Var* v) {
  F(i, 6) {
    int x = 10 + (lastcopy = (lastcopy + 1) % 6);
    if (!(fn->xmms >> x & 1)) return x;
  }
  return 0;
}

// Leaves a number in register xmm. `kinds` says whether it may be an integer (LINT) or a float (LFLT).
static void genf(Node* e, int kinds, int exact, Label* bail) {
  int x = xmm;
  if (e->k == NAME && e->var->xmm && kinds & LFLT) {
    rr(0xf28 | D32, x, e->var->xmm);
    return;
  }
  if (e->k == NAME && kinds == LFLT) F(i, 6) if (copies[10 + i] == e->var) {
      rr(0xf28 | D32, x, 10 + i);
      sse(0x66, 0xf2e | D32, x, x);
      jump(JP, bail);
      return;
    }
  if (e->k == CONST && (isF(e->v) && kinds & LFLT || small(e) && kinds & LINT)) {
    double* p = palloc(8);
    *p = todbl(e->v);
    e1(0xf2);
    rm(0xf10 | D32, x, ABS, (V)p);
    return;
  }
  if (e->k == NEG && kinds == LFLT) {
    genf(e->c[0], kinds, 0, bail);
    U* p = palloc(16);
    *p = 1UL << 63;
    rm(0xf57 | D32, x, ABS, (V)p);
    return;
  }
  if (floaty(e) && (e->k <= DIV || e->k == BUILTIN)) {
    if (e->k == BUILTIN) {
      genf(e->c[0], 3, 0, bail);
      sse(0xf2, 0xf51 | D32, x, x);
      sse(0x66, 0xf2e | D32, x, x);
      jump(JP, bail);
      return;
    }
    genf(e->c[0], e->seen & 3, 0, bail);
    xmm++;
    genf(e->c[1], e->seen >> 2, 0, bail);
    xmm--;
    if (e->k == DIV) rr(0xf57 | D32, 0, 0), sse(0x66, 0xf2e | D32, 0, x + 1), jump(JE, bail);
    sse(0xf2, D32 | (e->k == ADD ? 0xf58 : e->k == SUB ? 0xf5c : e->k == MUL ? 0xf59 : 0xf5e), x, x + 1);
    return;
  }
  Label i = {}, b = {};
  gen(checked = e);
  checked = 0;
  if (kinds & LFLT) {
    tagged(AX, 3, kinds & LINT ? &i : bail);
    shift(1, AX, 4);
    rm(XSUB, AX, ABS, (V)&fbias);
    sse(0x66, 0xf6e, x, AX);
    if (!(kinds & LINT)) return;
    bind(&b);
    swap();
    bind(&i);
  }
  testb(AX, 1);
  jump(JNE, bail);
  if (exact) rr(0x63, CX, AX), rr(XCMP, CX, AX), jump(JNE, bail);
  shift(7, AX, 1);
  rr(0xf57 | D32, x, x);
  sse(0xf2, 0xf2a, x, AX);
  if (kinds & LFLT) jump(JMP, &b), swap();
}

static int into, copy;  // an xmm register for the next `floats` to leave its value in

static void floats(Node* e, int kind, Label* to) {
  Label bail = {}, big = {};
  int dest = into, also = copy;
  into = copy = 0;
  if (!pure(e->c[0]) || e->n > 1 && !pure(e->c[1])) {
    cargs(e);
    Node* t = node(e->k, e->n);
    t->seen = e->seen;
    t->v = e->v;
    F(i, e->n) {
      Var* v = newvar();
      v->reg = cregs[i];
      t->c[i] = ref(v);
    }
    e = t;
  }
  Unit* u = begin(kind, e);
  if (dest)
    genf(e, LFLT, 0, &bail), rr(0xf28 | D32, dest, xmm);
  else if (kind == U_VALUE) {
    genf(e, LFLT, 0, &bail);
    if (also) rr(0xf28 | D32, also, xmm);
    sse(0x66, 0xf7e, xmm, AX);
    rm(XADD, AX, ABS, (V)&fbias);
    shift(0, AX, 4);
    tagged(AX, 3, &big);
  } else {
    genf(e->c[0], e->seen & 3, 1, &bail);
    xmm++;
    genf(e->c[1], e->seen >> 2, 1, &bail);
    xmm--;
    int flip = e->k == LT || e->k == LE;
    sse(0x66, 0xf2e | D32, xmm + flip, xmm + !flip);
    jump((e->k == LT || e->k == GT ? JA : JAE) ^ kind == U_FALSE, to);
  }
  u->after = pc;
  swap();
  if (dest) {
    Label back = {u->after};
    u->after = pc;
    unbox(dest, AX);
    jump(JMP, &back);
  }
  if (big.last) bind(&big), rr(0xf28 | D32, 0, xmm), callc(mkf), jump(JMP, &(Label){u->after});
  if (also) {
    Label back = {u->after};
    u->after = pc;
    sse(0x66, 0xf76 | D32, also, also);
    jump(JMP, &back);
  }
  u->handler = pad(handler);
  u->bad = pad(badtype);
  u->yes = pad(to);
  bind(&bail);
  u->start = pc;
  imm(AX, (V)u);
  jump(JMP, &(Label){s_bail});
  swap();
}

static void resume(int to, Label* b) {
  if (to)
    check(), mov(to, AX), jump(JMP, b);
  else
    ri(XCMP, AX, EXC), jump(JNE, b), jump(JMP, handler);
}

static int arith(Node* e, int to) {
  if (floaty(e)) {
    floats(e, U_VALUE, 0);
    return AX;
  }
  Node *x = e->c[0], *y = e->c[1];
  int k = e->k;
  void* f = k == ADD ? (void*)s_add : k == SUB ? s_sub : k == MUL ? s_mul : k == DIV ? s_div : (void*)op_mod;
  if (isstr(e) || k == ADD && e->seen == STRS) {
    cargs(e);
    if (isstr(x) && isstr(y))
      callc(concat);
    else
      helper(addstr);
    return AX;
  }
  if (isflt(e)) {
    cargs(e);
    watch(e);
    helper(f);
    return AX;
  }
  Label s = {}, b = {};
  int r[] = {DI, SI},
      ci = small(y) && (k < DIV || y->v > 0) || k >= DIV && y->k == CONST && isI(y->v) && y->v > 0;
  operands(e->c, ci ? 1 : 2, r, 1);
  int p = r[0], q = r[1];
  V v = y->v;
  if (k >= DIV || (to == p || !ci && to == q) && ty(e) > BITS || !ci && to == q && k != ADD) to = AX;
  if (ci && k >= DIV) {
    int l = 64 - __builtin_clzl(v - 1);
    ints(x, p, y, 0, &s);
    rr(TEST, p, p);
    jump(JS, &s);
    if (!(v & (v - 1))) {
      if (k == MOD)
        imm(AX, v - 1), rr(0x23, AX, p);
      else
        mov(AX, p), shift(5, AX, l), rr(XADD, AX, AX);
    } else {
      U t;
      imm(AX, div2(1UL << (l - 1), 0, v, &t) + 1);
      rr(0xf7, 4, p);
      shift(5, DX, l - 1);
      if (k == DIV)
        rx(LEA, AX, DX, DX, 0, 0);
      else {
        if (small(y))
          rr(0x69, DX, DX), e4(v);
        else
          imm(AX, v), rr(0xfaf, DX, AX);
        mov(AX, p);
        rr(XSUB, AX, DX);
      }
    }
  } else {
    ints(x, p, y, q, &s);
    if (k >= DIV) {
      rr(TEST, q, q);
      jump(JLE, &s);
      mov(AX, p);
      e1(0x48);
      e1(0x99);
      rr(0xf7, 7, q);
      if (k == MOD)
        mov(AX, DX);
      else
        rr(XADD, AX, AX);
    } else {
      if (k == MUL) {
        if (ci)
          rr(0x69, to, p), e4(v / 2);
        else
          mov(to, p), shift(7, to, 1), rr(0xfaf, to, q);
      } else if (k == ADD && ty(e) <= BITS) {
        if (ci)
          rm(LEA, to, p, v);
        else
          rx(LEA, to, p, q, 0, 0);
      } else {
        int o = k == ADD ? XADD : XSUB;
        mov(to, p);
        if (ci)
          ri(o, to, v);
        else
          rr(o, to, q);
      }
      if (ty(e) > BITS) jump(JO, &s);
    }
  }
  bind(&b);
  if (!s.last) return to;
  swap();
  bind(&s);
  mov(DI, p);
  if (ci)
    imm(SI, v);
  else
    mov(SI, q);
  if (k != MOD) watch(e);
  callc(f);
  resume(to, &b);
  swap();
  return to;
}

static int unique(Node* e) {
  return e->k == CONST && (isS(e->v) ? S(e->v)->len == 1 : e->v == NIL || e->v == TRUE || e->v == FALSE);
}

// Whether a comparison is by identity alone, and whether its operands are expected to be single characters.
static int identity(Node* e) {
  Node *x = e->c[0], *y = e->c[1];
  int a = ty(x), b = ty(y);
  return e->k <= NE && (unique(y) || a == Y_CHR || b == Y_CHR || a == Y_LIST || b == Y_LIST || a == Y_OBJ ||
                        b == Y_OBJ || x->k == BUILTIN && x->v == B_TYPE && y->k == CONST);
}

static int charwise(Node* e) {
  return e->seen == STRS ? !e->var : ty(e->c[0]) == Y_CHR || ty(e->c[1]) == Y_CHR;
}

static int selectable(Node* e) {
  return e->k >= EQ && e->k <= GT &&
         (identity(e) || charwise(e) ||
          !e->seen && !isstr(e->c[0]) && !isstr(e->c[1]) && !isflt(e->c[0]) && !isflt(e->c[1]));
}

// Gives `yes` or `no`, which are free of effects, without a branch.
static void choose(Node* e, Node* yes, Node* no) {
  Node** c = e->c;
  Label s = {}, b = {};
  int k = e->k, r[] = {DI, SI}, o = 0xf40 | (k == EQ ? JE : k == NE ? JNE : JL + k - LT);
  operands(c, 2, r, 1);
  if (identity(e))
    ;
  else if (charwise(e)) {
    onechar(c[0], r[0], &s);
    if (k > NE) onechar(c[1], r[1], &s);
  } else
    ints(c[0], r[0], c[1], r[1], &s);
  int y = inreg(yes);
  load(AX, no);
  if (!y) load(y = CX, yes);
  rr(XCMP, r[0], r[1]);
  rr(o, AX, y);
  bind(&b);
  if (!s.last) return;
  swap();
  bind(&s);
  mov(DI, r[0]);
  mov(SI, r[1]);
  if (charwise(e) && e->seen && !generic && age <= 5)
    report(e);
  else
    watch(e);
  if (k <= NE)
    callc(op_ne);
  else
    helper(e->seen == STRS ? (void*)op_cmp : s_cmp);
  mov(DX, AX);
  load(AX, no);
  if (k > NE) ri(XCMP, DX, 2), jump(JE, &b);
  load(CX, yes);
  rr(TEST, DX, DX);
  rr(o, AX, CX);
  jump(JMP, &b);
  swap();
}

static Node* only(Node* e, int k) {
  e = e->k == BLOCK && e->n == 1 ? e->c[0] : 0;
  return e && e->k == k && (simple(e->c[0]) || cheap(e->c[0], 0)) ? e : 0;
}

static void inlined(Node* e, Label* yes, Label* no, int falls) {
  Label end = {};
  F(i, e->n - 1) gen(e->c[i]);
  int f = nfacts;
  Node* b = e->c[e->n - 1];
  Ret *o = ret, r = {&end, yes, no, b->n && b->c[b->n - 1]->k == RETURN ? b->c[b->n - 1] : 0};
  ret = &r;
  Node* t = !yes && r.last && b->n > 1 ? b->c[b->n - 2] : 0;
  if (t && t->k == IF && t->n == 2 && only(t->c[1], RETURN) && simple(r.last->c[0]) && selectable(t->c[0])) {
    F(i, b->n - 2) gen(b->c[i]);
    ret = o;
    choose(t->c[0], t->c[1]->c[0]->c[0], r.last->c[0]);
    forget(f);
    bind(&end);
    return;
  }
  F(i, b->n - !!r.last) gen(b->c[i]);
  Node* v = r.last ? r.last->c[0] : konst(NIL);
  ret = o;
  if (yes)
    cond(v, !falls, falls ? no : yes);
  else
    gen(v);
  forget(f);
  bind(&end);
}

// Jumps to `to` if the node's truth is `want`.
static void cond(Node* e, int want, Label* to) {
  int k = e->k;
  Label s = {}, b = {};
  if (k == CONST) {
    if ((e->v != NIL && e->v != FALSE) == want) jump(JMP, to);
    return;
  }
  if (k == NOT) {
    cond(e->c[0], !want, to);
    return;
  }
  if (k == AND || k == OR) {
    if ((k == OR) == want)
      cond(e->c[0], want, to);
    else
      cond(e->c[0], !want, &b);
    int f = nfacts;
    cond(e->c[1], want, to);
    forget(f);
    bind(&b);
    return;
  }
  if (k == ISFN) {
    rm(0x81 | D32, 7, operand(e->c[0]), -9);
    e4(e->f->id);
    jump(want ? JE : JNE, to);
    return;
  }
  if (k == INLINE) {
    inlined(e, want ? to : &b, want ? &b : to, !want);
    bind(&b);
    return;
  }
  if (k < EQ || k > GT) {
    int r = operand(e);
    rm(LEA, CX, r, -NIL);
    ri(0x23, CX, -17);
    jump(want ? JNE : JE, to);
    return;
  }
  if (floaty(e)) {
    floats(e, U_FALSE + want, to);
    return;
  }
  Node *x = e->c[0], *y = e->c[1];
  int cc = (k == EQ ? JE : k == NE ? JNE : JL + k - LT) ^ !want, r[] = {DI, SI}, ci = small(y);
  if (k <= NE && x->k == BUILTIN && x->v == B_TYPE && y->k == CONST) {
    int is = cc == JE,
        t = y->v == typenames[TLIST]  ? 1
            : y->v == typenames[TSTR] ? 9
            : y->v == typenames[TOBJ] ? 5
                                      : 0,
        map = y->v == typenames[TMAP];
    if (t || map || y->v == typenames[TBIG]) {
      int p = operand(x->c[0]);
      if (!t && !map) testb(p, 1), jump(JE, is ? to : &b);
      if (t)
        rm(LEA | D32, CX, p, -t), testb(CX, 15);
      else
        tagged(p, 13, is ? &b : to), rm(0x83 | D32, 7, p, -13), e1(map ? TMAP : TBIG);
      jump(cc, to);
      bind(&b);
      return;
    }
  }
  if (identity(e)) {
    if (y->k == CONST && y->v == (int)y->v)
      ri(XCMP, operand(x), y->v);
    else
      operands(e->c, 2, r, 1), rr(XCMP, r[0], r[1]);
    jump(cc, to);
    return;
  }
  if (k > NE && charwise(e)) {
    operands(e->c, 2, r, 1);
    onechar(x, r[0], &s);
    onechar(y, r[1], &s);
    rr(XCMP, r[0], r[1]);
    jump(cc, to);
    bind(&b);
    if (!s.last) return;
    swap();
    bind(&s);
    mov(DI, r[0]);
    mov(SI, r[1]);
    callc(op_cmp);
    ri(XCMP, AX, 2);
    jump(JG, handler);
    jump(JE, want ? &b : to);
    rr(TEST, AX, AX);
    jump(cc, to);
    jump(JMP, &b);
    swap();
    return;
  }
  operands(e->c, ci ? 1 : 2, r, 1);
  int p = r[0], q = r[1];
  Label *yes = cc == JE ? to : &b, *no = cc == JE ? &b : to;
  if (k <= NE && !ci && e->seen == OTHER) {
    Label c = {};
    rm(LEA | D32, CX, p, -1);
    testb(CX, 11);
    jump(JNE, &c);
    rr(XCMP, p, q);
    jump(cc, to);
    jump(JMP, &b);
    bind(&c);
  }
  int direct = e->seen == STRS || isstr(x) || isstr(y) || isflt(x) || isflt(y);
  if (!direct) {
    ints(x, p, y, q, &s);
    if (ci)
      ri(XCMP, p, y->v);
    else
      rr(XCMP, p, q);
    jump(cc, to);
    bind(&b);
    if (!s.last) return;
    swap();
    bind(&s);
  }
  if (k <= NE && !direct && !e->seen) {
    mov(DI, p);
    if (ci)
      imm(SI, y->v);
    else
      mov(SI, q);
    watch(e);
  }
  if (k <= NE && !ci) {
    Label c = {};
    expectty(x, Y_STR, p, &c);
    rr(XCMP, p, q);
    jump(JE, yes);
    if (y->k == CONST && isS(y->v)) {
      rm(0x81 | D32, 7, p, -9);
      e4(S(y->v)->len);
      jump(JNE, no);
      rm(LD, CX, p, -1);
      rm(0x80 | D32, 7, CX, 0);
      e1(S(y->v)->p[0]);
      if (S(y->v)->len) jump(JNE, no);
    } else {
      rm(0x83 | D32, 7, p, -9);
      e1(1);
      jump(JE, no);
    }
    bind(&c);
  }
  mov(DI, p);
  if (ci)
    imm(SI, y->v);
  else
    mov(SI, q);
  if (k <= NE)
    callc(op_ne), rr(TEST, AX, AX);
  else {
    if (!isstr(x) && !isstr(y)) watch(e);
    callc(e->seen == STRS || isstr(x) || isstr(y) ? (void*)op_cmp : s_cmp);
    ri(XCMP, AX, 2);
    jump(JG, handler);
    jump(JE, want ? &b : to);
    rr(TEST, AX, AX);
  }
  jump(cc, to);
  if (direct)
    bind(&b);
  else
    jump(JMP, &b), swap();
}

static void leave() {
  rr(0x81, 0, SP);
  exits[nexits++] = (int*)pc;
  e4(0);
  for (int i = nsaved; i--;) head(D32 | 0x58 | saved[i] & 7, 0, 0, saved[i]);
  e1(0xc3);
}

static int isthis(Node* e) {
  return ty(e) == Y_OBJ || e->k == NAME && (e->var->isobj || e->var == e->var->fn->self && !e->var->assigned);
}

static void shapeof(Node* e, int r, Label* no) {
  if (!isthis(e) && !proven(e)) tagged(r, 5, no);
  rm(LD, CX, r, -5);
}

static void slowfield(Label* s, int r, Sym* n, int bound, Label* b) {
  swap();
  bind(s);
  mov(DI, r);
  imm(SI, n->field - 1);
  imm(DX, n->meth - 1);
  imm(CX, bound);
  helper(fieldof);
  jump(JMP, b);
  swap();
}

// Reads or writes a field. If it has always been at one offset, the access need not wait for the shape.
static void slot(Node* e, int p, int r, Label* s) {
  int o = e->k == FIELD ? LD : ST, at = 22 + 2 * e->s->field, guess = e->seen && e->seen < 255;
  Label m = {}, b = {};
  if (!e->seen && !generic && age <= 5) mov(DI, p), watch(e);
  shapeof(e->c[0], p, s);
  if (guess) {
    rm(0x80 | D32, 7, CX, at);
    e1(e->seen);
    jump(JNE, &m);
    rm(o, r, p, e->seen - 5);
    bind(&b);
    swap();
    bind(&m);
  }
  rm(0xfb7 | D32, CX, CX, at);
  rr(TEST | D32, CX, CX);
  jump(JE, s);
  rx(o, r, p, CX, 0, -5);
  if (guess) jump(JMP, &b), swap();
}

static void call(Node* e) {
  int n = e->n - 1, r[n + 2], d = depth;
  Node *c[n + 2], *t = e->c[0];
  Fn* f = known(t);
  if (n > 250) fallback();
  F(i, n) c[i + 2] = e->c[i + 1], r[i + 2] = i < 6 ? argreg[i] : 10 + i;
  r[0] = DI;
  r[1] = AX;
  c[1] = t;
  if (f && f->npar == n) {
    int skip = f->nups ? 1 : 2;
    operands(c + skip, n + 2 - skip, r + skip, 0);
    jump(JCALL, &f->direct);
    check();
    return;
  }
  if (t->k == FIELD) {
    Sym* m = t->s;
    Label s = {}, b = {};
    Node* o = t->c[0];
    int easy = 1;
    F(i, n) easy &= simple(c[i + 2]);
    Var tv = {.fn = fn}, fv = {.fn = fn};
    int p = operand(o);
    if (o->k == NAME && local(o->var))
      c[0] = o;
    else
      rm(ST, AX, SP, tv.slot = temp()), c[0] = ref(&tv);
    if (!p) mov(p = DI, AX);
    if (m->meth) {
      shapeof(o, p, &s);
      if (m->field) {
        rm(0xfb7 | D32, AX, CX, 22 + 2 * m->field);
        rm(XOR, AX, p, 3);
        jump(JNE, &s);
      }
      rm(LD, AX, CX, methoff + 8 * m->meth - 8);
      rr(TEST, AX, AX);
      jump(JE, &s);
    } else if (m->field) {
      shapeof(o, p, &s);
      rm(0xfb7 | D32, CX, CX, 22 + 2 * m->field);
      rr(TEST | D32, CX, CX);
      jump(JE, &s);
      rx(LD, AX, p, CX, 0, -5);
      ri(XCMP, AX, ABSENT);
      jump(JE, &s);
    } else
      jump(JMP, &s);
    bind(&b);
    slowfield(&s, p, m, 0, &b);
    if (easy) {
      c[1] = c[0];
      r[1] = DI;
      operands(c + 1, n + 1, r + 1, 0);
    } else {
      rm(ST, AX, SP, fv.slot = temp());
      c[1] = ref(&fv);
      operands(c, n + 2, r, 0);
    }
  } else
    operands(c + 1, n + 1, r + 1, 0);
  if (t->k != FIELD || t->s->field) tagged(AX, 13, badtype);
  imm(CX, n);
  rm(0xff | D32, 2, AX, -5);
  check();
  depth = d;
}

static void* const builtins[] = {b_print, b_str, b_len,  b_push, b_pop, b_keys, b_remove,
                                 b_slice, b_int, b_sqrt, b_ord,  b_chr, b_type};
static Node* unused;  // the statement being compiled

static void builtin(Node* e) {
  Label s = {}, b = {};
  int r[] = {DI, SI}, p, q = -1;
  void* f = builtins[e->v];
  if (floaty(e)) {
    floats(e, U_VALUE, 0);
    return;
  }
  switch (e->v) {
    case B_CHR:
      p = operand(e->c[0]);
      rr(0xf7, 0, p);
      e4(~254);
      jump(JNE, &s);
      mov(AX, p);
      shift(4, AX, 4);
      ri(XADD, AX, CH(0));
      break;
    case B_INT:
      if (e->c[0]->k == NAME && e->c[0]->var->xmm) {
        sse(0xf2, 0xf2c, AX, e->c[0]->var->xmm);
        rr(XADD, AX, AX);
        jump(JO, &s);
        bind(&b);
        swap();
        bind(&s);
        load(DI, e->c[0]);
        helper(f);
        jump(JMP, &b);
        swap();
        return;
      }
      p = operand(e->c[0]);
      tagged(p, 3, &s);
      mov(CX, p);
      shift(1, CX, 4);
      rm(XSUB, CX, ABS, (V)&fbias);
      sse(0x66, 0xf6e, 0, CX);
      sse(0xf2, 0xf2c, CX, 0);
      rr(XADD, CX, CX);
      jump(JO, &s);
      mov(AX, CX);
      break;
    case B_TYPE:
      cargs(e);
      callc(f);
      return;
    case B_LEN: {
      Label t = {};
      p = operand(e->c[0]);
      if (isstr(e->c[0]) || e->seen == STRS) {
        expectty(e->c[0], Y_STR, p, &s);
        rm(LD | D32, AX, p, -9);
        rr(XADD, AX, AX);
        break;
      }
      expectty(e->c[0], Y_LIST, p, &t);
      rm(LD | D32, AX, p, -1);
      if (!t.last) return;
      swap();
      bind(&t);
      mov(DI, p);
      p = DI;
      watch(e);
      tagged(p, 9, &s);
      rm(LD | D32, AX, p, -9);
      rr(XADD, AX, AX);
      jump(JMP, &b);
      swap();
      break;
    }
    case B_PUSH:
      operands(e->c, 2, r, 1);
      p = r[0];
      q = r[1];
      expectty(e->c[0], Y_LIST, p, &s);
      rm(LD | D32, CX, p, -1);
      rm(XCMP | D32, CX, p, 3);
      jump(JE, &s);
      rm(LD, AX, p, 7);
      rx(ST, q, AX, CX, 2, 0);
      ri(XADD, CX, 2);
      rm(ST | D32, CX, p, -1);
      if (e != unused) imm(AX, NIL);
      break;
    case B_POP:
      p = operand(e->c[0]);
      expectty(e->c[0], Y_LIST, p, &s);
      rm(LD | D32, CX, p, -1);
      ri(XSUB, CX, 2);
      jump(JB, &s);
      rm(ST | D32, CX, p, -1);
      rm(LD, AX, p, 7);
      rx(LD, AX, AX, CX, 2, 0);
      break;
    case B_ORD:
      p = operand(e->c[0]);
      onechar(e->c[0], p, &s);
      rm(LEA, AX, p, -CH(0));
      shift(5, AX, 4);
      break;
    default:
      cargs(e);
      helper(f);
      return;
  }
  bind(&b);
  if (s.last) slow(&s, f, p, q, &b);
}

static int mutates(Node* e) {
  if (e->k == CALL || e->k == INVOKE || e->k == SETINDEX || e->k == BUILTIN && e->v == B_POP) return 1;
  F(i, e->n) if (mutates(e->c[i])) return 1;
  return 0;
}

static V rangeend(V v) {
  if (!isZ(v)) THROW(etype);
  return isI(v) ? v : ((Big*)H(v))->neg ? 1UL << 63 : ~0UL / 2 - 1;
}

static V rangecheck(V a, V b) {
  if (!isZ(a) || !isZ(b)) THROW(etype);
  return 0;
}

static void against(int r, Node* e) {
  if (small(e))
    ri(XCMP, r, e->v);
  else if (e->k == CONST)
    imm(CX, e->v), rr(XCMP, r, CX);
  else if (e->var->reg)
    rr(XCMP, r, e->var->reg);
  else
    rm(XCMP, r, SP, e->var->slot);
}

static void passes(Node* e) {
  clobber();
  Label top = {}, next = {}, end = {}, *ob = brk, *oc = cont;
  Node **c = e->c, *b = c[e->n - 1];
  Var* v = e->var;
  Unit *ou = unit, *u = unit = begin(U_LOOP, e);
  bind(&top);
  brk = &end;
  cont = &next;
  if (e->k == WHILE) {
    gen(b);
    bind(&next);
    int f = nfacts;
    cond(c[0], 1, &top);
    forget(f);
  } else {
    Node *in = c[e->n], *lim = c[e->n + 1];
    Var* i = in->var;
    int r = i->reg, each = e->k == EACH;
    if (v != i) {
      raw(r, i);
      if (each)
        rm(LD, v->reg, r, 0), setraw(v, v->reg);
      else
        setraw(v, r);
      if (v->boxed) box(v, 1);
    }
    gen(b);
    bind(&next);
    if (each || i->ty <= Y_INT) {
      raw(r, i);
      ri(XADD, r, each ? 8 : 2);
      setraw(i, r);
      against(r, lim);
      jump(JL, &top);
    } else {
      generic++;
      gen(n2(ADD, in, konst(2)));
      setraw(i, AX);
      cond(n2(LT, in, lim), 1, &top);
      generic--;
    }
  }
  bind(&end);
  clobber();
  brk = ob;
  cont = oc;
  finish(u);
  unit = ou;
}

static void whole(Node* b) {
  clobber();
  Unit* u = unit = begin(U_BODY, b);
  gen(b);
  if (!b->n || b->c[b->n - 1]->k != RETURN) imm(AX, NIL), leave();
  finish(u);
}

static void loop(Node* e) {
  Label end = {};
  Node **c = e->c, *b = c[e->n - 1];
  if (e->k == WHILE) {
    u8* p = pc;
    cond(c[0], 0, &end);
    if (pc - p < 5) nop5();
    passes(e);
    bind(&end);
    return;
  }
  Node *in = c[e->n], *lim = c[e->n + 1], *more = n2(LT, in, lim);
  Var* i = in->var;
  int r = i->reg, each = e->k == EACH, fast = each || i->ty <= Y_INT;
  if (each) {
    gen(c[0]);
    expectty(c[0], Y_LIST, AX, badtype);
    if (c[0]->k != LIST && c[0]->k != CONST &&
        !(c[0]->k == BUILTIN && (c[0]->v == B_KEYS || c[0]->v == B_SLICE)) && mutates(b))
      mov(DI, AX), callc(snapshot);
    rm(LD | D32, CX, AX, -1);
    rm(LD, AX, AX, 7);
    rx(LEA, CX, AX, CX, 2, 0);
    setraw(i, AX);
    setraw(lim->var, CX);
  } else {
    int q[] = {DI, SI};
    operands(c, 2, q, 0);
    setraw(i, DI);
    Label s = {}, k = {};
    if (!isint(c[1]) || !fast) {
      ints(c[0], DI, c[1], SI, &s);
      bind(&k);
    }
    if (lim->k == NAME) setraw(lim->var, SI);
    if (s.last) {
      swap();
      bind(&s);
      if (fast)
        mov(DI, SI), helper(rangeend), mov(SI, AX);
      else {
        int t = temp();
        rm(ST, SI, SP, t);
        helper(rangecheck);
        rm(LD, SI, SP, t);
        depth = t;
      }
      jump(JMP, &k);
      swap();
    }
  }
  if (fast)
    raw(r, i), against(r, lim), jump(JGE, &end);
  else
    cond(more, 0, &end);
  passes(e);
  bind(&end);
}

static void landing(Label* bad, Label* to) {
  if (!bad->last) return;
  swap();
  bind(bad);
  callc(typeerr);
  jump(JMP, to);
  swap();
}

// Indexes by a constant string. The first hit in a map whose entries are inline patches its place into the
// hot path.
static int keyed(Node* e, int to) {
  int set = e->k == SETINDEX, r[] = {DI, DX};
  Node* c[] = {e->c[0], e->c[e->n - 1]};
  V key = e->c[1]->v;
  Label s = {}, m = {}, b = {};
  Key* k = palloc(sizeof *k);
  k->at = -1;
  operands(c, 1 + set, r, 1);
  int p = r[0], o = set ? ST : LD, x = set ? r[1] : to;
  tagged(p, 13, &s);
  rm(0x81 | D32, 7, p, -5);
  k->code = (U4*)pc;
  e4(0);
  jump(JA, &m);
  rm(0x81, 7, p, 1000);
  k->key = (U4*)pc - 1;
  e4(key);
  jump(JNE, &m);
  rm(o, x, p, 1000);
  k->value = (U4*)pc - 1;
  bind(&b);
  swap();
  bind(&m);
  rm(0x83 | D32, 7, p, -13);
  e1(TMAP);
  jump(JNE, &s);
  rm(LD | D32, CX, ABS, (V)&k->at);
  rm(XCMP | D32, CX, p, -9);
  jump(JAE, &s);
  shift(4, CX, 4);
  rm(XADD, CX, p, 3);
  rm(0x81, 7, CX, 0);
  e4(key);
  jump(JNE, &s);
  rm(o, x, CX, 8);
  jump(JMP, &b);
  bind(&s);
  mov(DI, p);
  if (set) mov(DX, x);
  imm(SI, key);
  imm(set ? CX : DX, (V)k);
  callc(set ? (void*)setcached : getcached);
  resume(to, &b);
  swap();
  return to;
}

// Leaves the value in register `to`. `got` is where a case has put it.
static void gento(Node* e, int to) {
  Node** c = e->c;
  Label s = {}, b = {};
  int k = e->k, got = AX, d = depth, r[] = {DI, SI, DX};
  switch (k) {
    case CONST:
    case NAME:
      load(got = to, e);
      break;
    case ADD:
    case SUB:
    case MUL:
    case DIV:
    case MOD:
      if (cheap(e, 0))
        load(AX, e);
      else
        got = arith(e, to);
      break;
    case EQ:
    case NE:
    case LT:
    case GE:
    case LE:
    case GT:
    case NOT:
      if (selectable(e)) {
        choose(e, konst(TRUE), konst(FALSE));
        break;
      }
      if (k != NOT && k > NE && e->seen == STRS) {
        cargs(e);
        helper(op_cmp);
        mov(DX, AX);
        imm(AX, FALSE);
        imm(CX, TRUE);
        ri(XCMP, DX, 2);
        jump(JE, &b);
        rr(TEST, DX, DX);
        rr(0xf40 | JL + k - LT, AX, CX);
        bind(&b);
        break;
      }
      cond(e, 0, &s);
      imm(AX, TRUE);
      jump(JMP, &b);
      bind(&s);
      imm(AX, FALSE);
      bind(&b);
      break;
    case AND:
    case OR:
      gen(c[0]);
      rm(LEA, CX, AX, -NIL);
      ri(0x23, CX, -17);
      jump(k == AND ? JE : JNE, &b);
      {
        int f = nfacts;
        gen(c[1]);
        forget(f);
      }
      bind(&b);
      break;
    case NEG:
      load(DI, c[0]);
      testb(DI, 1);
      jump(JNE, &s);
      mov(AX, DI);
      rr(0xf7, 3, AX);
      jump(JO, &s);
      bind(&b);
      slow(&s, op_neg, DI, -1, &b);
      break;
    case METHOD: {
      operands(c, 1, r, 1);
      int p = r[0];
      if (ty(c[0]) != Y_OBJ && !proven(c[0]) && (!isthis(c[0]) || c[0]->var->isobj == 2))
        tagged(p, 5, badtype);
      rm(LD, CX, p, -5);
      rm(LD, AX, CX, methoff + 8 * e->s->meth - 8);
      rr(TEST, AX, AX);
      jump(JE, &s);
      bind(&b);
      slowfield(&s, p, e->s, 0, &b);
      learn(c[0]);
      break;
    }
    case INVOKE: {
      int q[8] = {DI, AX, SI, DX, R8, R9, R10, R11};
      int at[16];
      operands(c, e->n, q, 0);
      int keep = e->n <= 4 ? fn->regs : 0;
      F(x, 16) if (keep >> x & 1) rm(ST, x, SP, at[x] = temp());
      imm(CX, e->n - 2);
      rm(0xff | D32, 2, AX, -5);
      F(x, 16) if (keep >> x & 1) rm(LD, x, SP, at[x]);
      check();
      clobber();
      break;
    }
    case NEW:
      load(DI, c[0]);
      rm(LD, SI, DI, 3);
      rm(0x81, 7, SI, 8);
      e4(e->v);
      jump(JNE, &s);
      galloc(e->v);
      rm(ST, SI, AX, 0);
      imm(CX, ABSENT);
      for (int i = 16; i < e->v; i += 8) rm(ST, CX, AX, i);
      ri(XADD, AX, 5);
      bind(&b);
      slow(&s, newobj, -1, -1, &b);
      break;
    case WIPE: {
      U done = 0;
      u32 regs = 0;
      imm(AX, 0);
      for (Var **p = (Var**)e->v, *v; v = *p; p++) {
        if (v->xmm) continue;
        if (v->reg) {
          if (regs >> v->reg & 1) continue;
          regs |= 1 << v->reg;
        } else if (!v->global && v->slot < 512) {
          if (done >> v->slot / 8 & 1) continue;
          done |= 1UL << v->slot / 8;
        }
        setraw(v, AX);
      }
      F(i, 3) rm(ST, AX, SP, temp());
      break;
    }
    case FILL: {
      int q[] = {DI, SI, DX, 16};
      operands(c, 4, q, 0);
      rm(LD, CX, ABS, (V)xargs);
      helper(fill);
      break;
    }
    case CALL:
      call(e);
      clobber();
      break;
    case BUILTIN:
      if (e->v == B_LEN && ty(c[0]) == Y_LIST)
        rm(LD | D32, got = to, operand(c[0]), -1);
      else
        builtin(e);
      break;
    case INLINE:
      inlined(e, 0, 0, 0);
      break;
    case INDEX:
      if (small(c[1]) && c[1]->v >= 0 && c[1]->v < 1 << 20 && !e->seen && !isstr(c[0])) {
        int p = operand(c[0]);
        expectty(c[0], Y_LIST, p, &s);
        rm(0x81 | D32, 7, p, -1);
        e4(c[1]->v);
        jump(JBE, &s);
        rm(LD, AX, p, 7);
        rm(LD, got = to, AX, c[1]->v * 4);
        bind(&b);
        swap();
        bind(&s);
        mov(DI, p);
        imm(SI, c[1]->v);
        watch(e);
        callc(s_get);
        resume(got, &b);
        swap();
        break;
      }
    case SETINDEX: {
      if (c[1]->k == CONST && isS(c[1]->v)) {
        got = keyed(e, to);
        break;
      }
      operands(c, e->n, r, 1);
      int p = r[0], q = r[1], set = k == SETINDEX;
      void* f = set ? (void*)setitem : s_get;
      if (e->seen == MAPS && !set) {
        f = mapget;
        tagged(p, 13, &s);
        rm(0x83 | D32, 7, p, -13);
        e1(TMAP);
        jump(JNE, &s);
        if (!isint(c[1])) testb(q, 1), jump(JNE, &s);
        rm(LD | D32, CX, p, 31);
        rr(XCMP, q, CX);
        jump(JAE, &s);
        rm(LD, CX, p, 11);
        rx(LD | D32, CX, CX, q, 1, 0);
        rm(LD, DX, p, 3);
        imm(AX, NIL);
        rr(XADD, CX, CX);
        rx(0xf40 | JNE, AX, DX, CX, 3, -8);
      } else if (e->seen & MAPS && !(e->seen & STRS) || isstr(c[1])) {
        F(i, e->n) mov(cregs[i], r[i]);
        helper(e->seen == MAPS ? (void*)mapset : set ? (void*)strset : strget);
        break;
      } else if (!set && (e->seen == STRS || isstr(c[0]))) {
        expectty(c[0], Y_STR, p, &s);
        mov(CX, q);
        shift(1, CX, 1);
        rm(LD | D32, AX, p, -9);
        rr(XCMP, CX, AX);
        jump(JAE, &s);
        rm(LD, AX, p, -1);
        rx(0xfb6 | D32, AX, AX, CX, 0, 0);
        shift(4, AX, 5);
        ri(XADD, AX, CH(0));
      } else {
        expectty(c[0], Y_LIST, p, &s);
        if (!isint(c[1])) testb(q, 1), jump(JNE, &s);
        rm(LD | D32, CX, p, -1);
        rr(XCMP, q, CX);
        jump(JAE, &s);
        rm(LD, AX, p, 7);
        rx(set ? ST : LD, set ? r[2] : (got = to), AX, q, 2, 0);
      }
      bind(&b);
      swap();
      bind(&s);
      F(i, e->n) mov(cregs[i], r[i]);
      watch(e);
      callc(f);
      resume(got, &b);
      swap();
      break;
    }
    case FIELD: {
      Node* mine = checked;
      operands(c, 1, r, 1);
      int p = r[0];
      if (e->s->field) {
        slot(e, p, AX, &s);
        if (e != mine) ri(XCMP, AX, ABSENT), jump(JE, &s);
      } else
        jump(JMP, &s);
      bind(&b);
      slowfield(&s, p, e->s, 1, &b);
      learn(c[0]);
      break;
    }
    case SETFIELD:
      operands(c, 2, r, 1);
      slot(e, r[0], r[1], &s);
      bind(&b);
      swap();
      bind(&s);
      mov(DI, r[0]);
      mov(SI, r[1]);
      imm(DX, e->s->field - 1);
      helper(setfield);
      jump(JMP, &b);
      swap();
      break;
    case LIST: {
      int n = e->n;
      if (n <= 8) {
        int q[8], cap = n ? (n + 1) & -2 : 4;
        F(i, n) q[i] = i < 3 ? cregs[i] : 13 + i;
        operands(c, n, q, 1);
        galloc(16 + 8 * cap);
        imm(CX, n * 2 | (V)cap << 33);
        rm(ST, CX, AX, 0);
        rm(LEA, CX, AX, 16);
        rm(ST, CX, AX, 8);
        F(i, n) {
          if (q[i] > 15) rm(LD, CX, ABS, (V)(xargs + q[i] - 16)), q[i] = CX;
          rm(ST, q[i], AX, 16 + 8 * i);
        }
        ri(XADD, AX, 1);
      } else {
        rm(LEA, DI, SP, spill(e));
        imm(SI, n);
        callc(sublist);
      }
      break;
    }
    case MAP: {
      int plain = e->n <= 16;
      for (int i = 0; plain && i < e->n; i += 2) {
        plain = c[i]->k == CONST && isS(c[i]->v);
        for (int j = 0; j < i; j += 2)
          if (c[j]->v == c[i]->v) plain = 0;
      }
      if (plain && e->n) {
        int n = e->n / 2, q[8], cap = n <= 2 ? 2 : n <= 4 ? 4 : 8;
        Node* v[8];
        F(i, n) v[i] = c[2 * i + 1], q[i] = i < 3 ? cregs[i] : 13 + i;
        operands(v, n, q, 1);
        galloc(48 + 16 * cap);
        imm(CX, TMAP | (V)n << 32);
        rm(ST, CX, AX, 0);
        rm(0xc7, 0, AX, 8);
        e4((V)(cap == 2 ? inline2 : cap == 4 ? inline4 : inline8));
        rm(LEA, CX, AX, 48);
        rm(ST, CX, AX, 16);
        imm(CX, cap | (V)n << 32);
        rm(ST, CX, AX, 32);
        F(i, n) {
          rm(0xc7, 0, AX, 48 + 16 * i);
          e4(c[2 * i]->v);
          if (q[i] > 15) rm(LD, CX, ABS, (V)(xargs + q[i] - 16)), q[i] = CX;
          rm(ST, q[i], AX, 56 + 16 * i);
        }
        ri(XADD, AX, 13);
        break;
      }
      rm(LEA, DI, SP, spill(e));
      imm(SI, e->n / 2);
      helper(mapof);
      break;
    }
    case CLASS:
      rm(LEA, DI, SP, spill(e));
      imm(SI, (V)e->d);
      helper(mkclass);
      break;
    case FUNC: {
      Fn* f = e->f;
      if (!f->queued) f->queued = 1, f->next = queue, queue = f;
      galloc(16 + 8 * f->nups);
      imm(CX, TFN | (V)f->id << 32);
      rm(ST, CX, AX, 0);
      e1(0x48);
      e1(0x8d);
      e1(0x0d);
      if (f->entry.at)
        e4(f->entry.at - pc - 4);
      else {
        int* p = (int*)pc;
        e4((long)f->entry.last);
        f->entry.last = p;
      }
      rm(ST, CX, AX, 8);
      F(i, f->nups) raw(CX, f->ups[i]), rm(ST, CX, AX, 16 + 8 * i);
      ri(XADD, AX, 13);
      break;
    }
    case LET:
    case SET:
      F(i, nfacts) if (facts[i] == e->var) facts[i] = 0;
      if (e->var->xmm) {
        Node* v = c[0];
        if (v->k == NAME && v->var->xmm) {
          rr(0xf28 | D32, e->var->xmm, v->var->xmm);
          break;
        }
        if (floaty(v) && (v->k <= DIV || v->k == BUILTIN)) {
          into = e->var->xmm;
          floats(v, U_VALUE, 0);
          break;
        }
      }
      if (k == LET && !e->var->assigned && local(e->var) && floaty(c[0]) &&
          (c[0]->k <= DIV || c[0]->k == BUILTIN)) {
        int x = copy = copyfor(e->var);
        floats(c[0], U_VALUE, 0);
        copies[x] = e->var;
        store(e->var, AX);
        break;
      }
      if ((simple(c[0]) ||
           cheap(c[0], 0) && simple(c[0]->c[0]) && (small(c[0]->c[1]) || c[0]->c[0]->var == e->var)) &&
          local(e->var) && e->var->reg)
        load(e->var->reg, c[0]);
      else if (local(e->var) && e->var->reg &&
               (c[0]->k == INDEX || c[0]->k >= ADD && c[0]->k <= MUL && (k == LET || ty(c[0]) <= BITS)))
        gento(c[0], e->var->reg);
      else
        store(e->var, operand(c[0]));
      break;
    case BLOCK:
      for (Var* v = e->sc->vars; v; v = v->next)
        if (v->boxed && v->init) box(v, 0);
      {
        int f = nfacts;
        F(i, e->n) if (c[i]->k != CONST) gen(unused = c[i]);
        forget(f);
      }
      break;
    case IF:
      if (e->n == 2 && c[1]->n == 1 && (c[1]->c[0]->k == BREAK || c[1]->c[0]->k == CONTINUE)) {
        cond(c[0], 1, c[1]->c[0]->k == BREAK ? brk : cont);
        break;
      }
      {
        Node *x = only(c[1], SET), *y = e->n > 2 ? only(c[2], SET) : 0;
        if (x && !x->var->boxed && !x->var->xmm && (e->n == 2 || y && y->var == x->var) && selectable(c[0])) {
          choose(c[0], x->c[0], y ? y->c[0] : ref(x->var));
          store(x->var, AX);
          break;
        }
      }
      cond(c[0], 0, &s);
      gen(c[1]);
      if (e->n > 2) jump(JMP, &b);
      bind(&s);
      if (e->n > 2) {
        int f = nfacts;
        gen(c[2]);
        forget(f);
      }
      bind(&b);
      break;
    case WHILE:
    case RANGE:
    case EACH:
      loop(e);
      break;
    case BREAK:
    case CONTINUE:
      if (!brk) fallback();
      jump(JMP, k == BREAK ? brk : cont);
      break;
    case RETURN:
      if (ret && ret->yes)
        cond(c[0], 1, ret->yes), jump(JMP, ret->no);
      else {
        gen(c[0]);
        if (ret)
          jump(JMP, ret->end);
        else
          leave();
      }
      break;
    case THROWS:
      rm(ST, operand(c[0]), ABS, (V)&thrown);
      jump(JMP, handler);
      break;
    case TRY: {
      Label bad = {}, *oh = handler, *ob = badtype;
      handler = &s;
      badtype = &bad;
      gen(c[0]);
      handler = oh;
      badtype = ob;
      landing(&bad, &s);
      jump(JMP, &b);
      bind(&s);
      rm(LD, AX, ABS, (V)&thrown);
      setraw(e->var, AX);
      if (e->var->boxed) box(e->var, 1);
      gen(c[1]);
      bind(&b);
    }
  }
  mov(to, got);
  depth = d;
}

static void allocate(int entered) {
  int n = 0;
  nsaved = depth = 0;
  Var **o = vars + nvars, **held = o + nvars;
  F(i, nvars) {
    Var* v = vars[i];
    if (v->weight < (!fn->up ? 40 : v->leaf ? 0 : 14)) continue;
    int j = n++;
    for (; j && o[j - 1]->weight < v->weight; j--) o[j] = o[j - 1];
    o[j] = v;
  }
  int nh = 0;
  F(i, n) {
    Var* v = o[i];
    u32 busy = 0;
    F(j, nh)
    if (held[j]->from < v->to && v->from < held[j]->to) busy |=
        1 << (held[j]->xmm ? 16 + held[j]->xmm : held[j]->reg);
    if (v->ty == Y_FLT && v->quiet && !v->captured && !v->boxed && v->from > entered) {
      for (int x = 10; x < 16 && !v->xmm; x++)
        if (!(busy >> 16 + x & 1)) v->xmm = x;
      if (v->xmm) {
        fn->xmms |= 1 << v->xmm;
        held[nh++] = v;
        continue;
      }
    }
    if (v->from <= entered) F(j, min(fn->npar, 6)) busy |= 1 << argreg[j];
    if (v->leaf)
      for (int x = R11; x > R8 && !v->reg; x--)
        if (!(busy >> x & 1)) v->reg = x, held[nh++] = v, fn->regs |= 1 << x;
    if (!v->reg && v->weight >= 14) F(j, 6) if (!(busy >> saved[j] & 1)) {
        v->reg = saved[j];
        held[nh++] = v;
        if (j >= nsaved) nsaved = j + 1;
        break;
      }
  }
  nh = 0;
  F(i, nvars) {
    Var* v = vars[i];
    if (v->reg) continue;
    int j = 0;
    while (j < nh && held[j]->to > v->from) j++;
    held[j] = v;
    if (j == nh) nh++;
    v->slot = 8 * j;
  }
  frame = depth = 8 * nh;
}

static void compile(Fn* f) {
  forget(0);
  fn = f;
  nvars = nexits = 0;
  heat = 4;
  budget = f->up ? 400 : 6000;
  env = hidden(4);
  if (f->self) open(f->self);
  F(i, f->npar) if (!f->par[i]->from) open(f->par[i]);
  int entered = clock;
  Node* b = expand(f->body);
  close(0);
  allocate(entered);
  spare = 0xf00 & ~f->regs;
  Label fail = {}, bad = {};
  handler = &fail;
  badtype = &bad;
  brk = cont = 0;
  pc += -(U)pc & 15;
  bind(&f->entry);
  ri(XCMP, CX, f->npar);
  jump(JNE, &(Label){(u8*)argserr});
  bind(&f->direct);
  F(i, nsaved) head(D32 | 0x50 | saved[i] & 7, 0, 0, saved[i]);
  rr(0x81, 5, SP);
  exits[nexits++] = (int*)pc;
  e4(0);
  if (f->nups) setraw(env, AX);
  if (f->self) setraw(f->self, DI);
  F(i, f->npar) {
    if (i > 5) rm(LD, AX, ABS, (V)(xargs + i - 6));
    setraw(f->par[i], i > 5 ? AX : argreg[i]);
  }
  if (f->self && f->self->boxed) box(f->self, 1);
  F(i, f->npar) if (f->par[i]->boxed) box(f->par[i], 1);
  whole(b);
  landing(&bad, &fail);
  swap();
  bind(&fail);
  imm(AX, EXC);
  leave();
  swap();
  f->frame = frame += (f->up ? 56 : 160);
  f->nsaved = nsaved;
  F(i, nexits) * exits[i] = frame;
}

API u8* recompile(Unit* u) {
  clobber();
  forget(0);
  fn = u->fn;
  env = u->env;
  depth = u->depth;
  spare = u->spare;
  frame = fn->frame;
  nsaved = fn->nsaved;
  nexits = 0;
  age = u->age + 1;
  xmm = u->xmm;
  generic = u->kind > U_LOOP;
  brk = cont = 0;
  unit = 0;
  Label h = {u->handler}, bad = {u->bad}, end = {u->end}, yes = {u->yes}, no = {u->no};
  Ret r = {&end, u->yes ? &yes : 0, u->yes ? &no : 0};
  handler = &h;
  badtype = &bad;
  ret = u->end ? &r : 0;
  pc += -(U)pc & 31;
  u8* code = pc;
  if (u->kind == U_BODY)
    whole(u->e);
  else {
    if (u->kind == U_LOOP)
      passes(u->e);
    else if (u->kind == U_VALUE)
      gen(u->e);
    else
      cond(u->e, u->kind == U_TRUE, &yes);
    jump(JMP, &(Label){u->after});
  }
  if (frame > fn->frame) fallback();
  F(i, nexits) * exits[i] = frame;
  u8* p = pc;
  pc = u->start;
  jump(JMP, &(Label){code});
  pc = p;
  return code;
}

API void probe(V a, V b, Site* s) {
  Node* e = s->e;
  if (e->k == FIELD || e->k == SETFIELD) {
    int off = isO(a) ? O(a)->s->off[e->s->field - 1] : 0;
    e->seen = off && (!e->seen || e->seen == off) ? off : 255;
  } else if (e->k == INDEX || e->k == SETINDEX)
    e->seen |= isS(a) ? STRS : isT(a, TMAP) ? isI(b) ? MAPS : MAPS | OTHER : OTHER;
  else if (e->k == BUILTIN)
    e->seen |= isS(a) ? STRS : OTHER;
  else if (isS(a) && isS(b)) {
    e->seen |= STRS;
    if (S(a)->len != 1 || S(b)->len != 1) e->var = (Var*)e;
  }  // var marks longer strings
  else
    e->seen |= (isI(a) ? LINT : isF(a) ? LFLT : OTHER) | (isI(b) ? RINT : isF(b) ? RFLT : OTHER);
  if (++s->u->count == 100 + 50 * s->u->age) recompile(s->u);
}

// Scripts that this compiler does not take (such as ones with non-ASCII strings) go to the Python
// interpreter.
static long srclen;
static char** envp;

static void fallback() {
  long fd = sys(319, (V) "script", 0, 0, 0, 0);
  sys(1, fd, (V)src + 1, srclen, 0, 0);
  sys(8, fd, 0, 0, 0, 0);
  sys(33, fd, 0, 0, 0, 0);
  char* a[] = {"sh", "-c", "exec python main.py", 0};
  sys(59, (V) "/bin/sh", (V)a, (V)envp, 0, 0);
  sys(60, 1, 0, 0, 0, 0);
}

// Asks for one huge page, for the compiler's data and the start of the heap. A quick first fault means that
// we did not get it.
static void arena(U n) {
  perm = (char*)ARENA;
  HEAP = ARENA + n;
  permend = (char*)HEAP - 64;
  sys(28, ARENA, 2 << 20, 14, 0, 0);
  U t = __builtin_ia32_rdtsc();
  *(volatile char*)perm = 0;
  if (__builtin_ia32_rdtsc() - t < 50000) {
    populate(perm, n);
    return;
  }
  ready = ((2 << 20) - n) >> 12;
  limit = least = (2 << 20) - n - (64 << 10);
}

API void start(V* sp) {
  stacktop = sp;
  envp = (char**)sp + sp[0] + 2;
  u8* low = reserve(0x50000000, 160 << 20, 7);
  pc = low;
  other = low + (32 << 20);
  permmore = (char*)low + (72 << 20);
  roots = (V*)(low + (64 << 20));
  reserve(ARENA - 4096, HEAPMAX + (4 << 20), 3);
  u8* m = reserve(0, 400 << 20, 3);
#define CARVE(p, mb) p = (void*)m, m += mb << 20
  CARVE(src, 32);
  CARVE(pages, 32);
  CARVE(pile, 8);
  CARVE(uses, 16);
  CARVE(cfields, 4);
  CARVE(mstack, 180);
  out = op = m;
  vars = (Var**)uses;
  statics = (Var**)cfields;
  exits = (int**)pile;
  for (long n; (n = sys(0, 0, (V)src + 1 + srclen, (31 << 20) - srclen, 0, 0)) > 0;) srclen += n;
  src[0] = '{';
  src[srclen + 1] = 10;
  src[srclen + 2] = '}';
  F(i, srclen) if (src[i + 1] == 13 || !src[i + 1]) fallback();
  arena(min(srclen * 36 + 32768, 1024 << 10) & -4096);
  populate(pc, (srclen * 5 + 4096) & -4096);
  populate(other, (srclen * 3 + 4096) & -4096);
  F(i, 128) chars[i].len = 1, chars[i].p = chars[i].in, chars[i].in[0] = i;
  const char* w =
      "let,fn,class,if,else,while,for,in,try,catch,break,continue,return,throw,and,or,not,nil,true,false,"
      "print,str,len,push,pop,keys,remove,slice,int,sqrt,ord,chr,type,nil,bool,int,float,string,list,map,"
      "function,class,object,type error,index out of range,division by zero,no such field,wrong number of "
      "arguments,this,init,        ";
  F(i, 20) word(&w)->tok = K_LET + i;
  F(i, 13) {
    word(&w)->builtin = i + 1;
    Hd* h = palloc(16);
    h->type = TFN;
    h->code = pc;
    builtinval[i] = (V)h + 13;
    ri(XCMP, CX, arity[i]);
    jump(JNE, &(Label){(u8*)argserr});
    mov(DI, SI);
    mov(SI, DX);
    mov(DX, R8);
    jump(JMP, &(Label){builtins[i]});
  }
  F(i, 10) typenames[i] = symstr(word(&w));
  etype = symstr(word(&w));
  erange = symstr(word(&w));
  ezero = symstr(word(&w));
  efield = symstr(word(&w));
  eargs = symstr(word(&w));
  thissym = word(&w);
  Sym* init = word(&w);
  Fn* top = fn = palloc(sizeof *fn);
  at = src;
  next();
  top->body = block(0);
  initid = init->meth - 1;
  methoff = (24 + 2 * nfields + 7) & -8;
  resolve(top->body);
  place(top);
  flows = (Flow*)uses;
  infer(top);
  for (queue = top; queue;) {
    Fn* f = queue;
    queue = f->next;
    compile(f);
  }
  V r = ((V (*)())top->direct.at)();
  for (u8* p = out; p < op;) {
    long n = sys(1, 1, (V)p, op - p, 0, 0);
    if (n <= 0) break;
    p += n;
  }
  sys(60, r == EXC, 0, 0, 0, 0);
}
