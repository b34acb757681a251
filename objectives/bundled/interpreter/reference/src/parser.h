// Tokens, the tree, and name resolution.
typedef struct Node Node;
typedef struct Var Var;
typedef struct Fn Fn;
typedef struct Scope Scope;

typedef struct Sym {
  u8* p;
  struct Sym* next;
  struct Fn* defs;
  V str;
  int len, tok, field, meth, builtin;
  u8 ty;
} Sym;  // field, meth and builtin count from 1

struct Var {
  Sym* name;
  Var* next;
  Fn* fn;
  Node *init, *alias;
  V* global;
  int weight, from, to, slot, last, invokes;
  u8 reg, declared, assigned, captured, early, boxed, heapy, ty, isobj, leaf, xmm, quiet;
};

struct Scope {
  Scope *up, *next;
  Var* vars;
  Fn* fn;
  int pos, group;
  u8 loop, once;
};  // loop: 1 range or while, 2 list; once: only one instance is ever reachable

typedef struct {
  u8* at;
  int* last;
} Label;

struct Fn {
  Fn *up, *next, *samename;
  int id, group;
  Node* body;
  Var **par, **ups, *self;
  int npar, nups, size, frame, nsaved, regs, xmms;
  u8 ty, nested, busy, queued;
  Label entry, direct;
};

enum {
  CONST,
  NAME,
  ADD,
  SUB,
  MUL,
  DIV,
  MOD,
  EQ,
  NE,
  LT,
  GE,
  LE,
  GT,
  AND,
  OR,
  NOT,
  NEG,
  CALL,
  BUILTIN,
  INDEX,
  FIELD,
  LIST,
  MAP,
  FUNC,
  CLASS,
  INLINE,
  METHOD,
  ISFN,
  INVOKE,
  NEW,
  RAW,
  WIPE,
  FILL,
  LET,
  SET,
  SETINDEX,
  SETFIELD,
  BLOCK,
  IF,
  WHILE,
  RANGE,
  EACH,
  BREAK,
  CONTINUE,
  RETURN,
  THROWS,
  TRY
};

struct Node {
  short k;
  u8 seen, ty;
  int n;

  union {
    V v;
    Sym* s;
    Fn* f;
    Scope* sc;
    int* d;
  };

  Var* var;
  Node* c[];
};

enum {
  K_LET = 128,
  K_FN,
  K_CLASS,
  K_IF,
  K_ELSE,
  K_WHILE,
  K_FOR,
  K_IN,
  K_TRY,
  K_CATCH,
  K_BREAK,
  K_CONT,
  K_RET,
  K_THROW,
  K_AND,
  K_OR,
  K_NOT,
  K_NIL,
  K_TRUE,
  K_FALSE,
  K_EQ,
  K_NE,
  K_LE,
  K_GE,
  K_DOTS,
  K_NAME,
  K_CONST
};

enum { B_PRINT, B_STR, B_LEN, B_PUSH, B_POP, B_KEYS, B_REMOVE, B_SLICE, B_INT, B_SQRT, B_ORD, B_CHR, B_TYPE };

static u8 *src, *at;
static int tok, nnodes, pos;
static Sym *sym, *table[1024], *thissym;
static V tokval, builtinval[13];
static Scope *scope, *scopes, **lastscope = &scopes;
static Fn* fn;
static Node** pile;

static Sym* intern(u8* p, int n) {
  Sym **b = table + (hashbytes(p, n) >> 22), *s;
  for (s = *b; s; s = s->next)
    if (s->len == n && same(s->p, p, n)) return s;
  s = palloc(sizeof *s);
  *s = (Sym){.p = p, .next = *b, .len = n, .tok = K_NAME};
  return *b = s;
}

static Sym* word(const char** p) {
  int n = 0;
  while ((*p)[n] != ',') n++;
  Sym* s = intern((u8*)*p, n);
  *p += n + 1;
  return s;
}

static V symstr(Sym* s) {
  if (!s->str) s->str = permstr(s->p, s->len), strhash(S(s->str));
  return s->str;
}

INL int digit(int c) { return c - 48u < 10; }

INL int letter(int c) { return (c | 32) - 97u < 26 || c == '_' || digit(c); }

