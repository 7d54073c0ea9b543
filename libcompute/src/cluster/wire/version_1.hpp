#pragma once

#include "cluster/wire/orders.hpp"

/// How version 1 describes a built-in actor. These types never change.

namespace compute::detail::wire::v1 {

/// An enumerator of release 1.0, from zero up to `Last`.
template <std::uint8_t Last>
struct code {
  std::uint8_t value = 0;
};

template <std::uint8_t Last>
void fields(writer& f, const code<Last>& x) {
  f.append(&x.value, 1);
}

template <std::uint8_t Last>
void fields(reader& f, code<Last>& x) {
  x.value = static_cast<std::uint8_t>(f.take(1)[0]);
  if (x.value > Last)
    malformed("it has an unknown code");
}

using flag = code<1>;

/// The step limit that an order without a script has.
constexpr std::uint64_t usual_step_limit = 10'000'000;

/// Has the settings of all algorithms. Each uses its own.
struct algorithm_order {
  std::size_t device = 0;
  std::string name{};
  element_type input_type{};
  element_type result_type{};
  form input{};
  form result{};
  std::map<std::string, std::size_t> tuning{};
  /// Repeats the name of a product: matmul, gemm or matvec.
  code<2> product{};
  flag transpose_a{};
  flag transpose_b{};
  code<2> precision{};
  /// If it is empty, the three texts define the operator.
  std::optional<code<4>> op{code<4>{}};
  std::string expression{};
  std::string identity{};
  std::string definitions{};
  code<2> scope{};
  flag exclusive{};
  flag in_place{};
  std::string condition{};
  code<1> order{};
  std::size_t payload_size = 0;
  form payload{};
  std::vector<transform_role> roles{};
  code<5> real{5};
  std::uint64_t step_limit = usual_step_limit;
  flag fast_math{};
  flag reduces{};
  std::optional<expr::script> script{};
};

void fields(auto& f, algorithm_order& x) {
  f(x.device, x.name, x.input_type, x.result_type, x.input, x.result, x.tuning, x.product,
    x.transpose_a, x.transpose_b, x.precision, x.op, x.expression, x.identity, x.definitions,
    x.scope, x.exclusive, x.in_place, x.condition, x.order, x.payload_size, x.payload, x.roles,
    x.real, x.step_limit, x.fast_math, x.reduces, x.script);
}

using spawn_order = std::variant<kernel_order, algorithm_order, published_order>;

/// Refuses a `feature` that a 1.0 server cannot be asked for.
[[noreturn]] void refuse(const std::string& feature);

/// Throws `unsupported`, with the name, for what release 1.0 lacks.
algorithm_order downgrade(const wire::algorithm_order& order);

wire::algorithm_order upgrade(const algorithm_order& order);

} // namespace compute::detail::wire::v1
