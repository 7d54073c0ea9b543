#include "files/pictures/picture.hpp"

#include "support.hpp"

#include <doctest/doctest.h>

#include <limits>

#include <png.h>
#include <zlib.h>

namespace compute::files::test {

namespace {

using namespace std::string_literals;

constexpr pixel_format gray8{channel_order::gray, channel_type::unorm8};
constexpr pixel_format gray16{channel_order::gray, channel_type::unorm16};
constexpr pixel_format rgba8{channel_order::rgba, channel_type::unorm8};
constexpr pixel_format rgba16{channel_order::rgba, channel_type::unorm16};

std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string chunk(const std::string& name, const std::string& data) {
  const auto body = name + data;
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string deflated(const std::string& data) {
  auto size = compressBound(data.size());
  std::string result(size, '\0');
  compress(reinterpret_cast<Bytef*>(result.data()), &size,
           reinterpret_cast<const Bytef*>(data.data()), data.size());
  return result.substr(0, size);
}

std::string start(const dims& size, char depth, char colour, char interlace = 0) {
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", big_endian(size[0]) + big_endian(size[1]) +
                                                 std::string{depth, colour, 0, 0, interlace});
}

// Each of the `rows` starts with its filter, 0.
std::string finish(const std::string& rows) {
  return chunk("IDAT", deflated(rows)) + chunk("IEND", "");
}

template <class T = std::uint8_t>
bool reads_as(const std::string& contents, const image_shape& shape, const std::vector<T>& pixels) {
  const auto image = read_picture(scratch_file{"misnamed.jpg"}.holding(contents));
  return image.shape == shape && image.pixels == bytes_of(pixels);
}

std::string png_refusal(const std::string& contents) {
  return cause_of(read_picture, scratch_file{"a.png"}.holding(contents));
}

template <class T>
void check_writing(pixel_format format, png_uint_32 png_format) {
  std::vector<T> channels(6 * format.channels(), std::numeric_limits<T>::max());
  for (std::size_t i = 0; i < channels.size(); ++i)
    if (sizeof(T) == 1 || i % 4 != 3) // Opaque, as libpng multiplies 16-bit colours by alpha.
      channels[i] = static_cast<T>(i * 2731);
  const scratch_file file{"a.PNG"};
  write_picture(file.path, {{{3, 2}, format}, bytes_of(channels)});
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_file(&image, file.path.c_str()) != 0);
  REQUIRE(dims{image.width, image.height} == dims{3, 2});
  REQUIRE(image.format == png_format);
  std::vector<T> found(channels.size());
  REQUIRE(png_image_finish_read(&image, nullptr, found.data(), 0, nullptr) != 0);
  CHECK(found == channels);
}

} // namespace

TEST_CASE("png: gray of every depth stays gray") {
  CHECK(reads_as(start({3, 1}, 1, 0) + finish("\0\xa0"s), {{3, 1}, gray8}, {255, 0, 255}));
  CHECK(reads_as(start({3, 1}, 2, 0) + finish("\0\x6c"s), {{3, 1}, gray8}, {85, 170, 255}));
  CHECK(reads_as(start({2, 1}, 4, 0) + finish("\0\x1e"s), {{2, 1}, gray8}, {17, 238}));
  CHECK(reads_as(start({1, 2}, 8, 0) + finish("\0\5\0\6"s), {{1, 2}, gray8}, {5, 6}));
  CHECK(reads_as<std::uint16_t>(start({1, 1}, 16, 0) + finish("\0\1\2"s), {{1, 1}, gray16}, {258}));
}

