// One pass of a reduction. It cuts each of `lines` rows or columns into `chunks`, and leaves one
// value for each chunk: a partial result for the next pass, or the result if there is one chunk.
//
// No value is the end of a chain of more than 16 additions, so the error of a sum grows with the
// logarithm of the length. The text is compiled twice: LOAD gives elements, and then partial results.

#undef PLACE
#if ACROSS
#  define PLACE(line, i, length) ((i)*lines + (line))
#else
#  define PLACE(line, i, length) ((line) * (length) + (i))
#endif

#undef STORE
#define STORE(line, chunk, total)                                                                  \
  if (chunks == 1)                                                                                 \
    ((global compute_result*)to)[line].value = compute_finish(total);                              \
  else                                                                                             \
    ((global ACC*)to)[PLACE(line, chunk, chunks)] = total

KERNEL(GROUP) PASS(global void* to, ulong lines, ulong length, ulong chunks, uint shift PARAMETERS,
                   SLICED) {
  uint status = 0;
  const ulong item = (ulong)GROUP_INDEX * GROUP + get_local_id(0);

#if ACROSS
  // Neighbouring lines are neighbours in memory. An item takes ITEM_LINES of them.
  const ulong spans = DIVIDE_UP(lines, ITEM_LINES);
  const ulong chunk = item / spans;
  const ulong first_line = (item - chunk * spans) * ITEM_LINES;
  const ulong first = chunk * ITEM_LENGTH;
  if (chunk >= chunks)
    return;
  const size_t count = ITEM_LINES == 1 ? 1 : LEAST(ITEM_LINES, lines - first_line);
  ACC totals[ITEM_LINES];
  for (size_t j = 0; j < count; ++j)
    totals[j] = compute_identity();
#  if FOR_GPU
  UNROLL
#  endif
  for (uint step = 0; step < ITEM_LENGTH; ++step)
    if (first + step < length)
      for (size_t j = 0; j < count; ++j)
        totals[j] = compute_combine(totals[j], LOAD(first_line + j, first + step));
  for (size_t j = 0; j < count; ++j) {
    STORE(first_line + j, chunk, totals[j]);
  }

#elif FOR_GPU
  // A team of 2^shift items takes a chunk.
  local ACC totals[GROUP];
  const uint id = get_local_id(0);
  const uint width = 1u << shift;
  const uint lane = id & (width - 1);
  const ulong team = item >> shift;
  const ulong line = team < chunks ? 0 : chunks == 1 ? team : team / chunks;
  const ulong chunk = team - line * chunks;
  const ulong first = chunk * ITEM_LENGTH << shift;
  const uint count = line < lines ? LEAST(length - first, ITEM_LENGTH << shift) : 0;
  ACC total = compute_identity();
#  if COMMUTES
  uint done = 0;
  if (width == GROUP) {
    for (; done + BATCH * GROUP <= count; done += BATCH * GROUP) {
      const ulong start = first + done + id;
      ACC part = LOAD(line, start);
      UNROLL
      for (uint j = 1; j < BATCH; ++j)
        part = compute_combine(part, LOAD(line, start + j * GROUP));
      total = compute_combine(total, part);
    }
  }
  for (done += lane; done < count; done += BATCH * width) {
    ACC loaded[BATCH];
    UNROLL
    for (uint j = 0; j < BATCH; ++j) {
      loaded[j] = compute_identity();
      if (done + j * width < count)
        loaded[j] = LOAD(line, first + (done + j * width));
    }
    UNROLL
    for (uint j = 1; j < BATCH; ++j)
      loaded[0] = compute_combine(loaded[0], loaded[j]);
    total = compute_combine(total, loaded[0]);
  }
#  else
  for (uint j = lane * ITEM_LENGTH; j < min(count, (lane + 1) * ITEM_LENGTH); ++j)
    total = compute_combine(total, LOAD(line, first + j));
#  endif
  totals[id] = total;
  for (uint step = 1; step < width; step *= 2) {
    SYNC();
    if ((lane & (2 * step - 1)) == 0)
      totals[id] = compute_combine(totals[id], totals[id + step]);
  }
  if (lane == 0 && line < lines) {
    STORE(line, chunk, totals[id]);
  }

#else
  // An item takes a chunk. The compiler turns the loops over LANES into vector instructions.
  const ulong line = item / chunks;
  const ulong chunk = item - line * chunks;
  ulong i = chunk * ITEM_LENGTH;
  const ulong end = LEAST(length, i + ITEM_LENGTH);
  ACC total = compute_identity();
#  if COMMUTES
  if (end - i >= LANES) {
    ACC outer[LANES];
    for (size_t j = 0; j < LANES; ++j)
      outer[j] = compute_identity();
    while (end - i >= LANES) {
      ACC inner[LANES];
      for (size_t j = 0; j < LANES; ++j)
        inner[j] = compute_identity();
      for (const ulong last = LEAST(end, i + 16 * LANES) - LANES; i <= last; i += LANES)
        for (size_t j = 0; j < LANES; ++j)
          inner[j] = compute_combine(inner[j], LOAD(line, i + j));
      for (size_t j = 0; j < LANES; ++j)
        outer[j] = compute_combine(outer[j], inner[j]);
    }
    UNROLL
    for (size_t half_width = LANES / 2; half_width > 0; half_width /= 2)
      for (size_t j = 0; j < half_width; ++j)
        outer[j] = compute_combine(outer[j], outer[j + half_width]);
    total = outer[0];
  }
#  endif
  while (i < end) {
    ACC part = compute_identity();
    for (const ulong stop = LEAST(end, i + 16); i < stop; ++i)
      part = compute_combine(part, LOAD(line, i));
    total = compute_combine(total, part);
  }
  STORE(line, chunk, total);
#endif

#if REPORTS
  if (status != 0)
    atomic_or(report, status);
#endif
}
