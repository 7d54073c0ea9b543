#include "algorithms/script/kernels/line_kernels.hpp"

#include <bit>

namespace compute::detail::script {

namespace {

// As in the kernels.
constexpr std::size_t summed_run = 16;
constexpr std::size_t sorted_run = 8;

std::string summed_type(expr::type of) {
  return lang::is_real(of) ? to_string(of) : "ulong";
}

/// Tells whether a stage's operands can lie so that its kernels cannot read them.
bool may_need_copy(const lang::graph& code, const fusion& fused, const node& own) {
  if (own.kind == node_kind::product && own.rank() > 2)
    return true;
  // A reshape may stand for a slice, which a product cannot start at.
  for (auto id : own.operands)
    for (; !fused.in_memory[id] || code[id].kind == node_kind::reshape; id = code[id].operands[0])
      if (own.kind == node_kind::product ? is_slicing(code[id]) : is_view(code[id]))
        return true;
  return false;
}

void add_up(workspace& space, const placed_array& from, region to, expr::type of,
            const std::array<std::size_t, 3>& lengths) {
  const auto [outer, length, inner] = lengths;
  const auto runs = divide_up(length, summed_run);
  const auto items = outer * runs * inner;
  const auto run = [&, length = length, inner = inner](const char* name,
                                                       std::vector<argument> arguments) {
    auto& plan = space.plan;
    arguments.insert(arguments.end(), {plan.value(from.where.offset), plan.value(items),
                                       plan.value(length), plan.value(inner)});
    space.kernels.launch(plan, name + summed_type(of), items, 256, std::move(arguments));
  };
  auto before = from;
  if (runs > 1) {
    const auto sums = space.borrow(items * lang::storage_of(of).size);
    before = space.borrow(sums.memory.bytes);
    run("sum_runs_", {reads(from.memory), writes(sums.memory)});
    add_up(space, sums, before.memory, of, {outer, runs, inner});
  }
  run("scan_runs_", {reads(from.memory), writes(to), reads(before.memory)});
}

} // namespace

void add_line_kernels(kernel_set& kernels, program_builder& builder, const lang::graph& code,
                      const fusion& fused, const node& own) {
  const bool selects = own.kind == node_kind::top_k;
  if (selects || may_need_copy(code, fused, own))
    kernels.add(builder, {"copy_"}, "view",
#include "algorithms/script/kernels/copy.cl.inc"
    );
  if (own.kind == node_kind::cumsum) {
    builder.define("T", summed_type(own.of));
    kernels.add(builder, {"sum_runs_", "scan_runs_"}, summed_type(own.of),
#include "algorithms/script/kernels/cumsum.cl.inc"
    );
  }
  if (selects || own.kind == node_kind::sort || own.kind == node_kind::argsort) {
    const auto type = to_string(code[own.operands[0]].of);
    builder.define("T", type);
    kernels.add(builder, {"sort_runs_", "merge_runs_"}, type,
#include "algorithms/script/kernels/merge_sort.cl.inc"
    );
  }
}

void copy_view(workspace& space, const placed_array& from, const lang::shape& lengths,
               std::size_t element_size, region to) {
  const auto count = lang::count_of(lengths);
  std::array<std::uint64_t, lang::max_axes> backwards{};
  std::array<std::int64_t, lang::max_axes> strides{};
  backwards.fill(1);
  for (std::size_t i = lengths.size(), next = 0; i-- > 0;) {
    if (lengths[i] != 1) {
      backwards.at(next) = lengths[i];
      strides.at(next++) = from.where.strides[i];
    }
  }
  auto& plan = space.plan;
  space.kernels.launch(plan, "copy_view", count, 4096,
                       {reads(from.memory), writes(to), plan.value(count),
                        plan.value(from.where.offset), plan.value(backwards), plan.value(strides),
                        plan.value(static_cast<std::uint32_t>(element_size))});
  space.note([&] { return step_note{"a copy of a view", std::pair{to.bytes, to.bytes}}; });
}

placed_array copy_view(workspace& space, const placed_array& from, const lang::shape& lengths,
                       std::size_t element_size) {
  auto to = space.borrow(lang::count_of(lengths) * element_size, lengths);
  copy_view(space, from, lengths, element_size, to.memory);
  return to;
}

placed_array find_tight(workspace& space, node_id id) {
  const auto& lengths = space.sizes.shapes[id];
  auto found = space.find(id);
  return found.where.is_tight(lengths)
             ? found
             : copy_view(space, found, lengths, lang::storage_of(space.code[id].of).size);
}

void sort_rows(workspace& space, node_id id, const row_sort& job) {
  const auto merges = static_cast<std::size_t>(std::bit_width((job.length - 1) / sorted_run));
  const auto index_bytes = job.indices ? job.indices->bytes : 0;
  const auto spare_keys = space.borrow(merges > 0 ? job.keys.bytes : 0);
  const auto spare_indices = job.indices ? space.borrow(merges > 0 ? index_bytes : 0) : spare_keys;
  // The launches write to these in turn, and the last one to the first.
  const std::array keys{job.keys, spare_keys.memory};
  const std::array indices{job.indices.value_or(job.keys), spare_indices.memory};
  const bool for_gpu = space.kernels.for_gpu;
  auto& plan = space.plan;
  for (std::size_t i = 0; i <= merges; ++i) {
    const auto to = (merges - i) % 2;
    const auto width = sorted_run << i >> 1U;
    const auto span = std::min(2 * width, for_gpu ? sorted_run : 4096);
    const auto items = job.rows * divide_up(job.length, span);
    const auto each = for_gpu ? 1 : 4096 / span;
    space.kernels.launch(
        plan, (i == 0 ? "sort_runs_" : "merge_runs_") + to_string(job.of), items, each,
        {reads(i == 0 ? job.from.memory : keys.at(1 - to)), writes(keys.at(to)),
         reads(indices.at(1 - to)), writes(indices.at(to)), plan.value(job.from.where.offset),
         plan.value(items), plan.value(job.length), plan.value(span), plan.value(width),
         plan.value(static_cast<std::uint32_t>(each)), plan.value(job.is_descending ? 1U : 0U),
         plan.value(job.indices ? 1U : 0U)});
    space.note([&] {
      const auto bytes = job.keys.bytes + index_bytes;
      return step_note{space.describe(id), std::pair{i == 0 ? job.keys.bytes : bytes, bytes}};
    });
  }
}

void plan_line(workspace& space, node_id id) {
  const auto& own = space.code[id];
  const auto operand = own.operands[0];
  const auto& lengths = space.sizes.shapes[operand];
  auto from = find_tight(space, operand);
  if (own.kind == node_kind::reshape) {
    from.where.strides = lang::layout::tight(space.sizes.shapes[id]).strides;
    space.arrays[id] = std::move(from);
    return;
  }
  const auto result = space.allocate(id).memory;
  if (lang::count_of(lengths) == 0)
    return;
  if (own.kind == node_kind::cumsum) {
    add_up(space, from, result, own.of, around(lengths, own.axes[0]));
    space.note([&] { return step_note{space.describe(id)}; });
    return;
  }
  const bool tracks = own.kind == node_kind::argsort;
  const auto keys = tracks ? space.borrow(space.bytes_of(operand)) : placed_array{result};
  sort_rows(space, id,
            {from, space.code[operand].of, lang::count_of(lengths) / lengths.back(), lengths.back(),
             own.subject == 1, keys.memory, tracks ? std::optional{result} : std::nullopt});
}

} // namespace compute::detail::script
