#include "compute/runtime/operand.hpp"

#include "memory/memory_pool.hpp"
#include "support/settings.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include <sys/mman.h>

namespace compute::detail {

host_memory allocate_host(std::size_t bytes, const std::weak_ptr<memory_pool>& pool) {
  const auto source = bytes > small_transfer ? pool.lock() : nullptr;
  const std::shared_ptr<block> memory = source ? source->acquire({bytes}) : heap_block(bytes);
  return {.owner = memory, .data = memory->host, .bytes = bytes, .pool = source, .exclusive = true};
}

bool is_unshared(const host_memory& memory) noexcept {
  const bool alone = memory.owner.use_count() <= 1;
  // Orders our writes after the reads of a holder that has just let go.
#ifdef __SANITIZE_THREAD__
  std::shared_ptr<void>{memory.owner}.reset(); // It does not see fences.
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return alone;
}

void unshare(host_memory& memory) {
  if (is_unshared(memory))
    return;
  auto copy = allocate_host(memory.bytes, memory.pool);
  std::copy_n(memory.data, memory.bytes, copy.data);
  memory = std::move(copy);
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, data, bytes) != nullptr)
    ::madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
#endif
}

} // namespace compute::detail
