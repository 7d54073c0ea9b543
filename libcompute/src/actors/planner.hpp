#pragma once

#include "compute/actors/message_adapter.hpp"
#include "actors/planning.hpp"

namespace compute::detail {

class manager_core;

/// What an actor does for a request: a user's kernel, or a built-in algorithm.
class stage {
public:
  stage(std::shared_ptr<engine> device, std::string name)
      : owner{std::move(device)}, label{std::make_shared<const std::string>(std::move(name))} {}

  stage(const stage&) = delete;
  stage& operator=(const stage&) = delete;

  virtual ~stage() = default;

  /// Adds the request's steps to `plan` and returns its outputs, or throws. It never blocks, never
  /// reads an array's bytes, and may run on several threads at once.
  virtual std::vector<output> plan(request_values& request, work& plan) const = 0;

  /// Tells whether a pipeline may put this stage's steps into one job with others.
  virtual bool can_be_fused() const noexcept { return true; }

  /// Tells whether the length of an output is only known when the work has run.
  virtual bool trims_outputs() const noexcept { return false; }

  /// Returns the same stage for the context that follows its lost one, or throws. It blocks.
  virtual std::shared_ptr<const stage> renewed(manager_core& core) const;

  using maker = std::function<std::shared_ptr<stage>(manager_core&)>;

  /// Returns what `make` gives, and has `renewed` call it again.
  static std::shared_ptr<const stage> renewable(manager_core& core, maker make);

  const std::shared_ptr<engine> owner;
  /// What its errors begin with.
  const std::shared_ptr<const std::string> label;

private:
  maker make_again_;
};

} // namespace compute::detail
