#include "algorithms/matmul/matmul.hpp"

#include "algorithms/matmul/multiplier.hpp"
#include "algorithms/matrix_layout.hpp"
#include "values/checked.hpp"
#include "values/narrow.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// A matrix as a factor, after its transposition.
struct factor {
  factor(const matrix_layout& stored, bool transposed)
      : rows{transposed ? stored.columns : stored.rows}, columns{transposed ? stored.rows
                                                                            : stored.columns},
        row_step{transposed ? 1 : stored.pitch}, column_step{transposed ? stored.pitch : 1},
        batch{stored.batch}, batch_step{stored.batch == 1 ? 0 : stored.batch_step()} {}

  std::size_t rows;
  std::size_t columns;
  std::size_t row_step;
  std::size_t column_step;
  std::size_t batch;
  std::size_t batch_step;
};

product_sizes sizes_of(const factor& a, const factor& b) {
  if (a.columns != b.rows)
    throw failure{errc::invalid_argument,
                  fmt::format("the shapes {}x{} and {}x{} do not fit: {} columns against {} rows",
                              a.rows, a.columns, b.rows, b.columns, a.columns, b.rows)};
  if (a.batch != b.batch && a.batch != 1 && b.batch != 1)
    throw failure{errc::invalid_argument,
                  fmt::format("the batches of {} and {} matrices do not fit", a.batch, b.batch)};
  return {.m = a.rows,
          .n = b.columns,
          .k = a.columns,
          .batch = a.batch == 1 ? b.batch : a.batch,
          .a = {a.row_step, a.column_step, a.batch_step},
          .b = {b.column_step, b.row_step, b.batch_step},
          .c_row_step = b.columns,
          .c_batch_step = checked_multiply(a.rows, b.columns)};
}

bool is_zero(const operand& scalar, const element_type& type) {
  const auto equals_zero = [&]<class T>(T value) {
    std::memcpy(&value, scalar.host.data, sizeof value);
    return value == T{0};
  };
  if (type.kind == element_kind::floating_point)
    return type.size == 4 ? equals_zero(float{}) : equals_zero(double{});
  return type.size == 4 ? equals_zero(std::uint32_t{}) : equals_zero(std::uint64_t{});
}

product_types types_of(const algorithm_spec& what) {
  const auto& type = what.types[0].type;
  const auto precision = what.get<matmul_precision>("precision");
  const auto own = own_precision(type, type);
  if (precision != matmul_precision::full && precision != own && type != element_type_of<float>)
    throw failure{errc::invalid_argument, fmt::format("{} is a precision of float, not of {}",
                                                      name_of(precision), to_string(type))};
  return {type, type, what.types[1].type, std::max(precision, own)};
}

class matmul_planner final : public algorithm_planner, public merger {
public:
  matmul_planner(program_builder& builder, const algorithm_spec& what, product_kind kind)
      : algorithm_planner{builder, what}, kind_{kind},
        right_{what.types[what.types.size() == 3 ? 2 : 0].where},
        options_{what.get<bool>("transpose_a"), what.get<bool>("transpose_b"),
                 what.get<matmul_precision>("precision")},
        kernels_{multiplier::make(builder, types_of(what))} {
    if (kind == product_kind::matvec && options_.transpose_b)
      throw failure{errc::invalid_argument, "a vector cannot be transposed"};
  }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& inputs = request.inputs;
    if (kind_ == product_kind::gemm)
      return {update(plan, inputs)};
    if (kind_ == product_kind::matvec) {
      inputs[1].shape.size = {1, right_length(inputs[1])};
      inputs[1].pitch = 1;
    }
    const auto sizes = measure(inputs[0], inputs[1]);
    output result;
    if (kind_ == product_kind::matmul)
      result.value = matrix_operand(sizes.m, sizes.n, sizes.batch);
    const auto c =
        place_array(plan, result_.where, checked_multiply(sizes.c_batch_step, sizes.batch),
                    result_.type.size, result);
    const auto a = place(plan, std::move(inputs[0]));
    const auto b = place_input(plan, std::move(inputs[1]), right_, usage::read);
    multiply(plan, sizes, a, b, c);
    if (plan.may_merge && kind_ == product_kind::matvec && input_.where.resident &&
        !right_.resident && !result_.where.resident && sizes.batch == 1 && sizes.m * sizes.k > 0)
      plan.alike = {.how = share(this),
                    .units = 1,
                    .arguments = {reads(a), reads(b), writes(c), plan.value(sizes)},
                    .is_exact = kernels_->types.sum().kind != element_kind::floating_point,
                    .takes_scratch = true};
    return {deliver(plan, result_.where, c, std::move(result))};
  }

  /// Plans one matrix times several vectors, which follow each other like the rows of a matrix.
  void plan_merged(job_plan& plan, std::size_t units,
                   std::vector<argument> arguments) const override {
    auto lone = plan.value_of<product_sizes>(arguments[3]);
    const auto matrix = arguments[0].where;
    const auto vectors = arguments[1].where;
    const auto results = arguments[2].where;
    if (units >= least_rows) {
      multiply(plan,
               {.m = units,
                .n = lone.m,
                .k = lone.k,
                .a = {lone.k, 1},
                .b = lone.a,
                .c_row_step = lone.m,
                .c_batch_step = units * lone.m},
               vectors, matrix, results);
      return;
    }
    lone.batch = units;
    lone.b.batch = lone.k;
    multiply(plan, lone, matrix, vectors, results);
  }

