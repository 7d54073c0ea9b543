#pragma once

#include "compute/values/pixel_format.hpp"
#include "driver/sub_buffers.hpp"
#include "support/counters.hpp"
#include "support/thread_pool.hpp"
#include "values/parameter_types.hpp"

#include <compare>
#include <cstdint>
#include <map>

namespace compute::detail {

/// What a block must be: a buffer of at least so many bytes, or an image of this shape.
struct block_kind {
  std::size_t bytes = 0;
  image_shape image{};
  image_form form = image_form::usual;

  friend bool operator<(const block_kind& x, const block_kind& y);
};

/// Memory on the device, on the host, or on both.
struct block {
  block() = default;
  block(const block&) = delete;
  block& operator=(const block&) = delete;

  ~block() {
    views.clear();
    if (!mapped)
      object.reset(); // A buffer over `host` must go first.
    if (free_host)
      free_host();
  }

  block_kind kind;
  /// The buffer under an image, if it has one.
  driver::memory texels;
  driver::memory object;
  /// The device's `views_mutex` guards these.
  driver::sub_buffers views;
  /// A bit for each lane that has used a view, and how often the views have been cleared.
  unsigned view_lanes = 0;
  std::size_t view_rounds = 0;
  std::byte* host = nullptr;
  /// Whether `host` is a mapping of `object`.
  bool mapped = false;
  std::function<void()> free_host;
};

/// Returns ordinary host memory, aligned for every OpenCL type.
std::unique_ptr<block> heap_block(std::size_t bytes);

/// Keeps blocks for reuse. A block returns when its last holder lets go, which never blocks.
class memory_pool : public std::enable_shared_from_this<memory_pool> {
public:
  using factory = std::function<std::unique_ptr<block>(const block_kind&)>;

  struct limits {
    std::size_t block;
    std::size_t idle;
    std::size_t total;
  };

  /// The counters, which other pools may share, follow the bytes that are lent and that are idle.
  memory_pool(factory make, limits bounds, std::shared_ptr<counter> in_use,
              std::shared_ptr<counter> idle)
      : make_{std::move(make)}, limits_{bounds},
        all_in_use_{std::move(in_use)}, all_idle_{std::move(idle)} {}

  /// Returns an idle block, or null.
  std::shared_ptr<block> try_acquire(const block_kind& kind);

  /// Returns an idle block or a new one. Frees idle blocks if that makes room.
  std::shared_ptr<block> acquire(const block_kind& kind);

  /// Frees the idle blocks, and from now on each block that returns.
  void close();

private:
  struct idle_block {
    std::unique_ptr<block> memory;
    std::uint64_t since;
  };

  block_kind class_of(block_kind kind) const;
  std::unique_ptr<block> create(const block_kind& kind);
  std::shared_ptr<block> lend(std::unique_ptr<block> memory);
  void take_back(std::unique_ptr<block> memory);

  /// Frees the blocks that have been idle longest, until `bytes` are left.
  void trim(std::size_t bytes);

  factory make_;
  limits limits_;
  std::shared_ptr<counter> all_in_use_;
  std::shared_ptr<counter> all_idle_;
  std::mutex mutex_;
  std::map<block_kind, std::deque<idle_block>> idle_;
  std::size_t idle_bytes_ = 0;
  std::size_t total_bytes_ = 0;
  std::uint64_t clock_ = 0;
  bool trimming_ = false;
  bool closed_ = false;
  thread_pool janitor_{1}; // Freeing can wait for the device.
};

} // namespace compute::detail
