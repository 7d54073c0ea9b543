#include "actors/manager/manager_core.hpp"

#include "actors/device_actor.hpp"
#include "actors/manager/metrics.hpp"
#include "actors/manager/options.hpp"
#include "actors/manager/placement.hpp"
#include "actors/warm_up.hpp"
#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include <fmt/core.h>

#include <limits>

namespace compute::detail {

namespace {

/// More builders than usual run only while those wait for compilers.
constexpr std::size_t most_builders = 256;

std::size_t usual_threads() {
  return std::clamp(std::thread::hardware_concurrency(), 4U, 16U);
}

failure has_shut_down() {
  return {errc::shut_down, "the manager has shut down"};
}

build_site site_of(const std::shared_ptr<engine>& device) {
  return {device, device->open().context(), device->totals()};
}

/// Ends a pool without waiting. An actor lives until its tasks have ended and then joins its
/// threads, so the actor system waits for them.
void retire(caf::actor_system& system, const std::shared_ptr<elastic_pool>& threads) {
  if (!threads->close())
    return;
  const auto join = [](const std::shared_ptr<elastic_pool>& pool) -> caf::behavior {
    return {[pool](signal) { pool->stop(); }};
  };
  threads->when_drained(
      [joiner = system.spawn(join, threads)] { send_anonymously(joiner, signal{}); });
}

class manager_actor final : public caf::event_based_actor {
public:
  manager_actor(caf::actor_config& config, std::shared_ptr<manager_core> core)
      : caf::event_based_actor{config}, core_{std::move(core)} {}

  const char* name() const override { return "compute.manager"; }

  caf::behavior make_behavior() override {
    return catch_all(this, [this](caf::message& message, caf::response_promise& promise) {
      if (message.match_elements<task_message>() && message.get_as<task_message>(0).state)
        core_->run(message.get_as<task_message>(0).state);
      else if (message.match_elements<caf::get_atom>() && promise.source())
        promise.deliver(snapshot_of(core_->totals()));
      else if (promise.source())
        promise.deliver(make_error(errc::unexpected_message,
                                   "the manager does not take " + type_names(message)));
    });
  }

  void on_exit() override { std::exchange(core_, nullptr)->stop(); }

private:
  std::shared_ptr<manager_core> core_;
};

} // namespace

/// A task on its way. If it is dropped anywhere, its caller still gets an answer.
struct posted_task {
  posted_task(task to_run, std::shared_ptr<completion> result)
      : work{std::move(to_run)}, done{std::move(result)} {}

  posted_task(const posted_task&) = delete;
  posted_task& operator=(const posted_task&) = delete;

  ~posted_task() { done->set(to_error(has_shut_down())); }

