#include "algorithms/script/kernels/source_parts.hpp"

#include "algorithms/matmul/multiplier.hpp"
#include "language/routine/generator.hpp"

#include <fmt/core.h>

namespace compute::detail::script {

namespace {

std::string prefix_of(lang::reducer folds, expr::type of, std::size_t lanes) {
  static constexpr std::array names{"sum", "prod", "min", "max", "argmin", "argmax", "squares"};
  return fmt::format("{}_{}{}_", names.at(static_cast<std::size_t>(folds)), to_string(of), lanes);
}

std::string generator_prefix(expr::type of, std::size_t lanes) {
  return fmt::format("random_{}{}_", to_string(of), lanes);
}

void define_vectors(program_builder& builder, expr::type of, std::size_t lanes) {
  builder.define("T", to_string(lang::storage_of(of)));
  builder.define("LANES", lanes);
  builder.define("WIDE(type)", lanes > 1 ? "JOIN(type, LANES)" : "type");
}

void add_reducer(program_builder& builder, std::size_t lanes, lang::reducer folds, expr::type of) {
  using enum lang::reducer;
  const bool is_real = lang::is_real(of);
  const bool is_wide = lang::storage_of(of).size == 8;
  const bool is_greatest = folds == max || folds == argmax;
  const auto* const sign = is_greatest ? ">" : "<";
  define_vectors(builder, of, lanes);
  builder.define("MASK", is_wide ? "long" : "int");
  builder.define("OWN(name)", prefix_of(folds, of, lanes) + "##name");
  builder.define("HALF(name)", prefix_of(folds, of, lanes / 2) + "##name");
  builder.define("SINGLE(name)", prefix_of(folds, of, 1) + "##name");
  builder.define("NEUTRAL", neutral_value(folds, of));
  builder.add("#undef FOLD_PLAIN\n#undef FOLD_SUM\n#undef FOLD_INDEX\n");
  if (folds == sum && is_real)
    builder.define("FOLD_SUM", 1);
  else if (folds == prod && is_real)
    builder.define("FOLD_PLAIN(a, b)", "a * b");
  else if (folds <= prod)
    builder.define("FOLD_PLAIN(a, b)",
                   fmt::format("JOIN(as_, V)(JOIN(as_u, V)(a) {} JOIN(as_u, V)(b))",
                               folds == sum ? '+' : '*'));
  else if (folds <= max)
    builder.define("FOLD_PLAIN(a, b)", fmt::format("(b {} a) | (b != b) ? b : a", sign));
  else if (folds != squares)
    builder.define("FOLD_INDEX", sign);
  builder.add(
#include "algorithms/script/kernels/reducers.cl.inc"
  );
}

} // namespace

std::string neutral_value(lang::reducer folds, expr::type of) {
  using enum lang::reducer;
  const bool is_greatest = folds == max || folds == argmax;
  if (folds <= prod)
    return folds == prod ? "1" : "0";
  if (lang::is_real(of))
    return is_greatest ? "-INFINITY" : "INFINITY";
  return fmt::format("{}_{}", of == expr::type::int64 ? "LONG" : "INT",
                     is_greatest ? "MIN" : "MAX");
}

std::string source_parts::mover(std::string_view verb, const element_type& stored,
                                std::size_t lanes) {
  movers_.emplace(stored_name(stored), lanes);
  return fmt::format("{}_{}{}", verb, stored_name(stored), lanes);
}

std::string source_parts::converter(std::string_view direction, const element_type& narrow,
                                    std::size_t lanes) {
  converts_ = true;
  return narrow_function(direction, narrow, lanes);
}

std::string source_parts::reducer(lang::reducer folds, expr::type of, std::size_t lanes) {
  for (auto part = lanes; part > 0; part /= 2)
    reducers_.emplace(part, folds, of);
  return prefix_of(folds, of, lanes);
}

std::string source_parts::generator(expr::type of, std::size_t lanes) {
  generators_.emplace(of, lanes);
  return generator_prefix(of, lanes);
}

std::string source_parts::routine(const lang::graph& code, std::size_t index) {
  auto name = fmt::format("statements_{}", index);
  if (!routines_.contains(index))
    routines_.emplace(index, lang::generate_function(code.routines[index], dialect, name));
  return name;
}

std::string source_parts::add(const std::string& text) {
  const auto [found, is_new] = names_.try_emplace(text, fmt::format("script_{}", names_.size()));
  if (is_new)
    text_ += std::string{text}.replace(text.find('@'), 1, found->second);
  return found->second;
}

void source_parts::write_to(program_builder& builder, const lang::graph& code) const {
  const bool fast = code.options.fast_math;
  builder.options = {.fp32_correctly_rounded_divide_sqrt =
                         !fast && builder.owner->info().correctly_rounded_fp32,
                     .fast_relaxed_math = fast};
  builder.define("GROUP", group_size_for(builder));
  builder.add(fast ? "" : "#pragma OPENCL FP_CONTRACT OFF\n");
  builder.add(
#include "algorithms/script/kernels/teams.cl.inc"
  );
  builder.add(dialect.helpers());
  for (const auto& [index, text] : routines_)
    builder.add(text);
  if (converts_)
    builder.add(
#include "algorithms/narrow.cl.inc"
    );
  for (const auto& [stored, lanes] : movers_) {
    builder.define("T", stored);
    builder.define("LANES", lanes);
    builder.add(
#include "algorithms/script/kernels/lanes.cl.inc"
    );
  }
  for (const auto& [of, lanes] : generators_) {
    define_vectors(builder, of, lanes);
    builder.define("OWN(name)", generator_prefix(of, lanes) + "##name");
    builder.add(
#include "algorithms/script/kernels/random.cl.inc"
    );
  }
  for (const auto& [lanes, folds, of] : reducers_)
    add_reducer(builder, lanes, folds, of);
  builder.add(text_);
  if (builder.kernels != strategy::cpu)
    builder.add("#undef GROUP\n");
}

} // namespace compute::detail::script
