#include "engine/queue/batch.hpp"

#include "engine/queue/job_commands.hpp"
#include "engine/queue/staging.hpp"

#include <utility>

namespace compute::detail {

namespace {

/// What a watched result holds until it is written.
constexpr std::uint32_t unwritten_word = 0xFFA5C3E1;

/// Then the driver is asked, as the kernel may be slow, may have failed, or may have given that
/// word.
constexpr std::chrono::microseconds longest_watch{25};

} // namespace

bool batch::may_block() const {
  return std::any_of(jobs.begin(), jobs.end(), [](const job* subject) {
    return !subject->prepared || detail::may_block(*subject);
  });
}

bool batch::can_be_direct() const noexcept {
  const auto& first = *jobs.front();
  return slab_.can_be_direct() && first.slab_bytes > 0 && first.size->may_use_host &&
         std::all_of(jobs.begin() + 1, jobs.end(), [&](const job* subject) {
           return subject->merge_key != 0 && subject->merge_key == first.merge_key;
         });
}

void batch::merge(bool blocking_allowed) {
  auto room = slab::capacity;
  for (const auto* const subject : jobs)
    room -= subject->slab_bytes;
  // Jobs that can merge only read resident memory, so they may pass each other but no other job.
  std::size_t open = 0;
  const auto close_launches = [&] {
    for (; open < merged_count_; ++open) {
      auto& next = merged_[open];
      if (next.members.size() > 1 && next.prepare(device_, room, blocking_allowed)) {
        runs_.push_back(&next.whole);
        for (auto* const member : next.members) {
          member->batch_size = next.members.size();
          member->leads_batch = member == next.members.front();
        }
      } else {
        runs_.insert(runs_.end(), next.members.begin(), next.members.end());
        next.clear();
      }
    }
  };
  for (auto* const subject : jobs) {
    subject->inherit_failure();
    if (subject->merge_key == 0 || subject->error || jobs.size() == 1) {
      close_launches();
      runs_.push_back(subject);
      continue;
    }
    auto index = open;
    while (index < merged_count_ && !merged_[index].takes(*subject))
      ++index;
    if (index == merged_.size())
      merged_.emplace_back();
    merged_count_ = std::max(merged_count_, index + 1);
    merged_[index].members.push_back(subject);
  }
  close_launches();
}

// Such a result reaches host memory some microseconds before the driver reports the launch's end.
void batch::mark_unwritten() {
  const auto& subject = *jobs.front();
  const auto& result = subject.plan.written_once;
  if (!is_direct || jobs.size() > 1 || !result || !subject.bindings[result->slot].in_slab ||
      subject.trace || subject.error || !device_.context().quirks().passes_failures_on)
    return;
  auto* const start = slab_.host_address(subject.bindings[result->slot]);
  unwritten_.emplace(reinterpret_cast<std::uint32_t*>(start),
                     result->bytes / sizeof unwritten_word);
  std::fill(unwritten_->begin(), unwritten_->end(), unwritten_word);
}

void batch::move_slab(const char* direction, const std::function<void()>& move) {
  if (!device_.totals().trace) {
    move();
    return;
  }
  const auto shared =
      trace_commands({direction, direction, traced_commands::lane_track(lane)}, move);
  for (auto* const subject : jobs)
    if (subject->slab_bytes > 0)
      subject->trace->add(shared);
}

void batch::enqueue(bool blocking_allowed) noexcept {
  std::optional<driver::command_log> log;
  if (!device_.context().quirks().passes_failures_on)
    log.emplace(commands_);
  try {
    merge(blocking_allowed);
    slab_.place(runs_, is_direct);
    for (std::size_t i = 0; i < merged_count_; ++i)
      merged_[i].gather(slab_, device_.totals());
    mark_unwritten();
    move_slab("upload", [this] { slab_.enqueue_upload(queue()); });
    for (auto* const subject : runs_) {
      try {
        subject->inherit_failure();
        // The last command's own event is cheaper than a marker.
        const bool last = subject == runs_.back() && !slab_.needs_download() && !unwritten_;
        if (subject->error)
          continue;
        if (!std::exchange(subject->prepared, true))
          bind_memory(*subject, device_);
        if (device_.context().quirks().cuts_loops_short)
          subject->witness = std::make_shared<const driver::loop_witness>(device_.context());
        enqueue_slice(device_, lane, *subject, last ? &done_ : nullptr);
      } catch (...) {
        subject->fail(current_failure());
        done_ = nullptr;
        unwritten_.reset();
      }
    }
    if (slab_.needs_download())
      move_slab("download", [this] { slab_.enqueue_download(queue(), &done_); });
    else if (!done_ && !unwritten_)
      done_ = queue().marker();
    queue().flush();
  } catch (...) {
    fail_all();
    done_ = nullptr;
    unwritten_.reset();
  }
}

bool batch::is_written() noexcept {
  const auto is_unwritten = [](std::uint32_t& word) {
    return std::atomic_ref{word}.load(std::memory_order_acquire) == unwritten_word;
  };
  if (!unwritten_)
    return false;
  auto& words = *unwritten_;
  for (const auto limit = std::chrono::steady_clock::now() + longest_watch;
       !words.empty() && std::chrono::steady_clock::now() < limit;)
    words = {std::find_if(words.begin(), words.end(), is_unwritten), words.end()};
  if (words.empty())
    return true;
  unwritten_.reset();
  try {
    done_ = queue().marker();
    queue().flush();
  } catch (...) {
    fail_all();
    done_ = nullptr;
  }
  return false;
}

bool batch::has_ended() noexcept {
  if (unwritten_ && is_written())
    return true;
  const auto state = done_ ? driver::progress_of(done_) : driver::progress::failed;
  is_complete_ = state == driver::progress::complete && (slab_.needs_download() || is_direct);
  return state != driver::progress::under_way;
}

void batch::await() noexcept {
  if (unwritten_ && is_written()) {
    unwritten_.reset();
    return;
  }
  try {
    if (!done_)
      queue().finish();
    else if (!std::exchange(is_complete_, false))
      queue().wait(done_);
    for (const auto& command : commands_)
      queue().wait(command);
  } catch (...) {
    fail_all();
  }
  for (auto* const subject : runs_) {
    try {
      if (const auto witness = std::exchange(subject->witness, nullptr); witness && !subject->error)
        witness->check(queue());
    } catch (...) {
      subject->fail(current_failure());
    }
  }
  commands_.clear();
  done_ = nullptr;
  const auto has_driver_failed = [](const job* subject) { return subject->driver_failed; };
  if (std::any_of(jobs.begin(), jobs.end(), has_driver_failed) ||
      std::any_of(runs_.begin(), runs_.end(), has_driver_failed))
    device_.probe(lane);
}

void batch::settle(merged_launch& merged) noexcept {
  auto& whole = merged.whole;
  bool is_doubtful = false;
  for (std::size_t i = 0; i < whole.bindings.size(); ++i) {
    try {
      if (const auto& memory = whole.plan.slots[i]; memory.check && !whole.error)
        memory.check({slab_.host_address(whole.bindings[i]), memory.result.bytes});
    } catch (...) {
      is_doubtful = true; // It does not show whose fault that was.
    }
  }
  for (auto* const member : merged.members) {
    member->must_repeat = is_doubtful && !member->error;
    member->is_atypical = whole.is_atypical || is_doubtful;
    if (whole.error)
      member->fail(*whole.error);
    if (whole.trace)
      for (const auto& commands : whole.trace->entries)
        member->trace->add(commands);
  }
  merged.clear();
}

void batch::retire() noexcept {
  await();
  for (std::size_t i = 0; i < merged_count_; ++i)
    settle(merged_[i]);
  merged_count_ = 0;
  runs_.clear();
  for (auto* const subject : jobs) {
    try {
      subject->inherit_failure();
      if (subject->error || subject->goes_on || subject->must_repeat)
        continue;
      slab_.unload(*subject);
      for (const auto& memory : subject->plan.slots)
        if (memory.check && subject->batch_size == 1)
          memory.check({memory.result.data, memory.result.bytes});
    } catch (...) {
      subject->fail(current_failure());
    }
  }
}

void batch::fail_all() noexcept {
  const auto cause = current_failure();
  for (auto* const subject : jobs)
    subject->fail(cause);
}

} // namespace compute::detail
