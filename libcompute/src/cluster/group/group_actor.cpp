#include "cluster/group/group_actor.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/request_actor.hpp"
#include "cluster/group/dispatcher.hpp"
#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>

namespace compute::detail {

namespace {

class group_actor final : public request_actor {
public:
  group_actor(caf::actor_config& config, std::shared_ptr<counters> totals, actor_spec what,
              std::vector<team::mate> mates, std::shared_ptr<message_adapter> typed,
              const limits& bounds)
      : request_actor{config, what.label, std::move(typed), std::move(totals)}, load_{bounds},
        queue_{queue_of(address())} {
    is_local_ = std::any_of(mates.begin(), mates.end(),
                            [](const team::mate& x) { return x.info.node.empty(); });
    spec_.emplace(std::move(what));
    team_.emplace(std::move(mates), queue_);
    dispatcher_.emplace(*team_, *spec_, [this](double seconds) {
      const std::chrono::duration<double> delay{seconds};
      remind(this, std::chrono::ceil<caf::timespan>(delay), signal{});
    });
  }

  const char* name() const override { return "compute.group"; }

  void on_exit() override {
    queue_->run();
    queue_->close();
    const failure ended{errc::shut_down, "the actor has ended"};
    team_->abandon_all(ended);
    for (const auto& request : std::exchange(open_, {}))
      replies_.close(request->reply, refusal(ended));
    dispatcher_.reset();
    team_.reset();
    spec_.reset();
    adapter_ = nullptr;
  }

private:
  struct unanswered {
    caf::message message;
    std::shared_ptr<ticket_state> ticket;
    std::size_t bytes;
    reply_queue::place reply{};
    std::list<std::shared_ptr<unanswered>>::iterator place{};
    bool answered = false;
  };

  void on_request(caf::message& message, caf::response_promise& promise) override {
    request_values values;
    auto error = decode(message, values);
    std::size_t bytes = 0;
    for (const auto& input : values.inputs)
      bytes += input.host.bytes;
    std::shared_ptr<ticket_state> claimed;
    try {
      if (values.ticket)
        values.ticket->claim();
      claimed = values.ticket;
      if (!failed(error))
        load_.add(bytes);
    } catch (const failure& cause) {
      error = refusal(cause);
    }
    if (failed(error)) {
      if (claimed)
        claimed->status = ticket_status::failed;
      replies_.answer(promise, std::move(error));
      return;
    }
    const auto request =
        std::make_shared<unanswered>(unanswered{std::move(message), std::move(claimed), bytes});
    request->reply = replies_.open(std::move(promise), true);
    request->place = open_.insert(open_.end(), request);
    dispatcher_->submit(std::move(values),
                        [this, request](report news) { on_report(*request, std::move(news)); });
    // The signal arrives after the requests that are in the mailbox now, so they share a batch.
    if (is_local_ || team_->size() > 1)
      queue_->post([] {});
  }

  void on_signal() override {
    queue_->run();
    dispatcher_->poll();
    team_->flush();
  }

  void on_report(unanswered& request, report news) {
    if (request.answered)
      return;
    if (!news.answers) {
      if (news.gated)
        request.reply = replies_.leave_line(request.reply);
      return;
    }
    request.answered = true;
    if (news.error && request.ticket)
      request.ticket->status = ticket_status::failed;
    load_.remove(request.bytes);
    open_.erase(request.place);
    replies_.close(request.reply,
                   news.error ? refusal(*news.error) : encode(news.outputs, request.message));
    request.message = {};
  }

  load_gauge load_;
  std::shared_ptr<task_queue> queue_;
  bool is_local_;
  // CAF frees an actor only after its last handle, but these should go when it ends.
  std::optional<actor_spec> spec_;
  std::optional<team> team_;
  std::optional<dispatcher> dispatcher_;
  std::list<std::shared_ptr<unanswered>> open_;
};

} // namespace

std::shared_ptr<task_queue> queue_of(caf::actor_addr owner) {
  return std::make_shared<task_queue>([owner = std::move(owner)] {
    if (const auto handle = caf::actor_cast<caf::actor>(owner))
      send_anonymously(handle, signal{});
  });
}

caf::actor spawn_group_actor(manager_core& core, actor_spec what, std::vector<team::mate> mates,
                             const std::shared_ptr<message_adapter>& typed, const limits& bounds) {
  typed->check_types();
  return core.spawn([&](caf::actor_system& system) -> caf::actor {
    return system.spawn<group_actor, caf::lazy_init>(core.shared_totals(), std::move(what),
                                                     std::move(mates), typed, bounds);
  });
}

} // namespace compute::detail
