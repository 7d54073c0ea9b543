// A stable radix sort, from the lowest 8 bits to the highest. For each digit, `scatter` moves each chunk
// of the keys to the places that follow from the histograms of all chunks. KEY and PAYLOAD are unsigned types of the keys' and values' sizes.

#define RADIX 256
#define SIGN ((KEY)1 << (8 * sizeof(KEY) - 1))

// Returns a digit of a number that is ordered as the keys are. `flip` is all ones to reverse them.
INLINE uint digit_of(KEY key, KEY flip, uint shift) {
  // Both zeros are equal, and every NaN comes last.
#if defined(INFINITY_BITS) && USE_PTX && KEY_BYTES == 4
  // This arithmetic gives one zero and one NaN, and leaves the integer units free.
  __asm__("fma.rn.f32 %0, %0, %1, 0f00000000;" : "+r"(key) : "f"(flip != 0 ? -1.0f : 1.0f));
  key ^= (uint)((int)key >> 31) | SIGN;
#elif defined(INFINITY_BITS)
  const KEY magnitude = key & ~SIGN;
  const KEY ordered = key < SIGN ? SIGN + magnitude : SIGN - magnitude;
  key = magnitude > INFINITY_BITS ? ~(KEY)0 : ordered ^ flip;
#else
  key ^= flip ^ (SIGNED ? SIGN : 0);
#endif
#if USE_PTX && KEY_BYTES == 4
  __asm__("prmt.b32 %0, %0, 0, %1;" : "+r"(key) : "r"(0x4440 + shift / 8));
  return key;
#else
  return (uint)(key >> shift) % RADIX;
#endif
}

// A key that no other comes after.
#if defined(INFINITY_BITS)
#  define LAST_KEY (~(KEY)0)
#else
#  define LAST_KEY (~(KEY)flip ^ (SIGNED ? SIGN : 0))
#endif

#define DIGIT(key) digit_of(key, (KEY)flip, shift)

#define COUNT_PARAMETERS                                                                           \
  global const KEY *restrict keys, global uint *restrict counts, ulong length, ulong chunk,        \
      ulong flip, uint shift

#ifdef PAYLOAD
#  define SCATTER_PARAMETERS                                                                       \
    COUNT_PARAMETERS, global KEY *restrict to, global const PAYLOAD *restrict values,              \
        global PAYLOAD *restrict values_to
#else
#  define SCATTER_PARAMETERS COUNT_PARAMETERS, global KEY* restrict to
#endif
