// Counts keys of the type T, or values in bins whose edges have the type EDGE, into counts that
// are zero.
//
// A group counts a chunk in a table in local memory, and then adds that to the counts. If the bins
// are few, the table has 2^shift copies of each, so that neighbours seldom wait for each other. If
// they do not fit, it is a cache of pairs of a bin and its count, which the frequent bins get first.

#ifndef BATCH
#  define BATCH (FOR_GPU ? 16 : 64)
#  define NO_BIN (~0u)

#  if FOR_GPU
#    define BUMP(address) atomic_add(address, 1)
#    define CLAIM(address, tag) atomic_cmpxchg(address, 0, tag)
#  else
#    define BUMP(address) ++*(address)
#    define CLAIM(address, tag) (*(address) = *(address) == 0 ? tag : *(address))
#  endif

// Adds to a count of 64 bits, with the atomics that every device has.
INLINE void add_count(volatile global uint* counts, size_t bin, uint more) {
#  ifdef __ENDIAN_LITTLE__
  const size_t low = 2 * bin;
#  else
  const size_t low = 2 * bin + 1;
#  endif
  if (more != 0 && atomic_add(counts + low, more) > ~more)
    atomic_inc(counts + (low ^ 1));
}

INLINE void count_through_cache(local uint* table, volatile global uint* counts, uint bin) {
  local uint* const pair = table + mul_hi(bin * 0x9e3779b1u, (uint)TALLY_WORDS / 2) * 2;
  const uint owner = CLAIM(pair, bin + 1);
  if (owner == 0 || owner == bin + 1)
    BUMP(pair + 1);
  else
    add_count(counts, bin, 1);
}
#endif

#ifdef EDGE

// `range` is the low end, the step and the high end. These are the roundings of numpy.linspace.
INLINE EDGE NAMED(edge_)(double3 range, uint index, uint bins) {
#  pragma OPENCL FP_CONTRACT OFF
  return index == bins ? range.s2 : index * range.s1 + range.s0;
}

