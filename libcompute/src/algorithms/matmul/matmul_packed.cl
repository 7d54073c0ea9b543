// Large products on GPUs. `pack` first copies each factor into panels, padded with zeros and in the
// order in which they are used, so the main kernel has no edges and no strides:
//
//   panel of A: [k][HEIGHT]      A group computes HEIGHT x WIDTH elements of C. DEPTH steps of k are
//   panel of B: [k][WIDTH]       one stage. STAGES of them rotate through local memory.
//
// With PRODUCTS > 0, tensor cores multiply. A panel then holds, for each 8 steps of k and each 16
// rows or columns, the four values that each lane of a warp gives to `mma`.

#if PRODUCTS
#  define GROUP (32 * DOWN * ACROSS)
#  define HEIGHT (16 * DOWN * ROWS)
#  define WIDTH (16 * ACROSS * COLUMNS)
#else
#  define GROUP (DOWN * ACROSS)
#  define HEIGHT (DOWN * ROWS)
#  define WIDTH (ACROSS * COLUMNS)
#endif

// The quads of one stage.
#define STAGE_A (HEIGHT * DEPTH / LANES)
#define STAGE_B (WIDTH * DEPTH / LANES)

// A group packs 64 rows or columns for 32 steps of k. The first `groups_a` groups take A.
KERNEL(256)
pack(global const A_TYPE* restrict a, global const B_TYPE* restrict b, global T* restrict panels_a,
     global T* restrict panels_b, ulong16 sizes, ulong2 starts, uint groups_a, SLICED) {
  local T tile[32][65];
  const product p = OPEN_PRODUCT;
  const bool is_a = GROUP_INDEX < groups_a;
  const uint index = GROUP_INDEX - (is_a ? 0 : groups_a);
  const ulong outer_step = is_a ? p.a.outer_step : p.b.outer_step;
  const ulong depth_step = is_a ? p.a.depth_step : p.b.depth_step;
  const ulong extent = is_a ? p.m : p.n;
  const uint panel = is_a ? HEIGHT : WIDTH;
  const uint deep = DIVIDE_UP(p.k, 32);
  const uint wide = (is_a ? DIVIDE_UP(p.m, HEIGHT) * HEIGHT : DIVIDE_UP(p.n, WIDTH) * WIDTH) / 64;
  const uint strip = index / deep;
  const ulong first_k = (ulong)(index % deep) * 32;
  const ulong first_outer = (ulong)(strip % wide) * 64;
  const ulong from = strip / wide * (is_a ? p.a.batch_step : p.b.batch_step);
  const uint id = get_local_id(0);
  T loaded[8];
  UNROLL
  for (uint j = 0; j < 8; ++j) {
    const ulong outer = first_outer + (depth_step == 1 ? id / 32 + 8 * j : id % 64);
    const ulong k = first_k + (depth_step == 1 ? id % 32 : id / 64 + 4 * j);
    const ulong place = from + outer * outer_step + k * depth_step;
    loaded[j] = outer >= extent || k >= p.k ? 0 : is_a ? READ_A(a[place]) : READ_B(b[place]);
  }
  UNROLL
  for (uint j = 0; j < 8; ++j)
    tile[depth_step == 1 ? id % 32 : id / 64 + 4 * j][depth_step == 1 ? id / 32 + 8 * j : id % 64] =
        loaded[j];
  SYNC();
  const uint strips = panel / 64;
  global T* to = (is_a ? panels_a : panels_b) + ((ulong)(strip / strips) * deep * 32 + first_k) * panel;
  const uint within = strip % strips * 64;
  UNROLL
  for (uint j = 0; j < 8 / LANES; ++j) {
    const uint place = id + 256 * j;
    quad packed;
#if PRODUCTS
    const uint outer = place / 32 % 4 * 16 + place % 32 / 4;
    const uint k = place / 128 * 8 + place % 4;
    UNROLL
    for (uint r = 0; r < 4; ++r) {
      const float x = tile[k + 4 * (is_a ? r / 2 : r % 2)][outer + 8 * (is_a ? r % 2 : r / 2)];
      packed.elements[r] = PRODUCTS == 1 && isfinite(x) ? round_to_tf32(x) : x;
    }
    ((global QUAD*)(to + place / 128 * 8 * panel + within * 8))[place % 128] = packed.vector;
#else
    const uint k = place / (64 / LANES);
    const uint outer = place % (64 / LANES) * LANES;
    UNROLL
    for (uint r = 0; r < LANES; ++r)
      packed.elements[r] = tile[k][outer + r];
    *(global QUAD*)(to + k * panel + within + outer) = packed.vector;
#endif
  }
}

#if USE_PTX
INLINE void copy_async(local QUAD* to, global const QUAD* from) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(size_t)to), "l"(from)
               : "memory");
}

// Starts to load the stage `index`, if there is one.
INLINE void start_stage(local QUAD* to, global const QUAD* a, global const QUAD* b, uint index,
                        uint count) {
  if (index < count) {
    UNROLL
    for (uint j = 0; j < STAGE_A; j += GROUP)
      copy_async(to + j, a + (ulong)index * STAGE_A + j);
    UNROLL
    for (uint j = 0; j < STAGE_B; j += GROUP)
      copy_async(to + STAGE_A + j, b + (ulong)index * STAGE_B + j);
  }
  __asm__ volatile("cp.async.commit_group;" ::: "memory");
}
#endif

