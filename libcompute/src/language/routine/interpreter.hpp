#pragma once

#include "language/routine/routine.hpp"

namespace compute::detail::lang {

/// The value of a `binding`: one number or an array, of the type `stored`.
struct bound_value {
  type stored;
  std::span<const std::byte> bytes;
};

/// Is thrown by an instruction with a `check`.
struct index_fault : std::exception {
  index_fault(std::uint32_t number, std::int64_t given) : check{number}, index{given} {}

  std::uint32_t check;
  std::int64_t index;
};

/// Runs a routine on the host. The routine and the bound values must outlive it.
class interpreter {
public:
  /// `bound` has a value for each binding of the routine's environment.
  interpreter(const routine& code, std::vector<bound_value> bound);

  /// Runs once for each of `count` elements. Throws a `failure` at the step limit.
  void run(std::span<const std::byte* const> inputs, std::byte* results, std::size_t count);

  /// Returns what a run for one element has left in a variable.
  cell variable(std::size_t place) const { return registers_[place * width_]; }

private:
  enum class kind : std::uint8_t { compute, gather, copy, jump, jump_unless, count_step };

  struct command {
    kind does;
    /// A register, or the command to jump to.
    std::size_t target = 0;
    std::array<std::size_t, 3> operands{};
    const instruction* step = nullptr;
  };

  struct open_loop {
    std::size_t start;
    std::vector<std::size_t> exits;
  };

  std::size_t compile(const formula& value);
  void compile(const std::vector<action>& actions, open_loop* loop);
  std::size_t add_jump(const formula* unless);
  void run_commands(std::size_t count);

  cell* values_of(std::size_t place) { return &registers_[place * width_]; }

  const routine& code_;
  std::vector<bound_value> bound_;
  std::vector<command> commands_;
  /// What each register starts as: the variables, the inputs, and then the instructions.
  std::vector<cell> initial_;
  std::size_t result_ = 0;
  /// The elements that each command takes at once: many, unless their paths can differ.
  std::size_t width_ = 1;
  std::vector<cell> registers_;
};

} // namespace compute::detail::lang
