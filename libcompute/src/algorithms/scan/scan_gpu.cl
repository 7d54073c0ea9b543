// A group takes a chunk, a TILE at a time. A tile passes through local memory, so that neighbouring
// items move neighbouring elements, and yet each scans a run of ITEMS. That number is odd, which
// puts the runs into different banks.

#define TILE (GROUP * ITEMS)

typedef union {
  INPUT input;
  OUTPUT output;
} compute_cell;

// Loads `count` elements, and returns the total of this item's run.
INLINE ACC compute_load_tile(global const void* from, ulong first, uint count,
                             local compute_cell* cells, private INPUT* run) {
  const uint id = get_local_id(0);
  from = (global const compute_input*)from + first + id;
  UNROLL_ON_DEVICE
  for (uint j = 0; j < ITEMS; ++j)
    run[j] = HAS(j * GROUP, id, count) ? FROM(j * GROUP) : (INPUT)0;
  UNROLL_ON_DEVICE
  for (uint j = 0; j < ITEMS; ++j)
    (cells + id)[j * GROUP].input = run[j];
  SYNC();
  ACC total = compute_identity();
  UNROLL_ON_DEVICE
  for (uint j = 0; j < ITEMS; ++j) {
    run[j] = (cells + id * ITEMS)[j].input;
    if (HAS(j, id * ITEMS, count))
      total = compute_combine(total, LIFT(run[j]));
  }
  return total;
}

#if PASSES == 2

// The last chunk needs no total, so all that come here are whole.
KERNEL(GROUP) compute_totals(TOTALS_PARAMETERS) {
  local ACC room[GROUP_SCAN_ROOM];
  const ulong first = get_group_id(0) * chunk;
  ACC total = compute_identity();
#  if COMMUTES
  ACC own = compute_identity();
  for (ulong start = first; start < first + chunk; start += TILE) {
    const ulong i = start + get_local_id(0);
    ACC part = LIFT(FROM(i));
    UNROLL_ON_DEVICE
    for (uint j = 1; j < ITEMS; ++j)
      part = compute_combine(part, LIFT(FROM(i + j * GROUP)));
    own = compute_combine(own, part);
  }
  compute_group_scan(room, own, &total);
#  else
  local compute_cell cells[TILE];
  for (ulong start = first; start < first + chunk; start += TILE) {
    INPUT run[ITEMS];
    ACC part;
    compute_group_scan(room, compute_load_tile(from, start, TILE, cells, run), &part);
    total = compute_combine(total, part);
  }
#  endif
  if (get_local_id(0) == 0)
    ((global ACC*)totals)[get_group_id(0)] = total;
}

#else

// One pass, for devices on which a group that has started keeps running. Groups draw their tile from
// a counter, so they wait only for such groups.
//
// `board` starts as zeros. It holds the counter, and then LEVELS arrays: the totals of the tiles, of
// each 32 tiles, of each 1024, and so on. What comes before a tile is at most 31 entries of each, so
// the order of combining is fixed. An entry has a flag beside each 32 bits.
#  define LEVELS 5
#  define TILES_AHEAD 64

INLINE void compute_post(global ulong* entry, ACC value) {
  const compute_words x = {value};
  UNROLL
  for (uint i = 0; i < WORDS; ++i)
    __asm__ volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(entry + i),
                 "l"(upsample(1u, x.words[i])));
}

INLINE ACC compute_await(global const ulong* entry) {
  compute_words x;
  UNROLL
  for (uint i = 0; i < WORDS; ++i) {
    ulong word;
    do
      __asm__ volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(word) : "l"(entry + i));
    while (word >> 32 == 0);
    x.words[i] = (uint)word;
  }
  return x.value;
}

