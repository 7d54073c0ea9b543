// A scan over the GROUP items of a work group, for any ACC with `compute_combine`.

#if USE_PTX

#  define GROUP_SCAN_ROOM (GROUP / 32)
#  define WORDS (sizeof(ACC) / 4)

typedef union {
  ACC value;
  uint words[WORDS];
} compute_words;

// Returns the value of the lane `distance` below, or the own if there is none.
INLINE ACC compute_from_below(ACC value, uint distance) {
  compute_words x = {value};
  UNROLL
  for (uint i = 0; i < WORDS; ++i)
    __asm__ volatile("shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;" : "+r"(x.words[i]) : "r"(distance));
  return x.value;
}

// Returns the result for this lane and those below.
INLINE ACC compute_warp_scan(ACC value) {
  UNROLL
  for (uint distance = 1; distance < 32; distance *= 2) {
    const ACC below = compute_from_below(value, distance);
    if (get_local_id(0) % 32 >= distance)
      value = compute_combine(below, value);
  }
  return value;
}

#else
#  define GROUP_SCAN_ROOM (2 * GROUP)
#endif

// Returns the result for the items before this one, and sets `total` to that for all. A barrier must
// follow before `room` is used again.
INLINE ACC compute_group_scan(local ACC* room, ACC own, private ACC* total) {
  const uint id = get_local_id(0);
#if USE_PTX
  own = compute_warp_scan(own);
  if (id % 32 == 31)
    room[id / 32] = own;
  const ACC below = compute_from_below(own, 1);
  SYNC();
  ACC before = compute_identity();
  *total = room[0];
  UNROLL
  for (uint warp = 1; warp < GROUP / 32; ++warp) {
    if (warp == id / 32)
      before = *total;
    *total = compute_combine(*total, room[warp]);
  }
  return id % 32 == 0 ? before : compute_combine(before, below);
#else
  uint side = 0;
  room[id] = own;
  SYNC();
  for (uint distance = 1; distance < GROUP; distance *= 2) {
    if (id >= distance)
      own = compute_combine(room[side + id - distance], own);
    side = GROUP - side;
    room[side + id] = own;
    SYNC();
  }
  *total = room[side + GROUP - 1];
  return id == 0 ? compute_identity() : room[side + id - 1];
#endif
}
