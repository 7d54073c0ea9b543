#include "engine/queue/batch.hpp"

#include "engine/queue/recorded_run.hpp"
#include "engine/queue/step_runner.hpp"

#include <utility>

namespace compute::detail {

namespace {

std::shared_ptr<const std::string> part_at(const job_plan& plan, std::size_t index) {
  const auto part = std::find_if(plan.parts.rbegin(), plan.parts.rend(),
                                 [&](const auto& next) { return next.first <= index; });
  return part != plan.parts.rend() ? part->second : nullptr;
}

void enqueue_traced(const step_runner& runner, std::size_t index) {
  static constexpr std::array names{"",     "copy",          "copy",
                                    "fill", "lent commands", "recorded commands"};
  auto& subject = runner.subject;
  const auto& next = subject.plan.steps[index];
  const auto* const launch = std::get_if<launch_step>(&next);
  auto commands =
      trace_commands({launch != nullptr ? launch->kernel->info.name : names.at(next.index()),
                      "kernel", traced_commands::track::main, part_at(subject.plan, index)},
                     [&] { std::visit(runner, next); });
  if (subject.mark && !commands->events.empty())
    subject.mark->last_step = commands;
  subject.trace->add(std::move(commands));
}

/// Enqueues the steps from `first` up to `end`. The last one gives `done` its event.
void enqueue_steps(device_context& device, job& subject, std::size_t first, std::size_t end,
                   driver::event* done) {
  try {
    for (; first < end; ++first) {
      const step_runner runner{device, subject, first + 1 == end ? done : nullptr};
      if (subject.trace)
        enqueue_traced(runner, first);
      else
        std::visit(runner, subject.plan.steps[first]);
    }
  } catch (const failure& error) {
    const auto part = part_at(subject.plan, first);
    throw part ? error.within(*part) : error;
  }
}

void enqueue_chunk(device_context& device, job& subject, driver::event* done) {
  const auto& [first, end, limit, rounds_per_chunk, flag, rounds] = *subject.plan.loop;
  if (*rounds == 0)
    enqueue_steps(device, subject, 0, first, nullptr);
  for (auto left = std::min(rounds_per_chunk, limit - *rounds); left > 0; --left, ++*rounds)
    enqueue_steps(device, subject, first, end, nullptr);
  if (flag)
    device.queue().read(step_runner{device, subject, nullptr}.address_of(*flag), &subject.flag,
                        flag->bytes, done);
}

} // namespace

bool may_block(const job& subject) {
  const auto& steps = subject.plan.steps;
  return subject.looping || steps.size() > quick_step_count ||
         std::any_of(steps.begin(), steps.end(), [&](const step& next) {
           if (const auto* const launch = std::get_if<launch_step>(&next))
             return may_block(subject, *launch);
           const auto* const recorded = std::get_if<recorded_step>(&next);
           return recorded != nullptr ? recorded->run->may_block()
                                      : std::holds_alternative<native_step>(next);
         });
}

void batch::enqueue(job& subject, driver::event* done) {
  if (subject.looping) {
    enqueue_chunk(device_, subject, done);
    return;
  }
  const auto& plan = subject.plan;
  const bool reads_back =
      std::any_of(subject.bindings.begin(), subject.bindings.end(), [&](const binding& bound) {
        return bound.direct || (bound.wrapper && !device_.coherent());
      });
  if (reads_back)
    move_directly(subject, true, nullptr);
  enqueue_steps(device_, subject, plan.loop ? plan.loop->end : 0, plan.steps.size(),
                reads_back ? nullptr : done);
  if (reads_back)
    move_directly(subject, false, done);
}

void batch::move_directly(job& subject, bool uploads, driver::event* done) {
  auto& queue = device_.queue();
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    const auto& memory = subject.plan.slots[i];
    const auto& bound = subject.bindings[i];
    const auto& host = uploads ? memory.source : memory.result;
    // Reading a buffer into its own storage is OpenCL's way to make the host see it.
    if (host.bytes == 0 || !(bound.direct || (bound.wrapper && !uploads)))
      continue;
    traced(subject.trace.get(), uploads ? "upload" : "download", traced_commands::track::main, [&] {
      if (uploads)
        queue.write(bound.place, host.data, host.bytes);
      else
        queue.read(bound.place, host.data, host.bytes, done);
    });
    if (bound.direct)
      (uploads ? device_.totals().bytes_uploaded : device_.totals().bytes_downloaded) += host.bytes;
  }
}

void batch::move_slab(const char* direction, const std::function<void()>& move) {
  if (!device_.totals().trace) {
    move();
    return;
  }
  const auto shared = trace_commands({direction, direction, traced_commands::track::main}, move);
  for (const auto& subject : jobs)
    if (subject->slab_bytes > 0)
      subject->trace->add(shared);
}

void batch::enqueue() noexcept {
  std::optional<driver::command_log> log;
  if (!device_.context().quirks().passes_failures_on)
    log.emplace(commands_);
  try {
    move_slab("upload", [this] { slab_.load(jobs); });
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
      move_slab("download", [this] { slab_.enqueue_download(&done_); });
    else if (!done_)
      done_ = device_.queue().marker();
    device_.queue().flush();
  } catch (...) {
    fail_all();
    done_ = nullptr;
  }
}

bool batch::has_ended() noexcept {
  const auto state = done_ ? driver::progress_of(done_) : driver::progress::failed;
  downloaded_ = state == driver::progress::complete && slab_.needs_download();
  return state != driver::progress::under_way;
}

std::vector<job_ptr> batch::retire() noexcept {
  try {
    if (!done_)
      device_.queue().finish();
    else if (!std::exchange(downloaded_, false))
      device_.queue().wait(done_);
    for (const auto& command : commands_)
      device_.queue().wait(command);
  } catch (...) {
    fail_all();
  }
  commands_.clear();
  done_ = nullptr;
  if (std::any_of(jobs.begin(), jobs.end(),
                  [](const job_ptr& subject) { return subject->driver_failed; }))
    device_.probe();
  for (const auto& subject : jobs) {
    try {
      subject->inherit_failure();
      if (!subject->error && !subject->looping)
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
