#include "compute/internal/runtime/batch.hpp"

#include "compute/values/checked.hpp"

#include <fmt/core.h>

#include <utility>

namespace compute::detail {

namespace {

/// Enqueues the steps of one job.
struct step_runner {
  device_context& device;
  job& subject;
  driver::event* done;

  driver::address address_of(region memory) const {
    auto place = subject.bindings[memory.slot].place;
    place.offset += memory.offset;
    return place;
  }

  std::span<const std::byte> value_at(region place) const {
    return std::span{subject.plan.values}.subspan(place.offset, place.bytes);
  }

  /// Returns the buffer for a kernel's argument. Arguments with the same slice get the same one.
  driver::memory_ref object_of(region memory) const {
    auto& slices = subject.slices;
    const auto& root = subject.plan.slots[memory.slot].resident;
    auto* const whole = subject.bindings[memory.slot].object;
    if (!root || memory.bytes == root->size)
      return whole;
    for (const auto& [slice, object] : slices)
      if (slice == memory)
        return object.get();
    return slices.emplace_back(memory, driver::make_sub_buffer(whole, memory.offset, memory.bytes))
        .second.get();
  }

  void operator()(const launch_step& step) const {
    auto& kernel = step.kernel->object;
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      const auto& [is, where, written] = step.arguments[i];
      if (is == argument::kind::memory)
        kernel.set(i, object_of(where));
      else if (is == argument::kind::value)
        kernel.set(i, value_at(where).data(), where.bytes);
      else
        kernel.set(i, nullptr, std::max<std::size_t>(where.bytes, 1));
    }
    try {
      device.queue().launch(kernel, step.range, done);
    } catch (const failure& error) {
      const auto& local = step.range.local;
      if (checked_product(local) > step.kernel->info.max_group_size)
        throw failure{errc::invalid_range,
                      fmt::format("the local size {} is too large for this kernel: {}",
                                  to_string(local), error.what())};
      throw error.within("range " + to_string(step.range.global));
    }
    step.kernel->loaded.store(true, std::memory_order_relaxed);
    ++device.totals().launches;
  }

  void operator()(const copy_step& step) const {
    const auto from = address_of(step.from);
    const auto to = address_of(step.to);
    const auto& from_image = subject.plan.slots[step.from.slot].kind.image.size;
    const auto& to_image = subject.plan.slots[step.to.slot].kind.image.size;
    if (from_image.empty() && to_image.empty())
      device.queue().copy(from, to, step.from.bytes, done);
    else if (from_image.empty())
      device.queue().copy_to_image(from, to.object, to_image, done);
    else if (to_image.empty())
      device.queue().copy_from_image(from.object, to, from_image, done);
    else
      device.queue().copy_image(from.object, to.object, from_image, done);
  }

  void operator()(const block_copy_step& step) const {
    device.queue().copy_block(address_of(step.from), step.from_pitches, address_of(step.to),
                              step.to_pitches, step.size, done);
  }

  void operator()(const fill_step& step) const {
    device.queue().fill(address_of(step.to), value_at(step.pattern), step.to.bytes, done);
  }

  void operator()(const native_step& step) const {
    std::vector<driver::address> places;
    places.reserve(step.regions.size());
    for (const auto& memory : step.regions)
      places.push_back(address_of(memory));
    try {
      step.call(device.queue().native(), places);
    } catch (...) {
      throw current_failure(errc::function_failed);
    }
  }
};

} // namespace

bool may_block(const job& subject) {
  return std::any_of(subject.plan.steps.begin(), subject.plan.steps.end(), [](const step& next) {
    const auto* launch = std::get_if<launch_step>(&next);
    return launch != nullptr ? !launch->kernel->loaded.load(std::memory_order_relaxed)
                             : std::holds_alternative<native_step>(next);
  });
}

void batch::enqueue(job& subject, driver::event* done) {
  const auto& steps = subject.plan.steps;
  for (const auto& next : steps)
    std::visit(step_runner{device_, subject, &next == &steps.back() ? done : nullptr}, next);
  if (device_.coherent())
    return;
  // Reading a buffer into its own storage is OpenCL's way to make the host see it.
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    const auto& memory = subject.plan.slots[i];
    if (subject.bindings[i].wrapper && memory.downloads)
      device_.queue().read(subject.bindings[i].place, memory.result.data, memory.result.bytes,
                           done);
  }
}

void batch::enqueue() noexcept {
  try {
    slab_.load(jobs);
    for (const auto& subject : jobs) {
      try {
        subject->inherit_failure();
        // The last command's own event is cheaper than a marker.
        const bool last = subject == jobs.back() && !slab_.needs_download();
        if (!subject->error)
          enqueue(*subject, last ? &done_ : nullptr);
      } catch (...) {
        subject->fail(current_failure());
        done_ = nullptr;
      }
    }
    if (slab_.needs_download())
      slab_.enqueue_download(&done_);
    else if (!done_)
      done_ = device_.queue().marker();
    device_.queue().flush();
  } catch (...) {
    fail_all();
    done_ = nullptr;
  }
}

std::vector<job_ptr> batch::retire() noexcept {
  try {
    if (done_)
      driver::wait(done_);
    else
      device_.queue().finish();
  } catch (...) {
    fail_all();
    // The memory must not be reused while earlier commands still run.
    device_.queue().finish();
  }
  done_ = nullptr;
  for (const auto& subject : jobs) {
    try {
      subject->inherit_failure();
      if (!subject->error)
        slab_.unload(*subject);
    } catch (...) {
      subject->fail(current_failure());
    }
  }
  return std::exchange(jobs, {});
}

void batch::fail_all() noexcept {
  const auto cause = current_failure();
  for (const auto& subject : jobs)
    subject->fail(cause);
}

} // namespace compute::detail
