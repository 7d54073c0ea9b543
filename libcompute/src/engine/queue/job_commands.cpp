#include "engine/queue/job_commands.hpp"

#include "engine/queue/recorded_run.hpp"
#include "engine/queue/staging.hpp"
#include "engine/queue/step_runner.hpp"

namespace compute::detail {

namespace {

std::shared_ptr<const std::string> part_at(const job_plan& plan, std::size_t index) {
  const auto part = std::find_if(plan.parts.rbegin(), plan.parts.rend(),
                                 [&](const auto& next) { return next.first <= index; });
  return part != plan.parts.rend() ? part->second : nullptr;
}

/// Enqueues the step at `at`, up to the run `end` if that is given.
void enqueue_step(const step_runner& runner, cursor at, std::optional<std::size_t> end) {
  static constexpr std::array names{
      "", "copy", "copy", "fill", "lent commands", "recorded commands", "jump", "swap"};
  auto& subject = runner.subject;
  const auto& next = subject.plan.steps[at.step];
  const auto* const launch = std::get_if<launch_step>(&next);
  const auto enqueue = [&] {
    if (launch != nullptr)
      runner.launch(*launch, at.run, end);
    else
      std::visit(runner, next);
  };
  if (!subject.trace || std::holds_alternative<swap_step>(next)) {
    enqueue();
    return;
  }
  auto commands = trace_commands(
      {launch != nullptr ? launch->kernel->info.name : names.at(next.index()), "kernel",
       traced_commands::lane_track(runner.lane), part_at(subject.plan, at.step)},
      enqueue);
  if (subject.mark && !commands->events.empty())
    subject.mark->last_step = commands;
  subject.trace->add(std::move(commands));
}

void enqueue_steps(step_runner runner) {
  const auto& plan = runner.subject.plan;
  const auto& [from, to, flag, ends_at_jump] = runner.subject.current;
  auto* const done = runner.done;
  auto at = from;
  try {
    while (at != to) {
      const bool stops_within = at.step == to.step && at.round == to.round;
      const auto next = stops_within ? to : after_step(plan, at);
      runner.done = next == to ? done : nullptr;
      enqueue_step(runner, at, stops_within ? std::optional{to.run} : std::nullopt);
      at = next;
    }
  } catch (const failure& error) {
    const auto part = part_at(plan, at.step);
    throw part ? error.within(*part) : error;
  }
}

/// Reading a buffer into its own storage is OpenCL's way to make the host see it.
bool is_read_on_lane(const device_context& device, const binding& bound) {
  return bound.on_lane || (bound.wrapper && !device.coherent());
}

void move_on_lane(const step_runner& runner, bool uploads) {
  auto& [device, lane, subject, done] = runner;
  for (std::size_t i = 0; i < subject.bindings.size(); ++i) {
    auto& memory = subject.plan.slots[i];
    const auto& bound = subject.bindings[i];
    if (uploads ? !bound.on_lane : !memory.downloads || !is_read_on_lane(device, bound))
      continue;
    if (!uploads)
      make_result(memory, device);
    const auto& host = uploads ? memory.source : memory.result;
    if (host.bytes == 0)
      continue;
    const auto move = [&] {
      if (uploads)
        runner.queue().write(bound.place, host.data, host.bytes);
      else
        runner.queue().read(bound.place, host.data, host.bytes, runner.done);
    };
    traced(subject.trace.get(), uploads ? "upload" : "download", traced_commands::lane_track(lane),
           move);
    if (bound.on_lane)
      (uploads ? device.totals().bytes_uploaded : device.totals().bytes_downloaded) += host.bytes;
  }
}

} // namespace

void enqueue_slice(device_context& device, std::size_t lane, job& subject, driver::event* done) {
  const step_runner runner{device, lane, subject, done};
  const auto& bindings = subject.bindings;
  const bool moves = std::any_of(bindings.begin(), bindings.end(), [&](const binding& bound) {
    return is_read_on_lane(device, bound);
  });
  const bool reads_back = moves && !subject.goes_on;
  if (moves && subject.current.from == cursor{})
    move_on_lane(runner, true);
  const auto& flag = subject.current.flag;
  enqueue_steps({device, lane, subject, reads_back || flag ? nullptr : done});
  if (flag) {
    subject.flag = 0;
    runner.queue().read(runner.address_of(*flag), &subject.flag, flag->bytes, done);
  }
  if (reads_back)
    move_on_lane(runner, false);
}

bool may_block(const job& subject) {
  if (subject.is_sliced() || subject.moves_pageable)
    return true;
  std::size_t commands = 0;
  for (const auto& next : subject.plan.steps) {
    const auto* const launch = std::get_if<launch_step>(&next);
    const auto* const recorded = std::get_if<recorded_step>(&next);
    if ((launch != nullptr && may_block(subject, *launch)) ||
        (recorded != nullptr && !recorded->run->is_bound()) ||
        std::holds_alternative<native_step>(next))
      return true;
    commands += recorded != nullptr ? recorded->run->size() : 1;
  }
  const auto& loop = subject.plan.loop;
  return commands > quick_step_count / (loop ? loop->limit : 1);
}

} // namespace compute::detail
