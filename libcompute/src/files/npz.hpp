#pragma once

#include "files/archive.hpp"

#include <mutex>

struct zip;

namespace compute::files {

/// The most bytes by which the arrays of a .npz file may be larger than the file.
inline constexpr std::size_t most_npz_growth = std::size_t{8} << 30;

/// An archive of .npy files, as `numpy.savez` and `numpy.savez_compressed` write it.
class npz_reader final : public archive {
public:
  npz_reader(const std::filesystem::path& path, std::size_t file_size);

  /// Reads an array that is one short word.
  std::string read_word(std::string_view name) const;

private:
  struct member {
    std::size_t index;
    std::size_t size;
  };

  array read_member(std::size_t index, bool takes_compounds) const override;

  template <class Read>
  auto with_member(std::size_t index, Read take) const;

  std::shared_ptr<zip> zip_;
  std::vector<member> members_;
  /// libzip lets one thread at a time use an archive.
  mutable std::mutex mutex_;
};

void write_npz(const std::filesystem::path& path, std::span<const named_array> arrays,
               bool compresses);

} // namespace compute::files
