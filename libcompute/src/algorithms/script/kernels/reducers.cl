// One reduction of the type T, in each lane apart. The text is compiled once for each kind, type
// and width. OWN(x) names its parts, WIDE(t) is a type with its lanes, and MASK is the integer type
// of T's size.
//
// Up to 16 values are added to a `part`, which is then closed to a `total`. Totals merge with no
// loss that grows with their number, as a real sum carries its rounding error along.

#undef V
#define V WIDE(T)
#undef PICK
#define PICK(mask, a, b) (JOIN(convert_, WIDE(MASK))(mask) ? (a) : (b))
#undef FIELDS

#ifndef ROUNDING_ERROR
// What was lost in `sum = a + b`.
#  define ROUNDING_ERROR(a, b, sum) ((a - (sum - (sum - a))) + (b - (sum - a)))
// An infinite sum has no such error.
#  define CORRECTED(sum, error) (fabs(error) < (V)INFINITY ? sum + error : sum)
#  define DECLARE_FIELD(type, name) WIDE(type) name;
#  define LOW_FIELD(type, name) whole.name.lo,
#  define HIGH_FIELD(type, name) whole.name.hi,
#endif

#if defined(FOLD_PLAIN)

// Integer sums, products, minima and maxima. FOLD_PLAIN(a, b) combines two values.
#  define FIELDS(F) F(T, value)
typedef struct {
  FIELDS(DECLARE_FIELD)
} OWN(total), OWN(part);

INLINE OWN(total) OWN(none)(void) {
  return (OWN(total)){(V)(NEUTRAL)};
}

INLINE OWN(part) OWN(begin)(void) {
  return OWN(none)();
}

INLINE OWN(total) OWN(merge)(OWN(total) a, OWN(total) b) {
  return (OWN(total)){FOLD_PLAIN(a.value, b.value)};
}

INLINE OWN(part) OWN(add)(OWN(part) part, V x, WIDE(int) mask, int place) {
  return OWN(merge)(part, (OWN(part)){PICK(mask, x, (V)(NEUTRAL))});
}

INLINE OWN(total) OWN(close)(OWN(part) part, WIDE(long) first, long step) {
  return part;
}

INLINE V OWN(finish)(OWN(total) total) {
  return total.value;
}

#elif defined(FOLD_SUM)

#  define FIELDS(F) F(T, sum) F(T, error)
typedef struct {
  FIELDS(DECLARE_FIELD)
} OWN(total);
typedef V OWN(part);

INLINE OWN(total) OWN(none)(void) {
  return (OWN(total)){(V)0, (V)0};
}

INLINE OWN(part) OWN(begin)(void) {
  return (V)0;
}

INLINE OWN(total) OWN(merge)(OWN(total) a, OWN(total) b) {
  const V sum = a.sum + b.sum;
  return (OWN(total)){sum, a.error + b.error + ROUNDING_ERROR(a.sum, b.sum, sum)};
}

INLINE OWN(part) OWN(add)(OWN(part) part, V x, WIDE(int) mask, int place) {
  return part + PICK(mask, x, (V)0);
}

INLINE OWN(total) OWN(close)(OWN(part) part, WIDE(long) first, long step) {
  return (OWN(total)){part, (V)0};
}

INLINE V OWN(finish)(OWN(total) total) {
  return CORRECTED(total.sum, total.error);
}

#elif defined(FOLD_INDEX)

// FOLD_INDEX is `<` or `>`. NaN beats every number, and the first index wins a tie.
#  undef BEATS
#  define BEATS(a, b) ((a FOLD_INDEX b) | ((a != a) & (b == b)))
#  define FIELDS(F) F(long, index) F(T, value)
typedef struct {
  FIELDS(DECLARE_FIELD)
} OWN(total);
typedef struct {
  V value;
  WIDE(int) place;
} OWN(part);

INLINE OWN(total) OWN(none)(void) {
  return (OWN(total)){(WIDE(long))LONG_MAX, (V)(NEUTRAL)};
}

INLINE OWN(part) OWN(begin)(void) {
  return (OWN(part)){(V)(NEUTRAL), (WIDE(int))(-1)};
}

