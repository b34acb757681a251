// Compiles the tree to machine code. An expression leaves its value in rax. A function that throws returns with the
// carry flag set.
static V typeOfByte[256], extraArgs[256], xmmSpill[32];
static const V signAndTag = INT64_MIN + 1, signBit = INT64_MIN;
static const int argRegs[] = {RDI, RSI, RDX, RCX};
static bool trained;
static V endRegion();
static const Opd A = reg(RAX);
// Fast code trusts the tag profiles of fields and captured variables, and every store checks them. When a store breaks
// one, each way into that program's fast code is overwritten with a jump to the generic copy, and the program is
// compiled again when it ends.
struct Entry {
  u8 *fast, *generic;
  Entry* next;
};
static Entry* entries[4096];
static V brokenGroup;
static __attribute__((no_caller_saved_registers, target("general-regs-only"))) void invalidate() {
  for (Entry* e = entries[brokenGroup]; e; e = e->next) {
    *e->fast = 0xE9;
    *(int*)(e->fast + 1) = e->generic - e->fast - 5;
  }
  entries[brokenGroup] = 0;
}
static u32* fieldProfile(Node* n) {
  static map<pair<int, int>, u32*> all;
  static bool shared = any_of(fieldStores.begin(), fieldStores.end(), [](Node* s) { return !s->group; });
  if (shared || !n->group || n->group >= 4096) return 0;
  u32*& p = all[{n->group, n->op}];
  if (!p) p = (u32*)salloc(8), p[1] = -1;
  return p;
}
static u32* sharedProfile(Var* v) {
  return v->captured && !v->known && v->owner && v->owner->group && v->owner->group < 4096 && v->bits > SAFE_BITS &&
                 v->name != "this"
             ? v->tags
             : 0;
}
struct Compiler {
  Func* fn;
  Opd closure;
  int handler, breakTo = 0, continueTo = 0, liveXmm = 0, depth = 0, budget;
  bool noSpec = 0;
  struct Exit {
    int done, yes = 0, no = 0;
    bool ignored = 0, raw = 0;
  } exit;
  vector<function<void()>> colds;
  vector<int> calls, helperTicks;
  vector<double> callWeights;
  size_t nCalls, nHelpers;
  vector<u8*> returnPoints;
  vector<Virt*> volatileVirts;
  int saveSlot[32] = {};
  vector<pair<int, int>> loops;
  vector<int> saved;
  int frame = 0;
  template <class F>
  int cold(F f) {
    int l = label();
    if (!measuring)
      colds.push_back([=, this, h = handler, x = liveXmm] {
        handler = h;
        liveXmm = x;
        coldLabel = l;
        bind(l);
        f();
      });
    return l;
  }
  int coldLabel = 0;
  vector<Virt*> xmmVirts;
  // Calls C directly, and keeps only those of r8 to r11 that are in use here.
  void noteCall(U uses, CallKind kind, Func* callee = 0, u8 changes = CHANGES_ALL) {
    if (trained && !measuring) callSites[pc] = {uses, kind, callee, changes};
  }
  static u8 changesOf(void* f) {
    return f == setItem || f == b_push || f == b_remove || f == fillList ? CHANGES_CONTAINERS
           : f == setField                                               ? CHANGES_FIELDS
           : f == endRegion                                              ? CHANGES_ALL
                                                                         : 0;
  }
  void fixedLoad() {
    if (fastCopy) fixedLoads.insert(pc);
  }
  template <class R, class... P>
  static size_t arity(R (*)(P...)) {
    return sizeof...(P);
  }
  static size_t arity(void* f) {
    for (auto& b : builtins)
      if (b.fn == f) return b.arity;
    return 4;
  }
  void callHelper(void* f, U uses) {
    if (measuring) return helperTicks.push_back(++tick);
    int from, to, kept = 0;
    if (!coldLabel)
      from = to = helperTicks[nHelpers++];
    else {
      size_t l = coldLabel;
      from = labelTicks[min(l, labelTicks.size() - 1)], to = l + 1 < labelTicks.size() ? labelTicks[l + 1] : INT32_MAX;
    }
    if (f == plusStr || f == b_slice || f == b_push || f == intern)
      return callTo(thunk(f)), noteCall(uses, CALLS_THUNK, 0, changesOf(f));
    for (Virt* v : volatileVirts)
      if (v->start <= to && v->end >= from) kept |= 1 << v->home.r;
    bool odd = __builtin_parity(kept);
    for (int r = 0; r < 16; r++)
      if (kept >> r & 1) push(r);
    if (odd) lea(RSP, mem(RSP, -8));
    callTo(f);
    noteCall(uses, CALLS_HELPER, 0, changesOf(f));
    if (odd) lea(RSP, mem(RSP, 8));
    for (int r = 16; r--;)
      if (kept >> r & 1) pop(r);
  }
  // Saves or restores the values that stay in caller-saved registers across a call.
  void keepAcross(size_t call, bool restore) {
    if (measuring) return;
    int t = calls[call];
    auto crosses = [=](Virt* v) { return v->start <= t && t < v->end; };
    for (Virt* v : volatileVirts)
      if (crosses(v)) ins(restore ? 0x8B : 0x89, v->home.r, mem(RSP, saveSlot[v->home.r] - 8));
    if (fastCopy)
      for (Virt* v : xmmVirts)
        if (crosses(v)) ins(restore ? 0x0F10 : 0x0F11, v->home.r, mem(RSP, saveSlot[16 + v->home.r] - 8), 0, 0xF2);
  }
  double heat = 0;
  bool used = 0;
  void tally(u32& counter) {
    if (measuring) heat += counter;
    if (!trained && lapMode) alui(ADD, absolute(&counter), 1, 0);
  }
  void sawIntegers(Node* n) {
    if (!trained || (!fastCopy && n->fb->seen & 3)) ins(0xC7, 0, absolute(&n->fb->taken), 0), b4(1);
  }
  static double likelihood(Node* n) { return n->fb->runs ? (n->fb->taken + 0.25) / (n->fb->runs + 0.5) : 0.5; }
  template <class F>
  void helper(F* f, bool check = 1) {
    int live = ((1 << liveXmm) - 1) << 2;
    if (fastCopy) {
      size_t l = coldLabel ? coldLabel : labels.size() - 1;
      int from = labelTicks[min(l, labelTicks.size() - 1)],
          to = l + 1 < labelTicks.size() ? labelTicks[l + 1] : INT32_MAX;
      for (Virt* v : xmmVirts)
        if (v->start <= to && v->end >= from) live |= 1 << v->home.r;
    }
    for (int i = 0; i < 16; i++)
      if (live >> i & 1) ins(0x0F11, i, absolute(xmmSpill + i), 0, 0xF2);
    callHelper((void*)f, argumentMask(arity(f)));
    for (int i = 0; i < 16; i++)
      if (live >> i & 1) ins(0x0F10, i, absolute(xmmSpill + i), 0, 0xF2);
    if (check) {
      alui(CMP_, A, EXC);
      jump(JE, handler);
    }
  }
  // A trained function has two copies with the same registers and labels. The fast copy trusts Opd::spec (SMALL, or a
  // tag), and jumps to the same point of the generic copy when a guess fails.
  enum { SMALL = 8, PREFETCHED = 99 };
  bool fastCopy = 0;
  vector<u8*> genericLabels;
  template <class F>
  int coldOrLeave(bool leave, F f) {
    if (!leave || !fastCopy) return cold(f);
    int l = label();
    labels[l] = genericLabels[l];
    return l;
  }
  void learn(Opd o, int spec, Class* cls = 0) {
    if (trackFacts && keyOf(o) && !count(facts.begin(), facts.end(), Fact{keyOf(o), spec, cls}))
      facts.push_back({keyOf(o), spec, cls});
  }
  bool has(Opd o, int spec) {
    if (!fastCopy) return 0;
    if (o.spec == spec) return 1;
    for (Fact& f : facts)
      if (f.key == keyOf(o) && f.spec == spec) return 1;
    return 0;
  }
  Class* classWith(Opd o, int field) {
    if (o.cls && o.cls->m[field].off) return o.cls;
    for (Fact& f : facts)
      if (f.key == keyOf(o) && f.cls && f.cls->m[field].off) return f.cls;
    return 0;
  }
  // Binds the label that a slow path comes back to, unless that path leaves the fast copy.
  void rejoin(int done, bool left) {
    if (!left || !fastCopy) bind(done);
  }
  static bool onlySmall(Node* n) { return trained && !n->fb->seen; }
  static int guess(Var* v) {
    if (v->bits <= SAFE_BITS) return SMALL;
    return guess(v->tags);
  }
  static int guess(u32* tags) {
    if (!trained || !tags || tags[1] == ~0u) return 0;
    u32 any = tags[0], varies = any ^ tags[1];
    return !(any & 1)       ? SMALL
           : varies & 7     ? 0
           : (any & 7) != 7 ? any & 7
           : varies & 8     ? 0
           : !(any & 8)     ? 7
           : any & 128      ? 0
                            : 15;
  }
  // Checks a stored value against the profile that loads trust. The value stays where it is.
  void checkStore(u32* tags, Opd o, int group) {
    if (!tags) return;
    int g = guess(tags), ok = label();
    int broken = cold([=, this] {
      mov(absolute(tags), imm(7));
      mov(absolute(&brokenGroup), imm(group));
      callTo((void*)invalidate);
      noteCall(0, CALLS_NOTHING);
      jump(JMP, ok);
    });
    if (measuring)
      place(o);
    else if (!g) {
      if (!fastCopy) {
        int r = inReg(o, RDX);
        ins(0x09, r, absolute(tags), 0);
        ins(0x21, r, absolute(tags + 1), 0);
      }
    } else if (g == SMALL)
      checkSmall(o, broken);
    else if (!has(o, g) && !(g == 5 && o.cls))
      checkTag(inReg(o, RDX), g, broken);
    if (fastCopy)
      labels[ok] = genericLabels[ok];
    else
      bind(ok);
  }
  int trusted(u32* tags) { return fn->group ? guess(tags) : 0; }
  // A float variable also keeps its raw double in a stack slot. inXmm: the value is still in xmm2.
  bool inXmm = 0;
  static void decode(int x, int r) {
    rotateRight(RDX, r, 5);
    alu(SUB, RDX, absolute(&floatBias));
    ins(0x0F6E, x, reg(RDX), 1, 0x66);
  }
  void guard(Var* v, int known) {
    bool have = inXmm;
    inXmm = 0;
    if (u32* tags = sharedProfile(v)) {
      Opd o = address(v, RCX);
      o.spec = known;
      o.small = 0;
      o.cls = 0;
      if (o.k == Opd::VIRT) forget(o);
      checkStore(tags, o, v->owner->group);
      if (guess(tags)) known = guess(tags);
    }
    checkGuess(v, known);
    if (v->global || v->boxed() || v->at.raw < 0) return;
    Opd raw{Opd::VIRT, v->at.raw};
    if (measuring)
      place(raw);
    else if (fastCopy && virts[raw.r].read) {
      if (!have) decode(2, inReg(v->at, RAX));
      raw = place(raw);
      if (raw.k == Opd::REG)
        ins(0x0F28, raw.r, reg(2), 0);
      else
        ins(0x0F11, 2, raw, 0, 0xF2);
    }
  }
  void loadRaw(int x, int raw) {
    if (measuring) virts[raw].read = 1;
    Opd o = place({Opd::VIRT, raw});
    if (o.k == Opd::REG)
      ins(0x0F28, x, o, 0);
    else
      ins(0x0F10, x, o, 0, 0xF2);
  }
  Opd assigned(Node* n, Var* v) {
    Node* old = wantXmm;
    wantXmm = guess(v) == 1 || v->floatish ? n : 0;
    if (guess(v) == 1) mustBeFloat = n;
    gotXmm = 0;
    Opd o = value(n);
    inXmm = gotXmm == n && !v->global && !v->boxed();
    if (wantXmm && o.k == Opd::VIRT && o.raw >= 0 && !v->global && !v->boxed()) {
      if (measuring || fastCopy) loadRaw(2, o.raw);
      inXmm = 1;
    }
    wantXmm = old;
    return o;
  }
  Node *wantXmm = 0, *gotXmm = 0, *mustBeFloat = 0, *floatOperand = 0;
  bool alwaysFloat(Node* n) {
    if (Opd o = simple(n); o.k) return o.k == Opd::IMM ? typeOf(o.v) == T_FLT : o.spec == 1;
    if (n->k == FIELD || n->k == NAME) return expected(n) == 1;
    return floaty(n) && (n->k == BUILTIN || anyOf(n->c, [this](Node* c) { return alwaysFloat(c); }));
  }
  // If this expression gives anything but a self-tagged float, it leaves the fast copy.
  bool sureFloat(Node* n) { return trained && !noSpec && floaty(n) && (n == mustBeFloat || alwaysFloat(n)); }
  void checkGuess(Var* v, int known) {
    if (v->global || v->boxed() || !v->tags) return;
    int l = label(), g = v->at.spec;
    if (measuring) {
      place(v->at);
      return;
    }
    if (!fastCopy) {
      bind(l);
      if (v->bits > SAFE_BITS) {
        int r = inReg(v->at, RAX);
        ins(0x09, r, absolute(v->tags), 0);
        ins(0x21, r, absolute(v->tags + 1), 0);
      }
      return;
    }
    labels[l] = genericLabels[l];
    if (!g || g == known || v->bits <= SAFE_BITS) return;
    if (g == SMALL) {
      testb(v->at, 1);
      jump(JNE, l);
    } else
      checkTag(inReg(v->at, RAX), g, l);
  }
  static int specOf(Opd o) { return o.small ? SMALL : o.cls ? 5 : o.spec; }
  void checkTagOf(Opd o, int r, int tag, int no) {
    if (!has(o, tag)) checkTag(r, tag, no);
  }
  void raise(V e) {
    mov(absolute(&thrown), imm(e));
    jump(JMP, handler);
  }
  // The operands must not be in rdi or rsi.
  template <class F>
  void helper2(F* f, Opd a, Opd b, Node* n = 0, bool check = 1) {
    load(RDI, a);
    load(RSI, b);
    if (n) load(RDX, imm((V)n->fb));
    helper(f, check);
  }
  void checkTag(int r, int tag, int no) {
    ins(0x8D, RSI, mem(r, -tag), 0);
    testb(reg(RSI), tag == 15 ? 0x8F : tag == 7 ? 15 : 7);
    jump(JNE, no);
  }
  void checkType(int r, int t, int no, Opd o = {}) {
    checkTagOf(o, r, 7, no);
    cmpb(mem(r, -7), t);
    jump(JNE, no);
  }
  void checkSmall(Opd o, int no) {
    if (o.small || has(o, SMALL)) return;
    if (o.k == Opd::IMM) return jump(JMP, no);
    testb(o, 1);
    jump(JNE, no);
  }
  void alignHeap() {
    alui(ADD, reg(R15), 15);
    alui(AND_, reg(R15), -16);
  }
  static bool fixedKey(Opd o) { return o.k == Opd::IMM && (o.small || isStr(o.v)); }
  void checkShort(Opd o, int r, int no) {
    if (o.k != Opd::IMM || !isShort(o.v)) checkTagOf(o, r, 15, no);
  }
  void bump(int tag, int size) {
    ins(0x0F0D, 1, mem(R15, 768), 0);
    alui(ADD, reg(R15), size);
    lea(RAX, mem(R15, tag - size));
  }
  // ---- variables
  bool isCapture(Var* v) { return !v->global && !v->known && v->owner != fn && !v->owner->active; }
  Opd slot(Var* v, int via) {
    if (!isCapture(v)) return v->at;
    return mem(inReg(closure, via), 9 + 8 * (find(fn->caps.begin(), fn->caps.end(), v) - fn->caps.begin()));
  }
  Opd address(Var* v, int via) {
    if (v->known) return imm(v->value);
    if (v->global) return absolute(v->cell);
    Opd s = slot(v, via);
    return v->boxed() ? mem(inReg(s, via), 0) : s;
  }
  void newCell(Var* v) {
    v->at = fresh();
    mov(v->at, reg(R15));
    alui(ADD, reg(R15), 8);
  }
  void define(Var* v, Opd o, bool guarded = 1) {
    if (v->global || v->boxed()) {
      if (v->global)
        mov(absolute(v->cell), o);
      else
        mov(mem(R15, 0), o), newCell(v);
      if (guarded) guard(v, specOf(o));
      return;
    }
    v->at = fresh();
    take(v->at, o);
    if (!v->assigned) v->at.small = o.small, v->at.bits = o.bits, v->at.cls = o.cls;
    v->at.spec = !v->assigned && specOf(o) ? specOf(o) : guess(v);
    if (v->at.spec == 1 || (v->floatish && !v->at.spec)) {
      v->at.raw = fresh().r;
      virts[v->at.raw].onStack = 1;
    }
    if (guarded) guard(v, specOf(o));
  }
  void alias(Var* v, Opd o) {
    if (!v->assigned && !v->global && !v->captured &&
        (o.k == Opd::IMM || (o.k == Opd::VIRT && (specOf(o) || !guess(v)))))
      v->at = o;
    else {
      if (o.k == Opd::VIRT && o.raw >= 0 && (guess(v) == 1 || v->floatish)) {
        if (measuring || fastCopy) loadRaw(2, o.raw);
        inXmm = 1;
      }
      define(v, o);
    }
  }
  Opd simple(Node* n) {
    V v;
    if (knownValue(n, v)) return imm(v);
    if (n->k == NAME) {
      Var* x = n->var;
      Opd o;
      if (x->global) {
        o = absolute(x->cell);
        if (!x->assigned && x->init) fixedCells.insert(x->cell), o.key = o.v, o.spec = x->init->k == LIST ? 3 : 0;
        if (!o.spec) o.spec = trusted(sharedProfile(x));
      } else if (!x->boxed() && !isCapture(x))
        o = x->at;
      if (o.k) {
        o.bits = min(o.bits, x->bits);
        o.small |= o.bits <= SAFE_BITS;
        return o;
      }
    }
    if (n->k == BUILTIN && n->op == B_ORD && n->c[0]->k == CONST && (v = b_ord(n->c[0]->v)) != EXC) return imm(v);
    if (n->k == INDEX && n->c[0]->k == NAME && n->c[1]->k == CONST) {
      Opd l = simple(n->c[0]);
      V i = n->c[1]->v;
      if (l.k == Opd::IMM && (l.v & 7) == 3 && !(i & 1) && (U)i < (U)LI(l.v)->n) return imm(LI(l.v)->d[i / 2]);
    }
    if (n->k == ARITH && n->op != '/' && n->op != '%') {
      Opd b = simple(n->c[1]);
      if (b.k == Opd::IMM && b.small && fits(b.v)) {
        Opd a = simple(n->c[0]);
        if (a.k == Opd::IMM && a.small && fits(a.v))
          return imm(n->op == '+' ? a.v + b.v : n->op == '-' ? a.v - b.v : a.v / 2 * b.v);
      }
    }
    return {};
  }
  int bits(Node* n) {
    return bitsOf(n, [this](Node* x) {
      Opd o = simple(x);
      return o.k == Opd::IMM ? bitsOfValue(o.v) : o.k ? o.bits : x->var->bits;
    });
  }
  bool small(Node* n) {
    Opd o = simple(n);
    if (o.k) return o.small;
    return bits(n) <= SAFE_BITS || (n->k == ARITH && n->op == '%' && small(n->c[1]));
  }
  static bool pure(Node* n) {
    return !anyNode(n, [](Node* x) {
      return x->k == CALL || (x->k == BUILTIN && (x->op == B_PRINT || x->op == B_PUSH || x->op == B_POP ||
                                                  x->op == B_REMOVE || x->op == B_TIME));
    });
  }
  // Evaluates to an operand that stays valid while later expressions run.
  Opd hold(Node* n, bool laterPure = 0) {
    Opd o = simple(n);
    if (o.k && (o.k != Opd::MEM || laterPure || !n->var->assigned)) return o;
    if (trained && !noSpec && (floaty(n) || (n == floatOperand && n->k == CALL))) {
      Var t;
      t.owner = fn;
      t.floatish = 1;
      define(&t, assigned(n, &t));
      return t.at;
    }
    Opd v = value(n), t = fresh();
    take(t, v);
    t.bits = v.bits;
    t.small = v.small;
    t.cls = v.cls;
    t.spec = v.spec;
    return t;
  }
  // The tag that an expression is sure to have in the fast copy.
  int expected(Node* n) {
    if (sureFloat(n)) return 1;
    switch (n->k) {
      case LIST: return 3;
      case MAP:
      case FUNC: return 7;
      case ARITH: return onlySmall(n) ? SMALL : 0;
      case NAME: return trusted(sharedProfile(n->var));
      case FIELD: return onlySmall(n) ? trusted(fieldProfile(n)) : 0;
      case INDEX: return trained && n->fb->seen == SAW_STR ? 15 : 0;
      case BUILTIN: return n->op == B_CHR ? 15 : n->op == B_KEYS ? 3 : 0;
      default: return 0;
    }
  }
  Opd value(Node* n) {
    Opd o = simple(n);
    if (o.k) return o;
    o = A;
    o.small = small(n);
    o.bits = bits(n);
    o.spec = expected(n);
    gen(n);
    if (n->k == CALL) {
      Opd f = simple(n->c[0]);
      if (f.k == Opd::IMM && is(f.v, T_CLASS)) o.cls = AS(Class, f.v);
    }
    return o;
  }
  Opd moved(Opd o, int r) {
    take(reg(r), o);
    Opd t = reg(r);
    t.key = keyOf(o);
    t.small = o.small;
    t.spec = o.spec;
    return t;
  }
  // The left operand ends up in rax or a variable, and the right one in rcx, a variable or a 32-bit immediate.
  void operands(Node* n, Opd& a, Opd& b) {
    b = simple(n->c[1]);
    if (b.k)
      a = value(n->c[0]);
    else {
      a = hold(n->c[0], pure(n->c[1]));
      b = moved(value(n->c[1]), RCX);
    }
    if (b.k == Opd::IMM && !fits(b.v) && !(n->k == ARITH && (n->op == '%' || n->op == '/') && b.small && b.v > 0))
      b = moved(b, RCX);
  }
  Opd asReg(Opd o, int via) {
    Opd t = reg(inReg(o, via));
    t.key = keyOf(o);
    t.small = o.small;
    t.spec = o.spec;
    return t;
  }
  vector<Opd> holdAll(Node* n, size_t from, bool lastInRax = 0) {
    vector<Opd> r;
    size_t lastImpure = 0, last = 0;
    for (size_t i = from; i < n->c.size(); i++) {
      if (!pure(n->c[i])) lastImpure = i;
      if (!simple(n->c[i]).k) last = i;
    }
    for (size_t i = from; i < n->c.size(); i++)
      r.push_back(lastInRax && i == last ? value(n->c[i]) : hold(n->c[i], i >= lastImpure));
    return r;
  }
  // ---- floats: a pure tree that has seen floats runs unboxed, and starts again generically if a guess fails
  static bool floaty(Node* n) {
    return ((n->k == ARITH || n->k == NEG) && (n->fb->seen & 3)) || (n->k == BUILTIN && n->op == B_SQRT);
  }
  void sse(int op, int x, int y, int prefix = 0xF2) { ins(op, x, reg(y), 0, prefix); }
  void toXmm(int x, int r) { ins(0x0F6E, x, reg(r), 1, 0x66); }
  bool onlyFloats = 0;  // no operator of the current tree has met two integers
  bool selfTagged() { return fn->group && fn->group < 4096 && !heapFloats[fn->group]; }
  void floatPair(Node* n, int d, int bail) {
    int s = n->fb->seen;
    bool exact = n->k == CMP;
    Opd r = simple(n->c[1]);
    bool left = (s & LEFT_F) && !(r.k == Opd::IMM && typeOf(r.v) == T_FLT);
    if ((s & ONLY_LEFT_F) && (s & ONLY_RIGHT_F) && r.k && simple(n->c[0]).k) {
      load(RAX, r);
      load(RCX, simple(n->c[0]));
      alu(OR_, RAX, reg(RCX));
      testb(A, 1);
      jump(JE, bail);
      unboxed(n->c[0], d, bail, 0, 1, exact);
      return unboxed(n->c[1], d + 1, bail, 0, 1, exact);
    }
    if (onlyFloats && (s & 3) == 3 && !(s & (ONLY_LEFT_F | ONLY_RIGHT_F)))
      return unboxed(n->c[0], d, bail, 1, 1, exact), unboxed(n->c[1], d + 1, bail, 1, 1, exact);
    if ((s & ONLY_RIGHT_F) && !(s & ONLY_LEFT_F)) left = 0;
    unboxed(n->c[0], d, bail, left, s & LEFT_F, exact);
    unboxed(n->c[1], d + 1, bail, !left, s & RIGHT_F, exact);
  }
  void unboxed(Node* n, int d, int bail, bool strict, bool expectFloat, bool exact = 0) {
    int x = 2 + d;
    if (floaty(n) && d < 5) {
      if (n->k == ARITH) {
        floatPair(n, d, bail);
        Opd r = simple(n->c[1]);
        int e;
        if (n->op == '/' && r.k == Opd::IMM && isNum(typeOf(r.v)) && frexp(toDouble(r.v), &e) == 0.5 && abs(e) < 60) {
          double* c = (double*)salloc(8);
          *c = 1 / toDouble(r.v);
          return ins(0x0F59, x, absolute(c), 0, 0xF2);
        }
        if (n->op == '/' && !(r.k == Opd::IMM && isNum(typeOf(r.v)) && toDouble(r.v) != 0)) {
          sse(0x0F57, 0, 0, 0);
          sse(0x0F2E, x + 1, 0, 0x66);
          jump(JE, bail);
        }
        return sse(n->op == '+' ? 0x0F58 : n->op == '-' ? 0x0F5C : n->op == '*' ? 0x0F59 : 0x0F5E, x, x + 1);
      }
      unboxed(n->c[0], d, bail, n->k == NEG, 1);
      if (n->k == NEG) {
        ins(0x0F10, 0, absolute(&signBit), 0, 0xF2);
        return sse(0x0F57, x, 0, 0);
      }
      sse(0x0F57, 0, 0, 0);
      sse(0x0F2E, x, 0, 0x66);
      jump(JB, bail);
      return sse(0x0F51, x, x);
    }
    int oldLive = liveXmm;
    bool oldSpec = noSpec;
    liveXmm = d;
    noSpec = 1;
    Opd o = value(n);
    liveXmm = oldLive;
    noSpec = oldSpec;
    if (o.k == Opd::IMM && (typeOf(o.v) == T_FLT || (!strict && o.small && labs(o.v) < 1l << 53))) {
      double* c = (double*)salloc(8);
      *c = toDouble(o.v);
      return ins(0x0F10, x, absolute(c), 0, 0xF2);
    }
    if (o.raw >= 0) {
      Opd raw{Opd::VIRT, o.raw};
      if (measuring)
        place(raw), virts[o.raw].read = 1;
      else if (fastCopy && o.spec == 1) {
        for (int i = strict; i < 3; i++) label();
        return loadRaw(x, o.raw);
      }
    }
    int r = inReg(o, RAX), done = label();
    auto asFloat = [=, this](int no) {
      checkTagOf(o, r, 1, no);
      if (fastCopy && o.raw >= 0) return loadRaw(x, o.raw);
      decode(x, r);
    };
    auto asInt = [=, this](int no) {
      if (!o.small && !has(o, SMALL)) testb(reg(r), 1), jump(JNE, no);
      load(RAX, reg(r));
      if (exact) {
        ins(0x63, RSI, A);
        alu(CMP_, RSI, A);
        jump(JNE, bail);
      }
      shift(SAR, RAX, 1);
      sse(0x0F57, x, x, 0);
      ins(0x0F2A, x, A, 1, 0xF2);
    };
    int boxed = cold([=, this, give = onlyFloats && selfTagged()] {
      if (give && fastCopy) return jump(JMP, bail);
      checkType(r, T_FLT, bail);
      ins(0x0F10, x, mem(r, 1), 0, 0xF2);
      jump(JMP, done);
    });
    if (strict)
      asFloat(boxed);
    else if (expectFloat)
      asFloat(cold([=, this] {
        asInt(boxed);
        jump(JMP, done);
      }));
    else
      asInt(cold([=, this] {
        asFloat(boxed);
        jump(JMP, done);
      }));
    bind(done);
  }
  template <class F, class G>
  bool speculate(Node* n, F fast, G generic) {
    if (noSpec || !trained) return 0;
    if (!pure(n)) {  // run impure operands first, which is the language's own order for a single operator
      vector<Opd> o;
      for (size_t i = 0; i < n->c.size(); i++) {
        if (n->k == BUILTIN || n->fb->seen >> i & 1) floatOperand = n->c[i];
        o.push_back(hold(n->c[i], pure(n->c.back())));
      }
      Node* c = mk(n->k, {}, n->op);
      c->fb = n->fb;
      for (Opd& x : o) {
        Node* v = mk(NAME);
        v->var = new Var;
        v->var->owner = fn;
        v->var->at = x;
        v->var->assigned = 0;
        c->c.push_back(v);
      }
      n = c;
    }
    int bail = label(), done = label(), h = handler, out = label();
    auto before = facts;  // a tree that has only met floats fails into the generic copy
    onlyFloats = !anyNode(n, [n](Node* x) { return (x == n || floaty(x)) && x->fb->taken; });
    bool leaves = fastCopy && onlyFloats;
    if (leaves)
      labels[out] = genericLabels[bail];
    else
      out = bail;
    handler = out;
    fast(n, out, done);
    handler = h;
    auto after = facts;
    enterFar();
    bind(bail);
    facts = before;
    noSpec = 1;
    double w = weight;
    weight /= 16;
    generic(n);
    weight = w;
    noSpec = 0;
    jump(JMP, done);
    leaveFar();
    facts = after;
    unreachable = 0;
    raxLoadEnd = 0;
    bind(done);
    return 1;
  }
  // ---- expressions
  // a * b % m without the big product in between.
  void wideModulo(Node* n) {
    Node* product = n->c[0];
    auto o = holdAll(product, 0);
    Opd m = simple(n->c[1]);
    int done = label(), slow = cold([=, this] {
                          load(RDI, o[0]);
                          load(RSI, o[1]);
                          load(RDX, m);
                          load(RCX, imm((V)product->fb));
                          helper(multiplyModulo);
                          jump(JMP, done);
                        });
    load(RAX, o[0]);
    load(RDX, o[1]);
    load(RCX, m);
    load(RSI, A);
    alu(OR_, RSI, reg(RDX));
    alu(OR_, RSI, reg(RCX));
    ins(0x85, RSI, absolute(&signAndTag));
    jump(JNE, slow);
    shift(SHR, RAX, 1);
    ins(0xF7, 4, reg(RDX));
    alu(CMP_, RDX, reg(RCX));
    jump(JAE, slow);
    ins(0xF7, 6, reg(RCX));
    load(RAX, reg(RDX));
    bind(done);
  }
  static bool isWideModulo(Node* n) {
    Node* p = n->c[0];
    return trained && n->op == '%' && !onlySmall(n) && p->k == ARITH && p->op == '*' && (p->fb->kinds & OTHER);
  }
  void arithmetic(Node* n) {
    if (isWideModulo(n) && simple(n->c[1]).k) return wideModulo(n);
    Opd a, b;
    operands(n, a, b);
    int op = n->op;
    if (op == '+' && (n->fb->seen & SAW_STR)) {
      if (!(n->fb->kinds & SHORT)) return helper2(plusStr, a, b, n);
      load(RAX, a);
      load(RCX, b);
      int done = label(), slow = cold([=, this] {
                            helper2(plusStr, A, reg(RCX), n);
                            jump(JMP, done);
                          });
      checkShort(a, RAX, slow);
      checkShort(b, RCX, slow);
      load(RDX, A);
      alui(AND_, reg(RDX), 0x70);
      lea(RSI, mem(RCX, 0, RDX));
      testb(reg(RSI), 128);
      jump(JNE, slow);
      shift(SHR, RDX, 1);
      load(RSI, reg(RCX));
      alui(AND_, reg(RSI), 0x70);
      alui(AND_, reg(RCX), -256);
      shiftBy(SHL, RCX, RCX, RDX);
      alu(ADD, RAX, reg(RSI));
      alu(ADD, RAX, reg(RCX));
      return bind(done);
    }
    if ((op == '+' || op == '*') && a.k == Opd::IMM && a.small && fits(a.v) && b.k != Opd::IMM && trained &&
        !(n->fb->seen & 3))
      swap(a, b);
    auto f = op == '+'   ? arith<'+'>
             : op == '-' ? arith<'-'>
             : op == '*' ? arith<'*'>
             : op == '/' ? arith<'/'>
                         : arith<'%'>;
    if (n->fb->kinds & OTHER)
      f = op == '+'   ? arithBig<'+'>
          : op == '-' ? arithBig<'-'>
          : op == '*' ? arithBig<'*'>
          : op == '/' ? arithBig<'/'>
                      : arithBig<'%'>;
    if (op != '/' && op != '%' && a.small && b.small && bits(n) <= SAFE_BITS) {
      if (b.k == Opd::IMM && op != '*' && fits(-b.v)) return lea(RAX, mem(inReg(a, RAX), op == '+' ? b.v : -b.v));
      if (b.k == Opd::IMM && op == '*') {
        ins(0x69, RAX, reg(inReg(a, RAX)));
        return b4(b.v / 2);
      }
      load(RAX, a);
      if (op != '*') return alu(op == '+' ? ADD : SUB, RAX, b);
      shift(SAR, RAX, 1);
      return ins(0x0FAF, RAX, b);
    }
    auto finish = [&](int done) {
      sawIntegers(n);
      if (onlySmall(n)) learn(a, SMALL), learn(b, SMALL);
      rejoin(done, onlySmall(n) && (op == '+' || op == '-' || op == '*'));
    };
    a = moved(a, RAX);
    int done = label(), slow = coldOrLeave(onlySmall(n), [=, this] {
                          helper2(f, A, b, n);
                          jump(JMP, done);
                        });
    bool k = b.k == Opd::IMM;
    if (k && !b.small) {
      jump(JMP, slow);
      return bind(done);
    }
    if ((op == '/' || op == '%') && k && b.v > 0) {
      U d = b.v;
      int negative = cold([=, this] {
        testb(A, 1);
        jump(JNE, slow);
        load(RCX, b);
        b1(0x48);
        b1(0x99);
        ins(0xF7, 7, reg(RCX));
        if (op == '/')
          alu(ADD, RAX, A);
        else
          load(RAX, reg(RDX));
        jump(JMP, done);
      });
      if (!(d & (d - 1))) {
        checkSmall(a, slow);
        int s = __builtin_ctzl(d);
        ins(0x85, RAX, A);
        jump(JS, negative);
        if (op == '%' && fits(d))
          alui(AND_, A, d - 1);
        else if (op == '%')
          load(RDX, imm(d - 1)), alu(AND_, RAX, reg(RDX));
        else {
          shift(SHR, RAX, s - 1);
          alui(AND_, A, -2);
        }
      } else if (op == '%' && d == 0xFFFFFFFE && bits(n->c[0]) <= 56) {
        ins(0x85, RAX, A);
        jump(JS, negative);
        load(RDX, A);
        shift(SHR, RDX, 32);
        ins(0x8B, RSI, A, 0);
        lea(RSI, mem(RSI, 0, RDX, 1));  // 2^31 is 1 modulo this
        load(RDX, b);
        alu(CMP_, RSI, reg(RDX));
        jump(JAE, negative);
        load(RAX, reg(RSI));
      } else if (op == '%' && bits(n->c[0]) <= 31 && fits(d)) {
        ins(0x85, RAX, A);
        jump(JS, negative);
        load(RDX, imm(~0ul / d + 1));
        ins(0x0FAF, RAX, reg(RDX));
        load(RDX, b);
        ins(0xF7, 4, reg(RDX));
        load(RAX, reg(RDX));
      }  // Lemire's remainder
      else {
        ins(0x85, RAX, absolute(&signAndTag));
        jump(JNE, negative);
        int l = 64 - __builtin_clzl(d);
        load(RCX, A);
        load(RDX, imm((U)(((unsigned __int128)1 << (63 + l)) / d + 1)));
        ins(0xF7, 4, reg(RDX));
        shift(SHR, RDX, l - 1);
        if (op == '/')
          lea(RAX, mem(RDX, 0, RDX));
        else {
          if (fits(d))
            ins(0x69, RDX, reg(RDX)), b4(d);
          else
            load(RSI, b), ins(0x0FAF, RDX, reg(RSI));
          load(RAX, reg(RCX));
          alu(SUB, RAX, reg(RDX));
        }
      }
      return finish(done);
    }
    checkSmall(a, slow);
    checkSmall(b, slow);
    if (op == '+' || op == '-') {
      if (!k || b.v) alu(op == '+' ? ADD : SUB, RAX, b);
      if (!k || b.v)
        jump(JO, cold([=, this] {
               alu(op == '+' ? SUB : ADD, RAX, b);
               jump(JMP, slow);
             }));
    } else if (op == '*') {
      if (k) {
        ins(0x69, RDX, A);
        b4(b.v / 2);
      } else {
        load(RDX, A);
        shift(SAR, RDX, 1);
        ins(0x0FAF, RDX, b);
      }
      jump(JO, slow);
      load(RAX, reg(RDX));
    } else {
      int r = inReg(b, RSI);
      ins(0x85, r, reg(r));
      jump(JLE, slow);
      b1(0x48);
      b1(0x99);
      ins(0xF7, 7, reg(r));
      if (op == '/')
        alu(ADD, RAX, A);
      else
        load(RAX, reg(RDX));
    }
    finish(done);
  }
  // Short strings sort as these unsigned words.
  void sortKey(int r, Opd o) {
    if (o.k == Opd::IMM) return load(r, imm(__builtin_bswap64(rotr((U)o.v, 8))));
    rotateRight(r, inReg(o, r), 8);
    bswap(r);
  }
  static bool isChar(Node* n) { return n->k == BUILTIN && n->op == B_CHR; }
  // Jumps to `to` if the truth of n equals `want`.
  void cond(Node* n, bool want, int to) {
    Opd a, b;
    switch (n->k) {
      case NOT: return cond(n->c[0], !want, to);
      case AND:
      case OR:
        if ((n->k == OR) == want) {
          cond(n->c[0], want, to);
          cond(n->c[1], want, to);
        } else {
          int l = label();
          cond(n->c[0], !want, l);
          cond(n->c[1], want, to);
          bind(l);
        }
        return;
      case CMP: {
        int op = n->op;
        if ((n->fb->seen & 3) && speculate(
                                     n,
                                     [&](Node* m, int bail, int) {
                                       floatPair(m, 0, bail);
                                       if (op == '<' || op == 'l')
                                         sse(0x0F2E, 3, 2, 0x66);
                                       else
                                         sse(0x0F2E, 2, 3, 0x66);
                                       jump((op == '<' || op == '>' ? JA : JAE) ^ !want, to);
                                     },
                                     [&](Node* m) { cond(m, want, to); }))
          return;
        operands(n, a, b);
        a = asReg(a, RAX);
        int done = label(), slow = coldOrLeave(onlySmall(n), [=, this] {
                              helper2(op == '<'   ? compare<'<'>
                                      : op == 'l' ? compare<'l'>
                                      : op == '>' ? compare<'>'>
                                                  : compare<'g'>,
                                      a, b, n);
                              testb(A, 1);
                              jump(want ? JNE : JE, to);
                              jump(JMP, done);
                            });
        if (n->fb->kinds & SHORT) {
          checkShort(a, a.r, slow);
          sortKey(RDX, a);
          if (b.k != Opd::IMM || !isShort(b.v)) checkShort(b, inReg(b, RDI), slow);
          sortKey(RDI, b);
          alu(CMP_, RDX, reg(RDI));
          jump((op == '<' ? JB : op == 'l' ? JBE : op == '>' ? JA : JAE) ^ !want, to);
          return bind(done);
        }
        checkSmall(a, slow);
        checkSmall(b, slow);
        sawIntegers(n);
        if (onlySmall(n)) learn(a, SMALL), learn(b, SMALL);
        alu(CMP_, a.r, b);
        jump((op == '<' ? JL : op == 'l' ? JLE : op == '>' ? JG : JGE) ^ !want, to);
        return rejoin(done, onlySmall(n));
      }
      case EQ: {
        want = want == n->op;
        Opd k = simple(n->c[1]);
        bool word = k.k == Opd::IMM && (k.v & 15) == 15;
        if (word && isShort(k.v) && n->c[0]->k == BUILTIN && n->c[0]->op == B_TYPE)
          for (int t : {T_LIST, T_OBJ, T_NIL})
            if (k.v == typeNames[t]) {
              int r = inReg(value(n->c[0]->c[0]), RAX);
              if (t == T_NIL)
                alui(CMP_, reg(r), NIL);
              else
                ins(0x8D, RSI, mem(r, t == T_LIST ? -3 : -5), 0), testb(reg(RSI), 7);
              return jump(want ? JE : JNE, to);
            }
        operands(n, a, b);
        if (a.k == Opd::IMM && fits(a.v) && b.k != Opd::IMM) swap(a, b);
        a = asReg(a, RAX);
        if (word || (a.small && b.small) || (b.k == Opd::IMM && (b.v & 15) == 15) || isChar(n->c[0]) ||
            isChar(n->c[1])) {
          alu(CMP_, a.r, b);
          return jump(want ? JE : JNE, to);
        }
        int done = label(), yes = want ? to : done, no = want ? done : to, words = label();
        int full = cold([=, this] {
          for (Opd o : {a, b}) {
            ins(0x8D, RDX, mem(inReg(o, RDX), -15), 0);
            testb(reg(RDX), 15);
            jump(JE, no);
          }  // one has a header or is a float
          helper2(equalValues, a, b, 0, 0);
          testb(A, 1);
          jump(JNE, yes);
          jump(JMP, no);
        });
        if (k.k == Opd::IMM && is(k.v, T_STR)) {
          alu(CMP_, a.r, b);
          jump(JE, yes);
          checkType(a.r, T_STR, no);
          Str* s = AS(Str, k.v);
          alui(CMP_, mem(a.r, -3), s->n, 0);
          jump(JNE, no);
          load(RSI, mem(a.r, 1));
          for (u32 i = 0; i < s->n; i += 8) {
            u32 at = min(i, s->n - 8);
            load(RDX, absolute(s->p + at));
            alu(CMP_, RDX, mem(RSI, at));
            jump(JNE, no);
          }
          if (want) jump(JMP, to);
          return bind(done);
        }
        // Two values compare as words unless one is a float or has a header.
        auto general = [=, this] {
          load(RDX, imm(0x02820282));
          ins(0x0FA3, a.r, reg(RDX), 0);
          jump(JB, full);
          if (!b.small) {
            ins(0x0FA3, inReg(b, RSI), reg(RDX), 0);
            jump(JB, full);
          }
        };
        int mixed = coldOrLeave(trained && !n->fb->kinds, [=, this] {
          ins(0x80, OR_, absolute(&n->fb->kinds), 0), b1(OTHER);
          general();
          jump(JMP, words);
        });
        bool left = a.small || has(a, SMALL), right = b.small || has(b, SMALL);
        if (has(a, 15) || has(b, 15) || has(a, 5) || has(b, 5) || has(a, 3) || has(b, 3))
          ;
        else if (n->fb->kinds)
          general();
        else if (left || right)
          checkSmall(left ? b : a, mixed);
        else {
          load(RDX, a);
          alu(OR_, RDX, b);
          checkSmall(reg(RDX), mixed);
        }
        bind(words);
        alu(CMP_, a.r, b);
        jump(want ? JE : JNE, to);
        return bind(done);
      }
      case CALL: {
        int l = label();
        if (!call(n, want ? to : l, want ? l : to)) truth(A, want, to);
        return bind(l);
      }
      default: truth(value(n), want, to);
    }
  }
  void truth(Opd o, bool want, int to) {
    if (o.k == Opd::IMM) {
      if ((o.v != NIL && o.v != FALSE) == want) jump(JMP, to);
      return;
    }
    ins(0x8D, RDX, mem(inReg(o, RAX), -NIL), 0);
    testb(reg(RDX), 0xEF);
    jump(want ? JNE : JE, to);
  }
  void watchGrowth(Node* n) {
    if (!trained && lapMode && fn->group) helper2(noteLiteral, A, imm((V)&n->growth), 0, 0);
  }
  static int capacity(Node* n) {
    Growth& g = n->growth;
    long size = n->c.size();
    if (!trained || g.least > g.most || g.most > 1 << 20 || g.most <= size) return 0;
    return g.most <= 4    ? g.most + !size
           : g.most <= 16 ? g.most
           : g.least > 8  ? min(g.most + g.most / 8, 2 * g.least)
                          : 0;
  }
  void list(const vector<Opd>& o, int room = 0) {
    int n = o.size(), cap = room > n ? room : n ? n : 8;
    for (int i = 0; i < n; i++) mov(mem(R15, 24 + 8 * i), o[i], RCX);
    lea(RCX, mem(R15, 24));
    mov(mem(R15, 0), reg(RCX));
    mov(mem(R15, 8), imm(2 * n));
    mov(mem(R15, 16), imm(2 * cap));
    bump(3, 24 + 8 * cap);
  }
  // Looks key b up in the map in register r, and gives the value's place. If it jumps to `missing`, the key is in rsi
  // and its free slot is at rdi.
  Opd findInMap(Node* n, Opd a, int r, Opd b, Opd key, int slow, int missing) {
    checkType(r, T_MAP, slow, a);
    load(RSI, b);
    if (fixedKey(key))
      load(RDX, imm(key.v * hashFactor));
    else {
      int ready = label(), kinds = n->fb->kinds;
      int unseen = cold([=, this] {
        load(RDI, b);
        alui(SUB, reg(RDI), 7);
        push(RAX);
        push(RCX);
        helper(intern, 0);
        load(RSI, A);
        pop(RCX);
        pop(RAX);
        jump(JMP, ready);
      });
      auto isShortKey = [=, this] {
        ins(0x8D, RDX, mem(RSI, -15), 0);
        testb(reg(RDX), 0x8F);
      };
      auto any = [=, this] {
        isShortKey();
        jump(JE, ready);
        testb(reg(RSI), 1);
        jump(JE, ready);
        ins(0x8D, RDX, mem(RSI, -7), 0);
        testb(reg(RDX), 15);
        jump(JNE, slow);
        cmpb(mem(RSI, -7), T_STR);
        jump(JNE, slow);
        load(RSI, mem(RSI, 9));
        ins(0x85, RSI, reg(RSI));
        jump(JE, unseen);
      };
      int other = cold([=, this] {
        any();
        jump(JMP, ready);
      });
      if (has(b, 15) || has(b, SMALL))
        ;
      else if (kinds == INT_KEY)
        checkSmall(b, other);
      else if (kinds == SHORT)
        isShortKey(), jump(JNE, other);
      else
        any();
      bind(ready);
      load(RDX, reg(RSI));
      ins(0x0FAF, RDX, absolute(&hashFactor));
    }
    int start = label(), probe = label();
    bind(start);
    ins(0x0FB6, RDI, mem(r, -6), 0);
    shiftBy(SHR, RDX, RDX, RDI);
    load(RDI, mem(r, 17));
    ins(0x8D, RDI, mem(RDI, 0, RDX, 2));
    bind(probe);
    ins(0x8B, RDX, mem(RDI, 0), 0);
    ins(0x85, RDX, reg(RDX), 0);
    jump(JE, missing);
    alu(ADD, RDX, mem(r, 1));
    alu(CMP_, RSI, mem(RDX, -16));
    jump(JNE, cold([=, this] {
           alui(SUB, reg(RDI), 4);
           alu(CMP_, RDI, mem(r, 17));
           jump(JAE, probe);
           load(RDX, imm(-1));
           jump(JMP, start);
         }));
    return mem(RDX, -8);
  }
  // The place of a constant key's value, if this site has only seen one shape.
  Opd shapeSlot(Node* n, Opd a, int r, Opd key, int slow) {
    int s = n->fb->shape;
    if (!fixedKey(key) || !s || s == MANY_SHAPES) return {};
    Ent* e = findEntry(shapes[s], key.v);
    if (!e) return {};
    checkTagOf(a, r, 7, slow);
    alui(CMP_, mem(r, -7), *(int*)shapes[s], 0);
    jump(JNE, slow);
    return mem(r, (char*)&e->v - (char*)shapes[s] - 7);
  }
  // A list literal of constants that nobody can keep or change is built once.
  static V fixedList(Node* n, bool nested) {
    if (n->k != LIST) return 0;
    if (n->v) return n->v;
    for (Node* c : n->c)
      if (c->k != CONST && !(nested && fixedList(c, 0))) return 0;
    List* l = (List*)salloc(24 + 8 * n->c.size());
    l->d = (V*)(l + 1);
    l->n = l->cap = 2 * n->c.size();
    for (size_t i = 0; i < n->c.size(); i++) l->d[i] = n->c[i]->v;
    return n->v = (V)l + 3;
  }
  Opd element(Opd a, int r, Opd b, int slow) {
    checkTagOf(a, r, 3, slow);
    checkSmall(b, slow);
    if (b.k == Opd::IMM && b.v >= 0 && b.v < 1 << 24) {
      alui(CMP_, mem(r, 5), b.v);
      jump(JBE, slow);
      load(RDX, mem(r, -3));
      return mem(RDX, b.v * 4);
    }
    int i = inReg(b, RCX);
    alu(CMP_, i, mem(r, 5));
    jump(JAE, slow);
    load(RDX, mem(r, -3));
    return mem(RDX, 0, i, 2);
  }
  void index(Node* n) {
    if (V fixed = fixedList(n->c[0], 0)) n->c[0] = constant(fixed);
    Opd a, b;
    operands(n, a, b);
    int r = inReg(a, RAX), done = label(), slow = coldOrLeave(onlySmall(n) || n->fb->seen == SAW_STR, [=, this] {
                                             helper2(getItem, reg(r), b, n);
                                             jump(JMP, done);
                                           });
    if (n->fb->seen & SAW_MAP) {
      Opd key = simple(n->c[1]), at = shapeSlot(n, a, r, key, slow);
      load(RAX, at.k ? at : findInMap(n, a, r, b, key, slow, cold([=, this] {
                                        load(RAX, imm(NIL));
                                        jump(JMP, done);
                                      })));
    } else if (n->fb->seen & SAW_STR) {
      checkSmall(b, slow);
      int got = label();
      auto inShort = [=, this](int no) {
        checkShort(a, r, no);
        load(RDX, b);
        load(RSI, reg(r));
        shift(SHR, RSI, 3);
        alui(AND_, reg(RSI), 14);
        alu(CMP_, RDX, reg(RSI));
        jump(JAE, slow);
        shift(SHL, RDX, 2);
        shiftBy(SHR, RAX, r, RDX);
        alui(AND_, A, 0xFF00);
      };
      auto inLong = [=, this](int no) {
        checkType(r, T_STR, no, a);
        load(RDX, b);
        shift(SHR, RDX, 1);
        fixedLoad();
        ins(0x8B, RSI, mem(r, -3), 0);
        alu(CMP_, RDX, reg(RSI));
        jump(JAE, slow);
        fixedLoad();
        load(RSI, mem(r, 1));
        fixedLoad();
        ins(0x0FB6, RAX, mem(RSI, 0, RDX), 0);
        shift(SHL, RAX, 8);
      };
      if (n->fb->kinds & LONG)
        inLong(cold([=, this] {
          inShort(slow);
          jump(JMP, got);
        }));
      else
        inShort(cold([=, this] {
          inLong(slow);
          jump(JMP, got);
        }));
      bind(got);
      alui(OR_, A, 31);
    } else
      load(RAX, element(a, r, b, slow));
    if (onlySmall(n)) learn(a, 3), learn(b, SMALL);
    rejoin(done, onlySmall(n));
  }
  // The slot of a field in the object in register r.
  Opd fieldSlot(Node* n, Opd o, int r, int slow) {
    int id = n->op;
    if (Class* c = classWith(o, id)) return mem(r, c->m[id].off - 5);
    if (!o.cls) checkTagOf(o, r, 5, slow);
    Class* root = 0;
    int count = 0, all = 0;
    bool family = 1;
    for (Node* c : classes)
      if (sameGroup(c, n)) {
        all++;
        if (!c->v)
          family = 0;
        else if (AS(Class, c->v)->m[id].off) {
          if (!count++)
            root = AS(Class, c->v);
          else {
            V parent = 0;
            family &= c->plan->hasParent && knownValue(c->c[0], parent) && AS(Class, parent)->m[id].off;
          }
        }
      }
    if (onlySmall(n)) learn(o, 5);
    if (root && family && count == all) return mem(r, root->m[id].off - 5);
    if (root && family) {
      if (count == 1)
        alui(CMP_, mem(r, -5), (V)root);
      else
        load(RDX, mem(r, -5)), fixedLoad(), alui(CMP_, mem(RDX, 40 + 16 * id), root->m[id].off);
      jump(JNE, slow);
      if (onlySmall(n)) learn(o, 5, root);
      return mem(r, root->m[id].off - 5);
    }
    load(RDX, mem(r, -5));
    fixedLoad();
    load(RDX, mem(RDX, 40 + 16 * id));
    ins(0x85, RDX, reg(RDX));
    jump(JE, slow);
    return mem(r, -5, RDX);
  }
  // The fields that init sets before anything can see the object.
  static const set<long>& earlyFields(Class* c) {
    static map<Class*, set<long>> known;
    auto [i, first] = known.try_emplace(c);
    if (!first || !c->init) return i->second;
    Func* f = funcOf[AS(Clo, c->init)];
    auto exposes = [&](Node* e) {
      return anyNode(
          e, [&](Node* x) { return x->var == f->self || x->k == RETURN; }, 1);
    };
    if (!f->self->assigned)
      for (Node* s : f->body->c) {
        if (s->k == SETFIELD && s->c[0]->k == NAME && s->c[0]->var == f->self && !exposes(s->c[1]))
          i->second.insert(c->m[s->op].off);
        else if (exposes(s))
          break;
      }
    return i->second;
  }
  static bool alwaysSet(Node* n) {
    for (Node* c : classes)
      if (sameGroup(c, n)) {
        if (!c->v) return 0;
        Class* k = AS(Class, c->v);
        if (k->m[n->op].off && !earlyFields(k).count(k->m[n->op].off)) return 0;
      }
    return 1;
  }
  // Reading a node's data starts the loads of its neighbours: the fields that hold an object or nil.
  void prefetchLinks(Node* n, Opd o, int r) {
    if (o.k != Opd::VIRT || has(o, PREFETCHED)) return;
    learn(o, PREFETCHED);
    set<int> links;
    for (Node* s : fieldStores)
      if (u32* p = s->group == n->group ? fieldProfile(s) : 0; p && p[1] != ~0u && (p[1] & 7) == 5 && (p[0] & 7) == 7)
        links.insert(s->op);
    Class* k = classWith(o, n->op);
    if (!k)
      for (Node* c : classes)
        if (c->v && sameGroup(c, n) && AS(Class, c->v)->m[n->op].off) k = AS(Class, c->v);
    if (k && links.size() > 1 && links.size() < 4 && !links.count(n->op))
      for (int id : links)
        if (k->m[id].off) {
          load(RDX, mem(r, k->m[id].off - 5));
          ins(0x0F18, 1, mem(RDX, 0), 0);
        }
  }
  void field(Node* n, Opd o) {
    bool sure = alwaysSet(n);
    int r = inReg(o, RCX);
    if (r == RAX && !sure) load(r = RCX, A);
    int done = label(), slow = coldOrLeave(onlySmall(n), [=, this] {
                          helper2(getField, reg(r), imm(n->op), n);
                          jump(JMP, done);
                        });
    Opd at = fieldSlot(n, o, r, slow);
    if (fastCopy && at.x < 0) prefetchLinks(n, o, r);
    load(RAX, at);
    if (!sure) alui(CMP_, A, UNSET), jump(JE, slow);
    rejoin(done, onlySmall(n));
  }
  void builtin(Node* n) {
    auto o = holdAll(n, 0, 1);
    int done = label(), op = n->op;
    void* f = builtins[op].fn;
    auto generic = [=, this] {
      for (size_t i = 0; i < o.size(); i++) load(argRegs[i], o[i]);
      helper(f);
    };
    auto slowPath = [&] {
      return cold([=, this] {
        generic();
        jump(JMP, done);
      });
    };
    if (op == B_LEN && trained && !n->fb->kinds) {
      int r = inReg(o[0], RCX);
      checkTagOf(o[0], r, 3, coldOrLeave(1, [=, this] {
                   ins(0x80, OR_, absolute(&n->fb->kinds), 0);
                   b1(LONG);
                   generic();
                   jump(JMP, done);
                 }));
      learn(o[0], 3);
      load(RAX, mem(r, 5));
      return rejoin(done, 1);
    }
    if (op == B_LEN) {
      int r = inReg(o[0], RCX), slow = slowPath(),
          first = o[0].spec == 3 || !n->fb->kinds ? OTHER
                  : n->fb->kinds & LONG           ? LONG
                                                  : SHORT;
      auto length = [=, this](int kind, int no) {
        if (kind == OTHER) {
          checkTagOf(o[0], r, 3, no);
          return load(RAX, mem(r, 5));
        }
        if (kind == SHORT) {
          checkTagOf(o[0], r, 15, no);
          load(RAX, reg(r));
          shift(SHR, RAX, 3);
          alui(AND_, A, 14);
        } else {
          checkTagOf(o[0], r, 7, no);
          ins(0x0FB6, RDX, mem(r, -7), 0);
          alui(OR_, reg(RDX), 1, 0);
          alui(CMP_, reg(RDX), T_MAP, 0);
          jump(JNE, slow);
          ins(0x8B, RAX, mem(r, -3), 0);
          alu(ADD, RAX, A);
        }
        if (!trained) ins(0x80, OR_, absolute(&n->fb->kinds), 0), b1(kind);
      };
      int next = slow;
      for (int kind : {OTHER, LONG, SHORT})
        if (kind != first)
          next = cold([=, this] {
            length(kind, next);
            jump(JMP, done);
          });
      length(first, next);
    } else if (op == B_STR) {
      int r = inReg(o[0], RCX), slow = slowPath(), other = cold([=, this] {
                                                     checkTag(r, 15, slow);
                                                     load(RAX, reg(r));
                                                     jump(JMP, done);
                                                   });
      testb(reg(r), 1);
      jump(JNE, other);
      alui(CMP_, reg(r), 2000);
      jump(JAE, slow);
      load(RAX, mem(-1, (V)smallIntStr, r, 2));
    } else if (op == B_TYPE) {
      int r = inReg(o[0], RCX), slow = cold([=, this] {
                                  ins(0x0FB6, RDX, mem(r, -7), 0);
                                  load(RAX, mem(-1, (V)typeNames, RDX, 3));
                                  jump(JMP, done);
                                });
      ins(0x0FB6, RDX, reg(r), 1);
      load(RDX, mem(-1, (V)typeOfByte, RDX, 3));
      ins(0x85, RDX, reg(RDX));
      jump(JE, slow);
      load(RAX, reg(RDX));
    } else if (op == B_INT) {
      load(RAX, o[0]);
      o[0] = A;
      int slow = cold([=, this] {
        load(RDI, A);
        helper(f);
        jump(JMP, done);
      });
      testb(A, 1);
      jump(JE, done);
      checkTag(RAX, 1, slow);
      load(RDX, A);
      shift(ROR, RDX, 5);
      alu(SUB, RDX, absolute(&floatBias));
      toXmm(0, RDX);
      ins(0x0F2C, RDX, reg(0), 1, 0xF2);
      alu(ADD, RDX, reg(RDX));
      jump(JO, slow);
      load(RAX, reg(RDX));
    } else if (op == B_PUSH) {
      int r = inReg(o[0], RCX), slow = slowPath();
      checkTagOf(o[0], r, 3, slow);
      load(RDX, mem(r, 5));
      alu(CMP_, RDX, mem(r, 13));
      jump(JAE, slow);
      load(RSI, mem(r, -3));
      mov(mem(RSI, 0, RDX, 2), o[1], RDI);
      alui(ADD, reg(RDX), 2);
      mov(mem(r, 5), reg(RDX));
      if (n != unused) load(RAX, imm(NIL));
    } else if (op == B_POP) {
      int r = inReg(o[0], RCX), slow = slowPath();
      checkTagOf(o[0], r, 3, slow);
      load(RDX, mem(r, 5));
      alui(SUB, reg(RDX), 2);
      jump(JB, slow);
      mov(mem(r, 5), reg(RDX));
      load(RSI, mem(r, -3));
      load(RAX, mem(RSI, 0, RDX, 2));
    } else if (op == B_ORD) {
      int r = inReg(o[0], RCX), slow = slowPath();
      cmpb(reg(r), 31);
      jump(JNE, slow);
      load(RAX, reg(r));
      shift(SHR, RAX, 7);
    } else if (op == B_CHR) {
      int r = inReg(o[0], RCX), slow = slowPath();
      ins(0xF7, 0, reg(r));
      b4(~254);
      jump(JNE, slow);
      load(RAX, reg(r));
      shift(SHL, RAX, 7);
      alui(OR_, A, 31);
    } else
      generic();
    bind(done);
    if (op == B_PUSH || op == B_POP) learn(o[0], 3);
  }
  Node* unused = 0;
  // ---- calls
  void passArgs(const vector<Opd>& o) {
    keepAcross(nCalls, 0);
    for (size_t i = 4; i < o.size(); i++) mov(absolute(extraArgs + i), o[i], RCX);
    for (size_t i = 0; i < o.size() && i < 4; i++) load(argRegs[i], o[i]);
  }
  void called() {
    if (measuring) calls.push_back(++tick), callWeights.push_back(weight);
    keepAcross(nCalls++, 1);
    returnPoints.push_back(pc);
    jump(JB, handler);
  }
  void callDirect(Func* f) {
    callTo(pc);
    if (!measuring) directCalls.push_back({pc, f});
    noteCall(argumentMask(f->params.size()) | (f->self ? bit(R8) : 0), CALLS_PEBBLE, f);
    called();
  }
  void indirect(Opd f, const vector<Opd>& o, Opd self = {}) {
    passArgs(o);
    load(RAX, f);
    if (self.k) load(R8, self);
    int bad = cold([=, this, call = nCalls] {
      keepAcross(call, 1);
      load(RDI, A);
      helper(badCall, 0);
      jump(JMP, handler);
    });
    if (!self.k && !has(f, 7)) {
      ins(0x8D, R9, mem(RAX, -7), 0);
      testb(reg(R9), 15);
      jump(JNE, bad);
    }
    cmpb(mem(RAX, -6), o.size() + 1);
    jump(JNE, bad);
    ins(0xFF, 2, mem(RAX, 1), 0);
    noteCall(argumentMask(o.size()) | bit(RAX) | (self.k ? bit(R8) : 0), CALLS_PEBBLE);
    called();
  }
  bool inlinable(Func* f, Node* call) {
    return trained && (!f->active || (f == fn && f->active == 1 && f->size <= 100)) && !f->hasInner && depth < 4 &&
           f->size <= (call->fb->runs < 30                   ? 20
                       : weight >= 4 && call->fb->runs > 300 ? 260
                                                             : 100) &&
           (budget > 0 || f->size < 16);
  }
  // Returns true if it branched to yes or no, and false if the result is in rax.
  bool invoke(Func* f, Node* n, Opd self, int yes, int no, Class* make = 0, const vector<Opd>* given = 0) {
    bool in = inlinable(f, n);
    auto o = given ? *given : holdAll(n, 1, !in && !make);
    if (o.size() != f->params.size()) {
      raise(E_ARGS);
      return 0;
    }
    if (make) {
      self = fresh();
      self.cls = make;
      newObject(make, earlyFields(make));
      take(self, A);
    }
    if (in)
      f->inlinedAt.insert(n->fb);
    else if (trained && used && n->fb->runs)
      f->calledDirectly = 1;
    if (!in) {
      passArgs(o);
      if (self.k) load(R8, self);
      callDirect(f);
    } else {
      budget -= f->size;
      f->active++;
      depth++;
      vector<Opd> outer;
      for (Var* v : f->locals) outer.push_back(v->at);
      Exit old = exit;
      bool raw = wantXmm == n && !yes && !make && !given;
      exit = {label(), yes, no, make || n == unused, raw};
      if (f->self) alias(f->self, self);
      for (size_t i = 0; i < o.size(); i++) alias(f->params[i], o[i]);
      functionBody(f);
      if (!yes) bind(exit.done);
      if (raw) gotXmm = n;
      exit = old;
      f->active--;
      depth--;
      for (size_t i = 0; i < outer.size(); i++) f->locals[i]->at = outer[i];
    }
    if (make) load(RAX, self);
    return in && yes;
  }
  void functionBody(Func* f) {
    block(f->body);
    if (f->body->c.empty() || f->body->c.back()->k != RETURN) {
      if (exit.yes)
        jump(JMP, exit.no);
      else if (!exit.ignored)
        load(RAX, imm(NIL));
    }
  }
  void newObject(Class* c, const set<long>& stored = {}) {
    mov(mem(R15, 0), imm((V)c));
    for (long i = 8; i < c->size; i += 8)
      if (!stored.count(i)) mov(mem(R15, i), imm(UNSET));
    bump(5, c->size);
  }
  bool call(Node* n, int yes = 0, int no = 0) {
    tally(n->fb->runs);
    Node* c = n->c[0];
    Opd f = simple(c);
    if (f.k == Opd::IMM && is(f.v, T_FN)) return invoke(funcOf[AS(Clo, f.v)], n, {}, yes, no);
    if (f.k == Opd::IMM && is(f.v, T_CLASS)) {
      Class* k = AS(Class, f.v);
      if (k->init) return invoke(funcOf[AS(Clo, k->init)], n, {}, 0, 0, k);
      if (n->c.size() == 1) {
        newObject(k);
        return 0;
      }
    }
    if (c->k == FIELD) {
      int id = c->op, count = 0;
      bool stored = 0;
      Func* only = 0;
      vector<Func*> tinyOnes;
      for (Node* s : fieldStores) stored |= s->op == id && sameGroup(s, c);
      if (!stored) {
        for (Node* k : classes)
          if (sameGroup(k, c))
            for (size_t i = 0; i < k->plan->methods.size(); i++)
              if (k->plan->methods[i] == id)
                count++, only = k->c[i + k->plan->hasParent]->fn,
                         only->once && only->size <= 24 && !anyNode(only->body, [](Node* x) { return x->k == CALL; })
                             ? tinyOnes.push_back(only)
                             : void();
        Opd self = hold(c->c[0]);
        bool unique = count == 1 && only->once;
        Class* definer = unique && only->cls->v ? AS(Class, only->cls->v) : 0;
        if (!(unique && self.cls && self.cls->m[id].method)) {
          int r = inReg(self, RCX), bad = cold([=, this] {
                                      load(RDI, reg(r));
                                      helper(noMethod, 0);
                                      jump(JMP, handler);
                                    });
          if (!definer || !count_if(facts.begin(), facts.end(),
                                    [&](Fact& k) { return k.key == keyOf(self) && k.cls && k.cls->m[id].method; })) {
            if (!self.cls) checkTagOf(self, r, 5, bad);
            bool lacking =
                anyOf(classes, [&](Node* k) { return sameGroup(k, c) && (!k->v || !AS(Class, k->v)->m[id].method); });
            if (lacking || !unique) {
              load(RAX, mem(r, -5));
              fixedLoad();
              if (unique)
                alui(CMP_, mem(RAX, 32 + 16 * id), 0);
              else
                load(RAX, mem(RAX, 32 + 16 * id)), ins(0x85, RAX, A);
              jump(JE, bad);
            }
          }
          learn(self, 5);
          if (definer) learn(self, 5, definer), self.cls = definer;
        }
        if (unique) return invoke(only, n, self, yes, no);
        f = fresh();
        mov(f, A);
        if (!trained || tinyOnes.size() > 4) tinyOnes.clear();
        auto o = holdAll(n, 1, tinyOnes.empty());
        int done = label();
        for (Func* m : tinyOnes) {
          int other = label();
          alui(CMP_, f, (V)m->clo + 7);
          jump(JNE, other);
          Opd s = self;
          if (m->cls->v) s.cls = AS(Class, m->cls->v);
          invoke(m, n, s, 0, 0, 0, &o);
          jump(JMP, done);
          bind(other);
        }
        indirect(f, o, self);
        bind(done);
        return 0;
      }
    }
    f = hold(c);
    vector<Func*> seen;  // fixed functions that this call has reached are tested for, and inlined
    if (trained && fn->group && !n->fb->kinds)
      for (u32 t : n->fb->targets)
        if (t > 1 && inlinable(funcOf[AS(Clo, (V)t)], n)) seen.push_back(funcOf[AS(Clo, (V)t)]);
    auto o = holdAll(n, 1, trained && seen.empty());
    if (!trained && lapMode) helper2(noteTarget, f, imm((V)n->fb), 0, 0);
    if (seen.empty()) return indirect(f, o), 0;
    int done = label();
    auto branch = [&] {
      truth(A, 1, yes);
      jump(JMP, no);
    };
    for (Func* g : seen) {
      int other = label();
      alui(CMP_, reg(inReg(f, RAX)), (V)g->clo + 7);
      jump(JNE, other);
      if (!invoke(g, n, {}, yes, no, 0, &o)) {
        if (yes)
          branch();
        else
          jump(JMP, done);
      }
      bind(other);
    }
    indirect(f, o);
    if (yes) branch();
    bind(done);
    return yes;
  }
  void gen(Node* n) {
    Opd s = simple(n);
    if (s.k) return load(RAX, s);
    bool sure = sureFloat(n), leaves = sure || (floaty(n) && trained && !noSpec && selfTagged());
    int out = leaves ? label() : 0;
    if (leaves && fastCopy) labels[out] = genericLabels[out];
    if (floaty(n) && speculate(
                         n,
                         [&](Node* m, int bail, int done) {
                           unboxed(m, 0, bail, 1, 1);
                           ins(0x0F7E, 2, A, 1, 0x66);
                           alu(ADD, RAX, absolute(&floatBias));
                           shift(ROL, RAX, 5);
                           checkTag(RAX, 1, cold([=, this] {
                                      ins(0x0F7E, 2, reg(RDI), 1, 0x66);
                                      helper(boxFloat, 0);
                                      jump(JMP, leaves ? out : done);
                                    }));
                         },
                         [&](Node* m) {
                           gen(m);
                           if (sure && fastCopy) checkTag(RAX, 1, out);
                           if (wantXmm == n && fastCopy) decode(2, RAX);
                         })) {
      if (leaves && !fastCopy) bind(out);
      if (wantXmm == n) gotXmm = n;
      return;
    }
    switch (n->k) {
      case NAME: return load(RAX, address(n->var, RAX));
      case ARITH: return arithmetic(n);
      case NEG: {
        gen(n->c[0]);
        int done = label(), slow = cold([=, this] {
                              helper2(negateValue, A, imm(0), n);
                              jump(JMP, done);
                            });
        checkSmall(A, slow);
        sawIntegers(n);
        ins(0xF7, 3, A);
        jump(JO, slow);
        return bind(done);
      }
      case CMP:
      case EQ:
      case NOT: {
        static Node *yesValue = constant(TRUE), *noValue = constant(FALSE);
        if (select(n, yesValue, noValue)) return;
        int no = label(), done = label();
        cond(n, 0, no);
        load(RAX, imm(TRUE));
        jump(JMP, done);
        bind(no);
        load(RAX, imm(FALSE));
        return bind(done);
      }
      case AND:
      case OR: {
        int done = label();
        gen(n->c[0]);
        truth(A, n->k == OR, done);
        gen(n->c[1]);
        return bind(done);
      }
      case CALL: call(n); return;
      case BUILTIN: return builtin(n);
      case INDEX: return index(n);
      case FIELD: return field(n, value(n->c[0]));
      case LIST: list(holdAll(n, 0, 1), capacity(n)); return watchGrowth(n);
      case MAP: {
        auto o = holdAll(n, 0, 1);
        long k = o.size() / 2;
        if (!k) {
          Growth& g = n->growth;
          if (trained && g.least > 8 && g.least <= g.most)
            load(RDI, imm(g.least)), helper(newSizedMap, 0);
          else
            helper(newMap, 0);
          return watchGrowth(n);
        }
        vector<V> keys;
        for (long i = 0; i < k; i++)
          if (fixedKey(o[2 * i]) && !count(keys.begin(), keys.end(), o[2 * i].v)) keys.push_back(o[2 * i].v);
        if ((long)keys.size() < k || shapes.size() > 30000) {
          list(o);
          load(RDI, A);
          return helper(mapFromPairs);
        }
        Map* s = shapeOf(keys);
        alignHeap();
        for (long i = 0; i < 2 * k; i++) mov(mem(R15, 32 + 8 * i), o[i], RCX);
        mov(mem(R15, 0), imm(*(V*)s));
        lea(RAX, mem(R15, 32));
        mov(mem(R15, 8), A);
        mov(mem(R15, 16), imm(k | k << 32));
        mov(mem(R15, 24), imm((V)s->idx));
        return bump(7, 32 + 16 * k);
      }
      case FUNC: {
        Func* f = n->fn;
        int at = 16;
        alignHeap();
        mov(mem(R15, 0), imm(T_FN | (f->params.size() + 1) << 8));
        mov(mem(R15, 8), absolute(&f->clo->code));
        for (Var* v : f->caps) mov(mem(R15, at), slot(v, RCX)), at += 8;
        return bump(7, at);
      }
      case CLASS: list(holdAll(n, 0, 1)); return helper2(makeClass, A, imm((V)n->plan));
      default: die("bad expression");
    }
  }
  // ---- statements
  // A variable, a constant, or a step from a counter: it can be loaded without a check and without changing the flags.
  bool flagless(Node* n) {
    return simple(n).k || (n->k == ARITH && (n->op == '+' || n->op == '-') && bits(n) <= SAFE_BITS &&
                           simple(n->c[0]).k && simple(n->c[1]).k == Opd::IMM && bits(n->c[1]) < 29);
  }
  int loadFlagless(Node* n, int r) {
    if (Opd o = simple(n); o.k) return inReg(o, r);
    V step = simple(n->c[1]).v;
    lea(r, mem(inReg(simple(n->c[0]), r), n->op == '+' ? step : -step));
    return r;
  }
  // How a condition can be worked out into the flags, without a branch.
  enum Test { NO_TEST, INTEGERS, WORDS, CHARS, SHORT_STRINGS, TRUTH };
  Test testOf(Node* c) {
    if (c->k == CMP)
      return !c->fb->seen ? INTEGERS : c->fb->seen == SAW_SLOW && c->fb->kinds == SHORT ? SHORT_STRINGS : NO_TEST;
    if (c->k != EQ) return NO_TEST;
    Opd k = simple(c->c[1]);
    if (k.k == Opd::IMM && (k.v & 15) == 15) return WORDS;
    if (anyOf(c->c, [](Node* e) { return e->k == INDEX && e->fb->seen == SAW_STR; })) return CHARS;
    return c->fb->kinds || (k.k == Opd::IMM && !k.small) ? NO_TEST : INTEGERS;
  }
  // Returns the condition code that holds if c is true.
  int setFlags(Node* c, Test test) {
    if (test == TRUTH) {
      ins(0x8D, RDX, mem(inReg(value(c), RAX), -NIL), 0);
      testb(reg(RDX), 0xEF);
      return JNE;
    }
    Opd a, b;
    operands(c, a, b);
    a = asReg(a, RAX);
    int op = c->op, done = label();
    int slow = coldOrLeave(test == INTEGERS && c->k == CMP, [=, this] {
      if (c->k == EQ) {
        helper2(equalValues, a, b, 0, 0);
        alui(CMP_, A, 1);
      } else {
        helper2(op == '<' ? compare<'<'> : op == 'l' ? compare<'l'> : op == '>' ? compare<'>'> : compare<'g'>, a, b, c);
        if (op == '<' || op == 'l') ins(0xF7, 3, A);
        alui(CMP_, A, op == 'l' ? -1 : op == 'g');
      }
      jump(JMP, done);
    });
    if (test == SHORT_STRINGS) {
      checkShort(a, a.r, slow);
      checkShort(b, inReg(b, RDI), slow);
      sortKey(RDX, a);
      sortKey(RDI, b);
      for (int r : {RDX, RDI}) shift(SHR, r, 1);
      alu(CMP_, RDX, reg(RDI));
    } else {
      if (test == CHARS)
        checkTagOf(a, a.r, 15, slow);
      else if (test == INTEGERS)
        checkSmall(a, slow), checkSmall(b, slow);
      alu(CMP_, a.r, b);
    }
    bind(done);
    return c->k == EQ ? (op ? JE : JNE) : op == '<' ? JL : op == 'l' ? JLE : op == '>' ? JG : JGE;
  }
  // Picks x or y without a branch, and leaves it in rax.
  bool select(Node* c, Node* x, Node* y) {
    Test test = testOf(c);
    if (!trained || !test || !flagless(x) || !flagless(y)) return 0;
    int cc = setFlags(c, test);
    load(RAX, reg(loadFlagless(y, RAX)));
    ins(0x0F40 | cc, RAX, reg(loadFlagless(x, RDX)));
    return 1;
  }
  // ---- if-conversion: both arms of an erratic branch are evaluated, and conditional moves pick what is stored
  Node* standIn(Opd o) {
    if (o.k == Opd::IMM) return constant(o.v);
    Node* n = mk(NAME);
    n->var = new Var;
    n->var->owner = fn;
    n->var->at = o;
    return n;
  }
  static bool same(Node* a, Node* b) {
    return a->k == b->k && a->op == b->op && a->var == b->var && a->v == b->v && !a->fn &&
           equal(a->c.begin(), a->c.end(), b->c.begin(), b->c.end(), same);
  }
  // Roughly the instructions that a pure expression takes, or a great many if it should not run unasked.
  int cost(Node* n) {
    if (n->k == CONST || n->k == NAME) return 0;
    int own = 99;
    if (n->k == ARITH && onlySmall(n))
      own = n->op != '/' && n->op != '%' ? 2 : simple(n->c[1]).k == Opd::IMM ? 5 : 99;
    else if ((n->k == INDEX || n->k == FIELD || n->k == NEG) && onlySmall(n))
      own = 4;
    else if (n->k == BUILTIN && n->op == B_LEN)
      own = 3;
    for (Node* c : n->c) own += cost(c);
    return own;
  }
  struct Choice {
    Node *store, *value[2];
  };  // value[0] is for the first arm
  bool findChoices(Node* n, vector<Choice>& all) {
    int total = 0;
    for (size_t arm = 0; arm + 1 < n->c.size(); arm++) {
      Node* b = n->c[arm + 1];
      if (b->k != BLOCK) return 0;
      set<Var*> changed;
      bool stored = 0;
      for (Node* s : b->c) {
        if (s->k == RETURN && b->c.size() > 1) return 0;
        if (s->k == EVAL && s->c[0]->k == BUILTIN && s->c[0]->op == B_PUSH)
          s = s->c[0];
        else if (s->k == RETURN ? exit.yes || exit.raw : s->k != SETNAME && (s->k != SETINDEX || !onlySmall(s)))
          return 0;
        for (Node* c : s->c) {
          total += cost(c);
          if (anyNode(c, [&](Node* x) {
                return x->k == NAME ? changed.count(x->var) > 0 : stored && (x->k == INDEX || x->k == BUILTIN);
              }))
            return 0;
        }
        if (s->k != SETNAME) {
          if (s != b->c[0] && (b->c[0]->k != EVAL || s != b->c[0]->c[0])) return 0;
          stored = 1;
        } else if (s->var->known || s->var->floatish || guess(s->var) == 1 || !changed.insert(s->var).second)
          return 0;
        auto c = find_if(all.begin(), all.end(), [&](Choice& c) {
          return c.store->k == s->k && c.store->var == s->var &&
                 equal(s->c.begin(), s->c.end() - 1, c.store->c.begin(), same);
        });
        if (c == all.end()) {
          if (arm && s->k != SETNAME && !all.empty() && all[0].store->k != SETNAME) return 0;
          c = all.insert(s->k == SETNAME ? all.end() : all.begin(), {s});
          total += 3;
        }
        c->value[arm] = s->c.back();
      }
    }
    for (Choice& c : all)
      for (Node*& v : c.value)
        if (!v) {
          if (c.store->k == BUILTIN || c.store->k == RETURN) return 0;
          if (c.store->k == SETNAME)
            v = mk(NAME), v->var = c.store->var;
          else
            v = mk(INDEX, {c.store->c[0], c.store->c[1]}), v->fb = c.store->fb, total += 4;
        }
    return !all.empty() && total <= 40;
  }
  bool convertIf(Node* n) {
    vector<Choice> choices;
    u32 runs = n->fb->runs, streaks = n->fb->targets[1];
    if (!trained || farLevel > 1 || runs < 100 || streaks * 10 < runs) return 0;
    Node* leaf = n->c[0];
    while (leaf->k == AND || leaf->k == OR) leaf = leaf->c[1];
    bool negated = leaf->k == NOT;
    Node* c = negated ? leaf->c[0] : leaf;
    Test test = c->k == CALL || c->k == NAME || c->k == INDEX || c->k == FIELD ? TRUTH : testOf(c);
    if (!test || !findChoices(n, choices)) return 0;
    int arms[2] = {label(), label()}, bail = label(), done = label(), h = handler;
    double w = weight;
    for (Node* e = n->c[0]; e != leaf; e = e->c[1]) cond(e->c[0], e->k == OR, arms[e->k == AND]);
    auto once = [&](Node* e, bool laterPure) { return simple(e).k && laterPure ? e : standIn(hold(e)); };
    if (test == TRUTH)
      c = once(c, 1);
    else {
      Node *left = once(c->c[0], pure(c->c[1])), *copy = mk(c->k, {left, once(c->c[1], 1)}, c->op);
      copy->fb = c->fb;
      c = copy;
    }
    auto before = facts;
    handler = bail;
    vector<array<Opd, 2>> values;
    vector<Opd> picked;
    for (Choice& x : choices) {
      if (x.store->k == SETINDEX) {
        Opd l = value(x.store->c[0]);
        checkTagOf(l, inReg(l, RAX), 3, bail);
      }
      Opd first = hold(x.value[0], 1);
      values.push_back({first, hold(x.value[1], 1)});
    }
    handler = h;
    int cc = setFlags(c, test) ^ negated;
    for (auto [x, y] : values) {
      load(RAX, y);
      ins(0x0F40 | cc, RAX, reg(inReg(x, RDX)));
      Opd t = fresh();
      mov(t, A);
      t.small = x.small && y.small;
      t.spec = specOf(x) == specOf(y) ? specOf(x) : 0;
      picked.push_back(t);
    }
    for (size_t i = 0; i < choices.size(); i++) {
      Node* s = new Node(*choices[i].store);
      s->c.back() = standIn(picked[i]);
      if (s->k == BUILTIN)
        gen(unused = s);
      else
        stmt(s);
    }
    auto after = facts;
    enterFar();
    unreachable = 0;
    bind(bail);
    facts = before;
    weight = w / (leaf == n->c[0] ? 16 : 4);
    cond(c, negated, arms[1]);
    for (size_t i = 0; i < 2; i++) {
      bind(arms[i]);
      if (i + 1 < n->c.size()) stmt(n->c[i + 1]);
      jump(JMP, done);
    }
    leaveFar();
    weight = w;
    facts = after;
    unreachable = 0;
    bind(done);
    return 1;
  }
  // Counts the streaks of a branch's first arm in targets[1]. targets[0] holds the run that took it last.
  void tallyStreaks(Feedback* f) {
    if (trained || !lapMode) return;
    ins(0x8B, RAX, absolute(&f->runs), 0);
    load(RDX, A);
    ins(0x2B, RAX, absolute(f->targets), 0);
    ins(0x89, RDX, absolute(f->targets), 0);
    alui(CMP_, A, 2, 0);
    alui(SBB, absolute(f->targets + 1), -1, 0);
  }
  template <class F>
  static bool anyOf(vector<Node*>& v, F f) {
    return any_of(v.begin(), v.end(), f);
  }
  static Node* sole(Node* b, Kind k) { return b->k == BLOCK && b->c.size() == 1 && b->c[0]->k == k ? b->c[0] : 0; }
  void block(Node* b) {
    double w = weight;
    statements(b);
    weight = w;
  }
  static bool jumpsAway(Node* b) {
    if (b->k != BLOCK || b->c.empty()) return 0;
    Kind k = b->c.back()->k;
    return k == RETURN || k == BREAK || k == CONTINUE || k == THROW;
  }
  void statements(Node* b) {
    for (Node* s : b->c)
      if (s->k == LET && s->var->boxed()) newCell(s->var);
    for (size_t i = 0; i < b->c.size(); i++) {
      Node* s = b->c[i];
      if (s->k == IF && !exit.yes && !exit.raw) {
        Node *x = sole(s->c[1], RETURN), *y = s->c.size() > 2                                   ? sole(s->c[2], RETURN)
                                              : i + 1 < b->c.size() && b->c[i + 1]->k == RETURN ? b->c[i + 1]
                                                                                                : 0;
        if (x && y && select(s->c[0], x->c[0], y->c[0])) return jump(JMP, exit.done);
        if (x && y && s->c.size() == 2) {
          Node* both = new Node(*s);
          both->c.push_back(mk(BLOCK, {y}));
          if (convertIf(both)) return;
        }
      }
      if (Node* x = s->k == IF ? sole(s->c[1], SETNAME) : 0) {
        Node old = *x;
        old.k = NAME;
        old.c.clear();
        Node *e = s->c.size() > 2 ? sole(s->c[2], SETNAME) : 0, *y = s->c.size() == 2        ? &old
                                                                     : e && e->var == x->var ? e->c[0]
                                                                                             : 0;
        if (y && !x->var->known && fabs(likelihood(s) - 0.5) < 0.485 && select(s->c[0], x->c[0], y)) {
          int known = specOf(simple(x->c[0]));
          if (known != specOf(simple(y))) known = 0;
          mov(address(x->var, RCX), A);
          guard(x->var, known);
          continue;
        }
      }
      stmt(s);
    }
  }
  template <class F, class G>
  void loop(Node* n, F enter, G again) {
    Node* body = n->c.back();
    tally(n->fb->runs);
    int top = label(), b = breakTo, c = continueTo, start = ++tick;
    int out = breakTo = pendingOut, next = continueTo = label();
    double w = weight;
    weight *= n->fb->runs ? clamp((double)n->fb->taken / n->fb->runs, 1.5, 200.0) : 4;
    u32 passes = n->fb->taken / max(n->fb->runs, 1u);
    if (int mask = passes >= 12 ? 63 : passes >= 4 ? 15 : 0; fastCopy && mask) padTo(mask), loopAlignments[pc] = mask;
    if (trackFacts)
      anyNode(body, [&](Node* x) {
        if (x->k == SETNAME && x->var->at.k == Opd::VIRT) forget(x->var->at);
        return false;
      });
    bind(top);
    tally(n->fb->taken);
    enter();
    block(body);
    bind(next);
    again(top);
    weight = w;
    loops.push_back({start, ++tick});
    bind(out);
    breakTo = b;
    continueTo = c;
  }
  static bool unrollable(Node* n, size_t passes, size_t limit) {
    size_t size = 0;
    return !anyNode(n->c.back(), [&](Node* x) {
      size++;
      return x->fn || x->k == WHILE || x->k == RANGE || x->k == EACH;
    }) && size * passes <= limit;
  }
  int pendingOut;
  // The label that a block does nothing but jump to.
  int onlyJump(Node* b) {
    if (b->c.size() != 1) return 0;
    Node* s = b->c[0];
    return s->k == BREAK      ? breakTo
           : s->k == CONTINUE ? continueTo
           : s->k == RETURN && exit.yes && s->c[0]->k == CONST
               ? (s->c[0]->v == NIL || s->c[0]->v == FALSE ? exit.no : exit.yes)
               : 0;
  }
  void branch(Node* n) {
    Node *t = n->c[1], *e = n->c.size() > 2 ? n->c[2] : 0;
    double w = weight, p = likelihood(n);
    tally(n->fb->runs);
    auto arm = [&](bool first) {
      weight = w * (first ? p : 1 - p);
      if (first) tally(n->fb->taken), tallyStreaks(n->fb);
      if (first || e) stmt(first ? t : e);
    };
    if (int to = trained ? onlyJump(t) : 0)
      cond(n->c[0], 1, to), arm(0);
    else if (bool rare = p < 0.5; trained && farLevel < 2 && (p < 0.2 || (e && p > 0.8))) {
      int away = label(), done = label();
      cond(n->c[0], rare, away);
      auto before = facts;
      bool was = unreachable;
      enterFar();
      unreachable = 1;
      bind(away);
      arm(rare);
      jump(JMP, done);
      leaveFar();
      facts = before;
      unreachable = was;
      arm(!rare);
      bind(done);
    } else {
      int no = label(), done = label();
      cond(n->c[0], 0, no);
      arm(1);
      if (e && !jumpsAway(t)) jump(JMP, done);
      bind(no);
      arm(0);
      bind(done);
    }
    weight = jumpsAway(t) ? w * max(1 - p, 0.05) : w;
  }
  void stmt(Node* n) {
    Var* v = n->var;
    switch (n->k) {
      case LET: {
        if (v->known) return;
        Opd o = assigned(n->c[0], v);
        if (v->boxed()) return mov(address(v, RCX), o), guard(v, specOf(o));
        if (o.k == Opd::IMM && !v->assigned && !v->global && !v->captured) {
          v->at = o;
          return;
        }
        return define(v, o);
      }
      case SETNAME: {
        if (v->known) return gen(n->c[0]);
        Opd o = assigned(n->c[0], v);
        take(address(v, RCX), o);
        return guard(v, specOf(o));
      }
      case SETINDEX: {
        auto o = holdAll(n, 0, 1);
        Opd b = o[1], x = o[2];
        if (b.k == Opd::IMM && !fits(b.v)) b = moved(b, RCX);
        bool raxUsed = b.k == Opd::REG && b.r == RAX;
        if (raxUsed) b = moved(b, RCX);
        if (x.k == Opd::REG) {
          x = fresh();
          take(x, A);
        }
        int r = inReg(o[0], RAX), done = label(), slow = coldOrLeave(onlySmall(n), [=, this] {
                                                    load(RDI, reg(r));
                                                    load(RSI, b);
                                                    load(RDX, x);
                                                    load(RCX, imm((V)n->fb));
                                                    helper(setItem);
                                                    jump(JMP, done);
                                                  });
        if (n->fb->seen & SAW_MAP) {
          Opd at = shapeSlot(n, o[0], r, o[1], slow);
          if (!at.k)
            at = findInMap(n, o[0], r, b, o[1], slow, cold([=, this] {
                             ins(0x8B, RDX, mem(r, 9), 0);
                             ins(0x3B, RDX, mem(r, 13), 0);
                             jump(JAE, slow);
                             alui(ADD, reg(RDX), 1);
                             ins(0x89, RDX, mem(r, 9), 0);
                             alui(ADD, mem(r, -3), 1, 0);
                             shift(SHL, RDX, 4);
                             ins(0x89, RDX, mem(RDI, 0), 0);
                             alu(ADD, RDX, mem(r, 1));
                             mov(mem(RDX, -16), reg(RSI));
                             mov(mem(RDX, -8), x, RSI);
                             jump(JMP, done);
                           }));
          mov(at, x, RSI);
        } else
          mov(element(o[0], r, b, slow), x, RSI);
        if (onlySmall(n)) learn(o[0], 3), learn(b, SMALL);
        return bind(done);
      }
      case SETFIELD: {
        if (guess(fieldProfile(n)) == 1) mustBeFloat = n->c[1];
        auto o = holdAll(n, 0, 1);
        Opd x = o[1];
        checkStore(fieldProfile(n), x, n->group);
        int r = inReg(o[0], RCX), done = label(), slow = coldOrLeave(onlySmall(n), [=, this] {
                                                    load(RDI, reg(r));
                                                    load(RDX, x);
                                                    load(RSI, imm(n->op));
                                                    load(RCX, imm((V)n->fb));
                                                    helper(setField);
                                                    jump(JMP, done);
                                                  });
        mov(fieldSlot(n, o[0], r, slow), x, RSI);
        return bind(done);
      }
      case EVAL: return gen(unused = n->c[0]);
      case BLOCK: return block(n);
      case REGION: callLatest(n->fn); return helper(endRegion, 0);
      case IF:
        if (!convertIf(n)) branch(n);
        return;
      case WHILE: {
        int out = label();
        cond(n->c[0], 0, out);
        pendingOut = out;
        return loop(
            n, [] {}, [&](int top) { cond(n->c[0], 1, top); });
      }
      case RANGE: {
        if (Node* s = sole(n->c[2], EVAL);
            s && (s = s->c[0])->k == BUILTIN && s->op == B_PUSH && n->c[0]->k == CONST && !n->c[0]->v &&
            !anyOf(s->c, [&](Node* x) { return x->k != CONST && (x->k != NAME || x->var == v || !simple(x).k); })) {
          load(RSI, value(n->c[1]));
          load(RDI, simple(s->c[0]));
          load(RDX, simple(s->c[1]));
          return helper(fillList);
        }
        if (Opd from = simple(n->c[0]), to = simple(n->c[1]);
            trained && n->fb->runs > 100 && from.k == Opd::IMM && to.k == Opd::IMM && from.small && to.small &&
            fits(from.v) && fits(to.v) && (U)(to.v - from.v) <= 16 && !v->assigned && !v->captured &&
            unrollable(n, (to.v - from.v) / 2, 320)) {
          int b = breakTo, c = continueTo, out = breakTo = label();
          for (V i = from.v; i < to.v; i += 2) {
            int next = continueTo = label();
            v->at = imm(i);
            block(n->c[2]);
            bind(next);
          }
          breakTo = b;
          continueTo = c;
          return bind(out);
        }
        Opd a = hold(n->c[0]), b = value(n->c[1]), i = fresh(), end = b;
        int out = label(), ok = label();
        bool fast = a.small;
        if (!(b.k == Opd::IMM && b.small && fits(b.v))) {
          load(RAX, b);
          if (fast) {
            if (!b.small)
              checkSmall(A, cold([=, this] {
                           load(RDI, A);
                           helper(clampEnd);
                           jump(JMP, ok);
                         }));
            bind(ok);
          }
          end = fresh();
          mov(end, A);
          end.small = fast || b.small;
        }
        mov(i, a);
        i.small = fast;
        if (!fast) {
          int slow = coldOrLeave(onlySmall(n), [=, this] {
            helper2(checkRange, i, end);
            jump(JMP, ok);
          });
          checkSmall(i, slow);
          checkSmall(end, slow);
          bind(ok);
          if (onlySmall(n)) i.spec = end.spec = SMALL;
        }
        auto test = [&](bool step, int to) {
          int done = label(), slow = 0;
          if (!fast) {
            slow = cold([=, this] {
              if (step) {
                helper2(arith<'+'>, i, imm(2), n);
                mov(i, A);
              }
              helper2(compare<'<'>, i, end, n);
              testb(A, 1);
              jump(step ? JNE : JE, to);
              jump(JMP, done);
            });
            checkSmall(i, slow);
            checkSmall(end, slow);
          }
          if (step) alui(ADD, i, 2);
          alu(CMP_, inReg(i, RAX), end);
          jump(step ? JL : JGE, to);
          bind(done);
        };
        test(0, out);
        forget(i);
        pendingOut = out;
        return loop(
            n,
            [&] {
              if (v->boxed())
                define(v, i);
              else
                alias(v, i);
            },
            [&](int top) { test(1, top); });
      }
      case EACH: {
        Node* l = n->c[0];
        int uses = 0;
        anyNode(
            n->c[1],
            [&](Node* x) {
              uses += (x->k == NAME && x->var == v) - (x->k == INDEX && x->c[0]->k == NAME && x->c[0]->var == v);
              return false;
            },
            1);
        if (V fixed = fixedList(l, !uses))
          if (trained && !v->assigned && !v->captured && !uses && unrollable(n, l->c.size(), 800)) {
            int b = breakTo, c = continueTo, out = breakTo = label();
            double w = weight;
            weight *= 2;
            for (size_t i = 0; i < l->c.size(); i++) {
              int next = continueTo = label();
              v->at = imm(LI(fixed)->d[i]);
              block(n->c[1]);
              bind(next);
            }
            weight = w;
            breakTo = b;
            continueTo = c;
            return bind(out);
          }
        if (V fixed = fixedList(l, !uses))
          load(RAX, imm(fixed));
        else
          gen(l);
        checkTag(RAX, 3, cold([=, this] { raise(E_TYPE); }));
        bool own = l->k == LIST || (l->k == BUILTIN && (l->op == B_KEYS || l->op == B_SLICE));
        if (!own && mayChangeLists(n->c[1], 0)) {
          load(RDI, A);
          helper(snapshot, 0);
        }
        Opd p = fresh(), end = fresh();
        int out = label();
        load(RCX, mem(RAX, -3));
        load(RDX, mem(RAX, 5));
        mov(p, reg(RCX));
        lea(RAX, mem(RCX, 0, RDX, 2));
        mov(end, A);
        ins(0x85, RDX, reg(RDX));
        jump(JE, out);
        pendingOut = out;
        return loop(
            n, [&] { define(v, mem(inReg(p, RAX), 0)); },
            [&](int top) {
              alui(ADD, p, 8);
              alu(CMP_, inReg(p, RAX), end);
              jump(JB, top);
            });
      }
      case BREAK:
      case CONTINUE: return jump(JMP, !breakTo ? exit.done : n->k == BREAK ? breakTo : continueTo);
      case RETURN:
        if (exit.yes) {
          cond(n->c[0], 1, exit.yes);
          return jump(JMP, exit.no);
        }
        if (exit.raw) {
          Var t;
          t.floatish = 1;
          load(RAX, assigned(n->c[0], &t));
          if (!inXmm && fastCopy) decode(2, RAX);
          inXmm = 0;
        } else
          gen(n->c[0]);
        if (!depth && !measuring) return leave(0);
        return jump(JMP, exit.done);
      case THROW: mov(absolute(&thrown), value(n->c[0])); return jump(JMP, handler);
      case TRY: {
        auto old = facts;
        anyNode(n->c[0], [&](Node* x) {
          if (x->k == SETNAME && x->var->at.k == Opd::VIRT) forget(x->var->at);
          return false;
        });
        auto before = facts;
        facts = old;
        int h = handler, caught = handler = label(), done = label();
        block(n->c[0]);
        handler = h;
        jump(JMP, done);
        bind(caught);
        facts = before;
        define(v, absolute(&thrown));
        block(n->c[1]);
        return bind(done);
      }
      default: die("bad statement");
    }
  }
  static bool functionsChangeLists(Node* call) {
    if (!call->group) return 1;
    for (Func* f : funcs) {
      if (!f->parent || f->body->c.empty() || !sameGroup(f->body->c[0], call) ||
          !f->parent->parent && f->body->c[0]->group)
        continue;
      if (anyNode(f->body, [](Node* x) { return x->k == SETINDEX || (x->k == BUILTIN && x->op == B_POP); })) return 1;
    }
    for (Var* v : allVars) {
      if (v->builtin == B_POP)
        for (Func* f : funcs)
          if (anyNode(f->body, [&](Node* x) { return x->k == NAME && x->var == v && sameGroup(x, call); })) return 1;
      if (v->builtin < 0) break;
    }
    return 0;
  }
  bool mayChangeLists(Node* b, int level) {
    return anyNode(b, [&](Node* x) {
      V f;
      if (x->k == CALL)
        return level > 2 || !knownValue(x->c[0], f) || !is(f, T_FN)
                   ? functionsChangeLists(x)
                   : mayChangeLists(funcOf[AS(Clo, f)]->body, level + 1);
      return x->k == SETINDEX || (x->k == BUILTIN && x->op == B_POP);
    });
  }
  void callLatest(Func* f) {
    keepAcross(nCalls, 0);
    ins(0xFF, 2, absolute(&f->clo->code), 0);
    called();
  }  // follows recompilation
  void leave(bool threw) {
    if (frame)
      alui(ADD, reg(RSP), frame);
    else
      b1(0xF8);
    for (int i = saved.size(); i--;) pop(saved[i]);
    if (threw) b1(0xF9);
    b1(0xC3);
  }
  u8* hotEnd;
  int firstSpare, lastSpare;
  // Whether this function runs by itself, and not only inlined.
  static bool isUsed(Func* f) {
    long runs = f->runs;
    for (Feedback* call : f->inlinedAt) runs -= call->runs;
    return f->calledDirectly || runs > 0;
  }
  void pass() {
    trackFacts = fastCopy;
    coldLabel = 0;
    clearLabels();
    colds.clear();
    liveXmm = 0;
    mustBeFloat = floatOperand = 0;
    nVirts = tick = nCalls = nHelpers = 0;
    returnPoints.clear();
    weight = 1;
    budget = 1500;
    int thrownOut = handler = label();
    exit = {label()};
    for (int r : saved) push(r);
    tally(fn->runs);
    if (frame) alui(SUB, reg(RSP), frame);
    if (Var* s = fn->self) {
      Opd o = reg(R8);
      if (fn->cls->v) o.cls = AS(Class, fn->cls->v);
      if (s->boxed())
        define(s, o);
      else {
        s->at = fresh();
        mov(s->at, o);
        if (!s->assigned) s->at.cls = o.cls;
      }
    }
    if (!fn->caps.empty()) mov(closure = fresh(), A);
    for (size_t i = 0; i < fn->params.size(); i++)
      define(fn->params[i], i < 4 ? reg(argRegs[i]) : absolute(extraArgs + i), 0);
    for (Var* v : fn->params) guard(v, 0);
    functionBody(fn);
    bind(exit.done);
    leave(0);
    bind(thrownOut);
    leave(1);
    trackFacts = 0;
    facts.clear();
    hotEnd = pc;
    for (size_t i = 0; i < colds.size(); i++) {
      auto f = move(colds[i]);
      f();
    }
  }
  void allocate() {
    vector<Virt*> order, users[16], xmmUsers[16];
    int slots = 0;
    for (Virt& v : virts) {
      for (auto& l : loops)
        if (v.start < l.first && v.end > l.first) v.end = max(v.end, l.second);
      order.push_back(&v);
    }
    stable_sort(order.begin(), order.end(), [](Virt* a, Virt* b) { return a->weight > b->weight; });
    auto isFree = [](vector<Virt*>& us, Virt* v) {
      for (Virt* u : us)
        if (u->start <= v->end && v->start <= u->end) return false;
      return true;
    };
    vector<vector<Virt*>> stack;
    for (Virt* v : order) {
      auto c = lower_bound(calls.begin(), calls.end(), v->start);
      double saving = 0, best = v->weight * 0.9 + 1e-9;
      int pick = 0;
      for (; c != calls.end() && *c < v->end; c++) saving += 2 * callWeights[c - calls.begin()] + 1e-12;
      auto kept = [](int r) { return r < R8 || r > R11; };
      if (!v->onStack)
        for (int r : {R8, R9, R10, R11, RBX, RBP, R12, R13, R14})
          if (double cost = !kept(r) ? saving : users[r].empty() ? 2 : 0; cost < best && isFree(users[r], v))
            best = cost, pick = r;
      if (pick) {
        if (!kept(pick))
          volatileVirts.push_back(v), saveSlot[pick] |= saving > 0;
        else if (users[pick].empty())
          saved.push_back(pick);
        users[pick].push_back(v);
        v->home = reg(pick);
      }
      if (v->onStack && saving < best)
        for (int x = 8; x < 16; x++)
          if (isFree(xmmUsers[x], v)) {
            saveSlot[16 + x] |= saving > 0;
            xmmUsers[x].push_back(v);
            xmmVirts.push_back(v);
            v->home = reg(x);
            break;
          }
      if (!v->home.k) {
        int s = 0;
        while (s < slots && !isFree(stack[s], v)) s++;
        if (s == slots) stack.resize(++slots);
        stack[s].push_back(v);
        v->home = mem(RSP, 8 * s);
      }
    }
    for (int& s : saveSlot)
      if (s) s = 8 * ++slots;
    firstSpare = slots;
    if (trained && !loops.empty()) slots += SPARE_SLOTS;
    lastSpare = min(slots, 31);
    firstSpare = min(firstSpare, lastSpare);
    frame = 8 * (slots + ((slots + saved.size() + 1) & 1));
  }
  void compile(Func* f) {
    used = isUsed(f);
    callSites.clear();
    fixedLoads.clear();
    loopAlignments.clear();
    fn = f;
    f->active = 1;
    pc += -(U)pc & 31;
    u8* start = pc;
    virts.clear();
    labelTicks.assign(1, 0);
    auto far = farPcs;
    measuring = 1;
    pass();
    allocate();
    pc = start;
    farPcs = far;
    measuring = 0;
    pass();
    link();
    if (trained && (used || f->runs || f->size < 60)) {
      genericLabels = labels;
      fastCopy = 1;
      auto points = returnPoints;
      u8* generic = start;
      start = pc += -(U)pc & 31;
      far = farPcs;
      pass();
      link();
      if (used && heat > pc - start) {
        Polisher p;
        p.start = start;
        p.hotEnd = hotEnd;
        p.farStart = far;
        p.firstSpare = firstSpare;
        p.lastSpare = lastSpare;
        p.run(returnPoints, points, generic);
      }
      points.push_back(generic);
      returnPoints.push_back(start);
      if (f->group < 4096)
        for (size_t i = 0; i < points.size(); i++)
          if (returnPoints[i]) entries[f->group] = new Entry{returnPoints[i], points[i], entries[f->group]};
    }
    f->active = 0;
    f->clo->code = f->code = start;
  }
};
static Func* mainFunc;
// A digest, for each program, of the feedback that shapes its code. Group 0 is the library.
static vector<U> feedbackDigests() {
  vector<U> all(nRegions + 1);
  for (Func* f : funcs)
    if (f != mainFunc) {
      U& h = all[f->group];
      auto add = [&](U x) { h = (h + x + 1) * hashFactor; };
      for (Var* v : f->locals) add(Compiler::guess(v));
      add(f->group < 4096 && heapFloats[f->group]);
      anyNode(f->body, [&](Node* n) {
        add(n->fb->seen | n->fb->kinds << 8 | n->fb->shape << 16);
        if (n->fb->seen & 3) add(n->fb->taken);
        if (n->k == SETFIELD) add(Compiler::guess(fieldProfile(n)));
        return false;
      });
    }
  return all;
}
static void compileAll(int group = 0) {
  if (group)
    entries[group] = 0;
  else
    memset(entries, 0, sizeof entries);
  if (trained)
    for (Func* f : funcs)
      anyNode(f->body, [](Node* n) {
        if ((n->k == LET || n->k == SETNAME) &&
            (Compiler::floaty(n->c[0]) || (n->c[0]->k == NAME && n->c[0]->var->floatish)))
          n->var->floatish = 1;
        return false;
      });
  for (Func* f : funcs)
    if (!f->clo) f->clo = (Clo*)salloc(16);
  vector<Func*> callersFirst(funcs.rbegin(), funcs.rend());
  stable_partition(callersFirst.begin(), callersFirst.end(), [](Func* f) { return f->parent == mainFunc && f->group; });
  for (Func* f : callersFirst)
    if ((f != mainFunc || !trained) && (!group || f->group == group)) Compiler().compile(f);
  for (auto& c : directCalls) patch(c.first, c.second->code);
  directCalls.clear();
}
// After a region its heap is garbage. The code is compiled again once it has gathered feedback.
static V endRegion() {
  for (Growth* g : growing) measureGrowth(g);
  growing.clear();
  static int ended;
  bool clean = 1;
  for (Var* v : rootVars)
    if (v->cell) {
      V x = *v->cell;
      if ((x & 1) && (x & 7) != 1 && (x & 15) != 15 && (char*)x >= heapBase) clean = 0;
    }
  if (int group = ended % nRegions + 1; group < 4096) heapFloats[group] |= exchange(madeHeapFloat, 0);
  if (clean) resetHeap();
  static vector<U> digests;
  int lap = ++ended % nRegions ? 0 : ended / nRegions;
  if (brokenGroup) compileAll(brokenGroup), brokenGroup = 0;
  if (lap == 1) trained = 1, compileAll(), digests = feedbackDigests();
  if (lap == 3 || lap == 8 || lap == 24 || lap == 64) {
    auto now = feedbackDigests();
    if (now[0] != digests[0])
      compileAll();
    else
      for (int g = 1; g <= nRegions; g++)
        if (now[g] != digests[g]) compileAll(g);
    digests = now;
  }
  return 0;
}
static void (*enterCode)(void*);
static void makeStubs() {
  clearLabels();
  for (int i = 0; i < 256; i++)
    if ((i & 15) != 7) typeOfByte[i] = typeNames[typeOf((int8_t)i)];
  // Moves the float word on the stack to the heap if it is not self-tagged, and keeps every register.
  boxStub = pc;
  int tagged = label();
  push(RAX);
  load(RAX, mem(RSP, 16));
  alui(SUB, A, 1);
  testb(A, 7);
  jump(JE, tagged);
  load(RAX, mem(RSP, 16));
  shift(ROR, RAX, 5);
  alu(SUB, RAX, absolute(&floatBias));
  alui(ADD, reg(R15), 31);
  alui(AND_, reg(R15), -16);
  mov(mem(R15, -16), imm(T_FLT));
  mov(mem(R15, -8), A);
  lea(RAX, mem(R15, -9));
  mov(mem(RSP, 16), A);
  bind(tagged);
  pop(RAX);
  b1(0xC3);
  boundStub = pc;
  load(R8, mem(RAX, 17));
  load(RAX, mem(RAX, 9));
  ins(0xFF, 4, mem(RAX, 1), 0);
  classStub = pc;
  int fill = label(), test = label(), bare = label();
  lea(R9, mem(RAX, -7));
  mov(mem(R15, 0), reg(R9));
  lea(R8, mem(R15, 5));
  load(R10, mem(R9, 24));
  alu(ADD, R10, reg(R15));
  jump(JMP, test);
  bind(fill);
  mov(mem(R15, 0), imm(UNSET));
  bind(test);
  alui(ADD, reg(R15), 8);
  alu(CMP_, R15, reg(R10));
  jump(JB, fill);
  load(RAX, mem(R9, 16));
  ins(0x85, RAX, A);
  jump(JE, bare);
  push(R8);
  ins(0xFF, 2, mem(RAX, 1), 0);
  pop(RAX);
  b1(0xC3);
  bind(bare);
  load(RAX, reg(R8));
  b1(0xC3);
  // Appending a short string to a long one with room to spare needs no C call.
  pc += -(U)pc & 63;
  u8* append = pc;
  int general = label();
  ins(0x8D, RAX, mem(RDI, -7), 0);
  testb(A, 15);
  jump(JNE, general);
  ins(0x8D, RAX, mem(RSI, -15), 0);
  testb(A, 0x8F);
  jump(JNE, general);
  cmpb(mem(RDI, -7), T_STR);
  jump(JNE, general);
  ins(0x8B, RCX, mem(RDI, 21), 0);
  alui(CMP_, reg(RCX), 40);
  jump(JB, general);
  shift(SHR, RAX, 4);
  alui(AND_, A, 7);
  alu(SUB, RCX, A);
  ins(0xC7, 0, mem(RDI, 21), 0);
  b4(0);
  alui(ADD, reg(R15), 15);
  alui(AND_, reg(R15), -16);
  shift(SHL, RCX, 32);
  mov(mem(R15, 24), reg(RCX));
  ins(0x8B, RDX, mem(RDI, -3), 0);
  load(RCX, mem(RDI, 1));
  shift(SHR, RSI, 8);
  mov(mem(RCX, 0, RDX), reg(RSI));
  mov(mem(R15, 8), reg(RCX));
  mov(mem(R15, 16), imm(0));
  alu(ADD, RDX, A);
  shift(SHL, RDX, 32);
  alui(OR_, reg(RDX), T_STR);
  mov(mem(R15, 0), reg(RDX));
  lea(RAX, mem(R15, 7));
  alui(ADD, reg(R15), 32);
  b1(0xC3);
  bind(general);
  u8* plus = thunk((void*)plusStr);
  b1(0xE9);
  b4(plus - pc - 4);
  thunks[(void*)plusStr] = append;
  // Nor does a short slice of a long string.
  pc += -(U)pc & 63;
  u8* shortSlice = pc;
  general = label();
  ins(0x8D, RAX, mem(RDI, -7), 0);
  testb(A, 15);
  jump(JNE, general);
  cmpb(mem(RDI, -7), T_STR);
  jump(JNE, general);
  load(RAX, reg(RSI));
  alu(OR_, RAX, reg(RDX));
  ins(0x85, RAX, absolute(&signAndTag));
  jump(JNE, general);
  ins(0x8B, RAX, mem(RDI, -3), 0);
  alu(ADD, RAX, A);
  alu(CMP_, RDX, A);
  jump(JA, general);
  load(RCX, reg(RDX));
  alu(SUB, RCX, reg(RSI));
  alui(CMP_, reg(RCX), 14);
  jump(JA, general);
  load(RAX, mem(RDI, 1));
  shift(SHR, RSI, 1);
  load(RAX, mem(RAX, 0, RSI));
  shift(SHL, RCX, 2);
  load(RDX, imm(-1));
  shiftBy(SHL, RDX, RDX, RCX);
  ins(0xF7, 2, reg(RDX));
  alu(AND_, RAX, reg(RDX));
  shift(SHL, RAX, 8);
  lea(RAX, mem(RAX, 15, RCX, 1));
  b1(0xC3);
  bind(general);
  u8* slice = thunk((void*)b_slice);
  b1(0xE9);
  b4(slice - pc - 4);
  thunks[(void*)b_slice] = shortSlice;
  // Nor does growing a full list that ends at the top of the heap.
  pc += -(U)pc & 63;
  u8* growInPlace = pc;
  general = label();
  ins(0x8D, RAX, mem(RDI, -3), 0);
  testb(A, 7);
  jump(JNE, general);
  load(RDX, mem(RDI, 5));
  load(RAX, mem(RDI, -3));
  lea(RAX, mem(RAX, 0, RDX, 2));
  alu(CMP_, RAX, reg(R15));
  jump(JNE, general);
  mov(mem(RAX, 0), reg(RSI));
  lea(RCX, mem(RDX, 2));
  mov(mem(RDI, 5), reg(RCX));
  lea(RCX, mem(RDX, 48));
  lea(R15, mem(R15, 0, RCX, 2));
  alu(ADD, RCX, reg(RDX));
  mov(mem(RDI, 13), reg(RCX));
  load(RAX, imm(NIL));
  b1(0xC3);
  bind(general);
  u8* grow = thunk((void*)b_push);
  b1(0xE9);
  b4(grow - pc - 4);
  thunks[(void*)b_push] = growInPlace;
  pc += -(U)pc & 63;
  enterCode = (void (*)(void*))pc;
  int ok = label();
  push(RAX);
  ins(0xFF, 2, reg(RDI), 0);
  jump(JB, ok);
  mov(absolute(&thrown), imm(EXC));
  bind(ok);
  pop(RAX);
  b1(0xC3);
  link();
}
