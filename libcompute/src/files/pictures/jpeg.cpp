#include "files/array.hpp"
#include "files/pictures/codec.hpp"
#include "files/pictures/orientation.hpp"

#include <jpeglib.h>

#include <jerror.h>

namespace compute::files {

namespace {

constexpr int quality = 95;
// Each scan is a pass over the whole picture, however few bytes it has. Encoders write about ten.
constexpr int max_scans = 500;

[[noreturn]] void on_error(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  static_cast<error_trap*>(codec->client_data)->spring(message.data());
}

// libjpeg only warns where it makes up pixels. Two warnings concern fields that it does not use.
// Surplus bytes are padding before the first scan, and after that a sign of damage.
void on_message(j_common_ptr codec, int level) {
  const int code = codec->err->msg_code;
  const bool is_padding = code == JWRN_EXTRANEOUS_DATA &&
                          reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number == 0;
  if (level < 0 && !is_padding && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
    on_error(codec);
}

void on_progress(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > max_scans)
    static_cast<error_trap*>(codec->client_data)->spring("too many scans");
}

// Owns libjpeg's state for one file.
template <class Codec>
struct jpeg_state {
  jpeg_state() {
    codec.err = jpeg_std_error(&errors);
    codec.client_data = &trap;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }

  jpeg_state(const jpeg_state&) = delete;
  jpeg_state& operator=(const jpeg_state&) = delete;

  ~jpeg_state() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec)); }

  error_trap trap;
  jpeg_error_mgr errors{};
  Codec codec{};
};

// A Huffman code takes at least one bit for each block. Arithmetic coding has no such bound.
std::size_t least_file_size(const jpeg_decompress_struct& codec) {
  std::size_t blocks = 0;
  for (int i = 0; i < codec.num_components; ++i)
    blocks += std::size_t{codec.comp_info[i].width_in_blocks} * codec.comp_info[i].height_in_blocks;
  return codec.arith_code ? 0 : blocks / 8;
}

int orientation_of(const jpeg_decompress_struct& codec) {
  for (const auto* marker = codec.marker_list; marker != nullptr; marker = marker->next)
    if (const auto orientation = exif_orientation({marker->data, marker->data_length}))
      return *orientation;
  return 1;
}

// Adobe's files store what is left of white, where others store the ink.
void cmyk_to_rgba(std::span<JSAMPLE> row, bool adobe) {
  const auto light = [adobe](int sample) { return adobe ? sample : 255 - sample; };
  for (std::size_t i = 0; i < row.size(); i += 4) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      row[i + channel] =
          static_cast<JSAMPLE>((light(row[i + channel]) * light(row[i + 3]) + 127) / 255);
    row[i + 3] = 255;
  }
}

void read_pixels(jpeg_decompress_struct& codec, picture& image) {
  const bool gray = codec.out_color_space == JCS_GRAYSCALE;
  const bool cmyk = codec.out_color_space == JCS_CMYK;
  if (!gray && !cmyk)
    codec.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&codec);
  image.shape = {{codec.output_width, codec.output_height},
                 {gray ? channel_order::gray : channel_order::rgba, channel_type::unorm8}};
  const auto pitch = codec.output_width * image.shape.format.size();
  // Memory is touched only as rows arrive.
  image.pixels.reserve(pitch * codec.output_height);
  for (std::size_t y = 0; y < codec.output_height; ++y) {
    image.pixels.resize((y + 1) * pitch);
    auto* row = reinterpret_cast<JSAMPLE*>(&image.pixels[y * pitch]);
    jpeg_read_scanlines(&codec, &row, 1);
    if (cmyk)
      cmyk_to_rgba({row, pitch}, codec.saw_Adobe_marker != 0);
  }
  jpeg_finish_decompress(&codec);
}

void copy_as_8_bit(const picture& image, std::size_t y, std::span<JSAMPLE> row) {
  if (image.shape.format.type == channel_type::unorm8) {
    std::memcpy(row.data(), &image.pixels[y * row.size()], row.size());
    return;
  }
  const auto* samples = &image.pixels[y * row.size() * 2];
  for (std::size_t i = 0; i < row.size(); ++i)
    row[i] = static_cast<JSAMPLE>((load<std::uint16_t>(samples + i * 2) + 128) / 257);
}

} // namespace

picture decode_jpeg(std::span<const std::byte> bytes) {
  jpeg_state<jpeg_decompress_struct> state;
  jpeg_progress_mgr progress{};
  progress.progress_monitor = on_progress;
  picture image;
  int orientation = 1;
  state.trap.run("cannot decode the JPEG", [&] {
    auto& codec = state.codec;
    jpeg_create_decompress(&codec);
    codec.progress = &progress;
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&codec, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&codec, TRUE);
    check_claim(codec.image_width, codec.image_height, least_file_size(codec), bytes.size());
    orientation = orientation_of(codec);
    read_pixels(codec, image);
  });
  return make_upright(std::move(image), orientation);
}

void encode_jpeg(const picture& image, std::FILE* file) {
  jpeg_state<jpeg_compress_struct> state;
  std::vector<JSAMPLE> row(image.shape.size[0] * image.shape.format.channels());
  state.trap.run("cannot encode as JPEG", [&] {
    const auto& [size, format] = image.shape;
    auto& codec = state.codec;
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, file);
    codec.image_width = static_cast<JDIMENSION>(size[0]);
    codec.image_height = static_cast<JDIMENSION>(size[1]);
    codec.input_components = static_cast<int>(format.channels());
    codec.in_color_space = format.order == channel_order::gray ? JCS_GRAYSCALE : JCS_EXT_RGBX;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    for (std::size_t y = 0; y < size[1]; ++y) {
      copy_as_8_bit(image, y, row);
      auto* samples = row.data();
      jpeg_write_scanlines(&codec, &samples, 1);
    }
    jpeg_finish_compress(&codec);
  });
}

} // namespace compute::files
