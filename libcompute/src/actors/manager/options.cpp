#include "actors/manager/options.hpp"

#include "compute/actors/caf_compat.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/config_option_adder.hpp>

#include <cstdlib>

namespace compute::detail {

bool has_options(const caf::actor_system_config& config) {
  // CAF gives the list only for a configuration that may be changed.
  const auto& options = options_of(const_cast<caf::actor_system_config&>(config));
  return options.qualified_name_lookup("compute.device") != nullptr;
}

void add_options(caf::actor_system_config& config) {
  if (has_options(config))
    return;
  caf::config_option_adder{options_of(config), "compute"}
      .add<std::string>("device", "default device: an index, gpu, cpu or part of a name")
      .add<std::string>("strategy", "kernels of the built-in actors: auto, cpu, gpu or ptx")
      .add<std::string>("cache-dir", "folder of the program cache")
      .add<std::size_t>("cache-size", "bytes of the program cache on disk; 0 turns it off")
      .add<std::size_t>("pool-size", "idle bytes that each memory pool keeps")
      .add<std::size_t>("memory-limit", "bytes to use on each device; 0 means all")
      .add<caf::timespan>("poll-time", "how long an actor polls for a lone small request")
      .add<caf::timespan>("node-timeout", "the silence after which another node counts as lost")
      .add<bool>("in-place", "let a device that shares the host's memory use it in place")
      .add<std::string>("trace", "file for a Chrome trace of all requests")
      .add<bool>("check", "report kernels that write outside their buffers")
      .add<std::string>("replay", "how to replay recordings: native or emulated");
}

settings read_settings(const caf::actor_system_config& config) {
  settings result;
  if (const char* const device = std::getenv("COMPUTE_DEVICE"))
    result.device = device;
  if (const char* const replay = std::getenv("COMPUTE_REPLAY"))
    result.replay = replay;
  if (const char* const trace = std::getenv("COMPUTE_TRACE"))
    result.trace = trace;
  if (const char* const check = std::getenv("COMPUTE_CHECK"))
    result.check = *check != '\0' && std::string_view{check} != "0";
  const auto read = [&](const std::string& name, auto& value) {
    value = caf::get_or(config, name, value);
  };
  read("compute.device", result.device);
  read("compute.strategy", result.strategy);
  read("compute.cache-dir", result.cache_dir);
  read("compute.cache-size", result.cache_size);
  read("compute.pool-size", result.pool_size);
  read("compute.memory-limit", result.memory_limit);
  read("compute.poll-time", result.poll_time);
  read("compute.in-place", result.in_place);
  read("compute.replay", result.replay);
  read("compute.trace", result.trace);
  read("compute.check", result.check);
  return result;
}

} // namespace compute::detail
