// Random numbers of the type T, LANES at a time. The text is compiled once for each type and width.
//
// Element i takes word i % 4 of Philox 4x32-10, whose key is the seed and whose counter is
// (i / 4, stream). `random_number` in host_primitives.cpp says what becomes of the words.

#undef V
#define V WIDE(T)

#ifndef PHILOX
// Computes the words a, b, c and d in the type W, and products in L. If W has 64 bits, its high
// halves mean nothing.
#  define PHILOX(W, L, WIDEN, counter)                                                             \
    W a = counter, b = (counter) >> 32, c = stream, d = 0;                                         \
    UNROLL                                                                                         \
    for (uint round = 0; round < 10; ++round) {                                                    \
      const L x = WIDEN(a) * 0xd2511f53ul, y = WIDEN(c) * 0xcd9e8d57ul;                            \
      a = (W)(y >> 32) ^ b ^ (uint)seed + round * 0x9e3779b9u;                                     \
      c = (W)(x >> 32) ^ d ^ (uint)(seed >> 32) + round * 0xbb67ae85u;                             \
      b = y;                                                                                       \
      d = x;                                                                                       \
    }
#  define LOW_HALF(x) ((x)&0xfffffffful)

INLINE uint4 random_block(ulong counter, ulong seed, uint stream) {
  PHILOX(uint, ulong, (ulong), counter)
  return (uint4)(a, b, c, d);
}

INLINE uint random_word(ulong index, ulong seed, uint stream) {
  const uint4 words = random_block(index / 4, seed, stream);
  const uint2 pair = index & 2 ? words.hi : words.lo;
  return index & 1 ? pair.hi : pair.lo;
}
#endif

// The lanes have the indices `first + lane * step`.
INLINE WIDE(uint) OWN(words)(ulong first, ulong step, ulong seed, uint stream) {
#if LANES == 1
  return random_word(first, seed, stream);
#else
  if (__builtin_expect(step == 1 && first % min(LANES, 4) == 0, 1)) {
#  if LANES == 2
    const uint4 words = random_block(first / 4, seed, stream);
    return first & 2 ? words.hi : words.lo;
#  elif LANES == 4
    return random_block(first / 4, seed, stream);
#  else
    const ulong4 counters = first / 4 + (ulong4)(0, 1, 2, 3);
    PHILOX(ulong4, ulong4, LOW_HALF, counters)
    const ulong4 ab = LOW_HALF(a) | b << 32, cd = LOW_HALF(c) | d << 32;
    const ulong8 pairs = (ulong8)(ab.s0, cd.s0, ab.s1, cd.s1, ab.s2, cd.s2, ab.s3, cd.s3);
#    if LANES == 8
    return as_uint8(pairs.lo);
#    else
    return as_uint16(pairs);
#    endif
#  endif
  }
  uint lanes[LANES];
  UNROLL_ON_DEVICE
  for (uint j = 0; j < LANES; ++j)
    lanes[j] = random_word(first + j * step, seed, stream);
  return JOIN(vload, LANES)(0, lanes);
#endif
}

// Converts words whose highest bit is clear, which is quicker with a sign.
#undef FROM_BITS
#define FROM_BITS(words) JOIN(convert_, V)(JOIN(as_, WIDE(int))(words))

INLINE V OWN(fraction)(ulong first, ulong step, ulong seed, uint stream) {
  const WIDE(uint) high = OWN(words)(first, step, seed, stream);
  if (sizeof(T) == 4)
    return FROM_BITS(high >> 8) * (T)0x1p-24f;
  return JOIN(convert_, V)(high) * (T)0x1p-32f +
         FROM_BITS(OWN(words)(first, step, seed, stream + 1) >> 11) * (T)0x1p-53f;
}

INLINE V OWN(uniform)(ulong first, ulong step, ulong seed) {
  return OWN(fraction)(first, step, seed, 0);
}

INLINE V OWN(normal)(ulong first, ulong step, ulong seed) {
  const V level = sizeof(T) == 4
                      ? JOIN(convert_, V)(~OWN(words)(first, step, seed, 2) | 1) * (T)0x1p-32f
                      : (T)1 - OWN(fraction)(first, step, seed, 2);
  return sqrt((T)-2 * log(level)) * cospi((T)2 * OWN(fraction)(first, step, seed, 4));
}
