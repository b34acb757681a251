# This runs once, before the tests and the cases. Its time does not count.
set -e
python -m compileall -q --invalidation-mode checked-hash pebble
gcc -O2 -march=x86-64-v3 -fno-tree-vectorize -g -w -static -nostdlib -ffreestanding -fno-pie -no-pie -fno-stack-protector -fcf-protection=none -fno-strict-aliasing -fwrapv \
  -fno-math-errno -fno-tree-loop-distribute-patterns -fno-asynchronous-unwind-tables -mno-red-zone -ffixed-r8 -ffixed-r9 -ffixed-r10 -ffixed-r11 $(for i in 4 5 6 7 8 9 10 11 12 13 14 15; do echo -ffixed-xmm$i; done) -mincoming-stack-boundary=3 -mpreferred-stack-boundary=3 -maccumulate-outgoing-args \
  -Wl,-z,noseparate-code,-z,norelro,--build-id=none -o pebblejit src/main.c src/stubs.S
