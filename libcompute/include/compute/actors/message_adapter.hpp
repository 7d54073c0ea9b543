#pragma once

#include "compute/actors/error.hpp"
#include "compute/actors/rule.hpp"
#include "compute/actors/shape_rules.hpp"
#include "compute/runtime/ticket.hpp"

#include <mutex>
#include <span>

namespace compute::detail {

/// A request without its C++ types.
struct request_values {
  std::vector<operand> inputs;
  std::shared_ptr<ticket_state> ticket;
  /// The results of the rules that are functions, at the rules' indices.
  std::vector<rule_value> computed;
};

using type_list = std::vector<const std::type_info*>;

/// The typed side of an actor: it turns messages into operands and back. One actor uses it, but
/// pipelines share `apply_rules`.
class message_adapter {
public:
  message_adapter(type_list request_types, type_list input_types)
      : request_types_{std::move(request_types)}, input_types_{std::move(input_types)} {}

  message_adapter(const message_adapter&) = delete;
  message_adapter& operator=(const message_adapter&) = delete;

  virtual ~message_adapter() = default;

  /// Throws if a message type has not been registered with CAF.
  virtual void check_types() const = 0;

  virtual bool accepts(const caf::message& message) const = 0;

  /// Fills `result`, or returns a mapping's refusal. Leaves in `message` only what `encode` needs.
  virtual caf::error decode(caf::message& message, request_values& result) = 0;

  virtual caf::expected<caf::message> encode(std::span<operand> outputs,
                                             const caf::message& request) = 0;

  /// Has `decode` put the result of `function` at `index`. Throws if its parameters fit neither the
  /// request nor the kernel's inputs.
  void add_rule(std::size_t index, rule function);

  /// Returns the refusal of a message that it does not accept.
  failure unexpected(const caf::message& message) const;

  /// Tells whether requests and replies are the planner's own inputs and outputs, with no mapping.
  virtual bool is_plain() const noexcept { return false; }

  const type_list& request_types() const noexcept { return request_types_; }

  bool has_rules() const noexcept { return !rules_.empty(); }

  /// Runs the rules that take the request, or else those that take the mapped inputs.
  void apply_rules(bool to_inputs, const void* const* values, request_values& result) const;

  /// They are final once the actor exists.
  shape_rules shapes;
  /// Whether its messages have a buffer, an image or a ticket, which mean nothing on another node.
  bool has_local_handles = false;

private:
  struct bound_rule {
    std::size_t index;
    bool takes_inputs;
    rule function;
  };

  type_list request_types_;
  type_list input_types_;
  std::vector<bound_rule> rules_;
  mutable std::mutex rules_mutex_;
};

[[noreturn]] void throw_unregistered(const std::type_info& type);

} // namespace compute::detail
