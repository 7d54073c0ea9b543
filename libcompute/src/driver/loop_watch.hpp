#pragma once

#include "driver/queue.hpp"

/// Finds out when a driver with the quirk `cuts_loops_short` has done so. Each kernel is called by
/// another, which then runs a short loop of its own. That ends early too if the turns are used up.
namespace compute::driver {

/// Returns the code to append to a program. Each of its kernels takes a `loop_witness` last.
std::string watching_kernels(std::span<const kernel_info> kernels);

/// Returns the name of the kernel there that calls `name`.
std::string watching_name(const std::string& name);

/// Where such kernels report.
class loop_witness {
public:
  explicit loop_witness(const context& where);

  memory_ref object() const noexcept { return object_.get(); }

  /// Throws if a loop was cut short. The kernels must have ended, and it waits for the queue.
  void check(queue& reader) const;

private:
  memory object_;
};

} // namespace compute::driver
