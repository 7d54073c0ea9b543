#pragma once

// The library's message types, as CAF sees them. Ids are only ever appended.

#include "compute/actors/buffer.hpp"
#include "compute/actors/image.hpp"
#include "compute/runtime/ticket.hpp"
#include "compute/values/statistics.hpp"

namespace compute {

namespace detail {

/// Wakes one of the library's actors.
struct signal {};

struct posted_task;

/// Brings a task to the manager actor.
struct task_message {
  std::shared_ptr<posted_task> state;
};

/// Brings untyped values to an actor inside a pipeline, and back.
struct operand_message {
  std::vector<operand> values;
};

/// Brings a request from `ask` with what the actor's interface has no place for.
struct ask_message {
  /// The request. If it is empty, `values` stand for it.
  caf::message typed{};
  std::vector<operand> values{};
  std::shared_ptr<ticket_state> ticket{};
  /// If set, the reply is an `operand_message`, whose result may have been written here.
  std::optional<host_memory> into{};
};

/// A type that means something on this node alone. It reaches others empty, and is refused there.
template <class T>
inline constexpr bool is_local_handle =
    std::is_same_v<T, image> || std::is_same_v<T, ticket> || std::is_same_v<T, gate> ||
    std::is_same_v<T, launch> || std::is_same_v<T, signal> || std::is_same_v<T, task_message> ||
    std::is_same_v<T, operand_message> || std::is_same_v<T, ask_message>;

template <class T>
inline constexpr bool is_local_handle<buffer<T>> = true;

template <class Inspector, class T>
requires is_local_handle<T> inspect_result<Inspector> inspect(Inspector& f, T&) {
  return inspect_fields(f);
}

} // namespace detail

using detail::inspect;

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, half& value) {
  return detail::inspect_fields(f, value.bits);
}

template <class Inspector, class T, std::size_t N>
detail::inspect_result<Inspector> inspect(Inspector& f, vec<T, N>& value) {
  return detail::inspect_bytes(f, &value, sizeof value);
}

template <class Inspector, class T>
detail::inspect_result<Inspector> inspect(Inspector& f, host_array<T>& values) {
  return detail::inspect(f, detail::access::state(values));
}

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, image_shape& shape) {
  return detail::inspect_bytes(f, &shape, sizeof shape);
}

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, statistics& value) {
  return detail::inspect_bytes(f, &value, sizeof value);
}

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, host_image& value) {
  auto& [bytes, shape, row_pitch] = detail::access::state(value);
  return detail::inspect_fields(f, shape, row_pitch, bytes);
}

} // namespace compute

// clang-format off

#define COMPUTE_DETAIL_FOR_WIDTHS(F, name) \
  F(compute::name##2) F(compute::name##3) F(compute::name##4) F(compute::name##8) F(compute::name##16)

/// Calls `F` for each element type that the library defines.
#define COMPUTE_DETAIL_FOR_OWN_ELEMENTS(F) F(compute::half) \
  COMPUTE_DETAIL_FOR_WIDTHS(F, char) COMPUTE_DETAIL_FOR_WIDTHS(F, uchar) COMPUTE_DETAIL_FOR_WIDTHS(F, short) \
  COMPUTE_DETAIL_FOR_WIDTHS(F, ushort) COMPUTE_DETAIL_FOR_WIDTHS(F, int) COMPUTE_DETAIL_FOR_WIDTHS(F, uint) \
  COMPUTE_DETAIL_FOR_WIDTHS(F, long) COMPUTE_DETAIL_FOR_WIDTHS(F, ulong) COMPUTE_DETAIL_FOR_WIDTHS(F, half) \
  COMPUTE_DETAIL_FOR_WIDTHS(F, float) COMPUTE_DETAIL_FOR_WIDTHS(F, double)

/// Calls `F` for each number type of C++ that a kernel can take.
#define COMPUTE_DETAIL_FOR_NUMBERS(F) F(char) F(std::int8_t) F(std::uint8_t) F(std::int16_t) \
  F(std::uint16_t) F(std::int32_t) F(std::uint32_t) F(std::int64_t) F(std::uint64_t) F(float) F(double)

#define COMPUTE_ADD_TYPE(type) CAF_ADD_TYPE_ID(libcompute, (type))
#define COMPUTE_ADD_ARRAYS(type) \
  COMPUTE_ADD_TYPE(compute::host_array<type>) COMPUTE_ADD_TYPE(compute::buffer<type>)

CAF_BEGIN_TYPE_ID_BLOCK(libcompute, COMPUTE_FIRST_TYPE_ID + 10)
  COMPUTE_ADD_TYPE(compute::detail::signal)
  COMPUTE_ADD_TYPE(compute::detail::task_message)
  COMPUTE_ADD_TYPE(compute::detail::operand_message)
  COMPUTE_ADD_TYPE(compute::launch)
  COMPUTE_ADD_TYPE(compute::ticket)
  COMPUTE_ADD_TYPE(compute::gate)
  COMPUTE_ADD_TYPE(compute::host_image)
  COMPUTE_ADD_TYPE(compute::image)
  COMPUTE_ADD_TYPE(compute::statistics)
  COMPUTE_DETAIL_FOR_OWN_ELEMENTS(COMPUTE_ADD_TYPE)
  COMPUTE_DETAIL_FOR_OWN_ELEMENTS(COMPUTE_ADD_ARRAYS)
  COMPUTE_DETAIL_FOR_NUMBERS(COMPUTE_ADD_ARRAYS)
  COMPUTE_ADD_ARRAYS(std::byte)
  COMPUTE_ADD_TYPE(compute::detail::ask_message)
CAF_END_TYPE_ID_BLOCK(libcompute)

// clang-format on

#undef COMPUTE_ADD_ARRAYS
#undef COMPUTE_ADD_TYPE
