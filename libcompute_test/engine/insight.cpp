// Statistics, the trace and the checking mode.

#include "scenario.hpp"

#include <nlohmann/json.hpp>

#ifdef COMPUTE_HAS_FLOWS
#  include <caf/telemetry/collector/prometheus.hpp>
#endif

#include <fstream>
#include <set>

namespace test {
namespace {

TEST_CASE("the manager answers with statistics") {
  test_system host;
  const auto increment = must(spawn_increment(host.mgr));
  must(post_from<numbers>(host.self, increment, numbers(10)).get());
  CHECK(!post_from<int>(host.self, caf::actor_cast<actor_of<int(int)>>(increment), 0).get());
  const auto memory = must(host.mgr.make_buffer<std::byte>(4096));
  must(memory.ready());
  const auto seen =
      must(post_from<statistics>(host.self, host.mgr.handle(), caf::get_atom_v).get());
  CHECK(seen.requests == 2);
  CHECK(seen.errors == 1);
  CHECK(seen.latency_ns > 0);
  CHECK(seen.builds + seen.disk_cache_hits == 1);
  CHECK(seen.launches == 1);
  CHECK(seen.bytes_uploaded == 40);
  CHECK(seen.bytes_downloaded == 40);
  CHECK(seen.device_bytes_in_use == 4096);
#ifdef COMPUTE_HAS_FLOWS
  caf::telemetry::collector::prometheus exporter;
  const std::string text{exporter.collect_from(host.system.metrics())};
  CHECK(text.find("compute_requests_total 2 ") != std::string::npos);
  CHECK(text.find("compute_device_bytes_in_use 4096 ") != std::string::npos);
#endif
}

TEST_CASE("a trace shows each request's parts, and links the stages") {
  const temporary_folder folder;
  const auto path = folder.write("trace.json", "old contents");
  {
    test_system host{[&](auto& config) {
      config.set("compute.trace", path);
      config.set("compute.in-place", false);
    }};
    const manager second{host.system};
    const auto first = must(spawn_increment<int, buffer<int>>(host.mgr));
    const auto next = must(spawn_increment<buffer<int>, int>(host.mgr));
    pipeline_builder<buffer<int>> builder;
    const auto middle = builder.add("say \"a\"", next, std::get<0>(builder.inputs()));
    const auto both = must(host.mgr.spawn(builder.finish(builder.add("b", next, middle))));
    for (const std::size_t size : {3U, 70'000U}) {
      const auto memory = must(post_from<buffer<int>>(host.self, first, iota<int>(size)).get());
      CHECK(must(post_from<numbers>(host.self, both, memory).get()) == iota(size, 3));
    }
  }
  CHECK(nlohmann::json::parse(std::ifstream{folder.path / "trace.2.json"}).size() == 1);
  std::map<std::string, int> counts;
  std::map<std::pair<int, std::string>, double> starts;
  std::set<std::string> stages;
  for (const auto& event : nlohmann::json::parse(std::ifstream{path})) {
    const std::string phase = event["ph"];
    const std::string name = event["name"];
    ++counts[std::string{phase}.append(" ").append(name)];
    if (phase != "X")
      continue;
    CHECK(event["dur"].get<double>() >= 0);
    starts[{event["args"]["request"].get<int>(), name}] = event["ts"];
    stages.insert(event["args"]["stage"].get<std::string>());
  }
  CHECK(counts["b wait"] == 4);
  CHECK(counts["e wait"] == 4);
  CHECK(counts["X increment"] == 6);
  CHECK(counts["s result"] == 4);
  CHECK(counts["f result"] == 4);
  CHECK(stages.contains("stage 'say \"a\"': kernel 'increment'"));
  for (const int request : {1, 3}) {
    CHECK(starts.at({request, "upload"}) <= starts.at({request, "increment"}));
    CHECK(starts.at({request + 1, "increment"}) <= starts.at({request + 1, "download"}));
  }

  const test_system broken{[&](auto& config) { config.set("compute.trace", path + "/below"); }};
  fails(spawn_increment(broken.mgr), errc::invalid_argument, {"trace.json/below"});
}

TEST_CASE("the checking mode names the argument that a kernel writes outside of") {
  test_system host{[](auto& config) { config.set("compute.check", true); }};
  const auto poke =
      must(host.mgr.spawn(sturdy_kernels, "poke", in_out<int>{}, scalar<std::int64_t>{}));
  const auto at = [&](std::int64_t index) {
    return post_from<numbers>(host.self, poke, numbers(3), index).get();
  };
  fails(at(3), errc::out_of_bounds, {"'poke'", "'target' has 12 bytes", "byte 12"});
  fails(at(-1), errc::out_of_bounds, {"byte -4"});
  fails(at(1026), errc::out_of_bounds, {"byte 4104"});
  CHECK(must(at(2)) == numbers{0, 0, 1});

  const auto memory = must(host.mgr.make_buffer<int>(4));
  const auto resident =
      must(host.mgr.spawn(sturdy_kernels, "poke", in_out<buffer<int>>{}, scalar<std::int64_t>{}));
  const auto part = must(memory.slice(1, 2));
  must(post_from<buffer<int>>(host.self, resident, part, std::int64_t{1}).get());
  CHECK(must(memory.read()) == numbers{0, 0, 1, 0});
  must(post_from<buffer<int>>(host.self, resident, part, std::int64_t{2}).get());
  fails(memory.read(), errc::out_of_bounds, {"'target'"});
}

} // namespace
} // namespace test
