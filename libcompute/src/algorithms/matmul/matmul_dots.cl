// Products in which an element of a factor is used once or hardly more: a matrix times a vector, and
// tiny matrices. A team of 2^shift items computes one element of C. Its members are neighbours,
// unless neighbouring items should take neighbouring rows.

#define SHARED_DEPTH 1024

KERNEL(256) VECTOR_KERNEL(PRODUCT_PARAMETERS, uint shift, uint by_rows, SLICED) {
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
      shared[j + id] = READ_B(b[(j + id) * p.b.depth_step]);
  SYNC();
  if (shares) {
#  pragma unroll 8
    for (uint i = lane; i < (uint)depth; i += width)
      sum = READ_A(a[from_a + i * p.a.depth_step]) * shared[i] + sum;
    k = depth;
  } else if (p.a.depth_step == 1 && p.b.depth_step == 1 && (from_a | from_b) % LANES == 0) {
    quad parts = {(QUAD)0};
    for (; k + 4 * LANES * width <= depth; k += 4 * LANES * width) {
      QUAD x[4], y[4];
      UNROLL
      for (uint j = 0; j < 4; ++j) {
        x[j] = WIDEN_A(QUAD, ((global const JOIN(A_TYPE, LANES)*)(a + from_a + k))[lane + j * width]);
        y[j] = WIDEN_B(QUAD, ((global const JOIN(B_TYPE, LANES)*)(b + from_b + k))[lane + j * width]);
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
      x[j] = READ_A(a[from_a]);
      y[j] = READ_B(b[from_b]);
    }
    UNROLL
    for (uint j = 0; j < 8; ++j)
      sum = x[j] * y[j] + sum;
  }
  for (; k < depth; k += width, from_a += p.a.depth_step << shift, from_b += p.b.depth_step << shift)
    sum = READ_A(a[from_a]) * READ_B(b[from_b]) + sum;
  sums[id] = sum;
  for (uint step = width / 2; step > 0; step /= 2) {
    SYNC();
    if (lane < step)
      sums[id] += sums[id + (by_rows ? step * teams : step)];
  }
  if (lane == 0 && split < p.splits) {
    const ulong place = layer * p.c_batch_step + row * p.c_row_step + column;
    update(c, place, sums[id], alpha, beta, IS_NARROW(p));
    FINISH(c, place, 1);
  }
}
