#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace compute {

/// Integer sums wrap. The others pass NaN on and refuse an empty input. `argmin` and `argmax` give
/// the first index on ties.
enum class reduce_op : std::uint8_t { sum, min, max, argmin, argmax };

/// How a reduction or a scan combines two values.
struct operation {
  /// Takes a built-in operator.
  operation(reduce_op op) : built_in{op} {}

  /// Takes an associative operator in OpenCL C, which need not commute. `of_a_and_b` is an
  /// expression of `a` and `b`, where `a` stands for the earlier elements. Without a
  /// `neutral_value`, an empty input is an error. Both may use what `code` defines.
  explicit operation(std::string of_a_and_b, std::string neutral_value = {}, std::string code = {})
      : expression{std::move(of_a_and_b)}, identity{std::move(neutral_value)},
        definitions{std::move(code)} {}

  /// If it is empty, the three texts define the operator.
  std::optional<reduce_op> built_in;
  std::string expression;
  std::string identity;
  std::string definitions;
};

} // namespace compute
