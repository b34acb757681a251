// A bitonic sort. Keys lie in blocks of M vectors, and each lane of a block holds M neighbours of the
// sorted order, so few steps cross lanes. Missing blocks count as infinite, so sizes need not be powers of
// two.
struct Lanes32 {
  typedef u32 T;
  static const int L = 8;
  static const T LAST = ~0u;

  static V min(V a, V b) { return _mm256_min_epu32(a, b); }

  static V max(V a, V b) { return _mm256_max_epu32(a, b); }

  template <int X>
  static V partner(V v) {  // lane i gets lane i ^ X
    if constexpr (X & 4) v = _mm256_permute2x128_si256(v, v, 1);
    if constexpr (X & 3) v = _mm256_shuffle_epi32(v, 0xe4 ^ (X & 3) * 0x55);
    return v;
  }

  template <int B>
  static V blend(V a, V b) {
    return _mm256_blend_epi32(a, b, B == 1 ? 0xaa : B == 2 ? 0xcc : 0xf0);
  }
};

// Keys below 2^62 are in the same order as the doubles that have their bits.
struct Lanes64 {
  typedef u64 T;
  static const int L = 4;
  static const T LAST = 1UL << 62;

  static V min(V a, V b) { return (V)_mm256_min_pd((__m256d)a, (__m256d)b); }

  static V max(V a, V b) { return (V)_mm256_max_pd((__m256d)a, (__m256d)b); }

  template <int X>
  static V partner(V v) {
    return Lanes32::partner<X * 2>(v);
  }

  template <int B>
  static V blend(V a, V b) {
    return Lanes32::blend<B * 2>(a, b);
  }
};

#define EACH(j, n) _Pragma("GCC unroll 16") for (int j = 0; j < (n); j++)
#define INLINE static inline __attribute__((always_inline))

template <class W>
struct Sorter {
  typedef typename W::T T;
  static const int L = W::L;
  i64 n, M = 8, N;
  T* keys;

  Sorter(int count) : n(count) {
    i64 need = (n + L - 1) / L;
    for (i64 m = 16; m < need * 2; m *= 2)
      if ((-need & (m - 1)) <= (-need & 7) + need / 10) M = m;
    N = (need + M - 1) & -M;
    keys = tmp<T>(N * L + 16);
  }

  INLINE void order(V& a, V& b) {
    V x = W::min(a, b);
    b = W::max(a, b);
    a = x;
  }

  template <int R, int S>
  INLINE void halve(V* x) {
    if constexpr (S > 0) {
      EACH(j, R) if (!(j & S)) order(x[j], x[j + S]);
      halve<R, S / 2>(x);
    }
  }

  template <int B>
  INLINE V halveLanes(V v) {
    if constexpr (B > 0) {
      V p = W::template partner<B>(v);
      return halveLanes<B / 2>(W::template blend<B>(W::min(v, p), W::max(v, p)));
    } else
      return v;
  }

  template <int R>
  INLINE void pass(V* a, i64 N, i64 q) {
    for (V* b = a; b < a + N; b += q * R)
      for (V* p = b; p < b + q; p++) {
        V x[R];
        EACH(j, R) x[j] = p[j * q];
        halve<R, R / 2>(x);
        EACH(j, R) p[j * q] = x[j];
      }
  }

  // Sorts each bitonic run of `size` vectors.
  __attribute__((noinline)) static void clean(V* a, i64 N, i64 size) {
    while (size >= 16) {
      if (size == 16)
        pass<4>(a, N, size = 4);
      else
        pass<8>(a, N, size /= 8);
    }
    if (size == 8)
      pass<8>(a, N, 1);
    else if (size == 4)
      pass<4>(a, N, 1);
    else if (size == 2)
      pass<2>(a, N, 1);
  }

  template <int B>
  void mergeLanes(V* a) {
    for (V *p = a, *q = a + M - 1; p < q; p++, q--) {
      V x = *p, y = W::template partner<B * 2 - 1>(*q);
      order(x, y);
      *p = halveLanes<B / 2>(W::template blend<B>(x, y));
      *q = halveLanes<B / 2>(W::template partner<B * 2 - 1>(W::template blend<B>(y, x)));
    }
  }

