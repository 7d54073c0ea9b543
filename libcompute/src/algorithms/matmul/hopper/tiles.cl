// The kernel around a core. The text is compiled once for each HEIGHT.

// Stores a team's sums, with alpha, beta and a script's further work. They pass through local memory,
// so that a warp writes along a row.
INLINE void OWN(store_sums)(const T* sums, uint buffers, uint team, bool b_along_k, block tile,
                            product p, global T* c, T alpha, T beta FINISH_PARAMETERS) {
  const uint y = get_local_id(0) / 64 % 2;
  const uint x = get_local_id(0) % 64;
  const ulong column = tile.column + 64 * team + x;
  const int rows = LEAST(HEIGHT, p.m - tile.row);
  NO_UNROLL
  for (int chunk = 0; chunk < HEIGHT / 32; ++chunk) {
    const uint buffer = buffers + chunk % 2 * CHUNK_BYTES;
    // A compiler that saw through this choice would index the sums, and move them out of registers.
    uint chosen = 1 << chunk;
    __asm__ volatile("" : "+r"(chosen));
    UNROLL
    for (uint i = 0; i < HEIGHT / 32; ++i)
      if (chosen >> i & 1)
        OWN(put_sums)(buffer, sums + 16 * i, b_along_k);
    sync_team(team);
    // The pairs of rows in a chunk are ROW_GAP apart in the tile.
    const int first = chunk / (ROW_GAP / 2) * 16 * ROW_GAP + chunk % (ROW_GAP / 2) * 2 + y;
    const int live = column < p.n ? rows - first : 0;
    const ulong row = tile.row + first;
    const ulong place = tile.c_start + row * p.c_row_step + column;
    T values[16];
    UNROLL
    for (uint i = 0; i < 16; ++i)
      values[i] = alpha * LOCAL(T, buffer + y * 64 * (uint)sizeof(T) + CHUNK_PLACE(2 * i, x));
    if (beta != 0) {
      UNROLL
      for (int i = 0; i < 16; ++i)
        values[i] += beta * (ROW_GAP * i < live ? read_c(c, place + ROW_GAP * i * p.c_row_step, IS_NARROW(p)) : 0);
    }
    if (live > 0 && p.finish != 0) {
      UNROLL
      for (int i = 0; i < 16; ++i)
        FINISH_VALUE(values[i], tile.matrix * p.m + row + (ROW_GAP * i < live ? ROW_GAP * i : 0), column);
    }
    UNROLL
    for (int i = 0; i < 16; ++i)
      if (ROW_GAP * i < live)
        write_c(c, place + ROW_GAP * i * p.c_row_step, values[i], IS_NARROW(p));
  }
}

