// A group moves a tile through local memory, so that it reads and writes along rows.

KERNEL(GROUP)
transpose(global const T* restrict from, global T* restrict to, ulong rows, ulong columns,
          ulong pitch, SLICED) {
  local T tile[TILE][TILE + 1];
  const ulong across = DIVIDE_UP(columns, TILE);
  const ulong down = DIVIDE_UP(rows, TILE);
  const ulong index = GROUP_INDEX;
  const ulong matrix = index / across / down;
  const ulong row = index / across % down * TILE;
  const ulong column = index % across * TILE;
  const uint height = LEAST(TILE, rows - row);
  const uint width = LEAST(TILE, columns - column);
  from += (matrix * rows + row) * pitch + column;
  to += (matrix * columns + column) * rows + row;
#if FOR_GPU
  const uint x = get_local_id(0) % TILE;
  const uint y = get_local_id(0) / TILE;
  T loaded[TILE * TILE / GROUP];
  UNROLL
  for (uint i = 0; i < TILE; i += GROUP / TILE)
    loaded[i / (GROUP / TILE)] = y + i < height && x < width ? from[(y + i) * pitch + x] : 0;
  UNROLL
  for (uint i = 0; i < TILE; i += GROUP / TILE)
    tile[y + i][x] = loaded[i / (GROUP / TILE)];
  SYNC();
  UNROLL
  for (uint i = 0; i < TILE; i += GROUP / TILE)
    if (y + i < width && x < height)
      to[(y + i) * rows + x] = tile[x][y + i];
#else
  for (size_t i = 0; i < height; ++i)
    for (size_t j = 0; j < width; ++j)
      tile[i][j] = from[i * pitch + j];
  for (size_t j = 0; j < width; ++j)
    for (size_t i = 0; i < height; ++i)
      to[j * rows + i] = tile[i][j];
#endif
}
