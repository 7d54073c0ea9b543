#include "support.hpp"

#include "engine/ticket_state.hpp"

namespace test {

namespace {

using scaler = actor_of<floats(floats, float)>;
using std::chrono::steady_clock;

scaler spawn_scaler() {
  return must(mgr().spawn(asked_kernels, "scale", in_out<float>{}, scalar<float>{}));
}

struct started {
  struct promise_type {
    static started get_return_object() { return {}; }
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): a coroutine outlives its caller's values
started scale_often(scaler scale, floats x, std::promise<caf::expected<floats>> done) {
  caf::expected<floats> y = x;
  for (int turn = 0; turn < 10 && y; ++turn)
    y = co_await compute::ask(scale, std::span{*y}, 2);
  done.set_value(std::move(y));
}

} // namespace

TEST_CASE("an answer is a value, a tuple or nothing") {
  using ints = std::vector<int>;
  CHECK(must(compute::ask(spawn_scaler(), floats{1, 2}, 3)) == floats{3, 6});
  const auto both =
      mgr().spawn(asked_kernels, "both", in_out<int>{}, scalar<std::uint8_t>{}, out<int>{});
  CHECK(must(compute::ask(both, ints{1, 2}, 255)) == std::tuple{ints{256, 257}, ints{2, 4}});
  fails(compute::ask(both, ints{1}, 256), errc::invalid_argument, {"256", "does not fit"});
  fails(compute::ask(both, ints{1}, -1), errc::invalid_argument, {"-1"});
  CHECK(compute::ask(mgr().spawn(asked_kernels, "look", in<int>{}), ints{1}).get());
}

TEST_CASE("a failed spawn, a null handle and an ended actor give errors") {
  fails(compute::ask(mgr().spawn(asked_kernels, "absent", in<int>{}), std::vector{1}),
        errc::unknown_kernel);
  fails(compute::ask(scaler{}, floats{1}, 1), errc::invalid_argument, {"null"});
  const auto scale = spawn_scaler();
  shared().self->send_exit(scale, caf::exit_reason::kill);
  shared().self->wait_for(scale);
  const floats x{1};
  CHECK(!compute::ask(scale, x, 1).get());
  CHECK(!compute::ask(scale, std::span{x}, 1).get());
}

TEST_CASE("an answer goes to a future, an actor or a coroutine") {
  const auto scale = spawn_scaler();
  CHECK(must(compute::ask(scale, floats{1}, 2).future().get()) == floats{2});

  std::promise<floats> continued;
  spawn_function([&](caf::event_based_actor* self) {
    compute::ask(scale, floats{1}, 3)
        .then(
            self, [&](const floats& y) { continued.set_value(y); },
            [&](const caf::error&) { continued.set_value({}); });
  });
  CHECK(continued.get_future().get() == floats{3});

  for (const auto& receiver : {scale, scaler{}}) {
    std::promise<caf::expected<floats>> done;
    auto awaited = done.get_future();
    scale_often(receiver, {1, 3}, std::move(done));
    if (receiver)
      CHECK(must(awaited.get()) == floats{1024, 3072});
    else
      fails(awaited.get(), errc::invalid_argument);
  }
}

TEST_CASE("many threads ask at once, and each one's requests keep their order") {
  const auto twice = mgr().spawn(asked_kernels, "scale", in_out<buffer<float>>{}, scalar<float>{});
  const auto copy = mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{});
  std::vector<std::future<bool>> threads(8);
  for (float own = 1; auto& thread : threads)
    thread = std::async(std::launch::async, [&, x = iota<float>(7, own++)] {
      const auto resident = must(mgr().make_buffer(std::span{x}));
      for (int turn = 0; turn < 9; ++turn)
        std::ignore = compute::ask(twice, resident, 2);
      return must(must(compute::ask(twice, resident, 2)).read()) == times(x, 1024) &&
             must(compute::ask(copy, std::span{x})) == x;
    });
  for (auto& thread : threads)
    CHECK(thread.get());
}

TEST_CASE("a deadline ends the wait for any actor") {
  const auto soon = [] {
    return ask_options{.deadline = steady_clock::now() + std::chrono::milliseconds{20}};
  };
  const auto scale = spawn_scaler();
  const auto ticketed =
      mgr().spawn(asked_kernels, "scale", in_out<float>{}, scalar<float>{}, ticket{});
  const floats x{1};
  must(compute::ask(scale, {.deadline = steady_clock::time_point::max()}, x, 1));
  fails(compute::ask(scale, {.deadline = steady_clock::time_point{}}, x, 1),
        errc::deadline_exceeded);
  fails(compute::ask(must(mgr().spawn(
                         chain(must(mgr().spawn(asked_kernels, "copy", in<float>{}, out<float>{})),
                               [](floats y) { return y; }))),
                     {.deadline = steady_clock::time_point{}}, std::span{x}),
        errc::deadline_exceeded);
  {
    const busy_device busy{mgr()};
    fails(compute::ask(scale, soon(), std::span{x}, 1), errc::deadline_exceeded);
    fails(compute::ask(ticketed, soon(), x, 1, ticket{}), errc::deadline_exceeded);
  }
  const caf::scoped_actor silent{shared().system};
  fails(compute::ask(caf::actor_cast<scaler>(silent), soon(), x, 1), errc::deadline_exceeded);
}

TEST_CASE("a priority reaches the request") {
  const auto scale =
      mgr().spawn(asked_kernels, "scale", in_out<float>{}, scalar<float>{}, ticket{});
  const ticket mine;
  CHECK(must(compute::ask(scale, {.priority = priority::high}, floats{1}, 7, mine)) == floats{7});
  CHECK(detail::access::state(mine)->priority.load().level == priority::high);
  CHECK(must(compute::ask(spawn_scaler(), {.priority = priority::low}, floats{1}, 2)) == floats{2});
}

} // namespace test
