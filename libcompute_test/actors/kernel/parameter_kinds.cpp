// Parameters that are no plain numbers or structs.

#include "support/fixture.hpp"

namespace test {
namespace {

using whole_numbers = std::vector<int>;

TEST_CASE("enums, bools, arrays and a null pointer") {
  const auto code = R"(
    typedef enum { first, second } kind;
    typedef int whole;
    kernel void mixed(global const bool* flags, global const int (*rows)[2], kind which,
                      constant float* optional, global whole* out) {
      size_t i = get_global_id(0);
      out[i] = flags[i] && optional == 0 ? rows[i][which] : -1;
    })";
  const auto mixed = must(mgr().spawn(code, "mixed", in<std::uint8_t>{}, in<int>{}, fixed{1},
                                      fixed{nullptr}, out<int>{}));
  CHECK(must(ask<whole_numbers>(mixed, std::vector<std::uint8_t>{1, 0, 1}, iota<int>(6))) ==
        whole_numbers{1, -1, 5});
  fails(mgr().spawn(code, "mixed", in<std::uint8_t>{}, in<int>{}, fixed{1}, fixed{nullptr},
                    out<float>{}),
        errc::signature_mismatch, {"out"});
  fails(mgr().spawn(code, "mixed", in<std::uint8_t>{}, in<int>{}, fixed{1}, fixed{0L}, out<int>{}),
        errc::signature_mismatch, {"optional"});
}

TEST_CASE("an image stands for a line and for an array of lines") {
  if (!current_device().images)
    return skip("images of other forms", "it has no images");
  const auto code = R"(
    #define X (int)get_global_id(0)
    kernel void line(read_only image1d_t in, global int* out) { out[X] = read_imageui(in, X).x; }
    kernel void lines(read_only image1d_array_t in, global int* out) {
      out[X] = read_imageui(in, (int2)(X % 2, X / 2)).x;
    }
    kernel void turn(read_only image2d_t in, write_only image1d_array_t out) {
      int2 at = (int2)(X, get_global_id(1));
      write_imageui(out, at, read_imageui(in, (int2)(1, 2) - at));
    })";
  const auto gray = [](std::size_t width, std::size_t height) {
    auto picture = must(
        mgr().make_host_image({{width, height}, {channel_order::gray, channel_type::unsigned8}}));
    for (std::size_t i = 0; i < width * height; ++i)
      picture.row<std::uint8_t>(i / width)[i % width] = static_cast<std::uint8_t>(10 * i);
    return picture;
  };
  const auto spawn = [&](const char* name) {
    return must(mgr().spawn(code, name, nd_range{.global = {4}}, in<host_image>{}, out<int>{4}));
  };
  CHECK(must(ask<whole_numbers>(spawn("line"), gray(4, 1))) == whole_numbers{0, 10, 20, 30});
  CHECK(must(ask<whole_numbers>(spawn("lines"), gray(2, 2))) == whole_numbers{0, 10, 20, 30});
  fails(ask<whole_numbers>(spawn("line"), gray(2, 2)), errc::invalid_argument, {"one row"});
  const auto turn = must(mgr().spawn(code, "turn", in<host_image>{}, out<host_image>{}));
  auto turned = must(ask<host_image>(turn, gray(2, 3)));
  for (std::size_t i = 0; i < 6; ++i)
    CHECK(turned.row<std::uint8_t>(i / 2)[i % 2] == 50 - 10 * i);
}

} // namespace
} // namespace test
