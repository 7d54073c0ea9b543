#pragma once

// Scripts of whole arrays. all.hpp does not include this header, as programs may have their own
// uses for its short names.

#include "compute/algorithms/evaluate.hpp"
#include "compute/algorithms/matrix.hpp"
#include "compute/algorithms/script_description.hpp"
#include "compute/algorithms/transform.hpp"
#include "compute/expr/array_functions.hpp"
#include "compute/sparse.hpp"
#include "compute/tensor.hpp"

namespace compute {

namespace detail {

/// A name in a script: a text, a variable, or one of `_1`, `_2` and `_3`.
struct script_name {
  script_name(std::string name) : text{std::move(name)} {}

  script_name(const char* name) : text{name} {}

  script_name(const expr::variable& name) : text{name.name()} {}

  script_name(const expr::array& name) : text{name.name()} {}

  script_name(expr::placeholder input) : text{'_' + std::to_string(input.number)} {}

  std::string text;
};

template <class T>
script_role describe_script_role(role_kind kind, std::optional<std::string> name) {
  using element = typename carrier<T>::element;
  static_assert(std::is_same_v<element, std::uint8_t> || is_narrow(element_type_of<element>) ||
                    (number<element> && std::is_signed_v<element>),
                "compute: a script's roles hold float, double, half, bfloat16, std::int32_t, "
                "std::int64_t, or std::uint8_t for bool");
  const auto form = form_of<T>();
  return {kind, form, std::move(name),
          form.layout == value_layout::single  ? 0U
          : form.layout == value_layout::array ? 1U
                                               : 2U};
}

/// What the roles of a script share.
template <class Request, class Reply>
struct script_role_base : role_base<Request, Reply> {
  explicit script_role_base(script_role given)
      : role_base<Request, Reply>{{given.kind}}, in_script{std::move(given)} {}

  script_role in_script;
};

} // namespace detail

/// A role of an `array_script`: an array that each request brings. `X` is an element type for a
/// `std::vector`, or a `host_array`, `buffer`, `matrix`, `tensor` or `csr_matrix`.
template <class X>
struct input : detail::script_role_base<std::tuple<detail::message_type<X>>, std::tuple<>> {
  /// Takes the array's name. A matrix or a tensor then has two axes, and anything else one.
  explicit input(detail::script_name name)
      : input::script_role_base{detail::describe_script_role<detail::message_type<X>>(
            detail::role_kind::in, std::move(name.text))} {}

  /// Also takes the number of axes. A matrix with three has its batch as the first.
  input(detail::script_name name, std::size_t axes) : input{std::move(name)} {
    this->in_script.axes = axes;
  }
};

/// A role of an `array_script`: a value that is the same for all requests. A `replacement` changes
/// the contents of several at once.
struct constant : detail::script_role_base<std::tuple<>, std::tuple<>> {
  /// Takes a number, a `buffer`, or a `matrix`, `tensor` or `csr_matrix` in one.
  template <class T>
  constant(detail::script_name name, T value)
      : script_role_base{
            detail::describe_script_role<T>(detail::role_kind::fixed, std::move(name.text))} {
    static_assert(element<T> || detail::carrier<T>::where.resident,
                  "compute::constant: it takes a number, or data on a device; make_buffer, "
                  "make_tensor and make_csr put it there, and give it in a caf::expected");
    const auto& packed = in_script.value = detail::to_operand(std::move(value));
    in_script.axes =
        packed.axes ? packed.axes->size() : std::max(in_script.axes, packed.shape.size.size());
  }
};

/// A role of an `array_script`: an array in the reply. `Y` is as for an `input`. One that has no
/// shape gets the elements in row-major order.
template <class Y>
struct output : detail::script_role_base<std::tuple<>, std::tuple<detail::message_type<Y>>> {
  /// Gives the script's result.
  output()
      : output::script_role_base{
            detail::describe_script_role<detail::message_type<Y>>(detail::role_kind::out, {})} {}

  /// Gives a variable's last value.
  explicit output(detail::script_name variable) : output{} {
    this->in_script.name = std::move(variable.text);
  }
};

/// A role of an `array_script`: a single value in the reply.
template <element T>
struct scalar_output : detail::script_role_base<std::tuple<>, std::tuple<T>> {
  /// Gives the script's result.
  scalar_output()
      : scalar_output::script_role_base{
            detail::describe_script_role<T>(detail::role_kind::out, {})} {}

