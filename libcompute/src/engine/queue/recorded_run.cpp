#include "engine/queue/recorded_run.hpp"

#include "engine/engine.hpp"
#include "engine/queue/step_runner.hpp"

namespace compute::detail {

namespace {

/// PoCL hangs when it records a kernel with a sampler.
bool can_be_native(const step& any) {
  const auto* const launch = std::get_if<launch_step>(&any);
  return launch == nullptr || launch->kernel->samplers.empty();
}

} // namespace

recorded_run::recorded_run(job_plan steps, bool native)
    : state_{steps.owner}, wants_native_{native && std::all_of(steps.steps.begin(),
                                                               steps.steps.end(), can_be_native)} {
  state_.plan = std::move(steps);
  width_ = extent_of(state_.plan).width;
  state_.bindings.resize(state_.plan.slots.size());
  for (const auto& next : state_.plan.steps)
    launches_ += std::holds_alternative<launch_step>(next) ? 1U : 0U;
}

void recorded_run::add_to(job_plan& plan) {
  std::vector<region> regions;
  regions.reserve(state_.plan.slots.size());
  for (const auto& memory : state_.plan.slots)
    regions.push_back(plan.use({memory.resident, 0, memory.resident->size}, memory.use));
  plan.steps.emplace_back(recorded_step{shared_from_this(), std::move(regions)});
}

void recorded_run::bind(const step_runner& outer, std::span<const driver::address> places) {
  bound_ = false;
  native_.reset();
  retained_.clear();
  for (std::size_t i = 0; i < places.size(); ++i) {
    retained_.push_back(driver::retain(places[i].object));
    state_.bindings[i] = {.object = places[i].object, .place = places[i]};
  }
  if (wants_native_)
    native_.emplace(outer.device.context(), outer.queue());
  lane_ = outer.lane;
  const step_runner runner{outer.device, lane_, state_, nullptr};
  for (const auto& next : state_.plan.steps) {
    const auto* const launch = std::get_if<launch_step>(&next);
    if (launch != nullptr)
      runner.set_arguments(*launch);
    if (!native_)
      continue;
    if (launch != nullptr)
      native_->launch(launch->kernel->object, launch->range);
    else if (const auto* const copy = std::get_if<copy_step>(&next))
      native_->copy(runner.address_of(copy->from), runner.address_of(copy->to), copy->from.bytes);
    else if (const auto* const fill = std::get_if<fill_step>(&next))
      native_->fill(runner.address_of(fill->to), runner.value_at(fill->pattern), fill->to.bytes);
  }
  if (native_)
    native_->finalize();
  bound_ = true;
}

void recorded_run::bind_or_emulate(const step_runner& outer,
                                   std::span<const driver::address> places) {
  try {
    bind(outer, places);
  } catch (const failure&) {
    // A driver need not record every kernel, for example one that calls printf.
    if (!wants_native_ || state_.plan.owner->options().replay == "native")
      throw;
    wants_native_ = false;
    bind(outer, places);
  }
}

void recorded_run::enqueue(const step_runner& outer, std::span<const driver::address> places) {
  const std::lock_guard lock{mutex_};
  auto& device = outer.device;
  outer.subject.is_atypical = outer.subject.is_atypical || !bound_;
  const auto is_same = [](const driver::address& place, const binding& bound) {
    return place.object == bound.object;
  };
  if (!bound_ || (native_ && lane_ != outer.lane) ||
      !std::equal(places.begin(), places.end(), state_.bindings.begin(), is_same))
    bind_or_emulate(outer, places);
  if (native_) {
    native_->enqueue(outer.done);
    device.totals().launches += launches_;
    return;
  }
  state_.witness = outer.subject.witness;
  const auto& steps = state_.plan.steps;
  for (const auto& next : steps) {
    const step_runner runner{device, outer.lane, state_,
                             &next == &steps.back() ? outer.done : nullptr};
    if (const auto* const launch = std::get_if<launch_step>(&next))
      runner.start(*launch, launch->range);
    else
      std::visit(runner, next);
  }
}

} // namespace compute::detail
