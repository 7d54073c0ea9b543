#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>

namespace compute::detail {

/// Returns the time in seconds, from an arbitrary start.
inline double seconds_now() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// Learns how long work takes. Work has any unit, and each factor of four is measured apart, since
/// small work is mostly overhead.
class speedometer {
public:
  /// The first sample of a size only warms up: it includes compiling and allocating.
  void note(double work, double seconds, double now);

  /// Returns the seconds, if work of about this size has been measured lately.
  std::optional<double> measured(double work, double now) const;

  /// Returns the seconds, from the nearest size that has been.
  std::optional<double> estimate(double work, double now) const;

private:
  struct record {
    bool warm = false;
    /// Sums in which older samples count less.
    double work = 0;
    double seconds = 0;
    /// A member that was slow once gets another chance then.
    double expires = 0;
  };

  static constexpr std::size_t sizes = 32;

  static std::size_t size_of(double work);

  std::array<record, sizes> records_{};
};

} // namespace compute::detail
