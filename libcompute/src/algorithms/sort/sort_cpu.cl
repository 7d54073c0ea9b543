// A work item takes a chunk. The counts are laid out as [chunk][digit].

KERNEL(1) count_digits(COUNT_PARAMETERS) {
  // With several histograms, equal digits in a row do not wait for each other.
  uint own[4][RADIX] = {{0}};
  ulong i = get_group_id(0) * chunk;
  const ulong end = LEAST(length, i + chunk);
  for (; i + 64 <= end; i += 64) {
    uint digits[64];
    for (size_t j = 0; j < 64; ++j)
      digits[j] = DIGIT(keys[i + j]);
    UNROLL
    for (size_t j = 0; j < 64; ++j)
      ++own[j % 4][digits[j]];
  }
  for (; i < end; ++i)
    ++own[0][DIGIT(keys[i])];
  for (size_t digit = 0; digit < RADIX; ++digit)
    counts[get_group_id(0) * RADIX + digit] =
        own[0][digit] + own[1][digit] + own[2][digit] + own[3][digit];
}

// Keys gather in a line for each digit, and leave for memory together. Else the 256 places that are
// being written can fall into one set of the cache.
#define LINE 32

#ifdef PAYLOAD
#  define WRITE(digit, place, slot)                                                                \
    to[place] = lines[digit][slot], values_to[place] = value_lines[digit][slot]
#else
#  define WRITE(digit, place, slot) to[place] = lines[digit][slot]
#endif

KERNEL(1) scatter(SCATTER_PARAMETERS) {
  uint starts[RADIX] = {0};
  uint places[RADIX] = {0};
  for (size_t other = 0; other < get_num_groups(0); ++other) {
    for (size_t digit = 0; digit < RADIX; ++digit) {
      places[digit] += counts[other * RADIX + digit];
      starts[digit] += other < get_group_id(0) ? counts[other * RADIX + digit] : 0;
    }
  }
  for (uint digit = 0, below = 0; digit < RADIX; ++digit) {
    starts[digit] += below;
    below += places[digit];
    places[digit] = starts[digit];
  }
  KEY lines[RADIX][LINE];
#ifdef PAYLOAD
  PAYLOAD value_lines[RADIX][LINE];
#endif
  const ulong end = LEAST(length, (get_group_id(0) + 1) * chunk);
  for (ulong first = get_group_id(0) * chunk; first < end; first += 256) {
    const size_t count = LEAST(256, end - first);
    uint digits[256];
    for (size_t j = 0; j < count; ++j)
      digits[j] = DIGIT(keys[first + j]);
    for (size_t j = 0; j < count; ++j) {
      const size_t digit = digits[j];
      const size_t place = places[digit]++;
      lines[digit][place % LINE] = keys[first + j];
#ifdef PAYLOAD
      value_lines[digit][place % LINE] = values[first + j];
#endif
      if (place % LINE != LINE - 1)
        continue;
      const size_t line = place + 1 - LINE;
      if (line >= starts[digit]) {
        for (size_t slot = 0; slot < LINE; ++slot)
          WRITE(digit, line + slot, slot);
      } else {
        NO_UNROLL
        for (size_t slot = starts[digit] - line; slot < LINE; ++slot)
          WRITE(digit, line + slot, slot);
      }
    }
  }
  for (size_t digit = 0; digit < RADIX; ++digit) {
    NO_UNROLL
    for (uint place = max(starts[digit], places[digit] / LINE * LINE); place < places[digit]; ++place)
      WRITE(digit, place, place % LINE);
  }
}
