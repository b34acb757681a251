# This runs once, before the tests and the cases. Its time does not count.
set -e
python -m compileall -q --invalidation-mode checked-hash engine
g++ -std=c++20 -O2 -fvect-cost-model=dynamic -funswitch-loops -march=haswell -mtune=znver3 -fwrapv -fno-strict-aliasing -fno-math-errno -fno-exceptions -fno-rtti \
    -fno-stack-protector -fno-asynchronous-unwind-tables -fno-tree-loop-distribute-patterns -fno-pie -no-pie \
    -static -nostdlib -s -Wl,-z,noseparate-code,-z,norelro -o fast native/main.cpp
