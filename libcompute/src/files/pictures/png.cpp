#include "files/pictures/codec.hpp"

#include <algorithm>
#include <bit>

#include <png.h>

namespace compute::files {

namespace {

// Deflate needs at least two bits for a run of 258 bytes.
constexpr std::size_t best_compression = 1032;

[[noreturn]] void on_error(png_struct* png, const char* message) {
  static_cast<error_trap*>(png_get_error_ptr(png))->spring(message);
}

void on_warning(png_struct*, const char*) {}

// Among the faults that libpng passes over is a wrong checksum of the pixels. Only surplus data
// after the last row is harmless.
void on_pixel_warning(png_struct* png, const char* message) {
  const std::string_view text{message};
  if (!text.ends_with("Too much image data") && !text.ends_with("Extra compressed data") &&
      !text.ends_with("Too many IDATs found"))
    on_error(png, message);
}

void on_read(png_struct* png, png_byte* to, std::size_t count) {
  auto& rest = *static_cast<std::span<const std::byte>*>(png_get_io_ptr(png));
  if (count > rest.size())
    png_error(png, "the file is truncated");
  std::copy_n(rest.begin(), count, reinterpret_cast<std::byte*>(to));
  rest = rest.subspan(count);
}

enum class direction { read, write };

// Owns libpng's state for one file.
template <direction Direction>
struct png_state {
  png_state() {
    const auto create =
        Direction == direction::read ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, &trap, on_error, on_warning);
    info = png_create_info_struct(png);
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc{};
    }
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  png_state(const png_state&) = delete;
  png_state& operator=(const png_state&) = delete;

  ~png_state() { destroy(); }

  void destroy() noexcept {
    if constexpr (Direction == direction::read)
      png_destroy_read_struct(&png, &info, nullptr);
    else
      png_destroy_write_struct(&png, &info);
  }

  error_trap trap;
  png_struct* png = nullptr;
  png_info* info = nullptr;
};

void use_host_byte_order(png_struct* png) {
  if constexpr (std::endian::native == std::endian::little)
    png_set_swap(png);
}

image_shape read_header(png_struct* png, png_info* info, std::size_t file_size) {
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  // Skips text and colour profiles of any size: only the pixels, the palette and tRNS matter.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_chunk_malloc_max(png, 0);
  png_read_info(png, info);
  const std::size_t width = png_get_image_width(png, info);
  const std::size_t height = png_get_image_height(png, info);
  check_claim(width, height, png_get_rowbytes(png, info) * height / best_compression, file_size);
  const bool gray = png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY &&
                    png_get_valid(png, info, PNG_INFO_tRNS) == 0;
  return {{width, height},
          {gray ? channel_order::gray : channel_order::rgba,
           png_get_bit_depth(png, info) == 16 ? channel_type::unorm16 : channel_type::unorm8}};
}

void read_pixels(png_struct* png, png_info* info, picture& image) {
  const auto& [size, format] = image.shape;
  png_set_error_fn(png, png_get_error_ptr(png), on_error, on_pixel_warning);
  png_set_expand(png);
  if (format.order == channel_order::rgba) {
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  }
  use_host_byte_order(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const auto pitch = size[0] * format.size();
  if (png_get_rowbytes(png, info) != pitch)
    png_error(png, "unexpected pixel layout");
  // Memory is touched only as rows arrive.
  image.pixels.reserve(pitch * size[1]);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t y = 0; y < size[1]; ++y) {
      if (pass == 0)
        image.pixels.resize((y + 1) * pitch);
      png_read_row(png, reinterpret_cast<png_byte*>(&image.pixels[y * pitch]), nullptr);
    }
  }
  png_read_end(png, nullptr);
}

} // namespace

picture decode_png(std::span<const std::byte> bytes) {
  png_state<direction::read> state;
  picture image;
  auto rest = bytes;
  state.trap.run("cannot decode the PNG", [&] {
    png_set_read_fn(state.png, &rest, on_read);
    image.shape = read_header(state.png, state.info, bytes.size());
    read_pixels(state.png, state.info, image);
  });
  return image;
}

void encode_png(const picture& image, std::FILE* file) {
  png_state<direction::write> state;
  state.trap.run("cannot encode as PNG", [&] {
    const auto& [size, format] = image.shape;
    png_init_io(state.png, file);
    png_set_IHDR(state.png, state.info, static_cast<png_uint_32>(size[0]),
                 static_cast<png_uint_32>(size[1]), format.type == channel_type::unorm16 ? 16 : 8,
                 format.order == channel_order::gray ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGBA,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state.png, state.info);
    use_host_byte_order(state.png);
    const auto pitch = size[0] * format.size();
    for (std::size_t y = 0; y < size[1]; ++y)
      png_write_row(state.png, reinterpret_cast<const png_byte*>(&image.pixels[y * pitch]));
    png_write_end(state.png, nullptr);
  });
}

} // namespace compute::files
