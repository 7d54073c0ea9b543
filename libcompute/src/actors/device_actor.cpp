#include "actors/device_actor.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/request_actor.hpp"

#include <caf/actor_system.hpp>

namespace compute::detail {

namespace {

/// Runs each request as one job on one device.
class device_actor final : public request_actor {
public:
  device_actor(caf::actor_config& config, std::weak_ptr<manager_core> core,
               std::shared_ptr<const planner> behavior, std::shared_ptr<message_adapter> typed,
               const limits& bounds, terms usual)
      : request_actor{config, usual.record, std::move(typed), bounds, true}, core_{std::move(core)},
        planner_{std::move(behavior)}, terms_{std::move(usual)} {}

  const char* name() const override { return "compute.kernel"; }

  void on_exit() override {
    deferred_.clear();
    request_actor::on_exit();
    device().flush();
    planner_ = nullptr;
  }

private:
  /// A long mailbox should not keep the device idle, so work starts after this many requests.
  static constexpr std::size_t flush_interval = 32;

  /// With more open requests than this, the actor leaves the device to the engine's threads.
  static constexpr std::size_t largest_polled_crowd = 4;

  engine& device() const { return *planner_->owner; }

  report start(const request_ptr& request, request_values&& values) override {
    if (!device().lost())
      return run(request, values);
    charge(*request, values);
    if (deferred_.empty())
      renew();
    deferred_.emplace_back(request, std::move(values));
    return {};
  }

  report run(const request_ptr& request, request_values& values) {
    submission next{
        .values = std::move(values), .load = load(), .on_end = answerer(*request), .on = &terms_};
    if (request->into)
      next.into = *request->into;
    auto admitted = submit(*planner_, std::move(next));
    // NOLINTNEXTLINE(bugprone-use-after-move): only the elements have been taken
    values = std::move(next.values);
    request->submitted = std::move(admitted.subject);
    ++unflushed_;
    return std::move(admitted.known);
  }

  void after_start() override {
    crowd_ = std::max(owed_answers(), crowd_ - (crowd_ + 15) / 16);
    const void* const client = current_sender().get();
    if (std::exchange(last_sender_, client) != client && owed_answers() > 1)
      crowd_ = std::max(crowd_, flush_interval);
    if (unflushed_ == 0)
      return;
    if (mailbox().empty())
      on_signal();
    else if (unflushed_ == 1)
      queue()->wake(); // It arrives after the requests in the mailbox, so they share a batch.
    else if (unflushed_ % flush_interval == 0)
      device().hand_over();
  }

  void on_signal() override {
    queue()->run([this] { flush(); });
  }

  void flush() {
    const auto admitted = std::exchange(unflushed_, 0);
    if (admitted == 0)
      return;
    // Clients that have been answered wait for this very thread, so it must not stay with a few.
    if (admitted >= flush_interval || crowd_ > largest_polled_crowd)
      device().hand_over();
    else
      flusher_.flush(device(), owed_answers() > 0);
  }

  /// Has the manager make the planner again, for a fresh context.
  void renew() {
    const auto core = core_.lock();
    if (!core)
      throw failure{errc::shut_down, "the manager has shut down"};
    const auto renewal = std::make_shared<completion>();
    core->send([old = planner_](manager_core& on) { return old->renewed(on); }, renewal);
    renewal->listen([this, tasks = queue(), renewal] {
      tasks->post([this, renewal] { take_renewal(renewal->take()); });
    });
  }

  void take_renewal(caf::expected<std::any> fresh) {
    if (fresh) {
      planner_ = std::any_cast<std::shared_ptr<const planner>>(std::move(*fresh));
      terms_.payer = make_account();
      drop_spare_jobs();
    }
    if (const auto core = core_.lock())
      core->replace_planner(address(), planner_);
    for (auto& [request, values] : std::exchange(deferred_, {})) {
      request->charge.release();
      try {
        if (fresh)
          on_report(*request, run(request, values));
        else
          finish(*request, fresh.error());
      } catch (...) {
        on_report(*request, failed_with(current_failure()));
      }
    }
    flush();
  }

  std::weak_ptr<manager_core> core_;
  std::shared_ptr<const planner> planner_;
  terms terms_;
  /// The requests that wait for a fresh context.
  std::vector<std::pair<request_ptr, request_values>> deferred_;
  std::size_t unflushed_ = 0;
  /// The most requests that have lately been open at once. Those of two senders count as many.
  std::size_t crowd_ = 0;
  const void* last_sender_ = nullptr;
  flusher flusher_;
};

} // namespace

caf::actor spawn_device_actor(manager_core& core, std::shared_ptr<const planner> behavior,
                              std::shared_ptr<message_adapter> typed, const limits& bounds,
                              terms usual) {
  return core.system().spawn<device_actor, caf::lazy_init>(
      core.weak_from_this(), std::move(behavior), std::move(typed), bounds, std::move(usual));
}

} // namespace compute::detail