#if PRODUCTS

// An item's sums are, for each 16 x 8 block of its warp, two neighbours in each of two rows.
#  define SUM_ROWS (2 * ROWS)
#  define SUM_RUNS (2 * COLUMNS)
#  define RUN 2
#  define ITEM_X(id) ((id) / 32 % ACROSS * COLUMNS * 32 + (id) % 32)
#  define ITEM_Y(id) ((id) / 32 / ACROSS * ROWS * 32 + (id) % 32)
#  define ROW_OF(y, i) ((y) / 32 * 16 + (y) % 32 / 4 + (i)*8)
#  define COLUMN_OF(x, j) ((x) / 32 * 16 + (x) % 4 * 2 + (j)*8)

INLINE float4 mma(float4 a, float2 b, float4 c) {
  float d0, d1, d2, d3;
  __asm__("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%10, %11, %12, %13};"
      : "=f"(d0), "=f"(d1), "=f"(d2), "=f"(d3)
      : "r"(as_uint(a.x)), "r"(as_uint(a.y)), "r"(as_uint(a.z)), "r"(as_uint(a.w)),
        "r"(as_uint(b.x)), "r"(as_uint(b.y)), "f"(c.x), "f"(c.y), "f"(c.z), "f"(c.w));
  return (float4)(d0, d1, d2, d3);
}

INLINE float4 high_part(float4 x) {
  return PRODUCTS == 1 ? x
                       : (float4)(round_to_tf32(x.x), round_to_tf32(x.y), round_to_tf32(x.z),
                                  round_to_tf32(x.w));
}

// Tensor cores round their sums toward zero. For three products, they therefore add up only CHAIN
// blocks of k, and ordinary additions do the rest.
#  define CHAIN (PRODUCTS == 1 || DEPTH == 8 ? 1 : 2)

INLINE void multiply_stage(local const QUAD* stage, uint x, uint y, T sums[][SUM_RUNS * RUN]) {
  UNROLL
  for (uint k = 0; k < DEPTH / 8; k += CHAIN) {
    float4 b[CHAIN][COLUMNS];
    UNROLL
    for (uint j = 0; j < CHAIN * COLUMNS; ++j)
      b[j / COLUMNS][j % COLUMNS] =
          stage[STAGE_A + (k + j / COLUMNS) * 2 * WIDTH + j % COLUMNS * 32 + x];
    UNROLL
    for (uint i = 0; i < ROWS; ++i) {
      float4 a[CHAIN];
      UNROLL
      for (uint link = 0; link < CHAIN; ++link)
        a[link] = stage[(k + link) * 2 * HEIGHT + i * 32 + y];
      UNROLL
      for (uint j = 0; j < SUM_RUNS; ++j) {
        T* upper = sums[2 * i] + 2 * j;
        T* lower = sums[2 * i + 1] + 2 * j;
        const float4 before = (float4)(upper[0], upper[1], lower[0], lower[1]);
        float4 sum = PRODUCTS == 1 ? before : (float4)0;
#  define HALF_OF(v) (j % 2 == 0 ? (v).lo : (v).hi)
        UNROLL
        for (uint link = 0; link < (PRODUCTS == 1 ? 0 : CHAIN); ++link) {
          const float4 v = b[link][j / 2];
          sum = mma(a[link] - high_part(a[link]), HALF_OF(high_part(v)), sum);
          sum = mma(high_part(a[link]), HALF_OF(v - high_part(v)), sum);
        }
        UNROLL
        for (uint link = 0; link < CHAIN; ++link)
          sum = mma(high_part(a[link]), HALF_OF(high_part(b[link][j / 2])), sum);
        if (PRODUCTS > 1)
          sum += before;
        upper[0] = sum.x;
        upper[1] = sum.y;
        lower[0] = sum.z;
        lower[1] = sum.w;
      }
    }
  }
}

#else

// An item's sums are quads, DOWN and ACROSS quads apart. 32 neighbouring items cover 4 x 8 quads, in
// an order that lets pairs of them share each load from local memory.
#  define SUM_ROWS ROWS
#  define SUM_RUNS (COLUMNS / LANES)
#  define RUN LANES
#  define ITEM_X(id) ((id) / 32 % (ACROSS / 8) * 8 + (id) / 2 % 8)
#  define ITEM_Y(id) ((id) / 32 / (ACROSS / 8) * 4 + (id) / 16 % 2 * 2 + (id) % 2)
#  define ROW_OF(y, i) (((i) / LANES * DOWN + (y)) * LANES + (i) % LANES)
#  define COLUMN_OF(x, j) (((j)*ACROSS + (x)) * LANES)

