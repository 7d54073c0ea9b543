#pragma once

// All that differs between CAF 0.17 and 1.x. Only this header and its source file test the version.

#include "compute/runtime/operand.hpp"
#include "compute/values/errc.hpp"

#include <caf/actor.hpp>
#include <caf/config.hpp>
#include <caf/error.hpp>
#include <caf/expected.hpp>
#include <caf/message.hpp>
#include <caf/response_promise.hpp>
#include <caf/send.hpp>
#include <caf/type_id.hpp>
#include <caf/typed_actor.hpp>

#if CAF_MAJOR_VERSION >= 1
#  include <caf/anon_mail.hpp>
#  include <caf/init_global_meta_objects.hpp>
#  define COMPUTE_HAS_FLOWS
#  define COMPUTE_DETAIL_NOT_SENDABLE                                                              \
    "compute: a request or reply type has no CAF type id. Include <compute/std_vectors.hpp>, "     \
    "float16.hpp or complex.hpp for those, or add the type to your type id block"
// Has CAF send a type of another library as its bytes.
#  define COMPUTE_DETAIL_SEND_AS_BYTES(type)                                                       \
    template <>                                                                                    \
    struct caf::inspector_access<type> : caf::inspector_access_base<type> {                        \
      template <class Inspector>                                                                   \
      static bool apply(Inspector& f, type& value) {                                               \
        return compute::detail::inspect_bytes(f, &value, sizeof value);                            \
      }                                                                                            \
    };
CAF_ERROR_CODE_ENUM(compute::errc)
#else
#  define COMPUTE_DETAIL_NOT_SENDABLE                                                              \
    "compute: a request or reply type has no inspect function. Give it one, or name it in "        \
    "CAF_ALLOW_UNSAFE_MESSAGE_TYPE; for std::complex, include <compute/complex.hpp>"
#  define COMPUTE_DETAIL_SEND_AS_BYTES(type)                                                       \
    namespace caf {                                                                                \
    template <class Inspector>                                                                     \
    typename Inspector::result_type inspect(Inspector& f, type& value) {                           \
      return compute::detail::inspect_bytes(f, &value, sizeof value);                              \
    }                                                                                              \
    }
CAF_ERROR_CODE_ENUM(compute::errc, "compute")
#endif

#include <span>
#include <tuple>
#include <typeinfo>

