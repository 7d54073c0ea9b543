#pragma once

#include "engine/schedule/scheduler.hpp"
#include "engine/schedule/use_order.hpp"

#include <deque>
#include <map>

namespace test {

using compute::detail::priority_level;

/// An actor or a client, and one kind of its work.
struct sender {
  explicit sender(double time, double part = 1, priority_level level = priority_level::normal)
      : seconds{time}, width{part}, priority{level} {}

  double seconds;
  double width;
  priority_level priority;
  std::shared_ptr<compute::detail::account> payer =
      std::make_shared<compute::detail::account>(false);
  compute::detail::pace history{};
  bool merges = false;
  bool cancellable = false;
  /// The slices of one job, each of which takes `seconds`.
  std::size_t slices = 1;
  std::optional<compute::detail::batch_rule> batching{};
  /// The time for which its jobs have run.
  double served = 0;
};

struct simulated_job : compute::detail::candidate {
  sender* from = nullptr;
  std::size_t slices_left = 1;
  std::size_t answers = 0;
  bool dropped = false;
  bool is_waiting = false;
  /// When it was first handed over, when it began to run, and when it ended.
  double handed_over = -1;
  double began = -1;
  double ended = -1;
  std::size_t batch_size = 0;
  /// Is called at its end.
  std::function<void()> then{};
};

/// The scheduler with a simulated device and clock. The lanes share the device: when their work is
/// wider than it is, all of that slows down alike.
class simulation {
public:
  static constexpr double horizon = 1e-3;

  explicit simulation(std::size_t lanes = compute::detail::max_lanes) : rules_{lanes, horizon} {}

  /// Admits a job that reads and writes the buffers of these numbers. If `gated`, it waits for
  /// `open`.
  simulated_job& send(sender& from, const std::vector<int>& reads = {},
                      const std::vector<int>& writes = {}, bool gated = false);

  /// Keeps `count` jobs of a sender open from now on.
  void saturate(sender& from, std::size_t count);

  void open(simulated_job& gated);

  /// Drops a job unless it has been handed over, and tells whether it did.
  bool cancel(simulated_job& subject);

  void run_for(double seconds);

  double now() const noexcept { return now_; }
  bool is_idle() const noexcept;
  std::size_t dropped() const noexcept { return order_.dropped(); }

  std::deque<simulated_job> jobs;
  std::size_t most_batches = 0;

private:
  struct batch {
    std::vector<compute::detail::candidate*> members;
    /// The time that it still needs with the device to itself.
    double left = 0;
    double width = 0;
  };

  void dispatch();
  bool form_batch();
  void end_batch(std::size_t lane);
  void raise(simulated_job& subject, priority_level level);

  compute::detail::scheduler rules_;
  compute::detail::use_order order_{
      [this](auto& ready) { ready_.push_back(&static_cast<simulated_job&>(ready)); },
      [this](auto& subject, priority_level level) {
        raise(static_cast<simulated_job&>(subject), level);
      }};
  std::vector<simulated_job*> ready_;
  std::map<int, compute::detail::use_history> buffers_;
  std::array<std::deque<batch>, compute::detail::max_lanes> lanes_;
  double now_ = 1;
};

} // namespace test
