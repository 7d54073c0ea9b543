// Gives several buffers new contents in one step.

#include "actors/manager/direct_request.hpp"
#include "actors/manager/placement.hpp"
#include "actors/shapes.hpp"
#include "compute/actors/memory_operations.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

bool share_bytes(const device_memory& x, const device_memory& y) {
  return x.root == y.root &&
         std::max(x.offset, y.offset) < std::min(x.offset + x.bytes, y.offset + y.bytes);
}

/// Checks a change, and leaves both its sides as arrays.
void flatten(new_contents& change) {
  auto& [target, values, size, is_copy] = change;
  owner_of(target.resident);
  if (is_copy)
    owner_of(values.resident);
  const auto wanted = axes_of(target, size);
  const auto given = axes_of(values, size);
  conform(target, value_layout::array, size);
  conform(values, value_layout::array, size);
  if (given != wanted)
    throw failure{errc::invalid_argument,
                  fmt::format("the target has the shape {}, and the values have {}",
                              axes_text(wanted), axes_text(given))};
}

void check_changes(std::span<new_contents> changes) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    try {
      flatten(changes[i]);
    } catch (const failure& error) {
      throw error.within(fmt::format("change {}", i + 1));
    }
  }
  for (const auto& next : changes)
    for (const auto& other : changes)
      if (share_bytes(next.target.resident, other.values.resident) ||
          (&next != &other && share_bytes(next.target.resident, other.target.resident)))
        throw failure{errc::invalid_argument, "a target overlaps another target, or new values"};
}

void replace_here(const std::shared_ptr<engine>& device, std::span<new_contents> changes) {
  submit_direct(device, "replacement", [&](job_plan& plan, output&) {
    for (auto& next : changes) {
      const auto from = upload_tight(plan, std::move(next.values));
      plan.copy(from, plan.use(next.target.resident, usage::overwrite));
    }
  });
}

void replace_at(remote_node& node, std::span<new_contents> changes) {
  using enum memory_request::action;
  std::vector<memory_request> requests;
  for (auto& next : changes) {
    const auto to = whole(next.target.resident);
    if (next.is_copy)
      requests.push_back({.what = copy, .to = to, .from = whole(next.values.resident)});
    else
      requests.push_back({.what = write, .to = to, .values = std::move(next.values)});
  }
  node.perform(requests);
}

} // namespace

// All changes are made in one place. The `mover` that brings the targets there drops their other
// copies, and admits no other work on them meanwhile.
caf::expected<void> replace(std::vector<new_contents> changes) {
  return attempt([&] {
    try {
      check_changes(changes);
      location place;
      for (const auto& next : changes)
        if (auto home = home_of(next.target.resident);
            !place.device && (home.device || !place.node))
          place = std::move(home);
      if (place.device)
        replace_here(place.device, changes);
      else if (place.node)
        replace_at(*place.node, changes);
    } catch (const failure& error) {
      throw error.within("replacement");
    }
  });
}

} // namespace compute::detail
