// Applies a generated function to each element of one to three arrays.
//
// INPUTS(F) is F(type, name) for each input. CALL(F) calls the function with F(type, name) for each.
// Memory is moved LANES elements at a time. On a CPU, the function then takes whole vectors.

#define VECTOR(type) JOIN(type, LANES)
#define POINTER(type, name) global const type *RESTRICT name,
#define AT_I(type, name) name[i]

KERNEL(GROUP) transform(INPUTS(POINTER) global RESULT* RESTRICT result, ulong count PARAMETERS,
                        SLICED) {
  const ulong item = (ulong)GROUP_INDEX * GROUP + get_local_id(0);

#if FOR_GPU && LANES > 1
  // An item takes one vector. The items behind those take one of the last elements each.
#  define LOAD(type, name) const VECTOR(type) lanes##name = ((global const VECTOR(type)*)name)[item];
#  define LANE_0(type, name) lanes##name.s0
#  define LANE_1(type, name) lanes##name.s1
#  define LANE_2(type, name) lanes##name.s2
#  define LANE_3(type, name) lanes##name.s3
  const ulong vectors = count / LANES;
  if (item < vectors) {
    INPUTS(LOAD)
#  if LANES == 2
    const VECTOR(RESULT) values = (VECTOR(RESULT))(CALL(LANE_0), CALL(LANE_1));
#  else
    const VECTOR(RESULT) values =
        (VECTOR(RESULT))(CALL(LANE_0), CALL(LANE_1), CALL(LANE_2), CALL(LANE_3));
#  endif
    ((global VECTOR(RESULT)*)result)[item] = values;
    return;
  }
  const ulong i = item + vectors * (LANES - 1);
  if (i < count)
    result[i] = CALL(AT_I);

#elif FOR_GPU
  const ulong i = item;
  if (i < count)
    result[i] = CALL(AT_I);

#else
  // An item takes ITEM_LENGTH neighbours.
  ulong i = item * ITEM_LENGTH;
  const ulong end = LEAST(count, i + ITEM_LENGTH);
#  if LANES == 1
  for (; i < end; ++i)
    result[i] = CALL(AT_I);
#  else
#    if ON_HOST
  // On PoCL, this is quicker than vload16 and vstore16.
#      define UNALIGNED(type, address)                                                             \
        ((global struct __attribute__((packed)) { VECTOR(type) lanes; }*)(address))->lanes
#      define LOAD(type, name) UNALIGNED(type, name + i)
#      define STORE(values) UNALIGNED(RESULT, result + i) = values
#    else
#      define LOAD(type, name) VECTOR(vload)(0, name + i)
#      define STORE(values) VECTOR(vstore)(values, 0, result + i)
#    endif
#    define PAD(type, name)                                                                        \
      type last##name[LANES];                                                                      \
      for (size_t j = 0; j < LANES; ++j)                                                           \
        last##name[j] = name[LEAST(i + j, end - 1)];
#    define LOAD_LAST(type, name) VECTOR(vload)(0, last##name)
#    if ON_HOST && STREAM_FROM
  // A result that is too large for the cache goes around it, which spares reading its old contents.
  if (count >= STREAM_FROM && (size_t)result % sizeof(VECTOR(RESULT)) == 0)
    for (; i + LANES <= end; i += LANES)
      __builtin_nontemporal_store(CALL(LOAD), (global VECTOR(RESULT)*)(result + i));
#    endif
  for (; i + LANES <= end; i += LANES)
    STORE(CALL(LOAD));
  if (i < end) {
    INPUTS(PAD)
    RESULT last[LANES];
    VECTOR(vstore)(CALL(LOAD_LAST), 0, last);
    for (size_t j = 0; i + j < end; ++j)
      result[i + j] = last[j];
  }
#  endif
#endif
}
