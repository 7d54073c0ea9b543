#pragma once

#include "compute/actors/value_form.hpp"
#include "compute/algorithms/algorithm.hpp"
#include "language/arrays/rows.hpp"

namespace compute::detail::script {

/// The roles of a script's actor. Those that are no outputs are its graph's bindings, in order.
class role_list {
public:
  /// Throws unless the roles make sense.
  explicit role_list(const std::vector<script_role>& all);

  lang::array_environment environment(const expr::options& options) const;

  /// A constant on a device comes after the other inputs if the actor does not hold it, which is so
  /// on another node.
  actor_forms forms() const;

  /// Returns the value of each binding in a request.
  std::vector<const operand*> values_in(const request_values& request) const;

  /// Returns their shapes and numbers. Throws for one that does not fit its role.
  std::vector<lang::bound_size> sizes_of(std::span<const operand* const> values) const;

  /// Marks the arrays on the host, if a request's rows can be merged or divided along them.
  std::optional<std::vector<bool>> row_bindings(std::span<const operand* const> values,
                                                std::span<const lang::bound_size> sizes) const;

  std::vector<script_role> bound;
  std::vector<script_role> outputs;
  /// For each binding, its place in a request, unless the role holds it.
  std::vector<std::optional<std::size_t>> places;
};

/// Returns the number of `_1`, `_2` or `_3`, and zero for any other name.
std::size_t placeholder_number(std::string_view name) noexcept;

} // namespace compute::detail::script
