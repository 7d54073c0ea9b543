#include "compute/runtime/ticket.hpp"

#include "engine/engine.hpp"
#include "engine/ticket_state.hpp"

#include <array>

namespace compute {

namespace detail {

/// What the copies of a `gate` share. Tickets hold only the state, so they do not count as openers.
struct gate_opener {
  std::shared_ptr<gate_state> state = std::make_shared<gate_state>();

  gate_opener() = default;
  gate_opener(const gate_opener&) = delete;
  gate_opener& operator=(const gate_opener&) = delete;

  ~gate_opener() { state->settle(failure{errc::cancelled, "its gate was dropped while shut"}); }
};

} // namespace detail

gate::gate() : state_{std::make_shared<detail::gate_opener>()} {}

void gate::open() const {
  if (state_)
    state_->state->settle(std::nullopt);
}

void gate::cancel() const {
  if (state_)
    state_->state->settle(detail::failure{errc::cancelled, "its gate was cancelled"});
}

std::string to_string(ticket_status status) {
  static constexpr std::array names{"queued", "running", "complete", "failed"};
  return names.at(static_cast<std::size_t>(status));
}

ticket::ticket() : state_{std::make_shared<detail::ticket_state>()} {}

ticket::ticket(const gate& barrier) : ticket{} {
  if (const auto& opener = detail::access::state(barrier))
    state_->gate = opener->state;
}

ticket_status ticket::status() const {
  return state_ ? state_->status.load() : ticket_status::failed;
}

bool ticket::cancel() const {
  return state_ && state_->cancel();
}

void ticket::set_deadline(std::chrono::steady_clock::time_point deadline) const {
  if (state_)
    state_->set_deadline(deadline);
}

void ticket::abort() const {
  if (state_)
    state_->abort();
}

void ticket::finish_by(std::chrono::steady_clock::time_point deadline) const {
  if (state_)
    state_->finish_by(deadline);
}

void ticket::set_priority(detail::priority_level level) const {
  if (state_)
    state_->priority = detail::own_priority{level};
}

} // namespace compute
