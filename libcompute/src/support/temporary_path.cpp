#include "support/temporary_path.hpp"

#include <mutex>

namespace compute::detail {

namespace {

struct temporaries {
  std::mutex mutex;
  std::list<std::filesystem::path> paths;
};

/// It is never destroyed, as a signal may come while the process exits.
temporaries& all_temporaries() {
  static auto& all = *new temporaries;
  return all;
}

} // namespace

temporary_path::temporary_path(const std::function<std::filesystem::path()>& create) {
  auto& [mutex, paths] = all_temporaries();
  const std::scoped_lock lock{mutex};
  place_ = paths.insert(paths.end(), create());
}

temporary_path::~temporary_path() {
  std::error_code ignored;
  std::filesystem::remove_all(get(), ignored);
  auto& [mutex, paths] = all_temporaries();
  const std::scoped_lock lock{mutex};
  paths.erase(place_);
}

void remove_temporaries() {
  auto& [mutex, paths] = all_temporaries();
  mutex.lock();
  std::error_code ignored;
  for (const auto& path : paths)
    std::filesystem::remove_all(path, ignored);
}

} // namespace compute::detail
