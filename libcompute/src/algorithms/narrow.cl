// Conversions between floats and the bits of the 16-bit floats, such as `float4_from_half`. They need
// no extension, and round to nearest, with ties to even.

#ifndef NARROW_FUNCTIONS
#  define NARROW_FUNCTIONS(n)                                                                      \
    INLINE float##n float##n##_from_half(ushort##n bits) {                                         \
      return vload_half##n(0, (private const half*)&bits);                                         \
    }                                                                                              \
    INLINE ushort##n float##n##_to_half(float##n x) {                                              \
      ushort##n bits;                                                                              \
      vstore_half##n##_rte(x, 0, (private half*)&bits);                                            \
      return bits;                                                                                 \
    }                                                                                              \
    INLINE float##n float##n##_from_bfloat16(ushort##n bits) {                                     \
      return as_float##n(convert_uint##n(bits) << 16);                                             \
    }                                                                                              \
    /* The test for NaN holds with fast math too. */                                               \
    INLINE ushort##n float##n##_to_bfloat16(float##n x) {                                          \
      const uint##n bits = as_uint##n(x);                                                          \
      const uint##n rounded = bits + 0x7fffu + (bits >> 16 & 1u);                                  \
      return convert_ushort##n(((bits & 0x7fffffffu) > 0x7f800000u ? bits | 0x400000u : rounded) >> 16); \
    }

NARROW_FUNCTIONS()
NARROW_FUNCTIONS(2)
NARROW_FUNCTIONS(4)
NARROW_FUNCTIONS(8)
NARROW_FUNCTIONS(16)
#endif
