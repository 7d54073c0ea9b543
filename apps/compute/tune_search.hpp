#pragma once

#include "algorithms/tuning.hpp"

#include <algorithm>
#include <future>
#include <random>

namespace compute::cli {

/// A built set of parameters.
struct candidate {
  /// Returns the seconds of one run.
  std::function<double()> time;
  /// Tells whether its results are right.
  std::function<bool()> is_right;
};

/// Looks for the quickest parameters of a family, nearest to the best so far first.
class tuning_search {
public:
  using tuning = detail::tuning;

  struct trial {
    tuning values;
    /// Zero if it failed.
    double seconds = 0;
    std::string fault{};
  };

  /// `build` may throw, and is called on up to `threads` threads at once.
  tuning_search(const detail::kernel_family& family, std::function<candidate(const tuning&)> build,
                std::size_t threads)
      : build_{std::move(build)}, threads_{threads}, untried_{{}} {
    for (const auto& knob : family.knobs) {
      for (auto& partial : std::exchange(untried_, {})) {
        for (const auto choice : knob.choices) {
          partial[knob.name] = choice;
          untried_.push_back(partial);
        }
      }
    }
    std::erase_if(untried_, [&](const tuning& values) { return !family.fits(values); });
    std::shuffle(untried_.begin(), untried_.end(), std::mt19937{std::random_device{}()});
  }

  /// Makes `values` the ones to beat. Throws if they do not work.
  void start(const tuning& values) {
    std::erase(untried_, values);
    leader_ = build_(values);
    if (!leader_.is_right())
      throw std::runtime_error{"the kernels give a wrong result on this device"};
    best_ = {values, leader_.time()};
  }

  bool finished() const noexcept { return untried_.empty(); }

  const trial& best() const noexcept { return best_; }

  /// Tries the next few, and returns how they did.
  std::vector<trial> step() {
    const auto distance = [this](const tuning& values) {
      return std::count_if(values.begin(), values.end(),
                           [this](const auto& x) { return best_.values.at(x.first) != x.second; });
    };
    std::stable_sort(untried_.begin(), untried_.end(),
                     [&](const tuning& x, const tuning& y) { return distance(x) > distance(y); });
    std::vector<trial> trials;
    std::vector<std::future<candidate>> builds;
    for (; trials.size() < threads_ && !finished(); untried_.pop_back()) {
      trials.push_back({untried_.back()});
      builds.push_back(std::async(std::launch::async, build_, untried_.back()));
    }
    for (const auto& next : builds)
      next.wait();
    for (std::size_t i = 0; i < trials.size(); ++i) {
      try {
        judge(builds[i].get(), trials[i]);
      } catch (const std::exception& error) {
        trials[i] = {trials[i].values, 0, error.what()};
      }
    }
    return trials;
  }

private:
  /// A winner must be this much quicker, twice, or noise would choose it.
  static constexpr double margin = 0.985;

  void judge(candidate next, trial& result) {
    result.seconds = next.time();
    if (result.seconds >= margin * best_.seconds)
      return;
    if (!next.is_right())
      throw std::runtime_error{"its result is wrong"};
    if (next.time() >= margin * leader_.time())
      return;
    leader_ = std::move(next);
    best_ = result;
  }

  std::function<candidate(const tuning&)> build_;
  std::size_t threads_;
  std::vector<tuning> untried_;
  candidate leader_;
  trial best_;
};

} // namespace compute::cli
