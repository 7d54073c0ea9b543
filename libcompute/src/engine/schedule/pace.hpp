#pragma once

#include <algorithm>
#include <optional>

namespace compute::detail {

/// How long one kind of work has taken lately.
class pace {
public:
  /// Returns the longer of the last two times.
  std::optional<double> seconds() const noexcept {
    return last_ < 0 ? std::nullopt : std::optional{std::max(last_, before_)};
  }

  /// Returns the shorter of them.
  std::optional<double> least_seconds() const noexcept {
    return before_ < 0 ? seconds() : std::optional{std::min(last_, before_)};
  }

  /// Tells whether it has been brief for so long that the next run will hardly be a surprise.
  bool is_steady() const noexcept { return streak_ >= steady_after; }

  void note(double time, bool is_brief) noexcept {
    before_ = last_;
    last_ = time;
    streak_ = is_brief ? std::min(streak_ + 1, steady_after) : -3 * steady_after;
  }

private:
  static constexpr int steady_after = 64;

  double last_ = -1;
  double before_ = -1;
  int streak_ = 0;
};

} // namespace compute::detail
