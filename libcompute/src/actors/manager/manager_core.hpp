#pragma once

#include "actors/planner.hpp"
#include "compute/actors/tasks.hpp"
#include "engine/engine.hpp"
#include "engine/terms.hpp"
#include "programs/program_cache.hpp"
#include "support/elastic_pool.hpp"

namespace compute::detail {

class attachment;
class placement;
struct posted_task;

/// What stands behind one of the manager's actors. The first two are null if it is not one planner.
struct actor_parts {
  std::shared_ptr<const planner> behavior;
  std::shared_ptr<message_adapter> typed;
  /// Its statistics, which every kind of actor has.
  std::shared_ptr<actor_record> record{};
};

/// The state of the manager actor: devices, programs and actors. It is thread-safe, so that
/// blocking calls run on the caller's thread and the others on the actor's builder threads.
class manager_core : public std::enable_shared_from_this<manager_core> {
public:
  /// Finds the devices and spawns the manager actor.
  static std::shared_ptr<manager_core> start(caf::actor_system& system, std::string_view selector);

  manager_core(caf::actor_system& system, settings options);

  std::vector<device> devices() const;

  /// Throws if `where` is not one of its own devices, or the manager has ended.
  std::shared_ptr<engine> engine_for(target where) const;

  /// Returns what stands behind a group or another node's device, and null for its own devices.
  std::shared_ptr<placement> placement_for(target where) const;

  /// Returns what is attached as `name`. If nothing is, `make` gives it from its route, and it is
  /// kept until the manager ends. Without `make`, returns null then.
  std::shared_ptr<attachment>
  attach(const std::string& name,
         const std::function<std::shared_ptr<attachment>(std::size_t)>& make = nullptr);

  /// Adds a device, in a context of the application's if `adopted` is not null.
  device add_device(driver::physical_device found, driver::handle<_cl_context> adopted);

  /// Returns a program from the cache, or builds it. It blocks.
  program_cache::program_ptr build(const std::shared_ptr<engine>& device, const source& code,
                                   const build_options& options, bool is_built_in = false);

  /// Returns `built`, or the same program for the fresh context if it lost one of this manager's.
  program_cache::program_ptr current(program_cache::program_ptr built);

  const counters& totals() const noexcept { return *totals_; }

  const std::shared_ptr<counters>& shared_totals() const noexcept { return totals_; }

  caf::actor_system& system() const noexcept { return system_; }

  const settings& options() const noexcept { return options_; }

  /// Returns the threads that the host functions of all pipelines share.
  const std::shared_ptr<elastic_pool>& function_threads() const noexcept {
    return function_threads_;
  }

  caf::actor handle() const;

  /// Warms up and spawns an actor that ends with the manager.
  caf::actor spawn(std::shared_ptr<const planner> behavior, std::shared_ptr<message_adapter> typed,
                   const actor_options& options);

  /// Calls `make`, which spawns any actor, and has that actor end with the manager.
  caf::actor spawn(const std::function<caf::actor(caf::actor_system&)>& make,
                   const actor_parts& parts = {});

  actor_parts parts_of(const caf::actor_addr& actor) const;

  /// Notes the planner that an actor has for a fresh context.
  void replace_planner(const caf::actor_addr& actor,
                       const std::shared_ptr<const planner>& behavior);

  /// Sends a task to the manager actor.
  void send(task work, std::shared_ptr<completion> done);

  /// Runs a task that the manager actor has received.
  void run(const std::shared_ptr<posted_task>& received);

  /// Refuses all new work and ends the actors. Does not block.
  void stop();

  /// Drains the devices, and then stops.
  void shut_down();

  /// Set for good once the kernels for Hopper have failed to build, or have given a wrong product.
  std::atomic<bool> hopper_has_failed{false};

private:
  struct known_actor {
    std::weak_ptr<const planner> behavior;
    std::weak_ptr<message_adapter> typed;
    std::weak_ptr<actor_record> record;
  };

  /// Throws if the manager cannot work. Needs the lock.
  void check_running() const;

  std::vector<std::shared_ptr<engine>> refuse_more();

  std::vector<std::shared_ptr<attachment>> attachments() const;

  caf::actor_system& system_;
  settings options_;
  std::shared_ptr<counters> totals_ = std::make_shared<counters>();
  program_cache programs_;
  elastic_pool builders_;
  std::shared_ptr<elastic_pool> function_threads_;

  mutable std::mutex mutex_;
  /// An engine whose context is lost is replaced when it is next asked for.
  mutable std::vector<std::shared_ptr<engine>> engines_;
  mutable std::vector<std::shared_ptr<engine>> lost_engines_;
  std::vector<std::shared_ptr<attachment>> attachments_;
  std::map<std::string, std::shared_ptr<attachment>> attachments_by_name_;
  std::size_t default_index_ = 0;
  std::optional<failure> no_default_;
  std::optional<failure> stopped_;
  caf::actor handle_;
  std::map<caf::actor_addr, known_actor> actors_;
  /// How many entries `actors_` may have before those of ended actors are dropped.
  std::size_t actors_before_sweep_ = 0;
};

} // namespace compute::detail
