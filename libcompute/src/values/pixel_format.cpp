#include "compute/values/pixel_format.hpp"

#include <array>

namespace compute {

namespace {

struct property {
  const char* name;
  std::size_t count;
};

const property& property_of(channel_order order) {
  static constexpr std::array<property, 5> channels{
      {{"gray", 1}, {"rgb", 3}, {"rgba", 4}, {"bgra", 4}, {"rg", 2}}};
  return channels[static_cast<std::size_t>(order)];
}

const property& property_of(channel_type type) {
  static constexpr std::array<property, 10> bytes{{{"unorm8", 1},
                                                   {"unorm16", 2},
                                                   {"unsigned8", 1},
                                                   {"unsigned16", 2},
                                                   {"real16", 2},
                                                   {"real32", 4},
                                                   {"unsigned32", 4},
                                                   {"signed8", 1},
                                                   {"signed16", 2},
                                                   {"signed32", 4}}};
  return bytes[static_cast<std::size_t>(type)];
}

} // namespace

std::size_t pixel_format::channels() const noexcept {
  return property_of(order).count;
}

std::size_t pixel_format::size() const noexcept {
  return channels() * property_of(type).count;
}

std::string to_string(const pixel_format& format) {
  return std::string{property_of(format.order).name} + ' ' + property_of(format.type).name;
}

} // namespace compute
