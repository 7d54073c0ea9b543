#pragma once

#include "files/array.hpp"
#include "files/io.hpp"

namespace compute::files {

/// Arrays by name, in a .npz or safetensors file. Any threads may read. Errors do not name the
/// path.
class archive {
public:
  archive() = default;
  archive(const archive&) = delete;
  archive& operator=(const archive&) = delete;
  virtual ~archive() = default;

  /// Returns them in the order of the file.
  const std::vector<std::string>& names() const noexcept { return names_; }

  bool contains(std::string_view name) const;

  /// Reads as `read_npy` does.
  array read(std::string_view name, bool takes_compounds = false) const;

  /// Returns the first few names, for an error.
  std::string listing() const;

protected:
  /// Throws if there is no such name.
  std::size_t index_of(std::string_view name) const;

  virtual array read_member(std::size_t index, bool takes_compounds) const = 0;

  std::vector<std::string> names_;
};

/// Goes by the contents, whatever the name is. Its errors name the path.
std::shared_ptr<const archive> open_archive(const std::filesystem::path& path);

/// Throws unless the extension is `.npz` or `.safetensors`, in any case.
void check_archive_path(const std::filesystem::path& path);

/// Writes the format that the extension names. A failure leaves an existing file as it is.
void write_archive(const std::filesystem::path& path, std::span<const named_array> arrays,
                   bool compresses = false);

} // namespace compute::files
