#pragma once

#include "bench.hpp"
#include "matmul_check.hpp"
#include "waiting_clients.hpp"

#include "compute/algorithms/transform.hpp"
#include "compute/std_vectors.hpp"

/// What the rows about many clients and about neighbours share.
namespace compute::bench {

using client_array = std::vector<float>;

/// Waiting clients that each have 4 KiB of their own to send.
class crowd {
public:
  static constexpr std::size_t length = 1024;

  explicit crowd(std::size_t clients) : replies_(clients) {
    for (std::size_t i = 0; i < clients; ++i)
      inputs_.push_back(check::seeded_values<float>(length, 100 + i));
  }

  /// Starts the clients. Each request has `before`, and then its client's array.
  template <class Handle, class... Ts>
  load::waiting_clients start(const run& on, const Handle& receiver, const Ts&... before) {
    return {std::in_place_type<client_array>,
            on.system,
            receiver,
            inputs_.size(),
            [this, before...](std::size_t i) {
              return std::tuple<Ts..., client_array>{before..., inputs_[i]};
            },
            [this](std::size_t i, client_array reply) { replies_[i] = std::move(reply); }};
  }

  /// Throws unless `is_right(input, reply)` holds for the last answer of each client.
  void check(const std::function<bool(const client_array&, const client_array&)>& is_right) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      require(replies_[i].size() == length && is_right(inputs_[i], replies_[i]),
              "a client's answer is wrong");
  }

private:
  std::vector<client_array> inputs_;
  std::vector<client_array> replies_;
};

inline actor_of<client_array(client_array)> spawn_small_transform(const run& on) {
  return value_of(on.mgr.spawn(transform{2 * expr::_1 + 1, in<float>{}, out<float>{}}));
}

inline bool is_transformed(const client_array& input, const client_array& reply) {
  return std::equal(input.begin(), input.end(), reply.begin(),
                    [](float x, float y) { return y == 2 * x + 1; });
}

inline notes quantiles_of(const terminal::latencies& times, const std::string& prefix = "") {
  return {{prefix + "p50_us", times.quantile_us(0.5)},
          {prefix + "p99_us", times.quantile_us(0.99)}};
}

} // namespace compute::bench
