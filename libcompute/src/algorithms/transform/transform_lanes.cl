// Makes one element of a reduction from a vector of results: number `i` of `count` / `lanes`.

// Past the end, the last element is repeated.
#define DEFINE_LOAD(type, name, lanes)                                                             \
  static inline type##lanes name(global const type* from, ulong i, ulong count) {                  \
    if ((i + 1) * lanes <= count)                                                                  \
      return vload##lanes(i, from);                                                                \
    type last[lanes];                                                                              \
    for (ulong j = 0; j < lanes; ++j)                                                              \
      last[j] = from[min(i * lanes + j, count - 1)];                                               \
    return vload##lanes(0, last);                                                                  \
  }

#define FOLD_SUM(a, b) a + b
#define FOLD_MIN(a, b) a < b || a != a ? a : b
#define FOLD_MAX(a, b) a > b || a != a ? a : b

#define DEFINE_FOLD(type, fold, lanes)                                                             \
  static inline type fold_lanes(type##lanes results, ulong i, ulong count) {                       \
    type parts[lanes];                                                                             \
    vstore##lanes(results, 0, parts);                                                              \
    if ((i + 1) * lanes > count) {                                                                 \
      type total = parts[0];                                                                       \
      for (ulong j = 1; i * lanes + j < count; ++j)                                                \
        total = fold(total, parts[j]);                                                             \
      return total;                                                                                \
    }                                                                                              \
    _Pragma("unroll") for (int width = lanes / 2; width > 0; width /= 2)                           \
      for (int j = 0; j < width; ++j)                                                              \
        parts[j] = fold(parts[j], parts[j + width]);                                               \
    return parts[0];                                                                               \
  }
