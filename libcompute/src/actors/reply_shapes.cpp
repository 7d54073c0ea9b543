#include "actors/reply_shapes.hpp"

#include "actors/shapes.hpp"

#include <fmt/core.h>

#include <numeric>

namespace compute::detail {

namespace {

std::size_t elements_in(std::span<const std::size_t> axes) {
  return std::accumulate(axes.begin(), axes.end(), std::size_t{1}, std::multiplies{});
}

} // namespace

void plan_as(shape_rules& rules, const actor_forms& forms) {
  const auto note = [](std::span<shape_rules::value> values, std::span<const value_form> planned) {
    for (std::size_t i = 0; i < std::min(values.size(), planned.size()); ++i)
      values[i].planned = planned[i].layout;
  };
  note(rules.inputs, forms.inputs);
  note(rules.results, forms.results);
}

reply_shapes::reply_shapes(const shape_rules& rules, std::span<operand> inputs) : rules_{&rules} {
  for (const auto& result : rules.results)
    models_.push_back(model_among(result.models, inputs));
  for (std::size_t i = 0; i < rules.inputs.size(); ++i) {
    const auto& rule = rules.inputs[i];
    auto& input = inputs[i];
    if (rule.sent == value_layout::matrix && rules.keeps_gaps) {
      check_shape(input, rule.element_size);
      set_axes(input, value_layout::array, {});
      continue;
    }
    const auto axes = rule.planned == value_layout::matrix ? input.axes : std::nullopt;
    conform(input, rule.planned, rule.element_size);
    if (axes)
      note_batch(std::span{*axes}.first(axes->size() - 2));
  }
}

std::optional<reply_shapes::model>
reply_shapes::model_among(std::span<const std::size_t> indices,
                          std::span<const operand> inputs) const {
  std::optional<model> found;
  for (const auto index : indices) {
    const auto& input = inputs[index];
    if (!has_shape(input))
      continue;
    const auto size = rules_->inputs[index].element_size;
    check_shape(input, size);
    auto axes = axes_of(input, size);
    if (!found)
      found = {std::move(axes), input.bytes() / size, input.pitch};
    else if (axes != found->axes)
      throw failure{errc::invalid_argument, fmt::format("its inputs have the shapes {} and {}",
                                                        axes_text(found->axes), axes_text(axes))};
  }
  return found;
}

void reply_shapes::note_batch(std::span<const std::size_t> axes) {
  std::vector own(axes.begin(), axes.end());
  const auto count = std::max(own.size(), batch_.size());
  own.insert(own.begin(), count - own.size(), 1);
  batch_.insert(batch_.begin(), count - batch_.size(), 1);
  if (elements_in(batch_) == 1)
    batch_ = std::move(own);
  else if (elements_in(own) != 1 && own != batch_)
    throw failure{errc::invalid_argument, fmt::format("the batches of shapes {} and {} do not fit",
                                                      axes_text(batch_), axes_text(own))};
}

void reply_shapes::apply(std::span<operand> results) const {
  for (std::size_t i = 0; i < models_.size(); ++i)
    apply(i, results[i], results[i].bytes());
}

void reply_shapes::apply(std::span<output> results, const job_plan& plan) const {
  for (std::size_t i = 0; i < models_.size(); ++i)
    if (auto& next = results[i]; !next.count_slot)
      apply(i, next.value, next.slot ? plan.slots[*next.slot].result.bytes : next.value.bytes());
}

void reply_shapes::apply(std::size_t index, operand& result, std::size_t bytes) const {
  const auto& rule = rules_->results[index];
  if (rule.sent == rule.planned)
    return;
  if (rule.planned == value_layout::matrix) {
    const auto& size = result.shape.size;
    const auto batch = size.value_or(2, 1);
    auto axes = elements_in(batch_) == batch ? batch_ : std::vector{batch};
    axes.insert(axes.end(), {size[1], size[0]});
    set_axes(result, rule.sent, axes);
    return;
  }
  const auto length = bytes / rule.element_size;
  const auto& like = models_[index];
  if (like && length == elements_in(like->axes)) {
    set_axes(result, rule.sent, like->axes);
  } else if (like && length == like->length && rule.sent == value_layout::matrix) {
    set_axes(result, rule.sent, like->axes);
    result.pitch = like->pitch;
  } else {
    set_axes(result, rule.sent, std::array{length});
  }
}

} // namespace compute::detail
