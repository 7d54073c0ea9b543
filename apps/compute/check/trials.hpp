#pragma once

#include "host.hpp"

#include <numeric>
#include <random>

/// What `compute check` tries on a device.
namespace compute::cli {

/// One feature. `run` throws an `unsupported` failure if the device refuses it, and anything else
/// if it is wrong.
struct trial {
  std::string name;
  std::function<void(host&)> run;
};

std::vector<trial> transfer_trials();
std::vector<trial> algorithm_trials();
std::vector<trial> script_trials();

/// Returns the value, or throws the error with its code.
template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T sound(caf::expected<T> result) {
  if (!result)
    throw detail::failure_of(result.error());
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

template <class T>
T sound(pending<T> result) {
  return sound(std::move(result).get());
}

/// Sends a request, and returns its reply or throws its error with its code.
template <class Handle, class... Ts>
auto reply(const Handle& receiver, Ts... values) {
  return sound(ask(receiver, std::move(values)...));
}

/// Returns whole numbers from -4 to 4, whose sums are exact in any order.
template <class T>
std::vector<T> small_numbers(std::size_t count) {
  std::minstd_rand random{static_cast<std::uint32_t>(count + 1)};
  std::vector<T> values(count);
  for (auto& value : values)
    value = static_cast<T>(static_cast<int>(random() % 9) - 4);
  return values;
}

[[noreturn]] void throw_mismatch(std::size_t place, double found, double wanted);

void require_length(std::size_t found, std::size_t wanted);

/// Throws at the first element that is further from the host's than `tolerance` times 1 + its size.
template <class Found, class Wanted>
void require_equal(const Found& found, const Wanted& wanted, double tolerance = 0) {
  require_length(std::size(found), std::size(wanted));
  for (std::size_t i = 0; i < std::size(wanted); ++i) {
    const auto x = static_cast<double>(found[i]);
    const auto y = static_cast<double>(wanted[i]);
    if (x != y && !(std::abs(x - y) <= tolerance * (1 + std::abs(y))))
      throw_mismatch(i, x, y);
  }
}

} // namespace compute::cli
