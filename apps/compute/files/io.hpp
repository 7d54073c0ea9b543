#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace compute::files {

/// Calls `f` and puts `path` in front of the text of its error.
template <class F>
auto naming_errors(const std::filesystem::path& path, const F& f) {
  try {
    return f();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{path.string() + ": " + error.what()};
  } catch (const std::bad_alloc&) {
    throw std::runtime_error{path.string() + ": not enough memory for the contents"};
  }
}

/// A file or pipe that is read from front to back.
class input_file {
public:
  /// Fills the memory that it is given, unless the end comes first. Returns the bytes read.
  using reader = std::function<std::size_t(std::span<std::byte>)>;

  explicit input_file(const std::filesystem::path& path);

  /// Takes bytes of an unknown number, as from a pipe.
  explicit input_file(reader source) : source_{std::move(source)} {}

  /// Returns the number of unread bytes, which a pipe does not know.
  std::optional<std::size_t> remaining() const noexcept { return remaining_; }

  /// Appends `count` bytes to `bytes`, or all that are left. The memory taken is in proportion to
  /// the bytes that exist, whatever `count` is.
  void append_to(std::vector<std::byte>& bytes, std::size_t count);

  std::vector<std::byte> read(std::size_t count);

private:
  reader source_;
  std::optional<std::size_t> remaining_;
};

/// Replaces the file at `path` with the joined `parts`, or leaves it as it is.
void write_file(const std::filesystem::path& path,
                std::initializer_list<std::span<const std::byte>> parts);

inline std::string_view as_text(std::span<const std::byte> bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace compute::files
