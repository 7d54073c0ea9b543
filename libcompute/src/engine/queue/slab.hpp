#pragma once

#include "engine/job.hpp"
#include "memory/device_context.hpp"

namespace compute::detail {

/// Carries the small host values of a batch of jobs with one write and one read.
///
///     | uploaded only | uploaded and downloaded | downloaded only |
///     |<---------------- write ---------------->|
///                     |<------------------ read ----------------->|
///
/// Kernels see their parts as sub-buffers. A coherent device needs neither command.
class slab {
public:
  static constexpr std::size_t capacity = std::size_t{2} << 20;

  explicit slab(device_context& device);

  /// Decides which slots of a new job travel in a slab.
  static void assign(job& subject, const device& info);

  /// Places the jobs' values, and enqueues their upload.
  void load(std::span<const job_ptr> jobs);

  /// Tells whether `enqueue_download` has a command to enqueue.
  bool needs_download() const noexcept { return !device_.coherent() && end_ > results_start_; }

  void enqueue_download(driver::event* done);

  /// Copies a job's results out, once the download has ended.
  void unload(job& subject);

private:
  device_context& device_;
  std::unique_ptr<block> on_device_;
  std::unique_ptr<block> on_host_;
  std::byte* host_;
  std::size_t results_start_ = 0;
  std::size_t end_ = 0;
};

} // namespace compute::detail
