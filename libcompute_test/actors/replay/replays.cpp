#include "actors/stages.hpp"

namespace test {
namespace {

/// Runs a test on the emulation, and on the driver's replay where there is one.
template <class Test>
void in_each_mode(Test run) {
  for (const std::string mode : {"emulated", "native"}) {
    CAPTURE(mode);
    test_system host{[&](auto& config) { config.set("compute.replay", mode); }};
    if (mode == "native" && !current_device().has_extension("cl_khr_command_buffer")) {
      fails(host.mgr.spawn(recording<>{}.finish()), errc::unsupported, {"cl_khr_command_buffer"});
      skip("replays by the driver", "it has no cl_khr_command_buffer");
    } else {
      run(host, must(host.mgr.build(stage_kernels)));
    }
  }
}

nd_range items(std::size_t count) {
  return {.global = {count}};
}

TEST_CASE("arguments are captured at recording, and contents are read at replay") {
  in_each_mode([](test_system& host, const program& code) {
    const auto a = must(host.mgr.make_buffer<int>(4));
    const auto b = must(host.mgr.make_buffer<int>(4));
    const auto offset = must(host.mgr.make_buffer<int>(1));
    recording<> steps;
    int value = 2;
    must(steps.launch(code, "put", items(3), a, offset, value));
    value = 3;
    must(steps.launch(code, "put", items(3), b, offset, value));
    const actor_of<void(launch)> again = must(host.mgr.spawn(steps.finish()));
    must(offset.fill(1));
    CHECK(must(a.read()) == ints{0, 0, 0, 0});
    must(post_from<void>(host.self, again, launch{}).get());
    CHECK(must(a.read()) == ints{0, 2, 2, 2});
    CHECK(must(b.read()) == ints{0, 3, 3, 3});
  });
}

TEST_CASE("replays wait behind one gate, in order with the work between them") {
  in_each_mode([](test_system& host, const program& code) {
    const auto a = must(host.mgr.make_buffer<int>(6));
    const auto b = must(host.mgr.make_buffer<int>(6));
    const auto offset = must(host.mgr.make_buffer<int>(1));
    recording<ticket> steps;
    must(steps.launch(code, "put", items(3), a, offset, 2));
    const auto again = must(host.mgr.spawn(steps.finish()));
    const auto put = must(host.mgr.spawn(code, "put", items(3), fixed{b}, fixed{offset}, fixed{3}));
    const gate barrier;
    must(offset.fill(0));
    must(post_from<void>(host.self, again, ticket{barrier}).get());
    auto between = a.read();
    must(post_from<void>(host.self, put, launch{}).get());
    must(offset.fill(3));
    must(post_from<void>(host.self, again, ticket{barrier}).get());
    barrier.open();
    CHECK(must(std::move(between)) == ints{2, 2, 2, 0, 0, 0});
    CHECK(must(a.read()) == ints(6, 2));
    CHECK(must(b.read()) == ints{3, 3, 3, 0, 0, 0});
  });
}

TEST_CASE("fills, copies, slices and dependencies are replayed") {
  in_each_mode([](test_system& host, const program& code) {
    const auto a = must(host.mgr.make_buffer<int>(259));
    const auto b = must(host.mgr.make_buffer<int>(259));
    recording<> steps;
    const auto scale = must(steps.launch(code, "scale", items(2), must(a.slice(256, 2)), 3));
    must(steps.launch(code, "scale", items(2), must(a.slice(1, 2)), 5));
    must(steps.copy(a, b));
    must(steps.depend(scale, must(steps.fill(a, 2))));
    const auto again = must(host.mgr.spawn(steps.finish(b)));
    ints expected(259, 2);
    expected[1] = expected[2] = 10;
    expected[256] = expected[257] = 6;
    for (int i = 0; i < 3; ++i)
      CHECK(must(post_from<ints>(host.self, again, launch{}).get()) == expected);
  });
}

TEST_CASE("a kernel with a sampler is replayed") {
  in_each_mode([](test_system& host, const program& code) {
    const auto black = must(host.mgr.make_image({{2, 1}, {channel_order::gray}}));
    const auto white = must(black.clone());
    recording<> steps;
    must(steps.launch(code, "flip", nd_range{.global = {2, 1}}, black, sampler{}, white));
    const auto result =
        must(post_from<host_image>(host.self, must(host.mgr.spawn(steps.finish(white))), launch{})
                 .get());
    CHECK(std::vector(result.bytes().begin(), result.bytes().end()) ==
          std::vector(2, std::byte{255}));
  });
}

TEST_CASE("inputs are given anew in each request, and a recording repeats") {
  in_each_mode([](test_system& host, const program& code) {
    for (const std::uint64_t count : {0U, 1U, 3U, 1500U}) {
      const auto total = must(host.mgr.make_buffer<int>(2));
      recording<ints, buffer<int>, int> steps;
      const auto [values, other, step] = steps.inputs();
      must(steps.launch(code, "add", items(2), values, values, step));
      must(steps.launch(code, "add", items(2), total, total, 1));
      must(steps.fill(other, step));
      must(steps.repeat(count));
      const auto again = must(host.mgr.spawn(steps.finish(values, total, rounds{})));
      const auto n = static_cast<int>(count);
      for (const int turn : {1, 2}) {
        const auto filled = must(host.mgr.make_buffer<int>(3));
        const auto reply = post_from<std::tuple<ints, ints, std::uint64_t>>(
                               host.self, again, ints{10, turn}, filled, turn)
                               .get();
        CHECK(must(reply) ==
              std::tuple{ints{10 + n * turn, turn + n * turn}, ints(2, n * turn), count});
        CHECK(must(filled.read()) == ints(3, count > 0 ? turn : 0));
      }
    }
  });
}

TEST_CASE("a recording repeats until the device says stop, up to its cap") {
  in_each_mode([](test_system& host, const program& code) {
    const auto counter = must(host.mgr.make_buffer<int>(1));
    const auto stop = must(host.mgr.make_buffer<int>(1));
    recording<int> steps;
    must(steps.launch(code, "count_to", items(1), counter, stop, std::get<0>(steps.inputs())));
    must(steps.repeat_until(stop, 50));
    const auto counted = must(host.mgr.spawn(steps.finish(rounds{})));
    const auto silent = must(host.mgr.spawn(steps.finish()));
    const auto rounds_to = [&](int goal) {
      return must(post_from<std::uint64_t>(host.self, counted, goal).get());
    };
    CHECK(rounds_to(7) == 7);
    CHECK(rounds_to(10) == 3);
    CHECK(rounds_to(1000) == 50);
    must(post_from<void>(host.self, silent, 99).get());
    CHECK(must(counter.read()) == ints{99});
    const auto nothing = must(host.mgr.spawn(steps.finish(must(host.mgr.make_buffer<int>(0)))));
    CHECK(must(post_from<ints>(host.self, nothing, 101).get()).empty());
  });
}

TEST_CASE("an endless loop lets other work in, and ends with its actor or its manager") {
  std::optional<manager> brief{std::in_place, shared().system,
                               std::to_string(current_device().index)};
  const auto code = must(brief->build(stage_kernels));
  const auto start = [&] {
    const auto memory = must(brief->make_buffer<int>(1));
    recording<> steps;
    must(steps.launch(code, "scale", items(1), memory, 1));
    must(steps.repeat(UINT64_MAX));
    const auto endless = must(brief->spawn(steps.finish(rounds{})));
    auto answer = post<std::uint64_t>(endless, launch{});
    fails(ask<int>(caf::actor_cast<actor_of<int(int)>>(endless), 0), errc::unexpected_message);
    CHECK(must(ask<ints>(adder(1, *brief), ints{1})) == ints{2});
    return std::tuple{memory, endless,
                      std::move(answer)}; // NOLINT(performance-move-const-arg): CAF 1.x
  };
  auto [memory, killed, first] = start();
  caf::anon_send_exit(killed, caf::exit_reason::kill);
  fails(first.get(), errc::shut_down);
  fails(memory.ready(), errc::shut_down);
  auto second = start();
  brief.reset();
  fails(std::get<2>(second).get(), errc::shut_down);
}

TEST_CASE("an invalid recording is refused") {
  const auto code = must(mgr().build(stage_kernels));
  const auto memory = must(mgr().make_buffer<int>(4));
  const test_system other;
  const auto refused = [&](errc expected, std::string_view word, const auto& change) {
    recording<> steps;
    must(steps.fill(memory, 1));
    fails(change(steps), expected, {word});
    fails(mgr().spawn(steps.finish()), expected, {word});
  };
  using steps = recording<>&;
  refused(errc::invalid_range, "local size", [&](steps s) {
    return s.launch(code, "scale", {{4}, {3}}, memory, 1);
  });
  refused(errc::unknown_kernel, "scale", [&](steps s) { return s.launch(code, "grow", items(4)); });
  refused(errc::signature_mismatch, "int x",
          [&](steps s) { return s.launch(code, "scale", items(4), memory, 1.0F); });
  refused(errc::invalid_argument, "another device",
          [&](steps s) { return s.fill(must(other.mgr.make_buffer<int>(1)), 0); });
  refused(errc::invalid_argument, "null", [&](steps s) { return s.fill(buffer<int>{}, 0); });
  refused(errc::invalid_argument, "do not fit",
          [&](steps s) { return s.copy(memory, must(memory.slice(0, 1))); });
  refused(errc::invalid_argument, "one element",
          [&](steps s) { return s.repeat_until(memory, 1); });
  refused(errc::invalid_argument, "another recording", [&](steps s) { return s.depend({}, {}); });
  refused(errc::invalid_argument, "port", [&](steps s) { return s.fill(memory, port<int>{}); });

  recording<> circular;
  const auto first = must(circular.fill(memory, 1));
  const auto second = must(circular.fill(memory, 2));
  must(circular.depend(first, second));
  must(circular.depend(second, first));
  fails(mgr().spawn(circular.finish()), errc::invalid_argument, {"cycle"});
  fails(circular.fill(memory, 3), errc::invalid_argument, {"finished"});
}

} // namespace
} // namespace test