  /// Gives a variable's last value.
  explicit scalar_output(detail::script_name variable) : scalar_output{} {
    this->in_script.name = std::move(variable.text);
  }
};

/// Describes an actor that runs a script on whole arrays. Pass it to `spawn`.
///
/// Its roles are `input`, `parameter`, `constant`, `output` and `scalar_output`. The request and
/// the reply have their values in that order. Among the roles may stand `expr::options`, a
/// `ticket`, `map_request` and `map_reply`.
template <class... Args>
class array_script {
public:
  /// Takes the script and its roles.
  explicit array_script(const expr::script& code, Args... args)
      : code_{code}, arguments_{std::move(args)...} {}

  /// Takes the script as text. `spawn` reports any mistake in it.
  explicit array_script(std::string text, Args... args)
      : code_{std::move(text)}, arguments_{std::move(args)...} {}

private:
  friend detail::spawner<array_script>;

  std::variant<expr::script, std::string> code_;
  std::tuple<Args...> arguments_;
};

namespace detail {

template <class T>
void add_argument(script_description& to, const T& argument) {
  if constexpr (requires { argument.in_script; })
    to.roles.push_back(argument.in_script);
  else if constexpr (is_a<T, parameter>)
    to.roles.push_back(describe_script_role<std::tuple_element_t<0, typename T::request_types>>(
        role_kind::scalar, argument.name));
  else if constexpr (std::is_same_v<T, expr::options>)
    to.options = argument;
  else
    static_assert(std::is_same_v<T, ticket> || is_a<T, map_request> || is_a<T, map_reply>,
                  "compute::array_script takes input, parameter, constant, output, scalar_output, "
                  "a ticket, mappings and expr::options; limits and a device go to spawn");
}

template <class... Args>
struct spawner<array_script<Args...>> {
  static auto prepare(const array_script<Args...>& what, const actor_options& actor) {
    const auto describe = [&](Args... args) {
      script_description description{.code = what.code_, .actor = actor};
      (add_argument(description, args), ...);
      const auto typed = make_adapter(args...);
      return std::pair{typed, script_task(std::move(description), typed)};
    };
    return std::apply(describe, what.arguments_);
  }
};

} // namespace detail

/// Returns the plan that an `array_script` on one of the manager's own devices has for a request:
/// each launch, what it computes, and the bytes that it reads and writes. Any notices about the
/// script come first. It runs nothing.
template <template <class> class Result, class Handle, class... Values>
caf::expected<std::string> explain(const basic_manager<Result>& mgr, const Handle& actor,
                                   Values... request) {
  return detail::explain_script(*detail::access::state(mgr),
                                caf::actor_cast<caf::actor_addr>(actor),
                                {detail::to_operand(std::move(request))...});
}

/// Does the same for what `spawn` gives, and passes its error on.
template <template <class> class Result, class Handle, class... Values>
caf::expected<std::string> explain(const basic_manager<Result>& mgr,
                                   const caf::expected<Handle>& actor, Values... request) {
  return actor ? explain(mgr, *actor, std::move(request)...) : actor.error();
}

namespace expr {

/// An array on the host. Its `index()` is its `type`.
using array_value = std::variant<tensor<std::uint8_t>, tensor<std::int32_t>, tensor<std::int64_t>,
                                 tensor<float>, tensor<double>>;

/// A sparse matrix on the host.
using sparse_value = std::variant<csr_matrix<std::int32_t>, csr_matrix<std::int64_t>,
                                  csr_matrix<float>, csr_matrix<double>>;

/// What a script of whole arrays starts with, by name. `_1`, `_2` and `_3` are names too.
struct array_inputs {
  std::map<std::string, array_value> arrays{};
  std::map<std::string, value> numbers{};
  std::map<std::string, sparse_value> sparse{};
};

/// What such a script has computed.
struct array_outcome {
  /// Empty if the script has only statements.
  std::optional<array_value> result;
  /// The last values of all variables that it assigns.
  std::map<std::string, array_value> variables;
};

/// Runs a script of whole arrays in the interpreter, which needs no device.
caf::expected<array_outcome> evaluate_arrays(const script& code, const array_inputs& given = {},
                                             const options& how = {});

} // namespace expr

} // namespace compute
