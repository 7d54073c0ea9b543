#include "compute/actors/asking/question.hpp"

#include "actors/request_actor.hpp"
#include "actors/shapes.hpp"

#include <caf/actor_system.hpp>
#include <caf/sec.hpp>

namespace compute::detail {

namespace {

/// Sends a request while it is being made, so one thread's requests keep their order. It first runs
/// when the reply comes.
class asker final : public caf::event_based_actor {
public:
  asker(caf::actor_config& config, const std::function<void(caf::event_based_actor*)>& send)
      : caf::event_based_actor{config} {
    send(this);
  }

  const char* name() const override { return "compute.ask"; }

  caf::behavior make_behavior() override { return {}; }
};

bool share_memory(std::span<const std::byte> x, const host_memory& y) {
  return std::less{}(x.data(), y.data + y.bytes) &&
         std::less{}(static_cast<const std::byte*>(y.data), x.data() + x.size());
}

} // namespace

question::question(caf::actor receiver, const type_list& types,
                   std::optional<clock::time_point> deadline,
                   std::optional<priority_level> priority, std::shared_ptr<loan> lent)
    : receiver_{std::move(receiver)}, deadline_{deadline}, priority_{priority},
      lent_{std::move(lent)}, is_ours_{request_actor::behind(receiver_) != nullptr},
      may_lend_{is_ours_ && request_actor::behind(receiver_)->takes_loans(types)} {
  if (!receiver_)
    throw failure{errc::invalid_argument, "ask: the actor's handle is null"};
}

void question::take_ticket(const ticket& own) {
  ticket_ = own;
  if (deadline_)
    own.finish_by(*deadline_);
  if (priority_)
    own.set_priority(*priority_);
}

ask_message question::wrapper() {
  if (!ticket_ && (deadline_ || priority_))
    take_ticket({});
  return {.ticket = ticket_ ? access::state(*ticket_) : nullptr};
}

void question::post(caf::message request, const sender& send) {
  if (is_ours_ && !ticket_ && (deadline_ || priority_)) {
    auto wrapped = wrapper();
    wrapped.typed = std::move(request);
    request = caf::make_message(std::move(wrapped));
  }
  launch(std::move(request), send);
}

void question::post(std::vector<operand> request, const sender& send) {
  auto wrapped = wrapper();
  wrapped.values = std::move(request);
  launch(caf::make_message(std::move(wrapped)), send);
}

void question::post_into(std::vector<operand> request, result_target target,
                         std::size_t element_size) {
  auto wrapped = wrapper();
  const auto memory = target.direct;
  const auto is_input = [&](const operand& x) { return share_memory(memory, x.host); };
  wrapped.into = memory.empty() || std::ranges::any_of(request, is_input)
                     ? host_memory{}
                     : host_memory{lent_, memory.data(), memory.size(), {}, true};
  wrapped.values = std::move(request);
  const auto on_reply = [lent = lent_, target = std::move(target),
                         element_size](operand_message& reply) {
    fill_target(*lent, target, reply.values.front(), element_size);
  };
  launch(caf::make_message(std::move(wrapped)),
         [&](caf::event_based_actor* self, const caf::actor& receiver, auto time,
             caf::message message) {
           request_within(self, receiver, time, std::move(message)).then(on_reply, on_error());
         });
}

std::function<void(caf::error&)> question::on_error() const {
  return [lent = lent_](caf::error& error) {
    lent->settle(
        error == caf::sec::request_timeout
            ? make_error(errc::deadline_exceeded, "ask: no answer has come by the deadline")
            : std::move(error));
  };
}

void question::launch(caf::message request, const sender& send) const {
  // Another actor knows nothing of tickets, so CAF ends the wait for it.
  std::optional<caf::timespan> time;
  if (const auto now = clock::now();
      deadline_ && !is_ours_ && *deadline_ != clock::time_point::max())
    time = std::max(*deadline_, now + std::chrono::microseconds{1}) - now;
  const std::function<void(caf::event_based_actor*)> first_act = [&](caf::event_based_actor* self) {
    send(self, receiver_, time, std::move(request));
  };
  receiver_->home_system().spawn<asker, caf::lazy_init>(first_act);
}

void fill_target(loan& lent, const result_target& target, const operand& result,
                 std::size_t element_size) {
  lent.settle(attempt([&] {
    auto tight = result;
    conform(tight, value_layout::tensor, element_size);
    target.take({tight.host.data, tight.host.bytes}, axes_of(tight, element_size));
    return std::any{};
  }));
}

std::shared_ptr<completion> waiting_when_dropped(std::shared_ptr<completion> state) {
  auto* const same = state.get();
  return {same, [kept = std::move(state)](completion*) { static_cast<void>(kept->take()); }};
}

void resume_when_set(caf::actor_system& system, const std::shared_ptr<completion>& state,
                     std::function<void()> function) {
  const auto resume = [](caf::event_based_actor* self,
                         const std::function<void()>& go_on) -> caf::behavior {
    return {[self, go_on](signal) {
      go_on();
      self->quit();
    }};
  };
  state->listen([resumer = system.spawn<caf::lazy_init>(resume, std::move(function))] {
    send_anonymously(resumer, signal{});
  });
}

} // namespace compute::detail
