#pragma once

#include "engine/schedule/fair_queue.hpp"

#include <span>
#include <vector>

namespace compute::detail {

/// Decides what one device runs next, and on which of its in-order queues, which are called lanes.
/// It has no thread and no clock: it is told of arrivals, of ends and of the time, in seconds.
///
/// The backlog stays here, where it can be overtaken, merged and dropped. Work that is known to be
/// brief is handed over in batches, up to the horizon. Any other takes a lane for itself, and while
/// such work fills the device, nothing follows it.
class scheduler {
public:
  /// The most batches that are under way at once.
  static constexpr std::size_t max_batches = 6;

  /// The most launches of different requests in a batch, and the most requests in one launch
  /// unless `batching` asks for more.
  static constexpr std::size_t max_launches = 64;
  static constexpr std::size_t max_merged = 256;

  /// `horizon` is how much work the driver should hold, and how long a slice should take.
  scheduler(std::size_t lanes, double horizon) : lane_count_{lanes}, horizon_{horizon} {}

  double horizon() const noexcept { return horizon_; }

  /// Adds a job that is ready. One that `resumes` has had its turn before.
  void add(candidate& ready, bool resumes = false);

  /// Takes a waiting job away.
  void remove(candidate& waiting) noexcept;

  /// Tells whether a job would now run in slices.
  bool would_slice(const candidate& subject) const noexcept;

  /// Stops waiting for batches to fill.
  void hurry() noexcept { hurried_ = true; }

  // -- forming a batch --------------------------------------------------------------------------

  /// Returns the next job of the batch that is being formed, or null. The caller must `accept` or
  /// `remove` it, or else `close` the batch.
  candidate* offer(double now);

  /// Adds the offered job to the batch, and returns the batch's lane.
  std::size_t accept(candidate& offered);

  /// Ends the batch, and returns its lane unless it is empty. The lane takes no other until
  /// `launched` is called.
  std::optional<std::size_t> close(double now);

  void launched(std::size_t lane) noexcept { lanes_[lane].is_filling = false; }

  /// Reports the end of a lane's oldest batch, and returns how long it took.
  double end(std::size_t lane, std::span<candidate* const> jobs, double now);

  // -- observers --------------------------------------------------------------------------------

  bool has_waiting() const noexcept { return !queue_.empty(); }

  std::size_t batches() const noexcept { return batches_; }

  /// Returns when `offer` may give more though nothing else has happened, as of its last call.
  std::optional<double> next_review() const noexcept { return review_; }

private:
  /// How many brief batches keep a device busy. While there are that many, the next one grows.
  static constexpr std::size_t window = 3;

  /// What a job or a batch is expected to be.
  enum class length : std::uint8_t { brief, slice, unknown, lengthy };

  struct batch {
    length kind = length::brief;
    double seconds = 0;
    double width = 0;
    bool is_steady = true;
    /// Whether it has shared the device with long work, so that its time says little.
    bool is_disturbed = false;
    const account* payer = nullptr;
    double started = 0;
  };

  struct lane_state {
    /// Oldest first.
    std::vector<batch> under_way;
    bool is_filling = false;
    double last_end = 0;
    /// The jobs that need this lane, while it is stuck.
    waiting_line parked;
  };

  /// The device's state at one moment.
  struct survey {
    /// For each lane, whether it has work that may take long.
    std::array<bool, max_lanes> stuck{};
    std::size_t free_lanes = 0;
    /// The parts of the device taken by long work, by slices, and by work that might turn out long.
    double blocked = 0;
    double sliced = 0;
    double doubtful = 0;
    /// Whether the driver has enough brief work.
    bool saturated = false;
  };

  /// What to do with the job whose turn it is.
  struct verdict {
    enum class action : std::uint8_t { run, skip, wait, park, refile };
    action what;
    std::size_t lane = 0;
  };

  /// The batch that is being formed.
  struct draft {
    batch whole{};
    std::size_t lane = 0;
    std::size_t jobs = 0;
    std::size_t launches = 0;
    /// The last launch: its key, its jobs, and their widths together.
    std::size_t merge_key = 0;
    std::size_t merged = 0;
    double merged_width = 0;
    const waiting_line* line = nullptr;
  };

  length length_of(const candidate& subject) const noexcept;
  bool is_long(const candidate& subject) const noexcept;
  double seconds_of(const candidate& subject) const noexcept;
  void forget_bypass(candidate& subject) noexcept;
  survey look(double now);
  bool is_gathering(const candidate& head, double now);
  verdict place(const candidate& head, const survey& device) const;
  verdict place_freely(const candidate& head, const survey& device) const;
  bool may_follow(const candidate& subject, std::size_t index) const;
  bool merges(const candidate& subject) const noexcept;
  bool fits(const candidate& subject) const;
  std::pair<candidate*, verdict> choose(double now);
  candidate* offer_first(double now);
  void review_by(double when) noexcept { review_ = std::min(review_.value_or(when), when); }

  std::size_t lane_count_;
  double horizon_;
  fair_queue queue_{fair_queue::purpose::running};
  std::array<lane_state, max_lanes> lanes_;
  std::size_t batches_ = 0;
  /// The long jobs whose turns others have taken, the earliest first.
  std::vector<candidate*> bypassed_;
  std::vector<candidate*> skipped_;
  draft draft_;
  survey survey_;
  std::optional<double> review_;
  bool hurried_ = false;
  /// Whether any job has needed the first lane. Long work then leaves it free if it can.
  bool spares_first_lane_ = false;
};

} // namespace compute::detail
