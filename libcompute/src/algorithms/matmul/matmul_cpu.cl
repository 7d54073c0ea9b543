// Matrix products for CPUs. One work item computes a block of C, DEPTH steps of k at a time:
//
//                 PANELS of B, packed, in the L2 cache
//                 +----+----+----+----+
//          DEPTH  |    |    |    |    |
//   +---------+   +----+----+----+----+
//   | ROWS    |   |tile| -> |    |    |   a tile is ROWS x VECTORS registers of LANES elements
//   +---------+   +----+----+----+----+
//   a strip of A, in the L1 cache

#define VECTOR JOIN(T, LANES)
#define PANEL (VECTORS * LANES)
#define WIDTH (PANELS * PANEL)

typedef struct __attribute__((packed)) {
  VECTOR value;
} unaligned;

#define GET(address) (((global const unaligned*)(address))->value)
#define PUT(address) (((global unaligned*)(address))->value)

// Reads a vector of a factor.
#define UNALIGNED(type, address)                                                                   \
  (((global const struct __attribute__((packed)) { JOIN(type, LANES) value; }*)(address))->value)
#define GET_A(address) WIDEN_A(VECTOR, UNALIGNED(A_TYPE, address))
#define GET_B(address) WIDEN_B(VECTOR, UNALIGNED(B_TYPE, address))

INLINE void pack_panels(local VECTOR* to, global const B_TYPE* b, factor f, size_t depth, size_t width) {
  const size_t whole = f.outer_step == 1 ? width / PANEL : 0;
  for (size_t k = 0; k < depth && whole > 0; ++k) {
    for (size_t panel = 0; panel < whole; ++panel) {
      global const B_TYPE* from = b + k * f.depth_step + panel * PANEL;
      PREFETCH(from + 4 * f.depth_step);
      UNROLL
      for (size_t v = 0; v < VECTORS; ++v)
        to[(panel * depth + k) * VECTORS + v] = GET_B(from + v * LANES);
    }
  }
  for (size_t panel = whole; panel * PANEL < width; ++panel) {
    const size_t columns = LEAST(PANEL, width - panel * PANEL);
    for (size_t k = 0; k < depth; ++k) {
      local VECTOR* row = to + (panel * depth + k) * VECTORS;
      global const B_TYPE* from = b + k * f.depth_step + panel * PANEL * f.outer_step;
      UNROLL
      for (size_t v = 0; v < VECTORS; ++v)
        row[v] = 0;
      NO_UNROLL
      for (size_t j = 0; j < columns; ++j)
        ((local T*)row)[j] = READ_B(from[j * f.outer_step]);
    }
  }
}

// Rows past the last repeat it. Their sums are not stored.
INLINE void pack_strip(local T* to, global const A_TYPE* a, factor f, size_t depth, size_t rows) {
  size_t k = 0;
  global const A_TYPE* from[ROWS];
  UNROLL
  for (size_t i = 0; i < ROWS; ++i)
    from[i] = a + LEAST(i, rows - 1) * f.outer_step;
  for (; f.depth_step == 1 && k + LANES <= depth; k += LANES) {
    UNROLL
    for (size_t i = 0; i < ROWS; ++i)
      ((local unaligned*)(to + i * DEPTH + k))->value = GET_A(from[i] + k);
  }
  NO_UNROLL
  for (; k < depth; ++k) {
    UNROLL
    for (size_t i = 0; i < ROWS; ++i)
      to[i * DEPTH + k] = READ_A(from[i][k * f.depth_step]);
  }
}

