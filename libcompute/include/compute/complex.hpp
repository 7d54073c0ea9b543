#pragma once

// Lets messages hold `std::complex` of `float` and `double`, which kernels take as `float2` and
// `double2`. Leave this header out if your own type id block names these types.

#include "compute/algorithms/matrix.hpp"
#include "compute/tensor.hpp"
#include "compute/values/optional_types.hpp"

#include <complex>

COMPUTE_DETAIL_SEND_AS_BYTES(std::complex<float>)
COMPUTE_DETAIL_SEND_AS_BYTES(std::complex<double>)

#define COMPUTE_ADD_FORMS(shaped, type)                                                            \
  CAF_ADD_TYPE_ID(libcompute_complex, (compute::shaped<type>))                                     \
  CAF_ADD_TYPE_ID(libcompute_complex, (compute::shaped<compute::host_array<type>>))                \
  CAF_ADD_TYPE_ID(libcompute_complex, (compute::shaped<compute::buffer<type>>))
#define COMPUTE_ADD_COMPLEX(type)                                                                  \
  CAF_ADD_TYPE_ID(libcompute_complex, (type))                                                      \
  CAF_ADD_TYPE_ID(libcompute_complex, (std::vector<type>))                                         \
  CAF_ADD_TYPE_ID(libcompute_complex, (compute::host_array<type>))                                 \
  CAF_ADD_TYPE_ID(libcompute_complex, (compute::buffer<type>))                                     \
  COMPUTE_ADD_FORMS(matrix, type) COMPUTE_ADD_FORMS(tensor, type)

// clang-format off
CAF_BEGIN_TYPE_ID_BLOCK(libcompute_complex, COMPUTE_FIRST_TYPE_ID + 850)
  COMPUTE_ADD_COMPLEX(std::complex<float>)
  COMPUTE_ADD_COMPLEX(std::complex<double>)
CAF_END_TYPE_ID_BLOCK(libcompute_complex)
// clang-format on

#undef COMPUTE_ADD_COMPLEX
#undef COMPUTE_ADD_FORMS

namespace compute::detail {

#ifndef COMPUTE_DETAIL_DECLARE_ONLY
inline const bool complex_enabled = enable_types(optional_types::complex);
#endif

} // namespace compute::detail
