// A stable merge sort of each row, with NaN last. `sort_runs` sorts runs of SORTED_RUN elements, and
// each launch of `merge_runs` doubles their length. With `tracks`, the indices move with the keys.

#define SORTED_RUN 8

#define PRECEDES(a, b) ((descending ? a > b : a < b) | ((a == a) & (b != b)))

#define SORT_PARAMETERS                                                                            \
  global const T *restrict from, global T *restrict to, global const long *indices,                \
      global long *indices_to, long offset, ulong items, ulong length, ulong span, ulong width,    \
      uint each, uint descending, uint tracks

// An item fills `span` places of one row.
#define FOR_SPANS                                                                                  \
  const ulong spans = DIVIDE_UP(length, span);                                                     \
  FOR_ITEMS(item, items, each)

KERNEL(GROUP) NAMED(sort_runs_)(SORT_PARAMETERS, SLICED) {
  FOR_SPANS {
    const ulong first = item % spans * SORTED_RUN;
    const ulong start = item / spans * length + first;
    const uint count = LEAST(SORTED_RUN, length - first);
    T keys[SORTED_RUN];
    UNROLL_ON_DEVICE
    for (uint i = 0; i < SORTED_RUN; ++i)
      keys[i] = from[offset + start + min(i, count - 1)];
    UNROLL_ON_DEVICE
    for (uint i = 0; i < SORTED_RUN; ++i) {
      uint place = 0;
      UNROLL
      for (uint j = 0; j < SORTED_RUN; ++j)
        place += j < count && (j < i ? !PRECEDES(keys[i], keys[j]) : PRECEDES(keys[j], keys[i]));
      if (i < count)
        to[start + place] = keys[i];
      if (i < count && tracks)
        indices_to[start + place] = first + i;
    }
  }
}

KERNEL(GROUP) NAMED(merge_runs_)(SORT_PARAMETERS, SLICED) {
  FOR_SPANS {
    const ulong row = item / spans * length;
    const ulong first = item % spans * span;
    const ulong left = row + (first & ~(2 * width - 1));
    const ulong right = min(left + width, row + length);
    const ulong end = min(right + width, row + length);
    // Finds how many of the places before this span come from the left run.
    const ulong done = row + first - left;
    ulong low = done - min(done, end - right);
    for (ulong high = min(done, right - left); low < high;) {
      const ulong middle = (low + high) / 2;
      const T a = from[left + middle];
      const T b = from[right + done - 1 - middle];
      if (PRECEDES(b, a))
        high = middle;
      else
        low = middle + 1;
    }
    ulong i = left + low;
    ulong j = right + done - low;
    for (ulong at = row + first; at < min(row + first + span, end); ++at) {
      const T a = from[min(i, end - 1)];
      const T b = from[min(j, end - 1)];
      const bool second = (i == right) | ((j < end) & PRECEDES(b, a));
      to[at] = second ? b : a;
      if (tracks)
        indices_to[at] = indices[second ? j : i];
      i += !second;
      j += second;
    }
  }
}
