// Spawning from the caches, against a cold build.

#include "increment.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include <filesystem>
#include <random>

namespace compute::bench {

namespace {

// PoCL reads this when it starts, so it is set before `main`. NVIDIA's switch would also make each
// load of a binary compile it, so there a kernel that it has never seen keeps its cache out.
const bool pocl_cache_off = ::setenv("POCL_KERNEL_CACHE", "0", 1) == 0;

std::string random_word() {
  return std::to_string(std::random_device{}());
}

void measure_spawning(run& on) {
  if (!on.wants("spawn from memory") && !on.wants("spawn from disk"))
    return;
  require(pocl_cache_off, "cannot turn PoCL's cache off");
  const opencl by_hand{on};
  const auto cold = timed([&] {
    std::string unseen = increment_source;
    by_hand.build(unseen.replace(unseen.find("+ 1"), 3, "+ " + random_word()), "increment");
  });

  const auto folder = std::filesystem::temp_directory_path() / ("compute-bench-" + random_word());
  const std::shared_ptr<void> removes_folder{nullptr,
                                             [&](void*) { std::filesystem::remove_all(folder); }};
  caf::actor_system_config config;
  setup(config);
  config.set("compute.cache-dir", folder.string());
  caf::actor_system system{config};
  const auto shared = value_of(native::context_of(on.mgr));
  const auto spawn = [](const manager& from, const device& where) {
    return value_of(from.spawn(increment_source, "increment", where, in<int>{}, out<int>{}));
  };
  const manager first{system};
  const auto first_device = value_of(native::adopt_context(first, shared));
  auto spawned = spawn(first, first_device);

  const auto check_spawned = [&](const auto& receiver) {
    std::vector<int> reply;
    requests<std::vector<int>>(
        system, receiver,
        [](std::size_t) {
          return std::tuple{std::vector{0, 1, 2}};
        },
        [&](std::size_t, std::vector<int> values) { reply = std::move(values); })(1);
    require_rising(reply, 3, 1);
  };
  if (on.wants("spawn from memory"))
    on.compare("spawn from memory", timed([&] { spawned = spawn(first, first_device); }),
               {{"a cold build", cold, 1 / 1000.0}}, [&](notes&) { check_spawned(spawned); });

  // Each spawn has a new manager, whose start is not timed.
  std::optional<manager> next;
  const timer from_disk = [&](std::size_t count) {
    double seconds = 0;
    for (std::size_t i = 0; i < count; ++i) {
      // Without its cache, PoCL deletes a program's files on release. That must not meet a load.
      caf::anon_send_exit(spawned, caf::exit_reason::user_shutdown);
      caf::scoped_actor {
        system
        } -> wait_for(spawned);
      const auto where = value_of(native::adopt_context(next.emplace(system), shared));
      value_of(native::context_of(*next, where));
      seconds += timed([&] { spawned = spawn(*next, where); })(1);
      require(next->statistics().disk_cache_hits == 1, "the disk cache was not used");
    }
    return seconds;
  };
  if (on.wants("spawn from disk"))
    on.compare("spawn from disk", from_disk, {{"a cold build", cold, 1 / 30.0}},
               [&](notes&) { check_spawned(spawned); });
}

const suite spawning_suite{30, measure_spawning};

} // namespace

} // namespace compute::bench
