#pragma once

// All of libcompute but the other headers in this folder, which a program includes as it needs
// them.

/// \namespace compute
/// OpenCL kernels as actors. Start with `setup` and `manager`.

#include "compute/actors/manager.hpp"
#include "compute/actors/pipeline.hpp"
#include "compute/actors/recording.hpp"
#include "compute/actors/stream.hpp"
#include "compute/algorithms/evaluate.hpp"
#include "compute/algorithms/matmul.hpp"
#include "compute/algorithms/primitives.hpp"
#include "compute/algorithms/reduce.hpp"
#include "compute/algorithms/scan.hpp"
#include "compute/algorithms/sort.hpp"
#include "compute/algorithms/transform.hpp"
