// Small and thin products on GPUs, straight from the factors. A group of SIDE x SIDE items computes
// a square tile, SPAN x SPAN elements each. The text is compiled once for each size of tile.

#undef TILE
#define TILE (SIDE * SPAN)

#ifndef SLICE
// 16 bytes, the widest load.
#  define QUAD JOIN(T, LANES)

typedef union {
  QUAD vector;
  T elements[LANES];
} quad;

// The steps of k that local memory holds.
#  define SLICE 16
#  define SHARED_DEPTH 1024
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

#  define LOAD_SLICE(to, from, w, outers, depth)                                                   \
    UNROLL                                                                                         \
    for (uint j = 0; j < LOADS; ++j)                                                               \
      to[j] = w.outer + j * w.outer_stride < (outers) && w.k + j * w.k_stride < (depth)            \
                  ? from[w.start + j * w.stride]                                                   \
                  : 0

#  define STORE_SLICE(to, from, w)                                                                 \
    UNROLL                                                                                         \
    for (uint j = 0; j < LOADS; ++j)                                                               \
      ((local T*)to[w.k + j * w.k_stride])[w.outer + j * w.outer_stride] = from[j]

// Products in which an element of a factor is used once or hardly more: a matrix times a vector, and
// tiny matrices. A team of 2^shift items computes one element of C. Its members are neighbours,
// unless neighbouring items should take neighbouring rows.
KERNEL(256) multiply_dots(PRODUCT_PARAMETERS, uint shift, uint by_rows, SLICED) {
  local T sums[256];
  local T shared[SHARED_DEPTH];
  const product p = OPEN_PRODUCT;
  const uint id = get_local_id(0);
  const uint width = 1u << shift;
  const uint teams = 256 >> shift;
  const uint lane = by_rows ? id >> (8 - shift) : id & (width - 1);
  const ulong team = (ulong)GROUP_INDEX * teams + (by_rows ? id & (teams - 1) : id >> shift);
  const ulong line = team / p.n;
  const ulong column = team - line * p.n;
  const ulong layer = line / p.m;
  const ulong row = line - layer * p.m;
  const ulong split = layer / p.batch;
  const ulong matrix = layer - split * p.batch;
  const ulong first = split * p.split_depth;
  const ulong depth = split < p.splits ? LEAST(p.split_depth, p.k - first) : 0;
  ulong from_a = matrix * p.a.batch_step + row * p.a.outer_step + first * p.a.depth_step;
  ulong from_b = matrix * p.b.batch_step + column * p.b.outer_step + first * p.b.depth_step;
  T sum = 0;
  ulong k = 0;
  // A short vector is fetched once for the group, as it may lie in the host's memory.
  const bool shares = by_rows && p.n * p.batch * p.splits == 1 && p.k <= SHARED_DEPTH;
  UNROLL
  for (uint j = 0; j < SHARED_DEPTH; j += 256)
    if (shares && j + id < p.k)
      shared[j + id] = b[(j + id) * p.b.depth_step];
  SYNC();
  if (shares) {
#  pragma unroll 8
    for (uint i = lane; i < (uint)depth; i += width)
      sum = a[from_a + i * p.a.depth_step] * shared[i] + sum;
    k = depth;
  } else if (p.a.depth_step == 1 && p.b.depth_step == 1 && (from_a | from_b) % LANES == 0) {
    quad parts = {(QUAD)0};
    for (; k + 4 * LANES * width <= depth; k += 4 * LANES * width) {
      QUAD x[4], y[4];
      UNROLL
      for (uint j = 0; j < 4; ++j) {
        x[j] = ((global const QUAD*)(a + from_a + k))[lane + j * width];
        y[j] = ((global const QUAD*)(b + from_b + k))[lane + j * width];
      }
      parts.vector += (x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3]);
    }
    UNROLL
    for (uint j = 0; j < LANES; ++j)
      sum += parts.elements[j];
  }
  k += lane;
  from_a += k * p.a.depth_step;
  from_b += k * p.b.depth_step;
  for (; k + 7 * width < depth; k += 8 * width) {
    T x[8], y[8];
    UNROLL
    for (uint j = 0; j < 8; ++j, from_a += p.a.depth_step << shift, from_b += p.b.depth_step << shift) {
      x[j] = a[from_a];
      y[j] = b[from_b];
    }
    UNROLL
    for (uint j = 0; j < 8; ++j)
      sum = x[j] * y[j] + sum;
  }
  for (; k < depth; k += width, from_a += p.a.depth_step << shift, from_b += p.b.depth_step << shift)
    sum = a[from_a] * b[from_b] + sum;
  sums[id] = sum;
  for (uint step = width / 2; step > 0; step /= 2) {
    SYNC();
    if (lane < step)
      sums[id] += sums[id + (by_rows ? step * teams : step)];
  }
  if (lane == 0 && split < p.splits) {
    const ulong place = layer * p.c_batch_step + row * p.c_row_step + column;
    update(c + place, sums[id], alpha, beta);
    FINISH(c, place, 1);
  }
}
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
  LOAD_SLICE(next_a, a, walk_a, rows, depth);
  LOAD_SLICE(next_b, b, walk_b, columns, depth);
  for (ulong done = 0; done < own.depth; done += SLICE) {
    STORE_SLICE(slice_a, next_a, walk_a);
    STORE_SLICE(slice_b, next_b, walk_b);
    SYNC();
    a += SLICE * p.a.depth_step;
    b += SLICE * p.b.depth_step;
    if (done + SLICE < own.depth) {
      depth = LEAST(SLICE, own.depth - done - SLICE);
      LOAD_SLICE(next_a, a, walk_a, rows, depth);
      LOAD_SLICE(next_b, b, walk_b, columns, depth);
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
  global T* const to = c + start + y * SPAN * p.c_row_step + x * SPAN;
  const bool whole_runs = sizeof(run) <= 16 && beta == 0 && columns == TILE &&
                          (own.c_start | p.c_row_step) % SPAN == 0;
  UNROLL
  for (uint i = 0; i < SPAN; ++i) {
    if (whole_runs) {
      fragment result;
      UNROLL
      for (uint j = 0; j < SPAN; ++j)
        result.elements[j] = alpha * sums[i][j];
      if (y * SPAN + i < rows)
        *(global run*)(to + i * p.c_row_step) = result.vector;
      continue;
    }
    UNROLL
    for (uint j = 0; j < SPAN; ++j)
      if (y * SPAN + i < rows && x * SPAN + j < columns)
        update(to + i * p.c_row_step + j, sums[i][j], alpha, beta);
  }
  FINISH_TILE(c, start, rows, columns);
}
