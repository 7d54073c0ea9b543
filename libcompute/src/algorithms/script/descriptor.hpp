#pragma once

#include "algorithms/descriptor.hpp"

namespace compute::detail {

/// Its functions take any name in a spec, and begin their errors with it.
descriptor describe_script();

} // namespace compute::detail
