#include "algorithms/transform/transform_kernel.hpp"

#include "language/builtins.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

namespace {

constexpr std::string_view transform_source =
#include "algorithms/transform/transform.cl.inc"
    ;

constexpr std::string_view lanes_source =
#include "algorithms/transform/transform_lanes.cl.inc"
    ;

/// Longer routines are bound by their arithmetic, and slow to compile several times over.
constexpr std::size_t most_repeated_instructions = 512;

/// Larger results do not stay in a CPU's cache.
constexpr std::size_t least_streamed_bytes = std::size_t{32} << 20;

constexpr auto cheap_functions = std::to_array<std::string_view>(
    {"ceil", "copysign", "fabs", "floor", "fma", "fmax", "fmin", "rint", "sqrt", "trunc"});

build_options options_for(const device& where, const lang::routine& code) {
  const bool fast = code.options.fast_math;
  return {.fp32_correctly_rounded_divide_sqrt = !fast && where.correctly_rounded_fp32,
          .fast_relaxed_math = fast};
}

std::size_t size_of(const std::vector<lang::action>& actions) {
  std::size_t instructions = 0;
  for (const auto& next : actions)
    instructions += next.value.size() + size_of(next.body) + size_of(next.otherwise);
  return instructions;
}

std::size_t widest_element(const lang::routine& code) {
  auto bytes = std::max<std::size_t>(lang::storage_of(code.result_type()).size, 4);
  for (const auto input : code.inputs)
    bytes = std::max(bytes, lang::storage_of(input).size);
  return bytes;
}

/// Two registers of each value give the processor independent work.
std::size_t cpu_lanes(const device& where, const lang::routine& code) {
  const auto bytes = 2 * std::bit_floor(where.vector_width) * sizeof(float);
  return code.branches ? 1 : std::clamp<std::size_t>(bytes / widest_element(code), 4, 16);
}

/// Tells whether a routine without branches calls a function that is not among `except`.
bool calls_functions(const lang::routine& code, std::span<const std::string_view> except = {}) {
  const auto calls = [&](const lang::formula& value) {
    return std::any_of(value.begin(), value.end(), [&](const auto& step) {
      return step.code == lang::op::builtin &&
             std::count(except.begin(), except.end(), lang::builtins()[step.subject].name) == 0;
    });
  };
  return calls(code.result) || std::any_of(code.body.begin(), code.body.end(),
                                           [&](const auto& next) { return calls(next.value); });
}

/// A CPU's compiler vectorizes a reduction's arithmetic by itself, but not calls such as `sin`.
std::size_t reduction_lanes(const program_builder& builder, const lang::routine& code,
                            const operation& op) {
  const bool folds =
      op.built_in && op.built_in <= reduce_op::max && lang::is_real(code.result_type());
  return builder.kernels == strategy::cpu && calls_functions(code) && folds
             ? cpu_lanes(builder.owner->info(), code)
             : 1;
}

element_code elements_of(const device& where, const lang::routine& code, const operation& op,
                         std::size_t lanes) {
  element_code elements{.type = lang::storage_of(std::max(code.result_type(), expr::type::int32)),
                        .parameters = {},
                        .expression = {},
                        .definitions = lang::generate_function(code, lanes),
                        .options = options_for(where, code)};
  std::string arguments;
  std::string loaders;
  for (std::size_t i = 0; i < code.inputs.size(); ++i) {
    const auto stored = to_string(lang::storage_of(code.inputs[i]));
    const auto name = fmt::format("_{}", i + 1);
    elements.parameters.push_back({fmt::format("global const {}*", stored), name});
    loaders += fmt::format("DEFINE_LOAD({}, load{}, {})\n", stored, name, lanes);
    arguments += (i > 0 ? ", " : "") +
                 (lanes == 1 ? name + "[line * count + i]"
                             : fmt::format("load{0}({0} + line * count, i, count)", name));
  }
  elements.parameters.push_back({"ulong", "count"});
  for (const auto& extra : lang::extra_parameters(code)) {
    elements.parameters.push_back({extra.type, extra.name});
    arguments += ", " + extra.name;
  }
  elements.expression = fmt::format("{}({})", lang::element_function, arguments);
  if (lanes > 1) {
    constexpr std::array folds{"SUM", "MIN", "MAX"};
    elements.definitions += fmt::format("{}{}DEFINE_FOLD({}, FOLD_{}, {})\n", lanes_source, loaders,
                                        to_string(elements.type),
                                        folds.at(static_cast<std::size_t>(*op.built_in)), lanes);
    elements.expression = fmt::format("fold_lanes({}, i, count)", elements.expression);
  }
  return elements;
}

} // namespace

transform_kernel::transform_kernel(program_builder& builder, const lang::routine& code,
                                   bool in_place) {
  const auto& where = builder.owner->info();
  const auto result = lang::storage_of(code.result_type());
  const bool is_short =
      !code.loops && size_of(code.body) + code.result.size() <= most_repeated_instructions;
  const bool for_cpu = builder.kernels == strategy::cpu;
  const auto lanes = for_cpu ? cpu_lanes(where, code) : is_short ? 16 / widest_element(code) : 1;
  // Going around the cache slows down code that is bound by its arithmetic.
  const bool streams = is_short && !in_place && !calls_functions(code, cheap_functions);
  spreads_rest_ = !for_cpu;
  lanes_ = for_cpu ? lanes : 1;
  item_length_ = !for_cpu ? lanes : is_short ? 4096 : 16;

  std::string inputs;
  std::string arguments;
  for (std::size_t i = 0; i < code.inputs.size(); ++i) {
    const auto input =
        fmt::format("F({}, _{})", to_string(lang::storage_of(code.inputs[i])), i + 1);
    inputs += input + " ";
    arguments += (i > 0 ? ", " : "") + input;
  }
  std::string parameters;
  for (const auto& extra : lang::extra_parameters(code)) {
    parameters += fmt::format(", {} {}", extra.type, extra.name);
    arguments += ", " + extra.name;
  }
  builder.add_foreign(lang::generate_function(code, for_cpu ? lanes : 1));
  if (!for_cpu)
    builder.define("GROUP", std::min<std::size_t>(where.max_group_size, code.loops ? 64 : 256));
  builder.define("LANES", lanes);
  builder.define("ITEM_LENGTH", item_length_);
  builder.define("STREAM_FROM", streams ? least_streamed_bytes / result.size : 0);
  builder.define("RESTRICT", in_place ? "" : "restrict");
  builder.define("RESULT", to_string(result));
  builder.define("INPUTS(F)", inputs);
  builder.define("PARAMETERS", parameters);
  builder.define("CALL(F)", fmt::format("{}({})", lang::element_function, arguments));
  builder.add(transform_source);
  builder.options = options_for(where, code);
  kernel_ = {builder.build(), "transform"};
}

void transform_kernel::launch(job_plan& plan, std::size_t count,
                              std::vector<argument> arguments) const {
  const auto items =
      spreads_rest_ ? count / item_length_ + count % item_length_ : divide_up(count, item_length_);
  kernel_.launch(plan, divide_up(items, kernel_.group_size()), std::move(arguments));
}

transform_reduction::transform_reduction(program_builder& builder, const lang::routine& code,
                                         const operation& op, const element_type& result)
    : lanes_{reduction_lanes(builder, code, op)}, passes_{builder, op,
                                                          elements_of(builder.owner->info(), code,
                                                                      op, lanes_),
                                                          result} {}

} // namespace compute::detail
