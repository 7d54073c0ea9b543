#include "actors/pipeline/plan_memo.hpp"

namespace compute::detail {

bool plan_memo::matches(const input_key& key, const operand& value) {
  return !value.resident.root && value.host.bytes == key.bytes && value.shape == key.shape &&
         value.pitch == key.pitch &&
         std::equal(key.scalar.begin(), key.scalar.end(), value.host.data);
}

bool plan_memo::detach(entry& fresh, std::span<const std::byte* const> addresses) {
  auto& slots = fresh.plan.slots;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    auto& memory = slots[i];
    if (memory.resident || memory.result.owner)
      return false;
    const auto source = std::exchange(memory.source, {});
    if (source.bytes == 0)
      continue;
    const auto input = static_cast<std::size_t>(
        std::find(addresses.begin(), addresses.end(), source.data) - addresses.begin());
    if (std::count(addresses.begin(), addresses.end(), source.data) != 1 ||
        source.bytes != fresh.inputs[input].bytes ||
        std::any_of(fresh.uploads.begin(), fresh.uploads.end(),
                    [&](const auto& other) { return other.second == input; }))
      return false;
    fresh.uploads.emplace_back(i, input);
  }
  return std::all_of(fresh.outputs.begin(), fresh.outputs.end(), [](const output& result) {
    return !result.value.resident.root && !result.value.host.owner;
  });
}

std::vector<output> plan_memo::plan(request_values& request, job_plan& plan,
                                    const std::function<std::vector<output>()>& make) {
  auto& inputs = request.inputs;
  std::unique_lock lock{mutex_};
  const auto known = last_;
  lock.unlock();
  if (known && std::equal(known->inputs.begin(), known->inputs.end(), inputs.begin(), matches)) {
    plan = known->plan;
    for (const auto& [index, input] : known->uploads)
      plan.slots[index].source = std::move(inputs[input].host);
    return known->outputs;
  }
  if (std::any_of(inputs.begin(), inputs.end(), [](const operand& x) { return x.resident.root; }))
    return make();

  std::vector<input_key> keys;
  std::vector<const std::byte*> addresses;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& host = inputs[i].host;
    const auto scalar_bytes = i < is_scalar_.size() && is_scalar_[i] ? host.bytes : 0;
    keys.push_back(
        {host.bytes, inputs[i].shape, inputs[i].pitch, {host.data, host.data + scalar_bytes}});
    addresses.push_back(host.data);
  }
  auto outputs = make();
  if (auto fresh = std::make_shared<entry>(entry{std::move(keys), plan, outputs});
      detach(*fresh, addresses)) {
    lock.lock();
    last_ = std::move(fresh);
  }
  return outputs;
}

} // namespace compute::detail
