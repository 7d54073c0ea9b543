#pragma once

#include "files/array.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <ostream>
#include <string>
#include <vector>

namespace compute::files::test {

/// A path in a fresh folder, which is removed at the end.
class scratch_file {
public:
  explicit scratch_file(const char* name) {
    auto folder = (std::filesystem::temp_directory_path() / "compute-files-XXXXXX").string();
    if (::mkdtemp(folder.data()) == nullptr)
      throw std::runtime_error{"cannot create " + folder};
    path = std::filesystem::path{folder} / name;
  }

  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;

  ~scratch_file() {
    std::error_code ignored;
    std::filesystem::remove_all(path.parent_path(), ignored);
  }

  const std::filesystem::path& holding(const std::string& contents) const {
    std::ofstream{path, std::ios::binary} << contents;
    return path;
  }

  std::string contents() const {
    std::ifstream stream{path, std::ios::binary};
    return {std::istreambuf_iterator<char>{stream}, {}};
  }

  std::filesystem::path path;
};

template <class T>
std::vector<std::byte> bytes_of(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span{values});
  return {bytes.begin(), bytes.end()};
}

template <class T>
array array_of(const std::vector<T>& values, std::vector<std::size_t> shape) {
  return {element_type_of<T>, std::move(shape), bytes_of(values)};
}

template <class T>
array array_of(const std::vector<T>& values) {
  return array_of(values, {values.size()});
}

inline bool same(const array& x, const array& y) {
  return x.type == y.type && x.shape == y.shape && x.bytes == y.bytes;
}

/// Returns the text of the error that `f` throws.
template <class F>
std::string error_of(const F& f) {
  try {
    f();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

/// Returns what follows `path` in the error that `f(path)` throws.
template <class F>
std::string cause_of(const F& f, const std::filesystem::path& path) {
  const auto text = error_of([&] { f(path); });
  const auto prefix = path.string() + ": ";
  return text.starts_with(prefix) ? text.substr(prefix.size()) : "no path in: " + text;
}

} // namespace compute::files::test
