// Queues, priorities, warm-up, prepared plans and what can be seen of them.

#include "crowd.hpp"

#include "compute/native.hpp"
#include "driver/quirks.hpp"
#include "support/histogram.hpp"

#include <nlohmann/json.hpp>

#ifdef COMPUTE_HAS_FLOWS
#  include <caf/telemetry/collector/prometheus.hpp>
#endif

#include <fstream>

namespace test {
namespace {

auto increment() {
  return transform{expr::_1 + 1, in<int>{}, out<int>{}, ticket{}};
}

TEST_CASE("unrelated work passes a queue that is held up, and related work waits for it") {
  const auto small = must(mgr().spawn(increment()));
  const auto held = must(mgr().make_buffer(ints{1}));
  const auto other = must(mgr().make_buffer(ints{2}));
  must(other.ready());
  std::promise<void> release;
  auto lent = native::lend(
      [released = release.get_future().share()](auto, auto) { released.wait(); }, held);
  must(held.fill(5));
  auto behind = held.read();
  CHECK(must(ask<ints>(small, ints{1}, ticket{})) == ints{2});
  CHECK(must(other.read()) == ints{2});
  CHECK(must(ask<ints>(small, iota<int>(1 << 20), ticket{})) == iota<int>(1 << 20, 1));
  release.set_value();
  must(std::move(lent));
  CHECK(must(std::move(behind)) == ints{5});
}

TEST_CASE("one kernel runs for several actors and managers at once, whatever their ranges") {
  const auto code = R"(
    kernel __attribute__((reqd_work_group_size(1, 1, 1))) void count(int turns, global int* out) {
      volatile int done = 0;
      for (int i = 0; i < turns; ++i)
        done = done + 1;
      out[get_global_id(0) - get_global_offset(0)] = done;
    })";
  const auto spawn = [&](const manager& from, const nd_range& range) {
    return must(from.spawn(code, "count", range, scalar<int>{}, out<int>{range.global[0]}));
  };
  const int turns = driver::quirks_of(current_device()).cuts_loops_short ? 1000 : 50'000'000;
  const manager second{shared().system, std::to_string(current_device().index)};
  const auto slow = spawn(mgr(), {.global = {1}});
  const auto also_slow = spawn(second, {.global = {1}});
  for (std::size_t width = 2; width < 10; ++width) {
    const auto quick =
        spawn(width % 3 == 0 ? second : mgr(), {.global = {width}, .offset = {width % 2}});
    std::array others{post<ints>(slow, turns), post<ints>(also_slow, turns)};
    CHECK(must(ask<ints>(quick, 7)) == ints(width, 7));
    for (auto& other : others)
      CHECK(must(other.get()) == ints{turns});
  }
}

ticket with_priority(priority level) {
  const ticket control;
  control.set_priority(level);
  return control;
}

TEST_CASE("the priorities of actors and of requests order what waits") {
  const temporary_folder folder;
  const auto path = folder.write("trace.json", "");
  {
    test_system host{[&](auto& config) { config.set("compute.trace", path); }};
    // Each request fills the device and is its actor's first, so they run one after the other.
    const auto send = [&](priority level, const ticket& control) {
      const auto actor = must(host.mgr.spawn(
          shared_kernels, "stir", nd_range{.global = {current_device().compute_units * 2048}},
          fixed{must(host.mgr.make_buffer<std::uint32_t>(current_device().compute_units * 2048))},
          fixed{1U}, ticket{}, level));
      return std::pair{actor, control};
    };
    const std::array requests{send(priority::low, {}), send(priority::normal, {}),
                              send(priority::high, with_priority(priority::low)),
                              send(priority::high, {}),
                              send(priority::low, with_priority(priority::high))};
    const busy_device busy{host.mgr};
    for (const auto& [actor, control] : requests)
      must(post_from<void>(host.self, actor, control).get());
  }
  std::map<double, std::string> starts;
  for (const auto& event : nlohmann::json::parse(std::ifstream{path}))
    if (event["name"] == "scheduled" && event["args"]["actor"] == "kernel 'stir'")
      starts[event["ts"].get<double>()] = event["args"]["priority"].get<std::string>();
  REQUIRE(starts.size() == 5);
  // A first launch can take so long that a lower priority is then owed a turn.
  CHECK(starts.begin()->second == "high");
  CHECK(std::count_if(starts.begin(), starts.end(),
                      [](const auto& x) { return x.second == "high"; }) == 2);
}

TEST_CASE(
    "only a request with a priority of its own is answered ahead of its sender's earlier ones") {
  const auto small = must(mgr().spawn(transform{must(expr::parse("_1 + t[0]")), in<int>{},
                                                table<buffer<int>>{"t"}, out<int>{}, ticket{}},
                                      priority::high));
  const auto held = must(mgr().make_buffer(ints{10}));
  const auto other = must(mgr().make_buffer(ints{20}));
  must(other.ready());
  std::promise<void> release;
  auto lent = native::lend(
      [released = release.get_future().share()](auto, auto) { released.wait(); }, held);
  caf::scoped_actor self{shared().system};
  const auto next = [&] {
    ints answer;
    self->receive([&](ints& values) { answer = std::move(values); });
    return answer;
  };
  detail::send(self, small, ints{1}, held, ticket{});
  detail::send(self, small, ints{2}, other, ticket{});
  detail::send(self, small, ints{3}, other, with_priority(priority::low));
  CHECK(next() == ints{23});
  release.set_value();
  CHECK(next() == ints{11});
  CHECK(next() == ints{22});
  must(std::move(lent));
}

TEST_CASE("a warm-up runs its examples, and a wrong one fails the spawn") {
  test_system host;
  const auto small = must(
      host.mgr.spawn(increment(), warm_up{ints(5), ticket{}}, warm_up{ints(200'000), ticket{}}));
  const auto before = host.mgr.statistics();
  CHECK(before.launches > 2);
  CHECK(must(statistics_for(host.mgr, small)).requests == 0);
  for (const std::size_t size : {5U, 200'000U})
    CHECK(must(post_from<ints>(host.self, small, iota<int>(size), ticket{}).get()) ==
          iota<int>(size, 1));
  CHECK(host.mgr.statistics().device_allocations == before.device_allocations);
  CHECK(host.mgr.statistics().builds == before.builds);

  const auto names = must(host.mgr.make_buffer<int>(4));
  must(host.mgr.spawn(shared_kernels, "stamp", nd_range{.global = {1}}, fixed{names}, scalar<int>{},
                      warm_up{7}));
  CHECK(must(names.read()) == ints{1, 7, 0, 0});
  fails(host.mgr.spawn(increment(), warm_up{floats(5)}), errc::signature_mismatch,
        {"transform: warm_up", "float"});
  fails(host.mgr.spawn_dot<int>(warm_up{ints(2), ints(3)}), errc::invalid_argument,
        {"warm_up", "2 and 3"});
}

TEST_CASE("a plan serves the next request only if its shapes, numbers and buffers are the same") {
  const auto actor = must(mgr().spawn(transform{must(expr::parse("_1 * k + t[0]")), in_out<int>{},
                                                parameter<int>{"k"}, table<buffer<int>>{"t"}}));
  const auto both = must(mgr().make_buffer(iota<int>(512)));
  std::mt19937 random{1};
  for (int i = 0; i < 300; ++i) {
    const auto size = 3 + random() % 8 / 7;
    const auto factor = static_cast<int>(2 + random() % 8 / 7);
    const auto first = random() % 8 / 7 * 256;
    const bool is_fresh = random() % 8 == 0;
    const auto offsets =
        is_fresh ? must(mgr().make_buffer(ints(256, i))) : must(both.slice(first, 256));
    auto right = iota<int>(size, i);
    for (auto& x : right)
      x = x * factor + (is_fresh ? i : static_cast<int>(first));
    CHECK(must(ask<ints>(actor, iota<int>(size, i), factor, offsets)) == right);
  }
}

TEST_CASE("lone requests are right whichever way their values travel") {
  const auto same = must(mgr().spawn(transform{expr::_1 + 0, in<int>{}, out<int>{}}));
  const auto stir = must(mgr().spawn(shared_kernels, "guarded", in_out<int>{}, scalar<int>{}));
  for (int i = 0; i < 600; ++i) {
    auto values = iota<int>(1021, i);
    CHECK(must(ask<ints>(stir, values, 1021)) == iota<int>(1021, i + 1));
    // The engine fills a result that it watches with this word.
    values[static_cast<std::size_t>(i)] = i % 3 == 0 ? static_cast<int>(0xFFA5C3E1) : 0;
    CHECK(must(ask<ints>(same, values)) == values);
  }
}

TEST_CASE("statistics, metrics and the trace show each actor's latency, waiting and batches") {
  const temporary_folder folder;
  const auto path = folder.write("trace.json", "");
  {
    test_system host{[&](auto& config) { config.set("compute.trace", path); }};
    const auto small = must(host.mgr.spawn(increment(), batching{}, priority::high));
    const auto idle = must(host.mgr.spawn_dot<int>());
    std::vector<decltype(post_from<ints>(host.self, small, ints{}, ticket{}))> open;
    {
      const busy_device busy{host.mgr};
      for (int i = 0; i < 9; ++i)
        open.push_back(post_from<ints>(host.self, small, ints{i}, ticket{}));
      CHECK(!post_from<int>(host.self, caf::actor_cast<actor_of<int(int)>>(small), 0).get());
      std::this_thread::sleep_for(20ms);
    }
    for (auto& next : open)
      must(next.get());
    must(post_from<ints>(host.self, small, ints{1}, with_priority(priority::low)).get());
    const auto seen = must(statistics_for(host.mgr, small));
    CHECK(std::tuple{seen.requests, seen.errors} == std::tuple{11, 1});
    CHECK(std::tuple{seen.batches, seen.batched_requests, seen.largest_batch} ==
          std::tuple{2, 10, 9});
    CHECK(seen.waiting.p50 >= 18ms);
    CHECK(seen.latency.p50 >= 18ms);
    CHECK(seen.latency.p50 <= seen.latency.p99);
    CHECK(seen.latency.p99 <= seen.latency.max);
    CHECK(must(statistics_for(host.mgr, idle)).latency.max == 0ms);
    fails(statistics_for(mgr(), small), errc::invalid_argument);
#ifdef COMPUTE_HAS_FLOWS
    caf::telemetry::collector::prometheus exporter;
    const std::string text{exporter.collect_from(host.system.metrics())};
    CHECK(text.find(R"(compute_latency_seconds_count{actor="transform"} 11.0)") !=
          std::string::npos);
    CHECK(text.find(R"(compute_waiting_seconds_count{actor="transform"} 10.0)") !=
          std::string::npos);
    CHECK(text.find(R"(compute_batch_size_count{actor="transform"} 2.0)") != std::string::npos);
#endif
  }
  std::map<std::pair<std::string, int>, int> scheduled;
  int quantiles = 0;
  for (const auto& event : nlohmann::json::parse(std::ifstream{path})) {
    if (event["name"] == "scheduled" && event["args"]["actor"] == "transform")
      ++scheduled[{event["args"]["priority"].get<std::string>(),
                   event["args"]["batch_size"].get<int>()}];
    quantiles += event["name"] == "latency of transform" ? 1 : 0;
  }
  CHECK(scheduled == decltype(scheduled){{{"high", 9}, 9}, {{"low", 1}, 1}});
  CHECK(quantiles > 0);
}

TEST_CASE("quantiles are right to within a tenth") {
  for (const std::uint64_t scale : {1U, 37U, 1'000'003U}) {
    detail::histogram values;
    for (std::uint64_t i = 1; i <= 1000; ++i)
      values.add(i * scale);
    for (const auto fraction : {0.001, 0.5, 0.9, 0.99, 1.0})
      CHECK(static_cast<double>(values.quantile(fraction)) ==
            doctest::Approx(1000 * fraction * static_cast<double>(scale)).epsilon(0.07));
  }
}

TEST_CASE("the checking mode guards any number of written arguments in one job") {
  test_system host{[](auto& config) { config.set("compute.check", true); }};
  const auto code = must(host.mgr.build(shared_kernels));
  for (const std::size_t room : {301U, 300U}) {
    const auto names = must(host.mgr.make_buffer<int>(room));
    recording<> steps;
    for (int i = 1; i <= 300; ++i)
      must(steps.launch(code, "stamp", nd_range{.global = {1}}, names, i));
    const auto answer =
        post_from<ints>(host.self, must(host.mgr.spawn(steps.finish(names))), launch{}).get();
    auto right = iota<int>(301);
    right[0] = 300;
    if (room == 301)
      CHECK(must(answer) == right);
    else
      fails(answer, errc::out_of_bounds, {"'names'", "byte 1200"});
  }
}

} // namespace
} // namespace test
