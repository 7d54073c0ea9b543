#pragma once

#include "engine/plan/job_plan.hpp"

#include <unordered_map>

/// Cuts a long job into slices that take about a given time each, by what earlier slices took.
namespace compute::detail {

/// A point in the course of a job: before one run of one step, with so many rounds of its loop
/// done.
struct cursor {
  std::size_t step = 0;
  std::size_t run = 0;
  std::uint64_t round = 0;
  /// Whether a `jump_step` has been taken, which may have led back to the start.
  bool has_jumped = false;

  friend bool operator==(const cursor&, const cursor&) = default;
};

/// Returns the point after the step at `at`.
cursor after_step(const job_plan& plan, cursor at) noexcept;

/// Returns the point after all steps and rounds.
cursor end_of(const job_plan& plan) noexcept;

/// The part of a job that is given to the driver at once.
struct job_slice {
  cursor from{};
  cursor to{};
  /// What is read at its end: the flag of its last round, or of the jump at `to`.
  std::optional<region> flag{};
  bool ends_at_jump = false;
};

/// The time that each kind of step in one kind of job takes for one run.
class step_costs {
public:
  /// Returns the slice from `from` on that should take `seconds`. A step of unknown cost gets one
  /// of its own, which is as short as it can be.
  job_slice next_slice(const job_plan& plan, cursor from, double seconds) const;

  /// Takes the time that a slice took.
  void learn(const job_plan& plan, const job_slice& done, double seconds);

private:
  std::unordered_map<std::size_t, double> by_kind_;
};

} // namespace compute::detail
