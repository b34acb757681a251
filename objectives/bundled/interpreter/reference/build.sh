# This needs g++, GMP's static library and an x86-64 processor with AVX2.
# Compiled scripts keep the heap's pointer in r15.
g++ -std=c++20 -O2 -w -march=native -mno-avx512f -ffp-contract=off -fno-math-errno -fno-strict-aliasing -fwrapv -fno-exceptions \
  -fno-stack-protector -fcf-protection=none -ffixed-r15 -fno-pie -no-pie -static src/main.cpp -lgmp -o pebblejit
