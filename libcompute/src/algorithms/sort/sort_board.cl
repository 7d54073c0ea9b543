// The histograms of a sort on devices on which a group that has started keeps running. One kernel
// counts all digits beforehand. A chunk is one tile, which learns from the earlier ones while it is
// being sorted. Groups draw their tile from a counter, so they wait only for groups that have started.
//
// The counts start as zeros. They hold RADIX totals for each byte of a key, a counter for each, and
// then the board: an entry for each tile and digit.

#define TILES_AHEAD 200

KERNEL(GROUP) count_digits(COUNT_PARAMETERS) {
  local uint histograms[KEY_BYTES][RADIX];
  const uint id = get_local_id(0);
  UNROLL
  for (uint byte = 0; byte < KEY_BYTES; ++byte)
    histograms[byte][id] = 0;
  SYNC();
  for (ulong first = get_group_id(0) * 16 * GROUP; first < length; first += get_global_size(0) * 16) {
    const uint count = LEAST(16 * GROUP, length - first);
    global const KEY* from = keys + first + id;
    KEY own[16];
    UNROLL
    for (uint j = 0; j < 16; ++j)
      own[j] = HAS(j * GROUP, id, count) ? from[j * GROUP] : 0;
    UNROLL
    for (uint e = 0; e < 16 * KEY_BYTES; ++e)
      if (HAS(e / KEY_BYTES * GROUP, id, count))
        atomic_inc(histograms[e % KEY_BYTES] + digit_of(own[e / KEY_BYTES], flip, e % KEY_BYTES * 8));
  }
  SYNC();
  UNROLL
  for (uint byte = 0; byte < KEY_BYTES; ++byte)
    atomic_add(counts + byte * RADIX + id, histograms[byte][id]);
}

INLINE global ulong* entry_of(global uint* counts, uint tile) {
  return (global ulong*)(counts + (KEY_BYTES + 1) * RADIX) + (ulong)tile * RADIX + get_local_id(0);
}

// An entry's upper half says for which byte it is, and whether its count includes the earlier tiles.
INLINE void post(global ulong* entry, uint shift, bool is_whole, uint count) {
  __asm__ volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(entry),
                   "l"(upsample(shift + 8 + is_whole, count)));
}

// Returns the keys with this item's digit in all earlier tiles, and posts that with the own.
INLINE uint look_back(global ulong* entry, uint shift, uint tile, uint own) {
  uint earlier = 0;
  for (uint left = tile; left > 0;) {
    ulong seen[4] = {0};
    UNROLL
    for (uint j = 0; j < 4; ++j)
      if (j < left)
        __asm__ volatile("ld.relaxed.gpu.global.b64 %0, [%1];"
                         : "=l"(seen[j])
                         : "l"(entry - (ulong)(tile - left + 1) * RADIX - j * RADIX));
    bool goes_on = true;
    UNROLL
    for (uint j = 0; j < 4; ++j) {
      const uint mark = seen[j] >> 32;
      goes_on = goes_on && left > 0 && mark >= shift + 8;
      if (goes_on) {
        earlier += (uint)seen[j];
        left = mark % 2 == 1 ? 0 : left - 1;
      }
    }
  }
  post(entry, shift, true, earlier + own);
  return earlier;
}