private:
  /// Fewer vectors are quicker one by one, in one launch.
  static constexpr std::size_t least_rows = 8;

  void multiply(job_plan& plan, const product_sizes& sizes, region a, region b, region c) const {
    kernels_->multiply(
        plan, {sizes, a, b, c, kernels_->constant(plan, true), kernels_->constant(plan, false)});
  }

  std::size_t right_length(const operand& b) const {
    if (right_.resident)
      owner_of(b.resident);
    return b.bytes() / input_.type.size;
  }

  product_sizes measure(const operand& a, const operand& b) const {
    const factor left{{a, length_of(a), "A"}, options_.transpose_a};
    return sizes_of(left, {{b, right_length(b), "B"}, options_.transpose_b});
  }

  /// Plans (alpha, A, B, beta, C).
  output update(job_plan& plan, std::vector<operand>& inputs) const {
    auto sizes = measure(inputs[1], inputs[2]);
    auto& given = inputs[4];
    if (result_.where.resident)
      owner_of(given.resident);
    const auto length = given.bytes() / result_.type.size;
    const auto number = kernels_->types.sum();
    const matrix_layout layout{given, length, "C"};
    if (layout.rows != sizes.m || layout.columns != sizes.n || layout.batch != sizes.batch)
      throw failure{errc::invalid_argument,
                    fmt::format("C is {} of {}x{}, and the product is {} of {}x{}", layout.batch,
                                layout.rows, layout.columns, sizes.batch, sizes.m, sizes.n)};
    const bool replaced = is_zero(inputs[3], number) && length == sizes.c_batch_step * sizes.batch;
    sizes.c_row_step = layout.pitch;
    sizes.c_batch_step = layout.batch_step();
    if (is_zero(inputs[0], number))
      sizes.k = 0;
    output result{.value = {.shape = given.shape, .pitch = given.pitch}};
    if (input_.where.resident)
      result.value.resident = given.resident;
    const auto a = place(plan, std::move(inputs[1]));
    const auto b = place(plan, std::move(inputs[2]));
    const auto c = replaced && !input_.where.resident
                       ? plan.scratch({given.bytes()})
                       : place_input(plan, std::move(given), result_.where,
                                     replaced ? usage::overwrite : usage::write);
    const auto apart = [&](region memory) {
      if (!overlap(memory, c))
        return memory;
      const auto copy = plan.scratch({memory.bytes});
      plan.copy(memory, copy);
      return copy;
    };
    const auto by_value = [&](const operand& x) {
      return plan.bytes_value({x.host.data, x.bytes()});
    };
    kernels_->multiply(plan,
                       {sizes, apart(a), apart(b), c, by_value(inputs[0]), by_value(inputs[3])});
    if (!result_.where.resident)
      result.slot = fetch(plan, c, result_.where, true);
    return result;
  }

  product_kind kind_;
  /// The form of the right factor.
  form right_;
  matmul_options options_;
  std::unique_ptr<const multiplier> kernels_;
};

} // namespace

std::shared_ptr<planner> make_product_planner(program_builder& builder, const algorithm_spec& what,
                                              product_kind kind) {
  return std::make_shared<matmul_planner>(builder, what, kind);
}

} // namespace compute::detail
