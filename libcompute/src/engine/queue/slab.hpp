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
/// Kernels see their parts as sub-buffers. A coherent device needs neither command, and nor does a
/// batch whose kernels use host memory directly.
class slab {
public:
  static constexpr std::size_t capacity = std::size_t{2} << 20;

  explicit slab(device_context& device);

  /// Returns the room that an array takes.
  static std::size_t footprint(std::size_t bytes, const device& info);

  /// Decides which slots of a new job travel in a slab.
  static void assign(job& subject, const device& info);

  /// Has these slots travel on the job's lane, as a job in slices outlasts its first slab.
  static void withdraw(job& subject);

  bool can_be_direct() const noexcept { return beside_host_ != nullptr; }

  /// Gives the jobs' slots their places, and copies their sources there unless those have no data.
  void place(std::span<job* const> jobs, bool direct);

  std::byte* host_address(const binding& bound) const noexcept {
    return host_ + bound.place.offset;
  }

  void enqueue_upload(driver::queue& queue);

  /// Tells whether `enqueue_download` has a command to enqueue.
  bool needs_download() const noexcept { return copies_ && results_end_ > 0; }

  void enqueue_download(driver::queue& queue, driver::event* done);

  /// Copies a job's results out, once the download has ended.
  void unload(job& subject);

private:
  device_context& device_;
  std::unique_ptr<block> on_device_;
  std::unique_ptr<block> on_host_;
  std::unique_ptr<block> beside_host_;
  std::byte* host_ = nullptr;
  /// Whether the values placed last need the two commands.
  bool copies_ = false;
  std::size_t results_start_ = 0;
  std::size_t sources_end_ = 0;
  std::size_t results_end_ = 0;
};

} // namespace compute::detail
