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

} // namespace

line_kernels::line_kernels(const lang::graph& code, const fusion& fused, program_builder& builder)
    : for_gpu_{builder.kernels != strategy::cpu} {
  const auto add = [&](std::initializer_list<std::string> names, const std::string& type,
                       std::string_view text) {
    if (kernels_.contains(*names.begin() + type))
      return;
    for (const auto& name : names)
      kernels_[name + type];
    builder.define("GROUP", group_size_for(builder));
    builder.define("T", type);
    builder.add(text);
  };
  for (const auto& next : fused.stages) {
    if (!next.apart)
      continue;
    const auto& own = code[*next.apart];
    if (may_need_copy(code, fused, own))
      add({"copy_view"}, "",
#include "algorithms/script/kernels/copy.cl.inc"
      );
    if (own.kind == node_kind::cumsum)
      add({"sum_runs_", "scan_runs_"}, summed_type(own.of),
#include "algorithms/script/kernels/cumsum.cl.inc"
      );
    if (own.kind == node_kind::sort || own.kind == node_kind::argsort)
      add({"sort_runs_", "merge_runs_"}, to_string(code[own.operands[0]].of),
#include "algorithms/script/kernels/merge_sort.cl.inc"
      );
  }
}

void line_kernels::load(const std::shared_ptr<const built_program>& program) {
  for (auto& [name, kernel] : kernels_)
    kernel = {program, name};
}

/// A CPU's work item takes `each` items.
void line_kernels::launch(workspace& space, const std::string& name, std::size_t items,
                          std::size_t each, std::vector<argument> arguments) const {
  const auto& kernel = kernels_.at(name);
  kernel.launch(space.plan, divide_up(items, for_gpu_ ? kernel.group_size() : each),
                std::move(arguments));
}

placed_array line_kernels::copy(workspace& space, const placed_array& from,
                                const lang::shape& lengths, std::size_t element_size) const {
  const auto count = lang::count_of(lengths);
  auto to = space.borrow(count * element_size, lengths);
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
  launch(space, "copy_view", count, 4096,
         {reads(from.memory), writes(to.memory), plan.value(count), plan.value(from.where.offset),
          plan.value(backwards), plan.value(strides),
          plan.value(static_cast<std::uint32_t>(element_size))});
  space.note([&] {
    return step_note{"a copy of a view", std::pair{to.memory.bytes, to.memory.bytes}};
  });
  return to;
}

void line_kernels::add_up(workspace& space, const placed_array& from, region to, expr::type of,
                          const std::array<std::size_t, 3>& lengths) const {
  const auto [outer, length, inner] = lengths;
  const auto runs = divide_up(length, summed_run);
  const auto items = outer * runs * inner;
  const auto run = [&, length = length, inner = inner](const char* name,
                                                       std::vector<argument> arguments) {
    auto& plan = space.plan;
    arguments.insert(arguments.end(), {plan.value(from.where.offset), plan.value(items),
                                       plan.value(length), plan.value(inner)});
    launch(space, name + summed_type(of), items, 256, std::move(arguments));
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

void line_kernels::sort(workspace& space, node_id id, const placed_array& from) const {
  const auto& own = space.code[id];
  const auto keys = own.operands[0];
  const auto length = space.sizes.shapes[id].back();
  const auto rows = lang::count_of(space.sizes.shapes[id]) / length;
  const bool tracks = own.kind == node_kind::argsort;
  const auto merges = std::bit_width((length - 1) / sorted_run);
  // The launches write to these in turn, and the last one to the first.
  const auto& result = space.allocate(id);
  const auto spare = space.borrow(merges > 0 ? space.bytes_of(id) : 0);
  const std::array moved{result, spare};
  const auto sorted = !tracks ? moved
                              : std::array{space.borrow(space.bytes_of(keys)),
                                           space.borrow(merges > 0 ? space.bytes_of(keys) : 0)};
  auto& plan = space.plan;
  for (std::size_t i = 0; i <= static_cast<std::size_t>(merges); ++i) {
    const auto to = (static_cast<std::size_t>(merges) - i) % 2;
    const auto width = sorted_run << i >> 1U;
    const auto span = std::min(2 * width, for_gpu_ ? sorted_run : 4096);
    const auto items = rows * divide_up(length, span);
    const auto each = for_gpu_ ? 1 : 4096 / span;
    launch(space, (i == 0 ? "sort_runs_" : "merge_runs_") + to_string(space.code[keys].of), items,
           each,
           {reads((i == 0 ? from : sorted.at(1 - to)).memory), writes(sorted.at(to).memory),
            reads(moved.at(1 - to).memory), writes(moved.at(to).memory),
            plan.value(from.where.offset), plan.value(items), plan.value(length), plan.value(span),
            plan.value(width), plan.value(static_cast<std::uint32_t>(each)),
            plan.value(static_cast<std::uint32_t>(own.subject)), plan.value(tracks ? 1U : 0U)});
    space.note([&] {
      const auto bytes = space.bytes_of(keys) + (tracks ? space.bytes_of(id) : 0);
      return step_note{space.describe(id), std::pair{i == 0 ? space.bytes_of(keys) : bytes, bytes}};
    });
  }
}

void line_kernels::plan(workspace& space, node_id id) const {
  const auto& own = space.code[id];
  const auto operand = own.operands[0];
  const auto& lengths = space.sizes.shapes[operand];
  auto from = space.find(operand);
  if (!from.where.is_tight(lengths))
    from = copy(space, from, lengths, lang::storage_of(space.code[operand].of).size);
  if (own.kind == node_kind::reshape) {
    from.where.strides = lang::layout::tight(space.sizes.shapes[id]).strides;
    space.arrays[id] = std::move(from);
  } else if (lang::count_of(lengths) == 0) {
    space.allocate(id);
  } else if (own.kind == node_kind::cumsum) {
    const auto axis = lengths.begin() + static_cast<std::ptrdiff_t>(own.axes[0]);
    add_up(space, from, space.allocate(id).memory, own.of,
           {lang::count_of({lengths.begin(), axis}), *axis,
            lang::count_of({axis + 1, lengths.end()})});
    space.note([&] { return step_note{space.describe(id)}; });
  } else {
    sort(space, id, from);
  }
}

} // namespace compute::detail::script
