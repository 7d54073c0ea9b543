#pragma once

#include "compute/runtime/program.hpp"
#include "compute/values/build_options.hpp"
#include "driver/program.hpp"

#include <atomic>
#include <mutex>

namespace compute::detail {

class engine;
class snapshot;

/// What a `program` for a group or another node was made from. Each spawn builds it from there, or
/// finds it in a cache.
struct program_origin {
  source code;
  build_options options;
  target where;
};

struct built_program {
  std::shared_ptr<engine> owner;
  /// For a group, the first device that built it.
  device info;
  driver::program object;
  std::vector<kernel_info> kernels;
  std::string log;
  /// The alignment that host memory needs before these kernels may use it in place.
  std::size_t host_alignment;
  /// What it was built from, to build it again after its context is lost.
  std::shared_ptr<const snapshot> text{};
  /// Set in place of `owner` and `object` if the program is for a group or another node.
  std::shared_ptr<const program_origin> origin{};
  /// Whether its kernels are launched through those of loop_watch.hpp.
  bool is_watched = false;
  /// Set once its kernels have given a known result, if they need that trial.
  std::shared_ptr<std::atomic<bool>> is_proven = std::make_shared<std::atomic<bool>>();
};

/// A kernel ready to launch.
struct kernel_object {
  /// Throws, with the names that exist, if `from` has no such kernel.
  kernel_object(std::shared_ptr<const built_program> from, const std::string& name);

  const std::shared_ptr<const built_program> program;
  const kernel_info& info;
  driver::kernel object;
  /// Is held from setting the arguments until the launch is enqueued.
  std::mutex mutex;
  /// The samplers among its arguments.
  std::vector<driver::handle<_cl_sampler>> samplers;
  /// Whether it may call atomic functions on the arrays of a request.
  bool may_use_atomics = true;
  /// Whether it has been launched. A driver may load the code at the first launch, which blocks.
  std::atomic<bool> loaded{false};
};

} // namespace compute::detail