TEST_CASE("png: colour and transparency become RGBA") {
  const auto palette = start({2, 1}, 1, 3) + chunk("PLTE", "\1\2\3\4\5\6");
  CHECK(reads_as(palette + finish("\0\x80"s), {{2, 1}, rgba8}, {4, 5, 6, 255, 1, 2, 3, 255}));
  CHECK(reads_as(palette + chunk("tRNS", "\7") + finish("\0\x80"s), {{2, 1}, rgba8},
                 {4, 5, 6, 255, 1, 2, 3, 7}));
  CHECK(reads_as(start({2, 1}, 8, 0) + chunk("tRNS", "\0\5"s) + finish("\0\5\6"s), {{2, 1}, rgba8},
                 {5, 5, 5, 0, 6, 6, 6, 255}));
  CHECK(reads_as(start({1, 1}, 8, 4) + finish("\0\5\6"s), {{1, 1}, rgba8}, {5, 5, 5, 6}));
  CHECK(reads_as(start({1, 1}, 8, 6) + finish("\0\1\2\3\4"s), {{1, 1}, rgba8}, {1, 2, 3, 4}));
  CHECK(reads_as<std::uint16_t>(start({1, 1}, 16, 2) + finish("\0\1\2\3\4\5\6"s), {{1, 1}, rgba16},
                                {0x0102, 0x0304, 0x0506, 0xffff}));
}

TEST_CASE("png: interlacing is undone") {
  CHECK(reads_as(start({3, 3}, 8, 0, 1) + finish("\0a\0c\0gi\0b\0h\0def"s), {{3, 3}, gray8},
                 {'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i'}));
}

TEST_CASE("png: gamma and colour profiles are ignored") {
  CHECK(reads_as(start({1, 1}, 8, 2) + chunk("gAMA", big_endian(100000)) + chunk("iCCP", "bad") +
                     finish("\0\x40\x80\xc0"s),
                 {{1, 1}, rgba8}, {64, 128, 192, 255}));
}

TEST_CASE("png: a strip of over a million pixels is read") {
  CHECK(reads_as(start({2000000, 1}, 8, 0) + finish(std::string(2000001, '\0')),
                 {{2000000, 1}, gray8}, std::vector<std::uint8_t>(2000000)));
}

TEST_CASE("png: every truncation and every changed byte is refused") {
  const auto whole = start({2, 1}, 8, 0) + chunk("tRNS", "\0\5"s) + finish("\0\5\6"s);
  for (std::size_t i = 4; i < whole.size(); ++i) {
    CHECK(png_refusal(whole.substr(0, i)) == "cannot decode the PNG: the file is truncated");
    auto changed = whole;
    changed[i] ^= 0x10;
    CHECK(png_refusal(changed).starts_with("cannot decode the PNG: "));
  }
  CHECK(png_refusal(start({2, 2}, 8, 0) + finish("\0\5\6"s)) ==
        "cannot decode the PNG: Not enough image data");
}

TEST_CASE("png: absurd claims and other formats are refused") {
  CHECK(png_refusal(start({100000, 100000}, 8, 0) + finish("")) ==
        "has 100000x100000 pixels; a picture must have from 1 to 1073741824");
  CHECK(png_refusal(start({30000, 30000}, 16, 6) + finish("")) ==
        "is truncated or damaged: 65 bytes cannot hold 30000x30000 pixels");
  CHECK(png_refusal("GIF89a") == "is a GIF picture, not a PNG or JPEG picture");
  CHECK(png_refusal("RIFF....WEBP") == "is a WebP picture, not a PNG or JPEG picture");
  CHECK(png_refusal("") == "is empty, not a PNG or JPEG picture");
}

TEST_CASE("png: libpng reads what is written") {
  check_writing<std::uint8_t>(gray8, PNG_FORMAT_GRAY);
  check_writing<std::uint8_t>(rgba8, PNG_FORMAT_RGBA);
  check_writing<std::uint16_t>(gray16, PNG_FORMAT_LINEAR_Y);
  check_writing<std::uint16_t>(rgba16, PNG_FORMAT_LINEAR_RGB_ALPHA);
}

TEST_CASE("picture: other extensions and pixel formats are not written") {
  for (const auto* name : {"a.png", "b.c.JPG", "d.Jpeg"})
    CHECK_NOTHROW(check_picture_path(name));
  for (const auto* name : {"a.gif", "png", "a.png/b"})
    CHECK(cause_of(check_picture_path, name) == "a picture's name must end in .png, .jpg or .jpeg");
  const scratch_file file{"a.png"};
  const picture floats{{{1, 1}, {channel_order::gray, channel_type::real32}}, bytes_of<float>({1})};
  CHECK(cause_of([&](const auto& path) { write_picture(path, floats); }, file.holding("old"))
            .starts_with("cannot hold a 1x1 gray real32 image"));
  CHECK(file.contents() == "old");
}

} // namespace compute::files::test
