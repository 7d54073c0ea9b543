// Copies a view into an array without gaps. Its axes are listed from the last to the first.

#define COPIED (FOR_GPU ? 1 : 4096)

KERNEL(GROUP) NAMED(copy_)(global const uchar* from, global uchar* restrict to, ulong count, long offset,
                           ulong8 all_lengths, long8 all_strides, uint size, SLICED) {
  ulong lengths[8];
  long strides[8];
  vstore8(all_lengths, 0, lengths);
  vstore8(all_strides, 0, strides);
  ulong i = ((ulong)GROUP_INDEX * GROUP + get_local_id(0)) * COPIED;
  for (const ulong end = min(i + COPIED, count); i < end;) {
    long at = offset;
    ulong rest = i;
    UNROLL_ON_DEVICE
    for (int axis = 0; axis < 8 && rest > 0; ++axis) {
      at += (long)(rest % lengths[axis]) * strides[axis];
      rest /= lengths[axis];
    }
    const ulong stop = FOR_GPU ? end : min(end, i - i % lengths[0] + lengths[0]);
    for (; i < stop; ++i, at += strides[0]) {
      if (size == 8)
        ((global ulong*)to)[i] = ((global const ulong*)from)[at];
      else if (size == 4)
        ((global uint*)to)[i] = ((global const uint*)from)[at];
      else if (size == 2)
        ((global ushort*)to)[i] = ((global const ushort*)from)[at];
      else
        to[i] = from[at];
    }
  }
}
