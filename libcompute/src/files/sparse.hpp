#pragma once

#include "files/array.hpp"

#include <filesystem>

namespace compute::files {

/// A sparse matrix in compressed rows. It may have bad offsets or columns if its file was CSR.
struct sparse_array {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<std::int64_t> offsets{};
  std::vector<std::int64_t> indices{};
  array values{};
};

/// Reads what `scipy.sparse.save_npz` writes for CSR, CSC and COO.
sparse_array read_sparse(const std::filesystem::path& path);

} // namespace compute::files
