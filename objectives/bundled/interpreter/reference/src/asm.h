// A small x86-64 assembler with virtual registers. Each function is emitted twice: the first pass only measures live
// ranges.
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { JO = 0, JB = 2, JAE, JE, JNE, JBE, JA, JS, JNS, JP, JNP, JL, JGE, JLE, JG, JMP };
enum { ADD = 0, OR_ = 1, SBB = 3, AND_ = 4, SUB = 5, XOR = 6, CMP_ = 7, ROL = 0, ROR = 1, SHL = 4, SHR = 5, SAR = 7 };
alignas(2 << 20) static u8 codeArea[48 << 20];
static u8 *pc = codeArea + 16384, *thunkTop = codeArea;
// Rare code is emitted out of line, in one area for each level of nesting.
static array<u8*, 4> farPcs = {codeArea + (32 << 20), codeArea + (38 << 20), codeArea + (42 << 20),
                               codeArea + (45 << 20)};
static int farLevel;
static Opd imm(V v) {
  Opd o{Opd::IMM, 0, v};
  o.small = !(v & 1);
  return o;
}
static Opd reg(int r) { return {Opd::REG, r}; }
static Opd mem(int b, V d, int x = -1, int s = 0) { return {Opd::MEM, b, d, x, s}; }
static Opd absolute(const void* p) { return mem(-1, (V)p); }
static bool fits(V v) { return v == (int)v; }
struct Virt {
  int start = -1, end = 0;
  double weight = 0;
  bool onStack = 0, read = 0;
  Opd home;
};  // onStack: a raw double, which lives in an xmm register or on the stack
static vector<Virt> virts;
static int nVirts, tick;
static bool measuring;
static double weight;
static Opd fresh() {
  if (measuring) virts.emplace_back();
  return {Opd::VIRT, nVirts++};
}
static Opd place(Opd o) {
  if (o.k != Opd::VIRT) return o;
  Virt& v = virts[o.r];
  if (!measuring) return v.home;
  v.end = ++tick;
  if (v.start < 0) v.start = tick;
  v.weight += weight;
  return mem(RSP, 0);
}
// What the code so far has proved about variables: a tag or SMALL, and a class. A label keeps what all earlier jumps to
// it agree on.
struct Fact {
  long key;
  int spec;
  Class* cls;
  bool operator==(const Fact&) const = default;
};
static vector<Fact> facts;
static unordered_map<int, vector<Fact>> labelFacts;
static bool trackFacts, unreachable;
static long keyOf(Opd o) { return o.k == Opd::VIRT ? o.r + 1 : o.key; }
static void forget(Opd o) {
  erase_if(facts, [k = keyOf(o)](Fact& f) { return f.key == k; });
}
static void meet(vector<Fact>& a, const vector<Fact>& b) {
  erase_if(a, [&](Fact& f) { return !count(b.begin(), b.end(), f); });
}
static vector<u8*> labels;
static u8* storeEnd;
static Opd stored;                             // the latest store from rax, which need not be read back
static u8 *lastBranch, *raxLoad, *raxLoadEnd;  // the latest load into rax, which can be sent to another register
// Changing area counts as binding a label, so that no peephole reaches back across the change.
static void enterFar() {
  swap(pc, farPcs[farLevel++]);
  labels[0] = pc;
  raxLoadEnd = storeEnd = 0;
}
static void leaveFar() {
  swap(pc, farPcs[--farLevel]);
  labels[0] = pc;
  raxLoadEnd = storeEnd = 0;
}
static void b1(int b) { *pc++ = b; }
static void b4(int v) {
  memcpy(pc, &v, 4);
  pc += 4;
}
static void ins(int op, int r, Opd o, int w = 1, int prefix = 0) {
  o = place(o);
  if (prefix) b1(prefix);
  int rex = w << 3 | (r >> 3) << 2 | (o.x > 7) << 1 | (o.r > 7);
  if (rex || ((op == 0xF6 || op == 0x80) && o.k == Opd::REG && o.r > 3)) b1(0x40 | rex);
  if (op > 255) b1(op >> 8);
  b1(op);
  r = (r & 7) << 3;
  if (o.k == Opd::REG) return b1(0xC0 | r | (o.r & 7));
  int sib = o.scale << 6 | (o.x < 0 ? 4 : o.x & 7) << 3;
  if (o.r < 0) {
    b1(r | 4);
    b1(sib | 5);
    return b4(o.v);
  }
  int mod = !o.v && (o.r & 7) != 5 ? 0 : o.v == (int8_t)o.v ? 0x40 : 0x80;
  if (o.x >= 0 || (o.r & 7) == 4) {
    b1(mod | r | 4);
    b1(sib | (o.r & 7));
  } else
    b1(mod | r | (o.r & 7));
  if (mod == 0x40)
    b1(o.v);
  else if (mod)
    b4(o.v);
}
static void load(int r, Opd o) {
  o = place(o);
  if (storeEnd == pc && labels[0] != pc && o.k == Opd::MEM && o.r == stored.r && o.v == stored.v && o.x < 0 &&
      !measuring)
    o = reg(RAX);
  if (o.k != Opd::IMM) {
    if (o.k != Opd::REG || o.r != r) {
      u8* at = pc;
      ins(0x8B, r, o);
      if (r == RAX) raxLoad = at, raxLoadEnd = pc;
    }
  } else if ((U)o.v >> 32 == 0) {
    if (r > 7) b1(0x41);
    b1(0xB8 | (r & 7));
    b4(o.v);
  } else if (fits(o.v)) {
    ins(0xC7, 0, reg(r));
    b4(o.v);
  } else {
    b1(0x48 | r >> 3);
    b1(0xB8 | (r & 7));
    b4(o.v);
    b4(o.v >> 32);
  }
}
static void mov(Opd d, Opd s, int via = RAX) {
  if (trackFacts && d.k == Opd::VIRT) forget(d);
  s = place(s);
  d = place(d);
  if (d.k == Opd::REG)
    load(d.r, s);
  else if (s.k == Opd::REG) {
    ins(0x89, s.r, d);
    if (s.r == RAX && d.x < 0) storeEnd = pc, stored = d;
  } else if (s.k == Opd::IMM && fits(s.v)) {
    ins(0xC7, 0, d);
    b4(s.v);
  } else {
    load(via, s);
    ins(0x89, via, d);
  }
}
static int inReg(Opd o, int via) {
  o = place(o);
  if (o.k == Opd::REG) return o.r;
  load(via, o);
  return via;
}
static void alui(int op, Opd d, V v, int w = 1) {
  if (v == (int8_t)v) {
    ins(0x83, op, d, w);
    b1(v);
  } else {
    ins(0x81, op, d, w);
    b4(v);
  }
}
static void alu(int op, int r, Opd s) {
  if (s.k == Opd::IMM)
    alui(op, reg(r), s.v);
  else
    ins(op * 8 + 3, r, s);
}
static void lea(int r, Opd m) {
  u8* at = pc;
  ins(0x8D, r, m);
  if (r == RAX) raxLoad = at, raxLoadEnd = pc;
}
static void shift(int op, int r, int n) {
  if (n) {
    ins(0xC1, op, reg(r));
    b1(n);
  }
}
static void shiftBy(int op, int d, int s, int count) {
  b1(0xC4);
  b1((d > 7 ? 0 : 0x80) | 0x40 | (s > 7 ? 0 : 0x20) | 2);
  b1(0x80 | (~count & 15) << 3 | (op == SHL ? 1 : 3));
  b1(0xF7);
  b1(0xC0 | (d & 7) << 3 | (s & 7));
}
static void rotateRight(int d, int s, int n) {
  b1(0xC4);
  b1((d > 7 ? 0 : 0x80) | 0x40 | (s > 7 ? 0 : 0x20) | 3);
  b1(0xFB);
  b1(0xF0);
  b1(0xC0 | (d & 7) << 3 | (s & 7));
  b1(n);
}
static void bswap(int r) {
  b1(0x48 | r >> 3);
  b1(0x0F);
  b1(0xC8 | (r & 7));
}
static void testb(Opd o, int m) {
  ins(0xF6, 0, o, 0);
  b1(m);
}
static void cmpb(Opd o, int v) {
  ins(0x80, 7, o, 0);
  b1(v);
}
static void push(int r) {
  if (r > 7) b1(0x41);
  b1(0x50 | (r & 7));
}
static void pop(int r) {
  if (r > 7) b1(0x41);
  b1(0x58 | (r & 7));
}
static void callTo(const void* p) {
  b1(0xE8);
  b4((u8*)p - pc - 4);
}
static vector<pair<u8*, int>> fixups;
static vector<int> labelTicks;  // when each label was made, in the measuring pass
static int label() {
  if (measuring) labelTicks.push_back(tick);
  labels.push_back(0);
  return labels.size() - 1;
}
// Like mov, when nothing needs the old value of rax afterwards.
static void take(Opd d, Opd s) {
  if (measuring || s.k != Opd::REG || s.r != RAX || raxLoadEnd != pc || labels[0] == pc || place(d).k != Opd::REG)
    return mov(d, s);
  if (d.k == Opd::VIRT) forget(d);
  int r = place(d).r;
  raxLoad[0] |= (r >> 3) << 2;
  raxLoad[2] |= (r & 7) << 3;
  raxLoadEnd = 0;
}
static void bind(int l) {
  if (trackFacts) {
    auto i = labelFacts.find(l);
    if (i != labelFacts.end()) {
      if (unreachable)
        facts = i->second;
      else
        meet(facts, i->second);
    } else if (unreachable)
      facts.clear();
    unreachable = 0;
  }
  if (!fixups.empty() && fixups.back() == make_pair(pc, l) && pc[-5] == 0xE9 && labels[0] != pc) {
    pc -= 5;
    fixups.pop_back();
  } else if (size_t n = fixups.size(); n > 1 && fixups[n - 1].first == pc && pc[-5] == 0xE9 &&
                                       fixups[n - 2] == make_pair(pc - 5, l) && pc[-11] == 0x0F && pc[-10] >> 4 == 8 &&
                                       lastBranch == pc - 5 && labels[0] != pc && labels[0] != pc - 5) {
    pc -= 5;
    pc[-5] ^= 1;
    fixups[n - 2].second = fixups[n - 1].second;
    fixups.pop_back();
  }  // a branch over a jump becomes the opposite branch
  labels[l] = labels[0] = pc;
}  // labels[0] is the latest place bound
static void jump(int cc, int l) {
  if (trackFacts) {
    if (!labels[l]) {
      auto [i, first] = labelFacts.try_emplace(l, facts);
      if (!first) meet(i->second, facts);
    }
    unreachable |= cc == JMP;
  }
  if (labels[l] && labels[l] - pc > -126 && labels[l] <= pc) {
    b1(cc == JMP ? 0xEB : 0x70 | cc);
    b1(labels[l] - pc - 1);
    return;
  }
  if (cc == JMP)
    b1(0xE9);
  else
    b1(0x0F), b1(0x80 | cc), lastBranch = pc + 4;
  b4(0);
  fixups.push_back({pc, l});
}
static void patch(u8* end, const void* to) {
  int d = (u8*)to - end;
  memcpy(end - 4, &d, 4);
}
static void link() {
  for (auto& f : fixups) patch(f.first, labels[f.second]);
}
static void clearLabels() {
  labels.assign(1, 0);
  fixups.clear();
  facts.clear();
  labelFacts.clear();
  unreachable = 0;
  raxLoadEnd = storeEnd = 0;
}
// C helpers are called through a thunk that keeps r8 to r11.
static unordered_map<void*, u8*> thunks;
static u8* thunk(void* f) {
  u8*& t = thunks[f];
  if (t) return t;
  swap(pc, thunkTop);
  t = pc;
  for (int r = R8; r <= R11; r++) push(r);
  push(RAX);
  callTo(f);
  pop(RCX);
  for (int r = R11; r >= R8; r--) pop(r);
  b1(0xC3);
  pc += -(U)pc & 31;
  swap(pc, thunkTop);
  return t;
}
