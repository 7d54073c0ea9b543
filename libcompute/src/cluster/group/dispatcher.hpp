#pragma once

#include "cluster/group/split_jobs.hpp"

#include <list>

namespace compute::detail {

/// Decides which member of a team runs each request, and repeats what was lost with its node.
///
/// A request whose values are all on the host waits here until a member needs work, so the choice
/// uses the latest speeds. Any other goes out at once, as its place among the uses of its buffers
/// must be fixed.
class dispatcher {
public:
  /// `remind` must have `poll` called after so many seconds.
  dispatcher(team& members, const actor_spec& what, std::function<void(double)> remind);

  /// Takes a request. `tell` gets its answer, and hears if it waits for a gate.
  void submit(request_values values, std::function<void(report)> tell);

  /// Hands out what waits, as far as members have room.
  void poll();

private:
  struct request {
    request_values values;
    std::function<void(report)> tell;
    double work;
    bool paced;
    std::size_t attempts = 0;
    bool checked = false;
  };

  using request_ptr = std::shared_ptr<request>;

  void route(const request_ptr& next);
  void send(std::size_t index, const request_ptr& next);
  bool may_repeat(const request& lost) const;

  /// Refuses the wrong ones among the requests that have begun to wait, so that their errors do not
  /// wait for a member.
  void check_waiting();

  /// Returns the seconds until a member would have finished a request.
  double finish_time(std::size_t index, const request& next, double now) const;

  /// Returns the available member that would finish first. If none is, returns any.
  std::size_t fastest(const request& next, double now) const;

  /// Returns a member that has room and should take the first request in the queue.
  std::optional<std::size_t> taker(double now) const;

  team& team_;
  const actor_spec& spec_;
  split_jobs splits_;
  std::list<request_ptr> waiting_;
};

} // namespace compute::detail
