// The core for floats in their own arithmetic. Both factors lie along their outer axis, unswizzled.
// With A along k, the compiler could not keep its operands in different banks of registers.
//
// A team is 16 x 8 items. An item has every 16th run of four rows, and every 8th run of four columns.
// Neighbouring items share their loads in pairs, which halves the cost of those.

#ifndef ITEM_X
#  define ITEM_X ((uint)get_local_id(0) / 2 % 8)
#  define ITEM_Y ((uint)get_local_id(0) % 128 / 16 * 2 + (uint)get_local_id(0) % 2)
#endif

INLINE void OWN(load_step)(quad* a, quad* b, uint from_a, uint from_b) {
  UNROLL
  for (uint j = 0; j < 2; ++j)
    b[j].vector = LOCAL(float4, from_b + j * 4096);
  UNROLL
  for (uint i = 0; i < HEIGHT / 64; ++i)
    a[i].vector = LOCAL(float4, from_a + i * 8192);
}

INLINE void OWN(multiply_tile)(float* sums, ring* at, uint team, uint count, bool a_along_k,
                               bool b_along_k) {
  enum { UNROLLED = 2048 / HEIGHT };
  NO_UNROLL
  for (uint step = 0; step < count; ++step) {
    const uint stage = take_stage(at, STAGE_BYTES);
    const uint from_a = stage + ITEM_Y / 8 * 4096 + ITEM_Y % 8 * 16;
    const uint from_b = stage + B_START + team * 8192 + ITEM_X * 16;
    // Each value is loaded a step before its use. What the last step loads is not used.
    quad a[2][HEIGHT / 64], b[2][2];
    OWN(load_step)(a[0], b[0], from_a, from_b);
    NO_UNROLL
    for (uint first = 0; first < STEP * 128; first += UNROLLED * 128) {
      UNROLL
      for (uint k = 0; k < UNROLLED; ++k) {
        const uint next = first + (k + 1) * 128;
        OWN(load_step)(a[(k + 1) % 2], b[(k + 1) % 2], from_a + next, from_b + next);
        UNROLL
        for (uint e = 0; e < SUMS; ++e) {
          // Back and forth, so that each product shares a factor with the last.
          const uint j = e / (HEIGHT / 16);
          const uint i = j % 2 == 0 ? e % (HEIGHT / 16) : HEIGHT / 16 - 1 - e % (HEIGHT / 16);
          sums[8 * i + j] =
              fma(a[k % 2][i / 4].elements[i % 4], b[k % 2][j / 4].elements[j % 4], sums[8 * i + j]);
        }
      }
    }
    release_stage(at, at->index);
    advance(at, STAGES);
  }
}

// A chunk has two rows of each run. Vector stores would tie the sums to the banks of their factors.
INLINE void OWN(put_sums)(uint to, const float* sums, bool b_along_k) {
  UNROLL
  for (uint i = 0; i < 16; ++i)
    LOCAL(volatile float, to + CHUNK_PLACE(2 * ITEM_Y, 4 * ITEM_X) + i / 8 * 256 + i / 4 % 2 * 128 +
                              i % 4 * 4) = sums[i];
}
