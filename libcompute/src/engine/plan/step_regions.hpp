#pragma once

#include "engine/plan/job_plan.hpp"

namespace compute::detail {

/// Calls `visit` with each region of memory that a step names.
template <class Any, class Visit>
void for_each_region(Any& any, Visit visit) {
  std::visit(
      [&]<class Step>(Step& next) {
        if constexpr (std::is_same_v<const Step, const launch_step>) {
          for (auto& given : next.arguments)
            if (given.is == argument::kind::memory)
              visit(given.where);
        } else if constexpr (requires { next.regions; }) {
          for (auto& memory : next.regions)
            visit(memory);
        }
        if constexpr (requires { next.flag; })
          if (next.flag)
            visit(*next.flag);
        if constexpr (requires { next.from; })
          visit(next.from);
        if constexpr (requires { next.to; })
          visit(next.to);
      },
      any);
}

inline bool names_slot(step& any, std::size_t index) {
  bool found = false;
  for_each_region(any, [&](region memory) { found = found || memory.slot == index; });
  return found;
}

} // namespace compute::detail
