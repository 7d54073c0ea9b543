#include "algorithms/script/primitives/counting.hpp"

#include "algorithms/script/kernels/line_kernels.hpp"
#include "values/checked.hpp"

#include <bit>

namespace compute::detail::script {

namespace {

/// The words of a group's table.
constexpr std::size_t tally_words = 4096;

/// A group counts a multiple of as many values, up to this many. Its counts have 32 bits, and other
/// work can pass between groups.
constexpr std::size_t most_tallied = std::size_t{1} << 20;

std::string counted_suffix(const lang::graph& code, const node& own) {
  return (own.kind == node_kind::histogram ? "values_" : "keys_") +
         to_string(code[own.operands[0]].of);
}

} // namespace

void add_counting_kernel(kernel_set& kernels, program_builder& builder, const lang::graph& code,
                         const node& own) {
  builder.define("T", to_string(code[own.operands[0]].of));
  builder.define("TALLY_WORDS", tally_words);
  builder.add("#undef EDGE\n");
  if (own.kind == node_kind::histogram) {
    builder.require(element_type_of<double>);
    const bool is_float = code[own.operands[0]].of == expr::type::float32;
    builder.define("EDGE", is_float ? "float" : "double");
    builder.define("BITS_OF", is_float ? "as_uint" : "as_ulong");
  }
  kernels.add(builder, {"count_"}, counted_suffix(code, own),
#include "algorithms/script/primitives/counting.cl.inc"
              , true);
}

void plan_counting(workspace& space, node_id id) {
  const auto& own = space.code[id];
  auto& plan = space.plan;
  const auto from = find_tight(space, own.operands[0]);
  const auto length = lang::count_of(space.sizes.shapes[own.operands[0]]);
  const auto bins = space.sizes.shapes[id][0];
  const auto counts = space.allocate(id).memory;
  plan.zero(counts);
  const bool for_gpu = space.kernels.for_gpu;
  const auto groups =
      (for_gpu ? 12 : 4) * std::max<std::size_t>(plan.owner->info().compute_units, 1);
  const auto chunk =
      std::clamp(round_up(divide_up(length, groups), tally_words), tally_words, most_tallied);
  const auto copies = std::bit_floor(
      std::clamp<std::size_t>(tally_words / std::max<std::size_t>(bins, 1), 1, for_gpu ? 32 : 4));
  std::vector arguments{reads(from.memory),
                        writes(counts),
                        plan.value(from.where.offset),
                        plan.value(length),
                        plan.value(chunk),
                        plan.value(static_cast<std::uint32_t>(bins)),
                        plan.value(static_cast<std::uint32_t>(std::countr_zero(copies)))};
  if (own.kind == node_kind::bincount) {
    arguments.insert(arguments.end(), {writes(space.status()),
                                       plan.value(static_cast<std::uint32_t>(own.subject + 1))});
  } else {
    for (const auto end : lang::graph::ends_of(own)) {
      const auto stored =
          own.operands.size() > 1 ? space.find(end) : placed_array{from.memory, {-1}};
      arguments.insert(arguments.end(), {reads(stored.memory), plan.value(stored.where.offset),
                                         plan.value(space.sizes.numbers[end].real)});
    }
  }
  space.kernels["count_" + counted_suffix(space.code, own)].launch(plan, divide_up(length, chunk),
                                                                   std::move(arguments));
  space.note([&] {
    return step_note{space.describe(id), std::pair{space.bytes_of(own.operands[0]), counts.bytes}};
  });
}

} // namespace compute::detail::script
