// The core for tf32 and tf32x3. `wgmma` reads this type from local memory only along k. A always
// lies that way. A B that does not goes through registers.
//
// For tf32, the copy engine has rounded the factors. For tf32x3, A comes as a high and a low part,
// and B is split here.

#ifndef TF32_STEP
#  define TF32_STEP(j)                                                                             \
    WGMMA(sums, "k8.f32.tf32.tf32", IN_0 ", " IN_1 ", 1, 1, 1", "l"(left + 2 * j), "l"(right + 2 * j))

// Multiplies 8 steps of k. Unless `adds`, it replaces the sums.
#  define FROM_REGISTERS(d, b, right, adds)                                                        \
    WGMMA(d, "k8.f32.tf32.tf32", "{" IN_0 ", " IN_1 ", " IN_2 ", " IN_3 "}, " IN_4 ", " #adds ", 1, 1", \
          "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w), "l"(right))

// An item takes two neighbouring columns. This order keeps a load free of bank conflicts.
INLINE uint first_column(void) {
  const uint id = get_local_id(0);
  return id / 64 % 2 * 32 + id / 8 % 2 * 16 + id / 32 % 2 * 8 + id / 16 % 2 * 4 + id / 4 % 2 * 2;
}

// Loads an item's part of B for the steps of k from 8 j on.
INLINE uint4 load_columns(uint b, uint j) {
  const uint column = first_column();
  const uint k = get_local_id(0) % 4;
  const uint own = column / 32 * 4096 + k * 128 + (column % 32 * 4 ^ k * 16);
  uint x, y, z, w;
  __asm__ volatile("ld.shared.v2.b32 {%0, %1}, [%4]; ld.shared.v2.b32 {%2, %3}, [%5];"
                   : "=&r"(x), "=&r"(y), "=&r"(z), "=&r"(w)
                   : "r"(b + own + j * 1024), "r"(b + (own ^ 64) + 512 + j * 1024)
                   : "memory");
  return (uint4)(x, y, z, w);
}
#endif

INLINE void OWN(multiply_tile)(float* sums, ring* at, uint team, uint count, bool a_along_k,
                               bool b_along_k) {
#if A_PARTS == 1
  if (b_along_k) {
    MULTIPLY_IN_PLACE(TF32_STEP);
    return;
  }
  uint last = 0;
  NO_UNROLL
  for (uint step = 0; step < count; ++step) {
    const uint stage = take_stage(at, STAGE_BYTES);
    const ulong right = describe_rows(stage);
    // Half of the registers are loaded while the other half is in use.
    UNROLL
    for (uint j = 0; j < 4; j += 2) {
      const uint4 first = load_columns(stage + B_START + team * 8192, j);
      const uint4 second = load_columns(stage + B_START + team * 8192, j + 1);
      WGMMA_FENCE();
      FROM_REGISTERS(sums, first, right + 2 * j, 1);
      FROM_REGISTERS(sums, second, right + 2 * j + 2, 1);
      WGMMA_COMMIT();
      WGMMA_WAIT_FOR_EARLIER();
      if (j == 0 && step > 0)
        release_stage(at, last);
    }
    last = at->index;
    advance(at, STAGES);
  }
  WGMMA_WAIT(sums);
  release_stage(at, last);
#else
  // Tensor cores round their sums toward zero. They therefore add up only one stage, with the small
  // terms first, and ordinary additions do the rest.
  float part[SUMS];
  UNROLL
  for (uint i = 0; i < SUMS; ++i)
    part[i] = 0;
  NO_UNROLL
  for (uint step = 0; step < count; ++step) {
    const uint stage = take_stage(at, STAGE_BYTES);
    const ulong a_high = describe_rows(stage);
    const ulong a_low = describe_rows(stage + HEIGHT * 128);
    uint4 high[4], low[4];
    UNROLL
    for (uint j = 0; j < 4; ++j) {
      const uint4 whole = load_columns(stage + B_START + team * 8192, j);
      high[j] = (whole + 0x1000) & 0xffffe000;
      low[j] = as_uint4(as_float4(whole) - as_float4(high[j]));
      __asm__ volatile("" : "+r"(high[j].x), "+r"(high[j].y), "+r"(high[j].z), "+r"(high[j].w),
                            "+r"(low[j].x), "+r"(low[j].y), "+r"(low[j].z), "+r"(low[j].w));
    }
    WGMMA_FENCE();
    FROM_REGISTERS(part, low[0], a_high, 0);
    UNROLL
    for (uint j = 1; j < 4; ++j)
      FROM_REGISTERS(part, low[j], a_high + 2 * j, 1);
    UNROLL
    for (uint j = 0; j < 8; ++j)
      FROM_REGISTERS(part, high[j % 4], (j < 4 ? a_low : a_high) + j % 4 * 2, 1);
    WGMMA_COMMIT();
    WGMMA_WAIT(part);
    release_stage(at, at->index);
    advance(at, STAGES);
    UNROLL
    for (uint i = 0; i < SUMS; ++i)
      sums[i] += part[i];
  }
#endif
}

INLINE void OWN(put_sums)(uint to, const float* sums, bool b_along_k) {
  put_wgmma_sums(to, sums, b_along_k ? PLAIN_COLUMN : first_column(), b_along_k ? 8 : 1);
}
