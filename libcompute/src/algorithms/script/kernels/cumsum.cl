// Running sums along the middle axis of (outer, length, inner). T is unsigned for integers.
//
// An item takes RUN elements of one line. `sum_runs` adds each run up; those sums get their own
// running sums in the same way; and `scan_runs` goes through each run from the sum before it.

#define RUN 16
#define RUNS_EACH (FOR_GPU ? 1 : 256)

#define FOR_RUNS                                                                                   \
  const ulong runs = DIVIDE_UP(length, RUN);                                                       \
  const ulong first_item = ((ulong)GROUP_INDEX * GROUP + get_local_id(0)) * RUNS_EACH;             \
  for (ulong item = first_item; item < min(first_item + RUNS_EACH, items); ++item)

#define FIND_RUN                                                                                   \
  const ulong row = inner == 1 ? item : item / inner;                                              \
  const ulong line = row / runs;                                                                   \
  const ulong run = row - line * runs;                                                             \
  const ulong start = (line * length + run * RUN) * inner + (item - row * inner);                  \
  const uint count = LEAST(RUN, length - run * RUN)

KERNEL(GROUP) JOIN(sum_runs_, T)(global const T* restrict from, global T* restrict sums, long offset,
                                 ulong items, ulong length, ulong inner, SLICED) {
  FOR_RUNS {
    FIND_RUN;
    T sum = 0;
    UNROLL_ON_DEVICE
    for (uint j = 0; j < RUN; ++j)
      sum += j < count ? from[offset + start + j * inner] : 0;
    sums[item] = sum;
  }
}

KERNEL(GROUP) JOIN(scan_runs_, T)(global const T* restrict from, global T* restrict to,
                                  global const T* sums, long offset, ulong items, ulong length,
                                  ulong inner, SLICED) {
  FOR_RUNS {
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
