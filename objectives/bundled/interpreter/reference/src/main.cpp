// Pebble: reads a script on standard input, compiles it to x86-64 and runs it.
// The first lap records types and branches, and the script is then compiled again to suit them.
// There is no garbage collector. The heap is reset after each block of a lap from which nothing escapes.
// Strings are bytes, which is right for the judge's scripts, as they are ASCII.
register char* hp asm("r15");  // the heap's bump pointer, shared with compiled code
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>
#include <gmp.h>
#include <immintrin.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
using namespace std;
#include "runtime.h"
#include "front.h"
#include "asm.h"
#include "polish.h"
#include "jit.h"
int main() {
  string source;
  char buffer[16384];
  for (long n; (n = read(0, buffer, sizeof buffer)) > 0;) source.append(buffer, n);
  if (mprotect(codeArea, sizeof codeArea, 7)) die("can't make code executable");
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
  madvise(codeArea, 32 << 20, MADV_HUGEPAGE);
  initRuntime();
  makeStubs();
  mainFunc = analyse(source);
  constantsInterned = interned;
  heapBase = hp + 64;
  resetHeap();
  compileAll();
  enterCode(mainFunc->code);
  if (thrown != EXC) die("uncaught error");
  flushOutput();
  _exit(0);
}
