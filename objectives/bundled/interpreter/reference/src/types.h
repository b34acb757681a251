// Whole-script type inference. A type from 1 to BITS is an integer of at most that many bits; 0 is "no value
// yet". A counter (a variable that only moves in small steps) is given COUNTER bits, as no run is long enough
// to overflow it.
enum { STEP = 20, COUNTER = 44, BITS = 57, Y_INT = 62, Y_CHR, Y_STR, Y_LIST, Y_FLT, Y_OBJ, Y_ANY };

static Fn* known(Node* e) {
  return e->k == NAME && !e->var->assigned && e->var->init && e->var->init->k == FUNC ? e->var->init->f : 0;
}

static Node* classof(Node* e) {
  return e->k == NAME && !e->var->assigned && e->var->init && e->var->init->k == CLASS ? e->var->init : 0;
}

static const u8 arity[] = {1, 1, 1, 2, 1, 1, 2, 3, 1, 1, 1, 1, 1};
static int unset, ty(Node*);  // what a variable with no value yet counts as

INL int max(int a, int b) { return a > b ? a : b; }

INL int min(int a, int b) { return a < b ? a : b; }

INL int stringy(int t) { return t == Y_CHR || t == Y_STR; }

static int builtinty(int b, Node** c) {
  int t;
  switch (b) {
    case B_LEN:
      return 31;
    case B_ORD:
      return 7;
    case B_CHR:
      return Y_CHR;
    case B_STR:
    case B_TYPE:
      return Y_STR;
    case B_KEYS:
      return Y_LIST;
    case B_SQRT:
      return Y_FLT;
    case B_SLICE:
      t = ty(c[0]);
      return stringy(t) ? Y_STR : !t || t == Y_LIST ? t : Y_ANY;
  }
  return Y_ANY;
}

static int ty(Node* e) {
  if (e->ty) return e->ty;
  int a, b, k = e->k;
  V v = e->v;
  Node** c = e->c;
  switch (k) {
    case CONST:
      return isI(v)   ? (a = 64 - __builtin_clzl((v < 0 ? -(v / 2) : v / 2) | 1)) > BITS ? Y_INT : a
             : isS(v) ? S(v)->len == 1 ? Y_CHR : Y_STR
             : isF(v) ? Y_FLT
             : isL(v) ? Y_LIST
                      : Y_ANY;
    case NAME:
      return e->var->ty ?: unset;
    case LIST:
      return Y_LIST;
    case NEW:
      return Y_OBJ;
    case RAW:
      return Y_FLT;
    case FIELD:
      return e->s->meth ? Y_ANY : e->s->ty ?: unset;
    case NEG:
      a = ty(c[0]);
      return a <= BITS || a == Y_FLT ? a : Y_ANY;
    case INDEX:
      a = ty(c[0]);
      return !a ? 0 : stringy(a) ? Y_CHR : Y_ANY;
    case BUILTIN:
      return builtinty(v, c);
    case CALL:
      if (known(c[0])) return known(c[0])->ty ?: unset;
      if (classof(c[0])) return Y_OBJ;
      if (c[0]->k == CONST)
        F(i, 13) if (c[0]->v == builtinval[i] && e->n - 1 == arity[i]) return builtinty(i, c + 1);
      return Y_ANY;
    case RANGE:
      a = ty(c[0]), b = ty(c[1]);
      return !a || !b    ? 0
             : a > Y_INT ? Y_ANY
             : a >= BITS ? Y_INT
                         : min(max(a, b), a <= COUNTER && a > 31 ? a : max(a + 1, 32));
    case ADD:
    case SUB:
    case MUL:
    case DIV:
    case MOD:
      a = ty(c[0]), b = ty(c[1]);
      if (!a || !b) return 0;
      if (k == MOD) return min(a, b) <= Y_INT ? min(a, b) : Y_ANY;
      if (k == ADD && (stringy(a) || stringy(b))) return Y_STR;
      if (a == Y_FLT || b == Y_FLT) return Y_FLT;
      if (a > Y_INT || b > Y_INT) return Y_ANY;
      if (k == DIV) {
        int by = c[1]->k == CONST && c[1]->v > 0;
        return a > BITS ? by ? Y_INT : Y_ANY : by && b <= BITS ? max(a - b + 1, 1) : a;
      }
      a = k == MUL ? a + b : max(a, b) == COUNTER && min(a, b) <= STEP ? COUNTER : max(a, b) + 1;
      return a > BITS ? Y_ANY : a;
  }
  return Y_ANY;
}

typedef struct {
  u8* to;
  Node* e;
  long rises;
} Flow;

static Flow* flows;
static int nflows;

static void flow(u8* to, Node* e) {
  if (*to != Y_ANY) flows[nflows++] = (Flow){to, e};
}

static void escape(Fn* f) { F(i, f->npar) f->par[i]->ty = Y_ANY; }

static int returns(Node* e) {
  return e->k == RETURN || e->k == THROWS || e->k == BLOCK && e->n && returns(e->c[e->n - 1]) ||
         e->k == IF && e->n == 3 && returns(e->c[1]) && returns(e->c[2]);
}

static void survey(Node* e, Fn* in) {
  Node** c = e->c;
  Fn* f;
  int from = 0;
  switch (e->k) {
    case CONST:
      return;
    case NAME:
      if (f = known(e)) escape(f);
      return;
    case FUNC:
      escape(f = e->f);
    body:
      if (f->self) f->self->ty = f->self->assigned ? Y_ANY : Y_OBJ;
      if (!returns(f->body)) f->ty = Y_ANY;
      survey(f->body, f);
      return;
    case LET:
      if (c[0]->k == FUNC && !e->var->assigned && e->var->init == c[0]) {
        e->var->ty = Y_ANY;
        f = c[0]->f;
        goto body;
      }
    case SET:
      flow(&e->var->ty, c[0]);
      break;
    case SETFIELD:
      flow(&e->s->ty, c[1]);
      break;
    case RETURN:
      flow(&in->ty, c[0]);
      break;
    case RANGE:
      flow(&e->var->ty, e);
      break;
    case EACH:
    case TRY:
      e->var->ty = Y_ANY;
      break;
    case CALL:
      if (f = known(c[0])) {
        from = 1;
        if (f->npar == e->n - 1) F(i, f->npar) flow(&f->par[i]->ty, c[i + 1]);
      }
  }
  for (int i = from; i < e->n; i++) survey(c[i], in);
}

static void infer(Fn* top) {
  survey(top->body, top);
  for (int again = 1; again;) {
    int n = again = 0;
    F(i, nflows) {
      Flow* f = flows + i;
      int o = *f->to;
      if (o == Y_ANY) continue;
      int t = ty(f->e);
      if (t && t != o) {
        if (o) t = max(t, o) <= Y_INT || stringy(t) && stringy(o) ? max(t, o) : Y_ANY;
        if (t != o) {
          if (++f->rises > 2 && t <= BITS) t = t <= COUNTER ? COUNTER : Y_INT;
          *f->to = t;
          again = 1;
        }
      }
      if (f->e->k != CONST) flows[n++] = *f;
    }
    nflows = n;
  }
  unset = Y_ANY;
}

static int isint(Node* e) { return ty(e) <= Y_INT; }

static int isflt(Node* e) { return ty(e) == Y_FLT; }

static int isstr(Node* e) { return stringy(ty(e)); }
