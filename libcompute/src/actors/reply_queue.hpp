#pragma once

#include "compute/actors/error.hpp"
#include "support/actor_record.hpp"

#include <list>
#include <memory_resource>
#include <unordered_map>

namespace compute::detail {

/// The answers that an actor owes. It keeps each sender's in order, and logs the failures that have
/// no sender. Only the actor's thread uses it.
class reply_queue {
  struct entry;

public:
  using place = std::pmr::list<entry>::iterator;
  using result = caf::expected<caf::message>;

  explicit reply_queue(std::shared_ptr<actor_record> record) : record_{std::move(record)} {}

  /// Answers at once, out of order.
  void answer(caf::response_promise& promise, result outcome,
              std::chrono::nanoseconds latency = {}) const;

  /// Keeps a promise. If `in_line`, its answer follows the sender's earlier ones that are.
  place open(caf::response_promise promise, bool in_line);

  /// Gives the answer, which goes out once those before it have.
  void close(place request, result outcome);

  /// Lets this answer and the sender's others pass each other.
  void leave_line(place request);

private:
  struct entry {
    caf::response_promise promise;
    bool in_line;
    const void* sender = nullptr;
    std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
    std::optional<place> previous{};
    std::optional<place> next{};
    std::optional<result> outcome{};
  };

  /// Takes an answer out of its line, and returns the one after it.
  std::optional<place> unlink(place request);

  /// Sends the answers from `first` on, as far as they are there and follow no other.
  void release(std::optional<place> first);

  std::shared_ptr<actor_record> record_;
  std::pmr::unsynchronized_pool_resource nodes_;
  std::pmr::list<entry> open_{&nodes_};
  std::pmr::unordered_map<const void*, place> last_in_line_{&nodes_};
};

} // namespace compute::detail
