// A work item takes a chunk, a STRETCH at a time, which keeps the chains of additions short.

#define LANES 32
#define STRETCH 2048

// The last chunk needs no total, so all that come here are whole.
KERNEL(1) compute_totals(TOTALS_PARAMETERS) {
  const ulong first = get_group_id(0) * chunk;
  ACC total = compute_identity();
  for (ulong start = first; start < first + chunk; start += STRETCH) {
    ACC part = compute_identity();
#if COMMUTES
    ACC lanes[LANES];
    for (size_t j = 0; j < LANES; ++j)
      lanes[j] = compute_identity();
    for (ulong i = start; i < start + STRETCH; i += LANES)
      for (size_t j = 0; j < LANES; ++j)
        lanes[j] = compute_combine(lanes[j], LIFT(FROM(i + j)));
    for (size_t j = 0; j < LANES; ++j)
      part = compute_combine(part, lanes[j]);
#else
    for (ulong i = start; i < start + STRETCH; ++i)
      part = compute_combine(part, LIFT(FROM(i)));
#endif
    total = compute_combine(total, part);
  }
  ((global ACC*)totals)[get_group_id(0)] = total;
}

KERNEL(1) compute_scan(SCAN_PARAMETERS) {
  ACC carry = compute_identity();
  for (size_t i = 0; i < get_group_id(0); ++i)
    carry = compute_combine(carry, ((global const ACC*)totals)[i]);
  ulong i = get_group_id(0) * chunk;
  const ulong end = LEAST(length, i + chunk);
  while (i < end) {
    const ulong stop = LEAST(end, i + STRETCH);
#if FILTER
    // Without a branch: each element is written, and the next replaces it unless it is kept.
    INPUT matches[STRETCH];
    size_t count = 0;
    for (; i < stop; ++i) {
      const INPUT x = FROM(i);
      matches[count] = x;
      count += LIFT(x);
    }
    for (size_t j = 0; j < count; ++j)
      TO(carry + j) = matches[j];
    carry += count;
#else
    ACC part = compute_identity();
    // Only one operation in ITEMS waits for the one before it in the loop.
    for (; i + ITEMS <= stop; i += ITEMS) {
      const ACC before = compute_combine(carry, part);
      ACC runs[ITEMS];
      runs[0] = LIFT(FROM(i));
      UNROLL
      for (size_t j = 1; j < ITEMS; ++j)
        runs[j] = compute_combine(runs[j - 1], LIFT(FROM(i + j)));
      TO(i) = compute_finish(before);
      UNROLL
      for (size_t j = 0; j < ITEMS - 1; ++j)
        TO(i + j + exclusive) = compute_finish(compute_combine(before, runs[j]));
      if (!exclusive)
        TO(i + ITEMS - 1) = compute_finish(compute_combine(before, runs[ITEMS - 1]));
      part = compute_combine(part, runs[ITEMS - 1]);
    }
    for (; i < stop; ++i) {
      const ACC next = compute_combine(part, LIFT(FROM(i)));
      TO(i) = compute_finish(compute_combine(carry, exclusive ? part : next));
      part = next;
    }
    carry = compute_combine(carry, part);
#endif
  }
#if FILTER
  if (end == length)
    *kept = carry;
#endif
}
