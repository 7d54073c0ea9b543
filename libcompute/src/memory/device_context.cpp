#include "memory/device_context.hpp"

#include "compute/values/errc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include <unistd.h>

namespace compute::detail {

namespace {

std::size_t host_memory_size() {
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

std::unique_ptr<block> mapped_block(driver::memory object, std::size_t bytes,
                                    const std::shared_ptr<driver::queue>& queue) {
  auto result = std::make_unique<block>();
  result->object = std::move(object);
  result->host = queue->map(result->object.get(), bytes);
  result->mapped = true;
  result->free_host = [queue, held = result->object.get(), data = result->host] {
    queue->unmap(held, data);
  };
  return result;
}

/// Tells whether the host and the device see each other's writes to a buffer over host memory, with
/// no command between them. The first use proves nothing, as a driver may copy the memory then.
bool shares_writes(const driver::context& context, driver::queue& queue) {
  constexpr std::size_t half = 2048;
  const auto memory = heap_block(2 * half);
  const std::span bytes{memory->host, 2 * half};
  std::ranges::fill(bytes, std::byte{0});
  memory->object = context.wrap(bytes.data(), bytes.size());
  for (const auto value : {std::byte{1}, std::byte{2}}) {
    std::ranges::fill(bytes.first(half), value);
    driver::event done;
    queue.copy({memory->object.get(), 0}, {memory->object.get(), half}, half, &done);
    queue.wait(done);
    if (!std::ranges::equal(bytes.first(half), bytes.last(half)))
      return false;
  }
  return true;
}

} // namespace

device_context::device_context(const driver::physical_device& device, _cl_context* adopted,
                               const settings& options, std::shared_ptr<counters> totals,
                               std::size_t lanes)
    : context_{std::make_shared<driver::context>(device, adopted, totals->trace != nullptr)},
      housekeeping_{std::make_shared<driver::queue>(*context_)}, totals_{std::move(totals)},
      in_place_{options.in_place && device.info.shares_host_memory},
      coherent_{in_place_ && context_->quirks().coherent_host_memory &&
                shares_writes(*context_, *housekeeping_)},
      formats_2d_{context_->image_formats(2)}, formats_3d_{context_->image_formats(3)} {
  while (queues_.size() < lanes)
    queues_.emplace_back(*context_);
  make_device_block_ = [context = context_, queue = housekeeping_, totals = totals_,
                        coherent = coherent()](const block_kind& kind) {
    // Host memory of our own can have huge pages.
    const bool is_image = !kind.image.size.empty();
    auto result = coherent && !is_image ? heap_block(kind.bytes) : std::make_unique<block>();
    if (kind.form == image_form::line_buffer)
      result->texels = context->make_buffer(kind.bytes);
    result->object = is_image   ? context->make_image(kind.image, kind.form, result->texels.get())
                     : coherent ? context->wrap(result->host, kind.bytes)
                                : context->make_buffer(kind.bytes);
    // A driver may allocate at the first use, which then blocks and can fail.
    if (!context->info().shares_host_memory)
      queue->touch(result->object.get());
    ++totals->device_allocations;
    return result;
  };
  make_host_block_ = [context = context_, queue = housekeeping_, totals = totals_,
                      in_place = in_place_](const block_kind& kind) {
    ++totals->host_allocations;
    return in_place ? heap_block(kind.bytes)
                    : mapped_block(context->make_pinned(kind.bytes), kind.bytes, queue);
  };
  const auto& info = device.info;
  const auto host_size = host_memory_size();
  const auto share = [this](counter& bytes) { return std::shared_ptr<counter>{totals_, &bytes}; };
  device_pool_ = std::make_shared<memory_pool>(
      make_device_block_,
      memory_pool::limits{info.max_allocation, std::min(options.pool_size, info.global_memory / 2),
                          info.global_memory},
      share(totals_->device_bytes_in_use), share(totals_->device_bytes_idle));
  host_pool_ = std::make_shared<memory_pool>(
      make_host_block_,
      memory_pool::limits{info.max_allocation, std::min(options.pool_size, host_size / 4),
                          host_size},
      share(totals_->host_bytes_in_use), share(totals_->host_bytes_idle));
}

std::unique_ptr<block> device_context::make_device_block(const block_kind& kind) const {
  auto result = make_device_block_(kind);
  // A driver that shares the host's memory may also allocate at the first use.
  if (context_->info().shares_host_memory && !coherent())
    housekeeping_->touch(result->object.get());
  return result;
}

std::unique_ptr<block> device_context::make_host_block(const block_kind& kind) const {
  return make_host_block_(kind);
}

std::unique_ptr<block> device_context::make_host_located_block(std::size_t bytes) const {
  auto object = context_->make_host_located(bytes);
  return object ? mapped_block(std::move(object), bytes, housekeeping_) : nullptr;
}

void device_context::check_image(const image_shape& shape) const {
  const auto& info = context_->info();
  if (!info.images)
    throw failure{errc::unsupported, driver::no_images_on(info)};
  const auto dimensions = shape.size.size();
  if (dimensions < 2)
    throw failure{errc::invalid_argument,
                  fmt::format("an image has 2 or 3 dimensions, not {}", dimensions)};
  const auto& limit = dimensions == 2 ? info.max_image_2d : info.max_image_3d;
  for (std::size_t i = 0; i < dimensions; ++i)
    if (shape.size[i] > limit[i])
      throw failure{errc::invalid_argument,
                    fmt::format("an image of {} is larger than the device's limit of {}",
                                to_string(shape.size), to_string(limit))};
  const auto& formats = dimensions == 2 ? formats_2d_ : formats_3d_;
  if (std::find(formats.begin(), formats.end(), shape.format) != formats.end())
    return;
  std::string list;
  for (const auto& format : formats)
    list += (list.empty() ? "" : ", ") + to_string(format);
  throw failure{errc::unsupported,
                fmt::format("the device has no {}D images of the format {}; it supports: {}",
                            dimensions, to_string(shape.format), list)};
}

void device_context::probe(std::optional<std::size_t> lane) noexcept {
  probe(lane ? queues_[*lane] : *housekeeping_);
}

void device_context::probe(driver::queue& probed) noexcept {
  // A lost context refuses everything. One failure more may be chance, so it takes two.
  for (int tries = 0; tries < 2; ++tries) {
    try {
      probed.wait(probed.marker());
      return;
    } catch (const std::exception&) {
      continue;
    }
  }
  lost_ = true;
}

void device_context::close() {
  device_pool_->close();
  host_pool_->close();
}

} // namespace compute::detail
