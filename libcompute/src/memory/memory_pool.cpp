#include "memory/memory_pool.hpp"

#include "compute/runtime/operand.hpp"
#include "compute/values/errc.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace compute::detail {

bool operator<(const block_kind& x, const block_kind& y) {
  const auto key = [](const block_kind& kind) {
    const auto& [size, format] = kind.image;
    return std::tuple{kind.bytes, size[0], size[1], size[2], format.order, format.type, kind.form};
  };
  return key(x) < key(y);
}

std::unique_ptr<block> heap_block(std::size_t bytes) {
  // Devices that share the host's memory want whole pages to use it in place.
  const std::align_val_t alignment{bytes >= 65536 ? 4096U : 128U};
  auto result = std::make_unique<block>();
  result->kind.bytes = bytes;
  result->host = static_cast<std::byte*>(::operator new(bytes, alignment));
  result->free_host = [data = result->host, alignment] { ::operator delete(data, alignment); };
  prefer_huge_pages(result->host, bytes);
  return result;
}

block_kind memory_pool::class_of(block_kind kind) const {
  if (!kind.image.size.empty())
    return kind;
  // Four sizes for each doubling waste at most a fifth.
  const auto bytes = std::max<std::size_t>(kind.bytes, 1024);
  const auto unit = std::bit_floor(bytes) / 4;
  return {std::max(kind.bytes, std::min((bytes + unit - 1) / unit * unit, limits_.block))};
}

std::shared_ptr<block> memory_pool::try_acquire(const block_kind& kind) {
  std::unique_lock lock{mutex_};
  const auto found = idle_.find(class_of(kind));
  if (found == idle_.end() || found->second.empty())
    return nullptr;
  auto memory = std::move(found->second.back().memory);
  found->second.pop_back();
  idle_bytes_ -= memory->kind.bytes;
  *all_idle_ -= memory->kind.bytes;
  lock.unlock();
  return lend(std::move(memory));
}

std::shared_ptr<block> memory_pool::acquire(const block_kind& kind) {
  if (auto memory = try_acquire(kind))
    return memory;
  try {
    return lend(create(class_of(kind)));
  } catch (const std::exception&) {
    trim(0);
    return lend(create(kind));
  }
}

std::unique_ptr<block> memory_pool::create(const block_kind& kind) {
  std::unique_lock lock{mutex_};
  if (kind.bytes > limits_.total - total_bytes_)
    throw failure{errc::out_of_memory,
                  fmt::format("cannot allocate {} bytes: {} of the {} bytes of memory are in use",
                              kind.bytes, total_bytes_, limits_.total)};
  total_bytes_ += kind.bytes;
  lock.unlock();
  try {
    auto memory = make_(kind);
    memory->kind = kind;
    return memory;
  } catch (...) {
    lock.lock();
    total_bytes_ -= kind.bytes;
    throw current_failure().within(fmt::format("cannot allocate {} bytes", kind.bytes));
  }
}

std::shared_ptr<block> memory_pool::lend(std::unique_ptr<block> memory) {
  *all_in_use_ += memory->kind.bytes;
  return {memory.release(), [self = shared_from_this()](block* returned) {
            self->take_back(std::unique_ptr<block>{returned});
          }};
}

void memory_pool::take_back(std::unique_ptr<block> memory) {
  const std::lock_guard lock{mutex_};
  *all_in_use_ -= memory->kind.bytes;
  if (closed_) {
    total_bytes_ -= memory->kind.bytes;
    return;
  }
  idle_bytes_ += memory->kind.bytes;
  *all_idle_ += memory->kind.bytes;
  auto& blocks = idle_[memory->kind];
  blocks.push_back({std::move(memory), ++clock_});
  // If the system has no thread to give, the next block that returns tries again.
  if (idle_bytes_ > limits_.idle && !trimming_)
    trimming_ = janitor_.try_post([this] { trim(limits_.idle); });
}

void memory_pool::trim(std::size_t bytes) {
  std::vector<std::unique_ptr<block>> victims; // Freed after the lock is released.
  const std::lock_guard lock{mutex_};
  trimming_ = false;
  std::erase_if(idle_, [](const auto& entry) { return entry.second.empty(); });
  while (idle_bytes_ > bytes) {
    const auto oldest = std::min_element(idle_.begin(), idle_.end(), [](auto& x, auto& y) {
      return x.second.front().since < y.second.front().since;
    });
    idle_bytes_ -= oldest->first.bytes;
    *all_idle_ -= oldest->first.bytes;
    total_bytes_ -= oldest->first.bytes;
    victims.push_back(std::move(oldest->second.front().memory));
    oldest->second.pop_front();
    if (oldest->second.empty())
      idle_.erase(oldest);
  }
}

void memory_pool::close() {
  {
    const std::lock_guard lock{mutex_};
    closed_ = true;
  }
  janitor_.stop();
  trim(0);
}

} // namespace compute::detail
