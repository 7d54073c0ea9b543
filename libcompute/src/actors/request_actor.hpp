#pragma once

#include "actors/reply_queue.hpp"
#include "actors/reply_shapes.hpp"
#include "actors/submit.hpp"
#include "actors/task_queue.hpp"
#include "compute/actors/caller.hpp"
#include "engine/load_gauge.hpp"

namespace compute::detail {

/// What all the library's actors do with a request: they decode it, claim its ticket, count it
/// against their limits, and answer it exactly once and in order. A subclass says where it runs.
class request_actor : public caller {
public:
  /// `keeps_no_input` says that no reply and no function of the application's gets an input's
  /// memory.
  request_actor(caf::actor_config& config, std::shared_ptr<actor_record> record,
                std::shared_ptr<message_adapter> typed, const limits& bounds, bool keeps_no_input);

  /// Returns null unless `handle` names such an actor in this process.
  static const request_actor* behind(const caf::actor& handle);

  /// Tells whether a request of these types may come as operands in lent memory. Any thread may
  /// ask.
  bool takes_loans(const type_list& types) const;

  caf::behavior make_behavior() final;

  /// Passes on the results that have arrived, and fails all other requests.
  void on_exit() override;

protected:
  /// A request, from its arrival until it has been answered and has ended.
  struct open_request {
    caf::message message;
    reply_shapes shapes;
    std::shared_ptr<ticket_state> ticket;
    load_charge charge;
    /// Its job, until the answer. It is dropped if the actor ends before it starts. Holding it here
    /// also leaves the freeing to this thread, and not to the engine's, which launches.
    std::shared_ptr<job> submitted;

    /// These are set if `start` has returned without an answer.
    std::optional<reply_queue::place> reply;
    std::pmr::list<std::shared_ptr<open_request>>::iterator place;
    bool answered = false;
    /// Whether its job is from an earlier planner.
    bool is_outdated = false;
    /// As in `ask_message`. A subclass may take the memory.
    std::optional<host_memory> into;
  };

  using request_ptr = std::shared_ptr<open_request>;

  /// Sets a request going, and returns what is known of it at once. It throws to refuse it.
  virtual report start(const request_ptr& request, request_values&& values) = 0;

  /// Is called when the actor has taken a request, and can answer it.
  virtual void after_start() {}

  /// Runs what other threads have posted to `queue`.
  virtual void on_signal() { queue_->run(); }

  /// Counts a request and its host arrays against the actor's limits until it ends, or throws.
  void charge(open_request& request, const request_values& values) const;

  /// Takes news of a request, on the actor's thread.
  void on_report(open_request& request, report&& news);

  /// Ends a request that no job ends, and answers it unless it has been. An answer that goes
  /// `at_once` does not wait for the sender's earlier ones.
  void finish(open_request& request, reply_queue::result outcome, bool at_once = false);

  /// Answers such a request, which still counts against the limits until `finish`.
  void settle(open_request& request, reply_queue::result outcome, bool at_once);

  /// Returns what has a request answered from its job when that has ended.
  end_notice answerer(open_request& request);

  /// Forgets the jobs of earlier requests, as later ones have another planner.
  void drop_spare_jobs() noexcept;

  caf::error refusal(const failure& cause) const { return to_error(cause.within(record_->label)); }

  /// Returns the reply, or what the application's mapping has thrown.
  reply_queue::result encode(std::span<operand> outputs, const open_request& request);

  const std::shared_ptr<task_queue>& queue() const noexcept { return queue_; }

  const std::shared_ptr<load_gauge>& load() const noexcept { return load_; }

  std::size_t owed_answers() const noexcept { return unanswered_.size(); }

private:
  void on_request(caf::message& message, caf::response_promise& promise);
  void on_job_end(open_request& request);
  caf::error decode(open_request& request, request_values& values);
  void answer(open_request& request, reply_queue::result outcome, bool at_once);
  void leave_line(reply_queue::place reply);

  std::shared_ptr<actor_record> record_;
  std::shared_ptr<message_adapter> adapter_;
  /// The types of its requests, unless functions of the application's would see lent memory.
  const std::optional<type_list> lendable_;
  std::shared_ptr<load_gauge> load_;
  std::shared_ptr<task_queue> queue_;
  reply_queue replies_;
  std::pmr::unsynchronized_pool_resource nodes_;
  std::pmr::list<request_ptr> unanswered_{&nodes_};
  /// What earlier requests have left, so that the next one allocates nothing.
  spare_jobs spare_jobs_;
  std::vector<request_ptr> spare_requests_;
  request_values values_;
  /// The promise of the request that is being started.
  caf::response_promise* starting_ = nullptr;
};

} // namespace compute::detail
