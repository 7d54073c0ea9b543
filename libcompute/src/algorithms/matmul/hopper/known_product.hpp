#pragma once

#include "algorithms/matmul/multiplier.hpp"

namespace compute::detail {

/// Has the device compute a small product of whole numbers, which is exact in every precision, and
/// waits for it. `add_steps` plans it, and may add the arguments of a script's further work. Throws
/// `build_failed` if any element is wrong.
void check_known_product(const std::shared_ptr<engine>& device, const multiplier& kernels,
                         const std::function<void(job_plan&, product)>& add_steps);

} // namespace compute::detail