static void next() {
  for (;;) {
    while (*at && *at <= 32) at++;
    if (*at != '#') break;
    while (*at && *at != 10) at++;
  }
  u8* p = at;
  int c = *at;
  if (!c) {
    tok = 0;
    return;
  }
  at++;
  if (c == '"') {
    for (; *at != '"'; at++)
      if (!*at || *at > 127) fallback();
    tok = K_CONST;
    tokval = symstr(intern(p + 1, at - p - 1));
    at++;
  } else if (digit(c)) {
    V v = 0, ten = 2;
    int dot = 0;
    for (at = p;; at++) {
      if (*at == '.' && !dot && digit(at[1])) {
        dot = 1;
        continue;
      }
      if (*at == '_' && !dot) continue;
      if (!digit(*at)) break;
      V d = (*at - 48) * 2;
      v = isI(v) && v < 1L << 58 ? v * 10 + d : bigadd(bigmul(v, 20), d, 0);
      if (dot) ten = bigmul(ten, 20);
    }
    if (dot) {
      if (isI(v | ten) && v < 1L << 54)
        v = mkf(todbl(v) / todbl(ten));
      else {
        double sc = 1;
        V lim = bigmul(ten, 1L << 62);
        while (v && bigcmp(v, lim) < 0) v = bigmul(v, 4), sc /= 2;
        v = mkf(todbl(bigadd(bigmul(bigdiv(v, ten, 0), 4), bigdiv(v, ten, 1) ? 2 : 0, 0)) / 2 * sc);
      }
    }
    if ((v & 15) == 13) roots[nroots++] = v;
    tok = K_CONST;
    tokval = v;
  } else if (letter(c)) {
    while (letter(*at)) at++;
    sym = intern(p, at - p);
    tok = sym->tok;
  } else if (c > 127)
    fallback();
  else if (*at == '=' && (tok = c == '=' ? K_EQ : c == '!' ? K_NE : c == '<' ? K_LE : c == '>' ? K_GE : 0))
    at++;
  else if (c == '.' && *at == '.')
    at++, tok = K_DOTS;
  else
    tok = c;
}

static int accept(int t) {
  if (tok != t) return 0;
  next();
  return 1;
}

static void expect(int t) {
  if (!accept(t)) fallback();
}

static Sym* name() {
  Sym* s = sym;
  if (tok < 128 || tok > K_FALSE && tok != K_NAME) fallback();
  next();
  return s;
}

static Node* node(int k, int n) {
  Node* e = (Node*)perm;
  perm += (sizeof *e + 8 * n + 15) & -16;
  e->k = k;
  e->n = n;
  nnodes++;
  return e;
}

static Node* n1(int k, Node* a) {
  Node* e = node(k, 1);
  e->c[0] = a;
  return e;
}

static Node* n2(int k, Node* a, Node* b) {
  Node* e = node(k, 2);
  e->c[0] = a;
  e->c[1] = b;
  return e;
}

static Node* konst(V v) {
  Node* e = node(CONST, 0);
  e->v = v;
  return e;
}

static Node* gather(int k, Node** from) {
  Node* e = node(k, pile - from);
  F(i, e->n) e->c[i] = from[i];
  pile = from;
  return e;
}

static void keep(Node* e) { *pile++ = e; }

static int group;

static void enter(int loop) {
  if (scope && !scope->up) group++;
  Scope* s = palloc(sizeof *s);
  s->up = scope;
  s->fn = fn;
  s->loop = loop;
  s->group = group;
  *lastscope = s;
  lastscope = &s->next;
  scope = s;
}

static Var* newvar() {
  Var* v = palloc(sizeof *v);
  v->fn = fn;
  return v;
}

static Var* declare(Sym* s, int now) {
  Var* v;
  for (v = scope->vars; v; v = v->next)
    if (v->name == s) {
      v->assigned = v->heapy = 1;
      return v;
    }
  v = newvar();
  v->name = s;
  v->next = scope->vars;
  v->declared = v->heapy = now;
  return scope->vars = v;
}

static Node *stmt(), *expr(int);

static Node* body() {
  Node** f = pile;
  expect('{');
  while (!accept('}')) keep(stmt());
  Node* e = gather(BLOCK, f);
  e->sc = scope;
  scope = scope->up;
  return e;
}

static Node* block(int loop) {
  enter(loop);
  return body();
}

static int nfns, group;  // group counts the outermost blocks

static Node* function(int method) {
  Fn* f = palloc(sizeof *f);
  f->id = ++nfns;
  f->group = group;
  f->up = fn;
  fn->nested = 1;
  fn = f;
  enter(0);
  if (method) f->self = declare(thissym, 1), enter(0);
  Var* p[256];
  expect('(');
  while (!accept(')')) {
    if (f->npar > 250) fallback();
    p[f->npar++] = declare(name(), 1);
    if (tok != ')') expect(',');
  }
  f->par = palloc(8 * f->npar);
  F(i, f->npar) f->par[i] = p[i];
  int n = nnodes;
  f->body = body();
  if (method) scope = scope->up;
  f->size = nnodes - n;
  fn = f->up;
  Node* e = node(FUNC, 0);
  e->f = f;
  return e;
}