INLINE OWN(total) OWN(merge)(OWN(total) a, OWN(total) b) {
  const WIDE(MASK) earlier = JOIN(convert_, WIDE(MASK))(b.index < a.index);
  const WIDE(MASK) second = BEATS(b.value, a.value) | (earlier & !BEATS(a.value, b.value));
  return (OWN(total)){JOIN(convert_, WIDE(long))(second) ? b.index : a.index,
                      second ? b.value : a.value};
}

INLINE OWN(part) OWN(add)(OWN(part) part, V x, WIDE(int) mask, int place) {
  const WIDE(int) wins = mask & (JOIN(convert_, WIDE(int))(BEATS(x, part.value)) | (part.place < 0));
  return (OWN(part)){PICK(wins, x, part.value), wins ? (WIDE(int))place : part.place};
}

INLINE OWN(total) OWN(close)(OWN(part) part, WIDE(long) first, long step) {
  const WIDE(long) offset = JOIN(convert_, WIDE(long))(part.place * (int)step);
  return (OWN(total)){offset < 0 ? (WIDE(long))LONG_MAX : first + offset, part.value};
}

INLINE WIDE(long) OWN(finish)(OWN(total) total) {
  return total.index;
}

#else

// The squared distances from the mean, in one pass. The mean is kept as a distance from `origin`,
// one of the values, so that a large common offset costs no digits.
#  define FIELDS(F) F(T, count) F(T, origin) F(T, mean) F(T, squares) F(T, error)
typedef struct {
  FIELDS(DECLARE_FIELD)
} OWN(total);
typedef struct {
  V count, origin, sum, squares;
} OWN(part);

INLINE OWN(total) OWN(none)(void) {
  return (OWN(total)){(V)0, (V)0, (V)0, (V)0, (V)0};
}

INLINE OWN(part) OWN(begin)(void) {
  return (OWN(part)){(V)0, (V)0, (V)0, (V)0};
}

INLINE OWN(total) OWN(merge)(OWN(total) a, OWN(total) b) {
  const V count = a.count + b.count;
  const V origin = a.count == (V)0 ? b.origin : a.origin;
  const V apart = b.count == (V)0 ? (V)0 : (b.origin - origin) + (b.mean - a.mean);
  const V moved = apart * (b.count / max(count, (V)1));
  const V more = b.squares + moved * a.count * apart;
  const V squares = a.squares + more;
  return (OWN(total)){count, origin, a.mean + moved, squares,
                      a.error + b.error + ROUNDING_ERROR(a.squares, more, squares)};
}

INLINE OWN(part) OWN(add)(OWN(part) part, V x, WIDE(int) mask, int place) {
  const V origin = part.count == (V)0 ? x : part.origin;
  const V off = PICK(mask, x - origin, (V)0);
  return (OWN(part)){part.count + PICK(mask, (V)1, (V)0), origin, part.sum + off,
                     part.squares + off * off};
}

INLINE OWN(total) OWN(close)(OWN(part) part, WIDE(long) first, long step) {
  const V mean = part.sum / max(part.count, (V)1);
  const V squares = part.squares - mean * part.sum;
  return (OWN(total)){part.count, part.origin, mean, squares < (V)0 ? (V)0 : squares, (V)0};
}

INLINE V OWN(finish)(OWN(total) total) {
  return CORRECTED(total.squares, total.error);
}

#endif

// Merges the lanes. HALF and SINGLE name the parts for half of them and for one.
#if LANES > 1
INLINE SINGLE(total) OWN(narrow)(OWN(total) whole) {
  return HALF(narrow)(HALF(merge)((HALF(total)){FIELDS(LOW_FIELD)}, (HALF(total)){FIELDS(HIGH_FIELD)}));
}
#else
INLINE OWN(total) OWN(narrow)(OWN(total) whole) {
  return whole;
}
#endif

// Gives each member of a team the total of all, which differ in the bits from `low` up to `high`.
INLINE OWN(total) OWN(combine)(OWN(total) own, uint low, uint high, local uint* room) {
#if FOR_GPU
  NO_UNROLL
  for (uint bit = low; bit < high; ++bit) {
    union {
      OWN(total) total;
      uint words[sizeof(OWN(total)) / sizeof(uint)];
    } other = {own};
    exchange(other.words, sizeof other / sizeof(uint), bit, room);
    if (get_local_id(0) >> bit & 1) {
      const OWN(total) later = own;
      own = other.total;
      other.total = later;
    }
    own = OWN(merge)(own, other.total);
  }
#endif
  return own;
}
