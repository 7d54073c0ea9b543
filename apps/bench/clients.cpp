// Many clients that each wait for their answer, beside the same clients of an actor that echoes.

#include "crowd.hpp"

#include "compute/algorithms/matmul.hpp"
#include "compute/scheduling.hpp"

#include <fmt/core.h>

namespace compute::bench {

namespace {

/// An actor with its clients.
class service {
public:
  template <class Handle, class... Ts>
  service(const run& on, std::size_t clients, const Handle& receiver, const Ts&... before)
      : on_{on}, clients_{clients}, start_{[this, receiver, before...] {
          return clients_.start(on_, receiver, before...);
        }} {}

  service(const service&) = delete;
  service& operator=(const service&) = delete;

  /// Returns a timer that takes the time of a request from the rate during `seconds`.
  timer per_request(double seconds) {
    return [this, seconds](std::size_t count) {
      const auto launches = on_.mgr.statistics().launches;
      const auto seen = start_().finish(seconds);
      // The first turn may have waited for a compiler.
      if (std::exchange(warm_, true)) {
        launches_ += on_.mgr.statistics().launches - launches;
        all_.seconds += seen.seconds;
        all_.times.add(seen.times);
      }
      return static_cast<double>(count) / seen.requests_per_second();
    };
  }

  const crowd& clients() const noexcept { return clients_; }

  notes figures(const std::string& prefix = "") const {
    auto result = quantiles_of(all_.times, prefix);
    result[prefix + "requests_per_second"] = all_.requests_per_second();
    if (launches_ > 0)
      result[prefix + "launches_per_request"] =
          static_cast<double>(launches_) / static_cast<double>(all_.times.count());
    return result;
  }

private:
  const run& on_;
  crowd clients_;
  std::function<load::waiting_clients()> start_;
  bool warm_ = false;
  load::outcome all_;
  std::uint64_t launches_ = 0;
};

/// How one row puts its actors under load.
struct setting {
  std::string name;
  std::size_t clients;
  /// A row of the sweep has no targets, and shorter turns.
  bool in_sweep;

  double turn_seconds() const noexcept { return in_sweep ? 0.025 : 0.05; }
};

/// Compares `ours` with an echo, and with the `others`.
void compare_with_echo(run& on, const setting& row, service& ours, double target,
                       std::vector<baseline> others, const std::function<void()>& check) {
  const auto echo = on.system.spawn(
      [](int) { return caf::behavior{[](client_array& values) { return std::move(values); }}; }, 0);
  service echoed{on, row.clients, echo};
  others.insert(others.begin(), {"an actor that echoes", echoed.per_request(row.turn_seconds()),
                                 row.in_sweep ? 0 : target});
  on.compare(row.name, ours.per_request(row.turn_seconds()), others, [&](notes& extra) {
    check();
    echoed.clients().check(std::equal_to{});
    extra = ours.figures();
    extra.merge(echoed.figures("echo_"));
    extra["clients"] = static_cast<double>(row.clients);
  });
}

void serve_transform(run& on, const setting& row) {
  service ours{on, row.clients, spawn_small_transform(on)};
  compare_with_echo(on, row, ours, 2, {}, [&] { ours.clients().check(is_transformed); });
}

void serve_matvec(run& on, const setting& row) {
  constexpr auto n = crowd::length;
  const auto values = check::seeded_values<float>(n * n, 1);
  const matrix<buffer<float>> resident{value_of(on.mgr.make_buffer(values)), n, n};
  const auto is_product = [&](const client_array& x, const client_array& y) {
    for (std::size_t i = 0; i < n; ++i) {
      double exact = 0;
      for (std::size_t j = 0; j < n; ++j)
        exact += double{values[i * n + j]} * x[j];
      if (!(std::abs(y[i] - exact) < 1e-3))
        return false;
    }
    return true;
  };
  service ours{on, row.clients,
               value_of(on.mgr.spawn_matvec<buffer<float>, float, float>(batching{})), resident};
  std::optional<service> unbatched;
  std::vector<baseline> others;
  if (!row.in_sweep) {
    unbatched.emplace(on, row.clients, value_of(on.mgr.spawn_matvec<buffer<float>, float, float>()),
                      resident);
    others.push_back(
        {"without batching", unbatched->per_request(row.turn_seconds()), on.on_gpu() ? 0 : 0.25});
  }
  compare_with_echo(on, row, ours, on.on_gpu() ? 2.5 : 0, others, [&] {
    ours.clients().check(is_product);
    if (unbatched)
      unbatched->clients().check(is_product);
  });
}

void measure_clients(run& on) {
  for (const auto& [name, measure] : {std::pair{"clients transform", &serve_transform},
                                      std::pair{"clients matvec", &serve_matvec}}) {
    std::vector<setting> rows{{name, 256, false}};
    for (std::size_t clients = 1; on.sweep && clients <= 1024; clients *= 2)
      rows.push_back({fmt::format("{} sweep {}", name, clients), clients, true});
    for (const auto& row : rows)
      if (on.wants(row.name))
        measure(on, row);
  }
}

const suite client_suite{12, measure_clients};

} // namespace

} // namespace compute::bench
