#include "actors/device_actor.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/request_actor.hpp"
#include "actors/submit.hpp"
#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>

#include <list>

namespace compute::detail {

namespace {

/// A request that is answered when its job has ended.
struct open_request {
  using place = std::list<open_request>::iterator;

  caf::message message;
  job_ptr work;
  std::vector<output> outputs;
  std::size_t bytes;
  reply_queue::place reply{};
};

/// What the actor shares with the threads on which its jobs end.
struct inbox {
  inbox(const limits& bounds, caf::actor_addr address) : load{bounds}, owner{std::move(address)} {}

  /// Has the actor woken, unless that is under way. A burst of work thus costs one message.
  void wake(std::optional<open_request::place> request) {
    std::unique_lock lock{mutex};
    if (request)
      ended.push_back(*request);
    if (std::exchange(woken, true))
      return;
    lock.unlock();
    if (const auto handle = caf::actor_cast<caf::actor>(owner))
      send_anonymously(handle, signal{});
  }

  void take(std::vector<open_request::place>& into) {
    const std::lock_guard lock{mutex};
    woken = false;
    into.swap(ended);
  }

  load_gauge load;
  caf::actor_addr owner;
  std::mutex mutex;
  std::vector<open_request::place> ended;
  bool woken = false;
};

class device_actor final : public request_actor {
public:
  device_actor(caf::actor_config& config, std::weak_ptr<manager_core> core,
               std::shared_ptr<const planner> behavior, std::shared_ptr<message_adapter> typed,
               const limits& bounds)
      : request_actor{config, *behavior->label, std::move(typed), behavior->owner->shared_totals()},
        core_{std::move(core)}, planner_{std::move(behavior)}, inbox_{std::make_shared<inbox>(
                                                                   bounds, address())} {}

  const char* name() const override { return "compute.kernel"; }

  void on_exit() override {
    deliver_ended();
    const failure ended{errc::shut_down, "the actor has ended"};
    for (auto& request : open_) {
      request.work->plan.owner->cancel(request.work, ended);
      replies_.close(request.reply, refusal(ended));
    }
    open_.clear();
    for (auto& [message, promise] : std::exchange(deferred_, {}))
      replies_.answer(promise, refusal(ended));
    renewal_ = nullptr;
    device().flush();
    // CAF frees an actor only after its last handle, but device memory should go now.
    planner_ = nullptr;
    adapter_ = nullptr;
  }

private:
  /// A long mailbox should not keep the device idle, so work starts after this many requests.
  static constexpr std::size_t flush_interval = 32;

  engine& device() const { return *planner_->owner; }

  void on_request(caf::message& message, caf::response_promise& promise) override {
    if (device().lost())
      defer(message, promise);
    else
      serve(message, promise);
  }

  /// Holds a request back while the manager makes the planner again, for a fresh context.
  void defer(caf::message& message, caf::response_promise& promise) {
    try {
      inbox_->load.add(0);
    } catch (const failure& cause) {
      serve(message, promise, refusal(cause));
      return;
    }
    deferred_.emplace_back(std::move(message), std::move(promise));
    if (renewal_)
      return;
    renewal_ = start([this](const std::shared_ptr<completion>& result) {
      const auto core = core_.lock();
      if (!core)
        throw failure{errc::shut_down, "the manager has shut down"};
      core->send([old = planner_](manager_core& on) { return old->renewed(on); }, result);
    });
    renewal_->listen([shared = inbox_] { shared->wake(std::nullopt); });
  }

  void resume() {
    auto fresh = std::exchange(renewal_, nullptr)->take();
    if (fresh)
      planner_ = std::any_cast<std::shared_ptr<const planner>>(std::move(*fresh));
    for (auto& [message, promise] : std::exchange(deferred_, {})) {
      inbox_->load.remove(0);
      serve(message, promise, fresh ? caf::error{} : fresh.error());
    }
  }