INLINE void multiply_stage(local const QUAD* stage, uint x, uint y, T sums[][SUM_RUNS * RUN]) {
  UNROLL_ON_DEVICE
  for (uint k = 0; k < DEPTH; ++k) {
    quad a[ROWS / LANES], b[COLUMNS / LANES];
    UNROLL
    for (uint i = 0; i < ROWS / LANES; ++i)
      a[i].vector = stage[k * (HEIGHT / LANES) + i * DOWN + y];
    UNROLL
    for (uint j = 0; j < COLUMNS / LANES; ++j)
      b[j].vector = stage[STAGE_A + k * (WIDTH / LANES) + j * ACROSS + x];
    UNROLL
    for (uint i = 0; i < ROWS; ++i) {
      UNROLL
      for (uint step = 0; step < COLUMNS; ++step) {
        // Back and forth, so that each product shares a factor with the last.
        const uint j = i % 2 == 0 ? step : COLUMNS - 1 - step;
        sums[i][j] = a[i / LANES].elements[i % LANES] * b[j / LANES].elements[j % LANES] + sums[i][j];
      }
    }
  }
}

#endif

KERNEL(GROUP) multiply_packed(PRODUCT_PARAMETERS, SLICED) {
  local QUAD stages[STAGES][STAGE_A + STAGE_B];
  const product p = OPEN_PRODUCT;
  const block own = find_block(p, GROUP_INDEX, HEIGHT, WIDTH);
  const uint id = get_local_id(0);
  const uint x = ITEM_X(id);
  const uint y = ITEM_Y(id);
  const ulong padded = DIVIDE_UP(p.k, 32) * 32;
  global const QUAD* from_a = (global const QUAD*)a + id +
                              (own.matrix * p.a.batch_step + own.row * padded + own.first * HEIGHT) / LANES;
  global const QUAD* from_b = (global const QUAD*)b + id +
                              (own.matrix * p.b.batch_step + own.column * padded + own.first * WIDTH) / LANES;
  const uint count = DIVIDE_UP(own.depth, DEPTH);
  T sums[SUM_ROWS][SUM_RUNS * RUN];
  UNROLL
  for (uint i = 0; i < SUM_ROWS * SUM_RUNS * RUN; ++i)
    sums[i / (SUM_RUNS * RUN)][i % (SUM_RUNS * RUN)] = 0;

#if USE_PTX
  UNROLL
  for (uint index = 0; index < STAGES - 1; ++index)
    start_stage(stages[index] + id, from_a, from_b, index, count);
  NO_UNROLL
  for (uint index = 0, ready = 0, spare = STAGES - 1; index < count; ++index) {
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    SYNC();
    start_stage(stages[spare] + id, from_a, from_b, index + STAGES - 1, count);
    multiply_stage(stages[ready], x, y, sums);
    spare = ready;
    ready = ready == STAGES - 1 ? 0 : ready + 1;
  }
#else
  // Each round loads one stage while it multiplies the one before.
  NO_UNROLL
  for (uint index = 0; index <= count; ++index, from_a += STAGE_A, from_b += STAGE_B) {
    QUAD next[(STAGE_A + STAGE_B) / GROUP];
    UNROLL
    for (uint j = 0; j < STAGE_A + STAGE_B; j += GROUP)
      next[j / GROUP] = index == count ? (QUAD)0 : j < STAGE_A ? from_a[j] : from_b[j - STAGE_A];
    if (index > 0)
      multiply_stage(stages[(index + 1) % 2], x, y, sums);
    UNROLL
    for (uint j = 0; j < STAGE_A + STAGE_B; j += GROUP)
      stages[index % 2][j + id] = next[j / GROUP];
    SYNC();
  }
#endif

  typedef JOIN(T, RUN) run;
  const uint rows = LEAST(HEIGHT, p.m - own.row);
  const uint columns = LEAST(WIDTH, p.n - own.column);
  const ulong start = own.c_start + own.row * p.c_row_step + own.column;
  global T* const to = c + start;
  if (!IS_NARROW(p) && beta == 0 && columns == WIDTH && (own.c_start | p.c_row_step) % RUN == 0) {
    UNROLL
    for (uint i = 0; i < SUM_ROWS; ++i) {
      UNROLL
      for (uint j = 0; j < SUM_RUNS; ++j) {
        union {
          run vector;
          T elements[RUN];
        } result;
        UNROLL
        for (uint r = 0; r < RUN; ++r)
          result.elements[r] = alpha * sums[i][j * RUN + r];
        if (ROW_OF(y, i) < rows)
          *(global run*)(to + ROW_OF(y, i) * p.c_row_step + COLUMN_OF(x, j)) = result.vector;
      }
    }
  } else {
    UNROLL_ON_DEVICE
    for (uint i = 0; i < SUM_ROWS; ++i) {
      UNROLL_ON_DEVICE
      for (uint j = 0; j < SUM_RUNS * RUN; ++j) {
        const uint column = COLUMN_OF(x, j / RUN) + j % RUN;
        if (ROW_OF(y, i) < rows && column < columns)
          update(c, start + ROW_OF(y, i) * p.c_row_step + column, sums[i][j], alpha, beta, IS_NARROW(p));
      }
    }
  }
  FINISH_TILE(c, start, rows, columns);
}
