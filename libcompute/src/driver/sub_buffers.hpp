#pragma once

#include "driver/handles.hpp"
#include "driver/quirks.hpp"

#include <atomic>
#include <chrono>
#include <map>
#include <vector>

namespace compute::driver {

/// The sub-buffers of one buffer, kept for reuse. NVIDIA's driver can crash when overlapping ones
/// are released in any order but newest first, so they only go all together.
class sub_buffers {
public:
  /// The longest that `make_room` waits for a driver.
  static constexpr std::chrono::milliseconds patience{200};

  sub_buffers() = default;
  sub_buffers(const sub_buffers&) = delete;
  sub_buffers& operator=(const sub_buffers&) = delete;

  ~sub_buffers() { clear(); }

  /// Returns a view of a part of `parent`, which must not be such a view itself.
  memory_ref find(memory_ref parent, std::size_t offset, std::size_t bytes);

  /// Tells whether it is time to `make_room`. On NVIDIA, launches slow down with many that overlap.
  /// Any thread may ask.
  bool is_full() const noexcept { return full_.load(std::memory_order_relaxed); }

  /// Releases all of them, while the parent stays in use. No command that uses one may be pending.
  void make_room(const quirks& driver_has);

  /// Releases all of them, before the parent goes.
  void clear() noexcept;

private:
  std::map<std::pair<std::size_t, std::size_t>, memory_ref> by_place_;
  std::vector<memory> by_age_;
  /// How many overlapped a neighbour when they were created.
  std::size_t overlaps_ = 0;
  std::atomic<bool> full_{false};
};

} // namespace compute::driver
