// Bad input gets an error that names the cause, and every request gets one answer.

#include "support/fixture.hpp"

#include <thread>

namespace test {
namespace {

using numbers = std::vector<int>;

constexpr auto strict = R"(
  kernel void twice(global const int* source, global int* target) {
    target[get_global_id(0)] = 2 * source[get_global_id(0)];
  }
  kernel void halve(global float* values, float by) { values[get_global_id(0)] /= by; }
  kernel void tiled(global int* target, local int* tile) { target[0] = tile[0] = 1; }
  kernel __attribute__((reqd_work_group_size(2, 1, 1))) void paired(global int* target) {
    target[get_global_id(0)] = get_local_size(0);
  }
)";

TEST_CASE("spawn names what is wrong") {
  fails(mgr().spawn("kernel void k() {\n undeclared_name = 1; }", "k", nd_range{.global = {1}}),
        errc::build_failed, {"undeclared_name", "<source>:2:"});
  fails(mgr().spawn(strict, "thrice", in<int>{}), errc::unknown_kernel,
        {"thrice", "halve, paired, tiled, twice"});
  fails(mgr().spawn(source::file("no such.cl"), "k", in<int>{}), errc::invalid_source,
        {"no such.cl"});
  fails(mgr().spawn("my kernels.cl", "k", in<int>{}), errc::invalid_source, {"source::file"});
  fails(mgr().spawn(source::registered(), "k", in<int>{}), errc::invalid_source, {"other nodes"});
  fails(mgr().spawn(strict, "twice", in<int>{}), errc::signature_mismatch,
        {"1 roles", "2 parameters"});
  fails(mgr().spawn(strict, "halve", in<int>{}, scalar<float>{}), errc::signature_mismatch,
        {"in<int>", "float* values"});
  fails(mgr().spawn(strict, "halve", in<float>{}, scalar<int>{}), errc::signature_mismatch, {"by"});
  fails(mgr().spawn(strict, "twice", in<int>{}, out<unsigned>{}), errc::signature_mismatch,
        {"target"});
  fails(mgr().spawn(strict, "twice", out<int>{}, in<int>{}), errc::signature_mismatch,
        {"source", "cannot write"});
  fails(mgr().spawn(strict, "tiled", out<int>{}, in<int>{}), errc::signature_mismatch,
        {"tile", "address space"});
  fails(mgr().spawn(strict, "paired", out<int>{}), errc::invalid_range, {"needs a range"});
  fails(mgr().spawn(strict, "twice", in<int>{}, out<int>{[](float) { return 1; }}),
        errc::signature_mismatch, {"float"});
  fails(mgr().find_device("abacus"), errc::no_device, {"abacus"});
}

TEST_CASE("a configuration that was not set up is reported") {
  shared(); // CAF 1.x cannot start without its own types.
  caf::actor_system_config config;
  caf::actor_system system{config};
  fails(manager{system}.make_buffer<int>(1), errc::not_set_up, {"compute::setup"});
}

TEST_CASE("a pending result is taken once") {
  auto values = must(mgr().make_buffer<int>(1)).read();
  CHECK(must(values.get()) == numbers{0});
  fails(values.get(), errc::invalid_argument, {"taken before"});
}

TEST_CASE("an actor serves the next request after each bad one") {
  nd_range range;
  std::size_t length = 0;
  const auto twice = must(mgr().spawn(
      strict, "twice", [&] { return range; }, in<int>{4}, out<int>{[&] { return length; }},
      map_request{[](numbers values) -> caf::expected<numbers> {
        if (values.at(0) < 0)
          return make_error(errc::invalid_argument, "negative");
        return values;
      }}));
  const auto refuses = [&](const nd_range& bad_range, std::size_t bad_length, const auto& request,
                           errc code, std::string_view word) {
    range = bad_range;
    length = bad_length;
    fails(ask<numbers>(caf::actor_cast<actor_of<numbers(std::decay_t<decltype(request)>)>>(twice),
                       request),
          code, {word});
    range = {.global = {4}};
    length = 4;
    CHECK(must(ask<numbers>(twice, numbers{1, 2, 3, 4})) == numbers{2, 4, 6, 8});
  };
  const numbers four(4);
  const nd_range good{.global = {4}};
  const auto& info = current_device();
  const auto too_many = 2 * info.max_group_size;
  constexpr auto huge = std::size_t{1} << 62;
  refuses(good, 4, std::vector<float>{1}, errc::unexpected_message, "float");
  refuses(good, 4, numbers{1, 2, 3}, errc::invalid_argument, "3 elements, and needs at least 4");
  refuses(good, 4, numbers{-1}, errc::invalid_argument, "negative");
  refuses(good, 4, numbers{}, errc::function_failed, "mapping");
  refuses({.global = {4}, .local = {3}}, 4, four, errc::invalid_range, "does not divide");
  refuses({.global = {4}, .local = {0}}, 4, four, errc::invalid_range, "zero");
  refuses({.global = {4}, .local = {2, 2}}, 4, four, errc::invalid_range, "dimensions");
  refuses({.global = {too_many}, .local = {too_many}}, 4, four, errc::invalid_range, "too large");
  refuses({.global = {huge, huge}}, 4, four, errc::invalid_range, "too large");
  refuses({.global = {4}, .offset = {SIZE_MAX}}, 4, four, errc::invalid_range, "too large");
  refuses(good, huge, four, errc::invalid_argument, "overflow");
  refuses(good, info.global_memory, four, errc::out_of_memory, "global memory");
}

TEST_CASE("local memory and a required group size are checked") {
  const auto tiled = must(mgr().spawn(strict, "tiled", nd_range{.global = {1}}, out<int>{},
                                      local<int>{current_device().local_memory}));
  fails(ask<numbers>(tiled, launch{}), errc::out_of_memory, {"local memory"});
  const auto paired = [](const nd_range& range) {
    return ask<numbers>(must(mgr().spawn(strict, "paired", range, out<int>{})), launch{});
  };
  CHECK(must(paired({.global = {4}})) == numbers(4, 2));
  fails(paired({.global = {4}, .local = {4}}), errc::invalid_range, {"requires"});
}

TEST_CASE("a group of the device's largest size runs, whatever the kernel's report says") {
  const auto size = current_device().max_group_size;
  const auto twice = must(mgr().spawn(strict, "twice", nd_range{.global = {size}, .local = {size}},
                                      in<int>{}, out<int>{}));
  CHECK(must(ask<numbers>(twice, numbers(size, 4))) == numbers(size, 8));
}

TEST_CASE("requests past the limits are refused, and the default holds 100,000") {
  const auto flood = [](const limits& bounds, std::size_t count) {
    const auto twice = must(mgr().spawn(strict, "twice", bounds, in<int>{}, out<int>{}, ticket{}));
    auto& self = shared().self;
    const gate barrier;
    for (std::size_t i = 0; i < count; ++i)
      detail::send(self, twice, numbers{21}, ticket{barrier});
    fails(ask<numbers>(caf::actor_cast<actor_of<numbers(int)>>(twice), 0),
          errc::unexpected_message);
    barrier.open();
    std::pair<std::size_t, std::size_t> served_and_refused;
    for (std::size_t i = 0; i < count; ++i)
      self->receive(
          [&](numbers& reply) { served_and_refused.first += reply == numbers{42} ? 1U : 0U; },
          [&](caf::error& error) {
            served_and_refused.second += code_of(error) == errc::overloaded ? 1U : 0U;
          });
    return served_and_refused;
  };
  using counts = std::pair<std::size_t, std::size_t>;
  CHECK(flood({.requests = 3}, 5) == counts{3, 2});
  CHECK(flood({.bytes = 16}, 5) == counts{2, 3});
  CHECK(flood({}, 100'000) == counts{100'000, 0});
}

TEST_CASE("a killed actor answers what is pending") {
  const auto twice = must(mgr().spawn(strict, "twice", in<int>{}, out<int>{}, ticket{}));
  const gate barrier;
  auto waiting = post<numbers>(twice, numbers{1}, ticket{barrier});
  must(ask<numbers>(twice, numbers{1}, ticket{}));
  caf::anon_send_exit(twice, caf::exit_reason::kill);
  fails(waiting.get(), errc::shut_down);
  CHECK(!ask<numbers>(twice, numbers{1}, ticket{}));
}

TEST_CASE("a manager that ends finishes its work, and its handles then give errors") {
  std::optional<manager> brief{std::in_place, shared().system,
                               std::to_string(current_device().index)};
  const auto async = brief->async();
  const auto twice = must(brief->spawn(strict, "twice", in<int>{}, out<int>{}, ticket{}));
  const auto memory = must(brief->make_buffer<int>(4));
  const gate barrier;
  auto large = post<numbers>(twice, numbers(1 << 20, 1), ticket{});
  auto gated = post<numbers>(twice, numbers{1}, ticket{barrier});
  fails(ask<numbers>(caf::actor_cast<actor_of<numbers(int)>>(twice), 0), errc::unexpected_message);
  brief.reset();
  CHECK(must(large.get()) == numbers(1 << 20, 2));
  fails(gated.get(), errc::shut_down);
  CHECK(!ask<numbers>(twice, numbers{1}, ticket{}));
  fails(memory.read(), errc::shut_down);
  fails(async.make_buffer<int>(1), errc::shut_down);
}

TEST_CASE("a stray error does not end an actor, and anonymous failures are counted") {
  const auto twice = must(mgr().spawn(strict, "twice", in<int>{2}, out<int>{}));
  const auto before = mgr().statistics().anonymous_failures;
  detail::send_anonymously(caf::actor_cast<caf::actor>(twice), make_error(errc::cancelled, "x"));
  detail::send_anonymously(twice, numbers{1});
  CHECK(must(ask<numbers>(twice, numbers{1, 2})) == numbers{2, 4});
  CHECK(mgr().statistics().anonymous_failures == before + 1);
}

TEST_CASE("a small memory limit refuses what cannot fit, and frees idle memory for what can") {
  const test_system small{[](auto& config) { config.set("compute.memory-limit", 8 << 20); }};
  const auto held = must(small.mgr.make_buffer<std::byte>(3 << 20));
  fails(small.mgr.make_buffer<std::byte>(6 << 20), errc::out_of_memory, {"in use"});
  for (const std::size_t mebibytes : {4U, 3U, 5U})
    must(must(small.mgr.make_buffer(std::vector<std::byte>(mebibytes << 20))).ready());
}

} // namespace
} // namespace test
