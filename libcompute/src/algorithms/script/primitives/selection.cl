// The k best of each line of (outer, length, inner), by a tournament. BITS is the unsigned type of
// the elements' size.
//
// `play_round` keeps the best of each match, whose players are a whole round's length apart, so that
// neighbouring items read neighbours. Rounds follow until a line has few winners. `rank_winners`
// then goes back through the rounds: the k best of one round are among those that have played in
// the matches of the k best of the next. So the time does not depend on the order of the values.

// Returns a number that is smaller for a better value. Both zeros are equal, and NaN is the worst.
INLINE BITS NAMED(demerit_)(BITS x, BITS flip) {
  const BITS sign = (BITS)1 << (8 * sizeof(BITS) - 1);
  if (INFINITE_BITS == 0)
    return x ^ sign ^ flip;
  const BITS magnitude = x & ~sign;
  return magnitude > INFINITE_BITS ? ~(BITS)0 : (x < sign ? sign + magnitude : sign - magnitude) ^ flip;
}

#define IS_BETTER(key, index, other_key, other_index)                                              \
  (((key) < (other_key)) | (((key) == (other_key)) & ((index) < (other_index))))
#define MATCHES (FOR_GPU ? 1 : 1024)

// `places` are where the players and the winners start, and how many of each one outer index has.
KERNEL(GROUP) NAMED(play_round_)(global const BITS* from, global BITS* keys, global uint* indices,
                                 ulong4 places, ulong items, ulong inner, ulong flip, uint players,
                                 uint is_first, SLICED) {
  const ulong total = places.s2, span = places.s3;
  const uint apart = span / inner;
  ulong item = ((ulong)GROUP_INDEX * GROUP + get_local_id(0)) * MATCHES;
  for (const ulong end = min(item + MATCHES, items); item < end;) {
    const ulong outer = item / span, first = item - outer * span;
    const uint count = FOR_GPU ? 1 : min(end - item, span - first);
    const ulong start = places.s0 + outer * total;
    BITS best[MATCHES];
    uint index[MATCHES];
    for (uint j = 0; j < count; ++j) {
      best[j] = ~(BITS)0;
      index[j] = is_first ? 0 : ~0u;
    }
    if (is_first) {
#if !ON_HOST
#  pragma unroll 16
#endif
      for (uint player = 0; player < players; ++player) {
        const ulong at = first + player * span;
        const uint left = FOR_GPU ? 1 : LEAST(count, total - min(at, total));
        for (size_t j = 0; j < left; ++j) {
          // On a GPU, the first player stands in for those that are missing.
          const BITS key = NAMED(demerit_)(from[start + (FOR_GPU && at >= total ? first : at) + j], flip);
          index[j] = key < best[j] ? player : index[j];
          best[j] = key < best[j] ? key : best[j];
        }
      }
      uint row = first / inner;
      ulong column = first - row * inner;
      for (uint j = 0; j < count; ++j) {
        index[j] = row + index[j] * apart;
        row += ++column == inner;
        column = column == inner ? 0 : column;
      }
    } else {
#if !ON_HOST
#  pragma unroll 16
#endif
      for (uint player = 0; player < players; ++player) {
        const ulong at = first + player * span;
        const uint left = FOR_GPU ? 1 : LEAST(count, total - min(at, total));
        for (size_t j = 0; j < left; ++j) {
          const ulong place = start + (FOR_GPU && at >= total ? first : at) + j;
          const BITS key = from[place];
          const uint own = indices[place];
          const bool wins = IS_BETTER(key, own, best[j], index[j]);
          index[j] = wins ? own : index[j];
          best[j] = wins ? key : best[j];
        }
      }
    }
    for (size_t j = 0; j < count; ++j) {
      keys[places.s1 + item + j] = best[j];
      indices[places.s1 + item + j] = index[j];
    }
    item += count;
  }
}

#undef RANKERS
#define RANKERS (GROUP < 64 ? GROUP : 64)

