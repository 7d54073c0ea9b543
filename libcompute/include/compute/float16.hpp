#pragma once

// Matrices and tensors of 16-bit floats. all.hpp leaves this header out, since a program may have
// its own `bfloat16`, or its own type id for a `matrix<half>`.

#include "compute/algorithms/matrix.hpp"
#include "compute/tensor.hpp"
#include "compute/values/bfloat16.hpp"
#include "compute/values/optional_types.hpp"

namespace compute {

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, bfloat16& value) {
  return detail::inspect_fields(f, value.bits);
}

} // namespace compute

#define COMPUTE_ADD_SHAPED(shaped, type)                                                           \
  CAF_ADD_TYPE_ID(libcompute_float16, (compute::shaped<compute::type>))                            \
  CAF_ADD_TYPE_ID(libcompute_float16, (compute::shaped<compute::host_array<compute::type>>))       \
  CAF_ADD_TYPE_ID(libcompute_float16, (compute::shaped<compute::buffer<compute::type>>))

// clang-format off
CAF_BEGIN_TYPE_ID_BLOCK(libcompute_float16, COMPUTE_FIRST_TYPE_ID + 800)
  CAF_ADD_TYPE_ID(libcompute_float16, (compute::bfloat16))
  CAF_ADD_TYPE_ID(libcompute_float16, (std::vector<compute::bfloat16>))
  CAF_ADD_TYPE_ID(libcompute_float16, (compute::host_array<compute::bfloat16>))
  CAF_ADD_TYPE_ID(libcompute_float16, (compute::buffer<compute::bfloat16>))
  COMPUTE_ADD_SHAPED(matrix, half)
  COMPUTE_ADD_SHAPED(matrix, bfloat16)
  COMPUTE_ADD_SHAPED(tensor, half)
  COMPUTE_ADD_SHAPED(tensor, bfloat16)
CAF_END_TYPE_ID_BLOCK(libcompute_float16)
// clang-format on

#undef COMPUTE_ADD_SHAPED

namespace compute::detail {

#ifndef COMPUTE_DETAIL_DECLARE_ONLY
inline const bool float16_enabled = enable_types(optional_types::float16);
#endif

} // namespace compute::detail
