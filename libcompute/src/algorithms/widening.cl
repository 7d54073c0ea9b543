// For a compiler that drops the sign of a widened `int`. After adding a zero that it does not know,
// it no longer sees that the `long` was one.

#define COMPUTE_UNKNOWN_ZERO ((long)(get_work_dim() >> 8))
#define convert_long(x) (convert_long(x) + COMPUTE_UNKNOWN_ZERO)
#define convert_long2(x) (convert_long2(x) + COMPUTE_UNKNOWN_ZERO)
#define convert_long4(x) (convert_long4(x) + COMPUTE_UNKNOWN_ZERO)
#define convert_long8(x) (convert_long8(x) + COMPUTE_UNKNOWN_ZERO)
#define convert_long16(x) (convert_long16(x) + COMPUTE_UNKNOWN_ZERO)
