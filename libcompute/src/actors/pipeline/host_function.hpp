#pragma once

#include "compute/actors/pipeline_graph.hpp"
#include "support/elastic_pool.hpp"

#include <array>
#include <map>

namespace compute::detail {

/// Calls a stage's function, and returns what it throws as an error.
caf::expected<operands> call_function(const stage_function& function, operands inputs);

/// A host function of a pipeline and the calls that wait for it. It has a thread of the pool only
/// while it has calls, and makes one call at a time. Any thread may use it.
class host_function : public std::enable_shared_from_this<host_function> {
public:
  struct call {
    operands inputs;
    /// Unless it is null, it must let the call start.
    std::shared_ptr<ticket_state> ticket;
    /// Gets the result, and whether the function was called. It runs on a thread of the pool.
    std::function<void(caf::expected<operands>, bool)> done;
  };

  host_function(stage_function function, std::shared_ptr<elastic_pool> threads)
      : function_{std::move(function)}, threads_{std::move(threads)} {}

  /// Queues a call behind those of its own and of higher priorities, and returns its number. Throws
  /// if it can get no thread.
  std::uint64_t post(priority_level level, call next);

  /// Drops a call that is still waiting, and tells whether it was.
  bool withdraw(std::uint64_t number);

private:
  /// A priority that has calls gets the next turn after so many went to higher ones.
  static constexpr unsigned most_passes = 8;

  struct line {
    std::map<std::uint64_t, call> calls;
    unsigned passes = 0;
  };

  /// Makes or refuses calls until none is left.
  void serve(const failure* refusal);

  /// Returns the call whose turn it is. If there is none, the thread is given up.
  std::optional<call> take_next();

  const stage_function function_;
  const std::shared_ptr<elastic_pool> threads_;
  std::mutex mutex_;
  /// One for each priority, from the lowest.
  std::array<line, 3> lines_;
  std::uint64_t last_number_ = 0;
  bool has_thread_ = false;
};

} // namespace compute::detail
