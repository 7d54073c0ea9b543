#include "files/sparse.hpp"

#include "files/convert.hpp"
#include "files/npz.hpp"

#include "values/csr_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace compute::files {

namespace {

using index_list = std::vector<std::int64_t>;

index_list read_indices(const npz_reader& archive, const std::string& name) {
  const auto wide = convert(archive.read(name), element_type_of<std::int64_t>, name + ".npy");
  index_list result(wide.size());
  std::ranges::copy(wide.bytes, std::as_writable_bytes(std::span{result}).begin());
  return result;
}

void check_indices(const index_list& indices, std::string_view what, std::size_t limit,
                   std::size_t entries) {
  if (indices.size() != entries)
    throw std::runtime_error{
        fmt::format("there are {} {} indices and {} values", indices.size(), what, entries)};
  const auto bad = std::ranges::find_if(
      indices, [limit](std::int64_t x) { return static_cast<std::size_t>(x) >= limit; });
  if (bad != indices.end())
    throw std::runtime_error{fmt::format("the {0} {1} at [{2}] is out of range for {3} {0}s", what,
                                         *bad, bad - indices.begin(), limit)};
}

/// Returns the column of each entry of a CSC matrix.
index_list expand_offsets(const index_list& offsets, const detail::csr_layout& size) {
  detail::check_offsets(offsets, size.columns, "columns", size.entries);
  index_list columns;
  columns.reserve(size.entries);
  for (std::size_t i = 0; i < size.columns; ++i)
    columns.resize(static_cast<std::size_t>(offsets[i + 1]), static_cast<std::int64_t>(i));
  return columns;
}

/// Sorts entries by their rows, and keeps the order within each.
void compress_rows(sparse_array& matrix, const index_list& rows, const index_list& columns) {
  const auto from = matrix.values.bytes;
  const auto size = matrix.values.type.size;
  check_indices(rows, "row", matrix.rows, matrix.values.size());
  check_indices(columns, "column", matrix.columns, matrix.values.size());
  matrix.offsets.assign(matrix.rows + 2, 0);
  for (const auto row : rows)
    ++matrix.offsets[static_cast<std::size_t>(row) + 2];
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  matrix.indices.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto to =
        static_cast<std::size_t>(matrix.offsets[static_cast<std::size_t>(rows[i]) + 1]++);
    matrix.indices[to] = columns[i];
    std::copy_n(&from[i * size], size, &matrix.values.bytes[to * size]);
  }
  matrix.offsets.pop_back();
}

sparse_array read_archive(const npz_reader& archive) {
  if (!archive.contains("format"))
    throw std::runtime_error{"is an archive of arrays, and no sparse matrix as "
                             "scipy.sparse.save_npz writes it; FILE:NAME picks one of " +
                             archive.listing()};
  const auto format = archive.read_word("format");
  if (format != "csr" && format != "csc" && format != "coo")
    throw std::runtime_error{
        fmt::format("has the sparse format '{}', and not csr, csc or coo: save A.tocsr()", format)};
  const auto shape = read_indices(archive, "shape");
  if (shape.size() != 2 || std::min(shape[0], shape[1]) < 0)
    throw std::runtime_error{"is no matrix: its shape must be two lengths"};
  sparse_array matrix{.rows = static_cast<std::size_t>(shape[0]),
                      .columns = static_cast<std::size_t>(shape[1]),
                      .values = archive.read("data")};
  const detail::csr_layout size{matrix.rows, matrix.columns, matrix.values.size()};
  size.check_limits();
  if (format == "csr") {
    matrix.offsets = read_indices(archive, "indptr");
    matrix.indices = read_indices(archive, "indices");
  } else if (format == "csc") {
    compress_rows(matrix, read_indices(archive, "indices"),
                  expand_offsets(read_indices(archive, "indptr"), size));
  } else if (archive.contains("coords")) {
    const auto both = read_indices(archive, "coords");
    const auto middle = both.begin() + std::ssize(both) / 2;
    compress_rows(matrix, {both.begin(), middle}, {middle, both.end()});
  } else {
    compress_rows(matrix, read_indices(archive, "row"), read_indices(archive, "col"));
  }
  return matrix;
}

} // namespace

sparse_array read_sparse(const std::filesystem::path& path) {
  return naming_errors(path, [&] {
    return read_archive(npz_reader{path, random_file{path}.size()});
  });
}

} // namespace compute::files
