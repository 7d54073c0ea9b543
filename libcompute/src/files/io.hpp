#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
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

  /// Takes at most `claimed` bytes.
  input_file(reader source, std::size_t claimed)
      : source_{std::move(source)}, remaining_{claimed} {}

  /// Returns the number of unread bytes, which a pipe does not know.
  std::optional<std::size_t> remaining() const noexcept { return remaining_; }

  /// Appends `count` bytes to `bytes`, or all that are left. The memory touched is in proportion to
  /// the bytes that exist, whatever `count` is.
  void append_to(std::vector<std::byte>& bytes, std::size_t count);

  std::vector<std::byte> read(std::size_t count);

  /// Throws unless there are so many bytes, before it allocates if it can. `what` needs them.
  std::vector<std::byte> read_exactly(std::size_t count, std::string_view what);

private:
  reader source_;
  std::optional<std::size_t> remaining_;
};

/// A regular file, of which any threads may read parts.
class random_file {
public:
  explicit random_file(const std::filesystem::path& path);

  std::size_t size() const noexcept { return size_; }

  input_file from(std::size_t offset) const;

private:
  std::shared_ptr<std::FILE> file_;
  std::size_t size_;
};

/// Replaces the file at `path` with the joined `parts`, or leaves it as it is.
void write_file(const std::filesystem::path& path,
                const std::vector<std::span<const std::byte>>& parts);

/// Does the same with what `next_part` gives, until that is empty.
void write_file(const std::filesystem::path& path,
                const std::function<std::span<const std::byte>()>& next_part);

/// Tells whether the name ends with `extension`, in any case.
bool has_extension(const std::filesystem::path& path, const char* extension);

/// Returns a name from a file in quotes, on one line.
std::string quoted_name(std::string_view name);

inline std::string_view as_text(std::span<const std::byte> bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace compute::files
