#pragma once

#include "compute/values/service.hpp"
#include "engine/schedule/pace.hpp"

#include <array>
#include <memory>

namespace compute::detail {

class account;
struct milestone;
struct waiting_line;

/// The most in-order queues that one device has for its jobs.
constexpr std::size_t max_lanes = 4;

/// All that the scheduler knows of a job. Times are in seconds.
struct candidate {
  // -- set before it is added -------------------------------------------------------------------

  account* payer = nullptr;
  priority_level priority = priority_level::normal;
  double arrival = 0;
  /// Where the times of such work are kept.
  pace* history = nullptr;
  /// The part of the device that it takes while it runs, up to one.
  double width = 1;
  /// Whether its sender can still drop it, so that it should not wait in the driver.
  bool cancellable = false;
  /// Whether it must run on the first lane.
  bool needs_first_lane = false;

  /// When it runs in slices, with other work between them.
  enum class slicing : std::uint8_t { never, if_long, unless_brief, always };
  slicing slices = slicing::never;

  /// Neighbours with the same key may run as one launch. Zero if it never does.
  std::size_t merge_key = 0;
  /// Set if its actor asks for batches.
  std::optional<batch_rule> batching{};

  /// Its place among the uses of resident memory. Null if it has none, and waits for nothing.
  std::shared_ptr<milestone> mark{};

  // -- set before its end is reported -----------------------------------------------------------

  /// Whether another slice follows.
  bool goes_on = false;
  /// Whether its time includes something that will not happen again, such as a compilation.
  bool is_atypical = false;

  // -- the scheduler's --------------------------------------------------------------------------

  /// The line that it waits in, if any, and its neighbours there.
  waiting_line* line = nullptr;
  candidate* previous = nullptr;
  candidate* next = nullptr;
  bool waits_as_long = false;
  /// Whether its priority was owed its turn: among all, and among those of its client.
  std::array<bool, 2> was_owed{};
  /// When another job first took its turn because it could not start.
  std::optional<double> bypassed_at{};
  /// What its account has paid for the run under way, and the time of its earlier slices.
  double paid = 0;
  double spent = 0;
  std::size_t lane = 0;
};

/// Jobs in the order of their turns. It owns none, and allocates nothing.
struct waiting_line {
  waiting_line() = default;
  waiting_line(const waiting_line&) = delete;
  waiting_line& operator=(const waiting_line&) = delete;
  ~waiting_line() = default;

  void add(candidate& subject, bool in_front) noexcept {
    subject.line = this;
    subject.previous = in_front ? nullptr : last;
    subject.next = in_front ? first : nullptr;
    (subject.previous != nullptr ? subject.previous->next : first) = &subject;
    (subject.next != nullptr ? subject.next->previous : last) = &subject;
    ++size;
  }

  void remove(candidate& subject) noexcept {
    (subject.previous != nullptr ? subject.previous->next : first) = subject.next;
    (subject.next != nullptr ? subject.next->previous : last) = subject.previous;
    subject.line = nullptr;
    --size;
  }

  candidate* first = nullptr;
  candidate* last = nullptr;
  std::size_t size = 0;
};

} // namespace compute::detail
