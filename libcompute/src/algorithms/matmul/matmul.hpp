#pragma once

#include "algorithms/descriptor.hpp"

namespace compute::detail {

/// The requests that a product can have: (A, B), (alpha, A, B, beta, C) and (A, x).
enum class product_kind : std::uint8_t { matmul, gemm, matvec };

std::shared_ptr<planner> make_product_planner(program_builder& builder, const algorithm_spec& what,
                                              product_kind kind);

} // namespace compute::detail
