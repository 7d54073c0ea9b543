#include "files/io.hpp"

#include "language/lexer.hpp"
#include "support/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

namespace compute::files {

namespace {

constexpr std::size_t first_step = std::size_t{1} << 16;

[[noreturn]] void fail_to_read() {
  throw std::system_error{errno, std::generic_category(), "cannot read"};
}

/// Returns an open file, and its size unless it is a pipe or a device.
auto open_input(const std::filesystem::path& path) {
  auto* const opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr)
    fail_to_read();
  const std::shared_ptr<std::FILE> file{opened, [](std::FILE* x) { std::fclose(x); }};
  struct stat status {};
  if (::fstat(::fileno(opened), &status) != 0)
    fail_to_read();
  if (S_ISDIR(status.st_mode))
    throw std::runtime_error{"is a folder, not a file"};
  return std::pair{file, S_ISREG(status.st_mode)
                             ? std::optional{static_cast<std::size_t>(status.st_size)}
                             : std::nullopt};
}

} // namespace

input_file::input_file(const std::filesystem::path& path) {
  std::shared_ptr<std::FILE> file;
  std::tie(file, remaining_) = open_input(path);
  source_ = [file](std::span<std::byte> to) {
    const auto got =
        std::feof(file.get()) != 0 ? 0 : std::fread(to.data(), 1, to.size(), file.get());
    if (std::ferror(file.get()) != 0)
      fail_to_read();
    return got;
  };
}

void input_file::append_to(std::vector<std::byte>& bytes, std::size_t count) {
  count = std::min(count, remaining_.value_or(count));
  while (count > 0) {
    const auto start = bytes.size();
    const auto step = std::min(count, std::max(start, first_step));
    bytes.reserve(start + (remaining_ ? count : step));
    bytes.resize(start + step);
    const auto got = source_(std::span{bytes}.subspan(start));
    bytes.resize(start + got);
    count = got == step ? count - got : 0;
    if (remaining_)
      *remaining_ -= got;
  }
}

std::vector<std::byte> input_file::read(std::size_t count) {
  std::vector<std::byte> bytes;
  append_to(bytes, count);
  return bytes;
}

std::vector<std::byte> input_file::read_exactly(std::size_t count, std::string_view what) {
  auto found = remaining_.value_or(count);
  if (found >= count) {
    auto bytes = read(count);
    if (bytes.size() == count)
      return bytes;
    found = bytes.size();
  }
  throw std::runtime_error{
      fmt::format("is truncated: {} needs {} bytes, but {} are left", what, count, found)};
}

random_file::random_file(const std::filesystem::path& path) {
  auto [file, size] = open_input(path);
  if (!size)
    throw std::runtime_error{"an archive must be a file, and not a pipe or a device"};
  file_ = std::move(file);
  size_ = *size;
}

input_file random_file::from(std::size_t offset) const {
  const auto read = [file = file_, next = offset](std::span<std::byte> to) mutable {
    const auto first = next;
    while (!to.empty()) {
      const auto got =
          ::pread(::fileno(file.get()), to.data(), to.size(), static_cast<off_t>(next));
      if (got < 0)
        fail_to_read();
      if (got == 0)
        break;
      next += static_cast<std::size_t>(got);
      to = to.subspan(static_cast<std::size_t>(got));
    }
    return next - first;
  };
  return {read, size_ - std::min(offset, size_)};
}

void write_file(const std::filesystem::path& path,
                const std::vector<std::span<const std::byte>>& parts) {
  auto next = parts.begin();
  write_file(path, [&] {
    next = std::find_if(next, parts.end(), [](auto part) { return !part.empty(); });
    return next != parts.end() ? *next++ : std::span<const std::byte>{};
  });
}

void write_file(const std::filesystem::path& path,
                const std::function<std::span<const std::byte>()>& next_part) {
  try {
    detail::output_file file{path};
    for (auto part = next_part(); !part.empty(); part = next_part())
      file.write(part);
    file.commit();
  } catch (const std::system_error& error) {
    throw std::system_error{error.code(), "cannot write"};
  }
}

bool has_extension(const std::filesystem::path& path, const char* extension) {
  return ::strcasecmp(path.extension().c_str(), extension) == 0;
}

std::string quoted_name(std::string_view name) {
  constexpr std::size_t longest = 200;
  return detail::lang::mention(name.substr(0, longest)) + (name.size() > longest ? "..." : "");
}

} // namespace compute::files
