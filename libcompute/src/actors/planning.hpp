#pragma once

#include "compute/actors/port.hpp"
#include "engine/plan/job_plan.hpp"

/// Puts operands, in any of their forms, into work and gets them out again.
namespace compute::detail {

/// A value of the reply, as known when the work is planned.
struct output {
  /// All of a resident value; only the shape of one on the host.
  operand value{};
  /// The slot that gives the bytes of a value on the host.
  std::optional<std::size_t> slot{};
  /// The slot that gives the number of elements to keep, and their size.
  std::optional<std::size_t> count_slot{};
  std::size_t element_size = 1;
  /// Whether `value` is only right once the work has run.
  bool awaited = false;

  bool needs_completion() const noexcept { return slot || count_slot || awaited; }
};

/// Uploads a host value, and removes the padding from an image's rows.
region upload_tight(job_plan& plan, operand value);

/// Returns where kernels find an input that was declared in the form `where`. In a pipeline, such
/// a value can arrive resident; it is then copied if need be, so that it still acts as a value.
region place_input(job_plan& plan, operand value, form where, usage how, std::size_t capacity = 0);

/// Returns new memory for an output of `bytes`, and notes it in `result` if it is resident.
region place_output(job_plan& plan, form where, const block_kind& kind, std::size_t bytes,
                    output& result);

/// Adds the way to the host for what the steps so far leave in `memory`.
std::size_t fetch(job_plan& plan, region memory, form where, bool same_container = false);

/// Returns the finished value of an output, from the work that has run.
operand complete(output& planned, job_plan& plan);

/// Has the error of a slot's check begin with `name`.
void name_check(slot& memory, const std::shared_ptr<const std::string>& name);

} // namespace compute::detail
