// What reductions and scans combine. An element of the type VALUE is lifted to an ACC, those are
// combined in their order or, if COMMUTES, in any, and the last is finished to a RESULT.

#if defined(OPERATION_SUM)

// The macro is the type to add in: unsigned for integers, so that sums wrap.
typedef OPERATION_SUM ACC;
#  define compute_identity() ((ACC)0)
#  define compute_lift(x, i) ((ACC)(VALUE)(x))
#  define compute_combine(a, b) ((a) + (b))
#  define compute_finish(a) ((RESULT)(a))

#elif defined(OPERATION_EXTREME)

typedef VALUE ACC;
#  define compute_identity() ((ACC)WEAKEST)
#  define compute_lift(x, i) ((ACC)(x))
#  define compute_finish(a) (a)

INLINE ACC compute_combine(ACC a, ACC b) {
  return (b BEATS a) | (b != b) ? b : a;
}

#elif defined(OPERATION_INDEX)

typedef struct {
  VALUE value;
  PADDING
  ulong index;
} ACC;

#  define compute_identity() compute_lift(WEAKEST, ULONG_MAX)
#  define compute_finish(a) ((RESULT)(a).index)

INLINE ACC compute_lift(VALUE x, ulong i) {
  const ACC result = {.value = x, .index = i};
  return result;
}

// NaN beats every number.
INLINE bool compute_beats(VALUE a, VALUE b) {
  return (a BEATS b) | ((a != a) & (b == b));
}

INLINE ACC compute_combine(ACC a, ACC b) {
  const bool second =
      compute_beats(b.value, a.value) | (!compute_beats(a.value, b.value) & (b.index < a.index));
  return compute_lift(second ? b.value : a.value, second ? b.index : a.index);
}

#elif defined(OPERATION_MONOID)

typedef VALUE ACC;
#  define compute_identity compute_neutral
#  define compute_lift(x, i) ((ACC)(x))
#  define compute_combine compute_operator
#  define compute_finish(a) (a)

#else

// An operator without an identity gets one: the absent value.
typedef struct {
  VALUE value;
  PADDING
  int present;
} ACC;

#  define compute_finish(a) ((a).value)

INLINE ACC compute_identity(void) {
  const ACC result = {.value = (VALUE)0, .present = 0};
  return result;
}

INLINE ACC compute_lift(VALUE x, ulong i) {
  const ACC result = {.value = x, .present = 1};
  return result;
}

INLINE ACC compute_combine(ACC a, ACC b) {
  if (!b.present)
    return a;
  if (a.present)
    b.value = compute_operator(a.value, b.value);
  return b;
}

#endif

// Memory is aligned to no more than 16 bytes, and a vector may be wider.
typedef struct __attribute__((packed, aligned(sizeof(RESULT) < 16 ? sizeof(RESULT) : 16))) {
  RESULT value;
} compute_result;
