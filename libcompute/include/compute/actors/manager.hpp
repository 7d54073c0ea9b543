#pragma once

#include "compute/actors/tasks.hpp"
#include "compute/actors/type_ids.hpp"
#include "compute/values/statistics.hpp"

namespace compute {

struct operation;

/// Adds the library's message types and options. Call it before `config.parse` and before the actor
/// system exists.
void setup(caf::actor_system_config& config);

namespace detail {

std::vector<device> devices_of(const manager_core& core);
caf::expected<device> default_device_of(const manager_core& core);
caf::expected<device> find_device_of(const manager_core& core, std::string_view selector);
caf::expected<target> group_of(manager_core& core, const std::vector<target>& members);
statistics statistics_of(const manager_core& core);
caf::actor manager_actor_of(const manager_core& core);

} // namespace detail

/// The calls of `manager` and `async_manager`. Those that take time give a `Result`: a
/// `caf::expected` where they block, and a `pending` where they do not.
template <template <class> class Result>
class basic_manager {
public:
  /// Lists the devices of all platforms.
  std::vector<device> devices() const { return detail::devices_of(*state_); }

  /// Returns the device that serves calls without a target.
  caf::expected<device> default_device() const { return detail::default_device_of(*state_); }

  /// Returns the best device for an index, `gpu`, `cpu` or part of a name.
  caf::expected<device> find_device(std::string_view selector) const {
    return detail::find_device_of(*state_, selector);
  }

  /// Joins devices, nodes and other groups into one target. An actor there has the same handle type
  /// as on one device, and gives each request to the member that will finish first.
  caf::expected<target> make_group(const std::vector<target>& members) const {
    return detail::group_of(*state_, members);
  }

  /// Joins the available ones of `members`.
  template <std::same_as<device> Device>
  caf::expected<target> make_group(const std::vector<Device>& members) const {
    std::vector<target> available;
    for (const auto& next : members)
      if (next.available)
        available.emplace_back(next);
    return make_group(available);
  }

  /// Returns what the manager has done so far.
  compute::statistics statistics() const { return detail::statistics_of(*state_); }

  /// Returns the manager actor, to monitor or link. When it ends, so do all its actors. It
  /// answers `caf::get_atom` with the statistics.
  caf::actor handle() const { return detail::manager_actor_of(*state_); }

  /// Builds a program, or takes it from a cache.
  Result<program> build(source code, build_options options = {}, target where = {}) const {
    return run<program>(detail::build_task(std::move(code), std::move(options), where),
                        [](std::any&& built) { return std::any_cast<program>(std::move(built)); });
  }

  /// Spawns an actor for the kernel `name`, and gives its typed handle.
  ///
  /// `args` are one role for each parameter, in the kernel's order. Anywhere among them may stand
  /// an `nd_range` or a function of the request that returns one, a `ticket`, `map_request`,
  /// `map_reply`, `build_options`, `limits`, a `device`, and the options of scheduling.hpp.
  template <class... Args>
  auto spawn(source code, std::string name, Args... args) const {
    detail::kernel_description kernel{std::move(code), std::move(name)};
    (detail::add_argument(kernel, args), ...);
    const auto typed = detail::make_adapter(args...);
    return run_spawn(typed, detail::spawn_task(std::move(kernel), typed));
  }

  /// Spawns the actor that `what` describes, such as a pipeline. `options` are `limits`, a
  /// `device`, and those of scheduling.hpp.
  template <detail::spawnable Description, class... Options>
  auto spawn(const Description& what, const Options&... options) const {
    detail::actor_options actor;
    (actor.add(options), ...);
    auto [typed, work] = detail::spawner<Description>::prepare(what, actor);
    return run_spawn(typed, std::move(work));
  }

  // The built-in actors, defined in compute/algorithms/. `X` and `Y` are arrays as in roles.
  // `options` are `limits`, a `device`, those of scheduling.hpp, and those that a comment names.
  // With `ticket{}` among them, each request ends with a ticket. If `X` or `Y` is a `tensor`, it
  // also stands in place of `matrix<X>` or `matrix<Y>`.

