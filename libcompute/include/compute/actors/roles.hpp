#pragma once

#include "compute/actors/buffer.hpp"
#include "compute/actors/image.hpp"
#include "compute/actors/rule.hpp"
#include "compute/values/sampler.hpp"

#include <bit>

// A role says where one kernel parameter comes from and where it goes.

namespace compute {

namespace detail {

enum class role_kind : std::uint8_t { in, out, in_out, scalar, fixed, scratch, local, count };

/// A role without its C++ types.
struct role {
  role_kind kind;
  element_type type{};
  form request{};
  form reply{};
  /// A length, or the shape of an output image.
  rule size{};
  std::optional<pixel_format> format{};
  bool zeroed = false;
  /// The parameter that holds the length of this output.
  std::optional<std::size_t> trimmed_by{};
  operand value{};
  std::optional<sampler> sampling{};
};

/// What the roles share: their description, and the types that they add to request and reply.
template <class Request, class Reply>
struct role_base {
  using request_types = Request;
  using reply_types = Reply;

  role description;
};

template <class X>
using carrier_of = carrier<message_type<X>>;

/// Describes the elements of a role, or stops the compiler.
template <class T>
constexpr element_type checked_element() {
  static_assert(element<T>,
                "compute: a kernel takes numbers, vectors (compute::vec) and trivially copyable "
                "structs, but no bool and no pointer; an array goes in `in`, `out` or `in_out`");
  if constexpr (element<T>)
    return element_type_of<T>;
  else
    return {};
}

/// What a role adds to a message. After the error of `checked_element`, one that causes no more.
template <class X>
using role_type =
    std::conditional_t<element<typename carrier_of<X>::element>, message_type<X>, int>;

template <class X, class Y = X>
role describe_role(role_kind kind, rule size = {}) {
  return {kind, checked_element<typename carrier_of<X>::element>(), carrier_of<X>::where,
          carrier_of<Y>::where, std::move(size)};
}

template <class N, class Role>
concept size_for = !std::is_same_v<N, Role>;

/// What a kernel is given for a null pointer.
struct null_pointer {
  std::array<std::byte, sizeof(void*)> bytes{};
};

template <class T>
inline constexpr bool fixable = element<T> || carrier<T>::where.resident;

/// CAF sends each integer as the fixed-width type of its size and sign.
template <class T>
struct sent_as : std::type_identity<T> {};

template <std::integral T>
requires element<T>
struct sent_as<T> {
  using fixed_width =
      std::tuple_element_t<std::bit_width(sizeof(T)) - 1,
                           std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t>>;
  using type =
      std::conditional_t<std::is_signed_v<T>, fixed_width, std::make_unsigned_t<fixed_width>>;
};

} // namespace detail

/// An input. With a length, it refuses shorter ones. Without one, no length is checked.
///
/// In all roles, `X` is an element type for a `std::vector` of it, or a `host_array`, `buffer`,
/// `matrix`, `tensor`, `host_image` or `image`. A length is a number, or a function of the
/// request's first values.
template <class X>
struct in : detail::role_base<std::tuple<detail::role_type<X>>, std::tuple<>> {
  in() : in::role_base{detail::describe_role<X>(detail::role_kind::in)} {}

  /// Takes the least length.
  template <detail::size_for<in> N>
  explicit in(N least_length) : in{} {
    static_assert(!detail::carrier_of<X>::where.image, "compute::in: an image takes no length");
    this->description.size = detail::make_rule<std::size_t>(std::move(least_length));
  }
};

/// An output. By default it has one element per work item; an image has the range's size and the
/// first input image's format, or else `rgba unorm8`. What the kernel leaves unwritten is
/// arbitrary.
template <class X>
struct out : detail::role_base<std::tuple<>, std::tuple<detail::role_type<X>>> {
  out() : out::role_base{detail::describe_role<X>(detail::role_kind::out)} {}

