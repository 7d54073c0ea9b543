#include "algorithms/script/primitives/counting.hpp"

#include "algorithms/script/kernels/line_kernels.hpp"
#include "values/checked.hpp"

#include <bit>

namespace compute::detail::script {

namespace {

/// The words of a group's table.
constexpr std::size_t tally_words = 4096;

/// A group counts at least so many values, as it also clears and empties its table.
constexpr std::size_t least_tallied = 4 * tally_words;
/// Its counts have 32 bits, and other work can pass between groups.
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
  if (own.kind == node_kind::histogram)
    builder.define("EDGE", to_string(code[own.operands[1]].of));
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
      (for_gpu ? 8 : 4) * std::max<std::size_t>(plan.owner->info().compute_units, 1);
  const auto chunk =
      std::clamp(round_up(divide_up(length, groups), tally_words), least_tallied, most_tallied);
  const auto copies = std::bit_floor(
      std::clamp<std::size_t>(tally_words / std::max<std::size_t>(bins, 1), 1, for_gpu ? 32 : 4));
  const bool has_edges = own.kind == node_kind::histogram;
  space.kernels["count_" + counted_suffix(space.code, own)].launch(
      plan, divide_up(length, chunk),
      {reads(from.memory), writes(counts),
       has_edges ? reads(space.find(own.operands[1]).memory) : writes(space.status()),
       plan.value(from.where.offset), plan.value(length), plan.value(chunk),
       plan.value(static_cast<std::uint32_t>(bins)),
       plan.value(static_cast<std::uint32_t>(std::countr_zero(copies))),
       plan.value(static_cast<std::uint32_t>(own.subject + 1))});
  space.note([&] {
    return step_note{space.describe(id), std::pair{space.bytes_of(own.operands[0]), counts.bytes}};
  });
}

} // namespace compute::detail::script
