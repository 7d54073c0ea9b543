// Large products on Hopper GPUs. A group stays on its compute unit for several tiles of C, each of
// HEIGHT x 128. One of its items has the copy engine fill a ring of stages in local memory, and two
// teams of 128 items multiply what arrives, each for 64 columns:
//
//   global memory --copy engine--> STAGES x [A: HEIGHT x STEP | B: 128 x STEP] --teams--> sums
//
// The copy engine pads with zeros, so edges need no code. It arranges a factor in rows of 128 bytes.
// These run along k, or else along the factor's outer axis in squares of STEP x STEP. In row r, the
// piece of 16 bytes with the number i lies at i ^ r % 8, which spreads a column over the banks.
//
// This file has what all kernels share. A core adds `multiply_tile` for one kind of arithmetic, and
// `tiles.cl` makes a kernel of it. TILE_TYPE is an element in local memory.

// Marks what only the target sm_90a takes. See programs/hopper_binary.hpp.
#define HOPPER "//sm_90a "

#define TEXT_OF(x) #x
#define TEXT(x) TEXT_OF(x)
#define DO(text) __asm__ volatile(text ::: "memory")
#define DO_WITH(text, ...) __asm__ volatile(text ::__VA_ARGS__ : "memory")

#define STEP (128 / (uint)sizeof(TILE_TYPE))
#define LOCAL(type, address) (*(local type*)(size_t)(address))

// Sums leave a team in chunks of 32 x 64, for which each item has 16.
#define CHUNK_BYTES (32 * 64 * (uint)sizeof(T))
#define CHUNK_PLACE(row, column) (((row)*64 + ((column) ^ (row) / 2 % 4 * 8)) * (uint)sizeof(T))

// A place in the ring. Each stage has a barrier that opens when it is full, and one for empty.
typedef struct {
  uint stages, barriers, index, phase;
} ring;

#define FULL(at, index) ((at)->barriers + 16 * (index))
#define EMPTY(at, index) ((at)->barriers + 16 * (index) + 8)

INLINE void await_barrier(uint barrier, uint phase) {
  DO_WITH("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again; }",
          "r"(barrier), "r"(phase));
}

INLINE void advance(ring* at, uint stages) {
  if (++at->index == stages) {
    at->index = 0;
    at->phase ^= 1;
  }
}

// Waits for the next stage, and returns its address.
INLINE uint take_stage(const ring* at, uint stage_bytes) {
  await_barrier(FULL(at, at->index), at->phase);
  return at->stages + at->index * stage_bytes;
}

// Says that this warp has done with a stage.
INLINE void release_stage(const ring* at, uint index) {
#if !USES_WGMMA
  // The barrier does not keep the copy engine from overtaking loads that are still under way. A
  // `wgmma` that has ended has had its operands.
  DO("fence.proxy.async.shared::cta;");
#endif
  DO("bar.warp.sync 0xffffffff;");
  if (get_local_id(0) % 32 == 0)
    DO_WITH("mbarrier.arrive.shared::cta.b64 _, [%0];", "r"(EMPTY(at, index)));
}

INLINE void sync_team(uint team) {
  DO_WITH("bar.sync %0, 128;", "r"(1 + team));
}

#define SET_FIELD(map, field, operands, ...)                                                       \
  DO_WITH(HOPPER "tensormap.replace.tile." field " [%0], " operands ";", "r"(map), __VA_ARGS__)
