#pragma once

#include <chrono>
#include <string>

namespace compute::terminal {

/// A bar on standard error. It shows nothing unless that is a terminal, and erases itself.
class progress {
public:
  explicit progress(std::string label);

  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;

  ~progress();

  /// Redraws the bar for a share from 0 to 1, at most ten times a second.
  void show(double share);

private:
  std::string label_;
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_{};
};

} // namespace compute::terminal