  /// Takes a length. For an image, takes a `pixel_format` or an `image_shape`.
  template <detail::size_for<out> N>
  explicit out(N size) : out{} {
    if constexpr (!detail::carrier_of<X>::where.image)
      this->description.size = detail::make_rule<std::size_t>(std::move(size));
    else if constexpr (std::is_same_v<N, pixel_format>)
      this->description.format = size;
    else
      this->description.size = detail::make_rule<image_shape>(std::move(size));
  }

  /// Fills the output with zeros before the kernel runs.
  out zeroed() const {
    auto result = *this;
    result.description.zeroed = true;
    return result;
  }

  /// Cuts the output to the count that the kernel writes to its parameter number `index`, from 0.
  /// That is an `out` or `scratch` of integers, and starts as zero.
  out trimmed_by(std::size_t index) const {
    static_assert(!detail::carrier_of<X>::where.image, "compute::out: an image cannot be trimmed");
    auto result = *this;
    result.description.trimmed_by = index;
    return result;
  }
};

/// An input that the kernel changes, answered in the form `Y`.
template <class X, class Y = X>
struct in_out
    : detail::role_base<std::tuple<detail::role_type<X>>, std::tuple<detail::role_type<Y>>> {
  static_assert(std::is_same_v<typename detail::carrier_of<X>::element,
                               typename detail::carrier_of<Y>::element> &&
                    detail::carrier_of<X>::where.image == detail::carrier_of<Y>::where.image,
                "compute::in_out: both forms must hold the same elements");

  in_out() : in_out::role_base{detail::describe_role<X, Y>(detail::role_kind::in_out)} {}

  /// Takes the least length.
  template <detail::size_for<in_out> N>
  explicit in_out(N least_length) : in_out{} {
    this->description.size = in<X>{std::move(least_length)}.description.size;
  }
};

/// A by-value parameter that each request brings.
template <class T>
struct scalar : detail::role_base<std::tuple<typename detail::sent_as<T>::type>, std::tuple<>> {
  scalar() : scalar::role_base{{detail::role_kind::scalar, detail::checked_element<T>()}} {}
};

/// A by-value parameter, `sampler`, `buffer` or `image` that is the same for all requests.
struct fixed : detail::role_base<std::tuple<>, std::tuple<>> {
  /// Binds a `sampler_t`.
  explicit fixed(const sampler& settings)
      : role_base{{.kind = detail::role_kind::fixed, .sampling = settings}} {}

  /// Binds a null pointer to `global` or `constant` memory.
  explicit fixed(std::nullptr_t) : fixed{detail::null_pointer{}} {}

  /// Binds a copy of a value, or a reference to a buffer or image.
  template <class T>
  explicit fixed(T value) : role_base{{detail::role_kind::fixed}} {
    static_assert(detail::fixable<T>, "compute::fixed: it takes a number, a struct, a sampler, a "
                                      "buffer or an image; put a host array into a buffer first");
    if constexpr (detail::fixable<T>) {
      description.type = element_type_of<typename detail::carrier<T>::element>;
      description.request = detail::carrier<T>::where;
      description.value = detail::to_operand(std::move(value));
    }
  }
};

/// Global memory for one request. Its contents start arbitrary.
template <element T>
struct scratch : detail::role_base<std::tuple<>, std::tuple<>> {
  /// Takes the number of elements.
  template <detail::size_for<scratch> N>
  explicit scratch(N length)
      : role_base{detail::describe_role<T>(detail::role_kind::scratch,
                                           detail::make_rule<std::size_t>(std::move(length)))} {}

  /// Fills the memory with zeros before the kernel runs.
  scratch zeroed() const {
    auto result = *this;
    result.description.zeroed = true;
    return result;
  }
};

/// Local memory for each work group.
template <element T>
struct local : detail::role_base<std::tuple<>, std::tuple<>> {
  /// Takes the number of elements.
  template <detail::size_for<local> N>
  explicit local(N length)
      : role_base{detail::describe_role<T>(detail::role_kind::local,
                                           detail::make_rule<std::size_t>(std::move(length)))} {}
};

} // namespace compute
