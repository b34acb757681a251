// The SQL parser.
enum Op {
  NUM,
  TEXT,
  COLUMN,
  ADD,
  SUB,
  MUL,
  DIV,
  MOD,
  EQ,
  NE,
  LT,
  LE,
  GT,
  GE,
  BETWEEN,
  ISNULL,
  LIKE,
  INLIST,
  INQUERY,
  AND,
  OR,
  NOT,
  CASE,
  COALESCE,
  SCALAR,
  COUNTALL,
  COUNT,
  COUNTD,
  SUM,
  MIN,
  MAX
};
struct Query;

struct Expr {
  Op op;
  int col;
  Expr *a, *b, *c, *next;
  i64 v;
  Str s;
  Query* q;
};

const int MAX_TERMS = 12;

struct Join {
  Str table, left, right;
  bool outer;
};

struct Query {
  bool distinct, desc[MAX_TERMS];
  int terms, joins, groups, orders, order[MAX_TERMS];
  i64 limit;
  Expr *term[MAX_TERMS], *group[MAX_TERMS], *where, *having;
  Str names[MAX_TERMS], table;
  Query* inner;
  Join join[4];
};

static const char* sqlEnd;
static Str tok;
static u64 tokHead;

static inline bool isWord(u8 c) { return u8((c | 32) - 'a') < 26 || u8(c - '0') < 10 || c == '_'; }

static Str advance() {
  Str old = tok;
  const char* p = tok.p + tok.n;
  while (*p == ' ') p++;
  const char* e = p + 1;
  if (p >= sqlEnd)
    e = p;
  else if (isWord(*p)) {
    V v = LD(p), l = v | _mm256_set1_epi8(32);
    auto in = [](V x, char a, char b) {
      return _mm256_cmpgt_epi8(x, _mm256_set1_epi8(a - 1)) & _mm256_cmpgt_epi8(_mm256_set1_epi8(b + 1), x);
    };
    e = p + _tzcnt_u32(~_mm256_movemask_epi8(in(l, 'a', 'z') | in(v, '0', '9') |
                                             _mm256_cmpeq_epi8(v, _mm256_set1_epi8('_'))));
    NEED(e - p < 31);
  } else if (*p == '\'') {
    while (*e != '\'') {
      NEED(e < sqlEnd);
      e++;
    }
    e++;
  } else if (*e == '=' && (*p == '<' || *p == '>' || *p == '!'))
    e++;
  tok = {p, int(e - p)};
  tokHead = _bzhi_u64(ld8(p), mn(tok.n, 8) * 8);
  return old;
}

constexpr u64 headOf(const char* s) {
  u64 h = 0;
  for (int i = 0; s[i]; i++) h |= (u64)s[i] << 8 * i;
  return h;
}

template <u64 H>
static inline bool peek() {
  return tokHead == H && tok.n <= 8;
}

#define PEEK(s) peek<headOf(s)>()
#define EAT(s) (PEEK(s) && (advance(), true))

static Expr* node(Op op, Expr* a = 0, Expr* b = 0, Expr* c = 0) {
  top -= 128;
  Expr* e = (Expr*)top;
  *e = {op, -1, a, b, c};
  return e;
}

static Expr* expression();
static Query* query();

static i64 number() {
  Str s = advance();
  i64 v = 0;
  NEED(s.n && s.n < 10);
  FOR(i, s.n) {
    NEED(u8(s.p[i] - '0') < 10);
    v = v * 10 + s.p[i] - '0';
  }
  return v;
}

static Expr* atom() {
  Expr* e;
  if (u8(*tok.p - '0') < 10) {
    e = node(NUM);
    e->v = number();
    return e;
  }
  if (*tok.p == '\'') {
    e = node(TEXT);
    e->s = {tok.p + 1, tok.n - 2};
    advance();
    return e;
  }
  if (EAT("(")) {
    if (PEEK("SELECT"))
      (e = node(SCALAR))->q = query();
    else
      e = expression();
    NEED(EAT(")"));
    return e;
  }
  if (EAT("CASE")) {
    e = node(CASE);
    NEED(EAT("WHEN"));
    e->a = expression();
    NEED(EAT("THEN"));
    e->b = expression();
    NEED(EAT("ELSE"));
    e->c = expression();
    NEED(EAT("END"));
    return e;
  }
  Op op = PEEK("COUNT")      ? COUNT
          : PEEK("SUM")      ? SUM
          : PEEK("MIN")      ? MIN
          : PEEK("MAX")      ? MAX
          : PEEK("COALESCE") ? COALESCE
                             : COLUMN;
  e = node(op);
  Str s = advance();
  if (op == COLUMN) {
    e->s = s;
    return e;
  }
  NEED(EAT("("));
  if (op == COUNT && EAT("*"))
    e->op = COUNTALL;
  else {
    if (op == COUNT && EAT("DISTINCT")) e->op = COUNTD;
    e->a = expression();
    if (op == COALESCE) {
      NEED(EAT(","));
      e->b = expression();
    }
  }
  NEED(EAT(")"));
  return e;
}

