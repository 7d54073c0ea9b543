#include "actors/pipeline/dataflow.hpp"

#include "actors/shapes.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Puts a host array into the container that is wanted, unless it is there and may be given away.
void repack(operand& value, const port_type& given, const port_type& wanted) {
  conform(value, wanted.is, wanted.element_size);
  const auto make = wanted.where.make;
  if (wanted.is == port_type::kind::single || wanted.where.resident ||
      (make == given.where.make && (make == nullptr || value.host.exclusive)))
    return;
  auto copy = make != nullptr ? make(value.host.bytes) : allocate_host(value.host.bytes, {});
  std::copy_n(value.host.data, value.host.bytes, copy.data);
  value.host = std::move(copy);
}

} // namespace

dataflow::dataflow(const pipeline_schedule& schedule, operands inputs)
    : schedule_{schedule}, values_(schedule.values.size()), uses_{schedule.uses},
      missing_(schedule.units.size()), open_units_{schedule.units.size()} {
  for (std::size_t i = 0; i < missing_.size(); ++i) {
    missing_[i] = schedule.units[i].stage.inputs.size();
    if (missing_[i] == 0)
      ready_.push(i);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    store(i, std::move(inputs[i]));
  for (const auto& next : schedule.constants)
    store(next.value, next.contents);
}

std::optional<std::size_t> dataflow::next_ready() {
  if (ready_.empty())
    return std::nullopt;
  const auto unit = ready_.top();
  ready_.pop();
  return unit;
}

operands dataflow::gather(const pipeline_stage& stage) {
  operands values;
  values.reserve(stage.inputs.size());
  for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
    const auto index = stage.inputs[i];
    auto& value = values_[index];
    values.push_back(--uses_[index] == 0 ? std::move(value) : value);
    if (i < stage.parameters.size())
      repack(values.back(), schedule_.values[index], stage.parameters[i]);
  }
  return values;
}

void dataflow::complete(std::size_t unit, operands results) {
  const auto& indices = schedule_.units[unit].stage.results;
  for (std::size_t i = 0; i < indices.size(); ++i)
    store(indices[i], std::move(results[i]));
  --open_units_;
}

void dataflow::store(std::size_t index, operand value) {
  value.host.exclusive = value.host.exclusive && uses_[index] == 1;
  if (uses_[index] > 0)
    values_[index] = std::move(value);
  for (const auto taker : schedule_.takers[index])
    if (--missing_[taker] == 0)
      ready_.push(taker);
}

caf::error with_stage_name(const caf::error& error, const std::string& name) {
  return name.empty()
             ? error
             : to_error(failure_of(error).within(fmt::format("pipeline: stage '{}'", name)));
}

} // namespace compute::detail
