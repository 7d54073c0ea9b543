#include "algorithms/script/primitives/sparse_rows.hpp"

#include "algorithms/script/kernels/line_kernels.hpp"
#include "values/csr_layout.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail::script {

namespace {

using std::uint32_t;

/// The steps of a tile, and the columns of a CPU's work item, where a dense row has several.
constexpr std::size_t wide_tile_length = 128;
constexpr std::size_t wide_run = 256;

/// Up to so many carries are added one by one.
constexpr std::size_t most_plain_carries = 256;

/// Returns the type of a sparse matrix's values, if the node has one.
std::optional<expr::type> weight_of(const lang::graph& code, const node& own) {
  return own.kind == node_kind::by_key ? std::nullopt : std::optional{code[own.operands[0]].of};
}

std::string fold_suffix(const lang::graph& code, const node& own) {
  const auto weight = weight_of(code, own);
  return fmt::format("{}_{}",
                     weight                            ? to_string(*weight)
                     : own.folds == lang::reducer::sum ? "sum"
                     : own.folds == lang::reducer::min ? "min"
                                                       : "max",
                     to_string(own.of));
}

uint32_t as_word(std::size_t value) {
  return static_cast<uint32_t>(value);
}

/// The parts of a sparse matrix. A `part` is memory and its first word.
struct sparse_parts {
  using part = std::pair<region, std::size_t>;

  csr_layout size;
  region offsets;
  /// Those for `csr_layout::tile_length`, if it has them.
  std::optional<part> marks;
  /// The values follow these in the same memory.
  part columns;
  std::size_t first_value = 0;
  /// Whether a row can cross the tiles of those marks.
  bool cuts_rows = true;
};

void fold_rows(workspace& space, node_id id, sparse_parts matrix, node_id dense) {
  auto& plan = space.plan;
  const auto& kernels = space.kernels;
  const auto from = find_tight(space, dense);
  const auto result = space.allocate(id).memory;
  const auto size = lang::storage_of(space.code[id].of).size;
  const auto [rows, columns, entries] = matrix.size;
  const auto width = result.bytes / size / rows;
  const auto length = width == 1 ? csr_layout::tile_length : wide_tile_length;
  const auto tiles = divide_up(rows + entries, length);
  const auto counts =
      plan.value(std::array{as_word(rows), as_word(columns), as_word(entries), as_word(length)});
  const auto note = [&](const char* what, std::size_t read, std::size_t written) {
    space.note([&] { return step_note{what + space.describe(id), std::pair{read, written}}; });
  };
  placed_array marks;
  if (!matrix.marks || width > 1) {
    marks = space.borrow(2 * (tiles + 1) * sizeof(uint32_t));
    matrix.marks = {marks.memory, 0};
    kernels.launch(plan, "find_marks", tiles + 1, 256,
                   {reads(matrix.offsets), writes(marks.memory), counts});
    note("the tiles of ", matrix.offsets.bytes, marks.memory.bytes);
  }
  // The sums of whole blocks of carries follow those of the tiles.
  const auto block =
      tiles > most_plain_carries ? std::size_t{1} << std::bit_width(tiles) / 2 : tiles;
  const auto blocks = tiles > most_plain_carries ? tiles / block : 0;
  const auto carries = space.borrow((tiles + blocks) * width * size);
  const auto suffix = fold_suffix(space.code, space.code[id]);
  const std::vector arguments{
      reads(matrix.offsets),
      reads(matrix.marks->first),
      reads(matrix.columns.first),
      reads(from.memory),
      writes(result),
      writes(carries.memory),
      plan.value(std::array{matrix.marks->second, matrix.columns.second, matrix.first_value,
                            static_cast<std::size_t>(from.where.offset)}),
      counts,
      plan.value(width),
      plan.value(as_word(block))};
  if (width == 1)
    kernels["fold_narrow_" + suffix].launch(plan, tiles, arguments);
  else
    kernels.launch(plan, "fold_wide_" + suffix,
                   tiles * (kernels.for_gpu ? width : divide_up(width, wide_run)), 1, arguments);
  note("", matrix.columns.first.bytes + space.bytes_of(dense), result.bytes + carries.memory.bytes);
  if (tiles == 1 || (width == 1 && !matrix.cuts_rows))
    return;
  kernels.launch(plan, "fold_blocks_" + suffix, blocks * width, 256, arguments);
  kernels.launch(plan, "add_carries_" + suffix, tiles * width, 1024, arguments);
  note("the rows that cross tiles in ", carries.memory.bytes, tiles * width * size);
}

} // namespace

