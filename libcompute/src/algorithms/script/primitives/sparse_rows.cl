// Each row of the result folds the rows of a dense array that a row of a sparse matrix names. FOLD
// combines two values of the type T, and WEIGHED applies an entry's value.
//
//   entries   | a a a . b . . c c | c c c c c c c c c | c c . d d . e     '.' ends a row
//   stored      a       b   (empty)                     c     d
//   carry                     c c   c c c c c c c c c               e
//
// A tile stores the rows that end in it, and leaves the rest as its carry. `add_carries` then gives
// each row the carries before it, in a fixed order. It takes whole blocks of them from `fold_blocks`.
// Offsets and columns are clamped, as a client of a server can have written any.

// `starts` are the first words of the marks, the columns and the values, and x's first element.
#define ROW_PARAMETERS                                                                             \
  global const uint *offsets, global const uint *marks, global const uint *words,                  \
      global const T *restrict x, global T *restrict result, global T *restrict carries,           \
      ulong4 starts, uint4 counts, ulong width, uint block, SLICED
#define COLUMN(entry) min(words[starts.s1 + (entry)], counts.s1 - 1)

#if FOR_GPU

// A group takes a tile. Its items compute the terms, fold each 16 of them, and then fold the rows.
KERNEL(GROUP) NAMED(fold_narrow_)(ROW_PARAMETERS) {
  local T terms[TILE_ROOM];
  local T sixteens[TILE_ROOM / 16];
  const uint id = get_local_id(0);
  const stretch own = find_stretch(marks + starts.s0, GROUP_INDEX, counts);
  const uint count = own.end - own.first;
  x += starts.s3;
  uint row = own.row + id;
  // The first row's offsets arrive while the terms do.
  uint from = row <= own.end_row ? offsets[row] : 0;
  uint to = row < own.end_row ? offsets[row + 1] : ~0u;
  if (count > 0) {
    uint columns[TILE_ROOM / GROUP];
    UNROLL_ON_DEVICE
    for (uint j = 0; j < TILE_ROOM / GROUP; ++j)
      columns[j] = COLUMN(own.first + min(j * GROUP + id, count - 1));
    UNROLL_ON_DEVICE
    for (uint j = 0; j < TILE_ROOM / GROUP; ++j)
      terms[j * GROUP + id] = WEIGHED(x[columns[j]], own.first + min(j * GROUP + id, count - 1));
  }
  SYNC();
  for (uint e = id; e < count / 16; e += GROUP) {
    T sum = NEUTRAL;
    UNROLL_ON_DEVICE
    for (uint j = 0; j < 16; ++j) {
      const T term = terms[16 * e + (j + e / 2) % 16];
      sum = FOLD(sum, term);
    }
    sixteens[e] = sum;
  }
  SYNC();
  while (row <= own.end_row) {
    const uint next = row + GROUP;
    uint e = clamp(from, own.first, own.end) - own.first;
    const uint end = clamp(to, own.first, own.end) - own.first;
    from = next <= own.end_row ? offsets[next] : 0;
    to = next < own.end_row ? offsets[next + 1] : ~0u;
    T sum = NEUTRAL;
    if (e + 32 <= end) {
      for (; e % 16 != 0; ++e)
        sum = FOLD(sum, terms[e]);
      for (; e + 16 <= end; e += 16)
        sum = FOLD(sum, sixteens[e / 16]);
    }
    for (; e < end; ++e)
      sum = FOLD(sum, terms[e]);
    *(row < own.end_row ? result + row : carries + GROUP_INDEX) = sum;
    row = next;
  }
}

#else

KERNEL(1) NAMED(fold_narrow_)(ROW_PARAMETERS) {
  const stretch own = find_stretch(marks + starts.s0, GROUP_INDEX, counts);
  x += starts.s3;
  size_t e = own.first;
  for (size_t row = own.row;; ++row) {
    const size_t end = row < own.end_row ? min(offsets[row + 1], own.end) : own.end;
    T sum = NEUTRAL;
    NO_UNROLL
    for (; e + 16 <= end; e += 16) {
      T parts[4] = {NEUTRAL, NEUTRAL, NEUTRAL, NEUTRAL};
      UNROLL
      for (size_t j = 0; j < 16; ++j) {
        const T term = WEIGHED(x[COLUMN(e + j)], e + j);
        parts[j % 4] = FOLD(parts[j % 4], term);
      }
      const T low = FOLD(parts[0], parts[1]), high = FOLD(parts[2], parts[3]), all = FOLD(low, high);
      sum = FOLD(sum, all);
    }
    NO_UNROLL
    for (; e + 4 <= end; e += 4) {
      UNROLL
      for (size_t j = 0; j < 4; ++j) {
        const T term = WEIGHED(x[COLUMN(e + j)], e + j);
        sum = FOLD(sum, term);
      }
    }
    NO_UNROLL
    for (; e < end; ++e) {
      const T term = WEIGHED(x[COLUMN(e)], e);
      sum = FOLD(sum, term);
    }
    if (row == own.end_row) {
      carries[GROUP_INDEX] = sum;
      return;
    }
    result[row] = sum;
  }
}

