#pragma once

#include "actors/manager/placement.hpp"
#include "cluster/group/actor_spec.hpp"
#include "cluster/group/executor.hpp"

namespace compute::detail {

/// A device that a group can hold: the manager's own, or another node's. Its calls may block.
class member {
public:
  explicit member(device description) : info{std::move(description)} {}

  virtual ~member() = default;

  /// Returns the kernels and the log.
  virtual std::pair<std::vector<kernel_info>, std::string>
  build(manager_core& core, const source& code, const build_options& options) = 0;

  /// If the device cannot be reached now, returns an executor that becomes available later.
  virtual std::shared_ptr<executor> start(manager_core& core, const actor_spec& what,
                                          terms usual) = 0;

  virtual operand make_resident(manager_core& core, const operand& values, bool is_image) = 0;

  const device info;
};

/// A group of devices. A device of another node is a group of one.
class group_placement final : public placement {
public:
  group_placement(std::vector<std::shared_ptr<member>> devices, std::size_t route);

  program build(manager_core& core, const source& code, const build_options& options) override;

  caf::actor spawn(manager_core& core, const kernel_description& kernel,
                   const std::shared_ptr<message_adapter>& typed) override;

  caf::actor spawn(manager_core& core, const algorithm_spec& algorithm,
                   const std::shared_ptr<message_adapter>& typed) override;

  caf::actor spawn(manager_core& core, actor_spec what,
                   const std::shared_ptr<message_adapter>& typed, const actor_options& options);

  /// Allocates on the first member that can be reached.
  operand make_resident(manager_core& core, const operand& values, bool is_image) override;

  const std::vector<std::shared_ptr<member>> members;
  const target where;
};

/// Returns the group that `where` names, or null for a device of the manager's own.
std::shared_ptr<group_placement> group_for(manager_core& core, target where);

/// Returns a program for a group or node.
program make_program(program_origin origin, const device& info, std::vector<kernel_info> kernels,
                     std::string log);

} // namespace compute::detail
