#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace compute::cli {

/// Another run of this program, whose output is collected. It is killed with this object.
class child_process {
public:
  using clock = std::chrono::steady_clock;

  /// How it has ended.
  struct ending {
    std::string output;
    /// What stopped it, unless it has exited by itself.
    std::optional<std::string> accident;
    /// The last line on its standard error.
    std::string complaint;
  };

  /// Starts it with these arguments, and with so much time.
  child_process(std::vector<std::string> words, clock::duration time);

  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  ~child_process();

  /// Returns nothing while it runs. It kills one whose time is up.
  std::optional<ending> poll();

private:
  clock::time_point start_ = clock::now();
  clock::duration time_;
  int output_;
  int errors_;
  pid_t id_ = 0;
};

} // namespace compute::cli
