#pragma once

#include "compute/actors/message_adapter.hpp"
#include "compute/actors/type_ids.hpp"

namespace compute::detail {

/// The adapter of an actor without C++ types. A request is an `operand_message`, which a `ticket`
/// may follow, and so is a reply.
class operand_adapter final : public message_adapter {
public:
  operand_adapter() : message_adapter{{&typeid(operand_message)}, {}} {}

  void check_types() const override {}

  bool accepts(const caf::message& message) const override {
    return message.match_elements<operand_message>() ||
           message.match_elements<operand_message, ticket>();
  }

  caf::error decode(caf::message& message, request_values& result) override {
    result.inputs = std::move(message.get_mutable_as<operand_message>(0).values);
    if (message.size() == 2)
      result.ticket = access::state(message.get_as<ticket>(1));
    return {};
  }

  caf::expected<caf::message> encode(std::span<operand> outputs, const caf::message&) override {
    return caf::make_message(
        operand_message{{std::move_iterator{outputs.begin()}, std::move_iterator{outputs.end()}}});
  }
};

} // namespace compute::detail