  /// Spawns an actor that takes two `matrix<X>` and answers their product as a `matrix<Y>`.
  /// It and the other products take `matmul_options`. If `X` holds 16-bit floats, `Y` may hold
  /// `float`.
  template <class X, class Y = X, class... Options>
  auto spawn_matmul(const Options&... options) const;

  /// Spawns an actor that takes (alpha, A, B, beta, C), sets C to alpha A B + beta C, and answers
  /// it.
  template <class X, class... Options>
  requires(!detail::holds_narrow<X>) auto spawn_gemm(const Options&... options) const;

  /// Does the same for factors of 16 bits. C is a `matrix<Y>`, and alpha and beta are `float`.
  template <class X, class Y = X, class... Options>
  requires detail::holds_narrow<X>
  auto spawn_gemm(const Options&... options) const;

  /// Spawns an actor that takes a `matrix<X>` and an array `V`, and answers their product.
  template <class X, class Y = X, class V = X, class... Options>
  auto spawn_matvec(const Options&... options) const;

  /// Spawns an actor that answers the transpose of a `matrix<X>`.
  template <class X, class Y = X, class... Options>
  auto spawn_transpose(const Options&... options) const;

  /// Spawns an actor that reduces an array `X` to a `Y`: a number, or a `buffer` of one. `Y` is the
  /// element type by default, and may be wider. An index is a 64-bit integer.
  template <class X, class Y = typename detail::carrier_of<X>::element, class... Options>
  auto spawn_reduce(const operation& op, const Options&... options) const;

  /// Spawns an actor that reduces a `matrix<X>` to an array with one element for each row.
  template <class X, class Y = X, class... Options>
  auto spawn_reduce_rows(const operation& op, const Options&... options) const;

  /// Does the same for each column.
  template <class X, class Y = X, class... Options>
  auto spawn_reduce_columns(const operation& op, const Options&... options) const;

  /// Spawns an actor that answers the dot product of two arrays. `Y` is as in `spawn_reduce`.
  template <class X, class Y = typename detail::carrier_of<X>::element, class... Options>
  auto spawn_dot(const Options&... options) const;

  /// Spawns an actor that answers the running results of `op` over an array. It takes
  /// `scan_options`.
  template <class X, class Y = X, class... Options>
  auto spawn_scan(const operation& op, const Options&... options) const;

  /// Spawns an actor that answers, in their order, the elements `x` of an array for which the
  /// OpenCL C expression `condition` holds.
  template <class X, class Y = X, class... Options>
  auto spawn_filter(const std::string& condition, const Options&... options) const;

  /// Spawns an actor that answers a sorted copy of an array. It and the next take a `sort_order`.
  template <class X, class Y = X, class... Options>
  auto spawn_sort(const Options&... options) const;

  /// Spawns an actor that takes keys and as many values, and answers both, sorted by the keys.
  template <class Keys, class Values, class... Options>
  auto spawn_sort_by_key(const Options&... options) const;

  // These hold `float`, `double`, `std::int32_t` or `std::int64_t`, and a count, a k or a seed in a
  // request is a `std::int64_t`.

  /// Spawns an actor that takes an array and k, and answers the k largest values and their indices,
  /// best first. For a `matrix` or a `tensor`, it does so for each row. With
  /// `sort_order::ascending`, the smallest are the best.
  template <class X, class Y = X, class... Options>
  auto spawn_top_k(const Options&... options) const;

  /// Spawns an actor that takes an array or a matrix, a key for each of its rows, and n. It answers
  /// the sum, minimum or maximum of the rows with each key from 0 up to n.
  template <class X, class Keys, class Y = X, class... Options>
  auto spawn_reduce_by_key(const operation& op, const Options&... options) const;

  /// Spawns an actor that takes keys and n, and answers how often each key from 0 up to n occurs.
  template <class Keys, class Y = std::int64_t, class... Options>
  auto spawn_bincount(const Options&... options) const;

  /// Spawns an actor that takes an array, a number of bins, and the two ends of their range as
  /// `double`, and answers the count of each bin.
  template <class X, class Y = std::int64_t, class... Options>
  auto spawn_histogram(const Options&... options) const;

  /// Spawns an actor that takes a count and a seed, and answers so many reals from [0, 1).
  template <class Y, class... Options>
  auto spawn_uniform(const Options&... options) const;

