#include "algorithms/script/kernels/product_kernels.hpp"

#include "algorithms/script/kernels/kernel_writer.hpp"
#include "algorithms/script/primitives/selection.hpp"
#include "values/narrow.hpp"

#include <fmt/core.h>

namespace compute::detail::script {

namespace {

/// Returns the one step between a factor's matrices, if the kernels can read it where it is.
std::optional<std::uint64_t> batch_step_of(const lang::layout& where,
                                           std::span<const std::size_t> batch) {
  if (where.offset != 0 ||
      std::any_of(where.strides.begin(), where.strides.end(), [](auto x) { return x < 0; }))
    return std::nullopt;
  std::optional<std::int64_t> step;
  std::int64_t count = 1;
  for (auto i = batch.size(); i-- > 0; count *= static_cast<std::int64_t>(batch[i])) {
    if (batch[i] != 1 && step.value_or(where.strides[i]) * count != where.strides[i])
      return std::nullopt;
    if (batch[i] != 1 && !step)
      step = where.strides[i];
  }
  return step.value_or(0);
}

element_type stored_factor(const lang::graph& code, const fusion& fused, node_id id) {
  return code[base_of(code, fused.in_memory, id)].storage();
}

/// Tells whether the transpose is computed, so that a selection runs down its panels.
bool is_turned(const lang::graph& code, const stage& product) {
  return product.selection && (code[*product.selection].axes[0] == 1 ||
                               code[code[product.apart.value()].operands[0]].rank() == 1);
}

} // namespace

product_types types_of(const lang::graph& code, const fusion& fused, const stage& product) {
  const auto& own = code[product.apart.value()];
  auto a = stored_factor(code, fused, own.operands[0]);
  auto b = stored_factor(code, fused, own.operands[1]);
  if (is_turned(code, product))
    std::swap(a, b);
  return {a, b, own.storage(),
          own.of == expr::type::float32 ? code.options.precision.value_or(own_precision(a, b))
                                        : matmul_precision::full};
}

product_kernels::product_kernels(const lang::graph& code, fusion& fused,
                                 const program_builder& builder, const product_types& given,
                                 source_parts& source)
    : types{given} {
  std::map<std::string, std::size_t> functions;
  for (const auto& next : fused.stages) {
    if (!next.apart || next.group.tasks.empty() || types_of(code, fused, next) != types)
      continue;
    auto [on_memory, on_value, form] = write_finisher(code, fused, next, builder, source);
    const auto [found, is_new] = functions.try_emplace(on_memory, functions.size() + 1);
    if (is_new) {
      calls_ += fmt::format("if (p.finish == {}) {} ", found->second, on_memory);
      value_calls_ += fmt::format("if (p.finish == {}) {{ {} }} ", found->second, on_value);
    }
    pointers_ = std::max(pointers_, form.pointers.size());
    numbers_ = std::max(numbers_, form.numbers);
    finishers_.emplace(*next.apart, finisher{found->second, std::move(form)});
  }
}

std::shared_ptr<const built_program> product_kernels::build(const lang::graph& code,
                                                            program_builder builder,
                                                            const source_parts& source) {
  if (!calls_.empty()) {
    for (const bool has_types : {true, false}) {
      std::string list;
      for (std::size_t i = 0; i < pointers_; ++i)
        list += fmt::format(", {}a{}", has_types ? "global const void* " : "", i);
      builder.define(has_types ? "FINISH_PARAMETERS" : "FINISH_ARGUMENTS",
                     list + value_writer::number_list(numbers_, has_types));
    }
    builder.define("FINISH(c, first, count)", "{ " + calls_ + "}");
    builder.define("FINISH_VALUE(variable, row, column)", "{ " + value_calls_ + "}");
  }
  // Without any generated code, the program is that of `matmul`, and is often in the cache.
  if (!source.empty())
    source.write_to(builder, code);
  kernels_ = multiplier::make(builder, types);
  return kernels_->program();
}

void product_kernels::multiply(workspace& space, const stage& next, product job,
                               const lang::shape& first, const lang::shape& lengths) const {
  std::vector<std::int64_t> numbers(numbers_);
  job.finish_arguments.assign(pointers_, reads(job.a));
  if (const auto found = finishers_.find(next.apart.value()); found != finishers_.end()) {
    const auto& [number, form] = found->second;
    const auto& task = next.group.tasks[0];
    job.sizes.finish = number;
    numbers[0] = 1;
    for (std::size_t i = 0; i < task.axes.size(); ++i)
      if (task.axes[i] != no_axis)
        numbers[task.axes[i]] = static_cast<std::int64_t>(lengths[i]);
    for (const auto& access : form.accesses) {
      auto where = space.resolve(access);
      for (std::size_t i = 0; i < first.size(); ++i)
        where.offset += static_cast<std::int64_t>(first[i]) * where.strides[task.axes[i]];
      space.fill(access, where, numbers);
    }
    for (std::size_t i = 0; i < form.pointers.size(); ++i)
      job.finish_arguments[i] = reads(space.arrays[form.pointers[i].first].value().memory);
  }
  space.append(job.finish_arguments, numbers);
  const std::pair bytes{(job.sizes.m * types.a.size + job.sizes.n * types.b.size) * job.sizes.k,
                        job.sizes.m * job.sizes.n * types.result.size};
  kernels_->multiply(space.plan, std::move(job));
  space.note([&] {
    const auto text =
        space.describe(next.group.tasks.empty() ? next.apart.value() : next.group.tasks[0].id);
    if (!next.selection)
      return step_note{text};
    return step_note{fmt::format("{}, for a part of {}", text, lang::to_string(lengths)), bytes};
  });
}

void product_kernels::select(workspace& space, const stage& next, product whole) const {
  const auto id = next.selection.value();
  const auto axis = space.code[id].axes[0];
  const auto rank = space.code[id].rank();
  auto& sizes = whole.sizes;
  if (is_turned(space.code, next)) {
    std::swap(sizes.m, sizes.n);
    std::swap(sizes.a, sizes.b);
    std::swap(whole.a, whole.b);
  }
  select_in_panels(space, id, sizes.m, sizes.n, [&](const panel& part) {
    auto job = whole;
    job.sizes.m = part.rows;
    job.sizes.n = job.sizes.c_row_step = part.columns;
    job.sizes.c_batch_step = part.rows * part.columns;
    job.starts = {part.first_row * sizes.a.outer, part.first_column * sizes.b.outer};
    job.c = part.memory;
    lang::shape first(rank, part.first_column);
    lang::shape lengths(rank, part.columns);
    first[axis] = part.first_row;
    lengths[axis] = part.rows;
    multiply(space, next, std::move(job), first, lengths);
  });
}

void product_kernels::plan(workspace& space, const stage& next) const {
  const auto& code = space.code;
  const auto id = next.apart.value();
  const auto& operands = code[id].operands;
  const auto target = next.group.tasks.empty() ? id : next.group.tasks[0].id;
  const auto result = next.selection ? region{} : space.allocate(target).memory;
  auto batch = space.sizes.shapes[target];
  if (next.selection ? !allocate_selection(space, *next.selection) : lang::count_of(batch) == 0)
    return;
  const auto take_length = [&](node_id factor) {
    const auto length = code[factor].rank() > 1 ? batch.back() : 1;
    batch.resize(batch.size() - (code[factor].rank() > 1 ? 1 : 0));
    return length;
  };
  const auto n = take_length(operands[1]);
  const auto m = take_length(operands[0]);
  const auto k = space.sizes.shapes[operands[0]].back();
  std::array factors{space.find(operands[0]), space.find(operands[1])};
  std::tie(factors[0].where, factors[1].where) =
      lang::factor_layouts(code, space.sizes, id, factors[0].where, factors[1].where);
  std::array<product_sizes::steps, 2> steps;
  for (std::size_t i = 0; i < 2; ++i) {
    auto& factor = factors.at(i);
    if (k > 0 && !batch_step_of(factor.where, batch)) {
      const auto& strides = factor.where.strides;
      const bool is_shared =
          std::all_of(strides.begin(), strides.end() - 2, [](auto x) { return x == 0; });
      auto lengths = is_shared ? lang::shape(batch.size(), 1) : batch;
      lengths.insert(lengths.end(), {i == 0 ? m : k, i == 0 ? k : n});
      factor =
          copy_view(space, factor, lengths, stored_factor(code, space.fused, operands[i]).size);
      factor.where = factor.where.spread(lengths, lengths.size());
    }
    const auto rows = static_cast<std::uint64_t>(factor.where.strides[batch.size()]);
    const auto columns = static_cast<std::uint64_t>(factor.where.strides.back());
    steps.at(i) = {i == 0 ? rows : columns, i == 0 ? columns : rows,
                   batch_step_of(factor.where, batch).value_or(0)};
  }
  // So a batch of single rows is seen to be one matrix.
  if (m == 1)
    steps[0].outer = steps[0].batch;
  product job{{m, n, k, lang::count_of(batch), steps[0], steps[1], n, m * n},
              factors[0].memory,
              factors[1].memory,
              result,
              kernels_->constant(space.plan, true),
              kernels_->constant(space.plan, false)};
  if (next.selection)
    select(space, next, std::move(job));
  else
    multiply(space, next, std::move(job), {}, space.sizes.shapes[target]);
}

} // namespace compute::detail::script