  task work;
  std::shared_ptr<completion> done;
};

manager_core::manager_core(caf::actor_system& system, settings options)
    : system_{system}, options_{std::move(options)}, programs_{options_, usual_threads()},
      builders_{usual_threads(), most_builders, std::chrono::milliseconds{10}},
      function_threads_{std::make_shared<elastic_pool>(
          usual_threads(), std::numeric_limits<std::size_t>::max(), std::chrono::milliseconds{1})} {
}

std::shared_ptr<manager_core> manager_core::start(caf::actor_system& system,
                                                  std::string_view selector) {
  auto core = std::make_shared<manager_core>(system, read_settings(system.config()));
  if (!is_registered<task_message>() || !has_options(system.config())) {
    core->stopped_.emplace(errc::not_set_up,
                           "call compute::setup(config) before the actor system is created");
    return core;
  }
  try {
    if (!core->options_.trace.empty())
      core->totals_->trace = std::make_shared<trace_file>(core->options_.trace);
  } catch (const failure& error) {
    core->stopped_ = error;
    return core;
  }
  start_metrics(system, *core->totals_);
  for (auto& found : driver::discover())
    core->add_device(std::move(found), nullptr);
  try {
    core->default_index_ =
        select_device(core->devices(), selector.empty() ? core->options_.device : selector).index;
  } catch (const failure& error) {
    core->no_default_ = error;
  }
  const std::lock_guard lock{core->mutex_};
  core->handle_ = system.spawn<manager_actor>(core);
  return core;
}

void manager_core::check_running() const {
  if (stopped_)
    throw failure{*stopped_};
}

device manager_core::add_device(driver::physical_device found,
                                driver::handle<_cl_context> adopted) {
  const std::lock_guard lock{mutex_};
  check_running();
  auto& info = found.info;
  info.index = engines_.size();
  if (options_.memory_limit > 0) {
    info.global_memory = std::min(info.global_memory, options_.memory_limit);
    info.max_allocation = std::min(info.max_allocation, options_.memory_limit);
  }
  engines_.push_back(std::make_shared<engine>(found, std::move(adopted), options_, totals_));
  return info;
}

std::vector<device> manager_core::devices() const {
  const std::lock_guard lock{mutex_};
  std::vector<device> result;
  result.reserve(engines_.size());
  for (const auto& next : engines_)
    result.push_back(next->info());
  return result;
}

std::shared_ptr<engine> manager_core::engine_for(target where) const {
  const std::lock_guard lock{mutex_};
  check_running();
  if (route_of(where) != 0)
    throw failure{errc::unsupported,
                  "this call takes a device of this machine, and no group or node"};
  if (!index_of(where) && no_default_)
    throw failure{*no_default_};
  const auto index = index_of(where).value_or(default_index_);
  if (index >= engines_.size())
    throw failure{errc::no_device, fmt::format("the manager has no device {}", index)};
  if (auto fresh = engines_[index]->successor_if_lost())
    lost_engines_.push_back(std::exchange(engines_[index], std::move(fresh)));
  return engines_[index];
}

program_cache::program_ptr manager_core::build(const std::shared_ptr<engine>& device,
                                               const source& code, const build_options& options,
                                               bool is_built_in) {
  auto site = site_of(device);
  site.is_built_in = is_built_in;
  return programs_.build(site, code, options);
}

program_cache::program_ptr manager_core::current(program_cache::program_ptr built) {
  if (!built->owner->lost() || built->owner->shared_totals() != totals_)
    return built;
  return programs_.build(site_of(engine_for(built->owner->info())), built->text);
}

std::shared_ptr<placement> manager_core::placement_for(target where) const {
  if (route_of(where) == 0)
    return nullptr;
  const std::lock_guard lock{mutex_};
  check_running();
  auto found = route_of(where) <= attachments_.size()
                   ? std::dynamic_pointer_cast<placement>(attachments_[route_of(where) - 1])
                   : nullptr;
  if (!found)
    throw failure{errc::no_device, "the group or node belongs to another manager"};
  return found;
}

std::shared_ptr<attachment>
manager_core::attach(const std::string& name,
                     const std::function<std::shared_ptr<attachment>(std::size_t)>& make) {
  const std::lock_guard lock{mutex_};
  check_running();
  if (const auto known = attachments_by_name_.find(name); known != attachments_by_name_.end())
    return known->second;
  if (!make)
    return nullptr;
  return attachments_by_name_[name] = attachments_.emplace_back(make(attachments_.size() + 1));
}

std::vector<std::shared_ptr<attachment>> manager_core::attachments() const {
  const std::lock_guard lock{mutex_};
  return attachments_;
}

caf::actor manager_core::handle() const {
  const std::lock_guard lock{mutex_};
  return handle_;
}

caf::actor manager_core::spawn(std::shared_ptr<const planner> behavior,
                               std::shared_ptr<message_adapter> typed,
                               const actor_options& options) {
  typed->check_types();
  auto usual = terms_for(options, nullptr);
  try {
    run_examples(*typed, options.examples, *behavior, usual);
  } catch (const failure& error) {
    throw error.within(*behavior->label);
  }
  usual.record = std::make_shared<actor_record>(*behavior->label, totals_);
  return spawn(
      [&](caf::actor_system&) {
        return spawn_device_actor(*this, behavior, typed, options.bounds, usual);
      },
      {behavior, typed, usual.record});
}

caf::actor manager_core::spawn(const std::function<caf::actor(caf::actor_system&)>& make,
                               const actor_parts& parts) {
  // These outlive the lock, since an actor ends on the thread that drops its last handle.
  std::vector<caf::actor> swept;
  const std::lock_guard lock{mutex_};
  check_running();
  if (actors_.size() >= actors_before_sweep_) {
    std::erase_if(actors_, [&](const auto& known) {
      return !swept.emplace_back(caf::actor_cast<caf::actor>(known.first));
    });
    actors_before_sweep_ = 2 * actors_.size();
  }
  auto spawned = make(system_);
  actors_[spawned.address()] = {parts.behavior, parts.typed, parts.record};
  return spawned;
}

actor_parts manager_core::parts_of(const caf::actor_addr& actor) const {
  const std::lock_guard lock{mutex_};
  const auto known = actors_.find(actor);
  if (known == actors_.end())
    return {};
  return {known->second.behavior.lock(), known->second.typed.lock(), known->second.record.lock()};
}

void manager_core::replace_planner(const caf::actor_addr& actor,
                                   const std::shared_ptr<const planner>& behavior) {
  const std::lock_guard lock{mutex_};
  if (const auto known = actors_.find(actor); known != actors_.end())
    known->second.behavior = behavior;
}

void manager_core::send(task work, std::shared_ptr<completion> done) {
  const std::lock_guard lock{mutex_};
  check_running();
  send_anonymously(handle_,
                   task_message{std::make_shared<posted_task>(std::move(work), std::move(done))});
}

void manager_core::run(const std::shared_ptr<posted_task>& received) {
  const auto work = [this, received](const failure* refusal) {
    received->done->set(refusal != nullptr ? to_error(*refusal) : run_now(*this, received->work));
  };
  try {
    builders_.post(work);
  } catch (const failure& error) {
    work(&error);
  }
}

std::vector<std::shared_ptr<engine>> manager_core::refuse_more() {
  std::unique_lock lock{mutex_};
  if (!stopped_)
    stopped_ = has_shut_down();
  auto engines = engines_;
  engines.insert(engines.end(), lost_engines_.begin(), lost_engines_.end());
  lock.unlock();
  for (const auto& next : engines)
    next->refuse_more();
  for (const auto& next : attachments())
    next->refuse_more();
  return engines;
}

void manager_core::stop() {
  refuse_more();
  std::unique_lock lock{mutex_};
  auto actors = std::exchange(actors_, {});
  const auto manager = std::exchange(handle_, nullptr);
  lock.unlock();
  for (const auto& known : actors)
    caf::anon_send_exit(known.first, caf::exit_reason::user_shutdown);
  retire(system_, function_threads_);
  caf::anon_send_exit(manager, caf::exit_reason::user_shutdown);
}

void manager_core::shut_down() {
  const auto engines = refuse_more();
  builders_.stop();
  // Each finished job has told its actor by now, so the results go out before the exit arrives.
  for (const auto& next : engines)
    next->close();
  for (const auto& next : attachments())
    next->close();
  stop();
  programs_.clear();
  stop_metrics(*totals_);
  if (totals_->trace)
    totals_->trace->close();
}

} // namespace compute::detail
