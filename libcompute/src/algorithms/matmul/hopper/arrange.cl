// Copies a factor that the copy engine or the core cannot take as it is, into lines of `length`
// elements that are `pitch` apart. It converts to TILE_TYPE. For tf32x3, a matrix of A becomes two: the
// high parts and the low ones. A group moves 64 x 64 elements.

KERNEL(256)
arrange(global const A_TYPE* restrict a, global const B_TYPE* restrict b, global TILE_TYPE* restrict to,
        uint is_b, ulong start, ulong line_step, ulong step, ulong batch_step, ulong lines,
        ulong length, ulong pitch, SLICED) {
  local T tile[64][65];
  const uint across = DIVIDE_UP(length, 64);
  const uint down = DIVIDE_UP(lines, 64);
  const uint matrix = GROUP_INDEX / across / down;
  const ulong line = (ulong)(GROUP_INDEX / across % down) * 64;
  const ulong first = (ulong)(GROUP_INDEX % across) * 64;
  const uint height = LEAST(64, lines - line);
  const uint width = LEAST(64, length - first);
  const uint x = get_local_id(0) % 64;
  const uint y = get_local_id(0) / 64;
  const bool turns = line_step == 1 && step != 1;
  const ulong from = start + matrix * batch_step + (line + (turns ? x : y)) * line_step +
                     (first + (turns ? y : x)) * step;
  const ulong stride = 4 * (turns ? step : line_step);
  const uint count = x < (turns ? height : width) ? (turns ? width : height) : 0;
  T values[16];
  if (is_b) {
    UNROLL
    for (uint i = 0; i < 16; ++i)
      values[i] = READ_B(HAS(4 * i, y, count) ? b[from + i * stride] : 0);
  } else {
    UNROLL
    for (uint i = 0; i < 16; ++i)
      values[i] = READ_A(HAS(4 * i, y, count) ? a[from + i * stride] : 0);
  }
  if (turns) {
    UNROLL
    for (uint i = 0; i < 16; ++i)
      tile[x][y + 4 * i] = values[i];
    SYNC();
    UNROLL
    for (uint i = 0; i < 16; ++i)
      values[i] = tile[y + 4 * i][x];
  }
  const uint parts = is_b ? 1 : A_PARTS;
  to += (matrix * parts * lines + line + y) * pitch + first + x;
  UNROLL
  for (uint i = 0; i < 16; ++i) {
    if (!HAS(4 * i, y, x < width ? height : 0))
      continue;
#if A_PARTS == 2
    if (!is_b) {
      const float high = round_to_tf32(values[i]);
      to[(lines + 4 * i) * pitch] = values[i] - high;
      values[i] = high;
    }
#endif
    to[4 * i * pitch] = TO_TILE_TYPE(values[i]);
  }
}
