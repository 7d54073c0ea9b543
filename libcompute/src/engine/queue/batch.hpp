#pragma once

#include "engine/queue/slab.hpp"

namespace compute::detail {

/// Jobs that go to the device's queue together and are awaited through one event.
class batch {
public:
  static constexpr std::size_t max_jobs = 64;

  explicit batch(device_context& device) : device_{device}, slab_{device} {}

  /// Hands the jobs to the driver. A job whose commands are refused fails; the others go on.
  void enqueue() noexcept;

  bool has_ended() noexcept;

  /// Waits for the jobs, fetches their small results, and gives them up.
  std::vector<job_ptr> retire() noexcept;

  std::vector<job_ptr> jobs;

private:
  void enqueue(job& subject, driver::event* done);
  void move_directly(job& subject, bool uploads, driver::event* done);
  void move_slab(const char* direction, const std::function<void()>& move);
  void fail_all() noexcept;

  device_context& device_;
  slab slab_;
  driver::event done_;
  /// All its commands, for a driver on which the last one's event does not show the others'
  /// failure.
  std::vector<driver::event> commands_;
  /// Whether the slab's download has been seen complete, which leaves nothing to wait for.
  bool downloaded_ = false;
};

/// Tells whether enqueueing the job's commands could block, so that an actor's thread should not.
bool may_block(const job& subject);

} // namespace compute::detail
