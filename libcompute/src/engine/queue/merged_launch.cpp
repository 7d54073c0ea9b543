#include "engine/queue/merged_launch.hpp"

#include "engine/engine.hpp"
#include "engine/queue/staging.hpp"
#include "values/checked.hpp"

#include <bit>
#include <string_view>

namespace compute::detail {

namespace {

std::string_view text_of(const job_plan& plan, region value) {
  return {reinterpret_cast<const char*>(plan.values.data()) + value.offset, value.bytes};
}

} // namespace

std::size_t merge_key_of(const job& subject) {
  const auto& plan = subject.plan;
  if (!plan.alike || plan.alike->units == 0 || !(plan.alike->is_exact || subject.batching) ||
      subject.heavy || subject.moves_pageable)
    return 0;
  auto key = std::hash<const void*>{}(plan.alike->how.get());
  for (const auto& [is, where, written] : plan.alike->arguments) {
    key *= 31;
    if (is == argument::kind::value)
      key += std::hash<std::string_view>{}(text_of(plan, where));
    else if (const auto& root = plan.slots[where.slot].resident)
      key += std::hash<const void*>{}(root.get()) + where.offset;
    else if (subject.bindings[where.slot].in_slab)
      key += where.bytes / plan.alike->units;
    else
      return 0;
  }
  return key | 1U;
}

bool merged_launch::takes(const job& subject) const {
  const auto& first = *members.front();
  if (subject.merge_key != first.merge_key ||
      members.size() == (subject.batching ? subject.batching->most : scheduler::max_merged))
    return false;
  const auto& x = first.plan;
  const auto& y = subject.plan;
  const auto same = [&](const argument& a, const argument& b) {
    if (a.is == argument::kind::value)
      return text_of(x, a.where) == text_of(y, b.where);
    const auto& root = x.slots[a.where.slot].resident;
    return a.where.slot == b.where.slot && root == y.slots[b.where.slot].resident &&
           (root ? a.where == b.where
                 : a.where.bytes / x.alike->units == b.where.bytes / y.alike->units);
  };
  return x.alike->how == y.alike->how &&
         std::equal(x.alike->arguments.begin(), x.alike->arguments.end(),
                    y.alike->arguments.begin(), y.alike->arguments.end(), same);
}

void merged_launch::plan() {
  const auto& model = members.front()->plan;
  const auto& alike = model.alike.value();
  std::size_t units = 0;
  for (const auto* const member : members)
    units += round_up(member->plan.alike->units, alike.granule);
  units = round_up(units, alike.total_granule);

  auto& plan = whole.plan;
  plan.owner = model.owner;
  plan.values = model.values;
  auto arguments = alike.arguments;
  for (auto& [is, where, written] : arguments) {
    if (is != argument::kind::memory)
      continue;
    const auto& own = model.slots[where.slot];
    if (own.resident) {
      where = plan.use({own.resident, where.offset, where.bytes}, usage::read);
      continue;
    }
    auto known = std::find_if(arrays_.begin(), arrays_.end(),
                              [index = where.slot](const auto& x) { return x.own_slot == index; });
    if (known == arrays_.end()) {
      const auto unit_bytes = where.bytes / alike.units;
      const auto bytes = units * unit_bytes;
      const auto all = plan.upload({.bytes = own.source.bytes > 0 ? bytes : 0}, bytes);
      if (own.downloads)
        plan.download(all.part(0, bytes), nullptr);
      known = arrays_.insert(known, {where.slot, unit_bytes, all.part(0, bytes)});
    }
    where = known->all;
  }
  alike.how->plan_merged(plan, units, std::move(arguments));
}

bool merged_launch::prepare(device_context& device, std::size_t& room, bool may_block) noexcept
    try {
  plan();
  const auto& slots = whole.plan.slots;
  whole.bindings.resize(slots.size());
  std::size_t needed = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    whole.bindings[i].in_slab = slots[i].transfers();
    if (slots[i].transfers())
      needed += slab::footprint(slots[i].kind.bytes, device.context().info());
  }
  if (may_block)
    bind_memory(whole, device);
  whole.prepared = may_block || try_bind_memory(whole, device);
  auto available = room;
  for (const auto* const member : members)
    available += member->slab_bytes;
  if (!whole.prepared || needed > available)
    return false;
  room = available - needed;
  // Each new size needs a sub-buffer, which is slow to make and to release.
  for (const auto& array : arrays_) {
    auto& bytes = whole.plan.slots[array.all.slot].kind.bytes;
    const auto now = slab::footprint(bytes, device.context().info());
    if (const auto more = std::bit_ceil(now) - now; more <= room) {
      bytes = now + more;
      room -= more;
    }
  }
  if (members.front()->trace)
    whole.trace = std::make_unique<job_trace>();
  whole.label = members.front()->label;
  whole.current = {.to = end_of(whole.plan)};
  return true;
} catch (...) {
  // Together they may be too much for the device or for a count's type, where each alone is not.
  return false;
}

void merged_launch::gather(const slab& carrier, counters& totals) {
  std::size_t uploaded = 0;
  for (const auto& [index, unit_bytes, all] : arrays_) {
    const auto& shared = whole.bindings[all.slot];
    auto* const start = carrier.host_address(shared);
    std::size_t offset = 0;
    for (auto* const member : members) {
      const auto& alike = member->plan.alike.value();
      const auto& source = member->plan.slots[index].source;
      const auto end = member == members.back()
                           ? all.bytes
                           : offset + round_up(alike.units, alike.granule) * unit_bytes;
      member->bindings[index].place = {shared.place.object, shared.place.offset + offset};
      if (source.bytes > 0) {
        std::copy_n(source.data, source.bytes, start + offset);
        for (offset += source.bytes; offset < end; offset += unit_bytes)
          std::copy_n(source.data + source.bytes - unit_bytes, unit_bytes, start + offset);
        uploaded += source.bytes;
      }
      offset = end;
    }
  }
  totals.bytes_uploaded += uploaded;
}

void merged_launch::clear() noexcept {
  members.clear();
  arrays_.clear();
  whole.plan.clear();
  whole.plan.owner = nullptr;
  whole.bindings.clear();
  whole.rewind();
}

} // namespace compute::detail
