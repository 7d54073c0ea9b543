#pragma once

#include "engine/plan/job_plan.hpp"

/// How much of a device a plan's steps take, as far as that shows without running them.
namespace compute::detail {

/// Returns the runs of a launch that can be cut, and else one.
std::size_t runs_of(const step& any);

/// Returns how many runs of such a launch keep the device busy once.
std::size_t wave_of(const launch_step& launch, const device& info);

struct extent {
  /// The work items and the bytes of all steps, in all rounds.
  double size = 0;
  /// The largest part of the device that one step takes, up to one.
  double width = 0;
  /// Whether it has several steps, or one that can be cut.
  bool can_pause = false;
  /// Whether it has so many of them that it could well take long.
  bool is_large = false;
  bool is_native = false;
  /// Whether its kernels may try host memory, on which atomic functions are very slow.
  bool may_use_host = true;
};

extent extent_of(const job_plan& plan);

} // namespace compute::detail