namespace compute::detail {

/// One entry of a typed actor's interface, from two tuples.
template <class Request, class Reply>
struct signature;

/// The inverse: the tuples `request` and `reply` of such an entry.
template <class Entry>
struct signature_parts;

#if CAF_MAJOR_VERSION >= 1

template <class... Is, class... Os>
struct signature<std::tuple<Is...>, std::tuple<Os...>> {
  using type = caf::result<Os...>(Is...);
};

template <class... Is, class... Os>
struct signature_parts<caf::result<Os...>(Is...)> {
  using request = std::tuple<Is...>;
  using reply = std::tuple<Os...>;
};

template <class T>
inline constexpr bool is_sendable = caf::has_type_id_v<caf::detail::squash_if_int_t<T>>;

template <class T>
bool is_registered() {
  return !caf::query_type_name(caf::type_id_v<T>).empty();
}

template <class Block>
void register_types(caf::actor_system_config&) {
  caf::init_global_meta_objects<Block>();
}

inline bool is_exclusive(const caf::message& message) {
  return message.unique();
}

template <class Self, class Handle, class... Ts>
auto request(Self& self, const Handle& receiver, Ts&&... values) {
  return self->mail(std::forward<Ts>(values)...).request(receiver, caf::infinite);
}

template <class Self, class... Ts>
auto request_within(Self& self, const caf::actor& receiver, std::optional<caf::timespan> time,
                    Ts&&... values) {
  return self->mail(std::forward<Ts>(values)...).request(receiver, time.value_or(caf::infinite));
}

template <class Self, class Handle, class... Ts>
void send(Self& self, const Handle& receiver, Ts&&... values) {
  self->mail(std::forward<Ts>(values)...).send(receiver);
}

template <class Self, class T>
void remind(Self* self, caf::timespan delay, T value) {
  self->mail(std::move(value)).delay(delay).send(self);
}

template <class Handle, class... Ts>
void send_anonymously(const Handle& receiver, Ts&&... values) {
  caf::anon_mail(std::forward<Ts>(values)...).send(receiver);
}

template <class Inspector>
using inspect_result = bool;

template <class Inspector, class... Ts>
bool inspect_fields(Inspector& f, Ts&... fields) {
  return f.begin_tuple(sizeof...(Ts)) && (f.apply(fields) && ...) && f.end_tuple();
}

template <class Inspector, class Enum>
bool inspect_enum(Inspector& f, Enum& value) {
  if constexpr (!Inspector::is_loading) {
    if (auto name = to_string(value); f.has_human_readable_format())
      return f.apply(name);
  }
  return f.apply([&] { return static_cast<std::uint8_t>(value); },
                 [&](std::uint8_t number) {
                   value = static_cast<Enum>(number);
                   return true;
                 });
}

template <class Inspector>
bool inspect_bytes(Inspector& f, void* data, std::size_t bytes) {
  return f.value(caf::make_span(static_cast<std::byte*>(data), bytes));
}

template <class Inspector, class T>
bool inspect_exactly(Inspector& f, std::vector<T>& values) {
  std::uint64_t count = values.size();
  if (f.has_human_readable_format())
    return f.apply(values);
  if (!f.apply(count))
    return false;
  if constexpr (Inspector::is_loading)
    values.resize(count);
  return inspect_bytes(f, values.data(), count * sizeof(T));
}

template <class Inspector>
bool inspect(Inspector& f, host_memory& memory) {
  std::uint64_t bytes = memory.bytes;
  if (!f.begin_tuple(2) || !f.apply(bytes))
    return false;
  if constexpr (Inspector::is_loading)
    memory = allocate_host(bytes, {});
  return inspect_bytes(f, memory.data, memory.bytes) && f.end_tuple();
}

#else

template <class... Is, class... Os>
struct signature<std::tuple<Is...>, std::tuple<Os...>> {
  using type = typename caf::replies_to<Is...>::template with<Os...>;
};

template <class... Is, class... Os>
struct signature_parts<caf::typed_mpi<caf::detail::type_list<Is...>, caf::output_tuple<Os...>>> {
  using request = std::tuple<Is...>;
  using reply = std::tuple<Os...>;
};

// This generation needs type ids only to send messages to other nodes.
template <class T>
inline constexpr bool is_sendable = caf::is_serializable_or_whitelisted<T>::value;

template <class T>
bool is_registered() {
  return true;
}

template <class Block>
void register_types(std::derived_from<caf::actor_system_config> auto& config) {
  config.template add_message_types<Block>();
}

inline bool is_exclusive(const caf::message& message) {
  return !message.shared();
}

template <class Self, class Handle, class... Ts>
auto request(Self& self, const Handle& receiver, Ts&&... values) {
  return self->request(receiver, caf::infinite, std::forward<Ts>(values)...);
}

template <class Self, class... Ts>
auto request_within(Self& self, const caf::actor& receiver, std::optional<caf::timespan> time,
                    Ts&&... values) {
  return self->request(receiver, time ? caf::duration{*time} : caf::duration{caf::infinite},
                       std::forward<Ts>(values)...);
}

template <class Self, class Handle, class... Ts>
void send(Self& self, const Handle& receiver, Ts&&... values) {
  self->send(receiver, std::forward<Ts>(values)...);
}

template <class Self, class T>
void remind(Self* self, caf::timespan delay, T value) {
  caf::delayed_anon_send(caf::actor_cast<caf::actor>(self), delay, std::move(value));
}

template <class Handle, class... Ts>
void send_anonymously(const Handle& receiver, Ts&&... values) {
  caf::anon_send(receiver, std::forward<Ts>(values)...);
}

template <class Inspector>
using inspect_result = typename Inspector::result_type;

template <class Inspector, class... Ts>
inspect_result<Inspector> inspect_fields(Inspector& f, Ts&... fields) {
  return f(fields...);
}

template <class Inspector>
inspect_result<Inspector> inspect_bytes(Inspector& f, void* data, std::size_t bytes) {
  if constexpr (requires { f.apply_raw(bytes, data); })
    return f.apply_raw(bytes, data);
  else
    return f(bytes);
}

template <class Inspector, class Enum>
inspect_result<Inspector> inspect_enum(Inspector& f, Enum& value) {
  return inspect_bytes(f, &value, sizeof value);
}

template <class Inspector, class T>
inspect_result<Inspector> inspect_exactly(Inspector& f, std::vector<T>& values) {
  std::uint64_t count = values.size();
  if constexpr (requires { f.apply_raw(count, values.data()); }) {
    if (auto error = f(count))
      return error;
    if constexpr (Inspector::writes_state)
      values.resize(count);
    return f.apply_raw(count * sizeof(T), values.data());
  } else {
    return f(values);
  }
}

template <class Inspector>
inspect_result<Inspector> inspect(Inspector& f, host_memory& memory) {
  std::uint64_t bytes = memory.bytes;
  if constexpr (requires { f.apply_raw(bytes, memory.data); }) {
    if (auto error = f(bytes))
      return error;
    if constexpr (Inspector::writes_state)
      memory = allocate_host(bytes, {});
  }
  return inspect_bytes(f, memory.data, memory.bytes);
}

#endif

/// The data of a matrix or a tensor. CAF damages some floats, so those travel as their bytes.
template <class Data>
struct exact_data {
  template <class Inspector>
  friend inspect_result<Inspector> inspect(Inspector& f, exact_data& x) {
    if constexpr (std::is_same_v<Data, std::vector<float>> ||
                  std::is_same_v<Data, std::vector<double>>)
      return inspect_exactly(f, *x.data);
    else
      return inspect_fields(f, *x.data);
  }

