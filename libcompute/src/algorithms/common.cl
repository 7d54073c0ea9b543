// What all built-in programs start with. FOR_GPU and USE_PTX name the strategy. With the
// latter, CAPABILITY is the major number of the device's compute capability.

#define PASTE(x, y) x##y
#define JOIN(x, y) PASTE(x, y)

#define KERNEL(items) kernel __attribute__((reqd_work_group_size(items, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

// A kernel whose last parameter is SLICED can be launched in parts. It must take the index of its work
// group from GROUP_INDEX.
#define SLICED uint first_group
#define GROUP_INDEX ((uint)get_group_id(0) + first_group)

// A CPU that runs the GPU strategy gains nothing from long code, and compiles it slowly.
#if defined(__x86_64__) || defined(__aarch64__)
#  define ON_HOST 1
#  define UNROLL_ON_DEVICE NO_UNROLL
#else
#  define ON_HOST 0
#  define UNROLL_ON_DEVICE UNROLL
#endif

// As `min`, for operands of any two unsigned types.
#define LEAST(x, y) min((ulong)(x), (ulong)(y))
#define DIVIDE_UP(x, y) (((x) + (y)-1) / (y))

// Tells whether `start + offset` is below `count`. In a loop over constant offsets, this form needs
// one register.
#define HAS(offset, start, count) ((int)(offset) < (int)(count) - (int)(start))

#if !FOR_GPU
#  define GROUP 1
#endif

// Has one item ask for a run of global memory. Its address and its bytes are multiples of 16.
#if CAPABILITY >= 9
#  define PREFETCH_RUN(address, bytes)                                                             \
    __asm__ volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"((uint)(bytes)))
#else
#  define PREFETCH_RUN(address, bytes)
#endif

// Asks for the cache line of a global address, which need not be valid.
#if ON_HOST
#  define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address))
#else
#  define PREFETCH(address)
#endif
