// The parser, and the analysis of names, closures and classes.
enum Kind {
  CONST,
  NAME,
  ARITH,
  CMP,
  EQ,
  NEG,
  NOT,
  AND,
  OR,
  CALL,
  BUILTIN,
  INDEX,
  FIELD,
  LIST,
  MAP,
  FUNC,
  CLASS,
  LET,
  SETNAME,
  SETINDEX,
  SETFIELD,
  EVAL,
  BLOCK,
  IF,
  WHILE,
  RANGE,
  EACH,
  BREAK,
  CONTINUE,
  RETURN,
  THROW,
  TRY,
  REGION
};
struct Node;
struct Func;
struct Opd {
  enum { NONE, IMM, REG, MEM, VIRT } k = NONE;
  int r = 0;
  V v = 0;
  int x = -1, scale = 0;
  bool small = 0;
  Class* cls = 0;
  int spec = 0, raw = -1, bits = 99;
  long key = 0;
};  // small: known to be a one-word integer
struct Var {
  string name;
  Func* owner;
  Node* init = 0;
  bool declared = 0, assigned = 0, captured = 0, early = 0, floatish = 0, given = 0, global = 0, known = 0;
  int builtin = -1, bits = 99;
  u32* tags = 0;
  V value = 0, *cell = 0;
  Opd at;
  bool boxed() { return captured && !global && !known && (assigned || early); }
};
struct Node {
  Kind k;
  int op = 0, group = 0;
  vector<Node*> c;
  string name;
  V v = 0;
  Var* var = 0;
  Func* fn = 0;
  vector<Var*> vars;
  Feedback* fb = 0;
  ClassPlan* plan = 0;
  Growth growth{};
};
struct Func {
  vector<string> names;
  vector<Var*> params, caps, locals;
  Var* self = 0;
  Node *body, *cls = 0;
  Func* parent = 0;
  Clo* clo = 0;
  u8* code = 0;
  int group = 0, size = 0, bits = 99, modulus = -1;
  bool once = 0, hasInner = 0;
  int active = 0;
  u32 runs = 0;
  bool calledDirectly = 0;
  set<Feedback*> inlinedAt;
};  // runs counts the first lap
static Node* mk(Kind k, vector<Node*> c = {}, int op = 0) {
  Node* n = new Node;
  n->k = k;
  n->c = c;
  n->op = op;
  n->fb = (Feedback*)salloc(sizeof(Feedback));
  return n;
}
static Node* constant(V v) {
  Node* n = mk(CONST);
  n->v = v;
  return n;
}
static Node* named(Kind k, string s, vector<Node*> c = {}) {
  Node* n = mk(k, c);
  n->name = s;
  return n;
}
static unordered_map<string, int> memberIds;
static int memberId(const string& s) { return memberIds.emplace(s, memberIds.size()).first->second; }
[[noreturn]] static void die(const string& s) {
  flushOutput();
  fprintf(stderr, "pebble: %s\n", s.c_str());
  _exit(1);
}
struct Parser {
  vector<string> t;
  size_t p = 0;
  Parser(const string& s) {
    auto word = [](char c) { return isalnum(c) || c == '_' || c < 0; };
    for (size_t i = 0, j; i < s.size(); i = j) {
      j = i + 1;
      char c = s[i];
      if (isspace(c)) continue;
      if (c == '#') {
        while (j < s.size() && s[j] != '\n') j++;
        continue;
      }
      if (c == '"') {
        size_t e = s.find('"', j);
        if (e != s.npos) j = e + 1;
      } else if (word(c)) {
        j = i;
        while (isdigit(s[j])) j++;
        if (j > i && s[j] == '.' && isdigit(s[j + 1])) {
          j++;
          while (isdigit(s[j])) j++;
        } else
          while (word(s[j])) j++;
      } else if ((strchr("=!<>", c) && s[j] == '=') || (c == '.' && s[j] == '.'))
        j++;
      t.push_back(s.substr(i, j - i));
    }
    t.push_back("");
  }
  bool at(string_view s) { return t[p] == s; }
  bool acc(string_view s) { return at(s) && ++p; }
  void need(const char* s) {
    if (!acc(s)) die(string("expected ") + s + ", and found " + t[p]);
  }
  string next() {
    if (p + 1 >= t.size()) die("unexpected end");
    return t[p++];
  }
  template <class F>
  void listed(const char* e, F f) {
    while (!acc(e)) {
      f();
      if (!at(e)) need(",");
    }
  }
  Node* then(Node* n, const char* s) {
    need(s);
    return n;
  }
  Node* block() {
    need("{");
    Node* n = mk(BLOCK);
    while (!acc("}")) n->c.push_back(stmt());
    return n;
  }
  Node* function() {
    Node* n = mk(FUNC);
    n->fn = new Func;
    need("(");
    listed(")", [&] { n->fn->names.push_back(next()); });
    n->fn->body = block();
    return n;
  }
  Node* stmt() {
    if (at("{")) return block();
    if (acc("let")) {
      string s = next();
      need("=");
      return then(named(LET, s, {expr()}), ";");
    }
    if (acc("fn")) {
      string s = next();
      return named(LET, s, {function()});
    }
    if (acc("class")) {
      string s = next();
      Node* c = mk(CLASS);
      c->plan = new ClassPlan;
      if ((c->plan->hasParent = acc("<"))) c->c.push_back(named(NAME, next()));
      for (Node* m : block()->c) {
        if (m->k != LET || m->c[0]->k != FUNC) die("expected a method");
        c->plan->methods.push_back(memberId(m->name));
        m->c[0]->fn->cls = c;
        c->c.push_back(m->c[0]);
      }
      return named(LET, s, {c});
    }
    if (acc("if")) {
      need("(");
      Node* n = mk(IF, {then(expr(), ")"), block()});
      if (acc("else")) n->c.push_back(at("if") ? stmt() : block());
      return n;
    }
    if (acc("while")) {
      need("(");
      return mk(WHILE, {then(expr(), ")"), block()});
    }
    if (acc("for")) {
      need("(");
      Node* n = named(EACH, next());
      need("in");
      n->c.push_back(expr());
      if (acc("..")) n->k = RANGE, n->c.push_back(expr());
      need(")");
      n->c.push_back(block());
      return n;
    }
    if (acc("try")) {
      Node* n = mk(TRY, {block()});
      need("catch");
      need("(");
      n->name = next();
      need(")");
      n->c.push_back(block());
      return n;
    }
    if (acc("break")) return then(mk(BREAK), ";");
    if (acc("continue")) return then(mk(CONTINUE), ";");
    if (at("return") || at("throw")) {
      Kind k = next() == "return" ? RETURN : THROW;
      return then(mk(k, {at(";") ? constant(NIL) : expr()}), ";");
    }
    Node* n = expr();
    if (!acc("=")) return then(mk(EVAL, {n}), ";");
    n->k = n->k == NAME ? SETNAME : n->k == INDEX ? SETINDEX : SETFIELD;
    n->c.push_back(expr());
    return then(n, ";");
  }
  Node* expr(int l = 0) {
    if (l == 6) {
      if (!acc("-")) return suffixes(atom());
      Node* a = expr(6);
      if (a->k == CONST && isNum(typeOf(a->v))) return constant(negateValue(a->v, 0, a->fb));
      return mk(NEG, {a});
    }
    if (l == 2) return acc("not") ? mk(NOT, {expr(2)}) : expr(3);
    static const struct {
      int l;
      string_view s;
      Kind k;
      int op;
    } ops[] = {{0, "or", OR},        {1, "and", AND},      {3, "==", EQ, 1},     {3, "!=", EQ, 0},
               {3, "<", CMP, '<'},   {3, "<=", CMP, 'l'},  {3, ">", CMP, '>'},   {3, ">=", CMP, 'g'},
               {4, "+", ARITH, '+'}, {4, "-", ARITH, '-'}, {5, "*", ARITH, '*'}, {5, "/", ARITH, '/'},
               {5, "%", ARITH, '%'}};
    Node* n = expr(l + 1);
    for (bool go = 1; go;) {
      go = 0;
      for (auto& o : ops)
        if (o.l == l && acc(o.s)) {
          n = mk(o.k, {n, expr(l + 1)}, o.op);
          go = 1;
          break;
        }
    }
    return n;
  }
  Node* suffixes(Node* n) {
    for (;;)
      if (acc("(")) {
        n = mk(CALL, {n});
        listed(")", [&] { n->c.push_back(expr()); });
      } else if (acc("["))
        n = then(mk(INDEX, {n, expr()}), "]");
      else if (acc("."))
        n = mk(FIELD, {n}, memberId(next()));
      else
        return n;
  }
  Node* atom() {
    string s = next();
    if (s == "(") return then(expr(), ")");
    if (s == "[") {
      Node* n = mk(LIST);
      listed("]", [&] { n->c.push_back(expr()); });
      return n;
    }
    if (s == "{") {
      Node* n = mk(MAP);
      listed("}", [&] {
        n->c.push_back(then(expr(), ":"));
        n->c.push_back(expr());
      });
      return n;
    }
    if (s == "fn") return function();
    if (s[0] == '"') return constant(constStr(s.substr(1, s.size() - 2)));
    if (isdigit(s[0])) {
      if (s.find('.') != s.npos) return constant(mkFloat(strtod(s.c_str(), 0)));
      s.erase(remove(s.begin(), s.end(), '_'), s.end());
      mpz_t z;
      mpz_init_set_str(z, s.c_str(), 10);
      return constant(fromMpz(z));
    }
    return s == "nil" ? constant(NIL) : s == "true" ? constant(TRUE) : s == "false" ? constant(FALSE) : named(NAME, s);
  }
};
template <class F>
static bool anyNode(Node* n, F f, bool intoFunctions = 0) {
  if (f(n)) return 1;
  for (Node* c : n->c)
    if (anyNode(c, f, intoFunctions)) return 1;
  return intoFunctions && n->fn && anyNode(n->fn->body, f, 1);
}
static vector<Func*> funcs;
static vector<Var*> allVars, rootVars;
static vector<Node*> classes, fieldStores;
static Node* lapLoop;
static int nRegions;
static bool sameGroup(Node* a, Node* b) { return !a->group || !b->group || a->group == b->group; }
static bool leaves(Node* n, bool inLoop) {
  if (n->k == RETURN || (!inLoop && (n->k == BREAK || n->k == CONTINUE))) return 1;
  for (Node* c : n->c)
    if (leaves(c, inLoop || n->k == WHILE || n->k == RANGE || n->k == EACH)) return 1;
  return 0;
}
// A region is a bare block in a final top-level loop, from which no reference can escape: all outer variables are fixed
// functions or scalars.
struct Resolver {
  vector<vector<Var*>> scopes;
  Func* fn = 0;
  bool once = 1;
  int group = 0;
  Node* candidate = 0;
  Var* declare(const string& s) {
    for (Var* v : scopes.back())
      if (v->name == s) {
        v->assigned = 1;
        return v;
      }
    Var* v = new Var;
    v->name = s;
    v->owner = fn;
    v->global = once;
    v->tags = (u32*)salloc(8);
    v->tags[1] = -1;
    if (fn) fn->locals.push_back(v);
    scopes.back().push_back(v);
    allVars.push_back(v);
    return v;
  }
  Var* given(const string& s) {
    Var* v = declare(s);
    v->declared = v->given = 1;
    return v;
  }
  Var* find(const string& s) {
    for (int i = scopes.size(); i--;)
      for (Var* v : scopes[i])
        if (v->name == s && (v->declared || v->owner != fn)) {
          if (v->owner != fn) {
            v->captured = 1;
            if (!v->declared) v->early = 1;
            if (!v->global)
              for (Func* f = fn; f != v->owner; f = f->parent)
                if (!count(f->caps.begin(), f->caps.end(), v)) f->caps.push_back(v);
          }
          return v;
        }
    Var* v = new Var;
    v->owner = 0;
    v->known = 1;
    v->value = NIL;
    return v;
  }
  void body(Node* b) {
    for (Node* s : b->c)
      if (s->k == LET) {
        s->var = declare(s->name);
        s->var->init = s->c[0];
      }
    b->vars = scopes.back();
    for (Node* s : b->c) walk(s);
    scopes.pop_back();
  }
  void walk(Node* n) {
    n->group = group;
    if (fn) fn->size++;
    bool was = once;
    switch (n->k) {
      case NAME: n->var = find(n->name); return;
      case SETNAME:
        walk(n->c[0]);
        n->var = find(n->name);
        n->var->assigned = 1;
        return;
      case LET:
        walk(n->c[0]);
        n->var->declared = 1;
        return;
      case BLOCK:
        scopes.push_back({});
        body(n);
        return;
      case WHILE:
        once = 0;
        walk(n->c[0]);
        walk(n->c[1]);
        once = was;
        return;
      case RANGE:
      case EACH:
      case TRY:
        for (size_t i = 0; i + 1 < n->c.size(); i++) walk(n->c[i]);
        if (n->k != TRY && n != lapLoop) once = 0;
        scopes.push_back({});
        n->var = given(n->name);
        body(n->c.back());
        once = was;
        return;
      case FUNC:
      case REGION: {
        Func* f = n->fn;
        f->parent = fn;
        f->once = once;
        if (fn) fn->hasInner = 1;
        funcs.push_back(f);
        fn = f;
        if (n->k == FUNC)
          once = 0;
        else
          group = n->op;
        f->group = group;
        scopes.push_back({});
        if (f->cls) f->self = given("this");
        scopes.push_back({});
        for (auto& s : f->names) f->params.push_back(given(s));
        body(f->body);
        scopes.pop_back();
        fn = f->parent;
        once = was;
        group = n->group;
        return;
      }
      default:
        for (Node* c : n->c) walk(c);
    }
    if (n->k == CLASS) classes.push_back(n);
    if (n->k == SETFIELD) fieldStores.push_back(n);
    if (n->k == CALL && n->c[0]->k == NAME) {
      int b = n->c[0]->var->builtin;
      if (b >= 0 && builtins[b].arity == n->c.size() - 1) {
        n->k = BUILTIN;
        n->op = b;
        n->c.erase(n->c.begin());
      }
    }
  }
};
static bool scalar(Node* n) { return n->k == CONST || n->k == ARITH || n->k == NEG; }
static void findRegions(Node* root) {
  if (root->c.empty() || root->c.back()->k != RANGE) return;
  Node* loop = root->c.back();
  set<string> outer = {loop->name};
  for (Node* s : root->c)
    if (s != loop) {
      if (s->k != LET || (s->c[0]->k != FUNC && s->c[0]->k != CONST)) return;
      outer.insert(s->name);
    }
  // An assignment that could reach an outer variable must store a scalar. Shadowing is followed by name.
  function<bool(Node*, const set<string>&)> escapes = [&](Node* n, const set<string>& names) {
    if (n->k == SETNAME && names.count(n->name) && !scalar(n->c[0])) return true;
    if (n->fn) {
      auto in = names;
      for (auto& s : n->fn->names) in.erase(s);
      return escapes(n->fn->body, in);
    }
    if (n->k == BLOCK && n != root) {
      auto in = names;
      for (Node* s : n->c) {
        if (s->k == LET && (s->c[0]->k == FUNC || s->c[0]->k == CLASS)) in.erase(s->name);
        if (escapes(s, in)) return true;
        if (s->k == LET) in.erase(s->name);
      }
      return false;
    }
    if (n != loop && (n->k == RANGE || n->k == EACH || n->k == TRY)) {
      auto in = names;
      in.erase(n->name);
      for (Node* c : n->c)
        if (escapes(c, c == n->c.back() ? in : names)) return true;
      return false;
    }
    for (Node* c : n->c)
      if (escapes(c, names)) return true;
    return false;
  };
  for (Node* s : loop->c[2]->c)
    if (s->k == LET) return;
  // A variable that every block overwrites first can't carry anything from one block to the next.
  set<string> first;
  for (Node* s : loop->c[2]->c)
    if (s->k == BLOCK) {
      Node* a = s->c.empty() ? s : s->c[0];
      first.insert(a->k == SETNAME && !anyNode(a->c[0],
                                               [&](Node* x) {
                                                 return x->k != CONST && x->k != ARITH &&
                                                        !(x->k == NAME && x->name == loop->name);
                                               })
                       ? a->name
                       : "");
    }
  if (first.size() == 1) outer.erase(*first.begin());
  if (loop->c[0]->k != CONST || loop->c[1]->k != CONST || escapes(root, outer)) return;
  lapLoop = loop;
  lapMode = 1;
  for (Node*& s : loop->c[2]->c)
    if (s->k == BLOCK && !leaves(s, 0)) {
      Node* r = mk(REGION, {}, ++nRegions);
      r->fn = new Func;
      r->fn->body = s;
      s = r;
    }
}
static unordered_map<Clo*, Func*> funcOf;
static bool knownValue(Node* n, V& v) {
  if (n->k == CONST || (n->k == CLASS && n->v))
    v = n->v;
  else if (n->k == NAME && n->var->known)
    v = n->var->value;
  else if (n->k == FUNC && n->fn->once)
    v = (V)n->fn->clo + 7;
  else
    return 0;
  return 1;
}
// An expression of at most SAFE_BITS bits is an integer that can't overflow. Steps below 2^16 can't add up to 2^52
// within the time limit.
enum { SAFE_BITS = 60, COUNTER_BITS = 52 };
static int bitsOfValue(V v) { return v & 1 || v == INT64_MIN ? 99 : v ? 63 - __builtin_clzl(labs(v)) : 0; }
template <class F>
static int bitsOf(Node* n, F ofName) {
  V v;
  if (knownValue(n, v)) return bitsOfValue(v);
  if (n->k == NAME) return ofName(n);
  if (n->k == BUILTIN) return n->op == B_LEN ? 31 : n->op == B_ORD ? 8 : 99;
  if (n->k == NEG) return bitsOf(n->c[0], ofName);
  if (n->k == CALL && knownValue(n->c[0], v) && is(v, T_FN)) {
    Func* f = funcOf[AS(Clo, v)];
    int b = f->bits;
    if (f->modulus >= 0 && f->modulus + 1 < (int)n->c.size()) b = min(b, bitsOf(n->c[f->modulus + 1], ofName));
    return b;
  }
  if (n->k != ARITH) return 99;
  int a = bitsOf(n->c[0], ofName), b = bitsOf(n->c[1], ofName),
      r = n->op == '%'   ? min(a, b)
          : n->op == '/' ? (b < 99 ? a : 99)
          : n->op == '*' ? a + b
                         : max(a, b) + 1;
  return r > SAFE_BITS ? 99 : r;
}
static void findIntegerVariables() {
  vector<Node*> stores;
  auto bits = [](Node* n) { return bitsOf(n, [](Node* x) { return x->var->bits; }); };
  for (Func* f : funcs)
    anyNode(f->body, [&](Node* n) {
      if (n->k == LET || n->k == SETNAME || n->k == RANGE) stores.push_back(n);
      if (n->k == RANGE || (n->k == LET && !n->var->given)) n->var->bits = 0;
      return false;
    });
  vector<pair<Func*, Node*>> results;
  for (Func* f : funcs)
    if (!f->body->c.empty() && f->body->c.back()->k == RETURN) {
      f->bits = 0;
      size_t before = results.size();
      anyNode(f->body, [&](Node* n) {
        if (n->k == RETURN) results.push_back({f, n->c[0]});
        return false;
      });
      Node* e = results.back().second;  // a function that only returns x % parameter gives less than its argument
      if (results.size() == before + 1 && e->k == ARITH && e->op == '%' && e->c[1]->k == NAME)
        for (size_t i = 0; i < f->params.size(); i++)
          if (e->c[1]->var == f->params[i] && !f->params[i]->assigned) f->modulus = i;
    }
  for (bool changed = 1; changed;) {
    changed = 0;
    for (auto [f, e] : results)
      if (int b = bits(e); b > f->bits) f->bits = b, changed = 1;
    for (Node* s : stores) {
      Node* e = s->c[0];
      int b = bits(e);
      V step;
      if (s->k == RANGE)
        b = max(b, min(bits(s->c[1]), (int)COUNTER_BITS));
      else if (s->k == SETNAME && e->k == ARITH && (e->op == '+' || e->op == '-') && e->c[0]->k == NAME &&
               knownValue(e->c[1], step) && bitsOfValue(step) <= 16)
        b = max(bits(e->c[0]), (int)COUNTER_BITS);
      if (b > s->var->bits) s->var->bits = b, changed = 1;
    }
  }
}
static Func* analyse(const string& source) {
  initId = memberId("init");
  Node* root = Parser("{" + source + "\n}").block();
  findRegions(root);
  Resolver r;
  r.scopes.push_back({});
  vector<Node*> wrappers;
  for (int b = 0; b < B_COUNT; b++) {
    Var* v = r.given(builtins[b].name);
    v->builtin = b;
    string args = string("a,b,c").substr(0, builtins[b].arity ? builtins[b].arity * 2 - 1 : 0);
    wrappers.push_back(v->init = Parser("fn(" + args + "){return " + v->name + "(" + args + ");}").expr());
  }
  for (Node* w : wrappers) r.walk(w);
  Node* top = mk(REGION);
  top->fn = new Func;
  top->fn->body = root;
  r.walk(top);
  nMembers = memberIds.size();
  for (Func* f : funcs)
    if (f->once) {
      f->clo = (Clo*)salloc(16);
      f->clo->t = T_FN;
      f->clo->ar = f->params.size() + 1;
      funcOf[f->clo] = f;
    }
  for (Var* v : allVars)
    if (v->init && !v->assigned) v->known = knownValue(v->init, v->value);
  set<Node*> own;
  for (Node* c : classes) {
    vector<Node*> ms(c->c.begin() + c->plan->hasParent, c->c.end());
    for (Node* m : ms)
      anyNode(
          m,
          [&](Node* n) {
            if (n->k == SETFIELD && n->c[0]->k == NAME && n->c[0]->var == m->fn->self)
              c->plan->fields.push_back(n->op), own.insert(n);
            return false;
          },
          1);
  }
  for (Node* s : fieldStores)
    if (!own.count(s)) {
      bool declared = 0;
      for (Node* o : own) declared |= o->op == s->op && sameGroup(o, s);
      for (Node* c : classes)
        if (sameGroup(c, s) && (!declared || c->plan->fields.empty() && !c->plan->hasParent && c->c.empty()))
          c->plan->fields.push_back(s->op);
    }
  for (Node* c : classes) {
    vector<V> parts;
    Var* name = 0;
    for (Var* v : allVars)
      if (v->init == c) name = v;
    bool fixed = name && name->global;
    for (Node* p : c->c) {
      V v = 0;
      fixed &= knownValue(p, v);
      parts.push_back(v);
    }
    if (!fixed || (c->plan->hasParent && !is(parts[0], T_CLASS))) continue;
    c->v = buildClass((Class*)salloc(classBytes()), c->plan, parts.data());
    if (!name->assigned) name->known = 1, name->value = c->v;
  }
  for (Var* v : allVars) {
    if (!v->captured) v->global = 0;
    if (v->global && !v->known) v->cell = (V*)salloc(8);
  }
  for (Func* f : funcs)
    f->caps.erase(remove_if(f->caps.begin(), f->caps.end(), [](Var* v) { return v->known; }), f->caps.end());
  if (lapLoop) {
    rootVars = root->vars;
    rootVars.push_back(lapLoop->var);
    for (Var* v : rootVars)
      if (!v->known && !v->cell) v->global = 1, v->cell = (V*)salloc(8);
  }
  findIntegerVariables();
  return top->fn;
}