  // Calls emit(place, key) for at least the first `limit` places, and for none from n + 8 on.
  template <class F>
  void sort(i64 limit, F emit) {
    sort();
    const i64 m = M;
    i64 place = 0;
    for (T* b = keys;; b += m * L) FOR(lane, L) for (T* p = b + lane; p < b + m * L; p += 8 * L, place += 8) {
        if (place >= limit) return;
        EACH(j, 8) emit(place + j, p[j * L]);
      }
  }

  __attribute__((noinline)) void sort() {
    V* a = (V*)keys;
    const i64 M = this->M, N = this->N;
    for (i64 i = n; i < N * L; i++) keys[i] = W::LAST;
    for (V* p = a; p < a + N; p += 8) {
      V x[8];
      EACH(j, 8) x[j] = p[j];
      static constexpr u8 net[19] = {002, 013, 046, 057, 004, 015, 026, 037, 001, 023,
                                     045, 067, 024, 035, 014, 036, 012, 034, 056};
      _Pragma("GCC unroll 19") FOR(j, 19) order(x[net[j] / 8], x[net[j] % 8]);
      EACH(j, 8) p[j] = x[j];
    }
    for (i64 q = 2; q * 8 <= M; q *= 2) {
      for (V* b = a; b < a + N; b += q * 8)
        for (V *p = b, *r = b + q * 5 - 1; p < b + q; p++, r--) {
          V x[8];
          EACH(j, 4) x[j] = p[j * q], x[j + 4] = r[j * q];
          EACH(j, 4) order(x[j], x[7 - j]);
          halve<8, 2>(x);
          EACH(j, 4) p[j * q] = x[j], r[j * q] = x[j + 4];
        }
      clean(a, N, q);
    }
    for (V* b = a; b < a + N; b += M) mergeLanes<1>(b);
    clean(a, N, M);
    for (V* b = a; b < a + N; b += M) mergeLanes<2>(b);
    clean(a, N, M);
    if constexpr (L == 8) {
      for (V* b = a; b < a + N; b += M) mergeLanes<4>(b);
      clean(a, N, M);
    }
    for (i64 half = M; half < N; half *= 2)
      for (i64 from = 0; from + half < N; from += half * 2) {
        V* b = a + from;
        i64 size = mn(half * 2, N - from);
        for (V *p = b + half - 1, *q = b + half; q < b + size; p--, q++) {
          V x = *p, y = W::template partner<L - 1>(*q);
          order(x, y);
          *p = x;
          *q = W::template partner<L - 1>(y);
        }
        for (i64 s = half / 2; s >= M; s /= 2)
          for (i64 i = 0; i + s < size; i += s * 2)
            UFOR(j, mn(s, size - i - s)) order(b[i + j], b[i + j + s]);
        UFOR(i, size) b[i] = halveLanes<L / 2>(b[i]);
        clean(b, size, M);
      }
  }
};

// Sorts keys below 2^62 in place.
static void sortKeys(u64* a, int n) {
  Scope scope;
  Sorter<Lanes64> s(n);
  VFOR(i, n) s.keys[i] = a[i];
  s.sort(n, [=](i64 i, u64 x) { a[i] = x; });
}

template <class F>
static void mergeSort(u64* a, int n, u64* t, F less) {
  if (n <= 6) {
    for (int i = 1; i < n; i++) {
      u64 x = a[i];
      int j = i;
      for (; j && less((u16)x, (u16)a[j - 1]); j--) a[j] = a[j - 1];
      a[j] = x;
    }
    return;
  }
  int h = n / 2, i = 0, j = h, k = 0;
  mergeSort(a, h, t, less);
  mergeSort(a + h, n - h, t, less);
  FOR(x, h) t[x] = a[x];
  while (i < h) a[k++] = j < n && less((u16)a[j], (u16)t[i]) ? a[j++] : t[i++];
}

// Orders the runs whose packed keys were cut short and came out equal.
template <class F>
static void breakTies(u64* a, int n, int limit, F less) {
  u64* t = tmp<u64>(n);
  for (int i = 0, j; i < limit; i = j) {
    for (j = i + 1; j < n && !((a[i] ^ a[j]) >> 16);) j++;
    if (j - i > 1) mergeSort(a + i, j - i, t, less);
  }
}
