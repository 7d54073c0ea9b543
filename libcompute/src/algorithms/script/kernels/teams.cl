// What the generated kernels of a script share.
//
// A *team* takes one chunk of one row. On a CPU it is one work item, which takes several rows in
// turn. On a GPU it has 2^shift members:
//
//   along:  | team 0 | team 1 | ...   neighbouring items read neighbours within a row
//   across: | a b c d a b c d ...     neighbouring items are in the teams of neighbouring rows

typedef struct {
  long row, end_row, chunk;
  // A member beyond the last row starts behind all work.
  long member, width;
  // The bits of the local id in which the members differ.
  uint low, high;
} team;

#if FOR_GPU

#  define GROUP_BITS (31 - clz((uint)GROUP))
#  define FOR_ROWS(t) const long row = t.row;
#  define ROOM(type) local uint room[GROUP * (sizeof(type) / sizeof(uint))]

INLINE team find_team(bool across, uint group, long rows, long chunks, uint shift, long each) {
  const uint id = get_local_id(0);
  const uint others = GROUP_BITS - shift;
  team t = {0, 0, 0, 0, 1 << shift, across ? others : 0, across ? GROUP_BITS : shift};
  if (across) {
    const uint tiles = (rows + (1 << others) - 1) >> others;
    t.chunk = group / tiles;
    t.row = ((long)(group % tiles) << others) + (id & ((1 << others) - 1));
    t.member = id >> others;
  } else {
    const long index = ((long)group << others) + (id >> shift);
    t.row = chunks == 1 ? index : index / chunks;
    t.chunk = index - t.row * chunks;
    t.member = id & (t.width - 1);
  }
  if (t.row >= rows) {
    t.row = rows - 1;
    t.member = 1L << 60;
  }
  return t;
}

// Gives each item the words of the one whose id differs in `bit`.
INLINE void exchange(uint* words, uint count, uint bit, local uint* room) {
#  if USE_PTX
  if (bit < 5) {
    UNROLL
    for (uint i = 0; i < count; ++i)
      __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(words[i]) : "r"(1u << bit));
    return;
  }
#  endif
  const uint id = get_local_id(0);
  UNROLL
  for (uint i = 0; i < count; ++i)
    room[i * GROUP + id] = words[i];
  SYNC();
  UNROLL
  for (uint i = 0; i < count; ++i)
    words[i] = room[i * GROUP + (id ^ 1u << bit)];
  SYNC();
}

#else

#  define FOR_ROWS(t) for (long row = t.row; row < t.end_row; ++row)
#  define ROOM(type) local uint* const room = 0

INLINE team find_team(bool across, uint group, long rows, long chunks, uint shift, long each) {
  const long tiles = DIVIDE_UP(rows, each);
  const long first = (across ? group % tiles : group / chunks) * each;
  const team t = {first, min(first + each, rows), across ? group / tiles : group % chunks, 0, 1};
  return t;
}

#endif
