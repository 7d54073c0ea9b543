#pragma once

#include "engine/queue/merged_launch.hpp"

#include <deque>

namespace compute::detail {

/// Jobs, or one slice of a job, that go to a lane together and are awaited through one event.
class batch {
public:
  explicit batch(device_context& device) : device_{device}, slab_{device} {}

  /// Tells whether `enqueue` could block, so that an actor's thread should not call it.
  bool may_block() const;

  /// Tells whether its kernels could use host memory directly, as all its jobs are one launch.
  bool can_be_direct() const noexcept;

  /// Hands the jobs to the driver. A job whose commands are refused fails; the others go on.
  void enqueue(bool blocking_allowed) noexcept;

  bool has_ended() noexcept;

  /// Waits for the jobs, and fetches their small results.
  void retire() noexcept;

  // -- set before `enqueue` -----------------------------------------------------------------------

  std::vector<job*> jobs;
  std::size_t lane = 0;
  /// How many batches were formed before it.
  std::size_t number = 0;
  /// In seconds, on the scheduler's clock.
  double formed_at = 0;
  /// If set, it has chosen whether the kernels use host memory directly, and gets the time.
  route_choice* route = nullptr;
  bool is_direct = false;

private:
  /// Lists what is enqueued: merged launches, and the jobs that are in none.
  void merge(bool blocking_allowed);
  void move_slab(const char* direction, const std::function<void()>& move);
  void mark_unwritten();
  /// Watches the result briefly. If that is in vain, it stops watching and gets an event.
  bool is_written() noexcept;
  void await() noexcept;
  void settle(merged_launch& merged) noexcept;
  void fail_all() noexcept;

  driver::queue& queue() const noexcept { return device_.queue(lane); }

  device_context& device_;
  slab slab_;
  std::vector<job*> runs_;
  /// The first `merged_count_` are in use.
  std::deque<merged_launch> merged_;
  std::size_t merged_count_ = 0;
  driver::event done_;
  /// All its commands, for a driver on which the last one's event does not show the others'
  /// failure.
  std::vector<driver::event> commands_;
  /// The words of a result in host memory that have not been seen written, if it is watched.
  std::optional<std::span<std::uint32_t>> unwritten_;
  /// Whether `done_` has been seen complete, which leaves nothing to wait for.
  bool is_complete_ = false;
};

} // namespace compute::detail
