#pragma once

#include "programs/cache_entry.hpp"

#include <filesystem>

namespace compute::detail {

/// A folder of built programs, one file each, that several processes may share. It touches only
/// files whose names are its own.
class disk_cache {
public:
  struct file {
    std::filesystem::path path;
    std::uintmax_t bytes;
    std::filesystem::file_time_type last_used;
    bool finished;
  };

  /// An empty `folder` stands for the default. A `max_bytes` of zero turns the cache off.
  disk_cache(const std::string& folder, std::size_t max_bytes);

  /// Returns an empty path if the environment names no place for a cache.
  const std::filesystem::path& folder() const noexcept { return folder_; }

  /// Returns the entry if it is there and whole, and marks it as used.
  std::optional<cache_entry> load(const std::string& key) const;

  /// Stores the entry if the folder allows it, and evicts the least recently used.
  void store(const cache_entry& entry) const;

  bool enabled() const noexcept { return max_bytes_ > 0 && !folder_.empty(); }

  /// Lists the cache's files, the most recently used first.
  std::vector<file> files() const;

  /// Returns nothing if the file is missing or damaged.
  static std::optional<cache_entry> read(const std::filesystem::path& path);

private:
  std::filesystem::path folder_;
  std::size_t max_bytes_;
};

} // namespace compute::detail
