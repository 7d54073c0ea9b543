// What the kernels for C = alpha A B + beta C share. T is the element type, unsigned for integers.

#pragma OPENCL FP_CONTRACT ON

// A factor has `outer` rows (A) or columns (B), and the depth k. Its steps are in elements, so one
// kernel serves all transpositions and leading dimensions.
typedef struct {
  ulong outer_step;
  ulong depth_step;
  ulong batch_step;
} factor;

// The depth is cut into `splits` parts of `split_depth`. With more than one, C is a scratch array
// with a batch of matrices for each part, which `add_splits` then sums. With one, a launch may take
// only the part from `first_depth` on.
typedef struct {
  ulong m, n, k, batch;
  factor a, b;
  ulong c_row_step, c_batch_step;
  ulong splits, split_depth, first_depth;
  ulong finish;
} product;

// A script does element-wise work to C while that is still in the cache. FINISH(c, first, count)
// does the work with the number `p.finish` to a run of finished elements, of which a GPU gives it
// one at a time. C then has no gaps.
#ifndef FINISH
#  define FINISH_PARAMETERS
#  define FINISH(c, first, count)
#  define FINISH_TILE(c, first, rows, columns)
#else
// All items of a group finish the tile that they have just stored.
#  define FINISH_TILE(c, first, rows, columns)                                                     \
    barrier(CLK_GLOBAL_MEM_FENCE);                                                                 \
    for (uint e = get_local_id(0); p.finish != 0 && e < rows * columns; e += get_local_size(0))    \
    FINISH(c, first + e / columns * p.c_row_step + e % columns, 1)
#endif

#define PRODUCT_PARAMETERS                                                                         \
  global const T *restrict a, global const T *restrict b, global T *c, T alpha, T beta,            \
      ulong16 sizes, ulong2 starts FINISH_PARAMETERS

// Moves `a` and `b` to their first elements, and gives the sizes.
#define OPEN_PRODUCT (a += starts.s0, b += starts.s1, read_product(sizes))

INLINE product read_product(ulong16 x) {
  const product result = {x.s0, x.s1, x.s2, x.s3, {x.s4, x.s5, x.s6}, {x.s7, x.s8, x.s9},
                          x.sa, x.sb, x.sc, x.sd, x.se, x.sf};
  return result;
}

// The part of a product that one work group computes.
typedef struct {
  ulong row, column, matrix, first, depth;
  // Where its matrix starts in C.
  ulong c_start;
} block;

INLINE block find_block(product p, uint index, uint height, uint width) {
  const uint across = DIVIDE_UP(p.n, width);
  const uint down = DIVIDE_UP(p.m, height);
  const uint layer = index / across / down;
  const uint matrix = layer % (uint)p.batch;
  const ulong first = p.first_depth + layer / (uint)p.batch * p.split_depth;
  const block result = {(ulong)(index / across % down) * height,
                        (ulong)(index % across) * width,
                        matrix,
                        first,
                        LEAST(p.split_depth, p.k - first),
                        layer * p.c_batch_step};
  return result;
}

// Does not read C if beta is zero.
INLINE void update(global T* c, T sum, T alpha, T beta) {
  *c = beta == 0 ? alpha * sum : alpha * sum + beta * *c;
}

#define SPLIT_ITEMS (FOR_GPU ? 1 : 256)

KERNEL(FOR_GPU ? 64 : 1)
add_splits(global const T* restrict parts, global T* c, T alpha, T beta,
           ulong16 sizes FINISH_PARAMETERS) {
  const product p = read_product(sizes);
  const ulong total = p.batch * p.m * p.n;
  const ulong first = get_global_id(0) * SPLIT_ITEMS;
  if (first >= total)
    return;
  const size_t count = FOR_GPU ? 1 : LEAST(SPLIT_ITEMS, total - first);
  T sums[SPLIT_ITEMS];
  for (size_t j = 0; j < count; ++j)
    sums[j] = 0;
#if FOR_GPU
#  pragma unroll 16
#endif
  for (uint split = 0; split < (uint)p.splits; ++split)
    for (size_t j = 0; j < count; ++j)
      sums[j] += parts[split * total + first + j];
  // The matrices of C follow each other like rows.
  ulong row = first / p.n;
  ulong column = first - row * p.n;
  for (size_t j = 0; j < count; ++j) {
    update(c + row * p.c_row_step + column, sums[j], alpha, beta);
    if (++column == p.n) {
      column = 0;
      ++row;
    }
  }
  FINISH(c, first, count);
}
