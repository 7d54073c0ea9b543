#pragma once

#include "compute/actors/error.hpp"
#include "compute/expr/functions.hpp"
#include "compute/expr/script.hpp"

#include <map>
#include <variant>

// Reads, checks and runs scripts on the host. None of this needs a device or an actor system.

namespace compute::expr {

/// A number. Its `index()` is its `type`.
using value = std::variant<bool, std::int32_t, std::int64_t, float, double>;

/// What a script starts with. Variables and arrays are converted to their declared types.
struct inputs {
  /// The values of `_1`, `_2` and `_3`.
  std::vector<value> arguments{};
  /// By name.
  std::map<std::string, value> variables{};
  std::map<std::string, std::variant<std::vector<std::int32_t>, std::vector<std::int64_t>,
                                     std::vector<float>, std::vector<double>>>
      arrays{};
};

/// What a script has computed.
struct outcome {
  /// Empty if the script has only statements.
  std::optional<value> result;
  /// All that the script names. One that it has not reached is zero.
  std::map<std::string, value> variables;
};

/// Reads a script. An error gives the line and column, and shows that line with a caret.
caf::expected<script> parse(std::string_view text);

/// Makes the checks of `evaluate`, and runs nothing.
caf::expected<void> check(const script& code, const inputs& given = {}, const options& how = {});

/// Runs a script in the interpreter.
caf::expected<outcome> evaluate(const script& code, const inputs& given = {},
                                const options& how = {});

} // namespace compute::expr
