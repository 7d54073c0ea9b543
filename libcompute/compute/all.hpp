#pragma once

// All of libcompute but the opt-in headers std_vectors.hpp, native.hpp and flow.hpp.

#include "compute/actors/manager.hpp"
#include "compute/actors/pipeline.hpp"
#include "compute/actors/recording.hpp"
#include "compute/actors/stream.hpp"
#include "compute/algorithms/evaluate.hpp"
#include "compute/algorithms/matmul.hpp"
#include "compute/algorithms/reduce.hpp"
#include "compute/algorithms/scan.hpp"
#include "compute/algorithms/sort.hpp"
#include "compute/algorithms/transform.hpp"
