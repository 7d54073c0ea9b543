// A matrix times a vector, for up to VECTOR_ROWS rows. It reads the matrix in the order of memory.
KERNEL(1) VECTOR_KERNEL(PRODUCT_PARAMETERS, uint height, SLICED) {
  const product p = OPEN_PRODUCT;
  const block own = find_block(p, GROUP_INDEX, height, 1);
  const size_t rows = LEAST(height, p.m - own.row);
  a += own.matrix * p.a.batch_step + own.row * p.a.outer_step + own.first * p.a.depth_step;
  b += own.matrix * p.b.batch_step + own.first * p.b.depth_step;
  T sums[VECTOR_ROWS];
  for (size_t i = 0; i < rows; ++i)
    sums[i] = 0;
  ulong done = 0;
  if (p.a.depth_step == 1 && p.b.depth_step == 1 && own.depth >= 4 * LANES) {
    done = own.depth / (4 * LANES) * (4 * LANES);
    for (size_t i = 0; i < rows; ++i) {
      VECTOR parts[4] = {0, 0, 0, 0};
      for (ulong k = 0; k < done; k += 4 * LANES) {
        UNROLL
        for (size_t v = 0; v < 4; ++v)
          parts[v] = GET_A(a + i * p.a.outer_step + k + v * LANES) * GET_B(b + k + v * LANES) + parts[v];
      }
      union {
        VECTOR vector;
        T elements[LANES];
      } total = {(parts[0] + parts[1]) + (parts[2] + parts[3])};
      UNROLL
      for (size_t j = 0; j < LANES; ++j)
        sums[i] += total.elements[j];
    }
  } else if (p.a.outer_step == 1) {
    for (; done + 4 <= own.depth; done += 4) {
      global const A_TYPE* from = a + done * p.a.depth_step;
      T x[4];
      UNROLL
      for (size_t k = 0; k < 4; ++k)
        x[k] = READ_B(b[(done + k) * p.b.depth_step]);
      size_t i = 0;
      for (; i + LANES <= rows; i += LANES) {
        VECTOR sum = JOIN(vload, LANES)(0, sums + i);
        UNROLL
        for (size_t k = 0; k < 4; ++k)
          sum = GET_A(from + k * p.a.depth_step + i) * x[k] + sum;
        JOIN(vstore, LANES)(sum, 0, sums + i);
      }
      for (; i < rows; ++i) {
        UNROLL
        for (size_t k = 0; k < 4; ++k)
          sums[i] = READ_A(from[k * p.a.depth_step + i]) * x[k] + sums[i];
      }
    }
  }
  for (size_t i = 0; i < rows; ++i) {
    T sum = sums[i];
    NO_UNROLL
    for (ulong k = done; k < own.depth; ++k)
      sum = READ_A(a[i * p.a.outer_step + k * p.a.depth_step]) * READ_B(b[k * p.b.depth_step]) + sum;
    update(c, own.c_start + (own.row + i) * p.c_row_step, sum, alpha, beta, IS_NARROW(p));
  }
  FINISH(c, own.c_start + own.row, rows);
}
