#pragma once

#include "algorithms/descriptor.hpp"
#include "compute/algorithms/transform.hpp"

namespace compute::detail {

std::shared_ptr<planner> make_transform_planner(program_builder& builder,
                                                const transform_description& what);

} // namespace compute::detail
