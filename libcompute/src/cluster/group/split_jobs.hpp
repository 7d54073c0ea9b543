#pragma once

#include "cluster/group/actor_spec.hpp"
#include "cluster/group/team.hpp"

namespace compute::detail {

/// Runs a large request in parts on the idle members of a team, in proportion to their speeds.
///
/// Three things keep a slow member from slowing a job down. One that would add little gets nothing.
/// A part that is overdue is also run by a member that has finished. And jobs are timed both in
/// parts and whole, so that splitting stops where it does not pay.
class split_jobs {
public:
  split_jobs(team& members, const actor_spec& what, std::function<void(double)> remind)
      : team_{members}, spec_{what}, remind_{std::move(remind)}, undivided_(members.size()) {}

  /// Takes `values` and `tell` and returns true, unless the request should go the usual way.
  bool take(request_values& values, double work, std::function<void(report)>& tell);

  /// Repeats overdue parts on idle members.
  void help_stragglers();

private:
  struct part {
    std::size_t first;
    std::size_t count;
    std::size_t member;
    /// Whether it writes into the first result itself. Nobody else may then run it at the same
    /// time.
    bool direct;
    std::size_t running = 0;
    std::size_t attempts = 0;
    bool done = false;
  };

  struct split {
    request_values values;
    std::function<void(report)> tell;
    division layout;
    double work;
    double began;
    std::vector<part> parts{};
    std::vector<operand> folded{};
    std::vector<host_memory> results{};
    double sent_at = 0;
    double reminded_for = 0;
    std::size_t finished = 0;
    /// Whether a probe runs beside it, which spoils its time.
    bool probed = false;
    /// Whether the request runs whole after all.
    bool given_up = false;
    /// The changes to the fixed values before the first part, and whether a part may have seen
    /// more.
    std::uint64_t changes = 0;
    bool is_torn = false;

    /// Returns where a part's share of a result goes.
    host_memory place_of(const part& piece, std::size_t result) const;

    double work_of(std::size_t count) const {
      return work * static_cast<double>(count) / static_cast<double>(layout.units);
    }
  };

  using split_ptr = std::shared_ptr<split>;
  using share = std::pair<double, std::size_t>;

  /// Returns the fraction and index of each idle member, the largest first.
  std::vector<share> shares_of(double work, double now) const;

  /// Returns the member that should run a job whole.
  std::size_t soloist(std::span<const share> shares, double work, double now) const;

  bool splitting_pays(std::size_t alone, double work, double now);
  void probe(split& whole, std::size_t member);
  void run_whole(const split_ptr& whole, std::size_t member);
  void cut(split& whole, std::span<const share> shares) const;
  void allocate(const split_ptr& whole);
  void start(const split_ptr& whole);
  void send(const split_ptr& whole, std::size_t index, std::size_t member);
  void on_answer(const split_ptr& whole, std::size_t index, std::size_t member, report news);
  void on_failure(const split_ptr& whole, std::size_t index, std::size_t member, report news);
  void give_up(const split_ptr& whole);
  void on_finished(const split_ptr& whole);
  void answer(const split_ptr& whole, report news);

  /// Returns the available member, other than `avoided`, that would finish `work` first.
  std::optional<std::size_t> stand_in(double work, std::size_t avoided) const;

  team& team_;
  const actor_spec& spec_;
  std::function<void(double)> remind_;
  std::list<split_ptr> open_;
  speedometer in_parts_;
  std::vector<speedometer> undivided_;
  std::size_t paying_splits_ = 0;
};

} // namespace compute::detail
