#pragma once

#include "actors/task_queue.hpp"
#include "cluster/group/executor.hpp"
#include "cluster/group/speedometer.hpp"
#include "support/thread_pool.hpp"

#include <list>

namespace compute::detail {

/// The executors of one actor, with what each is busy with and how fast it has been. One thread
/// uses it, and gets all reports through its queue.
class team {
public:
  struct mate {
    std::shared_ptr<executor> runs;
    device info;
  };

  /// A member always has room for two batches of `batch_size` requests.
  team(std::vector<mate> mates, std::shared_ptr<task_queue> queue, std::size_t batch_size = 1,
       std::shared_ptr<thread_pool> helpers = std::make_shared<thread_pool>(1));

  std::size_t size() const noexcept { return seats_.size(); }

  const mate& operator[](std::size_t index) const { return seats_[index].who; }

  task_queue& queue() const noexcept { return *queue_; }

  /// Runs `work` on a helper thread, which may outlive the team, and then what it returns on the
  /// team's.
  void run_aside(std::function<std::function<void()>()> work) const {
    helpers_->post([queue = queue_, work = std::move(work)] { queue->post(work()); });
  }

  /// Gives a member a request. A refusal is reported like any failure. A `paced` one waits for
  /// nothing but the device, and counts against `has_room`.
  void send(std::size_t index, submission next, double work, bool paced);

  /// Starts what was sent.
  void flush();

  /// Fails the jobs that have neither started nor been answered.
  void abandon_all(const failure& reason);

  /// Returns a member's speed by its specifications.
  double rating(std::size_t index) const { return seats_[index].rating; }

  bool is_idle(std::size_t index) const { return seats_[index].count == 0; }

  /// Tells whether a member needs another request now so as not to run dry.
  bool has_room(std::size_t index, double work, double now) const;

  bool is_measured(std::size_t index, double work, double now) const;

  /// Returns the seconds that `work` takes. For a member that has not been measured, that follows
  /// from the others' times and the devices' specifications.
  double duration(std::size_t index, double work, double now) const;

  /// Returns the seconds until a member has ended what it has.
  double busy_for(std::size_t index, double now) const;

private:
  struct seat {
    mate who;
    double rating;
    speedometer speed{};
    std::size_t count = 0;
    std::size_t paced = 0;
    double backlog = 0;
    /// When it began the request that it is at.
    double since = 0;
    /// The least time from sending a request to its end.
    std::optional<double> latency{};
    bool unflushed = false;
  };

  struct running {
    std::size_t index;
    double work;
    bool paced;
    double sent_at;
    std::function<void(report)> tell;
    std::weak_ptr<job> submitted{};
    bool counted = true;
    bool answered = false;
    bool ended = false;
  };

  using running_ptr = std::shared_ptr<running>;

  void on_report(std::list<running_ptr>::iterator place, running& request, report news);
  void discount(running& request, bool is_sample);

  std::vector<seat> seats_;
  std::shared_ptr<task_queue> queue_;
  std::shared_ptr<thread_pool> helpers_;
  std::size_t batch_size_;
  std::list<running_ptr> running_;
};

} // namespace compute::detail
