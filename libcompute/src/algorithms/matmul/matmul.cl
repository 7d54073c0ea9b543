// What the kernels for C = alpha A B + beta C share. T is the type of the sums, unsigned for integers.
//
// A is stored as A_TYPE, and WIDEN_A(type, x) makes a T or a vector of such elements. The same holds
// for B. With NARROW_RESULT, C has 16 bits, which FROM_RESULT and TO_RESULT convert.

#pragma OPENCL FP_CONTRACT ON

#define READ_A(x) WIDEN_A(T, x)
#define READ_B(x) WIDEN_B(T, x)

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
// one at a time. C then has no gaps. If C has several columns, a GPU can instead have
// FINISH_VALUE(variable, row, column) change an element that is yet to be stored.
#ifndef FINISH
#  define FINISH_PARAMETERS
#  define FINISH_ARGUMENTS
#  define FINISH(c, first, count)
#  define FINISH_VALUE(variable, row, column)
#  define FINISH_TILE(c, first, rows, columns)
#else
// All items of a group finish the tile that they have just stored.
#  define FINISH_TILE(c, first, rows, columns)                                                     \
    barrier(CLK_GLOBAL_MEM_FENCE);                                                                 \
    for (uint e = get_local_id(0); p.finish != 0 && e < rows * columns; e += get_local_size(0))    \
    FINISH(c, first + e / columns * p.c_row_step + e % columns, 1)
#endif

#define PRODUCT_PARAMETERS                                                                         \
  global const A_TYPE *restrict a, global const B_TYPE *restrict b, global T *c, T alpha, T beta,  \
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

// The sums of a part of the depth are never narrow.
#define IS_NARROW(p) (NARROW_RESULT && (p).splits == 1)

INLINE T read_c(global const T* c, ulong place, bool is_narrow) {
#if NARROW_RESULT
  if (is_narrow)
    return FROM_RESULT(((global const ushort*)c)[place]);
#endif
  return c[place];
}

INLINE void write_c(global T* c, ulong place, T value, bool is_narrow) {
#if NARROW_RESULT
  if (is_narrow) {
    ((global ushort*)c)[place] = TO_RESULT(value);
    return;
  }
#endif
  c[place] = value;
}

// Does not read C if beta is zero.
INLINE void update(global T* c, ulong place, T sum, T alpha, T beta, bool is_narrow) {
  write_c(c, place, beta == 0 ? alpha * sum : alpha * sum + beta * read_c(c, place, is_narrow),
          is_narrow);
}

#if USE_PTX
// Tensor cores would cut off what this rounds.
INLINE float round_to_tf32(float x) {
  return as_float((as_uint(x) + 0x1000) & 0xffffe000);
}
#endif

#if FOR_GPU
// 16 bytes of sums, the widest load.
#  define QUAD JOIN(T, LANES)

typedef union {
  QUAD vector;
  T elements[LANES];
} quad;
#endif

// A group has 256 elements on a CPU. On a GPU, each `team` of its items has one.
#if FOR_GPU
KERNEL(256)
add_splits(global const T* restrict parts, global T* c, T alpha, T beta, ulong16 sizes,
           uint team FINISH_PARAMETERS, SLICED) {
  local T sums[256];
  const product p = read_product(sizes);
  const ulong total = p.batch * p.m * p.n;
  const uint id = get_local_id(0);
  const uint width = 256 / team;
  const ulong own = (ulong)GROUP_INDEX * width + id % width;
  T sum = 0;
#  pragma unroll 8
  for (uint split = id / width; split < (own < total ? (uint)p.splits : 0); split += team)
    sum += parts[split * total + own];
  sums[id] = sum;
  SYNC();
  if (id >= width || own >= total)
    return;
  for (uint member = 1; member < team; ++member)
    sum += sums[id + member * width];
  // The matrices of C follow each other like rows.
  update(c, own / p.n * p.c_row_step + own % p.n, sum, alpha, beta, true);
  FINISH(c, own, 1);
}
#else
KERNEL(1)
add_splits(global const T* restrict parts, global T* c, T alpha, T beta, ulong16 sizes,
           uint team FINISH_PARAMETERS, SLICED) {
  const product p = read_product(sizes);
  const ulong total = p.batch * p.m * p.n;
  const ulong first = (ulong)GROUP_INDEX * 256;
  const size_t count = LEAST(256, total - first);
  T sums[256];
  for (size_t j = 0; j < count; ++j)
    sums[j] = 0;
  for (uint split = 0; split < (uint)p.splits; ++split)
    for (size_t j = 0; j < count; ++j)
      sums[j] += parts[split * total + first + j];
  ulong row = first / p.n;
  ulong column = first - row * p.n;
  for (size_t j = 0; j < count; ++j) {
    update(c, row * p.c_row_step + column, sums[j], alpha, beta, true);
    if (++column == p.n) {
      column = 0;
      ++row;
    }
  }
  FINISH(c, first, count);
}
#endif
