#include "language/routine/routine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

/// In the order of `type`.
constexpr std::array storage_types{element_type_of<std::uint8_t>, element_type_of<std::int32_t>,
                                   element_type_of<std::int64_t>, element_type_of<float>,
                                   element_type_of<double>};

} // namespace

void refuse_missing_result() {
  refuse("there is no result: the script must end with an expression");
}

failure too_many_steps(std::uint64_t limit) {
  return {errc::too_many_steps,
          fmt::format("the loops did not end within the step limit of {} turns", limit)};
}

void throw_too_many_steps(std::uint64_t limit) {
  throw too_many_steps(limit);
}

element_type storage_of(type of) noexcept {
  return storage_types[static_cast<std::size_t>(of)];
}

std::optional<type> type_stored_as(const element_type& stored) noexcept {
  const auto* const found = std::find(storage_types.begin(), storage_types.end(), stored);
  if (found == storage_types.end())
    return std::nullopt;
  return static_cast<type>(found - storage_types.begin());
}

type default_real(std::span<const type> given) noexcept {
  const auto widest = std::max_element(given.begin(), given.end());
  return widest != given.end() && *widest == type::float32 ? type::float32 : type::float64;
}

} // namespace compute::detail::lang
