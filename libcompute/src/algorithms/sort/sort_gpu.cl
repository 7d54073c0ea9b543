// A group of 256 items, one for each digit, takes a chunk, a TILE at a time. It sorts the tile by the
// digit in local memory, so that it writes runs of neighbours.

// A team is 32 neighbouring items. Only with USE_PTX is it taken to be a warp.
#define TEAMS (GROUP / 32)

// Returns how many keys with this digit the team has seen before, in this call's lower lanes too.
// `masks` are zeros before and after.
INLINE uint rank_in_team(uint digit, local uint* seen, local uint* masks) {
  const uint lane = get_local_id(0) % 32;
#if USE_PTX
  uint peers = ~0u;
  UNROLL
  for (uint bit = 1; bit < RADIX; bit *= 2) {
    uint same;
    __asm__ volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                 "vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                 : "=&r"(same)
                 : "r"(digit), "r"(bit));
    peers &= same;
  }
#  define SYNC_TEAM() __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#  define SYNC_TEAM() SYNC()
  atomic_or(masks + digit, 1u << lane);
  SYNC();
  const uint peers = masks[digit];
#endif
  const uint rank = seen[digit] + popcount(peers & ((1u << lane) - 1));
  SYNC_TEAM();
  if (peers >> lane == 1) {
    seen[digit] = rank + 1;
#if !USE_PTX
    masks[digit] = 0;
#endif
  }
  SYNC_TEAM();
  return rank;
}

// If there is only one tile, it needs no counts.
KERNEL(GROUP) scatter(SCATTER_PARAMETERS) {
  local union {
    uint masks[TEAMS][RADIX];
    KEY keys[TILE];
#ifdef PAYLOAD
    PAYLOAD values[TILE];
#endif
  } tile;
  local uint seen[TEAMS][RADIX];
  // For each digit, from a place in the sorted tile to that in the output.
  local uint offsets[RADIX];
  local uint room[GROUP_SCAN_ROOM];
  const uint id = get_local_id(0);
  const uint team = id / 32;
  // A team takes consecutive keys, 32 at a time.
  const uint own = team * 32 * ITEMS + id % 32;
  const bool alone = length <= TILE;
  uint unused;
#if USE_PTX
  local uint drawn;
  if (id == 0)
    drawn = alone ? 0 : atomic_inc(counts + KEY_BYTES * RADIX + shift / 8);
  const uint next = compute_group_scan(room, alone ? 0 : counts[shift / 8 * RADIX + id], &unused);
  const uint own_tile = drawn;
  global ulong* const entry = entry_of(counts, own_tile);
  const ulong first = (ulong)own_tile * TILE;
  const ulong end = length;
  if (id == 0 && first + (TILES_AHEAD + 1) * TILE <= end)
    PREFETCH_RUN(keys + first + TILES_AHEAD * TILE, TILE * sizeof(KEY));
  {
#else
  const uint chunks = get_num_groups(0);
  uint next = compute_group_scan(room, alone ? 0 : counts[RADIX * chunks + id], &unused);
  next += alone ? 0 : counts[id * chunks + get_group_id(0)];
  const ulong end = LEAST(length, (get_group_id(0) + 1) * chunk);
  for (ulong first = get_group_id(0) * chunk; first < end; first += TILE) {
#endif
    const uint count = LEAST(TILE, end - first);
    global const KEY* from = keys + first + own;
    KEY loaded[ITEMS];
    uint ranks[ITEMS];
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      loaded[j] = HAS(32 * j, own, count) ? from[32 * j] : LAST_KEY;
    SYNC();
    UNROLL
    for (uint t = 0; t < TEAMS; ++t) {
      seen[t][id] = 0;
#if !USE_PTX
      tile.masks[t][id] = 0;
#endif
    }
    SYNC();
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j) {
      const uint digit = DIGIT(loaded[j]);
      ranks[j] = rank_in_team(digit, seen[team], tile.masks[team]) * RADIX + digit;
    }
    SYNC();
    uint before[TEAMS];
    uint total = 0;
    UNROLL
    for (uint t = 0; t < TEAMS; ++t) {
      before[t] = total;
      total += seen[t][id];
    }
#if USE_PTX
    if (!alone)
      post(entry, shift, own_tile == 0, total);
#endif
    const uint start = compute_group_scan(room, total, &unused);
    UNROLL
    for (uint t = 0; t < TEAMS; ++t)
      seen[t][id] = start + before[t];
#if !USE_PTX
    offsets[id] = alone ? 0 : next - start;
    next += total;
#endif
    SYNC();
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j) {
      ranks[j] = ranks[j] / RADIX + seen[team][ranks[j] % RADIX];
      tile.keys[ranks[j]] = loaded[j];
    }
#if USE_PTX
    offsets[id] = alone ? 0 : next + look_back(entry, shift, own_tile, total) - start;
#endif
    SYNC();
    uint places[ITEMS];
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j) {
      const KEY key = (tile.keys + id)[j * GROUP];
      places[j] = offsets[DIGIT(key)] + id + j * GROUP;
      if (HAS(j * GROUP, id, count))
        to[places[j]] = key;
    }
#ifdef PAYLOAD
    PAYLOAD carried[ITEMS];
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      carried[j] = HAS(32 * j, own, count) ? (values + first + own)[32 * j] : 0;
    SYNC();
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      tile.values[ranks[j]] = carried[j];
    SYNC();
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      if (HAS(j * GROUP, id, count))
        values_to[places[j]] = (tile.values + id)[j * GROUP];
#endif
  }
}
