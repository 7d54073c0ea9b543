#pragma once

#include "compute/actors/port.hpp"

/// A recording without its C++ types.
namespace compute::detail {

class planner;

/// What a recorded command is given: something captured, or an input of the request.
struct recorded_operand {
  role captured;
  std::optional<std::size_t> input{};
  /// The recording that the input belongs to.
  std::weak_ptr<void> owner{};
};

struct recorded_command {
  enum class kind : std::uint8_t { launch, fill, copy, call };

  kind is;
  /// A kernel's arguments; a target and a value; a source and a target; or a request and targets.
  std::vector<recorded_operand> operands;
  program code{};
  std::string kernel{};
  nd_range range{};
  std::vector<std::size_t> after{};
  /// The actor of a call, and what its request holds.
  caf::actor callee{};
  std::vector<port_type> parameters{};
  /// The callee's planner and shape rules, once `spawn` has looked them up.
  std::shared_ptr<const planner> behavior{};
  shape_rules shapes{};
};

/// One value of the reply: the contents of `from`, or else the number of rounds.
struct recorded_result {
  std::optional<recorded_operand> from{};
  port_type type{};
};

/// Each member that changes it checks the change, and remembers the first error.
struct recording_state {
  caf::expected<std::size_t> add(recorded_command next);

  caf::expected<void> order(std::size_t later, std::size_t earlier, bool are_ours);

  caf::expected<void> repeat(std::uint64_t count, std::optional<device_memory> until);

  /// Returns the commands, each after those that it depends on. Throws for a cycle.
  std::vector<const recorded_command*> sorted() const;

  /// Throws unless the operand is of this recording and its device, which the first one sets.
  void check(const recorded_operand& given);

  /// Finds the planner of each call. It blocks, and throws for an actor that cannot be recorded.
  void resolve_calls(manager_core& core);

  std::vector<port_type> inputs{};
  std::vector<recorded_command> commands{};
  std::uint64_t rounds = 1;
  std::optional<device_memory> flag{};
  std::shared_ptr<class engine> device{};
  bool finished = false;
  std::optional<failure> error{};
};

/// Gives a `caf::actor`.
task replay_task(const std::shared_ptr<recording_state>& recorded,
                 std::vector<recorded_result> results, std::shared_ptr<message_adapter> typed,
                 actor_options options);

} // namespace compute::detail
