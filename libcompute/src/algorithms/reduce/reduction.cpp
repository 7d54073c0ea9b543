#include "algorithms/reduce/reduction.hpp"

#include "values/checked.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

namespace {

constexpr std::string_view reduce_source =
#include "algorithms/reduce/reduce.cl.inc"
    ;

/// Element code beyond this many characters is too slow to compile many times over.
constexpr std::size_t max_unrolled_code = 4096;

/// Adds the element function, and the macros that call it from the first pass.
void add_elements(program_builder& builder, const element_code& elements) {
  std::string declared;
  std::string renamed;
  std::string passed;
  for (std::size_t i = 0; i < elements.parameters.size(); ++i) {
    const auto& [type, name] = elements.parameters[i];
    declared += fmt::format(", {} {}", type, name);
    renamed += fmt::format(", {} compute_argument_{}", type, i);
    passed += fmt::format(", compute_argument_{}", i);
  }
  builder.add_foreign(elements.definitions);
  builder.add_foreign(fmt::format(
      "{} compute_element(ulong line, ulong i, private uint* status{}) {{ return (\n{}\n); }}",
      to_string(elements.type), declared, elements.expression));
  builder.define("REPORTS", elements.verify ? 1U : 0U);
  builder.define("PARAMETERS", (elements.verify ? ", global uint* report" : "") + renamed);
  builder.define("LOAD(line, i)",
                 fmt::format("compute_lift(compute_element(line, i, &status{}), i)", passed));
}

} // namespace

reduction::reduction(program_builder& builder, const operation& op, const element_code& elements,
                     const element_type& result, reduce_scope scope)
    : op_{op, elements.type, result},
      result_size_{result.size}, verify_{elements.verify}, across_{scope == reduce_scope::column} {
  builder.require(elements.type);
  builder.require(result);
  op_.add_to(builder);
  const auto values = builder.tune(reduce_family(builder.key(op_.accumulator_size())));
  const bool for_gpu = builder.kernels != strategy::cpu;
  if (across_) {
    item_length_ = 16;
    item_lines_ = for_gpu ? 1 : 1024;
  } else if (!for_gpu) {
    item_length_ = 256 * values.at("lanes");
  } else if (!op_.commutes() ||
             elements.definitions.size() + elements.expression.size() > max_unrolled_code) {
    item_length_ = 16;
    builder.define("BATCH", 1);
  } else {
    item_length_ = values.at("batch") * values.at("rounds");
  }
  builder.define("ACROSS", across_ ? 1U : 0U);
  builder.define("ITEM_LENGTH", item_length_);
  builder.define("ITEM_LINES", item_lines_);
  builder.define("PASS", "compute_first_pass");
  add_elements(builder, elements);
  builder.add(reduce_source);
  builder.define("PASS", "compute_later_pass");
  builder.define("REPORTS", 0U);
  builder.define("PARAMETERS", ", global const void* from");
  builder.define("LOAD(line, i)", "((global const ACC*)from)[PLACE(line, i, length)]");
  builder.add(reduce_source);
  builder.options = elements.options;
  const auto program = builder.build();
  first_ = {program, "compute_first_pass"};
  later_ = {program, "compute_later_pass"};
}

reduction::division reduction::divide(std::size_t lines, std::size_t length) const {
  const auto group = first_.group_size();
  // A short line gets fewer work items, so that a group takes several.
  const auto wanted = divide_up(length, op_.commutes() ? 8 : item_length_);
  const auto team = across_ ? 1 : std::bit_ceil(std::min(wanted, group));
  const auto chunks = std::max<std::size_t>(divide_up(length, team * item_length_), 1);
  return {chunks, divide_up(checked_multiply(divide_up(lines, item_lines_), chunks), group / team),
          static_cast<std::uint32_t>(std::countr_zero(team))};
}

void reduction::add_passes(job_plan& plan, region results, std::size_t length,
                           std::vector<argument> arguments) const {
  const auto lines = results.bytes / result_size_;
  if (length == 0 && lines > 0 && !op_.has_identity())
    throw failure{errc::invalid_argument,
                  fmt::format("the input is empty, and {} has no identity", op_.name())};
  auto inputs = std::move(arguments);
  region status;
  if (verify_) {
    status = plan.scratch({sizeof(std::uint32_t)});
    plan.zero(status);
    inputs.insert(inputs.begin(), writes(status));
  }
  for (const auto* kernel = &first_; lines > 0; kernel = &later_) {
    const auto [chunks, groups, shift] = divide(lines, length);
    const auto to = chunks == 1 ? results : plan.scratch({lines * chunks * op_.accumulator_size()});
    inputs.insert(inputs.begin(), {writes(to), plan.value(lines), plan.value(length),
                                   plan.value(chunks), plan.value(shift)});
    kernel->launch(plan, groups, std::move(inputs));
    if (chunks == 1)
      break;
    inputs = {reads(to)};
    length = chunks;
  }
  if (verify_)
    plan.check(status, [verify = verify_](std::span<const std::byte> bytes) {
      std::uint32_t word = 0;
      std::memcpy(&word, bytes.data(), sizeof word);
      verify(word);
    });
}

kernel_family reduce_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "reduce", {{"lanes", 32, {8, 16, 32, 64}}});
  return make_family(key, "reduce",
                     {{"group", 256, {64, 128, 256}},
                      {"batch", key.element_size <= 8 ? 16U : 4U, {4, 8, 16}},
                      {"rounds", 8, {2, 4, 8, 16}}});
}

} // namespace compute::detail
