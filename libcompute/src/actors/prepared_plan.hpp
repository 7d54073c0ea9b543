#pragma once

#include "actors/planner.hpp"

namespace compute::detail {

/// Lets a plan serve the next request of the same shapes, numbers and buffers, which then only
/// brings its arrays. It keeps none of a request's memory alive.
class prepared_plan {
public:
  /// Fills an empty `plan`, and returns its outputs. Afterwards, it knows whether they can serve
  /// again.
  std::vector<output> make(const planner& behavior, request_values& request, job_plan& plan);

  bool is_reusable() const noexcept { return is_reusable_; }

  /// Gives the same `plan`, whose job has ended, the values of another request. Returns false, and
  /// leaves the request alone, if that needs another plan.
  bool bind(request_values& request, job_plan& plan) const;

  /// Returns the outputs that `make` gave, if it `is_reusable`.
  const std::vector<output>& outputs() const noexcept { return outputs_; }

private:
  /// All that a planner may have seen of an input.
  struct input_key {
    std::size_t bytes;
    image_shape shape;
    std::size_t pitch;
    std::optional<std::vector<std::size_t>> axes;
    bool exclusive;
    host_factory make;
    bool is_resident;
    std::weak_ptr<allocation> root;
    std::size_t offset;
    /// Where its bytes are in `numbers_`, unless it is an array.
    std::optional<std::size_t> number{};
  };

  /// Where a slot gets what its job's end has taken away.
  struct slot_key {
    std::optional<std::size_t> input{};
    bool is_resident = false;
    std::weak_ptr<allocation> root{};
    std::size_t result_bytes = 0;
    bool result_is_source = false;
  };

  bool matches(const input_key& key, const operand& value) const;
  bool note_slots(const job_plan& plan);

  bool is_reusable_ = false;
  std::vector<input_key> inputs_;
  std::vector<std::byte> numbers_;
  std::vector<rule_value> computed_;
  std::vector<slot_key> slots_;
  std::vector<output> outputs_;
  /// The request's host values, while it is planned.
  std::vector<host_memory> given_;
};

} // namespace compute::detail
