#include "actors/prepared_plan.hpp"

namespace compute::detail {

namespace {

/// No by-value parameter is larger. An input that is, and is not uploaded, has not been read.
constexpr std::size_t largest_number = 32768;

bool same_rule_value(const rule_value& x, const rule_value& y) {
  const auto same = [&]<class T>(const T& first) {
    const auto& second = std::get<T>(y);
    if constexpr (std::is_same_v<T, nd_range>)
      return first.global == second.global && first.local == second.local &&
             first.offset == second.offset && first.round_up == second.round_up;
    else
      return first == second;
  };
  return x.index() == y.index() && std::visit(same, x);
}

bool comes_from_slots(const output& result) {
  return !result.value.resident.root && !result.value.host.owner;
}

} // namespace

std::vector<output> prepared_plan::make(const planner& behavior, request_values& request,
                                        job_plan& plan) {
  is_reusable_ = false;
  inputs_.clear();
  given_.clear();
  for (const auto& [host, resident, shape, pitch, axes] : request.inputs) {
    inputs_.push_back({resident.root ? resident.bytes : host.bytes, shape, pitch, axes,
                       host.exclusive, host.make, resident.root != nullptr, resident.root,
                       resident.offset});
    given_.push_back(host);
  }
  computed_ = request.computed;
  try {
    auto outputs = behavior.plan(request, plan);
    is_reusable_ = behavior.plans_alike() && !outputs.empty() &&
                   std::all_of(outputs.begin(), outputs.end(), comes_from_slots) &&
                   note_slots(plan);
    given_.clear();
    if (is_reusable_)
      outputs_ = outputs;
    return outputs;
  } catch (...) {
    given_.clear();
    throw;
  }
}

bool prepared_plan::note_slots(const job_plan& plan) {
  slots_.clear();
  for (const auto& memory : plan.slots) {
    auto& key = slots_.emplace_back(slot_key{.is_resident = memory.resident != nullptr,
                                             .root = memory.resident,
                                             .result_bytes = memory.result.bytes,
                                             .result_is_source = memory.result.owner != nullptr});
    if (!memory.source.owner && memory.source.bytes == 0) {
      if (key.result_is_source)
        return false;
      continue;
    }
    const auto is_source = [&](const host_memory& x) {
      return x.owner == memory.source.owner && x.data == memory.source.data &&
             x.bytes == memory.source.bytes;
    };
    const auto found = std::find_if(given_.begin(), given_.end(), is_source);
    if (!memory.source.owner || std::count_if(given_.begin(), given_.end(), is_source) != 1)
      return false;
    key.input = static_cast<std::size_t>(found - given_.begin());
    *found = {};
  }
  numbers_.clear();
  for (std::size_t i = 0; i < given_.size(); ++i) {
    if (const auto& host = given_[i]; host.bytes > 0 && host.bytes <= largest_number) {
      inputs_[i].number = numbers_.size();
      numbers_.insert(numbers_.end(), host.data, host.data + host.bytes);
    }
  }
  return true;
}

bool prepared_plan::matches(const input_key& key, const operand& value) const {
  const auto& [host, resident, shape, pitch, axes] = value;
  return key.bytes == value.bytes() && key.shape == shape && key.pitch == pitch &&
         key.axes == axes && key.exclusive == host.exclusive && key.make == host.make &&
         key.is_resident == (resident.root != nullptr) && key.offset == resident.offset &&
         !key.root.owner_before(resident.root) && !resident.root.owner_before(key.root) &&
         (!key.number || std::equal(host.data, host.data + host.bytes, &numbers_[*key.number]));
}

bool prepared_plan::bind(request_values& request, job_plan& plan) const {
  auto& inputs = request.inputs;
  const auto is_match = [this](const input_key& key, const operand& x) { return matches(key, x); };
  if (!is_reusable_ ||
      !std::equal(inputs_.begin(), inputs_.end(), inputs.begin(), inputs.end(), is_match) ||
      !std::equal(computed_.begin(), computed_.end(), request.computed.begin(),
                  request.computed.end(), same_rule_value))
    return false;
  for (std::size_t i = 0; i < slots_.size(); ++i)
    if (slots_[i].is_resident && !(plan.slots[i].resident = slots_[i].root.lock()))
      return false;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& key = slots_[i];
    auto& memory = plan.slots[i];
    if (key.input)
      memory.source = std::move(inputs[*key.input].host);
    memory.result = key.result_is_source ? memory.source : host_memory{};
    memory.result.bytes = key.result_bytes;
  }
  return true;
}

} // namespace compute::detail
