#include "files/io.hpp"

#include "support/output_file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <sys/stat.h>

namespace compute::files {

namespace {

constexpr std::size_t first_pipe_step = std::size_t{1} << 16;

[[noreturn]] void fail_to_read() {
  throw std::system_error{errno, std::generic_category(), "cannot read"};
}

} // namespace

input_file::input_file(const std::filesystem::path& path) {
  auto* const opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr)
    fail_to_read();
  const std::shared_ptr<std::FILE> file{opened, [](std::FILE* x) { std::fclose(x); }};
  struct stat status {};
  if (::fstat(::fileno(opened), &status) != 0)
    fail_to_read();
  if (S_ISDIR(status.st_mode))
    throw std::runtime_error{"is a folder, not a file"};
  if (S_ISREG(status.st_mode))
    remaining_ = static_cast<std::size_t>(status.st_size);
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
    const auto step = remaining_ ? count : std::min(count, std::max(start, first_pipe_step));
    bytes.reserve(start + step);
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

void write_file(const std::filesystem::path& path,
                std::initializer_list<std::span<const std::byte>> parts) {
  try {
    detail::output_file file{path};
    for (const auto part : parts)
      file.write(part);
    file.commit();
  } catch (const std::system_error& error) {
    throw std::system_error{error.code(), "cannot write"};
  }
}

} // namespace compute::files
