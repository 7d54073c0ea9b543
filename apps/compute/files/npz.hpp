#pragma once

#include "files/array.hpp"
#include "files/io.hpp"

struct zip;

namespace compute::files {

/// An archive of .npy files, as `numpy.savez` writes it. Its errors do not name its path.
class npz_reader {
public:
  explicit npz_reader(const std::filesystem::path& path);

  bool contains(const std::string& name) const;

  array read(const std::string& name) const;

  /// Reads an array that is one short word.
  std::string read_word(const std::string& name) const;

private:
  template <class Read>
  auto with_member(const std::string& name, Read take) const;

  std::shared_ptr<zip> archive_;
};

} // namespace compute::files
