// Running sums along the middle axis of (outer, length, inner). T is unsigned for integers.
//
// An item takes RUN elements of one line. `sum_runs` adds each run up; those sums get their own
// running sums in the same way; and `scan_runs` goes through each run from the sum before it.

#define RUN 16

#define FIND_RUN                                                                                   \
  const ulong runs = DIVIDE_UP(length, RUN);                                                       \
  const ulong row = inner == 1 ? item : item / inner;                                              \
  const ulong line = row / runs;                                                                   \
  const ulong run = row - line * runs;                                                             \
  const ulong start = (line * length + run * RUN) * inner + (item - row * inner);                  \
  const uint count = LEAST(RUN, length - run * RUN)

KERNEL(GROUP) NAMED(sum_runs_)(global const T* restrict from, global T* restrict sums, long offset,
                               ulong items, ulong length, ulong inner, SLICED) {
  FOR_ITEMS(item, items, 256) {
    FIND_RUN;
    T sum = 0;
    UNROLL_ON_DEVICE
    for (uint j = 0; j < RUN; ++j)
      sum += j < count ? from[offset + start + j * inner] : 0;
    sums[item] = sum;
  }
}

KERNEL(GROUP) NAMED(scan_runs_)(global const T* restrict from, global T* restrict to,
                                global const T* sums, long offset, ulong items, ulong length,
                                ulong inner, SLICED) {
  FOR_ITEMS(item, items, 256) {
    FIND_RUN;
    const T before = run > 0 ? sums[item - inner] : 0;
    T sum = 0;
    UNROLL_ON_DEVICE
    for (uint j = 0; j < RUN; ++j) {
      if (j < count) {
        sum += from[offset + start + j * inner];
        to[start + j * inner] = before + sum;
      }
    }
  }
}

#undef RUN