  /// Admits a request, unless it is refused or there is an `obstacle`.
  void serve(caf::message& message, caf::response_promise& promise, caf::error obstacle = {}) {
    request_values request;
    auto error = decode(message, request);
    if (failed(obstacle))
      error = std::move(obstacle);
    try {
      if (request.ticket)
        request.ticket->claim();
    } catch (const failure& cause) {
      replies_.answer(promise, refusal(cause));
      return;
    }
    try {
      if (!failed(error))
        admit(request, message, promise);
    } catch (...) {
      error = refusal(current_failure());
    }
    if (!failed(error))
      return;
    if (request.ticket)
      request.ticket->status = ticket_status::failed;
    replies_.answer(promise, std::move(error));
  }

  void admit(request_values& request, caf::message& message, caf::response_promise& promise) {
    const auto next = std::make_shared<job>(planner_->owner);
    next->label = planner_->label;
    next->ticket = request.ticket;
    auto outputs = planner_->plan(request, next->plan);
    const bool answers_now = (!outputs.empty() || next->plan.changes_resident()) &&
                             std::none_of(outputs.begin(), outputs.end(),
                                          [](const output& x) { return x.needs_completion(); });
    const auto bytes = next->plan.transient_bytes();
    inbox_->load.add(bytes);
    const auto place =
        open_.insert(open_.end(), {std::move(message), next, std::move(outputs), bytes});
    if (answers_now)
      next->on_done = [shared = inbox_, bytes](job&) { shared->load.remove(bytes); };
    else
      next->on_done = [shared = inbox_, place](job&) { shared->wake(place); };
    try {
      device().admit(next);
    } catch (...) {
      inbox_->load.remove(bytes);
      open_.erase(place);
      throw;
    }
    if (answers_now) {
      replies_.answer(promise, reply_to(*place));
      open_.erase(place);
    } else {
      place->reply = replies_.open(std::move(promise), !next->gated);
    }
    // The signal arrives after the requests that are in the mailbox now, so they share a batch.
    if (++unflushed_ == 1)
      inbox_->wake(std::nullopt);
    else if (unflushed_ % flush_interval == 0)
      device().hand_over();
  }

  void on_signal() override {
    if (const auto admitted = std::exchange(unflushed_, 0); admitted >= flush_interval)
      device().hand_over();
    else if (admitted > 0)
      start_work();
    deliver_ended();
    if (renewal_ && renewal_->is_set())
      resume();
  }

  /// Polls only while that pays: each miss in a row doubles the pause before the next try.
  void start_work() {
    if (open_.empty() || poll_pause_ > 0) {
      poll_pause_ -= poll_pause_ > 0 ? 1U : 0U;
      device().flush();
    } else if (device().flush_and_poll()) {
      poll_misses_ = 0;
    } else {
      poll_pause_ = (1U << poll_misses_) - 1;
      poll_misses_ = std::min(poll_misses_ + 1, 6U);
    }
  }

  void deliver_ended() {
    inbox_->take(ended_);
    for (const auto place : ended_) {
      inbox_->load.remove(place->bytes);
      auto result = result_of(*place);
      const auto reply = place->reply;
      open_.erase(place);
      replies_.close(reply, std::move(result));
    }
    ended_.clear();
  }

  caf::expected<caf::message> result_of(open_request& request) {
    if (request.work->error)
      return to_error(*request.work->error);
    return reply_to(request);
  }

  caf::expected<caf::message> reply_to(open_request& request) {
    try {
      std::vector<operand> values;
      values.reserve(request.outputs.size());
      for (auto& planned : request.outputs)
        values.push_back(complete(planned, request.work->plan));
      return encode(values, request.message);
    } catch (...) {
      return refusal(current_failure());
    }
  }

  std::weak_ptr<manager_core> core_;
  std::shared_ptr<const planner> planner_;
  std::shared_ptr<inbox> inbox_;
  std::list<open_request> open_;
  std::vector<open_request::place> ended_;
  std::shared_ptr<completion> renewal_;
  std::vector<std::pair<caf::message, caf::response_promise>> deferred_;
  std::size_t unflushed_ = 0;
  unsigned poll_misses_ = 0;
  unsigned poll_pause_ = 0;
};

} // namespace

caf::actor spawn_device_actor(manager_core& core, std::shared_ptr<const planner> behavior,
                              std::shared_ptr<message_adapter> typed, const limits& bounds) {
  return core.system().spawn<device_actor, caf::lazy_init>(
      core.weak_from_this(), std::move(behavior), std::move(typed), bounds);
}

} // namespace compute::detail