#endif

// An item takes WIDE_RUN columns of a tile.
KERNEL(GROUP) NAMED(fold_wide_)(ROW_PARAMETERS) {
  const ulong runs = DIVIDE_UP(width, WIDE_RUN);
  const ulong item = (ulong)GROUP_INDEX * GROUP + get_local_id(0), tile = item / runs;
  if (tile >= TILES)
    return;
  const ulong first = (item - tile * runs) * WIDE_RUN;
  const size_t count = FOR_GPU ? 1 : LEAST(WIDE_RUN, width - first);
  const stretch own = find_stretch(marks + starts.s0, tile, counts);
  x += starts.s3 + first;
  for (uint row = own.row, e = own.first; row <= own.end_row; ++row) {
    const uint end = row < own.end_row ? clamp(offsets[row + 1], e, own.end) : own.end;
    T sums[WIDE_RUN];
    for (size_t j = 0; j < count; ++j)
      sums[j] = NEUTRAL;
#if FOR_GPU
    for (; e + 8 <= end; e += 8) {
      T terms[8];
      UNROLL_ON_DEVICE
      for (uint j = 0; j < 8; ++j)
        terms[j] = WEIGHED(x[COLUMN(e + j) * width], e + j);
      UNROLL_ON_DEVICE
      for (uint j = 0; j < 8; ++j)
        sums[0] = FOLD(sums[0], terms[j]);
    }
#endif
    for (; e < end; ++e) {
      global const T* const from = x + COLUMN(e) * width;
      for (size_t j = 0; ON_HOST && j < count; j += 64 / sizeof(T))
        PREFETCH(x + COLUMN(min(e + 4, own.end - 1)) * width + j);
      for (size_t j = 0; j < count; ++j) {
        const T term = WEIGHED(from[j], e);
        sums[j] = FOLD(sums[j], term);
      }
    }
    global T* const to = (row < own.end_row ? result + row * width : carries + tile * width) + first;
    for (size_t j = 0; j < count; ++j)
      to[j] = sums[j];
  }
}

// A total, and for a real sum its rounding error.
typedef struct {
  T value, error;
} NAMED(total_);

INLINE NAMED(total_) NAMED(fold_run_)(NAMED(total_) total, global const T* from, ulong step, uint first,
                                      uint end) {
#if !ON_HOST
#  pragma unroll 8
#endif
  for (uint i = first; i < end; ++i) {
    const T a = total.value, b = from[i * step];
    total.value = FOLD(a, b);
    if (IS_REAL_SUM)
      total.error += (a - (total.value - (total.value - a))) + (b - (total.value - a));
  }
  return total;
}

INLINE T NAMED(finish_)(NAMED(total_) total) {
  // An infinite sum has no such error.
  return IS_REAL_SUM && total.error - total.error == 0 ? total.value + total.error : total.value;
}

// Only a block whose carries are all of one row is used.
KERNEL(GROUP) NAMED(fold_blocks_)(ROW_PARAMETERS) {
  marks += starts.s0;
  FOR_ITEMS(item, TILES / block * width, 256) {
    const uint first = item / width * block;
    NAMED(total_) total = {NEUTRAL, 0};
    if (marks[2 * (first + 1)] == marks[2 * (first + block)])
      total = NAMED(fold_run_)(total, carries + item % width, width, first, first + block);
    carries[TILES * width + item] = NAMED(finish_)(total);
  }
}

KERNEL(GROUP) NAMED(add_carries_)(ROW_PARAMETERS) {
  FOR_ITEMS(item, TILES * width, 1024) {
    const uint tile = item / width;
    const ulong column = item - tile * width;
    const stretch own = find_stretch(marks + starts.s0, tile, counts);
    const uint first = ((ulong)offsets[own.row] + own.row) / counts.s3;
    if (own.row == own.end_row || first >= tile)
      continue;
    global T* const to = result + own.row * width + column;
    const uint first_block = DIVIDE_UP(first, block), end_block = max(tile / block, first_block);
    NAMED(total_) total = {*to, 0};
    total = NAMED(fold_run_)(total, carries + column, width, first, min(first_block * block, tile));
    total = NAMED(fold_run_)(total, carries + TILES * width + column, width, first_block, end_block);
    total = NAMED(fold_run_)(total, carries + column, width, end_block * block, tile);
    *to = NAMED(finish_)(total);
  }
}
