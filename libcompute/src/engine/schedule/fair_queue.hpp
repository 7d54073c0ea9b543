#pragma once

#include "engine/schedule/candidate.hpp"

#include <functional>
#include <map>

namespace compute::detail {

/// Says which of three priorities is next. The highest that waits is, until a lower one has been
/// passed over for `patience`. From then on that one gets a part of the time.
class priority_order {
public:
  static constexpr double patience = 0.2;
  static constexpr double lower_part = 1.0 / 16;

  /// Returns the priorities as indices, the next one first.
  std::array<std::size_t, 3> order() const noexcept;

  /// Tells whether a priority has been passed over for long enough to go first.
  bool is_owed(std::size_t level) const noexcept {
    return level < 2 && passed_over_[level] >= patience;
  }

  /// Notes time that has gone to `level`, while so many jobs of each priority wait. Only a turn
  /// that `was_owed` counts against the level, and not one that a higher level could not use.
  void charge(std::size_t level, double seconds, bool was_owed,
              const std::array<std::size_t, 3>& waiting) noexcept;

private:
  std::array<double, 2> passed_over_{};
};

/// What one actor, or one client of a server, has had of a device. Its engine's lock guards it.
class account {
public:
  explicit account(bool is_client) : is_client_{is_client} {}

  /// Its jobs that hold memory for their large values.
  std::size_t staged = 0;

private:
  friend class fair_queue;

  using ranking = std::multimap<double, account*>;

  /// Its claim at one priority.
  struct claim {
    /// The time that it has had, on the clock of that priority.
    double time = 0;
    std::optional<ranking::iterator> rank{};
    /// The ranking's node while nothing waits, so that waiting allocates nothing.
    ranking::node_type spare{};
  };

  /// Brief and long jobs wait apart and take turns, so that neither kind holds up the other.
  struct line_pair {
    std::array<waiting_line, 2> lines;
    /// The time that the long ones have had beyond the brief ones.
    double lead = 0;
  };

  /// Its standing in one `fair_queue`.
  struct standing {
    std::array<claim, 3> claims;
    std::array<line_pair, 3> by_priority;
    std::array<std::size_t, 3> waiting{};
    priority_order own_order;
  };

  bool is_client_;
  std::array<standing, 2> standings_;
};

/// Orders waiting jobs: by priority, then by the time that their accounts have had, and then by
/// arrival. A client's jobs all compete as `normal`, and their priorities order only its own
/// turns.
class fair_queue {
public:
  /// What jobs wait for. An account has a standing of its own for each.
  enum class purpose : std::uint8_t { running, staging };

  explicit fair_queue(purpose use) : use_{static_cast<std::size_t>(use)} {}

  /// Returns the priority at which a job competes with those of other accounts, as an index.
  static std::size_t level_of(const candidate& subject) noexcept;

  bool empty() const noexcept { return waiting_ == std::array<std::size_t, 3>{}; }

  void add(candidate& subject, bool is_long, bool in_front = false);
  void remove(candidate& subject) noexcept;

  /// Removes a job whose turn it is, and counts the time that it should take against its account.
  void take(candidate& subject, double seconds) noexcept;

  /// Counts more time for a job that has been taken, or less if it is negative.
  void charge(const candidate& subject, double seconds) noexcept;

  /// Offers the first job of each line in turn, and returns the first that `is_taken`.
  candidate* find(const std::function<bool(candidate&)>& is_taken) const;

private:
  /// The accounts that wait at one priority.
  struct round {
    account::ranking ranking;
    /// Where an account starts that has not been waiting, so that it cannot save time up.
    double clock = 0;
  };

  std::size_t use_;
  std::array<round, 3> rounds_;
  std::array<std::size_t, 3> waiting_{};
  priority_order order_;
};

} // namespace compute::detail
