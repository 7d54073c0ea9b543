#include "algorithms/support.hpp"

namespace test {

namespace {

/// Returns keys with any bits, many ties, and for floats both zeros, infinities and NaNs.
template <class T>
std::vector<T> awkward_keys(std::size_t count) {
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using range = std::numeric_limits<T>;
  std::vector special{T{0}, T{1}, range::min(), range::max(), range::lowest()};
  if constexpr (std::is_floating_point_v<T>)
    special.insert(special.end(), {-T{0}, range::infinity(), -range::infinity(), range::quiet_NaN(),
                                   -range::quiet_NaN(), -range::denorm_min()});
  std::vector<T> keys;
  for (const auto word : any_numbers<bits>(count, count))
    keys.push_back(word % 3 == 0 ? special[word / 3 % special.size()] : std::bit_cast<T>(word));
  return keys;
}

/// Returns the keys' indices in the order that a stable sort gives them.
template <class T>
std::vector<std::uint32_t> stable_order(const std::vector<T>& keys, sort_order order) {
  auto indices = iota<std::uint32_t>(keys.size());
  std::stable_sort(indices.data(), indices.data() + indices.size(),
                   [from = keys.data(), order](std::uint32_t i, std::uint32_t j) {
                     if (std::isnan(from[j]))
                       return !std::isnan(from[i]);
                     return order == sort_order::ascending ? from[i] < from[j] : from[j] < from[i];
                   });
  return indices;
}

template <class T>
std::vector<T> permuted(const std::vector<T>& values, const std::vector<std::uint32_t>& indices) {
  std::vector<T> result(indices.size());
  std::transform(indices.begin(), indices.end(), result.begin(), [&](auto i) { return values[i]; });
  return result;
}

std::vector<std::size_t> sort_lengths() {
  return simulated() ? std::vector<std::size_t>{1, 257, 4099}
                     : std::vector<std::size_t>{0, 1, 2, 33, 255, 257, 2049, 4096, 4097, 140'009};
}

template <class T>
void check_sort(test_system& on) {
  for (const auto order : {sort_order::ascending, sort_order::descending}) {
    const auto sort = must(on.mgr.spawn_sort<T>(order));
    for (const auto length : sort_lengths()) {
      CAPTURE(length);
      const auto keys = awkward_keys<T>(length);
      check_same(must(ask_on<std::vector<T>>(on, sort, keys)),
                 permuted(keys, stable_order(keys, order)));
    }
  }
}

template <class Key, class Value>
void check_sort_by_key(test_system& on, sort_order order) {
  using both = std::tuple<std::vector<Key>, buffer<Value>>;
  const auto sort = must(on.mgr.spawn_sort_by_key<Key, buffer<Value>>(order));
  for (const auto length : sort_lengths()) {
    CAPTURE(length);
    const auto keys = awkward_keys<Key>(length);
    const auto values = any_numbers<Value>(length, 1);
    const auto input = must(on.mgr.make_buffer(values));
    const auto [sorted, moved] = must(ask_on<both>(on, sort, keys, input));
    const auto indices = stable_order(keys, order);
    check_same(sorted, permuted(keys, indices));
    check_same(must(moved.read()), permuted(values, indices));
    check_same(must(input.read()), values);
  }
  fails(ask_on<both>(on, sort, iota<Key>(3), must(on.mgr.make_buffer<Value>(2))),
        errc::invalid_argument, {"sort", "3 keys and 2 values"});
}

} // namespace

TEST_CASE("sort is stable in both directions, with NaN last and both zeros equal") {
  uncached_system own;
  for_each_strategy(check_sort<float>);
  check_sort<double>(own);
  check_sort<std::uint32_t>(own);
}

TEST_CASE("sort moves values with their keys") {
  uncached_system own;
  for_each_strategy([](test_system& on) {
    check_sort_by_key<std::int32_t, std::uint64_t>(on, sort_order::descending);
  });
  check_sort_by_key<std::int64_t, float>(own, sort_order::ascending);
}

} // namespace test
