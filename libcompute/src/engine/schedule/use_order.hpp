#pragma once

#include "compute/values/errc.hpp"
#include "engine/schedule/candidate.hpp"
#include "memory/use_history.hpp"

#include <atomic>
#include <functional>
#include <vector>

namespace compute::detail {

struct traced_commands;

/// A job's place among the uses of resident memory. It outlives a job that is dropped, so that the
/// order of the others holds.
struct milestone {
  enum class stage : std::uint8_t { waiting, ready, queued, ended };

  /// Returns the lane on which earlier uses are under way, which its job must then take too.
  std::optional<std::size_t> required_lane() const noexcept;

  /// Tells whether it waits for a gate now, itself or through earlier work.
  bool is_gated() const noexcept { return gates > 0; }

  stage reached = stage::waiting;
  /// Null once the job has been queued or dropped.
  candidate* owner = nullptr;
  /// Whether the job has no commands, so that it needs the earlier uses to have ended.
  bool is_idle = false;
  priority_level priority = priority_level::normal;
  std::size_t lane = 0;
  /// The holds and the earlier uses that are not queued yet, and how many of them are gated.
  std::size_t unqueued = 0;
  std::size_t gates = 0;
  /// The earlier uses that are under way on each lane.
  std::array<std::size_t, max_lanes> under_way{};
  std::vector<std::shared_ptr<milestone>> earlier;
  std::vector<std::shared_ptr<milestone>> later;

  /// In a trace, the job's last step.
  std::shared_ptr<const traced_commands> last_step;
  /// Set once, before `failed`.
  std::optional<failure> error;
  std::atomic<bool> failed{false};
};

using milestone_ptr = std::shared_ptr<milestone>;

/// Keeps the uses of each piece of memory in the order of their admission. A job is ready once all
/// that it must follow have ended, or are queued on one lane.
class use_order {
public:
  /// `on_ready` gets each job that becomes ready. `on_raise` must give a job a higher priority.
  use_order(std::function<void(candidate&)> on_ready,
            std::function<void(candidate&, priority_level)> on_raise)
      : on_ready_{std::move(on_ready)}, on_raise_{std::move(on_raise)} {}

  // A job is admitted with a call for each of its uses and holds, and then `enter`.
  static void add_reader(const milestone_ptr& next, use_history& memory);
  static void add_writer(const milestone_ptr& next, use_history& memory);
  /// Adds a reader that goes before the writers that wait for a gate.
  static void add_early_reader(const milestone_ptr& next, use_history& memory);
  static void hold(milestone& next, bool is_gate) noexcept;
  void enter(const milestone_ptr& next);

  /// Takes one hold away.
  void lift(const milestone_ptr& held, bool is_gate);

  /// Notes that a job's last commands are in a lane's queue.
  void queue(milestone& ready, std::size_t lane);

  /// Notes that a job that was ready has ended.
  void end(const milestone_ptr& done);

  /// Notes that a job will not run. Its milestone ends when the earlier ones have.
  void drop(const milestone_ptr& unwanted);

  /// Returns how many milestones of dropped jobs have not ended.
  std::size_t dropped() const noexcept { return dropped_; }

private:
  void review(const milestone_ptr& subject);
  void end_all();

  std::function<void(candidate&)> on_ready_;
  std::function<void(candidate&, priority_level)> on_raise_;
  std::vector<milestone_ptr> ending_;
  std::size_t dropped_ = 0;
};

} // namespace compute::detail
