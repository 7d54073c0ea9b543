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
    marks[2 * tile] = low;
    marks[2 * tile + 1] = LEAST(tile * counts.s3 - low, counts.s2);
  }
}

// The rows that end in a tile, and its entries. The last of these belong to `end_row`.
typedef struct {
  uint row, end_row, first, end;
} stretch;

// Whatever the marks are, the tiles stay within the matrix and leave out no row.
INLINE stretch find_stretch(global const uint* marks, uint tile, uint4 counts) {
  marks += 2 * (size_t)tile;
  stretch own;
  own.row = tile == 0 ? 0 : min(marks[0], counts.s0);
  own.end_row = (tile + 1ul) * counts.s3 >= counts.s0 + counts.s2 ? counts.s0 : clamp(marks[2], own.row, counts.s0);
  own.first = min(marks[1], counts.s2);
  own.end = clamp(marks[3], own.first, min(own.first + TILE_ROOM, counts.s2));
  return own;
}
