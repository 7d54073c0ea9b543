#pragma once

#include <cstdint>

namespace compute::detail {

/// The blocks of type ids that `setup` registers only if the application includes their headers,
/// since it may have ids of its own for those types.
enum class optional_types : std::uint8_t { std_vectors, float16, complex };

/// Each header calls this before `main`. It returns true.
bool enable_types(optional_types block) noexcept;

} // namespace compute::detail
