#pragma once

#include "compute/actors/carrier.hpp"
#include "compute/actors/memory_operations.hpp"

namespace compute {

/// A 2D or 3D image on a device. Like `buffer`, it is a reference and no member blocks.
class image {
public:
  const image_shape& shape() const noexcept { return state_.shape; }

  /// Replaces the pixels with those of an image of the same shape.
  [[nodiscard]] caf::expected<void> write(host_image pixels) const {
    return detail::write(all(), detail::to_operand(std::move(pixels)));
  }

  /// Returns a new image with the same contents.
  [[nodiscard]] caf::expected<image> clone() const {
    auto memory = detail::clone(state_.resident);
    if (!memory)
      return std::move(memory.error());
    return detail::access::make<image>(detail::operand{.resident = *memory, .shape = shape()});
  }

  /// Gives the pixels.
  pending<host_image> read() const {
    return {detail::read(all(), {}), detail::from_any<host_image>};
  }

  /// Completes when all earlier changes have, and reports a failure among them.
  pending<void> ready() const { return {detail::ready(state_.resident), nullptr}; }

private:
  friend detail::access;

  detail::selection all() const { return detail::whole(state_.resident, shape()); }

  detail::operand state_;
};

template <>
struct detail::carrier<image> {
  using element = std::byte;

  static constexpr form where{.resident = true, .image = true};

  static operand pack(image value) { return std::move(access::state(value)); }

  static image unpack(operand&& value) { return access::make<image>(std::move(value)); }
};

} // namespace compute
