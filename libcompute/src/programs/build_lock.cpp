#include "programs/build_lock.hpp"

#include "support/output_file.hpp"

#include <cerrno>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace compute::detail {

// The cache takes the file for an unfinished entry, and so removes one that is left behind.
build_lock::build_lock(const disk_cache& cache, const std::string& key)
    : path_{cache.folder() / (key + ".program" + output_file::temporary_suffix + "lock")} {
  if (!cache.enabled() || key.empty())
    return;
  std::error_code ignored;
  // Entries are native code, so a new folder is the user's alone.
  if (std::filesystem::create_directories(cache.folder(), ignored))
    std::filesystem::permissions(cache.folder(), std::filesystem::perms::owner_all, ignored);
  descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < limit)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
}

build_lock::~build_lock() {
  if (descriptor_ < 0)
    return;
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

} // namespace compute::detail
