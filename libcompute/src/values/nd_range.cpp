#include "compute/values/nd_range.hpp"

namespace compute {

std::string to_string(const dims& values) {
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i)
    text += (i == 0 ? "" : "x") + std::to_string(values[i]);
  return text;
}

} // namespace compute
