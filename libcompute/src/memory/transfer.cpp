#include "memory/transfer.hpp"

#include "values/checked.hpp"

#include <algorithm>
#include <cstring>

namespace compute::detail {

namespace {

constexpr std::size_t largest_chunk = std::size_t{4} << 20;

} // namespace

std::size_t transfer::lane_count() {
  return std::clamp<std::size_t>(std::thread::hardware_concurrency() / 2, 2, 8);
}

void transfer::move(std::byte* host, driver::address place, std::size_t bytes,
                    job_trace* trace) try {
  driver::event done;
  using track = traced_commands::track;
  if (way_ == direction::upload)
    traced(trace, "upload", track::upload, [&] { queue_.write(place, host, bytes, &done); });
  else
    traced(trace, "download", track::download, [&] { queue_.read(place, host, bytes, &done); });
  queue_.wait(done);
} catch (...) {
  device_.probe(queue_);
  throw;
}

void transfer::run(const host_memory& host, driver::memory_ref object, job_trace* trace) {
  if (host.bytes == 0)
    return;
  auto& totals = device_.totals();
  (way_ == direction::upload ? totals.bytes_uploaded : totals.bytes_downloaded) += host.bytes;
  if (device_.in_place() || device_.context().quirks().one_waiter_per_queue ||
      host.pool.lock() == device_.host_pool()) {
    move(host.data, {object, 0}, host.bytes, trace);
    return;
  }
  const auto chunk =
      std::clamp(round_up(host.bytes / (2 * lane_count()), 4096), small_transfer, largest_chunk);
  const auto lanes = std::min(lane_count(), round_up(host.bytes, chunk) / chunk);
  while (lanes_.size() < lanes)
    lanes_.push_back(device_.make_host_block({largest_chunk}));
  std::atomic<std::size_t> next{0};
  helpers_.for_each(lanes, [&](std::size_t lane) {
    auto* const pinned = lanes_[lane]->host;
    for (std::size_t offset = 0; (offset = next.fetch_add(chunk)) < host.bytes;) {
      const auto bytes = std::min(chunk, host.bytes - offset);
      if (way_ == direction::upload)
        std::memcpy(pinned, host.data + offset, bytes);
      move(pinned, {object, offset}, bytes, trace);
      if (way_ == direction::download)
        std::memcpy(host.data + offset, pinned, bytes);
    }
  });
}

} // namespace compute::detail
