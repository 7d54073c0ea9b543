// The core for 16-bit factors. `wgmma` reads both from local memory, in either direction.

#undef NARROW_STEP
#define NARROW_STEP(j)                                                                             \
  WGMMA(sums, "k16.f32." PTX_TYPE "." PTX_TYPE, IN_0 ", " IN_1 ", 1, 1, 1, " IN_2 ", " IN_3,       \
        "l"(left + j * (TURNS_B ? 128 : 2)), "l"(right + j * (TURNS_A ? 128 : 2)), "n"(TURNS_B),   \
        "n"(TURNS_A))

INLINE void OWN(multiply_tile)(float* sums, ring* at, uint team, uint count, bool a_along_k,
                               bool b_along_k) {
  if (a_along_k && b_along_k) {
    enum { TURNS_A = 0, TURNS_B = 0 };
    MULTIPLY_IN_PLACE(NARROW_STEP);
  } else if (a_along_k) {
    enum { TURNS_A = 0, TURNS_B = 1 };
    MULTIPLY_IN_PLACE(NARROW_STEP);
  } else if (b_along_k) {
    enum { TURNS_A = 1, TURNS_B = 0 };
    MULTIPLY_IN_PLACE(NARROW_STEP);
  } else {
    enum { TURNS_A = 1, TURNS_B = 1 };
    MULTIPLY_IN_PLACE(NARROW_STEP);
  }
}

INLINE void OWN(put_sums)(uint to, const float* sums, bool b_along_k) {
  put_wgmma_sums(to, sums, PLAIN_COLUMN, 8);
}

#if NARROW_RESULT
// Has the copy engine store a team's sums in 16 bits, 64 rows at a time, while the team goes on.
INLINE void OWN(send_sums)(const float* sums, float alpha, uint buffers, uint* sent, uint team,
                           ulong map, block tile) {
  const uint id = get_local_id(0) % 128;
  const uint lane = id % 32;
  const uint own = (lane / 16 * 8 + lane % 8) * 128 + ((id / 32 * 2 + lane / 8 % 2) ^ lane % 8) * 16;
  UNROLL
  for (uint part = 0; part < HEIGHT / 64; ++part) {
    const uint buffer = buffers + (*sent)++ % BUFFERS * CHUNK_BYTES;
    if (id == 0)
      DO_WITH("cp.async.bulk.wait_group.read %0;", "n"(BUFFERS - 1));
    sync_team(team);
    UNROLL
    for (uint i = 0; i < 4; ++i) {
      uint pairs[4];
      UNROLL
      for (uint j = 0; j < 4; ++j) {
        const float* const pair = sums + 32 * part + 8 * i + 2 * j;
        __asm__("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;"
                : "=r"(pairs[j])
                : "f"(alpha * pair[1]), "f"(alpha * pair[0]));
      }
      DO_WITH("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};",
              "r"(buffer + own + 2048 * i), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]));
    }
    DO("fence.proxy.async.shared::cta;");
    sync_team(team);
    if (id == 0)
      DO_WITH("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
              "cp.async.bulk.commit_group;",
              "l"(map), "r"((uint)tile.column + 64 * team), "r"((uint)tile.row + 64 * part),
              "r"((uint)tile.matrix), "r"(buffer));
  }
}
#endif
