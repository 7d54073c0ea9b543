#pragma once

#include "compute/actors/spawn_arguments.hpp"

/// What a manager does, untyped. A task may block, and throws `failure`.
namespace compute::detail {

class manager_core;

using task = std::function<std::any(manager_core&)>;

/// Lets `spawn` take a `Description`. A specialization has a static `prepare(description,
/// actor_options)`, which returns a pair: a shared `typed_adapter`, and a task that gives the
/// actor.
template <class Description>
struct spawner {};

template <class Description>
concept spawnable = requires(const Description& what) {
  spawner<Description>::prepare(what, actor_options{});
};

/// Gives a `program`.
task build_task(source code, build_options options, target where);

/// Gives a `caf::actor`.
task spawn_task(kernel_description kernel, std::shared_ptr<message_adapter> typed);

// The rest give an `operand`.

task host_array_task(std::size_t count, std::size_t element_size, target where);

task host_image_task(const image_shape& shape, std::size_t row_pitch, target where);

task zeroed_buffer_task(std::size_t count, std::size_t element_size, target where);

task zeroed_image_task(const image_shape& shape, target where);

/// Copies a host array or image to the device.
task upload_task(operand values, bool is_image, target where);

/// Copies a tensor or a sparse matrix to the device.
task shaped_upload_task(operand values, std::size_t element_size, target where);

/// Runs a task on this thread.
caf::expected<std::any> run_now(manager_core& core, const task& work);

/// Sends a task to the manager actor, which runs it on a thread of its own.
std::shared_ptr<completion> run_later(manager_core& core, task work);

/// Runs a task in the way that `Result` stands for: `caf::expected` or `pending`.
template <template <class> class Result, class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): some instances keep it
Result<T> run_task(manager_core& core, task work, converter<T> typed) {
  if constexpr (std::is_same_v<Result<T>, pending<T>>)
    return {run_later(core, std::move(work)), typed};
  else
    return convert(run_now(core, work), typed);
}

} // namespace compute::detail
