// Images and samplers, against code on the host.

#include "support/fixture.hpp"

#include <cmath>

namespace test {
namespace {

constexpr auto on_pixels = R"(
  #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
  #define AT (int2)(get_global_id(0), get_global_id(1))
  constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  kernel void invert(read_only image2d_t in, write_only image2d_t out) {
    write_imagef(out, AT, 1 - read_imagef(in, edge, AT));
  }
  kernel void invert_3d(read_only image3d_t in, write_only image3d_t out) {
    int4 at = (int4)(AT, get_global_id(2), 0);
    write_imagef(out, at, 1 - read_imagef(in, edge, at));
  }
  kernel void blur(read_only image2d_t in, constant float* mask, global float* out, int radius) {
    float sum = 0;
    for (int y = -radius; y <= radius; ++y)
      for (int x = -radius; x <= radius; ++x)
        sum += *mask++ * read_imagef(in, edge, AT + (int2)(x, y)).x;
    out[AT.y * get_global_size(0) + AT.x] = sum;
  }
  kernel void probe(read_only image2d_t in, sampler_t how, float2 at, global float* out) {
    *out = read_imagef(in, how, at).x;
  }
)";

template <class Channel>
host_image image_of(const image_shape& shape, const std::vector<Channel>& channels,
                    std::size_t padding = 0) {
  auto result = must(mgr().make_host_image(shape, shape.size[0] * shape.format.size() + padding));
  auto next = channels.begin();
  for (std::size_t z = 0; z < shape.size.value_or(2, 1); ++z)
    for (std::size_t y = 0; y < shape.size[1]; ++y)
      for (auto& channel : result.template row<Channel>(y, z))
        channel = *next++;
  return result;
}

template <class Channel>
std::vector<Channel> channels_of(const host_image& picture) {
  const auto* const first = reinterpret_cast<const Channel*>(picture.bytes().data());
  // NOLINTNEXTLINE(bugprone-sizeof-expression): it turns bytes into channels
  return {first, first + picture.bytes().size() / sizeof(Channel)};
}

template <class Channel>
void check_inversion(channel_type type, Channel white, Channel unit) {
  for (const auto& size : {dims{1, 1}, dims{13, 7}, dims{521, 509}, dims{5, 3, 2}}) {
    const auto* const name = size.size() == 3 ? "invert_3d" : "invert";
    const auto on_host = must(mgr().spawn(on_pixels, name, in<host_image>{}, out<host_image>{}));
    const auto resident = must(mgr().spawn(on_pixels, name, in<image>{}, out<image>{}));
    for (const auto order : {channel_order::gray, channel_order::rgba}) {
      const image_shape shape{size, {order, type}};
      INFO(to_string(size), " ", to_string(shape.format));
      std::vector<Channel> values(size[0] * size[1] * size.value_or(2, 1) *
                                  shape.format.channels());
      auto expected = values;
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<Channel>(static_cast<Channel>(i * 7 % 251) * unit);
        expected[i] = static_cast<Channel>(white - values[i]);
      }
      for (const std::size_t padding : {0U, 12U}) {
        const auto picture = image_of(shape, values, padding);
        const auto result = must(ask<host_image>(on_host, picture));
        CHECK(result.shape() == shape);
        CHECK(channels_of<Channel>(result) == expected);
        const auto there = must(ask<image>(resident, must(mgr().make_image(picture))));
        CHECK(channels_of<Channel>(must(there.read())) == expected);
      }
    }
  }
}

TEST_CASE("gray and colour images are inverted, in every depth and form") {
  check_inversion<std::uint8_t>(channel_type::unorm8, 255, 1);
  check_inversion<std::uint16_t>(channel_type::unorm16, 65535, 259);
  check_inversion<float>(channel_type::real32, 1, 1.0F / 256);
}

TEST_CASE("a Gaussian blur agrees with the host's") {
  constexpr int width = 19;
  constexpr int height = 11;
  constexpr int radius = 2;
  std::vector<std::uint8_t> pixels(std::size_t{width} * height);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<std::uint8_t>(i * i % 256);
  std::vector<float> mask;
  for (int y = -radius; y <= radius; ++y)
    for (int x = -radius; x <= radius; ++x)
      mask.push_back(std::exp(static_cast<float>(x * x + y * y) / -2) / 6.17F);
  const auto blur = must(
      mgr().spawn(on_pixels, "blur", in<host_image>{}, in<float>{}, out<float>{}, scalar<int>{}));
  const auto found = must(ask<std::vector<float>>(
      blur, image_of({{width, height}, {channel_order::gray}}, pixels), mask, radius));
  REQUIRE(found.size() == pixels.size());
  for (int cell = 0; cell < width * height; ++cell) {
    double expected = 0;
    auto weight = mask.begin();
    for (int y = -radius; y <= radius; ++y)
      for (int x = -radius; x <= radius; ++x)
        expected += *weight++ / 255.0 *
                    pixels.begin()[std::clamp(cell / width + y, 0, height - 1) * width +
                                   std::clamp(cell % width + x, 0, width - 1)];
    CHECK(found.begin()[cell] == doctest::Approx(expected).epsilon(1e-5));
  }
}

TEST_CASE("a sampler is an argument") {
  const auto ramp = must(mgr().make_image(
      image_of<float>({{4, 1}, {channel_order::gray, channel_type::real32}}, {10, 20, 30, 40})));
  const auto spawn = [&](const sampler& how) {
    return mgr().spawn(on_pixels, "probe", nd_range{.global = {1}}, fixed{ramp}, fixed{how},
                       scalar<float2>{}, out<float>{});
  };
  const auto sample = [&](const sampler& how, float x) {
    return must(ask<std::vector<float>>(must(spawn(how)), float2{x, 0.5F})).at(0);
  };
  CHECK(sample({}, 9) == 40);
  CHECK(sample({.address = address_mode::clamp}, 9) == 0);
  CHECK(sample({.filter = filter_mode::linear}, 2) == 25);
  CHECK(sample({.address = address_mode::repeat, .normalized = true}, 1.3F) == 20);
  fails(spawn({.address = address_mode::repeat}), errc::invalid_argument, {"normalized"});
}

TEST_CASE("resident images start as zeros, and are written and cloned") {
  const image_shape shape{{3, 2}, {channel_order::gray}};
  const auto first = must(mgr().make_image(shape));
  const auto second = must(first.clone());
  must(first.write(image_of(shape, iota<std::uint8_t>(6), 5)));
  CHECK(channels_of<std::uint8_t>(must(first.read())) == iota<std::uint8_t>(6));
  CHECK(channels_of<std::uint8_t>(must(second.read())) == std::vector<std::uint8_t>(6));
  fails(first.write(must(mgr().make_host_image({{2, 3}}))), errc::invalid_argument, {"2x3", "3x2"});
}

TEST_CASE("an image that the device cannot take is refused") {
  fails(mgr().make_image({{2, 2}, {channel_order::rgb}}), errc::unsupported,
        {"rgb unorm8", "rgba unorm8"});
  fails(mgr().make_image({{1 << 30, 1}}), errc::invalid_argument, {"limit"});
  fails(mgr().make_host_image({{4, 4}}, 15), errc::invalid_argument, {"pitch"});
  const auto invert = must(mgr().spawn(on_pixels, "invert", in<host_image>{}, out<host_image>{}));
  fails(ask<host_image>(invert, must(mgr().make_host_image({{2, 2, 2}}))), errc::invalid_argument,
        {"2D"});
}

} // namespace
} // namespace test
