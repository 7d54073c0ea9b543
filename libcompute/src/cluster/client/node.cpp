#include "compute/cluster/publish.hpp"

#include "actors/manager/manager_core.hpp"
#include "cluster/client/link.hpp"
#include "cluster/group/group_actor.hpp"
#include "cluster/wire/orders.hpp"

#include <caf/actor_system_config.hpp>

#include <fmt/core.h>

namespace compute {

namespace detail {

namespace {

class node_device final : public member {
public:
  node_device(std::shared_ptr<link> way, device description)
      : member{std::move(description)}, link_{std::move(way)} {}

  std::pair<std::vector<kernel_info>, std::string> build(manager_core&, const source& code,
                                                         const build_options& options) override {
    auto next = std::make_shared<exchange>(wire::verb::build);
    next->message.body = wire::encode(wire::describe_source(code, options, info.index));
    auto [kernels, log] = wire::decode<wire::built>(link_->session()->ask(std::move(next)));
    return {std::move(kernels), std::move(log)};
  }

  std::shared_ptr<executor> start(manager_core&, const actor_spec& what, terms usual) override {
    const wire::spawn_hints hints{usual.priority, usual.batching,
                                  what.kernel && what.kernel->independent};
    return link_->spawn(order_for(what), hints, what.forms, what.fixed, false);
  }

  operand make_resident(manager_core&, const operand& values, bool is_image) override {
    return link_->session()->make_resident(values, is_image, info.index);
  }

private:
  wire::spawn_order order_for(const actor_spec& what) const {
    if (what.algorithm)
      return wire::algorithm_order{info.index, *what.algorithm};
    const auto& kernel = *what.kernel;
    return wire::kernel_order{
        wire::describe_source(kernel.code, kernel.options.value_or(build_options{}), info.index),
        kernel.name, kernel.roles, kernel.range};
  }

  std::shared_ptr<link> link_;
};

node describe_node(manager_core& core, const std::shared_ptr<link>& way) {
  auto [devices, default_device, allows_source] = way->facts();
  if (default_device >= devices.size())
    throw failure{errc::no_device,
                  fmt::format("node {} offers published actors, and no device", way->name)};
  for (std::size_t i = 0; i < devices.size(); ++i) {
    auto& info = devices[i];
    info.index = i;
    info.node = way->name;
    const auto single = core.attach(fmt::format("device {}/{}", info.node, i), [&](auto route) {
      access::state(info) = route;
      const std::vector<std::shared_ptr<member>> alone{std::make_shared<node_device>(way, info)};
      return std::make_shared<group_placement>(alone, route);
    });
    access::state(info) = route_of(std::static_pointer_cast<group_placement>(single)->where);
  }
  return {std::move(devices), default_device, allows_source};
}

void set_up_nodes(caf::actor_system_config& config, const tls_files* tls) {
  setup(config);
  load_network_modules(config, tls);
}

} // namespace

task connect_task(std::string address) {
  return [address = std::move(address)](manager_core& core) {
    return describe_node(core, link::to(core, address));
  };
}

task proxy_task(std::string address, std::string name, actor_forms forms,
                std::shared_ptr<message_adapter> typed) {
  return [address = std::move(address),
          order = wire::published_order{std::move(name), std::move(forms)},
          typed = std::move(typed)](manager_core& core) {
    const auto way = link::to(core, address);
    team::mate only{way->spawn(order, {}, order.forms, {}, true), {}};
    only.runs->check_available();
    only.info.node = way->name;
    typed->check_types();
    for (const auto& input : order.forms.inputs)
      typed->shapes.inputs.push_back({input.layout, input.type.size});
    return spawn_group_actor(core, {"proxy", order.forms}, {only}, typed, {},
                             std::make_shared<actor_record>("proxy", core.shared_totals()));
  };
}

} // namespace detail

void setup_cluster(caf::actor_system_config& config) {
  detail::set_up_nodes(config, nullptr);
}

caf::expected<void> setup_cluster(caf::actor_system_config& config, const tls_files& tls) {
  return detail::attempt([&] { detail::set_up_nodes(config, &tls); });
}

} // namespace compute