static Expr* product() {
  for (Expr* e = atom();;) {
    Op op = EAT("*") ? MUL : EAT("/") ? DIV : EAT("%") ? MOD : NUM;
    if (!op) return e;
    e = node(op, e, atom());
  }
}

static Expr* sum() {
  for (Expr* e = product();;) {
    Op op = EAT("+") ? ADD : EAT("-") ? SUB : NUM;
    if (!op) return e;
    e = node(op, e, product());
  }
}

static Expr* test() {
  if (EAT("NOT")) return node(NOT, test());
  Expr* e = sum();
  Op op = EAT("=")    ? EQ
          : EAT("!=") ? NE
          : EAT("<")  ? LT
          : EAT("<=") ? LE
          : EAT(">")  ? GT
          : EAT(">=") ? GE
                      : NUM;
  if (op) return node(op, e, sum());
  if (EAT("BETWEEN")) {
    Expr* lo = sum();
    NEED(EAT("AND"));
    return node(BETWEEN, e, lo, sum());
  }
  if (EAT("LIKE")) return node(LIKE, e, atom());
  bool is = EAT("IS"), negated = EAT("NOT");
  if (is) {
    NEED(EAT("NULL"));
    e = node(ISNULL, e);
  } else if (EAT("IN")) {
    NEED(EAT("("));
    if (PEEK("SELECT"))
      (e = node(INQUERY, e))->q = query();
    else {
      e = node(INLIST, e);
      do {
        Expr* x = atom();
        x->next = e->b;
        e->b = x;
      } while (EAT(","));
    }
    NEED(EAT(")"));
  } else
    NEED(!negated);
  return negated ? node(NOT, e) : e;
}

static Expr* conjunction() {
  Expr* e = test();
  while (EAT("AND")) e = node(AND, e, test());
  return e;
}

static Expr* expression() {
  Expr* e = conjunction();
  while (EAT("OR")) e = node(OR, e, conjunction());
  return e;
}

static Query* query() {
  Query* q = zeros<Query>(1);
  NEED(EAT("SELECT"));
  q->distinct = EAT("DISTINCT");
  do {
    NEED(q->terms < MAX_TERMS);
    Expr* e = q->term[q->terms] = expression();
    q->names[q->terms++] = EAT("AS") ? advance() : e->op == COLUMN ? e->s : Str{};
  } while (EAT(","));
  NEED(EAT("FROM"));
  if (EAT("(")) {
    q->inner = query();
    NEED(EAT(")"));
  } else
    q->table = advance();
  while (PEEK("LEFT") || PEEK("JOIN")) {
    NEED(q->joins < 4);
    Join& j = q->join[q->joins++];
    j.outer = EAT("LEFT");
    NEED(EAT("JOIN"));
    j.table = advance();
    NEED(EAT("ON"));
    j.left = advance();
    NEED(EAT("="));
    j.right = advance();
  }
  if (EAT("WHERE")) q->where = expression();
  if (EAT("GROUP")) {
    NEED(EAT("BY"));
    do {
      NEED(q->groups < MAX_TERMS);
      q->group[q->groups++] = expression();
    } while (EAT(","));
  }
  if (EAT("HAVING")) q->having = expression();
  if (EAT("ORDER")) {
    NEED(EAT("BY"));
    do {
      NEED(q->orders < MAX_TERMS);
      int k = q->order[q->orders] = number() - 1;
      NEED(k >= 0 && k < q->terms);
      q->desc[q->orders++] = EAT("DESC");
    } while (EAT(","));
  }
  q->limit = EAT("LIMIT") ? number() : 1 << 30;
  return q;
}

static Query* parse(Str s) {
  tok = {s.p, 0};
  sqlEnd = s.p + s.n;
  advance();
  Query* q = query();
  NEED(!tok.n);
  return q;
}

static bool same(Expr* x, Expr* y) {
  if (!x || !y) return x == y;
  return x->op == y->op && x->v == y->v && x->s == y->s && x->q == y->q && same(x->a, y->a) &&
         same(x->b, y->b) && same(x->c, y->c) && same(x->next, y->next);
}
