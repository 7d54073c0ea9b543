#include "compute/native.hpp"

#include "actors/manager/direct_request.hpp"
#include "actors/manager/manager_core.hpp"

#include <fmt/core.h>

namespace compute::detail {

task context_task(target where) {
  return [where](manager_core& core) {
    const auto& shared = core.engine_for(where)->open().context();
    return native::context{shared.device_id(), shared.native()};
  };
}

task adopt_context_task(native::context shared) {
  return [shared](manager_core& core) {
    auto reference = driver::share_context(shared.handle, shared.device);
    return core.add_device(driver::describe(shared.device), std::move(reference));
  };
}

task adopt_memory_task(_cl_mem* object, std::size_t element_size, bool is_image, target where) {
  return [=](manager_core& core) {
    const auto device = core.engine_for(where);
    auto shared = driver::share_memory(object, is_image);
    if (shared.context != device->open().context().native())
      throw failure{errc::invalid_argument,
                    "the memory object is of another context: adopt that, and name its device"};
    const auto kind = is_image ? image_block(shared.shape) : block_kind{shared.bytes};
    if (kind.bytes % element_size != 0)
      throw failure{errc::invalid_argument,
                    fmt::format("{} bytes are not a whole number of elements of {} bytes",
                                kind.bytes, element_size)};
    const auto root = std::make_shared<allocation>(device, kind, kind.bytes);
    root->divisible = !shared.is_sub_buffer;
    root->memory([&] {
      auto storage = std::make_shared<block>();
      storage->object = std::move(shared.object);
      return storage;
    });
    return operand{.resident = {root, 0, kind.bytes}, .shape = shared.shape};
  };
}

std::shared_ptr<completion> lend(const std::vector<operand>& lent, native::borrower use) {
  const auto add_steps = [&](job_plan& plan, output&) {
    std::vector<region> regions;
    regions.reserve(lent.size());
    for (const auto& value : lent)
      regions.push_back(plan.use(value.resident, usage::write));
    auto call = [use = std::move(use), regions](_cl_command_queue* queue,
                                                std::span<const driver::address> places) {
      std::vector<native::memory> handles;
      handles.reserve(places.size());
      for (std::size_t i = 0; i < places.size(); ++i)
        handles.push_back({places[i].object, places[i].offset, regions[i].bytes});
      use(queue, handles);
    };
    plan.steps.emplace_back(native_step{std::move(call), std::move(regions)});
  };
  return start([&](const std::shared_ptr<completion>& done) {
    submit_direct(lent.front().resident, "lend", add_steps, done);
  });
}

} // namespace compute::detail
