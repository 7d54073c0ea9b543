// Counts keys of the type T, or values between edges of the type EDGE, into counts that are zero.
//
// A group counts a chunk in a table in local memory, and then adds that to the counts. If the bins
// are few, the table has 2^shift copies of each, so that neighbours seldom wait for each other. If
// they do not fit, it is a cache of pairs of a bin and its count, which the frequent bins get first.

#ifndef BATCH
#  define BATCH (FOR_GPU ? 16 : 256)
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
// The last bin includes its upper edge.
INLINE uint NAMED(find_bin_)(EDGE x, uint guess, global const EDGE* edges, uint bins) {
  if (edges[guess] <= x && x < edges[guess + 1])
    return guess;
  if (!(x >= edges[0] && x <= edges[bins]))
    return NO_BIN;
  uint low = 0;
  for (uint high = bins - 1; low < high;) {
    const uint middle = high - (high - low) / 2;
    if (edges[middle] <= x)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}
#endif

KERNEL(GROUP) NAMED(count_)(global const T* restrict from, volatile global uint* counts,
#ifdef EDGE
                            global const EDGE* restrict edges,
#else
                            volatile global uint* status,
#endif
                            long offset, ulong length, ulong chunk, uint bins, uint shift, uint site,
                            SLICED) {
  local uint table[TALLY_WORDS];
  const uint id = get_local_id(0), copies = 1u << shift;
  const bool fits = bins <= TALLY_WORDS;
  for (uint e = id; e < TALLY_WORDS; e += GROUP)
    table[e] = 0;
  TEAM_SYNC();
#ifdef EDGE
  const EDGE low = edges[0], high = edges[bins], scale = bins / (high - low);
  // No rounding moves a value to another bin if it is this near to the middle of its own.
  const EDGE epsilon = sizeof(EDGE) == 4 ? 0x1p-23f : 0x1p-52f;
  const EDGE safe = (EDGE)0.5f - (2 * fmax(fabs(low), fabs(high)) * scale + (EDGE)8 * bins) * epsilon;
#endif
  const ulong start = GROUP_INDEX * chunk;
  const uint size = LEAST(chunk, length - start);
  from += offset + start;
  for (uint first = id; first < size; first += BATCH * GROUP) {
    const uint count = min((uint)BATCH, DIVIDE_UP(size - first, GROUP));
    uint found[BATCH];
    uint doubts = 0;
#if FOR_GPU
    T values[BATCH];
    UNROLL_ON_DEVICE
    for (uint j = 0; j < BATCH; ++j)
      values[j] = j < count ? from[first + j * GROUP] : 0;
#  define FOR_BATCH UNROLL_ON_DEVICE for (uint j = 0; j < BATCH; ++j) if (j < count)
#else
    global const T* const values = from + first;
#  define FOR_BATCH for (size_t j = 0; j < count; ++j)
#endif
    // A doubtful bin has its highest bit set.
    FOR_BATCH {
#ifdef EDGE
      const EDGE place = ((EDGE)values[j] - low) * scale;
      const bool is_inside = (place >= 0) & (place < bins);
      const int bin = min((int)(is_inside ? place : 0), (int)bins - 1);
      found[j] = is_inside & (fabs(place - bin - (EDGE)0.5f) < safe) ? bin : bin | 1u << 31;
#else
      found[j] = (ulong)(long)values[j] < bins ? (uint)values[j] : NO_BIN;
#endif
      doubts |= found[j];
    }
    if (fits && doubts >> 31 == 0) {
      FOR_BATCH
        BUMP(table + (found[j] << shift) + ((FOR_GPU ? id : j) & (copies - 1)));
      continue;
    }
    FOR_BATCH {
      uint bin = found[j];
#ifdef EDGE
      if (bin >> 31 != 0)
        bin = NAMED(find_bin_)(values[j], bin ^ 1u << 31, edges, bins);
#else
      if (bin == NO_BIN)
        report_index(values[j], site, start + first + j * GROUP, status);
#endif
      if (bin != NO_BIN && fits)
        BUMP(table + (bin << shift) + ((FOR_GPU ? id : j) & (copies - 1)));
      else if (bin != NO_BIN)
        count_through_cache(table, counts, bin);
    }
  }
  TEAM_SYNC();
  for (uint e = id; e < (fits ? bins : TALLY_WORDS / 2); e += GROUP) {
    uint sum = fits ? 0 : table[2 * e + 1];
    for (uint copy = 0; fits && copy < copies; ++copy)
      sum += table[(e << shift) + ((copy + id) & (copies - 1))];
    add_count(counts, fits ? e : table[2 * e] - 1, sum);
  }
}