  Data* data;
};

/// Lets `make_error` work before `setup`.
void prepare_errors();

/// Tells whether `error` holds an error.
bool failed(const caf::error& error) noexcept;

/// Tells whether `error` is in the category `errc`.
bool is_ours(const caf::error& error) noexcept;

/// Tells whether anyone would get what is delivered to `promise`.
bool has_receiver(const caf::response_promise& promise);

/// Delivers a result. An empty one is no answer to a plain send.
void deliver_result(caf::response_promise& promise, caf::message result);

/// Has `self` call `handler` when `other` ends, if CAF would leave the promises of `other`
/// unanswered then. An actor has one such handler.
void watch_promises(caf::event_based_actor* self, const caf::actor& other,
                    std::function<void(const caf::actor_addr&)> handler);

/// Returns CAF's own text for an error.
std::string render_foreign(const caf::error& error);

/// Returns the types of a message's values, as `(int, float)`.
std::string type_names(const caf::message& message);

std::string type_name(const std::type_info& type);

/// Returns the configuration's list of options.
caf::config_option_set& options_of(caf::actor_system_config& config);

/// Adds `compute_NAME` to CAF's metrics, and returns the function that changes it by an amount.
/// Returns null if CAF has no metrics.
std::function<void(std::int64_t)> make_metric(caf::actor_system& system, const char* name,
                                              const char* help, bool can_fall);

/// Does the same for the histogram of the actors with a label. The function adds a value.
std::function<void(double)> make_histogram(caf::actor_system& system, const char* name,
                                           const char* help, const char* unit,
                                           const std::string& actor,
                                           std::span<const double> bounds);

/// Registers CAF's own types, and the way to print an `errc`.
void prepare_caf(caf::actor_system_config& config);

/// Returns a behavior that gives `handler` every message but CAF's own, and its promise. A stray
/// `caf::error` does not end the actor. As a request, which an earlier actor's failure in one of
/// CAF's compositions is, it is its own answer.
caf::behavior catch_all(caf::event_based_actor* self,
                        std::function<void(caf::message&, caf::response_promise&)> handler);

/// Makes `handler` get the errors that arrive as plain messages at an actor with this behavior.
caf::behavior with_error_handler(caf::event_based_actor* self, const caf::message_handler& handlers,
                                 std::function<void(caf::error&)> handler);

} // namespace compute::detail