static void listed(int end, int pairs) {
  while (!accept(end)) {
    keep(expr(0));
    if (pairs) expect(':'), keep(expr(0));
    if (tok != end) expect(',');
  }
}

static Node* named() {
  Node* e = node(NAME, 0);
  e->s = name();
  return e;
}

static Node* unary() {
  if (accept('-')) return n1(NEG, unary());
  Node *e, **f = pile;
  if (accept('('))
    e = expr(0), expect(')');
  else if (accept('['))
    listed(']', 0), e = gather(LIST, f);
  else if (accept('{'))
    listed('}', 1), e = gather(MAP, f);
  else if (accept(K_FN))
    e = function(0);
  else if (tok == K_CONST)
    e = konst(tokval), next();
  else if (tok >= K_NIL && tok <= K_FALSE)
    e = konst(tok == K_NIL ? NIL : tok == K_TRUE ? TRUE : FALSE), next();
  else
    e = named();
  for (;;)
    if (accept('('))
      keep(e), listed(')', 0), e = gather(CALL, f);
    else if (accept('['))
      e = n2(INDEX, e, expr(0)), expect(']');
    else if (accept('.'))
      e = n1(FIELD, e), e->s = name();
    else
      return e;
}

static Node* expr(int min) {
  Node* e = min <= 2 && accept(K_NOT) ? n1(NOT, expr(2)) : unary();
  for (;;) {
    int k, l = 3;
    switch (tok) {
      case K_OR:
        k = OR, l = 0;
        break;
      case K_AND:
        k = AND, l = 1;
        break;
      case K_EQ:
        k = EQ;
        break;
      case K_NE:
        k = NE;
        break;
      case '<':
        k = LT;
        break;
      case '>':
        k = GT;
        break;
      case K_LE:
        k = LE;
        break;
      case K_GE:
        k = GE;
        break;
      case '+':
        k = ADD, l = 4;
        break;
      case '-':
        k = SUB, l = 4;
        break;
      case '*':
        k = MUL, l = 5;
        break;
      case '/':
        k = DIV, l = 5;
        break;
      case '%':
        k = MOD, l = 5;
        break;
      default:
        return e;
    }
    if (l < min) return e;
    next();
    e = n2(k, e, expr(l + 1));
  }
}

static Node* let(Sym* s, Node* v) {
  Node* e = n1(LET, v);
  e->var = declare(s, 0);
  if (!e->var->assigned) e->var->init = v;
  return e;
}

static Node* paren() {
  expect('(');
  Node* e = expr(0);
  expect(')');
  return e;
}

static int *cfields, ncfields;

static Node* stmt() {
  Node *e, **f = pile;
  Sym* s;
  int t = tok;
  if (t == '{') return block(0);
  if (accept(K_LET)) {
    s = name();
    expect('=');
    e = let(s, expr(0));
  } else if (accept(K_FN)) {
    s = name();
    return let(s, function(0));
  } else if (accept(K_CLASS)) {
    s = name();
    int parent = accept('<'), m[512], n = 0, base = ncfields;
    keep(parent ? named() : konst(0));
    expect('{');
    while (!accept('}')) {
      expect(K_FN);
      Sym* k = name();
      if (!k->meth) k->meth = ++nmethods;
      if (n > 510) fallback();
      m[n++] = k->meth - 1;
      keep(function(1));
      pile[-1]->f->samename = k->defs;
      k->defs = pile[-1]->f;
    }
    e = gather(CLASS, f);
    int* d = e->d = palloc(4 * (3 + n + ncfields - base));
    d[0] = parent;
    d[1] = n;
    d[2] = ncfields - base;
    F(i, n) d[3 + i] = m[i];
    F(i, d[2]) d[3 + n + i] = cfields[base + i];
    ncfields = base;
    return let(s, e);
  } else if (accept(K_IF)) {
    keep(paren());
    keep(block(0));
    if (accept(K_ELSE)) keep(tok == K_IF ? stmt() : block(0));
    return gather(IF, f);
  } else if (accept(K_WHILE)) {
    enter(1);
    e = paren();
    scope = scope->up;
    return n2(WHILE, e, block(1));
  } else if (accept(K_FOR)) {
    expect('(');
    s = name();
    expect(K_IN);
    keep(expr(0));
    int r = accept(K_DOTS);
    if (r) keep(expr(0));
    expect(')');
    enter(2 - r);
    Var* v = declare(s, 1);
    v->heapy = !r;
    keep(body());
    e = gather(r ? RANGE : EACH, f);
    e->var = v;
    return e;
  } else if (accept(K_TRY)) {
    e = block(0);
    expect(K_CATCH);
    expect('(');
    enter(0);
    Var* v = declare(name(), 1);
    expect(')');
    e = n2(TRY, e, body());
    e->var = v;
    return e;
  } else if (accept(K_BREAK) || accept(K_CONT))
    e = node(t == K_BREAK ? BREAK : CONTINUE, 0);
  else if (accept(K_RET) || accept(K_THROW))
    e = n1(t == K_RET ? RETURN : THROWS, tok == ';' ? konst(NIL) : expr(0));
  else {
    e = expr(0);
    if (accept('=')) {
      Node* l = e;
      F(i, l->n) keep(l->c[i]);
      keep(expr(0));
      if (l->k != NAME && l->k != INDEX && l->k != FIELD) fallback();
      e = gather(l->k == NAME ? SET : l->k == INDEX ? SETINDEX : SETFIELD, f);
      e->s = l->s;
      if (l->k == FIELD) {
        if (!l->s->field) l->s->field = ++nfields;
        if (l->c[0]->k == NAME && l->c[0]->s == thissym) cfields[ncfields++] = l->s->field - 1;
      }
    }
  }
  expect(';');
  return e;
}