void add_sparse_kernels(kernel_set& kernels, program_builder& builder, const lang::graph& code,
                        const node& own) {
  builder.define("TILE_ROOM", csr_layout::tile_room);
  builder.define("WIDE_RUN", kernels.for_gpu ? 1 : wide_run);
  kernels.add(builder, {"find_"}, "marks",
#include "algorithms/script/primitives/sparse_tiles.cl.inc"
  );
  const auto weight = weight_of(code, own);
  if (!weight) {
    const auto keys = to_string(code[own.operands[1]].of);
    builder.define("T", keys);
    kernels.add(builder, {"check_keys_", "find_offsets_"}, keys,
#include "algorithms/script/primitives/keys.cl.inc"
    );
  }
  const bool is_real = lang::is_real(own.of);
  const bool adds = own.folds == lang::reducer::sum;
  const bool is_greatest = own.folds == lang::reducer::max;
  builder.define("T", (adds && !is_real ? "u" : "") + to_string(own.of));
  builder.define("IS_REAL_SUM", adds && is_real ? 1U : 0U);
  builder.define("FOLD(a, b)", adds ? "((a) + (b))"
                                    : fmt::format("((b) {} (a) || (b) != (b) ? (b) : (a))",
                                                  is_greatest ? '>' : '<'));
  builder.define("NEUTRAL", neutral_value(own.folds, own.of));
  builder.define("WEIGHED(x, entry)",
                 weight ? fmt::format("((T)((global const {}*)(words + starts.s2))[entry] * (x))",
                                      to_string(*weight))
                        : "(x)");
  kernels.add(builder, {"fold_narrow_", "fold_wide_", "fold_blocks_", "add_carries_"},
              fold_suffix(code, own),
#include "algorithms/script/primitives/sparse_rows.cl.inc"
  );
}

void plan_sparse_product(workspace& space, node_id id) {
  const auto& operands = space.code[id].operands;
  const auto& lengths = space.sizes.shapes[operands[0]];
  const csr_layout size{lengths[0], lengths[1],
                        static_cast<std::size_t>(space.sizes.numbers[operands[0]].whole)};
  const auto words = space.find(operands[0]).memory;
  if (space.allocate(id).memory.bytes > 0)
    fold_rows(space, id,
              {size,
               words,
               {{words, size.marks_start()}},
               {words, size.columns_start()},
               size.values_start(),
               words.bytes > sizeof(uint32_t) *
                                 size.words(lang::storage_of(space.code[operands[0]].of).size)},
              operands[1]);
}

void plan_by_key(workspace& space, node_id id, const radix_sort& sorter) {
  auto& plan = space.plan;
  const auto& own = space.code[id];
  const auto keys = find_tight(space, own.operands[1]);
  const auto length = space.sizes.shapes[own.operands[1]][0];
  const auto count = space.sizes.shapes[id][0];
  const auto passes =
      count > 1 ? divide_up(static_cast<std::size_t>(std::bit_width(count - 1)), 8) : 0;
  std::array<placed_array, 4> memory;
  for (std::size_t i = 0; i < memory.size(); ++i)
    memory.at(i) = space.borrow(i < 2 || passes > 0 ? length * sizeof(uint32_t) : 0);
  const auto type = to_string(space.code[own.operands[1]].of);
  space.kernels.launch(plan, "check_keys_" + type, length, 16384,
                       {reads(keys.memory), writes(memory[0].memory), writes(memory[1].memory),
                        writes(space.status()), plan.value(keys.where.offset), plan.value(length),
                        plan.value(as_word(count)), plan.value(as_word(own.subject + 1))});
  const bool is_empty = space.allocate(id).memory.bytes == 0;
  std::array arrays{radix_sort::array{memory[0].memory, memory[2].memory, memory[0].memory},
                    radix_sort::array{memory[1].memory, memory[3].memory, memory[1].memory}};
  const auto offsets = space.borrow(is_empty ? 0 : (count + 1) * sizeof(uint32_t));
  if (!is_empty) {
    sorter.plan(plan, arrays, length, passes);
    space.kernels.launch(plan, "find_offsets_" + type, count + 1, 4096,
                         {reads(arrays[0].from), writes(offsets.memory),
                          plan.value(as_word(length)), plan.value(as_word(count))});
  }
  space.note([&] { return step_note{"the order of the keys of " + space.describe(id)}; });
  if (!is_empty)
    fold_rows(space, id,
              {{count, length, length}, offsets.memory, std::nullopt, {arrays[1].from, 0}},
              own.operands[0]);
}

} // namespace compute::detail::script