// Returns the result for all tiles before this one. Each warp reads one level.
INLINE ACC compute_look_back(global ulong* board, uint tile, ACC total, local ACC* parts) {
  const uint lane = get_local_id(0) % 32;
  if (get_local_id(0) == 0)
    compute_post(board + 1 + tile * WORDS, total);
  for (uint level = get_local_id(0) / 32; level < LEVELS; level += GROUP / 32) {
    uint start = 0;
    for (uint below = 0; below < level; ++below)
      start += get_num_groups(0) >> 5 * below;
    const uint index = tile >> 5 * level;
    const uint digit = index % 32;
    const bool completes = ((tile + 1) & ((32u << 5 * level) - 1)) == 0;
    ACC value = compute_identity();
    if (lane < digit || completes)
      value = compute_await(board + 1 + (start + index - digit + lane) * WORDS);
    value = compute_warp_scan(value);
    if (lane == (digit == 0 ? 0 : digit - 1))
      parts[level] = value;
    if (completes && lane == 31)
      compute_post(board + 1 + (start + (get_num_groups(0) >> 5 * level) + index / 32) * WORDS,
                   value);
  }
  SYNC();
  ACC before = parts[LEVELS - 1];
  UNROLL
  for (uint level = LEVELS - 1; level-- > 0;)
    before = compute_combine(before, parts[level]);
  return before;
}

#endif

KERNEL(GROUP) compute_scan(SCAN_PARAMETERS) {
  local compute_cell cells[TILE];
  local ACC room[GROUP_SCAN_ROOM];
  const uint id = get_local_id(0);
  ACC carry = compute_identity();
#if PASSES == 2
  // The end of the input was read last, and may still be in the cache.
  const uint own = get_num_groups(0) - 1 - get_group_id(0);
  const uint share = DIVIDE_UP(own, GROUP);
  ACC earlier = compute_identity();
  for (uint i = id * share; i < min(own, (id + 1) * share); ++i)
    earlier = compute_combine(earlier, ((global const ACC*)totals)[i]);
  compute_group_scan(room, earlier, &carry);
  const ulong end = LEAST(length, (own + 1) * chunk);
  for (ulong first = own * chunk; first < end; first += TILE) {
#else
  local ACC parts[LEVELS];
  local uint drawn;
  const bool alone = get_num_groups(0) == 1;
  if (id == 0)
    drawn = alone ? 0 : atomic_inc((global uint*)totals);
  SYNC();
  const uint own = drawn;
  const ulong first = (ulong)own * TILE;
  const ulong end = LEAST(length, first + TILE);
  // The group that takes that tile then finds it in the cache, and posts its total sooner.
  if (id == 0 && first + (TILES_AHEAD + 1) * TILE <= length)
    PREFETCH_RUN((global const compute_input*)from + first + TILES_AHEAD * TILE, TILE * sizeof(INPUT));
  {
#endif
    const uint count = LEAST(TILE, end - first);
    INPUT run[ITEMS];
    ACC total;
    ACC before =
        compute_group_scan(room, compute_load_tile(from, first, count, cells, run), &total);
#if PASSES == 1
    if (!alone)
      carry = compute_look_back((global ulong*)totals, own, total, parts);
#endif
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j) {
      if (!HAS(j, id * ITEMS, count))
        continue;
#if FILTER
      if (LIFT(run[j]))
        cells[before++].output = run[j];
#else
      const ACC next = compute_combine(before, LIFT(run[j]));
      (cells + id * ITEMS)[j].output =
          compute_finish(compute_combine(carry, exclusive ? before : next));
      before = next;
#endif
    }
    SYNC();
#if FILTER
    const ulong start = carry + id;
    const uint stored = total;
#else
    const ulong start = first + id;
    const uint stored = count;
#endif
    // An item reads only the cells that it fills for the next tile.
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      if (HAS(j * GROUP, id, stored))
        TO(start + j * GROUP) = (cells + id)[j * GROUP].output;
    carry = compute_combine(carry, total);
  }
#if FILTER
  if (id == 0 && end == length)
    *kept = carry;
#endif
}