// Each `wave` groups take `rounds` times as many tiles. `maps` has 384 bytes for each group.
KERNEL(384)
OWN(multiply_tiles)(PRODUCT_PARAMETERS, global uchar* maps, uint wave, uint rounds, SLICED) {
  enum { BUFFER_BYTES = 2 * BUFFERS * CHUNK_BYTES };
  uint room;
  DO("//sm_90a-entry .maxnreg 168");
  __asm__ volatile(HOPPER "{ .shared .align 1024 .b8 room[%1]; mov.u32 %0, room; }"
                   : "=r"(room)
                   : "n"(STAGES * STAGE_BYTES + BUFFER_BYTES + 3 * 128 + 16 * STAGES));
  const product p = OPEN_PRODUCT;
  const uint id = get_local_id(0);
  const uint buffers = room + STAGES * STAGE_BYTES;
  ring at = {room, buffers + BUFFER_BYTES + 3 * 128, 0, 0};
  const bool a_along_k = A_ALONG_K;
  const bool b_along_k = B_ALONG_K;
  // The copy engine stores 16 bytes at a time, also past the end of a row.
  const bool sends = IS_NARROW(p) && beta == 0 && p.finish == 0 &&
                     (p.n | p.c_row_step | p.c_batch_step) % 8 == 0;
  const ulong own_maps = (((ulong)maps + 127) & ~127UL) + (ulong)GROUP_INDEX * 384;

  // A warp for each of A, B and C drafts its description in local memory.
  if (id < (sends ? 96 : 64)) {
    const uint draft = buffers + BUFFER_BYTES + id / 32 * 128;
    DO_WITH("st.shared.b32 [%0], 0; bar.warp.sync 0xffffffff;", "r"(draft + id % 32 * 4));
    const factor of_c = {p.c_row_step, 1, p.c_batch_step};
    factor of_a = p.a;
    if (A_PARTS == 2)
      of_a.batch_step = p.m * p.a.outer_step;
    if (id == 0)
      describe_matrices(draft, (ulong)a, of_a, p.m, p.k, A_PARTS * (p.a.batch_step == 0 ? 1 : p.batch), HEIGHT);
    if (id == 32)
      describe_matrices(draft, (ulong)b, p.b, p.n, p.k, p.batch, 128);
    if (NARROW_RESULT && id == 64)
      describe_matrices(draft, (ulong)c, of_c, p.m, p.n, p.batch, 64);
    DO_WITH("bar.warp.sync 0xffffffff; tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic"
            ".release.gpu.sync.aligned [%0], [%1], 128;",
            "l"(own_maps + id / 32 * 128), "r"(draft));
  }
  if (id / 32 == 3 && id % 32 < STAGES) {
    DO_WITH("mbarrier.init.shared::cta.b64 [%0], 1;", "r"(FULL(&at, id % 32)));
    DO_WITH("mbarrier.init.shared::cta.b64 [%0], 8;", "r"(EMPTY(&at, id % 32)));
    DO("fence.mbarrier_init.release.cluster;");
  }
  SYNC();

  const uint across = DIVIDE_UP(p.n, 128);
  const uint down = DIVIDE_UP(p.m, HEIGHT);
  const uint first = GROUP_INDEX / wave * wave * rounds + GROUP_INDEX % wave;
  const uint end = LEAST(first + wave * rounds, p.splits * p.batch * across * down);
  if (id < 128) {
    DO(HOPPER "setmaxnreg.dec.sync.aligned.u32 40;");
    if (id == 0) {
      acquire_map(own_maps);
      acquire_map(own_maps + 128);
      NO_UNROLL
      for (uint index = first; index < end; index += wave) {
        const block tile = find_tile(p, index, HEIGHT, across, down);
        NO_UNROLL
        for (uint k = tile.first; k < (uint)(tile.first + tile.depth); k += STEP) {
          const uint stage = at.stages + at.index * STAGE_BYTES;
          const uint full = FULL(&at, at.index);
          await_barrier(EMPTY(&at, at.index), at.phase ^ 1);
          DO_WITH("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(full), "n"(STAGE_BYTES));
          UNROLL
          for (uint part = 0; part < A_PARTS; ++part)
            fetch_rows(stage + part * HEIGHT * 128, own_maps, a_along_k, tile.row, k,
                       (p.a.batch_step == 0 ? 0 : A_PARTS * tile.matrix) + part, HEIGHT, full);
          fetch_rows(stage + B_START, own_maps + 128, b_along_k, tile.column, k,
                     p.b.batch_step == 0 ? 0 : tile.matrix, 128, full);
          advance(&at, STAGES);
        }
      }
    }
  } else {
    DO(HOPPER "setmaxnreg.inc.sync.aligned.u32 232;");
    uint team, sent = 0;
    // The shuffle tells the compiler that this is the same in a whole warp.
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, 0, 31, 0xffffffff;" : "=r"(team) : "r"(id / 128 - 1));
    const uint own_buffers = buffers + team * BUFFERS * CHUNK_BYTES;
    if (sends && id % 128 == 0)
      acquire_map(own_maps + 256);
    NO_UNROLL
    for (uint index = first; index < end; index += wave) {
      const block tile = find_tile(p, index, HEIGHT, across, down);
      T sums[SUMS];
      UNROLL
      for (uint i = 0; i < SUMS; ++i)
        sums[i] = 0;
      OWN(multiply_tile)(sums, &at, team, DIVIDE_UP(tile.depth, STEP), a_along_k, b_along_k);
#if NARROW_RESULT
      if (sends) {
        OWN(send_sums)(sums, alpha, own_buffers, &sent, team, own_maps + 256, tile);
        continue;
      }
#endif
      OWN(store_sums)(sums, own_buffers, team, b_along_k, tile, p, c, alpha, beta FINISH_ARGUMENTS);
    }
    if (sends && id % 128 == 0)
      DO("cp.async.bulk.wait_group 0;");
  }
}
