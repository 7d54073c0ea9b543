#include "actors/kernel/independence.hpp"

#include "engine/engine.hpp"
#include "programs/snapshot.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

namespace {

/// Tells whether a role is an array of which each work item has its own elements.
bool is_divided(const role& given) {
  return given.kind <= role_kind::in_out;
}

bool is_result(const role& given) {
  return given.kind == role_kind::out || given.kind == role_kind::in_out;
}

} // namespace

void check_independent_roles(std::span<const role> roles, const kernel_info& kernel) {
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const auto& given = roles[i];
    const char* const fault =
        given.trimmed_by ? "is trimmed to a count that all work items share"
        : given.kind == role_kind::fixed && given.request.resident && kernel.parameters[i].writable
            ? "is shared by all requests, and is not const"
            : nullptr;
    if (fault != nullptr)
      throw failure{errc::signature_mismatch, fmt::format("it is declared independent, but '{}' {}",
                                                          kernel.parameters[i].name, fault)};
  }
}

bool may_mention(const built_program& program, std::string_view word) {
  return !program.text || !program.text->cacheable() || program.text->mentions(word);
}

bool ignores_range(const built_program& program) {
  static constexpr std::array words{"get_group_id", "get_num_groups", "get_global_size",
                                    "get_global_offset", "_linear_id"};
  return std::none_of(words.begin(), words.end(),
                      [&](const char* word) { return may_mention(program, word); });
}

argument count_value(job_plan& plan, const element_type& type, std::size_t count) {
  const auto bits = 8 * type.size - (type.kind == element_kind::signed_integer ? 1 : 0);
  if (std::bit_width(count) > bits)
    throw failure{errc::invalid_argument,
                  fmt::format("{} cannot hold the count of {} work items", to_string(type), count)};
  return type.size == 1   ? plan.value(static_cast<std::uint8_t>(count))
         : type.size == 2 ? plan.value(static_cast<std::uint16_t>(count))
         : type.size == 4 ? plan.value(static_cast<std::uint32_t>(count))
                          : plan.value(count);
}

bool independent_launch::divides() const {
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const auto& given = roles[i];
    const auto bytes = arguments[i].where.bytes;
    if (given.kind == role_kind::scratch || given.kind == role_kind::local ||
        (is_divided(given) && (given.request.image || given.reply.image || bytes == 0 ||
                               bytes % (items * given.type.size) != 0)))
      return false;
  }
  return true;
}

std::size_t independent_launch::group_size() const {
  const auto& info = kernel->program->owner->info();
  return local_size > 0
             ? local_size
             : std::min({std::size_t{256}, kernel->info.max_group_size, info.max_local_size[0]});
}

void independent_launch::add_to(job_plan& plan) const {
  auto given = arguments;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i].kind == role_kind::count)
      given[i] = count_value(plan, roles[i].type, items);
    else if (roles[i].zeroed)
      plan.zero(given[i].where);
  }
  plan.launch(kernel, {{items}, {group_size()}, {}, true}, std::move(given));
}

std::function<void()> independent_launch::add_trial(job_plan& plan) const {
  // Each array becomes the items from `turn` on, all items, the items before `turn`, and the
  // first items again up to the end of a work group.
  const auto turn = std::max<std::size_t>(items / 3, 1);
  auto trial = *this;
  trial.items = round_up(2 * items, group_size());
  const auto spread = [&plan, turn, count = items, total = trial.items](region from) {
    const auto unit = from.bytes / count;
    const auto to = plan.scratch({total * unit});
    const auto tail = (count - turn) * unit;
    plan.copy(from.part(turn * unit, tail), to.part(0, tail));
    plan.copy(from, to.part(tail, from.bytes));
    plan.copy(from.part(0, turn * unit), to.part(tail + from.bytes, turn * unit));
    for (auto done = 2 * from.bytes; done < to.bytes; done += from.bytes)
      plan.copy(from.part(0, std::min(from.bytes, to.bytes - done)),
                to.part(done, std::min(from.bytes, to.bytes - done)));
    return to;
  };
  for (std::size_t i = 0; i < roles.size(); ++i) {
    // What the kernel leaves unwritten must not differ.
    if (roles[i].kind == role_kind::out)
      plan.zero(arguments[i].where);
    if (is_divided(roles[i]))
      trial.arguments[i].where = spread(arguments[i].where);
  }
  trial.add_to(plan);
  return [&plan, spread, turn, real = *this, trial] {
    for (std::size_t i = 0; i < real.roles.size(); ++i) {
      if (!is_result(real.roles[i]))
        continue;
      const auto bytes = 2 * real.arguments[i].where.bytes;
      const auto both = plan.scratch({2 * bytes});
      plan.copy(spread(real.arguments[i].where).part(0, bytes), both.part(0, bytes));
      plan.copy(trial.arguments[i].where.part(0, bytes), both.part(bytes, bytes));
      plan.check(both, [name = real.kernel->info.parameters[i].name, turn,
                        count = real.items](std::span<const std::byte> results) {
        const auto alone = results.first(results.size() / 2);
        const auto differs =
            std::mismatch(alone.begin(), alone.end(), results.subspan(alone.size()).begin()).first;
        if (differs == alone.end())
          return;
        const auto item =
            static_cast<std::size_t>(differs - alone.begin()) / (alone.size() / 2 / count);
        throw failure{
            errc::invalid_argument,
            fmt::format("it is declared independent, but work item {} gives another result "
                        "in '{}' when it runs beside other requests",
                        (item + turn) % count, name)};
      });
    }
  };
}

} // namespace compute::detail
