#pragma once

#include <memory>
#include <vector>

namespace compute::detail {

struct milestone;

/// The jobs that later uses of one piece of memory must follow. Its engine's lock guards it.
struct use_history {
  /// In the order of their admission. Those that have ended may be missing.
  std::vector<std::shared_ptr<milestone>> writers;
  /// The readers since the last writer.
  std::vector<std::shared_ptr<milestone>> readers;
  /// The last job that was declared to change the contents, which are bad if it failed.
  std::shared_ptr<milestone> producer;
};

} // namespace compute::detail
