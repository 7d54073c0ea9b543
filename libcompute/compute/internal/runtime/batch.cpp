#include "compute/internal/runtime/batch.hpp"

#include "compute/internal/runtime/recorded_run.hpp"
#include "compute/internal/runtime/step_runner.hpp"

#include <utility>

namespace compute::detail {

namespace {

/// Enqueues the steps from `first` up to `end`. The last one gives `done` its event.
void enqueue_steps(device_context& device, job& subject, std::size_t first, std::size_t end,
                   driver::event* done) {
  const auto& plan = subject.plan;
  try {
    for (; first < end; ++first)
      std::visit(step_runner{device, subject, first + 1 == end ? done : nullptr},
                 plan.steps[first]);
  } catch (const failure& error) {
    const auto part = std::find_if(plan.parts.rbegin(), plan.parts.rend(),
                                   [&](const auto& next) { return next.first <= first; });
    throw part != plan.parts.rend() && part->second ? error.within(*part->second) : error;
  }
}

void enqueue_turn(device_context& device, job& subject, driver::event* done) {
  const auto& [first, end, limit, rounds_per_turn, flag, rounds] = *subject.plan.loop;
  if (*rounds == 0)
    enqueue_steps(device, subject, 0, first, nullptr);
  for (auto left = std::min(rounds_per_turn, limit - *rounds); left > 0; --left, ++*rounds)
    enqueue_steps(device, subject, first, end, nullptr);
  if (flag)
    device.queue().read(step_runner{device, subject, nullptr}.address_of(*flag), &subject.flag,
                        flag->bytes, done);
}

} // namespace

bool may_block(const job& subject) {
  const auto& steps = subject.plan.steps;
  return subject.looping || steps.size() > quick_step_count ||
         std::any_of(steps.begin(), steps.end(), [](const step& next) {
           if (const auto* const launch = std::get_if<launch_step>(&next))
             return !launch->kernel->loaded.load(std::memory_order_relaxed);
           const auto* const recorded = std::get_if<recorded_step>(&next);
           return recorded != nullptr ? recorded->run->may_block()
                                      : std::holds_alternative<native_step>(next);
         });
}

void batch::enqueue(job& subject, driver::event* done) {
  if (subject.looping) {
    enqueue_turn(device_, subject, done);
    return;
  }
  const auto& plan = subject.plan;
  enqueue_steps(device_, subject, plan.loop ? plan.loop->end : 0, plan.steps.size(), done);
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
