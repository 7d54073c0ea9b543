#include "check/trials.hpp"

#include <fmt/core.h>

namespace compute::cli {

void throw_mismatch(std::size_t place, double found, double wanted) {
  throw std::runtime_error{
      fmt::format("element {} is {}, and the host has {}", place, found, wanted)};
}

void require_length(std::size_t found, std::size_t wanted) {
  if (found != wanted)
    throw std::runtime_error{fmt::format("there are {} elements, and not {}", found, wanted)};
}

} // namespace compute::cli
