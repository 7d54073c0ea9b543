// The tiles of a sparse matrix, as csr_layout.hpp describes them. `counts` are the rows, the columns,
// the entries, and the steps of a tile.

#define TILES DIVIDE_UP((ulong)counts.s0 + counts.s2, counts.s3)

KERNEL(GROUP) NAMED(find_)(global const uint* restrict offsets, global uint* restrict marks,
                           uint4 counts, SLICED) {
  FOR_ITEMS(tile, TILES + 1, 256) {
    uint low = 0;
    for (uint high = counts.s0; low < high;) {
      const uint middle = low + (high - low) / 2;
      if ((ulong)offsets[middle + 1] + middle < tile * counts.s3)
        low = middle + 1;
      else
        high = middle;
    }
    marks[tile] = low;
  }
}

// The rows that end in a tile, and its entries. The last of these belong to `end_row`.
typedef struct {
  uint row, end_row, first, end;
} stretch;

// Whatever the marks are, the tiles stay within the matrix and leave out no row.
INLINE stretch find_stretch(global const uint* marks, uint tile, uint4 counts) {
  const uint total = counts.s0 + counts.s2;
  const uint from = tile * counts.s3, to = from + min(counts.s3, total - from);
  stretch own;
  own.row = tile == 0 ? 0 : min(marks[tile], counts.s0);
  own.end_row = to == total ? counts.s0 : clamp(marks[tile + 1], own.row, counts.s0);
  own.first = min(from - own.row, counts.s2);
  own.end = clamp(to - own.end_row, own.first, min(own.first + counts.s3, counts.s2));
  return own;
}
