// What the scans of both strategies share. `compute_totals` reduces each chunk of the input, and
// `compute_scan` then scans each chunk, starting from the totals before it. Input and output may be
// the same memory.
//
// A FILTER is a scan that counts the elements to keep, and stores those in place of the counts.

typedef struct __attribute__((packed, aligned(sizeof(INPUT) < 16 ? sizeof(INPUT) : 16))) {
  INPUT value;
} compute_input;

#define FROM(i) (((global const compute_input*)from)[i].value)

#if FILTER
#  define LIFT(x) ((ACC)compute_keeps(x))
#  define OUTPUT INPUT
#  define TO(i) (((global compute_input*)to)[i].value)
#  define LAST_PARAMETER global ulong* kept
#else
#  define LIFT(x) compute_lift(x, 0)
#  define OUTPUT RESULT
#  define TO(i) (((global compute_result*)to)[i].value)
#  define LAST_PARAMETER uint exclusive
#endif

#define TOTALS_PARAMETERS global const void *from, global void *totals, ulong chunk
#define SCAN_PARAMETERS                                                                            \
  global const void *from, global void *to, global void *totals, ulong length, ulong chunk,        \
      LAST_PARAMETER
