#pragma once

#include "programs/disk_cache.hpp"

namespace compute::detail {

/// Lets one process at a time build a program that is missing from a shared cache, so that the
/// others can load it. PoCL can crash if two of them fetch the same program's binary at once.
///
/// It waits for a minute at most, and does nothing if the folder is unusable.
class build_lock {
public:
  build_lock(const disk_cache& cache, const std::string& key);

  build_lock(const build_lock&) = delete;
  build_lock& operator=(const build_lock&) = delete;

  ~build_lock();

private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

} // namespace compute::detail
