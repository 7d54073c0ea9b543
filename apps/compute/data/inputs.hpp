#pragma once

#include "files/array.hpp"
#include "files/signature.hpp"

namespace compute::cli {

/// What a word of the command line names: `FILE`, or `FILE:NAME` for one array of an archive.
struct array_place {
  /// A word that names an existing file is never split.
  explicit array_place(const std::string& word);

  array_place(std::string archive, std::string member)
      : path{std::move(archive)}, name{std::move(member)} {}

  /// Returns the format of the file's contents.
  files::array_format format() const;

  bool is_archive() const { return format() > files::array_format::npy; }

  /// Reads as `files::read_npy` does.
  files::array read(bool takes_compounds = false) const;

  std::string text() const { return name ? path + ':' + *name : path; }

  std::string path;
  std::optional<std::string> name;
};

} // namespace compute::cli
