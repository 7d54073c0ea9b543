#pragma once

#include <filesystem>
#include <functional>
#include <list>

namespace compute::detail {

/// A file or folder that is removed with this object, or by `remove_temporaries`.
class temporary_path {
public:
  /// `create` makes it and returns its path, or throws.
  explicit temporary_path(const std::function<std::filesystem::path()>& create);

  temporary_path(const temporary_path&) = delete;
  temporary_path& operator=(const temporary_path&) = delete;

  ~temporary_path();

  const std::filesystem::path& get() const noexcept { return *place_; }

private:
  std::list<std::filesystem::path>::const_iterator place_;
};

/// For a process that is about to end: removes them all, and blocks whoever wants another.
void remove_temporaries();

} // namespace compute::detail
