#include "files/pictures/picture.hpp"

#include "files/io.hpp"
#include "files/pictures/codec.hpp"
#include "files/signature.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <limits>

namespace compute::files {

namespace {

using encoder = void (*)(const picture&, std::FILE*);

// A C stream that collects what is written to it.
class memory_stream {
public:
  memory_stream() : file_{::open_memstream(&data_, &size_)} {
    if (file_ == nullptr)
      throw std::bad_alloc{};
  }

  memory_stream(const memory_stream&) = delete;
  memory_stream& operator=(const memory_stream&) = delete;

  ~memory_stream() {
    std::fclose(file_);
    std::free(data_);
  }

  std::FILE* file() const noexcept { return file_; }

  std::span<const std::byte> bytes() {
    if (std::fflush(file_) != 0)
      throw std::bad_alloc{};
    return std::as_bytes(std::span{data_, size_});
  }

private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::FILE* file_;
};

encoder encoder_for(const std::filesystem::path& path) {
  if (has_extension(path, ".png"))
    return encode_png;
  if (has_extension(path, ".jpg") || has_extension(path, ".jpeg"))
    return encode_jpeg;
  throw std::runtime_error{"a picture's name must end in .png, .jpg or .jpeg"};
}

void check_pixel_count(std::size_t width, std::size_t height) {
  if (width == 0 || height == 0 || width > max_pixels / height)
    throw std::runtime_error{fmt::format("has {}x{} pixels; a picture must have from 1 to {}",
                                         width, height, max_pixels)};
}

void check_writable(const picture& image) {
  const auto& [size, format] = image.shape;
  if (size.size() != 2 ||
      (format.order != channel_order::gray && format.order != channel_order::rgba) ||
      (format.type != channel_type::unorm8 && format.type != channel_type::unorm16))
    throw std::runtime_error{
        fmt::format("cannot hold a {} {} image; a picture is 2D, gray or rgba, unorm8 or unorm16",
                    to_string(size), to_string(format))};
  check_pixel_count(size[0], size[1]);
  if (image.pixels.size() != size[0] * size[1] * format.size())
    throw std::runtime_error{fmt::format("{} bytes do not make a {} {} picture",
                                         image.pixels.size(), to_string(size), to_string(format))};
}

} // namespace

void check_claim(std::size_t width, std::size_t height, std::size_t least_size,
                 std::size_t file_size) {
  check_pixel_count(width, height);
  if (file_size < least_size)
    throw std::runtime_error{fmt::format(
        "is truncated or damaged: {} bytes cannot hold {}x{} pixels", file_size, width, height)};
}

picture read_picture(const std::filesystem::path& path) {
  return naming_errors(path, [&] {
    input_file file{path};
    auto bytes = file.read(png_signature.size());
    const bool is_png = as_text(bytes) == png_signature;
    if (!is_png && !as_text(bytes).starts_with(jpeg_signature))
      refuse_format(file, std::move(bytes), "a PNG or JPEG picture");
    file.append_to(bytes, std::numeric_limits<std::size_t>::max());
    return is_png ? decode_png(bytes) : decode_jpeg(bytes);
  });
}

void check_picture_path(const std::filesystem::path& path) {
  naming_errors(path, [&] { encoder_for(path); });
}

void write_picture(const std::filesystem::path& path, const picture& image) {
  naming_errors(path, [&] {
    const auto encode = encoder_for(path);
    check_writable(image);
    memory_stream stream;
    encode(image, stream.file());
    write_file(path, {stream.bytes()});
  });
}

} // namespace compute::files