// An inner function sees later declarations too, because it runs after them.
static struct {
  Var* v;
  Fn* f;
}* uses;

static int nuses;

static Var* lookup(Sym* n) {
  for (Scope* s = scope; s; s = s->up)
    for (Var* v = s->vars; v; v = v->next)
      if (v->name == n && (v->declared || s->fn != scope->fn)) {
        v->last = ++pos;
        if (s->fn != scope->fn) {
          v->captured = 1;
          v->early |= !v->declared;
          uses[nuses].v = v;
          uses[nuses++].f = scope->fn;
        }
        return v;
      }
  return 0;
}

static int scalar(Node* e) {
  return e->k == CONST || e->k >= ADD && e->k <= GT || e->k == NEG || e->k == NOT;
}

static void resolve(Node* e) {
  switch (e->k) {
    case NAME:
      if (!(e->var = lookup(e->s))) {
        if (e->s->builtin)
          e->v = builtinval[e->s->builtin - 1];
        else
          e->v = NIL;
        e->k = CONST;
      }
      return;
    case FUNC:
      resolve(e->f->body);
      return;
    case BLOCK: {
      Scope* s = scope;
      scope = e->sc;
      scope->pos = pos;
      F(i, e->n) resolve(e->c[i]);
      scope = s;
      return;
    }
  }
  F(i, e->n) resolve(e->c[i]);
  if (e->k == LET) {
    if (e->var->declared) e->k = SET;
    e->var->declared = 1;
    e->var->heapy |= !scalar(e->c[0]) && e->c[0]->k != FUNC;
  }
  if (e->k == SET && !e->var) {
    if (!(e->var = lookup(e->s))) e->var = declare(e->s, 1);
    e->var->assigned = 1;
    e->var->heapy |= !scalar(e->c[0]);
  }
  if (e->k == NEG && e->c[0]->k == CONST) {
    V v = e->c[0]->v;
    if (isI(v) || (v & 3) == 3) {
      v = op_neg(v);
      if ((v & 15) != 13) e->k = CONST, e->n = 0, e->v = v;
    }
  }
}

// Captured variables of the main script get fixed addresses if no closure can outlive their pass of a loop.
static void place(Fn* top) {
  for (Scope* s = scopes; s; s = s->next) {
    s->once = s->fn == top && (!s->up || s->up->once) && s->loop < 2;
    if (s->once && s->loop)
      for (Scope* u = s->up; u; u = u->up)
        for (Var* v = u->vars; v; v = v->next)
          if (v->heapy && (v->captured || v->last > s->pos)) s->once = 0;
    for (Var* v = s->vars; v; v = v->next) {
      if (!v->assigned && v->init && v->init->k == CONST)
        v->alias = v->init;
      else if (v->captured) {
        if (s->once)
          v->global = roots + nroots++;
        else
          v->boxed = v->assigned || v->early;
      }
    }
  }
  F(i, nuses) {
    Var* v = uses[i].v;
    if (v->global || v->alias) continue;
    for (Fn* f = uses[i].f; f != v->fn; f = f->up) {
      int j = 0;
      while (j < f->nups && f->ups[j] != v) j++;
      if (j < f->nups) break;
      if (!(j & 7)) {
        Var** u = palloc(8 * j + 64);
        F(k, j) u[k] = f->ups[k];
        f->ups = u;
      }
      f->ups[f->nups++] = v;
    }
  }
}
