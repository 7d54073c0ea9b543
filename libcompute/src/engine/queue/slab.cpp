#include "engine/queue/slab.hpp"

#include "engine/queue/staging.hpp"
#include "values/checked.hpp"

#include <algorithm>
#include <utility>

namespace compute::detail {

slab::slab(device_context& device)
    : device_{device}, on_device_{device.make_device_block({capacity})},
      on_host_{device.coherent() ? nullptr : device.make_host_block({capacity})},
      beside_host_{device.make_host_located_block(capacity)} {}

std::size_t slab::footprint(std::size_t bytes, const device& info) {
  return round_up(std::max<std::size_t>(bytes, 1), info.alignment);
}

void slab::assign(job& subject, const device& info) {
  subject.bindings.resize(subject.plan.slots.size());
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    const auto& memory = subject.plan.slots[i];
    if (!memory.transfers())
      continue;
    const auto bytes = footprint(memory.kind.bytes, info);
    if (bytes <= small_transfer && subject.slab_bytes + bytes <= capacity) {
      subject.bindings[i].in_slab = true;
      subject.slab_bytes += bytes;
    } else if (memory.check) {
      // A check must run before later work retires, so it cannot wait for the downloader.
      subject.bindings[i].on_lane = subject.moves_pageable = true;
    } else {
      subject.heavy = true;
    }
  }
}

void slab::withdraw(job& subject) {
  for (auto& bound : subject.bindings)
    if (std::exchange(bound.in_slab, false))
      bound.on_lane = subject.moves_pageable = true;
  subject.slab_bytes = 0;
}

void slab::place(std::span<job* const> jobs, bool direct) {
  auto& seen = direct ? *beside_host_ : *on_device_;
  copies_ = !direct && on_host_;
  host_ = copies_ ? on_host_->host : seen.host;
  if (seen.views.is_full())
    seen.views.make_room(device_.context().quirks());
  std::size_t next = 0;
  sources_end_ = results_end_ = 0;
  const auto place_all = [&](bool uploads, bool downloads) {
    for (auto* const subject : jobs) {
      for (std::size_t i = 0; i < subject->bindings.size(); ++i) {
        const auto& memory = subject->plan.slots[i];
        auto& bound = subject->bindings[i];
        if (!bound.in_slab || (memory.source.bytes > 0) != uploads || memory.downloads != downloads)
          continue;
        const auto bytes = footprint(memory.kind.bytes, device_.context().info());
        bound.place = {seen.object.get(), next};
        bound.object = seen.views.find(bound.place.object, next, bytes);
        if (memory.source.data != nullptr) {
          std::copy_n(memory.source.data, memory.source.bytes, host_ + next);
          device_.totals().bytes_uploaded += memory.source.bytes;
        }
        if (uploads)
          sources_end_ = next + memory.source.bytes;
        if (downloads)
          results_end_ = next + std::max<std::size_t>(memory.result.bytes, 1);
        next += bytes;
      }
    }
    return next;
  };
  results_start_ = place_all(true, false);
  place_all(true, true);
  place_all(false, true);
}

void slab::enqueue_upload(driver::queue& queue) {
  if (copies_ && sources_end_ > 0)
    queue.write({on_device_->object.get(), 0}, host_, sources_end_);
}

void slab::enqueue_download(driver::queue& queue, driver::event* done) {
  queue.read({on_device_->object.get(), results_start_}, host_ + results_start_,
             results_end_ - results_start_, done);
}

void slab::unload(job& subject) {
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    auto& memory = subject.plan.slots[i];
    // The check of a request in a merged launch has no place, as that launch has its own.
    if (const auto& bound = subject.bindings[i];
        memory.downloads && bound.in_slab && bound.place.object != nullptr) {
      make_result(subject, memory, device_);
      std::copy_n(host_address(bound), memory.result.bytes, memory.result.data);
      device_.totals().bytes_downloaded += memory.result.bytes;
    }
  }
}

} // namespace compute::detail