INLINE void multiply_tile(local const T* strip, local const VECTOR* panel, size_t depth,
                          global T* c, ulong c_step, size_t rows, size_t columns, T alpha, T beta) {
  VECTOR sums[ROWS][VECTORS];
  UNROLL
  for (size_t i = 0; i < ROWS; ++i) {
    UNROLL
    for (size_t v = 0; v < VECTORS; ++v) {
      sums[i][v] = 0;
      PREFETCH(c + i * c_step + v * LANES + LANES - 1);
    }
  }
#pragma unroll 4
  for (size_t k = 0; k < depth; ++k) {
    UNROLL
    for (size_t i = 0; i < ROWS; ++i) {
      const VECTOR x = strip[i * DEPTH + k];
      UNROLL
      for (size_t v = 0; v < VECTORS; ++v)
        sums[i][v] = x * panel[k * VECTORS + v] + sums[i][v];
    }
  }
  if (columns == PANEL) {
    UNROLL
    for (size_t i = 0; i < ROWS; ++i) {
      UNROLL
      for (size_t v = 0; v < VECTORS; ++v) {
        global T* to = c + i * c_step + v * LANES;
        if (i < rows)
          PUT(to) = beta == 0 ? alpha * sums[i][v] : alpha * sums[i][v] + beta * GET(to);
      }
    }
    return;
  }
  union {
    VECTOR vectors[VECTORS];
    T elements[PANEL];
  } edge[ROWS];
  UNROLL
  for (size_t i = 0; i < ROWS; ++i) {
    UNROLL
    for (size_t v = 0; v < VECTORS; ++v)
      edge[i].vectors[v] = sums[i][v];
  }
  NO_UNROLL
  for (size_t i = 0; i < rows; ++i) {
    NO_UNROLL
    for (size_t j = 0; j < columns; ++j)
      update(c, i * c_step + j, edge[i].elements[j], alpha, beta, false);
  }
}

KERNEL(1) multiply_blocks(PRODUCT_PARAMETERS, uint height, uint width, SLICED) {
  local VECTOR panels[PANELS * DEPTH * VECTORS];
  local T strip[ROWS * DEPTH];
  const product p = OPEN_PRODUCT;
  const block own = find_block(p, GROUP_INDEX, height, width);
  const size_t rows = LEAST(height, p.m - own.row);
  const size_t columns = LEAST(width, p.n - own.column);
  a += own.matrix * p.a.batch_step + own.row * p.a.outer_step + own.first * p.a.depth_step;
  b += own.matrix * p.b.batch_step + own.column * p.b.outer_step + own.first * p.b.depth_step;
  const ulong start = own.c_start + own.row * p.c_row_step + own.column;
  const size_t strip_lines = ROWS * DEPTH * sizeof(T) / 64;
  const size_t lines_per_tile = DIVIDE_UP(strip_lines / ROWS, DIVIDE_UP(columns, PANEL));
  ulong k = 0;
  do {
    const size_t depth = LEAST(DEPTH, own.depth - k);
    pack_panels(panels, b + k * p.b.depth_step, p.b, depth, columns);
    for (size_t i = 0; i < rows; i += ROWS) {
      global const A_TYPE* from = a + i * p.a.outer_step + k * p.a.depth_step;
      pack_strip(strip, from, p.a, depth, LEAST(ROWS, rows - i));
      size_t fetched = p.a.depth_step == 1 ? 0 : depth;
      for (size_t j = 0; j < columns; j += PANEL) {
        // The next strip arrives bit by bit, while this one is in use.
        for (size_t line = 0; line < lines_per_tile && fetched < depth; ++line) {
          UNROLL
          for (size_t next = ROWS; next < 2 * ROWS; ++next)
            PREFETCH(from + next * p.a.outer_step + fetched);
          fetched += 64 / sizeof(T);
        }
        multiply_tile(strip, panels + j / PANEL * depth * VECTORS, depth,
                      c + start + i * p.c_row_step + j, p.c_row_step, LEAST(ROWS, rows - i),
                      LEAST(PANEL, columns - j), alpha, k == 0 ? beta : 1);
      }
      NO_UNROLL
      for (size_t row = i; k + depth == own.depth && row < LEAST(i + ROWS, rows); ++row)
        FINISH(c, start + row * p.c_row_step, columns);
    }
    k += DEPTH;
  } while (k < own.depth);
}