  /// Does the same for the standard normal distribution.
  template <class Y, class... Options>
  auto spawn_normal(const Options&... options) const;

  /// Spawns an actor that takes a `csr_matrix` `A` and an array or a matrix `X`, and answers their
  /// product.
  template <class A, class X, class Y = X, class... Options>
  auto spawn_sparse_matmul(const Options&... options) const;

  /// Gives `count` elements with arbitrary contents.
  template <element T>
  Result<host_array<T>> make_host_array(std::size_t count, target where = {}) const {
    return run_for<host_array<T>>(detail::host_array_task(count, sizeof(T), where));
  }

  /// Gives an image with arbitrary contents. A `row_pitch` of zero means rows without padding.
  Result<host_image> make_host_image(const image_shape& shape, std::size_t row_pitch = 0,
                                     target where = {}) const {
    return run_for<host_image>(detail::host_image_task(shape, row_pitch, where));
  }

  /// Gives `count` zeros.
  template <element T>
  Result<buffer<T>> make_buffer(std::size_t count, target where = {}) const {
    return run_for<buffer<T>>(detail::zeroed_buffer_task(count, sizeof(T), where));
  }

  /// Gives a copy of `values`.
  template <element T>
  Result<buffer<T>> make_buffer(std::vector<T> values, target where = {}) const {
    return upload<buffer<T>>(std::move(values), where);
  }

  /// Gives a copy of `values`.
  template <element T>
  Result<buffer<T>> make_buffer(host_array<T> values, target where = {}) const {
    return upload<buffer<T>>(std::move(values), where);
  }

  /// Gives a copy of `values`, which are not needed once the call has returned.
  template <class T, std::size_t N>
  auto make_buffer(std::span<T, N> values, target where = {}) const {
    return make_buffer(std::vector(values.begin(), values.end()), where);
  }

  /// Gives an image of zeros.
  Result<image> make_image(const image_shape& shape, target where = {}) const {
    return run_for<image>(detail::zeroed_image_task(shape, where));
  }

  /// Gives a copy of `pixels`.
  Result<image> make_image(host_image pixels, target where = {}) const {
    return upload<image>(std::move(pixels), where);
  }

private:
  friend class manager;
  friend detail::access;

  explicit basic_manager(std::shared_ptr<detail::manager_core> core) : state_{std::move(core)} {}

  template <class T>
  Result<T> run(detail::task work, detail::converter<T> typed) const {
    return detail::run_task<Result, T>(*state_, std::move(work), typed);
  }

  template <class T>
  Result<T> run_for(detail::task work) const {
    return run<T>(std::move(work), detail::from_any<T>);
  }

  template <class T, class Values>
  Result<T> upload(Values values, target where) const {
    return run_for<T>(detail::upload_task(detail::to_operand(std::move(values)),
                                          std::is_same_v<T, image>, where));
  }

  template <class Adapter>
  Result<typename Adapter::handle> run_spawn(const std::shared_ptr<Adapter>&,
                                             detail::task work) const {
    return run<typename Adapter::handle>(std::move(work), [](std::any&& spawned) {
      return caf::actor_cast<typename Adapter::handle>(
          std::any_cast<caf::actor>(std::move(spawned)));
    });
  }

  std::shared_ptr<detail::manager_core> state_;
};

/// A manager's calls for use in event-based actors: none waits. It can be copied and kept, and
/// gives errors once the manager is gone.
using async_manager = basic_manager<pending>;

/// Owns the manager actor, which finds the devices, builds programs and spawns kernel actors.
/// Its calls block, and any thread may make them. Destroy it before the actor system.
class manager : public basic_manager<caf::expected> {
public:
  /// `selector` chooses the default device as in `find_device`. If it is empty, the option
  /// `compute.device` does, then `COMPUTE_DEVICE`, and else the best device is taken.
  explicit manager(caf::actor_system& system, std::string_view selector = {});

  manager(const manager&) = delete;
  manager& operator=(const manager&) = delete;

  /// Finishes the admitted work, fails what waits for a gate, and ends all its actors.
  ~manager();

  /// Returns the same calls in the form that never waits.
  async_manager async() const { return async_manager{state_}; }
};

} // namespace compute
