#pragma once

// All of libcompute but the opt-in headers std_vectors.hpp and native.hpp.

#include "compute/actors/manager.hpp"
#include "compute/algorithms/matmul.hpp"
#include "compute/algorithms/reduce.hpp"
