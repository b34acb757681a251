// Optimises the machine code of a function's fast copy. Both copies are decoded into one graph, which gives exact
// liveness. Then values are numbered (to drop repeated loads, checks and copies), moves are coalesced, and work that
// only cold paths need is sunk into them. Resources are bits: 0-15 general registers, 16-31 xmm, 32 the flags, 33-63
// stack slots.
enum CallKind : u8 { NO_CALL, CALLS_PEBBLE, CALLS_HELPER, CALLS_THUNK, CALLS_NOTHING };
enum { CHANGES_CONTAINERS = 1, CHANGES_FIELDS = 2, CHANGES_GLOBALS = 4, CHANGES_ALL = 7, SPARE_SLOTS = 10 };
static unordered_set<const void*> fixedCells,
    fixedLoads;  // variables that are set once, and instructions that read what never changes
struct CallSite {
  U uses;
  CallKind kind;
  Func* callee;
  u8 changes;
};
static unordered_map<u8*, CallSite> callSites;
static unordered_map<u8*, int> loopAlignments;  // by the end of the call, and the top of the loop
static vector<pair<u8*, Func*>> directCalls;
static const V floatBias = FBIAS;
static u8* boxStub;
static constexpr U bit(int r) { return r < 0 ? 0 : 1ul << r; }
static U argumentMask(size_t n) {
  U m = 0;
  for (int r : {RDI, RSI, RDX, RCX})
    if (n) m |= bit(r), n--;
  return m;
}
static void padTo(int mask) {
  static const char* nops[] = {"",
                               "\x90",
                               "\x66\x90",
                               "\x0f\x1f\0",
                               "\x0f\x1f\x40\0",
                               "\x0f\x1f\x44\0\0",
                               "\x66\x0f\x1f\x44\0\0",
                               "\x0f\x1f\x80\0\0\0\0",
                               "\x0f\x1f\x84\0\0\0\0\0"};
  for (int n = -(U)pc & mask; n;) {
    int k = min(n, 8);
    memcpy(pc, nops[k], k);
    pc += k;
    n -= k;
  }
}
struct Polisher {
  enum { XMM = 16, FLAGS = 32, SLOTS = 33, READ = 1, WRITE = 2 };
  enum Op {
    NOP = 0x90,
    MOVE = 0x8B,
    STORE = 0x89,
    LEA = 0x8D,
    SET = 0xC7,
    BRANCH = 0x70,
    CALL_ = 0xE8,
    RET = 0xC3,
    THROW_ = 0xF9,
    CLC = 0xF8,
    CQO = 0x99,
    PUSH = 0x50,
    POP = 0x58,
    BSWAP = 0x0FC8,
    ZERO = 0x1000,
    SHIFTX,
    RORX,
    BOX,
    TO_XMM = 0x0F6E,
    FROM_XMM = 0x0F7E
  };
  // Memory is split by displacement, which shows the tag of the pointer and so the kind of slot.
  enum Area : u8 {
    ITEMS,
    LIST_DATA,
    LIST_SIZE,
    LIST_ROOM,
    GLOBALS,
    FIELDS = GLOBALS + 8,
    AREAS = FIELDS + 8,
    FIXED = AREAS,
    FRESH,
    STACK,
    ANY_FIELD
  };
  struct Ins {
    int next = -1, to = -1;
    uint16_t op = NOP, preds = 0;
    int8_t r = -1, m = -1, v = -1, base = -1, index = -1;
    u8 rMode = 0, mMode = 0, scale = 0, w = 0, prefix = 0, sub = 0, immSize = 0, align = 0, area = ITEMS, changes = 0;
    CallKind call = NO_CALL;
    bool memory = 0, fast = 0, hot = 0, keep = 0, pinned = 0, added = 0;
    int disp = 0;
    V imm = 0;
    U reads = 0, writes = 0, use = 0, def = 0, live = 0;
    u8* at = 0;
    long rank = 0;  // reads and writes are implicit operands
    int slot() const { return memory && area == STACK && op != LEA && disp / 8 < 64 - SLOTS ? SLOTS + disp / 8 : -1; }
    bool stores() const { return memory && mMode & WRITE && slot() < 0; }
    bool loads() const { return memory && mMode & READ && slot() < 0; }
    bool pure() const { return !keep && !stores() && !(def & (bit(RSP) | bit(R15))); }
    void update() {
      U rm = bit(memory ? slot() : m);
      use = reads | bit(v) | bit(base) | bit(index) | (rMode & READ ? bit(r) : 0) | (mMode & READ ? rm : 0);
      def = writes | (rMode & WRITE ? bit(r) : 0) | (mMode & WRITE ? rm : 0);
    }
    void drop() {
      Ins n;
      n.next = next;
      n.preds = preds;
      n.fast = fast;
      n.hot = hot;
      n.live = live;
      n.align = align;
      n.at = at;
      n.rank = rank;
      n.added = added;
      *this = n;
    }
    void copy(int d, int s) {
      drop();
      op = MOVE;
      w = 1;
      r = d;
      m = s;
      rMode = WRITE;
      mMode = READ;
      update();
    }
    bool isCopy() const { return op == MOVE && !memory && w; }
    void useRegister(int s) {
      memory = 0;
      base = index = -1;
      disp = scale = 0;
      m = s;
    }
  };
  static inline vector<Ins> code;
  vector<int> order;
  int entry;
  bool failed = 0;
  u8 *start, *hotEnd, *end;
  array<u8*, 4> farStart;
  static inline vector<pair<U, U>> table;  // a hash table from nonzero words to words
  static U& lookup(vector<pair<U, U>>& t, U key) {
    for (size_t i = key * hashFactor >> 40;; i++) {
      auto& e = t[i & (t.size() - 1)];
      if (!e.first) e.first = key;
      if (e.first == key) return e.second;
    }
  }
  bool isFast(u8* p) {
    for (int i = 0; i < 4; i++)
      if (p >= farStart[i] && p < farPcs[i]) return 1;
    return p >= start && p < end;
  }
  // ---- decoding
  static u8* operand(u8* p, Ins& n, int rex) {
    int x = *p++, mod = x >> 6, b = x & 7;
    n.sub = x >> 3 & 7;
    n.r = n.sub | (rex & 4) << 1;
    if (mod == 3) {
      n.m = b | (rex & 1) << 3;
      return p;
    }
    n.memory = 1;
    if (b == 4) {
      int s = *p++;
      b = s & 7;
      n.scale = s >> 6;
      n.index = (s >> 3 & 7) | (rex & 2) << 2;
      if (n.index == RSP) n.index = -1;
    }
    if (!mod && b == 5)
      mod = 2;
    else
      n.base = b | (rex & 1) << 3;
    if (mod == 1)
      n.disp = (int8_t)*p++;
    else if (mod == 2)
      n.disp = *(int*)p, p += 4;
    return p;
  }
  static Area areaOf(Ins& n) {
    int d = n.disp;
    if (n.base == RSP) return STACK;
    if (n.base == R15 || d == (V)&thrown) return FRESH;
    if (n.base < 0 ? fixedCells.count((void*)(V)d)
                   : (d == 1 || d == -3 || d >= 32 || n.op == 0x0FB6) && fixedLoads.count(n.at))
      return FIXED;
    if (n.base < 0) return n.index < 0 ? Area(GLOBALS + (d >> 3 & 7)) : ITEMS;
    if ((d & 7) == 3) return n.index >= 0 ? ANY_FIELD : d == -5 ? FIXED : Area(FIELDS + (d >> 3 & 7));
    return d == -7 && (n.op == 0x80 || n.op == 0x0FB6) ? FIXED
           : d == -3                                   ? LIST_DATA
           : d == 5                                    ? LIST_SIZE
           : d == 13                                   ? LIST_ROOM
                                                       : ITEMS;
  }
  u8* decode(u8* p, Ins& n, u8*& target) {
    int rex = 0, op;
    const U F = bit(FLAGS);
    if (*p == 0x66 || *p == 0xF2) n.prefix = *p++;
    if (*p >> 4 == 4) rex = *p++;
    n.w = rex >> 3 & 1;
    if ((op = *p++) == 15) op = 0x0F00 | *p++;
    n.op = op;
    auto modes = [&](int r, int m, int size = 0) {
      p = operand(p, n, rex);
      n.rMode = r;
      n.mMode = m;
      if (!r)
        n.r = -1;
      else
        n.sub = 0;
      n.immSize = size;
      n.imm = size == 1 ? (int8_t)*p : size ? *(int*)p : 0;
      p += size;
    };
    auto xmm = [&] {
      n.r += XMM;
      if (!n.memory) n.m += XMM;
    };
    if (op < 0x40 && (op & 7) == 3)
      modes(op == 0x3B ? READ : 3, READ), n.writes = F, n.reads = op == 0x1B ? F : 0;
    else if (op >> 4 == 7 || op >> 4 == 0xF8) {
      n.op = BRANCH;
      n.sub = op & 15;
      n.reads = F;
      n.keep = 1;
      if (op < 256)
        target = p + 1 + (int8_t)*p, p++;
      else
        target = p + 4 + *(int*)p, p += 4;
    } else if (op >> 4 == 5) {
      n.op = op & ~7;
      n.sub = (op & 7) | (rex & 1) << 3;
      (n.op == PUSH ? n.reads : n.writes) = bit(n.sub);
      n.keep = 1;
    } else if (op >> 3 == 0xB8 >> 3) {
      n.op = SET;
      n.m = (op & 7) | (rex & 1) << 3;
      n.mMode = WRITE;
      n.imm = n.w ? *(V*)p : *(u32*)p;
      p += n.w ? 8 : 4;
      n.w = 1;
      n.immSize = 4;
    } else if (op >> 4 == 0xF4)
      modes(3, READ), n.reads = F;
    else if (op >> 3 == BSWAP >> 3)
      n.op = BSWAP, n.r = (op & 7) | (rex & 1) << 3, n.rMode = 3;
    else
      switch (op) {
        case 0x09:
        case 0x21:
          modes(READ, 3);
          n.writes = F;
          break;
        case 0x63:
        case MOVE:
        case 0x0FB6: modes(WRITE, READ); break;
        case 0x69:
          modes(WRITE, READ, 4);
          n.writes = F;
          break;
        case 0x80:
        case 0x81:
        case 0x83:
          modes(0, 3, op == 0x81 ? 4 : 1);
          if (n.sub == CMP_) n.mMode = READ;
          if (n.sub == SBB) n.reads = F;
          n.writes = F;
          if (op == 0x83) n.op = 0x81;
          break;
        case 0x85:
        case 0x0FA3:
          modes(READ, READ);
          n.writes = F;
          break;
        case STORE:
          modes(READ, WRITE);
          failed |= !n.memory;
          break;
        case LEA: modes(WRITE, 0); break;
        case 0xC1:
          modes(0, 3, 1);
          n.writes = F;
          break;
        case SET: modes(0, WRITE, 4); break;
        case 0xF6:
          modes(0, READ, 1);
          n.writes = F;
          break;
        case 0xF7: {
          int sub = *p >> 3 & 7;
          modes(0, sub == 2 || sub == 3 ? 3 : READ, sub ? 0 : 4);
          n.writes = sub == 2 ? 0 : F;
          if (sub > 3) n.writes |= bit(RAX) | bit(RDX), n.reads = bit(RAX) | (sub > 5 ? bit(RDX) : 0);
          break;
        }
        case CQO:
          n.reads = bit(RAX);
          n.writes = bit(RDX);
          break;
        case CLC:
          n.writes = F;
          n.keep = 1;
          break;
        case THROW_: failed |= *p++ != RET;
        case RET:
          n.keep = 1;
          n.reads = bit(RBX) | bit(RBP) | 15 << R12 | (op == RET ? F | bit(RAX) : 0);
          break;
        case CALL_:
        case 0xFF: {
          if (op == CALL_)
            n.imm = (V)(p + 4 + *(int*)p), p += 4;
          else
            failed |= *(uint16_t*)p != 0x0150, p += 2;
          auto s = callSites.find(p);
          if (s == callSites.end()) {
            failed = 1;
            break;
          }
          n.keep = 1;
          n.call = s->second.kind;
          n.changes = s->second.changes;
          n.reads = s->second.uses;
          if (s->second.callee) n.imm = (V)s->second.callee, n.sub = 1;
          n.writes = n.call == CALLS_NOTHING
                         ? F
                         : F | 0xFFFF0000 | argumentMask(4) | bit(RAX) | (n.call == CALLS_THUNK ? 0 : 15 << R8);
          break;
        }
        case 0x0F0D:
        case 0x0F18:
          modes(0, 0);
          n.keep = 1;
          break;
        case 0x0FAF:
          modes(3, READ);
          n.writes = F;
          break;
        case 0x0F10:
        case 0x0F28:
          modes(WRITE, READ);
          xmm();
          n.op = MOVE;
          n.w = 1;
          n.prefix = 0;
          break;
        case 0x0F11:
          modes(READ, WRITE);
          xmm();
          n.op = STORE;
          n.w = 1;
          n.prefix = 0;
          failed |= !n.memory;
          break;
        case 0x0F2A:
          modes(3, READ);
          n.r += XMM;
          break;
        case 0x0F2C:
          modes(WRITE, READ);
          n.m += XMM;
          break;
        case 0x0F2E:
          modes(READ, READ);
          xmm();
          n.writes = F;
          break;
        case 0x0F51:
        case 0x0F57:
        case 0x0F58:
        case 0x0F59:
        case 0x0F5C:
        case 0x0F5E:
          modes(WRITE, READ);
          xmm();
          if (op == 0x0F57 && n.r == n.m)
            n.op = ZERO, n.m = -1, n.mMode = 0;
          else
            n.v = n.r;
          break;
        case TO_XMM:
          modes(WRITE, READ);
          n.r += XMM;
          break;
        case FROM_XMM:
          modes(READ, WRITE);
          n.r += XMM;
          break;
        case 0xC4: {
          rex = ~p[0] >> 5 & 7;
          int second = p[1];
          n.op = p[2] == 0xF0 ? RORX : SHIFTX;
          p += 3;
          modes(WRITE, READ, n.op == RORX);
          n.w = 1;
          n.prefix = second & 3;
          if (n.op == SHIFTX) n.v = ~second >> 3 & 15;
          break;
        }
        default: failed = 1;
      }
    if (n.memory) n.area = n.base == RSP ? STACK : isFast(n.at) ? areaOf(n) : ITEMS;
    n.update();
    return p;
  }
  vector<int> undecoded;
  int nodeAt(u8* p) {
    for (int hops = 0;; hops++) {
      if (p < codeArea || p >= codeArea + sizeof codeArea || hops > 99 || code.size() * 2 > table.size())
        return failed = 1, 0;
      if (*p == 0xE9)
        p += 5 + *(int*)(p + 1);
      else if (*p == 0xEB)
        p += 2 + (int8_t)p[1];
      else if (*p == 0x90)
        p++;
      else if (p[*p == 0x66] == 0x90)
        p += 2;
      else if (u8* q = p + (*p == 0x66); *q == 15 && q[1] == 0x1F) {
        Ins n;
        p = operand(q + 2, n, 0);
      } else
        break;
    }
    U& id = lookup(table, (U)p);
    if (!id) {
      code.emplace_back().at = p;
      id = code.size();
      undecoded.push_back(id - 1);
    }
    return id - 1;
  }
  void decodeAll() {
    while (!undecoded.empty() && !failed) {
      int i = undecoded.back();
      undecoded.pop_back();
      Ins n;
      n.at = code[i].at;
      u8 *target = 0, *p = decode(n.at, n, target);
      n.fast = isFast(n.at);
      n.rank = (n.at - codeArea) << 20;
      n.hot = n.at >= start && n.at < hotEnd;
      if (n.op == BRANCH) n.to = nodeAt(target);
      if (n.op != RET && n.op != THROW_) n.next = nodeAt(p);
      code[i] = n;
    }
  }
  // ---- the graph
  vector<u8> visited;
  int skip(int i) {
    while (i >= 0 && code[i].op == NOP && code[i].next != i) {
      Ins& n = code[code[i].next];
      if (n.hot) n.align |= code[i].align;
      i = code[i].next;
    }
    return i;
  }
  void visit(int root, bool fast) {
    static vector<int> stack;
    if (stack.size() < 3 * code.size() + 2) stack.resize(6 * code.size() + 2);
    int* top = stack.data();
    *top++ = root;
    while (top > stack.data()) {
      int i = *--top;
      if (i < 0) {
        order.push_back(~i);
        continue;
      }
      Ins& n = code[i];
      if (n.fast != fast) continue;
      if (visited[i]) {
        n.preds++;
        continue;
      }
      visited[i] = n.preds = 1;
      *top++ = ~i;
      if (n.next >= 0) *top++ = n.next = skip(n.next);
      if (n.to >= 0) *top++ = n.to = skip(n.to);
    }
  }
  U liveAfter(const Ins& n) { return (n.next < 0 ? 0 : code[n.next].live) | (n.to < 0 ? 0 : code[n.to].live); }
  void refresh(Ins& n) { n.live = n.use | (liveAfter(n) & ~n.def); }
  void findLiveness() {
    for (int i : order) code[i].live = 0;
    for (bool changed = 1; changed;) {
      changed = 0;
      for (int i : order) {
        Ins& n = code[i];
        U after = liveAfter(n), live = n.fast && n.pure() && !(n.def & after) ? after : n.use | (after & ~n.def);
        changed |= live != n.live;
        n.live = live;
      }
    }
  }
  void findOrder() {
    visited.assign(code.size(), 0);
    order.clear();
    visit(entry = skip(entry), 1);
  }
  // Leaves the fast instructions in postorder, and blanks the dead ones.
  void survey() {
    findOrder();
    findLiveness();
    for (int i : order)
      if (Ins& n = code[i]; (n.pure() && !(n.def & liveAfter(n))) || (n.isCopy() && n.r == n.m)) n.drop();
  }
  // Puts n on the edge from instruction `from` to `target`.
  void onEdge(int from, int target, Ins n) {
    n.next = target;
    n.to = -1;
    n.preds = 1;
    n.fast = n.added = 1;
    n.hot = code[from].hot && code[target].hot;
    n.align = 0;
    refresh(n);
    (code[from].to == target ? code[from].to : code[from].next) = code.size();
    code.push_back(n);
  }
  // ---- value numbering: a value is a hash of how it was made, and a 32-bit constant is itself
  enum { MEMORY = 64, PUSHED = MEMORY + AREAS, CELLS = PUSHED + 12, FACTS = 1024 };
  struct State {
    U value[CELLS];
    uint16_t age[32];
    bitset<FACTS> facts;
  };
  struct Header {
    State state;
    bitset<CELLS> varies;
    bool noFacts = 0;
  };
  static U mix(U a, U b) {
    U2 m = (U2)(a ^ 0x2545F4914F6CDD1D) * hashFactor;
    m = (U2)((U)m ^ m >> 64 ^ b) * 0xD6E8FEB86659FD93;
    return ((U)m ^ m >> 64) + a | 1ul << 40;
  }
  static U mix(U a, U b, U c) { return mix(mix(a, b), c); }
  static inline vector<pair<U, U>> known;
  static inline vector<State> states;
  size_t nFacts, nKnown;
  vector<U> results;
  int firstSpare, lastSpare;
  bool hoisting = 0;
  U& remembered(U key) {
    static U full;
    if (nKnown * 2 > known.size()) return full = 0;
    U& x = lookup(known, key);
    nKnown += !x;
    return x;
  }
  void learn(State& s, U fact) {
    U& id = remembered(fact);
    if (!id && nFacts + 1 < FACTS) id = ++nFacts;
    if (id) s.facts[id] = 1;
  }
  U recall(U key) {
    for (size_t i = key * hashFactor >> 40;; i++) {
      auto& e = known[i & (known.size() - 1)];
      if (!e.first || e.first == key) return e.second;
    }
  }
  bool holds(State& s, U fact) { return s.facts[recall(fact)]; }
  static U operation(const Ins& n) { return mix(n.op | n.w << 16 | n.sub << 17 | n.prefix << 24, n.imm); }
  static U smallFact(U v) {
    Ins test;
    test.op = 0xF6;
    test.imm = 1;
    return mix(mix(mix(operation(test), 0, v), FLAGS), JE);
  }
  bool isSmall(State& s, U v) { return fits(v) ? !(v & 1) : holds(s, smallFact(v)); }
  static int holder(State& s, U v, int bank) {
    int best = -1;
    for (int r = bank; r < bank + 16; r++)
      if (s.value[r] == v && r != RSP && r != R15 && (best < 0 || s.age[r] < s.age[best])) best = r;
    return best;
  }
  static U addressOf(State& s, const Ins& n) {
    return mix(n.base < 0 ? 0 : s.value[n.base], n.index < 0 ? 0 : s.value[n.index], n.disp * 4l + n.scale);
  }
  static U cell(State& s, const Ins& n) { return mix(addressOf(s, n), n.area < AREAS ? s.value[MEMORY + n.area] : 0); }
  static bool wholeWord(const Ins& n) {
    return n.w ? n.op != 0x0FB6 && n.op != 0x63 : n.op >= 0x0F58 && n.op <= 0x0F5E;
  }
  // Steps over instruction i. If `rewrite`, it is also replaced by something cheaper.
  void step(State& s, int i, int time, bool rewrite) {
    Ins& n = code[i];
    U *value = s.value, own = mix(i, 7777);
    int slot = n.slot();
    if (n.call || n.op == POP || n.op == CLC) {
      for (U m = n.writes; m; m &= m - 1) {
        int r = __builtin_ctzl(m);
        value[r] = own + r;
        if (r < 32) s.age[r] = time;
      }
      if (n.op == POP && n.sub >= R8 && n.sub < R12) value[n.sub] = value[PUSHED + n.sub];
      if (n.call) {
        value[R15] = own + R15;
        for (int a = 0; a < AREAS; a++)
          if (n.changes & (a < GLOBALS ? CHANGES_CONTAINERS : a < FIELDS ? CHANGES_GLOBALS : CHANGES_FIELDS))
            value[MEMORY + a] = own + MEMORY + a;
      }
      return;
    }
    if (n.op == PUSH) {
      if (n.sub < R12) value[PUSHED + n.sub] = value[n.sub];
      return;
    }
    if (n.op == BRANCH || n.op == RET || n.op == THROW_ || n.def & bit(RSP)) {
      if (n.def & bit(FLAGS)) value[FLAGS] = own;
      return;
    }
    U a = n.v >= 0 ? value[n.v] : n.rMode & READ ? value[n.r] : 0, b = 0, place = n.memory && slot < 0 ? cell(s, n) : 0;
    if (n.mMode & READ) {
      if (!n.memory)
        b = value[n.m];
      else if (slot >= 0)
        b = value[slot];
      else if (n.area > FIXED)
        b = own;
      else if (!wholeWord(n) || !(b = recall(place)))
        b = place;
    }
    U result;
    bool small = 0;
    if ((n.op == MOVE && n.w) || n.op == TO_XMM)
      result = b;
    else if ((n.op == STORE && n.w) || n.op == FROM_XMM)
      result = a;
    else if (n.op == SET && n.w)
      result = fits(n.imm) ? n.imm : mix(n.imm, 1);
    else {
      result = mix(operation(n), a, n.op == LEA ? addressOf(s, n) : b);
      for (U m = n.reads; m; m &= m - 1) result = mix(result, value[__builtin_ctzl(m)]);
      if (n.w)
        small = n.op >> 4 == 0xF4 || n.op == 0x03 || n.op == 0x2B ? isSmall(s, a) && isSmall(s, b)
                : n.op == 0x81 && (n.sub == ADD || n.sub == SUB)  ? !(n.imm & 1) && isSmall(s, b)
                : n.op == 0x69                                    ? isSmall(s, b)
                                                                  : n.op == 0x0FAF && isSmall(s, b);
    }
    int dest = n.rMode & WRITE ? n.r : n.mMode & WRITE ? (n.memory ? slot : n.m) : -1;
    U writes = n.writes;
    bool stores = n.stores(), whole = n.w && (n.op == STORE || n.op == SET);
    int area = n.area;
    results[i] = result;
    U address = stores ? addressOf(s, n) : 0;
    if (rewrite) simplify(s, n, dest, b, result);
    if (dest >= 0 && value[dest] != result) {
      value[dest] = result;
      if (dest < 32) s.age[dest] = time;
    }
    if (small) learn(s, smallFact(result));
    for (U m = writes; m; m &= m - 1) {
      int r = __builtin_ctzl(m);
      value[r] = mix(result, r);
      if (r < 32) s.age[r] = time;
    }
    if (stores && area == ANY_FIELD)
      for (int f = FIELDS; f < AREAS; f++) value[MEMORY + f] = own + f;
    if (stores && area < AREAS) {
      value[MEMORY + area] = own;
      if (whole) remembered(mix(address, own)) = result;
    }
  }
  static Ins spareAccess(Ins n, int op, int r, int k) {
    n.copy(r, -1);
    n.op = op;
    n.memory = 1;
    n.base = RSP;
    n.disp = 8 * k;
    n.area = STACK;
    if (op == STORE) swap(n.rMode, n.mMode);
    n.update();
    return n;
  }
  void simplify(State& s, Ins& n, int dest, U operand, U result) {
    U* value = s.value;
    if (dest >= 0 && n.pure() && !(n.writes & liveAfter(n))) {
      if (value[dest] == result) return n.drop();
      if (int h = dest < 32 && n.op != SET && n.op != ZERO ? holder(s, result, dest & XMM) : -1; h >= 0)
        return n.copy(dest, h);
      if (hoisting && n.hot && dest < 32 && !fits(result))
        for (int k = firstSpare; k < lastSpare; k++)
          if (value[SLOTS + k] == result) return n = spareAccess(n, MOVE, dest, k), void();
    }
    auto oldest = [&](int8_t& r) {
      if (r >= 0 && r != RSP && r != R15) r = holder(s, value[r], r & XMM);
    };
    oldest(n.v);
    oldest(n.base);
    oldest(n.index);
    if (n.rMode == READ) oldest(n.r);
    if (n.mMode == READ) {
      if (!n.memory)
        oldest(n.m);
      else if (int h = wholeWord(n) || (n.op == 0xF6 && n.area == STACK)
                           ? holder(s, operand, n.v >= XMM || (n.op == MOVE && n.r >= XMM) ? XMM : 0)
                           : -1;
               h >= 0)
        n.useRegister(h);
    }
    if (n.memory && n.base >= 0 && n.index < 0 && n.op != LEA && fits(value[n.base]) && fits(value[n.base] + n.disp))
      n.disp += value[n.base], n.base = -1;
    if (n.op == STORE && n.w && n.r < XMM && fits(value[n.r]))
      n.op = SET, n.imm = value[n.r], n.immSize = 4, n.r = -1, n.rMode = 0;
    if (n.op < 0x40 && (n.op & 7) == 3 && n.w && !n.memory && fits(operand))
      n.sub = n.op >> 3, n.op = 0x81, n.imm = operand, n.m = n.r, n.mMode = n.rMode, n.r = -1, n.rMode = 0;
    n.update();
  }
  void numberValues() {
    results.assign(code.size(), 0);
    vector<int> position(code.size()), waiting, spare;
    map<int, Header> headers;
    int count = order.size();
    for (int k = 0; k < count; k++) position[order[k]] = count - k;
    for (int i : order)
      for (int t : {code[i].next, code[i].to})
        if (t >= 0 && code[t].fast && position[t] <= position[i]) headers[t];
    for (bool stable = 0, rewrite = 0; !rewrite;) {
      rewrite = stable;
      stable = 1;
      known.assign(bit_ceil(count + 64u), {});
      nFacts = nKnown = 0;
      waiting.assign(code.size(), -1);
      states.clear();
      spare.clear();
      State s{};
      for (int c = 0; c < CELLS; c++) s.value[c] = mix(c, 555);
      int flowing = entry;
      auto send = [&](int from, int t) {
        if (t < 0 || !code[t].fast) return;
        if (position[t] <= position[from]) {
          Header& h = headers[t];
          for (int c = 0; c < CELLS; c++)
            if (!h.varies[c] && h.state.value[c] != s.value[c]) h.varies[c] = 1, stable = 0;
          if (!h.noFacts && (h.state.facts & ~s.facts).any()) h.noFacts = 1, stable = 0;
          return;
        }
        if (waiting[t] < 0) {
          if (spare.empty())
            waiting[t] = states.size(), states.push_back(s);
          else
            states[waiting[t] = spare.back()] = s, spare.pop_back();
          return;
        }
        State& o = states[waiting[t]];
        o.facts &= s.facts;
        U edge = mix(t, from);
        for (int c = 0; c < CELLS; c++)
          if (o.value[c] != s.value[c]) o.value[c] = mix(edge, o.value[c], s.value[c]);
      };
      for (int k = count; k--;) {
        int i = order[k];
        Ins& n = code[i];
        if (flowing != i) {
          if (waiting[i] >= 0)
            s = states[waiting[i]], spare.push_back(waiting[i]);
          else {
            if (auto h = headers.find(i); h != headers.end()) h->second.varies.set(), h->second.noFacts = 1;
            if (n.preds < 2 || !headers.count(i)) continue;
            s.facts.reset();
          }
        }
        if (auto h = n.preds > 1 ? headers.find(i) : headers.end(); h != headers.end()) {
          Header& x = h->second;
          for (int c = 0; c < CELLS; c++)
            if (x.varies[c]) s.value[c] = mix(i, c, 3);
          if (x.noFacts) s.facts.reset();
          x.state = s;
        }
        step(s, i, count - k, rewrite);
        flowing = -1;
        if (n.op == BRANCH) {
          U taken = mix(s.value[FLAGS], n.sub), untaken = mix(s.value[FLAGS], n.sub ^ 1);
          if (holds(s, untaken)) {
            if (rewrite) n.drop();
          } else if (holds(s, taken)) {
            int to = n.to;
            send(i, to);
            if (rewrite) n.drop(), n.next = to;
            continue;
          } else {
            if (code[n.to].fast) {
              auto before = s.facts;
              if (code[n.to].hot) learn(s, taken);
              send(i, n.to);
              s.facts = before;
            }
            if (n.hot && n.sub != JB) learn(s, untaken);
          }
        }
        if (k && n.next == order[k - 1] && code[n.next].preds == 1)
          flowing = n.next;
        else
          send(i, n.next);
      }
    }
  }
  // ---- loops: the first pass of an inner loop is copied out, so that it makes the checks and computes the values that
  // never change
  vector<vector<pair<int, int>>> peeled;  // instructions and their copies
  void peelLoops() {
    vector<int> position(code.size()), twin, tops, firstEdge(code.size(), -1);
    vector<pair<int, int>> edges;
    const int least = 63, most = 260;
    for (size_t k = 0; k < order.size(); k++) {
      int i = order[k];
      position[i] = k;
      if (code[i].align >= least && code[i].preds > 1) tops.push_back(i);
    }
    if (tops.empty()) return;
    for (int i : order)
      for (int t : {code[i].next, code[i].to})
        if (t >= 0) edges.push_back({i, firstEdge[t]}), firstEdge[t] = edges.size() - 1;
    for (int top : tops) {
      vector<int> body{top};
      twin.assign(code.size(), -1);
      twin[top] = code.size();
      int hot = 0;
      bool good = top != entry;
      for (size_t k = 0; k < body.size() && good; k++) {
        Ins& n = code[body[k]];
        hot += n.hot;
        good = hot < most && k < 900 && body[k] != entry && !n.pinned && !(k && n.align);
        for (int e = firstEdge[body[k]]; e >= 0; e = edges[e].second)
          if (int p = edges[e].first; twin[p] < 0 && (k || position[p] <= position[top]))
            twin[p] = code.size() + body.size(), body.push_back(p);
      }
      if (!good || body.size() < 3) continue;
      for (size_t i = 0; i < twin.size(); i++)
        if (twin[i] < 0)
          for (int* t : {&code[i].next, &code[i].to})
            if (*t == top) *t = twin[top];
      peeled.emplace_back();
      for (int i : body) {
        Ins n = code[i];
        for (int* t : {&n.next, &n.to})
          if (*t >= 0 && *t != top && twin[*t] >= 0) *t = twin[*t];
        n.align = 0;
        n.rank = n.hot ? code[top].rank - (1 << 19) + (n.rank - code[top].rank >> 20) : n.rank + (1 << 18);
        if (!n.hot)
          n.rank += 1l << 50;
        else
          peeled.back().push_back({i, twin[i]});
        code.push_back(n);
      }
    }
  }
  // The first pass saves invariant values in spare stack slots, where a second numbering finds them.
  void saveInvariants() {
    for (auto& pairs : peeled) {
      int k = firstSpare;
      vector<u8> invariant(code.size());
      set<U> saved;
      for (auto [i, first] : pairs)
        invariant[i] = visited[i] && visited[first] && results[i] == results[first] && code[i].op != NOP &&
                       code[first].op != NOP && code[i].pure() && code[i].def == code[first].def;
      for (auto [i, first] : pairs) {
        Ins n = code[i];
        U dest = n.def & ~bit(FLAGS);
        if (!invariant[i] || !has_single_bit(dest) || dest >> 32 || n.op == SET || n.op == ZERO || n.isCopy() ||
            (n.op == MOVE && (n.base == RSP || n.base < 0 && n.index < 0)) || k == lastSpare)
          continue;
        if (int x = skip(n.next);
            invariant[x] && code[x].def & ~bit(FLAGS) && !(liveAfter(code[x]) & ~code[x].def & dest))
          continue;
        if (!saved.insert(results[i]).second) continue;
        onEdge(first, code[first].next, spareAccess(code[first], STORE, countr_zero(dest), k++));
        invariant.push_back(0);
        hoisting = 1;
      }
    }
  }
  // ---- local improvements
  // Moves an instruction into the cold exits that need its result, if the hot path does not.
  void sink(int i) {
    Ins n = code[i];
    U dest = n.def & ~bit(FLAGS);
    if (!n.hot || !n.pure() || !has_single_bit(dest) || (n.def & bit(FLAGS) & liveAfter(n))) return;
    int path[48], length = 0, exits = 0;
    bool stale = 0;
    for (int x = n.next; code[x].live & dest; x = code[x].next) {
      Ins& c = code[x];
      if (!c.hot || c.preds > 1 || c.use & dest || length == 48 || c.next < 0) return;
      if (c.to >= 0 && code[c.to].live & dest &&
          (stale || code[c.to].hot || n.def & bit(FLAGS) & code[c.to].live || ++exits > 8))
        return;
      stale |= c.def & n.use || c.call || (c.stores() && n.loads());
      path[length++] = x;
      if (c.def & dest) break;
    }
    while (length--) {
      int x = path[length], to = code[x].to;
      if (to >= 0 && code[to].live & dest) onEdge(x, to, n);
      refresh(code[x]);
    }
    code[i].drop();
    refresh(code[i]);
  }
  // The same for the six instructions that tag a float and check its range, when only the generic copy needs the word.
  void sinkBoxing(int i) {
    if (!code[i].hot || code[i].op != FROM_XMM) return;
    int d = code[i].m, path[90], length = 0, x = i;
    U holders = bit(code[i].r), held[90];
    for (int op : initializer_list<int>{FROM_XMM, 0x03, 0xC1, LEA, 0xF6, BRANCH}) {
      for (; code[x].op == NOP && code[x].preds == 1 && length < 20; x = code[x].next) path[length++] = x;
      Ins& c = code[x];
      if (c.op != op || (x != i && c.preds > 1) || (op == 0x03 && (c.r != d || c.disp != (V)&floatBias)) ||
          (op == 0xC1 && c.m != d) || (op == LEA && (c.base != d || c.r == d)))
        return;
      path[length++] = x;
      x = c.next;
    }
    int own = length;
    for (int k = 0; k < own; k++)
      if (code[path[k]].def & ~bit(d) & code[x].live) return;
    if (code[x].preds > 1 || code[path[own - 1]].hot <= code[code[path[own - 1]].to].hot) return;
    auto leaves = [&](int t) {
      while (code[t].added && code[t].to < 0) t = code[t].next;
      return !code[t].fast;
    };
    for (; code[x].live & bit(d); x = code[x].next) {
      Ins& c = code[x];
      if (!c.hot || c.preds > 1 || c.use & bit(d) || length == 90 || c.next < 0) return;
      if (c.to >= 0 && code[c.to].live & bit(d) && (!holders || !leaves(c.to) || code[c.to].live & bit(FLAGS))) return;
      held[length] = holders;
      path[length++] = x;
      holders = c.op == MOVE && c.w && c.use == bit(c.memory ? c.slot() : c.m) && holders & c.use && c.r >= XMM
                    ? holders | c.def
                    : holders & ~c.def;
      if (c.def & bit(d)) break;
    }
    while (length-- > own) {
      int p = path[length], to = code[p].to;
      if (to >= 0 && code[to].live & bit(d)) {
        Ins box;
        box.copy(d, 63 - countl_zero(held[length]));
        box.op = BOX;
        box.writes = bit(FLAGS);
        box.update();
        onEdge(p, to, box);
      }
      refresh(code[p]);
    }
    while (own--) code[path[own]].drop(), refresh(code[path[own]]);
  }
  // For `mov d,s`, computes the value in d from the start.
  void coalesce(int i, vector<vector<int>>& joins, vector<int>& previous) {
    Ins move = code[i];
    if (!move.hot || !move.isCopy()) return;
    int d = move.r, s = move.m;
    U D = bit(d), S = bit(s);
    if (d == s || (D | S) & (bit(RSP) | bit(R15)) || liveAfter(move) & S) return;
    int path[32], length = 0;
    for (int x = i;;) {
      if (length == 32 || joins[x].size() > 3) return;
      int p = previous[x];
      if (p < 0 || code[p].next != x) return;
      for (int j : joins[x])
        if (j < 0 || (code[j].to == x) == (code[j].next == x) || (code[j].hot && code[j].to == x)) return;
      Ins& c = code[p];
      path[length++] = x = p;
      if ((c.reads | c.writes) & (S | D) || c.call) return;
      if (c.def & S && (c.rMode == WRITE || c.mMode == WRITE)) break;
      if ((c.use | c.def) & D || (c.to >= 0 && (code[c.to].live & D || (code[c.to].hot && code[c.to].live & S))))
        return;
    }
    code[i].drop();
    refresh(code[i]);
    Ins there, back;
    there.copy(s, d);
    back.copy(d, s);
    for (int k = 0, x = i; k < length; x = path[k++]) {
      for (int& j : joins[x]) onEdge(j, x, back), j = code.size() - 1;
      Ins& c = code[path[k]];
      if (k == length - 1)
        (c.rMode == WRITE ? c.r : c.m) = d;
      else
        for (int8_t* r : {&c.r, &c.m, &c.v, &c.base, &c.index})
          if (*r == s) *r = d;
      c.update();
      if (c.to >= 0 && code[c.to].live & S) onEdge(path[k], c.to, there);
      refresh(code[path[k]]);
    }
  }
  void coalesceAll() {
    vector<vector<int>> joins(code.size());
    vector<int> previous(code.size(), -1);
    for (int i : order)
      if (Ins& n = code[i]; n.hot && n.next >= 0 && !n.added && code[n.next].rank > n.rank &&
                            (previous[n.next] < 0 || code[previous[n.next]].rank < n.rank))
        previous[n.next] = i;
    for (int i : order)
      for (int t : {code[i].next, code[i].to})
        if (t >= 0 && code[t].hot && previous[t] != i)
          joins[t].push_back(code[i].hot && code[i].rank >= code[t].rank ? -1 : i);
    for (int i : order)
      if (code[i].to == code[i].next && code[i].to >= 0) previous[code[i].to] = -1;
    previous[entry] = -1;
    for (int k = order.size(); k--;) coalesce(order[k], joins, previous);
  }
  // Joins a move or a load with the instruction after it.
  void fuse(int i) {
    Ins& n = code[i];
    if (n.next >= 0 && code[n.next].op == NOP && code[n.next].preds == 1) n.next = code[n.next].next;
    if (n.op != MOVE || !n.w || !code[n.next].fast || code[n.next].preds > 1) return;
    Ins& c = code[n.next];
    U after = liveAfter(c);
    if (n.memory) {
      if (c.memory || c.mMode != READ || c.m != n.r || !wholeWord(c) || c.r < 0 || c.op == 0x0FA3 || c.op >= ZERO ||
          (c.rMode & READ && c.r == n.r) || c.v == n.r || c.reads & n.def || after & ~c.def & n.def)
        return;
      c.memory = 1;
      c.m = -1;
      c.base = n.base;
      c.index = n.index;
      c.scale = n.scale;
      c.disp = n.disp;
      c.area = n.area;
    } else {
      if (after & bit(FLAGS) || !c.w || c.memory || n.m == RSP || n.r == R15) return;
      int d = n.r, s = n.m, other = c.m == d ? s : c.m, op = c.op, sub = c.sub;
      V k = c.imm;
      if (op == 0x03 && c.r == d)
        c.copy(d, -1), c.index = other;
      else if (op == 0x81 && c.m == d && (sub == ADD || sub == SUB) && fits(-k))
        c.copy(d, -1), c.disp = sub == ADD ? k : -k;
      else
        return;
      c.op = LEA;
      c.memory = 1;
      c.mMode = 0;
      c.base = s;
    }
    c.update();
    refresh(c);
    n.drop();
  }
  // ---- emission
  static void encode(Ins& n) {
    Opd o = n.memory ? mem(n.base, n.disp, n.index, n.scale) : reg(n.m & 15);
    int r = n.r < 0 ? n.sub : n.r & 15;
    switch (n.op) {
      case NOP: return;
      case THROW_: b1(THROW_);
      case RET: return b1(RET);
      case CLC: return b1(CLC);
      case CQO: b1(0x48); return b1(CQO);
      case PUSH: return push(n.sub);
      case POP: return pop(n.sub);
      case BSWAP: return bswap(r);
      case ZERO: return ins(0x0F57, r, reg(r), 0);
      case BOX:
        ins(FROM_XMM, n.m & 15, reg(r), 1, 0x66);
        alu(ADD, r, absolute(&floatBias));
        shift(ROL, r, 5);
        push(r);
        callTo(boxStub);
        return pop(r);
      case RORX: return rotateRight(r, n.m, n.imm);
      case SHIFTX: return shiftBy(n.prefix == 1 ? SHL : SHR, r, n.m, n.v);
      case 0xFF: return ins(0xFF, 2, mem(RAX, 1), 0);
      case CALL_:
        callTo(n.sub ? pc : (u8*)n.imm);
        if (n.sub) directCalls.push_back({pc, (Func*)n.imm});
        return;
      case 0x81: return alui(n.sub, o, n.imm, n.w);
      case SET:
        if (!n.memory && n.w) return load(n.m, imm(n.imm));
        break;
      case MOVE:
      case STORE:
        if (n.r >= XMM) return n.memory ? ins(n.op == MOVE ? 0x0F10 : 0x0F11, r, o, 0, 0xF2) : ins(0x0F28, r, o, 0);
    }
    if (n.v >= XMM) {
      u8* p = pc;
      b1(0xC4);
      b1(0);
      b1(0);
      ins(n.op & 255, r & 7, o, 0);
      if (p[3] >> 4 == 4) memmove(p + 3, p + 4, --pc - p - 3);  // the three-operand AVX form
      p[1] = (r > 7 ? 0 : 0x80) | (o.x > 7 ? 0 : 0x40) | (o.r > 7 ? 0 : 0x20) | 1;
      p[2] = (~n.v & 15) << 3 | (n.prefix ? 3 : 0);
      return;
    }
    ins(n.op, r, o, n.w, n.prefix);
    if (n.immSize == 1)
      b1(n.imm);
    else if (n.immSize)
      b4(n.imm);
  }
  void emit() {
    vector<int> sorted, layout, lead(code.size(), -1);
    vector<u8> placed(code.size());
    for (int i : order) {
      Ins& n = code[i];
      if (!n.added)
        sorted.push_back(i);
      else if (code[n.next].fast && code[n.next].preds == 1)
        lead[n.next] = i;
    }
    sort(sorted.begin(), sorted.end(), [](int a, int b) { return code[a].rank < code[b].rank; });
    for (int k = order.size(); k--;)
      if (code[order[k]].added) sorted.push_back(order[k]);
    auto chain = [&](int i) {
      while (!placed[i]) {
        placed[i] = 1;
        layout.push_back(i);
        i = code[i].next;
        if (i < 0 || !code[i].added || code[i].hot < code[layout.back()].hot) break;
      }
    };
    chain(entry);
    for (int i : sorted)
      if (!placed[i]) {
        int first = i;
        while (lead[first] >= 0 && !placed[lead[first]]) first = lead[first];
        chain(first);
        chain(i);
      }
    pc = start;
    farPcs = farStart;
    vector<pair<u8*, int>> jumps;
    placed.assign(code.size(), 0);
    auto jumpTo = [&](int cc, int t, bool wide) {
      if (!wide && placed[t] && code[t].at - pc > -126) {
        b1(cc == JMP ? 0xEB : 0x70 | cc);
        return b1(code[t].at - pc - 1);
      }
      if (cc == JMP)
        b1(0xE9);
      else
        b1(15), b1(0x80 | cc);
      b4(0);
      jumps.push_back({pc, t});
    };
    for (size_t k = 0; k < layout.size(); k++) {
      Ins& n = code[layout[k]];
      int following = k + 1 < layout.size() ? layout[k + 1] : -2;
      if (n.preds > 1) padTo(n.align);
      n.at = pc;
      placed[layout[k]] = 1;
      if (n.op != BRANCH)
        encode(n);
      else {
        if (n.to == following) swap(n.to, n.next), n.sub ^= 1;
        jumpTo(n.sub, n.to, n.pinned);
      }
      if (n.next >= 0 && n.next != following) jumpTo(JMP, n.next, 0);
    }
    for (auto [p, t] : jumps) patch(p, code[t].at);
  }
  // The return points of the two copies correspond. The fast ones are updated, and become null if they are unreachable.
  void run(vector<u8*>& returns, vector<u8*>& genericReturns, u8* genericStart) {
    end = pc;
    size_t bytes = end - genericStart;
    for (int i = 0; i < 4; i++) bytes += 2 * (farPcs[i] - farStart[i]);
    if (bytes > 200000) return;
    code.clear();
    code.reserve(20000);
    table.assign(bit_ceil(bytes / 2 + 64), {});
    entry = nodeAt(start);
    vector<int> pins, genericPins;
    for (size_t i = 0; i < returns.size(); i++)
      pins.push_back(nodeAt(returns[i])), genericPins.push_back(nodeAt(genericReturns[i]));
    decodeAll();
    for (auto [p, mask] : loopAlignments)
      if (int i = nodeAt(p); !failed) code[i].align = mask;
    decodeAll();
    if (failed || !code[entry].fast || any_of(pins.begin(), pins.end(), [](int i) { return code[i].op != BRANCH; }))
      return;
    visited.assign(code.size(), 0);
    for (size_t i = 0; i < code.size(); i++)
      if (!visited[i]) visit(i, 0);
    findLiveness();
    for (size_t i = 0; i < pins.size(); i++) {
      Ins& n = code[pins[i]];
      n.pinned = 1;
      n.reads |= code[genericPins[i]].live;
      n.update();
    }
    survey();
    peelLoops();
    if (!peeled.empty()) survey();
    coalesceAll();
    survey();
    numberValues();
    survey();
    saveInvariants();
    if (hoisting) findOrder(), numberValues(), survey();
    for (int i : order) sink(i), sinkBoxing(i);
    survey();
    coalesceAll();
    survey();
    findOrder();
    for (int i : order) fuse(i);
    findOrder();
    erase_if(directCalls, [this](auto& c) { return isFast(c.first - 1); });
    emit();
    for (size_t i = 0; i < pins.size(); i++)
      returns[i] = visited[pins[i]] && code[pins[i]].pinned ? code[pins[i]].at : 0;
  }
};