// The last bin includes its upper edge.
INLINE uint NAMED(find_bin_)(EDGE x, EDGE place, double3 range, uint bins) {
  if (!(x >= (EDGE)range.s0 && x <= (EDGE)range.s2) || isinf(x))
    return NO_BIN;
  uint low = 0, high = bins - 1;
  // The edge that is nearest to the value decides, and the next one confirms it.
  uint middle = place >= 0 && place < bins ? (uint)place + 1 : 1;
  for (int turn = 0; low < high; ++turn) {
    middle = turn < 2 ? clamp(middle, low + 1, high) : high - (high - low) / 2;
    if (NAMED(edge_)(range, middle, bins) <= x)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

#endif

// An end of the range is in memory, or else given if its offset is negative.
KERNEL(GROUP) NAMED(count_)(global const T* from, volatile global uint* counts, long offset,
                            ulong length, ulong chunk, uint bins, uint shift,
#ifdef EDGE
                            global const double* lows, long low_offset, double given_low,
                            global const double* highs, long high_offset, double given_high,
#else
                            volatile global uint* status, uint site,
#endif
                            SLICED) {
  local uint table[TALLY_WORDS];
  const uint id = get_local_id(0), copies = 1u << shift;
  const bool fits = bins <= TALLY_WORDS;
  for (uint e = id; e < TALLY_WORDS; e += GROUP)
    table[e] = 0;
  TEAM_SYNC();
  const ulong start = GROUP_INDEX * chunk;
  uint size = LEAST(chunk, length - start);
  from += offset + start;
#undef QUICK_BIN
#undef EXACT_BIN
#ifdef EDGE
  double3 range = {low_offset < 0 ? given_low : lows[low_offset], 0,
                   high_offset < 0 ? given_high : highs[high_offset]};
  // An empty range grows to a width of 1, and one that is not finite or falls has no values.
  range += range.s0 == range.s2 ? (double3)(-0.5, 0, 0.5) : (double3)0;
  range.s1 = (range.s2 - range.s0) / bins;
  size = range.s1 >= 0 && range.s1 < INFINITY ? size : 0;
  const EDGE low = range.s0, scale = 1 / range.s1;
  // No rounding moves a value to another bin if it is this near to the middle of its own. The edges
  // and `low` are each off by half a unit of their size, and a place by that of each of its steps.
  const EDGE epsilon = sizeof(EDGE) == 4 ? 0x1p-23f : 0x1p-52f;
  const EDGE units = (EDGE)1.25f * fmax(fabs(low), fabs((EDGE)range.s2)) * scale +
                     (sizeof(EDGE) == 4 ? (EDGE)2.5f : 6) * bins;
  const EDGE safe = isnormal(scale) ? (EDGE)0.5f - units * epsilon : -1;
  // Adding this rounds to a whole number, and leaves that in the lowest bits.
  const EDGE rounder = (EDGE)1.5f / epsilon;
#  ifdef __FAST_RELAXED_MATH__
#    define UNROUNDED(x) (EDGE)(int)(BITS_OF(x) - BITS_OF(rounder))
#  else
#    define UNROUNDED(x) (x - rounder)
#  endif
#  define PLACE(x) (((EDGE)(x) - low) * scale - (EDGE)0.5f)
#  define QUICK_BIN(x, bin, is_sure)                                                               \
    const EDGE place = PLACE(x), rounded = place + rounder;                                        \
    const bool is_sure = fabs(place - UNROUNDED(rounded)) < safe;                                   \
    const uint bin = min(BITS_OF(rounded) - BITS_OF(rounder), BITS_OF((EDGE)0) + NO_BIN)
#  define EXACT_BIN(i) NAMED(find_bin_)(from[i], PLACE(from[i]), range, bins)
#else
#  define QUICK_BIN(x, bin, is_sure)                                                               \
    const bool is_sure = (ulong)(long)(x) < bins;                                                  \
    const uint bin = (x)
#  define EXACT_BIN(i)                                                                             \
    ((ulong)(long)from[i] < bins ? (uint)from[i] : (report_index(from[i], site, start + (i), status), NO_BIN))
#endif
#undef TALLY
#define TALLY(bin, copy) BUMP(table + ((bin) << shift) + ((copy) & (copies - 1)))

  // Whole batches go the quick way. A GPU's item has four values side by side in each load.
  const uint whole = fits && (!FOR_GPU || offset % 4 == 0) ? size - size % (BATCH * GROUP) : 0;
  for (uint first = FOR_GPU ? 4 * id : 0; first < whole; first += BATCH * GROUP) {
#if FOR_GPU
    typedef JOIN(T, 4) four __attribute__((aligned(16)));
    four loaded[BATCH / 4];
    UNROLL
    for (uint j = 0; j < BATCH / 4; ++j)
      loaded[j] = *(global const four*)(from + first + 4 * GROUP * j);
    uint doubts = 0;
    UNROLL
    for (uint j = 0; j < BATCH; ++j) {
      const JOIN(T, 2) pair = j & 2 ? loaded[j / 4].hi : loaded[j / 4].lo;
      QUICK_BIN(j & 1 ? pair.hi : pair.lo, bin, is_sure);
      if (is_sure && bin < bins)
        TALLY(bin, id);
      doubts |= is_sure ? 0 : 1u << j;
    }
    NO_UNROLL
    while (doubts != 0) {
      const uint j = 31 - clz(doubts);
      const uint bin = EXACT_BIN(first + j / 4 * 4 * GROUP + j % 4);
      if (bin != NO_BIN)
        TALLY(bin, id);
      doubts ^= 1u << j;
    }
#else
    uint found[BATCH];
    for (size_t j = 0; j < BATCH; ++j) {
      QUICK_BIN(from[first + j], bin, is_sure);
      found[j] = is_sure ? min(bin, bins) : NO_BIN;
    }
#  pragma unroll 4
    for (size_t j = 0; j < BATCH; ++j) {
      if (__builtin_expect(found[j] < bins, 1))
        TALLY(found[j], j);
      else if (found[j] == NO_BIN && (found[j] = EXACT_BIN(first + j)) != NO_BIN)
        TALLY(found[j], j);
    }
#endif
  }
  NO_UNROLL
  for (uint i = whole + id; i < size; i += GROUP) {
    const uint bin = EXACT_BIN(i);
    if (bin != NO_BIN && fits)
      TALLY(bin, id);
    else if (bin != NO_BIN)
      count_through_cache(table, counts, bin);
  }
  TEAM_SYNC();
  for (uint e = id; e < (fits ? bins : TALLY_WORDS / 2); e += GROUP) {
    uint sum = fits ? 0 : table[2 * e + 1];
    for (uint copy = 0; fits && copy < copies; ++copy)
      sum += table[(e << shift) + ((copy + id) & (copies - 1))];
    add_count(counts, fits ? e : table[2 * e] - 1, sum);
  }
}
