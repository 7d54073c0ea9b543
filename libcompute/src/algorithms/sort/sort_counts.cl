// The histograms of a portable GPU sort. For each digit, two kernels make them before `scatter`. The
// counts are laid out as [digit][chunk], and followed by the total of each digit.

KERNEL(GROUP) count_digits(COUNT_PARAMETERS) {
  local uint histogram[RADIX];
  const uint id = get_local_id(0);
  histogram[id] = 0;
  SYNC();
  const ulong end = LEAST(length, (get_group_id(0) + 1) * chunk);
  for (ulong first = get_group_id(0) * chunk; first < end; first += TILE) {
    const uint count = LEAST(TILE, end - first);
    global const KEY* from = keys + first + id;
    KEY own[ITEMS];
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      own[j] = HAS(j * GROUP, id, count) ? from[j * GROUP] : 0;
    UNROLL_ON_DEVICE
    for (uint j = 0; j < ITEMS; ++j)
      if (HAS(j * GROUP, id, count))
        atomic_inc(histogram + DIGIT(own[j]));
  }
  SYNC();
  counts[id * get_num_groups(0) + get_group_id(0)] = histogram[id];
}

// A group replaces the counts of one digit with the sums of those before.
KERNEL(GROUP) sum_counts(global uint* counts, uint chunks) {
  local uint room[GROUP_SCAN_ROOM];
  global uint* row = counts + get_group_id(0) * chunks;
  const uint share = DIVIDE_UP(chunks, GROUP);
  const uint first = get_local_id(0) * share;
  const uint end = min(chunks, first + share);
  uint own = 0;
  for (uint i = first; i < end; ++i)
    own += row[i];
  uint total;
  uint before = compute_group_scan(room, own, &total);
  for (uint i = first; i < end; ++i) {
    const uint count = row[i];
    row[i] = before;
    before += count;
  }
  if (get_local_id(0) == 0)
    counts[RADIX * chunks + get_group_id(0)] = total;
}
