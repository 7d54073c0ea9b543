#pragma once

#include "algorithms/script/kernels/value_writer.hpp"
#include "language/arrays/layout.hpp"

namespace compute::detail::script {

/// An array in a plan's memory.
struct placed_array {
  region memory{};
  lang::layout where{};
  /// While any array holds this, the memory serves no other.
  std::shared_ptr<void> lease{};
};

/// What one launch or command is for.
struct step_note {
  std::string text;
  std::optional<std::pair<std::size_t, std::size_t>> bytes_read_and_written{};
};

/// Returns the elements of the axes before `axis`, of that one, and of those after it.
std::array<std::size_t, 3> around(const lang::shape& lengths, std::size_t axis);

/// The memory of one request, while its stages are planned.
class workspace {
public:
  workspace(job_plan& steps, const lang::graph& script, const fusion& stages,
            const kernel_set& fixed, const lang::measurement& measured);

  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;

  ~workspace() { arrays.clear(); }

  /// Returns scratch memory, which may be that of an array that is no longer needed.
  placed_array borrow(std::size_t bytes, const lang::shape& lengths = {});

  /// Returns the memory that a node is written to.
  const placed_array& allocate(node_id id);

  /// Returns a node that is in memory, or a view of one.
  placed_array find(node_id id) const;

  std::size_t bytes_of(node_id id) const;

  /// Returns the memory in which kernels report errors.
  region status();

  /// Returns a stride for each loop axis of an access, and then its offset.
  lang::layout resolve(const parameter_form::access& access) const;

  /// Puts the numbers of an access into their places.
  void fill(const parameter_form::access& access, const lang::layout& where,
            std::span<std::int64_t> numbers) const;

  /// Adds numbers to a kernel's arguments, four at a time.
  void append(std::vector<argument>& arguments, std::span<const std::int64_t> numbers) const;

  /// Returns how a node is computed, as an assignment to its name.
  std::string describe(node_id id) const;

  /// Gives the steps since the last note this one, if the plan is being explained.
  template <class Make>
  void note(Make make) {
    if (notes != nullptr)
      notes->resize(plan.steps.size(), make());
  }

  job_plan& plan;
  const lang::graph& code;
  const fusion& fused;
  const kernel_set& kernels;
  const lang::measurement& sizes;
  std::vector<std::optional<placed_array>> arrays;
  std::optional<region> status_memory;
  /// One for each step, if the plan is being explained.
  std::vector<step_note>* notes = nullptr;

private:
  std::vector<region> spare_;
  std::size_t borrowed_ = 0;
};

} // namespace compute::detail::script
