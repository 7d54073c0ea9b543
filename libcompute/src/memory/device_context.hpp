#pragma once

#include "driver/queue.hpp"
#include "memory/memory_pool.hpp"
#include "support/settings.hpp"

#include <optional>

namespace compute::detail {

/// An opened device: its context, its queues for kernels, and its pools.
class device_context {
public:
  device_context(const driver::physical_device& device, _cl_context* adopted,
                 const settings& options, std::shared_ptr<counters> totals, std::size_t lanes);

  device_context(const device_context&) = delete;
  device_context& operator=(const device_context&) = delete;

  ~device_context() { close(); }

  const driver::context& context() const noexcept { return *context_; }

  /// Returns one of the queues on which kernels and changes to resident memory run.
  driver::queue& queue(std::size_t lane) noexcept { return queues_[lane]; }

  /// Is held from finding a block's sub-buffer until the launch that uses it is enqueued.
  std::mutex& views_mutex() noexcept { return views_mutex_; }

  memory_pool& device_pool() noexcept { return *device_pool_; }

  const std::shared_ptr<memory_pool>& host_pool() const noexcept { return host_pool_; }

  counters& totals() const noexcept { return *totals_; }

  /// Tells whether the device works on host memory itself.
  bool in_place() const noexcept { return in_place_; }

  /// Tells whether it does so without any command to synchronize.
  bool coherent() const noexcept { return coherent_; }

  /// Returns device memory outside the pool and its limit, which the driver has allocated by then.
  std::unique_ptr<block> make_device_block(const block_kind& kind) const;

  /// Returns host memory outside the pool. It is pinned unless the device works in place.
  std::unique_ptr<block> make_host_block(const block_kind& kind) const;

  /// Returns host memory that kernels can use directly, or null if the device has no such kind.
  std::unique_ptr<block> make_host_located_block(std::size_t bytes) const;

  /// Throws unless the device can hold an image of this shape.
  void check_image(const image_shape& shape) const;

  /// Finds out, after a failure, whether the context still works. Waits for a lane, or else for a
  /// queue that runs no jobs.
  void probe(std::optional<std::size_t> lane) noexcept;

  /// Does the same with any queue of its context.
  void probe(driver::queue& probed) noexcept;

  bool lost() const noexcept { return lost_; }

  /// Frees the pools' idle memory for good.
  void close();

private:
  // Shared with the pools and their blocks, which may outlive this object.
  std::shared_ptr<driver::context> context_;
  std::shared_ptr<driver::queue> housekeeping_;
  std::shared_ptr<counters> totals_;
  std::vector<driver::queue> queues_;
  std::mutex views_mutex_;
  bool in_place_;
  bool coherent_;
  std::atomic<bool> lost_{false};
  memory_pool::factory make_device_block_;
  memory_pool::factory make_host_block_;
  std::shared_ptr<memory_pool> device_pool_;
  std::shared_ptr<memory_pool> host_pool_;
  std::vector<pixel_format> formats_2d_;
  std::vector<pixel_format> formats_3d_;
};

} // namespace compute::detail
