#pragma once

// Other nodes. Link with compute::cluster, which brings CAF's I/O and OpenSSL modules.

#include "compute/all.hpp"
#include "compute/cluster/node.hpp"
#include "compute/cluster/publish.hpp"
