#include "files/pictures/picture.hpp"

#include "support.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>

#include <jpeglib.h>

namespace compute::files::test {

namespace {

using namespace std::string_literals;
using samples = std::vector<std::uint8_t>;

struct actor_spec {
  JDIMENSION width = 19;
  JDIMENSION height = 13;
  J_COLOR_SPACE colours = JCS_GRAYSCALE;
  int channels = 1;
  bool progressive = false;
};

samples pattern(const actor_spec& how) {
  samples result(std::size_t{how.width} * how.height * static_cast<std::size_t>(how.channels));
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] = static_cast<std::uint8_t>(i * i / 7 + i * 40);
  return result;
}

std::string encode(const actor_spec& how, samples pixels) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{};
  codec.err = jpeg_std_error(&errors);
  jpeg_create_compress(&codec);
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &memory, &size);
  codec.image_width = how.width;
  codec.image_height = how.height;
  codec.in_color_space = how.colours;
  codec.input_components = how.channels;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, 95, TRUE);
  if (how.progressive)
    jpeg_simple_progression(&codec);
  jpeg_start_compress(&codec, TRUE);
  for (std::size_t y = 0; y < how.height; ++y) {
    auto* row = &pixels[y * pixels.size() / how.height];
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  std::string result{memory, memory + size};
  std::free(memory);
  return result;
}

std::string encode(const actor_spec& how) {
  return encode(how, pattern(how));
}

// Returns libjpeg's pixels, with alpha after each RGB triple.
samples decode(const std::string& file) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct codec{};
  codec.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_read_header(&codec, TRUE);
  jpeg_start_decompress(&codec);
  samples result;
  samples row(codec.output_width * static_cast<std::size_t>(codec.output_components));
  for (auto* start = row.data(); codec.output_scanline < codec.output_height;) {
    jpeg_read_scanlines(&codec, &start, 1);
    for (const auto sample : row) {
      result.push_back(sample);
      if (codec.output_components == 3 && result.size() % 4 == 3)
        result.push_back(255);
    }
  }
  jpeg_destroy_decompress(&codec);
  return result;
}

std::string with_orientation(std::string file, char value, bool big_endian) {
  const auto tiff = big_endian ? "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + value
                               : "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + value + '\0';
  return file.insert(2, "\xff\xe1\0\x22"s + "Exif\0\0"s + tiff + std::string(6, '\0'));
}

bool reads_as(const std::string& file, dims size, channel_order order, const samples& pixels) {
  const auto image = read_picture(scratch_file{"misnamed.png"}.holding(file));
  return image.shape == image_shape{size, {order, channel_type::unorm8}} &&
         image.pixels == bytes_of(pixels);
}

std::string refusal(const std::string& contents) {
  return cause_of(read_picture, scratch_file{"a.jpg"}.holding(contents));
}

} // namespace

TEST_CASE("jpeg: gray and colour, baseline and progressive, are read") {
  for (const bool progressive : {false, true}) {
    const auto gray = encode({.progressive = progressive});
    CHECK(reads_as(gray, {19, 13}, channel_order::gray, decode(gray)));
    const auto colour = encode({.colours = JCS_RGB, .channels = 3, .progressive = progressive});
    CHECK(reads_as(colour, {19, 13}, channel_order::rgba, decode(colour)));
  }
}

TEST_CASE("jpeg: CMYK becomes RGBA, inverted if Adobe's marker says so") {
  auto file = encode({1, 1, JCS_CMYK, 4}, {255, 100, 0, 51});
  CHECK(reads_as(file, {1, 1}, channel_order::rgba, {51, 20, 0, 255}));
  file.replace(file.find("Adobe"), 5, "other");
  CHECK(reads_as(file, {1, 1}, channel_order::rgba, {0, 124, 204, 255}));
}

TEST_CASE("jpeg: every EXIF orientation is applied, and an invalid one is ignored") {
  // The stored rows are 012 and 345.
  const std::string upright[] = {"012345", "012345", "210543", "543210", "345012",
                                 "031425", "304152", "524130", "251403", "012345"};
  for (const bool gray : {true, false}) {
    const auto file = encode({3, 2, gray ? JCS_GRAYSCALE : JCS_RGB, gray ? 1 : 3});
    const auto stored = decode(file);
    const std::ptrdiff_t step = gray ? 1 : 4;
    for (int value = 0; value <= 9; ++value) {
      CAPTURE(value);
      samples expected;
      for (const char digit : upright[value])
        std::copy_n(stored.begin() + (digit - '0') * step, step, std::back_inserter(expected));
      CHECK(reads_as(with_orientation(file, static_cast<char>(value), gray),
                     value >= 5 && value <= 8 ? dims{2, 3} : dims{3, 2},
                     gray ? channel_order::gray : channel_order::rgba, expected));
    }
  }
}

TEST_CASE("jpeg: truncation, damage and absurd claims are refused") {
  for (const bool progressive : {false, true}) {
    const auto whole = encode({.progressive = progressive});
    for (std::size_t size = 3; size < whole.size(); ++size)
      CHECK(refusal(whole.substr(0, size)) == "cannot decode the JPEG: Premature end of JPEG file");
  }
  auto file = encode({});
  CHECK(refusal(file.substr(0, file.size() - 50) + "\xff\xd9") ==
        "cannot decode the JPEG: Corrupt JPEG data: premature end of data segment");
  const auto size_field = file.find("\xff\xc0") + 5;
  CHECK(refusal(file.replace(size_field, 4, "\xea\x60\xea\x60")).starts_with("has 60000x60000"));
  CHECK(refusal(file.replace(size_field, 4, "\x7f\xff\x7f\xff"))
            .ends_with("bytes cannot hold 32767x32767 pixels"));
}

TEST_CASE("jpeg: endless scans are refused") {
  auto file = encode({});
  file[file.find("\xff\xc0") + 1] = '\xc2';
  file.resize(file.find("\xff\xda"));
  for (int i = 0; i < 600; ++i) // Each has a zero DC difference for all six blocks.
    file += "\xff\xda\0\x08\1\1\0\0\0\0\0\x0f"s;
  CHECK(refusal(file + "\xff\xd9") == "cannot decode the JPEG: too many scans");
}

TEST_CASE("jpeg: writing has quality 95, drops alpha and rounds to 8 bits") {
  const scratch_file file{"a.jpeg"};
  write_picture(file.path, {{{19, 13}, {channel_order::gray}}, bytes_of(pattern({}))});
  CHECK(file.contents() == encode({}));
  const actor_spec colour{.colours = JCS_RGB, .channels = 3};
  std::vector<std::uint16_t> deep;
  for (const auto sample : pattern(colour)) {
    deep.push_back(static_cast<std::uint16_t>(sample * 257 + (sample < 128 ? 128 : -128)));
    if (deep.size() % 4 == 3)
      deep.push_back(1234);
  }
  write_picture(file.path, {{{19, 13}, {.type = channel_type::unorm16}}, bytes_of(deep)});
  CHECK(file.contents() == encode(colour));
}

TEST_CASE("jpeg: a picture too wide for the format keeps the old file") {
  const scratch_file file{"a.jpg"};
  const picture wide{{{70000, 1}, {channel_order::gray}}, std::vector<std::byte>(70000)};
  CHECK(cause_of([&](const auto& path) { write_picture(path, wide); }, file.holding("old")) ==
        "cannot encode as JPEG: Maximum supported image dimension is 65500 pixels");
  CHECK(file.contents() == "old");
}

} // namespace compute::files::test