#define SET_NUMBER(map, field, value) SET_FIELD(map, field ".shared::cta.b1024.b32", "%1", "n"(value))
#define SET_AXIS(map, axis, length, box)                                                           \
  SET_FIELD(map, "global_dim.shared::cta.b1024.b32", #axis ", %1", "r"((uint)(length)));           \
  SET_FIELD(map, "box_dim.shared::cta.b1024.b32", #axis ", %1", "r"((uint)(box)));                 \
  SET_FIELD(map, "element_stride.shared::cta.b1024.b32", #axis ", %1", "r"(1))

// Describes a batch of matrices to the copy engine, which then moves `rows` rows at a time.
INLINE void describe_matrices(uint map, ulong address, factor f, ulong outer, ulong depth, ulong batch,
                              uint rows) {
  const bool along_k = f.depth_step == 1;
  SET_FIELD(map, "global_address.shared::cta.b1024.b64", "%1", "l"(address));
  SET_FIELD(map, "rank.shared::cta.b1024.b32", "%1", "r"(2));
  SET_AXIS(map, 0, along_k ? depth : outer, STEP);
  SET_AXIS(map, 1, along_k ? outer : depth, along_k ? rows : STEP);
  SET_AXIS(map, 2, f.batch_step == 0 ? 1 : batch, 1);
  SET_FIELD(map, "global_stride.shared::cta.b1024.b64", "0, %1",
            "l"((ulong)((along_k ? f.outer_step : f.depth_step) * sizeof(TILE_TYPE))));
  SET_FIELD(map, "global_stride.shared::cta.b1024.b64", "1, %1",
            "l"((ulong)(f.batch_step * sizeof(TILE_TYPE))));
  SET_NUMBER(map, "elemtype", MAP_TYPE);
  SET_NUMBER(map, "swizzle_mode", SWIZZLE);
}

INLINE void acquire_map(ulong map) {
  DO_WITH("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", "l"(map));
}

// Starts to copy a factor's part of a stage.
INLINE void fetch_rows(uint to, ulong map, bool along_k, uint outer, uint k, uint matrix, uint rows,
                       uint barrier) {
  NO_UNROLL
  for (uint i = 0; i < rows; i += along_k ? rows : STEP)
    DO_WITH("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
            "[%0], [%1, {%2, %3, %4}], [%5];",
            "r"(to + 128 * i), "l"(map), "r"(along_k ? k : outer + i), "r"(along_k ? outer : k),
            "r"(matrix), "r"(barrier));
}

// Tiles are numbered by rows within bands of BAND columns of tiles, so that those under way share
// their factors in the cache.
INLINE block find_tile(product p, uint index, uint height, uint across, uint down) {
  const uint layer = index / (across * down);
  const uint band = index % (across * down) / (BAND * down);
  const uint within = index % (across * down) % (BAND * down);
  const uint width = min((uint)BAND, across - BAND * band);
  const ulong first = layer / (uint)p.batch * p.split_depth;
  const block result = {within / width * height,
                        (BAND * band + within % width) * 128,
                        layer % (uint)p.batch,
                        first,
                        LEAST(p.split_depth, p.k - first),
                        layer * p.c_batch_step};
  return result;
}

#if USES_WGMMA
// Tells `wgmma` where rows are in local memory.
INLINE ulong describe_rows(uint address) {
  return upsample(0x40000040u, (address & 0x3ffff) >> 4 | 512u << 16);
}

#  define WGMMA_FENCE() DO(HOPPER "wgmma.fence.sync.aligned;")
#  define WGMMA_COMMIT() DO(HOPPER "wgmma.commit_group.sync.aligned;")
#  define WGMMA_WAIT_FOR_EARLIER() DO(HOPPER "wgmma.wait_group.sync.aligned 1;")
#  define WGMMA_WAIT(d)                                                                            \
    __asm__ volatile(HOPPER "wgmma.wait_group.sync.aligned 0;" : SUM_OPERANDS(d) : : "memory")

// The instruction has 64 rows and up to 256 columns, so it computes the transpose: its left factor
// is a team's columns of B. The operands after the sums are called IN_0, IN_1 and so on.
#  define WGMMA(d, kind, operands, ...)                                                            \
    __asm__ volatile(HOPPER "wgmma.mma_async.sync.aligned.m64n" TEXT(HEIGHT) kind " {" SUM_NAMES   \
                            "}, " operands ";"                                                     \
                     : SUM_OPERANDS(d)                                                             \
                     : __VA_ARGS__)

// Puts an item's 16 sums into a chunk. They lie in two columns.
INLINE void put_wgmma_sums(uint to, const float* sums, uint column, uint gap) {
  const uint row = get_local_id(0) % 4 * 2;
  UNROLL
  for (uint i = 0; i < 16; ++i)
    LOCAL(float, to + CHUNK_PLACE(row, column + i / 2 % 2 * gap) + (i / 4 * 8 + i % 2) * 256) = sums[i];
}

// An item's first column if the left factor comes from local memory. The second is 8 further.
#  define PLAIN_COLUMN (get_local_id(0) / 32 % 4 * 16 + get_local_id(0) % 32 / 4)

// Multiplies `count` stages where they lie. `one(j)` is the j-th of the four instructions for each.
#  define MULTIPLY_IN_PLACE(one)                                                                   \
    uint last = 0;                                                                                 \
    NO_UNROLL                                                                                      \
    for (uint step = 0; step < count; ++step) {                                                    \
      const uint stage = take_stage(at, STAGE_BYTES);                                              \
      const ulong left = describe_rows(stage + B_START + team * 8192);                             \
      const ulong right = describe_rows(stage);                                                    \
      WGMMA_FENCE();                                                                               \
      one(0);                                                                                      \
      one(1);                                                                                      \
      one(2);                                                                                      \
      one(3);                                                                                      \
      WGMMA_COMMIT();                                                                              \
      WGMMA_WAIT_FOR_EARLIER();                                                                    \
      if (step > 0)                                                                                \
        release_stage(at, last);                                                                   \
      last = at->index;                                                                            \
      advance(at, STAGES);                                                                         \
    }                                                                                              \
    WGMMA_WAIT(sums);                                                                              \
    release_stage(at, last)
#endif

#define BUFFERS 2
#define SUMS (HEIGHT / 2)
#define B_START (A_PARTS * HEIGHT * 128)
#define STAGE_BYTES (B_START + 128 * 128)
#define OWN(name) JOIN(name##_, HEIGHT)
