// Float products on NVIDIA GPUs whose A is tall, and is read only once, so that packing it would
// cost more than it saves. Its rows must be aligned to 16 bytes. B may have any steps.
//
// A group of 128 items computes a tile of 128 x 64. An item has every 16th row, and two runs of four
// columns. Slices of 16 steps of k arrive in local memory two rounds before their use.

#define TALL_ROWS 128
#define TALL_COLUMNS 64
#define TALL_STAGES 3

typedef struct {
  // The padding spreads neighbouring rows over the banks.
  float4 a[TALL_ROWS][4 + 1];
  float4 b[16][TALL_COLUMNS / 4 + 1];
} tall_stage;

// Copies `size` bytes, or fills them with zeros.
#define START_COPY(cache, size, to, from, exists)                                                  \
  __asm__ volatile("cp.async." cache ".shared.global [%0], [%1], " #size ", %2;" ::"r"(            \
                       (uint)(size_t)(to)),                                                         \
                   "l"(from), "r"((exists) ? size : 0)                                             \
                   : "memory")

KERNEL(128) multiply_tall(PRODUCT_PARAMETERS, SLICED) {
  local tall_stage stages[TALL_STAGES];
#ifdef HOPPER
  DO("//sm_90a-entry .maxnreg 128");
#endif
  const product p = OPEN_PRODUCT;
  const block own = find_block(p, GROUP_INDEX, TALL_ROWS, TALL_COLUMNS);
  const uint rows = LEAST(TALL_ROWS, p.m - own.row);
  const uint columns = LEAST(TALL_COLUMNS, p.n - own.column);
  const int depth = own.depth;
  const uint id = get_local_id(0);
  const walk w = find_walk(p.b, TALL_COLUMNS, 128);
  a += own.matrix * p.a.batch_step + (own.row + id / 4) * p.a.outer_step + own.first + id % 4 * 4;
  b += own.matrix * p.b.batch_step + own.column * p.b.outer_step + own.first * p.b.depth_step + w.start;
  const uint x = id % 8;
  const uint y = id / 8;
  float sums[8][8] = {{0}};
  NO_UNROLL
  for (int k = 0, ready = 1, spare = 0; k < depth + 16 * (TALL_STAGES - 1); k += 16) {
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(TALL_STAGES - 2) : "memory");
    SYNC();
    if (k < depth) {
      UNROLL
      for (uint j = 0; j < TALL_ROWS; j += 32)
        START_COPY("cg", 16, &stages[spare].a[id / 4 + j][id % 4], a + j * p.a.outer_step,
                   id / 4 + j < rows && k + id % 4 * 4 < depth);
      UNROLL
      for (uint j = 0; j < 8; ++j)
        START_COPY("ca", 4, (local float*)stages[spare].b[w.k + j * w.k_stride] + w.outer + j * w.outer_stride,
                   b + j * w.stride, w.outer + j * w.outer_stride < columns && k + w.k + j * w.k_stride < depth);
      a += 16;
      b += 16 * p.b.depth_step;
    }
    __asm__ volatile("cp.async.commit_group;" ::: "memory");
    if (k >= 16 * (TALL_STAGES - 1)) {
      UNROLL
      for (uint part = 0; part < 4; ++part) {
        quad u[8];
        UNROLL
        for (uint i = 0; i < 8; ++i)
          u[i].vector = stages[ready].a[y + 16 * i][part];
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
    ready = ready == TALL_STAGES - 1 ? 0 : ready + 1;
  }
  const ulong start = own.c_start + own.row * p.c_row_step + own.column;
  const bool whole_runs = beta == 0 && (own.c_start | p.c_row_step | columns) % 4 == 0;
  UNROLL
  for (uint e = 0; e < 16; ++e) {
    const uint row = y + 16 * (e / 2);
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
