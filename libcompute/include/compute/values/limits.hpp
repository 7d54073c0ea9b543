#pragma once

#include <cstddef>

namespace compute {

/// How much may wait at one actor. A request beyond either bound is answered with
/// `errc::overloaded`, unless it is the only one.
struct limits {
  /// The requests that have not ended yet.
  std::size_t requests = 250'000;
  /// The bytes of the requests' host inputs and outputs, and of their scratch memory.
  std::size_t bytes = std::size_t{16} << 30;
};

} // namespace compute
