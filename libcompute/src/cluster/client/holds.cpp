#include "cluster/client/holds.hpp"

namespace compute::detail {

bool hold::lasts() const {
  try {
    return !over && (!gate || gate->check_shut());
  } catch (const failure&) {
    return false;
  }
}

void hold_list::add(std::shared_ptr<const hold> next) {
  if (holds_.size() == holds_.capacity())
    holds_.reserve(2 * count());
  holds_.push_back(std::move(next));
}

void hold_list::add(const hold_list& others) {
  for (const auto& next : others.holds_)
    add(next);
}

std::size_t hold_list::count() {
  std::erase_if(holds_, [](const auto& next) { return !next->lasts(); });
  std::sort(holds_.begin(), holds_.end());
  holds_.erase(std::unique(holds_.begin(), holds_.end()), holds_.end());
  return holds_.size();
}

} // namespace compute::detail