// A bitonic sort of `size` candidates, which is a power of two.
INLINE void NAMED(sort_candidates_)(local BITS* keys, local uint* indices, uint size) {
  for (uint run = 2; run <= size; run *= 2) {
    for (uint apart = run / 2; apart > 0; apart /= 2) {
      for (uint pair = get_local_id(0); pair < size / 2; pair += RANKERS) {
        const uint i = 2 * pair - (pair & (apart - 1)), j = i + apart;
        const BITS x = keys[i], y = keys[j];
        const uint p = indices[i], q = indices[j];
        const bool swaps = IS_BETTER(y, q, x, p) == ((i & run) == 0);
        keys[swaps ? j : i] = x;
        keys[swaps ? i : j] = y;
        indices[swaps ? j : i] = p;
        indices[swaps ? i : j] = q;
      }
      TEAM_SYNC();
    }
  }
}

// A group takes one line. `sizes` are its length, k, the logarithm of a match's players, and the
// rounds. If `first_index` is negative, `table` has the index of each element.
KERNEL(RANKERS) NAMED(rank_winners_)(
    global const BITS* from, global const BITS* all_keys, global const uint* all_indices,
    global const long* table, global BITS* values_to, global long* indices_to, local BITS* keys,
    local uint* indices, ulong4 steps, long offset, ulong lines, ulong inner, ulong winners,
    ulong flip, long first_index, uint4 sizes, SLICED) {
  local uint found;
  const uint id = get_local_id(0), last = sizes.s0 - 1, k = sizes.s1, shift = sizes.s2;
  const ulong outer = GROUP_INDEX / inner, column = GROUP_INDEX - outer * inner;
  // The matches of the best so far.
  local uint* const matches = indices + ((k == 1 ? 1 : 1u << (32 - clz(k - 1))) << shift);
  BITS worst_key = ~(BITS)0;
  uint worst_index = ~0u;
  uint kept = 0;
#define ROUND_LENGTH(round) ((uint)((ulong)last >> (round) * shift) + 1)
  for (int round = sizes.s3; round >= 0; --round) {
    const uint length = ROUND_LENGTH(round);
    const bool is_last = round == sizes.s3;
    winners -= round > 0 ? lines * length : 0;
    const ulong start = (round > 0 ? winners : offset) + outer * length * inner + column;
    if (id == 0)
      found = 0;
    TEAM_SYNC();
    for (uint e = id; e < (is_last ? length : kept << shift); e += RANKERS) {
      const ulong place =
          is_last ? e : matches[e >> shift] + (ulong)(e & ((1u << shift) - 1)) * ROUND_LENGTH(round + 1);
      if (place >= length)
        continue;
      const ulong at = start + place * inner;
      const BITS key = round > 0 ? all_keys[at] : NAMED(demerit_)(from[at], flip);
      const uint index = round > 0 ? all_indices[at] : place;
      if (!IS_BETTER(worst_key, worst_index, key, index)) {
        const uint slot = FOR_GPU ? atomic_inc(&found) : found++;
        keys[slot] = key;
        indices[slot] = index;
      }
    }
    TEAM_SYNC();
    const uint count = found, size = count == 1 ? 1 : 1u << (32 - clz(count - 1));
    for (uint e = count + id; e < size; e += RANKERS) {
      keys[e] = ~(BITS)0;
      indices[e] = ~0u;
    }
    TEAM_SYNC();
    NAMED(sort_candidates_)(keys, indices, size);
    kept = min(count, k);
    if (count >= k) {
      worst_key = keys[k - 1];
      worst_index = indices[k - 1];
    }
    for (uint e = id; e < kept; e += RANKERS) {
      uint place = indices[e];
      for (int earlier = 1; earlier <= round; ++earlier)
        place %= ROUND_LENGTH(earlier);
      matches[e] = place;
    }
  }
  for (uint e = id; e < k; e += RANKERS) {
    const ulong at = (outer * sizes.s0 + matches[e]) * inner + column;
    const ulong to = steps.s0 + outer * steps.s1 + e * steps.s2 + column * steps.s3;
    values_to[to] = from[offset + at];
    indices_to[to] = first_index < 0 ? table[at] : first_index + matches[e];
  }
}
