#include "support/output_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace compute::detail {

output_file::output_file(const std::filesystem::path& path) : path_{path} {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0)
      fail();
    return;
  }
  if (exists)
    path_ = std::filesystem::canonical(path);
  temporary_.emplace([this] {
    // The cut keeps the name within the file system's limit.
    auto name =
        path_.parent_path() / fmt::format("{}{}{:06x}", path_.filename().string().substr(0, 200),
                                          temporary_suffix, std::random_device{}() & 0xffffffU);
    descriptor_ = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0)
      fail();
    return name;
  });
  if (exists)
    ::fchmod(descriptor_, old.st_mode & 0777);
}

output_file::~output_file() {
  if (descriptor_ >= 0)
    ::close(descriptor_);
}

void output_file::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0)
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    else if (errno != EINTR)
      fail();
  }
}

void output_file::commit() {
  if (::close(std::exchange(descriptor_, -1)) != 0 ||
      (temporary_ && ::rename(temporary_->get().c_str(), path_.c_str()) != 0))
    fail();
  temporary_.reset();
}

void output_file::fail() const {
  throw std::system_error{errno, std::generic_category(), "cannot write " + path_.string()};
}

} // namespace compute::detail
