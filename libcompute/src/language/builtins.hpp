#pragma once

#include "language/tree.hpp"

#include <optional>

namespace compute::detail::lang {

/// A function that every script can call.
struct builtin {
  std::string_view name;
  std::size_t arity;
  /// Computes what OpenCL's function of this name does. Null if it has a `definition`.
  double (*on_host)(double, double, double) = nullptr;
  /// The function in the language itself, which makes both back ends agree exactly.
  std::string_view definition{};
};

std::span<const builtin> builtins() noexcept;

std::optional<std::size_t> find_builtin(std::string_view name) noexcept;

/// Returns the parsed `definition` of a built-in function, or null.
const term* body_of_builtin(std::size_t index);

/// Calls a function that is known to exist.
term_ptr make_builtin_call(std::string_view name, std::vector<term_ptr> arguments);

} // namespace compute::detail::lang
