#pragma once

#include "compute/values/errc.hpp"
#include "memory/memory_pool.hpp"
#include "memory/use_history.hpp"

#include <atomic>
#include <functional>
#include <optional>

namespace compute::detail {

class account;
class engine;
class remote_memory;

/// Returns the account that somebody has on an engine. Any thread may call it.
using payer_lookup = std::function<std::shared_ptr<account>(const std::shared_ptr<engine>&)>;

/// A root buffer or image, which handles and slices refer to. It gets its memory when the first
/// job that uses it starts.
class allocation {
public:
  allocation(std::shared_ptr<engine> device, const block_kind& needed, std::size_t bytes)
      : owner{std::move(device)}, kind{needed}, size{bytes} {}

  /// Returns the memory, or null if there is none and `allocate` gives none.
  template <class Allocate>
  driver::memory_ref memory(Allocate allocate) {
    if (held_ == nullptr) {
      auto fresh = allocate();
      block* expected = nullptr;
      if (fresh && held_.compare_exchange_strong(expected, fresh.get()))
        storage_ = std::move(fresh);
    }
    return held_ != nullptr ? storage().object.get() : nullptr;
  }

  /// Returns the block, once there is one.
  block& storage() const noexcept { return *held_; }

  /// Gives the memory back, after its last use.
  void release() noexcept {
    held_ = nullptr;
    storage_ = nullptr;
  }

  /// The device that it was created on. Null if that is another node's.
  const std::shared_ptr<engine> owner;
  const block_kind kind;
  /// The bytes that handles can reach. A rounded-up range may need more.
  const std::size_t size;
  /// False for an adopted sub-buffer, which OpenCL cannot divide again.
  bool divisible = true;
  /// On a server, the client whose share the operations on it use.
  payer_lookup payer;

  /// Whether it has been used away from `owner`. Work must then ask a `mover` for the right copy.
  std::atomic<bool> travelled{false};
  /// Whether it is a copy that did not get its contents.
  std::atomic<bool> incomplete{false};
  /// Whether it has had a reader that later work does not wait for.
  std::atomic<bool> read_unordered{false};

  // A `mover` guards these.

  std::shared_ptr<remote_memory> remote;
  /// The other allocations that hold the latest contents, and whether this one no longer does.
  std::vector<std::shared_ptr<allocation>> copies;
  bool outdated = false;
  /// How many writers a mover has seen.
  std::uint64_t changes = 0;

  use_history uses;

private:
  std::atomic<block*> held_{nullptr};
  std::shared_ptr<block> storage_;
};

} // namespace compute::detail
