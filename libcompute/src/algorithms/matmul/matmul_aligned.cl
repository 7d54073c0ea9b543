// Float products on NVIDIA GPUs for which a copy of a factor would cost more than it saves. The rows of
// A must be aligned to 16 bytes. With ALIGNED_B, so must those of B, which may else have any steps.
//
// A group has TILE_ROWS items, and computes a tile of TILE_ROWS x 64. An item has eight rows, and two
// runs of four columns. Slices of 16 steps of k pass through a ring of stages in local memory. The text
// is compiled once for each kind of B.

// Copies `size` bytes, or fills them with zeros. They pass through the unit's own cache, as all groups
// may read one small factor.
#define START_COPY(size, to, from, exists)                                                         \
  __asm__ volatile("cp.async.ca.shared.global [%0], [%1], " #size ", %2;" ::"r"((uint)(size_t)(to)), \
                   "l"(from), "r"((exists) ? size : 0)                                             \
                   : "memory")

KERNEL(TILE_ROWS) JOIN(multiply_aligned_, TILE_ROWS)(PRODUCT_PARAMETERS, SLICED) {
  local struct {
    // The padding spreads neighbouring rows over the banks.
    float4 a[TILE_ROWS][4 + 1];
    float4 b[16][16 + 1];
  } stages[TILE_STAGES];
#ifdef HOPPER
  DO("//sm_90a-entry .maxnreg 128");
#endif
  const product p = OPEN_PRODUCT;
  const block own = find_block(p, GROUP_INDEX, TILE_ROWS, 64);
  const uint rows = LEAST(TILE_ROWS, p.m - own.row);
  const uint columns = LEAST(64, p.n - own.column);
  const int depth = own.depth;
  const uint id = get_local_id(0);
#if ALIGNED_B
  const walk w = {id % 16 * 4, id / 16, 0, TILE_ROWS / 16, id / 16 * p.b.depth_step + id % 16 * 4,
                  TILE_ROWS / 16 * p.b.depth_step};
#else
  const walk w = find_walk(p.b, 64, TILE_ROWS);
#endif
  a += own.matrix * p.a.batch_step + (own.row + id / 4) * p.a.outer_step + own.first + id % 4 * 4;
  b += own.matrix * p.b.batch_step + own.column * p.b.outer_step + own.first * p.b.depth_step + w.start;
  // Neighbouring items share their loads in pairs, which halves the cost of those.
  const uint x = id / 2 % 8;
  const uint y = id / 16 * 2 + id % 2;
  float sums[8][8] = {{0}};
  NO_UNROLL
  for (int k = 0, ready = 1, spare = 0; k < depth + 16 * (TILE_STAGES - 1); k += 16) {
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(TILE_STAGES - 2) : "memory");
    SYNC();
    if (k < depth) {
      UNROLL
      for (uint j = 0; j < TILE_ROWS; j += TILE_ROWS / 4)
        START_COPY(16, &stages[spare].a[id / 4 + j][id % 4], a + j * p.a.outer_step,
                   id / 4 + j < rows && k + id % 4 * 4 < depth);
      UNROLL
      for (uint j = 0; j < (ALIGNED_B ? 256 : 1024) / TILE_ROWS; ++j) {
        const uint step = w.k + j * w.k_stride;
        const uint column = w.outer + j * w.outer_stride;
        local float* const to = (local float*)stages[spare].b[step] + column;
#if ALIGNED_B
        START_COPY(16, to, b + j * w.stride, column < columns && k + step < depth);
#else
        START_COPY(4, to, b + j * w.stride, column < columns && k + step < depth);
#endif
      }
      a += 16;
      b += 16 * p.b.depth_step;
    }
    __asm__ volatile("cp.async.commit_group;" ::: "memory");
    if (k >= 16 * (TILE_STAGES - 1)) {
      UNROLL
      for (uint part = 0; part < 4; ++part) {
        quad u[8];
        UNROLL
        for (uint i = 0; i < 8; ++i)
          u[i].vector = stages[ready].a[y + TILE_ROWS / 8 * i][part];
        UNROLL
        for (uint step = 0; step < 4; ++step) {
          const quad v[2] = {{stages[ready].b[4 * part + step][x]}, {stages[ready].b[4 * part + step][x + 8]}};
          UNROLL
          for (uint e = 0; e < 64; ++e) {
            // Back and forth, so that each product shares a factor with the last.
            const uint i = e / 8;
            const uint j = i % 2 == 0 ? e % 8 : 7 - e % 8;
            sums[i][j] = u[i].elements[step] * v[j / 4].elements[j % 4] + sums[i][j];
          }
        }
      }
    }
    spare = ready;
    ready = ready == TILE_STAGES - 1 ? 0 : ready + 1;
  }
  const ulong start = own.c_start + own.row * p.c_row_step + own.column;
  const bool whole_runs = beta == 0 && (own.c_start | p.c_row_step | columns) % 4 == 0;
  UNROLL
  for (uint e = 0; e < 16; ++e) {
    const uint row = y + TILE_ROWS / 8 * (e / 2);
    const uint column = 4 * x + 32 * (e % 2);
    const float* const run = sums[e / 2] + 4 * (e % 2);
    global float* const to = c + start + row * p.c_row_step + column;
    if (whole_runs) {
      if (row < rows && column < columns)
        *(global float4*)to = alpha * (float4)(run[0], run[1], run[2], run[3]);
      continue;
    }
    UNROLL
    for (uint j = 0; j < 4; ++j)
      if (row < rows && column + j < columns)
        update(to, j, run[j], alpha, beta, false);
  }
  FINISH_TILE(c, start, rows, columns);
}
