#include "actors/stages.hpp"

#include "compute/flow.hpp"

#include <future>

namespace test {
namespace {

/// Produces `count` chunks of `size` rising numbers.
auto rising(int count, std::size_t size) {
  return [=, next = 0]() mutable {
    return next < count ? std::optional{iota(size, next++ * static_cast<int>(size))} : std::nullopt;
  };
}

TEST_CASE("a stream keeps its order, on data larger than the device") {
  test_system small{[](auto& config) { config.set("compute.memory-limit", 4 << 20); }};
  const auto add = adder(1, small.mgr);
  const auto whole = must(small.mgr.spawn(chain(add, add)));
  for (const auto& [count, size] : {std::pair{0, 1U}, {1000, 3U}, {30, 100'003U}}) {
    ints all;
    must(stream_through(small.system, whole, rising(count, size), [&](const ints& part) {
      all.insert(all.end(), part.begin(), part.end());
    }));
    CHECK(all == iota(static_cast<std::size_t>(count) * size, 2));
  }
}

TEST_CASE("a fast producer is held to the bounds, also by resident replies") {
  const auto most_in_flight = [](const stream_options& options) {
    std::atomic<int> in_flight{0};
    int most = 0;
    auto produce = [&, next = rising(200, 25)]() mutable {
      auto chunk = next();
      most = chunk ? std::max(most, ++in_flight) : most;
      return chunk;
    };
    must(stream_through(
        shared().system, adder<int, buffer<int>>(0), produce,
        [&](const buffer<int>&) { --in_flight; }, options));
    return most;
  };
  CHECK(most_in_flight({.chunks = 3}) <= 3);
  CHECK(most_in_flight({.chunks = 100, .bytes = 250}) <= 2);
  CHECK(most_in_flight({.chunks = 0, .bytes = 0}) == 1);
}

TEST_CASE("a stream ends in a reduction") {
  const auto sum = [](std::int64_t total, const ints& part) {
    return std::accumulate(part.begin(), part.end(), total);
  };
  CHECK(must(stream_reduce(shared().system, adder(1), rising(10, 10), std::int64_t{0}, sum)) ==
        5050);
}

TEST_CASE("a stream fails with its first error, after the chunks before it") {
  const auto picky = must(mgr().spawn(stage_kernels, "add", in<int>{2}, out<int>{}, fixed{0}));
  int consumed = 0;
  const auto run = [&](auto third, int refused_reply) {
    consumed = 0;
    return stream_through(
        shared().system, picky,
        [third, count = 0]() mutable -> caf::expected<std::optional<ints>> {
          return ++count == 3 ? third() : std::optional{ints{1, 2}};
        },
        [&, refused_reply](const ints&) -> caf::expected<void> {
          if (++consumed == refused_reply)
            return make_error(errc::out_of_memory, "disk full");
          return {};
        });
  };
  fails(run([] { return std::optional{ints{1}}; }, 0), errc::invalid_argument, {"at least 2"});
  CHECK(consumed == 2);
  fails(run([]() -> std::optional<ints> { throw std::runtime_error{"bad sector"}; }, 0),
        errc::function_failed, {"producer", "bad sector"});
  CHECK(consumed == 2);
  fails(run([] { return std::optional{ints{1, 2}}; }, 5), errc::out_of_memory, {"disk full"});
  CHECK(consumed == 5);
}

TEST_CASE("a stream is cancelled, even while its producer waits") {
  std::stop_source stop;
  const auto produce = [first = true](const std::stop_token& ended) mutable {
    std::promise<void> woken;
    const std::stop_callback wake{ended, [&] { woken.set_value(); }};
    if (!std::exchange(first, false))
      woken.get_future().wait();
    return std::optional{ints{1}};
  };
  const auto consume = [&](const ints&) { stop.request_stop(); };
  for (int twice = 0; twice < 2; ++twice)
    fails(stream_through(shared().system, adder(0), produce, consume, {.stop = stop.get_token()}),
          errc::cancelled);
}

#ifdef COMPUTE_HAS_FLOWS

TEST_CASE("a stream is an operator for flows") {
  const auto picky = must(mgr().spawn(stage_kernels, "add", in<int>{2}, out<int>{}, fixed{1}));
  const auto run = [&](std::size_t count, std::size_t taken) {
    const auto seen = std::make_shared<std::pair<ints, caf::error>>();
    const auto worker = shared().system.spawn([=](caf::event_based_actor* self) {
      self->make_observable()
          .iota(0)
          .take(count)
          .map([](int i) {
            return i == 100 ? ints{} : ints{2 * i, 2 * i + 1};
          })
          .compose(flow_through(self, picky))
          .take(taken)
          .do_on_error([seen](const caf::error& error) { seen->second = error; })
          .for_each([seen](const ints& part) {
            seen->first.insert(seen->first.end(), part.begin(), part.end());
          });
    });
    shared().self->wait_for(worker);
    return *seen;
  };
  CHECK(run(50, 1000).first == iota(100, 1));
  CHECK(run(SIZE_MAX, 5).first == iota(10, 1));
  check_error(run(SIZE_MAX, 1000).second, errc::invalid_argument, {"at least 2"});
}

#endif

} // namespace
} // namespace test
