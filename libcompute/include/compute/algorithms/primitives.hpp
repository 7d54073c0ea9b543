#pragma once

#include "compute/algorithms/sort.hpp"

namespace compute {

namespace detail {

/// The same kind of array as `X`, with elements of the type `T`.
template <class X, class T>
struct with_elements {
  using type = T;
};

template <template <class> class Holder, class X, class T>
requires(!element<Holder<X>> &&
         !std::is_same_v<Holder<X>, std::vector<X>>) struct with_elements<Holder<X>, T> {
  using type = Holder<typename with_elements<X, T>::type>;
};

template <class X>
using element_in = typename carrier_of<X>::element;

/// Describes a primitive. Its types are those of `First` and the other arrays, in the order of the
/// request and then the reply.
template <class Own, class First, class... Others, class... Options>
algorithm_spec describe_primitive(const char* name, const Options&... options) {
  static_assert(((number<element_in<Others>> && std::is_signed_v<element_in<Others>>)&&...) &&
                    number<element_in<First>> && std::is_signed_v<element_in<First>>,
                "compute: this actor takes float, double, std::int32_t and std::int64_t");
  auto spec = describe_arrays<First, First, Own>(name, options...);
  spec.types = {array_type_of<message_type<First>>, array_type_of<message_type<Others>>...};
  return spec;
}

template <class Keys, class Counts = std::int64_t>
constexpr void require_keys_and_counts() {
  static_assert(std::integral<element_in<Keys>>, "compute: keys are integers");
  static_assert(std::is_same_v<element_in<Counts>, std::int64_t>,
                "compute: counts are std::int64_t");
}

template <class X, class Y>
constexpr void require_same_kind() {
  static_assert(is_shaped<X> == is_shaped<Y>,
                "compute: this actor answers an array with an array, and a matrix with a matrix");
}

template <class Y, class... Options>
auto describe_random(const char* name, const Options&... options) {
  static_assert(std::floating_point<element_in<Y>>, "compute: random numbers are float or double");
  const auto typed = adapter_for<message_type<Y>, std::int64_t, std::int64_t>(options...);
  return std::pair{typed, algorithm_task(describe_primitive<void, Y>(name, options...), typed)};
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_top_k(const Options&... options) const {
  using namespace detail;
  require_same_numbers<X, Y>();
  require_same_kind<X, Y>();
  using indices = typename with_elements<Y, std::int64_t>::type;
  const auto typed = adapter_for<std::tuple<message_type<Y>, message_type<indices>>,
                                 message_type<X>, std::int64_t>(options...);
  auto spec = describe_primitive<sort_order, X, Y, indices>("top_k", options...);
  // Without an order, it takes the largest.
  const bool has_order = (std::is_same_v<Options, sort_order> || ...);
  spec.set("smallest", spec.options.erase("order") == 0 && has_order);
  spec.set("rows", is_shaped<X>);
  return run_spawn(typed, algorithm_task(std::move(spec), typed));
}

template <template <class> class Result>
template <class X, class Keys, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce_by_key(const operation& op,
                                                const Options&... options) const {
  using namespace detail;
  require_keys_and_counts<Keys>();
  require_same_kind<X, Y>();
  const auto typed =
      adapter_for<message_type<Y>, message_type<X>, message_type<Keys>, std::int64_t>(options...);
  auto spec = describe_primitive<void, X, Keys, Y>("reduce_by_key", options...);
  add_option(spec, op);
  spec.set("rows", is_shaped<X>);
  return run_spawn(typed, algorithm_task(std::move(spec), typed));
}

template <template <class> class Result>
template <class Keys, class Y, class... Options>
auto basic_manager<Result>::spawn_bincount(const Options&... options) const {
  using namespace detail;
  require_keys_and_counts<Keys, Y>();
  const auto typed = adapter_for<message_type<Y>, message_type<Keys>, std::int64_t>(options...);
  return run_spawn(
      typed, algorithm_task(describe_primitive<void, Keys, Y>("bincount", options...), typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_histogram(const Options&... options) const {
  using namespace detail;
  require_keys_and_counts<Y, Y>();
  const auto typed =
      adapter_for<message_type<Y>, message_type<X>, std::int64_t, double, double>(options...);
  return run_spawn(typed,
                   algorithm_task(describe_primitive<void, X, Y>("histogram", options...), typed));
}

template <template <class> class Result>
template <class Y, class... Options>
auto basic_manager<Result>::spawn_uniform(const Options&... options) const {
  auto [typed, work] = detail::describe_random<Y>("uniform", options...);
  return run_spawn(typed, std::move(work));
}

template <template <class> class Result>
template <class Y, class... Options>
auto basic_manager<Result>::spawn_normal(const Options&... options) const {
  auto [typed, work] = detail::describe_random<Y>("normal", options...);
  return run_spawn(typed, std::move(work));
}

template <template <class> class Result>
template <class A, class X, class Y, class... Options>
auto basic_manager<Result>::spawn_sparse_matmul(const Options&... options) const {
  using namespace detail;
  static_assert(layout_of<A> == value_layout::sparse,
                "compute::spawn_sparse_matmul: its first type is a csr_matrix");
  require_same_numbers<X, Y>();
  require_same_kind<X, Y>();
  const auto typed = adapter_for<message_type<Y>, A, message_type<X>>(options...);
  auto spec = describe_primitive<void, A, X, Y>("sparse_matmul", options...);
  spec.set("rows", is_shaped<X>);
  return run_spawn(typed, algorithm_task(std::move(spec), typed));
}

} // namespace compute
