// The core for doubles, on `mma`. A lies along k, and B along its columns. A warp has 16 rows of each
// chunk, and 32 columns. It computes the transpose, for which each load gives operands in their order.
//
// Any order of k will do if both factors follow it. The one here is free of bank conflicts.

INLINE void OWN(multiply_tile)(double* sums, ring* at, uint team, uint count, bool a_along_k,
                               bool b_along_k) {
  const uint id = get_local_id(0);
  const uint line = id % 32 / 4;
  NO_UNROLL
  for (uint step = 0; step < count; ++step) {
    const uint stage = take_stage(at, STAGE_BYTES);
    UNROLL
    for (uint turn = 0; turn < 2; ++turn) {
      const uint pair = id % 4 * 2 + (turn ^ id / 2 % 2);
      const uint from_a = stage + (id / 64 % 2 * 16 + line) * 128 + (pair ^ line) * 16;
      double2 b[4];
      UNROLL
      for (uint j = 0; j < 4; ++j) {
        const uint k = 2 * pair + j % 2;
        b[j] = LOCAL(double2, stage + B_START + team * 8192 + id / 32 % 2 * 4096 + j / 2 * 2048 +
                                  k * 128 + (line ^ k % 8) * 16);
      }
      UNROLL
      for (uint i = 0; i < HEIGHT / 16; ++i) {
        const double2 a = LOCAL(double2, from_a + i / 2 * 4096 + i % 2 * 1024);
        UNROLL
        for (uint j = 0; j < 4; j += 2) {
          double* const d = sums + 8 * i + 2 * j;
          __asm__("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
                  "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                  : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
                  : "d"(b[j].x), "d"(b[j].y), "d"(b[j + 1].x), "d"(b[j + 1].y), "d"(a.x), "d"(a.y));
        }
      }
    }
    release_stage(at, at->index);
    advance(at, STAGES);
  }
}

INLINE void OWN(put_sums)(uint to, const double* sums, bool b_along_k) {
  const uint id = get_local_id(0);
  const uint row = id / 64 % 2 * 16 + id % 4 * 2;
  const uint column = id / 32 % 2 * 32 + id % 32 / 4 * 2;
  UNROLL
  for (uint i = 0; i < 16; ++i)
    LOCAL(double, to + CHUNK_PLACE(row, column + i / 4 % 2 * 16) + (i / 8 * 8 + i % 2) * 512 +
                      i / 2 % 2 * 8) = sums[i];
}
