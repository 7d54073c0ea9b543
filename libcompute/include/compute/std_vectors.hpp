#pragma once

// Gives `std::vector` of each built-in element type a CAF type id, which `setup` then registers.
// Leave this header out if your own type id block names one of these vectors.

#include "compute/actors/type_ids.hpp"
#include "compute/values/optional_types.hpp"

#include <vector>

#define COMPUTE_ADD_VECTOR(type) CAF_ADD_TYPE_ID(libcompute_vectors, (std::vector<type>))

// clang-format off
CAF_BEGIN_TYPE_ID_BLOCK(libcompute_vectors, COMPUTE_FIRST_TYPE_ID + 500)
  COMPUTE_DETAIL_FOR_NUMBERS(COMPUTE_ADD_VECTOR)
  COMPUTE_DETAIL_FOR_OWN_ELEMENTS(COMPUTE_ADD_VECTOR)
CAF_END_TYPE_ID_BLOCK(libcompute_vectors)
// clang-format on

#undef COMPUTE_ADD_VECTOR

namespace compute::detail {

#ifndef COMPUTE_DETAIL_DECLARE_ONLY
inline const bool std_vectors_enabled = enable_types(optional_types::std_vectors);
#endif

} // namespace compute::detail
