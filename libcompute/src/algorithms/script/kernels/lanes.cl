// Moves LANES elements of the type T, which are `step` apart. Only the first `count` exist.
// The text is compiled once for each type.

#undef V
#define V JOIN(T, LANES)

// On a GPU, a kernel with vectors only runs if all of them are whole and aligned.
typedef V JOIN(unaligned_, V)
    __attribute__((aligned(!FOR_GPU ? sizeof(T) : sizeof(V) < 16 ? sizeof(V) : 16)));

INLINE V JOIN(load_, V)(global const T* from, long step, int count) {
  if (__builtin_expect(step == 1 && count == LANES, 1))
    return *(global const JOIN(unaligned_, V)*)from;
  T lanes[LANES];
  NO_UNROLL
  for (int j = 0; j < LANES; ++j)
    lanes[j] = from[(j < count ? j : 0) * step];
  return JOIN(vload, LANES)(0, lanes);
}

INLINE void JOIN(store_, V)(V values, global T* to, long step, int count) {
  if (__builtin_expect(step == 1 && count == LANES, 1)) {
    *(global JOIN(unaligned_, V)*)to = values;
    return;
  }
  T lanes[LANES];
  JOIN(vstore, LANES)(values, 0, lanes);
  NO_UNROLL
  for (int j = 0; j < count; ++j)
    to[j * step] = lanes[j];
}

INLINE V JOIN(gather_, V)(global const T* from, long step, int count, JOIN(long, LANES) offsets) {
  long places[LANES];
  JOIN(vstore, LANES)(offsets, 0, places);
  T lanes[LANES];
  UNROLL_ON_DEVICE
  for (int j = 0; j < LANES; ++j)
    lanes[j] = from[j < count ? places[j] + j * step : places[0]];
  return JOIN(vload, LANES)(0, lanes);
}
