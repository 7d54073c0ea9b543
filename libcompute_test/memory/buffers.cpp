// Resident memory: its operations, slices, and the order of its uses.

#include "support/fixture.hpp"

#include "compute/native.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <random>

namespace test {
namespace {

using words = std::vector<std::uint32_t>;
using word_buffer = buffer<std::uint32_t>;

constexpr auto on_words = R"(
  kernel void add(global uint* to, global const uint* from) {
    to[get_global_id(0)] += from[get_global_id(0)];
  }
)";

auto spawn_add(target where = {}) {
  return must(mgr().spawn(
      on_words, "add", where,
      [](const word_buffer& to) { return nd_range{.global = {to.size()}, .local = {1}}; },
      in_out<word_buffer>{}, in<word_buffer>{}));
}

word_buffer counting(std::size_t size, std::uint32_t first = 0) {
  return must(mgr().make_buffer(iota(size, first)));
}

TEST_CASE("a part of a buffer is read, also into the caller's memory") {
  const auto values = counting(16, 1);
  const auto bytes = must(values.reinterpret<std::byte>());
  const auto part = must(must(bytes.slice(4, 12)).reinterpret<std::uint32_t>());
  CHECK(must(part.read()) == words{2, 3, 4});
  words four(4);
  must(bytes.read_into(std::as_writable_bytes(std::span{four}).first(12), 4));
  CHECK(four == words{2, 3, 4, 0});
  CHECK(must(values.read(16, 0)).empty());

  fails(values.read(14, 3), errc::invalid_argument, {"out of range", "16"});
  fails(values.slice(17, 0), errc::invalid_argument);
  fails(values.slice(1, SIZE_MAX), errc::invalid_argument);
  fails(values.write({1, 2}, 15), errc::invalid_argument);
  fails(values.copy_from(values, 1), errc::invalid_argument);
  fails(part.reinterpret<double>(), errc::invalid_argument, {"12 bytes"});
  fails(word_buffer{}.read(), errc::invalid_argument, {"null"});
  fails(mgr().make_buffer<double>(SIZE_MAX / 2), errc::invalid_argument);
}

TEST_CASE("a new buffer is zeros, even in memory that was used before") {
  for (const std::size_t size : {0U, 1U, 1021U}) {
    must(counting(size, 1).ready());
    CHECK(must(must(mgr().make_buffer<std::uint32_t>(size)).read()) == words(size));
  }
}

TEST_CASE("a struct of an odd size fills a slice") {
  using triple = std::array<std::uint8_t, 3>;
  const auto all = must(mgr().make_buffer<triple>(7));
  must(must(all.slice(1, 5)).fill({1, 2, 3}));
  std::vector<triple> expected(7, {1, 2, 3});
  expected.front() = expected.back() = {};
  CHECK(must(all.read()) == expected);
}

TEST_CASE("blocks of two and three dimensions are read, written and copied") {
  const auto cube = counting(24);
  CHECK(must(cube.read_block({{4, 6}, {1, 2}, {2, 3}})) == words{9, 10, 13, 14, 17, 18});
  CHECK(must(cube.read_block({{4, 3, 2}, {3, 1, 0}, {1, 2, 2}})) == words{7, 11, 19, 23});

  const auto other = must(mgr().make_buffer<std::uint32_t>(12));
  must(other.write_block({{3, 4}, {0, 1}, {1, 2}}, {100, 200}));
  must(other.copy_block_from(cube, {{4, 3, 2}, {2, 2, 0}, {2, 1, 2}},
                             {{3, 2, 2}, {1, 1, 0}, {2, 1, 2}}));
  CHECK(must(other.read()) == words{0, 0, 0, 100, 10, 11, 200, 0, 0, 0, 22, 23});

  const auto square = counting(9);
  must(square.copy_block_from(square, {{3, 3}, {0, 0}, {2, 2}}, {{3, 3}, {1, 1}, {2, 2}}));
  CHECK(must(square.read()) == words{0, 1, 2, 3, 0, 1, 6, 3, 4});

  fails(cube.read_block({{4, 6}, {3, 0}, {2, 1}}), errc::invalid_argument, {"out of range"});
  fails(cube.read_block({{5, 5}, {}, {1, 1}}), errc::invalid_argument, {"out of range"});
  fails(cube.write_block({{4, 6}, {}, {2, 2}}, {1, 2, 3}), errc::invalid_argument);
}

TEST_CASE("copies of a handle alias, and a clone does not") {
  const auto values = counting(3, 1);
  const auto clone = must(values.clone());
  CHECK(must(ask<word_buffer>(spawn_add(), values, values)) == values);
  CHECK(must(values.read()) == words{2, 4, 6});
  CHECK(must(clone.read()) == words{1, 2, 3});
}

TEST_CASE("slices that overlap in part are refused in one launch if one is written") {
  const auto values = counting(8);
  fails(ask<word_buffer>(spawn_add(), must(values.slice(0, 4)), must(values.slice(2, 4))),
        errc::invalid_argument, {"'to'", "'from'", "overlap"});
  CHECK(must(values.read()) == iota<std::uint32_t>(8));
}

TEST_CASE("random work on overlapping slices agrees with a model on the host") {
  const auto add = spawn_add();
  std::mt19937 random{7};
  const auto below = [&](std::size_t bound) { return random() % bound; };
  auto model = iota<std::uint32_t>(1031);
  const auto all = counting(model.size());
  std::vector<std::pair<pending<words>, words>> reads;
  for (std::uint32_t turn = 0; turn < 400; ++turn) {
    const auto count = below(200);
    // Half of the slices start where a device can address them.
    const auto place = [&] { return below(2) == 0 ? 128 * below(6) : below(model.size() - count); };
    const auto to = place();
    const auto from = place();
    const auto slice = must(all.slice(to, count));
    const auto target = std::span{model}.subspan(to, count);
    const words origin(model.data() + from, model.data() + from + count);
    if (const auto action = below(5); action == 0) {
      must(slice.fill(turn));
      std::fill(target.begin(), target.end(), turn);
    } else if (action == 1) {
      must(slice.write(iota(count, turn)));
      std::iota(target.begin(), target.end(), turn);
    } else if (action == 2) {
      must(all.copy_from(must(all.slice(from, count)), to));
      std::copy(origin.begin(), origin.end(), target.begin());
    } else if (action == 3 && (from == to || std::max(from, to) - std::min(from, to) >= count)) {
      must(ask<word_buffer>(add, slice, must(all.slice(from, count))));
      std::transform(origin.begin(), origin.end(), target.begin(), target.begin(), std::plus{});
    } else {
      reads.emplace_back(all.read(from, count), origin);
    }
  }
  for (auto& [read, expected] : reads)
    CHECK(must(std::move(read)) == expected);
  CHECK(must(all.read()) == model);
}

TEST_CASE("more slices than are kept as sub-buffers work") {
  const auto add = must(mgr().spawn(on_words, "add", nd_range{.global = {1}}, in_out<word_buffer>{},
                                    in<word_buffer>{}));
  const auto all = counting(5000);
  for (std::size_t length = 1; length <= 2500; ++length)
    must(ask<word_buffer>(add, must(all.slice(0, length)),
                          must(all.slice(2560, length < 2000 ? length : 1))));
  auto expected = iota<std::uint32_t>(5000);
  expected[0] = 2500 * 2560;
  CHECK(must(all.read()) == expected);
}

TEST_CASE("a large write comes before the small work that follows it") {
  const auto all = must(mgr().make_buffer<std::uint32_t>(2'000'003));
  auto expected = iota<std::uint32_t>(all.size());
  must(all.write(expected));
  auto before = all.read();
  must(all.write({77}, 5));
  CHECK(must(std::move(before)) == expected);
  expected[5] = 77;
  CHECK(must(all.read()) == expected);
}

TEST_CASE("lent handles are used in order with other work") {
  const auto values = counting(6);
  const auto clear = [](cl_command_queue queue, std::span<const native::memory> lent) {
    const cl_uint zero = 0;
    if (clEnqueueFillBuffer(queue, lent[0].handle, &zero, sizeof zero, lent[0].offset,
                            lent[0].bytes, 0, nullptr, nullptr) != CL_SUCCESS)
      throw std::runtime_error{"cannot fill"};
  };
  must(values.fill(9));
  auto cleared = native::lend(clear, must(values.slice(1, 3)));
  must(values.write({4}, 2));
  CHECK(must(values.read()) == words{9, 0, 4, 0, 9, 9});
  must(std::move(cleared));

  fails(native::lend([](auto, auto) { throw std::runtime_error{"no luck"}; }, values),
        errc::function_failed, {"no luck"});
  fails(values.read(), errc::function_failed, {"no luck"});
  must(values.fill(1));
  CHECK(must(values.read()) == words(6, 1));
}

TEST_CASE("an application's context, buffer and image are adopted") {
  test_system host;
  auto* const id = must(native::context_of(host.mgr)).device;
  auto* const context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  words start{1, 2, 3, 4};
  auto* const array = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 16, start.data(), nullptr);
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  cl_image_desc size{};
  size.image_type = CL_MEM_OBJECT_IMAGE2D;
  size.image_width = size.image_height = 2;
  auto* const picture =
      clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &size, start.data(), nullptr);

  fails(native::adopt_buffer<std::uint32_t>(host.mgr, array), errc::invalid_argument, {"context"});
  const auto adopted = must(native::adopt_context(host.mgr, {id, context}));
  fails(native::adopt_image(host.mgr, array, adopted), errc::invalid_argument, {"image"});
  const auto values = must(native::adopt_buffer<std::uint32_t>(host.mgr.async(), array, adopted));
  const auto pixels = must(native::adopt_image(host.mgr, picture, adopted));
  clReleaseMemObject(array);
  clReleaseMemObject(picture);
  clReleaseContext(context);

  const auto add =
      must(host.mgr.spawn(on_words, "add", adopted, in_out<word_buffer>{}, fixed{values}));
  must(post_from<word_buffer>(host.self, add, values).get());
  CHECK(must(values.read()) == words{2, 4, 6, 8});
  const auto read = must(pixels.read());
  CHECK(read.shape() == image_shape{{2, 2}});
  CHECK(read.row<std::uint32_t>(1)[1] == 4);
}

} // namespace
} // namespace test
