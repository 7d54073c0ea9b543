#pragma once

#include <span>
#include <string_view>
#include <vector>

/// NVIDIA's OpenCL compiles for the target sm_90, and no option selects sm_90a, which alone has
/// Hopper's `wgmma`. But the driver's binary is PTX text, and it loads any. So a kernel hides in
/// comments what sm_90 would refuse, and this brings it out:
///
///     //sm_90a INSTRUCTION        becomes the instruction
///     //sm_90a-entry DIRECTIVE    moves to the head of its kernel
namespace compute::detail {

/// The macro whose definition says that a source has such comments.
inline constexpr std::string_view hopper_macro = "COMPUTE_DETAIL_SM_90A";

/// Returns the binary for sm_90a. Throws `build_failed` if it is not as expected.
std::vector<unsigned char> reveal_hopper(std::span<const unsigned char> binary);

} // namespace compute::detail
