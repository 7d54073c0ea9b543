// A stable radix sort, from the lowest 8 bits to the highest. For each digit, `count_digits` makes a
// histogram of each chunk of the keys, and `scatter` moves each chunk to the places that follow from
// all histograms. KEY and PAYLOAD are unsigned types of the keys' and values' sizes.

#define RADIX 256
#define SIGN ((KEY)1 << (8 * sizeof(KEY) - 1))

// Returns a digit of a number that is ordered as the keys are. `flip` is all ones to reverse them.
INLINE uint digit_of(KEY key, KEY flip, uint shift) {
#if defined(INFINITY_BITS)
  // Both zeros are equal, and every NaN comes last.
  const KEY magnitude = key & ~SIGN;
  const KEY ordered = key < SIGN ? SIGN + magnitude : SIGN - magnitude;
  key = magnitude > INFINITY_BITS ? ~(KEY)0 : ordered ^ flip;
#else
  key ^= flip ^ (SIGNED ? SIGN : 0);
#endif
  return (uint)(key >> shift) % RADIX;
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
