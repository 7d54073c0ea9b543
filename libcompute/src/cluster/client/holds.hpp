#pragma once

#include "engine/ticket_state.hpp"

/// What a client knows of the gates that its work on a node waits for. The node knows better, but a
/// move needs the answer at once.
namespace compute::detail {

/// A reason to wait. It lasts until it is `over`, or until its gate, if it has one, is settled.
struct hold {
  bool lasts() const;

  std::shared_ptr<gate_state> gate{};
  std::atomic<bool> over{false};
};

class hold_list {
public:
  void add(std::shared_ptr<const hold> next);
  void add(const hold_list& others);

  /// Forgets the holds that have ended, and returns how many different ones last.
  std::size_t count();

private:
  std::vector<std::shared_ptr<const hold>> holds_;
};

} // namespace compute::detail
