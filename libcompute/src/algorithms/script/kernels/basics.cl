// What all kernels of a script share.

// The status has a flag for the step limit, and then the site, the value and the place of an index
// or a key that is out of range.
INLINE void report_index(long index, uint site, long place, volatile global uint* status) {
  if (atomic_cmpxchg(status + 1, 0, site) == 0) {
    ((volatile global long*)status)[1] = index;
    ((volatile global long*)status)[2] = place;
  }
}

INLINE long checked_index(long index, long length, uint site, long place,
                          volatile global uint* status) {
  const long own = index < 0 ? index + length : index;
  if (own >= 0 && own < length)
    return own;
  report_index(index, site, place, status);
  return 0;
}

// Goes through a work item's share of `items`: one on a GPU, and `run` on a CPU.
#define FOR_ITEMS(item, items, run)                                                                \
  for (ulong item = ((ulong)GROUP_INDEX * GROUP + get_local_id(0)) * (FOR_GPU ? 1 : run),          \
             item##_end = LEAST(item + (FOR_GPU ? 1 : run), items);                                \
       item < item##_end; ++item)

// A CPU's groups have one item, and compile more quickly without barriers.
#if FOR_GPU
#  define TEAM_SYNC() SYNC()
#else
#  define TEAM_SYNC()
#endif
