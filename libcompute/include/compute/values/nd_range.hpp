#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string>

namespace compute {

/// Up to three sizes or coordinates. The first is x, the one that varies fastest in memory.
class dims {
public:
  constexpr dims() = default;

  /// Takes one to three values.
  template <std::integral... Ts>
  requires(sizeof...(Ts) >= 1 && sizeof...(Ts) <= 3) constexpr dims(Ts... values)
      : values_{static_cast<std::size_t>(values)...}, size_{sizeof...(Ts)} {}

  /// Returns the number of dimensions.
  constexpr std::size_t size() const noexcept { return size_; }

  constexpr bool empty() const noexcept { return size_ == 0; }

  constexpr const std::size_t* data() const noexcept { return values_.data(); }

  constexpr std::size_t& operator[](std::size_t index) noexcept { return values_[index]; }

  constexpr std::size_t operator[](std::size_t index) const noexcept { return values_[index]; }

  /// Returns the value of dimension `index`, or `fallback` if there are fewer dimensions.
  constexpr std::size_t value_or(std::size_t index, std::size_t fallback) const noexcept {
    return index < size_ ? values_[index] : fallback;
  }

  friend bool operator==(const dims&, const dims&) = default;

private:
  std::array<std::size_t, 3> values_{};
  std::size_t size_ = 0;
};

/// Returns text such as `4x4`.
std::string to_string(const dims& values);

/// The work items of one launch.
struct nd_range {
  /// If empty, a kernel actor takes one work item for each element or pixel of its first input.
  dims global{};
  /// The size of a work group. If empty, the kernel's required size or else the driver's choice.
  dims local{};
  /// What `get_global_id` starts at. If empty, zero.
  dims offset{};
  /// Rounds `global` up to a multiple of `local`. Results keep the length of the plain range.
  bool round_up = false;
};

} // namespace compute
