#pragma once

#include "client.hpp"
#include "matmul_check.hpp"

#include "compute/arrays.hpp"

/// What the rows on resident arrays share.
namespace compute::bench {

using on_host = tensor<float>;
using on_device = tensor<buffer<float>>;

inline on_host seeded_tensor(std::vector<std::size_t> shape, std::uint64_t seed, float scale = 1) {
  on_host result{check::seeded_values<float>(shape[0] * (shape.size() > 1 ? shape[1] : 1), seed),
                 shape};
  for (auto& value : result.data)
    value *= scale;
  return result;
}

/// Returns a timer of requests whose answer stays on the device, in `last`. It waits for each.
template <class T, class Actor, class... Values>
timer resident_requests(run& on, const Actor& actor, buffer<T>& last, const Values&... values) {
  return undisturbed(on, requests<buffer<T>>(
                             on.system, actor,
                             [&last, values...](std::size_t) {
                               last = {};
                               return std::tuple{values...};
                             },
                             [&last](std::size_t, buffer<T> result) {
                               // A failure shows again when the result is read.
                               last = std::move(result);
                               static_cast<void>(last.ready().get());
                             }));
}

} // namespace compute::bench
