#pragma once

#include "actors/task_queue.hpp"
#include "engine/ticket_state.hpp"

#include <caf/event_based_actor.hpp>

#include <map>
#include <set>

namespace compute::detail {

/// Tells an actor when to look at a request's ticket again: after a call on the ticket, when its
/// gate is settled, and at a time that the actor sets. Only the actor's thread uses it.
class ticket_watch {
public:
  /// `review` gets the request's number. `queue` is that of `owner`, whose member this is.
  ticket_watch(caf::event_based_actor* owner, std::shared_ptr<task_queue> queue,
               std::function<void(std::uint64_t)> review)
      : owner_{owner}, queue_{std::move(queue)}, review_{std::move(review)} {}

  void add(std::uint64_t id, std::shared_ptr<ticket_state> ticket);

  /// Has the request reviewed when its ticket's gate is settled.
  void await_gate(std::uint64_t id);

  /// Has the request reviewed at `when`, in place of an earlier such time.
  void set_alarm(std::uint64_t id, time_point when);

  /// Forgets a request, if it was added.
  void remove(std::uint64_t id);

  /// Reviews the requests whose times have come. The owner calls it for each `signal`.
  void on_signal();

private:
  /// A reminder keeps its actor alive, so a distant time is approached in steps of this length.
  static constexpr std::chrono::milliseconds longest_sleep{250};

  struct entry {
    std::shared_ptr<ticket_state> ticket;
    time_point alarm = time_point::max();
  };

  void review_if_known(std::uint64_t id);
  void ask_for_reminder();

  caf::event_based_actor* owner_;
  std::shared_ptr<task_queue> queue_;
  std::function<void(std::uint64_t)> review_;
  std::map<std::uint64_t, entry> entries_;
  /// A gate stays here until it is settled, so that it has one listener for all its requests.
  std::map<std::shared_ptr<gate_state>, std::set<std::uint64_t>> gates_;
  std::set<std::pair<time_point, std::uint64_t>> alarms_;
  time_point next_reminder_ = time_point::max();
};

} // namespace compute::detail
