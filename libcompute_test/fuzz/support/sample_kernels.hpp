#pragma once

#include "compute/values/kernel_info.hpp"

/// Returns kernels that have each kind of parameter between them.
inline std::vector<compute::kernel_info> sample_kernels() {
  using namespace compute;
  using kind = parameter_kind;
  return {{"scale",
           {{"x", "int", kind::global_pointer, element_type_of<std::int32_t>, true, false},
            {"y", "void", kind::global_pointer, element_type_of<std::byte>},
            {"n", "long", kind::value, element_type_of<std::int64_t>},
            {"_cl_step", "uchar", kind::value, element_type_of<std::uint8_t>},
            {"tile", "float3", kind::local_pointer, element_type_of<float>.vector(3)}},
           256,
           32,
           {8, 1, 1}},
          {"blur",
           {{"from", "image2d_t", kind::image_2d, {}, true, false},
            {"to", "image3d_t", kind::image_3d, {}, false, true},
            {"how", "sampler_t", kind::sampler, {}},
            {"taps", "tap", kind::constant_pointer, {element_kind::structure, 12}, true, false},
            {"r", "float", kind::value, element_type_of<float>}},
           256,
           32,
           {}}};
}
