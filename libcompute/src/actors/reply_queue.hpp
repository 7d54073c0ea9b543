#pragma once

#include "compute/actors/error.hpp"
#include "support/settings.hpp"

#include <list>
#include <memory>
#include <unordered_map>

namespace compute::detail {

/// The answers that an actor owes. It keeps each sender's in order, and logs the failures that have
/// no sender. Only the actor's thread uses it.
class reply_queue {
  struct entry;

public:
  using place = std::list<entry>::iterator;
  using result = caf::expected<caf::message>;

  explicit reply_queue(std::shared_ptr<counters> totals) : totals_{std::move(totals)} {}

  /// Answers at once, out of order.
  void answer(caf::response_promise& promise, result outcome) const;

  /// Keeps a promise. If `in_line`, its answer follows the sender's earlier ones that are.
  place open(caf::response_promise promise, bool in_line);

  /// Gives the answer, which goes out once those before it have.
  void close(place request, result outcome);

  /// Lets the sender's later answers pass this one, and returns its new place.
  place leave_line(place request);

private:
  struct entry {
    caf::response_promise promise;
    bool in_line;
    /// False for a place whose promise has moved to another.
    bool counts = true;
    const void* sender = nullptr;
    std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
    bool follows_another = false;
    std::optional<place> next{};
    std::optional<result> outcome{};
  };

  std::shared_ptr<counters> totals_;
  std::list<entry> open_;
  std::unordered_map<const void*, place> last_in_line_;
};

} // namespace compute::detail
