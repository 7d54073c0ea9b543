#include "cluster/group/members.hpp"

#include "actors/manager/manager_core.hpp"
#include "cluster/group/group_actor.hpp"

#include <future>

namespace compute::detail {

namespace {

/// Calls `function` for all members at once, since each may have to compile.
template <class Function>
auto for_all(const std::vector<std::shared_ptr<member>>& members, Function function) {
  std::vector<std::future<decltype(function(*members.front()))>> results;
  results.reserve(members.size());
  for (const auto& next : members)
    results.push_back(std::async(members.size() > 1 ? std::launch::async : std::launch::deferred,
                                 function, std::ref(*next)));
  return results;
}

target routed(std::size_t route) {
  device stand_in;
  access::state(stand_in) = route;
  return stand_in;
}

/// Rethrows the failure being handled, unless only a node could not be reached and `has_others`.
void pass_over_lost_node(bool has_others) {
  if (!has_others || current_failure().code() != errc::unreachable)
    throw;
}

} // namespace

group_placement::group_placement(std::vector<std::shared_ptr<member>> devices, std::size_t route)
    : members{std::move(devices)}, where{routed(route)} {}

program group_placement::build(manager_core& core, const source& code,
                               const build_options& options) {
  auto builds = for_all(members, [&](member& next) { return next.build(core, code, options); });
  std::optional<program> result;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    try {
      auto [kernels, log] = builds[i].get();
      if (!result)
        result = make_program({code, options, where}, members[i]->info, std::move(kernels),
                              std::move(log));
    } catch (const failure&) {
      pass_over_lost_node(result || i + 1 < builds.size());
    }
  }
  return *result;
}

caf::actor group_placement::spawn(manager_core& core, const kernel_description& kernel,
                                  const std::shared_ptr<message_adapter>& typed) {
  return spawn(core, kernel_actor_spec(kernel, *typed), typed, kernel.actor);
}

caf::actor group_placement::spawn(manager_core& core, const algorithm_spec& algorithm,
                                  const std::shared_ptr<message_adapter>& typed) {
  return spawn(core, algorithm_actor_spec(algorithm), typed, algorithm.actor);
}

caf::actor group_placement::spawn(manager_core& core, actor_spec what,
                                  const std::shared_ptr<message_adapter>& typed,
                                  const actor_options& options) {
  typed->check_types();
  const auto record = std::make_shared<actor_record>(what.label, core.shared_totals());
  const auto start = [&](member& next) {
    return next.start(core, what, terms_for(options, record));
  };
  std::vector<team::mate> mates;
  for (auto& started : for_all(members, start))
    mates.push_back({started.get(), members[mates.size()]->info});
  if (std::none_of(mates.begin(), mates.end(), [](auto& x) { return x.runs->is_available(); }))
    mates.front().runs->check_available();
  // They take turns, as the application's mappings need not be thread-safe.
  for (const auto& next : mates) {
    try {
      next.runs->warm_up(*typed, options.examples);
    } catch (const failure& error) {
      if (mates.size() == 1 || error.code() != errc::unreachable)
        throw error.within(what.label);
    }
  }
  return spawn_group_actor(core, std::move(what), std::move(mates), typed, options, record);
}

operand group_placement::make_resident(manager_core& core, const operand& values, bool is_image) {
  for (std::size_t i = 0;; ++i) {
    try {
      return members[i]->make_resident(core, values, is_image);
    } catch (const failure&) {
      pass_over_lost_node(i + 1 < members.size());
    }
  }
}

std::shared_ptr<group_placement> group_for(manager_core& core, target where) {
  return std::static_pointer_cast<group_placement>(core.placement_for(where));
}

program make_program(program_origin origin, const device& info, std::vector<kernel_info> kernels,
                     std::string log) {
  return access::make<program>(std::make_shared<const built_program>(
      built_program{nullptr,
                    info,
                    {},
                    std::move(kernels),
                    std::move(log),
                    0,
                    nullptr,
                    std::make_shared<const program_origin>(std::move(origin))}));
}

} // namespace compute::detail
