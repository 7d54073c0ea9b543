#include "algorithms/matmul/families.hpp"
#include "algorithms/matmul/hopper/cores.hpp"
#include "algorithms/matmul/matmul.hpp"
#include "algorithms/matrix_layout.hpp"
#include "compute/algorithms/matmul.hpp"

namespace compute::detail {

namespace {

/// Smaller products are not worth dividing.
constexpr double least_products = 1 << 26;

/// Parts keep whole tiles.
constexpr std::size_t row_granule = 16;

/// Returns the multiplications of a product, roughly.
double products_in(const operand& a, const operand& b, bool transposes_b) {
  const auto side = [](const operand& x, std::size_t i) {
    return static_cast<double>(x.shape.size.value_or(i, 1));
  };
  return side(a, 0) * side(a, 1) * side(b, transposes_b ? 1 : 0) * std::max(side(a, 2), side(b, 2));
}

splitter by_rows(std::size_t size, std::size_t result_size, bool transposes_b) {
  const auto divide = [=](const request_values& request) -> std::optional<division> {
    const auto& inputs = request.inputs;
    try {
      const matrix_layout a{inputs[0], inputs[0].bytes() / size, "A"};
      const matrix_layout b{inputs[1], inputs[1].bytes() / size, "B"};
      const auto columns = transposes_b ? b.rows : b.columns;
      if (a.batch == 1 && b.batch == 1 && a.columns == (transposes_b ? b.columns : b.rows) &&
          a.rows >= 4 * row_granule &&
          products_in(inputs[0], inputs[1], transposes_b) >= least_products)
        return division{a.rows, row_granule, columns * result_size, {{columns, a.rows}}};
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

/// `First` is the place of A in a request.
template <std::size_t First>
double product_cost(const algorithm_spec& what, const request_values& request) {
  return products_in(request.inputs[First], request.inputs[First + 1],
                     what.get<bool>("transpose_b"));
}

template <product_kind Kind>
actor_forms product_signature(const algorithm_spec& what) {
  // A vector has a type of its own if it is not in the matrix's form.
  const bool own_vector = Kind == product_kind::matvec && what.types.size() == 3;
  require_matrix_elements(what, true, own_vector ? 3 : 2);
  require_types(what, !own_vector || what.types[2].type == what.types[0].type);
  const auto& input = what.types[0];
  const auto& result = what.types[1];
  const auto factor = form_as(value_layout::matrix, input);
  if (Kind == product_kind::matvec)
    return {{factor, form_as(value_layout::array, what.types[own_vector ? 2 : 0])},
            {form_as(value_layout::array, result)}};
  if (Kind == product_kind::matmul)
    return {{factor, factor}, {form_as(value_layout::matrix, result)}};
  require_types(what, input.where.resident == result.where.resident);
  const value_form number{value_layout::single,
                          is_narrow(input.type) ? element_type_of<float> : input.type};
  const auto sum = form_as(value_layout::matrix, result);
  return {{number, factor, factor, number, sum}, {sum}};
}

std::vector<tuning_case> product_cases(const family_key& key) {
  std::vector<tuning_case> cases;
  const auto add = [&](kernel_family family, matmul_precision precision) {
    cases.push_back(
        {std::move(family), nullptr, {{"precision", static_cast<std::uint64_t>(precision)}}});
  };
  if (key.uses_hopper) {
    using enum matmul_precision;
    const bool is_wide = key.element_size == 8;
    for (const auto precision : {full, tf32x3, tf32, fp16})
      if (precision == full || !is_wide)
        add(hopper_core_for(is_wide ? element_type_of<double> : element_type_of<float>, precision)
                ->tuning(key),
            precision);
    return cases;
  }
  if (key.element_size == 4 || key.info.fp64)
    add(matmul_family(key), matmul_precision::full);
  if (key.element_size == 4 && key.kernels == strategy::ptx) {
    add(tensor_family(key, 3), matmul_precision::tf32x3);
    add(tensor_family(key, 1), matmul_precision::tf32);
  }
  return cases;
}

template <product_kind Kind>
descriptor describe_product(std::string_view name) {
  return {.name = name,
          .options = {option_rule::choice("transpose_a", true),
                      option_rule::choice("transpose_b", true),
                      option_rule::choice("precision", matmul_precision::bf16)},
          .is_free_of_source = true,
          .signature = product_signature<Kind>,
          .make_planner = [](program_builder& builder, const algorithm_spec& what) {
            return make_product_planner(builder, what, Kind);
          }};
}

} // namespace

descriptor describe_matmul() {
  auto result = describe_product<product_kind::matmul>("matmul");
  result.cost = product_cost<0>;
  result.split = [](const algorithm_spec& what) -> std::optional<splitter> {
    if (what.get<bool>("transpose_a"))
      return std::nullopt;
    return by_rows(what.types[0].type.size, what.types[1].type.size, what.get<bool>("transpose_b"));
  };
  result.tuning_cases = product_cases;
  return result;
}

descriptor describe_gemm() {
  auto result = describe_product<product_kind::gemm>("gemm");
  result.changed_input = [](const algorithm_spec&) { return std::optional<std::size_t>{4}; };
  result.cost = product_cost<1>;
  return result;
}

descriptor describe_matvec() {
  return describe_product<product_kind::matvec>("matvec");
}

} // namespace compute::detail
