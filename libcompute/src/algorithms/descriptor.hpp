#pragma once

#include "compute/algorithms/matmul.hpp"
#include "compute/algorithms/reduce.hpp"
#include "compute/algorithms/scan.hpp"
#include "compute/algorithms/sort.hpp"
#include "compute/algorithms/transform.hpp"

namespace compute::detail {

/// Any built-in actor as plain data, so that a group or another node can spawn it. Each algorithm
/// uses the settings that its task takes.
struct built_in {
  static built_in of(const transform_description& transform);

  // clang-format off
  void add(product_kind value) { product = value; }
  void add(const matmul_options& value) { matmul = value; }
  void add(const operation& value) { op = value; }
  void add(reduce_scope value) { scope = value; }
  void add(const scan_options& value) { scan = value; }
  void add(const std::string& value) { condition = value; }
  void add(sort_order value) { order = value; }
  void add(const sort_payload& value) { payload = value; }
  // clang-format on

  bool is_product() const { return name == "matmul" || name == "gemm" || name == "matvec"; }

  /// Returns the task that spawns it. Throws for what the typed calls would not have compiled.
  task checked_task(std::shared_ptr<message_adapter> typed) const;

  /// Throws if it would run its user's OpenCL C, an unusual tuning, or unusually long loops.
  void require_no_source() const;

  /// Returns the input that it writes to.
  std::optional<std::size_t> changed_input() const;

  /// What its errors begin with.
  std::string name{};
  algorithm_description types{};
  product_kind product{};
  matmul_options matmul{};
  operation op{reduce_op::sum};
  reduce_scope scope{};
  scan_options scan{};
  std::string condition{};
  sort_order order{};
  sort_payload payload{};
  /// These describe a transform. It takes `op` if it `reduces`.
  std::optional<expr::script> code{};
  std::vector<transform_role> roles{};
  expr::options script_options{};
  bool reduces = false;
};

/// Spawns it on the group or node that it names.
caf::actor spawn_away(manager_core& core, const built_in& what,
                      const std::shared_ptr<message_adapter>& typed);

} // namespace compute::detail
