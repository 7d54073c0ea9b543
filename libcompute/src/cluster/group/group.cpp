#include "compute/actors/manager.hpp"

#include "actors/manager/manager_core.hpp"
#include "cluster/group/members.hpp"

#include <fmt/core.h>

#include <set>

namespace compute::detail {

namespace {

class own_device final : public member {
public:
  using member::member;

  std::pair<std::vector<kernel_info>, std::string> build(manager_core& core, const source& code,
                                                         const build_options& options) override {
    const auto built = core.build(core.engine_for(info), code, options);
    return {built->kernels, built->log};
  }

  std::shared_ptr<executor> start(manager_core& core, const actor_spec& what,
                                  terms usual) override {
    return make_device_executor(what.make_planner(core, info), std::move(usual));
  }

  operand make_resident(manager_core& core, const operand& values, bool is_image) override {
    const auto make = values.host.data != nullptr ? upload_task(values, is_image, info)
                      : is_image                  ? zeroed_image_task(values.shape, info)
                                                  : zeroed_buffer_task(values.bytes(), 1, info);
    return std::any_cast<operand>(make(core));
  }
};

target join(manager_core& core, const std::vector<target>& targets) {
  std::vector<std::shared_ptr<member>> members;
  std::set<std::string> known;
  std::string name = "group";
  for (const auto where : targets) {
    const auto group = group_for(core, where);
    for (const auto& next :
         group ? group->members
               : std::vector<std::shared_ptr<member>>{
                     std::make_shared<own_device>(core.engine_for(where)->info())}) {
      if (const auto id = fmt::format(" {}/{}", next->info.node, next->info.index);
          known.insert(id).second) {
        members.push_back(next);
        name += id;
      }
    }
  }
  if (members.empty())
    throw failure{errc::no_device, "a group needs at least one device"};
  const auto added = core.attach(
      name, [&](std::size_t route) { return std::make_shared<group_placement>(members, route); });
  return std::static_pointer_cast<group_placement>(added)->where;
}

} // namespace

caf::expected<target> group_of(manager_core& core, const std::vector<target>& members) {
  return attempt([&] { return join(core, members); });
}

} // namespace compute::detail
