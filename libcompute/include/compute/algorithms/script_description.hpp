#pragma once

#include "compute/algorithms/algorithm.hpp"

namespace compute::detail {

/// An `array_script` without its C++ types.
struct script_description {
  std::variant<expr::script, std::string> code;
  std::vector<script_role> roles{};
  expr::options options{};
  actor_options actor{};
};

/// Gives a `caf::actor`.
task script_task(script_description what, std::shared_ptr<message_adapter> typed);

caf::expected<std::string> explain_script(const manager_core& core, const caf::actor_addr& actor,
                                          std::vector<operand> request);

} // namespace compute::detail
