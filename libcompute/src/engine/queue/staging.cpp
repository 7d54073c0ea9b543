#include "engine/queue/staging.hpp"

#include <cstring>
#include <utility>

namespace compute::detail {

namespace {

/// Binds a slot to pooled memory from `acquire`, and tells whether that gave any.
template <class Acquire>
bool bind(const slot& memory, binding& bound, Acquire acquire) {
  if (memory.resident) {
    bound.object = memory.resident->memory([&] { return acquire(memory.kind); });
  } else if ((bound.storage = acquire(memory.kind))) {
    bound.object = bound.storage->object.get();
  }
  bound.place = {bound.object, 0};
  return bound.object != nullptr;
}

template <class Acquire>
bool bind_all(job& subject, Acquire acquire) {
  auto& bindings = subject.bindings;
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    if (!bindings[i].in_slab && !bind(subject.plan.slots[i], bindings[i], acquire)) {
      // The job may wait long for its memory, and should hold nothing meanwhile.
      for (auto& bound : bindings)
        bound = {.in_slab = bound.in_slab, .on_lane = bound.on_lane};
      return false;
    }
  }
  return true;
}

} // namespace

void bind_memory(job& subject, device_context& device) {
  bind_all(subject, [&](const block_kind& kind) { return device.device_pool().acquire(kind); });
}

bool try_bind_memory(job& subject, device_context& device) {
  return bind_all(subject,
                  [&](const block_kind& kind) { return device.device_pool().try_acquire(kind); });
}

void make_result(slot& memory, const device_context& device) {
  if (memory.result.owner || memory.result.data != nullptr)
    return;
  const auto bytes = memory.result.bytes;
  memory.result = memory.make_result != nullptr ? memory.make_result(bytes)
                                                : allocate_host(bytes, device.host_pool());
}

void make_result(job& subject, slot& memory, const device_context& device) {
  auto& result = memory.result;
  for (auto& other : subject.plan.slots) {
    auto& spare = other.source;
    if (result.data == nullptr && spare.exclusive && spare.make != nullptr &&
        spare.make == memory.make_result && spare.bytes == result.bytes &&
        spare.data != other.result.data && spare.owner.use_count() == 1)
      result = std::exchange(spare, {});
  }
  make_result(memory, device);
}

bool staging::try_pin(job& subject) const {
  const auto& pool = device_.host_pool();
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    auto& memory = subject.plan.slots[i];
    auto& result = memory.result;
    if (subject.bindings[i].in_slab || subject.bindings[i].on_lane)
      continue;
    if (memory.source.bytes > 0 && memory.source.pool.lock() != pool)
      return false;
    if (memory.downloads && result.data == nullptr && memory.make_result == nullptr) {
      if (const auto spare = pool->try_acquire({result.bytes}))
        result = {spare, spare->host, result.bytes, pool, true};
    }
    if (memory.downloads && result.pool.lock() != pool)
      return false;
  }
  return true;
}

bool staging::try_prepare(job& subject, bool alone) {
  if (subject.heavy && (!alone || subject.is_sliced() || device_.in_place() || !try_pin(subject)))
    return false;
  if (!try_bind_memory(subject, device_))
    return false;
  auto& bindings = subject.bindings;
  if (std::exchange(subject.heavy, false))
    for (std::size_t i = 0; i < bindings.size(); ++i)
      bindings[i].on_lane = !bindings[i].in_slab && subject.plan.slots[i].transfers();
  return true;
}

bool staging::use_in_place(slot& memory, binding& bound) {
  if (!device_.in_place() || !memory.transfers() || memory.resident || memory.kind.bytes == 0)
    return false;
  if (memory.downloads)
    make_result(memory, device_);
  const auto& home = memory.downloads ? memory.result : memory.source;
  // OpenCL leaves two buffers over the same memory undefined, even for reading.
  const bool allowed = home.exclusive || (memory.use == usage::read && device_.coherent());
  if (!allowed || home.bytes < memory.kind.bytes ||
      reinterpret_cast<std::uintptr_t>(home.data) % memory.host_alignment != 0)
    return false;
  if (memory.source.bytes > 0 && memory.source.data != home.data) {
    std::memcpy(home.data, memory.source.data, memory.source.bytes);
    device_.totals().bytes_uploaded += memory.source.bytes;
  }
  bound.wrapper = device_.context().wrap(home.data, home.bytes);
  bound.object = bound.wrapper.get();
  bound.place = {bound.object, 0};
  return true;
}

void staging::prepare(job& subject) {
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    auto& memory = subject.plan.slots[i];
    auto& bound = subject.bindings[i];
    if (bound.in_slab || bound.object != nullptr || (!bound.on_lane && use_in_place(memory, bound)))
      continue;
    bind(memory, bound,
         [this](const block_kind& kind) { return device_.device_pool().acquire(kind); });
    try {
      if (!bound.on_lane)
        upload_.run(memory.source, bound.object, subject.trace.get());
    } catch (...) {
      bound = {};
      throw;
    }
  }
}

void staging::collect(job& subject) {
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    auto& memory = subject.plan.slots[i];
    const auto& bound = subject.bindings[i];
    if (!memory.downloads || bound.in_slab || bound.on_lane || bound.wrapper)
      continue;
    make_result(subject, memory, device_);
    download_.run(memory.result, bound.object, subject.trace.get());
  }
}

} // namespace compute::detail
