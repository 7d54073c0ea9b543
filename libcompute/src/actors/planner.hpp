#pragma once

#include "actors/planning.hpp"
#include "compute/actors/message_adapter.hpp"
#include "engine/job.hpp"

namespace compute::detail {

class manager_core;

/// Turns the requests of one actor into steps: for a user's kernel, or a built-in algorithm.
class planner : public std::enable_shared_from_this<planner> {
public:
  planner(std::shared_ptr<engine> device, std::string name,
          std::shared_ptr<experience_book> measured = std::make_shared<experience_book>())
      : owner{std::move(device)}, label{std::make_shared<const std::string>(std::move(name))},
        book{std::move(measured)} {}

  planner(const planner&) = delete;
  planner& operator=(const planner&) = delete;

  virtual ~planner() = default;

  /// Adds the request's steps to `plan` and returns its outputs, or throws. It never blocks, never
  /// reads an array's bytes, and may run on several threads at once.
  virtual std::vector<output> plan(request_values& request, job_plan& plan) const = 0;

  /// Tells whether a pipeline may put this planner's steps into one job with others.
  virtual bool can_be_fused() const noexcept { return true; }

  /// Tells whether requests with the same shapes, numbers and buffers get the same plan.
  virtual bool plans_alike() const noexcept { return true; }

  /// Tells whether the length of an output is only known when the work has run.
  virtual bool trims_outputs() const noexcept { return false; }

  /// Returns the same planner for the context that follows its lost one, or throws. It blocks.
  virtual std::shared_ptr<const planner> renewed(manager_core& core) const;

  using maker = std::function<std::shared_ptr<planner>(manager_core&)>;

  /// Returns what `make` gives, and has `renewed` call it again.
  static std::shared_ptr<const planner> renewable(manager_core& core, maker make);

  const std::shared_ptr<engine> owner;
  /// What its errors begin with.
  const std::shared_ptr<const std::string> label;

  /// What its engine has measured of its jobs.
  const std::shared_ptr<experience_book> book;

  /// What a built-in actor's descriptor says of its requests.
  struct built_in_facts {
    /// The input that it writes its result to.
    std::optional<std::size_t> changed_input;
  };

  /// Empty for any other actor.
  std::optional<built_in_facts> built_in;

protected:
  /// Returns a pointer to this planner, as the `merger` that it also is.
  std::shared_ptr<const merger> share(const merger* self) const {
    return {shared_from_this(), self};
  }

private:
  maker make_again_;
};

} // namespace compute::detail
