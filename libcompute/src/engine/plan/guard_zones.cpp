#include "engine/plan/guard_zones.hpp"

#include "engine/engine.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

constexpr std::size_t least_zone = 4096;
constexpr std::array guard_pattern{std::byte{0xA5}};

/// A buffer, and its copy with a zone on either side.
struct guarded_buffer {
  region original;
  region inside;
  std::string name;
};

/// Returns all that a kernel may touch: a whole array has room for a rounded-up range.
std::size_t room_of(const slot& memory, region given) {
  return !memory.resident || given.bytes == memory.resident->size ? memory.kind.bytes : given.bytes;
}

void check_zone(job_plan& plan, region zone, const guarded_buffer& buffer, bool is_before) {
  plan.check(zone, [name = buffer.name, size = buffer.inside.bytes,
                    is_before](std::span<const std::byte> bytes) {
    const auto changed =
        std::find_if(bytes.begin(), bytes.end(), [](std::byte x) { return x != guard_pattern[0]; });
    if (changed == bytes.end())
      return;
    const auto offset = is_before ? changed - bytes.end()
                                  : static_cast<std::ptrdiff_t>(size) + (changed - bytes.begin());
    throw failure{errc::out_of_bounds,
                  fmt::format("argument '{}' has {} bytes, and the kernel wrote to byte {}", name,
                              size, offset)};
  });
}

} // namespace

void add_guarded_launch(job_plan& plan, launch_step launch) {
  const auto zone = std::max(least_zone, plan.owner->info().alignment);
  std::vector<guarded_buffer> buffers;
  const auto is_written = [given = launch.arguments](region memory) {
    return std::any_of(given.begin(), given.end(), [&](const argument& x) {
      return x.is == argument::kind::memory && x.written && x.where == memory;
    });
  };
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    auto& [is, where, written] = launch.arguments[i];
    if (is != argument::kind::memory || !is_written(where) ||
        !plan.slots[where.slot].kind.image.size.empty())
      continue;
    auto known =
        std::find_if(buffers.begin(), buffers.end(), [given = where](const guarded_buffer& other) {
          return other.original == given;
        });
    if (known == buffers.end()) {
      const auto room = room_of(plan.slots[where.slot], where);
      const auto whole = plan.scratch({room + 2 * zone});
      plan.fill(whole, guard_pattern);
      plan.copy(where, whole.part(zone, where.bytes));
      known = buffers.insert(
          known, {where, whole.part(zone, room), launch.kernel->info.parameters[i].name});
    }
    // The kernel's view reaches to the end of the second zone, so that no driver clips a write.
    where = known->inside.part(0, known->inside.bytes + zone);
  }
  plan.steps.emplace_back(std::move(launch));
  for (const auto& buffer : buffers) {
    plan.copy(buffer.inside.part(0, buffer.original.bytes), buffer.original);
    check_zone(plan, {buffer.inside.slot, 0, zone}, buffer, true);
    check_zone(plan, buffer.inside.part(buffer.inside.bytes, zone), buffer, false);
  }
}

} // namespace compute::detail
