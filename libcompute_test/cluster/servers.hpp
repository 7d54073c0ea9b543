#pragma once

#include "bench/server_process.hpp"
#include "kernels.hpp"

#include "compute/cluster.hpp"

#include <thread>

namespace test {

/// A server whose default is the device under test.
struct server_process : bench::server_process {
  explicit server_process(std::vector<std::string> words = {"--allow-source"},
                          const std::string& at = "0")
      : bench::server_process{with_device(std::move(words)), at} {}

  static std::vector<std::string> with_device(std::vector<std::string> words) {
    words.insert(words.end(), {"--device", std::to_string(current_device().index)});
    return words;
  }
};

/// A system that can reach nodes.
struct client : test_system {
  explicit client(std::chrono::seconds timeout = std::chrono::seconds{60})
      : test_system{[timeout](caf::actor_system_config& settings) {
          setup_cluster(settings);
          settings.set("compute.node-timeout", caf::timespan{timeout});
        }} {}

  compute::node reach(const server_process& other) { return must(connect(mgr, other.address)); }

  template <class Reply, class Handle, class... Ts>
  auto post(const Handle& receiver, Ts... values) {
    return post_from<Reply>(self, receiver, std::move(values)...);
  }

  template <class Reply, class Handle, class... Ts>
  caf::expected<Reply> ask(const Handle& receiver, Ts... values) {
    return post<Reply>(receiver, std::move(values)...).get();
  }
};

/// Calls `attempt` until it succeeds, and gives up only when something must be broken.
template <class Attempt>
auto eventually(Attempt attempt) {
  auto result = attempt();
  for (int tries = 0; !result && tries < 2400; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    result = attempt();
  }
  return must(std::move(result));
}

/// Returns floats with these bits: NaNs with payloads, infinities, denormals and a negative zero.
inline floats odd_floats(std::size_t count) {
  constexpr std::array<std::uint32_t, 7> odd{0x7fc01234, 0xffc00001, 0x7f800000, 0xff800000,
                                             0x00000001, 0x807fffff, 0x80000000};
  floats values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = i % 3 == 0 ? static_cast<float>(i) : std::bit_cast<float>(odd.at(i % odd.size()));
  return values;
}

} // namespace test
