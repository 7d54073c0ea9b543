#include "support.hpp"

#include "compute/complex.hpp"

namespace test {

namespace {

/// They reach the shared transfers, the staged ones and memory in place.
constexpr std::array<std::size_t, 5> borrowed_sizes{0, 1, 257, 65'537, 1'000'003};

} // namespace

TEST_CASE("a span goes in and out, and an input stays as it is") {
  const auto scale =
      mgr().spawn(asked_kernels, "scale", in_out<host_array<float>>{}, scalar<float>{});
  const auto copy = must(mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{}));
  const auto mapped = mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{},
                                  map_reply{[](const floats& y) { return times(y, 2); }});
  const auto chained = mgr().spawn(chain(copy, [](const floats& y) { return times(y, 2); }));
  for (const auto size : borrowed_sizes) {
    CAPTURE(size);
    const auto expected = iota<float>(size);
    auto x = expected;
    const auto reply = must(compute::ask(scale, std::span{x}, 3));
    CHECK(x == expected);
    std::ranges::fill(x, -1);
    CHECK(floats(reply.begin(), reply.end()) == times(expected, 3));

    must(ask_into(std::span{x}, copy, std::span{expected}));
    CHECK(x == expected);
    must(ask_into(std::span{x}, scale, std::span{x}, 2));
    must(ask_into(std::span{x}, mapped, std::span{x}));
    must(ask_into(std::span{x}, chained, std::span{x}));
    CHECK(x == times(expected, 8));
  }
}

TEST_CASE("a result that does not fit its span is an error, and nothing is written beyond it") {
  const auto copy = mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{});
  for (const std::size_t size : {3U, 100'000U}) {
    floats room(size + 1, 7);
    fails(ask_into(std::span{room}.first(size - 1), copy, iota<float>(size)),
          errc::invalid_argument, {std::to_string(size), std::to_string(size - 1)});
    CHECK(room[size - 1] == 7);
    fails(ask_into(std::span{room}, copy, iota<float>(size)), errc::invalid_argument);
  }
}

TEST_CASE("a span with a shape is a matrix or a tensor") {
  const auto a = iota<float>(6, 1);
  const auto multiply = mgr().spawn_matmul<float>();
  const auto c = must(
      compute::ask(multiply, with_shape(std::span{a}, {2, 3}), with_shape(std::span{a}, {3, 2})));
  CHECK((c.rows == 2 && c.columns == 2 && c.data == floats{22, 28, 49, 64}));
  fails(compute::ask(multiply, with_shape(std::span{a}, {2, 4}), c), errc::invalid_argument,
        {"(2, 4)"});
  floats room(4);
  fails(ask_into(with_shape(std::span{room}, {1, 4}), multiply, c, c), errc::invalid_argument,
        {"(2, 2)", "(1, 4)"});
  const auto negate = mgr().spawn(transform{-expr::_1, in<tensor<float>>{}, out<tensor<float>>{}});
  CHECK(must(compute::ask(negate, with_shape(std::span{a}, {3, 1, 2}))) ==
        tensor<float>{times(a, -1), {3, 1, 2}});
}

TEST_CASE("only a device in the host's memory works in the spans themselves") {
  const bool writes_in_place =
      current_device().shares_host_memory && caf::get_or(shared().config, "compute.in-place", true);
  // Requests may share an input, and only PoCL is known to allow two buffers over one memory.
  const bool reads_in_place =
      writes_in_place && current_device().platform.name == "Portable Computing Language";
  struct alignas(4096) page {
    std::array<std::byte, 4096> bytes;
  };
  constexpr std::size_t count = 1 << 18;
  std::vector<page> pages(3 * count * 4 / sizeof(page));
  const std::span x{reinterpret_cast<const float*>(pages.data()), count};
  const std::span y{reinterpret_cast<std::uint64_t*>(&pages[pages.size() / 3]), count};
  must(ask_into(y, mgr().spawn(asked_kernels, "addresses", in<float>{}, out<std::uint64_t>{}), x));
  CHECK((y[0] == reinterpret_cast<std::uintptr_t>(x.data())) == reads_in_place);
  CHECK((y[1] == reinterpret_cast<std::uintptr_t>(y.data())) == writes_in_place);
}

TEST_CASE("a request that borrows is not answered on admission") {
  const auto upload = mgr().spawn(asked_kernels, "copy", in<float>{}, out<buffer<float>>{});
  for (const auto size : std::span{borrowed_sizes}.subspan(1)) {
    auto x = iota<float>(size);
    std::optional<busy_device> busy{mgr()};
    auto coming = compute::ask(upload, std::span{x}).future();
    CHECK(stays_away(coming));
    busy.reset();
    const auto resident = must(coming.get());
    std::ranges::fill(x, -1);
    CHECK(must(resident.read()) == iota<float>(size));
  }
}

TEST_CASE("an answer that borrows waits when it is dropped, and another does not") {
  const auto copy = mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{});
  const auto x = iota<float>(1009);
  floats y(x.size());
  std::optional<busy_device> busy{mgr()};
  static_cast<void>(compute::ask(copy, x));
  auto reading = std::async([&] { static_cast<void>(compute::ask(copy, std::span{x})); });
  auto writing = std::async([&] { const pending<void> kept = ask_into(std::span{y}, copy, x); });
  CHECK(stays_away(reading));
  CHECK(stays_away(writing));
  busy.reset();
  writing.get();
  CHECK(y == x);
}

TEST_CASE("borrowed memory is left alone after an error") {
  for (const std::size_t size : {5U, 4'000'003U}) {
    for (int delay = 0; delay < 6; ++delay) {
      const auto copy = must(mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{}));
      auto x = std::make_unique<floats>(size, 1.0F);
      floats y(size);
      auto coming = ask_into(std::span{y}, copy, std::span{*x});
      std::this_thread::sleep_for(std::chrono::microseconds{30 << (2 * delay)});
      shared().self->send_exit(copy, caf::exit_reason::kill);
      CHECK((!coming.get() || y == *x));
      x.reset();
      std::ranges::fill(y, -1);
      must(compute::ask(mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{}),
                        floats(size)));
      CHECK(y == floats(size, -1));
    }
  }
}

TEST_CASE("read_into is answered once nothing can write, also when its manager ends") {
  floats y(3'000'000);
  std::optional<test_system> own{std::in_place};
  const auto data = must(own->mgr.make_buffer(iota<float>(y.size())));
  auto coming = data.read_into(y).future();
  own.reset();
  CHECK((!coming.get() || y == iota<float>(y.size())));
}

TEST_CASE("complex numbers go to a kernel of float2") {
  using number = std::complex<float>;
  const std::vector<number> z{{1, 2}, {3, -4}};
  const std::vector<number> turned{{-2, 1}, {4, 3}};
  CHECK(must(compute::ask(mgr().spawn(asked_kernels, "turn", in_out<number>{}), z)) == turned);
  std::vector<number> room(2);
  must(ask_into(std::span{room}, mgr().spawn(asked_kernels, "turn", in_out<float2>{}),
                std::span{z}));
  CHECK(room == turned);
}

} // namespace test
