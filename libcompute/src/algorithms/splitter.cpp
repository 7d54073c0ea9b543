// The built-in actors on a group: their types, and how their large requests divide.

#include "actors/manager/manager_core.hpp"
#include "algorithms/matrix_layout.hpp"
#include "cluster/group/actor_spec.hpp"
#include "values/checked.hpp"

#include <cmath>

namespace compute::detail {

namespace {

/// Smaller requests are not worth dividing.
constexpr double least_products = 1 << 26;
constexpr std::size_t least_elements = 1 << 20;

/// Parts keep the alignment of the whole, and whole tiles.
constexpr std::size_t row_granule = 16;
constexpr std::size_t element_granule = 4096;

/// Returns a request whose arrays share the memory of another's.
request_values borrow(const request_values& whole) {
  auto result = whole;
  for (auto& input : result.inputs)
    input.host.exclusive = false;
  return result;
}

void narrow(operand& array, std::size_t offset, std::size_t bytes) {
  array.host.data += offset;
  array.host.bytes = bytes;
}

/// Returns the multiplications of a product, roughly.
double products_in(const operand& a, const operand& b, bool transposes_b) {
  const auto side = [](const operand& x, std::size_t i) {
    return static_cast<double>(x.shape.size.value_or(i, 1));
  };
  return side(a, 0) * side(a, 1) * side(b, transposes_b ? 1 : 0) * std::max(side(a, 2), side(b, 2));
}

splitter by_rows(std::size_t size, bool transposes_b) {
  const auto divide = [=](const request_values& request) -> std::optional<division> {
    const auto& inputs = request.inputs;
    try {
      const matrix_layout a{inputs[0], inputs[0].bytes() / size, "A"};
      const matrix_layout b{inputs[1], inputs[1].bytes() / size, "B"};
      const auto columns = transposes_b ? b.rows : b.columns;
      if (a.batch == 1 && b.batch == 1 && a.columns == (transposes_b ? b.columns : b.rows) &&
          a.rows >= 4 * row_granule &&
          products_in(inputs[0], inputs[1], transposes_b) >= least_products)
        return division{a.rows, row_granule, columns * size, {{columns, a.rows}}};
    } catch (const failure&) {
      // The member that gets the whole request says what is wrong with it.
    }
    return std::nullopt;
  };
  const auto part = [size](const request_values& whole, std::size_t first, std::size_t count) {
    auto result = borrow(whole);
    auto& a = result.inputs[0];
    a.shape.size[1] = count;
    narrow(a, first * a.pitch * size, ((count - 1) * a.pitch + a.shape.size[0]) * size);
    return result;
  };
  return {divide, part};
}

/// `sizes` has the element size of each input that is divided, and zero for the others.
splitter by_elements(const std::vector<std::size_t>& sizes, std::size_t result_bytes) {
  const auto divide = [=](const request_values& request) -> std::optional<division> {
    std::optional<std::size_t> length;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] == 0)
        continue;
      const auto own = request.inputs[i].bytes() / sizes[i];
      if (own < least_elements || length.value_or(own) != own)
        return std::nullopt;
      length = own;
    }
    return division{length.value(), element_granule, result_bytes};
  };
  const auto part = [sizes](const request_values& whole, std::size_t first, std::size_t count) {
    auto result = borrow(whole);
    for (std::size_t i = 0; i < sizes.size(); ++i)
      if (sizes[i] > 0)
        narrow(result.inputs[i], first * sizes[i], count * sizes[i]);
    return result;
  };
  return {divide, part};
}

template <class T>
T combine(reduce_op op, T x, T y) {
  if constexpr (std::is_floating_point_v<T>) {
    if (op == reduce_op::sum || std::isnan(x) || std::isnan(y))
      return x + y;
  } else if (op == reduce_op::sum) {
    using wrapping = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<wrapping>(x) + static_cast<wrapping>(y));
  }
  return op == reduce_op::min ? std::min(x, y) : std::max(x, y);
}

template <class T>
operand fold_as(reduce_op op, std::span<const operand> parts) {
  auto total = carrier<T>::unpack(operand{parts.front()});
  for (const auto& next : parts.subspan(1))
    total = combine(op, total, carrier<T>::unpack(operand{next}));
  // The first part's container is of the type that the reply needs.
  std::memcpy(parts.front().host.data, &total, sizeof total);
  return parts.front();
}

