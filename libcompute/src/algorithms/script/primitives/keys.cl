// Makes a sparse matrix of keys of the type T: row k has the places at which the key is k. Between
// the two kernels, the keys and their places are sorted.

KERNEL(GROUP) NAMED(check_keys_)(global const T* restrict from, global uint* restrict keys,
                                 global uint* restrict places, volatile global uint* status,
                                 long offset, ulong length, uint count, uint site, SLICED) {
  FOR_ITEMS(i, length, 16384) {
    const long key = from[offset + i];
    if ((ulong)key >= count)
      report_index(key, site, i, status);
    keys[i] = (ulong)key < count ? key : 0;
    places[i] = i;
  }
}

KERNEL(GROUP) NAMED(find_offsets_)(global const uint* restrict keys, global uint* restrict offsets,
                                   uint length, uint count, SLICED) {
  uint low = 0;
  FOR_ITEMS(key, count + 1ul, 4096) {
    // A CPU goes on from the last key, in steps that double.
    uint high = FOR_GPU ? length : low;
    for (uint step = 1; high < length && keys[high] < key; step *= 2) {
      low = high + 1;
      high = LEAST(length, (ulong)high + step);
    }
    while (low < high) {
      const uint middle = low + (high - low) / 2;
      if (keys[middle] < key)
        low = middle + 1;
      else
        high = middle;
    }
    offsets[key] = low;
  }
}
