#include "engine/queue/slab.hpp"

#include "engine/queue/staging.hpp"
#include "values/checked.hpp"

#include <algorithm>

namespace compute::detail {

namespace {

std::size_t footprint(const slot& memory, const device& info) {
  return round_up(std::max<std::size_t>(memory.kind.bytes, 1), info.alignment);
}

} // namespace

slab::slab(device_context& device)
    : device_{device}, on_device_{device.make_device_block({capacity})},
      on_host_{device.coherent() ? nullptr : device.make_host_block({capacity})},
      host_{on_host_ ? on_host_->host : on_device_->host} {}

void slab::assign(job& subject, const device& info) {
  subject.bindings.resize(subject.plan.slots.size());
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    const auto& memory = subject.plan.slots[i];
    if (!memory.transfers())
      continue;
    const auto bytes = footprint(memory, info);
    // A check must run before later work retires, so half of the slab is kept for checks.
    const auto room = memory.check ? capacity : capacity / 2;
    // A loop outlasts the slab of its first chunk. Its checks come after its last.
    if (bytes <= small_transfer && subject.slab_bytes + bytes <= room &&
        (!subject.plan.loop || memory.check)) {
      subject.bindings[i].in_slab = true;
      subject.slab_bytes += bytes;
    } else if (memory.check) {
      throw failure{errc::unsupported, "the work has too many status checks"};
    } else {
      subject.heavy = true;
    }
  }
}

void slab::load(std::span<const job_ptr> jobs) {
  auto& views = on_device_->views;
  if (views.is_full())
    views.clear();
  end_ = 0;
  std::size_t uploaded = 0;
  const auto place = [&](bool uploads, bool downloads) {
    for (const auto& subject : jobs) {
      for (std::size_t i = 0; i < subject->bindings.size(); ++i) {
        const auto& memory = subject->plan.slots[i];
        auto& bound = subject->bindings[i];
        if (!bound.in_slab || (memory.source.bytes > 0) != uploads || memory.downloads != downloads)
          continue;
        const auto bytes = footprint(memory, device_.context().info());
        bound.place = {on_device_->object.get(), end_};
        bound.object = views.find(bound.place.object, end_, bytes);
        std::copy_n(memory.source.data, memory.source.bytes, host_ + end_);
        uploaded += memory.source.bytes;
        end_ += bytes;
      }
    }
    return end_;
  };
  results_start_ = place(true, false);
  const auto sources_end = place(true, true);
  place(false, true);
  device_.totals().bytes_uploaded += uploaded;
  if (sources_end > 0 && !device_.coherent())
    device_.queue().write({on_device_->object.get(), 0}, host_, sources_end);
}

void slab::enqueue_download(driver::event* done) {
  device_.queue().read({on_device_->object.get(), results_start_}, host_ + results_start_,
                       end_ - results_start_, done);
}

void slab::unload(job& subject) {
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    auto& memory = subject.plan.slots[i];
    if (!memory.downloads || !subject.bindings[i].in_slab)
      continue;
    make_result(subject, memory, device_);
    std::copy_n(host_ + subject.bindings[i].place.offset, memory.result.bytes, memory.result.data);
    device_.totals().bytes_downloaded += memory.result.bytes;
    if (memory.check)
      memory.check({memory.result.data, memory.result.bytes});
  }
}

} // namespace compute::detail
