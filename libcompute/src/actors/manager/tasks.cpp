#include "compute/actors/tasks.hpp"

#include "actors/kernel/kernel_planner.hpp"
#include "actors/kernel/kernel_shapes.hpp"
#include "actors/manager/direct_request.hpp"
#include "actors/manager/manager_core.hpp"
#include "actors/manager/placement.hpp"
#include "actors/shapes.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

program_cache::program_ptr obtain(manager_core& core, const source& code,
                                  const std::optional<build_options>& options, target where) {
  const auto& state = access::state(code);
  if (!state.is_built)
    return core.build(core.engine_for(where), code, options.value_or(build_options{}));
  auto built = access::state(state.built);
  if (!built || options)
    throw failure{errc::invalid_source, built ? "a built program takes no build options"
                                              : "the program is empty, or joined to other sources"};
  built = core.current(std::move(built));
  if (core.engine_for(index_of(where) ? where : target{built->owner->info()}) != built->owner)
    throw failure{errc::invalid_argument, "the program was built for another device or manager"};
  return built;
}

/// Replaces a program for a group or another node with what it was made from.
void unfold(source& code, std::optional<build_options>& options, target& where) {
  const auto built = access::state(access::state(code).built);
  if (!built || options || !built->origin)
    return;
  code = built->origin->code;
  options = built->origin->options;
  if (!index_of(where))
    where = built->origin->where;
}

/// Returns the group or node that `where` names, or null.
std::shared_ptr<placement> away(manager_core& core, const source& code, target where) {
  auto result = core.placement_for(where);
  if (result && access::state(code).is_built)
    throw failure{errc::invalid_argument,
                  "a group or node takes source, or a program that was built for one"};
  return result;
}

/// Returns the pool for host values on their way to `where`, if there is one.
std::shared_ptr<memory_pool> host_pool_for(manager_core& core, target where) {
  if (core.placement_for(where) && core.devices().empty())
    return nullptr;
  return core.engine_for(route_of(where) == 0 ? where : target{})->open().host_pool();
}

/// A job can hold a dropped buffer for a moment after later work has been answered.
std::shared_ptr<block> acquire_patiently(memory_pool& pool, const block_kind& kind) {
  for (int tries = 1;; ++tries) {
    try {
      return pool.acquire(kind);
    } catch (const failure& error) {
      if (error.code() != errc::out_of_memory || tries == 50)
        throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{4});
  }
}

/// Creates resident memory now, so that a lack of it is this call's error, and has `fill` plan its
/// contents.
template <class Fill>
operand make_resident(const std::shared_ptr<engine>& device, const block_kind& kind, Fill fill) {
  device_memory memory;
  submit_direct(device, "allocation", [&](job_plan& plan, output&) {
    memory = plan.allocate(kind, kind.bytes);
    memory.root->memory([&] { return acquire_patiently(device->open().device_pool(), kind); });
    fill(plan, plan.use(memory, usage::overwrite));
  });
  return {.resident = std::move(memory)};
}

template <class Fill>
operand make_image(const std::shared_ptr<engine>& device, const image_shape& shape, Fill fill) {
  device->open().check_image(shape);
  auto result = make_resident(device, image_block(shape), fill);
  result.shape = shape;
  return result;
}

void zero(job_plan& plan, region memory) {
  plan.zero(memory);
}

} // namespace

task build_task(source code, build_options options, target where) {
  return [code = std::move(code), options = std::move(options), where](manager_core& core) {
    const bool is_built = access::state(code).is_built;
    auto text = code;
    auto flags = is_built ? std::nullopt : std::optional{options};
    auto place = where;
    unfold(text, flags, place);
    if (const auto other = away(core, text, place))
      return other->build(core, text, *flags);
    return access::make<program>(obtain(core, text, flags, place));
  };
}

task spawn_task(kernel_description kernel, std::shared_ptr<message_adapter> typed) {
  unfold(kernel.code, kernel.options, kernel.actor.where);
  return [kernel = std::move(kernel), typed = std::move(typed)](manager_core& core) mutable {
    settle_shapes(kernel, typed->shapes);
    const auto where = kernel.actor.where;
    if (const auto other = away(core, kernel.code, where))
      return other->spawn(core, kernel, typed);
    if (!access::state(kernel.code).is_built)
      check_device_support(kernel, core.engine_for(where)->info());
    auto program = obtain(core, kernel.code, kernel.options, where);
    return core.spawn(std::make_shared<kernel_planner>(std::move(program), kernel, *typed), typed,
                      kernel.actor);
  };
}

task host_array_task(std::size_t count, std::size_t element_size, target where) {
  return [=](manager_core& core) {
    const auto bytes = checked_multiply(count, element_size);
    return operand{.host = allocate_host(bytes, host_pool_for(core, where))};
  };
}

task host_image_task(const image_shape& shape, std::size_t row_pitch, target where) {
  return [=](manager_core& core) {
    if (route_of(where) == 0)
      core.engine_for(where)->open().check_image(shape);
    const auto row = checked_multiply(shape.size[0], shape.format.size());
    const auto channel = shape.format.size() / shape.format.channels();
    if (row_pitch != 0 && (row_pitch < row || row_pitch % channel != 0))
      throw failure{errc::invalid_argument,
                    fmt::format("a row pitch of {} bytes must be at least {} and a multiple of {}",
                                row_pitch, row, channel)};
    const auto pitch = std::max(row_pitch, row);
    const auto bytes = checked_multiply(pitch, shape.size[1] * shape.size.value_or(2, 1));
    return operand{allocate_host(bytes, host_pool_for(core, where)), {}, shape, pitch};
  };
}

task zeroed_buffer_task(std::size_t count, std::size_t element_size, target where) {
  return [=](manager_core& core) {
    const auto bytes = checked_multiply(count, element_size);
    if (const auto other = core.placement_for(where))
      return other->make_resident(core, {.host = {.bytes = bytes}}, false);
    return make_resident(core.engine_for(where), {bytes}, zero);
  };
}

task zeroed_image_task(const image_shape& shape, target where) {
  return [=](manager_core& core) {
    if (const auto other = core.placement_for(where))
      return other->make_resident(core, {.shape = shape}, true);
    return make_image(core.engine_for(where), shape, zero);
  };
}

task upload_task(operand values, bool is_image, target where) {
  return [values = std::move(values), is_image, where](manager_core& core) {
    if (const auto other = core.placement_for(where))
      return other->make_resident(core, values, is_image);
    const auto device = core.engine_for(where);
    const auto fill = [&](job_plan& plan, region to) {
      // Nobody else knows the buffer yet, so a large upload can go straight into it.
      if (!is_image && to.bytes > small_transfer)
        plan.slots[to.slot].source = values.host;
      else
        plan.copy(upload_tight(plan, values), to);
    };
    return is_image ? make_image(device, values.shape, fill)
                    : make_resident(device, {values.bytes()}, fill);
  };
}

task shaped_upload_task(operand values, std::size_t element_size, target where) {
  const auto length = values.bytes() / element_size;
  auto upload = upload_task({std::exchange(values.host, {})}, false, where);
  return [values = std::move(values), length, upload = std::move(upload)](manager_core& core) {
    if (values.axes)
      check_axes(*values.axes, length);
    auto result = values;
    result.resident = std::any_cast<operand>(upload(core)).resident;
    return result;
  };
}

caf::expected<std::any> run_now(manager_core& core, const task& work) {
  return attempt([&] { return work(core); });
}

std::shared_ptr<completion> run_later(manager_core& core, task work) {
  return start([&](const std::shared_ptr<completion>& done) { core.send(std::move(work), done); });
}

} // namespace compute::detail
