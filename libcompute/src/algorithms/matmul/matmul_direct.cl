// Small and thin products on GPUs, straight from the factors. A group of SIDE x SIDE items computes
// a square tile, SPAN x SPAN elements each. The text is compiled once for each size of tile.

#undef TILE
#define TILE (SIDE * SPAN)

#ifndef SLICE
// The steps of k that local memory holds.
#  define SLICE 16
#  define LOADS (TILE * SLICE / (SIDE * SIDE))

// The elements of a slice that one item loads: at (outer, k), and then a constant step apart.
typedef struct {
  uint outer, k, outer_stride, k_stride;
  ulong start, stride;
} walk;

// Neighbouring items get neighbours in memory.
INLINE walk find_walk(factor f, uint tile, uint items) {
  const uint id = get_local_id(0);
  const bool along_k = f.depth_step == 1;
  walk w = {along_k ? id / SLICE : id % tile, along_k ? id % SLICE : id / tile,
            along_k ? items / SLICE : 0, along_k ? 0 : items / tile};
  w.start = w.outer * f.outer_step + w.k * f.depth_step;
  w.stride = w.outer_stride * f.outer_step + w.k_stride * f.depth_step;
  return w;
}

#  define LOAD_SLICE(to, from, READ, w, outers, depth)                                             \
    UNROLL                                                                                         \
    for (uint j = 0; j < LOADS; ++j)                                                               \
      to[j] = w.outer + j * w.outer_stride < (outers) && w.k + j * w.k_stride < (depth)            \
                  ? READ(from[w.start + j * w.stride])                                             \
                  : 0

#  define STORE_SLICE(to, from, w)                                                                 \
    UNROLL                                                                                         \
    for (uint j = 0; j < LOADS; ++j)                                                               \
      ((local T*)to[w.k + j * w.k_stride])[w.outer + j * w.outer_stride] = from[j]
#endif

KERNEL(SIDE* SIDE) JOIN(multiply_direct_, SIDE)(PRODUCT_PARAMETERS, SLICED) {
  typedef JOIN(T, SPAN) run;
  typedef union {
    run vector;
    T elements[SPAN];
  } fragment;
  // The padding spreads a column over the banks.
  local run slice_a[SLICE][SIDE + 1];
  local run slice_b[SLICE][SIDE + 1];
  const product p = OPEN_PRODUCT;
  const block own = find_block(p, GROUP_INDEX, TILE, TILE);
  const uint rows = LEAST(TILE, p.m - own.row);
  const uint columns = LEAST(TILE, p.n - own.column);
  a += own.matrix * p.a.batch_step + own.row * p.a.outer_step + own.first * p.a.depth_step;
  b += own.matrix * p.b.batch_step + own.column * p.b.outer_step + own.first * p.b.depth_step;
  const walk walk_a = find_walk(p.a, TILE, SIDE * SIDE);
  const walk walk_b = find_walk(p.b, TILE, SIDE * SIDE);
  const uint x = get_local_id(0) % SIDE;
  const uint y = get_local_id(0) / SIDE;
  T sums[SPAN][SPAN] = {{0}};
  T next_a[LOADS], next_b[LOADS];
  uint depth = LEAST(SLICE, own.depth);
  LOAD_SLICE(next_a, a, READ_A, walk_a, rows, depth);
  LOAD_SLICE(next_b, b, READ_B, walk_b, columns, depth);
  for (ulong done = 0; done < own.depth; done += SLICE) {
    STORE_SLICE(slice_a, next_a, walk_a);
    STORE_SLICE(slice_b, next_b, walk_b);
    SYNC();
    a += SLICE * p.a.depth_step;
    b += SLICE * p.b.depth_step;
    if (done + SLICE < own.depth) {
      depth = LEAST(SLICE, own.depth - done - SLICE);
      LOAD_SLICE(next_a, a, READ_A, walk_a, rows, depth);
      LOAD_SLICE(next_b, b, READ_B, walk_b, columns, depth);
    }
    UNROLL_ON_DEVICE
    for (uint k = 0; k < SLICE; ++k) {
      const fragment u = {slice_a[k][y]};
      const fragment v = {slice_b[k][x]};
      UNROLL
      for (uint i = 0; i < SPAN; ++i) {
        UNROLL
        for (uint j = 0; j < SPAN; ++j)
          sums[i][j] = u.elements[i] * v.elements[j] + sums[i][j];
      }
    }
    SYNC();
  }
  const ulong start = own.c_start + own.row * p.c_row_step + own.column;
  const ulong to = start + y * SPAN * p.c_row_step + x * SPAN;
  const bool whole_runs = sizeof(run) <= 16 && !IS_NARROW(p) && beta == 0 && columns == TILE &&
                          (own.c_start | p.c_row_step) % SPAN == 0;
  UNROLL
  for (uint i = 0; i < SPAN; ++i) {
    if (whole_runs) {
      fragment result;
      UNROLL
      for (uint j = 0; j < SPAN; ++j)
        result.elements[j] = alpha * sums[i][j];
      if (y * SPAN + i < rows)
        *(global run*)(c + to + i * p.c_row_step) = result.vector;
      continue;
    }
    UNROLL
    for (uint j = 0; j < SPAN; ++j)
      if (y * SPAN + i < rows && x * SPAN + j < columns)
        update(c, to + i * p.c_row_step + j, sums[i][j], alpha, beta, IS_NARROW(p));
  }
  FINISH_TILE(c, start, rows, columns);
}
