#include "cluster/group/group_actor.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/manager/placement.hpp"
#include "actors/request_actor.hpp"
#include "cluster/group/dispatcher.hpp"
#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>

namespace compute::detail {

namespace {

/// The threads that make and fill the results of split requests. They are the manager's, since an
/// actor can end on one of them.
struct group_helpers final : attachment {
  void close() override { threads.stop(); }

  thread_pool threads{4};
};

class group_actor final : public request_actor {
public:
  group_actor(caf::actor_config& config, std::shared_ptr<actor_record> record, actor_spec what,
              std::vector<team::mate> mates, std::shared_ptr<message_adapter> typed,
              const limits& bounds, std::size_t batch_size, std::shared_ptr<thread_pool> helpers)
      : request_actor{config, std::move(record), std::move(typed), bounds, true} {
    is_local_ = std::any_of(mates.begin(), mates.end(),
                            [](const team::mate& x) { return x.info.node.empty(); });
    spec_.emplace(std::move(what));
    team_.emplace(std::move(mates), queue(), batch_size, std::move(helpers));
    dispatcher_.emplace(*team_, *spec_, [this](double seconds) {
      const std::chrono::duration<double> delay{seconds};
      remind(this, std::chrono::ceil<caf::timespan>(delay), signal{});
    });
  }

  const char* name() const override { return "compute.group"; }

  void on_exit() override {
    request_actor::on_exit();
    team_->abandon_all({errc::shut_down, "the actor has ended"});
    dispatcher_.reset();
    team_.reset();
    spec_.reset();
  }

private:
  report start(const request_ptr& request, request_values&& values) override {
    charge(*request, values);
    dispatcher_->submit(std::move(values),
                        [this, request](report news) { on_report(*request, std::move(news)); });
    // The signal arrives after the requests that are in the mailbox now, so they share a batch.
    if (is_local_ || team_->size() > 1)
      queue()->wake();
    return {};
  }

  void on_signal() override {
    queue()->run();
    dispatcher_->poll();
    team_->flush();
  }

  bool is_local_;
  // CAF frees an actor only after its last handle, but these should go when it ends.
  std::optional<actor_spec> spec_;
  std::optional<team> team_;
  std::optional<dispatcher> dispatcher_;
};

} // namespace

caf::actor spawn_group_actor(manager_core& core, actor_spec what, std::vector<team::mate> mates,
                             const std::shared_ptr<message_adapter>& typed,
                             const actor_options& options,
                             const std::shared_ptr<actor_record>& record) {
  const auto batch_size = options.batching ? options.batching->most : 1;
  const auto helpers = std::static_pointer_cast<group_helpers>(
      core.attach("group helpers", [](std::size_t) { return std::make_shared<group_helpers>(); }));
  return core.spawn(
      [&](caf::actor_system& system) -> caf::actor {
        return system.spawn<group_actor, caf::lazy_init>(
            record, std::move(what), std::move(mates), typed, options.bounds, batch_size,
            std::shared_ptr<thread_pool>{helpers, &helpers->threads});
      },
      {nullptr, nullptr, record});
}

} // namespace compute::detail
