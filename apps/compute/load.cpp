#include "load.hpp"

#include "host.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace compute::cli {

namespace {

constexpr std::size_t most_clients = 100'000;
constexpr double most_seconds = 1'000'000;

} // namespace

void load_options::declare(arguments& line) {
  line.option("--clients", clients,
              "Have N clients send the inputs again as soon as they have their answer, and report "
              "the rate and latencies; by default 1");
  line.option("--seconds", seconds, "How long the clients go on; by default 1");
  line.flag("--json", as_json, "Print the clients' report as JSON, and nothing else");
}

void load_options::check() const {
  if (clients && (*clients == 0 || *clients > most_clients))
    throw usage_error{fmt::format("--clients takes 1 to {}, not {}", most_clients, *clients)};
  if (seconds && (*seconds <= 0 || *seconds > most_seconds))
    throw usage_error{
        fmt::format("--seconds takes more than 0 and at most {}, not {}", most_seconds, *seconds)};
  if (as_json && !wanted())
    throw usage_error{
        "--json prints the report of the clients, and so needs --clients or --seconds"};
}

void load_options::prepare(detail::actor_options& actor,
                           const std::vector<detail::operand>& request) const {
  actor.bounds.bytes = std::numeric_limits<std::size_t>::max() / 2;
  if (clients > 1U)
    actor.examples.push_back(caf::make_message(detail::operand_message{request}));
}

detail::operand shared_input(host& on, std::span<const std::byte> bytes) {
  auto copy = value_of(on.mgr().make_host_array<std::byte>(bytes.size()));
  std::copy(bytes.begin(), bytes.end(), copy.begin());
  auto result = detail::to_operand(std::move(copy));
  result.host.exclusive = false;
  return result;
}

load_run::load_run(host& on, const load_options& options, const caf::actor& receiver,
                   const std::vector<detail::operand>& request)
    : options_{options}, device_{value_of(on.mgr().default_device()).name} {
  const auto send_for = [&](double seconds) {
    return load::waiting_clients{
        std::in_place_type<detail::operand_message>,
        on.system(),
        receiver,
        options.clients.value_or(1),
        [&](std::size_t) { return std::tuple{detail::operand_message{request}}; },
        [&](std::size_t, detail::operand_message reply) { last_answer_ = std::move(reply.values); }}
        .finish(seconds);
  };
  // The first requests may wait for the driver or for memory, so they do not count.
  send_for(0);
  const auto before = on.mgr().statistics().launches;
  seen_ = send_for(options.seconds.value_or(1));
  launches_ = on.mgr().statistics().launches - before;
}

void load_run::report(bool answer_is_printed) const {
  const auto& times = seen_.times;
  const auto clients = options_.clients.value_or(1);
  const auto launches = static_cast<double>(launches_) / static_cast<double>(times.count());
  if (options_.as_json) {
    using json = nlohmann::ordered_json;
    const json figures{{"device", device_},
                       {"clients", clients},
                       {"seconds", seen_.seconds},
                       {"requests", times.count()},
                       {"requests_per_second", seen_.requests_per_second()},
                       {"p50_us", times.quantile_us(0.5)},
                       {"p99_us", times.quantile_us(0.99)},
                       {"max_us", times.quantile_us(1)},
                       {"launches_per_request", launches}};
    fmt::print("{}\n", figures.dump(2, ' ', false, json::error_handler_t::replace));
    return;
  }
  fmt::print(answer_is_printed ? stderr : stdout,
             "{} request{} of {} client{} in {:.2f} s on {}\n"
             "rate      {:.1f} requests/s\n"
             "latency   p50 {:.1f} us, p99 {:.1f} us, max {:.1f} us\n"
             "launches  {:.3g} per request\n",
             times.count(), times.count() == 1 ? "" : "s", clients, clients == 1 ? "" : "s",
             seen_.seconds, device_, seen_.requests_per_second(), times.quantile_us(0.5),
             times.quantile_us(0.99), times.quantile_us(1), launches);
}

} // namespace compute::cli
