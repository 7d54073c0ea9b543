#include "command.hpp"
#include "host.hpp"
#include "serve_manifests.hpp"
#include "signals.hpp"

#include "cluster/server/server_core.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

struct serve_arguments {
  std::string bind = server_options{}.bind;
  std::optional<std::size_t> port;
  std::string kernels;
  bool allow_source = false;
  std::optional<std::size_t> client_memory;
  std::optional<std::size_t> client_requests;
  std::optional<std::size_t> max_clients;
  std::optional<std::size_t> client_timeout;
  std::optional<std::size_t> drain_time;
};

constexpr std::size_t default_port = 7470;

std::size_t within(const std::optional<std::size_t>& given, const char* name, std::size_t usual,
                   std::size_t least, std::size_t most = SIZE_MAX) {
  if (given && (*given < least || *given > most))
    throw usage_error{fmt::format("{} must be from {} to {}", name, least, most)};
  return given.value_or(usual);
}

server_options options_from(const serve_arguments& given) {
  server_options options{given.bind};
  const auto seconds = [](auto value, const char* name, std::chrono::nanoseconds usual,
                          auto least) {
    const auto whole = static_cast<std::size_t>(usual / std::chrono::seconds{1});
    return std::chrono::seconds(within(value, name, whole, least, 1'000'000));
  };
  options.port = static_cast<std::uint16_t>(within(given.port, "--port", default_port, 0, 65535));
  auto& [requests, bytes] = options.per_client;
  bytes = within(given.client_memory, "--client-memory", bytes, 1 << 20);
  requests = within(given.client_requests, "--client-requests", requests, 1);
  options.max_clients = within(given.max_clients, "--max-clients", options.max_clients, 1);
  options.client_timeout =
      seconds(given.client_timeout, "--client-timeout", options.client_timeout, 1U);
  options.drain_time = seconds(given.drain_time, "--drain-time", options.drain_time, 0U);
  return options;
}

void serve_until_stopped(host& on, const serve_arguments& given) {
  using scope = detail::catalog::scope;
  const auto options = options_from(given);
  const auto stop = expect_stop();
  detail::server_core server{detail::access::state(on.mgr()),
                             given.allow_source ? scope::source : scope::registered, options};
  if (!given.kernels.empty())
    register_kernels(server.offered(), given.kernels);
  server.listen();
  fmt::print("listening on {}\n", server.address());
  std::fflush(stdout);
  stop.wait();
}

action declare_serve(arguments& line) {
  const auto given = std::make_shared<serve_arguments>();
  line.option("--bind", given->bind, "The address to listen on; any but loopback needs TLS");
  line.option("--port", given->port, "The port: 7470, or 0 for a free one");
  line.option("--kernels", given->kernels, "A folder of NAME.cl files, each with its NAME.json");
  line.flag("--allow-source", given->allow_source,
            "Run clients' own kernels. They can then do all that this process can");
  line.option("--client-memory", given->client_memory, "The bytes that a client may use: 16 GiB");
  line.option("--client-requests", given->client_requests, "Its pending requests: 250000");
  line.option("--max-clients", given->max_clients, "The connections at one time: 512");
  line.option("--client-timeout", given->client_timeout,
              "The seconds of silence after which a client is lost: 30");
  line.option("--drain-time", given->drain_time,
              "The seconds that pending requests get after SIGTERM: 20");
  return [given](host& on) { serve_until_stopped(on, *given); };
}

const command serve{"serve", "Offer this machine's devices to other nodes", declare_serve};

} // namespace

} // namespace compute::cli
