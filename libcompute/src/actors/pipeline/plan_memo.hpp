#pragma once

#include "actors/planner.hpp"

namespace compute::detail {

/// Remembers the work of one host-to-host request, for the next ones of the same sizes and scalars.
/// It suits planners whose plans depend on nothing else. Any thread may use it.
class plan_memo {
public:
  /// `is_scalar` tells for each of a request's inputs whether its bytes decide the plan.
  explicit plan_memo(std::vector<bool> is_scalar) : is_scalar_{std::move(is_scalar)} {}

  /// Fills `plan` from memory if it can, and else with `make`. Returns the outputs.
  std::vector<output> plan(request_values& request, job_plan& plan,
                           const std::function<std::vector<output>()>& make);

private:
  struct input_key {
    std::size_t bytes;
    image_shape shape;
    std::size_t pitch;
    std::vector<std::byte> scalar;
  };

  struct entry {
    std::vector<input_key> inputs;
    job_plan plan;
    std::vector<output> outputs{};
    /// Each slot that uploads an input, and that input.
    std::vector<std::pair<std::size_t, std::size_t>> uploads{};
  };

  static bool matches(const input_key& key, const operand& value);

  /// Takes the request's own data out of `fresh`. Returns false if some would remain.
  static bool detach(entry& fresh, std::span<const std::byte* const> addresses);

  std::vector<bool> is_scalar_;
  std::mutex mutex_;
  std::shared_ptr<const entry> last_;
};

} // namespace compute::detail
