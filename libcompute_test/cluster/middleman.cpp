// Actors behind CAF's own `publish`.

#include "servers.hpp"

#include "compute/ask.hpp"
#include "compute/tensor.hpp"

#include <caf/io/all.hpp>

namespace test {

namespace {

struct two_systems {
  template <class Handle>
  Handle reach(const caf::expected<Handle>& actor) {
    const auto port = must(owner.system.middleman().publish(must(actor), 0, "127.0.0.1"));
    return must(user.system.middleman().remote_actor<Handle>("127.0.0.1", port));
  }

  template <class X>
  auto echo() {
    return reach(owner.mgr.spawn("kernel void keep(global float* x) {}", "keep", in_out<X>{}));
  }

  client owner;
  client user;
};

template <class Array>
bool has_bits(const Array& found, const floats& expected) {
  return same_bits(floats(found.begin(), found.end()), expected);
}

} // namespace

TEST_CASE("CAF's own connections carry host arrays, matrices and tensors bit for bit") {
  using array = host_array<float>;
  two_systems on;
  const auto arrays = on.echo<array>();
  const auto matrices = on.echo<matrix<array>>();
  const auto tensors = on.echo<tensor<array>>();
  const auto plain_matrices = on.echo<matrix<float>>();
  const auto plain_tensors = on.echo<tensor<float>>();
  for (const std::size_t size : {0U, 1U, 1009U, 1'000'003U}) {
    const auto values = odd_floats(size);
    const auto shaped = with_shape(std::span{values}, {size, 1});
    CHECK(has_bits(must(compute::ask(arrays, std::span{values})), values));
    const auto as_matrix = must(compute::ask(matrices, shaped));
    CHECK((as_matrix.rows == size && as_matrix.columns == 1 && has_bits(as_matrix.data, values)));
    const auto as_tensor = must(compute::ask(tensors, shaped));
    CHECK((as_tensor.shape == shaped.shape && has_bits(as_tensor.data, values)));
    CHECK(has_bits(must(compute::ask(plain_matrices, shaped)).data, values));
    CHECK(has_bits(must(compute::ask(plain_tensors, shaped)).data, values));
  }
  fails(compute::ask(plain_tensors, tensor<float>{{1}, {2}}), errc::invalid_argument, {"shape"});
}

TEST_CASE("CAF's own connections carry host images bit for bit") {
  if (!current_device().images)
    return skip("images over CAF's connections", "the device has none");
  two_systems on;
  const auto echo = on.reach(
      on.owner.mgr.spawn("kernel void keep(read_only image2d_t x, write_only image2d_t y) {"
                         "  int2 at = (int2)(get_global_id(0), get_global_id(1));"
                         "  write_imageui(y, at, read_imageui(x, at)); }",
                         "keep", in<host_image>{}, out<host_image>{}));
  const image_shape shape{{3, 5}, {channel_order::rgba, channel_type::unsigned32}};
  auto picture = must(on.user.mgr.make_host_image(shape, 64));
  const auto values = odd_floats(60);
  for (std::size_t y = 0; y < 5; ++y)
    std::memcpy(picture.row(y).data(), &values[12 * y], 48);
  const auto reply = must(compute::ask(echo, picture));
  CHECK(reply.shape() == shape);
  CHECK(std::ranges::equal(reply.bytes(), std::as_bytes(std::span{values})));
}

TEST_CASE("a buffer or a ticket is refused there, and the connection survives") {
  two_systems on;
  const auto arrays = on.echo<host_array<float>>();
  const floats x{1, 2};
  const auto source = "kernel void keep(global float* x) {}";
  fails(compute::ask(on.echo<buffer<float>>(), must(on.user.mgr.make_buffer(x))), errc::unsupported,
        {"buffer", "compute::publish"});
  fails(compute::ask(on.reach(on.owner.mgr.spawn(source, "keep",
                                                 in_out<host_array<float>, buffer<float>>{})),
                     std::span{x}),
        errc::unsupported, {"buffer"});
  fails(compute::ask(
            on.reach(on.owner.mgr.spawn(source, "keep", in_out<host_array<float>>{}, ticket{})),
            std::span{x}, ticket{}),
        errc::unsupported, {"ticket"});
  CHECK(has_bits(must(compute::ask(arrays, std::span{x})), x));
}

} // namespace test