/// Returns nothing if the results of `op` cannot be combined on the host.
std::optional<splitter> folding(const std::vector<std::size_t>& sizes, const operation& op,
                                const element_type& type) {
  if (!op.built_in || op.built_in > reduce_op::max)
    return std::nullopt;
  const bool wide = type.size == 8;
  auto* const fold = type.kind == element_kind::floating_point
                         ? (wide ? fold_as<double> : fold_as<float>)
                     : type.kind == element_kind::signed_integer
                         ? (wide ? fold_as<std::int64_t> : fold_as<std::int32_t>)
                         : (wide ? fold_as<std::uint64_t> : fold_as<std::uint32_t>);
  auto result = by_elements(sizes, 0);
  result.fold = [fold, how = *op.built_in](std::span<const operand> parts) {
    return fold(how, parts);
  };
  return result;
}

actor_forms transform_forms(const built_in& what) {
  std::vector<role> plain;
  plain.reserve(what.roles.size());
  for (const auto& next : what.roles)
    plain.push_back(next.description);
  auto forms = forms_of(plain);
  for (auto& result : forms.results)
    if (what.reduces && !result.where.resident)
      result.layout = value_layout::single;
  return forms;
}

std::optional<splitter> transform_splitter(const built_in& what) {
  std::vector<std::size_t> sizes;
  element_type result;
  for (const auto& [given, name] : what.roles) {
    if (given.kind != role_kind::out)
      sizes.push_back(name ? 0 : given.type.size);
    if (given.kind == role_kind::out || given.kind == role_kind::in_out)
      result = given.type;
  }
  return what.reduces ? folding(sizes, what.op, result) : by_elements(sizes, result.size);
}

std::optional<splitter> splitter_for(const built_in& what) {
  if (what.name == "transform")
    return transform_splitter(what);
  const auto size = what.types.input_type.size;
  if (what.name == "matmul" && !what.matmul.transpose_a)
    return by_rows(size, what.matmul.transpose_b);
  if (what.name == "reduce" && what.scope == reduce_scope::array)
    return folding({size}, what.op, what.types.result_type);
  if (what.name == "dot")
    return folding({size, size}, reduce_op::sum, what.types.result_type);
  return std::nullopt;
}

} // namespace

actor_forms algorithm_forms(const built_in& what) {
  const auto& types = what.types;
  const auto& name = what.name;
  if (name == "transform")
    return transform_forms(what);
  const value_form number{value_layout::single, types.input_type};
  const value_form array{value_layout::array, types.input_type, types.input};
  const value_form table{value_layout::matrix, types.input_type, types.input};
  const value_form array_result{value_layout::array, types.result_type, types.result};
  const value_form table_result{value_layout::matrix, types.result_type, types.result};
  const value_form total{types.result.resident ? value_layout::array : value_layout::single,
                         types.result_type, types.result};
  if (what.is_product())
    return what.product == product_kind::matmul ? actor_forms{{table, table}, {table_result}}
           : what.product == product_kind::matvec
               ? actor_forms{{table, array}, {array_result}}
               : actor_forms{{number, table, table, number, table}, {table_result}};
  if (name == "transpose")
    return {{table}, {table_result}};
  if (name == "dot")
    return {{array, array}, {total}};
  if (name == "reduce")
    return what.scope == reduce_scope::array ? actor_forms{{array}, {total}}
                                             : actor_forms{{table}, {array_result}};
  if (name != "sort" || what.payload.size == 0)
    return {{array}, {array_result}};
  const value_form values{
      value_layout::array, {element_kind::structure, what.payload.size}, what.payload.where};
  return {{array, values}, {array_result, values}};
}

std::shared_ptr<const planner> algorithm_planner_for(manager_core& core, built_in what,
                                                     target where) {
  what.types.actor.where = where;
  // The tasks give actors. This one ends with its handle, and leaves its stage.
  const auto spawned = std::any_cast<caf::actor>(what.checked_task(untyped_adapter())(core));
  auto behavior = core.parts_of(spawned).behavior;
  if (!behavior)
    throw failure{errc::shut_down, "the manager has shut down"};
  return behavior;
}

actor_spec algorithm_actor_spec(const built_in& what) {
  actor_spec result{what.name, algorithm_forms(what)};
  result.make_planner = [what](manager_core& core, target where) {
    return algorithm_planner_for(core, what, where);
  };
  result.algorithm = what;
  if (what.is_product() && what.product != product_kind::matvec)
    result.work = [first = what.product == product_kind::gemm ? 1U : 0U,
                   transposes_b = what.matmul.transpose_b](const request_values& request) {
      return products_in(request.inputs[first], request.inputs[first + 1], transposes_b);
    };
  result.split = splitter_for(what);
  return result;
}

} // namespace compute::detail
