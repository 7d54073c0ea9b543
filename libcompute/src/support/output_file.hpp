#pragma once

#include "support/temporary_path.hpp"

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>

namespace compute::detail {

/// A file that appears whole or not at all: it is written under a temporary name and renamed.
/// Every member throws `std::system_error`, with the path in its text.
class output_file {
public:
  /// What the name of an unfinished file ends with, before six random characters.
  static constexpr const char* temporary_suffix = ".tmp-";

  explicit output_file(const std::filesystem::path& path);

  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;

  /// Removes the temporary file unless it was committed.
  ~output_file();

  void write(std::span<const std::byte> bytes);

  /// Replaces the file at the path. A link is followed and an old file's permissions are kept.
  void commit();

private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  /// Empty for a device or pipe, which is written directly.
  std::optional<temporary_path> temporary_;
  int descriptor_ = -1;
};

} // namespace compute::detail
