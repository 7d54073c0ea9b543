#include "data/outputs.hpp"

#include "files/io.hpp"
#include "support/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace compute::cli {

void check_output(const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty() || path == "-")
    return;
  std::error_code ignored;
  if (const auto folder = fs::path{path}.parent_path();
      !folder.empty() && !fs::is_directory(folder, ignored))
    throw std::runtime_error{path + ": cannot write: the folder does not exist"};
  // Whoever reads from a pipe would take a trial for the end.
  if (fs::is_other(path, ignored))
    return;
  try {
    const detail::output_file trial{path};
  } catch (const std::system_error& error) {
    throw std::system_error{error.code(), path + ": cannot write"};
  }
}

void check_npy_output(const std::string& path) {
  check_output(path);
  constexpr std::array others{".csv", ".tsv",  ".txt", ".json", ".xlsx", ".npz", ".safetensors",
                              ".zip", ".gz",   ".png", ".jpg",  ".jpeg", ".tif", ".tiff",
                              ".h5",  ".hdf5", ".mat", ".pt",   ".pth",  ".pkl", ".parquet"};
  // As an input, FILE:NAME would be an array of an archive.
  const auto says = [&](const char* x) {
    return files::has_extension(path, x) ||
           files::has_extension(path.substr(0, path.rfind(':')), x);
  };
  if (const auto* const other = std::ranges::find_if(others, says); other != others.end())
    fmt::print(
        stderr, "compute: {} is written as .npy, although its name says {}{}\n", path, *other,
        says(".npz") || says(".safetensors") ? "; 'compute eval --archive' writes that" : "");
}

} // namespace compute::cli
